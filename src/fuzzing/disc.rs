//! Holds the body of the fuzz target for disc images and cue sheets.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::outcome::accepted;
use crate::blob::Blob;
use crate::store::disc::{Filesystem, SectorLayout, data_tracks};

/// The sectors before the first volume descriptor are never read, so an input leaves them out.
const UNUSED_BYTES: usize = 16 * 2048;

/// Walks a disc and reads its files. The first byte chooses what lies around each sector's data.
pub fn disc(input: &[u8]) {
    accepted(data_tracks(&input.to_vec().into()));
    let Some((&choice, used)) = input.split_first() else { return };
    let (before, after) = [(0, 0), (16, 288), (24, 280), (8, 280)][usize::from(choice) % 4];
    let mut image = Vec::new();
    for sector in [&[0; UNUSED_BYTES], used].concat().chunks(2048) {
        image.extend([&vec![choice >> 2; before], sector, &vec![0; after]].concat());
    }
    let image = Blob::from(image);
    let Some(layout) = SectorLayout::detect(&image).unwrap() else { return };
    let first_sector = layout.first_sector(&image).unwrap();
    let track = layout.data_of(image);
    let Some(filesystem) = accepted(Filesystem::open(track.clone(), first_sector)) else { return };

    let mut pending = vec![PathBuf::new()];
    while let Some(path) = pending.pop() {
        let entry = filesystem.find(&path).unwrap().expect("a listed name can be found");
        if let Some(content) = accepted(filesystem.content(&entry, track.clone())) {
            accepted(content.read(content.len() / 2, 5000));
        }
        for name in accepted(filesystem.names(&path)).unwrap_or_default() {
            assert_eq!(Path::new(&name).file_name(), Some(&*name), "the name leaves its folder");
            pending.push(path.join(name));
        }
    }
}

/// Makes a cue sheet, and has `genisoimage` make images of a few tiny files.
pub(super) fn seeds() -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("Data")).unwrap();
    for name in ["Read me.txt", "Data/a.mhk", &"long".repeat(50)] {
        std::fs::write(folder.path().join(name), name).unwrap();
    }
    let sheet = "FILE \"a.bin\" BINARY\nTRACK 01 MODE1/2352\nINDEX 01 00:00:00\nTRACK 02 AUDIO\n\
                 INDEX 00 00:02:00\n";
    let mut seeds = vec![sheet.into()];
    for (choice, option) in ["-l", "-J", "-R", "-xa"].into_iter().enumerate() {
        let mut command = Command::new("genisoimage");
        let made = command.args(["-quiet", "-no-pad", option]).arg(folder.path()).output();
        let image = made.expect("the seeds need genisoimage").stdout;
        seeds.push([&[choice as u8], &image[UNUSED_BYTES..]].concat());
    }
    seeds
}
