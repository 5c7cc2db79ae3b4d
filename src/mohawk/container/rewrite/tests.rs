//! Tests the rewriter and its check on the archives in `tests/data`.

use std::collections::BTreeMap;

use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;

use super::*;
use crate::error::ErrorKind;
use crate::mohawk::Key;
use crate::testing::{data, seeded};

const SHARED: Key = Key { tag: *b"\0SND", id: 7 };

fn contents(archive: &Archive) -> BTreeMap<Key, Vec<u8>> {
    let bytes = |key| archive.stored(key).unwrap().unwrap().bytes().unwrap().to_vec();
    archive.resources.keys().map(|&key| (key, bytes(key))).collect()
}

fn rewritten(archive: &Archive, changes: &[(Key, Option<Blob>)]) -> Result<Rewritten> {
    let change = |(key, content): &(Key, Option<Blob>)| Change {
        key: *key,
        content: content.clone(),
        attributes: None,
    };
    archive.rewritten(&changes.iter().map(change).collect::<Vec<_>>())
}

fn changed(archive: &Archive, changes: &[(Key, Option<Blob>)]) -> Archive {
    let rewritten = rewritten(archive, changes).unwrap();
    rewritten.check(&rewritten.bytes().loaded().unwrap()).unwrap()
}

/// Whichever byte of the header or the directory a faulty rewriter gets wrong, the check fails
/// unless the archive still holds the right resources.
#[test]
fn no_fault_in_the_directory_passes_the_check() {
    let original = Archive::read(data("odd/named.mhk").into()).unwrap();
    let changes = [(SHARED, Some(vec![9; 5].into()))];
    let right = changed(&original, &changes);
    let mut refused = 0;
    for at in (20..28).chain(right.directory_extent()) {
        let mut faulty = rewritten(&original, &changes).unwrap();
        let wrong = vec![faulty.bytes.read(at, 1).unwrap()[0] ^ 0x81].into();
        faulty.bytes = Blob::join([faulty.bytes.slice(0..at), wrong, faulty.bytes.after(at + 1)]);
        match faulty.check(&faulty.bytes.loaded().unwrap()) {
            Ok(passed) => {
                assert_eq!(contents(&passed), contents(&right), "byte {at}");
                for &key in right.resources.keys() {
                    assert_eq!(passed.attributes(key), right.attributes(key), "byte {at}");
                }
            }
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::Internal, "byte {at}: {error}");
                refused += 1;
            }
        }
    }
    assert!(refused > 100, "{refused}");
}

#[test]
fn kept_bytes_that_are_out_of_place_fail_the_check() {
    let original = Archive::read(data("odd/front.mhk").into()).unwrap();
    let mut faulty = rewritten(&original, &[(SHARED, Some(vec![9; 5].into()))]).unwrap();
    let right = faulty.bytes.clone();
    let last = faulty.bytes.len() - 1;
    faulty.bytes = Blob::join([right.slice(0..400), right.slice(399..last)]);
    let error = faulty.check(&faulty.bytes.loaded().unwrap()).err().unwrap();
    assert!(error.to_string().contains("holds other bytes"), "{error}");
}

#[test]
fn a_row_without_an_entry_does_not_come_to_name_a_new_one() {
    let mut bytes = data("odd/named.mhk");
    let next_slot = Archive::read(bytes.clone().into()).unwrap().directory().entries().len() + 1;
    bytes[2024 + 52 + 9] = next_slot as u8;
    let original = Archive::read(bytes.into()).unwrap();
    assert_eq!(original.flaws.len(), 1);
    let edited = changed(&original, &[(Key { tag: *b"NEW!", id: 1 }, Some(vec![9].into()))]);
    assert_eq!(edited.resources.len(), original.resources.len() + 1);
}

#[test]
fn adding_and_removing_gives_the_original_bytes() {
    for name in ["game/SCENE.MHK", "odd/front.mhk", "odd/gaps.mhk", "odd/named.mhk"] {
        let original = Archive::read(data(name).into()).unwrap();
        let key = Key { tag: *b"NEW!", id: 1 };
        let grown = changed(&original, &[(key, Some(vec![1, 2, 3].into()))]);
        assert!(changed(&grown, &[(key, None)]).file().same_as(original.file()).unwrap(), "{name}");
    }
}

#[test]
fn adding_resources_in_turn_gives_the_zoombinis_layout() {
    let original = Archive::read(data("game/SCENE.MHK").into()).unwrap();
    let mut all: Vec<_> =
        original.resources.keys().map(|&key| (key, original.stored(key).unwrap())).collect();
    all.sort_by_key(|(key, _)| original.resources[key].entry);
    assert!(changed(&Archive::empty(), &all).file().same_as(original.file()).unwrap());
}

#[test]
fn new_bytes_go_after_shared_ones() {
    let original = Archive::read(data("odd/gaps.mhk").into()).unwrap();
    let edited = changed(&original, &[(SHARED, Some(vec![9; 5].into()))]);
    let extent = |key| edited.entry_extent(edited.resources[&key].entry).unwrap();
    assert_eq!(extent(Key { id: 8, ..SHARED }), 386..1328);
    assert_eq!(extent(SHARED), 1328..1333);
}

#[test]
fn two_ids_of_one_entry_are_separated() {
    let mut bytes = data("odd/named.mhk");
    bytes[2024 + 52 + 9] = 2;
    let original = Archive::read(bytes.into()).unwrap();
    let edited = changed(&original, &[(SHARED, Some(vec![9].into()))]);
    let mut expected = contents(&original);
    expected.insert(SHARED, vec![9]);
    assert_eq!(contents(&edited), expected);
    assert_eq!(edited.resources[&SHARED].name, original.resources[&SHARED].name);
}

#[test]
fn the_formats_limits_are_refused_by_name() {
    let many = |count| {
        (0..count).map(|id| (Key { id, ..SHARED }, Some(vec![0].into()))).collect::<Vec<_>>()
    };
    let full = changed(&Archive::empty(), &many(6553));
    let refusal = |key, bytes: Vec<u8>| {
        rewritten(&full, &[(key, Some(bytes.into()))]).err().unwrap().to_string()
    };
    assert!(refusal(Key { id: 7000, ..SHARED }, vec![0]).contains("6553 resources"));
    assert!(refusal(SHARED, vec![0; 16 << 20]).contains("16 MiB"));
    let types = (0..5000u32).map(|n| (Key { tag: n.to_be_bytes(), id: 0 }, Some(vec![0].into())));
    let refusal = rewritten(&Archive::empty(), &types.collect::<Vec<_>>()).err().unwrap();
    assert!(refusal.to_string().contains("64 KiB"));
}

fn keys() -> impl Strategy<Value = Key> {
    let tags = [*b"\0SND", *b"ABC ", *b"A/B.", *b"tBMP", *b"NEW!"];
    (prop::sample::select(tags.to_vec()), prop::sample::select(vec![0, 1, 3, 7, 8]))
        .prop_map(|(tag, id)| Key { tag, id })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn changes_match_a_plain_map(
        name in prop::sample::select(vec!["odd/front.mhk", "odd/gaps.mhk", "odd/named.mhk"]),
        commits in vec(btree_map(keys(), option::of(vec(any::<u8>(), 0..4)), 1..5), 1..5),
    ) {
        let mut archive = Archive::read(data(name).into()).unwrap();
        let mut model = contents(&archive);
        for commit in commits {
            let changes: Vec<_> = commit.iter().map(|(k, bytes)| (*k, bytes.clone().map(Blob::from))).collect();
            archive = changed(&archive, &changes);
            for (key, bytes) in commit {
                match bytes {
                    Some(bytes) => model.insert(key, bytes),
                    None => model.remove(&key),
                };
            }
            prop_assert_eq!(&contents(&archive), &model);
            prop_assert!(archive.tags().is_sorted());
            prop_assert!(archive.directory().types().iter().all(|t| t.ids.is_sorted_by_key(|row| row.value)));
        }
    }
}

#[test]
fn ids_that_are_read_from_the_file_table_survive_a_change_to_it() {
    // The table of ids lies on the only entry of the file table: the offset gives the number of
    // rows and the id, and the size gives the place in the file table.
    let file = crate::testing::hex(
        "4d48574b 00000000 52535243 01000001 00000000 0000001d 000c 000e  aa
         0000 0001 41424344 0010 0018  00000001 0001001d 0001 00 00 0000",
    );
    let archive = Archive::read(file.into()).unwrap();
    let key = Key { tag: *b"ABCD", id: 0x1d };
    let new = changed(&archive, &[(key, Some(vec![7; 5].into()))]);
    assert_eq!(contents(&new), BTreeMap::from([(key, vec![7; 5])]));
}

#[test]
fn a_name_that_lies_past_the_pool_stays_empty() {
    let file = crate::testing::hex(
        "4d48574b 00000000 52535243 01000001 00000000 0000001d 0018 000e  aa
         ff00 0001 41424344 000c 0012  0001 0001 0001  0001 0003 0001
         00000001 0000001c 0001 00 00 0000",
    );
    let archive = Archive::read(file.into()).unwrap();
    let named = Key { tag: *b"ABCD", id: 1 };
    let new = changed(&archive, &[(Key { id: 2, ..named }, Some(vec![7; 5].into()))]);
    assert_eq!(new.attributes(named), archive.attributes(named));
}
