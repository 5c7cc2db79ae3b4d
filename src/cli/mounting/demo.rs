//! Implements `relicfs demo`.

use std::path::PathBuf;

use super::mount::mount_command;
use super::mount_point::MountPoint;
use crate::cli::exit::Exit;
use crate::cli::output::{quoted, say};
use crate::error::{ErrorContext, Result};
use crate::ops::demo;
use crate::store::TempFile;

/// Write a small made-up game, mount it, and print things to try
///
/// The game goes in DIR/game and is mounted at DIR/mnt. A game that is there already keeps its edits.
#[derive(clap::Args)]
pub struct DemoArgs {
    /// Where to write the game
    #[arg(default_value = "relicfs-demo")]
    dir: PathBuf,
}

impl DemoArgs {
    pub fn run(self) -> Result<Exit> {
        let game = self.dir.join("game");
        let point = self.dir.join("mnt");
        std::fs::create_dir_all(&game).at(&game)?;
        for (name, content) in demo::files()? {
            let path = game.join(name);
            if !path.try_exists().at(&path)? {
                let file = TempFile::beside(&path)?;
                file.write(|out| content.write_to(out))?;
                file.install()?;
            }
        }
        let is_mounted = MountPoint::new(&point)?.is_alive();
        let mut mount = mount_command()?;
        mount.args(["--previews", "--sheets", "--"]).args([&game, &point]);
        if !is_mounted && !mount.status()?.success() {
            return Ok(Exit::Failed);
        }
        let game = quoted(&game);
        let point = quoted(&point);
        say(format_args!(
            "A made-up game is in {game}, and mounted at {point}. Things to try:

  xdg-open {point}/index.html
      look through its gallery, and reload that after a save
  gimp {point}/ISLAND.MHK/tBMP/1100.sheet.png
      paint on the walker's sprites; File > Overwrite saves them into the archive
  cp {point}/ISLAND.MHK/tBMP/1100/000{{5,1}}.png
      or copy one sprite over another
  relicfs status {point}
      see what was saved, and why anything was not
  mpv {point}/INTRO.SMK/previews/movie.mkv
      watch the movie; its frames and its sound are files in INTRO.SMK
  relicfs unmount {point}
      finish"
        ))?;
        Ok(Exit::Done)
    }
}
