//! Finds what would stop the game's engine in an archive, among the other archives of its game.

use super::node::ArchiveNode;
use super::resources::Resources;
use crate::error::Result;
use crate::mohawk::{
    ArchiveSet, GameKind, Key, RecordProblem, myst_problems, riven_problems, stack_letter,
};
use crate::tree::node::{NodeId, NodeRef};
use crate::tree::problem::Problem;

/// The engine opens these archives before the others of their stacks, since they are patches.
const PATCH_NAMES: [&str; 2] = ["b_data1.mhk", "j_data3.mhk"];

/// Returns how the names of the archives start in which an edit of these files can bring in a
/// problem. It is `None` if this archive's game is not checked.
pub fn checked_prefix(resources: &Resources, changed: &[NodeRef]) -> Option<String> {
    if !resources.game_kind(&[]).is_checked() {
        return None;
    }
    let name = resources.lowercase_name();
    let Some(letter) = stack_letter(&name) else { return Some(name) };
    for file in changed {
        // Other stacks lead to a card through its code.
        if let Some(address) = ArchiveNode::from(file.id).address()
            && (&address.key.tag == b"RMAP"
                || &address.key.tag == b"CARD" && !resources.contains(address.key))
        {
            return Some(String::new());
        }
    }
    Some(letter.into())
}

/// Returns the archives of the stack that has this letter, in the order in which they are searched.
/// Of several with one name, as in two copies of a game, it takes the one that lies beside `own`.
fn stack_of<'a>(own: &'a Resources, game: &[&'a Resources], letter: char) -> Vec<&'a Resources> {
    let mut stack = game.to_vec();
    stack.retain(|other| stack_letter(&other.lowercase_name()) == Some(letter));
    stack.sort_by_cached_key(|other| {
        let path = other.context().path();
        (other.lowercase_name(), path.parent() != own.context().path().parent())
    });
    stack.dedup_by_key(|other| other.lowercase_name());
    // An archive's own records are judged even where a patch replaces them.
    stack.sort_by_key(|other| {
        let name = other.lowercase_name();
        (name != own.lowercase_name(), !PATCH_NAMES.contains(&name.as_str()))
    });
    stack
}

fn archive_set<'a>(archives: &[&'a Resources]) -> ArchiveSet<'a> {
    ArchiveSet(archives.iter().map(|resources| resources.archive()).collect())
}

/// Returns the problems of the archive's own records, and whether `game` lacks the archives that
/// the engine opens with it.
fn record_problems(own: &Resources, game: &[&Resources]) -> Result<(Vec<RecordProblem>, bool)> {
    match own.edition(&[])? {
        GameKind::Riven => {}
        edition @ (GameKind::Myst | GameKind::Masterpiece) => {
            // An archive such as `myst_french.dat` holds only what one language replaces.
            let name = own.lowercase_name();
            let problems = myst_problems(own.archive(), &name, edition == GameKind::Myst)?;
            return Ok((problems, name.contains('_')));
        }
        GameKind::LivingBooks | GameKind::Other => return Ok((Vec::new(), true)),
    }
    let letter = stack_letter(&own.lowercase_name());
    let stack = match letter {
        Some(letter) => stack_of(own, game, letter),
        None => vec![own],
    };
    let other_stack = |letter| archive_set(&stack_of(own, game, letter));
    Ok((riven_problems(&archive_set(&stack), letter, &other_stack)?, stack.len() == 1))
}

/// Returns what a complete tree records of a problem, so that `build` knows it as an old one.
fn label_of(resources: &Resources, problem: &RecordProblem) -> String {
    match problem.missing {
        Some(key) => resources.path_stem(key.into()),
        None => problem.message.clone(),
    }
}

/// Returns the labels of the archive's problems, each with its record.
#[cfg(feature = "cli")]
pub fn labels(resources: &Resources) -> Result<Vec<(Key, String)>> {
    let mut labels = Vec::new();
    for problem in record_problems(resources, &[resources])?.0 {
        labels.extend(problem.record.map(|key| (key, label_of(resources, &problem))));
    }
    Ok(labels)
}

/// Returns the two nodes that a file can be saved as, to become this resource.
fn nodes_of(key: Key) -> [NodeId; 2] {
    [ArchiveNode::Resource(key.into()).into(), ArchiveNode::StoredBytes(key.into()).into()]
}

/// Lists the problems of an archive's records. `game` has all the game's archives, this one too.
pub fn problems(own: &Resources, game: &[&Resources]) -> Result<Vec<Problem>> {
    let (found, is_alone) = record_problems(own, game)?;
    let stand_ins = own.stand_ins();
    let mut problems = Vec::new();
    for problem in found {
        let keys = Vec::from_iter(problem.record.into_iter().chain(problem.causes.clone()));
        // A stand-in has no content, so what is wrong with it says nothing of the game.
        if problem.missing.is_none() && keys.iter().any(|&key| stand_ins.contains(key)) {
            continue;
        }
        let mut path = own.context().label().to_owned();
        let mut is_known_as_old = false;
        if let Some(record) = problem.record {
            if stand_ins.contains(record) && !problem.field.is_empty() {
                continue;
            }
            path = own.context().path_of(&own.listed_path(record));
            let labels = stand_ins.old_problems.get(&record);
            is_known_as_old = labels.is_some_and(|it| it.contains(&label_of(own, &problem)));
        }
        problems.push(Problem {
            kind: problem.kind,
            path,
            may_be_elsewhere: is_alone && problem.missing.is_some(),
            is_known_as_old,
            causes: keys.into_iter().flat_map(nodes_of).collect(),
            field: problem.field,
            message: problem.message,
        });
    }
    Ok(problems)
}
