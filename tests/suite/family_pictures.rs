//! The pictures of Riven, Myst and the other games, with ImageMagick as the judge.

use crate::archives::{front, hex, long, words};
use crate::sandbox::Sandbox;

/// Entry n is (n, 255 - n, 7).
fn own_palette() -> Vec<u8> {
    hex("0304 18 ff").into_iter().chain((0..=255).flat_map(|n| [7, 255 - n, n])).collect()
}

pub fn riven_picture() -> Vec<u8> {
    [hex("0003 0002 0004 040a"), own_palette(), hex("00000134  02 01020300  c2 a011 80  0000")]
        .concat()
}

fn pixels(sandbox: &Sandbox, path: &str) -> Vec<u8> {
    sandbox.bytes(&format!("convert {path} -depth 8 rgb:-"))
}

#[test]
fn pictures_with_their_own_colours_read_and_save_in_the_same_form() {
    let sandbox = Sandbox::new();
    sandbox.mount_archive(&[
        (b"tBMP", 1, riven_picture()),
        (b"tBMP", 2, [hex("c001 0001 0004 000a"), own_palette(), hex("05000000")].concat()),
        (b"tBMP", 3, hex("0001 0002 0004 0004  01020300 04050600")),
        (b"tBMP", 4, hex("0001 0001 0004 0003  01020304")),
    ]);
    assert_eq!(
        pixels(&sandbox, "mnt/tBMP/1.png"),
        hex("01fe07 02fd07 03fc07  04fb07 01fe07 04fb07")
    );
    assert_eq!(pixels(&sandbox, "mnt/tBMP/[23].png"), hex("05fa07  030201 060504"));
    sandbox.expect(
        "ls mnt/tBMP; relicfs status mnt",
        0,
        &["4.bin", "format 0x0003 is not converted"],
    );
    sandbox.sh("for n in 1 2 3; do convert mnt/tBMP/$n.png PNG32:mnt/tBMP/$n.png; optipng -quiet mnt/tBMP/$n.png; done; test ! -e a.mhk.orig
        convert rose: -colors 256 PNG8:indexed.png; convert rose: -flip -colors 200 PNG24:few.png; convert rose: PNG24:many.png");

    for (id, file, header) in [
        (1, "indexed.png", "0046 002e 0048 040a"),
        (1, "few.png", "0046 002e 0048 040a"),
        (2, "few.png", "c046 002e 0048 000a"),
        (3, "many.png", "0046 002e 00d4 0004"),
    ] {
        sandbox.sh(&format!("cp {file} mnt/tBMP/{id}.png"));
        sandbox.assert_alike(file, &format!("mnt/tBMP/{id}.png"));
        assert_eq!(sandbox.extracted("tBMP", id)[..8], hex(header));
    }
    let palette = sandbox.extracted("tBMP", 1)[8..780].to_vec();
    sandbox.expect(
        "cp many.png mnt/tBMP/1.png; relicfs status mnt",
        0,
        &["beyond the 256 that its palette can hold"],
    );
    assert_ne!(sandbox.extracted("tBMP", 1)[8..780], palette);
    sandbox.sh("relicfs verify a.mhk");
}

#[test]
fn a_tbmh_is_a_folder_of_images_and_keeps_its_header() {
    let sandbox = Sandbox::new();
    let bank = hex(
        "0002 1234 5678 0012  00000010 0000001a  0002 0001 0002 0002 0102  0001 0001 0002 0002 0300",
    );
    let resources = [(b"tBMH", 1, bank), (b"tBMH", 2, hex("0001 0001 0002 0002 0300"))];
    sandbox.mount_damaged_archive(&resources, &["tBMH/2.bin"]);
    assert_eq!(sandbox.sh("cd mnt/tBMH; echo */* *.*"), "1/0001.png 1/0002.png 2.bin");
    sandbox.sh("mogrify -flop mnt/tBMH/1/0001.png");
    assert_eq!(
        sandbox.extracted("tBMH", 1),
        hex(
            "0002 1234 5678 0012  00000010 0000001a  0002 0001 0002 0002 0201  0001 0001 0002 0002 0300"
        )
    );
}

pub fn wdib(bmp: &[u8]) -> Vec<u8> {
    let literals = bmp.chunks(8).flat_map(|group| [&[0xff], group].concat());
    (bmp.len() as u32).to_le_bytes().into_iter().chain(literals).collect()
}

/// Refuses what ScummVM may get wrong: copies from before the start, or from over 958 back.
fn bmp_in(wdib: &[u8]) -> Vec<u8> {
    let len = u32::from_le_bytes(wdib[..4].try_into().unwrap()) as usize;
    let (mut out, mut input, mut flags) =
        (Vec::new(), wdib[4..].iter().map(|&byte| usize::from(byte)), 1);
    while out.len() < len {
        let mut next = || input.next().unwrap();
        flags = if flags == 1 { next() | 0x100 } else { flags };
        if flags & 1 == 1 {
            out.push(next() as u8);
        } else {
            let word = next() << 8 | next();
            let distance = (out.len() + 958).wrapping_sub(word) % 1024;
            assert!((1..=958).contains(&distance));
            (0..(word >> 10) + 3).for_each(|_| out.push(out[out.len() - distance]));
        }
        flags >>= 1;
    }
    out
}

#[test]
fn a_wdib_holds_a_bmp_that_imagemagick_reads_before_and_after_a_save() {
    let sandbox = Sandbox::new();
    sandbox.sh("convert rose: -colors 100 -compress none BMP3:8.bmp; convert rose: BMP3:24.bmp
        convert logo: -resize 33x -colors 250 PNG24:8.png; convert logo: -resize 33x PNG24:24.png");
    let (indexed, direct) = (sandbox.read("8.bmp"), sandbox.read("24.bmp"));
    let resources = [
        (b"WDIB", 1, wdib(&indexed)),
        (b"WDIB", 2, wdib(&direct)),
        (b"WDIB", 3, [&[0; 4], &indexed[..]].concat()),
        (b"WDIB", 4, wdib(&indexed[..2000])),
        (b"PICT", 5, wdib(&indexed)),
    ];
    sandbox.mount_damaged_archive(&resources, &["WDIB/4.bin"]);
    sandbox.sh("test -e mnt/WDIB/4.bin; convert 8.bmp mnt/WDIB/1.png; convert 24.bmp mnt/WDIB/2.png; test ! -e a.mhk.orig");
    for (tag, id, bits) in
        [("WDIB", 1, 8), ("WDIB", 2, 24), ("WDIB", 3, 8), ("PICT", 5, 8), ("WDIB", 9, 8)]
    {
        let path = format!("mnt/{tag}/{id}.png");
        if id != 9 {
            sandbox.assert_alike(&path, &format!("{bits}.bmp"));
        }
        sandbox.sh(&format!("cp {bits}.png {path}"));
        let stored = sandbox.extracted(tag, id);
        let bmp = if id == 3 { stored[4..].to_vec() } else { bmp_in(&stored) };
        assert_eq!(bmp[28], bits);
        sandbox.write("stored.bmp", bmp);
        sandbox.assert_alike("stored.bmp", &format!("{bits}.png"));
    }
}

/// An Apple picture up to its drawing, and the operation that draws a 70x46 JPEG.
pub fn pict_parts(jpeg: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let description = [
        long(86),
        b"jpeg".to_vec(),
        vec![0; 24],
        words(&[70, 46]),
        vec![0; 8],
        long(jpeg.len()),
        vec![0; 38],
    ];
    let image = [vec![0; 68], description.concat(), jpeg.to_vec()].concat();
    let band = [hex("8200"), long(image.len()), image, vec![0; jpeg.len() % 2]].concat();
    let start = [
        vec![0; 514],
        words(&[0, 0, 46, 70]),
        hex("0011 02ff 0c00"),
        vec![0; 24],
        hex("0001 000a 0000 0000 002e 0046"),
    ]
    .concat();
    (start, band)
}

#[test]
fn a_pict_of_one_jpeg_is_that_jpeg_and_cannot_be_saved() {
    let sandbox = Sandbox::new();
    let jpeg = sandbox.bytes("convert rose: jpg:-");
    let (start, band) = pict_parts(&jpeg);
    sandbox.mount_archive(&[
        (
            b"PICT",
            1,
            [start.clone(), band.clone(), hex("0028 00000000 02 6869 00  0098 1234 00ff")].concat(),
        ),
        (b"PICT", 2, [start.clone(), band.clone(), band, hex("00ff")].concat()),
        (b"PICT", 3, [start, hex("009a 0000 00ff")].concat()),
    ]);
    assert_eq!(sandbox.sh("cd mnt/PICT; stat -c '%n %a' *"), "1.jpg 444\n2.bin 644\n3.bin 644");
    assert_eq!(sandbox.read("mnt/PICT/1.jpg"), jpeg);
    assert_eq!(
        sandbox.sh("identify -regard-warnings -format '%m %wx%h' mnt/PICT/1.jpg"),
        "JPEG 70x46"
    );
    sandbox.expect(
        "convert logo: mnt/new.jpg; fails mv -f mnt/new.jpg mnt/PICT/1.jpg; relicfs status mnt",
        0,
        &["mount with --raw"],
    );
}

pub fn color_cursor() -> Vec<u8> {
    let plain = [vec![0; 32], hex("c000"), vec![0; 30], hex("0003 0004")].concat();
    let map = [vec![0; 4], hex("8004 0000 0000 0010 0010"), vec![0; 18], hex("0002"), vec![0; 16]]
        .concat();
    let table = hex("00000000 0000 0001  0000 ffff 0000 0000  0003 1111 2222 3333");
    let color = [
        hex("8001 00000060 00000092"),
        vec![0; 10],
        plain,
        vec![0; 8],
        map,
        hex("c0"),
        vec![0; 63],
        table,
    ];
    color.concat()
}

#[test]
fn cursors_in_colour_are_shown_through_their_mask_and_read_only() {
    let sandbox = Sandbox::new();
    sandbox.mount_archive(&[
        (b"tCUR", 1, color_cursor()[20..88].to_vec()),
        (b"tCUR", 2, color_cursor()),
    ]);
    assert_eq!(sandbox.sh("stat -c %a mnt/tCUR/*.png"), "644\n444");
    let rgba = sandbox.bytes("convert mnt/tCUR/2.png -depth 8 rgba:-");
    assert_eq!((&rgba[..8], rgba[11]), (&hex("112233ff ff0000ff")[..], 0));
}

#[test]
fn editing_a_picture_of_a_500_mb_archive_takes_little_memory() {
    let sandbox = Sandbox::new();
    let mut sizes = vec![(b"tBMP", 1, riven_picture().len())];
    sizes.extend((0..5).map(|id| (b"JUNK", id, 100_000_000)));
    sandbox.write("a.mhk", [front(&sizes), riven_picture()].concat());
    let peak = sandbox.sh("truncate -s +500000000 a.mhk; relicfs mount a.mhk mnt --cache-size 16M --no-backup
        convert logo: PNG8:mnt/tBMP/1.png; ls -lR mnt > /dev/null; test $(stat -c %s a.mhk) -gt 500005000
        awk '/VmHWM/ {print $2}' /proc/$(relicfs status mnt --json | sed -n 's/.*\"pid\": \\([0-9]*\\).*/\\1/p')/status");
    assert!(peak.parse::<u64>().unwrap() < (16 + 64) << 10, "{peak} KiB");
    sandbox.assert_alike("logo:", "mnt/tBMP/1.png");
}
