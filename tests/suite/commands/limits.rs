//! Checks that work stays bounded. These tests count calls or expect a refusal, and time nothing.

use crate::support::archives::{archive, front, long, words};
use crate::support::processes::count_containing;
use crate::support::{Sandbox, project, wait_until};

/// Returns an uncompressed bank of blank images of one pixel.
fn bank(images: usize) -> Vec<u8> {
    let image = [words(&[1, 1, 4, 2]), vec![0; 4]].concat();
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
fn thousands_of_ids_for_one_bank_are_refused_after_reading_it_once() {
    let sandbox = Sandbox::empty();
    sandbox.write("a.mhk", sharing(b"tBMP", 6000, &bank(1000), 0));
    for command in ["ls a.mhk", "verify a.mhk", "extract a.mhk out", "mount a.mhk mnt"] {
        sandbox.relicfs_fails(command).assert_says("limit of 100000 files");
    }
    assert!(!sandbox.exists("out"));
    let (_, reads) = sandbox.trace("-f -e trace=pread64", "ls a.mhk");
    assert!(reads.len() < 50, "{reads:#?}");
}

#[test]
fn ids_for_one_bank_are_all_listed_within_the_limit() {
    let sandbox = Sandbox::empty();
    sandbox.write("a.mhk", sharing(b"tBMP", 12, &bank(1000), 0));
    assert_eq!(sandbox.relicfs("ls a.mhk").lines().len(), 12_000);
    assert_eq!(sandbox.relicfs("ls a.mhk --json").json().as_array().unwrap().len(), 12_000);
}

#[test]
fn overlapping_resources_are_refused_by_their_bytes() {
    let sandbox = Sandbox::new();
    sandbox.write("game/a.mhk", sharing(b"DATA", 2000, &vec![0; 1 << 20], 1));
    sandbox
        .relicfs_fails("ls game")
        .assert_says("limit of 1024 MiB")
        .assert_says("SCENE.MHK/tBMP/1100/0001.png");
}

#[test]
fn previews_are_limited_one_by_one_and_together() {
    let sandbox = Sandbox::empty();
    let mut resources = vec![(b"tBMP", 1, bank(1)), (b"SCRB", 1, wide_script(2))];
    resources.push((b"SCRB", 2, wide_script(30_000)));
    sandbox.write("game/one.mhk", archive(&resources));
    resources.extend((3..100).map(|id| (b"SCRB", id, wide_script(1000))));
    sandbox.write("game/many.mhk", archive(&resources));

    sandbox.relicfs("extract --previews game out one.mhk/previews").assert_says("limit of 512 MiB");
    assert_eq!(sandbox.names_in("out/one.mhk/previews/SCRB"), ["1.png"]);
    let extract = sandbox.relicfs_fails("extract --previews game out many.mhk/previews");
    extract.assert_says("limit of 8192 MiB");
    assert!(!sandbox.exists("out/many.mhk/previews/SCRB"));
}

#[test]
fn output_starts_before_the_last_archive_is_opened() {
    let sandbox = Sandbox::empty();
    sandbox.write("game/A.MHK", archive(&[(b"tBMP", 1, bank(12_000))]));
    sandbox.copy_data("odd/damaged.mhk", "game/B.MHK");
    sandbox.copy_data("game/MUSIC.MHK", "game/LAST.MHK");
    let assert_output_comes_first = |arguments: &str, output: &str| {
        let (_, calls) = sandbox.trace("-e trace=openat,write,mkdir", arguments);
        let first_output = calls.iter().position(|call| call.starts_with(output)).unwrap();
        let last_archive = calls.iter().position(|call| call.contains("LAST.MHK")).unwrap();
        assert!(first_output < last_archive, "{arguments}");
    };
    // The listing of the first archive is longer than any buffer.
    assert_output_comes_first("ls game", "write(1,");
    assert_output_comes_first("ls game --json", "write(1,");
    assert_output_comes_first("verify game", "write(1,");
    // This is still more files than `extract` converts at once.
    sandbox.write("game/A.MHK", archive(&[(b"tBMP", 1, bank(4200))]));
    assert_output_comes_first("extract game out", "mkdir(");
}

#[test]
fn a_listing_stops_when_its_reader_has_gone() {
    let sandbox = Sandbox::new();
    sandbox.write("game/A.MHK", archive(&[(b"tBMP", 1, bank(12_000))]));
    sandbox.sh("strace -o calls -e trace=openat relicfs ls game --json | head -1");
    let calls = sandbox.traced_calls();
    assert_ne!(count_containing(&calls, "A.MHK"), 0);
    assert_eq!(count_containing(&calls, "SCENE.MHK"), 0);
}

#[test]
fn an_unrelated_file_is_opened_once_until_it_changes() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo text | tee game/other{1..300}");
    sandbox.sh("touch -d yesterday game/other*");
    let mount = sandbox.start("strace -f -o calls -e trace=openat relicfs mount -f game mnt");
    wait_until("the game is mounted", || sandbox.exists("mnt/SCENE.MHK"));
    let archives = sandbox.names_in("mnt");
    assert_eq!(count_containing(&archives, "other"), 0);
    assert!(!sandbox.exists("mnt/other1"));
    assert_eq!(sandbox.names_in("mnt"), archives);

    sandbox.write("game/other2", sandbox.read("game/MUSIC.MHK"));
    assert_eq!(sandbox.names_in("mnt")[archives.len()..], ["other2"]);
    sandbox.relicfs("unmount mnt");
    mount.wait().assert_code(0);
    let calls = sandbox.traced_calls();
    assert_eq!(count_containing(&calls, "/other1\""), 1);
    assert!(count_containing(&calls, "/proc/self/mounts") < 100);
}

#[test]
fn a_walk_reads_the_mounts_and_each_folder_once() {
    let sandbox = Sandbox::new();
    sandbox.sh("touch game/{name,NAME}{1..200}");
    sandbox.sh("mkdir game/folder{1..200}");
    let (ls, mut calls) = sandbox.trace("-f -e trace=openat", "ls game");
    ls.assert_code(0);
    assert!(count_containing(&calls, "/proc/self/mounts") < 10);
    calls.retain(|call| call.contains("O_DIRECTORY"));
    assert!(count_containing(&calls, "/game\",") < 10);
}

#[test]
fn a_dub_is_cut_before_it_is_converted() {
    // At the track's rate this sound would be over the limit for a track.
    let sandbox = Sandbox::empty();
    sandbox.copy_data("movies/1.zrb", "m.smk");
    sandbox.make_folder("dub");
    sandbox.sh("ffmpeg -v error -f lavfi -i sine=f=1:r=100:d=60000 dub/soundtrack.wav");
    sandbox.relicfs("import dub m.smk").assert_says("lasts 60000.000 s").assert_says("it was cut");
}

#[test]
fn the_sound_of_a_new_movie_is_cut_before_it_is_converted() {
    // This sparse file has more samples than a track can hold.
    let sandbox = Sandbox::empty();
    sandbox.sh("ffmpeg -v error -f lavfi -i sine=d=1 -c pcm_s24le -f wav - > long.wav");
    sandbox.sh("truncate -s 3500M long.wav");
    sandbox.relicfs(&format!("extract '{}' out", project("tests/data/movies/1.zrb").display()));
    let encode = sandbox.relicfs("encode-movie out/frames new.smk --fps 10 --audio long.wav");
    encode.assert_says("the sound was cut");
}
