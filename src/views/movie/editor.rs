//! Gathers the edits to a movie, and writes and checks its next version.

use std::sync::Arc;

use super::files::MovieFiles;
use super::player::Player;
use crate::blob::{Blob, Output};
use crate::error::Result;
use crate::smacker::encode::{Editor, TrackData};
use crate::smacker::{Frame, Header, TRACKS};
use crate::store::{NewContent, Spool};

/// A movie that is being edited.
pub struct MovieEditor {
    editor: Editor,
    /// This gives the old frames, which the edited ones are coded against.
    player: Arc<Player>,
    spool: Spool,
}

impl MovieEditor {
    pub fn new(files: &MovieFiles) -> Self {
        Self {
            editor: Editor::new(files.movie().clone()),
            player: files.player().clone(),
            spool: Spool::on(files.context().source().state_dir()),
        }
    }

    pub fn header(&mut self) -> &mut Header {
        &mut self.editor.header
    }

    /// Replaces a frame. `old` is the stored one, if the caller has decoded it. The numbers must
    /// ascend from one call to the next.
    pub fn replace_frame(
        &mut self,
        number: usize,
        old: Option<Arc<Frame>>,
        new: Frame,
    ) -> Result<()> {
        let old_frames = |wanted| match &old {
            Some(old) if wanted == number => Ok(old.clone()),
            _ => self.player.frame(wanted),
        };
        self.editor.replace_frame(number, new, &old_frames, &mut |bytes| self.spool.push(&bytes))
    }

    pub fn replace_track(&mut self, track: TrackData) {
        self.editor.set_track(track);
    }

    /// Divides every track among the frames again, as the new header's speed needs.
    pub fn divide_sound_afresh(&mut self, files: &MovieFiles) -> Result<()> {
        for number in 0..TRACKS {
            let header = &self.editor.header;
            if header.track(number).is_none() {
                continue;
            }
            let divided = match (self.editor.new_track(number), files.soundtrack(number)?) {
                (Some(new), _) => new.divided_for(header)?,
                (None, Some(old)) => old.to_track_data()?.divided_for(header)?,
                (None, None) => continue,
            };
            self.editor.set_track(divided);
        }
        Ok(())
    }

    pub fn remove_track(&mut self, number: usize) {
        self.editor.remove_track(number);
    }

    pub fn finish(mut self) -> Result<EditedMovie> {
        let old = |number| self.player.frame(number);
        self.editor.finish(&old, &mut |bytes| self.spool.push(&bytes))?;
        Ok(EditedMovie { editor: self.editor, player: self.player })
    }
}

/// The next version of a movie.
pub struct EditedMovie {
    editor: Editor,
    player: Arc<Player>,
}

impl NewContent for EditedMovie {
    fn write(&self, out: &mut dyn Output) -> Result<()> {
        self.editor.write(out)
    }

    fn check(&self, written: &Blob) -> Result<()> {
        self.editor.check(written, &|number| self.player.frame(number))
    }
}
