//! Commits several programs' saves together, such that each still succeeds or fails by itself.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::store::OpenFile;
use crate::tree::source::Source;
use crate::tree::transaction::{Edit, Failure, Outcome, Transaction};

/// The result of one request. Requests that were committed together share one outcome.
pub type SaveResult = Result<Arc<Outcome>>;

/// Commits requests to one container, with as few rewrites as their errors allow. The edits of one
/// request are all or nothing.
pub fn commit_group(
    source: &Source,
    requests: &[&[Edit]],
    before_install: &dyn Fn(&OpenFile),
) -> Vec<SaveResult> {
    let mut results = BTreeMap::new();
    let mut attempts = vec![Vec::from_iter(0..requests.len())];
    while let Some(mut places) = attempts.pop() {
        let mut edits = Vec::new();
        let mut owners = Vec::new();
        for &place in &places {
            edits.extend_from_slice(requests[place]);
            owners.resize(edits.len(), place);
        }
        let outcome = Transaction::prepare(source, edits).commit_observed(before_install);
        let Some(first) = outcome.failures.first() else {
            let outcome = Arc::new(outcome);
            results.extend(places.into_iter().map(|place| (place, Ok(outcome.clone()))));
            continue;
        };

        if outcome.failures.iter().any(|failure| failure.edit.is_some()) {
            for failure in &outcome.failures {
                let Some(place) = failure.edit.map(|edit| owners[edit]) else { continue };
                results.entry(place).or_insert_with(|| Err(error_for(requests[place], failure)));
            }
            places.retain(|place| !results.contains_key(place));
            if !places.is_empty() {
                attempts.push(places);
            }
        } else if places.len() == 1 || first.cause.is_system() {
            for place in places {
                results.insert(place, Err(error_for(requests[place], first)));
            }
        } else {
            // A fault such as a full archive may be one request's alone. Halving the group finds it.
            attempts.push(places.split_off(places.len() / 2));
            attempts.push(places);
        }
    }
    results.into_values().collect()
}

/// Returns a request's error. It names a path only if that is not the saved file, or its container.
fn error_for(request: &[Edit], failure: &Failure) -> Error {
    match request {
        [edit] if edit.path.starts_with(&failure.path) => failure.cause.clone(),
        // A container that is the whole source goes by its file's name.
        _ if failure.edit.is_none() && failure.path.iter().count() == 1 => failure.cause.clone(),
        _ => failure.to_error(),
    }
}
