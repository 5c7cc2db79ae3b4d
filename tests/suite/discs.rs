//! Opens disc images that `genisoimage` and `xorriso` have made, and raw ones that `bchunk` reads.

use crate::answers::check_archives;
use crate::sandbox::{EDITED_SCENE, Sandbox};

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

#[test]
fn an_image_shows_as_its_folder_does() {
    let sandbox = Sandbox::new();
    for maker in ["genisoimage", "xorriso -as mkisofs"] {
        for options in ["", "-J", "-R", "-J -R"] {
            // xorriso adds Rock Ridge unless it is told not to.
            let is_unwanted = maker != "genisoimage" && !options.contains("-R");
            let no_rock_ridge = if is_unwanted { "--norock" } else { "" };
            sandbox.sh(&format!(
                "rm -rf disc out; {maker} -quiet {options} {no_rock_ridge} -o disc game 2> /dev/null
                same_output 'relicfs ls --json disc' 'relicfs ls --json game'
                relicfs build disc out; diff -r game out"
            ));
        }
    }
    sandbox.sh("relicfs verify disc; relicfs mount disc mnt");
    check_archives(&sandbox, "mnt", "game.expected.jsonl");
}

#[test]
fn long_names_deep_folders_times_and_programs_come_out_as_they_went_in() {
    let sandbox = Sandbox::new();
    sandbox.sh(
        "mkdir -p 'game/Vidéo clips' game/Empty; cp $DATA/movies/ring.smk 'game/Vidéo clips'
        : > game/nothing; touch -d '1996-03-04 05:06:07 UTC' game/README.TXT
        TZ=Asia/Tokyo genisoimage -quiet -input-charset utf-8 -J -o joliet.iso game
        relicfs build joliet.iso from-joliet; diff -r game from-joliet
        test $(stat -c %Y from-joliet/README.TXT) = $(stat -c %Y game/README.TXT)

        mkdir -p game/1/2/3/4/5/6/7/8/9/10; cp game/MUSIC.MHK game/1/2/3/4/5/6/7/8/9/10
        echo long > game/$(printf 'n%.0s' {1..250}); install -m 755 /dev/null game/run
        genisoimage -quiet -input-charset utf-8 -R -J -o deep.iso game
        relicfs build deep.iso from-deep; diff -r -x rr_moved game from-deep
        test -x from-deep/run; test ! -x from-deep/nothing",
    );
}

#[test]
fn a_hybrid_disc_shows_its_iso_side() {
    with_image("-hfs -part -r").sh("relicfs build disc.iso out; diff -r game out");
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
        let tracks = format!(
            "  TRACK 01 MODE{mode}/2352\r\n    INDEX 01 00:00:00\r\n  TRACK 02 AUDIO\r\n    INDEX 01 {end}\r\n"
        );
        sandbox.write("judge.cue", format!("FILE \"Disc.bin\" BINARY\r\n{tracks}"));
        sandbox.write("windows.cue", format!("FILE \"C:\\My Rips\\DISC.BIN\" BINARY\r\n{tracks}"));
        sandbox.write("disc.CUE", format!("FILE \"old name.bin\" BINARY\r\n{tracks}"));
        sandbox.sh("bchunk Disc.bin judge.cue track; cmp track01.iso disc.iso
            for source in Disc.bin judge.cue windows.cue disc.CUE; do
                rm -rf out; relicfs build $source out; diff -r game out
            done");
    }
    sandbox.sh("relicfs mount windows.cue mnt");
    check_archives(&sandbox, "mnt", "game.expected.jsonl");
    sandbox.expect(
        "mv Disc.bin gone; relicfs ls judge.cue",
        1,
        &["names Disc.bin, which is missing"],
    );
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
    sandbox.sh("relicfs build disc.cue out; diff -r game out");
}

#[test]
fn edits_need_an_overlay_and_build_into_a_game_that_differs_in_one_archive() {
    let sandbox = with_image("-J -R");
    let digest = sandbox.digest("disc.iso");
    sandbox.sh("install -D edits/sprite-indexed.png new/SCENE.MHK/tBMP/1100/0001.png");
    for command in ["import new disc.iso", "rm disc.iso SCENE.MHK/NODE/1000.json"] {
        sandbox.expect(&format!("relicfs {command}"), 1, &["never written", "--overlay"]);
    }
    sandbox.expect("relicfs mount disc.iso mnt", 0, &["read-only", "--overlay"]);
    sandbox.sh("fails cp edits/sprite-indexed.png $F; relicfs unmount mnt
        relicfs mount disc.iso mnt --overlay mine; cp edits/sprite-indexed.png $F
        relicfs unmount mnt; relicfs build disc.iso out --overlay mine
        diff -r -x SCENE.MHK game out");
    assert_eq!(sandbox.digest("out/SCENE.MHK"), EDITED_SCENE);
    assert_eq!(sandbox.sh("relicfs diff disc.iso --overlay mine"), "SCENE.MHK/tBMP/1100/0001.png");

    sandbox.sh("relicfs mod create disc.iso mod.zip --overlay mine
        relicfs mod install mod.zip disc.iso --overlay theirs; cmp mine/SCENE.MHK theirs/SCENE.MHK
        relicfs mod remove mod.zip disc.iso --overlay theirs; cmp game/SCENE.MHK theirs/SCENE.MHK
        relicfs revert disc.iso --overlay mine; cmp game/SCENE.MHK mine/SCENE.MHK
        relicfs extract --complete disc.iso tree; relicfs build tree again; diff -r game again");
    assert_eq!(sandbox.digest("disc.iso"), digest);
    sandbox.expect("relicfs ls disc.iso/SCENE.MHK", 1, &["give disc.iso as the source"]);
}

#[test]
fn a_cut_image_costs_only_the_files_that_are_cut() {
    let sandbox = with_image("");
    sandbox.sh("truncate --size -10000 disc.iso");
    sandbox.expect("relicfs build disc.iso out", 1, &["SHARED.MHK: the disc image is cut short"]);
    sandbox.sh("diff -r -x SHARED.MHK -x TUNE.TMI game out; test ! -e out/SHARED.MHK
        relicfs mount disc.iso mnt; relicfs extract game tree SCENE.MHK
        cmp {tree,mnt}/SCENE.MHK/SND/2000.wav");
    sandbox.expect("truncate --size 40000 disc.iso; relicfs ls disc.iso", 1, &["cut off"]);
}

#[test]
fn damage_that_other_systems_overlook_costs_nothing() {
    let sandbox = with_image("");
    let mut image = sandbox.read("disc.iso");
    // These are the place of the path table, and a file's length in big-endian.
    let record = record_of(&image, b"SCENE.MHK;1");
    for offset in [16 * SECTOR + 140, record + 14] {
        image[offset..offset + 4].fill(0x7f);
    }
    sandbox.write("disc.iso", image);
    sandbox.sh("relicfs build disc.iso out; diff -r game out");
}

#[test]
fn a_loop_of_folders_and_a_name_that_leaves_the_tree_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir -p game/DATA/INNER; genisoimage -quiet -o disc.iso game");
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
        sandbox.expect(&format!("relicfs ls {file}"), 1, &[cause]);
        sandbox.expect(&format!("relicfs build {file} safe/out"), 1, &[cause]);
        sandbox.sh("test ! -e safe");
    }
}

#[test]
fn commands_that_look_for_edits_ask_for_the_overlay() {
    let sandbox = with_image("");
    for command in [
        "diff disc.iso",
        "revert disc.iso",
        "extract --changed disc.iso out",
        "mod create disc.iso x.zip",
    ] {
        sandbox.expect(&format!("relicfs {command}"), 0, &["holds no edits", "--overlay"]);
    }
    assert_eq!(sandbox.sh("mkdir edits2; relicfs diff disc.iso --overlay edits2 2>&1"), "");
}
