//! Installs zips and folders as other programs, and careless or hostile people, make them.

use super::mods::with_mod;
use crate::support::{SPRITE, Sandbox};

/// Copies `flip.zip` to `bad.zip`, and runs lines of Python with that open as `zip`.
fn tamper(sandbox: &Sandbox, lines: &[&str]) {
    sandbox.copy("flip.zip", "bad.zip");
    let open = "zip = zipfile.ZipFile('bad.zip', 'a', zipfile.ZIP_DEFLATED)";
    let script = [&["import zipfile", open], lines, &["zip.close()"]].concat();
    sandbox.write("tamper.py", script.join("\n"));
    sandbox.sh("/usr/bin/python3 -W ignore tamper.py");
}

#[test]
fn a_zip_with_a_bad_name_is_refused_before_anything_is_written() {
    let sandbox = with_mod();
    for (name, cause) in [
        ("../up.png", "could lead out of the mod"),
        ("/tmp/up.png", "could lead out of the mod"),
        (r"a\..\..\up.png", "could lead out of the mod"),
        ("C:up.png", "could lead out of the mod"),
        (SPRITE, "two files of the same name"),
        ("MOD.JSON", "twice"),
    ] {
        tamper(&sandbox, &[&format!("zip.writestr(r'{name}', '')")]);
        sandbox.relicfs_fails("mod install bad.zip game").assert_says(cause);
    }
    sandbox.assert_game_is_untouched();
}

#[test]
fn a_zip_with_a_link_or_a_false_size_is_refused_before_anything_is_written() {
    let sandbox = with_mod();
    let link = [
        "link = zipfile.ZipInfo('link')",
        "link.external_attr = 0o120777 << 16",
        "zip.writestr(link, 'x')",
    ];
    tamper(&sandbox, &link);
    sandbox.relicfs_fails("mod install bad.zip game").assert_says("is a link");

    tamper(&sandbox, &["zip.writestr('huge', 'x')", "zip.getinfo('huge').file_size = 3 << 30"]);
    sandbox.relicfs_fails("mod install bad.zip game").assert_says("over the limit of 2048 MiB");

    let understate = format!("zip.getinfo('{SPRITE}').file_size = 9");
    tamper(&sandbox, &[&understate, "zip.writestr('other', '')"]);
    sandbox.relicfs_fails("mod install bad.zip game").assert_says(SPRITE);

    sandbox.write("cut.zip", &sandbox.read("flip.zip")[..200]);
    sandbox.relicfs_fails("mod install cut.zip game").assert_says("zip");
    sandbox.assert_game_is_untouched();
}

#[test]
fn a_hostile_folder_is_refused_before_anything_is_written() {
    let sandbox = with_mod();
    for (change, cause) in [
        (r#"sed -i 's/"format": 1/"format": 99/' mod/mod.json"#, "it has format 99"),
        (r#"sed -i 's|"SCENE|"../SCENE|' mod/mod.json"#, "could lead out of the mod"),
        (&format!("ln -sf ../../../../edits/sprite-indexed.png mod/{SPRITE}"), "is a link"),
        (&format!("rm mod/{SPRITE}"), "it is missing"),
        (&format!("echo text > mod/{SPRITE}"), "nothing was written"),
        ("rm mod/mod.json", "it has no mod.json"),
    ] {
        sandbox.remove("mod");
        sandbox.sh("unzip -q flip.zip -d mod");
        sandbox.sh(change);
        sandbox.relicfs_fails("mod install mod game").assert_says(cause);
    }
    sandbox.assert_game_is_untouched();
}

#[test]
fn a_mods_text_cannot_steer_the_terminal() {
    let sandbox = with_mod();
    let text = "'a\x1b[2J\r\u{9b}'";
    let fields = format!("--name {text} --version {text} --description {text}");
    let mut said = sandbox.relicfs(&format!("mod create author flip.zip {fields}")).said();
    said += &sandbox.relicfs("mod install flip.zip game").said();
    said += &sandbox.relicfs("mod remove flip.zip game").said();
    assert_eq!(said.matches(r"a\u{1b}[2J\r").count(), 7, "{said}");
    assert!(!said.contains(['\x1b', '\r', '\u{9b}']));
}

/// Rewrites `flip.zip` with backslashes in its names, and a manifest as Notepad saves it.
const ZIP_AS_ON_WINDOWS: &str = r"
import zipfile
with zipfile.ZipFile('flip.zip') as old, zipfile.ZipFile('windows.zip', 'w') as new:
    for name in old.namelist():
        data = old.read(name)
        if name == 'mod.json':
            data = b'\xef\xbb\xbf' + data.replace(b'\n', b'\r\n')
        new.writestr(name.replace('/', '\\'), data)";

#[test]
fn a_mod_installs_however_it_was_packed() {
    let sandbox = with_mod();
    sandbox.write("windows.py", ZIP_AS_ON_WINDOWS);
    sandbox.sh("/usr/bin/python3 windows.py");
    sandbox.sh("unzip -q flip.zip -d flip-main");
    sandbox.copy("edits/sprite-indexed.png", "flip-main/screenshot.png");
    for extra in ["flip-main/README.md", "flip-main/.DS_Store", "__MACOSX/flip-main/._mod.json"] {
        sandbox.write(extra, "hello");
    }
    sandbox.sh("zip -qr finder.zip flip-main __MACOSX");
    sandbox.write("streamed.zip", sandbox.sh("zip -qr - flip-main").bytes());

    sandbox.copy("flip-main", "download/flip 1.0/mod");
    sandbox.write("download/README.txt", "hello");
    let mut names =
        vec!["windows.zip", "finder.zip", "streamed.zip", "flip-main/mod.json", "download"];
    for name in ["Deflate64.zip", "BZip2.zip", "LZMA.zip", "PPMd.zip"] {
        sandbox.sh(&format!("7z a -mm={} {name} download", name.replace(".zip", "")));
        names.push(name);
    }

    for name in names {
        sandbox.relicfs(&format!("mod install {name} game"));
        sandbox.assert_same("game/SCENE.MHK", "author/SCENE.MHK");
        sandbox.relicfs(&format!("mod remove {name} game"));
        sandbox.assert_is_original("SCENE.MHK");
    }
}

#[test]
fn what_is_no_single_mod_in_a_zip_is_named_for_what_it_is() {
    let sandbox = with_mod();
    sandbox.relicfs("mod create author mods/one");
    sandbox.copy("mods/one", "mods/two");
    sandbox.sh("7z a mod.7z mods/one");
    sandbox.sh("tar cf mod.tar mods/one");
    sandbox.sh("zip -qr -P secret locked.zip mods/one");
    sandbox.write("mod.rar", "Rar!\x1a\x07\x01\0");
    for (name, cause) in [
        ("mods", "several mods"),
        ("mod.7z", "a 7z archive"),
        ("mod.tar", "a tar archive"),
        ("mod.rar", "a RAR archive"),
        ("locked.zip", "password"),
    ] {
        sandbox.relicfs_fails(&format!("mod install {name} game")).assert_says(cause);
    }
}

#[test]
fn an_odd_manifest_gets_a_warning_and_loses_nothing() {
    let sandbox = with_mod();
    sandbox.relicfs("mod create author mod --name Flip");
    sandbox.edit_json("mod/mod.json", |manifest| manifest["Author"] = "me".into());
    sandbox.relicfs("mod install mod game -n").assert_says("\"Author\" is unknown");
    sandbox.relicfs("mod create author mod");
    assert_eq!(sandbox.read_json("mod/mod.json")["Author"], "me");

    sandbox.sh(r"sed -i 's/Flip/D\xe9fi/' mod/mod.json");
    sandbox.copy("mod", "before");
    sandbox.relicfs("mod install mod game -n").assert_says("not UTF-8");
    sandbox.relicfs_fails("mod create author mod").assert_says("save it as UTF-8");
    sandbox.assert_same("mod", "before");
}

#[test]
fn creating_again_keeps_what_lies_beside_the_mods_folder() {
    let sandbox = with_mod();
    sandbox.sh("unzip -q flip.zip -d flip");
    sandbox.write("README", "hello");
    sandbox.sh("zip -qr packed.zip flip README");
    sandbox.relicfs("mod create author packed.zip --version 2");
    sandbox.sh("unzip -q packed.zip -d unpacked");
    assert_eq!(sandbox.read_text("unpacked/README"), "hello");
    assert_eq!(sandbox.read_json("unpacked/flip/mod.json")["version"], "2");
}
