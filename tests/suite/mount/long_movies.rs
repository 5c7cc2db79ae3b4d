//! Checks what seeks and saves in long movies cost. These count work, and never time it.

use crate::support::Sandbox;
use crate::support::movies::{HEADER_BYTES, lengthened, packets, word_at};

const FRAMES: usize = 600;

/// Returns a sandbox with `m.smk`, which has a short movie's packets over and over.
fn with_long_movie(name: &str, frames: usize) -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("m.smk", lengthened(name, frames));
    sandbox
}

fn frame_path(number: usize) -> String {
    format!("frames/{number:05}.png")
}

/// Returns FFmpeg's digest of a frame of the mount.
fn read_frame(sandbox: &Sandbox, number: usize) -> String {
    sandbox.frame_digests(&format!("mnt/{}", frame_path(number))).remove(0)
}

/// Reads all the frames forwards, backwards and shuffled, each time on a new mount.
fn assert_any_order_is_right_and_cheap(name: &str, cache_size: &str) {
    let sandbox = with_long_movie(name, FRAMES);
    let digests = sandbox.frame_digests("m.smk");
    let forwards: Vec<usize> = (0..FRAMES).collect();
    let backwards: Vec<usize> = (0..FRAMES).rev().collect();
    let mut shuffled = forwards.clone();
    fastrand::Rng::with_seed(1).shuffle(&mut shuffled);

    for (order, most_per_frame) in [(forwards, 1), (backwards, 5), (shuffled, 20)] {
        sandbox.relicfs(&format!("mount m.smk mnt --cache-size {cache_size}"));
        let paths: Vec<_> = order.iter().map(|&n| format!("mnt/{}", frame_path(n))).collect();
        sandbox.sh(&format!("cat {} > all", paths.join(" ")));
        let expected: Vec<_> = order.iter().map(|&number| digests[number].clone()).collect();
        assert!(sandbox.frame_digests("all") == expected);

        let decoded = sandbox.count("frames_decoded") as usize;
        assert!((FRAMES..=most_per_frame * FRAMES).contains(&decoded), "{decoded}");
        assert!(sandbox.count("cache_bytes") <= sandbox.count("cache_size"));
        sandbox.relicfs("unmount mnt");
    }
}

#[test]
fn small_frames_are_right_and_cheap_in_any_order() {
    assert_any_order_is_right_and_cheap("version4.SMK", "500K");
}

#[test]
fn large_frames_are_right_and_cheap_in_any_order() {
    assert_any_order_is_right_and_cheap("1.zrb", "8M");
}

#[test]
fn a_late_frame_is_built_alone_and_a_movie_played_through_leaves_checkpoints() {
    let sandbox = with_long_movie("1.zrb", FRAMES);
    let expected = sandbox.frame_digests("m.smk");
    sandbox.relicfs("mount m.smk mnt --cache-size 16M");
    assert_eq!(read_frame(&sandbox, 590), expected[590]);
    assert_eq!(sandbox.count("frames_decoded"), 1);

    sandbox.sh("cat mnt/frames/* > /dev/null");
    let before = sandbox.count("frames_decoded");
    assert_eq!(read_frame(&sandbox, 107), expected[107]);
    assert!(sandbox.count("frames_decoded") - before < 12);
}

#[test]
fn checkpoints_stay_close_together_in_a_movie_that_is_long_for_its_cache() {
    // The cache can afford a checkpoint every 400 frames, and the temporary file one every 80.
    let sandbox = with_long_movie("1.zrb", 1200);
    let expected = sandbox.frame_digests("m.smk -frames:v 400");
    sandbox.relicfs("mount m.smk mnt --cache-size 1M");
    sandbox.sh("cat mnt/frames/* > /dev/null");

    let before = sandbox.count("frames_decoded");
    // The first is built backwards. The second is played up to, from the checkpoint before it.
    for number in [390, 380] {
        assert_eq!(read_frame(&sandbox, number), expected[number]);
    }
    let decoded = sandbox.count("frames_decoded") - before;
    assert!(decoded < 100, "{decoded}");
}

/// Saves a frame with a line drawn across it, and keeps a copy in `edits/frames`.
/// Returns how many of the movie's packets that changed.
fn draw_on_frame(sandbox: &Sandbox, number: usize, random: &mut fastrand::Rng) -> usize {
    let frame = frame_path(number);
    let x = random.u8(..20);
    let color = random.choice(["red", "lime", "blue", "yellow", "cyan", "magenta"]).unwrap();
    let paint = format!("+antialias -stroke {color} -draw 'line {x},0 25,15'");
    sandbox.make_folder("edits/frames");
    sandbox.sh(&format!("convert mnt/{frame} {paint} PNG24:edits/{frame}"));

    let before = sandbox.read("m.smk");
    sandbox.save(&frame, &format!("edits/{frame}"));
    let after = sandbox.read("m.smk");
    packets(&before).into_iter().zip(packets(&after)).filter(|(old, new)| old != new).count()
}

/// Saves 15 frames one by one. Most saves must copy the other packets, and the movie must end
/// nearly as small as after one import.
fn assert_single_saves_are_cheap(name: &str) {
    let sandbox = with_long_movie(name, FRAMES);
    sandbox.copy("m.smk", "imported.smk");
    let mut expected = sandbox.frame_digests("m.smk");
    sandbox.relicfs("mount m.smk mnt");
    let mut random = fastrand::Rng::with_seed(13);
    let mut numbers = Vec::new();
    let mut full_rewrites = 0;
    for _ in 0..15 {
        let number = random.usize(..FRAMES);
        numbers.push(number);
        if draw_on_frame(&sandbox, number, &mut random) > 2 {
            full_rewrites += 1;
        }
    }
    assert!(full_rewrites <= 2, "{full_rewrites}");

    numbers.sort();
    numbers.dedup();
    sandbox.sh("cat edits/frames/* > drawn");
    for (number, digest) in numbers.into_iter().zip(sandbox.frame_digests("drawn")) {
        expected[number] = digest;
    }
    assert!(sandbox.frame_digests("m.smk") == expected);

    sandbox.relicfs("import edits imported.smk");
    let saved = sandbox.size_of("m.smk");
    let imported = sandbox.size_of("imported.smk");
    assert!(saved * 100 <= imported * 103, "{saved} against {imported}");
}

#[test]
fn single_saves_are_cheap_in_version_2() {
    assert_single_saves_are_cheap("1.zrb");
}

#[test]
fn single_saves_are_cheap_in_version_4() {
    assert_single_saves_are_cheap("version4.SMK");
}

#[test]
fn a_dub_keeps_the_spare_leaves_and_another_programs_packets_void_them() {
    let sandbox = with_long_movie("1.zrb", FRAMES);
    let mut random = fastrand::Rng::with_seed(1);
    sandbox.relicfs("mount m.smk mnt");
    draw_on_frame(&sandbox, 10, &mut random);
    sandbox.sh("ffmpeg -v error -f lavfi -i sine=d=1 new.wav");
    sandbox.save("soundtrack.wav", "new.wav");
    assert!(draw_on_frame(&sandbox, 20, &mut random) <= 2);
    sandbox.relicfs("unmount mnt");

    // The last packet grows under the same trees. Only coding afresh takes its padding off again.
    let mut foreign = sandbox.read("m.smk");
    let size_offset = HEADER_BYTES + 4 * (FRAMES - 1);
    let padded_size = word_at(&foreign, size_offset) + 400;
    foreign[size_offset..][..4].copy_from_slice(&(padded_size as u32).to_le_bytes());
    foreign.extend([0; 400]);
    sandbox.write("m.smk", &foreign);

    sandbox.relicfs("mount m.smk mnt");
    draw_on_frame(&sandbox, 30, &mut random);
    assert!(word_at(&sandbox.read("m.smk"), size_offset) < padded_size - 200);
}
