//! Checks that work stays bounded. These tests count calls or expect a refusal, and time nothing.

use crate::archives::{archive, front, long, words};
use crate::sandbox::Sandbox;

/// Returns an uncompressed bank of blank images that each have this side.
fn bank(images: usize, side: usize) -> Vec<u8> {
    let stride = side.next_multiple_of(4);
    let image = [words(&[side, side, stride, 2]), vec![0; side * stride]].concat();
    let mut bank = words(&[images, 16, images.next_multiple_of(4), 2]);
    for index in 0..images {
        bank.extend(long(8 + 4 * images + image.len() * index));
    }
    [bank, image.repeat(images)].concat()
}

/// Returns an archive of `count` resources in one stretch of bytes. Each starts `step` bytes after
/// the one before, and runs to the end.
fn sharing(tag: &[u8; 4], count: usize, data: &[u8], step: usize) -> Vec<u8> {
    let sizes: Vec<_> = (0..count).map(|id| (tag, id as u16, data.len() - id * step)).collect();
    let mut file = front(&sizes);
    let data_at = file.len();
    for index in 0..count {
        let entry = data_at - 10 * (count - index);
        file[entry..entry + 4].copy_from_slice(&long(data_at + index * step));
    }
    [&file, data].concat()
}

/// Returns a script whose frames all span the screen, and so take 300 kB each as a preview.
fn wide_script(frames: usize) -> Vec<u8> {
    let first = words(&[frames, 1, 0, 0, 1, 639, 479, 0xff00]);
    [first, words(&[0xff00]).repeat(frames - 1)].concat()
}

#[test]
fn twins_of_a_bank_are_refused_after_reading_it_once() {
    let sandbox = Sandbox::new();
    sandbox.write("a.mhk", sharing(b"tBMP", 6000, &bank(1000, 1), 0));
    for command in ["ls a.mhk", "verify a.mhk", "extract a.mhk out", "mount a.mhk mnt"] {
        sandbox.expect(&format!("relicfs {command}"), 1, &["limit of 100000 files"]);
    }
    sandbox.sh("test ! -e out; fails strace -f -o calls -e trace=pread64 relicfs ls a.mhk
        test $(wc -l < calls) -lt 50");
}

#[test]
fn twins_within_the_limit_are_all_listed() {
    let sandbox = Sandbox::new();
    sandbox.write("a.mhk", sharing(b"tBMP", 12, &bank(1000, 1), 0));
    assert_eq!(sandbox.sh("relicfs ls a.mhk | wc -l"), "12000");
    assert_eq!(sandbox.json("relicfs ls a.mhk --json").as_array().unwrap().len(), 12_000);
}

#[test]
fn overlapping_resources_are_refused_by_their_bytes() {
    let sandbox = Sandbox::new();
    sandbox.write("game/a.mhk", sharing(b"DATA", 2000, &vec![0; 1 << 20], 1));
    sandbox.expect("relicfs ls game", 1, &["limit of 1024 MiB", "SCENE.MHK/tBMP/1100/0001.png"]);
}

#[test]
fn previews_are_limited_one_by_one_and_together() {
    let sandbox = Sandbox::new();
    let mut resources = vec![(b"tBMP", 1, bank(1, 1)), (b"SCRB", 1, wide_script(2))];
    resources.push((b"SCRB", 2, wide_script(30_000)));
    sandbox.write("game/one.mhk", archive(&resources));
    resources.extend((3..100).map(|id| (b"SCRB", id, wide_script(1000))));
    sandbox.write("game/many.mhk", archive(&resources));

    let extract = "relicfs extract --previews game out";
    sandbox.expect(&format!("{extract} one.mhk/previews"), 0, &["limit of 512 MiB"]);
    assert_eq!(sandbox.sh("ls out/one.mhk/previews/SCRB"), "1.png");
    sandbox.expect(&format!("{extract} many.mhk/previews"), 1, &["limit of 8192 MiB"]);
    sandbox.sh("test ! -e out/many.mhk/previews/SCRB");
}

#[test]
fn output_starts_before_the_last_archive_is_opened() {
    let sandbox = Sandbox::new();
    sandbox.write("game/A.MHK", archive(&[(b"tBMP", 1, bank(12_000, 1))]));
    sandbox.sh("cp $DATA/odd/damaged.mhk game/B.MHK; cp game/MUSIC.MHK game/LAST.MHK
        starts_early() {
            strace -o calls -e trace=openat,write,mkdir relicfs \"${@:2}\" &> /dev/null || true
            test $(grep -nm1 \"$1\" calls | cut -d: -f1) -lt $(grep -nm1 LAST.MHK calls | cut -d: -f1)
        }
        rm game/{BIGBANK,JOURNEY,SCENE,SHARED}.MHK
        starts_early '^write(1,' ls game
        starts_early '^write(1,' ls game --json
        starts_early '^write(1,' verify game
        starts_early '^mkdir(' extract game out");
}

#[test]
fn a_listing_stops_when_its_reader_has_gone() {
    let sandbox = Sandbox::new();
    sandbox.write("game/A.MHK", archive(&[(b"tBMP", 1, bank(12_000, 1))]));
    sandbox.sh("strace -o calls -e trace=openat relicfs ls game --json | head -1
        grep -q A.MHK calls; fails grep SCENE.MHK calls");
}

#[test]
fn an_unrelated_file_is_opened_once_until_it_changes() {
    let sandbox = Sandbox::new();
    sandbox.sh(
        "for n in {1..300}; do echo text > game/other$n; done; touch -d yesterday game/other*
        strace -f -o calls -e trace=openat relicfs mount --foreground game mnt &> /dev/null &
        for try in {1..600}; do if [ -e mnt/SCENE.MHK ]; then break; fi; sleep 0.05; done
        ls mnt; ls mnt; fails stat mnt/other1; ls mnt | fails grep other
        cat game/MUSIC.MHK > game/other2; test $(ls mnt | grep other) = other2
        relicfs unmount mnt; wait $!
        test $(grep -c '/other1\"' calls) = 1
        test $(grep -c /proc/self/mounts calls) -lt 100",
    );
}

#[test]
fn a_walk_reads_the_mounts_and_each_folder_once() {
    let sandbox = Sandbox::new();
    sandbox.sh("touch game/{name,NAME}{1..200}; mkdir game/folder{1..200}
        strace -f -o calls -e trace=openat relicfs ls game > /dev/null
        test $(grep -c /proc/self/mounts calls) -lt 10
        test $(grep -c '/game\",.*O_DIRECTORY' calls) -lt 10");
}
