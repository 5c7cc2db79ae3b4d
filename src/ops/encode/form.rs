//! Decides a new movie's size, rate, rows and looping, and where the input's picture goes in it.

use super::input::Input;
use super::request::MovieRequest;
use crate::error::{ErrorContext, Result};
use crate::media::Warnings;
use crate::smacker::{Header, Rows, TRACKS};
use crate::warning::WarningKind;

/// A movie made of PNGs has this rate unless another is asked for.
const USUAL_FRAMES_PER_SECOND: f64 = 15.0;

/// All that is decided about a new movie before its first frame is read.
pub struct MovieForm {
    /// This has no frames and no tracks yet.
    pub header: Header,
    /// The size that the input's pictures are scaled to.
    pub picture_size: (usize, usize),
    /// Whether a smaller picture goes in the middle, between black bars. If not, its edges are
    /// repeated to the right and down.
    pub has_bars: bool,
}

impl MovieForm {
    /// Chooses the form. What the request asks for comes first, then the form of `like`, and then
    /// the input's own.
    pub fn choose(
        request: &MovieRequest,
        input: &Input,
        like: Option<&Header>,
        notes: &mut Warnings,
    ) -> Result<Self> {
        let mut form = match (like, input) {
            (Some(like), _) => Self::of_movie(like),
            (None, Input::Smacker(movie)) => Self::of_movie(movie.header()),
            (None, Input::Video(video)) => {
                let (width, height) = video.size;
                let is_doubled = request.rows.is_some_and(|rows| rows != Rows::Plain);
                let height = if is_doubled { height.div_ceil(2) } else { height };
                let frame_duration_us = match request.frames_per_second {
                    Some(rate) => duration_us(rate),
                    None => video.frame_duration_us(notes).at(&request.input)?,
                };
                Self::padded((width, height), frame_duration_us, notes)
            }
            (None, _) => {
                Self::padded(input.display_size(), duration_us(USUAL_FRAMES_PER_SECOND), notes)
            }
        };
        if let Some(rows) = request.rows {
            form.header.set_rows(rows);
        }
        if let Some(rate) = request.frames_per_second {
            form.header.set_frame_duration_us(Some(duration_us(rate)));
        }
        if request.is_looping {
            form.header.add_ring_packet();
        }
        if like.is_some() {
            form.fit(input);
        }
        Ok(form)
    }

    fn of_movie(model: &Header) -> Self {
        let mut header = model.clone();
        header.frames = 0;
        for number in 0..TRACKS {
            header.remove_track(number);
        }
        Self { picture_size: (header.width, header.height), header, has_bars: false }
    }

    /// Returns the form for pictures of this size, with each side rounded up to a multiple of 4.
    fn padded(picture_size: (usize, usize), frame_duration_us: u64, notes: &mut Warnings) -> Self {
        let (own_width, own_height) = picture_size;
        let width = own_width.next_multiple_of(4);
        let height = own_height.next_multiple_of(4);
        if (width, height) != picture_size {
            notes.warn(WarningKind::MovieForm, format!(
                "the frames were padded from {own_width}x{own_height} to {width}x{height}, since \
                 players crash unless each side is a multiple of 4"
            ));
        }
        let mut header = Header::new(width, height, 0);
        header.set_frame_duration_us(Some(frame_duration_us));
        Self { header, picture_size, has_bars: false }
    }

    /// Makes the input's picture as large as it can be, in its own shape. PNGs of the stored size
    /// are taken as stored frames, since that is how a mount shows them.
    fn fit(&mut self, input: &Input) {
        let (width, height) = input.display_size();
        let stored_width = self.header.width;
        let stored_height = self.header.height;
        let is_png = matches!(input, Input::Pngs(_) | Input::Still(_));
        if is_png && width == stored_width && height == stored_height {
            return;
        }
        let shown_height = self.header.display_height() as f64;
        let scale = f64::min(stored_width as f64 / width as f64, shown_height / height as f64);
        let side = |pixels: f64, most: usize| (pixels.round() as usize).clamp(1, most);
        let rows = height as f64 * scale * stored_height as f64 / shown_height;
        self.picture_size = (side(width as f64 * scale, stored_width), side(rows, stored_height));
        self.has_bars = true;
    }
}

fn duration_us(frames_per_second: f64) -> u64 {
    (1e6 / frames_per_second) as u64
}
