//! What a mount shows, and what showing it costs.

use crate::answers::{check_archives, check_movies, frame_digests};
use crate::sandbox::Sandbox;

#[test]
fn the_game_has_the_right_answers() {
    check_archives(&Sandbox::mounted(), "mnt", "game.expected.jsonl");
}

#[test]
fn odd_and_damaged_archives_have_the_right_answers() {
    let sandbox = Sandbox::new();
    sandbox.sh("relicfs mount $DATA/odd mnt --read-only");
    check_archives(&sandbox, "mnt", "odd.expected.jsonl");
    sandbox.expect("relicfs status mnt", 0, &["tBMP 3 is damaged, so shown as .bin: cut short"]);
}

#[test]
fn the_movies_have_the_right_answers_even_with_no_cache_to_speak_of() {
    let sandbox = Sandbox::new();
    for size in ["256M", "1K"] {
        sandbox.sh(&format!("relicfs mount $DATA/movies mnt -o ro,cache-size={size}"));
        check_movies(&sandbox, "mnt");
        sandbox.sh("relicfs unmount mnt");
    }
}

#[test]
fn sizes_are_exact_from_the_first_stat() {
    Sandbox::new().sh("cp -r $DATA/movies $DATA/odd game; relicfs mount game mnt
        sizes() { (cd $1; find . -type f -printf '%P %s\\n' | sort); }
        sizes mnt > announced; cp -r mnt copy; sizes copy | cmp - announced
        find mnt -type f -printf '%s %b\\n' | awk '$2 != int(($1 + 511) / 512) {exit 1}'
        test $(stat -c %.9Y $F) = $(stat -c %.9Y game/SCENE.MHK)");
}

#[test]
fn only_what_is_read_is_decoded() {
    let sandbox = Sandbox::new();
    sandbox.sh("cp $DATA/movies/tracks.smk game; relicfs mount game mnt; ls -lR mnt");
    assert_eq!(sandbox.status()["resources_decoded"], 0);
    sandbox.sh("cat mnt/tracks.smk/*.wav $F $F > /dev/null");
    assert_eq!(
        (&sandbox.status()["frames_decoded"], &sandbox.status()["resources_decoded"]),
        (&0.into(), &1.into())
    );
    sandbox.sh("for n in 1 2 3; do
            cat mnt/tracks.smk/frames/* > /dev/null &
            readers[n]=$!
        done
        for reader in ${readers[@]}; do
            wait $reader
        done");
    assert_eq!(sandbox.status()["frames_decoded"], 30);
}

#[test]
fn the_cache_keeps_to_its_budget() {
    let sandbox = Sandbox::new();
    sandbox
        .sh("relicfs mount game mnt --cache-size 1M; find mnt -type f -exec cat {} + > /dev/null");
    assert!((1..=1 << 20).contains(&sandbox.status()["cache_bytes"].as_u64().unwrap()));
}

#[test]
fn a_single_file_is_the_root_and_raw_shows_what_extract_mohawk_finds() {
    Sandbox::new().sh("relicfs mount game/SCENE.MHK mnt --raw; mkdir out; cd out
        extract_mohawk ../game/SCENE.MHK > /dev/null
        test $(ls ../mnt/*/*.bin | wc -l) = 21
        cmp *tBMP_1100.bin ../mnt/tBMP/1100.bin; cmp *SCRB_1101.bin ../mnt/SCRB/1101.bin");
}

#[test]
fn double_height_is_marked_or_repeated() {
    let sandbox = Sandbox::new();
    sandbox.sh("relicfs mount $DATA/movies/1.zrb mnt -o ro; relicfs mount $DATA/movies/1.zrb tall -o ro,display-size");
    assert_eq!(
        sandbox.sh("identify -format '%wx%h %[png:pHYs]' mnt/frames/00003.png"),
        "640x240 x_res=2, y_res=1, units=0"
    );
    sandbox.sh("convert mnt/frames/00003.png -sample 640x480! doubled.png");
    assert_eq!(
        frame_digests(&sandbox, "tall/frames/00003.png"),
        frame_digests(&sandbox, "doubled.png")
    );
}

#[test]
fn folders_are_mirrored_and_containers_known_by_their_first_bytes() {
    let sandbox = Sandbox::new();
    let listing = sandbox.sh("mkdir -p top/Data; cd top; cp ../game/MUSIC.MHK Data/tunes.txt; cp Data/tunes.txt Data/tunes.txt.orig
        echo hello > fake.MHK; mkfifo pipe; ln -s .. Data/up; head -c 900 ../game/SCENE.MHK > cut.MHK
        relicfs mount . > /dev/null; find top.mnt -maxdepth 3; relicfs status top.mnt | tail -1");
    let expected = "top.mnt\ntop.mnt/Data\ntop.mnt/Data/tunes.txt\ntop.mnt/Data/tunes.txt/tMID\nwarning cut.MHK: left out: cut short";
    assert!(listing.starts_with(expected), "{listing}");
}

#[test]
fn a_cut_movie_shows_its_whole_frames() {
    let sandbox = Sandbox::new();
    sandbox.sh("head -c -5 $DATA/movies/1.zrb > cut.smk; relicfs mount cut.smk mnt");
    assert_eq!(
        frame_digests(&sandbox, "mnt/frames/%05d.png"),
        frame_digests(&sandbox, "$DATA/movies/1.zrb")[..11]
    );
    sandbox.expect(
        "ls mnt; relicfs status mnt; relicfs verify cut.smk",
        1,
        &["warning cut.smk: cut short: only 11 of its 12"],
    );
}

#[test]
fn damage_found_late_costs_one_file() {
    let sandbox = Sandbox::new();
    // JOURNEY.MHK's picture 900 has packed rows, and this makes the first one empty.
    let mut archive = sandbox.read("game/JOURNEY.MHK");
    let at = archive.windows(4).position(|bytes| bytes == [0x10, 0x00, 0xf7, 0x00]).unwrap();
    archive[at + 4] = 0;
    sandbox.write("game/JOURNEY.MHK", archive);
    let script = "relicfs mount game mnt; cd mnt/JOURNEY.MHK/tBMP; fails cat 900.png; cat 1200.png; relicfs status ../..";
    sandbox.expect(script, 0, &["Input/output error", "tBMP/900.png: cannot be read: row 0"]);
}
