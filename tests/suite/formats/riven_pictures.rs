//! Tests the pictures that have their own colours, with ImageMagick as the judge.

use crate::support::Sandbox;
use crate::support::archives::{front, hex};
use crate::support::stored::pictures::{own_palette, riven_colors, riven_picture};

/// Mounts a compressed picture, an uncompressed one with flags in its width, one of 24 bits, and one
/// of 16 bits, as `tBMP/1` to `tBMP/4`.
fn mount_one_of_each_form() -> Sandbox {
    let uncompressed = [hex("c001 0001 0004 000a"), own_palette(&riven_colors()), hex("05000000")];
    let sandbox = Sandbox::empty();
    sandbox.mount_archive(&[
        (b"tBMP", 1, riven_picture()),
        (b"tBMP", 2, uncompressed.concat()),
        (b"tBMP", 3, hex("0001 0002 0004 0004  01020300 04050600")),
        (b"tBMP", 4, hex("0001 0001 0004 0003  01020304")),
    ]);
    sandbox
}

#[test]
fn each_form_shows_its_own_colours() {
    let sandbox = mount_one_of_each_form();
    let rgb_of = |id: u16| sandbox.sh(&format!("convert mnt/tBMP/{id}.png -depth 8 rgb:-")).bytes();
    assert_eq!(rgb_of(1), hex("01fe07 02fd07 03fc07  04fb07 01fe07 04fb07"));
    assert_eq!(rgb_of(2), hex("05fa07"));
    assert_eq!(rgb_of(3), hex("030201 060504"));
}

#[test]
fn a_picture_of_16_bits_stays_a_bin_and_the_status_says_why() {
    let sandbox = mount_one_of_each_form();
    assert_eq!(sandbox.names_in("mnt/tBMP"), ["1.png", "2.png", "3.png", "4.bin"]);
    sandbox.relicfs("status mnt").assert_says("format 0x0003 is not converted");
}

#[test]
fn the_same_pixels_in_another_png_are_no_edit() {
    let sandbox = mount_one_of_each_form();
    for id in [1, 2, 3] {
        sandbox.sh(&format!("convert mnt/tBMP/{id}.png PNG32:mnt/tBMP/{id}.png"));
        sandbox.sh(&format!("optipng -quiet mnt/tBMP/{id}.png"));
    }
    assert!(!sandbox.exists("a.mhk.orig"));
}

#[test]
fn a_new_picture_is_stored_in_the_form_of_the_old_one() {
    let sandbox = mount_one_of_each_form();
    sandbox.sh("convert rose: -colors 256 PNG8:indexed.png");
    sandbox.sh("convert rose: -flip -colors 200 PNG24:few.png");
    sandbox.sh("convert rose: PNG24:many.png");
    for (id, file, header) in [
        (1, "indexed.png", "0046 002e 0048 040a"),
        (1, "few.png", "0046 002e 0048 040a"),
        (2, "few.png", "c046 002e 0048 000a"),
        (3, "many.png", "0046 002e 00d4 0004"),
    ] {
        sandbox.save(&format!("tBMP/{id}.png"), file);
        sandbox.assert_alike(file, &format!("mnt/tBMP/{id}.png"));
        assert_eq!(sandbox.extracted("tBMP", id)[..8], hex(header));
    }
    sandbox.relicfs("verify a.mhk");
}

#[test]
fn more_than_256_colours_get_a_new_palette_and_a_warning() {
    let sandbox = mount_one_of_each_form();
    let stored_palette = || sandbox.extracted("tBMP", 1)[8..780].to_vec();
    sandbox.sh("convert rose: -flip -colors 200 PNG24:mnt/tBMP/1.png");
    let old_palette = stored_palette();

    sandbox.sh("convert rose: PNG24:many.png");
    sandbox.save("tBMP/1.png", "many.png");
    sandbox.relicfs("status mnt").assert_says("beyond the 256 that its palette can hold");
    assert_ne!(stored_palette(), old_palette);
    sandbox.relicfs("verify a.mhk");
}

#[test]
fn a_tbmh_is_a_folder_of_images_and_keeps_its_header() {
    let bank_starting_with = |pixels: &str| {
        let header = hex("0002 1234 5678 0012  00000010 0000001a");
        let first = hex(&format!("0002 0001 0002 0002 {pixels}"));
        let second = hex("0001 0001 0002 0002 0300");
        [header, first, second].concat()
    };
    let no_bank = hex("0001 0001 0002 0002 0300");
    let resources = [(b"tBMH", 1, bank_starting_with("0102")), (b"tBMH", 2, no_bank)];
    let sandbox = Sandbox::empty();
    sandbox.mount_damaged_archive(&resources, &["tBMH/2.bin"]);
    assert_eq!(sandbox.files_under("mnt/tBMH"), ["1/0001.png", "1/0002.png", "2.bin"]);

    sandbox.sh("mogrify -flop mnt/tBMH/1/0001.png");
    assert_eq!(sandbox.extracted("tBMH", 1), bank_starting_with("0201"));
}

/// Returns the most memory that a process has ever held, in KiB.
fn peak_memory(process: u64) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with("VmHWM:")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}

#[test]
fn editing_a_picture_of_a_500_mb_archive_takes_little_memory() {
    const CACHE_MIB: u64 = 16;
    const OVERHEAD_MIB: u64 = 64;
    let mut sizes = vec![(b"tBMP", 1, riven_picture().len())];
    sizes.extend((0..5).map(|id| (b"JUNK", id, 100_000_000)));
    let sandbox = Sandbox::empty();
    sandbox.write("a.mhk", [front(&sizes), riven_picture()].concat());
    sandbox.sh("truncate -s +500000000 a.mhk");
    sandbox.relicfs(&format!("mount a.mhk mnt --cache-size {CACHE_MIB}M --no-backup"));

    sandbox.sh("convert logo: PNG8:mnt/tBMP/1.png");
    sandbox.sh("ls -lR mnt");
    assert!(sandbox.size_of("a.mhk") > 500_005_000);
    let peak = peak_memory(sandbox.daemon());
    assert!(peak < (CACHE_MIB + OVERHEAD_MIB) * 1024, "{peak} KiB");
    sandbox.assert_alike("logo:", "mnt/tBMP/1.png");
}
