//! Uses `relicfs::mohawk` as another crate would, and compares with the answers in `tests/data`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use relicfs::ErrorKind;
use relicfs::mohawk::{Archive, Change, DecodedPicture, Key};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const TITLE: Key = Key { tag: *b"tBMP", id: 1 };
const BANK: Key = Key { tag: *b"tBMP", id: 65535 };
const SOUND: Key = Key { tag: *b"\0SND", id: 7 };
const NEW: Key = Key { tag: *b"NEW!", id: 1 };

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)
}

fn named() -> Archive {
    Archive::open(data("odd/named.mhk")).unwrap()
}

fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Returns the number that a file's name starts with.
fn number(name: &str) -> u16 {
    name.split(['_', '.']).next().unwrap().parse().unwrap()
}

fn changed(archive: &Archive, changes: &[Change]) -> Vec<u8> {
    let mut file = Vec::new();
    archive.write_changed(changes, &mut file).unwrap();
    file
}

/// Maps each resource to its name, flags and bytes.
type Contents = BTreeMap<Key, (Option<Vec<u8>>, u8, Vec<u8>)>;

fn contents(archive: &Archive) -> Contents {
    let bytes = |key| archive.stored_bytes(key).unwrap();
    archive.resources().map(|info| (info.key, (info.name, info.flags, bytes(info.key)))).collect()
}

fn check_picture(picture: &DecodedPicture, row: &Value) {
    assert_eq!(
        json!([picture.width, picture.height]),
        json!([row["width"], row["height"]]),
        "{row}"
    );
    assert_eq!(sha256(&picture.pixels), row["indices_sha256"], "{row}");
    assert_eq!(sha256(&picture.to_rgba()), row["rgba_sha256"], "{row}");
}

#[test]
fn pictures_banks_and_sounds_match_the_answers() {
    let (mut pictures, mut images, mut sounds) = (0, 0, 0);
    let mut banks = BTreeMap::new();
    for folder in ["game", "odd"] {
        let answers = std::fs::read_to_string(data(&format!("{folder}.expected.jsonl"))).unwrap();
        for line in answers.lines() {
            let row: Value = serde_json::from_str(line).unwrap();
            let parts: Vec<&str> = row["path"].as_str().unwrap().split('/').collect();
            let open = || Archive::open(data(folder).join(parts[0])).unwrap();
            match parts[1..] {
                [tag, name] if name.ends_with(".png") => {
                    let key = Key { tag: tag.as_bytes().try_into().unwrap(), id: number(name) };
                    assert!(open().bank(key).unwrap().is_none(), "{row}");
                    check_picture(&open().picture(key).unwrap(), &row);
                    pictures += 1;
                }
                ["tBMP", id, name] if name.ends_with(".png") => {
                    let key = Key { tag: *b"tBMP", id: number(id) };
                    let bank = banks
                        .entry((parts[0].to_owned(), key))
                        .or_insert_with(|| open().bank(key).unwrap().unwrap());
                    check_picture(&bank.picture(usize::from(number(name)) - 1).unwrap(), &row);
                    images += 1;
                }
                ["SND", name] if name.ends_with(".wav") => {
                    let sound = open().sound(Key { id: number(name), ..SOUND }).unwrap();
                    let format = json!([sound.sample_rate, sound.bits_per_sample, sound.channels]);
                    assert_eq!(format, json!([row["rate"], row["bits"], row["channels"]]), "{row}");
                    assert_eq!(sha256(&sound.samples), row["samples_sha256"], "{row}");
                    let frames = sound.loop_frames.map(|frames| [frames.start, frames.end]);
                    assert_eq!(json!(frames), row["loop"], "{row}");
                    sounds += 1;
                }
                _ => {}
            }
        }
    }
    assert!(pictures >= 5 && images >= 1000 && sounds >= 7, "{pictures} {images} {sounds}");
}

#[test]
fn a_path_and_its_bytes_give_the_same_resources() {
    let from_bytes = Archive::from_bytes(std::fs::read(data("odd/named.mhk")).unwrap()).unwrap();
    let found = contents(&named());
    assert_eq!(found, contents(&from_bytes));
    assert_eq!(found.len(), 6);
    assert!(found[&TITLE].0.as_ref().unwrap().starts_with(b"title"));
    assert_eq!(
        sha256(&found[&Key { tag: *b"ABC ", id: 0 }].2),
        sha256(b""),
        "an empty resource is listed"
    );
}

#[test]
fn resources_are_replaced_added_and_removed() {
    let archive = named();
    let changes = [
        Change::store(TITLE, *b"replaced"),
        Change::store(NEW, *b"added").with_attributes(Some(b"new name".to_vec()), 0x80),
        Change::remove(SOUND),
    ];
    let mut expected = contents(&archive);
    expected.get_mut(&TITLE).unwrap().2 = b"replaced".to_vec();
    expected.insert(NEW, (Some(b"new name".to_vec()), 0x80, b"added".to_vec()));
    expected.remove(&SOUND);
    assert_eq!(contents(&Archive::from_bytes(changed(&archive, &changes)).unwrap()), expected);
}

#[test]
fn storing_what_is_there_changes_no_byte() {
    let path = data("game/SCENE.MHK");
    let (archive, original) = (Archive::open(&path).unwrap(), std::fs::read(&path).unwrap());
    let same = contents(&archive).into_iter().map(|(key, (.., bytes))| Change::store(key, bytes));
    assert!(changed(&archive, &[]) == original);
    assert!(changed(&archive, &same.collect::<Vec<_>>()) == original);
}

#[test]
fn refused_changes_write_nothing() {
    let store = || Change::store(NEW, [1]);
    for changes in [
        vec![store(), Change::remove(NEW)],
        vec![store().with_attributes(None, 1)],
        vec![store().with_attributes(Some(b"a\0b".to_vec()), 0)],
        vec![store().with_attributes(Some(vec![b'a'; 256]), 0)],
    ] {
        let mut file = Vec::new();
        let error = named().write_changed(&changes, &mut file).unwrap_err();
        assert_eq!((error.kind(), file.len()), (ErrorKind::Invalid, 0), "{changes:?}");
    }
    let error = named().write_changed(&[], &mut [0; 100][..]).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::System(_)), "{error}");
}

#[test]
fn errors_tell_a_wrong_request_from_damage() {
    let archive = named();
    let bank = archive.bank(BANK).unwrap().unwrap();
    for error in [
        archive.stored_bytes(NEW).unwrap_err(),
        archive.picture(BANK).unwrap_err(),
        archive.picture(SOUND).unwrap_err(),
        archive.sound(TITLE).unwrap_err(),
        bank.picture(bank.len()).unwrap_err(),
        Archive::from_bytes(*b"not an archive").unwrap_err(),
    ] {
        assert_eq!(error.kind(), ErrorKind::Invalid, "{error}");
    }

    let damaged = Archive::open(data("odd/damaged.mhk")).unwrap();
    let error = damaged.sound(Key { id: 5, ..SOUND }).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Damaged, "{error}");
    assert!(damaged.sound(SOUND).is_ok());

    let missing = data("missing.mhk");
    assert_eq!(Archive::open(&missing).unwrap_err().path(), Some(&*missing));
}

#[test]
fn adpcm_is_decoded_and_mpeg_is_refused() {
    let key = Key { tag: *b"tWAV", id: 1 };
    let sound = |encoding: u8, audio: &[u8]| {
        // The fields say 22,050 Hz, six frames, 16 bits, mono and no loop.
        let fields = [0x56, 0x22, 0, 0, 0, 6, 16, 1, 0, encoding, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
        let stored = [b"MHWK\0\0\0\0WAVEData\0\0\0\0", &fields, audio].concat();
        let file = changed(&Archive::empty(), &[Change::store(key, stored)]);
        Archive::from_bytes(file).unwrap().sound(key)
    };
    let expected = [11, 41, 70, 45, 48, 2].map(i16::to_le_bytes).concat();
    assert_eq!(sound(1, &[0x77, 0x3b, 0x0f]).unwrap().samples, expected);

    let mut mpeg_frame = vec![0xff, 0xf5, 0x80, 0xc4];
    mpeg_frame.resize(417, 0);
    assert_eq!(sound(2, &mpeg_frame).unwrap_err().kind(), ErrorKind::Unsupported);
}
