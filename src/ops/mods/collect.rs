//! Gathers a game's edits as the paths of a mod, and checks that they give a player the same.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::claim::Place;
use super::contents::Versions;
use super::installed::InstalledMods;
use super::parts::{ModPart, ModPath};
use super::record::Record;
use super::release::Release;
use super::survey::Trial;
use super::table::Table;
use crate::blob::Blob;
use crate::error::{Error, ErrorContext, Result};
use crate::limits::MIB;
use crate::media::{Asset, patch, png_write};
use crate::store::Spool;
use crate::text::counted;
use crate::tree::Source;
use crate::tree::diff::diff_some;
use crate::tree::edit::ChangeKind;
use crate::tree::paths::container_of;
use crate::tree::view::ReadPurpose;
use crate::warning::{Note, WarningKind};

/// Says which of a game's edits belong in a mod.
pub struct Selection<'a> {
    /// Returns whether a path of the tree was asked for, or leads to one that was.
    pub is_wanted: &'a dyn Fn(&Path) -> bool,
    /// The changes of an installed mod belong in it only if that has this name.
    pub own_name: Option<&'a str>,
}

/// Returns the selected edits of each container that has any.
pub fn collect(source: &Source, selection: &Selection) -> Result<Vec<ModPart>> {
    let mut installed = InstalledMods::read(source, false)?;
    let mut spool = Spool::on(source.context().state_dir());
    let mut parts = Vec::new();
    for differences in diff_some(source, selection.is_wanted) {
        let mut edited = Vec::new();
        let mut container = None;
        for difference in differences? {
            let (found, inner) = container_of(source, &difference.path)?;
            edited.push((inner.to_owned(), difference.change));
            container = Some(found);
        }
        let Some(container) = container else { continue };
        let record = installed.record_of(&container)?;
        let paths =
            paths_of(record, selection, edited, &mut spool).at(container.context().label())?;
        if !paths.is_empty() {
            parts.push(ModPart { container: container.clone(), paths });
        }
        installed.records.remove(container.context().path());
    }
    Ok(parts)
}

/// Picks from the edited files of one container. A table has only the entries that are picked.
fn paths_of(
    record: &Record,
    selection: &Selection,
    edited: Vec<(String, ChangeKind)>,
    spool: &mut Spool,
) -> Result<Vec<ModPath>> {
    let Versions { container, current, unedited, .. } = &record.versions;
    let context = container.context();
    let is_other_mod =
        |release: &Release| selection.own_name.is_none_or(|name| !release.is_called(name));
    let mut left_out = BTreeMap::<&Release, BTreeSet<String>>::new();
    let mut files = Vec::new();
    let mut entries = BTreeSet::new();
    let mut other_entries = BTreeSet::new();
    for (path, change) in edited {
        let is_wanted = (selection.is_wanted)(&context.path_of(&path));
        let differing = current.differing_entries(unedited, &path)?.filter(|it| !it.is_empty());
        for place in differing.unwrap_or(vec![Place::file(&path)]) {
            let holder = record.holder(&place, is_other_mod);
            let is_own = record.holder(&place, |release| !is_other_mod(release)).is_some();
            let is_picked = is_wanted && (holder.is_none() || is_own);
            if is_wanted
                && !is_picked
                && let Some(holder) = holder
            {
                left_out.entry(holder).or_default().insert(path.clone());
            }
            if place.entry.is_some() {
                if is_picked {
                    entries.insert(place)
                } else {
                    other_entries.insert(place)
                };
            } else if is_picked {
                files.push((path.clone(), change));
            }
        }
    }
    for (release, paths) in left_out {
        let warning =
            format!("left out what the mod {release} changed in {}", counted(paths.len(), "file"));
        context.source().journal().warn(context.label(), WarningKind::LeftOut, warning);
    }

    // A picture brings its hot spot, and those of its colours that no other mod has set.
    if !other_entries.is_empty() {
        for (path, _) in &files {
            let mut belongings = current.colors_of(path)?;
            belongings.retain(|place| record.holder(place, is_other_mod).is_none());
            belongings.extend(current.hot_spot_of(path)?);
            belongings.extend(unedited.hot_spot_of(path)?);
            entries.extend(belongings.into_iter().filter(|place| other_entries.contains(place)));
        }
    }

    let mut paths = Vec::new();
    for (inner, change) in files {
        // A folder is a bank with the same images, compressed another way.
        let is_folder = current.view.find(&inner)?.is_some_and(|node| node.file.is_none());
        let mut file_name = inner.clone();
        let mut content = None;
        if change != ChangeKind::Removed {
            if is_folder {
                continue;
            }
            let (name, file) = file_for(&record.versions, &inner, spool).within(&inner)?;
            file_name = name;
            content = Some(file);
        }
        paths.push(ModPath { original: unedited.digest(&inner)?, inner, file_name, content });
    }
    let mut tables = BTreeMap::new();
    for place in &entries {
        if let Some(entry) = place.entry
            && let Some(table) = unedited.table(&place.path)?
        {
            let table = tables.entry(&place.path).or_insert_with(|| Table::clone(&table));
            table.set(entry, current.value(place)?);
        }
    }
    for (path, table) in tables {
        let original = unedited.digest(path)?;
        let content = Some(table.render());
        paths.push(ModPath { inner: path.clone(), file_name: path.clone(), original, content });
    }
    check_result(&record.versions, &paths)?;
    Ok(paths)
}

/// Returns the name and the content of a mod's file. A frame is a patch if that is smaller.
fn file_for(versions: &Versions, path: &str, spool: &mut Spool) -> Result<(String, Blob)> {
    let view = &versions.current.view;
    let node = view.find(path)?.ok_or_else(Error::not_found)?;
    let asset = view.read(node.id, ReadPurpose::Extract)?;
    let content = asset.compact()?;
    let Asset::Picture(picture) = asset else {
        if versions.unedited_view.format.info().is_whole_file(path) || path.ends_with(".mov") {
            let warning = format!(
                "the mod holds this whole movie ({:.1} MiB); share it only if you have the right to",
                content.len() as f64 / MIB as f64
            );
            let note =
                Note::new(WarningKind::WholeMovie, warning).with_amount(content.len() as usize);
            let context = versions.container.context();
            context.source().journal().add(note.at(&context.path_of(path)));
        }
        return Ok((path.to_owned(), content));
    };

    // A picture has been encoded in memory. Anything else is read when it is written.
    if let Some(patch_path) = patch::patch_path(path)
        && view.target(&patch_path)?.is_some()
        && let Some(Asset::Picture(old)) = versions.unedited.asset(path)?
        && let Some(patch) = patch::make(&old, &picture)
    {
        let png = png_write::compact(&patch);
        if (png.len() as u64) < content.len() {
            return Ok((patch_path, spool.push(&png)?));
        }
    }
    Ok((path.to_owned(), spool.push(&content.bytes()?)?))
}

/// Tries the paths on the unedited container, and warns of each that does not come out as it is here.
fn check_result(versions: &Versions, paths: &[ModPath]) -> Result<()> {
    let context = versions.container.context();
    let trial = Trial::run(&versions.unedited_view, &Vec::from_iter(paths))?;
    for ModPath { inner, file_name, content, .. } in paths {
        let in_tree = context.path_of(inner);
        let problem = if trial.failed.contains(&context.path_of(file_name)) {
            "the mod cannot be installed by itself, since this needs an edit that is left out"
        } else if content.is_none() {
            continue;
        } else if !trial.changed.contains(&in_tree) {
            "it has changed in a way that this file cannot carry"
        } else if versions.current.table(inner)?.is_some() {
            continue;
        } else {
            match (versions.current.asset(inner)?, trial.contents.asset(inner)?) {
                (Some(ours), Some(theirs)) if are_alike(&ours, &theirs)? => continue,
                (Some(Asset::Picture(_)), _) => {
                    "players will see other colours, since it needs a change of its palette that is left out"
                }
                _ => {
                    "players will not get exactly this, since it is encoded again when it is installed"
                }
            }
        };
        context.source().journal().warn(&in_tree, WarningKind::LeftOut, problem);
    }
    Ok(())
}

/// Returns whether two files have the same content. Pictures may differ in colours that they do not use.
fn are_alike(ours: &Asset, theirs: &Asset) -> Result<bool> {
    let (Asset::Picture(ours), Asset::Picture(theirs)) = (ours, theirs) else {
        return ours.served().same_as(&theirs.served());
    };
    if (ours.width, ours.height) != (theirs.width, theirs.height) {
        return Ok(false);
    }
    let is_alike = |y| (0..ours.width).all(|x| ours.color_at(x, y) == theirs.color_at(x, y));
    Ok((0..ours.height).all(is_alike))
}
