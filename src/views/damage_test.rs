//! Cut and corrupted files, stored or saved, give errors and never panic.

use std::cell::Cell;
use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;

use super::testing::{plan_saves, save_at, served, view_of, written};
use crate::ErrorKind;
use crate::testing::{data, seeded};
use crate::tree::node::{Node, NodeId};
use crate::tree::view::{ReadPurpose, View};

const STORED: &[&str] = &[
    "odd/front.mhk",
    "odd/named.mhk",
    "odd/damaged.mhk",
    "game/MUSIC.MHK",
    "game/MIDIMAP.DAT",
    "movies/ring.smk",
    "movies/ragged.smk",
    "movies/version4.SMK",
    "movies/tracks.smk",
];
const SAVED: &[(&str, &str, &str)] = &[
    ("odd/gaps.mhk", "tBMP/1.png", "edits/sprite-indexed.png"),
    ("odd/gaps.mhk", "SND/7.wav", "edits/loop-chunk-dropped.wav"),
    ("game/MUSIC.MHK", "tMID/30000.mid", "edits/new-program.mid"),
    ("game/SCENE.MHK", "SCRB/1101.json", "edits/extra-frame.json"),
];

type Damage = (Option<Index>, Vec<(Index, u8, u8)>);

fn damage() -> impl Strategy<Value = Damage> {
    let byte = prop_oneof![Just(0), Just(255), any::<u8>()];
    (prop::option::weighted(0.2, any::<Index>()), vec((any::<Index>(), 0..3u8, byte), 0..5))
}

/// Headers and directories lie near the ends, so those get most of it.
fn damaged(mut bytes: Vec<u8>, (cut, changes): &Damage) -> Vec<u8> {
    let len = bytes.len();
    for (place, region, byte) in changes {
        let near = place.index(len.min(200));
        bytes[[near, len - 1 - near, place.index(len)][usize::from(*region)]] = *byte;
    }
    bytes.truncate(cut.map_or(len, |cut| cut.index(len)));
    bytes
}

/// Reads everything, and checks that what can be read has its announced size.
fn read_all(view: &Arc<dyn View>, folder: NodeId) {
    for name in view.list(folder).unwrap() {
        let node = view.lookup(folder, &name).unwrap();
        match node.unwrap_or_else(|| panic!("{name} is listed but not found")) {
            Node { id, file: None } => read_all(view, id),
            Node { file: Some(info), .. } if info.len > 1 << 20 => {}
            Node { id, file: Some(info) } => {
                if let Ok(file) =
                    view.read(id, ReadPurpose::Serve).and_then(|file| file.served().loaded())
                {
                    assert_eq!(file.len(), info.len, "{name}");
                }
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn damaged_containers(name in select(STORED), damage in damage()) {
        if let Ok(view) = view_of(damaged(data(name), &damage)) {
            read_all(&view, NodeId::ROOT);
            for trial in view.verify().trials {
                let is_our_fault = trial.result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Internal);
                prop_assert!(!is_our_fault, "{}: {:?}", trial.action, trial.result);
            }
        }
    }

    #[test]
    fn a_track_read_in_any_pieces_is_the_same(offset in 0..60_000u64, len in 0..9000usize) {
        static WHOLE: std::sync::OnceLock<Vec<u8>> = std::sync::OnceLock::new();
        let track = || served(&view_of(data("movies/tracks.smk")).unwrap(), "soundtrack.wav").unwrap();
        let whole = WHOLE.get_or_init(|| track().bytes().unwrap().into_owned());
        let expected: Vec<u8> = whole.iter().copied().skip(offset as usize).take(len).collect();
        prop_assert_eq!(track().read(offset, len).unwrap().into_owned(), expected);
    }
}

#[test]
fn damaged_saves_are_refused_or_read_back() {
    let refused = Cell::new(0);
    let stored = Cell::new(0);
    let outcome =
        TestRunner::new(seeded(1500)).run(&(select(SAVED), damage()), |(case, damage)| {
            let (name, path, file) = case;
            let view = view_of(data(name)).unwrap();
            let save = save_at(&view, path, damaged(data(file), &damage));
            let plan = plan_saves(&view, &[save]);
            for (_, error) in &plan.errors {
                prop_assert_ne!(error.kind(), ErrorKind::Internal, "{}", error);
                refused.set(refused.get() + 1);
            }
            if let Some(file) = written(plan) {
                prop_assert!(served(&view_of(file).unwrap(), path).is_ok());
                stored.set(stored.get() + 1);
            }
            Ok(())
        });
    outcome.unwrap();
    assert!(refused.get() > 300 && stored.get() > 300, "{refused:?} refused, {stored:?} stored");
}
