//! Makes the inputs that the fuzzers start from, out of `tests/data` and made-up bytes.

use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use super::{disc, manifest, tags};
use crate::blob::Blob;
use crate::bytes::Put;
use crate::media::picture::{Palette, Picture};
use crate::media::sound::{Cue, Loop, Marks, SampleFormat, Sound};
use crate::media::{Warnings, png_write, wav_write};
use crate::mohawk::{Archive, Bank, Change, Codec, Key, SPRITE, SaveContext, Tag, codec_for};
use crate::smacker::Encoder;

/// Resources from `tests/data` that are longer than this are left out.
const MAX_SEED_BYTES: u64 = 4096;

/// Writes the seeds of the fuzz target with that name into the folder `$RELICFS_FUZZ_CORPUS`, if
/// that is set. A target calls this when it starts, before libFuzzer reads its corpus.
pub fn write(target: &str) {
    let Some(corpus) = std::env::var_os("RELICFS_FUZZ_CORPUS") else { return };
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data");
    for (number, seed) in for_target(target, &data).iter().enumerate() {
        std::fs::write(Path::new(&corpus).join(format!("seed-{number}")), seed).unwrap();
    }
}

fn for_target(target: &str, data: &Path) -> Vec<Vec<u8>> {
    let read = |name: &str| std::fs::read(data.join(name)).unwrap();
    let (prefixes, files): (&[&[u8]], Vec<Vec<u8>>) = match target {
        "picture" => return resource_seeds(&tags::PICTURES, stored_pictures(), data),
        "sound" => return resource_seeds(&tags::SOUNDS, stored_sounds().to_vec(), data),
        "record" => return resource_seeds(&tags::RECORDS, stored_records(), data),
        "areas" => return (0..14).map(nested_areas).collect(),
        "disc" => return disc::seeds(),
        "manifest" => return manifest::seeds(),
        "archive" => {
            let names = ["damaged", "front", "gaps", "named"];
            let mut files = names.map(|name| read(&format!("odd/{name}.mhk"))).to_vec();
            files.extend([read("game/MUSIC.MHK"), archive_with_movie()]);
            (&[&[0; 12], &[2, 0, 7, 99, 1, 1, 0, 0, 5, 9, 3, 20]], files)
        }
        "smacker" => {
            let names = ["ragged.smk", "ring.smk", "version4.SMK"];
            let mut files = names.map(|name| read(&format!("movies/{name}"))).to_vec();
            files.extend([(8, 1), (8, 2), (16, 1), (16, 2)].map(movie_with_sound));
            (&[&[0, 0], &[0, 1], &[2, 7]], files)
        }
        "saved_wav" => {
            let files = [(8, 1), (16, 2), (24, 1), (32, 3)].map(|form| bytes_of(&wav(form)));
            (&[&[0], &[1], &[2], &[3]], files.to_vec())
        }
        "saved_midi" => (&[&[]], vec![read("edits/new-program.mid")]),
        _ => panic!("there is no fuzz target called {target}"),
    };
    let mut seeds = Vec::new();
    for prefix in prefixes {
        seeds.extend(files.iter().map(|file| [prefix, &file[..]].concat()));
    }
    seeds
}

fn bytes_of(blob: &Blob) -> Vec<u8> {
    blob.bytes().unwrap().into_owned()
}

/// Adds a few resources of each type from `data`, and puts the index of its tag before each.
fn resource_seeds(tags: &[Tag], mut resources: Vec<(Tag, Blob)>, data: &Path) -> Vec<Vec<u8>> {
    for name in ["JOURNEY.MHK", "MIDIMAP.DAT", "MUSIC.MHK", "SCENE.MHK", "SHARED.MHK"] {
        let file = std::fs::read(data.join("game").join(name)).unwrap();
        let archive = Archive::read(file.into()).unwrap();
        for &tag in tags {
            let stored = archive.keys_of(tag).filter_map(|key| archive.stored(key).unwrap());
            let short = stored.filter(|stored| stored.len() <= MAX_SEED_BYTES);
            resources.extend(short.take(4).map(|stored| (tag, stored)));
        }
    }
    let seed = |(tag, stored): &(Tag, Blob)| {
        let index = tags.iter().position(|known| known == tag).unwrap();
        [vec![index as u8], bytes_of(stored)].concat()
    };
    resources.iter().map(seed).collect()
}

/// Encodes `file` as a new resource in the same form as `peers`.
fn encode(codec: &dyn Codec, file: &Blob, peers: &[Blob]) -> Blob {
    let shared = &Palette::greys().into();
    let warnings = &mut Warnings::default();
    codec
        .encode(file, &mut SaveContext { peers, ..SaveContext::new(None, shared, warnings) })
        .unwrap()
}

fn big_endian(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

/// Makes a picture in each packing, banks, and each of the other kinds of picture.
fn stored_pictures() -> Vec<(Tag, Blob)> {
    // These are the parts of a picture's format field.
    const INDEXED: u16 = 0x0002;
    const TRUE_COLOR: u16 = 0x0004;
    const OWN_PALETTE: u16 = 0x0008;
    const PACKED_ROWS: u16 = 0x0010;
    const LZSS: u16 = 0x0100;
    const RIVEN: u16 = 0x0400;
    let pixels = (0..16 * 16).map(|n| (n / 5 % 7 * 30) as u8).collect();
    let png = Blob::from(png_write::stored(&Picture::new(16, 16, pixels, Some(Palette::greys()))));

    let mut pictures = Vec::new();
    for format in [
        INDEXED,
        TRUE_COLOR,
        INDEXED | OWN_PALETTE,
        INDEXED | PACKED_ROWS,
        INDEXED | LZSS,
        INDEXED | PACKED_ROWS | LZSS,
        INDEXED | OWN_PALETTE | RIVEN,
    ] {
        // Only the headers of this 1x1 picture are read, to give the new one its form.
        let mut peer = big_endian(&[1, 1, 4, format]);
        if (format & OWN_PALETTE) != 0 {
            peer.extend([0, 7, 24, 0, 0, 0, 0]);
        }
        peer.extend(big_endian(&[0, 16, 0, 32, 1024]));
        peer.extend([0xff; 32]);
        let stored = encode(codec_for(*b"tBMP"), &png, &[peer.into()]);
        assert_eq!(*stored.read(6, 2).unwrap(), format.to_be_bytes());
        pictures.push((*b"tBMP", stored));
    }

    let mut bank = Bank::like(&[]).unwrap();
    for index in 0..2 {
        bank.set(index, encode(&SPRITE, &png, &[])).unwrap();
    }
    pictures.extend([*b"tBMP", *b"tBMH"].map(|tag| (tag, bank.to_stored().unwrap())));
    let plain_bank = big_endian(&[1, 0, 4, INDEXED, 0, 12, 2, 2, 2, INDEXED, 0x0102, 0x0304]);
    pictures.push((*b"tBMH", plain_bank.into()));
    for tag in [*b"WDIB", *b"PICT", *b"CURS"] {
        pictures.push((tag, encode(codec_for(tag), &png, &[])));
    }
    pictures.extend([
        (*b"WDIB", plain_wdib()),
        (*b"PICT", jpeg_pict()),
        (*b"tCUR", color_cursor()),
    ]);
    pictures
}

/// Makes an uncompressed `WDIB` of 2x2 pixels in 24 bits.
fn plain_wdib() -> Blob {
    let mut stored = b"\0\0\0\0BM".to_vec();
    for field in [70, 0, 54, 40, 2, 2, (24 << 16) | 1, 0, 16, 0, 0, 0, 0] {
        stored.put_u32_le(field);
    }
    stored.extend(0..16);
    stored.into()
}

/// Makes an Apple picture that holds the first and last markers of a JPEG.
fn jpeg_pict() -> Blob {
    let mut description = vec![0; 86];
    description[..8].copy_from_slice(b"\0\0\0\x56jpeg");
    description[44..48].copy_from_slice(&4u32.to_be_bytes());
    let image = [vec![0; 68], description, big_endian(&[0xffd8, 0xffd9])].concat();
    let operations = big_endian(&[0x0011, 0x02ff, 0x8200, 0, image.len() as u16]);
    [vec![0; 522], operations, image, big_endian(&[0x00ff])].concat().into()
}

/// Makes a colour cursor of one bit a pixel.
fn color_cursor() -> Blob {
    let header = big_endian(&[0x8001, 0, 88, 0, 122, 0, 0, 0, 0, 0]);
    let pixel_map = big_endian(&[0, 0, 2, 0, 0, 16, 16, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1]);
    let color_table = big_endian(&[0, 0, 0, 1, 0, 0xffff, 0, 0, 1, 0, 0xffff, 0]);
    [header, vec![0x3c; 68], pixel_map, vec![0x55; 32], color_table].concat().into()
}

/// Makes a WAV with a loop and a cue.
fn wav((bits, channels): (u16, u16)) -> Blob {
    let format = SampleFormat { rate: 11_025, bits, channels };
    let samples: Vec<u8> = (0..40 * format.frame_bytes()).map(|n| (n * 7) as u8).collect();
    let marks = Marks {
        repeat: Some(Loop { start: 4, end: 30, plays: 0 }),
        cues: vec![Cue { frame: 9, name: b"cue".to_vec() }],
    };
    wav_write::wav(&Sound { format, samples: samples.into(), marks })
}

/// Returns a stored sound in each encoding.
pub(super) fn stored_sounds() -> &'static [(Tag, Blob)] {
    const RAW: u16 = 0;
    const ADPCM: u16 = 1;
    const MPEG: u16 = 2;
    fn stereo(encoding: u16, audio: &[u8]) -> Blob {
        let len = 20 + audio.len() as u16;
        let fields = big_endian(&[0, len, 11_025, 0, 1, 0x1002, encoding, 0, 0, 0, 0, 0]);
        [&b"MHWK"[..], &big_endian(&[0, len + 12]), b"WAVEData", &fields, audio].concat().into()
    }
    static SOUNDS: LazyLock<Vec<(Tag, Blob)>> = LazyLock::new(|| {
        let like = |tag, peers: &[Blob]| (tag, encode(codec_for(tag), &wav((16, 2)), peers));
        let mpeg_frame = [&[0xff, 0xf5, 0x10, 0][..], &[0; 48]].concat();
        vec![
            like(*b"\0SND", &[]),
            like(*b"tWAV", &[stereo(RAW, &[0; 4])]),
            like(*b"tWAV", &[stereo(ADPCM, &[0; 4])]),
            (*b"MSND", wav((8, 1))),
            (*b"tWAV", stereo(MPEG, &mpeg_frame)),
        ]
    });
    &SOUNDS
}

/// Finds records of each type among short runs of small numbers. Most records are a count and
/// then that many entries of numbers.
fn stored_records() -> Vec<(Tag, Blob)> {
    let mut records = Vec::new();
    for &tag in tags::RECORDS.iter() {
        for (first, rest) in [(0, 0), (1, 0), (1, 1), (2, 0)] {
            let candidates = (0..80).map(|len| [vec![first], vec![rest; len]].concat());
            let mut candidates = candidates.map(|words| Blob::from(big_endian(&words)));
            let found = candidates.find(|stored| codec_for(tag).inspect(stored).is_ok());
            records.push((tag, found.unwrap_or_else(|| vec![0; 64].into())));
        }
    }
    records
}

/// Makes an `RLST` whose one area is a switch, which holds a switch, which holds an area of this kind.
fn nested_areas(kind: u16) -> Vec<u8> {
    let words = [&[1, 7, 3, 0, 0, 9, 9, 2, 5, 1, 7, 5, 1, kind][..], &[0; 30]].concat();
    words.into_iter().flat_map(u16::to_le_bytes).collect()
}

/// Makes an archive with a QuickTime movie, whose chunk offsets count from the archive's start.
fn archive_with_movie() -> Vec<u8> {
    let atom =
        |tag: &Tag, body: &[u8]| [&(body.len() as u32 + 8).to_be_bytes(), tag, body].concat();
    let mut index = atom(b"stco", &big_endian(&[0, 0, 0, 1, 0, 8]));
    for tag in [b"stbl", b"minf", b"mdia", b"trak", b"moov"] {
        index = atom(tag, &index);
    }
    let movie = [atom(b"mdat", b"pictures"), index].concat();
    let changes = [
        Change::put(Key { tag: *b"NAME", id: 1 }, vec![0; 2].into()),
        Change::put(Key { tag: *b"tMOV", id: 1 }, movie.into()),
        Change::put(Key { tag: *b"tWAV", id: 1 }, vec![1; 9].into()),
    ];
    bytes_of(Archive::empty().rewritten(&changes).unwrap().bytes())
}

fn movie_with_sound((bits, channels): (u16, u16)) -> Vec<u8> {
    let mut encoder = Encoder::new(8, 8, Duration::from_millis(500)).unwrap();
    for frame in 1..5 {
        let indices: Vec<u8> = (0..64).map(|n| n / (frame * 8) + n % 8 / 7).collect();
        encoder.push_frame(&indices, &[[0; 3]; 256]).unwrap();
    }
    let samples: Vec<u8> = (0..64).map(|n| n % 3).collect();
    encoder.set_sound(SampleFormat { rate: 8, bits, channels }, samples).unwrap();
    encoder.finish().unwrap()
}
