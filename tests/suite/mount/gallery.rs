//! Uses the gallery in Chromium, on a mount and in an extract.

use serde_json::json;

use crate::support::Sandbox;
use crate::support::browser::Browser;
use crate::support::painting::Picture;
use crate::support::riven::VIEW;

const MARKUP: &str = "<img src=x>";

/// Returns a sandbox whose game is the made-up Riven, with a movie whose name looks like markup.
fn game_with_a_movie() -> Sandbox {
    let sandbox = Sandbox::with_riven();
    sandbox
        .sh("ffmpeg -v error -f lavfi -i testsrc=s=64x48:r=10:d=1 -f lavfi -i sine=d=1 clip.mkv");
    sandbox.relicfs(&format!("encode-movie clip.mkv 'game/{MARKUP} #%.smk'"));
    let names = json!({"names": ["shore", format!("{MARKUP} lighthouse </script>")]});
    sandbox.try_import_bytes("game", "a_Data.MHK/NAME/1.json", names.to_string()).assert_code(0);
    sandbox.remove("game/a_Data.MHK.orig");
    sandbox
}

fn search(browser: &mut Browser, words: &str) {
    browser.press("/");
    browser.type_text(words);
    browser.wait_for_text("h1", &format!("for “{words}”"));
}

/// Searches, follows a hotspot, and plays a sound and a movie.
fn look_through(browser: &mut Browser) {
    browser.wait_for_text("#page", MARKUP);
    browser.assert_has_no_errors();

    browser.click("a[href='#/a_Data.MHK']");
    browser.wait_for_text("#page", "Backgrounds");
    browser.assert_has_no_errors();
    browser.click("a[href='#/a_Data.MHK/CARD/1.json']");
    browser.click(".stage a[title='Go to 2']");
    browser.wait_for_text("h1", "CARD 2");
    browser.assert_has_no_errors();
    browser.press("ArrowRight");
    browser.wait_for_text("h1", "CARD 3");

    search(browser, "LIGHTHOUSE");
    browser.wait_for_text("h1", "1 result ");
    browser.click(".tile a");
    browser.wait_for_text("ol", &format!("{MARKUP} lighthouse </script>"));
    browser.assert_has_no_errors();

    search(browser, "twav/1");
    browser.click("a[href='#/a_Sounds.MHK/tWAV/1.wav']");
    browser.wait_for_text("section", "a_Data.MHK/HSPT/1.json");
    browser.click("audio");
    browser.wait_for("document.querySelector('audio').ended");

    search(browser, MARKUP);
    browser.click(".tile a[href$='.smk']");
    browser.click("#play");
    browser.wait_for("document.querySelector('audio').currentTime > 0.5");
    browser.wait_for_text("code", "frames/00009.png");
    browser.assert_has_no_errors();
}

/// Saves a picture of one colour as the first card's.
fn paint_first_card(sandbox: &Sandbox) {
    let mut picture = Picture::pattern(VIEW, 1);
    picture.pixels.fill([200, 0, 0]);
    sandbox.write("mnt/a_Data.MHK/tBMP/1.png", picture.png());
}

fn assert_shows_the_edit(browser: &mut Browser) {
    browser.click("#only-edited");
    browser.wait_for("document.querySelectorAll('.tile').length === 1");
    browser.click(".tile a");
    browser.wait_for_text("h1", "a_Data.MHK");
    browser.wait_for("document.querySelectorAll('.tile').length === 1");
    browser.click("a[href='#/a_Data.MHK/tBMP/1.png']");
    browser.wait_for_text(".pair", "Original");
    browser.assert_has_no_errors();
}

#[test]
fn a_mounts_gallery_can_be_used_and_shows_a_save_after_a_reload() {
    let sandbox = game_with_a_movie();
    sandbox.relicfs("mount game mnt --previews");
    let mut browser = Browser::open(&sandbox.path("mnt/index.html"));
    look_through(&mut browser);

    browser.click("#trail a");
    paint_first_card(&sandbox);
    sandbox.write("text.png", "no picture");
    sandbox.save_is_refused("a_Data.MHK/tBMP/2.png", "text.png");
    browser.reload();
    browser.wait_for_text("#problems", "a_Data.MHK/tBMP/2.png: not saved");
    assert_shows_the_edit(&mut browser);
    let card = sandbox.pixels_of("mnt/a_Data.MHK/previews/CARD/1.png");
    assert_eq!(card[..4], [200, 0, 0, 255]);
}

#[test]
fn an_extracts_gallery_can_be_used_anywhere_and_import_passes_over_it() {
    let sandbox = game_with_a_movie();
    sandbox.relicfs("mount game mnt");
    paint_first_card(&sandbox);
    sandbox.relicfs("extract game out --previews");
    sandbox.relicfs("import out game").assert_does_not_say("index");
    sandbox.rename("out", "site");

    let mut browser = Browser::open(&sandbox.path("site/index.html"));
    look_through(&mut browser);
    browser.click("#trail a");
    assert_shows_the_edit(&mut browser);
    let original = sandbox.pixels_of("site/index.files/a_Data.MHK/original/tBMP/1.png");
    assert!(original == sandbox.pixels_of("tree/a_Data.MHK/tBMP/1.png"));
}

#[test]
fn every_page_of_one_archive_opens() {
    let sandbox = Sandbox::new();
    sandbox.relicfs("mount game/SCENE.MHK mnt --previews --sheets");
    let mut browser = Browser::open(&sandbox.path("mnt/index.html"));
    browser.wait_for_text("#page", "Animations");
    browser.assert_has_no_errors();
    let tiles = browser.value_of("[...document.querySelectorAll('.tile a')].map((it) => it.hash)");
    assert!(tiles.as_array().unwrap().len() > 20);
    for hash in tiles.as_array().unwrap() {
        browser.value_of(&format!("location.hash = {hash}"));
        browser.wait_for_text("code", &hash.as_str().unwrap()[2..]);
        browser.assert_has_no_errors();
    }
}

#[test]
fn there_is_no_gallery_without_previews_and_it_cannot_be_written() {
    let sandbox = Sandbox::mounted();
    assert!(!sandbox.exists("mnt/index.html"));
    sandbox.relicfs("unmount mnt");
    sandbox.relicfs("mount game mnt --previews");
    let page = sandbox.read("mnt/index.html");
    sandbox.write("other.html", "<p>");
    sandbox.save_is_refused("index.html", "other.html");
    assert!(sandbox.read("mnt/index.html") == page);
}

#[test]
fn a_characters_page_has_its_sheet_and_its_originals() {
    let sandbox = Sandbox::empty();
    sandbox.relicfs("demo .");
    sandbox.sh("mogrify -flip mnt/ISLAND.MHK/tBMP/1100/0001.png");
    let mut browser = Browser::open(&sandbox.path("mnt/index.html"));
    browser.click("a[href='#/ISLAND.MHK']");
    browser.click("a[href='#/ISLAND.MHK/tBMP/1100']");
    browser.wait_for_text("#page", "ISLAND.MHK/tBMP/1100.sheet.png");
    browser.wait_for("document.querySelector('img[src*=original]')?.naturalWidth > 0");
    browser.assert_has_no_errors();
}
