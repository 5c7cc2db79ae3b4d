//! Saves the parts of movies and whole ones, and checks what is stored and warned of.

use std::time::Duration;

use relicfs::WarningKind::{Compatibility, MovieForm, Palette, SoundLength, StopsGame};
use relicfs::smacker::{Colors, Decoder, Encoder};
use serde_json::json;

use crate::support::stored::movies::resources_around;
use crate::support::tools::{filter, made_by_ffmpeg, output_of, pillow, samples_by_ffmpeg};
use crate::support::{OutcomeChecks, Sandbox, TestGame, data};

/// Returns 1.2 seconds of 8-bit mono sound.
fn tone(rate: u32) -> Vec<u8> {
    output_of(&format!("sox -D -r {rate} -n -b 8 -t wav - synth 1.2 sine 440 vol 0.5"))
}

/// Returns a Smacker movie of ten frames, with a [`tone`] as its sound.
fn smacker_movie(size: &str, frames_per_second: u32, rate: u32) -> Vec<u8> {
    let sandbox = Sandbox::empty();
    sandbox.make_folder("frames");
    sandbox
        .sh(&format!("ffmpeg -v error -f lavfi -i testsrc=s={size} -frames:v 10 frames/%02d.png"));
    sandbox.write("tone.wav", tone(rate));
    sandbox
        .relicfs(&format!("encode-movie frames a.smk --fps {frames_per_second} --audio tone.wav"));
    sandbox.read("a.smk")
}

fn palette_of_frame(movie: Vec<u8>, frame: usize) -> Colors {
    let mut decoder = Decoder::from_bytes(movie).unwrap();
    let mut indices = vec![0; decoder.header().width * decoder.header().height];
    decoder.seek(frame).unwrap();
    *decoder.next_frame(&mut indices).unwrap().unwrap()
}

#[test]
fn keep_palette_holds_for_a_frame() {
    let frame = "1.zrb/frames/00003.png";
    let game = TestGame::of_data_file("movies/1.zrb");
    let game = game.with_options(|options| options.keep_palette = true);
    let paint = "convert - +antialias -fill '#04ffa2' -draw 'point 0,0' png:-";
    let painted = filter(paint, &game.read(frame));

    let game = game.with_options(|options| options.strict = true);
    game.assert_refuses(frame, &*painted, "--strict refuses");
    let game = game.with_options(|options| options.strict = false);
    game.save(frame, painted);
    let old_palette = palette_of_frame(game.stored("1.zrb.orig"), 3);
    assert_eq!(palette_of_frame(game.stored("1.zrb"), 3), old_palette);
}

/// Returns how many samples FFmpeg finds in each chunk of a movie's sound.
fn samples_per_chunk(movie: &[u8]) -> Vec<u32> {
    let probe = "ffprobe -v error -select_streams a -show_entries frame=nb_samples -of csv=p=0";
    let counts = String::from_utf8(filter(&format!("{probe} /dev/stdin"), movie)).unwrap();
    counts.lines().map(|count| count.parse().unwrap()).collect()
}

#[test]
fn new_audio_chunks_are_multiples_of_four_bytes() {
    let counts = samples_per_chunk(&smacker_movie("16x16", 15, 11_025));
    assert!(counts.len() > 1, "{counts:?}");
    assert!(counts.iter().all(|count| count % 4 == 0), "{counts:?}");
    // The tone has 13,230 samples.
    assert_eq!(counts.iter().sum::<u32>(), 13_232);
}

#[test]
fn a_bink_track_is_listed_and_can_be_replaced() {
    const FIRST_TRACK_FLAGS: usize = 75;
    const BINK_AUDIO: u8 = 0x08;
    let mut movie = smacker_movie("16x16", 10, 8000);
    movie[FIRST_TRACK_FLAGS] |= BINK_AUDIO;
    let game = TestGame::with_files(&[("a.smk", &movie)]);
    let old_info = game.read("a.smk/info.json");
    let track = json!({"track": 0, "codec": "bink", "rate": 8000, "bits": 8, "channels": 1});
    assert_eq!(game.read_json("a.smk/info.json")["undecoded_audio"], json!([track]));

    // The old `info.json` comes along, as it does each time that an extract is imported.
    let wav = output_of("sox -D -r 8000 -n -b 8 -t wav - synth 1 sine 300");
    let files = [("a.smk/info.json", old_info), ("a.smk/soundtrack.wav", wav.clone())];
    game.game().save_all(files.clone()).unwrap();
    game.game().save_all(files).unwrap();
    let played = samples_by_ffmpeg(&game.stored("a.smk"), "u8");
    assert_eq!(played.len(), 8000);
    assert_eq!(played, filter("sox -t wav - -t u8 -", &wav));
}

#[test]
fn a_new_speed_and_a_second_track_are_warnings() {
    let game = TestGame::with_files(&[("a.smk", &smacker_movie("16x16", 10, 8000))]);
    game.edit_json("a.smk/info.json", |info| info["frame_duration_us"] = json!(50_000))
        .assert_warns(SoundLength, "0.50 s sooner")
        .assert_warns(SoundLength, "back to 100000");
    game.save("a.smk/soundtrack-1.wav", tone(8000))
        .assert_warns(Compatibility, "more than one sound track");
}

#[test]
fn a_smacker_movie_of_another_size_speed_or_sound_gets_warnings() {
    const WIDTH_OFFSET: usize = 4;
    let game = TestGame::with_files(&[("a.smk", &smacker_movie("16x16", 20, 8000))]);
    let mut other = smacker_movie("32x16", 10, 11_025);
    other[WIDTH_OFFSET] = 30;
    game.save("a.smk/movie.smk", other)
        .assert_warns(MovieForm, "the size was 16x16 and is now 30x16")
        .assert_warns(MovieForm, "the frame rate was 20.00 a second and is now 10.00 a second")
        .assert_warns(MovieForm, "track 0 was 8000 Hz 8-bit mono and is now 11025 Hz 8-bit mono")
        .assert_warns(Compatibility, "no multiple of 4, which crashes");
}

fn quicktime_movie(size: &str, frames_per_second: u32, rate: u32, codec: &str) -> Vec<u8> {
    let video = format!("-f lavfi -i testsrc=d=0.4:s={size}:r={frames_per_second}");
    let sound = format!("-f lavfi -i sine=d=0.4:r={rate}");
    made_by_ffmpeg(&format!("{video} {sound} -c:v {codec} -c:a adpcm_ima_qt -f mov"))
}

#[test]
fn a_quicktime_movie_is_warned_of_a_late_codec_and_a_new_form() {
    let path = "a.mhk/tMOV/1.mov";
    let resources = resources_around(&[&quicktime_movie("32x24", 10, 22_050, "cinepak")]);
    let same_form = quicktime_movie("32x24", 10, 22_050, "qtrle");
    let outcome = TestGame::of_resources(&resources).save(path, same_form).assert_no_warnings();
    assert_eq!(outcome.changed, [path].map(std::path::Path::new));

    TestGame::of_resources(&resources)
        .save(path, quicktime_movie("48x24", 15, 44_100, "mpeg4"))
        .assert_warns(StopsGame, "codec `mp4v`")
        .assert_warns(MovieForm, "was 32x24 and is now 48x24")
        .assert_warns(MovieForm, "was 10.0 frames a second and is now 15.0")
        .assert_warns(MovieForm, "at 22050 Hz and is now 1-channel 16-bit at 44100 Hz");
}

#[test]
fn a_quicktime_movie_is_warned_of_growing_strips_and_of_fine_timescales() {
    let path = "a.mhk/tMOV/1.mov";
    let game = TestGame::of_resources(&[]);
    let movie =
        |options: &str| made_by_ffmpeg(&format!("-f lavfi -i {options} -c:v cinepak -f mov"));

    let mut growing = movie("testsrc=s=32x24:r=5:d=0.6 -min_strips 2 -max_strips 2");
    game.save(path, &*growing).assert_no_warnings();
    let first_frame = growing.windows(4).position(|kind| kind == b"mdat").unwrap() + 4;
    growing[first_frame + 9] = 1;
    game.save(path, growing).assert_warns(StopsGame, "2 Cinepak strips and the first has 1");

    let long = "color=s=8x8:r=1:d=300 -min_strips 1 -max_strips 1";
    game.save(path, movie(long)).assert_warns(StopsGame, "1000 and 16384, are too fine");
    let coarse = movie(&format!("{long} -movie_timescale 600 -video_track_timescale 600"));
    game.save(path, coarse).assert_no_warnings();
}

#[test]
fn a_new_speed_divides_the_sound_afresh_and_the_old_speed_undoes_that() {
    let movie = data("movies/tracks.smk");
    let game = TestGame::with_files(&[("a.smk", &movie)]);
    let old_speed = game.read_json("a.smk/info.json")["frame_duration_us"].as_u64().unwrap();
    let set_speed =
        |us: u64| game.edit_json("a.smk/info.json", |it| it["frame_duration_us"] = us.into());
    set_speed(2 * old_speed);
    let slower = game.stored("a.smk");
    assert_ne!(samples_per_chunk(&slower), samples_per_chunk(&movie));
    assert!(samples_by_ffmpeg(&slower, "s16le") == samples_by_ffmpeg(&movie, "s16le"));
    assert_eq!(game.edited_paths(), ["a.smk/info.json"]);
    set_speed(old_speed);
    assert!(game.stored("a.smk") == movie);
}

#[test]
fn a_speed_at_which_the_sound_cannot_be_stored_is_refused() {
    let mut encoder = Encoder::new(8, 8, Duration::from_secs(1)).unwrap();
    for _ in 0..4 {
        encoder.push_frame_rgb(&[0; 8 * 8 * 3]).unwrap();
    }
    let format = relicfs::smacker::SampleFormat { rate: 8000, bits: 8, channels: 1 };
    encoder.set_sound(format, vec![128; 32_000]).unwrap();
    let game = TestGame::with_files(&[("a.smk", &encoder.finish().unwrap())]);
    let mut info = game.read_json("a.smk/info.json");

    info["frame_duration_us"] = 500_000.into();
    game.save("a.smk/info.json", info.to_string());
    assert_eq!(samples_per_chunk(&game.stored("a.smk")), [12_000, 4000, 4000, 12_000]);
    info["frame_duration_us"] = 400_000.into();
    game.assert_refuses("a.smk/info.json", info.to_string(), "would outlast the pictures");
}

#[test]
fn other_indices_of_the_same_colour_are_saved_only_with_keep_palette() {
    let mut encoder = Encoder::new(8, 8, Duration::from_millis(100)).unwrap();
    encoder.push_frame(&[1; 64], &[[0; 3]; 256]).unwrap();
    let movie = encoder.finish().unwrap();
    let game = TestGame::with_files(&[("a.smk", &movie)]);
    let frame = "a.smk/frames/00000.png";
    let original = game.read(frame);
    let other_index = filter(&pillow("set-first-pixel 2"), &original);

    game.save(frame, &*other_index).assert_warns(Palette, "--keep-palette");
    assert!(game.stored("a.smk") == movie);

    let game = game.with_options(|options| options.keep_palette = true);
    game.save(frame, other_index).assert_no_warnings();
    assert_eq!(indices_by_ffmpeg(&game.stored("a.smk"))[..2], [2, 1]);
    assert_eq!(game.edited_paths(), [frame]);
    game.save(frame, original);
    assert!(game.stored("a.smk") == movie);
}

/// Returns the indices that FFmpeg decodes from a movie, each frame followed by its palette.
fn indices_by_ffmpeg(movie: &[u8]) -> Vec<u8> {
    filter("ffmpeg -nostdin -v error -i /dev/stdin -f rawvideo -", movie)
}
