//! Saves a folder of files: all are checked first, and then each container gets one commit.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::{Context, Error, Result};
use crate::store;
use crate::text::plain;
use crate::tree::Source;
use crate::tree::container::Container;
use crate::tree::source::{Location, has_resource_extension};
use crate::tree::view::{Edit, PREVIEWS, Plan, View, is_within};

/// What desktops and archivers leave in folders, besides hidden files.
const LITTER: [&str; 3] = ["Thumbs.db", "desktop.ini", "__MACOSX"];

struct Job {
    container: Arc<Container>,
    view: Arc<dyn View>,
    edits: Vec<Edit>,
}

impl Job {
    fn plan(&self, view: &Arc<dyn View>) -> Arc<Plan> {
        Arc::new(view.plan(&self.edits, self.container.original().unwrap_or(None).as_ref()))
    }
}

/// A checked import that has not been written.
pub struct Import(Vec<(Job, Arc<Plan>)>);

impl Source {
    /// Converts every file under `folder`, and fails with all that is wrong.
    pub fn check_import(&self, folder: &Path) -> Result<Import, Vec<Error>> {
        if folder.is_file() {
            let error = Error::invalid("not a folder").within(plain(folder));
            return Err(vec![error.advise("give the one that `extract` wrote")]);
        }
        let (mut files, mut errors) = (Vec::new(), Vec::new());
        find_files(folder, Path::new(""), &mut files).map_err(|error| vec![error])?;
        let mut jobs = BTreeMap::new();
        for file in files {
            errors.extend(self.assign(folder, &file, &mut jobs).err());
        }
        let planned: Vec<_> =
            jobs.into_values().map(|job: Job| (job.plan(&job.view), job)).collect();
        for (plan, job) in &planned {
            let label = |path: &str| plain(job.container.setting.label(path));
            errors
                .extend(plan.errors.iter().map(|(path, error)| error.clone().within(label(path))));
        }
        match errors.is_empty() {
            true => Ok(Import(planned.into_iter().map(|(plan, job)| (job, plan)).collect())),
            false => Err(errors),
        }
    }

    fn assign(&self, folder: &Path, file: &Path, jobs: &mut BTreeMap<PathBuf, Job>) -> Result<()> {
        let path = self.in_our_letter_case(file);
        if let Location::Inside(container, inner) = self.locate(&path).at(file)? {
            if is_within(inner, PREVIEWS) {
                return Ok(());
            }
            let view = container.view().at(file)?;
            let job = Job { container: container.clone(), view, edits: Vec::new() };
            let job = jobs.entry(container.setting.path.clone()).or_insert(job);
            if job.view.imports(inner) {
                let content = store::unopened_blob_of(&folder.join(file)).at(file)?;
                job.edits.push(Edit { path: inner.to_owned(), file: content, base: None });
                return Ok(());
            }
        }
        // A mod may come with a read-me or a screenshot.
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_numbered = name.starts_with(|c: char| c.is_ascii_digit());
        let looks_like_ours = is_numbered
            || file.iter().count() > 1
            || name.starts_with("soundtrack")
            || name == "movie.smk";
        if has_resource_extension(file) && looks_like_ours {
            let from_above = Path::new(folder.file_name().unwrap_or_default()).join(&path);
            let meant = Some(from_above).filter(|meant| self.exists(meant));
            return Err(self.misnamed(&path, meant.or_else(|| self.suggestion(&path))));
        }
        self.shared.journal.warn(file, "passed over, since it is no resource");
        Ok(())
    }

    /// One copy of a game has `DATA/BASECAMP.MHK` where another has `data/basecamp.mhk`.
    fn in_our_letter_case(&self, typed: &Path) -> PathBuf {
        typed.iter().fold(PathBuf::new(), |path, name| {
            let is_unknown = matches!(self.locate(&path.join(name)), Ok(Location::Nowhere));
            let ours =
                if is_unknown { self.names_on_disk(&path).unwrap_or_default() } else { Vec::new() };
            path.join(
                ours.iter().find(|ours| ours.eq_ignore_ascii_case(name)).map_or(name, |ours| ours),
            )
        })
    }
}

impl Import {
    /// Gives the warnings, and returns the paths that would change.
    pub fn rehearse(self) -> Vec<PathBuf> {
        let mut changed = Vec::new();
        for (Job { container, .. }, plan) in &self.0 {
            plan.warnings.iter().for_each(|(path, warning)| container.setting.warn(path, warning));
            changed.extend(plan.changed.iter().map(|path| container.setting.label(path)));
        }
        changed
    }

    /// Tells `saved` of each path once it is on disk.
    pub fn commit(self, mut saved: impl FnMut(PathBuf) -> Result<()>) -> Result<()> {
        for (job, _) in self.0.iter().filter(|(_, plan)| plan.writer.is_some()) {
            job.container
                .place
                .check_writable()
                .map_err(|error| error.advise("import with --overlay DIR"))?;
        }
        for (job, plan) in &self.0 {
            let setting = &job.container.setting;
            let latest = |view: &Arc<dyn View>| {
                Ok(if Arc::ptr_eq(view, &job.view) { plan.clone() } else { job.plan(view) })
            };
            job.container
                .commit(latest)
                .at(&setting.label(""))?
                .iter()
                .try_for_each(|path| saved(setting.label(path)))?;
        }
        Ok(())
    }
}

fn find_files(root: &Path, folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    let place = root.join(folder);
    let mut entries =
        place.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>).at(&place)?;
    entries.sort_by_key(|entry| entry.file_name());
    for entry in entries {
        let name = entry.file_name();
        if name.as_encoded_bytes().starts_with(b".")
            || LITTER.iter().any(|litter| name.eq_ignore_ascii_case(litter))
        {
            continue;
        }
        // The system ends a circle of links with an error of its own.
        match entry.path().metadata().at(&entry.path())? {
            found if found.is_dir() => find_files(root, &folder.join(name), files)?,
            found if found.is_file() => files.push(folder.join(name)),
            _ => {}
        }
    }
    Ok(())
}
