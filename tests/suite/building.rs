//! Builds whole games, from their folders and from complete trees.

use crate::sandbox::{EDITED_SCENE, Sandbox, rows};

/// Returns a sandbox in which `tree` is the complete tree of `game`, which has a movie too.
fn with_tree() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("rm game/BIGBANK.MHK; cp $DATA/movies/ring.smk $DATA/odd/named.mhk game
        relicfs extract --complete game tree");
    sandbox
}

/// Makes an edit in the tree, and checks that building it gives what importing it gives.
#[track_caller]
fn assert_builds_as_it_imports(sandbox: &Sandbox, edit: &str) {
    sandbox.sh(&format!(
        "rm -rf edited imported out; cp -r tree edited; cp -r game imported
        (cd edited; {edit})
        test -n \"$(relicfs import --no-backup edited imported)\"
        relicfs build edited out; diff -r imported out"
    ));
}

#[test]
fn a_folder_builds_with_its_edits_and_without_our_files() {
    let sandbox = Sandbox::mounted();
    sandbox.sh("cp edits/sprite-indexed.png $F; mkdir game/SAVES; echo mine > game/notes.orig
        install -m 755 /dev/null game/run; touch game/.relicfs-tmp-left
        relicfs build game out; test -x out/run
        diff -r -x SCENE.MHK.orig -x .relicfs-tmp-left game out
        test ! -e out/SCENE.MHK.orig; test ! -e out/.relicfs-tmp-left
        relicfs build mnt again; diff -r out again");
    assert_eq!(sandbox.digest("out/SCENE.MHK"), EDITED_SCENE);
    sandbox.expect("relicfs build game out", 1, &["new or empty folder"]);
}

#[test]
fn a_failed_write_leaves_no_half_written_file() {
    let sandbox = Sandbox::new();
    sandbox.expect("trap '' XFSZ; ulimit -f 1000; relicfs build game out", 1, &["BIGBANK.MHK"]);
    sandbox.sh("rm game/BIGBANK.MHK; diff -r game out");
}

#[test]
fn every_file_comes_back_after_git_and_zip() {
    let sandbox = Sandbox::new();
    sandbox.sh("cp -r $DATA/odd $DATA/movies game; mkdir game/Empty; : > game/nothing
        printf 'a\\r\\nb\\n' > game/mixed.txt; echo own > game/.hidden; head -c 99 game/SCENE.MHK > game/cut.mhk
        relicfs extract --complete game tree
        git() { command git -c core.autocrlf=true -c user.name=a -c user.email=a@example.org \"$@\"; }
        (cd tree; git init -q; git add -A; git commit -qm tree); git clone -q tree clone
        relicfs build clone from-git > report; diff -r game from-git
        zip -qr tree.zip clone; unzip -q tree.zip -d unzipped; touch unzipped/clone/Thumbs.db
        relicfs build unzipped/clone from-zip; diff -r game from-zip");
    assert_eq!(sandbox.sh("grep -c 'matches its digest' report"), "16");
}

#[test]
fn zoombinis_resources_are_rebuilt_from_their_files() {
    let sandbox = Sandbox::new();
    sandbox.sh("relicfs extract --complete game tree");
    let size = |folder: &str| -> u64 {
        let sizes = sandbox.sh(&format!("find {folder} -type f -printf '%s\\n'"));
        sizes.lines().map(|size| size.parse::<u64>().unwrap()).sum()
    };
    assert!(5 * size("tree/.relicfs") < size("game"));
    assert_eq!(
        sandbox.sh("find tree/.relicfs -name '*.bin' -printf '%h\\n'"),
        "tree/.relicfs/containers/TUNE.TMI"
    );
    assert_eq!(sandbox.sh("relicfs import tree game 2>&1"), "");
}

#[test]
fn one_archive_or_movie_comes_back_too() {
    Sandbox::new().sh("for file in $DATA/odd/gaps.mhk $DATA/movies/1.zrb game/TUNE.TMI; do
            rm -rf tree out; relicfs extract --complete $file tree; relicfs build tree out
            cmp $file out/$(basename $file)
        done");
}

#[test]
fn the_known_edits_give_the_known_archives() {
    let sandbox = Sandbox::new();
    sandbox.sh("for name in BIGBANK JOURNEY MUSIC SCENE SHARED; do
            relicfs extract --complete game/$name.MHK $name.MHK
        done");
    for row in rows("edits.expected.jsonl") {
        let (file, path) = (row["file"].as_str().unwrap(), row["path"].as_str().unwrap());
        let archive = path.split('/').next().unwrap();
        sandbox.sh(&format!(
            "rm -rf out; mv {path} old; cp {file} {path}; relicfs build {archive} out; mv old {path}"
        ));
        assert_eq!(sandbox.digest(&format!("out/{archive}")), row["archive_sha256"], "{file}");
    }
}

#[test]
fn other_edits_and_new_files_build_as_they_import() {
    let sandbox = with_tree();
    for edit in [
        "sed -i '0,/#[0-9a-f]*/s//#123456/' SCENE.MHK/SHPL/1000.json",
        "mogrify -flip SCENE.MHK/tBMP/1100/000[12].png named.mhk/tBMP/1_title_card.png",
        "mogrify -define png:color-type=2 -draw 'point 3,3' SCENE.MHK/tBMP/1000.png
        sed -i 's/#[0-9a-f]/#7/' SCENE.MHK/SHPL/1000.json",
        "mogrify -flip ring.smk/frames/00002.png",
        "cp SCENE.MHK/NODE/{1000,77}.json; cp named.mhk/tBMP/65535/000{1,4}.png",
    ] {
        assert_builds_as_it_imports(&sandbox, edit);
    }
    let report = sandbox.sh("rm -r out; relicfs build edited out");
    assert!(
        report.contains("SCENE.MHK: edited\n") && report.contains("MUSIC.MHK: matches its digest")
    );
}

#[test]
fn a_deleted_file_removes_its_resource() {
    let sandbox = with_tree();
    sandbox.sh("cp -r game expected
        for path in SCENE.MHK/NODE/1000.json MUSIC.MHK/tMID/30001.mid named.mhk/tBMP/65535; do
            rm -r tree/$path; relicfs rm expected $path
        done
        rm tree/README.TXT {expected/*.orig,expected/README.TXT}
        relicfs build tree out; diff -r expected out");
    let gap = "rm tree/SCENE.MHK/tBMP/1100/0002.png; relicfs build tree gap";
    sandbox.expect(gap, 1, &["SCENE.MHK/tBMP/1100/0002.png: scripts count a bank's images"]);
}

#[test]
fn a_folder_with_no_record_is_a_new_archive() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir -p new/NEW.MHK/{tBMP/20,SND}; cp edits/sprite-indexed.png new/NEW.MHK/tBMP/20/0001.png
        cp edits/backdrop-rgb.png new/NEW.MHK/tBMP/10.png
        sox -n -r 11025 -b 8 -c 1 new/NEW.MHK/SND/5.wav synth 0.1 sine 440
        relicfs build new out | grep -x 'NEW.MHK: new'
        mkdir judge; (cd judge; extract_mohawk ../out/NEW.MHK)
        relicfs extract --raw out raw; cmp raw/NEW.MHK/tBMP/10.bin judge/*tBMP_10.bin
        cmp raw/NEW.MHK/tBMP/20.bin judge/*tBMP_20.bin; test $(ls judge | wc -l) = 3
        relicfs extract out shown
        same_output 'sox new/NEW.MHK/SND/5.wav -t raw -' 'sox shown/NEW.MHK/SND/5.wav -t raw -'");
}

#[test]
fn a_bad_file_or_record_costs_its_container_and_is_named() {
    let sandbox = with_tree();
    sandbox.sh("echo no > tree/SCENE.MHK/tBMP/1000.png; rm tree/ring.smk/movie.smk
        sed -i 's/\"format\": 1/\"format\": 2/' tree/.relicfs/containers/MUSIC.MHK/container.json");
    let causes = ["SCENE.MHK/tBMP/1000.png: this is not a PNG", "movie.smk is missing", "format 2"];
    sandbox.expect("relicfs build tree out", 1, &causes);
    sandbox.sh("rm game/{SCENE.MHK,MUSIC.MHK,ring.smk}; diff -r game out");
}

#[test]
fn a_plain_extract_counts_what_it_leaves_out() {
    Sandbox::new().expect("relicfs extract game tree", 0, &["left out 1 other file", "--complete"]);
}
