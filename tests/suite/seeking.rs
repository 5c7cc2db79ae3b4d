//! Long movies, read in any order. These count work, and never time it.

use crate::answers::frame_digests;
use crate::sandbox::{Sandbox, project};

const FRAMES: u64 = 600;

/// With `long.smk`, a test movie's packets over and over.
fn with_long_movie(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let program = format!(
        "from benchmarks.inputs import *; lengthen(Path('$DATA/movies/{name}'), {FRAMES}, Path('long.smk'))"
    );
    sandbox.sh(&format!("PYTHONPATH={} python3 -Bc \"{program}\"", project("scripts").display()));
    sandbox
}

fn frames_decoded(sandbox: &Sandbox) -> u64 {
    sandbox.status()["frames_decoded"].as_u64().unwrap()
}

#[test]
fn every_order_gives_ffmpegs_frames_for_a_bounded_amount_of_decoding() {
    for (name, cache) in [("version4.SMK", "500K"), ("1.zrb", "8M")] {
        let sandbox = with_long_movie(name);
        let expected = frame_digests(&sandbox, "long.smk");
        for (order, most_each) in [("cat", 1), ("tac", 5), ("shuf --random-source=long.smk", 20)] {
            sandbox.sh(&format!("relicfs mount long.smk mnt --cache-size {cache}; ls mnt/frames/* | {order} > order; xargs cat < order > all"));
            let wanted = sandbox.sh("cat order");
            let wanted =
                wanted.lines().map(|path| expected[path[11..16].parse::<usize>().unwrap()].clone());
            assert!(
                frame_digests(&sandbox, "all") == wanted.collect::<Vec<_>>(),
                "{name}, {order}"
            );
            let (decoded, status) = (frames_decoded(&sandbox), sandbox.status());
            assert!((FRAMES..=most_each * FRAMES).contains(&decoded), "{name}, {order}: {decoded}");
            assert!(status["cache_bytes"].as_u64() <= status["cache_size"].as_u64());
            sandbox.sh("relicfs unmount mnt");
        }
    }
}

#[test]
fn a_late_frame_is_built_alone_and_a_movie_played_through_leaves_checkpoints() {
    let sandbox = with_long_movie("1.zrb");
    let expected = frame_digests(&sandbox, "long.smk");
    sandbox.sh("relicfs mount long.smk mnt --cache-size 16M");
    assert_eq!(frame_digests(&sandbox, "mnt/frames/00590.png"), expected[590..591]);
    assert_eq!(frames_decoded(&sandbox), 1);

    sandbox.sh("cat mnt/frames/* > /dev/null");
    let before = frames_decoded(&sandbox);
    assert_eq!(frame_digests(&sandbox, "mnt/frames/00107.png"), expected[107..108]);
    assert!(frames_decoded(&sandbox) - before < 12);
}

#[test]
fn a_frame_can_be_mapped_shared() {
    let sandbox = with_long_movie("1.zrb");
    let program = "import mmap, sys; sys.stdout.buffer.write(mmap.mmap(0, 0, mmap.MAP_SHARED, mmap.PROT_READ))";
    sandbox.sh(&format!(
        "relicfs mount long.smk mnt; P=mnt/frames/00005.png; python3 -c '{program}' < $P | cmp - $P"
    ));
}
