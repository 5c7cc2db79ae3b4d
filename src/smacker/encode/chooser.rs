//! Decides how each picture of a new movie gets its palette and its indices.

use std::collections::VecDeque;

use super::colors::IndexedFrame;
use super::motion::MotionQuantizer;
use crate::media::png_read::DecodedPng;
use crate::smacker::palette::{Colors, round_to_6_bits, widen};

/// A converter of a new movie's frames. It gives each a palette that differs little from the one
/// before, since a changed palette makes every block change.
#[derive(Default)]
pub struct PaletteChooser {
    /// The palette that every frame must have, if there is one.
    fixed: Option<Colors>,
    /// Whether the pictures come from a video, whose small differences are noise.
    is_noisy: bool,
    last: Option<IndexedFrame>,
    /// This is set only while pictures are being approximated.
    quantizer: Option<MotionQuantizer>,
}

impl PaletteChooser {
    #[cfg(feature = "cli")]
    pub fn new(fixed: Option<Colors>, is_noisy: bool) -> Self {
        Self { fixed, is_noisy, ..Self::default() }
    }

    /// Converts the next frame. The `upcoming` ones help to choose a palette that will last.
    pub fn next(&mut self, saved: &DecodedPng, upcoming: &VecDeque<DecodedPng>) -> &IndexedFrame {
        let is_first = self.last.is_none();
        let colors = self.fixed.unwrap_or([[0; 3]; 256]);
        let before = self
            .last
            .take()
            .unwrap_or_else(|| IndexedFrame { indices: vec![0; saved.rgba.len()], colors });
        if let Some(frame) = self.without_quantizing(saved, &before) {
            self.quantizer = None;
            return self.last.insert(frame);
        }
        let quantizer = self
            .quantizer
            .get_or_insert_with(|| MotionQuantizer::new(before.colors, self.fixed.is_some()));
        let frame = quantizer.next(saved, upcoming, if is_first { None } else { Some(&before) });
        self.last.insert(frame)
    }

    /// Converts a picture that needs no palette chosen for it, or returns `None`.
    fn without_quantizing(
        &self,
        saved: &DecodedPng,
        before: &IndexedFrame,
    ) -> Option<IndexedFrame> {
        // Many games draw a movie in their own palette, so indices matter more than colours.
        if let Some(own) = &saved.indexed {
            let mut colors = before.colors;
            for (entry, &color) in colors.iter_mut().zip(&own.colors) {
                *entry = round_to_6_bits(color);
            }
            if self.fixed.is_none_or(|fixed| fixed == colors) {
                return Some(IndexedFrame { indices: own.indices.clone(), colors });
            }
        }
        // A lossless video of a Smacker movie has only colours of 6 bits. Black has them too, but
        // is as well left to a quantiser that is at work.
        let has_6_bits = |level: u8| widen(level >> 2) == level;
        let is_lossless = || self.quantizer.is_none() && saved.colors().flatten().all(has_6_bits);
        if self.is_noisy && !is_lossless() {
            None
        } else if self.fixed.is_some() {
            Some(IndexedFrame::in_palette_of(before, saved, &before.changed_pixels(saved)))
        } else {
            IndexedFrame::with_every_color(saved, before)
        }
    }
}
