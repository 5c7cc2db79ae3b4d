//! `ls`, `extract`, `import`, `diff`, `revert` and `rm`.

use serde_json::json;

use crate::answers::{check_archives, check_movies};
use crate::namespace::in_private_namespace;
use crate::sandbox::{EDITED_SCENE, Sandbox, rows};

/// `put FILE PATH [GAME]` imports one file.
const PUT: &str = "put() { rm -rf one; install -D $1 one/$2; relicfs import one ${3:-game}; }; B=SCENE.MHK/tBMP/1100";

#[test]
fn extracts_have_the_right_answers_and_importing_them_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.sh("cp -r $DATA/movies .; relicfs extract game out; relicfs extract movies frames; relicfs extract game raw --raw");
    check_archives(&sandbox, "out", "game.expected.jsonl");
    check_movies(&sandbox, "frames");
    let litter =
        "mkdir out/.git; touch out/.git/1.png out/SCENE.MHK/tBMP/{.DS_Store,Thumbs.db,._100.png}";
    assert_eq!(
        sandbox
            .sh(&format!("{litter}; relicfs import out game 2>&1; relicfs import raw game 2>&1")),
        ""
    );
    sandbox.assert_game_is_untouched();
    sandbox.sh("test $(stat -c %s out/SCENE.MHK/tBMP/1000.png) -lt 200000");
}

#[test]
fn extract_is_careful_with_what_is_there_and_carries_on_past_damage() {
    let sandbox = Sandbox::new();
    sandbox.sh("relicfs extract game out ./SCENE.MHK/NODE/ MUSIC.MHK/tMID/30001.mid; relicfs extract game out SCENE.MHK/NODE");
    assert_eq!(
        sandbox.sh("find out -type f | sort"),
        "out/.relicfs/extracted.json\nout/MUSIC.MHK/tMID/30001.mid\nout/SCENE.MHK/NODE/1000.json"
    );
    sandbox.sh("mkdir elsewhere; echo mine > elsewhere/file; ln -sf $PWD/elsewhere/file out/SCENE.MHK/NODE/1000.json; ln -s $PWD/elsewhere out/SCENE.MHK/PATH");
    sandbox.expect("relicfs extract game out SCENE.MHK/NODE", 1, &["--force overwrites"]);
    sandbox.expect("relicfs extract game out SCENE.MHK --force", 1, &["is a link"]);
    assert_eq!(sandbox.sh("grep -q nodes out/SCENE.MHK/NODE/1000.json; cat elsewhere/*"), "mine");
    sandbox.expect(
        "relicfs extract game out SCENE.MHK/tBMP/1100/1.png",
        1,
        &["it should be SCENE.MHK/tBMP/1100/0001.png"],
    );
    sandbox.expect("relicfs extract game out ../game", 1, &["from the root of the mount"]);
    sandbox.expect("relicfs extract $DATA/odd odd", 1, &["damaged.mhk/SND/5.bin"]);
    check_archives(&sandbox, "odd", "odd.expected.jsonl");
}

#[test]
fn every_edit_gives_the_same_archive_through_import() {
    for row in rows("edits.expected.jsonl") {
        let (sandbox, path) = (Sandbox::new(), row["path"].as_str().unwrap());
        sandbox.sh(&format!("{PUT}; put {} {path}", row["file"]));
        assert_eq!(
            sandbox.digest(&format!("game/{}", path.split('/').next().unwrap())),
            row["archive_sha256"],
            "{path}"
        );
    }
}

#[test]
fn import_reports_every_error_and_then_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.sh("relicfs extract game out SCENE.MHK MUSIC.MHK; cp edits/new-program.mid out/MUSIC.MHK/tMID/30000.mid");
    assert_eq!(
        sandbox.sh("echo hi > out/README.txt; relicfs import out game --dry-run"),
        "MUSIC.MHK/tMID/30000.mid"
    );
    sandbox.sh("cd out/SCENE.MHK; echo { > NODE/1000.json; cp tBMP/1100/{0001,0095}.png; cp tBMP/100.{png,PNG}; cp -r . ../OTHER.MHK");
    let errors = [
        "SCENE.MHK/NODE/1000.json: line 2",
        "next image is number 91",
        "should be SCENE.MHK/tBMP/100.png",
        "OTHER.MHK/",
        "nothing was written",
    ];
    sandbox.expect("relicfs import out game", 1, &errors);
    sandbox.assert_game_is_untouched();
}

#[test]
fn nine_hundred_recoloured_sprites_are_one_commit_and_make_a_mod() {
    let sandbox = Sandbox::new();
    sandbox.sh("relicfs extract game out SHARED.MHK; mogrify -channel RGB -negate out/SHARED.MHK/tBMP/3000/*.png
        strace -f -o calls -e trace=/rename relicfs import out game; test $(grep -c 'SHARED.MHK\"' calls) = 1
        test $(relicfs diff game | wc -l) = 900; test -z \"$(relicfs import out game)\"
        relicfs extract game mod --changed; mkdir fresh; cp $DATA/game/SHARED.MHK fresh/shared.mhk
        relicfs import mod fresh; cmp game/SHARED.MHK fresh/shared.mhk");
}

#[test]
fn a_mod_carries_a_palette_with_one_of_its_sprites_and_says_what_it_cannot() {
    let sandbox = Sandbox::mounted();
    let files = sandbox.sh("cp edits/sprite-rgba.png $F; sed -i s/fefefe/102030/ mnt/SCENE.MHK/SHPL/1000.json
        relicfs extract game mod --changed; cp -r $DATA/game fresh; relicfs import mod fresh > /dev/null
        cmp {game,fresh}/SCENE.MHK; find mod -type f | sort");
    assert_eq!(files, "mod/SCENE.MHK/SHPL/1000.json\nmod/SCENE.MHK/tBMP/1100/0001.png");
    sandbox.sh(
        "cp edits/sprite-rgba.png mod/${F#mnt/}; cp $DATA/game/* fresh; relicfs import mod fresh
        cmp {game,fresh}/SCENE.MHK",
    );
    sandbox.sh("relicfs rm game SCENE.MHK/PATH/1000.json; relicfs mount game raw --raw
        printf '\\7' | dd of=raw/SHARED.MHK/CURS/1.bin bs=1 seek=67 conv=notrunc");
    sandbox.expect(
        "relicfs extract game again --changed",
        0,
        &["PATH/1000.json: it was removed", "CURS/1.png: it has changed in a way"],
    );
}

#[test]
fn reverting_one_sprite_leaves_the_others_edit() {
    let sandbox = Sandbox::mounted();
    let listed = sandbox.sh(&format!("{PUT}; cp mnt/$B/0007.png before.png; cp edits/sprite-resized.png mnt/$B/0007.png; cp edits/sprite-rgba.png $F; relicfs diff game"));
    assert_eq!(listed, "SCENE.MHK/tBMP/1100/0001.png\nSCENE.MHK/tBMP/1100/0007.png");
    sandbox.sh(&format!("{PUT}; relicfs revert game $B/0007.png; cmp before.png mnt/$B/0007.png"));
    assert_eq!(sandbox.digest("game/SCENE.MHK"), EDITED_SCENE);
    sandbox.sh("relicfs revert game ${F#mnt/}; cmp game/SCENE.MHK $DATA/game/SCENE.MHK");
}

#[test]
fn reverting_any_mixture_path_by_path_gives_the_original_bytes() {
    for name in ["front.mhk", "gaps.mhk", "named.mhk"] {
        for order in ["cat", "tac"] {
            Sandbox::new().sh(&format!(
                "cp $DATA/odd/{name} a; relicfs mount a mnt; cp edits/loop-chunk-dropped.wav mnt/SND/7*; echo new > mnt/ABC/0.bin
                cp edits/sprite-rgba.png mnt/tBMP/65535/0002.png; cp edits/sprite-rgba.png mnt/tBMP/65535/0004.png
                mkdir mnt/NEW; echo new > mnt/NEW/1.bin; for path in A_B_/3* SND/8*; do relicfs rm a $(cd mnt; ls $path); done
                test $(relicfs diff a | wc -l) = 7
                for path in $(relicfs diff a | {order}); do relicfs revert a $path; done; cmp a $DATA/odd/{name}"
            ));
        }
    }
}

#[test]
fn rm_takes_a_resource_a_bank_or_its_last_image_and_revert_brings_it_back() {
    let sandbox = Sandbox::new();
    for path in
        ["SND/1100.wav", "tBMP/1200", "tBMP/1200/0003.png", "tBMP/2000/0001.png", "NODE/1000.json"]
    {
        sandbox.sh(&format!(
            "P=SCENE.MHK/{path}; relicfs rm game $P; relicfs ls game | fails grep $P; (cd edits; extract_mohawk ../game/SCENE.MHK)
            for gone in $(relicfs diff game); do relicfs revert game $gone; done; cmp game/SCENE.MHK{{,.orig}}"
        ));
    }
    sandbox.expect(
        "relicfs rm game SCENE.MHK/tBMP/1200/0002.png",
        1,
        &["only its last can go, which is 0003.png"],
    );
    sandbox.expect("relicfs revert game SCENE.MHK/tBMP/7.png", 1, &["has nothing named 7.png"]);
    let changes =
        sandbox.json("relicfs rm game/SCENE.MHK SND/1100.wav; relicfs diff game/SCENE.MHK --json");
    assert_eq!(changes, json!([{"path": "SND/1100.wav", "change": "removed"}]));
}

#[test]
fn reverting_everything_keeps_what_it_discards_even_if_that_no_longer_opens() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("{PUT}; put edits/sprite-rgba.png $B/0001.png; truncate -s 999 game/SCENE.MHK; cp game/SCENE.MHK cut"));
    sandbox.expect("relicfs ls game/SCENE.MHK", 1, &["`relicfs revert` puts its backup back"]);
    sandbox.sh("kept=$(relicfs revert game | sed 's/.*kept as //'); cmp $kept cut; cmp game/SCENE.MHK $DATA/game/SCENE.MHK");
}

#[test]
fn importing_a_reversed_palette_twice_changes_that_resource_alone() {
    let sandbox = Sandbox::new();
    let mut palette = sandbox.json("relicfs extract game out; cat out/SCENE.MHK/SHPL/1000.json");
    palette["palette"]["colors"].as_array_mut().unwrap().reverse();
    sandbox.write("out/SCENE.MHK/SHPL/1000.json", palette.to_string());
    let said =
        sandbox.sh("for turn in 1 2; do relicfs import out game 2>&1; done; relicfs diff game");
    assert_eq!(said, "SCENE.MHK/SHPL/1000.json\nSCENE.MHK/SHPL/1000.json");
}

#[test]
fn an_overlay_takes_the_edits_of_a_game_on_a_read_only_filesystem() {
    let sandbox = Sandbox::new();
    let said = in_private_namespace(
        &sandbox,
        r#"
        mkdir disc; mount -t tmpfs none disc; cp -r game disc/DATA; chmod 444 disc/DATA/*; mount -o remount,ro disc
        P=DATA/SCENE.MHK/tBMP/1100/0001.png; O='--overlay home/mine'
        user relicfs mount disc home/mnt $O; user cp edits/sprite-rgba.png home/mnt/$P; user cat home/mnt/$P > saved.png
        user relicfs unmount home/mnt; user relicfs mount disc home/mnt -o overlay=home/mine; user cmp saved.png home/mnt/$P
        find home/mine -type f; relicfs diff disc $O; cp home/mine/DATA/SCENE.MHK edited
        user relicfs revert disc $P $O; user relicfs unmount home/mnt; cmp {home/mine,disc}/DATA/SCENE.MHK"#,
    );
    assert!(
        said.starts_with("home/mine/DATA/SCENE.MHK\nDATA/SCENE.MHK/tBMP/1100/0001.png\n"),
        "{said}"
    );
    assert_eq!(sandbox.digest("edited"), EDITED_SCENE);
}

#[test]
fn ls_agrees_with_the_mount_and_minds_no_closed_pipe() {
    let sandbox = Sandbox::new();
    let listing = sandbox
        .json("cp $DATA/movies/ring.smk game; relicfs mount game mnt; relicfs ls game --json");
    let files = listing.as_array().unwrap();
    let lines: Vec<String> = files
        .iter()
        .map(|file| format!("{} {}", file["path"].as_str().unwrap(), file["size"]))
        .collect();
    assert_eq!(lines.join("\n"), sandbox.sh("find mnt -type f -printf '%P %s\\n'"));
    let backdrop = files.iter().find(|file| file["path"] == "JOURNEY.MHK/tBMP/2000.png").unwrap();
    assert_eq!(
        (&backdrop["width"], &backdrop["palette"]),
        (&json!(640), &json!("JOURNEY.MHK/SHPL/2000.json"))
    );
    assert_eq!(
        sandbox.sh("{ relicfs ls game | head -c 1; relicfs verify game --json | true; } 2>&1"),
        "B"
    );
    assert_eq!(sandbox.json("relicfs verify game --json")["types"]["tBMP"]["reproduced"], 14);
}

#[test]
fn a_chosen_palette_colours_pictures_and_keeps_their_indices() {
    let sandbox = Sandbox::new();
    let colors: Vec<String> = (0..256).map(|index| format!("#{:02x}8000", index & !1)).collect();
    sandbox.write("chosen.json", json!({"first": 0, "flags": 1, "colors": colors}).to_string());
    sandbox.sh("P=SCENE.MHK/tBMP/100.png; relicfs extract game out $P --palette chosen.json
        test $(convert out/$P -channel G -separate -format '%[min]-%[max]' info:) = 32896-32896
        relicfs extract game again $P --palette out/$P; cmp {out,again}/$P
        ffmpeg -v error -i again/$P -vf vflip -y out/$P; relicfs import out game --palette chosen.json
        relicfs extract game new $P; relicfs extract $DATA/game old $P
        indices() { ffmpeg -nostdin -v error -i $1 -vf $2 -f rawvideo -; }
        same_output 'indices new/$P vflip' 'indices old/$P null'");
    sandbox.expect(
        "relicfs extract game out --palette edits/backdrop-rgb.png",
        1,
        &["has no palette"],
    );
}

#[test]
fn revert_takes_several_paths_and_names_one_that_is_unchanged() {
    let sandbox = Sandbox::mounted();
    sandbox.sh("mogrify -flip mnt/SCENE.MHK/tBMP/1100/000[12].png");
    sandbox.expect(
        "relicfs revert game SCENE.MHK/NODE SCENE.MHK/tBMP/1100/000{1,2}.png",
        0,
        &["nothing at SCENE.MHK/NODE differs", "0001.png", "0002.png"],
    );
    sandbox.sh("cmp game/SCENE.MHK{,.orig}");
}
