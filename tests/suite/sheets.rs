//! Reads and saves sprite sheets. ImageMagick does the cutting and the painting.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// Bank 9000 has hot spots, and bank 1200 has none.
const WITH_HOT_SPOTS: &str = "SCENE.MHK/tBMP/9000";
const WITHOUT: &str = "SCENE.MHK/tBMP/1200";

/// Defines `pixels FILE...`, which prints what pictures look like.
const PIXELS: &str =
    "pixels() { convert \"$@\" +repage -background black -alpha background rgba:-; }";

fn mounted() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("relicfs mount game mnt --sheets --previews");
    sandbox
}

/// Returns the x, y, width and height of a sprite on its sheet, given the sheet without extension.
fn place(sandbox: &Sandbox, sheet: &str, index: usize) -> [i64; 4] {
    let data = sandbox.json(&format!("cat {sheet}.json"));
    ["x", "y", "w", "h"].map(|field| data["frames"][index]["frame"][field].as_i64().unwrap())
}

/// Paints one pixel in a colour that every scene has.
fn paint(sandbox: &Sandbox, file: &str, x: i64, y: i64) {
    sandbox.sh(&format!("mogrify +antialias -fill '#ff7b00' -draw 'point {x},{y}' {file}"));
}

/// Returns the width, the height and the hot spot that `ls` gives for a bank's second sprite.
fn shape(sandbox: &Sandbox, bank: &str) -> [Value; 3] {
    let listed = sandbox.json(&format!("relicfs ls --json game {bank}/0002.png"));
    ["width", "height", "hot_spot"].map(|field| listed[0][field].clone())
}

fn grown([width, height, hot_spot]: &[Value; 3], [left, top, right]: [i64; 3]) -> [Value; 3] {
    let add = |value: &Value, more: i64| json!(value.as_i64().unwrap() + more);
    let moved =
        hot_spot.as_object().map(|it| json!({"x": add(&it["x"], left), "y": add(&it["y"], top)}));
    [add(width, left + right), add(height, top), json!(moved)]
}

#[test]
fn a_sheet_has_each_sprite_where_its_json_says_and_nothing_else() {
    let sandbox = mounted();
    let sheet = format!("mnt/{WITH_HOT_SPOTS}.sheet");
    let (data, mut erase) = (sandbox.json(&format!("cat {sheet}.json")), String::new());
    let listed = sandbox.json(&format!("relicfs ls --json game {WITH_HOT_SPOTS}"));
    for index in 0..4 {
        let ([x, y, w, h], name) =
            (place(&sandbox, &sheet, index), &data["frames"][index]["filename"]);
        sandbox.sh(&format!(
            "{PIXELS}; same_output 'pixels {sheet}.png -crop {w}x{h}+{x}+{y}' 'pixels mnt/{WITH_HOT_SPOTS}/{name}'"
        ));
        assert_eq!(data["meta"]["slices"][0]["keys"][index]["pivot"], listed[index]["hot_spot"]);
        erase += &format!(" -draw 'rectangle {x},{y} {},{}'", x + w - 1, y + h - 1);
    }
    let brightest =
        format!("convert {sheet}.png -alpha extract -fill black{erase} -format '%[max]' info:");
    assert_eq!(sandbox.sh(&brightest), "0");
    let words = sandbox.json("cat mnt/SCENE.MHK/REGS/9001.json");
    assert_eq!(listed[1]["hot_spot"]["y"], words["words"][2]);
    sandbox.sh(&format!(
        "for file in {sheet}.*; do test $(stat -c %s $file) = $(cat $file | wc -c); done
        identify -format '%[png:IHDR.color-type-orig]' {sheet}.png | grep -x 3; test $(stat -c %A {sheet}.json) = -r--r--r--"
    ));
}

#[test]
fn an_untouched_sheet_is_no_edit_and_a_wrong_one_is_refused() {
    let sandbox = mounted();
    let sheet = "mnt/SCENE.MHK/tBMP/1100.sheet.png";
    sandbox.sh(&format!(
        "cp {sheet} same.png; cp same.png {sheet}; convert same.png png32:{sheet}
        optipng -quiet same.png; cp same.png {sheet}
        relicfs extract game tree SCENE.MHK --sheets; test -z \"$(relicfs import tree game 2>&1)\""
    ));
    for (options, cause) in
        [("-chop 1x0", "do not crop"), ("-background white -flatten", "transparency")]
    {
        let save = format!(
            "convert same.png {options} bad.png; fails cp bad.png {sheet}; relicfs status mnt"
        );
        assert!(sandbox.sh(&save).contains(cause), "{options}");
    }
    sandbox.assert_game_is_untouched();
}

#[test]
fn a_shift_of_hue_on_the_sheet_equals_that_of_each_file() {
    let sandbox = mounted();
    sandbox.sh("cp -r game each; relicfs extract each tree SHARED.MHK/tBMP/3000
        mogrify -modulate 100,100,140 tree/SHARED.MHK/tBMP/3000/*.png mnt/SHARED.MHK/tBMP/3000.sheet.png
        relicfs import tree each; cmp {game,each}/SHARED.MHK");
    let status = sandbox.status();
    assert_eq!((&status["saves"], &status["commits"]), (&json!(900), &json!(1)));
}

#[test]
fn a_sprite_grows_in_place_and_the_same_document_saves_again() {
    let sandbox = mounted();
    let script = json!({"frames": [{"cels": [{"image": 2, "x": 200, "y": 200}], "event": 0},
        {"cels": [{"image": 1, "x": 100, "y": 100}, {"image": 1, "x": 300, "y": 300}], "event": 0}]});
    sandbox.write("mnt/SCENE.MHK/SCRB/9000.json", script.to_string());
    let first_frame = "ffmpeg -v error -y -i mnt/SCENE.MHK/previews/SCRB/9000.png -frames:v 1";
    let (sheet, before) = (format!("mnt/{WITH_HOT_SPOTS}.sheet"), shape(&sandbox, WITH_HOT_SPOTS));
    let [x, y, w, _] = place(&sandbox, &sheet, 1);
    sandbox.sh(&format!("{first_frame} before.png; cp {sheet}.png open.png"));

    paint(&sandbox, "open.png", x - 5, y - 3);
    sandbox.sh(&format!("cp open.png {sheet}.png; {first_frame} after.png"));
    assert_eq!(shape(&sandbox, WITH_HOT_SPOTS), grown(&before, [5, 3, 0]));
    sandbox.expect("compare -metric AE before.png after.png null: 2>&1 | grep -x 1", 1, &["1"]);

    let once = sandbox.digest("game/SCENE.MHK");
    sandbox.sh(&format!(
        "cp open.png {sheet}.png; cp {sheet}.png fresh.png; cp fresh.png {sheet}.png"
    ));
    assert_eq!(sandbox.digest("game/SCENE.MHK"), once);
    paint(&sandbox, "open.png", x + w + 1, y);
    sandbox.sh(&format!(
        "relicfs unmount mnt; relicfs mount game mnt --sheets; cp open.png {sheet}.png"
    ));
    assert_eq!(shape(&sandbox, WITH_HOT_SPOTS), grown(&before, [5, 3, 2]));
    assert_eq!(sandbox.status()["warnings"], json!([]));
    let changed = sandbox.sh("relicfs diff game | grep -v SCRB");
    assert_eq!(
        changed,
        format!("SCENE.MHK/REGS/9000.json\nSCENE.MHK/REGS/9001.json\n{WITH_HOT_SPOTS}/0002.png")
    );
}

#[test]
fn without_hot_spots_growth_to_the_left_is_a_warning_and_happens_once() {
    let sandbox = Sandbox::new();
    sandbox.sh("relicfs mount game mnt --sheets --no-backup --batch");
    let (sheet, before) = (format!("mnt/{WITHOUT}.sheet"), shape(&sandbox, WITHOUT));
    let [x, y, ..] = place(&sandbox, &sheet, 1);
    sandbox.sh(&format!("cp {sheet}.png open.png"));
    for row in [y, y + 1] {
        paint(&sandbox, "open.png", x - 4, row);
        sandbox.sh(&format!("cp open.png {sheet}.png"));
        assert_eq!(shape(&sandbox, WITHOUT), grown(&before, [4, 0, 0]));
    }
    sandbox.expect("relicfs status mnt", 0, &["grew by 4 at the left", "no hot spots"]);
}

#[test]
fn an_import_takes_whichever_of_a_sheet_and_a_file_was_edited() {
    let sandbox = Sandbox::new();
    sandbox.sh("relicfs extract game tree SCENE.MHK --sheets");
    let (sheet, before) = (format!("tree/{WITH_HOT_SPOTS}.sheet"), shape(&sandbox, WITH_HOT_SPOTS));
    let [x, y, ..] = place(&sandbox, &sheet, 1);
    paint(&sandbox, &format!("{sheet}.png"), x - 2, y);
    sandbox.sh(&format!("mogrify -flip tree/{WITH_HOT_SPOTS}/0003.png"));
    let expected =
        format!("{WITH_HOT_SPOTS}/0002.png\nSCENE.MHK/REGS/9000.json\n{WITH_HOT_SPOTS}/0003.png");
    assert_eq!(sandbox.sh("relicfs import tree game 2>&1"), expected);
    assert_eq!(sandbox.sh("relicfs import tree game 2>&1"), "");
    assert_eq!(shape(&sandbox, WITH_HOT_SPOTS), grown(&before, [2, 0, 0]));

    sandbox.sh(&format!("mogrify -flip tree/{WITH_HOT_SPOTS}/0002.png"));
    sandbox.expect("relicfs import tree game", 1, &["0002.png disagree", "nothing was written"]);
}

#[test]
fn an_old_sheet_that_nobody_painted_undoes_no_edit() {
    let sandbox = mounted();
    sandbox.sh(&format!(
        "relicfs extract mnt old {WITHOUT}.sheet.png; mogrify -fill '#ff7b00' -draw 'point 0,0' mnt/{WITHOUT}/0001.png"
    ));
    sandbox.expect("relicfs import old game", 0, &["number 1, and that edit stays"]);
    assert_eq!(sandbox.sh("relicfs diff game"), format!("{WITHOUT}/0001.png"));
}

#[test]
fn a_large_bank_has_several_sheets() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir -p new/tBMP/7; convert -size 4100x4100 xc:none -fill '#ff7b00' -draw 'point 9,9' new/tBMP/7/0001.png
        cp new/tBMP/7/000{1,2}.png; relicfs import new game/SCENE.MHK; relicfs mount game mnt --sheets");
    assert_eq!(
        sandbox.sh("cd mnt/SCENE.MHK/tBMP; echo 7.*"),
        "7.sheet-2.json 7.sheet-2.png 7.sheet.json 7.sheet.png"
    );
    assert_eq!(
        sandbox.json("cat mnt/SCENE.MHK/tBMP/7.sheet-2.json")["frames"][0]["filename"],
        "0002.png"
    );
}

#[test]
#[ignore = "needs GIMP 2.10, which scripts/test does not install"]
fn gimp_saves_one_document_twice() {
    let sandbox = mounted();
    let (sheet, before) = (format!("mnt/{WITH_HOT_SPOTS}.sheet"), shape(&sandbox, WITH_HOT_SPOTS));
    let [x, y, w, _] = place(&sandbox, &sheet, 1);
    let paint_and_save = |x: i64, y: i64| {
        format!(
            "(gimp-image-select-rectangle image CHANNEL-OP-REPLACE {x} {y} 1 1)
            (gimp-drawable-edit-fill layer FILL-FOREGROUND)
            (file-png-save-defaults RUN-NONINTERACTIVE image layer path path)"
        )
    };
    let (first, second) = (paint_and_save(x - 3, y - 1), paint_and_save(x + w, y));
    sandbox.sh(&format!(
        "HOME=$PWD gimp -i -d -f -b '(let* ((path \"{sheet}.png\")
            (image (car (gimp-file-load RUN-NONINTERACTIVE path path)))
            (layer (car (gimp-image-get-active-layer image))))
            (gimp-context-set-foreground (list 255 123 0)) {first} {second})' -b '(gimp-quit 0)'"
    ));
    assert_eq!(shape(&sandbox, WITH_HOT_SPOTS), grown(&before, [3, 1, 1]));
    let status = sandbox.status();
    assert_eq!((&status["commits"], &status["warnings"]), (&json!(2), &json!([])));
    assert_eq!(sandbox.sh("relicfs diff game | wc -l"), "3");
}

#[test]
fn paint_that_runs_into_a_neighbours_margin_is_a_warning() {
    let sandbox = mounted();
    let sheet = format!("mnt/{WITH_HOT_SPOTS}.sheet");
    let [x, y, width, _] = place(&sandbox, &sheet, 0);
    sandbox.sh(&format!("cp {sheet}.png open.png"));
    paint(&sandbox, "open.png", x + width + 15, y);
    sandbox.sh(&format!("cp open.png {sheet}.png; relicfs status mnt | grep ' 0 warnings'"));
    paint(&sandbox, "open.png", x + width + 16, y);
    sandbox.sh(&format!("cp open.png {sheet}.png"));
    sandbox.expect("relicfs status mnt", 0, &["across the margins of sprites 1 and 2"]);
}

#[test]
fn reverting_a_sheet_puts_back_its_sprites_and_hot_spots() {
    let sandbox = mounted();
    let sheet = format!("mnt/{WITH_HOT_SPOTS}.sheet");
    let grow = || {
        let [x, y, ..] = place(&sandbox, &sheet, 1);
        paint(&sandbox, &format!("{sheet}.png"), x, y - 3);
    };
    grow();
    let said = sandbox.sh(&format!("relicfs revert game {WITH_HOT_SPOTS}.sheet.png 2>&1"));
    assert!(!said.contains("warning"), "{said}");
    sandbox.sh("cmp game/SCENE.MHK game/SCENE.MHK.orig; relicfs unmount mnt; relicfs mount game mnt --sheets");

    grow();
    let revert = format!("relicfs revert game {WITH_HOT_SPOTS}/0002.png");
    sandbox.expect(&revert, 0, &["hot spot was not put back", "REGS 9000 and 9001"]);
    assert_eq!(sandbox.sh("relicfs diff game"), "SCENE.MHK/REGS/9001.json");
}

/// Paints the top left pixel of a sprite, by its index, in a copy of the sheet of [`WITH_HOT_SPOTS`].
fn paint_sprite(sandbox: &Sandbox, file: &str, index: usize) {
    let [x, y, ..] = place(sandbox, &format!("mnt/{WITH_HOT_SPOTS}.sheet"), index);
    paint(sandbox, file, x, y);
}

fn save_sheet(sandbox: &Sandbox, file: &str) {
    sandbox.sh(&format!("cp {file} mnt/{WITH_HOT_SPOTS}.sheet.png"));
}

fn sprites(numbers: &[u8]) -> Vec<String> {
    numbers.iter().map(|number| format!("{WITH_HOT_SPOTS}/000{number}.png")).collect()
}

#[test]
fn a_sheet_that_was_left_open_changes_only_what_was_painted_on_it() {
    for form in ["png32", "png8"] {
        let sandbox = mounted();
        sandbox.sh(&format!("cp mnt/{WITH_HOT_SPOTS}.sheet.png open.png"));
        sandbox.sh(&format!("mogrify -flip mnt/{WITH_HOT_SPOTS}/0002.png"));
        // A file manager reads the sheet again.
        sandbox.read(&format!("mnt/{WITH_HOT_SPOTS}.sheet.png"));
        paint_sprite(&sandbox, "open.png", 0);
        sandbox.sh(&format!("convert open.png {form}:saved.png"));
        save_sheet(&sandbox, "saved.png");
        assert_eq!(sandbox.edits(), sprites(&[1, 2]), "{form}");
        assert_eq!(sandbox.status()["warnings"], json!([]), "{form}");
    }
}

#[test]
fn painting_over_a_later_edit_keeps_it() {
    let sandbox = mounted();
    sandbox.sh(&format!("cp mnt/{WITH_HOT_SPOTS}.sheet.png open.png"));
    sandbox.sh(&format!("mogrify -flip mnt/{WITH_HOT_SPOTS}/0001.png; cp game/SCENE.MHK edited"));
    paint_sprite(&sandbox, "open.png", 0);
    save_sheet(&sandbox, "open.png");
    sandbox.expect("relicfs status mnt", 0, &["0001.png: this replaces an edit", "kept as"]);
    sandbox.sh("cmp edited state/relicfs/*/reverted/*");
}

#[test]
fn taking_paint_away_and_saving_again_undoes_it() {
    let sandbox = mounted();
    sandbox.sh(&format!("cp mnt/{WITH_HOT_SPOTS}.sheet.png open.png; cp open.png painted.png"));
    paint_sprite(&sandbox, "painted.png", 0);
    save_sheet(&sandbox, "painted.png");
    save_sheet(&sandbox, "open.png");
    sandbox.sh("cmp game/SCENE.MHK game/SCENE.MHK.orig");
    assert_eq!(sandbox.status()["warnings"], json!([]));
}

#[test]
fn two_copies_of_a_sheet_do_not_undo_each_other() {
    let sandbox = mounted();
    for (index, file) in ["first.png", "second.png"].into_iter().enumerate() {
        sandbox.sh(&format!("cp mnt/{WITH_HOT_SPOTS}.sheet.png {file}"));
        paint_sprite(&sandbox, file, index);
    }
    for file in ["first.png", "second.png", "first.png"] {
        save_sheet(&sandbox, file);
    }
    assert_eq!(sandbox.edits(), sprites(&[1, 2]));
}

#[test]
fn a_sheet_is_cut_by_its_own_layout_although_a_later_one_has_its_size() {
    let sandbox = mounted();
    let bank = "mnt/SCENE.MHK/tBMP/1100";
    let size = || sandbox.sh(&format!("identify -format %wx%h {bank}.sheet.png"));
    let old_size = size();
    let [x, y, ..] = place(&sandbox, &format!("{bank}.sheet"), 2);
    sandbox.sh(&format!("cp {bank}.sheet.png open.png; cp {bank}/0003.png expected.png"));
    sandbox.sh(&format!(
        "cp {bank}/0001.png a.png; cp {bank}/0004.png {bank}/0001.png; cp a.png {bank}/0004.png"
    ));
    assert_eq!(size(), old_size);

    paint(&sandbox, "open.png", x, y);
    paint(&sandbox, "expected.png", 0, 0);
    sandbox.sh(&format!("cp open.png {bank}.sheet.png"));
    assert_eq!(sandbox.edits().len(), 3);
    sandbox.sh(&format!("{PIXELS}; same_output 'pixels expected.png' 'pixels {bank}/0003.png'"));
}

#[test]
fn a_sheet_and_its_banks_stored_bytes_must_agree() {
    let sandbox = mounted();
    sandbox.sh(&format!(
        "cp -r game clean; relicfs extract game both {WITH_HOT_SPOTS}.sheet.png --sheets"
    ));
    sandbox.sh(&format!("mogrify -flip mnt/{WITH_HOT_SPOTS}/0002.png"));
    sandbox.sh(&format!("relicfs extract game both {WITH_HOT_SPOTS}.bin --raw"));
    paint_sprite(&sandbox, &format!("both/{WITH_HOT_SPOTS}.sheet.png"), 0);
    let both_names = "tBMP/9000.sheet.png and tBMP/9000.bin disagree";
    sandbox.expect("relicfs import both clean", 1, &[both_names]);
}

#[test]
fn an_extract_with_the_sheet_of_an_added_bank_imports_into_a_clean_copy() {
    let sandbox = mounted();
    sandbox.sh(&format!("cp -r game clean; cp -r mnt/{WITHOUT} mnt/SCENE.MHK/tBMP/1400"));
    sandbox.sh("relicfs extract game whole SCENE.MHK --sheets");
    sandbox.sh("relicfs import whole clean; cmp clean/SCENE.MHK game/SCENE.MHK");
}

#[test]
fn reverting_the_sheet_of_a_removed_bank_brings_that_back() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("relicfs rm game {WITH_HOT_SPOTS}"));
    sandbox.sh(&format!("relicfs revert game {WITH_HOT_SPOTS}.sheet.png"));
    sandbox.sh("cmp game/SCENE.MHK game/SCENE.MHK.orig");
}
