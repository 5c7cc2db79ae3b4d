//! Tells an archive's game from its resource types, because no field names the game.

use super::key::Tag;

/// These are all the types that the editions of Zoombinis have.
const TAGS: [&Tag; 13] = [
    b"\0SND", b"CURS", b"NODE", b"PATH", b"REGS", b"SCRB", b"SCRS", b"SHPL", b"STRL", b"SYSX",
    b"tBMP", b"tMID", b"tPAL",
];

/// Returns whether Zoombinis has resources of this type. Other games may have them too.
pub fn occurs_in_zoombinis(tag: Tag) -> bool {
    TAGS.contains(&&tag)
}

/// Returns whether an archive that has this type is another game's, whatever else it has.
pub fn rules_out_zoombinis(tag: Tag) -> bool {
    tag == *b"SHAP"
}

/// Returns whether an archive that has this type is taken to belong to Zoombinis.
pub fn marks_zoombinis(tag: Tag) -> bool {
    matches!(&tag, b"\0SND" | b"SCRS" | b"NODE")
}
