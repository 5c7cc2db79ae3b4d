//! Finds the references that a transaction breaks, in the game as all of its edits leave it.
//!
//! Only what the edits bring in is reported, since a retail game has loose ends of its own.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::text::escaped;
use crate::tree::container_view::ContainerView;
use crate::tree::game_index::{GameIndex, search_key};
use crate::tree::node::{NodeId, NodeRef};
use crate::tree::reference::{Absent, Reference, Used, Wanted};
use crate::tree::source::Source;
use crate::warning::{Note, WarningKind};

/// A warning names at most this many of the files that still use what was removed.
const NAMED_USERS: usize = 3;

/// A container of the transaction, before and after the edits.
pub struct EditedContainer {
    pub before: ContainerView,
    pub after: ContainerView,
    /// The files that change. There are none if the whole container is replaced.
    pub changed: Vec<NodeRef>,
    pub may_remove_files: bool,
}

/// Sees a whole game as a transaction leaves it.
pub struct ReferenceCheck<'a> {
    edited: &'a [EditedContainer],
    /// This has the game's other containers. Without it, there are none.
    source: Option<&'a Source>,
    /// Those other containers, which are opened only if a reference leads out of its own.
    others: OnceCell<Vec<ContainerView>>,
    game: OnceCell<GameIndex>,
    missing: OnceCell<Result<Vec<Missing>>>,
}

/// Something that files of the game name, and that no container has.
struct Missing {
    absent: Absent,
    /// The files that name it, each with its container.
    users: Vec<(ContainerView, String)>,
}

impl<'a> ReferenceCheck<'a> {
    pub fn new(edited: &'a [EditedContainer], source: Option<&'a Source>) -> Self {
        Self {
            edited,
            source,
            others: OnceCell::new(),
            game: OnceCell::new(),
            missing: OnceCell::new(),
        }
    }

    /// Returns the warnings for one of the edited containers, by their paths in the tree.
    pub fn warnings(&self, container: &EditedContainer) -> Result<Vec<(PathBuf, Note)>> {
        let mut warnings = self.newly_missing(container)?;
        if container.may_remove_files {
            let mut users = BTreeMap::new();
            self.add_own_users(container, &mut users)?;
            self.add_other_users(container, &mut users)?;
            warnings.extend(users.into_iter().map(|(path, users)| (path, still_used(&users))));
        }
        Ok(warnings)
    }

    /// Returns every container of the game, as the edits leave it.
    fn game(&self) -> &GameIndex {
        self.game.get_or_init(|| {
            let edited = self.edited.iter().map(|edited| &edited.after);
            GameIndex::new(edited.chain(self.others()).cloned().collect())
        })
    }

    /// Returns the game's containers that are not edited.
    pub fn others(&self) -> &[ContainerView] {
        self.others.get_or_init(|| self.open_others())
    }

    /// Opens the containers that are not edited. One that fails must not stop an edit of another, so
    /// it is passed over.
    fn open_others(&self) -> Vec<ContainerView> {
        let Some(source) = self.source else { return Vec::new() };
        let edited: HashSet<&Path> = self.edited.iter().map(|it| it.after.context.path()).collect();
        let mut others = Vec::new();
        for container in source.containers() {
            match container.and_then(|it| Ok(it.version()?.in_context(it.context()))) {
                Ok(other) if edited.contains(other.context.path()) => {}
                Ok(other) => others.push(other),
                Err(error) if error.is_system() => {
                    let path = error.path().unwrap_or(source.volume().root()).to_owned();
                    source.context().journal().add(unchecked(error).at(&path));
                }
                Err(_) => {}
            }
        }
        others
    }

    /// Returns whether any container will have what `user` lacks.
    fn is_in_game(&self, user: &ContainerView, absent: &Absent) -> bool {
        !absent.nodes.is_empty() && self.game().holders(user, absent).next().is_some()
    }

    /// Lists what the game's containers look for in others, and do not find.
    fn find_missing(&self) -> Result<Vec<Missing>> {
        let mut missing = HashMap::new();
        for container in &self.game().containers {
            for Reference { user, used } in container.view.references(Wanted::Outward)? {
                if let Used::Absent(absent) = used
                    && !self.is_in_game(container, &absent)
                {
                    let key = search_key(container, &absent);
                    let found = missing.entry(key).or_insert(Missing { absent, users: Vec::new() });
                    found.users.push((container.clone(), user));
                }
            }
        }
        Ok(missing.into_values().collect())
    }

    /// Warns of what the changed files name for the first time, and the game lacks.
    fn newly_missing(&self, container: &EditedContainer) -> Result<Vec<(PathBuf, Note)>> {
        let EditedContainer { before, after, changed, .. } = container;
        let nodes: Vec<NodeId> = changed.iter().map(|file| file.id).collect();
        let mut known = HashSet::new();
        for Reference { user, used } in before.view.references(Wanted::Of(&nodes))? {
            if let Used::Absent(absent) = used {
                known.insert((user, absent.label));
            }
        }
        let mut warnings = Vec::new();
        for Reference { user, used } in after.view.references(Wanted::Of(&nodes))? {
            if let Used::Absent(absent) = used
                && let Some(note) = &absent.warning
                && !known.contains(&(user.clone(), absent.label.clone()))
                && !self.is_in_game(after, &absent)
            {
                warnings.push((after.context.path_of(&user), note.clone()));
            }
        }
        Ok(warnings)
    }

    /// Adds the files of the same container that use something which goes, by that one's path.
    fn add_own_users(
        &self,
        container: &EditedContainer,
        users: &mut BTreeMap<PathBuf, BTreeSet<PathBuf>>,
    ) -> Result<()> {
        let EditedContainer { before, after, changed, .. } = container;
        if changed.is_empty() {
            return Ok(());
        }
        let changed: HashSet<&Path> = changed.iter().map(|file| Path::new(&file.path)).collect();
        for Reference { user, used } in before.view.references(Wanted::All)? {
            let Used::Here(used) = used else { continue };
            if after.view.find(&used)?.is_some() {
                continue;
            }
            let Some(user_node) = after.view.find(&user)? else { continue };
            let is_user_changed = changed.contains(Path::new(&user));
            let is_broken = match reference_after(container, user_node.id, &used)? {
                Some(absent) => {
                    let is_reported = is_user_changed && absent.warning.is_some();
                    !is_reported && !self.is_in_game(after, &absent)
                }
                // A picture that loses its palette names nothing, and just takes another.
                None => !is_user_changed,
            };
            if is_broken {
                // A bank that goes is one warning, and not one for each of its images.
                let mut paths = Path::new(&used).ancestors().filter_map(Path::to_str);
                let removed = paths.find(|path| changed.contains(Path::new(path))).unwrap_or(&used);
                let path = after.context.path_of(removed);
                users.entry(path).or_default().insert(after.context.path_of(&user));
            }
        }
        Ok(())
    }

    /// Adds the files of other containers that use something which goes, by that one's path.
    fn add_other_users(
        &self,
        container: &EditedContainer,
        users: &mut BTreeMap<PathBuf, BTreeSet<PathBuf>>,
    ) -> Result<()> {
        let all_missing = self.missing.get_or_init(|| self.find_missing());
        for missing in all_missing.as_ref().map_err(Error::clone)? {
            let (first_user, _) = &missing.users[0];
            let Some(path) = container.before.find_absent(first_user, &missing.absent)? else {
                continue;
            };
            for (other, user) in &missing.users {
                if other.context.path() != container.after.context.path() {
                    users.entry(path.clone()).or_default().insert(other.context.path_of(user));
                }
            }
        }
        Ok(())
    }
}

/// Returns the reference by which `user` still names the path `removed`, if it has one.
fn reference_after(
    container: &EditedContainer,
    user: NodeId,
    removed: &str,
) -> Result<Option<Absent>> {
    let label = Path::new(removed).with_extension("");
    let node = container.before.view.find(removed)?.map(|node| node.id);
    for reference in container.after.view.references(Wanted::Of(&[user]))? {
        if let Used::Absent(absent) = reference.used
            && (Path::new(&absent.label) == label
                || node.is_some_and(|it| absent.nodes.contains(&it)))
        {
            return Ok(Some(absent));
        }
    }
    Ok(None)
}

fn still_used(users: &BTreeSet<PathBuf>) -> Note {
    let mut named = Vec::from_iter(users.iter().take(NAMED_USERS).map(escaped)).join(", ");
    if users.len() > NAMED_USERS {
        named += &format!(" and {} more", users.len() - NAMED_USERS);
    }
    Note::new(WarningKind::StillUsed, format_args!("it is still used by {named}"))
        .with_remedy("edit those, or put it back")
        .with_amount(users.len())
}

/// Returns the warning for references that could not be followed.
pub fn unchecked(error: Error) -> Note {
    Note::new(WarningKind::Unreadable, format_args!("references were not all checked: {error}"))
}
