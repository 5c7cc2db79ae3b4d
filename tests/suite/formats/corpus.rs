//! Compares extracts of real games' files with answers from other decoders.
//!
//! Such files belong to their owners, so the project holds none. `RELICFS_CORPUS` names a folder
//! in which each `NAME.expected.jsonl` has the answers for the folder `NAME` beside it. The rows
//! are like those in `tests/data`. An archive or a movie that no row names must only extract.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use crate::support::Sandbox;
use crate::support::answers::{check_files, check_movie};
use crate::support::data::rows_at;

/// Extracts a folder, and checks each movie and each archive that the rows name.
fn check_folder(folder: &Path, rows: Vec<Value>) {
    let sandbox = Sandbox::empty();
    std::os::unix::fs::symlink(folder, sandbox.path("real")).unwrap();
    sandbox.relicfs("extract real/ out");

    let mut archives: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    for mut row in rows {
        if let Some(path) = row["path"].as_str() {
            let (archive, inside) = path.split_once('/').unwrap();
            let archive = archive.to_owned();
            row["path"] = inside.into();
            archives.entry(archive).or_default().push(row);
        } else {
            check_movie(&sandbox, "out", "real", &row);
        }
    }
    for (archive, rows) in archives {
        check_files(&sandbox, &format!("out/{archive}"), &rows);
    }
}

#[test]
#[ignore = "needs RELICFS_CORPUS"]
fn extracts_of_real_files_have_the_right_answers() {
    let corpus = std::env::var_os("RELICFS_CORPUS").expect("RELICFS_CORPUS must name a folder");
    let corpus = std::fs::canonicalize(corpus).expect("RELICFS_CORPUS must name a folder");
    let mut checked = 0;
    for entry in std::fs::read_dir(&corpus).unwrap() {
        let file = entry.unwrap().file_name().to_string_lossy().into_owned();
        let Some(name) = file.strip_suffix(".expected.jsonl") else {
            continue;
        };
        let rows = rows_at(&corpus.join(&file));
        assert!(!rows.is_empty(), "{file} has no answers");
        println!("{file}: {} answers", rows.len());
        check_folder(&corpus.join(name), rows);
        checked += 1;
    }
    assert!(checked > 0, "{} has no NAME.expected.jsonl", corpus.display());
}
