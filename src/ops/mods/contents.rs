//! Reads what the places of a container hold, today and in its backup.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use serde_json::Value;

use super::claim::{Claim, PathStatus, Place};
use super::table::Table;
use crate::error::{ErrorContext, ParseResult, Result};
use crate::media::Asset;
use crate::tree::view::{PictureDetails, ReadPurpose, View};
use crate::tree::{Container, ContainerView};

/// One version of a container. It remembers what it has read, since a frame's digest is slow.
pub struct Contents {
    pub view: Arc<dyn View>,
    digests: RefCell<HashMap<String, Option<String>>>,
    tables: RefCell<HashMap<String, Option<Rc<Table>>>>,
}

impl Contents {
    pub fn new(view: Arc<dyn View>) -> Self {
        Self { view, digests: RefCell::default(), tables: RefCell::default() }
    }

    /// Returns a file's digest. That of a file that does not decode is a word, which no mod has.
    pub fn digest(&self, path: &str) -> Result<Option<String>> {
        if let Some(digest) = self.digests.borrow().get(path) {
            return Ok(digest.clone());
        }
        let digest = self.view.digest_at(path).ok_unless_system().within(path)?;
        let digest = digest.unwrap_or(Some("damaged".into()));
        self.digests.borrow_mut().insert(path.to_owned(), digest.clone());
        Ok(digest)
    }

    pub fn table(&self, path: &str) -> Result<Option<Rc<Table>>> {
        if let Some(table) = self.tables.borrow().get(path) {
            return Ok(table.clone());
        }
        let table = Table::read(&*self.view, path)?.map(Rc::new);
        self.tables.borrow_mut().insert(path.to_owned(), table.clone());
        Ok(table)
    }

    pub fn value(&self, Place { path, entry }: &Place) -> Result<Option<Value>> {
        Ok(match entry {
            Some(entry) => self.table(path)?.and_then(|table| table.get(*entry).cloned()),
            None => self.digest(path)?.map(Value::from),
        })
    }

    /// Returns the places in which a table differs from another version's, or `None` if the path
    /// has no table that can be merged.
    pub fn differing_entries(&self, other: &Self, path: &str) -> Result<Option<Vec<Place>>> {
        let (Some(ours), Some(theirs)) = (self.table(path)?, other.table(path)?) else {
            return Ok(None);
        };
        let Some(entries) = ours.differing_entries(&theirs) else { return Ok(None) };
        Ok(Some(entries.into_iter().map(|entry| Place::entry(path, entry)).collect()))
    }

    /// Decodes a file. Returns `None` if it is missing or damaged.
    pub fn asset(&self, path: &str) -> Result<Option<Asset>> {
        let Some(node) = self.view.find(path)? else { return Ok(None) };
        self.view.read(node.id, ReadPurpose::Extract).ok_unless_system()
    }

    fn details(&self, path: &str) -> Result<PictureDetails> {
        match self.view.find(path)? {
            Some(node) if node.file.is_some() => self.view.details(node.id),
            _ => Ok(PictureDetails::default()),
        }
    }

    /// Returns the places of a sprite's hot spot.
    pub fn hot_spot_of(&self, path: &str) -> Result<Vec<Place>> {
        let entries = self.details(path)?.hot_spot_entries;
        Ok(entries.iter().map(|(table, entry)| Place::entry(table, *entry)).collect())
    }

    /// Returns the places of the shared colours that a picture uses.
    pub fn colors_of(&self, path: &str) -> Result<Vec<Place>> {
        let palettes = self.details(path)?.palettes;
        let mut places = Vec::new();
        if !palettes.is_empty()
            && let Some(Asset::Picture(picture)) = self.asset(path)?
            && picture.picture_info().has_palette_digest
        {
            for (entry, is_used) in picture.used_entries().into_iter().enumerate() {
                if is_used {
                    places.extend(palettes.iter().map(|palette| Place::entry(palette, entry)));
                }
            }
        }
        Ok(places)
    }
}

/// A container of the game, as it is and as it was before its first edit.
pub struct Versions {
    pub container: Arc<Container>,
    pub current: Contents,
    /// This is the current version too, if there is no backup.
    pub unedited: Contents,
    pub unedited_view: ContainerView,
    pub has_backup: bool,
    /// This is the path of `movie.smk`, if another movie has taken the original's place.
    pub replaced_file: Option<String>,
}

impl Versions {
    pub fn of(container: Arc<Container>) -> Result<Self> {
        let current = container.version()?;
        let backup = container.original()?;
        let mut replaced_file = None;
        if let Some(backup) = &backup
            && let Some(editable) = current.view.editable()
        {
            replaced_file = editable.replaced_file(&backup.file.blob())?;
        }
        let unedited_view = backup.as_ref().unwrap_or(&current).in_context(container.context());
        Ok(Self {
            current: Contents::new(current.view),
            unedited: Contents::new(unedited_view.view.clone()),
            unedited_view,
            has_backup: backup.is_some(),
            replaced_file,
            container,
        })
    }

    /// Returns whether a place is part of something that has been replaced as a whole. It then
    /// means something else than it did in the original, whatever it holds.
    pub fn is_in_replaced_file(&self, Place { path, entry }: &Place) -> Result<bool> {
        if entry.is_none() {
            return Ok(self.replaced_file.as_ref().is_some_and(|whole| whole != path));
        }
        Ok(match (self.current.table(path)?, self.unedited.table(path)?) {
            (Some(current), Some(unedited)) => !current.has_other_fields_of(&unedited),
            _ => true,
        })
    }

    /// Says what a place holds, as far as the container and its backup tell.
    pub fn status_of(&self, claim: &Claim) -> Result<PathStatus> {
        if self.is_in_replaced_file(&claim.place)? {
            return Ok(PathStatus::OtherMod);
        }
        let value = self.current.value(&claim.place)?;
        Ok(if value == claim.installed {
            PathStatus::Installed
        } else if value == claim.original {
            PathStatus::Original
        } else if self.unedited.value(&claim.place)? == claim.original {
            PathStatus::OtherMod
        } else {
            PathStatus::OtherEdition
        })
    }
}
