//! Remembers the versions of an archive's sheets that an editor may still have open.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::media::aseprite;
use crate::media::picture::{Area, Picture, Rgb};
use crate::media::png_read::DecodedPng;
use crate::media::sprite_sheet::{Cell, SheetLayout};
use crate::views::archive::node::SheetAddress;

/// This many versions of an archive's sheets are remembered.
const REMEMBERED_VERSIONS: usize = 1024;

/// Identifies what one sprite held.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct SpriteChecksums {
    /// The checksum of its indices, as a sheet's JSON has it. It is 0 for a damaged sprite.
    pub indices: u32,
    /// The checksum of its colours, which an editor keeps even if it saves the sheet as RGB.
    pub colors: Option<u32>,
}

impl SpriteChecksums {
    /// Returns the checksums of a sprite whose cell is `area`. A damaged one leaves that empty.
    pub fn of(sprite: Option<&Picture>, area: Area) -> Self {
        let Some((sprite, palette)) = sprite.and_then(|it| Some((it, it.palette.as_ref()?))) else {
            let blank = std::iter::repeat_n([0; 4], area.width() * area.height());
            return Self {
                indices: 0,
                colors: Some(checksum_of_colors([0, 0], area, blank, [0; 3])),
            };
        };
        let pixels = sprite.pixels.iter().map(|&index| {
            let [red, green, blue] = palette.colors[usize::from(index)];
            [red, green, blue, 255]
        });
        let area = Area::new(0, 0, sprite.width, sprite.height);
        let colors = checksum_of_colors([0, 0], area, pixels, palette.colors[0]);
        Self { indices: aseprite::checksum(sprite), colors: Some(colors) }
    }
}

/// Returns the checksum of the colours that a saved sheet has in `area`, which is a cell as its paint
/// has grown it. Pixels of the colour `clear` count as transparent.
pub fn colors_on_sheet(saved: &DecodedPng, cell: &Cell, area: Area, clear: Rgb) -> u32 {
    let growth = [cell.area.left - area.left, cell.area.top - area.top];
    let pixels = area.points().map(|(x, y)| saved.rgba[y as usize * saved.width + x as usize]);
    checksum_of_colors(growth, area, pixels, clear)
}

fn checksum_of_colors(
    growth: [i64; 2],
    area: Area,
    pixels: impl Iterator<Item = [u8; 4]>,
    clear: Rgb,
) -> u32 {
    let mut bytes = [growth[0], growth[1], area.width() as i64].map(i64::to_be_bytes).concat();
    for pixel @ [red, green, blue, alpha] in pixels {
        bytes.extend(if alpha == 0 || [red, green, blue] == clear { [0; 4] } else { pixel });
    }
    crc32fast::hash(&bytes)
}

/// A sheet as it was handed out, or as it was saved.
#[derive(Clone)]
pub struct SheetVersion {
    pub id: u64,
    /// The version that it was saved from.
    parent: Option<u64>,
    address: SheetAddress,
    pub layout: Arc<SheetLayout>,
    /// The checksums for each cell of the layout.
    pub sprites: Arc<[SpriteChecksums]>,
    /// How many programs may hold it. Each read counts as one, and so does each program that
    /// may have made the save which it came from.
    pub holders: u32,
    /// Whether it was handed out here, or saved from a version that was.
    pub was_served: bool,
}

/// Says how a version came to be known.
#[derive(Clone, Copy)]
pub enum Sighting {
    Read,
    /// It was saved from this version, or from one that is not remembered.
    Saved(Option<Parent>),
}

/// Says which version a sheet was saved from.
#[derive(Clone, Copy)]
pub struct Parent {
    pub id: u64,
    /// How many programs may have made the save. That is more than the version's own holders if
    /// other versions fitted as well.
    pub holders: u32,
    /// Whether every version that fitted was handed out here.
    pub was_served: bool,
}

/// The remembered versions. Every version of the archive shares one of these.
#[derive(Default)]
pub struct SheetVersions(Mutex<VersionList>);

#[derive(Default)]
struct VersionList {
    /// The most recently used version is last.
    versions: VecDeque<SheetVersion>,
    next_id: u64,
}

impl SheetVersions {
    /// Notes that a sheet has been read or saved.
    pub fn add(
        &self,
        address: SheetAddress,
        layout: Arc<SheetLayout>,
        sprites: Arc<[SpriteChecksums]>,
        sighting: Sighting,
    ) {
        let (parent, was_served) = match sighting {
            Sighting::Read => (None, true),
            Sighting::Saved(parent) => (parent, parent.is_some_and(|parent| parent.was_served)),
        };
        let mut state = self.0.lock();
        if let Some(parent) = parent
            && let Some(version) = state.versions.iter_mut().find(|it| it.id == parent.id)
        {
            version.holders = version.holders.max(parent.holders);
        }
        let is_same = |it: &SheetVersion| {
            it.address == address && it.sprites == sprites && it.layout == layout
        };
        let known = state.versions.iter().position(is_same);
        let version = match known.and_then(|place| state.versions.remove(place)) {
            // A program that saves an earlier version again is no further holder of it.
            Some(known) => {
                let holders = known.holders + u32::from(parent.is_none());
                SheetVersion { holders, was_served: known.was_served && was_served, ..known }
            }
            None => {
                state.next_id += 1;
                let holders = parent.map_or(1, |parent| parent.holders);
                let parent = parent.map(|parent| parent.id);
                SheetVersion {
                    id: state.next_id,
                    parent,
                    address,
                    layout,
                    sprites,
                    holders,
                    was_served,
                }
            }
        };
        if state.versions.len() == REMEMBERED_VERSIONS {
            state.versions.pop_front();
        }
        state.versions.push_back(version);
    }

    /// Returns a sheet's versions, with the most recently used first.
    pub fn of(&self, address: SheetAddress) -> Vec<SheetVersion> {
        let state = self.0.lock();
        state.versions.iter().rev().filter(|version| version.address == address).cloned().collect()
    }
}

/// Returns those of a sheet's `versions` that were saved from the one with this id, at any remove.
pub fn saved_from(id: u64, versions: &[SheetVersion]) -> Vec<&SheetVersion> {
    let mut found: Vec<&SheetVersion> = Vec::new();
    let mut parents = vec![id];
    while let Some(parent) = parents.pop() {
        for version in versions.iter().filter(|version| version.parent == Some(parent)) {
            parents.push(version.id);
            found.push(version);
        }
    }
    found
}

/// Returns the versions that one of a sheet's `versions` was saved from, at any remove.
pub fn ancestors_of<'a>(
    version: &SheetVersion,
    versions: &'a [SheetVersion],
) -> Vec<&'a SheetVersion> {
    let mut found = Vec::new();
    let mut parent = version.parent;
    while let Some(ancestor) = versions.iter().find(|it| Some(it.id) == parent) {
        found.push(ancestor);
        parent = ancestor.parent;
    }
    found
}
