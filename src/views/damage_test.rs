//! Cut and corrupted files, stored or saved, give errors and never panic.

use std::path::Path;
use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::container::view_of;
use super::view::{Edit, Item, Setting, View};
use super::{Options, Source};
use crate::testing::{data, data_path, seeded};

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

pub fn setting() -> Setting {
    let options =
        Options { state_folder: std::env::temp_dir().join("relicfs-tests"), ..Options::default() };
    let source = Source::open(&data_path("game"), options).unwrap();
    Setting { shared: source.shared, path: "".into(), file_name: "file".into() }
}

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
pub(super) fn read_all(view: &Arc<dyn View>, folder: &str) {
    for name in view.names(folder) {
        let path = Path::new(folder).join(name).to_str().unwrap().to_owned();
        match view.item(&path).unwrap_or_else(|| panic!("{path} is listed but not found")) {
            Item::Folder => read_all(view, &path),
            Item::File(shape) if shape.len > 1 << 20 => return,
            Item::File(shape) => {
                if let Ok(file) =
                    view.clone().asset(&path).and_then(|asset| asset.served().loaded())
                {
                    assert_eq!(file.len(), shape.len, "{path}");
                }
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn damaged_containers(name in select(STORED), damage in damage()) {
        if let Ok(view) = view_of(damaged(data(name), &damage).into(), &setting()) {
            read_all(&view, "");
            view.verify();
        }
    }

    #[test]
    fn damaged_saves((name, path, file) in select(SAVED), damage in damage()) {
        let view = view_of(data(name).into(), &setting()).unwrap();
        let plan = view.plan(&[Edit { path: path.into(), file: damaged(data(file), &damage).into(), base: None }], None);
        if let Some(writer) = plan.writer {
            let mut out = std::io::Cursor::new(Vec::new());
            writer(&mut out).unwrap();
            let edited = view_of(out.into_inner().into(), &setting()).unwrap();
            prop_assert!(edited.asset(path).is_ok());
        }
    }

    #[test]
    fn a_track_read_in_any_pieces_is_the_same(offset in 0..60_000u64, len in 0..9000usize) {
        static WHOLE: std::sync::OnceLock<Vec<u8>> = std::sync::OnceLock::new();
        let track = || view_of(data("movies/tracks.smk").into(), &setting()).unwrap().asset("soundtrack.wav").unwrap().served();
        let whole = WHOLE.get_or_init(|| track().bytes().unwrap().into_owned());
        let expected: Vec<u8> = whole.iter().copied().skip(offset as usize).take(len).collect();
        prop_assert_eq!(track().read(offset, len).unwrap().into_owned(), expected);
    }
}
