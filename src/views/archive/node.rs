//! Defines the addresses of an archive's files and folders.

use crate::mohawk::{Key, Tag};
use crate::tree::node::NodeId;

/// A resource, or one image of a bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    pub key: Key,
    /// The image's index, which counts from 0. Its file name counts from 1.
    pub image: Option<usize>,
}

impl Address {
    pub fn of_image(key: Key, image: usize) -> Self {
        Self { key, image: Some(image) }
    }
}

impl From<Key> for Address {
    fn from(key: Key) -> Self {
        Self { key, image: None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum PreviewFormat {
    Png,
    /// A GIMP palette.
    Gpl,
}

/// One of a bank's sprite sheets.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SheetAddress {
    pub bank: Key,
    /// This counts from 0.
    pub page: usize,
}

/// A file or a folder of an archive. The tree knows it only as a [`NodeId`].
#[derive(Clone, Copy)]
pub enum ArchiveNode {
    Root,
    /// The folder of one type.
    Type(Tag),
    /// A resource or an image, in the form in which it is shown.
    Resource(Address),
    /// The same as a `.bin` file that is being saved.
    StoredBytes(Address),
    Sheet(SheetAddress),
    /// The JSON that describes a sheet.
    SheetData(SheetAddress),
    Previews,
    /// The contact sheet of the pictures that are in no bank.
    Overview,
    PreviewType(Tag),
    Preview(Key, PreviewFormat),
}

impl ArchiveNode {
    /// Returns the resource or the image that this is a form of.
    pub fn address(self) -> Option<Address> {
        match self {
            Self::Resource(address) | Self::StoredBytes(address) => Some(address),
            _ => None,
        }
    }
}

impl From<ArchiveNode> for NodeId {
    fn from(node: ArchiveNode) -> Self {
        let of_type = |tag| Address::from(Key { tag, id: 0 });
        let (kind, Address { key, image }) = match node {
            ArchiveNode::Root => return Self::ROOT,
            ArchiveNode::Type(tag) => (1, of_type(tag)),
            ArchiveNode::Resource(address) => (2, address),
            ArchiveNode::StoredBytes(address) => (3, address),
            ArchiveNode::Previews => (4, of_type([0; 4])),
            ArchiveNode::PreviewType(tag) => (5, of_type(tag)),
            ArchiveNode::Preview(key, PreviewFormat::Png) => (6, key.into()),
            ArchiveNode::Preview(key, PreviewFormat::Gpl) => (7, key.into()),
            ArchiveNode::Overview => (8, of_type([0; 4])),
            ArchiveNode::Sheet(sheet) => (9, Address::of_image(sheet.bank, sheet.page)),
            ArchiveNode::SheetData(sheet) => (10, Address::of_image(sheet.bank, sheet.page)),
        };
        let image_number = image.map_or(0, |image| image as u32 + 1);
        Self { kind, numbers: [u32::from_be_bytes(key.tag), key.id.into(), image_number] }
    }
}

impl From<NodeId> for ArchiveNode {
    fn from(NodeId { kind, numbers: [tag, id, image_number] }: NodeId) -> Self {
        let key = Key { tag: tag.to_be_bytes(), id: id as u16 };
        let address = Address { key, image: (image_number as usize).checked_sub(1) };
        let sheet = SheetAddress { bank: key, page: address.image.unwrap_or(0) };
        match kind {
            1 => Self::Type(key.tag),
            2 => Self::Resource(address),
            3 => Self::StoredBytes(address),
            4 => Self::Previews,
            5 => Self::PreviewType(key.tag),
            6 => Self::Preview(key, PreviewFormat::Png),
            7 => Self::Preview(key, PreviewFormat::Gpl),
            8 => Self::Overview,
            9 => Self::Sheet(sheet),
            10 => Self::SheetData(sheet),
            _ => Self::Root,
        }
    }
}
