//! Finds the nearest colour as the eye judges it, in Björn Ottosson's Oklab space.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::picture::Rgb;

/// The lightness of a colour, and its two axes of hue.
type Lab = [f32; 3];

/// The linear light of each sRGB level.
static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|level| match level as f32 / 255.0 {
        dark if dark <= 0.04045 => dark / 12.92,
        level => ((level + 0.055) / 1.055).powf(2.4),
    })
});

fn to_lab(color: Rgb) -> Lab {
    let mix = |rows: [Lab; 3], [x, y, z]: Lab| rows.map(|row| row[0] * x + row[1] * y + row[2] * z);
    let to_cones = [
        [0.412_221_46, 0.536_332_55, 0.051_445_995],
        [0.211_903_5, 0.680_699_5, 0.107_396_96],
        [0.088_302_46, 0.281_718_85, 0.629_978_7],
    ];
    let to_axes = [
        [0.210_454_26, 0.793_617_8, -0.004_072_047],
        [1.977_998_5, -2.428_592_2, 0.450_593_7],
        [0.025_904_037, 0.782_771_77, -0.808_675_77],
    ];
    mix(to_axes, mix(to_cones, color.map(|level| LINEAR[usize::from(level)])).map(f32::cbrt))
}

fn squared_distance(a: &Lab, b: &Lab) -> f32 {
    (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2) + (a[2] - b[2]).powi(2)
}

/// A search for the palette entry nearest to a colour. It caches its answers.
pub struct NearestColor {
    entries: Vec<(u8, Lab)>,
    cache: HashMap<Rgb, u8>,
}

impl NearestColor {
    /// Searches among these indices and their colours. Of equally good entries, the earliest wins.
    pub fn new(entries: impl IntoIterator<Item = (u8, Rgb)>) -> Self {
        let mut nearest = Self { entries: Vec::new(), cache: HashMap::new() };
        for (index, color) in entries {
            nearest.entries.push((index, to_lab(color)));
            nearest.cache.entry(color).or_insert(index);
        }
        nearest
    }

    pub fn index_of(&mut self, color: Rgb) -> u8 {
        *self.cache.entry(color).or_insert_with(|| {
            let wanted = to_lab(color);
            let distances =
                self.entries.iter().map(|(i, lab)| (*i, squared_distance(lab, &wanted)));
            distances.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn primaries_have_their_published_coordinates() {
        let published = [
            ([255, 255, 255], [1.0, 0.0, 0.0]),
            ([255, 0, 0], [0.62796, 0.22486, 0.12585]),
            ([0, 0, 255], [0.45201, -0.03246, -0.31153]),
        ];
        for (color, lab) in published {
            assert!(squared_distance(&to_lab(color), &lab) < 1e-8, "{color:?}");
        }
    }
}
