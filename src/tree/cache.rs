//! Keeps decoded data within a budget of bytes. The least recently used goes first.
//!
//! The one [`Cache`] owns every value and knows none of their types. Each user finds its own values
//! through a [`CacheMap`], which is typed and refers to them weakly.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::{Arc, Weak};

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
type Value = Arc<dyn Send + Sync>;

pub struct Cache {
    budget: u64,
    state: Mutex<State>,
}

struct State {
    entries: LruCache<EntryId, (Value, u64)>,
    next_id: EntryId,
    bytes: u64,
    reserved: u64,
    /// The latest value that is larger than the whole budget. Without it, a tiny budget would
    /// have a large value decoded again for every piece that is read.
    oversize: Option<(EntryId, Value)>,
}

impl Cache {
    pub fn new(budget: u64) -> Arc<Self> {
        let entries = LruCache::unbounded();
        let state = State { entries, next_id: 0, bytes: 0, reserved: 0, oversize: None };
        Arc::new(Self { budget, state: Mutex::new(state) })
    }

    pub fn bytes(&self) -> u64 {
        self.state.lock().bytes
    }

    pub fn map<K: Copy + Eq + Hash, V: Send + Sync + 'static>(self: &Arc<Self>) -> CacheMap<K, V> {
        let index = Index { entries: HashMap::new(), loading: HashSet::new(), prune_at: 0 };
        CacheMap { cache: self.clone(), index: Mutex::new(index), loaded: Condvar::new() }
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
    fn make_room(&self, state: &mut State, more: u64) -> Vec<Value> {
        let mut evicted = Vec::new();
        while state.bytes + more > self.budget - state.reserved.min(self.budget / 2)
            && let Some((_, (value, bytes))) = state.entries.pop_lru()
        {
            state.bytes -= bytes;
            evicted.push(value);
        }
        evicted
    }

    fn insert(&self, value: Value, bytes: u64) -> EntryId {
        let mut state = self.state.lock();
        state.next_id += 1;
        let id = state.next_id;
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
        id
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
    index: Mutex<Index<K, V>>,
    loaded: Condvar,
}

struct Index<K, V> {
    entries: HashMap<K, (EntryId, Weak<V>)>,
    /// The keys whose values some thread is making.
    loading: HashSet<K>,
    /// The length at which evicted entries are next cleared out of `entries`.
    prune_at: usize,
}

impl<K: Copy + Eq + Hash, V: Send + Sync + 'static> CacheMap<K, V> {
    pub fn get(&self, key: K) -> Option<Arc<V>> {
        self.find(&self.index.lock(), key)
    }

    fn find(&self, index: &Index<K, V>, key: K) -> Option<Arc<V>> {
        let (id, value) = index.entries.get(&key)?;
        if self.cache.touch(*id) { value.upgrade() } else { None }
    }

    pub fn put(&self, key: K, value: Arc<V>, bytes: u64) {
        self.remove(key);
        let weak = Arc::downgrade(&value);
        let id = self.cache.insert(value, bytes + OVERHEAD);
        let mut index = self.index.lock();
        if index.entries.len() >= index.prune_at {
            index.entries.retain(|_, (_, value)| value.strong_count() > 0);
            index.prune_at = 2 * index.entries.len() + 16;
        }
        let displaced = index.entries.insert(key, (id, weak));
        drop(index);
        if let Some((id, _)) = displaced {
            self.cache.remove(id);
        }
    }

    pub fn remove(&self, key: K) {
        let removed = self.index.lock().entries.remove(&key);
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
        let mut index = self.index.lock();
        self.loaded.wait_while(&mut index, |index| index.loading.contains(&key));
        if let Some(value) = self.find(&index, key) {
            return Ok(value);
        }
        index.loading.insert(key);
        drop(index);

        let _loading = Loading { map: self, key };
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
        for (id, _) in self.index.get_mut().entries.values() {
            self.cache.remove(*id);
        }
    }
}

/// Wakes those who wait for a key, however its load ends.
struct Loading<'a, K: Eq + Hash, V> {
    map: &'a CacheMap<K, V>,
    key: K,
}

impl<K: Eq + Hash, V> Drop for Loading<'_, K, V> {
    fn drop(&mut self) {
        self.map.index.lock().loading.remove(&self.key);
        self.map.loaded.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    const ENTRY: u64 = 100 + OVERHEAD;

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
        let fill = || (0..20).for_each(|n| map.put(n, Arc::new(n), 100));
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
        let ((started, has_started), (finish, may_finish)) = (mpsc::channel(), mpsc::channel());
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
