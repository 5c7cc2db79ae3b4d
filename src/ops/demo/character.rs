//! Paints the body parts of a small character, in the order in which a `SCRS` expects them.

use std::f32::consts::TAU;

use serde_json::{Value, json};

use super::art;
use crate::media::picture::Picture;

/// The bank goes as far as the last pose of the first feet that the walk uses.
pub const SPRITES: usize = 2 * (191 + art::STEPS);
/// Every part has this size, and so they share one hot spot, on the ground.
const SIZE: (usize, usize) = (40, 56);
pub const HOT_SPOT: (usize, usize) = (20, 54);

/// An ellipse has its centre, its two radii, and one of the colours that all scenes share.
type Ellipse = ([f32; 4], u8);

/// Returns the ellipses of a pose, which counts from 1 through all the parts.
fn ellipses(pose: usize) -> Vec<Ellipse> {
    const COLORS: [u8; 5] = [39, 43, 34, 26, 36];
    let color = |first: usize, poses: usize| COLORS[(pose - first) / poses % COLORS.len()];
    let sway = (pose % 4) as f32 - 1.5;
    match pose {
        ..12 => vec![([20.0, 28.0, 15.0, 16.0], 17), ([19.0, 26.0, 13.0, 13.5], 18)],
        12..92 => {
            [-7.0, 0.0, 7.0].map(|x| ([20.0 + x + sway, 10.0, 3.5, 8.0], color(12, 16))).into()
        }
        92..172 => vec![
            ([19.0, 23.0, 4.5, 5.5], 10),
            ([28.0, 23.0, 4.5, 5.5], 10),
            ([20.0, 23.0 + sway / 2.0, 2.0, 2.5], 45),
            ([29.0, 23.0 + sway / 2.0, 2.0, 2.5], 45),
        ],
        172..192 => vec![([26.0, 32.0, 4.5, 4.0], color(168, 4))],
        _ => {
            let stride = 8.0 * ((pose - 192) as f32 / art::STEPS as f32 * TAU).sin();
            vec![
                ([19.0 - stride / 2.0, 46.0, 1.6, 6.0], 11),
                ([21.0 + stride / 2.0, 46.0, 1.6, 6.0], 11),
                ([21.0 - stride, 51.0, 6.0, 3.0], 35),
                ([23.0 + stride, 51.0, 6.0, 3.0], 36),
            ]
        }
    }
}

/// Paints the sprite with this index. Each pose has one that faces right, and then one that faces left.
pub fn sprite(index: usize) -> Picture {
    let (width, height) = SIZE;
    let mut pixels = vec![0; width * height];
    for ([center_x, center_y, radius_x, radius_y], color) in ellipses(index / 2 + 1) {
        for (at, pixel) in pixels.iter_mut().enumerate() {
            let x = if index.is_multiple_of(2) { at % width } else { width - 1 - at % width };
            let across = (x as f32 + 0.5 - center_x) / radius_x;
            let down = ((at / width) as f32 + 0.5 - center_y) / radius_y;
            if across.hypot(down) <= 1.0 {
                *pixel = color;
            }
        }
    }
    Picture::new(width, height, pixels, Some(art::palette().with_transparency()))
}

/// Returns a `SCRS` in which the character walks to the right, turns round, and walks back.
pub fn walk() -> Value {
    const FRAMES_EACH_WAY: usize = 2 * art::STEPS;
    let mut frames = Vec::new();
    for number in 0..2 * FRAMES_EACH_WAY {
        let x = 4 * number.min(2 * FRAMES_EACH_WAY - number);
        let cel = |image: usize| json!({"image": image, "x": x, "y": 0});
        let cels = [cel(number % art::STEPS + 1), cel(1), cel(1), cel(1), cel(number % 4 + 1)];
        frames.push(json!({"cels": cels, "event": u8::from(number + 1 == FRAMES_EACH_WAY)}));
    }
    json!({"facing": 0, "frames": frames})
}
