//! Proves with a tiny format that `Format` and `View` are all that a read-only one needs.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;

use super::{Build, BuildProgress, Extraction, Progress, extract_complete, list, prepare_import};
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::media::Asset;
use crate::media::file_info::FileInfo;
use crate::tree::format::{Format, FormatInfo, Formats};
use crate::tree::node::{Node, NodeId};
use crate::tree::view::{ReadPurpose, View};
use crate::tree::{Options, Source, ViewContext};

/// A file of this format is lines of text, and its signature is at its end.
const SIGNATURE: &str = "THE END";
const POEM: &str = "roses are red\nviolets are blue\nTHE END";

static FORMATS: Formats =
    Formats { all: &[&PoemFormat], explain_unknown: |_| Ok(Error::invalid("it is no poem")) };

struct PoemFormat;

impl Format for PoemFormat {
    fn info(&self) -> &'static FormatInfo {
        const INFO: FormatInfo = FormatInfo::named("poem");
        &INFO
    }

    fn probe(&self, file: &Blob) -> Result<bool> {
        let end = file.after(file.len().saturating_sub(SIGNATURE.len() as u64));
        Ok(*end.bytes()? == *SIGNATURE.as_bytes())
    }

    fn open(&self, file: Blob, _: &ViewContext) -> Result<Arc<dyn View>> {
        let text = String::from_utf8_lossy(&file.bytes()?).into_owned();
        let lines = text.trim_end_matches(SIGNATURE).lines().map(String::from).collect();
        Ok(Arc::new(PoemView { lines }))
    }
}

/// Shows each line as a file.
struct PoemView {
    lines: Vec<String>,
}

impl View for PoemView {
    fn lookup(&self, folder: NodeId, name: &str) -> Result<Option<Node>> {
        let names = self.list(folder)?;
        let Some(index) = names.iter().position(|listed| listed == name) else { return Ok(None) };
        let id = NodeId { kind: 1, numbers: [index as u32, 0, 0] };
        Ok(Some(Node::file(id, FileInfo::new("txt", self.lines[index].len() as u64))))
    }

    fn list(&self, _: NodeId) -> Result<Vec<String>> {
        Ok((1..=self.lines.len()).map(|number| format!("{number}.txt")).collect())
    }

    fn read(&self, file: NodeId, _: ReadPurpose) -> Result<Asset> {
        let line = &self.lines[file.numbers[0] as usize];
        Ok(Asset::File(line.clone().into_bytes().into()))
    }
}

/// Returns a folder that holds `game/POEM`.
fn folder_with_game() -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("game")).unwrap();
    fs::write(folder.path().join("game/POEM"), POEM).unwrap();
    folder
}

fn open(folder: &TempDir, name: &str) -> Source {
    let options = Options { state_folder: folder.path().join("state"), ..Options::default() };
    Source::new(&folder.path().join(name), options, &FORMATS).unwrap()
}

fn fail_on_error(progress: Progress) {
    if let Progress::Failed(error) = progress {
        panic!("{error}");
    }
}

#[test]
fn its_files_are_listed_and_served() {
    let folder = folder_with_game();
    let game = open(&folder, "game");

    let paths: Vec<PathBuf> = list(&game, &[]).map(|file| file.unwrap().path).collect();
    assert_eq!(paths, ["POEM/1.txt", "POEM/2.txt"].map(PathBuf::from));

    let entry = game.entry(Path::new("POEM/2.txt")).unwrap().unwrap();
    assert_eq!(*entry.served().unwrap().bytes().unwrap(), *b"violets are blue");
}

#[test]
fn its_untouched_extract_imports_and_an_edited_one_is_refused() {
    let folder = folder_with_game();
    let game = open(&folder, "game");
    let out = folder.path().join("out");
    assert!(Extraction::of_all(&game, &[]).write(&out, false, fail_on_error));

    let untouched = prepare_import(&game, &out).unwrap().commit();
    assert!(untouched.errors.is_empty(), "{untouched:?}");
    assert!(untouched.warnings.is_empty() && untouched.changed.is_empty(), "{untouched:?}");

    fs::write(out.join("POEM/1.txt"), "roses are green").unwrap();
    let edited = prepare_import(&game, &out).unwrap().commit();
    assert_eq!(edited.errors[0].to_string(), "POEM: files of this format cannot be edited");
    assert_eq!(fs::read_to_string(folder.path().join("game/POEM")).unwrap(), POEM);
}

#[test]
fn it_comes_back_from_a_complete_tree() {
    let folder = folder_with_game();
    let game = open(&folder, "game");
    assert!(extract_complete(&game, &folder.path().join("tree"), false, fail_on_error).unwrap());

    let tree = open(&folder, "tree");
    let built = folder.path().join("built");
    let fail_on_error = |progress: BuildProgress| {
        if let BuildProgress::Failed(error) = progress {
            panic!("{error}");
        }
    };
    Build::new(&tree, &built, false).unwrap().write(fail_on_error).unwrap();
    assert_eq!(fs::read_to_string(built.join("POEM")).unwrap(), POEM);
}
