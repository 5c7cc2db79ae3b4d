//! Holds the body of the fuzz target for archives.

use super::outcome::{accepted, assert_same};
use super::tags;
use crate::blob::Blob;
use crate::mohawk::{Archive, Change, Key};

/// Reads an archive and rewrites it. The first 12 bytes describe three changes.
pub fn archive(input: &[u8]) {
    let Some((script, file)) = input.split_first_chunk::<12>() else { return };
    if !Archive::has_signature(file) {
        return;
    }
    let Some(archive) = accepted(Archive::read(file.to_vec().into())) else { return };
    let keys: Vec<Key> = archive.tags().flat_map(|tag| archive.keys_of(tag)).take(256).collect();
    for &key in &keys {
        accepted(archive.check_whole(key));
        accepted(archive.stored(key));
    }
    let steps = script.as_chunks().0.iter();
    let changes: Vec<Change> = steps.filter_map(|&step| change(&archive, &keys, step)).collect();

    let Some(rewritten) = accepted(archive.rewritten(&changes)) else { return };
    let written = rewritten.bytes().loaded().unwrap();
    let new = rewritten.check(&written).unwrap();
    for Change { key, content, .. } in &changes {
        match (content, new.stored(*key).unwrap()) {
            // A movie's offsets are patched, and the check has followed them.
            (Some(_), Some(_)) if key.tag == *b"tMOV" => {}
            (Some(content), Some(found)) => assert_same(&found, content, "the resource differs"),
            (content, found) => assert_eq!(content.is_some(), found.is_some(), "{key}"),
        }
    }
}

/// Turns four bytes of the input into a change, or into none.
fn change(
    archive: &Archive,
    keys: &[Key],
    [action, target, source, len]: [u8; 4],
) -> Option<Change> {
    let existing = |choice: u8| keys.get(usize::from(choice) % keys.len().max(1)).copied();
    let filler = Blob::from(vec![source; len.into()]);
    let copy = || accepted(archive.stored(existing(source)?)).flatten();
    let new_tag = *tags::NEW[usize::from(source) % tags::NEW.len()];
    Some(match action % 7 {
        0 => return None,
        1 => Change::remove(existing(target)?),
        2 => Change::put(existing(target)?, filler),
        3 => Change::put(existing(target)?, copy()?),
        4 => Change::put(Key { id: target.into(), ..existing(source)? }, copy()?),
        5 => Change::put(Key { tag: new_tag, id: target.into() }, filler),
        _ => Change {
            attributes: archive.attributes(existing(source)?),
            ..Change::put(existing(target)?, filler)
        },
    })
}
