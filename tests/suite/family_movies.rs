//! QuickTime movies inside archives, with FFmpeg and `extract_mohawk` as the judges.

use crate::archives::{Resource, front, hex, long};
use crate::sandbox::Sandbox;

const MAKE: &str = "ffmpeg -v error -f lavfi -i testsrc=d=1:s=64x48 -f lavfi -i sine=d=1 -c:v cinepak -r 10 -c:a pcm_s16be";
const PLAY: &str = "play() { ffmpeg -nostdin -v error -xerror -i $1 -f framemd5 -; }
    converted() { rm -rf x; mkdir x; (cd x; extract_mohawk --convert ../a.mhk > /dev/null); play x/*tMOV_$1.*; }";

/// A picture, these movies with their offsets counted from the archive's start, and a last resource.
pub fn resources(movies: &[Vec<u8>]) -> Vec<Resource<'static>> {
    let mut all = vec![(b"tBMP", 1, [hex("0010 0010 0010 0002"), vec![5; 256]].concat())];
    all.extend((1..).zip(movies).map(|(id, movie)| (b"tMOV", id, movie.clone())));
    all.push((b"LAST", 1, vec![1, 2, 3]));
    let mut position =
        front(&all.iter().map(|(tag, id, data)| (*tag, *id, data.len())).collect::<Vec<_>>()).len();
    for (_, _, data) in &mut all {
        let number = |data: &[u8], at: usize| {
            u32::from_be_bytes(data[at..at + 4].try_into().unwrap()) as usize
        };
        for table in
            (0..data.len()).filter(|&at| data[at..].starts_with(b"stco")).collect::<Vec<_>>()
        {
            for at in (0..number(data, table + 8)).map(|n| table + 12 + 4 * n) {
                let moved = long(number(data, at) + position);
                data[at..at + 4].copy_from_slice(&moved);
            }
        }
        position += data.len();
    }
    all
}

#[test]
fn movies_play_the_same_wherever_a_commit_moves_them() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("{MAKE} 1.mov; {MAKE} -movflags faststart -vf hflip 2.mov"));
    sandbox.mount_archive(&resources(&[sandbox.read("1.mov"), sandbox.read("2.mov")]));
    let check = format!(
        "{PLAY}; for n in 1 2; do cmp mnt/tMOV/$n.mov $n.mov; play $n.mov > wanted; converted $n | cmp - wanted; done"
    );
    sandbox
        .sh(&format!("{check}; dd if=mnt/tMOV/2.mov bs=7 iflag=direct status=none | cmp - 2.mov"));
    for edit in [
        "mogrify -sample 300% mnt/tBMP/1.png",
        "echo more > mnt/LAST/2.bin",
        "mogrify -sample 10% mnt/tBMP/1.png",
    ] {
        sandbox.sh(&format!("{edit}; {check}; relicfs diff a.mhk | fails grep tMOV"));
    }
    sandbox.sh(&format!("{MAKE} -y -t 0.5 -vf vflip 1.mov; cp 1.mov mnt/tMOV/1.mov; {check}; cp 2.mov mnt/tMOV/3.mov; relicfs extract a.mhk new; cmp new/tMOV/3.mov 2.mov"));
    sandbox.expect(
        "head -c -9 2.mov > cut; fails cp cut mnt/tMOV/1.mov; relicfs status mnt",
        0,
        &["cut short"],
    );
    sandbox.sh("for path in $(relicfs diff a.mhk); do relicfs revert a.mhk $path; done; cmp a.mhk a.mhk.orig");
}

#[test]
fn a_movies_stored_bytes_import_before_and_after_it_has_moved() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("{MAKE} 1.mov"));
    let mut resources = resources(&[[sandbox.read("1.mov"), vec![0; 11]].concat()]);
    sandbox.mount_archive(&resources);
    // The zeros are a gap, and no part of the movie.
    resources[1].2.truncate(sandbox.read("1.mov").len());
    assert_eq!(sandbox.bytes("relicfs mount --raw a.mhk raw; cat raw/tMOV/1.bin"), resources[1].2);
    sandbox.sh("mkdir -p old/{tMOV,tBMP}; cp raw/tMOV/1.bin old/tMOV; convert mnt/tBMP/1.png -sample 200% old/tBMP/1.png
        relicfs import old a.mhk; cp a.mhk once; relicfs import old a.mhk; cmp a.mhk once; cmp mnt/tMOV/1.mov 1.mov
        fails cmp -s {raw,old}/tMOV/1.bin");
}

#[test]
fn a_movie_that_cannot_be_patched_never_moves() {
    let sandbox = Sandbox::new();
    let movie = [
        hex("0000000c"),
        b"mdatabcd".to_vec(),
        hex("00000010"),
        b"moov".to_vec(),
        hex("00000008"),
        b"cmov".to_vec(),
    ]
    .concat();
    sandbox.mount_archive(&resources(std::slice::from_ref(&movie)));
    let position = || sandbox.read("a.mhk").windows(movie.len()).position(|bytes| bytes == movie);
    let first = position();
    for (edit, width) in [
        ("mogrify -sample 50% mnt/tBMP/1.png", "8"),
        ("mogrify -sample 400% mnt/tBMP/1.png", "32"),
        ("relicfs rm a.mhk LAST/1.bin", "32"),
    ] {
        assert_eq!(sandbox.sh(&format!("{edit}; identify -format %w mnt/tBMP/1.png")), width);
        assert_eq!((position(), sandbox.read("mnt/tMOV/1.bin")), (first, movie.clone()), "{edit}");
    }
    sandbox.expect(
        "fails cp mnt/tBMP/{1,2}.png; relicfs status mnt",
        0,
        &["whose chunk offsets cannot be patched"],
    );
}
