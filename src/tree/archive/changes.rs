//! Which files read differently in an archive's next version.

use std::collections::HashSet;
use std::sync::Arc;

use super::ArchiveView;
use super::names::Address;
use super::slot::Form;
use crate::media::picture::Palette;
use crate::mohawk::{Key, holds_banks};
use crate::tree::view::Knowledge;

const REMEMBERED_PALETTES: usize = 256;

impl ArchiveView {
    /// Takes over what still holds from the `old` view, and returns the paths that have changed.
    pub(super) fn inherit(&mut self, old: &Self, knowledge: Knowledge) -> Vec<String> {
        let mut changed =
            if let Knowledge::Committed(paths) = knowledge { paths.to_vec() } else { Vec::new() };
        let touched: HashSet<Key> =
            changed.iter().filter_map(|path| Some(self.numbers(path)?.key)).collect();
        let slots = old.slots.lock().clone();
        for &key in self.archive.resources.keys() {
            if self.setting.shared.options.raw && self.archive.has_moved_movie(key, &old.archive) {
                changed.push(self.path(key.into()));
                continue;
            }
            let ours = || self.archive.stored(key).unwrap_or_default();
            let same = match knowledge {
                _ if !old.exists(key.into()) => false,
                Knowledge::Committed(_) => !touched.contains(&key),
                Knowledge::Replaced => old
                    .archive
                    .stored(key)
                    .is_some_and(|theirs| ours().same_as(&theirs).unwrap_or(false)),
                Knowledge::Overwritten => {
                    let known = slots.get(&key).and_then(|slot| slot.digest.get());
                    known.is_some_and(|known| ours().digest().is_ok_and(|digest| digest == *known))
                }
            };
            if same {
                self.slots.lock().extend(slots.get(&key).map(|slot| (key, slot.clone())));
            } else if !matches!(knowledge, Knowledge::Committed(_)) {
                let readable = matches!(knowledge, Knowledge::Replaced)
                    || slots.get(&key).is_some_and(|s| s.form.get().is_some());
                changed.extend(self.changed_paths(
                    key,
                    Some(old).filter(|old| readable && old.exists(key.into())),
                ));
            }
        }

        self.earlier_palettes = old.earlier_palettes.clone();
        let before = if matches!(knowledge, Knowledge::Overwritten) {
            old.palettes.get()
        } else {
            Some(old.palettes())
        };
        if before != Some(self.palettes()) {
            let skipped = self.earlier_palettes.len().saturating_sub(REMEMBERED_PALETTES);
            self.earlier_palettes.drain(..skipped);
            self.earlier_palettes.extend(before.cloned().map(Arc::new));
            let pictures = self.archive.resources.keys().filter(|key| holds_banks(key.tag));
            changed.extend(
                pictures
                    .flat_map(|&key| self.recolored(key, before.map(|b| b.palette_for(key.id)))),
            );
        }
        changed
    }

    /// The paths of a resource whose bytes differ: of a bank, only the images that do.
    fn changed_paths(&self, key: Key, old: Option<&Self>) -> Vec<String> {
        let digests = |view: &Self| {
            view.with_form(key, |form| match form {
                Form::Bank(images) => images.iter().map(|(_, digest)| *digest).collect(),
                Form::File(_) => Vec::new(),
            })
        };
        let (ours, theirs) = (digests(self), old.map(digests).unwrap_or_default());
        if ours.is_empty() || theirs.is_empty() {
            return vec![self.path(key.into())];
        }
        let differing = (0..ours.len()).filter(|&n| theirs.get(n) != Some(&ours[n]));
        differing.map(|n| self.path(Address { key, image: Some(n) })).collect()
    }

    fn recolored(&self, key: Key, before: Option<Palette>) -> Option<String> {
        let now = self.palettes().palette_for(key.id);
        let differs_from = |first: usize| {
            before.as_ref().is_none_or(|before| before.colors[first..] != now.colors[first..])
        };
        // A sprite's entry 0 has a colour of our own.
        let shown_differently = |form: &Form| match form {
            Form::File(shape) => shape.uses_shared_palette(),
            Form::Bank(_) => differs_from(1),
        };
        (differs_from(0) && self.with_form(key, shown_differently)).then(|| self.path(key.into()))
    }
}
