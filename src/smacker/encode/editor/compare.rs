//! Compares an edited movie, once it is written, with the old movie and the edits.

use super::{Editor, OldFrames};
use crate::blob::Blob;
use crate::error::{Error, ErrorContext, Result, ensure};
use crate::smacker::encode::check;
use crate::smacker::header::TRACKS;
use crate::smacker::movie::Movie;
use crate::smacker::words::Trees;

impl Editor {
    /// Checks `written`, which [`Self::write`] made, against the edits and the old movie.
    pub fn check(&self, written: &Blob, old: OldFrames) -> Result<()> {
        self.compare(written, old).map_err(Error::in_own_output)
    }

    fn compare(&self, written: &Blob, old: OldFrames) -> Result<()> {
        let new = check::open(written, &self.header)?;
        if self.trees.is_none() && self.new_tracks.is_empty() {
            return self.with_new_header().check_copy(written);
        }
        self.expected.check(&new, |number| self.old_frame_before(number, old))?;
        let is_same_trailer = new.trailer().same_as(&self.movie.trailer())?;
        ensure!(is_same_trailer, damaged, "other bytes follow its last frame");

        if self.grown.is_some() {
            check::check_codes_kept(&self.movie, &new)?;
            if self.new_tracks.is_empty() {
                return self.compare_patched(&new);
            }
        }

        // Only every `step`th packet is compared in full, because decoding them all again would add
        // a quarter to the time that saving a long movie takes.
        let step = (written.len() >> 18).clamp(1, 32) as usize;
        let new_trees = if self.trees.is_some() { Some(new.trees()?) } else { None };
        check::for_each_packet(self.header.packets(), |number| {
            self.compare_packet(&new, new_trees.as_ref(), number, number % step == 0)
        })
    }

    /// Compares the untouched chunks of the recoded packets, and the ranges copied between those.
    fn compare_patched(&self, new: &Movie) -> Result<()> {
        let mut next = 0;
        for &number in self.recoded.keys() {
            check::check_copied(&self.movie, new, next..number)?;
            self.compare_packet(new, None, number, true).within(format_args!("frame {number}"))?;
            next = number + 1;
        }
        check::check_copied(&self.movie, new, next..self.header.packets())
    }

    /// Checks a packet's new sound. Then it compares the lengths of the packet's untouched chunks,
    /// and if `in_full` their content too.
    fn compare_packet(
        &self,
        new: &Movie,
        new_trees: Option<&Trees>,
        number: usize,
        in_full: bool,
    ) -> Result<()> {
        let before = self.movie.packet(number)?;
        let after = new.packet(number)?;
        // New samples are divided among the frames, so the ring packet gets none.
        if number < new.frames() {
            for data in &self.new_tracks {
                check::check_sound(&after, number, data)?;
            }
        }
        let is_same = |before: &Option<Blob>, after: &Option<Blob>| match (before, after) {
            (Some(before), Some(after)) if in_full => before.same_as(after),
            _ => Ok(before.as_ref().map(Blob::len) == after.as_ref().map(Blob::len)),
        };
        ensure!(before.flags == after.flags, damaged, "it has other flags");
        for track in 0..TRACKS {
            if self.new_tracks.iter().any(|data| data.number == track) {
                continue;
            }
            let is_kept = is_same(&before.audio[track], &after.audio[track])?;
            ensure!(is_kept, damaged, "it has other sound in track {track}");
        }
        if self.recoded.contains_key(&number) {
            return Ok(());
        }
        ensure!(is_same(&before.palette, &after.palette)?, damaged, "it has another palette");
        let is_same_video = match (&self.trees, new_trees) {
            (Some(_), Some(_)) if !in_full => true,
            (Some(trees), Some(new_trees)) => {
                let (_, old_words) = Self::read_words(&self.movie, trees, number, |_, _| {})?;
                old_words == Self::read_words(new, new_trees, number, |_, _| {})?.1
            }
            // New sound may have changed the padding that follows the video.
            _ => {
                let unpadded = after.video.slice(0..before.video.len());
                is_same(&Some(before.video), &Some(unpadded))?
            }
        };
        ensure!(is_same_video, damaged, "it has other video");
        Ok(())
    }
}
