//! The sounds of Riven, Myst and the other games, with FFmpeg as the judge.

use crate::answers::loop_of;
use crate::archives::{hex, long, words};
use crate::sandbox::Sandbox;

/// At 22,050 Hz. `fields` are the bits, the channels, the encoding and the loop.
pub fn sound(chunks: &str, frames: usize, fields: &str, audio: &[u8]) -> Vec<u8> {
    let mut fields = hex(fields);
    fields.resize(14, 0);
    let body = [
        b"WAVE".to_vec(),
        hex(chunks),
        b"Data".to_vec(),
        long(20 + audio.len()),
        words(&[22_050]),
        long(frames),
        fields,
        audio.to_vec(),
    ];
    [b"MHWK".to_vec(), long(body.concat().len()), body.concat()].concat()
}

pub const CUE: &str = "43756523 0000000a  0001 00000002 02 676f 00";

fn pcm(sandbox: &Sandbox, input: &str) -> Vec<u8> {
    sandbox.bytes(&format!("ffmpeg -v error -i {input} -f s16le -"))
}

/// FFmpeg's KVAG files hold just such a run of codes, and it decodes them by the reference rule.
fn adpcm_by_ffmpeg(sandbox: &Sandbox, audio: &[u8], channels: u8) -> Vec<u8> {
    let header = [*b"KVAG", (audio.len() as u32).to_le_bytes(), 22_050u32.to_le_bytes()].concat();
    sandbox.write("codes.vag", [&header, &[channels - 1, 0][..], audio].concat());
    pcm(sandbox, "codes.vag")
}

#[test]
fn adpcm_decodes_and_encodes_as_ffmpeg_hears_it() {
    for channels in [1, 2] {
        let sandbox = Sandbox::new();
        let mut rng = fastrand::Rng::with_seed(7);
        let audio: Vec<u8> =
            (0..4000).map(|n| rng.u8(..) & if n % 500 < 100 { 0xff } else { 0xbb }).collect();
        let table = format!(
            "41445043 {:08x} 0001 000{channels} 00000064 {}",
            8 + 4 * channels,
            "00000000".repeat(channels.into())
        );
        sandbox.mount_archive(&[(
            b"tWAV",
            1,
            sound(&table, 8000 / usize::from(channels), &format!("10 0{channels} 0001"), &audio),
        )]);
        assert_eq!(pcm(&sandbox, "mnt/tWAV/1.wav"), adpcm_by_ffmpeg(&sandbox, &audio, channels));

        sandbox.sh(&format!("sox -D -n -r 22050 -b 16 -c {channels} new.wav synth 0.2 sine 300 sine 500 vol 0.5; cp new.wav mnt/tWAV/1.wav; cp new.wav mnt/tWAV/2.wav"));
        let (stored, wanted) = (sandbox.extracted("tWAV", 1), pcm(&sandbox, "new.wav"));
        let heard = adpcm_by_ffmpeg(
            &sandbox,
            &stored[stored.len() - (wanted.len() / 4).next_multiple_of(2)..][..wanted.len() / 4],
            channels,
        );
        assert_eq!(pcm(&sandbox, "mnt/tWAV/2.wav"), heard);
        assert_eq!(pcm(&sandbox, "mnt/tWAV/1.wav"), heard);
        let level = |bytes: &[u8], n: usize| i16::from_le_bytes([bytes[2 * n], bytes[2 * n + 1]]);
        assert!(
            (100..wanted.len() / 2).all(|n| level(&heard, n).abs_diff(level(&wanted, n)) < 500)
        );
        assert_eq!(
            stored[28..30],
            level(&heard, 99 * usize::from(channels)).to_be_bytes(),
            "the seek table"
        );
        sandbox.expect("relicfs status mnt", 0, &["ADPCM, which lost some detail"]);
    }
}

#[test]
fn unreliable_lengths_give_the_same_samples() {
    let clean = sound(CUE, 4, "08 01 0000", &hex("80 ff 80 00"));
    let with = |at: usize, value: usize| [&clean[..at], &long(value), &clean[at + 4..]].concat();
    let adpcm = |bits: &str| sound("", 6, &format!("{bits} 01 0001"), &hex("77 3b 0f"));
    let (raw, decoded) = (hex("0000 007f 0000 0080"), hex("0b00 2900 4600 2d00 3000 0200"));
    let cases = [
        ("a Data length that counts its own header", with(34, 32), &raw),
        ("an outer length that is too small", with(4, clean.len() - 32), &raw),
        ("leftover bytes", [with(34, 27), hex("010203")].concat(), &raw),
        ("more Data than there is", with(34, 9000), &raw),
        ("more frames than there are", with(40, 9000), &raw),
        ("a chunk that is declared 4 bytes too long", with(16, 14), &raw),
        ("ADPCM that states 16 bits", adpcm("10"), &decoded),
        ("ADPCM that states 4 bits", adpcm("04"), &decoded),
        (
            "a stray last sample, which is kept",
            sound("", 2, "08 01 0000", &hex("80 00")),
            &hex("0000 0080"),
        ),
        ("16 bits, big-endian", sound("", 2, "10 01 0000", &hex("0102 fffe")), &hex("0201 feff")),
    ];
    let sandbox = Sandbox::new();
    sandbox.mount_archive(
        &(0..).zip(&cases).map(|(id, case)| (b"tWAV", id, case.1.clone())).collect::<Vec<_>>(),
    );
    for (id, (case, _, expected)) in cases.iter().enumerate() {
        assert_eq!(&pcm(&sandbox, &format!("mnt/tWAV/{id}.wav")), *expected, "{case}");
    }
    sandbox.sh(
        "relicfs verify a.mhk; sox -D mnt/tWAV/5.wav new.wav reverse; cp new.wav mnt/tWAV/5.wav",
    );
    assert_eq!(sandbox.extracted("tWAV", 5), sound(CUE, 4, "08 01 0000", &hex("00 80 ff 80")));
}

#[test]
fn loops_and_cues_are_shown_and_saved() {
    let sandbox = Sandbox::new();
    let marked = sound(CUE, 4, "08 01 0000 ffff 00000001 00000003", &hex("80 ff 80 00"));
    let resources = [
        (b"MSND", 1, marked.clone()),
        (b"MSND", 2, sound("", 2, "08 01 0000", &[1, 2])),
        (b"MSND", 3, sound("4a554e4b 00000000", 2, "08 01", &[1, 2])),
    ];
    sandbox.mount_damaged_archive(&resources, &["MSND/3.bin"]);
    assert_eq!(loop_of(&sandbox.read("mnt/MSND/1.wav")), Some([1, 3]));
    assert_eq!(
        sandbox.sh(
            "ffprobe -v error -show_entries chapter=start:chapter_tags -of csv=p=0 mnt/MSND/1.wav"
        ),
        "2,go"
    );
    sandbox.sh("cp mnt/MSND/{1,2}.wav; test -e mnt/MSND/3.bin");
    assert_eq!(sandbox.extracted("MSND", 2), marked);
}

#[test]
fn a_riff_sound_stays_riff_and_mpeg_frames_are_served_untouched() {
    let sandbox = Sandbox::new();
    sandbox.sh("ffmpeg -v error -f lavfi -i sine=d=9:r=22050 -b:a 64k tone.mp2 -t 1 tone.wav; sox -n -r 44100 -c 2 new.wav synth 0.5 sine 200");
    let (mp2, riff) = (sandbox.read("tone.mp2"), sandbox.read("tone.wav"));
    let cut = [&mp2[..], &mp2[..100]].concat();
    let resources = [
        (b"tWAV", 1, sound("", 198_450, "10 01 0002", &cut)),
        (b"tWAV", 2, sound("", 9, "10 01 0002", &[9; 900])),
        (b"MSND", 3, riff.clone()),
    ];
    sandbox.mount_damaged_archive(&resources, &["tWAV/2.bin"]);
    assert_eq!((sandbox.read("mnt/tWAV/1.mp2"), sandbox.read("mnt/MSND/3.wav")), (mp2, riff));
    assert_eq!(pcm(&sandbox, "mnt/tWAV/1.mp2"), pcm(&sandbox, "tone.mp2"));
    assert_eq!(sandbox.sh("cd mnt/tWAV; stat -c '%n %a' *"), "1.mp2 444\n2.bin 644");
    sandbox.sh("cp new.wav mnt/MSND/3.wav");
    sandbox.write("stored.wav", sandbox.extracted("MSND", 3));
    assert_eq!(
        sandbox.sh("for field in r c s; do soxi -$field stored.wav; done"),
        "22050\n1\n11025"
    );
}

#[test]
fn a_loose_sound_or_tune_is_a_folder_and_an_older_container_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("game/bell.mhk", sound("", 4, "08 01 0000", &hex("80 ff 80 00")));
    sandbox.write("game/page", hex("00000006 0010 0000"));
    sandbox.write(
        "game/dos.dat",
        hex("06010000 0200").into_iter().chain([0; 258]).collect::<Vec<_>>(),
    );
    assert_eq!(sandbox.sh("relicfs mount game/bell.mhk mnt; ls mnt"), "bell.wav");
    assert_eq!(sandbox.sh("sox -D mnt/bell.wav new.wav reverse; cp new.wav mnt/bell.wav; relicfs diff game/bell.mhk"), "bell.wav");
    assert!(sandbox.read("game/bell.mhk").ends_with(&hex("00 80 ff 80")));
    sandbox.sh("relicfs revert game/bell.mhk; cmp game/bell.mhk{,.orig}; relicfs ls game | fails grep -e page -e dos
        relicfs mount --raw game/MUSIC.MHK raw; cp raw/tMID/30000.bin tune; relicfs extract tune one; relicfs extract game/MUSIC.MHK all; cmp one/tune.mid all/tMID/30000.mid");
    assert_eq!(sandbox.sh("relicfs extract game loose bell.mhk; ls loose/bell.mhk"), "bell.wav");
    sandbox.expect(
        "relicfs mount game/page other",
        1,
        &["early Living Books archive for the Macintosh"],
    );
    sandbox.expect("relicfs ls game/dos.dat", 1, &["Carmen Sandiego"]);
}
