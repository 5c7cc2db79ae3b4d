//! Tells which game an archive belongs to, since no field names the game.

use super::container::archive::Archive;
use super::container::key::Tag;

/// Only Riven's game data has these types.
const RIVEN_TAGS: [&Tag; 9] =
    [b"BLST", b"CARD", b"FLST", b"HSPT", b"MLST", b"PLST", b"RMAP", b"SFXE", b"SLST"];

/// Only Myst has these types, and only its Masterpiece Edition has the second list.
const MYST_TAGS: [&Tag; 5] = [b"CLRC", b"MSND", b"RLST", b"VIEW", b"WDIB"];
const MASTERPIECE_TAGS: [&Tag; 2] = [b"MJMP", b"PICT"];
const LIVING_BOOKS_TAGS: [&Tag; 2] = [b"BCOD", b"BITL"];

/// The game that an archive belongs to, as far as that decides how a file is stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GameKind {
    Riven,
    /// The original Myst.
    Myst,
    /// The Masterpiece Edition of Myst.
    Masterpiece,
    LivingBooks,
    /// Any other game. New resources take the forms of Zoombinis.
    Other,
}

impl GameKind {
    /// Judges by an archive's file name and types. `new_tags` are those that are being added.
    pub fn of(file_name: &str, archive: &Archive, new_tags: &[Tag]) -> Self {
        if archive.is_zoombinis() {
            return Self::Other;
        }
        let has_any = |wanted: &[&Tag]| {
            archive.tags().chain(new_tags.iter().copied()).any(|tag| wanted.contains(&&tag))
        };
        let has_riven_name =
            stack_letter(file_name).is_some() || file_name.eq_ignore_ascii_case("extras.mhk");
        if has_riven_name || has_any(&RIVEN_TAGS) {
            Self::Riven
        } else if has_any(&LIVING_BOOKS_TAGS) {
            Self::LivingBooks
        } else if has_any(&MASTERPIECE_TAGS) {
            Self::Masterpiece
        } else if has_any(&MYST_TAGS) {
            Self::Myst
        } else {
            Self::Other
        }
    }

    /// Returns whether edits of the game are checked for what would stop its engine.
    pub fn is_checked(self) -> bool {
        matches!(self, Self::Riven | Self::Myst | Self::Masterpiece)
    }
}

/// Returns the letter of the stack of Riven that a file belongs to, such as `b` for `b_Sounds.MHK`.
pub fn stack_letter(file_name: &str) -> Option<char> {
    let name = file_name.to_ascii_lowercase();
    let (stack, rest) = name.split_once('_')?;
    let has_letter = matches!(stack.as_bytes(), [b'a'..=b'z'] | [b'a'..=b'z', b'0'..=b'9']);
    if has_letter && (rest.starts_with("data") || rest.starts_with("sounds")) {
        stack.chars().next()
    } else {
        None
    }
}
