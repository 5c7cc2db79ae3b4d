//! Converts saved files to stored bytes, and gathers those into a new version of an archive.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::detection::DetectedArchive;
use super::new_archive::NewArchive;
use super::restoring;
use super::target::{codec_for_save, name_of_new};
use crate::blob::Blob;
use crate::error::{Error, ParseResult, Result, ensure};
use crate::media::matching::MatchTarget;
use crate::media::{Asset, Warnings};
use crate::mohawk::{
    Attributes, Bank, Change, Codec, GameKind, Inspection, Key, Palettes, SPRITE, SaveContext,
    Template, UsedEntries, entries_of_picture, entries_of_resource, holds_banks,
};
use crate::store::NewContent;
use crate::tree::base::Base;
use crate::tree::edit::{Save, disagreement};
use crate::tree::node::NodeId;
use crate::views::archive::node::{Address, ArchiveNode};
use crate::views::archive::resources::Resources;
use crate::views::restoring::ResourceSave;

/// Fails unless a saved file shows just what a read-only one does.
pub fn check_unchanged(shown: &Asset, saved: &Blob) -> Result<()> {
    ensure!(
        shown.is_same_as(saved)?,
        invalid,
        "this kind of resource cannot be saved; mount with --raw to replace its bytes"
    );
    Ok(())
}

/// A picture that a commit converts.
pub struct PaintedPicture {
    pub png: Blob,
    /// The node of the file that was saved, which may be a sheet.
    pub saved_as: NodeId,
    pub base: Base,
}

/// Gathers the new stored bytes of one commit, so that each bank is compressed once.
pub struct ArchiveEditor<'a> {
    resources: &'a Resources,
    /// The archive before its first edit, if that has been kept and opens.
    original: Option<Resources>,
    game: GameKind,
    /// This is there if the edition is recognised by this archive, whose layout should then stay.
    detected: Option<DetectedArchive>,
    /// The palettes that a saved picture may have been made in, apart from today's.
    past_palettes: Vec<Arc<Palettes>>,
    /// The palettes as this commit leaves them.
    new_palettes: Palettes,
    new_resources: BTreeMap<Key, Blob>,
    new_banks: BTreeMap<Key, Bank>,
    /// The names and flags of the new resources whose files give them a name.
    new_attributes: BTreeMap<Key, Attributes>,
    /// What each saved file has put at its address, with that file's path.
    saved: BTreeMap<Address, (String, Blob)>,
    /// The pictures that have been saved, even if they changed nothing.
    painted: BTreeMap<Address, PaintedPicture>,
    /// The pictures for whose colours `--add-colors` has changed a palette.
    matched_by_color: BTreeSet<Address>,
}

impl<'a> ArchiveEditor<'a> {
    /// Starts a commit. The types of its `saves` help to tell the archive's game.
    pub fn new(
        resources: &'a Resources,
        earlier: &[Arc<Palettes>],
        saves: &[Save],
        original: Option<&Blob>,
    ) -> Result<Self> {
        let addresses = saves.iter().filter_map(|save| ArchiveNode::from(save.target.id).address());
        let game = resources.edition(&Vec::from_iter(addresses.map(|address| address.key.tag)))?;
        let detected = DetectedArchive::of(resources, original)?;
        let mut past_palettes = earlier.to_vec();
        let original = match original {
            Some(file) => Resources::open(file.clone(), resources.context()).ok_unless_system()?,
            None => None,
        };
        if let Some(original) = &original {
            past_palettes.push(Arc::new(original.palettes()?.clone()));
        }
        Ok(Self {
            resources,
            original,
            game,
            detected,
            past_palettes,
            new_palettes: resources.palettes()?.clone(),
            new_resources: BTreeMap::new(),
            new_banks: BTreeMap::new(),
            new_attributes: BTreeMap::new(),
            saved: BTreeMap::new(),
            painted: BTreeMap::new(),
            matched_by_color: BTreeSet::new(),
        })
    }

    pub fn original(&self) -> Option<&Resources> {
        self.original.as_ref()
    }

    pub fn resources(&self) -> &'a Resources {
        self.resources
    }

    /// Returns the palettes as the commit leaves them so far.
    pub fn palettes(&self) -> &Palettes {
        &self.new_palettes
    }

    pub fn painted(&self) -> &BTreeMap<Address, PaintedPicture> {
        &self.painted
    }

    pub fn add_painted(&mut self, address: Address, picture: PaintedPicture) {
        self.painted.insert(address, picture);
    }

    /// Has these pictures matched by their colours alone.
    pub fn match_by_color(&mut self, pictures: &BTreeSet<Address>) {
        self.matched_by_color.extend(pictures);
    }

    /// Goes through the resources that saved files change, wholly or in part.
    pub fn saved_keys(&self) -> impl Iterator<Item = Key> {
        self.saved.keys().map(|address| address.key)
    }

    /// Returns the banks in which images have been saved, each with its new number of images.
    pub fn image_counts(&self) -> Vec<(Key, usize)> {
        self.new_banks.iter().map(|(&key, bank)| (key, bank.images.len())).collect()
    }

    /// Returns the bytes of a picture or an image, as the saved files leave it.
    pub fn latest_at(&self, address: Address) -> Result<Option<Blob>> {
        match self.saved.get(&address) {
            Some((_, stored)) => Ok(Some(stored.clone())),
            None => self.resources.stored(address),
        }
    }

    /// Returns whether a picture or an image is stored as the original has it, before this commit.
    pub fn is_as_original(&self, address: Address) -> Result<bool> {
        match (self.resources.stored(address)?, self.original_stored(address)?) {
            (Some(stored), Some(original)) => stored.same_as(&original),
            _ => Ok(false),
        }
    }

    pub fn uses_shared_palette(&self, address: Address) -> Result<bool> {
        let Some(stored) = self.latest_at(address)? else { return Ok(false) };
        let info = SPRITE.file_info(&stored).ok_unless_system()?;
        Ok(holds_banks(address.key.tag) && info.is_some_and(|info| info.uses_shared_palette()))
    }

    /// Returns the palette entries that a picture or a bank uses, as the saved files leave it.
    pub fn used_entries(&self, key: Key) -> Result<UsedEntries> {
        if let Some(stored) = self.new_resources.get(&key) {
            return entries_of_resource(stored);
        }
        let mut used = UsedEntries::clone(&*self.resources.used_entries(key)?);
        used.retain(|&(image, _)| !self.saved.contains_key(&Address { key, image }));
        let images = Address::of_image(key, 0)..=Address::of_image(key, usize::MAX);
        for (address, (_, stored)) in self.saved.range(images) {
            used.push((address.image, entries_of_picture(stored)?));
        }
        Ok(used)
    }

    /// Converts a saved file and adds it to the commit. Returns whether it changes anything.
    pub fn apply(&mut self, save: &Save, warnings: &mut Warnings) -> Result<bool> {
        let Some((address, stored)) = self.convert(save, warnings)? else { return Ok(false) };
        self.put(address, stored, &save.target.path)?;
        Ok(true)
    }

    /// Returns the bytes of a resource that is no bank, as the commit leaves it so far.
    pub fn latest(&self, key: Key) -> Result<Blob> {
        match self.new_resources.get(&key) {
            Some(stored) => Ok(stored.clone()),
            None => self.resources.stored(key.into())?.ok_or_else(Error::not_found),
        }
    }

    /// Gives such a resource other bytes, even if a file has changed it already.
    pub fn replace(&mut self, key: Key, stored: Blob) -> Result<()> {
        self.new_palettes.set(key, &stored)?;
        self.new_resources.remove(&key);
        if !self.resources.contains(key) || !self.latest(key)?.same_as(&stored)? {
            self.new_resources.insert(key, stored);
        }
        Ok(())
    }

    /// Adds the new bytes of a resource or an image to the commit. `path` is the saved file's.
    pub fn put(&mut self, address: Address, stored: Blob, path: &str) -> Result<()> {
        let Address { key, image } = address;
        self.check_agreement(address, &stored, path)?;
        self.saved.insert(address, (path.to_owned(), stored.clone()));
        self.new_palettes.set(key, &stored)?;
        if let Some(name) = name_of_new(self.resources, key, path) {
            self.name_new_resource(key, name, path)?;
        }
        match image {
            // The bank's own bytes have been saved, and hold this image.
            Some(_) if self.new_resources.contains_key(&key) => {}
            Some(index) => {
                // The original's last image may lack the padding that a new image is given.
                let old = self.original_stored(Address::of_image(key, index))?;
                let bank = self.bank_mut(key)?;
                bank.set(index, stored.clone())?;
                if let Some(old) = old
                    && old.same_as(&stored)?
                {
                    bank.images[index] = old;
                }
            }
            None => {
                self.new_banks.remove(&key);
                self.new_resources.insert(key, stored);
            }
        }
        Ok(())
    }

    /// Gives a new resource the name that its file has. One that comes back under the name that the
    /// original shows gets the original's own, which may have other characters.
    fn name_new_resource(&mut self, key: Key, name: &str, path: &str) -> Result<()> {
        let mut attributes = self.resources.archive().attributes_for_new(key.tag);
        attributes.name = Some(name.into());
        if let Some(original) = &self.original
            && original.stem(key) == format!("{}_{name}", key.id)
            && let Some(old) = original.archive().attributes(key)
        {
            attributes = old;
        }
        match self.new_attributes.insert(key, attributes.clone()) {
            Some(other) if other != attributes => {
                Err(Error::invalid(format_args!("{path} and another file give {key} two names")))
            }
            _ => Ok(()),
        }
    }

    /// Fails if another saved file has given other content to an address, to its bank, or to one of
    /// its images.
    fn check_agreement(&self, address: Address, stored: &Blob, path: &str) -> Result<()> {
        let whole = Address::from(address.key);
        let others: Vec<_> = match address.image {
            Some(_) => {
                [whole, address].iter().filter_map(|it| self.saved.get_key_value(it)).collect()
            }
            None => self.saved.range(whole..=Address::of_image(address.key, usize::MAX)).collect(),
        };
        for (other, (other_path, other_stored)) in others {
            let agrees = match (address.image, other.image) {
                (Some(index), None) => has_image(other_stored, index, stored)?,
                (None, Some(index)) => has_image(stored, index, other_stored)?,
                _ => stored.same_as(other_stored)?,
            };
            if !agrees {
                return Err(disagreement(other_path, path));
            }
        }
        Ok(())
    }

    /// Returns where a saved file goes and the bytes to store, or `None` if they are there already.
    pub fn convert(&self, save: &Save, warnings: &mut Warnings) -> Result<Option<(Address, Blob)>> {
        let resources = self.resources;
        let node = ArchiveNode::from(save.target.id);
        let changed_form = || {
            Error::invalid("the resource has changed its form since this file was opened")
                .advise("open it again from the archive's folder, and repeat the edit")
        };
        let address = node.address().ok_or_else(changed_form)?;
        let codec = codec_for_save(resources, node)?.ok_or_else(changed_form)?;
        let is_raw = matches!(node, ArchiveNode::StoredBytes(_));
        if !is_raw
            && resources.exists(address)?
            && resources.info(address)?.is_some_and(|info| !info.writable)
        {
            check_unchanged(&resources.decode(address)?, &save.content)?;
            return Ok(None);
        }

        let current = resources.stored(address)?;
        if resources.stand_ins().contains(address.key)
            && let Some(stand_in) = &current
            && let Template::Padding(padding) = codec.template(stand_in)?
        {
            // A record's old content is not known, so it is converted as a new one.
            let shared = &self.palette_to_match(address)?;
            let mut context = SaveContext::new(None, shared, warnings);
            let stored = resources.with_encoding(codec).encode(&save.content, &mut context)?;
            return Ok(Some((
                address,
                self.padded(address, codec, Blob::join([stored, padding]))?,
            )));
        }
        let old = match self.base_version(save, node)? {
            Some(base) => base.stored(address)?,
            None => current.clone(),
        };
        let peers = if old.is_some() { Vec::new() } else { self.peers(address)? };
        let shared = &self.palette_to_match(address)?;
        let codec = &*resources.with_encoding(codec);
        let saved = &save.content;
        let mut context =
            SaveContext { old: old.as_ref(), peers: &peers, shared, game: self.game, warnings };
        let stored = if is_raw {
            let verbatim = codec.encode(saved, &mut context)?;
            resources.archive().stored_from_verbatim(address.key, verbatim)?
        } else {
            let original = self.original_stored(address)?;
            let current = current.as_ref();
            let original = original.as_ref();
            let stored = ResourceSave { codec, saved, current, original }.encode(&mut context)?;
            if current.is_none() && address.image.is_none() {
                check_extension(codec, &stored, &save.target.path)?;
            }
            self.padded(address, codec, stored)?
        };
        if let Some(current) = current
            && current.same_as(&stored)?
        {
            return Ok(None);
        }
        Ok(Some((address, stored)))
    }

    /// Pads a resource to the length of its old place, in an archive whose layout should stay.
    fn padded(&self, address: Address, codec: &dyn Codec, stored: Blob) -> Result<Blob> {
        match &self.detected {
            Some(detected) if address.image.is_none() => {
                detected.padded(address.key, codec, stored)
            }
            _ => Ok(stored),
        }
    }

    /// Returns the original's stored bytes of a resource or an image, if it has them whole.
    fn original_stored(&self, address: Address) -> Result<Option<Blob>> {
        let Some(original) = &self.original else { return Ok(None) };
        let stored =
            original.archive().check_whole(address.key).and_then(|()| original.stored(address));
        Ok(stored.ok_unless_system()?.flatten())
    }

    /// Opens the archive as it was when a file was opened, if it has been replaced since then.
    fn base_version(&self, save: &Save, node: ArchiveNode) -> Result<Option<Resources>> {
        let Some(file) = &save.base.container else { return Ok(None) };
        if file.is_same_range(self.resources.file()) {
            return Ok(None);
        }
        match Resources::open(file.clone(), self.resources.context()).ok_unless_system()? {
            Some(base) if codec_for_save(&base, node)?.is_some() => Ok(Some(base)),
            _ => Ok(None),
        }
    }

    /// Returns the shared palette that a saved picture's colours are matched to, with its older forms.
    fn palette_to_match(&self, address: Address) -> Result<MatchTarget> {
        let key = address.key;
        let palette = self.new_palettes.palette_for(key.id);
        let palettes = self.resources.palettes()?;
        let stored = match self.resources.stand_ins().old_palette(key.id, palettes) {
            Some(extracted) => extracted.clone(),
            None => palettes.palette_for(key.id),
        };
        let replaced = if stored.colors == palette.colors { None } else { Some(stored.clone()) };
        let past = self.past_palettes.iter().map(|palettes| palettes.palette_for(key.id));
        let keep_own_palette = self.resources.context().options().keep_palette;
        Ok(MatchTarget {
            palette,
            aliases: past.chain([stored]).collect(),
            replaced,
            keep_own_palette,
            is_by_color_alone: self.matched_by_color.contains(&address),
        })
    }

    /// Returns the stored bytes of those whose most common form a new resource or image takes.
    fn peers(&self, Address { key, image }: Address) -> Result<Vec<Blob>> {
        /// A new image goes by this many at the end of its bank.
        const MOST_IMAGES: usize = 64;
        /// A new resource goes by this many with the nearest ids.
        const MOST_RESOURCES: usize = 256;
        if image.is_some() {
            let last_images =
                |bank: &Bank| bank.images[bank.images.len().saturating_sub(MOST_IMAGES)..].to_vec();
            return match self.new_banks.get(&key) {
                Some(bank) => Ok(last_images(bank)),
                None => Ok(last_images(&self.bank_to_edit(key)?)),
            };
        }
        let archive = self.resources.archive();
        let mut keys = Vec::from_iter(archive.keys_of(key.tag));
        // A picture of Myst may take the palette of one that the same commit adds.
        if &key.tag == b"WDIB" {
            let is_added = |new: &&Key| new.tag == key.tag && !self.resources.contains(**new);
            keys.extend(self.new_resources.keys().filter(is_added));
        }
        let distance = |peer: &Key| (peer.id.abs_diff(key.id), peer.id);
        if keys.len() > MOST_RESOURCES {
            keys.select_nth_unstable_by_key(MOST_RESOURCES, distance);
            keys.truncate(MOST_RESOURCES);
        }
        keys.sort_by_key(distance);
        let mut peers = Vec::new();
        for peer in keys {
            match self.new_resources.get(&peer) {
                Some(new) if &key.tag == b"WDIB" => peers.push(new.clone()),
                _ => peers.extend(archive.stored(peer)?),
            }
        }
        Ok(peers)
    }

    /// Returns a bank as it is stored, or an empty one if there is none.
    fn bank_to_edit(&self, key: Key) -> Result<Bank> {
        if self.resources.contains(key) {
            Ok(Bank::clone(&*self.resources.bank(key)?))
        } else {
            Bank::like(&self.peers(key.into())?)
        }
    }

    fn bank_mut(&mut self, key: Key) -> Result<&mut Bank> {
        let bank = match self.new_banks.remove(&key) {
            Some(bank) => bank,
            None => self.bank_to_edit(key)?,
        };
        Ok(self.new_banks.entry(key).or_insert(bank))
    }

    /// Returns the new archive. It is the original, byte for byte, if no edit is left.
    pub fn finish(mut self) -> Result<Box<dyn NewContent>> {
        if let Some(original) = &self.original {
            for (key, bank) in std::mem::take(&mut self.new_banks) {
                match restoring::original_bank(original, key, &bank)? {
                    Some(stored) => {
                        self.new_resources.insert(key, stored);
                    }
                    None => {
                        self.new_banks.insert(key, bank);
                    }
                }
            }
            let has_old_name = |(key, new): (&Key, &Attributes)| {
                original.archive().attributes(*key).as_ref() == Some(new)
            };
            if self.new_banks.is_empty()
                && self.new_attributes.iter().all(has_old_name)
                && restoring::leaves_no_edit(self.resources, original, &self.new_resources)?
            {
                return Ok(Box::new(original.file().clone()));
            }
        }
        self.new_resources.extend(self.new_banks.keys().map(|&key| (key, Blob::default())));
        let mut changes = Vec::new();
        for (key, stored) in self.new_resources {
            let attributes = self.new_attributes.remove(&key);
            changes.push(Change { key, content: Some(stored), attributes });
        }
        Ok(Box::new(NewArchive::new(self.resources.archive(), changes, self.new_banks)?))
    }
}

/// Fails if a new resource would be shown with another extension than its file has, as a JPEG that
/// is named like a PNG would.
fn check_extension(codec: &dyn Codec, stored: &Blob, path: &str) -> Result<()> {
    if let Some(Inspection::File(info)) = codec.inspect(stored).ok_unless_system()? {
        let extension = info.extension;
        ensure!(path.ends_with(extension), invalid, "it holds a .{extension} file, so name it so");
    }
    Ok(())
}

/// Returns whether the stored bytes of a bank hold `image` at this index, but for padding.
fn has_image(bank: &Blob, index: usize, image: &Blob) -> Result<bool> {
    let bank = Bank::detect(bank).ok_unless_system()?.flatten();
    match bank.as_ref().and_then(|bank| bank.images.get(index)) {
        Some(found) if found.len() < image.len() + 4 => found.slice(0..image.len()).same_as(image),
        _ => Ok(false),
    }
}
