//! Corrupted resources of the other games give errors, and never a panic or a wrong size.

use relicfs::{Game, Options};

use crate::archives::{Resource, archive, hex};
use crate::family_pictures::{color_cursor, pict_parts, riven_picture, wdib};
use crate::family_sounds::{CUE, sound};
use crate::sandbox::Sandbox;
use crate::{family_movies, family_records};

fn one_of_each(sandbox: &Sandbox) -> Vec<Resource<'static>> {
    sandbox.sh("ffmpeg -v error -f lavfi -i testsrc=d=0.1:s=8x8 -c:v qtrle m.mov -f lavfi -i sine=d=0.1:r=22050 -map 1 -b:a 8k s.mp2 -map 1 -t 0.001 s.wav");
    let bmp = |depth| {
        wdib(&sandbox.bytes(&format!("convert rose: -resize 9x {depth} -compress none BMP3:-")))
    };
    let (start, band) = pict_parts(&hex("ffd8 ffd9"));
    let mut all = family_movies::resources(&[sandbox.read("m.mov")]);
    all.extend([
        (b"tBMP", 2, riven_picture()),
        (b"tBMP", 3, hex("0001 0002 0004 0004  01020300 04050600")),
        (b"WDIB", 1, bmp("-type palette")),
        (b"WDIB", 2, bmp("")),
        (b"PICT", 1, [start, band, hex("00ff")].concat()),
        (b"tCUR", 1, color_cursor()),
        (
            b"tWAV",
            1,
            sound(
                &format!("41445043 0000000c 0001 0001 00000002 00000000 {CUE}"),
                6,
                "10 01 0001 0001 00000001 00000004",
                &hex("773b0f"),
            ),
        ),
        (b"tWAV", 2, sound("", 9, "10 01 0002", &sandbox.read("s.mp2"))),
        (b"MSND", 1, sandbox.read("s.wav")),
    ]);
    all.extend(family_records::samples().into_iter().map(|(tag, bytes, _)| (tag, 1, hex(bytes))));
    all
}

#[test]
fn damaged_resources_are_read_and_saved_over_without_a_panic() {
    let (sandbox, mut rng) = (Sandbox::new(), fastrand::Rng::with_seed(1997));
    let whole = one_of_each(&sandbox);
    let (picture, recording) = (sandbox.read("edits/sprite-rgba.png"), sandbox.read("s.wav"));
    let mut readable = 0;
    for _ in 0..6000 {
        let chosen = rng.usize(..whole.len());
        let mut all = whole.clone();
        let (tag, id, bytes) = &mut all[chosen];
        let (folder, stem) = (str::from_utf8(*tag).unwrap(), format!("{id}."));
        for _ in 0..rng.usize(1..4) {
            let near = rng.usize(..bytes.len().min(64));
            let place = [near, bytes.len() - 1 - near, rng.usize(..bytes.len())][rng.usize(..3)];
            bytes[place] = [0, 1, 255, rng.u8(..)][rng.usize(..4)];
        }
        if rng.u8(..8) == 0 {
            bytes.truncate(rng.usize(..bytes.len()));
        }
        sandbox.write("a.mhk", archive(&all));
        let mut options = Options::default();
        options.backup = false;
        let game = Game::open(sandbox.path("a.mhk"), options).unwrap();
        let names = game.list(folder).unwrap().into_iter().map(|name| name.into_string().unwrap());
        for path in
            names.filter(|name| name.starts_with(&stem)).map(|name| format!("{folder}/{name}"))
        {
            readable += usize::from(game.read(&path).is_ok() && !path.ends_with("bin"));
            let saved = if path.ends_with("png") { &picture } else { &recording };
            // A `.bin` that is made whole goes by another name.
            if rng.u8(..8) == 0 && game.save(&path, saved.clone()).is_ok() && !path.ends_with("bin")
            {
                game.read(&path).unwrap();
            }
        }
    }
    assert!(readable > 1000, "{readable}");
}
