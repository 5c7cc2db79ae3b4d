//! Finds the most common value, so that a new resource can take the form of its peers.

use std::collections::BTreeMap;

/// Returns the value that occurs most often. The least value wins a tie.
pub fn most_common<T: Ord>(values: impl IntoIterator<Item = T>) -> Option<T> {
    let mut counts = BTreeMap::<T, usize>::new();
    for value in values {
        *counts.entry(value).or_default() += 1;
    }
    counts.into_iter().rev().max_by_key(|(_, count)| *count).map(|(value, _)| value)
}
