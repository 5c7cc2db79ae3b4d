//! Reads and saves sprite sheets. ImageMagick does the cutting and the painting.

use serde_json::{Value, json};

use crate::support::Sandbox;

const WITH_HOT_SPOTS: &str = "SCENE.MHK/tBMP/9000";
const WITHOUT_HOT_SPOTS: &str = "SCENE.MHK/tBMP/1200";

/// The sheet of [`WITH_HOT_SPOTS`], on the mount.
const SHEET: &str = "mnt/SCENE.MHK/tBMP/9000.sheet.png";

fn mounted() -> Sandbox {
    Sandbox::mounted_with("--sheets --previews")
}

/// The place of a sprite on its sheet.
struct Place {
    x: i64,
    y: i64,
    width: i64,
    height: i64,
}

/// Returns where a sheet's JSON says that a sprite is. Sprites are numbered from 1.
fn place_of(sandbox: &Sandbox, sheet: &str, number: usize) -> Place {
    let layout = sandbox.read_json(&sheet.replace(".png", ".json"));
    let field = |name: &str| layout["frames"][number - 1]["frame"][name].as_i64().unwrap();
    Place { x: field("x"), y: field("y"), width: field("w"), height: field("h") }
}

/// Paints one pixel in a colour that every scene has.
fn paint(sandbox: &Sandbox, file: &str, x: i64, y: i64) {
    sandbox.sh(&format!("mogrify +antialias -fill '#ff7b00' -draw 'point {x},{y}' {file}"));
}

/// Paints the top left pixel of a sprite in a copy of [`SHEET`].
fn paint_sprite(sandbox: &Sandbox, file: &str, number: usize) {
    let place = place_of(sandbox, SHEET, number);
    paint(sandbox, file, place.x, place.y);
}

fn flip(sandbox: &Sandbox, file: &str) {
    sandbox.sh(&format!("mogrify -flip {file}"));
}

/// Returns the path of a sprite of [`WITH_HOT_SPOTS`].
fn sprite(number: usize) -> String {
    format!("{WITH_HOT_SPOTS}/{number:04}.png")
}

/// The size and the hot spot of a sprite.
#[derive(Debug, PartialEq)]
struct Shape {
    width: i64,
    height: i64,
    hot_spot: Option<(i64, i64)>,
}

impl Shape {
    /// Returns what `ls` says of a bank's second sprite.
    fn of_second_sprite(sandbox: &Sandbox, bank: &str) -> Self {
        let listed = &sandbox.relicfs(&format!("ls --json game {bank}/0002.png")).json()[0];
        let number = |value: &Value| value.as_i64().unwrap();
        let hot_spot =
            listed["hot_spot"].as_object().map(|at| (number(&at["x"]), number(&at["y"])));
        Self { width: number(&listed["width"]), height: number(&listed["height"]), hot_spot }
    }

    fn grown(&self, left: i64, top: i64, right: i64) -> Self {
        Self {
            width: self.width + left + right,
            height: self.height + top,
            hot_spot: self.hot_spot.map(|(x, y)| (x + left, y + top)),
        }
    }
}

#[test]
fn a_sheet_has_each_sprite_where_its_json_says_and_nothing_else() {
    let sandbox = mounted();
    let mut erase = String::new();
    for number in 1..=4 {
        let Place { x, y, width, height } = place_of(&sandbox, SHEET, number);
        sandbox.sh(&format!("convert {SHEET} -crop {width}x{height}+{x}+{y} +repage cut.png"));
        sandbox.assert_alike("cut.png", &format!("mnt/{}", sprite(number)));
        erase += &format!(" -draw 'rectangle {x},{y} {},{}'", x + width - 1, y + height - 1);
    }
    let most_opaque = format!("convert {SHEET} -alpha extract {erase} -format '%[max]' info:");
    assert_eq!(sandbox.sh(&most_opaque).stdout(), "0");
}

#[test]
fn a_sheets_json_has_the_names_and_the_hot_spots() {
    let sandbox = mounted();
    let layout = sandbox.read_json(&format!("mnt/{WITH_HOT_SPOTS}.sheet.json"));
    let listed = sandbox.relicfs(&format!("ls --json game {WITH_HOT_SPOTS}")).json();
    for index in 0..4 {
        assert_eq!(layout["frames"][index]["filename"], format!("000{}.png", index + 1));
        assert_eq!(layout["meta"]["slices"][0]["keys"][index]["pivot"], listed[index]["hot_spot"]);
    }
    let offsets = sandbox.read_json("mnt/SCENE.MHK/REGS/9001.json");
    assert_eq!(listed[1]["hot_spot"]["y"], offsets["words"][2]);
}

#[test]
fn a_sheet_is_indexed_and_exactly_sized_and_its_json_is_read_only() {
    let sandbox = mounted();
    let layout = format!("mnt/{WITH_HOT_SPOTS}.sheet.json");
    for file in [SHEET, &layout] {
        assert_eq!(sandbox.size_of(file), sandbox.read(file).len() as u64);
    }
    let color_type = sandbox.sh(&format!("identify -format '%[png:IHDR.color-type-orig]' {SHEET}"));
    assert_eq!(color_type.stdout(), "3");
    assert_eq!(sandbox.mode_of(&layout), 0o444);
}

#[test]
fn an_untouched_sheet_is_no_edit() {
    let sandbox = mounted();
    let sheet = "mnt/SCENE.MHK/tBMP/1100.sheet.png";
    sandbox.copy(sheet, "same.png");
    sandbox.copy("same.png", sheet);
    sandbox.sh(&format!("convert same.png png32:{sheet}"));
    sandbox.sh("optipng -quiet same.png");
    sandbox.copy("same.png", sheet);
    sandbox.relicfs("extract game tree SCENE.MHK --sheets");
    sandbox.relicfs("import tree game").assert_silent();
    sandbox.assert_game_is_untouched();
}

#[test]
fn a_cropped_or_flattened_sheet_is_refused() {
    let sandbox = mounted();
    let sheet = "SCENE.MHK/tBMP/1100.sheet.png";
    for (change, cause) in
        [("-chop 1x0", "do not crop"), ("-background white -flatten", "transparency")]
    {
        sandbox.sh(&format!("convert mnt/{sheet} {change} bad.png"));
        sandbox.save_is_refused(sheet, "bad.png");
        sandbox.relicfs("status mnt").assert_says(cause);
    }
    sandbox.assert_game_is_untouched();
}

#[test]
fn a_shift_of_hue_on_the_sheet_equals_that_of_each_file() {
    let sandbox = mounted();
    sandbox.copy("game", "each");
    sandbox.relicfs("extract each tree SHARED.MHK/tBMP/3000");
    sandbox.sh("mogrify -modulate 100,100,140 tree/SHARED.MHK/tBMP/3000/*.png");
    sandbox.relicfs("import tree each");

    sandbox.sh("mogrify -modulate 100,100,140 mnt/SHARED.MHK/tBMP/3000.sheet.png");
    sandbox.assert_same("game/SHARED.MHK", "each/SHARED.MHK");
    assert_eq!(sandbox.count("saves"), 900);
    assert_eq!(sandbox.count("commits"), 1);
}

#[test]
fn a_sprite_that_grows_stays_in_its_place_in_an_animation() {
    let sandbox = mounted();
    let cel = |image: i64, place: i64| json!({"image": image, "x": place, "y": place});
    // The second frame sets the preview's size, so that the sprite's growth does not.
    let script = json!({"frames": [
        {"cels": [cel(2, 200)], "event": 0},
        {"cels": [cel(1, 100), cel(1, 300)], "event": 0},
    ]});
    sandbox.write("mnt/SCENE.MHK/SCRB/9000.json", script.to_string());
    let first_frame = "ffmpeg -v error -i mnt/SCENE.MHK/previews/SCRB/9000.png -frames:v 1";
    sandbox.sh(&format!("{first_frame} before.png"));

    let place = place_of(&sandbox, SHEET, 2);
    paint(&sandbox, SHEET, place.x - 5, place.y - 3);
    sandbox.sh(&format!("{first_frame} after.png"));
    assert_eq!(sandbox.sh_fails("compare -metric AE before.png after.png null:").stderr(), "1");
}

#[test]
fn the_document_that_grew_a_sprite_saves_again_even_after_a_remount() {
    let sandbox = mounted();
    let shape = || Shape::of_second_sprite(&sandbox, WITH_HOT_SPOTS);
    let before = shape();
    let place = place_of(&sandbox, SHEET, 2);
    sandbox.copy(SHEET, "open.png");
    paint(&sandbox, "open.png", place.x - 5, place.y - 3);
    sandbox.copy("open.png", SHEET);
    assert_eq!(shape(), before.grown(5, 3, 0));

    let after_one_save = sandbox.digest("game/SCENE.MHK");
    sandbox.copy("open.png", SHEET);
    sandbox.copy(SHEET, "fresh.png");
    sandbox.copy("fresh.png", SHEET);
    assert_eq!(sandbox.digest("game/SCENE.MHK"), after_one_save);

    sandbox.relicfs("unmount mnt");
    sandbox.relicfs("mount game mnt --sheets");
    paint(&sandbox, "open.png", place.x + place.width + 1, place.y);
    sandbox.copy("open.png", SHEET);
    assert_eq!(shape(), before.grown(5, 3, 2));
    assert_eq!(sandbox.status()["warnings"], json!([]));
    let expected = ["SCENE.MHK/REGS/9000.json", "SCENE.MHK/REGS/9001.json", &sprite(2)];
    assert_eq!(sandbox.edited_paths(), expected);
}

#[test]
fn without_hot_spots_growth_to_the_left_is_a_warning_and_happens_once() {
    let sandbox = Sandbox::mounted_with("--sheets --no-backup --batch");
    let sheet = format!("mnt/{WITHOUT_HOT_SPOTS}.sheet.png");
    let before = Shape::of_second_sprite(&sandbox, WITHOUT_HOT_SPOTS);
    let place = place_of(&sandbox, &sheet, 2);
    sandbox.copy(&sheet, "open.png");
    for row in [place.y, place.y + 1] {
        paint(&sandbox, "open.png", place.x - 4, row);
        sandbox.copy("open.png", &sheet);
        assert_eq!(Shape::of_second_sprite(&sandbox, WITHOUT_HOT_SPOTS), before.grown(4, 0, 0));
    }
    sandbox.relicfs("status mnt").assert_says("grew by 4 at the left").assert_says("no hot spots");
}

#[test]
fn an_import_takes_whichever_of_a_sheet_and_a_file_was_edited() {
    let sandbox = Sandbox::new();
    sandbox.relicfs("extract game tree SCENE.MHK --sheets");
    let sheet = format!("tree/{WITH_HOT_SPOTS}.sheet.png");
    let before = Shape::of_second_sprite(&sandbox, WITH_HOT_SPOTS);
    let place = place_of(&sandbox, &sheet, 2);
    paint(&sandbox, &sheet, place.x - 2, place.y);
    flip(&sandbox, &format!("tree/{}", sprite(3)));

    let import = sandbox.relicfs("import tree game").assert_no_remarks();
    assert_eq!(import.lines(), [&sprite(2), "SCENE.MHK/REGS/9000.json", &sprite(3)]);
    sandbox.relicfs("import tree game").assert_silent();
    assert_eq!(Shape::of_second_sprite(&sandbox, WITH_HOT_SPOTS), before.grown(2, 0, 0));

    flip(&sandbox, &format!("tree/{}", sprite(2)));
    let both_edited = sandbox.relicfs_fails("import tree game");
    both_edited.assert_says("0002.png disagree").assert_says("nothing was written");
}

#[test]
fn an_old_sheet_that_nobody_painted_undoes_no_edit() {
    let sandbox = mounted();
    sandbox.relicfs(&format!("extract mnt old {WITHOUT_HOT_SPOTS}.sheet.png"));
    paint(&sandbox, &format!("mnt/{WITHOUT_HOT_SPOTS}/0001.png"), 0, 0);
    sandbox.relicfs("import old game").assert_says("number 1, and that edit stays");
    assert_eq!(sandbox.edited_paths(), [format!("{WITHOUT_HOT_SPOTS}/0001.png")]);
}

#[test]
fn a_large_bank_has_several_sheets() {
    let sandbox = Sandbox::new();
    sandbox.make_folder("new/tBMP/7");
    sandbox.sh("ffmpeg -v error -f lavfi -i color=s=4100x4100 -frames 1 new/tBMP/7/0001.png");
    sandbox.copy("new/tBMP/7/0001.png", "new/tBMP/7/0002.png");
    sandbox.relicfs("import new game/SCENE.MHK");
    sandbox.relicfs("mount game mnt --sheets");

    let mut names = sandbox.names_in("mnt/SCENE.MHK/tBMP");
    names.retain(|name| name.starts_with("7."));
    assert_eq!(names, ["7.sheet-2.json", "7.sheet-2.png", "7.sheet.json", "7.sheet.png"]);
    let second = sandbox.read_json("mnt/SCENE.MHK/tBMP/7.sheet-2.json");
    assert_eq!(second["frames"][0]["filename"], "0002.png");
}

#[test]
#[ignore = "needs GIMP 2.10, which scripts/test does not install"]
fn gimp_saves_one_document_twice() {
    let sandbox = mounted();
    let before = Shape::of_second_sprite(&sandbox, WITH_HOT_SPOTS);
    let place = place_of(&sandbox, SHEET, 2);
    let paint_and_save = |x: i64, y: i64| {
        format!(
            "(gimp-image-select-rectangle image CHANNEL-OP-REPLACE {x} {y} 1 1)
            (gimp-drawable-edit-fill layer FILL-FOREGROUND)
            (file-png-save-defaults RUN-NONINTERACTIVE image layer path path)"
        )
    };
    let first_save = paint_and_save(place.x - 3, place.y - 1);
    let second_save = paint_and_save(place.x + place.width, place.y);
    let program = format!(
        r#"(let* ((path "{SHEET}")
                (image (car (gimp-file-load RUN-NONINTERACTIVE path path)))
                (layer (car (gimp-image-get-active-layer image))))
            (gimp-context-set-foreground (list 255 123 0))
            {first_save}
            {second_save})"#
    );
    sandbox.sh(&format!("HOME=$PWD gimp -i -d -f -b '{program}' -b '(gimp-quit 0)'"));

    assert_eq!(Shape::of_second_sprite(&sandbox, WITH_HOT_SPOTS), before.grown(3, 1, 1));
    assert_eq!(sandbox.count("commits"), 2);
    assert_eq!(sandbox.status()["warnings"], json!([]));
    assert_eq!(sandbox.edited_paths().len(), 3);
}

#[test]
fn paint_that_runs_into_a_neighbours_margin_is_a_warning() {
    let sandbox = mounted();
    let place = place_of(&sandbox, SHEET, 1);
    sandbox.copy(SHEET, "open.png");
    paint(&sandbox, "open.png", place.x + place.width + 15, place.y);
    sandbox.copy("open.png", SHEET);
    assert_eq!(sandbox.status()["warnings"], json!([]));

    paint(&sandbox, "open.png", place.x + place.width + 16, place.y);
    sandbox.copy("open.png", SHEET);
    sandbox.relicfs("status mnt").assert_says("across the margins of sprites 1 and 2");
}

/// Makes the second sprite three pixels taller, which moves its hot spot.
fn grow_upwards(sandbox: &Sandbox) {
    let place = place_of(sandbox, SHEET, 2);
    paint(sandbox, SHEET, place.x, place.y - 3);
}

#[test]
fn reverting_a_sheet_puts_back_its_sprites_and_hot_spots() {
    let sandbox = mounted();
    grow_upwards(&sandbox);
    let revert = sandbox.relicfs(&format!("revert game {WITH_HOT_SPOTS}.sheet.png"));
    revert.assert_does_not_say("warning");
    sandbox.assert_is_original("SCENE.MHK");
}

#[test]
fn reverting_a_sprite_moves_its_hot_spot_back() {
    let sandbox = mounted();
    grow_upwards(&sandbox);
    let revert = sandbox.relicfs(&format!("revert game {}", sprite(2)));
    revert.assert_says("reverted SCENE.MHK/REGS/9001.json");
    sandbox.assert_is_original("SCENE.MHK");
}

#[test]
fn reverting_the_sheet_of_a_removed_bank_brings_that_back() {
    let sandbox = Sandbox::new();
    sandbox.relicfs(&format!("rm game {WITH_HOT_SPOTS}"));
    sandbox.relicfs(&format!("revert game {WITH_HOT_SPOTS}.sheet.png"));
    sandbox.assert_is_original("SCENE.MHK");
}

#[test]
fn a_sheet_that_was_left_open_changes_only_what_was_painted_on_it() {
    for form in ["png32", "png8"] {
        let sandbox = mounted();
        sandbox.copy(SHEET, "open.png");
        flip(&sandbox, &format!("mnt/{}", sprite(2)));
        // A file manager reads the sheet again.
        sandbox.read(SHEET);
        paint_sprite(&sandbox, "open.png", 1);
        sandbox.sh(&format!("convert open.png {form}:saved.png"));
        sandbox.copy("saved.png", SHEET);
        assert_eq!(sandbox.edited_paths(), [sprite(1), sprite(2)], "{form}");
        assert_eq!(sandbox.status()["warnings"], json!([]), "{form}");
    }
}

#[test]
fn painting_over_a_later_edit_keeps_it() {
    let sandbox = mounted();
    sandbox.copy(SHEET, "open.png");
    flip(&sandbox, &format!("mnt/{}", sprite(1)));
    sandbox.copy("game/SCENE.MHK", "edited");
    paint_sprite(&sandbox, "open.png", 1);
    sandbox.copy("open.png", SHEET);

    let status = sandbox.relicfs("status mnt").assert_says("0001.png: this replaces an edit");
    sandbox.assert_same(&status.kept_path(), "edited");
}

#[test]
fn taking_paint_away_and_saving_again_undoes_it() {
    let sandbox = mounted();
    sandbox.copy(SHEET, "open.png");
    sandbox.copy("open.png", "painted.png");
    paint_sprite(&sandbox, "painted.png", 1);
    sandbox.copy("painted.png", SHEET);
    sandbox.copy("open.png", SHEET);
    sandbox.assert_same("game/SCENE.MHK", "game/SCENE.MHK.orig");
    assert_eq!(sandbox.status()["warnings"], json!([]));
}

#[test]
fn the_same_paint_is_saved_again_after_a_revert() {
    for options in ["--sheets", "--sheets --add-colors"] {
        let sandbox = Sandbox::mounted_with(options);
        let recolor = format!("mogrify -modulate 100,100,160 {SHEET}");
        sandbox.sh(&recolor);
        let recolored = sandbox.pixels_of(&format!("mnt/{}", sprite(2)));
        for _ in 0..2 {
            sandbox.relicfs("revert mnt");
            sandbox.sh(&recolor);
            assert!(sandbox.pixels_of(&format!("mnt/{}", sprite(2))) == recolored, "{options}");
        }
    }
}

#[test]
fn two_copies_of_a_sheet_do_not_undo_each_other() {
    let sandbox = mounted();
    for (file, number) in [("first.png", 1), ("second.png", 2)] {
        sandbox.copy(SHEET, file);
        paint_sprite(&sandbox, file, number);
    }
    for file in ["first.png", "second.png", "first.png"] {
        sandbox.copy(file, SHEET);
    }
    assert_eq!(sandbox.edited_paths(), [sprite(1), sprite(2)]);
}

#[test]
fn a_sheet_is_cut_by_its_own_layout_although_a_later_one_has_its_size() {
    let sandbox = mounted();
    let bank = "mnt/SCENE.MHK/tBMP/1100";
    let sheet = format!("{bank}.sheet.png");
    let place = place_of(&sandbox, &sheet, 3);
    sandbox.copy(&sheet, "open.png");
    sandbox.copy(bank, "old");
    // Swapping two sprites moves the third, and keeps the sheet's size.
    sandbox.copy("old/0004.png", &format!("{bank}/0001.png"));
    sandbox.copy("old/0001.png", &format!("{bank}/0004.png"));
    assert_eq!(sandbox.picture_size(&sheet), sandbox.picture_size("open.png"));

    paint(&sandbox, "open.png", place.x, place.y);
    sandbox.copy("open.png", &sheet);
    assert_eq!(sandbox.edited_paths().len(), 3);
    paint(&sandbox, "old/0003.png", 0, 0);
    sandbox.assert_alike("old/0003.png", &format!("{bank}/0003.png"));
}

#[test]
fn a_sheet_and_its_banks_stored_bytes_must_agree() {
    let sandbox = mounted();
    sandbox.copy("game", "clean");
    sandbox.relicfs(&format!("extract game both {WITH_HOT_SPOTS}.sheet.png --sheets"));
    flip(&sandbox, &format!("mnt/{}", sprite(2)));
    sandbox.relicfs(&format!("extract game both {WITH_HOT_SPOTS}.bin --raw"));
    paint_sprite(&sandbox, &format!("both/{WITH_HOT_SPOTS}.sheet.png"), 1);
    let import = sandbox.relicfs_fails("import both clean");
    import.assert_says("tBMP/9000.sheet.png and tBMP/9000.bin disagree");
}

#[test]
fn an_extract_with_the_sheet_of_an_added_bank_imports_into_a_clean_copy() {
    let sandbox = mounted();
    sandbox.copy("game", "clean");
    sandbox.copy(&format!("mnt/{WITHOUT_HOT_SPOTS}"), "mnt/SCENE.MHK/tBMP/1400");
    sandbox.relicfs("extract game whole SCENE.MHK --sheets");
    sandbox.relicfs("import whole clean");
    sandbox.assert_same("clean/SCENE.MHK", "game/SCENE.MHK");
}
