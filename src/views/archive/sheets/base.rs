//! Works out which version of a sheet a saved one was painted on.
//!
//! Editors drop all metadata. So unless its JSON comes with it, a sheet is compared with the versions
//! that have been handed out, and the one that differs least is taken.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::files::{self, Sheets};
use super::versions::{SheetVersion, SpriteChecksums, ancestors_of, colors_on_sheet, saved_from};
use crate::error::{Error, ParseResult, Result, ensure};
use crate::media::aseprite::SheetData;
use crate::media::picture::{Area, Rgb};
use crate::media::png_read::DecodedPng;
use crate::media::sprite_sheet::SheetLayout;
use crate::views::archive::node::SheetAddress;
use crate::views::archive::resources::Resources;

/// The version that a saved sheet was painted on.
pub struct SheetBase {
    pub layout: Arc<SheetLayout>,
    /// The checksums of its sprites. If several versions fit equally well, all are here.
    pub candidates: Vec<Arc<[SpriteChecksums]>>,
    pub evidence: Evidence,
    /// Whether all the candidates go back to versions that were handed out here.
    pub was_served: bool,
}

impl SheetBase {
    /// Adds a version that fits just as well. Whoever holds that one may have saved the sheet too.
    fn merge(&mut self, other: Self) {
        if let Evidence::Remembered { holders, later, .. } = &mut self.evidence
            && let Evidence::Remembered { holders: other_holders, later: other_later, .. } =
                &other.evidence
        {
            // If one version was saved from the other, both have counted the same programs.
            let are_related =
                later.contains(&other.candidates[0]) || other_later.contains(&self.candidates[0]);
            if are_related {
                *holders = (*holders).max(*other_holders);
            } else {
                *holders += other_holders;
            }
        }
        self.was_served &= other.was_served;
        self.candidates.extend(other.candidates);
    }
}

/// Says how a sheet's base is known.
pub enum Evidence {
    /// The sheet's JSON states it.
    Json,
    /// It was handed out or saved as this version, and the `later` ones were saved from that.
    Remembered { id: u64, holders: u32, later: Vec<Arc<[SpriteChecksums]>> },
    /// Nothing that was handed out fits as well as the sheet of today.
    GuessedCurrent,
    /// Nothing fits as well as the sheet of the unedited archive.
    GuessedOriginal,
}

/// What a saved sheet holds in each cell of one layout.
pub struct Cuts {
    /// Each cell's area, grown to take in the paint in its margin.
    pub areas: Vec<Area>,
    /// The checksum of the colours in each of those.
    pub colors: Vec<u32>,
    /// How many painted pixels lie in no cell.
    pub outside: usize,
}

impl Cuts {
    pub fn new(saved: &DecodedPng, layout: &SheetLayout, clear: Rgb) -> Self {
        let (areas, outside) = layout.find_sprites(saved, clear);
        let cells = layout.cells.iter().zip(&areas);
        let colors = cells.map(|(cell, &area)| colors_on_sheet(saved, cell, area, clear)).collect();
        Self { areas, colors, outside }
    }

    /// Measures how badly the sheet fits a version: by the sprites that differ, and then by the
    /// paint that lies outside the sprites' own areas.
    fn distance(&self, base: &SheetBase) -> (usize, usize) {
        let pairs = self.colors.iter().zip(base.candidates[0].iter());
        let differing = pairs.filter(|(colors, sprite)| sprite.colors != Some(**colors)).count();
        let size = |area: &Area| area.width() * area.height();
        let cells = self.areas.iter().zip(&base.layout.cells);
        let growth: usize = cells.map(|(area, cell)| size(area) - size(&cell.area)).sum();
        // Paint outside every cell counts as a sprite, since a later layout may have one there.
        (differing + usize::from(self.outside > 0), growth + self.outside)
    }
}

/// Has what is needed to find the base of one saved sheet.
pub struct BaseSearch<'a> {
    pub resources: &'a Resources,
    pub original: Option<&'a Resources>,
    pub sheets: &'a Sheets,
    pub address: SheetAddress,
    pub saved: &'a DecodedPng,
    /// The colour that stands for transparency.
    pub clear: Rgb,
}

impl BaseSearch<'_> {
    /// Returns the base, and the sheet as its layout cuts it.
    pub fn find(&self, json: Option<SheetData>) -> Result<(SheetBase, Cuts)> {
        if let Some(json) = json.filter(|json| self.has_size_of(&json.layout)) {
            let base = self.stated_by(json)?;
            let cuts = Cuts::new(self.saved, &base.layout, self.clear);
            return Ok((base, cuts));
        }

        let mut cuts_by_layout: HashMap<Arc<SheetLayout>, Cuts> = HashMap::new();
        let mut best: Option<(SheetBase, (usize, usize))> = None;
        let mut is_in_doubt = false;
        for base in self.candidates()? {
            let cut = || Cuts::new(self.saved, &base.layout, self.clear);
            let distance =
                cuts_by_layout.entry(base.layout.clone()).or_insert_with(cut).distance(&base);
            match &mut best {
                Some((_, least)) if distance > *least => {}
                Some((first, least)) if distance == *least => {
                    let is_guess = !matches!(base.evidence, Evidence::Remembered { .. });
                    if is_guess && matches!(first.evidence, Evidence::Remembered { .. }) {
                        continue;
                    }
                    if has_same_cells(&first.layout, &base.layout) {
                        first.merge(base);
                    } else {
                        is_in_doubt = true;
                    }
                }
                _ => {
                    best = Some((base, distance));
                    is_in_doubt = false;
                }
            }
        }
        let Some((base, _)) = best else { return Err(self.wrong_size()?) };
        ensure!(
            !is_in_doubt,
            invalid,
            "the sheet has had several layouts of this size, and it fits them equally; open it \
             again, and repeat the edit"
        );
        let cuts = cuts_by_layout.remove(&base.layout).expect("every candidate has been cut");
        Ok((base, cuts))
    }

    fn has_size_of(&self, layout: &SheetLayout) -> bool {
        (layout.width, layout.height) == (self.saved.width, self.saved.height)
    }

    /// Returns the base that a JSON file states. That has only the checksums of indices, so those
    /// of colours come from a sprite with the same indices, if there still is one.
    fn stated_by(&self, SheetData { layout, checksums }: SheetData) -> Result<SheetBase> {
        let mut sprites = Vec::new();
        for (cell, indices) in layout.cells.iter().zip(checksums) {
            let mut sprite = SpriteChecksums { indices, colors: None };
            for resources in std::iter::once(self.resources).chain(self.original) {
                let found = files::checksums_of(resources, self.address.bank, cell)?;
                if found.indices == indices {
                    sprite = found;
                    break;
                }
            }
            sprites.push(sprite);
        }
        Ok(SheetBase {
            layout: layout.into(),
            candidates: vec![sprites.into()],
            evidence: Evidence::Json,
            was_served: false,
        })
    }

    /// Returns the versions that have the saved sheet's size, with the likeliest first.
    fn candidates(&self) -> Result<Vec<SheetBase>> {
        let mut candidates = Vec::new();
        let remembered = self.sheets.versions().of(self.address);
        for SheetVersion { id, layout, sprites, holders, was_served, .. } in
            remembered.iter().cloned()
        {
            if self.has_size_of(&layout) {
                let later =
                    saved_from(id, &remembered).iter().map(|it| it.sprites.clone()).collect();
                let evidence = Evidence::Remembered { id, holders, later };
                candidates.push(SheetBase {
                    layout,
                    candidates: vec![sprites],
                    evidence,
                    was_served,
                });
            }
        }
        candidates.extend(self.guess(self.resources, Evidence::GuessedCurrent)?);
        if let Some(original) = self.original {
            let guess = self.guess(original, Evidence::GuessedOriginal);
            candidates.extend(guess.ok_unless_system()?.flatten());
        }
        Ok(candidates)
    }

    /// Returns the places where a base has paint that was saved and taken back, and whose sprites
    /// have been handed out without it since. Saving that paint now is doing it again.
    ///
    /// `current` has the checksums of the game's sprites.
    pub fn repainted(&self, base: &SheetBase, current: &[SpriteChecksums]) -> BTreeSet<usize> {
        let mut places = BTreeSet::new();
        let Evidence::Remembered { id, .. } = base.evidence else { return places };
        let remembered = self.sheets.versions().of(self.address);
        let Some(age) = remembered.iter().position(|version| version.id == id) else {
            return places;
        };
        let ancestors = ancestors_of(&remembered[age], &remembered);
        for (place, sprite) in current.iter().enumerate() {
            let shows_current = |version: &SheetVersion| {
                version.sprites.get(place).is_some_and(|it| it.colors == sprite.colors)
            };
            if !shows_current(&remembered[age])
                && ancestors.iter().any(|version| shows_current(version))
                && remembered[..age].iter().any(shows_current)
            {
                places.insert(place);
            }
        }
        places
    }

    /// Returns the sheet of one version of the archive, if it has the saved one's size.
    fn guess(&self, resources: &Resources, evidence: Evidence) -> Result<Option<SheetBase>> {
        let SheetAddress { bank, page } = self.address;
        let layout = files::lay_out(resources, bank)?.into_iter().nth(page);
        let Some(layout) = layout.filter(|layout| self.has_size_of(layout)) else {
            return Ok(None);
        };
        let sprites = layout.cells.iter().map(|cell| files::checksums_of(resources, bank, cell));
        let candidates = vec![sprites.collect::<Result<_>>()?];
        Ok(Some(SheetBase { layout, candidates, evidence, was_served: false }))
    }

    fn wrong_size(&self) -> Result<Error> {
        let layouts = self.sheets.layouts(self.address.bank)?;
        let Some(current) = layouts.get(self.address.page) else {
            let error = Error::invalid("the game has no such sheet, so its layout is not known");
            return Ok(error.advise("put the sheet's JSON beside it, or remove the sheet"));
        };
        let DecodedPng { width, height, .. } = self.saved;
        let sizes =
            format!("the sheet is {width}x{height}, not {}x{}", current.width, current.height);
        Ok(Error::invalid(sizes).advise("open the sheet again, and do not crop or scale it"))
    }
}

/// Returns whether two layouts cut a sheet alike. Their hot spots may differ.
fn has_same_cells(first: &SheetLayout, second: &SheetLayout) -> bool {
    let places =
        |layout: &SheetLayout| Vec::from_iter(layout.cells.iter().map(|it| (it.index, it.area)));
    places(first) == places(second)
}
