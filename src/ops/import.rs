//! Saves many files at once. All are converted first, and then each container gets one commit.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::paths::{is_known_to_exist, why_not_saved};
use super::stale_extract::ExtractedFolder;
use crate::blob::Blob;
use crate::error::{Error, ErrorContext, Result};
use crate::store;
use crate::store::filesystem::with_slashes;
use crate::text::escaped;
use crate::tree::edit::{Plan, Save};
use crate::tree::node::{NodeRef, PREVIEWS};
use crate::tree::{Committed, Container, Location, Source, Version};
use crate::warning::{Warning, WarningKind};

/// The names that desktops and archivers leave in folders, besides hidden ones.
const IGNORED_NAMES: [&str; 3] = ["Thumbs.db", "desktop.ini", "__MACOSX"];

/// The saves into one container.
struct Batch {
    container: Arc<Container>,
    /// The version in which the saves' paths were resolved.
    version: Version,
    saves: Vec<Save>,
    /// The path of each save as it was given, which may differ from the source's in letter case.
    given_paths: Vec<PathBuf>,
}

impl Batch {
    /// Converts the saves for one version of the container.
    fn plan(&self, version: &Version, extract: Option<&ExtractedFolder>) -> Result<Arc<Plan>> {
        let mut plan = self.container.plan_saves(version, &self.saves)?;
        if let Some(extract) = extract {
            extract.check(&self.container, version, &self.saves, &self.given_paths, &mut plan)?;
        }
        Ok(Arc::new(plan))
    }
}

/// The batches so far, by the path of their container.
#[derive(Default)]
struct Batches(BTreeMap<PathBuf, Batch>);

impl Batches {
    /// Adds a save. Returns false, without asking for the content, if its path takes none.
    fn add(
        &mut self,
        source: &Source,
        path: &Path,
        given_path: &Path,
        content: impl FnOnce() -> Result<Blob>,
    ) -> Result<bool> {
        let Location::Inside(container, inner) = source.locate(path)? else { return Ok(false) };
        let (key, version) = (container.context().path().to_owned(), container.version()?);
        let batch = self.0.entry(key).or_insert(Batch {
            container,
            version,
            saves: Vec::new(),
            given_paths: Vec::new(),
        });
        let Some(id) = batch.version.view.editor()?.target(inner)?.for_import() else {
            return Ok(false);
        };
        batch.saves.push(Save { target: NodeRef::new(id, inner), content: content()?, base: None });
        batch.given_paths.push(given_path.to_owned());
        Ok(true)
    }
}

/// Saves that have been converted and not yet written.
pub struct Import {
    planned: Vec<(Batch, Arc<Plan>)>,
    extract: Option<ExtractedFolder>,
}

impl Import {
    /// Converts every file under `folder`, and fails with all that is wrong.
    pub fn from_folder(source: &Source, folder: &Path) -> Result<Self, Vec<Error>> {
        if folder.metadata().at(folder).map_err(|error| vec![error])?.is_file() {
            let error = Error::invalid("not a folder").at(folder);
            return Err(vec![error.advise("give the one that `extract` wrote")]);
        }
        let extract = ExtractedFolder::find(folder).map_err(|error| vec![error])?;
        let (mut files, mut batches, mut errors) = (Vec::new(), Batches::default(), Vec::new());
        find_files(folder, Path::new(""), &mut files).map_err(|error| vec![error])?;
        for file in files {
            errors.extend(add_file(source, folder, &file, &mut batches).err());
        }
        Self::plan(batches, extract, errors)
    }

    /// Converts files that are given by their paths in the tree, and fails with all that is wrong.
    pub fn from_files(source: &Source, files: Vec<(PathBuf, Blob)>) -> Result<Self, Vec<Error>> {
        let (mut batches, mut errors) = (Batches::default(), Vec::new());
        for (path, content) in files {
            match batches.add(source, &path, &path, || Ok(content)) {
                Ok(true) => {}
                Ok(false) => errors.push(Error::invalid(why_not_saved(source, &path)).at(&path)),
                Err(error) => errors.push(error.at(&path)),
            }
        }
        Self::plan(batches, None, errors)
    }

    fn plan(
        batches: Batches,
        extract: Option<ExtractedFolder>,
        mut errors: Vec<Error>,
    ) -> Result<Self, Vec<Error>> {
        let mut planned = Vec::new();
        for batch in batches.0.into_values() {
            let context = batch.container.context();
            match batch.plan(&batch.version, extract.as_ref()).at(context.label()) {
                Ok(plan) => {
                    for (file, error) in &plan.errors {
                        errors.push(error.clone().at(&context.path_of(&file.path)));
                    }
                    planned.push((batch, plan));
                }
                Err(error) => errors.push(error),
            }
        }
        if errors.is_empty() { Ok(Self { planned, extract }) } else { Err(errors) }
    }

    /// Gives the warnings and returns the paths that would change, without writing anything.
    pub fn dry_run(self, warnings: &mut Vec<Warning>) -> Vec<PathBuf> {
        let mut changed = Vec::new();
        for (batch, plan) in &self.planned {
            let context = batch.container.context();
            for (file, warning) in &plan.warnings {
                warnings.push(warning.at(&context.path_of(&file.path)));
            }
            changed.extend(plan.changed.iter().map(|file| context.path_of(&file.path)));
        }
        changed
    }

    /// Commits each container, and then tells `committed` of its changed paths and the rest.
    pub fn commit(self, mut committed: impl FnMut(Vec<PathBuf>, Committed)) -> Result<()> {
        // What is sure to fail should do so before the first container has changed.
        for (batch, _) in self.planned.iter().filter(|(_, plan)| plan.content.is_some()) {
            let location = batch.container.location();
            location.check_permitted_or_advise("import with --overlay DIR")?;
            location.check_not_in_use()?;
            if batch.container.context().options().backup {
                location.original()?;
            }
        }
        for (batch @ Batch { container, version, .. }, plan) in &self.planned {
            let plan_for = |latest: &Version| {
                if Arc::ptr_eq(&latest.view, &version.view) {
                    Ok(plan.clone())
                } else {
                    batch.plan(latest, self.extract.as_ref())
                }
            };
            let context = container.context();
            let done = container.save(plan_for).at(context.label())?;
            committed(done.changed.iter().map(|file| context.path_of(&file.path)).collect(), done);
        }
        Ok(())
    }
}

/// Adds one file of an imported folder to its batch, or passes over it, or says why it is wrong.
fn add_file(source: &Source, folder: &Path, file: &Path, batches: &mut Batches) -> Result<()> {
    let path = in_source_letter_case(source, file).at(file)?;
    if let Location::Inside(_, inner) = source.locate(&path).at(file)?
        && Path::new(inner).starts_with(PREVIEWS)
    {
        return Ok(());
    }
    if batches.add(source, &path, file, || store::unopened_blob_of(&folder.join(file))).at(file)? {
        return Ok(());
    }

    // A complete tree has copies of the game's other files.
    if matches!(source.locate(&path)?, Location::Nowhere)
        && source.volume().examine(&path).at(file)?.is_some()
        && let Ok(own) = source.volume().location_of(&path).open()
        && own.blob().same_as(&store::blob_of(&folder.join(file))?).at(file)?
    {
        return Ok(());
    }

    // A mod may come with a read-me or a screenshot, which is no mistake.
    let (formats, name) = (source.formats(), file.file_name().unwrap_or_default());
    let name = name.to_string_lossy().to_lowercase();
    let is_named_like_a_resource = name.starts_with(|c: char| c.is_ascii_digit())
        || file.iter().count() > 1
        || formats.all.iter().any(|format| format.is_top_level_name(&name));
    if is_named_like_a_resource && formats.has_known_extension(file) {
        // The folder that was given may be one level too deep.
        let from_above = Path::new(folder.file_name().unwrap_or_default()).join(&path);
        let message = if is_known_to_exist(source, &from_above) {
            format!(
                "the folder to import is one level too deep, so give the one above it; it should \
                 be {}",
                escaped(from_above)
            )
        } else {
            why_not_saved(source, &path)
        };
        return Err(Error::invalid(message).at(&path));
    }
    source.shared().journal().warn(
        file,
        WarningKind::LeftOut,
        "passed over, since it is no resource",
    );
    Ok(())
}

/// Returns a path with its folders and its container spelled as the source has them. One copy of
/// a game has `DATA/BASECAMP.MHK` where another has `data/basecamp.mhk`.
fn in_source_letter_case(source: &Source, given: &Path) -> Result<PathBuf> {
    let mut path = PathBuf::new();
    for name in given {
        let mut on_disk = Vec::new();
        if matches!(source.locate(&path.join(name))?, Location::Nowhere)
            && matches!(source.locate(&path)?, Location::Folder(_))
        {
            on_disk = source.volume().names(&path)?;
        }
        path.push(on_disk.iter().find(|it| it.eq_ignore_ascii_case(name)).map_or(name, |it| it));
    }
    Ok(with_slashes(path))
}

/// Returns whether a name is hidden, or is one that desktops and archivers leave in folders.
pub(super) fn is_ignored(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
        || IGNORED_NAMES.iter().any(|ignored| name.eq_ignore_ascii_case(ignored))
}

/// Adds the paths of the files under `folder`, which is relative to `root`, in order.
pub(super) fn find_files(root: &Path, folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    let on_disk = root.join(folder);
    let mut entries =
        on_disk.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>).at(&on_disk)?;
    entries.sort_by_key(|entry| entry.file_name());
    for entry in entries {
        let name = entry.file_name();
        if is_ignored(&name) {
            continue;
        }
        // This follows links. The system ends a circle of them with an error of its own.
        let found = entry.path().metadata().at(&entry.path())?;
        if found.is_dir() {
            find_files(root, &folder.join(name), files)?;
        } else if found.is_file() {
            files.push(with_slashes(folder.join(name)));
        }
    }
    Ok(())
}
