//! Tests the sounds of Riven, Myst and the other games, with FFmpeg as the judge.

use crate::support::answers::loop_of;
use crate::support::archives::{hex, long};
use crate::support::stored::sounds::{CUE, sound};
use crate::support::tools::{cues_of, levels, made_by_ffmpeg, samples_by_ffmpeg};
use crate::support::{Sandbox, data};

/// Returns the samples that FFmpeg decodes from one of the sandbox's files.
#[track_caller]
fn samples_of(sandbox: &Sandbox, file: &str) -> Vec<u8> {
    sandbox.sh(&format!("ffmpeg -v error -i {file} -f s16le -")).bytes()
}

/// Has FFmpeg decode ADPCM. Its KVAG files hold just such codes, and it follows the reference rule.
#[track_caller]
fn decode_adpcm(codes: &[u8], channels: u8) -> Vec<u8> {
    let mut kvag = b"KVAG".to_vec();
    kvag.extend((codes.len() as u32).to_le_bytes());
    kvag.extend(22_050u32.to_le_bytes());
    kvag.extend([channels - 1, 0]);
    kvag.extend(codes);
    samples_by_ffmpeg(&kvag, "s16le")
}

/// Checks that ADPCM with this many channels is read, replaced and added as FFmpeg hears it.
fn check_adpcm(channels: u8) {
    // Bursts of large steps come between runs of small ones.
    let mut random = fastrand::Rng::with_seed(7);
    let mut codes = Vec::new();
    for n in 0..4000 {
        let mask = if n % 500 < 100 { 0xff } else { 0xbb };
        codes.push(random.u8(..) & mask);
    }
    // The `ADPC` chunk is a table of the decoder's states. This one has a row for frame 100.
    let states = "00000000".repeat(channels.into());
    let table = format!("41445043 {:08x} 0001 000{channels} 00000064 {states}", 8 + 4 * channels);
    let frames = 2 * codes.len() / usize::from(channels);
    let fields = format!("10 0{channels} 0001");
    let sandbox = Sandbox::empty();
    sandbox.mount_archive(&[(b"tWAV", 1, sound(&table, frames, &fields, &codes))]);
    assert_eq!(samples_of(&sandbox, "mnt/tWAV/1.wav"), decode_adpcm(&codes, channels));

    let tones = "synth 0.2 sine 300 sine 500 vol 0.5";
    sandbox.sh(&format!("sox -D -n -r 22050 -b 16 -c {channels} new.wav {tones}"));
    sandbox.save("tWAV/1.wav", "new.wav");
    sandbox.save("tWAV/2.wav", "new.wav");
    sandbox.relicfs("status mnt").assert_says("ADPCM, which lost some detail");

    // The codes end the resource, but for padding to an even length.
    let wanted = levels(&samples_of(&sandbox, "new.wav"));
    let stored = sandbox.extracted("tWAV", 1);
    let codes_len = wanted.len() / 2;
    let codes_start = stored.len() - codes_len.next_multiple_of(2);
    let heard = decode_adpcm(&stored[codes_start..][..codes_len], channels);
    assert_eq!(samples_of(&sandbox, "mnt/tWAV/1.wav"), heard);
    assert_eq!(samples_of(&sandbox, "mnt/tWAV/2.wav"), heard);

    // The encoder takes some samples to find its step size.
    let heard = levels(&heard);
    for n in 100..wanted.len() {
        assert!(heard[n].abs_diff(wanted[n]) < 500, "sample {n}");
    }
    let level_in_table = &stored[28..30];
    assert_eq!(level_in_table, heard[99 * usize::from(channels)].to_be_bytes());
}

#[test]
fn mono_adpcm_decodes_and_encodes_as_ffmpeg_hears_it() {
    check_adpcm(1);
}

#[test]
fn stereo_adpcm_decodes_and_encodes_as_ffmpeg_hears_it() {
    check_adpcm(2);
}

#[test]
fn unreliable_lengths_give_the_same_samples() {
    const OUTER_LENGTH: usize = 4;
    const CUE_LENGTH: usize = 16;
    const DATA_LENGTH: usize = 34;
    const FRAME_COUNT: usize = 40;
    let clean = sound(CUE, 4, "08 01", &hex("80 ff 80 00"));
    let with = |at: usize, value: usize| [&clean[..at], &long(value), &clean[at + 4..]].concat();
    let adpcm = |bits: &str| sound("", 6, &format!("{bits} 01 0001"), &hex("77 3b 0f"));
    let clean_samples = "0000 007f 0000 0080";
    let adpcm_samples = "0b00 2900 4600 2d00 3000 0200";
    let cases = [
        ("a Data length that counts its own header", with(DATA_LENGTH, 32), clean_samples),
        ("an outer length that is too small", with(OUTER_LENGTH, clean.len() - 32), clean_samples),
        ("leftover bytes", [with(DATA_LENGTH, 27), hex("010203")].concat(), clean_samples),
        ("more Data than there is", with(DATA_LENGTH, 9000), clean_samples),
        ("more frames than there are", with(FRAME_COUNT, 9000), clean_samples),
        ("a chunk that is declared 4 bytes too long", with(CUE_LENGTH, 14), clean_samples),
        ("ADPCM that states 16 bits", adpcm("10"), adpcm_samples),
        ("ADPCM that states 4 bits", adpcm("04"), adpcm_samples),
        ("a stray last sample, which is kept", sound("", 2, "08 01", &hex("80 00")), "0000 0080"),
        ("16 bits, big-endian", sound("", 2, "10 01", &hex("0102 fffe")), "0201 feff"),
    ];
    let mut resources = Vec::new();
    for (id, (_, stored, _)) in (0..).zip(&cases) {
        resources.push((b"tWAV", id, stored.clone()));
    }
    let sandbox = Sandbox::empty();
    sandbox.mount_archive(&resources);
    for (id, (case, _, expected)) in cases.iter().enumerate() {
        assert_eq!(samples_of(&sandbox, &format!("mnt/tWAV/{id}.wav")), hex(expected), "{case}");
    }
    sandbox.relicfs("verify a.mhk");

    // A save mends the length of the cues.
    sandbox.sh("sox -D mnt/tWAV/5.wav reversed.wav reverse");
    sandbox.save("tWAV/5.wav", "reversed.wav");
    assert_eq!(sandbox.extracted("tWAV", 5), sound(CUE, 4, "08 01", &hex("00 80 ff 80")));
}

#[test]
fn loops_and_cues_are_shown_and_saved() {
    let marked = sound(CUE, 4, "08 01 0000 ffff 00000001 00000003", &hex("80 ff 80 00"));
    let unknown_chunk = "4a554e4b 00000000";
    let resources = [
        (b"MSND", 1, marked.clone()),
        (b"MSND", 2, sound("", 2, "08 01", &[1, 2])),
        (b"MSND", 3, sound(unknown_chunk, 2, "08 01", &[1, 2])),
    ];
    let sandbox = Sandbox::empty();
    sandbox.mount_damaged_archive(&resources, &["MSND/3.bin"]);
    let wav = sandbox.read("mnt/MSND/1.wav");
    assert_eq!(loop_of(&wav), Some([1, 3]));
    assert_eq!(cues_of(&wav), "2,go");

    sandbox.save("MSND/2.wav", "mnt/MSND/1.wav");
    assert_eq!(sandbox.extracted("MSND", 2), marked);
    assert!(sandbox.exists("mnt/MSND/3.bin"));
}

#[test]
fn whole_mpeg_frames_are_served_untouched_and_read_only() {
    let mp2 = made_by_ffmpeg("-f lavfi -i sine=d=9:r=22050 -b:a 64k -f mp2");
    let with_part_of_a_frame = [&mp2[..], &mp2[..100]].concat();
    let resources = [
        (b"tWAV", 1, sound("", 9 * 22_050, "10 01 0002", &with_part_of_a_frame)),
        (b"tWAV", 2, sound("", 9, "10 01 0002", &[9; 900])),
    ];
    let sandbox = Sandbox::empty();
    sandbox.mount_damaged_archive(&resources, &["tWAV/2.bin"]);
    assert!(sandbox.read("mnt/tWAV/1.mp2") == mp2);
    assert!(samples_of(&sandbox, "mnt/tWAV/1.mp2") == samples_by_ffmpeg(&mp2, "s16le"));
    let modes = sandbox.sh("stat -c '%n %a' mnt/tWAV/*").lines();
    assert_eq!(modes, ["mnt/tWAV/1.mp2 444", "mnt/tWAV/2.bin 644"]);
}

#[test]
fn a_riff_sound_stays_riff_and_keeps_its_format() {
    let riff = made_by_ffmpeg("-f lavfi -i sine=d=1:r=22050 -f wav");
    let sandbox = Sandbox::empty();
    sandbox.mount_archive(&[(b"MSND", 3, riff.clone())]);
    assert!(sandbox.read("mnt/MSND/3.wav") == riff);

    sandbox.sh("sox -n -r 44100 -c 2 new.wav synth 0.5 sine 200");
    sandbox.save("MSND/3.wav", "new.wav");
    sandbox.write("stored.wav", sandbox.extracted("MSND", 3));
    assert_eq!(sandbox.sh("soxi -r stored.wav").stdout(), "22050");
    assert_eq!(sandbox.sh("soxi -c stored.wav").stdout(), "1");
    assert_eq!(sandbox.sh("soxi -s stored.wav").stdout(), "11025");
}

#[test]
fn a_loose_sound_is_a_folder_with_one_wav() {
    let sandbox = Sandbox::empty();
    sandbox.write("game/bell.mhk", sound("", 4, "08 01", &hex("80 ff 80 00")));
    sandbox.relicfs("mount game/bell.mhk mnt");
    assert_eq!(sandbox.names_in("mnt"), ["bell.wav"]);

    sandbox.sh("sox -D mnt/bell.wav reversed.wav reverse");
    sandbox.save("bell.wav", "reversed.wav");
    assert_eq!(sandbox.relicfs("diff game/bell.mhk").lines(), ["bell.wav"]);
    assert!(sandbox.read("game/bell.mhk").ends_with(&hex("00 80 ff 80")));

    sandbox.relicfs("revert game/bell.mhk");
    sandbox.assert_same("game/bell.mhk", "game/bell.mhk.orig");
    sandbox.relicfs("extract game out bell.mhk");
    assert_eq!(sandbox.names_in("out/bell.mhk"), ["bell.wav"]);
}

#[test]
fn a_loose_tune_gives_the_midi_file_that_it_gives_in_an_archive() {
    let sandbox = Sandbox::empty();
    sandbox.write("a.mhk", data("game/MUSIC.MHK"));
    sandbox.write("tune", sandbox.extracted("tMID", 30000));
    sandbox.relicfs("extract tune loose");
    sandbox.relicfs("extract a.mhk archived");
    sandbox.assert_same("loose/tune.mid", "archived/tMID/30000.mid");
}
