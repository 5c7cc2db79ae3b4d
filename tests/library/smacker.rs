//! Tests `relicfs::smacker` as another crate sees it, with FFmpeg as the judge.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use relicfs::ErrorKind;
use relicfs::smacker::{Colors, Decoder, Encoder, Rows, SampleFormat, TRACKS};

const TENTH: Duration = Duration::from_millis(100);

fn movie(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/movies").join(name)
}

fn ffmpeg(path: &Path, options: &str) -> Vec<u8> {
    let mut command = Command::new("ffmpeg");
    command.args(["-nostdin", "-v", "error", "-i"]).arg(path).args(options.split(' ')).arg("-");
    let output = command.output().expect("scripts/test installs FFmpeg");
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && messages.is_empty(), "{}: {messages}", path.display());
    output.stdout
}

fn ffmpeg_frames(path: &Path) -> Vec<u8> {
    ffmpeg(path, "-map 0:v -fps_mode passthrough -f rawvideo -pix_fmt rgb24")
}

fn ffmpeg_samples(path: &Path, stream: usize, format: SampleFormat) -> Vec<u8> {
    let codec = if format.bits == 8 { "u8" } else { "s16le" };
    ffmpeg(path, &format!("-map 0:a:{stream} -f {codec}"))
}

fn pixel_count(decoder: &Decoder) -> usize {
    decoder.header().width * decoder.header().height
}

fn remaining_frames(decoder: &mut Decoder) -> Vec<Vec<u8>> {
    let (mut frames, mut rgb) = (Vec::new(), vec![0; pixel_count(decoder) * 3]);
    while decoder.next_frame_rgb(&mut rgb).unwrap() {
        frames.push(rgb.clone());
    }
    frames
}

fn to_rgb(indices: &[u8], palette: &Colors) -> Vec<u8> {
    indices.iter().flat_map(|&index| palette[usize::from(index)]).collect()
}

/// Returns random colours that a movie holds exactly.
fn random_palette(rng: &mut fastrand::Rng) -> Colors {
    std::array::from_fn(|_| [(); 3].map(|()| rng.u8(..64)).map(|level| (level << 2) | (level >> 4)))
}

fn written(encoder: Encoder) -> tempfile::NamedTempFile {
    let mut file = tempfile::Builder::new().suffix(".smk").tempfile().unwrap();
    encoder.write_to(&mut file).unwrap();
    file
}

fn kind<T: std::fmt::Debug>(result: relicfs::Result<T>) -> ErrorKind {
    result.unwrap_err().kind()
}

#[test]
fn frames_are_those_of_ffmpeg() {
    for name in ["1.zrb", "ring.smk", "tracks.smk", "version4.SMK"] {
        let mut decoder = Decoder::open(movie(name)).unwrap();
        let frames = remaining_frames(&mut decoder);
        assert_eq!(frames.len(), decoder.header().frames, "{name}");
        // FFmpeg also shows the packet that leads a looping movie back to its start.
        assert!(ffmpeg_frames(&movie(name)).starts_with(&frames.concat()), "{name}");

        let mut decoder = Decoder::from_bytes(std::fs::read(movie(name)).unwrap()).unwrap();
        let mut indices = vec![0; pixel_count(&decoder)];
        for frame in frames {
            let palette = decoder.next_frame(&mut indices).unwrap().unwrap();
            assert!(to_rgb(&indices, palette) == frame, "{name}");
        }
        assert_eq!(decoder.next_frame(&mut indices).unwrap(), None);
    }
}

#[test]
fn samples_are_those_of_ffmpeg() {
    for name in ["1.zrb", "tracks.smk"] {
        let decoder = Decoder::open(movie(name)).unwrap();
        let tracks: Vec<_> = (0..TRACKS).filter(|&n| decoder.header().track(n).is_some()).collect();
        assert!(!tracks.is_empty(), "{name}");
        for (stream, number) in tracks.into_iter().enumerate() {
            let format = decoder.header().track(number).unwrap().format;
            let expected = ffmpeg_samples(&movie(name), stream, format);
            assert!(decoder.samples(number).unwrap() == expected, "{name}, track {number}");
        }
    }
}

#[test]
fn seeking_from_any_frame_to_any_other_gives_what_playing_does() {
    for name in ["ring.smk", "ragged.smk", "version4.SMK"] {
        let mut decoder = Decoder::open(movie(name)).unwrap();
        let frames = remaining_frames(&mut decoder);
        let mut rgb = frames[0].clone();
        for from in 0..frames.len() {
            for number in (0..frames.len()).flat_map(|to| [from, to]) {
                decoder.seek(number).unwrap();
                assert!(decoder.next_frame_rgb(&mut rgb).unwrap());
                assert!(rgb == frames[number], "{name}, frame {number}");
                assert_eq!(decoder.position(), number + 1);
            }
        }
        decoder.seek(frames.len()).unwrap();
        assert!(!decoder.next_frame_rgb(&mut rgb).unwrap());
    }
}

#[test]
fn ffmpeg_plays_back_the_frames_and_samples_that_were_encoded() {
    let mut rng = fastrand::Rng::with_seed(1996);
    for (bits, channels) in [(8, 1), (8, 2), (16, 1), (16, 2)] {
        let mut encoder = Encoder::new(32, 24, TENTH).unwrap();
        let format = SampleFormat { rate: 8000, bits, channels };
        let mut samples = vec![0; 16_000 * usize::from(bits / 8 * channels)];
        rng.fill(&mut samples);
        encoder.set_sound(format, &samples[..]).unwrap();

        let (mut indices, mut expected) = (vec![0; 32 * 24], Vec::new());
        for number in 0..20 {
            rng.fill(&mut indices[number * 30..][..100]);
            let palette = random_palette(&mut rng);
            let rgb = to_rgb(&indices, &palette);
            let is_exact = if number % 3 == 0 {
                encoder.push_frame(&indices, &palette)
            } else {
                encoder.push_frame_rgb(&rgb)
            };
            assert!(is_exact.unwrap());
            expected.extend(rgb);
        }
        let file = written(encoder);
        assert!(ffmpeg_frames(file.path()) == expected, "{format}");
        assert!(ffmpeg_samples(file.path(), 0, format) == samples, "{format}");
    }
}

#[test]
fn the_header_and_the_indices_are_kept() {
    let mut encoder = Encoder::new(5, 3, Duration::from_secs(1) / 15).unwrap();
    encoder.set_rows(Rows::Repeated);
    let indices: Vec<u8> = (0..15).collect();
    assert!(encoder.push_frame(&indices, &[[255; 3]; 256]).unwrap());

    let mut decoder = Decoder::from_bytes(encoder.finish().unwrap()).unwrap();
    let header = decoder.header();
    assert_eq!((header.version, header.width, header.height, header.frames), (2, 5, 3, 1));
    assert_eq!((header.rows(), header.frame_duration_us()), (Rows::Repeated, Some(66_660)));
    let mut decoded = [0; 15];
    decoder.next_frame(&mut decoded).unwrap();
    assert_eq!(decoded[..], indices);
}

#[test]
fn colours_that_do_not_fit_are_approximated_and_reported() {
    let mut encoder = Encoder::new(64, 64, TENTH).unwrap();
    let gradient: Vec<u8> =
        (0..64 * 64).flat_map(|n| [(n % 64 * 4) as u8, (n / 64 * 4) as u8, 0]).collect();
    assert!(!encoder.push_frame_rgb(&gradient).unwrap());
    let mut palette = [[0; 3]; 256];
    palette[1] = [1, 2, 3];
    assert!(encoder.push_frame(&[0; 64 * 64], &palette).unwrap());
    assert!(!encoder.push_frame(&[1; 64 * 64], &palette).unwrap());

    let shown = ffmpeg_frames(written(encoder).path());
    let error: usize = gradient.iter().zip(shown).map(|(a, b)| usize::from(a.abs_diff(b))).sum();
    assert!(error < 4 * gradient.len(), "{error}");
}

#[test]
fn a_damaged_frame_costs_one_error_and_so_does_a_missing_end() {
    let mut bytes = std::fs::read(movie("tracks.smk")).unwrap();
    let frames = Decoder::from_bytes(&bytes[..]).unwrap().header().frames;
    // The mask of frame 1 now claims chunks that the packet lacks, and the last packet is cut.
    bytes[104 + 4 * frames + 1] = 0xff;
    bytes.truncate(bytes.len() - 1);

    let mut decoder = Decoder::from_bytes(bytes).unwrap();
    let mut rgb = vec![0; pixel_count(&decoder) * 3];
    for number in 0..frames {
        let result = decoder.next_frame_rgb(&mut rgb).map_err(|error| error.kind());
        let is_lost = number == 1 || number == frames - 1;
        assert_eq!(result, if is_lost { Err(ErrorKind::Damaged) } else { Ok(true) }, "{number}");
    }
    assert!(!decoder.next_frame_rgb(&mut rgb).unwrap());
    let track = (0..TRACKS).find(|&number| decoder.header().track(number).is_some()).unwrap();
    assert_eq!(kind(decoder.samples(track)), ErrorKind::Damaged);
}

#[test]
fn bad_arguments_to_the_decoder_are_errors() {
    let missing = Decoder::open(movie("missing.smk")).unwrap_err();
    assert_eq!(missing.path(), Some(&*movie("missing.smk")));
    assert!(Decoder::open(movie("")).is_err());
    assert_eq!(kind(Decoder::from_bytes(b"SMK2")), ErrorKind::Damaged);

    let mut decoder = Decoder::open(movie("ring.smk")).unwrap();
    let mut indices = vec![0; pixel_count(&decoder)];
    assert_eq!(kind(decoder.next_frame(&mut indices[1..])), ErrorKind::Invalid);
    assert_eq!(kind(decoder.next_frame_rgb(&mut indices)), ErrorKind::Invalid);
    assert_eq!(kind(decoder.seek(decoder.header().frames + 1)), ErrorKind::Invalid);
    assert_eq!(kind(decoder.samples(usize::MAX)), ErrorKind::Invalid);
    assert_eq!(decoder.position(), 0);
}

#[test]
fn bad_arguments_to_the_encoder_are_errors() {
    assert_eq!(kind(Encoder::new(0, 4, TENTH)), ErrorKind::Invalid);
    assert_eq!(kind(Encoder::new(usize::MAX, usize::MAX, TENTH)), ErrorKind::TooLarge);
    assert_eq!(kind(Encoder::new(4, 4, Duration::ZERO)), ErrorKind::Invalid);
    assert_eq!(kind(Encoder::new(4, 4, Duration::MAX)), ErrorKind::Invalid);

    let mut encoder = Encoder::new(4, 4, TENTH).unwrap();
    assert_eq!(kind(encoder.push_frame(&[0; 15], &[[0; 3]; 256])), ErrorKind::Invalid);
    assert_eq!(kind(encoder.push_frame_rgb(&[0; 16])), ErrorKind::Invalid);
    for (rate, bits, channels, len) in [
        (0, 8, 1, 4),
        (1 << 24, 8, 1, 4),
        (8000, 0, 1, 4),
        (8000, 24, 1, 3),
        (8000, 8, 0, 4),
        (8000, 16, 2, 6),
        (8000, 8, 1, 0),
    ] {
        let format = SampleFormat { rate, bits, channels };
        assert_eq!(kind(encoder.set_sound(format, vec![0; len])), ErrorKind::Invalid, "{format}");
    }
    assert_eq!(kind(encoder.finish()), ErrorKind::Invalid);
}

#[test]
fn both_types_can_be_shared_between_threads() {
    fn is_shareable<T: Send + Sync>() {}
    is_shareable::<Decoder>();
    is_shareable::<Encoder>();
}
