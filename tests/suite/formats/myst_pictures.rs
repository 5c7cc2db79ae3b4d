//! Tests Myst's bitmaps, Apple's pictures and the cursors, with ImageMagick as the judge.

use crate::support::Sandbox;
use crate::support::archives::hex;
use crate::support::stored::pictures::{color_cursor, draw_jpeg, pict, plain_cursor, wdib};
use crate::support::tools::output_of;

/// Where a BMP states its bits for each pixel.
const BMP_DEPTH_OFFSET: usize = 28;

/// Decompresses a `WDIB`. It panics at what ScummVM may get wrong, which is a copy from before the
/// start, or from over 958 bytes back.
fn bmp_in(wdib: &[u8]) -> Vec<u8> {
    let len = u32::from_le_bytes(wdib[..4].try_into().unwrap()) as usize;
    let mut input = wdib[4..].iter();
    let mut next_byte = || usize::from(*input.next().unwrap());
    let mut bmp = Vec::new();
    // A bit above the eight flags marks their end.
    let mut flags = 1;
    while bmp.len() < len {
        if flags == 1 {
            flags = next_byte() | 0x100;
        }
        if flags & 1 == 1 {
            bmp.push(next_byte() as u8);
        } else {
            let word = next_byte() << 8 | next_byte();
            let distance = (bmp.len() + 958).wrapping_sub(word) % 1024;
            assert!((1..=958).contains(&distance));
            for _ in 0..(word >> 10) + 3 {
                bmp.push(bmp[bmp.len() - distance]);
            }
        }
        flags >>= 1;
    }
    bmp
}

/// Returns the BMP in a `WDIB` that is not compressed. ScummVM counts the offset of its pixels from
/// the start of the resource, which is 4 bytes before the BMP.
fn plain_bmp_in(wdib: &[u8]) -> Vec<u8> {
    let mut bmp = wdib[4..].to_vec();
    let offset = u32::from_le_bytes(bmp[10..14].try_into().unwrap());
    bmp[10..14].copy_from_slice(&(offset - 4).to_le_bytes());
    bmp
}

/// Mounts `8.bmp` and `24.bmp` in each way that Myst stores them. `WDIB/3` is not compressed, and
/// `WDIB/4` is cut short.
fn mount_bitmaps() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.sh("convert rose: -colors 100 -compress none BMP3:8.bmp");
    sandbox.sh("convert rose: BMP3:24.bmp");
    let indexed = sandbox.read("8.bmp");
    let resources = [
        (b"WDIB", 1, wdib(&indexed)),
        (b"WDIB", 2, wdib(&sandbox.read("24.bmp"))),
        (b"WDIB", 3, [&[0; 4], &indexed[..]].concat()),
        (b"WDIB", 4, wdib(&indexed[..2000])),
        (b"PICT", 5, wdib(&indexed)),
    ];
    sandbox.mount_damaged_archive(&resources, &["WDIB/4.bin"]);
    sandbox
}

#[test]
fn a_wdib_shows_its_bmp_and_saving_that_is_no_edit() {
    let sandbox = mount_bitmaps();
    assert!(sandbox.exists("mnt/WDIB/4.bin"));
    sandbox.assert_alike("mnt/WDIB/1.png", "8.bmp");
    sandbox.assert_alike("mnt/WDIB/2.png", "24.bmp");
    sandbox.assert_alike("mnt/WDIB/3.png", "8.bmp");
    sandbox.assert_alike("mnt/PICT/5.png", "8.bmp");

    sandbox.sh("convert 8.bmp mnt/WDIB/1.png");
    sandbox.sh("convert 24.bmp mnt/WDIB/2.png");
    assert!(!sandbox.exists("a.mhk.orig"));
}

#[test]
fn a_saved_or_added_wdib_holds_a_bmp_that_imagemagick_reads() {
    let sandbox = mount_bitmaps();
    sandbox.sh("convert logo: -resize 33x -colors 250 PNG24:8.png");
    sandbox.sh("convert logo: -resize 33x PNG24:24.png");
    for (tag, id, bits, is_compressed) in [
        ("WDIB", 1, 8, true),
        ("WDIB", 2, 24, true),
        ("WDIB", 3, 8, false),
        ("PICT", 5, 8, true),
        // An archive that has a `PICT` is of the Masterpiece Edition.
        ("WDIB", 9, 24, true),
    ] {
        let picture = format!("{bits}.png");
        sandbox.save(&format!("{tag}/{id}.png"), &picture);
        let stored = sandbox.extracted(tag, id);
        let bmp = if is_compressed { bmp_in(&stored) } else { plain_bmp_in(&stored) };
        assert_eq!(bmp[BMP_DEPTH_OFFSET], bits);
        sandbox.write("stored.bmp", bmp);
        sandbox.assert_alike("stored.bmp", &picture);
    }
}

#[test]
fn a_pict_of_one_jpeg_is_that_jpeg() {
    let jpeg = output_of("convert rose: jpg:-");
    let fallback_for_old_macs = hex("0028 00000000 02 6869 00  0098 1234");
    let sandbox = Sandbox::empty();
    sandbox.mount_archive(&[
        (b"PICT", 1, pict(&[draw_jpeg(&jpeg), fallback_for_old_macs].concat())),
        (b"PICT", 2, pict(&draw_jpeg(&jpeg).repeat(2))),
        (b"PICT", 3, pict(&hex("009a 0000"))),
    ]);
    let modes = sandbox.sh("stat -c '%n %a' mnt/PICT/*").lines();
    assert_eq!(modes, ["mnt/PICT/1.jpg 644", "mnt/PICT/2.bin 644", "mnt/PICT/3.bin 644"]);
    assert_eq!(sandbox.read("mnt/PICT/1.jpg"), jpeg);
    let identified = sandbox.sh("identify -regard-warnings -format '%m %wx%h' mnt/PICT/1.jpg");
    assert_eq!(identified.stdout(), "JPEG 70x46");

    sandbox.sh("convert logo: new.jpg");
    sandbox.save("PICT/1.jpg", "new.jpg");
    sandbox.assert_same("mnt/PICT/1.jpg", "new.jpg");
    sandbox.relicfs("status mnt").assert_says("the size changed from 70x46 to 640x480");
}

#[test]
fn a_cursor_in_colour_is_shown_through_its_mask_and_is_read_only() {
    let sandbox = Sandbox::empty();
    sandbox.mount_archive(&[(b"tCUR", 1, plain_cursor()), (b"tCUR", 2, color_cursor())]);
    assert_eq!(sandbox.sh("stat -c %a mnt/tCUR/*.png").lines(), ["644", "444"]);
    assert_eq!(sandbox.pixels_of("mnt/tCUR/2.png")[..12], hex("112233ff ff0000ff 00000000"));
}
