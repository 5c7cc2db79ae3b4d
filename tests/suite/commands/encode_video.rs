//! Makes movies from videos as cameras, browsers and editors save them. FFmpeg decodes each movie,
//! and its pictures and sound must come at the moments, and in the colours, that a player shows.

use crate::support::Sandbox;

/// This is black, but for a white flash from 20 s to 20.5 s.
const FLASH: &str =
    "color=black:64x48:r=25:d=22,drawbox=c=white:t=fill:enable='between(t,20,20.49)'";
/// This starts late, and is silent but for a beep during the flash.
const BEEP: &str = "aevalsrc='between(t,20,20.5)*sin(2000*t)':d=22:s=44100,atrim=start=0.6";

/// Returns the average colour of a movie in each hundredth of a second.
fn colors(sandbox: &Sandbox, movie: &str) -> Vec<[u8; 3]> {
    let filters = "fps=100,format=rgb24,scale=1:1:flags=area";
    let pixels = sandbox.sh(&format!("ffmpeg -v error -i {movie} -vf {filters} -f rawvideo -"));
    pixels.bytes().as_chunks().0.to_vec()
}

#[track_caller]
fn assert_near(found: [u8; 3], expected: [u8; 3]) {
    let is_near = found.iter().zip(expected).all(|(found, wanted)| found.abs_diff(wanted) <= 8);
    assert!(is_near, "{found:?} is not near {expected:?}");
}

/// Checks that a movie has its flash and its beep at this many hundredths of a second.
#[track_caller]
fn assert_flash_and_beep_at(sandbox: &Sandbox, movie: &str, expected: usize) {
    let flash = colors(sandbox, movie).iter().position(|color| color[0] > 160).unwrap();
    let sound = sandbox.sh(&format!("ffmpeg -v error -i {movie} -ac 1 -ar 8000 -f u8 -")).bytes();
    let beep = sound.iter().position(|&level| level > 160).unwrap() / 80;
    assert!(flash.abs_diff(expected) <= 5, "the flash of {movie} is at {flash}");
    assert!(beep.abs_diff(expected) <= 5, "the beep of {movie} is at {beep}");
}

#[test]
fn pictures_and_sound_stay_in_step_whole_and_trimmed() {
    let sandbox = Sandbox::empty();
    let old = "-f lavfi -i color=s=32x24:r=25:d=1 -f lavfi -i sine=d=1 -c:v cinepak -c:a pcm_s16be";
    sandbox.sh(&format!("ffmpeg -v error {old} old.mov"));
    for video in ["in.mpg", "in.ts", "in.mkv"] {
        let inputs = format!("-f lavfi -i \"{FLASH}\" -f lavfi -i \"{BEEP}\"");
        sandbox.sh(&format!("ffmpeg -v error {inputs} -g 100 -copyts {video}"));
        sandbox.relicfs(&format!("encode-movie {video} {video}.smk"));
        assert_flash_and_beep_at(&sandbox, &format!("{video}.smk"), 2000);
        sandbox.relicfs(&format!("encode-movie {video} {video}-cut.smk --start 19 --end 21"));
        assert_flash_and_beep_at(&sandbox, &format!("{video}-cut.smk"), 100);
        sandbox.relicfs(&format!("encode-movie {video} {video}.mov --like old.mov --start 14"));
        assert_flash_and_beep_at(&sandbox, &format!("{video}.mov"), 600);
    }
}

#[test]
fn an_animation_keeps_each_pictures_time_whole_and_trimmed() {
    let sandbox = Sandbox::empty();
    let frames = "-delay 20 xc:#280000 -delay 90 xc:#780000 -delay 40 xc:#c80000";
    sandbox.sh(&format!("convert -size 16x16 {frames} a.gif"));
    let same_delays = "-fps_mode passthrough -enc_time_base 1/100 -final_delay 0.4";
    sandbox.sh(&format!("ffmpeg -v error -i a.gif {same_delays} -f apng a.png"));
    for name in ["a.png", "a.gif"] {
        sandbox.relicfs(&format!("encode-movie {name} {name}.smk")).assert_silent();
        let whole = colors(&sandbox, &format!("{name}.smk"));
        assert_eq!(whole.len(), 150, "{name}");
        for (time, red) in [(19, 40), (20, 120), (109, 120), (110, 200)] {
            assert_near(whole[time], [red, 0, 0]);
        }

        sandbox.relicfs(&format!("encode-movie {name} {name}-cut.smk --start 0.5 --end 1"));
        let trimmed = colors(&sandbox, &format!("{name}-cut.smk"));
        assert_near(trimmed[0], [120, 0, 0]);
        assert_near(trimmed[49], [120, 0, 0]);
    }
}

#[test]
fn a_variable_rate_gives_an_ordinary_one() {
    let sandbox = Sandbox::empty();
    let input = "-f lavfi -i testsrc2=s=64x48:r=30:d=3";
    let jitter = "-vf \"settb=1/1000,setpts='PTS+random(0)*14'\" -fps_mode passthrough";
    sandbox.sh(&format!("ffmpeg -v error {input} {jitter} -enc_time_base 1/1000 a.ivf"));
    sandbox.sh("ffmpeg -v error -i a.ivf -c copy a.webm");
    sandbox.relicfs("encode-movie a.webm a.smk");
    let frames = sandbox.frame_digests("a.smk").len();
    assert!((90..=180).contains(&frames), "{frames} frames");
    assert!(colors(&sandbox, "a.smk").len().abs_diff(300) <= 5);
}

#[test]
fn transparency_lies_over_black() {
    let sandbox = Sandbox::empty();
    sandbox.sh("convert -size 16x16 xc:#00ff0040 PNG32:a.png");
    sandbox.sh("convert a.png -strip indexed.png");
    sandbox.sh("ffmpeg -v error -loop 1 -i a.png -t 0.2 -c:v qtrle a.mov");
    sandbox.sh("ffmpeg -v error -loop 1 -i a.png -t 0.2 -c:v libvpx-vp9 -pix_fmt yuva420p a.webm");
    for input in ["a.png", "indexed.png", "a.mov", "a.webm"] {
        sandbox.relicfs(&format!("encode-movie {input} {input}.smk"));
        assert_near(colors(&sandbox, &format!("{input}.smk"))[0], [0, 64, 0]);
    }
}

#[test]
fn hdr_and_untagged_hd_keep_their_colours() {
    let sandbox = Sandbox::empty();
    let red = "-f lavfi -i color=0x962828:s=1280x64:r=10:d=0.2,format=gbrp";
    let untagged = "-vf scale=out_color_matrix=bt709,format=yuv420p,setparams=colorspace=unknown";
    sandbox.sh(&format!("ffmpeg -v error {red} {untagged} hd.mp4"));
    sandbox.relicfs("encode-movie hd.mp4 hd.smk").assert_silent();
    assert_near(colors(&sandbox, "hd.smk")[0], [150, 40, 40]);

    for curve in ["smpte2084", "arib-std-b67"] {
        let from = "tin=iec61966-2-1:pin=bt709:min=gbr:rin=full";
        let filters = format!("zscale={from}:t={curve}:p=bt2020:m=bt2020nc:r=limited:npl=203");
        let tags = format!("-color_primaries bt2020 -color_trc {curve} -colorspace bt2020nc");
        let output = format!("-pix_fmt yuv420p10le -c:v ffv1 {curve}.mkv");
        sandbox.sh(&format!("ffmpeg -v error {red} -vf {filters} {tags} {output}"));
        sandbox.relicfs(&format!("encode-movie {curve}.mkv {curve}.smk")).assert_says("HDR");
        assert_near(colors(&sandbox, &format!("{curve}.smk"))[0], [150, 40, 40]);
    }
}

#[test]
fn a_png_may_end_with_a_few_stray_bytes() {
    let sandbox = Sandbox::empty();
    sandbox.sh("convert -size 16x16 xc:blue a.png");
    sandbox.write("a.png", [sandbox.read("a.png"), b"\r\n\0".to_vec()].concat());
    sandbox.relicfs("encode-movie a.png a.smk").assert_silent();
    assert_near(colors(&sandbox, "a.smk")[0], [0, 0, 255]);
}
