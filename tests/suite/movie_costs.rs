//! What saves and seeks in long movies cost. These count work, and never time it.

use crate::answers::frame_digests;
use crate::sandbox::{Sandbox, project};

const FRAMES: usize = 600;

/// With `m.smk`, a test movie's packets over and over, and a copy of it as `old.smk`.
fn with_long_movie(name: &str, frames: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    let program = format!(
        "from benchmarks.inputs import *; lengthen(Path('$DATA/movies/{name}'), {frames}, Path('m.smk'))"
    );
    let scripts = project("scripts");
    sandbox.sh(&format!("PYTHONPATH={} python3 -Bc \"{program}\"", scripts.display()));
    sandbox.sh("cp m.smk old.smk");
    sandbox
}

fn word_at(movie: &[u8], offset: usize) -> usize {
    u32::from_le_bytes(movie[offset..offset + 4].try_into().unwrap()) as usize
}

/// Returns the offset of the first packet in a movie without a ring packet.
fn end_of_trees(movie: &[u8]) -> usize {
    104 + 5 * word_at(movie, 12) + word_at(movie, 52)
}

fn packets(movie: &[u8]) -> Vec<&[u8]> {
    let (mut rest, mut packets) = (&movie[end_of_trees(movie)..], Vec::new());
    for number in 0..word_at(movie, 12) {
        let (packet, after) = rest.split_at(word_at(movie, 104 + 4 * number) & !3);
        packets.push(packet);
        rest = after;
    }
    packets
}

fn count_changed_packets(before: &[u8], after: &[u8]) -> usize {
    packets(before).into_iter().zip(packets(after)).filter(|(old, new)| old != new).count()
}

/// Saves a frame with a line drawn across it, and keeps a copy in `edits/frames`.
fn draw_on_frame(sandbox: &Sandbox, number: usize, rng: &mut fastrand::Rng) {
    let (name, x) = (format!("frames/{number:05}.png"), rng.u8(..20));
    let color = ["red", "lime", "blue", "yellow", "cyan", "magenta"][rng.usize(..6)];
    sandbox.sh(&format!(
        "mkdir -p edits/frames
        convert mnt/{name} +antialias -stroke {color} -draw 'line {x},0 25,15' PNG24:edits/{name}
        cp edits/{name} mnt/{name}"
    ));
}

#[test]
fn single_saves_copy_the_other_packets_and_end_nearly_as_small_as_one_import() {
    for name in ["1.zrb", "version4.SMK"] {
        let (sandbox, mut rng) = (with_long_movie(name, FRAMES), fastrand::Rng::with_seed(13));
        let mut expected = frame_digests(&sandbox, "m.smk");
        sandbox.sh("relicfs mount m.smk mnt");
        let mut full_rewrites = 0;
        for _ in 0..15 {
            let (number, before) = (rng.usize(..FRAMES), sandbox.read("m.smk"));
            draw_on_frame(&sandbox, number, &mut rng);
            expected[number] =
                frame_digests(&sandbox, &format!("edits/frames/{number:05}.png")).remove(0);
            if count_changed_packets(&before, &sandbox.read("m.smk")) > 2 {
                full_rewrites += 1;
            }
        }
        assert!(full_rewrites <= 2, "{name}: {full_rewrites}");
        assert!(frame_digests(&sandbox, "m.smk") == expected, "{name}");
        sandbox.sh("relicfs import edits old.smk");
        let (saved, imported) = (sandbox.read("m.smk").len(), sandbox.read("old.smk").len());
        assert!(saved * 100 <= imported * 103, "{name}: {saved} against {imported}");
    }
}

#[test]
fn a_dub_keeps_the_spare_leaves_and_another_programs_packets_void_them() {
    let (sandbox, mut rng) = (with_long_movie("1.zrb", FRAMES), fastrand::Rng::with_seed(1));
    sandbox.sh("relicfs mount m.smk mnt");
    draw_on_frame(&sandbox, 10, &mut rng);
    sandbox.sh("ffmpeg -v error -f lavfi -i sine=d=1 new.wav; cp new.wav mnt/soundtrack.wav");
    let dubbed = sandbox.read("m.smk");
    draw_on_frame(&sandbox, 20, &mut rng);
    assert!(count_changed_packets(&dubbed, &sandbox.read("m.smk")) <= 2);

    // The last packet grows under the same trees. Only coding afresh takes its padding off again.
    sandbox.sh("relicfs unmount mnt");
    let mut foreign = sandbox.read("m.smk");
    let size_at = 104 + 4 * (FRAMES - 1);
    let size = word_at(&foreign, size_at) as u32 + 400;
    foreign[size_at..size_at + 4].copy_from_slice(&size.to_le_bytes());
    foreign.extend([0; 400]);
    sandbox.write("m.smk", &foreign);
    sandbox.sh("relicfs mount m.smk mnt");
    draw_on_frame(&sandbox, 30, &mut rng);
    assert!(word_at(&sandbox.read("m.smk"), size_at) < size as usize - 200);
}

#[test]
fn a_sound_is_cut_before_it_is_converted() {
    // At the track's rate this sound would be over the limit for a track.
    let sandbox = Sandbox::new();
    sandbox.sh("cp $DATA/movies/1.zrb m.smk; mkdir dub
        ffmpeg -v error -f lavfi -i sine=f=1:r=100:d=60000 dub/soundtrack.wav");
    sandbox.expect("relicfs import dub m.smk", 0, &["lasts 60000.000 s", "so it was cut"]);
    // This one is a sparse file that has more samples than a track can hold.
    sandbox.sh("relicfs extract m.smk out; ffmpeg -v error -f lavfi -i sine=d=1 -c pcm_s24le -f wav - > long.wav
        truncate -s 3500M long.wav");
    let encode = "relicfs encode-movie out/frames new.smk --fps 10 --audio long.wav";
    sandbox.expect(encode, 0, &["the sound was cut"]);
}

#[test]
fn checkpoints_stay_close_together_in_a_movie_that_is_long_for_its_cache() {
    // The cache can afford a checkpoint every 400 frames, and the temporary file one every 80.
    let sandbox = with_long_movie("1.zrb", 1200);
    let expected = frame_digests(&sandbox, "m.smk");
    sandbox.sh("relicfs mount m.smk mnt --cache-size 1M; cat mnt/frames/* > /dev/null");
    let decoded = || sandbox.status()["frames_decoded"].as_u64().unwrap();
    let before = decoded();
    // The first is built backwards. The second is played up to, from the checkpoint before it.
    for number in [390, 380] {
        let found = frame_digests(&sandbox, &format!("mnt/frames/{number:05}.png"));
        assert_eq!(found, expected[number..=number]);
    }
    assert!(decoded() - before < 100, "{}", decoded() - before);
}
