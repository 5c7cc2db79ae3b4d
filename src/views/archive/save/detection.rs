//! Keeps the bytes by which ScummVM recognises an edition of Riven or Myst.
//!
//! It goes by the size and the first 5,000 bytes of one archive. See "Recognising the edition" in
//! docs/riven-and-myst.md.

use crate::blob::Blob;
use crate::error::{ParseResult, Result};
use crate::mohawk::{Archive, Codec, Key};
use crate::tree::edit::Plan;
use crate::views::archive::resources::Resources;
use crate::warning::{Note, WarningKind};

const RIVEN_ARCHIVE: &str = "a_Data.MHK";
const MYST_ARCHIVE: &str = "MYST.DAT";
const CHECKED_BYTES: u64 = 5000;

/// The archive that an edition is recognised by, as it was before any edit.
pub struct DetectedArchive {
    file: Blob,
    archive: Archive,
    is_riven: bool,
}

impl DetectedArchive {
    /// Returns `None` if ScummVM does not look at this archive. Without an `original`, the archive
    /// is taken to be unedited.
    pub fn of(resources: &Resources, original: Option<&Blob>) -> Result<Option<Self>> {
        let name = resources.context().file_name().as_os_str();
        let is_riven = name.eq_ignore_ascii_case(RIVEN_ARCHIVE);
        if !is_riven && !name.eq_ignore_ascii_case(MYST_ARCHIVE) {
            return Ok(None);
        }
        let unedited = original.or(resources.stand_ins().unedited_file.as_ref());
        let file = unedited.unwrap_or(resources.file()).clone();
        let archive = Archive::read(file.clone()).ok_unless_system()?;
        Ok(archive.map(|archive| Self { file, archive, is_riven }))
    }

    /// Pads a resource's new bytes to the length of its old place, if they fit there.
    pub fn padded(&self, key: Key, codec: &dyn Codec, stored: Blob) -> Result<Blob> {
        match self.archive.stored(key)? {
            Some(old) if old.len() != stored.len() => {
                Ok(codec.padded(&stored, old.len())?.unwrap_or(stored))
            }
            _ => Ok(stored),
        }
    }

    fn is_recognised(&self, file: &Blob) -> Result<bool> {
        let start = |file: &Blob| file.slice(0..CHECKED_BYTES);
        Ok(file.len() == self.file.len() && start(file).same_as(&start(&self.file))?)
    }

    /// Returns whether the archive may be that of a retail edition. One that `build` began from
    /// nothing is not, but only Riven's can be told from those.
    fn may_be_retail(&self) -> Result<bool> {
        let is_made_up = self.is_riven && self.archive.has_filler()?;
        Ok(!self.archive.resources.is_empty() && !is_made_up)
    }

    /// Warns if the plan is the first to change what the edition is recognised by.
    pub fn check(&self, current: &Resources, plan: &mut Plan) -> Result<()> {
        let Some(new) = plan.content.as_ref().and_then(|content| content.as_blob()) else {
            return Ok(());
        };
        let is_rebuilt = current.stand_ins().unedited_file.is_some();
        let was_recognised = is_rebuilt || self.is_recognised(current.file())?;
        if !was_recognised || self.is_recognised(&new)? || !self.may_be_retail()? {
            return Ok(());
        }
        let result = if self.is_riven {
            "it will call the game an unknown variant, and play the 25th Anniversary edition as \
             the DVD edition"
        } else {
            "it will call the game an unknown variant, and guess the edition from the files' names"
        };
        let problem = format!(
            "this changes the archive's size or its first {CHECKED_BYTES} bytes, by which ScummVM \
             recognises the edition; {result}"
        );
        let note = Note::new(WarningKind::Compatibility, problem)
            .with_remedy("an edit that is no larger than the old resource usually avoids that");
        plan.warnings.extend(plan.changed.first().map(|file| (file.clone(), note)));
        Ok(())
    }
}
