//! Real programs saving in their own ways.

use crate::sandbox::{EDITED_SCENE, Sandbox};

/// Each saves `new.png` as `$F`.
const PICTURE_ROUTES: &[&str] = &[
    "cp new.png $F",
    "cp -a new.png $F",
    "cp new.png moved.png; mv moved.png $F",
    "install -m 644 new.png $F",
    "cp new.png 0001.png; tar c 0001.png | tar x -C $(dirname $F)",
    "dd if=new.png of=$F bs=7",
    "rsync -a new.png $F",
    "rsync --inplace --no-whole-file new.png $F",
    "gio save $F < new.png",
    "gio copy new.png $F",
    "convert new.png $F",
    "mogrify -draw 'image src 0,0 0,0 new.png' $F",
    "cp new.png $F; optipng -quiet $F",
    "ffmpeg -v error -y -i new.png -update 1 $F",
    "cat new.png > $F",
    "{ head -c 700 new.png 2> /dev/null || true; tail -c +701 new.png; } > $F",
    ": > $F; test ! -s $F; cat new.png >> $F",
    "mv $F $F~; cp new.png $F; rm $F~",
    "cp new.png mnt/staged; mv mnt/staged $F",
];

#[test]
fn the_same_picture_gives_the_same_archive_by_every_route() {
    let sandbox = Sandbox::mounted();
    sandbox.sh("cp edits/sprite-indexed.png new.png; cp $F before.png");
    let mut served = None;
    for route in PICTURE_ROUTES {
        // The read races with the release of the last close, on purpose.
        let after = sandbox
            .bytes(&format!("{route}\ncat $F; test $(stat -c %s $F) = $(stat -c %s before.png)"));
        assert_eq!(sandbox.digest("game/SCENE.MHK"), EDITED_SCENE, "{route}");
        assert!(after == *served.get_or_insert(after.clone()), "{route} reads back differently");
        sandbox.sh("cmp game/SCENE.MHK.orig $DATA/game/SCENE.MHK; test $(ls -A $(dirname $F) | wc -l) = 90");
        sandbox.start_afresh();
    }
}

#[test]
fn text_editors_save_json_and_find_it_as_they_left_it() {
    let sandbox = Sandbox::mounted();
    let vim = "vim -u NONE -i NONE -N -n -e -s";
    let routes = [
        "sed -i s/600/602/ $J".to_owned(),
        format!("{vim} -c '%s/600/601/' -c w -c '%s/601/602  /' -c w -c q $J; grep -q '602  ' $J"),
        format!(
            "{vim} -c 'set backup backupcopy=no backupskip=' -c '%s/600/601/' -c w -c '%s/601/602/' -c w -c q $J"
        ),
        format!(
            "{vim} -c 'set backup backupcopy=yes backupskip=' -c '%s/600/601/' -c w -c '%s/601/602/' -c w -c q $J"
        ),
    ];
    for route in routes {
        sandbox.sh(&format!("J=mnt/SCENE.MHK/NODE/1000.json; {route}"));
        assert_eq!(
            sandbox.sh("fails cmp -l game/SCENE.MHK $DATA/game/SCENE.MHK | awk '{print $2, $3}'"),
            "132 130",
            "{route}"
        );
        // vim's backup holds the first of its two edits, which is stored nowhere else.
        let backups = usize::from(route.contains("set backup"));
        assert_eq!(sandbox.status()["scratch"].as_array().unwrap().len(), backups, "{route}");
        sandbox.start_afresh();
    }
}

#[test]
fn sound_editors_give_the_same_archive_in_any_lossless_form() {
    let sandbox = Sandbox::mounted();
    let routes = [
        "sox $IN $W",
        "sox $IN -b 24 -c 2 $W",
        "sox $IN -e float -b 64 $W",
        "sox $IN -t raw - | sox -t raw -r 11025 -e unsigned -b 8 -c 1 - -t wav - | cat > $W",
        "ffmpeg -v error -y -i $IN $W",
        "ffmpeg -v error -i $IN -c:a pcm_f32le -f wav - > $W",
        "ffmpeg -v error -y -i $IN -c:a pcm_s32le $W",
    ];
    for route in routes {
        sandbox
            .sh(&format!("IN=edits/loop-chunk-dropped.wav W=mnt/SCENE.MHK/SND/2000.wav; {route}"));
        assert_eq!(
            sandbox.digest("game/SCENE.MHK"),
            "731bf564c65af4e30bf73cf1c7ddba260afdc35ec8e215fc7a3f6cbcee2e6752",
            "{route}"
        );
        assert_eq!(sandbox.status()["warnings"], serde_json::json!([]), "{route}");
        sandbox.start_afresh();
    }
}

#[test]
fn stores_through_mmap_are_committed_at_release() {
    let sandbox = Sandbox::mounted();
    let program = "import mmap, os
file = os.open('mnt/SCENE.MHK/NODE/1000.json', os.O_RDWR)
view = mmap.mmap(file, 0)
os.close(file)
at = view.find(b'600')
view[at:at + 3] = b'777'
view.close()";
    sandbox.write("edit.py", program);
    sandbox.sh("python3 edit.py; relicfs unmount mnt; relicfs mount game mnt; grep 777 mnt/SCENE.MHK/NODE/1000.json");
}

#[test]
fn the_trash_takes_files_and_banks_and_destroys_nothing() {
    let sandbox = Sandbox::mounted();
    // What `gio trash` does, which itself refuses mounts under /tmp.
    sandbox.sh("T=mnt/.Trash-$UID; mkdir -p $T/{info,files}; echo '[Trash Info]' > $T/info/0001.png.trashinfo
        cp $F before.png; mv $F mnt/SCENE.MHK/tBMP/1200 $T/files; test ! -e $F; cmp $T/files/0001.png before.png
        test $(ls $T/files/1200 | wc -l) = 3; mv $T/files/1200 mnt/SCENE.MHK/tBMP; test -s mnt/SCENE.MHK/tBMP/1200/0003.png
        relicfs unmount mnt; test -z \"$(find state -type f ! -name log)\"");
    sandbox.assert_game_is_untouched();
}

#[test]
fn attribute_calls_succeed_and_free_space_is_real() {
    let sandbox = Sandbox::mounted();
    sandbox.sh("chmod 600 $F; chown $UID $F; touch $F; touch -d 2001-01-01 mnt/SCENE.MHK
        test $(stat -f -c %b mnt) = $(stat -f -c %b game); test $(stat -f -c %a mnt) -gt 0");
    sandbox.assert_game_is_untouched();
}

#[test]
fn a_refusal_outlives_vim_putting_its_backup_back() {
    for copy in ["yes", "no"] {
        let sandbox = Sandbox::mounted();
        let vim = format!("vim -Nu NONE -i NONE -es -c 'set backupskip= backupcopy={copy}'");
        sandbox.expect(
            &format!("J=mnt/SCENE.MHK/NODE/1000.json; fails {vim} -c '%s/,$//' -c wq $J < /dev/null; relicfs status mnt"),
            0,
            &["refused SCENE.MHK/NODE/1000.json: line"],
        );
        sandbox.expect(
            "cd mnt/SCENE.MHK/NODE; rm -f *~; cp 1000.json ../../../same; cp ../../../same 1000.json; relicfs status ../..",
            0,
            &["0 refusals"],
        );
    }
}
