//! Lists the images and sounds that a script refers to.

use std::collections::BTreeSet;

use super::script::{FacingScript, Script};
use crate::blob::Blob;
use crate::error::{ParseResult, Result};
use crate::mohawk::container::key::Tag;
use crate::mohawk::record;

/// The game looks for these sounds only in the archive of the script that plays them.
const LOCAL_SOUNDS: std::ops::Range<u16> = 1000..20000;

/// Holds the numbers by which a script names other resources.
#[derive(Default)]
pub struct ScriptReferences {
    /// These are images of the script's bank, counted from 1. A `SCRS` has none, because it picks
    /// its images through the tables of a `Character`.
    pub images: BTreeSet<usize>,
    pub sounds: BTreeSet<u16>,
}

impl ScriptReferences {
    /// A script's sound is a resource of one of these types.
    pub const SOUND_TAGS: [Tag; 2] = [*b"\0SND", *b"tMID"];

    /// Reads the references of a resource. Anything but a whole script has none.
    pub fn of(tag: Tag, stored: &Blob) -> Result<Self> {
        let frames = match &tag {
            b"SCRB" => record::read::<Script>(stored).map(|(script, _)| script.frames),
            b"SCRS" => record::read::<FacingScript>(stored).map(|(script, _)| script.frames),
            _ => return Ok(Self::default()),
        };
        let mut references = Self::default();
        let Some(frames) = frames.ok_unless_system()? else { return Ok(references) };
        for frame in frames.iter() {
            if &tag == b"SCRB" {
                let drawn = frame.cels.iter().take_while(|cel| cel.image.0 != 0);
                references.images.extend(drawn.map(|cel| cel.image.0 as usize));
            }
            references.sounds.extend(frame.sound.map(|sound| sound.0 as u16));
        }
        Ok(references)
    }

    /// Returns whether the game looks for a sound only in the archive of the script that plays it.
    pub fn is_local_sound(id: u16) -> bool {
        LOCAL_SOUNDS.contains(&id)
    }

    /// Names the archive in which the game looks for a sound.
    pub fn home_of_sound(id: u16) -> &'static str {
        match id {
            _ if Self::is_local_sound(id) => "the script's own archive",
            30000.. => "MIDIMPC.MHK",
            _ => "ZOOMBINI.MHK",
        }
    }
}
