//! Chooses the one rate of a movie for a video whose pictures may come at any moments.

use crate::media::Warnings;
use crate::text::counted;
use crate::warning::WarningKind;

/// A steady video's intervals differ by this much, since many containers count in milliseconds.
const ROUNDING_US: u64 = 2000;
/// A GIF counts in hundredths of a second, so a grid of this step can still be met exactly.
const FINEST_GRID_US: u64 = 10_000;
/// A video with no grid gets from 15 to 60 frames a second.
const SHORTEST_FRAME_US: u64 = 16_660;
const LONGEST_FRAME_US: u64 = 66_660;

/// Returns the time of a frame. `times_us` has the sorted times of the video's pictures, and
/// `nominal_us` is the time of a frame by FFmpeg's guess.
pub fn choose(times_us: &[i64], nominal_us: u64, notes: &mut Warnings) -> u64 {
    let mut intervals = Vec::new();
    for pair in times_us.windows(2) {
        if pair[0] != pair[1] {
            intervals.push(pair[1].abs_diff(pair[0]));
        }
    }
    intervals.sort_unstable();
    // A tenth of the pictures follow another sooner than this.
    let Some(&short_us) = intervals.get(intervals.len() / 10) else { return nominal_us };

    let is_on_grid = |step_us: u64| {
        let is_multiple = |interval: &u64| (interval + ROUNDING_US) % step_us <= 2 * ROUNDING_US;
        intervals.iter().all(is_multiple)
    };
    let is_near_nominal = short_us.abs_diff(nominal_us) <= ROUNDING_US.min(nominal_us / 4);
    if is_near_nominal && is_on_grid(nominal_us) {
        return nominal_us;
    }
    let grid_us = 1000 * intervals.iter().map(|us| (us + 500) / 1000).fold(0, common_divisor);
    if grid_us >= FINEST_GRID_US {
        return grid_us;
    }
    if nominal_us >= FINEST_GRID_US && is_on_grid(nominal_us) {
        return nominal_us;
    }

    // A camera's rate wavers around the nominal one.
    let wavers = (SHORTEST_FRAME_US..=LONGEST_FRAME_US).contains(&nominal_us)
        && nominal_us <= short_us + short_us / 4;
    let chosen_us = if is_near_nominal || wavers {
        nominal_us
    } else {
        short_us.clamp(SHORTEST_FRAME_US, LONGEST_FRAME_US)
    };
    warn_of_lost_pictures(times_us, chosen_us, notes);
    chosen_us
}

fn warn_of_lost_pictures(times_us: &[i64], frame_us: u64, notes: &mut Warnings) {
    let frame_at = |time_us: i64| (time_us as f64 / frame_us as f64).round();
    let lost = times_us.windows(2).filter(|pair| frame_at(pair[0]) == frame_at(pair[1])).count();
    if lost > 0 {
        let rate = 1e6 / frame_us as f64;
        let lost = counted(lost, "picture");
        let message = format!(
            "the video's rate varies, and {rate:.1} frames a second leave out {lost}; \
             --fps sets another rate"
        );
        notes.warn(WarningKind::MovieForm, message);
    }
}

fn common_divisor(first: u64, second: u64) -> u64 {
    if second == 0 { first } else { common_divisor(second, first % second) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the chosen time of a frame, and whether there was a warning.
    fn chosen(times_ms: &[i64], nominal_us: u64) -> (u64, bool) {
        let times_us: Vec<i64> = times_ms.iter().map(|time| time * 1000).collect();
        let mut notes = Warnings::default();
        let frame_us = choose(&times_us, nominal_us, &mut notes);
        (frame_us, !notes.notes.is_empty())
    }

    #[test]
    fn a_steady_video_keeps_its_rate_even_with_pictures_missing() {
        assert_eq!(chosen(&[0, 33, 67, 100], 33_333), (33_333, false));
        assert_eq!(chosen(&[0, 67, 100, 500], 33_333), (33_333, false));
        assert_eq!(chosen(&[0], 40_000), (40_000, false));
    }

    #[test]
    fn an_animation_gets_the_step_that_all_its_delays_share() {
        assert_eq!(chosen(&[0, 200, 500, 700], 200_000), (100_000, false));
    }

    #[test]
    fn a_video_with_no_grid_gets_an_ordinary_rate_and_a_lost_picture_is_warned_of() {
        assert_eq!(chosen(&[0, 27, 68, 97, 135], 1000), (27_000, false));
        assert_eq!(chosen(&[0, 3, 68, 97, 135], 1000), (16_660, true));
    }
}
