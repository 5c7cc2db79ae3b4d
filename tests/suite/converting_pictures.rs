//! Checks that a saved picture is stored as it looks, with the indices that the game relies on.

use relicfs::mohawk::{Archive, Change, Key};
use relicfs::smacker::Decoder;

use crate::archives::{hex, words};
use crate::sandbox::Sandbox;

type Colors = Vec<[u8; 3]>;

/// Returns 256 colours that all differ, and are none of the fixed ones.
fn colors() -> Colors {
    (0..=255u8).map(|n| [n, n.wrapping_mul(7) | 1, 200 - n / 2]).collect()
}

fn header(width: usize, pixels: &[u8], format: u16) -> Vec<u8> {
    [width, pixels.len() / width, width, format.into()].map(|it| (it as u16).to_be_bytes()).concat()
}

fn picture(width: usize, pixels: &[u8]) -> Vec<u8> {
    [header(width, pixels, 2), pixels.to_vec()].concat()
}

fn own_picture(width: usize, pixels: &[u8], colors: &Colors) -> Vec<u8> {
    let palette = colors.iter().flat_map(|&[red, green, blue]| [blue, green, red]).collect();
    [header(width, pixels, 0xa), hex("0304 18 ff"), palette, pixels.to_vec()].concat()
}

fn myst_picture(width: usize, pixels: &[u8], colors: &Colors) -> Vec<u8> {
    let (len, height) = (pixels.len(), pixels.len() / width);
    let fields = [1078 + len, 0, 1078, 40, width, height, 0x0008_0001, 0, len, 0, 0, 256, 0];
    let mut stored = hex("00000000 424d");
    stored.extend(fields.iter().flat_map(|&field| (field as u32).to_le_bytes()));
    stored.extend(colors.iter().flat_map(|&[red, green, blue]| [blue, green, red, 0]));
    stored.extend(pixels.chunks(width).rev().flatten());
    stored
}

fn bank(image: Vec<u8>) -> Vec<u8> {
    [hex("0001 0000 0004 0002 0000000c"), image].concat()
}

fn scene_palette(colors: &[[u8; 3]]) -> Vec<u8> {
    let entries = colors[10..246].iter().flat_map(|&[red, green, blue]| [red, green, blue, 1]);
    words(&[1, 1, 10, 236]).into_iter().chain(entries).collect()
}

/// This resource makes an archive that of Zoombinis.
fn zoombinis() -> (&'static [u8; 4], u16, Vec<u8>) {
    (b"NODE", 1, words(&[0]))
}

fn with_archive(resources: &[(&[u8; 4], u16, Vec<u8>)]) -> Sandbox {
    let (sandbox, mut file) = (Sandbox::new(), Archive::empty());
    // One at a time, they are stored in their order.
    for (tag, id, stored) in resources {
        let mut bytes = Vec::new();
        file.write_changed(
            &[Change::store(Key { tag: **tag, id: *id }, stored.clone())],
            &mut bytes,
        )
        .unwrap();
        sandbox.write("a.mhk", &bytes);
        file = Archive::from_bytes(bytes).unwrap();
    }
    sandbox.sh("relicfs extract a.mhk work");
    sandbox
}

/// Returns the indices and the palette of a file of the archive, as Pillow reads them.
fn shown(sandbox: &Sandbox, path: &str) -> (Vec<u8>, Colors) {
    let both = sandbox.bytes(&format!(
        "rm -rf shown; relicfs extract a.mhk shown {path}; /usr/bin/python3 -c 'import sys; from PIL import Image
image = Image.open(\"shown/{path}\"); sys.stdout.buffer.write(bytes(image.getpalette()).ljust(768, bytes(1)) + image.tobytes())'"
    ));
    (both[768..].to_vec(), both[..768].as_chunks().0.to_vec())
}

fn edit_with_pillow(path: &str, statements: &str) -> String {
    format!(
        "/usr/bin/python3 -c 'from PIL import Image; image = Image.open(\"work/{path}\"); {statements}; image.save(\"work/{path}\")'"
    )
}

#[test]
fn mirroring_twice_with_any_tool_gives_the_original_indices() {
    let mut random = fastrand::Rng::with_seed(14);
    for round in 0..3 {
        let (width, mut colors) = (4 * random.usize(1..12), colors());
        random.shuffle(&mut colors);
        let used: Vec<u8> = (0..[2, 15, 220][round]).map(|_| random.u8(10..246)).collect();
        let pixels: Vec<u8> = (0..width * 20).map(|_| *random.choice(&used).unwrap()).collect();
        let holed: Vec<u8> =
            pixels.iter().map(|&index| if index == used[0] { 0 } else { index }).collect();
        let bits: Vec<u8> = (0..80).map(|_| random.u8(..)).collect();
        let resources = [
            (b"tBMP", 1, picture(width, &pixels)),
            (b"tBMP", 2, bank(picture(width, &holed))),
            (b"tBMP", 3, own_picture(width, &pixels, &colors)),
            (b"tBMH", 4, bank(own_picture(width, &holed, &colors))),
            (b"WDIB", 5, myst_picture(width, &pixels, &colors)),
            (b"tBMP", 6, [hex("0020 0014 0004 0000"), bits].concat()),
            (b"SHPL", 1, scene_palette(&colors)),
        ];
        // The first round has no palette, and so is shown in greys.
        let sandbox = with_archive(&resources[..if round == 0 { 6 } else { 7 }]);
        let pillow = "/usr/bin/python3 -c 'import sys; from PIL import Image, ImageOps
for name in sys.argv[1:]: ImageOps.mirror(Image.open(name))MODE.save(name)' $files";
        for mirror in [
            "mogrify -flop $files".to_owned(),
            "mogrify -flop -define png:color-type=6 $files; optipng -quiet $files".to_owned(),
            pillow.replace("MODE", ""),
            pillow.replace("MODE", ".convert(\"RGBA\")"),
        ] {
            sandbox.sh(&format!(
                "rm -rf before; relicfs extract a.mhk before
                for turn in 1 2; do
                    rm -r work; relicfs extract a.mhk work; files=$(find work -name '*.png'); {mirror}
                    test $(relicfs import --strict work a.mhk | wc -l) = 6
                done
                rm -r work; relicfs extract a.mhk work; diff -r -x .relicfs before work"
            ));
        }
    }
}

#[test]
fn transparency_is_what_the_png_says() {
    let sandbox = with_archive(&[
        zoombinis(),
        (b"SHPL", 1, scene_palette(&colors())),
        (b"tBMP", 1, bank(picture(4, &[0, 50, 51, 52]))),
        (b"tBMP", 2, picture(4, &[50; 4])),
    ]);
    sandbox.sh(&edit_with_pillow("tBMP/1/0001.png", "image.info[\"transparency\"] = 51"));
    sandbox.sh(
        "convert work/tBMP/2.png -alpha set -channel A -evaluate set 40% PNG32:work/tBMP/2.png",
    );
    sandbox.expect(
        "relicfs import --strict work a.mhk",
        1,
        &["tBMP/2.png", "transparency of 4 pixels"],
    );
    sandbox.expect("relicfs import work a.mhk", 0, &["tBMP/2.png", "transparency of 4 pixels"]);
    assert_eq!(shown(&sandbox, "tBMP/1/0001.png").0, [0, 50, 0, 52]);
}

#[test]
fn entries_that_zoombinis_leaves_black_are_never_chosen() {
    let sandbox = with_archive(&[
        zoombinis(),
        (b"SHPL", 1, scene_palette(&colors())),
        (b"tBMP", 1, picture(4, &[50; 4])),
        (b"tBMP", 2, picture(4, &[50; 4])),
        (b"tBMP", 3, picture(4, &[50; 4])),
    ]);
    sandbox.sh("convert -size 4x1 xc:red PNG24:work/tBMP/1.png; convert -size 4x1 xc:navy PNG24:work/tBMP/2.png");
    sandbox.sh(&edit_with_pillow("tBMP/3.png", "image.putpixel((0, 0), 249)"));
    let said = sandbox.sh("relicfs import work a.mhk 2>&1 > /dev/null");
    let lines: Vec<&str> = said.lines().collect();
    assert_eq!(lines.len(), 2, "{said}");
    assert!(
        lines[0].contains("the worst is off by") && lines[0].contains("2 files in all"),
        "{said}"
    );
    assert!(lines[1].contains("leaves undefined, such as 249"), "{said}");
    for path in ["tBMP/1.png", "tBMP/2.png"] {
        assert!(shown(&sandbox, path).0.iter().all(|index| (10..246).contains(index)));
    }
}

#[test]
fn colour_art_gets_a_new_palette_unless_it_is_to_be_kept() {
    let greys: Colors = (0..=255).map(|level| [level; 3]).collect();
    let sandbox = with_archive(&[
        (b"tBMP", 1, own_picture(64, &[77; 4096], &greys)),
        (b"WDIB", 1, myst_picture(64, &[77; 4096], &greys)),
    ]);
    sandbox.sh("convert -size 64x64 xc: -channel R -fx i/w -channel G -fx j/h -channel B -fx 0.2 -depth 8 PNG24:art.png
        cp art.png work/tBMP/1.png; cp art.png work/WDIB/1.png");
    sandbox.expect(
        "relicfs import --keep-palette --strict work a.mhk",
        1,
        &["outside the palette"],
    );
    sandbox.sh("relicfs import --keep-palette work a.mhk");
    assert_eq!(shown(&sandbox, "tBMP/1.png").1, greys);

    sandbox.sh("relicfs import work a.mhk; test -z \"$(relicfs import work a.mhk)\"");
    let art = sandbox.bytes("convert art.png rgb:-");
    for path in ["tBMP/1.png", "WDIB/1.png"] {
        let (indices, colors) = shown(&sandbox, path);
        let stored = indices.iter().flat_map(|&index| colors[usize::from(index)]);
        let error: usize = stored.zip(&art).map(|(a, &b)| usize::from(a.abs_diff(b))).sum();
        assert!(error < 4 * art.len(), "{path} is off by {}", error / art.len());
    }
    let (indices, colors) = shown(&sandbox, "WDIB/1.png");
    assert!(indices.iter().all(|index| (10..246).contains(index)));
    assert_eq!((&colors[..10], &colors[246..]), (&greys[..10], &greys[246..]));
}

#[test]
fn a_picture_under_every_palettes_id_takes_the_one_stored_before_it() {
    let reversed: Colors = colors().into_iter().rev().collect();
    let sandbox = with_archive(&[
        (b"SHPL", 1001, scene_palette(&colors())),
        (b"SHPL", 2000, scene_palette(&reversed)),
        (b"tBMP", 1000, picture(4, &[77; 4])),
        (b"SHPL", 4000, scene_palette(&colors())),
    ]);
    assert_eq!(shown(&sandbox, "tBMP/1000.png").1[77], reversed[77]);
}

#[test]
fn shap_pictures_and_masks_are_shown_without_the_colours_of_zoombinis() {
    let sandbox = with_archive(&[
        zoombinis(),
        (b"SHAP", 1, picture(4, &[20, 21, 22, 23])),
        (b"SHAP", 2, hex("000a 0001 0002 0000 a040")),
    ]);
    let (indices, colors) = shown(&sandbox, "SHAP/1.png");
    assert_eq!((indices, colors[20]), (vec![20, 21, 22, 23], [20; 3]));
    assert_eq!(shown(&sandbox, "SHAP/2.png").0, [1, 0, 1, 0, 0, 0, 0, 0, 0, 1]);
}

#[test]
fn a_new_size_is_a_warning_and_so_is_a_height_past_rivens_screen() {
    let sandbox = with_archive(&[(b"tBMP", 1, crate::family_pictures::riven_picture())]);
    let save =
        |size| format!("convert -size {size} xc:red work/tBMP/1.png; relicfs import work a.mhk");
    sandbox.expect(&save("8x392"), 0, &["the size changed from 3x2 to 8x392"]);
    sandbox.expect(&save("8x393"), 0, &["taller than Riven's screen"]);
}

#[test]
fn keep_palette_holds_for_a_movie() {
    let sandbox = Sandbox::new();
    sandbox.sh("cp $DATA/movies/1.zrb m.smk; relicfs extract m.smk work frames/00003.png
        mogrify +antialias -fill '#04ffa2' -draw 'point 0,0' work/frames/00003.png
        fails relicfs import --keep-palette --strict work m.smk; relicfs import --keep-palette work m.smk");
    let palette = |name: &str| {
        let mut decoder = Decoder::open(sandbox.path(name)).unwrap();
        let mut indices = vec![0; decoder.header().width * decoder.header().height];
        decoder.seek(3).unwrap();
        *decoder.next_frame(&mut indices).unwrap().unwrap()
    };
    assert_eq!(palette("m.smk"), palette("m.smk.orig"));
}

#[test]
fn a_new_movie_keeps_indices_and_is_padded_to_whole_blocks() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir frames; /usr/bin/python3 -c 'from PIL import Image
image = Image.frombytes(\"P\", (2, 1), bytes([77, 200])); image.putpalette([n // 3 for n in range(768)]); image.save(\"frames/0.png\")'");
    sandbox.expect("relicfs encode-movie frames m.smk", 0, &["padded from 2x1 to 4x4"]);
    let frame = sandbox.bytes("ffmpeg -v error -i m.smk -pix_fmt pal8 -f rawvideo -");
    assert_eq!(frame[..16], [77, 200, 200, 200].repeat(4));
}
