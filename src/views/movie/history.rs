//! Differences from the original movie, and putting them back.

use std::sync::Arc;

use super::{FRAMES, INFO, MovieView, Piece, WHOLE};
use crate::blob::{Blob, ReadAt};
use crate::error::{Result, ensure};
use crate::smacker::Frame;
use crate::tree::view::{Change, Edit, Item, PREVIEWS, Plan, View, is_within};

impl MovieView {
    pub(super) fn differences_from(&self, original: &Self) -> Result<Vec<(String, Change)>> {
        if self.movie.file.same_as(&original.movie.file)? {
            return Ok(Vec::new());
        }
        let mut pieces = if self.could_be_edit_of(original) {
            self.differing_pieces(original)?
        } else {
            Vec::new()
        };
        if pieces.is_empty() {
            pieces.push((Piece::Whole, Change::Changed));
        }
        Ok(pieces.into_iter().map(|(piece, change)| (self.path(piece), change)).collect())
    }

    fn could_be_edit_of(&self, original: &Self) -> bool {
        let outline = |view: &Self| {
            let header = view.header();
            (
                header.version,
                header.width,
                header.height,
                header.packets(),
                view.movie.frames(),
                view.movie.check_whole().is_ok(),
            )
        };
        let track = |view: &Self, number| {
            view.soundtrack(number)
                .map(|t| (t.track, t.sound().samples.len(), view.path(Piece::Track(number))))
        };
        outline(self) == outline(original)
            && original.tracks().all(|number| track(self, number) == track(original, number))
    }

    fn differing_pieces(&self, original: &Self) -> Result<Vec<(Piece, Change)>> {
        let (header, mut pieces) = (self.header(), Vec::new());
        let (our_trees, their_trees) = (self.movie.trees()?, original.movie.trees()?);
        let (mut ours, mut theirs) = (Frame::blank(header), Frame::blank(header));
        for number in 0..self.movie.frames() {
            self.movie.advance(&our_trees, number, &mut ours)?;
            original.movie.advance(&their_trees, number, &mut theirs)?;
            pieces.extend(
                (!ours.looks_like(&theirs, header))
                    .then_some((Piece::Frame(number), Change::Changed)),
            );
        }
        let timing = |view: &Self| (view.header().rows(), view.header().frame_duration_us());
        pieces.extend((timing(self) != timing(original)).then_some((Piece::Info, Change::Changed)));
        for number in self.tracks() {
            match [self, original]
                .map(|view| view.soundtrack(number).map(|track| track.sound().samples))
            {
                [Some(ours), Some(theirs)] if ours.same_as(&theirs)? => {}
                [_, theirs] => pieces.push((
                    Piece::Track(number),
                    if theirs.is_some() { Change::Changed } else { Change::Added },
                )),
            }
        }
        Ok(pieces)
    }

    /// Starts from the original and saves the other changes into it again.
    pub(super) fn revert(self: &Arc<Self>, original: &Self, path: &str) -> Result<Plan> {
        let differing = self.differences_from(original)?.into_iter().map(|(path, _)| path);
        let (undone, kept): (Vec<_>, Vec<_>) =
            differing.partition(|differing| path == WHOLE || is_within(differing, path));
        ensure!(
            kept != [WHOLE],
            invalid,
            "the movie was replaced as a whole, so only {WHOLE} can be reverted"
        );
        if undone.is_empty() {
            return Ok(Plan::default());
        }
        let edits: Vec<Edit> = kept
            .into_iter()
            .map(|path| Edit { file: self.unread(&path), path, base: None })
            .collect();
        let plan = original.plan_parts(&edits.iter().collect::<Vec<_>>(), Some(&self.movie.file));
        Ok(match plan.is_idle() {
            true => Plan::copying(undone, original.movie.file.clone()),
            false => Plan { changed: undone, ..plan },
        })
    }

    /// A file that is decoded only when it is read, since there may be thousands.
    fn unread(self: &Arc<Self>, path: &str) -> Blob {
        struct Unread(Arc<MovieView>, String);

        impl ReadAt for Unread {
            fn fill(&self, buffer: &mut [u8], offset: u64) -> Result<()> {
                self.0.clone().served(&self.1)?.fill(buffer, offset)
            }
        }

        let len = if let Some(Item::File(shape)) = self.item(path) { shape.len } else { 0 };
        Blob::lazy(Arc::new(Unread(self.clone(), path.to_owned())), len)
    }

    /// The paths that read differently in `next`, after a commit of the `saved` ones.
    pub(super) fn changed_by(&self, saved: &[String], next: &Self) -> Vec<String> {
        if saved.iter().any(|path| path == WHOLE) {
            return vec![String::new()];
        }
        let outline = |view: &Self| (view.looks.outline().height, view.looks.outline().tall_pixels);
        let info_differs = !self.info_file().same_as(&next.info_file()).unwrap_or(false);
        let others =
            [(WHOLE, true), (INFO, info_differs), (FRAMES, outline(self) != outline(next))];
        let mut changed: Vec<String> = others
            .into_iter()
            .filter(|(_, differs)| *differs)
            .map(|(path, _)| path.to_owned())
            .chain(saved.iter().cloned())
            .collect();
        let is_redrawn = self.sheet_shows_any(saved)
            || self.header().display_height() != next.header().display_height();
        changed.extend(is_redrawn.then(|| PREVIEWS.into()));
        changed
    }
}
