//! Tests QuickTime movies inside archives, with FFmpeg and ScummVM's extractor as the judges.

use crate::support::Sandbox;
use crate::support::stored::movies::resources_around;
use crate::support::tools::{filter, made_by_ffmpeg};

/// Returns a second of Cinepak with sound. FFmpeg also gets these options.
fn make_movie(options: &str) -> Vec<u8> {
    let inputs = "-f lavfi -i testsrc=d=1:s=64x48 -f lavfi -i sine=d=1";
    made_by_ffmpeg(&format!("{inputs} -c:v cinepak -r 10 -c:a pcm_s16be {options} -f mov"))
}

/// A movie, with the digests of all that FFmpeg decodes from it.
struct Movie {
    bytes: Vec<u8>,
    digests: Vec<u8>,
}

impl Movie {
    #[track_caller]
    fn play(bytes: Vec<u8>) -> Self {
        let ffmpeg = "ffmpeg -nostdin -v error -xerror -i /dev/stdin -f framemd5 -";
        Self { digests: filter(ffmpeg, &bytes), bytes }
    }
}

/// Mounts an archive with two movies. The first has its tables last, and the second has them first.
fn mount_two_movies() -> (Sandbox, [Movie; 2]) {
    let first = make_movie("");
    let second = make_movie("-movflags faststart -vf hflip");
    let sandbox = Sandbox::empty();
    sandbox.mount_archive(&resources_around(&[&first, &second]));
    (sandbox, [first, second].map(Movie::play))
}

/// Checks that the mount shows these movies, and that those which ScummVM extracts play the same.
#[track_caller]
fn assert_holds(sandbox: &Sandbox, movies: &[Movie]) {
    sandbox.remove("converted");
    sandbox.make_folder("converted");
    sandbox.sh("env --chdir converted extract_mohawk --convert ../a.mhk");
    for (id, movie) in (1..).zip(movies) {
        assert!(sandbox.read(&format!("mnt/tMOV/{id}.mov")) == movie.bytes, "movie {id}");
        let converted = sandbox.sh(&format!("cat converted/*tMOV_{id}.*")).bytes();
        assert!(Movie::play(converted).digests == movie.digests, "movie {id}");
    }
}

/// Checks that reverting each edited path in turn gives the original archive.
#[track_caller]
fn assert_reverts_path_by_path(sandbox: &Sandbox) {
    for path in sandbox.relicfs("diff a.mhk").lines() {
        sandbox.relicfs(&format!("revert a.mhk {path}"));
    }
    sandbox.assert_same("a.mhk", "a.mhk.orig");
}

#[test]
fn movies_play_the_same_wherever_a_commit_moves_them() {
    let (sandbox, movies) = mount_two_movies();
    assert_holds(&sandbox, &movies);
    let read_in_pieces = sandbox.sh("dd if=mnt/tMOV/2.mov bs=7 iflag=direct status=none").bytes();
    assert!(read_in_pieces == movies[1].bytes);

    let assert_movies_are_unchanged = || {
        assert_holds(&sandbox, &movies);
        sandbox.relicfs("diff a.mhk").assert_does_not_say("tMOV");
    };
    sandbox.sh("mogrify -sample 300% mnt/tBMP/1.png");
    assert_movies_are_unchanged();
    sandbox.write("mnt/LAST/2.bin", "more\n");
    assert_movies_are_unchanged();
    sandbox.sh("mogrify -sample 10% mnt/tBMP/1.png");
    assert_movies_are_unchanged();
    assert_reverts_path_by_path(&sandbox);
}

#[test]
fn movies_are_replaced_and_added_but_a_cut_one_is_refused() {
    let (sandbox, mut movies) = mount_two_movies();
    sandbox.sh("mogrify -sample 300% mnt/tBMP/1.png");
    movies[0] = Movie::play(make_movie("-t 0.5 -vf vflip"));
    sandbox.write("mnt/tMOV/1.mov", &movies[0].bytes);
    assert_holds(&sandbox, &movies);

    let second = &movies[1].bytes;
    sandbox.write("mnt/tMOV/3.mov", second);
    sandbox.relicfs("extract a.mhk new");
    assert!(sandbox.read("new/tMOV/3.mov") == *second);

    sandbox.write("cut.mov", &second[..second.len() - 9]);
    sandbox.save_is_refused("tMOV/1.mov", "cut.mov");
    sandbox.relicfs("status mnt").assert_says("cut short");
    assert_reverts_path_by_path(&sandbox);
}

#[test]
fn a_movies_stored_bytes_import_before_and_after_it_has_moved() {
    let movie = make_movie("");
    let gap = [0; 11];
    let resources = resources_around(&[&[&movie[..], &gap].concat()]);
    let (_, _, stored_with_gap) = &resources[1];
    let sandbox = Sandbox::empty();
    sandbox.mount_archive(&resources);
    sandbox.relicfs("mount --raw a.mhk raw");
    let stored = sandbox.read("raw/tMOV/1.bin");
    assert!(stored == stored_with_gap[..movie.len()]);

    // The larger picture moves the movie, so the second import has its offsets from another place.
    sandbox.write("old/tMOV/1.bin", &stored);
    sandbox.make_folder("old/tBMP");
    sandbox.sh("convert mnt/tBMP/1.png -sample 200% old/tBMP/1.png");
    sandbox.relicfs("import old a.mhk");
    let after_one_import = sandbox.digest("a.mhk");
    sandbox.relicfs("import old a.mhk");
    assert_eq!(sandbox.digest("a.mhk"), after_one_import);
    assert!(sandbox.read("mnt/tMOV/1.mov") == movie);
    assert!(sandbox.read("raw/tMOV/1.bin") != stored);
}

#[test]
fn a_movie_that_cannot_be_patched_never_moves() {
    // A `cmov` atom holds the movie's tables in compressed form.
    let movie = b"\0\0\0\x0cmdatabcd\0\0\0\x10moov\0\0\0\x08cmov";
    let sandbox = Sandbox::empty();
    sandbox.mount_archive(&resources_around(&[movie]));
    let position = || sandbox.read("a.mhk").windows(movie.len()).position(|bytes| bytes == movie);
    let first_position = position().unwrap();
    let assert_has_not_moved = || {
        assert_eq!(position(), Some(first_position));
        assert_eq!(sandbox.read("mnt/tMOV/1.bin"), movie);
    };

    sandbox.sh("mogrify -sample 50% mnt/tBMP/1.png");
    assert_eq!(sandbox.picture_size("mnt/tBMP/1.png"), "8x8");
    assert_has_not_moved();
    sandbox.sh("mogrify -sample 400% mnt/tBMP/1.png");
    assert_eq!(sandbox.picture_size("mnt/tBMP/1.png"), "32x32");
    assert_has_not_moved();
    sandbox.relicfs("rm a.mhk LAST/1.bin");
    assert_eq!(sandbox.picture_size("mnt/tBMP/1.png"), "32x32");
    assert_has_not_moved();

    // Another resource needs a longer directory, which lies before the movie.
    sandbox.save_is_refused("tBMP/2.png", "mnt/tBMP/1.png");
    sandbox.relicfs("status mnt").assert_says("whose chunk offsets cannot be patched");
}
