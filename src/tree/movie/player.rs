//! Finds any frame of a movie, although each builds on the one before.
//!
//! Every few frames one stays in the cache as a checkpoint. The others pass through a short window,
//! so that playing a long movie does not push its own checkpoints out.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use parking_lot::{Condvar, Mutex};

use crate::error::Result;
use crate::smacker::{Frame, Movie, Trees};
use crate::tree::cache::{Part, Share};
use crate::tree::view::Setting;

pub struct Player {
    movie: Arc<Movie>,
    setting: Setting,
    cache: Share,
    frame_bytes: u64,
    checkpoint_interval: usize,
    window_len: usize,
    state: Mutex<State>,
    progress: Condvar,
}

#[derive(Default)]
struct State {
    /// The frames that were put in the cache, which may have dropped some since.
    cached: BTreeSet<usize>,
    window: VecDeque<usize>,
    /// The frames that threads are on their way through, with the next that each will give.
    claims: Vec<(u64, Range<usize>)>,
    next_claim: u64,
}

impl Player {
    pub fn new(movie: Arc<Movie>, setting: Setting) -> Self {
        let frame_bytes = (movie.header.blocks() * 16 + size_of::<Frame>()) as u64;
        let affordable = (setting.shared.options.cache_size / frame_bytes) as usize;
        let checkpoint_interval = movie.frames().div_ceil((affordable / 2).max(1)).max(1);
        Self {
            cache: setting.shared.cache.share(),
            frame_bytes,
            checkpoint_interval,
            window_len: (affordable / 4).clamp(2, checkpoint_interval.max(96)),
            movie,
            setting,
            state: Mutex::default(),
            progress: Condvar::new(),
        }
    }

    pub fn trees(&self) -> Result<Arc<Trees>> {
        self.cache.get_or_load(Part::Trees, || {
            let trees = self.movie.trees()?;
            let bytes = trees.memory() as u64;
            Ok((Arc::new(trees), Some(bytes)))
        })
    }

    pub fn frame(&self, number: usize) -> Result<Arc<Frame>> {
        let mut state = self.state.lock();
        loop {
            let (first, before) = self.latest_up_to(&mut state, number);
            if let Some(frame) = before.as_ref().filter(|_| first > number) {
                return Ok(frame.clone());
            }
            // Another thread is already decoding what this one would start with.
            let is_shared = |range: &Range<usize>| range.start <= number && first < range.end;
            if state.claims.iter().any(|(_, range)| is_shared(range)) {
                self.progress.wait(&mut state);
                continue;
            }
            let claim = self.claim(&mut state, first..number + 1);
            drop(state);
            return self.play(&claim, before);
        }
    }

    /// The latest cached frame that is not after `number`, and the number of the next.
    fn latest_up_to(&self, state: &mut State, number: usize) -> (usize, Option<Arc<Frame>>) {
        while let Some(&found) = state.cached.range(..=number).next_back() {
            match self.cache.get(Part::Frame(found)) {
                Some(frame) => return (found + 1, Some(frame)),
                None => state.cached.remove(&found),
            };
        }
        (0, None)
    }

    fn claim(&self, state: &mut State, frames: Range<usize>) -> Claim<'_> {
        state.next_claim += 1;
        state.claims.push((state.next_claim, frames.clone()));
        Claim { player: self, id: state.next_claim, frames }
    }

    /// Decodes the claimed frames, and returns the last.
    fn play(&self, claim: &Claim, before: Option<Arc<Frame>>) -> Result<Arc<Frame>> {
        let trees = self.trees()?;
        let mut frame = before.unwrap_or_else(|| Arc::new(Frame::blank(&self.movie.header)));
        for number in claim.frames.clone() {
            self.movie.advance(&trees, number, Arc::make_mut(&mut frame))?;
            self.setting.shared.frames_decoded.fetch_add(1, Ordering::Relaxed);
            if number % self.checkpoint_interval == 0
                || claim.frames.end - number <= self.window_len
            {
                self.publish(claim, number, frame.clone());
            }
        }
        Ok(frame)
    }

    fn publish(&self, claim: &Claim, number: usize, frame: Arc<Frame>) {
        let mut state = self.state.lock();
        if !number.is_multiple_of(self.checkpoint_interval) {
            state.window.retain(|&held| held != number);
            state.window.push_back(number);
            if state.window.len() > self.window_len
                && let Some(oldest) = state.window.pop_front()
            {
                state.cached.remove(&oldest);
                self.cache.remove(Part::Frame(oldest));
            }
        }
        self.cache.put(Part::Frame(number), frame, self.frame_bytes);
        state.cached.insert(number);
        if let Some((_, range)) = state.claims.iter_mut().find(|(id, _)| *id == claim.id) {
            range.start = number + 1;
        }
        self.progress.notify_all();
    }
}

/// Frees those who wait however decoding ends.
struct Claim<'a> {
    player: &'a Player,
    id: u64,
    frames: Range<usize>,
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.player.state.lock().claims.retain(|(id, _)| *id != self.id);
        self.player.progress.notify_all();
    }
}
