//! `--previews`, with FFmpeg and ImageMagick as the judges.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const SCENE: &str = "mnt/SCENE.MHK";

fn mounted() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("cp $DATA/movies/1.zrb game; relicfs mount game mnt --previews");
    sandbox
}

/// Has ImageMagick place the cels of a script on a whole screen, and compares each frame that
/// FFmpeg decodes from the preview with the same part of that screen.
fn assert_plays_like_its_cels(sandbox: &Sandbox, script: u16, bank: u16, hot_spots: Option<u16>) {
    let words = |id: u16| sandbox.json(&format!("cat {SCENE}/REGS/{id}.json"))["words"].clone();
    let tables = hot_spots.map(|id| [words(id), words(id + 1)]);
    let (mut screens, mut cels) = (String::new(), String::new());
    let frames = sandbox.json(&format!("cat {SCENE}/SCRB/{script}.json"))["frames"].clone();
    for frame in frames.as_array().unwrap() {
        let listed = frame["cels"].as_array().unwrap();
        if !listed.is_empty() {
            cels.clear();
        }
        for cel in listed.iter().take_while(|cel| cel["image"] != 0) {
            let image = cel["image"].as_u64().unwrap() as usize;
            let spot =
                |axis: usize| tables.as_ref().map_or(0, |t| t[axis][image].as_i64().unwrap());
            let (x, y) =
                (cel["x"].as_i64().unwrap() - spot(0), cel["y"].as_i64().unwrap() - spot(1));
            cels += &format!("{SCENE}/tBMP/{bank}/{image:04}.png -geometry {x:+}{y:+} -composite ");
        }
        screens += &format!("'(' xc:none {cels} ')' ");
    }
    let screens = sandbox.bytes(&format!("convert -size 640x480 {screens} -depth 8 rgba:-"));
    let preview = format!("{SCENE}/previews/SCRB/{script}.png");
    let played = sandbox.bytes(&format!(
        "ffmpeg -v error -xerror -i {preview} -fps_mode passthrough -pix_fmt rgba -f rawvideo -"
    ));
    let size: [usize; 2] =
        serde_json::from_value(sandbox.json(&format!("identify -format [%w,%h] {preview}")))
            .unwrap();

    // Each visible pixel as its frame, place and colour, with places counted from the first.
    let visible = |rgba: &[u8], [width, height]: [usize; 2]| {
        assert_eq!(rgba.len(), frames.as_array().unwrap().len() * width * height * 4);
        let pixels = rgba.chunks(4).enumerate().filter(|(_, pixel)| pixel[3] != 0);
        let pixels: Vec<_> = pixels
            .map(|(n, pixel)| {
                (
                    n / (width * height),
                    (n % width) as i64,
                    (n / width % height) as i64,
                    pixel.to_vec(),
                )
            })
            .collect();
        let (_, left, top, _) = pixels[0].clone();
        pixels
            .into_iter()
            .map(|(frame, x, y, color)| (frame, x - left, y - top, color))
            .collect::<Vec<_>>()
    };
    assert!(visible(&screens, [640, 480]) == visible(&played, size), "{preview}");
    assert!(size[0] < 640 && size[1] < 480, "{preview} is not cropped");
}

#[test]
fn scripts_play_as_their_cels_are_placed() {
    let sandbox = mounted();
    for (script, bank) in [(1100, 1100), (1101, 1100), (1200, 1200)] {
        assert_plays_like_its_cels(&sandbox, script, bank, None);
    }
    let frame = |cels: &[[i64; 3]]| {
        let cels: Vec<Value> =
            cels.iter().map(|[image, x, y]| json!({"image": image, "x": x, "y": y})).collect();
        json!({"cels": cels, "event": 0})
    };
    let frames = [
        frame(&[]),
        frame(&[[1, 40, 50], [2, 45, 52], [0, 0, 0], [3, 90, 90]]),
        frame(&[]),
        frame(&[[0, 0, 0]]),
        frame(&[[3, -5, -4], [2, 2000, 9], [1, 100, 30]]),
    ];
    sandbox.write("script.json", json!({"frames": frames}).to_string());
    sandbox.sh(&format!(
        "cd {SCENE}; cp -r tBMP/1200 tBMP/3000; cp -r tBMP/1200 tBMP/4000; cp tBMP/100.png tBMP/3001.png
        for id in 100 4000; do echo '{{\"words\": [0, 7, -3, 2]}}' > REGS/$id.json; echo '{{\"words\": [0, 1, 9, -6]}}' > REGS/$((id + 1)).json; done
        cp REGS/{{9000,1200}}.json; cp REGS/{{9001,1201}}.json; sed -i 's/\\[/[1, 1,/' REGS/1200.json
        for id in 1201 3002 4000; do cp ../../script.json SCRB/$id.json; done"
    ));
    for (script, bank, hot_spots) in
        [(1201, 1200, None), (3002, 3000, Some(100)), (4000, 4000, Some(4000))]
    {
        assert_plays_like_its_cels(&sandbox, script, bank, hot_spots);
    }
    sandbox.sh(&format!("mogrify -flip -sample 150% {SCENE}/tBMP/4000/0002.png"));
    assert_plays_like_its_cels(&sandbox, 4000, 4000, Some(4000));
}

#[test]
fn previews_are_lazy_exactly_sized_and_read_only() {
    let sandbox = mounted();
    sandbox.sh("ls -lR mnt/*/previews");
    let status = sandbox.status();
    assert_eq!([&status["frames_decoded"], &status["resources_decoded"]], [0, 0]);
    sandbox.sh(r#"for file in $(find mnt/*/previews -type f); do test $(stat -c %s:%a $file) = $(cat $file | wc -c):444; done
        P=mnt/SCENE.MHK/previews/SCRB/1101.png; dd if=$P bs=997 iflag=direct status=none | cmp - $P
        fails cp $F $P; cp $F mnt/copy; fails mv -f mnt/copy $P; relicfs unmount mnt
        relicfs mount game mnt; test ! -e mnt/SCENE.MHK/previews; test ! -e mnt/1.zrb/previews"#);
}

#[test]
fn an_extract_has_the_same_previews_and_import_passes_over_them() {
    let sandbox = mounted();
    let said = sandbox.sh(r#"relicfs extract game out --previews SCENE.MHK 1.zrb
        play() { ffmpeg -nostdin -v error -xerror -i $1 -pix_fmt rgba -f framemd5 - | grep -v '^#'; }
        for file in SCENE.MHK/previews/{SCRB/1102,tBMP/1100,SHPL/1000}.png 1.zrb/previews/frames.png; do
            play out/$file > extracted; play mnt/$file | cmp - extracted; mogrify -flip out/$file
        done
        relicfs import out game 2>&1; test ! -e game/SCENE.MHK.orig"#);
    assert!(!said.contains("previews"), "{said}");
}

#[test]
fn a_previews_time_moves_exactly_when_its_bytes_do() {
    let sandbox = mounted();
    let survey = "survey() { (cd mnt; find {SCENE.MHK,1.zrb}/previews -type f -exec $@ {} +); }";
    for (edit, count) in [
        ("mogrify -sample 150% SCENE.MHK/tBMP/1200/0001.png", 2),
        ("sed -i s/600/601/ SCENE.MHK/NODE/1000.json", 0),
        ("cp SCENE.MHK/SCRB/{1101,1100}.json", 1),
        (r##"sed -i 's/"#../"#12/g' SCENE.MHK/SHPL/1000.json"##, 12),
        ("mogrify -flip 1.zrb/frames/00000.png", 2),
        ("sox -n 1.zrb/soundtrack.wav synth 1 sine 440", 1),
    ] {
        let changed = sandbox.sh(&format!(
            "{survey}; survey md5sum > sums; survey stat -c %.9Y:%n > times; (cd mnt; {edit})
            survey md5sum | {{ grep -vxFf sums || true; }} | cut -c35- > changed
            survey stat -c %.9Y:%n | {{ grep -vxFf times || true; }} | cut -d: -f2 | diff - changed; wc -l < changed"
        ));
        assert_eq!(changed, count.to_string(), "{edit}");
    }
}

#[test]
fn sheets_hold_their_pictures_and_swatches_their_palette() {
    let sandbox = mounted();
    let found_at = |picture: &str, sheet: &str| {
        sandbox.sh(&format!("convert {picture} -background '#989898' -flatten flat.png; compare -metric AE -subimage-search {sheet} flat.png null: 2>&1"))
    };
    sandbox.sh(&format!("mkdir {SCENE}/tBMP/7; for n in 1 2; do convert {SCENE}/tBMP/1100/000$n.png -sample 9x7! {SCENE}/tBMP/7/000$n.png; done"));
    let sheet = format!("{SCENE}/previews/tBMP/7.png");
    let places = [1, 2].map(|n| found_at(&format!("{SCENE}/tBMP/7/000{n}.png"), &sheet));
    assert_eq!(places, ["0 @ 17,6", "0 @ 55,6"]);

    let palette = &sandbox.json(&format!("cat {SCENE}/SHPL/1000.json"))["palette"];
    let first = palette["first"].as_u64().unwrap() as usize;
    let swatch = sandbox
        .bytes(&format!("convert {SCENE}/previews/SHPL/1000.png -sample 16x16 -depth 8 rgb:-"));
    let gpl = sandbox.sh(&format!("cat {SCENE}/previews/SHPL/1000.gpl"));
    let listed = gpl.lines().skip(4).flat_map(|line| line.split_whitespace().take(3));
    assert_eq!(listed.map(|level| level.parse().unwrap()).collect::<Vec<u8>>(), swatch);
    assert!(gpl.starts_with("GIMP Palette\nName: SCENE.MHK SHPL 1000\n"), "{gpl}");
    for (color, shown) in
        palette["colors"].as_array().unwrap().iter().zip(swatch.chunks(3).skip(first))
    {
        assert_eq!(crate::archives::hex(color.as_str().unwrap()), shown);
    }
}
