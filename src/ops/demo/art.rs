//! Paints an island at sunset, and a creature that walks along its beach.

use std::f32::consts::TAU;
use std::ops::Range;

use crate::media::picture::{Palette, Picture, Rgb};
use crate::mohawk::Palettes;

/// The walk has this many poses.
pub const STEPS: usize = 8;
/// The entries of the palette that hold the ramps.
pub const OWN_COLORS: Range<usize> = FIRST..FIRST + RAMPS.len() * SHADES;

const FIRST: usize = 46;
const SHADES: usize = 20;
/// The horizon is this far down, as a part of the picture's height.
const HORIZON: f32 = 0.56;

/// A run of shades in the palette.
#[derive(Clone, Copy)]
enum Ramp {
    HighSky,
    LowSky,
    Sun,
    Sea,
    Hill,
    Sand,
    Wood,
    Leaf,
    Fur,
    Grey,
}

/// The darkest and the lightest colour of each [`Ramp`].
const RAMPS: [(Rgb, Rgb); 10] = [
    ([36, 52, 128], [196, 112, 160]),
    ([198, 114, 158], [255, 196, 112]),
    ([255, 200, 114], [255, 252, 216]),
    ([16, 56, 112], [96, 176, 200]),
    ([40, 36, 80], [104, 76, 128]),
    ([168, 116, 80], [248, 216, 152]),
    ([56, 32, 24], [152, 96, 48]),
    ([8, 56, 40], [72, 168, 72]),
    ([176, 48, 24], [255, 168, 64]),
    ([12, 12, 16], [250, 250, 250]),
];

impl Ramp {
    /// Returns the index of the shade at `level`, from 0 to 1.
    fn at(self, level: f32) -> u8 {
        (FIRST + self as usize * SHADES + ((level * SHADES as f32) as usize).min(SHADES - 1)) as u8
    }
}

pub fn palette() -> Palette {
    let mut palette = Palettes::default().palette_for(0);
    for index in OWN_COLORS {
        let (dark, light) = RAMPS[(index - FIRST) / SHADES];
        let shade = (index - FIRST) % SHADES;
        let mix = |n: usize| {
            (usize::from(dark[n]) * (SHADES - 1 - shade) + usize::from(light[n]) * shade)
                / (SHADES - 1)
        };
        palette.colors[index] = [0, 1, 2].map(|n| mix(n) as u8);
        palette.defined[index] = true;
    }
    palette
}

fn paint(
    width: usize,
    height: usize,
    palette: Palette,
    pixel: impl Fn(usize, usize) -> u8,
) -> Picture {
    let pixels = (0..width * height).map(|n| pixel(n % width, n / width)).collect();
    Picture::new(width, height, pixels, Some(palette))
}

/// Paints the island. The sun sinks and the waves move as `time` goes from 0 to 1.
pub fn island(width: usize, height: usize, time: f32) -> Picture {
    paint(width, height, palette(), |column, row| {
        let x = column as f32 / height as f32;
        let y = row as f32 / height as f32;
        if let Some(color) = palm(x, y) {
            return color;
        }
        let dither = [[0.0, 0.025], [0.0375, 0.0125]][row % 2][column % 2];
        let (ramp, level) = landscape(x, y, time);
        ramp.at(level + dither)
    })
}

/// Returns the ramp and the level of a point behind the palm.
fn landscape(x: f32, y: f32, time: f32) -> (Ramp, f32) {
    let shore = 0.74 + 0.025 * (x * 4.0).sin();
    let surf = shore - 0.012 - 0.006 * (x * 31.0 + time * 2.0 * TAU).sin();
    let ridge = HORIZON - (0.17 - 1.9 * (x - 0.98).powi(2)) - 0.012 * (x * 27.0).sin();
    let from_sun = (x - 0.45).hypot(y - 0.40 - 0.14 * time);
    let ripple = (y * 190.0 + 2.5 * (x * 23.0 + y * 70.0 + time * 2.0 * TAU).sin()).sin();
    match y {
        _ if y > shore => {
            (Ramp::Sand, 0.35 + (y - shore) * 2.4 + 0.05 * (x * 40.0 + y * 130.0).sin())
        }
        _ if y > surf => (Ramp::Grey, 0.92),
        HORIZON.. if (x - 0.45).abs() < (0.04 + (y - HORIZON) * 0.5) * ripple => (Ramp::Sun, 0.3),
        HORIZON.. => (Ramp::Sea, (y - HORIZON) * 4.0 + 0.15 + 0.07 * ripple),
        _ if y > ridge => (Ramp::Hill, 0.9 - (y - ridge) * 4.5),
        _ if from_sun < 0.085 => (Ramp::Sun, 1.15 - from_sun * 7.0),
        0.3.. => (Ramp::LowSky, (y - 0.3) / (HORIZON - 0.3)),
        _ => (Ramp::HighSky, y / 0.3),
    }
}

/// Returns the colour of a point, if the palm covers it.
fn palm(x: f32, y: f32) -> Option<u8> {
    let across = x - 0.17;
    let down = y - 0.33;
    for slope in [-1.1f32, -0.55, 0.1, 0.7] {
        let along = across.abs() / (0.2 + slope * 0.03);
        let off_leaf = down - slope * across.abs() - 3.6 * across * across;
        if along < 1.0 && off_leaf.abs() < 0.016 * (along * TAU / 2.0).sin() + 0.002 {
            return Some(Ramp::Leaf.at(0.5 - off_leaf * 28.0));
        }
    }
    let off_trunk = across + 0.28 * down * down;
    if (0.0..0.55).contains(&down) && off_trunk.abs() < 0.009 + down * 0.016 {
        return Some(Ramp::Wood.at(0.5 + off_trunk * 20.0 + 0.15 * (y * 170.0).sin()));
    }
    None
}

/// Paints the creature in one of its [`STEPS`] poses.
pub fn walker(step: usize) -> Picture {
    let phase = step as f32 / STEPS as f32 * TAU;
    let bob = 2.0 * (2.0 * phase).cos();
    paint(64, 88, palette().with_transparency(), |column, row| {
        let x = column as f32;
        let y = row as f32;
        let within =
            |cx: f32, cy: f32, rx: f32, ry: f32| ((x - cx) / rx).hypot((y - cy) / ry) < 1.0;
        let leg = |phase: f32, shade: f32| {
            let foot_x = 30.0 + 13.0 * phase.sin();
            let foot_y = 82.0 - 6.0 * phase.cos().max(0.0);
            let shin = 30.0 + (foot_x - 30.0) * (y - 56.0) / (foot_y - 56.0);
            if within(foot_x + 4.0, foot_y, 9.0, 4.5) {
                Some(Ramp::Sea.at(shade + (foot_y - y) / 16.0))
            } else if (56.0..foot_y).contains(&y) && (x - shin).abs() < 2.5 {
                Some(Ramp::Wood.at(shade))
            } else {
                None
            }
        };
        for eye_x in [47.0, 34.0] {
            let in_pupil = within(eye_x + 2.0, 30.0 + bob, 2.5, 3.2);
            if in_pupil {
                return Ramp::Grey.at(0.0);
            }
            if within(eye_x, 29.0 + bob, 6.0, 7.5) {
                return Ramp::Grey.at(1.0);
            }
        }
        let in_mouth = within(41.0, 43.0 + bob, 9.0, 8.0) && !within(41.0, 39.0 + bob, 12.0, 8.0);
        let in_sprout = [-7.0, 5.0]
            .iter()
            .any(|lean| within(29.0 + lean, 10.0 + bob + (x - 29.0).abs() * -0.5 + 3.0, 7.0, 3.5));
        if in_mouth {
            Ramp::Wood.at(0.0)
        } else if within(31.0, 38.0 + bob, 23.0, 24.0) {
            Ramp::Fur.at(1.05 - (x - 38.0).hypot(y - bob - 26.0) / 42.0)
        } else if in_sprout {
            Ramp::Leaf.at(0.85)
        } else {
            leg(phase, 0.6).or(leg(phase + TAU / 2.0, 0.25)).unwrap_or(0)
        }
    })
}
