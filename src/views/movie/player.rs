//! Finds any frame of a movie, although each builds on the one before.
//!
//! Every few frames one stays in the cache as a checkpoint. The others pass through a short window,
//! so that playing a long movie does not push its own checkpoints out.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use parking_lot::{Condvar, Mutex};

use super::looks::Looks;
use crate::blob::Blob;
use crate::error::Result;
use crate::smacker::{Frame, Movie, Trees};
use crate::tree::cache::{Part, Share};
use crate::tree::view::Setting;

/// From further than this, building a frame backwards usually beats playing up to it.
const NEAR: usize = 32;
/// The same, for a reader that will not ask for the frames on the way.
const NEAR_IN_A_JUMP: usize = 12;
const MOST_READ_AHEAD: usize = 32;

pub struct Player {
    movie: Arc<Movie>,
    looks: Looks,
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
    window: VecDeque<Part>,
    /// The frames that threads are on their way through, with the next that each will give.
    claims: Vec<(u64, Range<usize>)>,
    next_claim: u64,
    /// How many packets have been decoded in leaps, which leave no checkpoints on their way.
    leapt: usize,
    /// The frame after the highest that was lately asked for, and how many led up to it in order.
    expected: usize,
    streak: usize,
}

impl Player {
    pub fn new(movie: Arc<Movie>, looks: Looks, setting: Setting) -> Self {
        let frame_bytes = (movie.header.blocks() * 16 + size_of::<Frame>()) as u64;
        let affordable = (setting.shared.options.cache_size / frame_bytes) as usize;
        let checkpoint_interval = movie.frames().div_ceil((affordable / 2).max(1)).max(1);
        Self {
            cache: setting.shared.cache.share(),
            frame_bytes,
            checkpoint_interval,
            window_len: (affordable / 4).clamp(2, checkpoint_interval.max(2 * MOST_READ_AHEAD)),
            movie,
            looks,
            setting,
            state: Mutex::default(),
            progress: Condvar::new(),
        }
    }

    fn trees(&self) -> Result<Arc<Trees>> {
        self.cache.get_or_load(Part::Trees, || {
            let trees = self.movie.trees()?;
            let bytes = trees.memory() as u64;
            Ok((Arc::new(trees), Some(bytes)))
        })
    }

    pub fn frame(self: &Arc<Self>, number: usize) -> Result<Arc<Frame>> {
        self.find(number, || None, Ok)
    }

    pub fn png(self: &Arc<Self>, number: usize) -> Result<Blob> {
        let ready = || self.cache.get::<Blob>(Part::Png(number)).map(|png| Blob::clone(&png));
        let png = self.find(number, ready, |frame| self.looks.png(&frame));
        self.read_ahead(number);
        png
    }

    /// What `finish` makes of a frame, unless that turns out to be `ready`.
    fn find<T>(
        self: &Arc<Self>,
        number: usize,
        ready: impl Fn() -> Option<T>,
        finish: impl FnOnce(Arc<Frame>) -> Result<T>,
    ) -> Result<T> {
        let mut state = self.state.lock();
        loop {
            if let Some(ready) = ready() {
                return Ok(ready);
            }
            let (first, before) = self.latest_up_to(&mut state, number);
            if let Some(frame) = before.as_ref().filter(|_| first > number) {
                drop(state);
                return finish(frame.clone());
            }
            let jumps = number.abs_diff(state.expected) > NEAR;
            let has_checkpoint = first > number - number % self.checkpoint_interval;
            let leaps = match has_checkpoint {
                true => jumps && number - first > NEAR_IN_A_JUMP,
                // Where leaps have to go far back, checkpoints soon pay for themselves.
                false => {
                    number - first > NEAR.max(self.checkpoint_interval)
                        && state.leapt < self.movie.frames() / 2
                }
            };
            let wanted = if leaps { number.saturating_sub(NEAR) } else { first };
            let is_shared = |range: &Range<usize>| range.start <= number && wanted < range.end;
            if state.claims.iter().any(|(_, range)| is_shared(range)) {
                self.progress.wait(&mut state);
                continue;
            }
            let claim = self.claim(&mut state, if leaps { number } else { first }..number + 1);
            drop(state);
            let before = before.unwrap_or_else(|| Arc::new(Frame::blank(&self.movie.header)));
            let frame = match leaps {
                true => self.leap(&claim, &before, first),
                false => self.play(&claim, before, if jumps { 1 } else { self.window_len }),
            };
            drop(claim);
            return finish(frame?);
        }
    }

    /// Decodes on another core what a reader that goes in order, or nearly so, will want next.
    fn read_ahead(self: &Arc<Self>, number: usize) {
        let mut state = self.state.lock();
        let is_in_order = number.abs_diff(state.expected) <= 2;
        if is_in_order && number < state.expected {
            return;
        }
        (state.expected, state.streak) =
            (number + 1, if is_in_order { state.streak + 1 } else { 0 });
        let reach = (state.streak / 4 * 4).min(MOST_READ_AHEAD).min(self.window_len / 2);
        let end = self.movie.frames().min(number + 1 + reach);
        if !state.claims.is_empty() || end <= number + 1 {
            return;
        }
        if let (first, Some(before)) = self.latest_up_to(&mut state, end - 1)
            && (number + 1..=number + 1 + reach / 2).contains(&first)
            && first < end
        {
            let claim = self.claim(&mut state, first..end);
            drop(state);
            // Whoever asks for these frames will meet any error again.
            let _ = std::thread::Builder::new().spawn(move || claim.player.prepare(&claim, before));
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

    fn claim(self: &Arc<Self>, state: &mut State, frames: Range<usize>) -> Claim {
        state.next_claim += 1;
        state.claims.push((state.next_claim, frames.clone()));
        Claim { player: self.clone(), id: state.next_claim, frames }
    }

    /// Decodes the claimed frames, and returns the last. Checkpoints and the last `kept` are cached.
    fn play(&self, claim: &Claim, mut frame: Arc<Frame>, kept: usize) -> Result<Arc<Frame>> {
        let trees = self.trees()?;
        for number in claim.frames.clone() {
            self.advance(&trees, number, &mut frame)?;
            if number % self.checkpoint_interval == 0 || claim.frames.end - number <= kept {
                self.publish(claim, number, Some(frame.clone()));
            }
        }
        Ok(frame)
    }

    /// Makes the claimed frames' PNGs. Few of the frames themselves are kept, which saves copying them.
    fn prepare(&self, claim: &Claim, mut frame: Arc<Frame>) -> Result<()> {
        let trees = self.trees()?;
        for number in claim.frames.clone() {
            self.advance(&trees, number, &mut frame)?;
            let png = self.looks.png(&frame);
            if let Ok(png) = &png {
                self.pass_through(
                    &mut self.state.lock(),
                    Part::Png(number),
                    Arc::new(png.clone()),
                    png.len(),
                );
            }
            let is_needed = png.is_err()
                || number % self.checkpoint_interval == 0
                || number + 1 == claim.frames.end;
            self.publish(claim, number, is_needed.then(|| frame.clone()));
        }
        Ok(())
    }

    fn advance(&self, trees: &Trees, number: usize, frame: &mut Arc<Frame>) -> Result<()> {
        self.setting.shared.frames_decoded.fetch_add(1, Ordering::Relaxed);
        self.movie.advance(trees, number, Arc::make_mut(frame))
    }

    /// Builds the one claimed frame backwards. `before` is the frame before number `first`.
    fn leap(&self, claim: &Claim, before: &Frame, first: usize) -> Result<Arc<Frame>> {
        let (frame, decoded) = self.movie.leap(&*self.trees()?, before, first..claim.frames.end)?;
        self.setting.shared.frames_decoded.fetch_add(1, Ordering::Relaxed);
        self.state.lock().leapt += decoded;
        let frame = Arc::new(frame);
        self.publish(claim, claim.frames.start, Some(frame.clone()));
        Ok(frame)
    }

    fn pass_through<T: Send + Sync + 'static>(
        &self,
        state: &mut State,
        part: Part,
        value: Arc<T>,
        bytes: u64,
    ) {
        state.window.retain(|&held| held != part);
        state.window.push_back(part);
        if state.window.len() > self.window_len
            && let Some(oldest) = state.window.pop_front()
        {
            if let Part::Frame(number) = oldest {
                state.cached.remove(&number);
            }
            self.cache.remove(oldest);
        }
        self.cache.put(part, value, bytes);
    }

    /// Tells those who wait that the claim has got past `number`.
    fn publish(&self, claim: &Claim, number: usize, frame: Option<Arc<Frame>>) {
        let mut state = self.state.lock();
        if let Some(frame) = frame {
            match number % self.checkpoint_interval {
                0 => self.cache.put(Part::Frame(number), frame, self.frame_bytes),
                _ => self.pass_through(&mut state, Part::Frame(number), frame, self.frame_bytes),
            }
            state.cached.insert(number);
        }
        if let Some((_, range)) = state.claims.iter_mut().find(|(id, _)| *id == claim.id) {
            range.start = number + 1;
        }
        self.progress.notify_all();
    }
}

/// Frees those who wait however decoding ends.
struct Claim {
    player: Arc<Player>,
    id: u64,
    frames: Range<usize>,
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.player.state.lock().claims.retain(|(id, _)| *id != self.id);
        self.player.progress.notify_all();
    }
}
