//! Keeps one container's waiting saves in order, and chooses those that share the next commit.
//!
//! It does no I/O and takes no lock, so its rules can be tested alone.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::group::SaveResult;
use crate::blob::Blob;
use crate::store::Permissions;
use crate::tree::node::NodeId;
use crate::tree::transaction::Edit;

/// Saves that succeed or fail together.
#[derive(Default)]
pub struct Request {
    pub edits: Vec<Edit>,
    /// The node that each of them is saved as.
    pub nodes: Vec<NodeId>,
    /// Whether it changes how other files convert, so that it shares its commit with no other.
    pub is_alone: bool,
}

/// Is told what became of a save that was accepted before its commit. It returns false if the save
/// failed and could not be kept, so that its log must stay.
pub type Callback = Box<dyn Fn(&SaveResult) -> bool + Send + Sync>;

/// A save of `--batch`, as the mount shows it until it is committed.
#[derive(Clone)]
pub struct DeferredFile {
    pub content: Blob,
    pub modified: SystemTime,
    pub permissions: Permissions,
}

/// Says why a request is in the list.
pub enum Wait {
    /// Its program waits for the commit.
    Awaited,
    /// `--batch` has accepted it, and it is in the log with this number.
    Deferred { file: DeferredFile, log: u64, callback: Callback },
    /// It has been accepted, but can be committed only with or after the node `needs`.
    Blocked { needs: NodeId, callback: Callback },
}

pub struct PendingSave {
    pub request: Request,
    pub wait: Wait,
}

impl PendingSave {
    pub fn is_blocked(&self) -> bool {
        matches!(self.wait, Wait::Blocked { .. })
    }

    /// Returns the path of its first file. Only an awaited request can have more.
    pub fn path(&self) -> &Path {
        &self.request.edits[0].path
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// Nothing has asked for its commit yet.
    Idle,
    Due,
    /// A commit is working on it.
    Taken,
}

/// Entries with their numbers, in order.
pub type Group = Vec<(u64, Arc<PendingSave>)>;

#[derive(Default)]
pub struct SaveList {
    /// The entries by their numbers, which count up.
    entries: BTreeMap<u64, (Arc<PendingSave>, Stage)>,
    /// The number of the latest deferred or blocked entry for each path.
    accepted: BTreeMap<PathBuf, u64>,
    next_number: u64,
}

impl SaveList {
    /// Adds an entry, and returns its number. One that has been accepted supersedes an earlier such
    /// entry for its path, unless that is being committed.
    pub fn push(&mut self, entry: PendingSave) -> u64 {
        let mut number = self.next_number;
        self.next_number += 1;
        let mut stage = Stage::Due;
        if !matches!(entry.wait, Wait::Awaited) {
            stage = Stage::Idle;
            if let Some(&earlier) = self.accepted.get(entry.path())
                && let Some((old, old_stage)) = self.entries.get(&earlier)
                && *old_stage != Stage::Taken
            {
                // A deferred entry keeps its place, since later ones may add the images after it.
                if !old.is_blocked() && !entry.is_blocked() {
                    number = earlier;
                    stage = *old_stage;
                }
                self.entries.remove(&earlier);
            }
            self.accepted.insert(entry.path().to_owned(), number);
        }
        self.entries.insert(number, (Arc::new(entry), stage));
        number
    }

    /// Returns the number that all entries so far are under.
    pub fn end(&self) -> u64 {
        self.next_number
    }

    pub fn is_taken(&self, number: u64) -> bool {
        matches!(self.entries.get(&number), Some((_, Stage::Taken)))
    }

    pub fn remove(&mut self, number: u64) {
        self.stop_showing(number);
        self.entries.remove(&number);
    }

    /// Lets the stored file show again in an entry's place.
    pub fn stop_showing(&mut self, number: u64) {
        if let Some((entry, _)) = self.entries.get(&number)
            && self.accepted.get(entry.path()) == Some(&number)
        {
            self.accepted.remove(entry.path());
        }
    }

    /// Removes the blocked entry for a path, if there is one from before the number `end`.
    pub fn remove_blocked(&mut self, path: &Path, end: u64) -> bool {
        let Some(&number) = self.accepted.get(path) else { return false };
        let is_removed = number < end && self.entries[&number].0.is_blocked();
        if is_removed {
            self.remove(number);
        }
        is_removed
    }

    /// Returns the blocked entries that nothing has asked for yet.
    pub fn idle_blocked(&self) -> Group {
        let mut blocked = Group::new();
        for (number, (entry, stage)) in &self.entries {
            if entry.is_blocked() && *stage == Stage::Idle {
                blocked.push((*number, entry.clone()));
            }
        }
        blocked
    }

    /// Asks for the commit of a blocked entry, whose node has come.
    pub fn unblock(&mut self, number: u64) {
        if let Some((_, stage @ Stage::Idle)) = self.entries.get_mut(&number) {
            *stage = Stage::Due;
        }
    }

    /// Has a blocked entry wait again, since its node did not come after all.
    pub fn block_again(&mut self, number: u64) {
        if let Some((_, stage)) = self.entries.get_mut(&number) {
            *stage = Stage::Idle;
        }
    }

    /// Asks for the commit of every deferred entry.
    pub fn make_deferred_due(&mut self) {
        for (entry, stage) in self.entries.values_mut() {
            if *stage == Stage::Idle && !entry.is_blocked() {
                *stage = Stage::Due;
            }
        }
    }

    /// Returns whether a commit has been asked for, and has not ended, for an entry that is `wanted`.
    pub fn has_due(&self, wanted: impl Fn(u64, &PendingSave) -> bool) -> bool {
        let mut entries = self.entries.iter();
        entries.any(|(number, (entry, stage))| *stage != Stage::Idle && wanted(*number, entry))
    }

    pub fn entries(&self) -> impl Iterator<Item = (u64, &PendingSave)> {
        self.entries.iter().map(|(number, (entry, _))| (*number, &**entry))
    }

    /// Returns the deferred file at a path.
    pub fn deferred(&self, path: &Path) -> Option<&DeferredFile> {
        match &self.entries.get(self.accepted.get(path)?)?.0.wait {
            Wait::Deferred { file, .. } => Some(file),
            _ => None,
        }
    }

    /// Goes through the paths of the deferred files under a folder, at any depth.
    pub fn deferred_under<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        let later = self.accepted.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
        let under = later.map(|(path, _)| path).take_while(move |path| path.starts_with(folder));
        under.filter(|path| self.deferred(path).is_some())
    }

    /// Takes the first entries, as far as they can share a commit, and the blocked ones that need
    /// those. Two saves of one file cannot share one.
    pub fn take_group(&mut self) -> Group {
        let mut group = Group::new();
        let mut nodes = HashSet::new();
        for (number, (entry, stage)) in &self.entries {
            if entry.is_blocked() && *stage == Stage::Idle {
                continue;
            }
            let is_repeat = entry.request.nodes.iter().any(|node| nodes.contains(node));
            if is_repeat || entry.request.is_alone && !group.is_empty() {
                break;
            }
            nodes.extend(&entry.request.nodes);
            group.push((*number, entry.clone()));
            if entry.request.is_alone {
                break;
            }
        }
        if group.iter().all(|(_, entry)| !entry.request.is_alone) {
            self.add_dependents(&mut group, nodes);
        }
        for (number, _) in &group {
            self.entries.entry(*number).and_modify(|(_, stage)| *stage = Stage::Taken);
        }
        group
    }

    /// Adds the blocked entries that need one of the group's `nodes`, or one of each other's.
    fn add_dependents(&self, group: &mut Group, mut nodes: HashSet<NodeId>) {
        let mut by_need: HashMap<NodeId, Group> = HashMap::new();
        for (number, entry) in self.idle_blocked() {
            if let Wait::Blocked { needs, .. } = entry.wait {
                by_need.entry(needs).or_default().push((number, entry));
            }
        }
        let mut arrived = Vec::from_iter(nodes.iter().copied());
        while let Some(node) = arrived.pop() {
            for (number, entry) in by_need.remove(&node).unwrap_or_default() {
                let own_node = entry.request.nodes[0];
                if !entry.request.is_alone && nodes.insert(own_node) {
                    arrived.push(own_node);
                    group.push((number, entry));
                }
            }
        }
        group.sort_by_key(|(number, _)| *number);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(image: u32) -> NodeId {
        NodeId { kind: 1, numbers: [0, 0, image] }
    }

    fn entry(image: u32, wait: Wait) -> PendingSave {
        let edits = vec![Edit::put(format!("{image}.png"), Vec::new())];
        PendingSave { request: Request { edits, nodes: vec![node(image)], is_alone: false }, wait }
    }

    fn awaited(image: u32) -> PendingSave {
        entry(image, Wait::Awaited)
    }

    fn blocked(image: u32, needs: u32) -> PendingSave {
        entry(image, Wait::Blocked { needs: node(needs), callback: Box::new(|_| true) })
    }

    fn deferred(image: u32) -> PendingSave {
        let file = DeferredFile {
            content: Blob::default(),
            modified: SystemTime::UNIX_EPOCH,
            permissions: Permissions { mode: 0o644, uid: 0, gid: 0 },
        };
        entry(image, Wait::Deferred { file, log: 0, callback: Box::new(|_| true) })
    }

    /// Takes a group and ends its entries, as a commit does. Returns their numbers.
    fn commit(list: &mut SaveList) -> Vec<u64> {
        let numbers: Vec<u64> = list.take_group().into_iter().map(|(number, _)| number).collect();
        for &number in &numbers {
            list.remove(number);
        }
        numbers
    }

    #[test]
    fn any_number_of_entries_may_need_the_same_node() {
        let mut list = SaveList::default();
        let chained = list.push(blocked(4, 3));
        let first = list.push(blocked(3, 2));
        let second = list.push(blocked(7, 2));
        let unrelated = list.push(blocked(9, 8));
        let needed = list.push(awaited(2));
        assert_eq!(commit(&mut list), [chained, first, second, needed]);
        assert_eq!(list.idle_blocked()[0].0, unrelated);
    }

    #[test]
    fn a_later_save_of_a_path_is_committed_after_the_earlier_one() {
        let mut list = SaveList::default();
        let earlier = list.push(deferred(1));
        let later = list.push(awaited(1));
        assert_eq!(commit(&mut list), [earlier]);
        assert_eq!(commit(&mut list), [later]);
    }

    #[test]
    fn a_repeated_deferred_save_takes_the_place_of_the_first() {
        let mut list = SaveList::default();
        let first = list.push(deferred(1));
        let second = list.push(deferred(2));
        assert_eq!(list.push(deferred(1)), first);
        assert_eq!(commit(&mut list), [first, second]);
        assert_eq!(list.entries().count(), 0);
    }

    #[test]
    fn a_save_that_affects_others_shares_no_commit_and_keeps_its_turn() {
        let mut list = SaveList::default();
        let before = list.push(deferred(1));
        let mut palette = awaited(2);
        palette.request.is_alone = true;
        let palette = list.push(palette);
        let after = list.push(awaited(3));
        assert_eq!(commit(&mut list), [before]);
        assert_eq!(commit(&mut list), [palette]);
        assert_eq!(commit(&mut list), [after]);
    }
}
