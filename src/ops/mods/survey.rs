//! Finds out what each path of a mod holds in the player's game, and plans the changes.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::parts::{ModPath, Part};
use crate::error::{Error, ErrorContext, Result};
use crate::tree::Version;
use crate::tree::edit::{Plan, Save};
use crate::tree::node::{NodeId, NodeRef};
use crate::tree::view::View;

/// Says what a path holds.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// It holds what the mod was made for.
    Original,
    /// It holds the mod's own version.
    Installed,
    /// It held what the mod was made for, and has been changed since.
    OtherMod,
    /// As far as the backup shows, it never held what the mod was made for.
    OtherEdition,
    /// The game has no such archive or movie.
    Missing,
}

impl State {
    pub fn is_conflict(self) -> bool {
        !matches!(self, Self::Original | Self::Installed)
    }
}

/// Returns the digest of the file at `path`, or `None` if there is none.
pub fn digest_at(view: &(dyn View + 'static), path: &str) -> Result<Option<String>> {
    match view.find(path)? {
        Some(node) if node.file.is_some() => {
            view.editor()?.identifying_bytes(node.id)?.sha256().map(Some)
        }
        _ => Ok(None),
    }
}

/// How one part of a mod stands against one version of its container.
pub struct Survey {
    /// The state of each of the part's paths, in their order.
    pub states: Vec<State>,
    /// The plan that gives every path the mod's version.
    pub plan: Plan,
}

impl Survey {
    pub fn new(part: &Part, version: &Version) -> Result<Self> {
        let plan = plan_installation(part, version)?;
        let unsaved = plan.changed.iter().chain(plan.errors.iter().map(|(file, _)| file));
        let differing: HashSet<&str> = unsaved.map(|file| &*file.path).collect();
        let (mut states, mut backup) = (Vec::new(), None);
        for path in &part.paths {
            let digest = digest_at(&*version.view, &path.inner).within(&path.inner)?;
            let is_installed = match path.content {
                Some(_) => !differing.contains(&*path.inner),
                None => digest.is_none(),
            };
            if is_installed {
                states.push(State::Installed);
            } else if digest == path.original {
                states.push(State::Original);
            } else {
                if backup.is_none() {
                    backup = Some(Backup::open(part)?);
                }
                states.push(match &backup {
                    Some(Some(backup)) => backup.judge(path, digest)?,
                    _ => State::OtherEdition,
                });
            }
        }
        Ok(Self { states, plan })
    }
}

/// A container before its first edit, and as the mod alone would leave it.
struct Backup {
    unedited: Arc<dyn View>,
    with_mod: Arc<dyn View>,
}

impl Backup {
    fn open(part: &Part) -> Result<Option<Self>> {
        let Some(original) = part.container.original()? else { return Ok(None) };
        let with_mod =
            part.container.view_after(&original, &plan_installation(part, &original)?)?;
        Ok(Some(Self { unedited: original.view, with_mod }))
    }

    /// Returns the state of a path that holds `digest`, which is not the original's.
    ///
    /// It can be the mod's version although saving the mod's file would change it, since colours
    /// that had to be approximated may be chosen differently the second time.
    fn judge(&self, path: &ModPath, digest: Option<String>) -> Result<State> {
        if digest_at(&*self.unedited, &path.inner)? != path.original {
            Ok(State::OtherEdition)
        } else if digest_at(&*self.with_mod, &path.inner)? == digest {
            Ok(State::Installed)
        } else {
            Ok(State::OtherMod)
        }
    }
}

/// Plans the removals and then the saves, as one commit.
fn plan_installation(part: &Part, version: &Version) -> Result<Plan> {
    let mut removals = plan_removals(part, &*version.view)?;
    if part.paths.iter().all(|path| path.content.is_none()) {
        return Ok(removals);
    }
    let view = part.container.view_after(version, &removals)?;
    let (editor, mut saves) = (view.editor()?, Vec::new());
    for ModPath { inner, content, .. } in &part.paths {
        let Some(content) = content.clone() else { continue };
        match editor.target(inner)?.for_import() {
            Some(id) => saves.push(Save {
                target: NodeRef::new(id, inner),
                content,
                base: Default::default(),
            }),
            None => {
                let file = NodeRef::new(NodeId::ROOT, inner);
                removals.errors.push((file, Error::invalid("this game has no place for it")));
            }
        }
    }
    let mut plan = editor.plan_saves(&saves, part.container.original_for_saves()?.as_ref())?;
    plan.check_readable()?;
    plan.changed.append(&mut removals.changed);
    plan.errors.append(&mut removals.errors);
    plan.content = if plan.errors.is_empty() { plan.content.or(removals.content) } else { None };
    Ok(plan)
}

fn plan_removals(part: &Part, view: &(dyn View + 'static)) -> Result<Plan> {
    // A resource that only changes its extension is saved over, so that it keeps its name.
    let (editor, mut saved_over) = (view.editor()?, HashSet::new());
    for path in &part.paths {
        if path.content.is_some() && editor.target(&path.inner)?.for_import().is_some() {
            saved_over.insert(Path::new(&path.inner).with_extension(""));
        }
    }
    let mut nodes = Vec::new();
    for path in part.paths.iter().filter(|path| path.content.is_none()) {
        let stem = Path::new(&path.inner).with_extension("");
        if !stem.ancestors().any(|stem| saved_over.contains(stem))
            && let Some(node) = view.find(&path.inner)?
        {
            nodes.push(NodeRef::new(node.id, &path.inner));
        }
    }
    if nodes.is_empty() {
        return Ok(Plan::default());
    }
    match editor.plan_removal(&nodes) {
        Err(error) if !error.is_system() => {
            Ok(Plan { errors: vec![(nodes.remove(0), error)], ..Plan::default() })
        }
        planned => planned,
    }
}
