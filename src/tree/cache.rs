//! The one cache: least recently used first out, within a budget of bytes.

use std::any::Any;
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use lru::LruCache;
use parking_lot::{Condvar, Mutex};

use crate::error::Result;

/// Roughly what an entry costs beside its value.
const OVERHEAD: u64 = 512;

/// What is cached, among the things of one owner.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    Bank,
    /// A resource or a bank's image, in the palette with this digest.
    Asset {
        image: usize,
        palette: u64,
    },
    /// The owner chooses what tells its previews apart.
    Preview(u64),
    Trees,
    Frame(usize),
    /// A frame as the mount serves it.
    Png(usize),
    Samples {
        track: usize,
        stretch: usize,
    },
}

/// Tells apart what was made from different things, within one run.
pub fn digest_of(value: &impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

type Key = (u64, Part);
type Value = Arc<dyn Any + Send + Sync>;

pub struct Cache {
    budget: u64,
    next_owner: AtomicU64,
    state: Mutex<State>,
    loaded: Condvar,
}

struct State {
    entries: LruCache<Key, (Value, u64)>,
    parts: HashMap<u64, HashSet<Part>>,
    bytes: u64,
    set_aside: u64,
    /// The latest value that is larger than the whole budget. Without it, a tiny budget would
    /// have each frame decoded from the movie's start.
    oversize: Option<(Key, Value)>,
    loading: HashSet<Key>,
}

impl State {
    fn get(&mut self, key: Key) -> Option<Value> {
        let oversize =
            self.oversize.as_ref().filter(|(held, _)| *held == key).map(|(_, value)| value);
        self.entries.get(&key).map(|(value, _)| value).or(oversize).cloned()
    }

    /// Evicts until `more` bytes fit. What is set aside takes half of the budget at most.
    fn make_room(&mut self, more: u64, budget: u64) {
        while self.bytes + more > budget - self.set_aside.min(budget / 2)
            && let Some((&oldest, _)) = self.entries.peek_lru()
        {
            self.remove(oldest);
        }
    }

    fn remove(&mut self, key: Key) {
        if let Some((_, bytes)) = self.entries.pop(&key) {
            self.bytes -= bytes;
            if let Some(parts) = self.parts.get_mut(&key.0)
                && parts.remove(&key.1)
                && parts.is_empty()
            {
                self.parts.remove(&key.0);
            }
        }
    }
}

impl Cache {
    pub fn new(budget: u64) -> Arc<Self> {
        let state = State {
            entries: LruCache::unbounded(),
            parts: HashMap::new(),
            bytes: 0,
            set_aside: 0,
            oversize: None,
            loading: HashSet::new(),
        };
        Arc::new(Self {
            budget,
            next_owner: AtomicU64::new(0),
            state: Mutex::new(state),
            loaded: Condvar::new(),
        })
    }

    pub fn bytes(&self) -> u64 {
        self.state.lock().bytes
    }

    pub fn share(self: &Arc<Self>) -> Share {
        let owner = self.next_owner.fetch_add(1, Ordering::Relaxed);
        Share { cache: self.clone(), owner, set_aside: AtomicU64::new(0) }
    }
}

/// One owner's access. Its entries go when it does, so an edit frees what it outdates.
pub struct Share {
    cache: Arc<Cache>,
    owner: u64,
    set_aside: AtomicU64,
}

impl Share {
    pub fn get<T: Any + Send + Sync>(&self, part: Part) -> Option<Arc<T>> {
        self.cache.state.lock().get((self.owner, part))?.downcast().ok()
    }

    pub fn put<T: Any + Send + Sync>(&self, part: Part, value: Arc<T>, bytes: u64) {
        let (key, bytes) = ((self.owner, part), bytes + OVERHEAD);
        let mut state = self.cache.state.lock();
        state.remove(key);
        if bytes > self.cache.budget {
            state.oversize = Some((key, value));
            return;
        }
        state.make_room(bytes, self.cache.budget);
        state.entries.put(key, (value, bytes));
        state.parts.entry(self.owner).or_default().insert(part);
        state.bytes += bytes;
    }

    /// Charges the budget for memory that the owner holds itself, and that cannot be evicted.
    pub fn set_aside(&self, bytes: u64) {
        self.set_aside.fetch_add(bytes, Ordering::Relaxed);
        let mut state = self.cache.state.lock();
        state.set_aside += bytes;
        state.make_room(0, self.cache.budget);
    }

    pub fn remove(&self, part: Part) {
        self.cache.state.lock().remove((self.owner, part));
    }

    /// `load` gives the value and, if it is worth keeping, its size. Those who want the same part
    /// meanwhile wait for it, and nobody else does.
    pub fn get_or_load<T: Any + Send + Sync>(
        &self,
        part: Part,
        load: impl FnOnce() -> Result<(Arc<T>, Option<u64>)>,
    ) -> Result<Arc<T>> {
        let key = (self.owner, part);
        let mut state = self.cache.state.lock();
        self.cache.loaded.wait_while(&mut state, |state| state.loading.contains(&key));
        if let Some(value) = state.get(key).and_then(|value| value.downcast().ok()) {
            return Ok(value);
        }
        state.loading.insert(key);
        drop(state);

        let _loading = Loading { cache: &self.cache, key };
        let (value, bytes) = load()?;
        if let Some(bytes) = bytes {
            self.put(part, value.clone(), bytes);
        }
        Ok(value)
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let mut state = self.cache.state.lock();
        state.set_aside -= *self.set_aside.get_mut();
        for part in state.parts.remove(&self.owner).unwrap_or_default() {
            state.remove((self.owner, part));
        }
    }
}

/// Frees the waiters however a load ends.
struct Loading<'a> {
    cache: &'a Cache,
    key: Key,
}

impl Drop for Loading<'_> {
    fn drop(&mut self) {
        self.cache.state.lock().loading.remove(&self.key);
        self.cache.loaded.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn the_least_recently_used_goes_first_and_an_owner_takes_its_entries_along() {
        let cache = Cache::new(2 * (100 + OVERHEAD));
        let share = cache.share();
        share.put(Part::Frame(0), Arc::new(0), 100);
        share.put(Part::Frame(1), Arc::new(1), 100);
        share.get::<i32>(Part::Frame(0));
        share.put(Part::Frame(2), Arc::new(2), 100);
        assert_eq!(
            [0, 1, 2].map(|n| share.get::<i32>(Part::Frame(n)).is_some()),
            [true, false, true]
        );
        drop(share);
        assert_eq!(cache.bytes(), 0);
    }

    #[test]
    fn what_is_set_aside_takes_room_while_its_owner_lives_but_leaves_half() {
        const ENTRY: u64 = 100 + OVERHEAD;
        let cache = Cache::new(10 * ENTRY);
        let (share, other) = (cache.share(), cache.share());
        let fill = || (0..20).for_each(|n| share.put(Part::Frame(n), Arc::new(n), 100));
        fill();
        other.set_aside(3 * ENTRY);
        assert_eq!(cache.bytes(), 7 * ENTRY);
        other.set_aside(30 * ENTRY);
        fill();
        assert_eq!(cache.bytes(), 5 * ENTRY);
        drop(other);
        fill();
        assert_eq!(cache.bytes(), 10 * ENTRY);
    }

    #[test]
    fn a_slow_load_is_shared_and_holds_up_no_other() {
        let share = &Cache::new(10_000).share();
        let ((started, has_started), (finish, may_finish)) = (mpsc::channel(), mpsc::channel());
        std::thread::scope(|scope| {
            scope.spawn(move || {
                share.get_or_load(Part::Bank, || {
                    started.send(()).unwrap();
                    Ok((Arc::new(may_finish.recv().unwrap()), Some(1)))
                })
            });
            has_started.recv().unwrap();
            let second =
                scope.spawn(|| share.get_or_load(Part::Bank, || Ok((Arc::new(0), Some(1)))));
            let other = share.get_or_load(Part::Trees, || Ok((Arc::new(7), Some(1))));
            finish.send(*other.unwrap()).unwrap();
            assert_eq!(*second.join().unwrap().unwrap(), 7);
        });
    }
}
