//! Decides how the player gets to a frame. Nothing here decodes or waits.

use std::ops::Range;

/// From further away than this, building a frame backwards usually beats playing up to it.
const NEAR: usize = 32;
/// This is the same limit for a reader that jumps, and so will not want the frames on the way.
const NEAR_IN_A_JUMP: usize = 12;

/// What the player knows when a frame is asked for.
pub struct Situation<'a> {
    pub wanted: usize,
    /// The frame after the latest cached one that is not after `wanted`. It is 0 if there is none.
    pub first_missing: usize,
    /// The frame that a reader who goes in order would ask for next.
    pub expected: usize,
    pub checkpoint_interval: usize,
    /// Whether building backwards is still cheaper than leaving checkpoints would have been.
    pub may_build_backwards: bool,
    /// The frames that other threads are on their way through.
    pub in_progress: &'a [Range<usize>],
}

#[derive(Debug, PartialEq)]
pub enum Seek {
    Cached,
    /// Another thread is about to produce this frame, or one that is close before it.
    Wait,
    /// Decode these frames in order. A reader that jumps will want only the last.
    Play {
        frames: Range<usize>,
        is_jump: bool,
    },
    /// Decode packets from the wanted one backwards, until every block has been seen.
    BuildBackwards,
}

pub fn choose(situation: &Situation) -> Seek {
    let &Situation { wanted, first_missing, checkpoint_interval, .. } = situation;
    if first_missing > wanted {
        return Seek::Cached;
    }
    let distance = wanted - first_missing;
    let is_jump = wanted.abs_diff(situation.expected) > NEAR;
    let has_checkpoint = first_missing > wanted - wanted % checkpoint_interval;
    let builds_backwards = if has_checkpoint {
        is_jump && distance > NEAR_IN_A_JUMP
    } else {
        distance > NEAR.max(checkpoint_interval) && situation.may_build_backwards
    };

    let useful_from = if builds_backwards { wanted.saturating_sub(NEAR) } else { first_missing };
    if situation.in_progress.iter().any(|other| other.start <= wanted && useful_from < other.end) {
        Seek::Wait
    } else if builds_backwards {
        Seek::BuildBackwards
    } else {
        Seek::Play { frames: first_missing..wanted + 1, is_jump }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn situation(wanted: usize, first_missing: usize, expected: usize) -> Situation<'static> {
        Situation {
            wanted,
            first_missing,
            expected,
            checkpoint_interval: 50,
            may_build_backwards: true,
            in_progress: &[],
        }
    }

    #[test]
    fn a_reader_in_order_plays_on_from_the_last_frame() {
        assert_eq!(choose(&situation(7, 8, 7)), Seek::Cached);
        assert_eq!(choose(&situation(7, 7, 7)), Seek::Play { frames: 7..8, is_jump: false });
    }

    #[test]
    fn a_far_frame_is_built_backwards_until_that_has_cost_too_much() {
        assert_eq!(choose(&situation(900, 0, 0)), Seek::BuildBackwards);
        let spent = Situation { may_build_backwards: false, ..situation(900, 0, 0) };
        assert_eq!(choose(&spent), Seek::Play { frames: 0..901, is_jump: true });
    }

    #[test]
    fn after_a_checkpoint_only_a_long_jump_is_built_backwards() {
        assert_eq!(choose(&situation(110, 101, 0)), Seek::Play { frames: 101..111, is_jump: true });
        assert_eq!(choose(&situation(140, 101, 0)), Seek::BuildBackwards);
        assert_eq!(
            choose(&situation(140, 101, 142)),
            Seek::Play { frames: 101..141, is_jump: false }
        );
    }

    #[test]
    fn only_work_that_leads_to_the_frame_is_waited_for() {
        let in_progress = [3..6, 500..530];
        assert_eq!(
            choose(&Situation { in_progress: &in_progress, ..situation(7, 3, 3) }),
            Seek::Wait
        );
        assert_eq!(
            choose(&Situation { in_progress: &in_progress, ..situation(900, 3, 3) }),
            Seek::BuildBackwards
        );
    }
}
