//! Saving sounds, tunes and soundtracks in the forms that other programs write.

use serde_json::json;

use crate::archives::{archive, hex, long};
use crate::family_sounds::{CUE, sound};
use crate::sandbox::Sandbox;

const IMPORT: &str = "relicfs import w a.mhk";

/// Returns a sandbox with one resource in `a.mhk`, which is extracted to `w`.
fn with_resource(tag: &[u8; 4], stored: Vec<u8>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.mhk", archive(&[(tag, 1, stored)]));
    sandbox.sh("relicfs extract a.mhk w");
    sandbox
}

/// Returns a sandbox whose `tWAV/1` has 16 bits at 22,050 Hz.
fn with_sound(channels: u8) -> Sandbox {
    with_resource(b"tWAV", sound("", 1, &format!("10 0{channels}"), &[0; 4]))
}

fn stored(sandbox: &Sandbox) -> Vec<u8> {
    sandbox.bytes("rm -rf raw; relicfs extract --raw a.mhk raw > /dev/null; cat raw/*/1.bin")
}

fn levels(bytes: &[u8]) -> Vec<i16> {
    bytes.as_chunks().0.iter().map(|&sample| i16::from_le_bytes(sample)).collect()
}

/// Imports `w`, and returns the samples of `tWAV/1` as sox then reads them.
fn imported_levels(sandbox: &Sandbox) -> Vec<i16> {
    sandbox.sh(&format!("{IMPORT}; rm -rf out; relicfs extract a.mhk out"));
    levels(&sandbox.bytes("sox out/tWAV/1.wav -t s16 -"))
}

fn peak(levels: &[i16]) -> u16 {
    levels[2000..levels.len() - 2000].iter().map(|level| level.unsigned_abs()).max().unwrap()
}

#[test]
fn every_form_of_wav_gives_the_samples_that_sox_hears() {
    for channels in [1, 2] {
        let sandbox = with_sound(channels);
        sandbox.sh(&format!(
            "sox -D -n -r 22050 -b 16 -c {channels} tone.wav synth 0.3 sine 440 sine 700 vol 0.5"
        ));
        let by_sox = ["-e a-law", "-e u-law", "-e ima-adpcm", "-e ms-adpcm", "-B", "-B -e float"];
        let by_ffmpeg = ["-rf64 always", "-c:a adpcm_ima_wav", "-c:a adpcm_ms", "-c:a pcm_alaw"];
        let makers = [
            by_sox.map(|form| format!("sox -D tone.wav {form}")).to_vec(),
            by_ffmpeg.map(|form| format!("ffmpeg -v error -y -i tone.wav {form}")).to_vec(),
        ];
        for maker in makers.concat() {
            let heard = levels(
                &sandbox.bytes(&format!("{maker} w/tWAV/1.wav; sox -D w/tWAV/1.wav -t s16 -")),
            );
            let ours = imported_levels(&sandbox);
            assert!(ours.len() >= 6615 * usize::from(channels), "{maker}: {}", ours.len());
            assert!(heard.starts_with(&ours), "{maker}");
        }
    }
}

#[test]
fn a_form_that_is_not_decoded_is_named() {
    let sandbox = with_sound(1);
    let mut padded = sandbox.read("w/tWAV/1.wav");
    padded[32] = 4;
    sandbox.write("w/tWAV/1.wav", padded);
    sandbox.expect(IMPORT, 1, &["pads its 16-bit samples to frames of 4 bytes", "16-bit PCM"]);
    sandbox.sh("sox -n -r 8000 -e gsm-full-rate w/tWAV/1.wav synth 0.1 sine 440");
    sandbox.expect(IMPORT, 1, &["holds GSM"]);
}

#[test]
fn aliases_stay_under_minus_60_db_and_lower_tones_keep_their_level() {
    let sandbox = with_sound(1);
    for rate in [24_000, 44_100, 192_000, 768_000] {
        for (pitch, expected) in [(11_100, 0..16), (9000, 16_200..16_500)] {
            sandbox.sh(&format!(
                "sox -D -r {rate} -n -b 16 w/tWAV/1.wav synth 0.3 sine {pitch} vol 0.5"
            ));
            let peak = peak(&imported_levels(&sandbox));
            assert!(expected.contains(&peak), "{pitch} Hz at {rate} Hz peaks at {peak}");
        }
    }
}

#[test]
fn a_surround_mix_keeps_its_loudness_and_its_sides() {
    let cases = [
        (1, "0 0 1 0 0 0", [16_384, 16_384]),
        (1, "1 1 0 0 0 0", [16_384, 16_384]),
        (2, "1 1 1 1 1 1", [16_384, 16_384]),
        (2, "1 0 0 0 0 0", [16_384, 0]),
        (2, "0 0 0 0 0 1", [0, 11_585]),
    ];
    for (channels, speakers, expected) in cases {
        let sandbox = with_sound(channels);
        sandbox.sh(&format!(
            "sox -D -r 22050 -n -b 16 w/tWAV/1.wav synth 0.5 sine 440 vol 0.5 remix {speakers}"
        ));
        let mixed = imported_levels(&sandbox);
        for (side, expected) in expected.into_iter().enumerate() {
            let levels: Vec<i16> = mixed.iter().copied().skip(side).step_by(2).collect();
            assert!(peak(&levels).abs_diff(expected) < 20, "{speakers}: {}", peak(&levels));
        }
    }
}

#[test]
fn a_loop_plays_once_more_than_its_stored_count() {
    let looping = |fields: &str| sound("", 4, &format!("08 01 0000 {fields}"), &[1, 2, 3, 4]);
    let sandbox = with_resource(b"tWAV", looping("0002 00000001 00000003"));
    let wav = sandbox.read("w/tWAV/1.wav");
    let (start, plays) = wav.split_at(wav.len() - 4);
    assert_eq!(plays, 3u32.to_le_bytes());
    for (plays, fields) in
        [(5u32, "0004 00000001 00000003"), (1, ""), (0, "ffff 00000001 00000003")]
    {
        sandbox.write("w/tWAV/1.wav", [start, &plays.to_le_bytes()].concat());
        sandbox.sh(IMPORT);
        assert_eq!(stored(&sandbox), looping(fields), "{plays} plays");
    }
    sandbox.sh("sox -n -r 22050 -b 8 w/tWAV/1.wav synth 2 sine 440");
    sandbox.expect(IMPORT, 0, &["only the first 0.00 s of 2.00 s will be heard"]);
}

fn chunk(tag: &[u8; 4], body: &[u8]) -> Vec<u8> {
    [&tag[..], &long(body.len()), body].concat()
}

fn midi_file(division: u16, events: &str) -> Vec<u8> {
    let header = chunk(b"MThd", &hex(&format!("0000 0001 {division:04x}")));
    [header, chunk(b"MTrk", &hex(&format!("{events} 00ff2f00")))].concat()
}

/// Returns a stored tune whose lists follow its track, which must have an even length.
fn tune(events: &str) -> Vec<u8> {
    let lists = [chunk(b"Prg#", &hex("0000")), chunk(b"Key#", &hex("0001 0024 0200"))].concat();
    chunk(b"MHWK", &[b"MIDI".to_vec(), midi_file(480, events), lists].concat())
}

#[test]
fn midi_that_would_crash_the_game_is_refused() {
    let sandbox = with_resource(b"tMID", tune(""));
    for (division, events, cause) in [
        (0, "", "a division of 0"),
        (480, "00 ff5103 000000", "a tempo of 0"),
        (480, "00 f002 4110", "no closing F7"),
    ] {
        sandbox.write("w/tMID/1.mid", midi_file(division, events));
        sandbox.expect(IMPORT, 1, &[cause]);
    }
}

#[test]
fn rmid_is_unwrapped_and_running_status_is_mended() {
    let sandbox = with_resource(b"tMID", tune(""));
    let midi = midi_file(480, "00903c40 00ff060178 603c00 003e00 003f00");
    let length = |len: usize| (len as u32).to_le_bytes();
    let rmid = [&b"RIFF"[..], &length(midi.len() + 12), b"RMIDdata", &length(midi.len()), &midi];
    sandbox.write("w/tMID/1.mid", rmid.concat());
    sandbox.sh(&format!("{IMPORT}; relicfs extract a.mhk out"));
    let mended = midi_file(480, "00903c40 00ff060178 60903c00 003e00 003f00");
    assert_eq!(sandbox.read("out/tMID/1.mid"), mended);
}

#[test]
fn a_marker_counts_in_any_case_and_with_any_ending() {
    let sandbox = with_resource(b"tMID", tune("00ff0608 4c6f6f7020656e64"));
    sandbox.write("w/tMID/1.mid", midi_file(480, "00ff0609 6c6f6f7020454e4432"));
    assert!(!sandbox.sh(&format!("{IMPORT} 2>&1")).contains("marker"));
    sandbox.write("w/tMID/1.mid", midi_file(480, ""));
    sandbox.expect(IMPORT, 0, &["the marker \"Loop end\""]);
}

#[test]
fn padded_tunes_and_cued_sounds_under_snd_keep_all_that_was_not_edited() {
    let padded = |wrapper: Vec<u8>| [&wrapper[..], b"leftovers of another resource"].concat();
    let sandbox = with_resource(b"\0SND", padded(tune("00903c40")));
    assert_eq!(sandbox.read("w/SND/1.mid"), midi_file(480, "00903c40"));
    sandbox.write("w/SND/1.mid", midi_file(480, "00903e40 60803e00"));
    sandbox.sh(&format!("{IMPORT}; relicfs verify a.mhk"));
    assert_eq!(stored(&sandbox), padded(tune("00903e40 60803e00")));

    for tag in [b"\0SND", b"tWAV"] {
        let sandbox = with_resource(tag, padded(sound(CUE, 4, "08 01", &[1, 2, 3, 4])));
        let cues =
            "ffprobe -v error -show_entries chapter=start:chapter_tags -of csv=p=0 w/*/1.wav";
        assert_eq!(sandbox.sh(cues), "2,go");
        sandbox.sh(&format!("sox -D w/*/1.wav 1.wav reverse; mv 1.wav w/*/; {IMPORT}"));
        assert_eq!(stored(&sandbox), padded(sound(CUE, 4, "08 01", &[4, 3, 2, 1])));
    }
}

/// Encodes a movie of ten frames, with a second of 8-bit mono sound.
fn encode_movie(sandbox: &Sandbox, name: &str, size: &str, fps: u32, rate: u32) {
    sandbox.sh(&format!(
        "rm -rf f; mkdir f; ffmpeg -v error -f lavfi -i testsrc=s={size} -frames:v 10 f/%02d.png
        sox -D -r {rate} -n -b 8 tone.wav synth 1.2 sine 440 vol 0.5
        relicfs encode-movie f {name} --fps {fps} --audio tone.wav"
    ));
}

#[test]
fn new_audio_chunks_are_multiples_of_four_bytes() {
    let sandbox = Sandbox::new();
    encode_movie(&sandbox, "a.smk", "16x16", 15, 11_025);
    let counts = sandbox
        .sh("ffprobe -v error -select_streams a -show_entries frame=nb_samples -of csv=p=0 a.smk");
    let counts: Vec<u32> = counts.lines().map(|count| count.parse().unwrap()).collect();
    assert!(counts.len() > 1 && counts.iter().all(|count| count % 4 == 0), "{counts:?}");
    assert_eq!(counts.iter().sum::<u32>(), 13_232);
}

#[test]
fn a_bink_track_is_listed_and_can_be_replaced() {
    let sandbox = Sandbox::new();
    encode_movie(&sandbox, "a.smk", "16x16", 10, 8000);
    let mut movie = sandbox.read("a.smk");
    movie[75] |= 0x08;
    sandbox.write("a.smk", movie);
    sandbox.sh("relicfs extract a.smk w");
    assert_eq!(
        sandbox.json("cat w/info.json")["undecoded_audio"],
        json!([{"track": 0, "codec": "bink", "rate": 8000, "bits": 8, "channels": 1}])
    );
    sandbox.sh("sox -D -r 8000 -n -b 8 w/soundtrack.wav synth 1 sine 300
        rm w/movie.smk; relicfs import w a.smk; relicfs import w a.smk
        same_output 'ffmpeg -v error -i a.smk -f u8 -' 'sox w/soundtrack.wav -t u8 -'");
}

#[test]
fn a_movie_that_changes_its_speed_size_or_sound_gets_warnings() {
    let sandbox = Sandbox::new();
    encode_movie(&sandbox, "a.smk", "16x16", 10, 8000);
    sandbox.sh("relicfs extract a.smk w; rm w/movie.smk; sed -i s/100000/50000/ w/info.json");
    sandbox.expect("relicfs import w a.smk", 0, &["0.50 s sooner", "back to 100000"]);
    sandbox.sh("rm w/info.json; cp tone.wav w/soundtrack-1.wav");
    sandbox.expect("relicfs import w a.smk", 0, &["more than one sound track"]);

    encode_movie(&sandbox, "b.smk", "32x16", 10, 11_025);
    let mut ragged = sandbox.read("b.smk");
    ragged[4] = 30;
    sandbox.sh("mkdir new");
    sandbox.write("new/movie.smk", ragged);
    let warnings = [
        "the size was 16x16 and is now 30x16",
        "the frame rate was 20.00 a second and is now 10.00 a second",
        "track 0 was 8000 Hz 8-bit mono and is now 11025 Hz 8-bit mono",
        "no multiple of 4, which crashes",
    ];
    sandbox.expect("relicfs import new a.smk", 0, &warnings);
}
