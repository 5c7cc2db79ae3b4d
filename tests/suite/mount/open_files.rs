//! Checks what a file sees while it is open, and what its `close` does.

use rustix::process::Signal;

use crate::support::answers::loop_of;
use crate::support::processes::{end_with, memory_kib};
use crate::support::{
    EDITED_SCENE, MOUNTED_SPRITE, SPRITE, Sandbox, TABLE, data, table, wait_until,
};

const MOVIE: &str = "mnt/INTRO.SMK/movie.smk";

fn mounted_with_a_movie() -> Sandbox {
    let sandbox = Sandbox::mounted();
    sandbox.copy_data("movies/1.zrb", "game/INTRO.SMK");
    sandbox
}

#[test]
fn an_open_movie_gives_the_version_that_it_opened() {
    let sandbox = mounted_with_a_movie();
    let mut file = sandbox.open(MOVIE, "read");
    let start = file.read(4096).unwrap();
    sandbox.sh("mogrify -negate mnt/INTRO.SMK/frames/00003.png");
    sandbox.assert_same(MOVIE, "game/INTRO.SMK");

    let rest = file.read_rest().unwrap();
    assert!([start, rest].concat() == data("movies/1.zrb"));
    sandbox.assert_same(MOVIE, "game/INTRO.SMK");
}

#[test]
fn an_open_sprite_gives_the_version_that_it_opened() {
    let sandbox = Sandbox::mounted();
    let mut file = sandbox.open(MOUNTED_SPRITE, "read");
    let before = sandbox.read(MOUNTED_SPRITE);
    let start = file.read(100).unwrap();
    sandbox.save(SPRITE, "edits/sprite-indexed.png");
    assert!(sandbox.read(MOUNTED_SPRITE) != before);

    let rest = file.read_rest().unwrap();
    assert!([start, rest].concat() == before);
}

#[test]
fn an_open_file_fails_once_its_archive_is_written_over() {
    let sandbox = mounted_with_a_movie();
    let mut file = sandbox.open(MOVIE, "read");
    file.read(4096).unwrap();
    sandbox.sh("dd if=/dev/zero of=game/INTRO.SMK bs=4k seek=2 count=1 conv=notrunc");
    assert_eq!(file.read_rest().unwrap_err(), "Stale file handle");
}

#[test]
fn an_idle_descriptor_pins_nothing_for_others() {
    let sandbox = Sandbox::mounted();
    let path = format!("mnt/{TABLE}");
    let file = sandbox.open(&path, "update");
    sandbox.import_table("game", 777);
    assert_eq!(sandbox.read_json(&path)["words"][0], 777);
    file.close().unwrap();
    assert_eq!(sandbox.read_json(&path)["words"][0], 777);
}

#[test]
fn a_frame_can_be_mapped_shared() {
    let sandbox = mounted_with_a_movie();
    let frame = "mnt/INTRO.SMK/frames/00005.png";
    let mapped = sandbox.open(frame, "read").read_mapped().unwrap();
    assert!(mapped == sandbox.read(frame));
}

#[track_caller]
fn assert_table_is_kept_and_not_saved(sandbox: &Sandbox) {
    let log = sandbox.state_file("log");
    wait_until("the file is reported", || sandbox.read_text(&log).contains("never closed"));
    assert_eq!(sandbox.read_text(&sandbox.state_file("refused")), table(4242));
    sandbox.assert_game_is_untouched();
}

#[test]
fn the_file_of_a_killed_writer_is_kept_and_not_saved() {
    let sandbox = Sandbox::mounted();
    let mut file = sandbox.open(&format!("mnt/{TABLE}"), "replace");
    file.write(table(4242));
    drop(file);
    assert_table_is_kept_and_not_saved(&sandbox);
}

#[test]
fn a_file_that_is_open_when_the_mount_ends_is_kept_and_not_saved() {
    let sandbox = Sandbox::mounted();
    let mut file = sandbox.open(&format!("mnt/{TABLE}"), "replace");
    file.write(table(4242));
    end_with(Signal::TERM, sandbox.daemon());
    assert_table_is_kept_and_not_saved(&sandbox);
}

#[test]
fn a_close_fails_if_its_resource_has_gone() {
    let sandbox = Sandbox::mounted();
    let mut file = sandbox.open("mnt/SCENE.MHK/tBMP/9000/0003.png", "replace");
    file.write(data("edits/sprite-indexed.png"));
    sandbox.relicfs("rm game SCENE.MHK/tBMP/9000");
    assert_eq!(file.close().unwrap_err(), "Stale file handle");
    sandbox.assert_same(&sandbox.refused_file(), "edits/sprite-indexed.png");
}

#[test]
fn a_close_fails_if_its_archive_has_gone() {
    let sandbox = Sandbox::mounted();
    let mut file = sandbox.open(MOUNTED_SPRITE, "replace");
    sandbox.remove("game/SCENE.MHK");
    file.write(data("edits/sprite-rgba.png"));
    file.close().unwrap_err();
    sandbox.relicfs("status mnt").assert_says(&format!("refused {SPRITE}"));
    sandbox.assert_same(&sandbox.refused_file(), "edits/sprite-rgba.png");
}

#[test]
fn a_synchronous_writer_gets_its_verdict_at_close() {
    let sandbox = Sandbox::mounted();
    sandbox.sh(&format!("dd if=edits/sprite-indexed.png of={MOUNTED_SPRITE} bs=100 oflag=sync"));
    assert_eq!(sandbox.digest("game/SCENE.MHK"), EDITED_SCENE);

    let junk = sandbox.sh_fails(&format!("echo junk | dd of={MOUNTED_SPRITE} oflag=sync"));
    junk.assert_says("closing output file");
}

#[test]
fn each_close_starts_from_the_resource_as_it_was_at_open() {
    // A WAV of unknown length is valid at its first close, when it is too short for the loop.
    let sandbox = Sandbox::mounted();
    let sound = "mnt/SCENE.MHK/SND/2000.wav";
    sandbox.sh("ffmpeg -v error -i edits/loop-chunk-dropped.wav -c copy -f wav - | cat > new.wav");
    sandbox.sh(&format!("{{ head -c 300 new.wav; tail -c +301 new.wav; }} > {sound}"));
    assert_eq!(sandbox.count("saves"), 2);
    assert_eq!(loop_of(&sandbox.read(sound)), Some([500, 15_000]));
}

#[test]
fn open_files_stay_within_the_memory_budget() {
    let sandbox = Sandbox::empty();
    sandbox.make_folder("frames");
    sandbox.sh("convert -size 1024x1024 xc:red png8:frames/0.png");
    for number in 1..150 {
        sandbox.link(&format!("frames/{number}.png"), "0.png");
    }
    sandbox.relicfs("encode-movie frames big.smk");
    sandbox.relicfs("mount big.smk mnt --cache-size 8M");

    let open_all = "
import glob, os
files = [os.open(name, os.O_RDONLY) for name in glob.glob('mnt/frames/*')]
for file in files:
    assert os.read(file, 64)
";
    sandbox.write("open_all.py", open_all);
    sandbox.sh("python3 open_all.py");
    let peak = memory_kib(sandbox.daemon(), "VmHWM");
    assert!(peak < (8 + 64) << 10, "the peak was {peak} KiB");
}
