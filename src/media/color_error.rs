//! Measures how far the stored colours are from the saved ones, and warns of that.

use super::picture::Rgb;
use super::png_read::DecodedPng;
use super::warnings::Warnings;
use crate::text::counted;
use crate::warning::{Note, WarningKind};

/// Counts the pixels whose colour has changed, and remembers the largest change.
#[derive(Clone, Copy, Default)]
pub struct ColorError {
    pub pixels: usize,
    /// The largest difference in red, green or blue.
    worst: u8,
}

impl ColorError {
    pub fn between(saved: impl Iterator<Item = Rgb>, stored: impl Iterator<Item = Rgb>) -> Self {
        let mut error = Self::default();
        for (saved, stored) in saved.zip(stored) {
            error.add(saved, stored);
        }
        error
    }

    pub fn add(&mut self, saved: Rgb, stored: Rgb) {
        if saved != stored {
            self.pixels += 1;
            for (saved, stored) in saved.into_iter().zip(stored) {
                self.worst = self.worst.max(saved.abs_diff(stored));
            }
        }
    }

    #[cfg(feature = "cli")]
    pub fn merge(&mut self, other: Self) {
        self.pixels += other.pixels;
        self.worst = self.worst.max(other.worst);
    }

    /// Warns if any pixel has changed. `which_colors` ends the sentence "N pixels in colours".
    pub fn report(self, which_colors: &str, warnings: &mut Warnings) {
        if self.pixels > 0 {
            let problem = format!("{} in colours {which_colors}", counted(self.pixels, "pixel"));
            warnings.push(self.note(problem));
        }
    }

    /// Returns a warning that states `problem`, and then how large the worst error is.
    pub fn note(self, problem: String) -> Note {
        let worst = self.worst;
        let percent = (100 * u32::from(worst)).div_ceil(255);
        let remedy = format!("the nearest colours were used, which differ by up to {percent}%");
        Note::new(WarningKind::ApproximatedColors, problem)
            .with_remedy(remedy)
            .with_amount(worst.into())
    }
}

/// Warns of alpha that a picture cannot hold. A sprite's pixel is either clear or solid, and every
/// other picture's is solid.
pub fn check_alpha(saved: &DecodedPng, is_sprite: bool, warnings: &mut Warnings) {
    let is_lost = |alpha: u8| alpha < 255 && (alpha > 0 || !is_sprite);
    let count = saved.rgba.iter().filter(|[.., alpha]| is_lost(*alpha)).count();
    if count == 0 {
        return;
    }
    let pixels = counted(count, "pixel");
    let kind = WarningKind::LostTransparency;
    let note = if is_sprite {
        Note::new(kind, format!("a sprite cannot hold the partial transparency of {pixels}"))
            .with_remedy("those under half opaque are now clear, and the others solid")
    } else {
        Note::new(kind, format!("this picture cannot hold the transparency of {pixels}"))
            .with_remedy("they are now solid, so flatten the picture first to choose their colour")
    };
    warnings.push(note.with_amount(count));
}
