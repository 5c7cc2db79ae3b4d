//! Checks what a mount shows, and what showing it costs.

use std::os::unix::fs::MetadataExt;

use crate::support::answers::{check_archives, check_movies};
use crate::support::{MOUNTED_SPRITE, Sandbox, data};

#[test]
fn the_game_has_the_right_answers() {
    check_archives(&Sandbox::mounted(), "mnt", "game.expected.jsonl");
}

#[test]
fn odd_and_damaged_archives_have_the_right_answers() {
    let sandbox = Sandbox::empty();
    sandbox.copy_data("odd", "odd");
    sandbox.relicfs("mount odd mnt --read-only");
    check_archives(&sandbox, "mnt", "odd.expected.jsonl");
    sandbox.relicfs("status mnt").assert_says("tBMP 3 is damaged, so shown as .bin: cut short");
}

#[test]
fn the_movies_have_the_right_answers_even_with_no_cache_to_speak_of() {
    let sandbox = Sandbox::empty();
    sandbox.copy_data("movies", "movies");
    for size in ["256M", "1K"] {
        sandbox.relicfs(&format!("mount movies mnt -o ro,cache-size={size}"));
        check_movies(&sandbox, "mnt");
        sandbox.relicfs("unmount mnt");
    }
}

#[test]
fn sizes_are_exact_from_the_first_stat() {
    let sandbox = Sandbox::new();
    sandbox.copy_data("movies", "game/movies");
    sandbox.copy_data("odd", "game/odd");
    sandbox.relicfs("mount game mnt");
    let mut announced = Vec::new();
    for path in sandbox.files_under("mnt") {
        let metadata = sandbox.path(&format!("mnt/{path}")).metadata().unwrap();
        assert_eq!(metadata.blocks(), metadata.len().div_ceil(512), "{path}");
        announced.push((path, metadata.len()));
    }

    sandbox.copy("mnt", "copy");
    for (path, size) in announced {
        assert_eq!(sandbox.size_of(&format!("copy/{path}")), size, "{path}");
    }
}

#[test]
fn a_file_has_its_archives_time() {
    let sandbox = Sandbox::mounted();
    assert_eq!(sandbox.time_of(MOUNTED_SPRITE), sandbox.time_of("game/SCENE.MHK"));
}

#[test]
fn only_what_is_read_is_decoded_and_only_once() {
    let sandbox = Sandbox::new();
    sandbox.copy_data("movies/tracks.smk", "game/tracks.smk");
    sandbox.relicfs("mount game mnt");
    sandbox.sh("ls -lR mnt");
    assert_eq!(sandbox.count("resources_decoded"), 0);

    sandbox.sh("cat mnt/tracks.smk/*.wav");
    sandbox.read(MOUNTED_SPRITE);
    sandbox.read(MOUNTED_SPRITE);
    assert_eq!(sandbox.count("frames_decoded"), 0);
    assert_eq!(sandbox.count("resources_decoded"), 1);

    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| sandbox.sh("cat mnt/tracks.smk/frames/*"));
        }
    });
    assert_eq!(sandbox.count("frames_decoded"), 30);
}

#[test]
fn the_cache_keeps_to_its_budget() {
    let sandbox = Sandbox::mounted_with("--cache-size 1M");
    sandbox.copy("mnt", "copy");
    assert!((1..=1 << 20).contains(&sandbox.count("cache_bytes")));
}

#[test]
fn a_single_file_is_the_root_and_raw_shows_what_extract_mohawk_finds() {
    let sandbox = Sandbox::new();
    sandbox.relicfs("mount game/SCENE.MHK mnt --raw");
    assert_eq!(sandbox.sh("ls mnt/*/*.bin").lines().len(), 21);
    for (tag, id) in [("tBMP", 1100), ("SCRB", 1101)] {
        let extracted = sandbox.extracted_by_scummvm("game/SCENE.MHK", tag, id);
        assert!(sandbox.read(&format!("mnt/{tag}/{id}.bin")) == extracted);
    }
}

#[test]
fn double_height_is_marked_or_repeated() {
    let sandbox = Sandbox::empty();
    sandbox.copy_data("movies/1.zrb", "1.zrb");
    sandbox.relicfs("mount 1.zrb mnt -o ro");
    let shape = sandbox.sh("identify -format '%wx%h %[png:pHYs]' mnt/frames/00003.png");
    assert_eq!(shape.stdout(), "640x240 x_res=2, y_res=1, units=0");

    sandbox.relicfs("mount 1.zrb tall -o ro,display-size");
    sandbox.sh("convert mnt/frames/00003.png -sample 640x480! doubled.png");
    sandbox.assert_same_frames("tall/frames/00003.png", "doubled.png");
}

#[test]
fn folders_are_mirrored_and_containers_known_by_their_first_bytes() {
    let sandbox = Sandbox::empty();
    sandbox.copy_data("game/MUSIC.MHK", "top/Data/tunes.txt");
    sandbox.copy_data("game/MUSIC.MHK", "top/Data/tunes.txt.orig");
    sandbox.write("top/fake.MHK", "hello");
    sandbox.write("top/cut.MHK", &data("game/SCENE.MHK")[..900]);
    sandbox.link("top/Data/up", "..");
    sandbox.sh("mkfifo top/pipe");

    // The default mount point is then inside the source.
    sandbox.sh("env --chdir=top relicfs mount .");
    let listed = sandbox.sh("find top/top.mnt -mindepth 1 -maxdepth 3 -printf '%P\\n'");
    assert_eq!(listed.lines(), ["Data", "Data/tunes.txt", "Data/tunes.txt/tMID"]);
    sandbox.relicfs("status top/top.mnt").assert_says("warning cut.MHK: left out: cut short");
}

#[test]
fn a_cut_movie_shows_its_whole_frames() {
    let sandbox = Sandbox::empty();
    let movie = data("movies/1.zrb");
    sandbox.write("whole.smk", &movie);
    sandbox.write("cut.smk", &movie[..movie.len() - 5]);
    sandbox.relicfs("mount cut.smk mnt");

    let frames = sandbox.frame_digests("mnt/frames/%05d.png");
    assert_eq!(frames, sandbox.frame_digests("whole.smk")[..11]);
    sandbox.names_in("mnt");
    sandbox.relicfs("status mnt").assert_says("warning cut.smk: cut short: only 11 of its 12");
    sandbox.relicfs_fails("verify cut.smk");
}

#[test]
fn damage_found_late_costs_one_file() {
    let sandbox = Sandbox::new();
    // JOURNEY.MHK's picture 900 has packed rows, and this makes the first one empty.
    let mut archive = sandbox.read("game/JOURNEY.MHK");
    let row = archive.windows(4).position(|bytes| bytes == [0x10, 0x00, 0xf7, 0x00]).unwrap();
    archive[row + 4] = 0;
    sandbox.write("game/JOURNEY.MHK", archive);
    sandbox.relicfs("mount game mnt");

    sandbox.sh_fails("cat mnt/JOURNEY.MHK/tBMP/900.png").assert_says("Input/output error");
    sandbox.read("mnt/JOURNEY.MHK/tBMP/1200.png");
    sandbox.relicfs("status mnt").assert_says("tBMP/900.png: cannot be read: row 0");
}
