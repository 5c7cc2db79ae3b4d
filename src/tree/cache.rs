//! Keeps decoded data within a budget of bytes. The least recently used goes first.
//!
//! The one [`Cache`] owns every value and knows none of their types. Each user finds its own values
//! through a [`CacheMap`], which is typed and refers to them weakly.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::{Arc, OnceLock, Weak};

use lru::LruCache;
use parking_lot::{Condvar, Mutex};

use crate::error::Result;

/// Roughly what an entry costs beside its value.
const OVERHEAD: u64 = 512;

/// Returns a hash that tells values apart within one run. It is not for storing.
pub fn digest_of(value: &impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

type EntryId = u64;
type AnyValue = Box<dyn Send + Sync>;

pub struct Cache {
    budget: u64,
    state: Mutex<CacheState>,
}

struct CacheState {
    entries: LruCache<EntryId, (AnyValue, u64)>,
    next_id: EntryId,
    bytes: u64,
    reserved: u64,
    /// The latest value that is larger than the whole budget. Without it, a tiny budget would
    /// have a large value decoded again for every piece that is read.
    oversize: Option<(EntryId, AnyValue)>,
}

impl Cache {
    pub fn new(budget: u64) -> Arc<Self> {
        let entries = LruCache::unbounded();
        let state = CacheState { entries, next_id: 0, bytes: 0, reserved: 0, oversize: None };
        Arc::new(Self { budget, state: Mutex::new(state) })
    }

    #[cfg(feature = "mount")]
    pub fn bytes(&self) -> u64 {
        self.state.lock().bytes
    }

    pub fn map<K, V>(self: &Arc<Self>) -> CacheMap<K, V> {
        CacheMap { cache: self.clone(), index: OnceLock::new() }
    }

    /// Charges the budget for memory that cannot be evicted, for as long as the result lives.
    /// All reservations together take half of the budget at most.
    pub fn reserve(self: &Arc<Self>, bytes: u64) -> Reservation {
        let mut state = self.state.lock();
        state.reserved += bytes;
        let evicted = self.make_room(&mut state, 0);
        drop(state);
        drop(evicted);
        Reservation { cache: self.clone(), bytes }
    }

    /// Evicts until `more` bytes fit. Dropping a value may use the cache, so the caller drops the
    /// evicted ones once it has let go of the lock.
    fn make_room(&self, state: &mut CacheState, more: u64) -> Vec<AnyValue> {
        let mut evicted = Vec::new();
        while state.bytes + more > self.budget - state.reserved.min(self.budget / 2)
            && let Some((_, (value, bytes))) = state.entries.pop_lru()
        {
            state.bytes -= bytes;
            evicted.push(value);
        }
        evicted
    }

    fn new_id(&self) -> EntryId {
        let mut state = self.state.lock();
        state.next_id += 1;
        state.next_id
    }

    fn insert(&self, id: EntryId, value: AnyValue, bytes: u64) {
        let mut state = self.state.lock();
        let evicted = if bytes > self.budget {
            Vec::from_iter(state.oversize.replace((id, value)).map(|(_, value)| value))
        } else {
            let evicted = self.make_room(&mut state, bytes);
            state.entries.put(id, (value, bytes));
            state.bytes += bytes;
            evicted
        };
        drop(state);
        drop(evicted);
    }

    /// Marks an entry as just used. Returns false if it has been evicted.
    fn touch(&self, id: EntryId) -> bool {
        let mut state = self.state.lock();
        state.entries.get(&id).is_some() || matches!(state.oversize, Some((held, _)) if held == id)
    }

    fn remove(&self, id: EntryId) {
        let mut state = self.state.lock();
        let removed = state.entries.pop(&id);
        state.bytes -= removed.as_ref().map_or(0, |(_, bytes)| *bytes);
        let _oversize = state.oversize.take_if(|(held, _)| *held == id);
        drop(state);
    }
}

/// Room in the budget that is given back when this is dropped.
pub struct Reservation {
    cache: Arc<Cache>,
    bytes: u64,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.cache.state.lock().reserved -= self.bytes;
    }
}

/// One user's entries in the cache. They go when it does, so an edit frees what it outdates.
pub struct CacheMap<K, V> {
    cache: Arc<Cache>,
    /// This is made on first use. Every resource of a game has maps, and most of them stay empty.
    index: OnceLock<Arc<Index<K, V>>>,
}

struct Index<K, V> {
    state: Mutex<IndexState<K, V>>,
    loaded: Condvar,
}

struct IndexState<K, V> {
    entries: HashMap<K, (EntryId, Weak<V>)>,
    /// The keys whose values some thread is making. There is at most one for each thread.
    loading: Vec<K>,
}

impl<K: Copy + Eq + Hash + Send + Sync + 'static, V: Send + Sync + 'static> CacheMap<K, V> {
    fn index(&self) -> &Arc<Index<K, V>> {
        self.index.get_or_init(|| {
            let state = IndexState { entries: HashMap::new(), loading: Vec::new() };
            Arc::new(Index { state: Mutex::new(state), loaded: Condvar::new() })
        })
    }

    pub fn get(&self, key: K) -> Option<Arc<V>> {
        self.find(&self.index.get()?.state.lock(), key)
    }

    fn find(&self, state: &IndexState<K, V>, key: K) -> Option<Arc<V>> {
        let (id, value) = state.entries.get(&key)?;
        if self.cache.touch(*id) { value.upgrade() } else { None }
    }

    pub fn put(&self, key: K, value: Arc<V>, bytes: u64) {
        self.remove(key);
        let index = self.index();
        let id = self.cache.new_id();
        let weak = Arc::downgrade(&value);
        let cached = CachedValue { _value: value, id, key, index: Arc::downgrade(index) };
        self.cache.insert(id, Box::new(cached), bytes + OVERHEAD);
        let displaced = index.state.lock().entries.insert(key, (id, weak));
        if let Some((id, _)) = displaced {
            self.cache.remove(id);
        }
    }

    pub fn remove(&self, key: K) {
        let Some(index) = self.index.get() else { return };
        let removed = index.state.lock().entries.remove(&key);
        if let Some((id, _)) = removed {
            self.cache.remove(id);
        }
    }

    /// Returns the cached value, or makes it. `load` gives the value and, if it is worth keeping,
    /// its size. Those who want the same key meanwhile wait for it, and nobody else does.
    pub fn get_or_load(
        &self,
        key: K,
        load: impl FnOnce() -> Result<(V, Option<u64>)>,
    ) -> Result<Arc<V>> {
        let index = self.index();
        let mut state = index.state.lock();
        index.loaded.wait_while(&mut state, |state| state.loading.contains(&key));
        if let Some(value) = self.find(&state, key) {
            return Ok(value);
        }
        state.loading.push(key);
        drop(state);

        let _loading = Loading { index, key };
        let (value, bytes) = load()?;
        let value = Arc::new(value);
        if let Some(bytes) = bytes {
            self.put(key, value.clone(), bytes);
        }
        Ok(value)
    }
}

impl<K, V> Drop for CacheMap<K, V> {
    fn drop(&mut self) {
        let Some(index) = self.index.get() else { return };
        let entries = std::mem::take(&mut index.state.lock().entries);
        for (id, _) in entries.into_values() {
            self.cache.remove(id);
        }
    }
}

/// A value as the cache holds it. Dropping it takes it out of its map's index, because an entry
/// that stayed there would hold memory that the budget no longer counts.
struct CachedValue<K: Eq + Hash, V> {
    _value: Arc<V>,
    id: EntryId,
    key: K,
    index: Weak<Index<K, V>>,
}

impl<K: Eq + Hash, V> Drop for CachedValue<K, V> {
    fn drop(&mut self) {
        let Some(index) = self.index.upgrade() else { return };
        let entries = &mut index.state.lock().entries;
        // A newer value may have taken the key.
        if matches!(entries.get(&self.key), Some((id, _)) if *id == self.id) {
            entries.remove(&self.key);
        }
        if entries.is_empty() {
            entries.shrink_to_fit();
        }
    }
}

/// Wakes those who wait for a key, however its load ends.
struct Loading<'a, K: Eq, V> {
    index: &'a Index<K, V>,
    key: K,
}

impl<K: Eq, V> Drop for Loading<'_, K, V> {
    fn drop(&mut self) {
        let mut state = self.index.state.lock();
        state.loading.retain(|key| *key != self.key);
        state.loading.shrink_to_fit();
        self.index.loaded.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    const ENTRY: u64 = 100 + OVERHEAD;

    #[test]
    fn an_evicted_value_leaves_nothing_in_its_map() {
        let cache = Cache::new(1000 + OVERHEAD);
        let first = cache.map();
        let second = cache.map();
        let value = Arc::new("evicted");
        first.put(1, value.clone(), 1000);
        second.put(1, Arc::new("kept"), 1000);
        assert_eq!((Arc::strong_count(&value), Arc::weak_count(&value)), (1, 0));
        assert_eq!(first.index().state.lock().entries.capacity(), 0);
        assert_eq!(second.get(1).as_deref(), Some(&"kept"));
    }

    #[test]
    fn the_least_recently_used_goes_first_and_a_map_takes_its_entries_along() {
        let cache = Cache::new(2 * ENTRY);
        let map = cache.map();
        map.put(0, Arc::new(0), 100);
        map.put(1, Arc::new(1), 100);
        map.get(0);
        map.put(2, Arc::new(2), 100);
        assert_eq!([0, 1, 2].map(|n| map.get(n).is_some()), [true, false, true]);
        drop(map);
        assert_eq!(cache.bytes(), 0);
    }

    #[test]
    fn a_reservation_takes_room_while_it_lives_but_leaves_half() {
        let cache = Cache::new(10 * ENTRY);
        let map = cache.map();
        let fill = || {
            for n in 0..20 {
                map.put(n, Arc::new(n), 100);
            }
        };
        fill();
        let small = cache.reserve(3 * ENTRY);
        assert_eq!(cache.bytes(), 7 * ENTRY);
        let large = cache.reserve(30 * ENTRY);
        fill();
        assert_eq!(cache.bytes(), 5 * ENTRY);
        drop((small, large));
        fill();
        assert_eq!(cache.bytes(), 10 * ENTRY);
    }

    #[test]
    fn a_slow_load_is_shared_and_holds_up_no_other() {
        let map = &Cache::new(10_000).map();
        let (started, has_started) = mpsc::channel();
        let (finish, may_finish) = mpsc::channel();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                map.get_or_load("slow", || {
                    started.send(()).unwrap();
                    Ok((may_finish.recv().unwrap(), Some(1)))
                })
            });
            has_started.recv().unwrap();
            let second = scope.spawn(|| map.get_or_load("slow", || Ok((0, Some(1)))));
            let other = map.get_or_load("other", || Ok((7, Some(1))));
            finish.send(*other.unwrap()).unwrap();
            assert_eq!(*second.join().unwrap().unwrap(), 7);
        });
    }
}
