//! Names the folders of an archive's types, and reads the numbers in its paths.

use std::collections::{BTreeMap, HashMap};

use super::node::Address;
use crate::mohawk::{Key, Tag, known_tags};
use crate::views::naming::{leading_number, sanitize_name};

/// Returns a tag as a name, without the zero bytes and spaces at its ends.
fn short_name(tag: Tag) -> String {
    let is_letter = |byte: &u8| !matches!(byte, 0 | b' ');
    let start = tag.iter().position(is_letter).unwrap_or(0);
    sanitize_name(&tag[start..tag.iter().rposition(is_letter).map_or(0, |last| last + 1)])
}

/// Returns a name that no other tag has, for a tag whose short name is empty or taken.
fn long_name(tag: Tag) -> String {
    format!("{}-{:08x}", short_name(tag), u32::from_be_bytes(tag))
}

/// Returns the name of a bank's image, without its extension.
pub fn image_stem(index: usize) -> String {
    format!("{:04}", index + 1)
}

/// Returns the resource that a name in a type's folder starts with the id of.
pub fn key_in(tag: Tag, name: &str) -> Option<Key> {
    Some(Key { tag, id: leading_number(name)?.try_into().ok()? })
}

/// Returns the image that a name in a bank's folder starts with the number of.
pub fn image_in(bank: Key, name: &str) -> Option<Address> {
    let number = u32::try_from(leading_number(name)?).ok()?;
    Some(Address::of_image(bank, (number as usize).checked_sub(1)?))
}

/// The folder of each type in an archive.
pub struct TypeFolders {
    tags: BTreeMap<String, Tag>,
    names: HashMap<Tag, String>,
}

impl TypeFolders {
    pub fn new(all: impl Iterator<Item = Tag>) -> Self {
        let mut tags = BTreeMap::new();
        let mut names = HashMap::new();
        for tag in all {
            if names.contains_key(&tag) {
                continue;
            }
            let mut name = short_name(tag);
            if name.is_empty() || tags.contains_key(&name) {
                name = long_name(tag);
            }
            tags.insert(name.clone(), tag);
            names.insert(tag, name);
        }
        Self { tags, names }
    }

    /// Goes through the folders in the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = (&String, Tag)> {
        self.tags.iter().map(|(name, tag)| (name, *tag))
    }

    pub fn tag(&self, folder: &str) -> Option<Tag> {
        self.tags.get(folder).copied()
    }

    pub fn name(&self, tag: Tag) -> String {
        self.names.get(&tag).cloned().unwrap_or_else(|| short_name(tag))
    }

    /// Returns a folder's name in the letter case of an existing or a known type, if one matches.
    pub fn in_right_case(&self, folder: &str) -> String {
        let mut names = self.tags.keys().cloned().chain(known_tags().map(short_name));
        names.find(|name| name.eq_ignore_ascii_case(folder)).unwrap_or(folder.to_owned())
    }

    /// Returns the type of a folder that exists, or that a save in it would start.
    fn tag_or_new(&self, folder: &str) -> Option<Tag> {
        let known = || known_tags().find(|&tag| short_name(tag) == folder);
        if let Some(tag) = self.tag(folder).or_else(known) {
            return Some(tag);
        }
        if let Some((_, digits)) = folder.rsplit_once('-')
            && let Ok(tag) = u32::from_str_radix(digits, 16).map(u32::to_be_bytes)
            && long_name(tag) == folder
        {
            return Some(tag);
        }
        let padded: Tag = format!("{folder:4}").as_bytes().try_into().ok()?;
        if folder.is_empty() || short_name(padded) != folder {
            return None;
        }
        Some(padded)
    }

    /// Reads the type and the numbers in a path, and ignores how the rest of it is spelled.
    pub fn parse(&self, path: &str) -> Option<Address> {
        match path.split('/').collect::<Vec<_>>()[..] {
            [folder, name] => Some(key_in(self.tag_or_new(folder)?, name)?.into()),
            [folder, bank, name] => image_in(key_in(self.tag_or_new(folder)?, bank)?, name),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn empty_and_repeated_names_get_their_hex_digits() {
        let folders = TypeFolders::new([*b"\0\0  ", *b"\0SND", *b"A/B.", *b"SND "].into_iter());
        let names: Vec<_> = folders.iter().map(|(name, _)| name).collect();
        assert_eq!(names, ["-00002020", "A_B_", "SND", "SND-534e4420"]);
    }

    #[test]
    fn new_folders_give_their_tags() {
        let tags = ["SND", "AB", "SND-534e4420", "backup", "a.b"]
            .map(|name| TypeFolders::new([].into_iter()).tag_or_new(name));
        assert_eq!(tags, [Some(*b"\0SND"), Some(*b"AB  "), Some(*b"SND "), None, None]);
    }
}
