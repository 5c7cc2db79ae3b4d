//! Holds the body of the fuzz target for the records of a complete tree.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::outcome::accepted;
use crate::ops::complete::{ContainerFolder, ContainerRecord, GameRecord, parse_record};
use crate::ops::extract_complete;
use crate::tree::blueprint::ExtractedFiles;
use crate::tree::{Options, Source};
use crate::views;

/// The complete tree of one small container, in memory.
struct ExtractedTree {
    source: Source,
    folder: ContainerFolder,
    files: ExtractedFiles,
    record: Vec<u8>,
}

static TREES: LazyLock<[ExtractedTree; 3]> =
    LazyLock::new(|| ["odd/named.mhk", "odd/gaps.mhk", "movies/ring.smk"].map(extracted));

fn extracted(name: &str) -> ExtractedTree {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name);
    let source = views::open(&file, Options::default()).unwrap();
    let root = tempfile::tempdir().unwrap();
    assert!(extract_complete(&source, root.path(), false, drop).unwrap());
    let folder = ContainerFolder { folder: PathBuf::new(), path: file.file_name().unwrap().into() };
    let mut files = folder.files(root.path()).unwrap();
    for content in files.visible.values_mut().chain(files.stored.values_mut()) {
        *content = content.loaded().unwrap();
    }
    let record = files.stored["container.json"].bytes().unwrap().into_owned();
    ExtractedTree { source, folder, files, record }
}

/// Builds a container from a record. The first byte chooses the tree that has the other files.
pub fn manifest(input: &[u8]) {
    let Some((&choice, text)) = input.split_first() else { return };
    let tree = &TREES[usize::from(choice) % TREES.len()];
    let text = text.to_vec().into();
    accepted(parse_record::<GameRecord>(&text));
    let Some(record) = accepted(parse_record::<ContainerRecord>(&text)) else { return };
    let assembled = tree.folder.assemble(&tree.source, Some(&record), tree.files.clone());
    let Some(assembled) = accepted(assembled) else { return };
    for error in assembled.finish_alone().err().unwrap_or_default() {
        accepted::<()>(Err(error));
    }
}

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let trees = TREES.iter().enumerate();
    trees.map(|(choice, tree)| [&[choice as u8], &tree.record[..]].concat()).collect()
}
