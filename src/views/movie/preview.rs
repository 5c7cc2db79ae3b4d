//! A movie's `previews/frames.png`: evenly spaced frames, from the first to the last.

use std::sync::Arc;

use super::{MovieView, Piece};
use crate::error::Result;
use crate::media::contact_sheet::ContactSheet;
use crate::media::picture::Picture;

pub const SHEET: &str = "frames.png";
const SHOWN: usize = 20;

impl MovieView {
    fn sampled(&self) -> Vec<usize> {
        let frames = self.movie.frames();
        let count = frames.min(SHOWN);
        (0..count).map(|n| n * (frames - 1) / (count - 1).max(1)).collect()
    }

    pub(super) fn sheet(&self) -> ContactSheet {
        let labels = self.sampled().into_iter().map(|number| self.frame_stem(number));
        ContactSheet::new(labels.collect(), self.header().width, self.header().display_height())
    }

    pub(super) fn draw_sheet(&self) -> Result<Picture> {
        let sampled = self.sampled();
        self.sheet().draw(|n| {
            let picture = self.looks.picture(&*self.player.frame(sampled[n])?)?;
            Ok(Arc::new(if picture.tall_pixels { picture.with_rows_repeated() } else { picture }))
        })
    }

    pub(super) fn sheet_shows_any(&self, paths: &[String]) -> bool {
        let shown: Vec<String> =
            self.sampled().into_iter().map(|n| self.path(Piece::Frame(n))).collect();
        paths.iter().any(|path| shown.contains(path))
    }
}
