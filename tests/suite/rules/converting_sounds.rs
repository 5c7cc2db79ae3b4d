//! Saves sounds in the forms that other programs write, with sox and FFmpeg as the judges.

use std::f64::consts::TAU;

use relicfs::WarningKind;

use crate::support::answers::loop_of;
use crate::support::stored::sounds::{CUE, sound};
use crate::support::tools::{cues_of, filter, levels, output_of, samples_by_ffmpeg};
use crate::support::{OutcomeChecks, Sandbox, TestGame};

const SOUND: &str = "a.mhk/tWAV/1.wav";

/// The peak of a tone at half of the full level.
const HALF_LEVEL: u16 = 16_384;

/// Returns a game whose [`SOUND`] has 16 bits at 22,050 Hz.
fn game_with_sound(channels: u8) -> TestGame {
    TestGame::of_resources(&[(b"tWAV", 1, sound("", 1, &format!("10 0{channels}"), &[0; 4]))])
}

#[track_caller]
fn levels_by_sox(wav: &[u8]) -> Vec<i16> {
    levels(&filter("sox -D -t wav - -t s16 -", wav))
}

/// Returns the largest level, away from the ends where a filter rings.
fn peak(levels: &[i16]) -> u16 {
    levels[2000..levels.len() - 2000].iter().map(|level| level.unsigned_abs()).max().unwrap()
}

fn assert_every_form_gives_what_sox_hears(channels: u8) {
    const FRAMES: usize = 22_050 * 3 / 10;
    let game = game_with_sound(channels);
    let sandbox = Sandbox::empty();
    let tones = "synth 0.3 sine 440 sine 700 vol 0.5";
    sandbox.sh(&format!("sox -D -n -r 22050 -b 16 -c {channels} tone.wav {tones}"));
    for converter in [
        "sox -D tone.wav -e a-law",
        "sox -D tone.wav -e u-law",
        "sox -D tone.wav -e ima-adpcm",
        "sox -D tone.wav -e ms-adpcm",
        "sox -D tone.wav -B",
        "sox -D tone.wav -B -e float",
        "ffmpeg -v error -y -i tone.wav -rf64 always",
        "ffmpeg -v error -y -i tone.wav -c:a adpcm_ima_wav",
        "ffmpeg -v error -y -i tone.wav -c:a adpcm_ms",
        "ffmpeg -v error -y -i tone.wav -c:a pcm_alaw",
    ] {
        sandbox.sh(&format!("{converter} form.wav"));
        let wav = sandbox.read("form.wav");
        game.save(SOUND, &*wav);
        let stored = levels_by_sox(&game.read(SOUND));
        assert!(stored.len() >= FRAMES * usize::from(channels), "{converter}: {}", stored.len());
        // sox also plays the padding of the last block.
        assert!(levels_by_sox(&wav).starts_with(&stored), "{converter}");
    }
}

#[test]
fn every_form_of_mono_wav_gives_the_samples_that_sox_hears() {
    assert_every_form_gives_what_sox_hears(1);
}

#[test]
fn every_form_of_stereo_wav_gives_the_samples_that_sox_hears() {
    assert_every_form_gives_what_sox_hears(2);
}

#[test]
fn a_form_that_is_not_decoded_is_named() {
    const FRAME_SIZE_OFFSET: usize = 32;
    let game = game_with_sound(1);
    let mut padded = game.read(SOUND);
    padded[FRAME_SIZE_OFFSET] = 4;
    game.assert_refuses(SOUND, &*padded, "pads its 16-bit samples to frames of 4 bytes");
    game.assert_refuses(SOUND, &*padded, "16-bit PCM");

    let gsm = output_of("sox -n -r 8000 -e gsm-full-rate -t wav - synth 0.1 sine 440");
    game.assert_refuses(SOUND, gsm, "holds GSM");
}

#[test]
fn aliases_stay_under_minus_60_db_and_lower_tones_keep_their_level() {
    let game = game_with_sound(1);
    for rate in [24_000, 44_100, 192_000, 768_000] {
        for (pitch, expected) in [(11_100, 0..HALF_LEVEL / 1000), (9000, 16_200..16_500)] {
            let tone = format!("sox -D -r {rate} -n -b 16 -t wav - synth 0.3 sine {pitch} vol 0.5");
            game.save(SOUND, output_of(&tone));
            let peak = peak(&levels_by_sox(&game.read(SOUND)));
            assert!(expected.contains(&peak), "{pitch} Hz at {rate} Hz peaks at {peak}");
        }
    }
}

#[test]
fn a_surround_mix_keeps_its_loudness_and_its_sides() {
    const THREE_DB_LOWER: u16 = 11_585;
    // The speakers are front left and right, centre, bass, and rear left and right.
    for (channels, speakers, expected_peaks) in [
        (1, "0 0 1 0 0 0", [HALF_LEVEL, HALF_LEVEL]),
        (1, "1 1 0 0 0 0", [HALF_LEVEL, HALF_LEVEL]),
        (2, "1 1 1 1 1 1", [HALF_LEVEL, HALF_LEVEL]),
        (2, "1 0 0 0 0 0", [HALF_LEVEL, 0]),
        (2, "0 0 0 0 0 1", [0, THREE_DB_LOWER]),
    ] {
        let game = game_with_sound(channels);
        let tone = "sox -D -r 22050 -n -b 16 -t wav - synth 0.5 sine 440 vol 0.5";
        game.save(SOUND, output_of(&format!("{tone} remix {speakers}")));
        let mixed = levels_by_sox(&game.read(SOUND));
        for (side, expected) in expected_peaks.into_iter().enumerate() {
            let levels: Vec<i16> = mixed.iter().copied().skip(side).step_by(2).collect();
            assert!(peak(&levels).abs_diff(expected) < 20, "{speakers}: {}", peak(&levels));
        }
    }
}

/// Returns a sound of four frames, with a loop's count, start and end in hex.
fn looping_sound(loop_fields: &str) -> Vec<u8> {
    sound("", 4, &format!("08 01 0000 {loop_fields}"), &[1, 2, 3, 4])
}

#[test]
fn a_loop_plays_once_more_than_its_stored_count() {
    let game = TestGame::of_resources(&[(b"tWAV", 1, looping_sound("0002 00000001 00000003"))]);
    // The WAV ends with the number of plays, in which 0 means that they never end.
    let wav = game.read(SOUND);
    let (start, plays) = wav.split_at(wav.len() - 4);
    assert_eq!(plays, 3u32.to_le_bytes());
    for (plays, loop_fields) in
        [(5u32, "0004 00000001 00000003"), (1, ""), (0, "ffff 00000001 00000003")]
    {
        game.save(SOUND, [start, &plays.to_le_bytes()].concat());
        assert_eq!(game.read_raw("a.mhk/tWAV/1.bin"), looping_sound(loop_fields), "{plays} plays");
    }
}

#[test]
fn an_endless_loop_that_hides_most_of_a_new_sound_is_a_warning() {
    let game = TestGame::of_resources(&[(b"tWAV", 1, looping_sound("ffff 00000001 00000003"))]);
    game.save(SOUND, output_of("sox -n -r 22050 -b 8 -t wav - synth 2 sine 440"))
        .assert_warns(WarningKind::SoundMarks, "only the first 0.00 s of 2.00 s will be heard");
}

#[test]
fn a_resampled_sound_keeps_its_pitch_and_what_is_left_of_its_loop() {
    let looping = "SCENE.MHK/SND/2000.wav";
    let game = TestGame::of_data_file("game/SCENE.MHK");
    game.save(looping, output_of("sox -n -r 48000 -c 2 -b 16 -t wav - synth 1 sine 440 vol 0.5"))
        .assert_warns(WarningKind::LostSoundDetail, "48000 Hz 16-bit stereo");
    let resampled = game.read(looping);
    let samples = samples_by_ffmpeg(&resampled, "u8");
    assert_eq!(samples.len(), 11_025);
    for (n, &sample) in samples.iter().enumerate().skip(50).take(10_900) {
        let ideal = 128.0 + 64.0 * (TAU * 440.0 * n as f64 / 11_025.0).sin();
        assert!((f64::from(sample) - ideal).abs() < 17.0, "sample {n} is {sample}, not {ideal}");
    }
    assert_eq!(loop_of(&resampled), Some([500, 11_025]));

    // The loop goes along with a copy, and the sound that this replaces keeps its cues.
    game.save("SCENE.MHK/SND/2001.wav", resampled);
    assert_eq!(loop_of(&game.read("SCENE.MHK/SND/2001.wav")), Some([500, 11_025]));
    assert_eq!(&game.read_raw("SCENE.MHK/SND/2001.bin")[8..16], b"WAVECue#");

    game.save(looping, output_of("sox -n -r 11025 -b 8 -t wav - synth 0.01 sine 440"))
        .assert_warns(WarningKind::SoundMarks, "the loop was removed");
    assert_eq!(loop_of(&game.read(looping)), None);
}

#[test]
fn a_sound_keeps_its_cues_and_the_bytes_that_follow_it() {
    let padded_sound = |samples: &[u8]| {
        [&sound(CUE, 4, "08 01", samples)[..], b"leftovers of another resource"].concat()
    };
    for (tag, stem) in [(b"\0SND", "a.mhk/SND/1"), (b"tWAV", "a.mhk/tWAV/1")] {
        let game = TestGame::of_resources(&[(tag, 1, padded_sound(&[1, 2, 3, 4]))]);
        let path = format!("{stem}.wav");
        let wav = game.read(&path);
        assert_eq!(cues_of(&wav), "2,go");
        game.save(&path, filter("sox -D -t wav - -t wav - reverse", &wav));
        assert_eq!(game.read_raw(&format!("{stem}.bin")), padded_sound(&[4, 3, 2, 1]));
    }
}
