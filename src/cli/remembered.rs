//! Remembers a source's overlay and encoding, and reminds a command that was not given them.
//!
//! Only `open` applies them. Any other command does just what its command line says.

use std::path::Path;

use super::output::{complain, quoted};
use crate::error::Result;
use crate::media::TextEncoding;
use crate::store::{LastUsed, filesystem};
use crate::tree::{Options, Source};
use crate::{ops, views};

/// Returns what a source last had. An overlay that has been deleted is left out.
pub fn last_used(source: &Source) -> Result<LastUsed> {
    let mut last_used = LastUsed::load(source.context().state_dir())?;
    last_used.overlay.take_if(|overlay| !overlay.is_dir());
    Ok(last_used)
}

/// Remembers what a source that takes edits was opened with. `encoding` is the one that was chosen,
/// if any was. A failure here costs only a reminder, so it is no error.
pub fn remember(source: &Source, encoding: Option<TextEncoding>) {
    let state_dir = source.context().state_dir();
    let Ok(old) = LastUsed::load(state_dir) else { return };
    let options = source.context().options();
    let mut new = LastUsed { encoding: encoding.unwrap_or(old.encoding), ..old.clone() };
    match &options.overlay {
        Some(overlay) => new.overlay = filesystem::resolved(overlay).ok(),
        None if options.read_only || source.check_writable().is_err() => {}
        // The source itself takes the edits now.
        None => new.overlay = None,
    }
    if new != old {
        let _ = new.store(state_dir);
    }
}

/// Prints one line if a source has edits or an encoding that the command was not given.
/// `lacks_encoding` says whether the command takes `--encoding`, and has none.
pub fn remind(source: &Source, lacks_encoding: bool) {
    let last_used = last_used(source).unwrap_or_default();
    let mut flags = Vec::new();
    if source.context().options().overlay.is_none()
        && let Some(overlay) = &last_used.overlay
        && holds_edits(source, overlay).unwrap_or(false)
    {
        flags.push(format!("--overlay {}", quoted(overlay)));
    }
    if lacks_encoding && last_used.encoding != source.context().options().encoding {
        flags.push(format!("--encoding {}", last_used.encoding));
    }
    if !flags.is_empty() {
        complain(format_args!(
            "note: this game was last edited with {}, which this command was not given; add \
             that to see those edits, or give the game's mount point",
            flags.join(" ")
        ));
    }
}

/// Returns whether any archive or movie in an overlay differs from the source's.
fn holds_edits(source: &Source, overlay: &Path) -> Result<bool> {
    let options = Options { overlay: Some(overlay.to_owned()), ..Options::default() };
    let overlaid = views::open_unchecked(source.volume().root(), options)?;
    for path in ops::paths_of_files(&overlaid)? {
        let location = overlaid.volume().location_of(&path);
        if location.differs_from_original()? && overlaid.is_container(&location.open()?.blob())? {
            return Ok(true);
        }
    }
    Ok(false)
}
