//! `relicfs demo`.

use std::path::{Path, PathBuf};

use super::Ending;
use super::mount::mount;
use super::mount_options::MountOptions;
use super::mount_point::MountPoint;
use super::output::say;
use crate::demo;
use crate::error::{Context, Result};
use crate::store::Temporary;
use crate::text::plain;

/// Write a small made-up game, mount it, and print things to try
///
/// The game goes in DIR/game and is mounted at DIR/mnt. A game that is there already keeps its edits.
#[derive(clap::Args)]
pub struct Demo {
    #[arg(default_value = "relicfs-demo")]
    dir: PathBuf,
}

impl Demo {
    pub fn run(self) -> Result<Ending> {
        let (game, point) = (self.dir.join("game"), self.dir.join("mnt"));
        std::fs::create_dir_all(&game).at(&game)?;
        for (name, content) in demo::files()? {
            let path = game.join(name);
            if !path.exists() {
                let file = Temporary::beside(&path)?;
                file.write(|out| content.write_to(out))?;
                file.install()?;
            }
        }
        let mut options = MountOptions::default();
        options.previews.previews = true;
        if !MountPoint::new(&point)?.is_alive() && mount(&game, &point, &options)? == Ending::Failed
        {
            return Ok(Ending::Failed);
        }
        let (game, point) = (quoted(&game), quoted(&point));
        say(format_args!(
            "A made-up game is in {game}, and mounted at {point}. Things to try:

  xdg-open {point}
      browse it; ISLAND.MHK/previews has a contact sheet and an animation
  gimp {point}/ISLAND.MHK/tBMP/1100/0001.png
      paint on a sprite; File > Overwrite repacks the archive
  cp {point}/ISLAND.MHK/tBMP/1100/000{{5,1}}.png
      or copy another over it
  relicfs status {point}
      see what was saved, and why anything was not
  ffplay {point}/INTRO.SMK/movie.smk
      play the movie, whose frames and sound lie beside it
  relicfs unmount {point}
      finish"
        ))?;
        Ok(Ending::Done)
    }
}

/// A path that can be pasted into a shell.
fn quoted(path: &Path) -> String {
    let text = plain(path);
    let is_safe = text.chars().all(|c| c.is_alphanumeric() || "/._-+".contains(c));
    if is_safe { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
