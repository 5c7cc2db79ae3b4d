//! Puts faults into the writers of archives and movies, and expects each commit to be refused.

use std::io::Cursor;
use std::path::Path;

use super::testing::{plan_saves, save_at};
use crate::blob::{Blob, Output};
use crate::error::{ErrorKind, Result};
use crate::store::NewContent;
use crate::testing::data;
use crate::tree::{Location, Options};

type Fault = fn(&mut Vec<u8>);

/// A writer whose output is spoilt, with the real writer's check.
struct Faulty(Box<dyn NewContent>, Fault);

impl NewContent for Faulty {
    fn write(&self, out: &mut dyn Output) -> Result<()> {
        let mut right = Cursor::new(Vec::new());
        self.0.write(&mut right)?;
        let mut bytes = right.into_inner();
        self.1(&mut bytes);
        Ok(out.write_all(&bytes)?)
    }

    fn check(&self, written: &Blob) -> Result<()> {
        self.0.check(written)
    }
}

/// Saves the file at `from` as `to`, once with each fault and then without one.
fn assert_faults_are_refused(name: &str, from: &str, to: &str, faults: &[Fault]) {
    let folder = tempfile::tempdir().unwrap();
    let game = folder.path().join("game");
    let file = game.join("file");
    std::fs::create_dir(&game).unwrap();
    std::fs::write(&file, data(name)).unwrap();
    let options = Options { state_folder: folder.path().join("state"), ..Options::default() };
    let source = super::open(&file, options).unwrap();
    let saved = source.entry(Path::new(from)).unwrap().unwrap().served().unwrap();
    let Ok(Location::Inside(container, _)) = source.locate(Path::new(to)) else { panic!("{to}") };
    let edits = [save_at(&container.version().unwrap().view, to, saved)];
    let commit = |fault: Fault| {
        let locked = container.lock()?;
        let mut plan = plan_saves(&locked.version.view, &edits);
        let faulty = Faulty(plan.content.take().unwrap(), fault);
        locked.replace(&faulty, &plan.changed, source.context().safeguards(false, &[])?, &|_| {})
    };

    for (number, &fault) in faults.iter().enumerate() {
        let error = commit(fault).err().unwrap_or_else(|| panic!("fault {number} passed"));
        assert_eq!(error.kind(), ErrorKind::Internal, "fault {number}: {error}");
        assert!(error.to_string().contains("a fault in relicfs"), "{error}");
        assert!(std::fs::read(&file).unwrap() == data(name), "fault {number}");
        assert_eq!(game.read_dir().unwrap().count(), 1, "fault {number}");
    }
    assert!(commit(|_| {}).unwrap().unwrap().stale.contains(&to.into()));
}

fn spoil_end(bytes: &mut [u8], from_end: usize) {
    let end = bytes.len() - from_end;
    for byte in &mut bytes[end - 12..end] {
        *byte ^= 0xa5;
    }
}

#[test]
fn a_faulty_archive_writer_changes_nothing() {
    let faults: [Fault; 5] = [
        |bytes| bytes.truncate(1000),
        |bytes| bytes[0] = b'm',
        |bytes| bytes[23] ^= 4,
        |bytes| spoil_end(bytes, 0),
        |bytes| bytes[40..2000].rotate_left(1),
    ];
    assert_faults_are_refused(
        "game/SCENE.MHK",
        "tBMP/1100/0002.png",
        "tBMP/1100/0001.png",
        &faults,
    );
}

#[test]
fn a_faulty_movie_writer_changes_nothing() {
    let faults: [Fault; 5] = [
        |bytes| bytes.truncate(bytes.len() - 4),
        |bytes| bytes.extend([0; 4]),
        |bytes| bytes[16] ^= 1,
        |bytes| bytes[104 + 4 * 7] ^= 1,
        |bytes| spoil_end(bytes, 8),
    ];
    // The last packet is that of an edited frame, of the frame after one, and of an untouched one.
    for to in ["frames/00011.png", "frames/00010.png", "frames/00004.png"] {
        assert_faults_are_refused("movies/1.zrb", "frames/00002.png", to, &faults);
    }
}

#[test]
fn a_faulty_sound_writer_changes_nothing() {
    let faults: [Fault; 2] = [|bytes| bytes[72] ^= 1, |bytes| bytes[3000..9000].fill(0x33)];
    assert_faults_are_refused("movies/tracks.smk", "soundtrack-3.wav", "soundtrack.wav", &faults);
}
