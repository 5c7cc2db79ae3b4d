//! Edits archives of random layouts, and compares each result with a plain map.

use std::collections::BTreeMap;

use fastrand::Rng;
use proptest::prelude::*;

use super::Change;
use crate::bytes::Put;
use crate::mohawk::container::archive::{Archive, Attributes};
use crate::mohawk::container::key::{Key, Tag};
use crate::testing::seeded;

const TAGS: [Tag; 3] = [*b"AAAA", *b"BBBB", *b"tMOV"];

type Model = BTreeMap<Key, (Attributes, Vec<u8>)>;

fn atom(kind: &[u8], body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32 + 8).to_be_bytes(), kind, body].concat()
}

/// Returns the smallest QuickTime movie with one chunk, for an archive that has it at `start`.
fn movie(samples: &[u8], start: usize) -> Vec<u8> {
    let table = [0, 1, start as u32 + 8].map(u32::to_be_bytes).concat();
    let mut nested = atom(b"stco", &table);
    for kind in [b"stbl", b"minf", b"mdia", b"trak", b"moov"] {
        nested = atom(kind, &nested);
    }
    [atom(b"mdat", samples), nested].concat()
}

fn random_bytes(rng: &mut Rng) -> Vec<u8> {
    let len = if rng.u8(..4) == 0 { 0 } else { rng.usize(1..30) };
    std::iter::repeat_with(|| rng.u8(..)).take(len).collect()
}

fn random_key(rng: &mut Rng) -> Key {
    Key { tag: TAGS[rng.usize(..TAGS.len())], id: rng.u16(..4) }
}

fn random_attributes(rng: &mut Rng) -> Attributes {
    let name = rng.bool().then(|| format!("name {}", rng.u8(..)).into_bytes());
    Attributes { name, flags: if rng.bool() { 0x80 } else { 0 } }
}

/// Writes a directory without the code under test. Each key has its slot in `entries`.
fn directory(model: &Model, slots: &BTreeMap<Key, usize>, entries: &[[usize; 3]]) -> Vec<u8> {
    let mut types = Vec::new();
    let mut tables = Vec::new();
    let mut names = Vec::new();
    let tables_at = 4 + 8 * TAGS.len();
    for tag in TAGS {
        let mut ids = Vec::new();
        let mut named = Vec::new();
        for (key, (attributes, _)) in model.iter().filter(|(key, _)| key.tag == tag) {
            ids.extend([key.id, slots[key] as u16 + 1]);
            if let Some(name) = &attributes.name {
                named.extend([names.len() as u16, slots[key] as u16 + 1]);
                names.extend(name.iter().chain(&[0]));
            }
        }
        types.extend(tag);
        for rows in [ids, named] {
            types.put_u16((tables_at + tables.len()) as u16);
            tables.put_u16(rows.len() as u16 / 2);
            tables.extend(rows.into_iter().flat_map(u16::to_be_bytes));
        }
    }
    let mut out = Vec::new();
    out.put_u16((tables_at + tables.len()) as u16);
    out.put_u16(TAGS.len() as u16);
    out.extend([types, tables, names].concat());
    out.put_u32(entries.len() as u32);
    for &[offset, size, flags] in entries {
        out.put_u32(offset as u32);
        out.put_u16(size as u16);
        out.extend([0, flags as u8, 0, 0]);
    }
    out
}

/// Returns a well-formed archive with shared entries, overlaps, gaps, stray empty entries, names
/// and movies, and its directory anywhere among the data.
fn random_archive(rng: &mut Rng) -> (Vec<u8>, Model) {
    const DIRECTORY_ROOM: usize = 600;
    let mut keys: Vec<Key> = (0..rng.usize(..10)).map(|_| random_key(rng)).collect();
    keys.sort();
    keys.dedup();
    rng.shuffle(&mut keys);
    let directory_before = [0, keys.len(), rng.usize(..=keys.len())][rng.usize(..3)];

    let mut file = vec![0; 28];
    let mut directory_at = 0;
    let mut model = Model::new();
    let mut slots = BTreeMap::<Key, usize>::new();
    let mut entries: Vec<[usize; 3]> = Vec::new();
    for position in 0..=keys.len() {
        if position == directory_before {
            directory_at = file.len();
            file.resize(file.len() + DIRECTORY_ROOM, 0);
        }
        let Some(&key) = keys.get(position) else { break };
        let attributes = random_attributes(rng);
        let mut content = random_bytes(rng);
        let mut offset = file.len();
        let mut size = content.len();
        let peer = keys[..position].iter().rfind(|other| other.tag == key.tag);
        match (peer, rng.u8(..8)) {
            (Some(peer), 0) => {
                slots.insert(key, slots[peer]);
                model.insert(key, model[peer].clone());
                continue;
            }
            (Some(peer), 1) => {
                [offset, size, _] = entries[slots[peer]];
                content = model[peer].1.clone();
            }
            (Some(peer), 2) if key.tag != *b"tMOV" => {
                let skipped = rng.usize(..=model[peer].1.len());
                content = model[peer].1[skipped..].to_vec();
                offset = entries[slots[peer]][0] + skipped;
                size = content.len();
            }
            _ if key.tag == *b"tMOV" => {
                file.extend(movie(&content, offset));
                content = movie(&content, 0);
                size = [0, 5, content.len()][rng.usize(..3)];
            }
            _ => file.extend(&content),
        }
        file.resize(file.len() + rng.usize(..2) * rng.usize(..9), 1);
        slots.insert(key, entries.len());
        entries.push([offset, size, attributes.flags.into()]);
        model.insert(key, (attributes, content));
    }
    for (key, _) in model.iter().filter(|(_, (_, content))| content.is_empty()) {
        let anywhere = [0, entries[slots[key]][0], rng.usize(..file.len() + 9)];
        entries[slots[key]][0] = anywhere[rng.usize(..3)];
    }

    let directory = directory(&model, &slots, &entries);
    file[directory_at..][..directory.len()].copy_from_slice(&directory);
    if directory_before == keys.len() {
        file.truncate(directory_at + directory.len());
    }
    let table_len = 4 + 10 * entries.len();
    let mut header = b"MHWK".to_vec();
    header.put_u32(file.len() as u32 - 8);
    header.extend(b"RSRC\x01\0\0\0");
    header.put_u32(file.len() as u32);
    header.put_u32(directory_at as u32);
    header.put_u16((directory.len() - table_len) as u16);
    header.put_u16(table_len as u16);
    file[..28].copy_from_slice(&header);
    (file, model)
}

fn contents(archive: &Archive) -> Model {
    let mut found = Model::new();
    for &key in archive.resources.keys() {
        let bytes = archive.stored(key).unwrap().unwrap().bytes().unwrap().to_vec();
        found.insert(key, (archive.attributes(key).unwrap(), bytes));
    }
    found
}

/// Makes a few random changes to the model, and returns them.
fn random_changes(rng: &mut Rng, archive: &Archive, model: &mut Model) -> Vec<Change> {
    let mut changes: Vec<Change> = Vec::new();
    for _ in 0..rng.usize(1..6) {
        let key = random_key(rng);
        if changes.iter().any(|change| change.key == key) {
            continue;
        }
        if rng.u8(..3) == 0 {
            model.remove(&key);
            changes.push(Change::remove(key));
            continue;
        }
        let mut content = random_bytes(rng);
        if key.tag == *b"tMOV" {
            content = movie(&content, 0);
        }
        let mut change = Change::put(key, content.clone().into());
        if rng.u8(..4) == 0 {
            change.attributes = Some(random_attributes(rng));
        }
        let kept = model.remove(&key).map(|(attributes, _)| attributes);
        let attributes = change.attributes.clone().or(kept);
        model.insert(key, (attributes.unwrap_or(archive.attributes_for_new(key.tag)), content));
        changes.push(change);
    }
    changes
}

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn any_well_formed_layout_takes_any_edits(seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let (file, mut model) = random_archive(rng);
        let mut archive = Archive::read(file.into()).unwrap();
        prop_assert_eq!(&contents(&archive), &model);
        for _ in 0..3 {
            let changes = random_changes(rng, &archive, &mut model);
            let rewritten = archive.rewritten(&changes).unwrap();
            archive = rewritten.check(&rewritten.bytes().loaded().unwrap()).unwrap();
            prop_assert_eq!(&contents(&archive), &model);
        }
    }
}
