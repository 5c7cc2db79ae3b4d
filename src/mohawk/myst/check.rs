//! Finds what would stop the engine, or look or sound wrong, in the records of one of Myst's ages.
//!
//! See "What stops the game" in docs/riven-and-myst.md.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::hint::Hints;
use super::mjmp::Jump;
use super::pict;
use super::rlst::Areas;
use super::script::{EntryScript, ExitScript};
use super::view::Card;
use super::wdib::PictureHeader;
use super::{WINDOW_HEIGHT, WINDOW_WIDTH};
use crate::error::{ParseResult, Result};
use crate::mohawk::container::archive::Archive;
use crate::mohawk::container::key::{Key, Tag};
use crate::mohawk::problem::{ArchiveSet, Place, RecordProblem};
use crate::mohawk::record::Record;
use crate::mohawk::record::reference::{FieldReferences, Placing, Referenced};
use crate::warning::WarningKind;

/// The usual pointer has this id.
const POINTER: u16 = 100;
/// The engine compares this many bytes of two background sounds' names.
const COMPARED_NAME_BYTES: usize = 8;

/// The archives whose names start like this belong to no age for which a saved game lists zip cards.
const WITHOUT_ZIP_MODE: [&str; 8] =
    ["credits", "demo", "dunny", "intro", "making", "menu", "slides", "sneak"];

/// Returns the problems of an archive's records. In the original edition, unlike the Masterpiece
/// Edition, the whole screen has one palette.
pub fn problems(
    archive: &Archive,
    lowercase_name: &str,
    has_one_palette: bool,
) -> Result<Vec<RecordProblem>> {
    let lacks_zip_mode = WITHOUT_ZIP_MODE.iter().any(|start| lowercase_name.starts_with(start));
    let mut check = AgeCheck {
        archive: ArchiveSet(vec![archive]),
        has_one_palette,
        pictures: HashMap::new(),
        background_sounds: BTreeSet::new(),
        problems: Vec::new(),
    };
    let mut records = BTreeMap::new();
    check.check_type::<Card>(b"VIEW", &mut records)?;
    check.check_type::<Areas>(b"RLST", &mut records)?;
    check.check_type::<EntryScript>(b"INIT", &mut records)?;
    check.check_type::<ExitScript>(b"EXIT", &mut records)?;
    check.check_type::<Hints>(b"HINT", &mut records)?;
    check.check_type::<Jump>(b"MJMP", &mut records)?;
    for key in archive.keys_of(*b"VIEW") {
        if let Some(card) = check.archive.record::<Card>(key)? {
            check.check_card(key, &card, &records)?;
            if lacks_zip_mode && card.is_zip_destination() {
                let place = Place { record: Some(key), field: "flags" };
                check
                    .problems
                    .push(place.problem("has bit 0 set, but this age has no zip mode", &[]));
            }
        }
    }
    if archive.keys_of(*b"VIEW").next().is_some() {
        check.require_cursor(Place::ARCHIVE, POINTER);
    }
    check.check_background_names(archive);

    // Cards may share a record, whose problem is still only one.
    let mut seen = HashSet::new();
    check.problems.retain(|it| seen.insert((it.record, it.field.clone(), it.message.clone())));
    Ok(check.problems)
}

struct AgeCheck<'a> {
    archive: ArchiveSet<'a>,
    has_one_palette: bool,
    /// The pictures that have been looked up, by their ids. Missing and unreadable ones are `None`.
    pictures: HashMap<u16, Option<(Key, Rc<PictureHeader>)>>,
    background_sounds: BTreeSet<Key>,
    problems: Vec<RecordProblem>,
}

impl AgeCheck<'_> {
    /// Reports a reference for which the archive has no resource.
    fn require(&mut self, place: Place, referenced: Referenced) {
        let keys = referenced.keys();
        if let Some(&first) = keys.first()
            && !keys.iter().any(|&key| self.archive.contains(key))
        {
            self.problems.push(RecordProblem { causes: keys, ..place.missing(first) });
        }
    }

    fn require_cursor(&mut self, place: Place, id: u16) {
        self.require(place, Referenced::Cursor(id));
        self.require(place, Referenced::resource(b"CLRC", id));
    }

    /// Checks each record of a type by itself, and adds its references to `records`.
    fn check_type<R: Record>(
        &mut self,
        tag: &Tag,
        records: &mut BTreeMap<Key, FieldReferences>,
    ) -> Result<()> {
        for key in self.archive.0[0].keys_of(*tag) {
            let mut references = FieldReferences::default();
            if let Some(record) = self.archive.record::<R>(key)? {
                record.add_references(&mut references);
            }
            self.check_record(key, &references)?;
            records.insert(key, references);
        }
        Ok(())
    }

    /// Checks what does not depend on the card that a record is loaded with.
    fn check_record(&mut self, key: Key, references: &FieldReferences) -> Result<()> {
        for (field, message) in &references.flaws {
            self.problems.push(Place { record: Some(key), field }.problem(message, &[]));
        }
        for reference in &references.fields {
            let place = Place { record: Some(key), field: &reference.field };
            match reference.to {
                // The engine passes over a missing resource that it would only load ahead.
                Referenced::Preloaded { .. } => {}
                Referenced::Cursor(id) => self.require_cursor(place, id),
                other => self.require(place, other),
            }
            match reference.to {
                Referenced::MystPicture { id, placing: Some(placing) } => {
                    self.check_placing(place, id, placing)?
                }
                Referenced::MystSound { id, is_background: true } => {
                    let jump = self.archive.record::<Jump>(Key { tag: *b"MJMP", id })?;
                    let id = jump.map_or(id, |jump| jump.sound());
                    self.background_sounds.insert(Key { tag: *b"MSND", id });
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Checks a card's records against its areas and its background.
    fn check_card(
        &mut self,
        key: Key,
        card: &Card,
        records: &BTreeMap<Key, FieldReferences>,
    ) -> Result<()> {
        let list = card.areas();
        let area_count = self.archive.record::<Areas>(list)?.map(|areas| areas.count());
        let backgrounds = BTreeSet::from_iter(card.backgrounds().into_iter().map(|(_, id)| id));
        for record in card.loaded_records(key.id) {
            let Some(references) = records.get(&record) else {
                if &record.tag == b"HINT" {
                    self.problems.push(Place::whole(key).missing(record));
                }
                continue;
            };
            for reference in &references.fields {
                let place = Place { record: Some(record), field: &reference.field };
                match reference.to {
                    Referenced::Area(area)
                        if area_count.is_some_and(|count| usize::from(area) >= count) =>
                    {
                        let message =
                            format_args!("names area {area}, which is past the end of {list}");
                        self.problems.push(place.problem(message, &[list, key]));
                    }
                    Referenced::Background(placing) => {
                        for &id in &backgrounds {
                            self.check_placing(place, id, placing)?;
                        }
                    }
                    Referenced::MystPicture { id, placing: Some(_) } if self.has_one_palette => {
                        self.check_palette(place, id, key, &backgrounds)?;
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Returns the picture that an id means. A `PICT` comes before a `WDIB`.
    fn picture(&mut self, id: u16) -> Result<Option<(Key, Rc<PictureHeader>)>> {
        if let Some(known) = self.pictures.get(&id) {
            return Ok(known.clone());
        }
        let mut found = None;
        for key in [Key { tag: *b"PICT", id }, Key { tag: *b"WDIB", id }] {
            if let Some(stored) = self.archive.stored(key)? {
                found =
                    pict::header(&stored).ok_unless_system()?.map(|header| (key, header.into()));
                break;
            }
        }
        self.pictures.insert(id, found.clone());
        Ok(found)
    }

    /// Checks that the engine would stay inside the picture and the window as it copies the rows.
    fn check_placing(&mut self, place: Place, id: u16, placing: Placing) -> Result<()> {
        let Some((key, picture)) = self.picture(id)? else { return Ok(()) };
        let Placing { source: [source_left, source_top], area: [left, top, right, bottom] } =
            placing;
        let rows = (bottom - top).min(picture.height as i32);
        let is_in_window = (0..right.min(WINDOW_WIDTH as i32)).contains(&left)
            && top >= 0
            && rows > 0
            && bottom - rows < WINDOW_HEIGHT as i32;
        let is_in_picture = (0..=picture.width as i32).contains(&source_left)
            && (0..=picture.height as i32 - rows).contains(&source_top);
        let message = if !is_in_window {
            format!(
                "draws {key} into the box {left},{top} to {right},{bottom}, which is empty or not in the window"
            )
        } else if !is_in_picture {
            format!(
                "draws {rows} rows from {source_left},{source_top} of {key}, which is only {}x{}",
                picture.width, picture.height
            )
        } else {
            return Ok(());
        };
        self.problems.push(place.problem(message, &[key]));
        Ok(())
    }

    /// Checks that a picture which is drawn over a card has the palette of one of its backgrounds.
    fn check_palette(
        &mut self,
        place: Place,
        id: u16,
        card: Key,
        backgrounds: &BTreeSet<u16>,
    ) -> Result<()> {
        let Some((key, picture)) = self.picture(id)? else { return Ok(()) };
        let Some(colors) = &picture.screen_colors else { return Ok(()) };
        let mut causes = vec![key];
        for &background in backgrounds {
            match self.picture(background)? {
                Some((_, other)) if other.screen_colors.as_ref() == Some(colors) => return Ok(()),
                Some((other_key, other)) if other.screen_colors.is_some() => causes.push(other_key),
                _ => {}
            }
        }
        let Some(&background) = causes.get(1) else { return Ok(()) };
        causes.push(card);
        let message = format_args!(
            "draws {key} over {background}, whose palette differs, so the whole card changes colour"
        );
        self.problems
            .push(RecordProblem { kind: WarningKind::Palette, ..place.problem(message, &causes) });
        Ok(())
    }

    /// Reports each background sound that the engine would take for another, and so not start.
    fn check_background_names(&mut self, archive: &Archive) {
        let mut named = Vec::new();
        for &key in &self.background_sounds {
            if let Some(attributes) = archive.attributes(key) {
                named.push((attributes.name.unwrap_or_default(), key));
            }
        }
        named.sort();
        for (name, key) in &named {
            let start = &name[..name.len().min(COMPARED_NAME_BYTES)];
            let first = named.partition_point(|(other, _)| other[..] < *start);
            let mut alike = named[first..].iter().take_while(|(other, _)| other.starts_with(start));
            let Some((_, other)) = alike.find(|(_, other)| other != key) else { continue };
            let message = if name.is_empty() {
                "has no name, so as a background sound it never starts while another plays".into()
            } else {
                format!(
                    "has a name that starts like that of {other}, so as a background sound it never starts while that one plays"
                )
            };
            let problem = Place::whole(*key).problem(message, &[*other]);
            self.problems.push(RecordProblem { kind: WarningKind::Compatibility, ..problem });
        }
    }
}
