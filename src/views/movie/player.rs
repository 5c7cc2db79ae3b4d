//! Finds any frame of a movie, although each builds on the one before.
//!
//! Every few frames, one stays in the cache as a checkpoint. The others pass through a short
//! window, so that playing a long movie does not push its own checkpoints out. If the cache can
//! afford only checkpoints that are far apart, more of them go to a temporary file.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use parking_lot::{Condvar, Mutex};

use super::renderer::FrameRenderer;
use super::seek_policy::{self, Seek, Situation};
use super::spooled_frames::SpooledFrames;
use crate::blob::Blob;
use crate::error::Result;
use crate::smacker::{Frame, Movie, Trees};
use crate::store::Spool;
use crate::tree::ViewContext;
use crate::tree::cache::CacheMap;

/// The counter of frames that have been produced.
const FRAMES_DECODED: &str = "frames_decoded";
const MOST_READ_AHEAD: usize = 32;
/// Reading ahead starts after this many frames in order, and grows by as many at a time.
const READ_AHEAD_STEP: usize = 4;

/// Decodes the frames of one version of a movie, for any number of threads.
pub struct Player {
    movie: Arc<Movie>,
    renderer: FrameRenderer,
    context: ViewContext,
    trees: CacheMap<(), Trees>,
    frames: CacheMap<usize, Frame>,
    pngs: CacheMap<usize, Blob>,
    frame_bytes: u64,
    checkpoint_interval: usize,
    spooled: Option<SpooledFrames>,
    window_len: usize,
    state: Mutex<PlayerState>,
    /// This is signalled whenever a claim advances or ends.
    progress: Condvar,
}

#[derive(Default)]
struct PlayerState {
    /// The frames that were put in the cache, which may have evicted some since.
    cached: BTreeSet<usize>,
    window: VecDeque<WindowItem>,
    /// The frames that threads have yet to produce, by the id of each one's claim.
    claims: BTreeMap<u64, Range<usize>>,
    next_claim: u64,
    /// How many packets have been decoded backwards, which leaves no checkpoints on the way.
    decoded_backwards: usize,
    /// The frame that a reader who goes in order would ask for next.
    expected: usize,
    /// How many frames in a row have been asked for in order.
    streak: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum WindowItem {
    Frame(usize),
    Png(usize),
}

/// A frame in one of the two forms that the cache may have it in.
enum Found {
    Frame(Arc<Frame>),
    Png(Blob),
}

impl Player {
    pub fn new(movie: Arc<Movie>, renderer: FrameRenderer, context: ViewContext) -> Self {
        let frame_bytes = (movie.header.blocks() * 16 + size_of::<Frame>()) as u64;
        let affordable = (context.options().cache_size / frame_bytes) as usize;
        let checkpoint_interval = movie.frames().div_ceil((affordable / 2).max(1)).max(1);
        let cache = context.source().cache();
        let spool = Spool::on(context.source().state_dir());
        Self {
            spooled: SpooledFrames::new(&movie, frame_bytes, checkpoint_interval, spool),
            trees: cache.map(),
            frames: cache.map(),
            pngs: cache.map(),
            frame_bytes,
            checkpoint_interval,
            window_len: (affordable / 4).clamp(2, checkpoint_interval.max(2 * MOST_READ_AHEAD)),
            movie,
            renderer,
            context,
            state: Mutex::default(),
            progress: Condvar::new(),
        }
    }

    fn trees(&self) -> Result<Arc<Trees>> {
        self.trees.get_or_load((), || {
            let trees = self.movie.trees()?;
            let bytes = trees.memory() as u64;
            Ok((trees, Some(bytes)))
        })
    }

    pub fn frame(self: &Arc<Self>, number: usize) -> Result<Arc<Frame>> {
        match self.find(number, false)? {
            Found::Frame(frame) => Ok(frame),
            Found::Png(_) => unreachable!("no PNG was asked for"),
        }
    }

    /// Returns a frame as the mount serves it.
    pub fn png(self: &Arc<Self>, number: usize) -> Result<Blob> {
        let png = self.find(number, true).and_then(|found| match found {
            Found::Frame(frame) => self.renderer.png(&frame),
            Found::Png(png) => Ok(png),
        });
        self.read_ahead(number);
        png
    }

    /// Gets a frame from the cache, from another thread, or by decoding. With `png_will_do`, a PNG
    /// that reading ahead has made is returned in its place.
    fn find(self: &Arc<Self>, number: usize, png_will_do: bool) -> Result<Found> {
        if !png_will_do || self.pngs.get(number).is_none() {
            self.load_spooled_checkpoint(number);
        }
        let checkpoint_interval =
            self.spooled.as_ref().map_or(self.checkpoint_interval, SpooledFrames::interval);
        let mut state = self.state.lock();
        loop {
            if png_will_do && let Some(png) = self.pngs.get(number) {
                return Ok(Found::Png(Blob::clone(&png)));
            }
            let (first_missing, latest) = self.latest_up_to(&mut state, number);
            let latest = || latest.unwrap_or_else(|| Arc::new(Frame::blank(&self.movie.header)));
            let situation = Situation {
                wanted: number,
                first_missing,
                expected: state.expected,
                checkpoint_interval,
                may_build_backwards: state.decoded_backwards < self.movie.frames() / 2,
                in_progress: &Vec::from_iter(state.claims.values().cloned()),
            };
            match seek_policy::choose(&situation) {
                Seek::Cached => return Ok(Found::Frame(latest())),
                Seek::Wait => self.progress.wait(&mut state),
                Seek::Play { frames, is_jump } => {
                    let claim = self.claim(&mut state, frames);
                    drop(state);
                    let kept = if is_jump { 1 } else { self.window_len };
                    return self.play(&claim, latest(), kept).map(Found::Frame);
                }
                Seek::BuildBackwards => {
                    let claim = self.claim(&mut state, number..number + 1);
                    drop(state);
                    return self
                        .build_backwards(&claim, &latest(), first_missing)
                        .map(Found::Frame);
                }
            }
        }
    }

    /// Brings a checkpoint back into the cache, if it is nearer to `number` than any frame there.
    fn load_spooled_checkpoint(&self, number: usize) {
        let Some(spooled) = &self.spooled else { return };
        let (first_missing, _) = self.latest_up_to(&mut self.state.lock(), number);
        if let Some((found, frame)) = spooled.latest_between(first_missing, number) {
            self.cache_frame(&mut self.state.lock(), found, Arc::new(frame));
        }
    }

    /// Decodes on another core what a reader that goes in order, or nearly so, will want next.
    fn read_ahead(self: &Arc<Self>, number: usize) {
        let mut state = self.state.lock();
        let is_in_order = number.abs_diff(state.expected) <= 2;
        if is_in_order && number < state.expected {
            return;
        }
        state.expected = number + 1;
        state.streak = if is_in_order { state.streak + 1 } else { 0 };
        let earned = state.streak - state.streak % READ_AHEAD_STEP;
        let reach = earned.min(MOST_READ_AHEAD).min(self.window_len / 2);
        let end = self.movie.frames().min(number + 1 + reach);
        if !state.claims.is_empty() || end <= number + 1 {
            return;
        }
        // The next stretch starts once the reader has used half of the last.
        if let (first, Some(before)) = self.latest_up_to(&mut state, end - 1)
            && (number + 1..=number + 1 + reach / 2).contains(&first)
            && first < end
        {
            let claim = self.claim(&mut state, first..end);
            drop(state);
            // Whoever asks for these frames will meet any error again.
            let _ = std::thread::Builder::new()
                .spawn(move || claim.player.prepare_pngs(&claim, before));
        }
    }

    /// Returns the latest cached frame that is not after `number`, with the number of the next.
    fn latest_up_to(&self, state: &mut PlayerState, number: usize) -> (usize, Option<Arc<Frame>>) {
        while let Some(&found) = state.cached.range(..=number).next_back() {
            if let Some(frame) = self.frames.get(found) {
                return (found + 1, Some(frame));
            }
            state.cached.remove(&found);
        }
        (0, None)
    }

    fn claim(self: &Arc<Self>, state: &mut PlayerState, frames: Range<usize>) -> Claim {
        state.next_claim += 1;
        state.claims.insert(state.next_claim, frames.clone());
        Claim { player: self.clone(), id: state.next_claim, frames }
    }

    fn is_checkpoint(&self, number: usize) -> bool {
        number.is_multiple_of(self.checkpoint_interval)
    }

    /// Decodes the claimed frames, and returns the last. Checkpoints and the last `kept` are cached.
    fn play(&self, claim: &Claim, mut frame: Arc<Frame>, kept: usize) -> Result<Arc<Frame>> {
        let trees = self.trees()?;
        for number in claim.frames.clone() {
            self.advance(&trees, number, &mut frame)?;
            if self.is_checkpoint(number) || claim.frames.end - number <= kept {
                self.publish(claim, number, Some(frame.clone()));
            }
        }
        Ok(frame)
    }

    /// Makes the claimed frames' PNGs. Few of the frames themselves are kept, which saves copying.
    fn prepare_pngs(&self, claim: &Claim, mut frame: Arc<Frame>) -> Result<()> {
        let trees = self.trees()?;
        let mut last_png =
            claim.frames.start.checked_sub(1).and_then(|before| self.pngs.get(before));
        for number in claim.frames.clone() {
            let old_colors = frame.colors;
            let was_sound = frame.damage.is_none();
            let is_still = self.movie.keeps_every_block(&trees, number);
            self.advance(&trees, number, &mut frame)?;
            let png = match &last_png {
                Some(same) if is_still && was_sound && frame.colors == old_colors => {
                    Ok(Blob::clone(same))
                }
                _ => self.renderer.png(&frame),
            };
            last_png = png.as_ref().ok().cloned().map(Arc::new);
            if let Ok(png) = &png {
                self.enter_window(&mut self.state.lock(), WindowItem::Png(number));
                self.pngs.put(number, Arc::new(png.clone()), png.len());
            }
            let is_needed =
                png.is_err() || self.is_checkpoint(number) || number + 1 == claim.frames.end;
            self.publish(claim, number, is_needed.then(|| frame.clone()));
        }
        Ok(())
    }

    fn advance(&self, trees: &Trees, number: usize, frame: &mut Arc<Frame>) -> Result<()> {
        self.context.source().count(FRAMES_DECODED);
        self.movie.advance(trees, number, Arc::make_mut(frame))?;
        if let Some(spooled) = &self.spooled {
            spooled.offer(number, frame);
        }
        Ok(())
    }

    /// Builds the one claimed frame backwards. `before` is the frame before number `first`.
    fn build_backwards(&self, claim: &Claim, before: &Frame, first: usize) -> Result<Arc<Frame>> {
        let (frame, decoded) =
            self.movie.decode_skipping(&*self.trees()?, before, first..claim.frames.end)?;
        self.context.source().count(FRAMES_DECODED);
        self.state.lock().decoded_backwards += decoded;
        let frame = Arc::new(frame);
        self.publish(claim, claim.frames.start, Some(frame.clone()));
        Ok(frame)
    }

    /// Adds an item to the window, and takes the oldest out of the cache if the window is full.
    fn enter_window(&self, state: &mut PlayerState, item: WindowItem) {
        state.window.retain(|&held| held != item);
        state.window.push_back(item);
        if state.window.len() <= self.window_len {
            return;
        }
        match state.window.pop_front() {
            Some(WindowItem::Frame(number)) => {
                state.cached.remove(&number);
                self.frames.remove(number);
            }
            Some(WindowItem::Png(number)) => self.pngs.remove(number),
            None => {}
        }
    }

    fn cache_frame(&self, state: &mut PlayerState, number: usize, frame: Arc<Frame>) {
        if !self.is_checkpoint(number) {
            self.enter_window(state, WindowItem::Frame(number));
        }
        self.frames.put(number, frame, self.frame_bytes);
        state.cached.insert(number);
    }

    /// Caches a frame if one is given, and tells those who wait that the claim is past `number`.
    fn publish(&self, claim: &Claim, number: usize, frame: Option<Arc<Frame>>) {
        let mut state = self.state.lock();
        if let Some(frame) = frame {
            self.cache_frame(&mut state, number, frame);
        }
        if let Some(range) = state.claims.get_mut(&claim.id) {
            range.start = number + 1;
        }
        self.progress.notify_all();
    }
}

/// One thread's promise to produce some frames. Dropping it wakes those who wait, however
/// decoding has ended.
struct Claim {
    player: Arc<Player>,
    id: u64,
    frames: Range<usize>,
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.player.state.lock().claims.remove(&self.id);
        self.player.progress.notify_all();
    }
}
