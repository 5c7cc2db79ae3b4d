//! What differs from the backups, undoing it, and removing resources.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::{Context, Error, Result, ensure};
use crate::store;
use crate::tree::Source;
use crate::tree::container::{Container, is_container};
use crate::tree::source::Location;
use crate::tree::view::Change;

pub struct Difference {
    pub path: PathBuf,
    pub change: Change,
}

pub struct Reverted {
    pub path: PathBuf,
    /// Where the discarded version is, if a whole file was put back.
    pub kept: Option<PathBuf>,
}

impl Source {
    /// Carries on past containers that cannot be compared, and returns why.
    pub fn differences(&self) -> (Vec<Difference>, Vec<Error>) {
        let compare = |container: Arc<Container>| -> Result<Vec<Difference>> {
            let Some(original) = container.original_view()? else { return Ok(Vec::new()) };
            let differences = container.view()?.differences(original)?.into_iter();
            Ok(differences
                .map(|(path, change)| Difference { path: container.setting.path_of(&path), change })
                .collect())
        };
        let (mut differences, mut errors) = (Vec::new(), Vec::new());
        for container in self.containers() {
            match container
                .and_then(|container| compare(container.clone()).at(&container.setting.label("")))
            {
                Ok(found) => differences.extend(found),
                Err(error) => errors.push(error),
            }
        }
        (differences, errors)
    }

    /// Puts back what lies at or under `path`, and tells `reverted` of each thing that changed.
    pub fn revert(
        &self,
        path: &Path,
        reverted: &mut dyn FnMut(Reverted) -> Result<()>,
    ) -> Result<()> {
        match self.examine(path) {
            Some(found) if found.is_dir() => {
                let names = self
                    .names_on_disk(path)
                    .at(path)?
                    .into_iter()
                    .filter(|name| !store::is_ours(name));
                let mut present =
                    names.map(|name| path.join(name)).filter(|child| self.examine(child).is_some());
                present.try_for_each(|child| self.revert(&child, reverted))
            }
            Some(found) if found.is_file() => {
                self.revert_file(path).at(path)?.map_or(Ok(()), reverted)
            }
            Some(_) => Ok(()),
            None => self
                .revert_inside(path)?
                .into_iter()
                .try_for_each(|path| reverted(Reverted { path, kept: None })),
        }
    }

    /// Needs no view, so it also rescues a file that no longer opens.
    fn revert_file(&self, path: &Path) -> Result<Option<Reverted>> {
        let place = self.place_of(path);
        let Some(original) = place.original()?.map(|original| original.blob()) else {
            return Ok(None);
        };
        let lock = place.lock()?;
        if !is_container(&original, path)? || lock.content().same_as(&original)? {
            return Ok(None);
        }
        let path =
            self.root().file_name().filter(|_| path.as_os_str().is_empty()).map_or(path, Path::new);
        let staged = lock.stage(false, |out| original.write_to(out))?;
        let kept = self.shared.shelf.keep("reverted", path, &lock.content())?;
        std::fs::File::open(&kept)?.sync_all()?;
        ensure!(lock.is_current(), invalid, "another program changed it meanwhile; try again");
        staged.install()?.sync()?;
        Ok(Some(Reverted { path: path.to_owned(), kept: Some(kept) }))
    }

    fn revert_inside(&self, path: &Path) -> Result<Vec<PathBuf>> {
        let (container, inner) = self.container_of(path)?;
        let original = container.original_view().at(path)?;
        if self.entry(path)?.is_none()
            && original.as_ref().is_none_or(|original| original.item(inner).is_none())
        {
            return Err(self.missing(path));
        }
        let Some(original) = original else { return Ok(Vec::new()) };
        let changed = container
            .commit(|view| view.clone().plan_revert(original.clone(), inner).map(Arc::new));
        Ok(changed.at(path)?.iter().map(|inner| container.setting.label(inner)).collect())
    }

    /// Takes a resource out of its archive.
    pub fn remove(&self, path: &Path) -> Result<()> {
        let (container, inner) = self.container_of(path)?;
        match container.commit(|view| view.plan_removal(inner).map(Arc::new)) {
            Err(error) if error.is_os(libc::ENOENT) => Err(self.missing(path)),
            outcome => outcome.map(drop).at(path),
        }
    }

    fn container_of<'a>(&self, path: &'a Path) -> Result<(Arc<Container>, &'a str)> {
        match self.locate(path).at(path)? {
            Location::Inside(container, inner) => Ok((container, inner)),
            _ => Err(self.missing(path)),
        }
    }
}
