//! Checks that a commit changes one resource alone, even in an archive with an odd layout.

use relicfs::Edit;

use crate::support::archives::{archive, long};
use crate::support::{TestGame, data};

#[test]
fn an_empty_resource_may_point_anywhere() {
    let full = [b'a'; 150];
    let empty = "a.mhk/XYZW/2.bin";
    let mut bytes = archive(&[(b"XYZW", 1, full.to_vec()), (b"XYZW", 2, Vec::new())]);
    let data_start = bytes.len() - full.len();
    // The empty resource has the last row of the file table, which starts with its offset.
    let last_row = data_start - 10;
    for offset in [0, 30, data_start + 70, 9999] {
        bytes[last_row..last_row + 4].copy_from_slice(&long(offset));
        for first_edit in [Edit::put(empty, b"hello".to_vec()), Edit::remove(empty)] {
            let case = format!("{first_edit:?} at {offset}");
            let game = TestGame::with_files(&[("a.mhk", &bytes)]);
            game.assert_verifies();
            game.apply([first_edit]);
            assert_eq!(game.extracted("a.mhk", "XYZW", 1), full, "{case}");
            game.save(empty, "hello");
            assert_eq!(game.extracted("a.mhk", "XYZW", 2), b"hello", "{case}");
        }
    }
}

#[test]
fn reverting_one_resource_leaves_the_names_of_the_others() {
    // An update of the game has renamed a resource since the backup was made.
    let original = data("odd/named.mhk");
    let mut updated = original.clone();
    let name_start = updated.windows(5).rposition(|bytes| bytes == b"title").unwrap();
    updated[name_start] = b'Q';
    let game = TestGame::with_files(&[("a.mhk", &updated), ("a.mhk.orig", &original)]);

    game.save("a.mhk/NEW/1.bin", "mine");
    game.apply([Edit::restore("a.mhk/NEW/1.bin")]);
    assert!(game.stored("a.mhk") == updated);
}
