use std::collections::BTreeMap;

use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;

use super::*;
use crate::testing::{data, seeded};

const SHARED: Key = Key { tag: *b"\0SND", id: 7 };

fn contents(archive: &Archive) -> BTreeMap<Key, Vec<u8>> {
    let bytes = |key| archive.stored(key).unwrap().bytes().unwrap().to_vec();
    archive.resources.keys().map(|&key| (key, bytes(key))).collect()
}

fn changed(archive: &Archive, changes: &[(Key, Option<Blob>)]) -> Archive {
    let bytes = archive.rewritten(changes).unwrap().bytes().unwrap().to_vec();
    Archive::read(bytes.into()).unwrap()
}

#[test]
fn adding_and_removing_gives_the_original_bytes() {
    for name in ["game/SCENE.MHK", "odd/front.mhk", "odd/gaps.mhk", "odd/named.mhk"] {
        let original = Archive::read(data(name).into()).unwrap();
        let key = Key { tag: *b"NEW!", id: 1 };
        let grown = changed(&original, &[(key, Some(vec![1, 2, 3].into()))]);
        assert!(changed(&grown, &[(key, None)]).file.same_as(&original.file).unwrap(), "{name}");
    }
}

#[test]
fn adding_resources_in_turn_gives_the_zoombinis_layout() {
    let original = Archive::read(data("game/SCENE.MHK").into()).unwrap();
    let mut all: Vec<_> =
        original.resources.keys().map(|&key| (key, original.stored(key))).collect();
    all.sort_by_key(|(key, _)| original.resources[key].entry);
    assert!(changed(&Archive::empty(), &all).file.same_as(&original.file).unwrap());
}

#[test]
fn new_bytes_go_after_shared_ones() {
    let original = Archive::read(data("odd/gaps.mhk").into()).unwrap();
    let edited = changed(&original, &[(SHARED, Some(vec![9; 5].into()))]);
    assert_eq!(edited.extent(Key { id: 8, ..SHARED }), Some(386..1328));
    assert_eq!(edited.extent(SHARED), Some(1328..1333));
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
        full.rewritten(&[(key, Some(bytes.into()))]).err().unwrap().to_string()
    };
    assert!(refusal(Key { id: 7000, ..SHARED }, vec![0]).contains("6553 resources"));
    assert!(refusal(SHARED, vec![0; 16 << 20]).contains("16 MiB"));
    let types = (0..5000u32).map(|n| (Key { tag: n.to_be_bytes(), id: 0 }, Some(vec![0].into())));
    let refusal = Archive::empty().rewritten(&types.collect::<Vec<_>>()).err().unwrap();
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
            prop_assert!(archive.directory.types.iter().all(|t| t.ids.is_sorted_by_key(|row| row.value)));
        }
    }
}
