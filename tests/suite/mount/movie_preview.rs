//! Plays `previews/movie.mkv` with FFmpeg.

use crate::support::Sandbox;

#[test]
fn it_has_the_movies_frames_and_samples() {
    let sandbox = Sandbox::empty();
    sandbox.copy_data("movies", "movies");
    sandbox.relicfs("mount movies mnt --previews --display-size --read-only");
    for name in ["1.zrb", "ring.smk", "tracks.smk", "version4.SMK"] {
        let info = sandbox.read_json(&format!("mnt/{name}/info.json"));
        let preview = format!("mnt/{name}/previews/movie.mkv");
        // The limit leaves out the ring frame, which FFmpeg plays as one more.
        sandbox
            .assert_same_frames(&preview, &format!("movies/{name} -frames:v {}", info["frames"]));
        assert_eq!(sandbox.size_of(&preview), sandbox.read(&preview).len() as u64);

        for (number, track) in info["audio"].as_array().unwrap().iter().enumerate() {
            let wav = format!("mnt/{name}/{}", track["file"].as_str().unwrap());
            let samples = sandbox.samples_of_track(&preview, number);
            assert!(samples == sandbox.samples_of(&wav), "{wav}");
        }
    }
}

#[test]
fn it_has_the_display_shape_and_the_rate_and_follows_edits() {
    let sandbox = Sandbox::empty();
    let preview = "demo/mnt/INTRO.SMK/previews/movie.mkv";
    sandbox.relicfs("demo demo");
    sandbox.read(preview);
    sandbox.sh("mogrify -flip demo/mnt/INTRO.SMK/frames/00003.png");
    sandbox.sh("sox -n demo/mnt/INTRO.SMK/soundtrack.wav synth 4 sine 300");
    sandbox.assert_same_frames(preview, "demo/game/INTRO.SMK");
    sandbox.assert_sounds_alike(preview, "demo/game/INTRO.SMK");

    sandbox.sh(&format!("ffmpeg -v error -i {preview} -pix_fmt yuv420p intro.mp4"));
    for file in [preview, "intro.mp4"] {
        let stream = sandbox.video_stream(file);
        assert_eq!(stream["width"], 320);
        assert_eq!(stream["height"], 120);
        assert_eq!(stream["display_aspect_ratio"], "4:3");
        let (frames, seconds) = stream["r_frame_rate"].as_str().unwrap().split_once('/').unwrap();
        let rate = frames.parse::<f64>().unwrap() / seconds.parse::<f64>().unwrap();
        assert!((rate - 12.0).abs() < 0.01, "{rate}");
    }
}

#[test]
fn seeking_to_the_end_of_a_long_movie_decodes_few_frames() {
    let sandbox = Sandbox::empty();
    sandbox.sh("ffmpeg -v error -f lavfi -i testsrc=s=128x96:r=10:d=150 -c:v rawvideo long.nut");
    sandbox.relicfs("encode-movie long.nut long.smk");
    sandbox.relicfs("mount long.smk mnt --previews");
    sandbox.sh("ls -l mnt/previews");
    assert_eq!(sandbox.count("frames_decoded"), 0);

    sandbox.sh("ffmpeg -v error -ss 149.9 -i mnt/previews/movie.mkv -pix_fmt rgb24 last.png");
    sandbox.assert_alike("last.png", "mnt/frames/01499.png");
    let decoded = sandbox.count("frames_decoded");
    assert!(decoded < 150, "{decoded}");
}
