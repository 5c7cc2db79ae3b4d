//! Proves, resource by resource, that an archive decodes and would be repacked exactly.

use super::ArchiveView;
use crate::error::{Error, Result};
use crate::mohawk::{Key, Likeness, Shape, codec_for, holds_banks};
use crate::parallel;
use crate::tree::verify::{Outcome, Verdict};

impl ArchiveView {
    pub(super) fn verify_resources(&self) -> Vec<Verdict> {
        let keys: Vec<Key> = self.archive.resources.keys().copied().collect();
        let mut verdicts = parallel::map(keys.len(), |n| Verdict {
            kind: self.folders.name(keys[n].tag),
            path: self.setting.label(&self.path(keys[n].into())),
            outcome: self.reproduce(keys[n]).into(),
        });
        verdicts.extend(self.archive.flaws.iter().map(|flaw| Verdict {
            kind: "directory".into(),
            path: self.setting.label(""),
            outcome: Outcome::Damaged(flaw.clone()),
        }));
        verdicts
    }

    fn reproduce(&self, key: Key) -> Result<Likeness> {
        self.archive.check_whole(key)?;
        let (codec, stored) = (codec_for(key.tag), self.archive.stored(key).unwrap_or_default());
        let likeness = match codec.inspect(&stored)? {
            Shape::Bank(bank) => bank.reproduce(&stored)?,
            Shape::File(_) => codec.reproduce(&stored)?,
        };
        match likeness {
            _ if codec.extension() == "bin" => Err(Error::unsupported("unknown type")),
            // Only the picture tools of Zoombinis are known well enough to imitate.
            _ if holds_banks(key.tag) && self.archive.is_foreign() => Ok(likeness.excused()),
            likeness => Ok(likeness),
        }
    }
}
