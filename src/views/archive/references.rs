//! Warns when a saved script newly names an image or a sound that the game will not find.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::resources::Resources;
use crate::blob::Blob;
use crate::error::Result;
use crate::mohawk::{Archive, Bank, Key, ScriptReferences};
use crate::text::counted;

/// Sees an archive as a commit will leave it, since one import may bring both a script and what
/// the script names.
pub struct ReferenceCheck<'a> {
    pub resources: &'a Resources,
    pub new_resources: &'a BTreeMap<Key, Blob>,
    pub new_banks: &'a BTreeMap<Key, Bank>,
}

impl ReferenceCheck<'_> {
    /// Returns the warnings for one of the commit's resources.
    pub fn warnings(&self, key: Key) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        let Some(stored) = self.new_resources.get(&key) else { return Ok(warnings) };
        let new = ScriptReferences::of(key.tag, stored)?;
        if new.images.is_empty() && new.sounds.is_empty() {
            return Ok(warnings);
        }
        let old = self.resources.archive().stored(key)?.unwrap_or_default();
        let old = ScriptReferences::of(key.tag, &old)?;

        if let Some(&image) = new.images.difference(&old.images).last()
            && let Some((bank, len)) = self.bank_of(key)?
            && image > len
        {
            warnings.push(format!(
                "{bank} has {}, but a cel draws image {image}, and the game does not check that; \
                 add the image, or change the cel",
                counted(len, "image")
            ));
        }

        let mut sounds = &new.sounds - &old.sounds;
        sounds.retain(|&id| {
            !has_sound(id, |key| {
                self.resources.contains(key) || self.new_resources.contains_key(&key)
            })
        });
        self.remove_sounds_of_source(&mut sounds);
        for id in sounds {
            let home = ScriptReferences::home_of_sound(id);
            warnings.push(format!(
                "a frame plays sound {id}, which no archive of the source has; add it to {home}, \
                 or change the frame"
            ));
        }
        Ok(warnings)
    }

    /// Returns the bank with the greatest id up to the script's, and its number of images.
    fn bank_of(&self, script: Key) -> Result<Option<(Key, usize)>> {
        let ids = Key { tag: *b"tBMP", id: 0 }..=Key { tag: *b"tBMP", id: script.id };
        let stored = self.resources.archive().resources.range(ids.clone()).map(|(key, _)| *key);
        let mut candidates: BTreeSet<Key> = stored.collect();
        candidates.extend(self.new_banks.range(ids).map(|(key, _)| *key));
        for key in candidates.into_iter().rev() {
            let len = match self.new_banks.get(&key) {
                Some(bank) => bank.images.len(),
                None => self.resources.image_count(key)?,
            };
            if len > 0 {
                return Ok(Some((key, len)));
            }
        }
        Ok(None)
    }

    /// Takes out of `sounds` those that any archive of the source has. This only serves a warning,
    /// so a file that cannot be read is passed over.
    fn remove_sounds_of_source(&self, sounds: &mut BTreeSet<u16>) {
        let volume = self.resources.context().shared().volume();
        let mut pending = vec![PathBuf::new()];
        while !sounds.is_empty()
            && let Some(path) = pending.pop()
        {
            let Ok(Some(found)) = volume.examine(&path) else { continue };
            if found.is_folder() {
                let names = volume.names(&path).unwrap_or_default();
                pending.extend(names.iter().map(|name| path.join(name)));
            } else if let Ok(file) = volume.location_of(&path).open()
                && file.blob().read(0, 12).is_ok_and(|head| Archive::has_signature(&head))
                && let Ok(archive) = Archive::read(file.blob())
            {
                sounds.retain(|&id| !has_sound(id, |key| archive.resources.contains_key(&key)));
            }
        }
    }
}

fn has_sound(id: u16, contains: impl Fn(Key) -> bool) -> bool {
    ScriptReferences::SOUND_TAGS.into_iter().any(|tag| contains(Key { tag, id }))
}
