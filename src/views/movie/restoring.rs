//! Recognises the saves that bring parts of a movie back to the original's.

use std::collections::BTreeSet;

use super::diff;
use super::files::MovieFiles;
use super::node::MovieNode;
use crate::blob::Blob;
use crate::error::{ParseResult, Result};
use crate::media::Warnings;
use crate::smacker::encode::TrackData;
use crate::smacker::{Frame, Header};

/// The movie before its first edit, and the parts that one commit takes back to it.
#[derive(Default)]
pub struct Restoration {
    /// This is `None` if there is no backup, or one that does not open.
    original: Option<MovieFiles>,
    restored: BTreeSet<MovieNode>,
}

/// A frame that has been made from a saved PNG.
pub struct SavedFrame {
    pub frame: Frame,
    /// Whether its indices are the PNG's own, and are to be stored as they are.
    pub has_chosen_indices: bool,
}

impl Restoration {
    pub fn new(current: &MovieFiles, original: Option<&Blob>) -> Result<Self> {
        let Some(file) = original else { return Ok(Self::default()) };
        let original = MovieFiles::open(file.clone(), current.context()).ok_unless_system()?;
        Ok(Self { original, restored: BTreeSet::new() })
    }

    pub fn original(&self) -> Option<&MovieFiles> {
        self.original.as_ref()
    }

    /// Returns the frame to store. If the saved one looks like the original's, that is the original's,
    /// with its indices and its palette.
    pub fn choose_frame(
        &mut self,
        header: &Header,
        number: usize,
        saved: SavedFrame,
    ) -> Result<Frame> {
        let new = saved.frame;
        let Some(original) = &self.original else { return Ok(new) };
        let size = |header: &Header| (header.width, header.height);
        if size(original.header()) == size(header)
            && number < original.movie().frames()
            && let Some(old) = original.player().frame(number).ok_unless_system()?
            && old.damage.is_none()
            && old.looks_like(&new, header)
            && !(saved.has_chosen_indices && old.has_other_indices(&new, header))
        {
            self.restored.insert(MovieNode::Frame(number));
            return Ok(Frame::clone(&old));
        }
        Ok(new)
    }

    /// Notes whether a new track has the original's samples.
    pub fn note_track(&mut self, new: &TrackData) -> Result<()> {
        if let Some(original) = &self.original
            && let Some(old) = original.soundtrack(new.number)?
            && new.samples.same_as(&old.sound().samples).ok_unless_system()? == Some(true)
        {
            self.restored.insert(MovieNode::Track(new.number));
        }
        Ok(())
    }

    /// Notes whether a new header has the original's values in the fields of `info.json`. If so, the
    /// sound is back in step, and the warnings about that are dropped.
    pub fn note_info(&mut self, new: &Header, warnings: &mut Warnings) {
        if let Some(original) = &self.original
            && original.header().rows() == new.rows()
            && original.header().frame_duration_us() == new.frame_duration_us()
        {
            self.restored.insert(MovieNode::Info);
            warnings.notes.clear();
        }
    }

    /// Returns the original's file if a commit that changes `changed` files leaves no edit.
    pub fn whole_file(&self, current: &MovieFiles, changed: usize) -> Result<Option<Blob>> {
        if let Some(original) = &self.original
            && self.restored.len() == changed
            && diff::differs_only_in(current, original, &self.restored).ok_unless_system()?
                == Some(true)
        {
            return Ok(Some(original.movie().file.clone()));
        }
        Ok(None)
    }
}
