//! Defines the problems that would stop a game's engine, and tells new ones from old ones.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::cache::digest_of;
use super::node::NodeId;
use crate::warning::{Note, WarningKind};

/// Something in a game's data that would stop its engine, or that would look or sound wrong.
pub struct Problem {
    pub kind: WarningKind,
    /// The path in the tree of the file that has it, or of its container.
    pub path: PathBuf,
    /// The field of that file's JSON. It is empty if the whole file is meant.
    pub field: String,
    /// What is wrong, as the rest of a sentence about the field.
    pub message: String,
    /// The files whose edit can bring it in, with the likeliest first.
    pub causes: Vec<NodeId>,
    /// Whether something is missing that may lie in an archive which is not part of the source.
    pub may_be_elsewhere: bool,
    /// Whether a complete tree records that the extracted game had it.
    pub is_known_as_old: bool,
}

impl Problem {
    /// Returns a number that stays the same for as long as the file has this problem anywhere.
    pub fn id(&self) -> u64 {
        digest_of(&(&self.path, &self.message))
    }

    /// Says what is wrong, in a sentence about its own file.
    pub fn sentence(&self) -> String {
        if self.field.is_empty() {
            format!("it {}", self.message)
        } else {
            format!("field {} {}", self.field, self.message)
        }
    }

    /// Returns the warning for its own file.
    pub fn note(&self) -> Note {
        Self::note_of_all(self.sentence(), &[self])
    }

    /// Returns one warning for several problems of one kind. It holds until all of them are mended.
    pub fn note_of_all(sentence: String, problems: &[&Self]) -> Note {
        let kind = problems[0].kind;
        let ids = problems.iter().map(|problem| problem.id()).collect();
        let note = Note::new(kind, sentence).with_problems(ids);
        if kind != WarningKind::StopsGame {
            return note;
        }
        let result = if problems.iter().all(|problem| problem.may_be_elsewhere) {
            "that can stop the game, unless an archive that is not in this source has it"
        } else {
            "that can stop the game"
        };
        note.with_remedy(result).with_amount(problems.len())
    }
}

/// A game's problems, by whether an earlier version had them.
#[derive(Default)]
pub struct Problems {
    pub new: Vec<Problem>,
    pub old: Vec<Problem>,
}

impl Problems {
    /// Sorts the problems that a game has `after` some edits by whether it had them `before`.
    pub fn compare(before: &[Problem], after: Vec<Problem>) -> Self {
        let mut unmatched: HashMap<u64, usize> = HashMap::new();
        let mut places = HashSet::new();
        let mut elsewhere = HashSet::new();
        for problem in before {
            *unmatched.entry(problem.id()).or_default() += 1;
            places.insert((problem.id(), problem.field.as_str()));
            if problem.may_be_elsewhere {
                elsewhere.insert(problem.message.as_str());
            }
        }
        // Problems that are still in their fields are matched first, and then those that have moved.
        let (in_place, moved): (Vec<_>, Vec<_>) =
            after.into_iter().partition(|it| places.contains(&(it.id(), it.field.as_str())));
        let mut problems = Self::default();
        for problem in in_place.into_iter().chain(moved) {
            // What the game named before is taken to be in the archives that are not here.
            let is_elsewhere = elsewhere.contains(problem.message.as_str());
            if let Some(count @ 1..) = unmatched.get_mut(&problem.id()) {
                *count -= 1;
                problems.old.push(problem);
            } else if is_elsewhere || problem.is_known_as_old {
                problems.old.push(problem);
            } else {
                problems.new.push(problem);
            }
        }
        problems
    }
}
