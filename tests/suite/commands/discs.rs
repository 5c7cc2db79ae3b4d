//! Opens disc images that `genisoimage` and `xorriso` have made, and raw ones that `bchunk` reads.

use crate::support::answers::check_archives;
use crate::support::{EDITED_SCENE, SPRITE, Sandbox};

const SECTOR: usize = 2048;
const RAW_SECTOR: usize = 2352;

/// Returns a sandbox in which `disc.iso` holds the game, with these options of `genisoimage`.
fn with_image(options: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("genisoimage -quiet -no-pad {options} -o disc.iso game"));
    sandbox
}

/// Wraps each sector as a CD has it in this mode, but with no error correction.
fn raw_sectors(image: &[u8], mode: u8, first_sector: usize) -> Vec<u8> {
    let bcd = |number: usize| (number / 10 * 16 + number % 10) as u8;
    let mut raw = Vec::new();
    for (address, data) in (150 + first_sector..).zip(image.chunks(SECTOR)) {
        let start = raw.len();
        raw.extend([0, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 0]);
        raw.extend([bcd(address / 75 / 60), bcd(address / 75 % 60), bcd(address % 75), mode]);
        if mode == 2 {
            raw.extend([0, 0, 8, 0, 0, 0, 8, 0]);
        }
        raw.extend(data);
        raw.resize(start + RAW_SECTOR, 0xee);
    }
    raw
}

/// Returns the offset of the directory record with this name. Its name's length comes just before.
fn record_of(image: &[u8], name: &[u8]) -> usize {
    let wanted = [&[1, name.len() as u8], name].concat();
    image.windows(wanted.len()).position(|bytes| bytes == wanted).unwrap() - 31
}

/// Checks that building a source gives the files of `game`.
#[track_caller]
fn assert_holds_the_game(sandbox: &Sandbox, source: &str) {
    sandbox.remove("out");
    sandbox.relicfs(&format!("build {source} out"));
    sandbox.assert_same("game", "out");
}

#[test]
fn an_image_shows_as_its_folder_does() {
    let sandbox = Sandbox::new();
    let listing = sandbox.relicfs("ls --json game").stdout();
    for maker in [
        "genisoimage",
        "genisoimage -J",
        "genisoimage -R",
        "genisoimage -J -R",
        "xorriso -as mkisofs --norock",
        "xorriso -as mkisofs --norock -J",
        "xorriso -as mkisofs -R",
        "xorriso -as mkisofs -J -R",
    ] {
        sandbox.remove("disc");
        sandbox.sh(&format!("{maker} -quiet -o disc game"));
        assert!(sandbox.relicfs("ls --json disc").stdout() == listing, "{maker}");
        assert_holds_the_game(&sandbox, "disc");
    }
    sandbox.relicfs("verify disc");
    sandbox.relicfs("mount disc mnt");
    check_archives(&sandbox, "mnt", "game.expected.jsonl");
}

#[test]
fn joliet_keeps_long_names_empty_files_and_times() {
    let sandbox = Sandbox::new();
    sandbox.copy_data("movies/ring.smk", "game/Vidéo clips/ring.smk");
    sandbox.make_folder("game/Empty");
    sandbox.write("game/nothing", "");
    sandbox.sh("touch -d '1996-03-04 05:06:07 UTC' game/README.TXT");
    sandbox.sh("TZ=Asia/Tokyo genisoimage -quiet -input-charset utf-8 -J -o disc.iso game");
    assert_holds_the_game(&sandbox, "disc.iso");
    assert_eq!(sandbox.time_of("out/README.TXT"), sandbox.time_of("game/README.TXT"));
}

#[test]
fn rock_ridge_keeps_deep_folders_longer_names_and_programs() {
    let sandbox = Sandbox::new();
    sandbox.copy("game/MUSIC.MHK", "game/1/2/3/4/5/6/7/8/9/10/MUSIC.MHK");
    sandbox.write(&format!("game/Vidéo clips/{}", "n".repeat(250)), "long");
    sandbox.sh("install -m 755 /dev/null game/run");
    sandbox.sh("genisoimage -quiet -input-charset utf-8 -R -J -o disc.iso game");
    sandbox.relicfs("build disc.iso out");
    sandbox.assert_same_except("game", "out", &["rr_moved"]);
    assert_ne!(sandbox.mode_of("out/run") & 0o100, 0);
    assert_eq!(sandbox.mode_of("out/README.TXT") & 0o111, 0);
}

#[test]
fn a_hybrid_disc_shows_its_iso_side() {
    assert_holds_the_game(&with_image("-hfs -part -r"), "disc.iso");
}

#[test]
fn raw_images_open_by_their_cue_sheet_or_alone() {
    let sandbox = with_image("-J");
    let image = sandbox.read("disc.iso");
    let sectors = image.len() / SECTOR;
    let end = format!("00:{:02}:{:02}", sectors / 75, sectors % 75);
    let audio = vec![7; 75 * RAW_SECTOR];
    for mode in [1, 2] {
        sandbox.write("Disc.bin", [raw_sectors(&image, mode, 0), audio.clone()].concat());
        let data_track = format!("  TRACK 01 MODE{mode}/2352\r\n    INDEX 01 00:00:00\r\n");
        let tracks = format!("{data_track}  TRACK 02 AUDIO\r\n    INDEX 01 {end}\r\n");
        sandbox.write("judge.cue", format!("FILE \"Disc.bin\" BINARY\r\n{tracks}"));
        sandbox.write("windows.cue", format!("FILE \"C:\\My Rips\\DISC.BIN\" BINARY\r\n{tracks}"));
        sandbox.write("disc.CUE", format!("FILE \"old name.bin\" BINARY\r\n{tracks}"));
        sandbox.sh("bchunk Disc.bin judge.cue track");
        sandbox.assert_same("track01.iso", "disc.iso");
        for source in ["Disc.bin", "judge.cue", "windows.cue", "disc.CUE"] {
            assert_holds_the_game(&sandbox, source);
        }
    }
    sandbox.relicfs("mount windows.cue mnt");
    check_archives(&sandbox, "mnt", "game.expected.jsonl");
    sandbox.rename("Disc.bin", "gone");
    sandbox.relicfs_fails("ls judge.cue").assert_says("names Disc.bin, which is missing");
}

#[test]
fn the_data_may_follow_audio_in_another_file_or_session() {
    let sandbox = with_image("-J -C 0,11475");
    sandbox.write("1.bin", vec![7; 75 * RAW_SECTOR]);
    sandbox.write("2.bin", raw_sectors(&sandbox.read("disc.iso"), 2, 11475));
    sandbox.write(
        "disc.cue",
        "FILE 1.bin BINARY\nTRACK 01 AUDIO\nINDEX 01 00:00:00\n\
         FILE 2.bin BINARY\nTRACK 02 MODE2/2352\nINDEX 01 00:00:00\n",
    );
    assert_holds_the_game(&sandbox, "disc.cue");
}

/// Returns a cue sheet for one file with a data track, and another track that starts at `next`.
fn sheet_with_next_track(mode: &str, next: &str) -> String {
    let first = "FILE disc.bin BINARY\nTRACK 01 MODE1/2352\nINDEX 01 00:00:00";
    format!("{first}\nTRACK 02 {mode}\nINDEX 01 {next}\n")
}

#[test]
fn a_track_that_starts_inside_the_data_cuts_nothing() {
    let sandbox = with_image("");
    sandbox.write("disc.bin", raw_sectors(&sandbox.read("disc.iso"), 1, 0));
    for mode in ["AUDIO", "MODE1/2352"] {
        sandbox.write("disc.cue", sheet_with_next_track(mode, "00:01:00"));
        assert_holds_the_game(&sandbox, "disc.cue");
    }
}

#[test]
fn a_later_session_is_said_to_be_left_out() {
    let sandbox = with_image("");
    let mut image = sandbox.read("disc.iso");
    image.resize(60 * 75 * SECTOR, 0);
    image.extend(sandbox.read("disc.iso"));
    sandbox.write("disc.bin", raw_sectors(&image, 1, 0));
    sandbox.write("disc.cue", sheet_with_next_track("MODE1/2352", "01:00:00"));
    sandbox.relicfs("ls disc.cue").assert_says("later data track or session, which is left out");
}

#[test]
fn a_sheet_finds_its_file_however_an_accent_is_spelled() {
    let sandbox = with_image("");
    sandbox.rename("disc.iso", "De\u{301}fi.bin");
    let in_utf8: &[u8] = b"D\xc3\xa9fi.bin";
    let in_windows_1252: &[u8] = b"D\xe9fi.bin";
    for name in [in_utf8, in_windows_1252] {
        let rest = b" BINARY\nTRACK 01 MODE1/2048\nINDEX 01 00:00:00\n";
        sandbox.write("disc.cue", [b"FILE ", name, rest].concat());
        assert_holds_the_game(&sandbox, "disc.cue");
    }
}

/// Returns a cue sheet whose only track is the image with this name.
fn sheet_naming(name: &str) -> String {
    format!("FILE \"{name}\" BINARY\nTRACK 01 MODE1/2048\nINDEX 01 00:00:00\n")
}

#[test]
fn a_sheet_does_not_take_another_discs_file() {
    let sandbox = with_image("");
    sandbox.rename("disc.iso", "Мист CD1.bin");
    sandbox.write("Ривен CD1.cue", sheet_naming("Ривен CD1.bin"));
    sandbox.relicfs_fails("ls 'Ривен CD1.cue'").assert_says("Ривен CD1.bin, which is missing");
}

#[test]
fn a_sheet_that_fits_two_files_names_both() {
    let sandbox = with_image("");
    sandbox.copy("disc.iso", "Game.bin");
    sandbox.copy("disc.iso", "game.bin");
    sandbox.write("disc.cue", sheet_naming("GAME.BIN"));
    sandbox.relicfs_fails("ls disc.cue").assert_says("could be Game.bin or game.bin");
}

#[test]
fn the_images_of_clonecd_alcohol_and_nero_open() {
    let sandbox = with_image("");
    let image = sandbox.read("disc.iso");
    sandbox.write("a.ccd", "[CloneCD]\r\nVersion=3\r\n");
    sandbox.relicfs_fails("build a.ccd out").assert_says("a.img, which is missing");
    sandbox.write("A.IMG", raw_sectors(&image, 1, 0));
    sandbox.write("b.mds", "MEDIA DESCRIPTOR");
    sandbox.write("b.mdf", &image);
    sandbox.write("c.nrg", [vec![0; 150 * SECTOR], image, b"NER5".to_vec(), vec![0; 8]].concat());
    for source in ["a.ccd", "b.mds", "c.nrg"] {
        assert_holds_the_game(&sandbox, source);
    }
}

/// Returns a file in the form in which it is copied from a Macintosh.
fn in_macbinary(file: &[u8]) -> Vec<u8> {
    let mut header = vec![0; 128];
    header[1..3].copy_from_slice(b"\x01A");
    header[83..87].copy_from_slice(&(file.len() as u32).to_be_bytes());
    [&header, file].concat()
}

#[test]
fn every_command_names_a_file_that_does_not_open() {
    let sandbox = Sandbox::new();
    let at = |offset: usize, bytes: &[u8]| [&vec![0; offset], bytes].concat();
    let vid = [b"\x06\0\0\0".to_vec(), vec![b'A'; 40], 268u32.to_le_bytes().to_vec()].concat();
    for (file, name) in [
        (at(1024, b"BD"), "Macintosh disc"),
        (at(17 * SECTOR + 1, b"NSR02"), "UDF"),
        (at(100, b"NER5 8 bytes"), "Nero"),
        (at(0, b"MComprHD"), "CHD"),
        (at(0, b"7z\xbc\xaf"), "7z"),
        (in_macbinary(&sandbox.read("game/MUSIC.MHK")), "MacBinary"),
        (vid, ".vid archive"),
    ] {
        sandbox.write("file", file);
        for command in ["ls file", "build file out", "extract --complete file out"] {
            sandbox.relicfs_fails(command).assert_says(name);
            assert!(!sandbox.exists("out"));
        }
    }
}

#[test]
fn a_macbinary_archive_in_a_folder_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("game/MUSIC.MHK", in_macbinary(&sandbox.read("game/MUSIC.MHK")));
    sandbox.relicfs("ls game").assert_says("MUSIC.MHK: left out: this is a file in MacBinary form");
}

#[test]
fn a_folder_that_holds_only_an_image_names_it() {
    let sandbox = with_image("");
    sandbox.copy("disc.iso", "store/data/game.gog");
    sandbox.relicfs_fails("ls store").assert_says("store/data/game.gog");
    sandbox.relicfs("build store out").assert_says("store/data/game.gog");
    sandbox.relicfs("mount store mnt").assert_says("store/data/game.gog");
}

#[test]
fn a_name_that_is_changed_gets_a_warning() {
    let sandbox = with_image("");
    let mut image = sandbox.read("disc.iso");
    let name = record_of(&image, b"README.TXT;1") + 33;
    image[name + 1] = b'\\';
    sandbox.write("disc.iso", image);
    sandbox.relicfs("build disc.iso out").assert_says(r#"R_ADME.TXT is named "R\\ADME.TXT""#);
    assert!(sandbox.exists("out/R_ADME.TXT"));
}

#[test]
fn without_an_overlay_a_disc_takes_no_edits_and_holds_none() {
    let sandbox = with_image("-J -R");
    sandbox.copy("edits/sprite-indexed.png", &format!("new/{SPRITE}"));
    for command in ["import new disc.iso", "rm disc.iso SCENE.MHK/NODE/1000.json"] {
        sandbox.relicfs_fails(command).assert_says("never written").assert_says("--overlay");
    }
    sandbox.relicfs("mount disc.iso mnt").assert_says("read-only").assert_says("--overlay");
    sandbox.save_is_refused(SPRITE, "edits/sprite-indexed.png");

    for command in [
        "diff disc.iso",
        "revert disc.iso",
        "extract --changed disc.iso out",
        "mod create disc.iso x.zip",
    ] {
        sandbox.relicfs(command).assert_says("holds no edits").assert_says("--overlay");
    }
    sandbox.make_folder("mine");
    sandbox.relicfs("diff disc.iso --overlay mine").assert_silent();
    sandbox.relicfs_fails("ls disc.iso/SCENE.MHK").assert_says("give disc.iso as the source");
}

#[test]
fn an_overlay_takes_a_discs_edits_for_every_command() {
    let sandbox = with_image("-J -R");
    let digest = sandbox.digest("disc.iso");
    sandbox.relicfs("mount disc.iso mnt --overlay mine");
    sandbox.save(SPRITE, "edits/sprite-indexed.png");
    sandbox.relicfs("unmount mnt");
    sandbox.relicfs("build disc.iso out --overlay mine");
    sandbox.assert_same_except("game", "out", &["SCENE.MHK"]);
    assert_eq!(sandbox.digest("out/SCENE.MHK"), EDITED_SCENE);
    assert_eq!(sandbox.relicfs("diff disc.iso --overlay mine").stdout(), SPRITE);

    sandbox.relicfs("mod create disc.iso mod.zip --overlay mine");
    sandbox.relicfs("mod install mod.zip disc.iso --overlay theirs");
    sandbox.assert_same("mine/SCENE.MHK", "theirs/SCENE.MHK");
    sandbox.relicfs("mod remove mod.zip disc.iso --overlay theirs");
    sandbox.assert_same("game/SCENE.MHK", "theirs/SCENE.MHK");
    sandbox.relicfs("revert disc.iso --overlay mine");
    sandbox.assert_same("game/SCENE.MHK", "mine/SCENE.MHK");

    sandbox.relicfs("extract --complete disc.iso tree");
    assert_holds_the_game(&sandbox, "tree");
    assert_eq!(sandbox.digest("disc.iso"), digest);
}

#[test]
fn a_cut_image_costs_only_the_files_that_are_cut() {
    let sandbox = with_image("");
    sandbox.sh("truncate --size -10000 disc.iso");
    let build = sandbox.relicfs_fails("build disc.iso out");
    build.assert_says("SHARED.MHK: the disc image is cut short");
    sandbox.assert_same_except("game", "out", &["SHARED.MHK", "TUNE.TMI"]);
    assert!(!sandbox.exists("out/SHARED.MHK"));

    sandbox.relicfs("mount disc.iso mnt");
    sandbox.relicfs("extract game tree SCENE.MHK/SND");
    sandbox.assert_same("tree/SCENE.MHK/SND/2000.wav", "mnt/SCENE.MHK/SND/2000.wav");
    sandbox.sh("truncate --size 40000 disc.iso");
    sandbox.relicfs_fails("ls disc.iso").assert_says("cut off");
}

#[test]
fn damage_that_other_systems_overlook_costs_nothing() {
    let sandbox = with_image("");
    let mut image = sandbox.read("disc.iso");
    let path_table_place = 16 * SECTOR + 140;
    let big_endian_length = record_of(&image, b"SCENE.MHK;1") + 14;
    for offset in [path_table_place, big_endian_length] {
        image[offset..offset + 4].fill(0x7f);
    }
    sandbox.write("disc.iso", image);
    assert_holds_the_game(&sandbox, "disc.iso");
}

#[test]
fn a_loop_of_folders_and_a_name_that_leaves_the_tree_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.make_folder("game/DATA/INNER");
    sandbox.sh("genisoimage -quiet -o disc.iso game");
    let image = sandbox.read("disc.iso");

    let mut looped = image.clone();
    let outer = record_of(&image, b"DATA");
    looped.copy_within(outer + 2..outer + 18, record_of(&image, b"INNER") + 2);
    sandbox.write("loop.iso", looped);
    let mut escaping = image.clone();
    let name = record_of(&image, b"README.TXT;1") + 33;
    escaping[name..name + 3].copy_from_slice(b"../");
    sandbox.write("escape.iso", escaping);

    for (file, cause) in [("loop.iso", "form a loop"), ("escape.iso", "lead out of its folder")] {
        sandbox.relicfs_fails(&format!("ls {file}")).assert_says(cause);
        sandbox.relicfs_fails(&format!("build {file} safe/out")).assert_says(cause);
        assert!(!sandbox.exists("safe"));
    }
}
