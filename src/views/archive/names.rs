//! Paths for resources, and resources for paths.

use std::collections::{BTreeMap, HashMap};

use super::{ArchiveView, Target};
use crate::mohawk::{Key, RAW, SPRITE, Tag, codec_for, holds_banks, known_tags};
use crate::tree::view::{View, leading_number};

const LONGEST_NAME: usize = 64;

/// A resource, or one image of a bank, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    pub key: Key,
    pub image: Option<usize>,
}

impl From<Key> for Address {
    fn from(key: Key) -> Self {
        Self { key, image: None }
    }
}

/// A name that is safe in any path.
pub fn tame(bytes: &[u8]) -> String {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
    bytes
        .iter()
        .take(LONGEST_NAME)
        .map(|&byte| if allowed(byte) { byte.into() } else { '_' })
        .collect()
}

fn short_name(tag: Tag) -> String {
    let is_letter = |byte: &u8| !matches!(byte, 0 | b' ');
    let start = tag.iter().position(is_letter).unwrap_or(0);
    tame(&tag[start..tag.iter().rposition(is_letter).map_or(0, |last| last + 1)])
}

fn long_name(tag: Tag) -> String {
    format!("{}-{:08x}", short_name(tag), u32::from_be_bytes(tag))
}

/// The folder of each type.
pub struct Folders {
    tags: BTreeMap<String, Tag>,
    names: HashMap<Tag, String>,
}

impl Folders {
    pub fn new(all: impl Iterator<Item = Tag>) -> Self {
        let (mut tags, mut names) = (BTreeMap::new(), HashMap::new());
        for tag in all {
            names.entry(tag).or_insert_with(|| {
                let short = Some(short_name(tag))
                    .filter(|name| !name.is_empty() && !tags.contains_key(name));
                let name = short.unwrap_or_else(|| long_name(tag));
                tags.insert(name.clone(), tag);
                name
            });
        }
        Self { tags, names }
    }

    pub fn names(&self) -> Vec<String> {
        self.tags.keys().cloned().collect()
    }

    pub fn tag(&self, folder: &str) -> Option<Tag> {
        self.tags.get(folder).copied()
    }

    pub fn name(&self, tag: Tag) -> String {
        self.names.get(&tag).cloned().unwrap_or_else(|| short_name(tag))
    }

    /// The type of a folder that exists, or that a save in it would start.
    fn tag_or_new(&self, folder: &str) -> Option<Tag> {
        let spelled_out = || {
            let tag = u32::from_str_radix(folder.rsplit_once('-')?.1, 16).ok()?.to_be_bytes();
            (long_name(tag) == folder).then_some(tag)
        };
        let padded = || {
            let tag = format!("{folder:4}").as_bytes().try_into().ok()?;
            (!folder.is_empty() && short_name(tag) == folder).then_some(tag)
        };
        let known = || known_tags().find(|&tag| short_name(tag) == folder);
        self.tag(folder).or_else(known).or_else(spelled_out).or_else(padded)
    }
}

pub fn image_stem(index: usize) -> String {
    format!("{:04}", index + 1)
}

impl ArchiveView {
    pub(super) fn stem(&self, key: Key) -> String {
        match self.archive.resources.get(&key).and_then(|resource| resource.name.as_ref()) {
            Some(name) if !name.is_empty() => format!("{}_{}", key.id, tame(name)),
            _ => key.id.to_string(),
        }
    }

    /// The name of something that exists.
    pub(super) fn file_name(&self, address: Address) -> String {
        let stem = address.image.map_or_else(|| self.stem(address.key), image_stem);
        self.shape(address).map_or(stem.clone(), |shape| format!("{stem}.{}", shape.extension))
    }

    fn parent(&self, address: Address) -> String {
        let folder = self.folders.name(address.key.tag);
        if address.image.is_some() {
            format!("{folder}/{}", self.stem(address.key))
        } else {
            folder
        }
    }

    pub(super) fn path(&self, address: Address) -> String {
        format!("{}/{}", self.parent(address), self.file_name(address))
    }

    /// Reads the numbers in a path, and ignores how they are spelled.
    pub(super) fn numbers(&self, path: &str) -> Option<Address> {
        let mut parts = path.split('/');
        let tag = self.folders.tag_or_new(parts.next()?)?;
        let key = Key { tag, id: leading_number(parts.next()?)?.try_into().ok()? };
        let image = match parts.next() {
            Some(name) => Some(leading_number(name)?.checked_sub(1)?),
            None => None,
        };
        parts.next().is_none().then_some(Address { key, image })
    }

    pub(super) fn exists(&self, address: Address) -> bool {
        self.archive.resources.contains_key(&address.key)
            && address.image.is_none_or(|n| n < self.images(address.key).len())
    }

    /// What is shown under exactly this path.
    pub(super) fn address(&self, path: &str) -> Option<Address> {
        self.numbers(path).filter(|&address| self.exists(address) && self.path(address) == path)
    }

    /// Where a save goes. A new image may lie any way past its bank's end.
    pub(super) fn target(&self, path: &str) -> Option<Target> {
        let address = self.numbers(path)?;
        let (key, exists) = (address.key, self.exists(address));
        let (folder, _) = path.split_once('/')?;
        let (spelled, extension) = path[folder.len()..].rsplit_once('.')?;
        let image = address.image.map(|n| format!("/{}", image_stem(n))).unwrap_or_default();
        let raw = self.setting.shared.options.raw;
        let can_hold_images = match self.archive.resources.contains_key(&key) {
            true => self.shape(key.into()).is_none(),
            false => holds_banks(key.tag) && !raw,
        };
        if spelled != format!("/{}{image}", self.stem(key))
            || address.image.is_some() && !can_hold_images
        {
            return None;
        }

        let codec = if address.image.is_some() { &SPRITE } else { codec_for(key.tag) };
        let shown = if exists {
            self.shape(address).map(|shape| shape.extension)
        } else {
            Some(codec.extension())
        };
        match extension {
            "bin" => Some(Target { address, codec: RAW, is_alias: exists && shown != Some("bin") }),
            _ if shown == Some(extension) && !raw => {
                Some(Target { address, codec, is_alias: false })
            }
            _ => None,
        }
    }

    pub(super) fn meant(&self, path: &str) -> Option<String> {
        let (folder, rest) = path.split_once('/')?;
        let mut folders = self.folders.names().into_iter().chain(known_tags().map(short_name));
        let folder =
            folders.find(|name| name.eq_ignore_ascii_case(folder)).unwrap_or(folder.to_owned());
        let mut address = self.numbers(&format!("{folder}/{}", rest.trim_start_matches('.')))?;
        let meant = if self.exists(address) {
            self.path(address)
        } else if address.image.is_some() {
            address.image = Some(self.images(address.key).len());
            format!("{}/{}.png", self.parent(address), image_stem(address.image?))
        } else {
            let codec =
                if self.setting.shared.options.raw { RAW } else { codec_for(address.key.tag) };
            format!("{folder}/{}.{}", address.key.id, codec.extension())
        };
        self.accepts(&meant).then_some(meant)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn empty_and_repeated_names_get_their_hex_digits() {
        let folders = Folders::new([*b"\0\0  ", *b"\0SND", *b"A/B.", *b"SND "].into_iter());
        assert_eq!(folders.names(), ["-00002020", "A_B_", "SND", "SND-534e4420"]);
    }

    #[test]
    fn new_folders_give_their_tags() {
        let tags = ["SND", "AB", "SND-534e4420", "backup", "a.b"]
            .map(|name| Folders::new([].into_iter()).tag_or_new(name));
        assert_eq!(tags, [Some(*b"\0SND"), Some(*b"AB  "), Some(*b"SND "), None, None]);
    }
}
