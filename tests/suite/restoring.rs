//! Content that equals the original's gets the original's bytes back.

use crate::archives::{archive, long, words};
use crate::sandbox::Sandbox;

/// Defines `put FILE PATH`, which imports one file into `game`.
const PUT: &str =
    "put() { rm -rf one; install -D $1 one/$2; relicfs import one game > /dev/null; }";

/// Returns a Mohawk sound in IMA ADPCM, which loses something each time that it is encoded.
fn adpcm_sound() -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(3);
    let samples: Vec<u8> = (0..400).map(|_| random.u8(..)).collect();
    let format = [words(&[22050]), long(800), vec![16, 1], words(&[1, 0]), long(0), long(0)];
    let data = [format.concat(), samples].concat();
    let wave = [b"WAVEData".to_vec(), long(data.len()), data].concat();
    [b"MHWK".to_vec(), long(wave.len()), wave].concat()
}

#[test]
fn each_kind_of_resource_leaves_the_diff_and_the_last_restores_the_archive() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!(
        r#"{PUT}; S=SCENE.MHK; relicfs extract game old $S MUSIC.MHK
        sox -n tone.wav synth 0.3 sine 440; echo '{{"words": [1]}}' > table.json
        sound=$(cd old; ls $S/SND/*.wav | sed -n 1p)
        put edits/backdrop-rgb.png $S/tBMP/1000.png; put edits/sprite-resized.png $S/tBMP/1100/0001.png
        put edits/sprite-rgba.png $S/tBMP/1100/0090.png; put tone.wav $sound
        put table.json $S/REGS/9000.json; put edits/new-program.mid MUSIC.MHK/tMID/30000.mid
        test $(relicfs diff game | wc -l) = 6
        for path in $(relicfs diff game); do
            file=old/$path
            if [[ $path = *.png ]]; then convert $file PNG32:plain.png; file=plain.png; fi
            test -z "$(put $file $path 2>&1)"
            relicfs diff game > left; fails grep -F $path left
        done
        cmp game/$S $DATA/game/$S; cmp {{game,$DATA/game}}/MUSIC.MHK"#
    ));
}

#[test]
fn a_lossy_sound_and_a_picture_in_another_encoders_bytes_come_back() {
    let sandbox = Sandbox::new();
    // The picture has a palette of its own, and padding after its rows that we would not write.
    let colors: Vec<u8> = (0..=255).flat_map(|level| [level, 0, 255 - level]).collect();
    let header = [words(&[2, 2, 4, 0x000a, 772]), vec![24, 255]].concat();
    let picture = [header, colors, vec![1, 2, 9, 9, 3, 4, 9, 9]].concat();
    let sound = adpcm_sound();
    sandbox.sh("rm game/*");
    sandbox.write("game/bell.mhk", &sound);
    sandbox.write("game/a.mhk", archive(&[(b"tBMP", 1, picture), (b"tWAV", 1, sound)]));
    sandbox.sh(&format!(
        "{PUT}; cp -r game before; relicfs extract game old
        sox -n tone.wav synth 0.3 sine 440; convert -size 9x9 gradient:green-yellow PNG24:new.png
        put tone.wav a.mhk/tWAV/1.wav; put tone.wav bell.mhk/bell.wav; put new.png a.mhk/tBMP/1.png
        test $(relicfs diff game | wc -l) = 3
        convert old/a.mhk/tBMP/1.png PNG24:plain.png; put plain.png a.mhk/tBMP/1.png
        put old/a.mhk/tWAV/1.wav a.mhk/tWAV/1.wav; put old/bell.mhk/bell.wav bell.mhk/bell.wav
        cmp {{game,before}}/a.mhk; cmp {{game,before}}/bell.mhk"
    ));
}

#[test]
fn each_part_of_a_movie_leaves_the_diff_and_the_last_restores_the_file() {
    let sandbox = Sandbox::new();
    let left = sandbox.sh(
        "cp $DATA/movies/ring.smk m.smk; relicfs extract m.smk old; relicfs mount m.smk mnt
        mogrify -flip mnt/frames/0000[04].png; sox -n tone.wav synth 0.3 sine 440
        cp tone.wav mnt/soundtrack.wav; sed -i -E 's/(duration_us\": )[0-9]+/\\150000/' mnt/info.json
        for path in frames/00000.png soundtrack.wav info.json; do
            cp old/$path mnt/$path; relicfs diff m.smk | xargs
        done
        convert old/frames/00004.png PNG24:mnt/frames/00004.png; cmp m.smk $DATA/movies/ring.smk",
    );
    let warnings = sandbox.status()["warnings"].to_string();
    assert!(!warnings.contains("back to 50000"), "{warnings}");
    assert_eq!(
        left,
        "frames/00004.png info.json soundtrack.wav\nframes/00004.png info.json\nframes/00004.png"
    );
}

#[test]
fn a_cursor_keeps_its_new_hot_spot_when_its_picture_comes_back() {
    let sandbox = Sandbox::new();
    let kept = sandbox.sh(&format!(
        r"{PUT}; C=SHARED.MHK/CURS/1; relicfs extract game old $C.png; relicfs extract game raw $C.bin --raw
        {{ head -c 64 /dev/zero; printf '\0\7\0\5'; }} > moved; put moved $C.bin; put old/$C.png $C.png
        relicfs extract game new $C.bin --raw; cmp -n 64 {{raw,new}}/$C.bin; tail -c 4 new/$C.bin | od -An -tu1 | xargs"
    ));
    assert_eq!(kept, "0 7 0 5");
}
