//! Lists the resource types that the first byte of a fuzzer's input chooses among.

use std::sync::LazyLock;

use crate::mohawk::{Tag, codec_for, known_tags};

pub static PICTURES: LazyLock<Vec<Tag>> = LazyLock::new(|| saved_as(&["png"]));
pub static SOUNDS: LazyLock<Vec<Tag>> = LazyLock::new(|| saved_as(&["wav", "mid"]));
pub static RECORDS: LazyLock<Vec<Tag>> = LazyLock::new(|| saved_as(&["json"]));

/// The types of the resources that are added to an archive.
pub const NEW: [&Tag; 4] = [b"tBMP", b"\0SND", b"tMOV", b"NEW "];

fn saved_as(extensions: &[&str]) -> Vec<Tag> {
    known_tags().filter(|&tag| extensions.contains(&codec_for(tag).extension())).collect()
}
