//! Finds what would stop the engine in the records of one of Riven's archives.
//!
//! See "What stops the game" in docs/riven-and-myst.md.

use std::collections::{BTreeSet, HashMap};

use super::card_records::{CARD_TAGS, CardRecords};
use super::name::{self, Names};
use super::rmap::Codes;
use super::sfxe::Ripples;
use super::{VIEW_HEIGHT, VIEW_WIDTH, variables};
use crate::error::{ParseResult, Result};
use crate::mohawk::container::key::{Key, Tag};
use crate::mohawk::movie::tracks::MovieHeaders;
use crate::mohawk::picture::bitmap::{Bitmap, ColorMode};
use crate::mohawk::problem::{ArchiveSet, Place, RecordProblem};
use crate::mohawk::record::reference::Referenced;
use crate::text::counted;

const CODES: Key = Key { tag: *b"RMAP", id: 1 };
/// The game starts on this card of stack `a`.
const FIRST_CARD: Key = Key { tag: *b"CARD", id: 1 };
/// The engine looks up this code in stack `a` at every frame.
const MENU_CODE: u32 = 0x1f04;
const STACK_LETTERS: &str = "abgjoprt";

/// Returns the problems of the records in the first archive of `stack`, whose letter is `letter`.
/// `other_stack` gives the archives of the stack that has a letter.
pub fn problems<'a>(
    stack: &ArchiveSet<'a>,
    letter: Option<char>,
    other_stack: &dyn Fn(char) -> ArchiveSet<'a>,
) -> Result<Vec<RecordProblem>> {
    let own = stack.0[0];
    let mut cards = BTreeSet::new();
    for tag in CARD_TAGS {
        cards.extend(own.keys_of(tag).map(|key| key.id));
    }
    let mut check = StackCheck::new(stack, other_stack)?;
    if own.keys_of(*b"CARD").next().is_some() {
        check.check_stack(letter);
    }
    for id in cards {
        check.check_card(&CardRecords::read(stack, id)?)?;
    }
    for key in own.keys_of(*b"SFXE") {
        if let Some(ripples) = stack.record::<Ripples>(key)? {
            for (field, message) in ripples.problems() {
                check
                    .problems
                    .push(Place { record: Some(key), field: &field }.problem(message, &[]));
            }
        }
    }
    // Another archive of the stack answers for the records that it holds.
    let is_own = |key: Key| own.resources.contains_key(&key);
    check.problems.retain(|problem| problem.record.is_none_or(is_own));
    Ok(check.problems)
}

struct StackCheck<'a, 'b> {
    stack: &'b ArchiveSet<'a>,
    other_stack: &'b dyn Fn(char) -> ArchiveSet<'a>,
    /// The stack's lists of names that can be read, by their ids.
    names: HashMap<u16, Names>,
    codes: Option<Codes>,
    problems: Vec<RecordProblem>,
}

fn names_key(id: u16) -> Key {
    Key { tag: *b"NAME", id }
}

impl<'a, 'b> StackCheck<'a, 'b> {
    fn new(
        stack: &'b ArchiveSet<'a>,
        other_stack: &'b dyn Fn(char) -> ArchiveSet<'a>,
    ) -> Result<Self> {
        let mut names = HashMap::new();
        for id in name::LISTS {
            if let Some(list) = stack.record(names_key(id))? {
                names.insert(id, list);
            }
        }
        Ok(Self { stack, other_stack, names, codes: stack.record(CODES)?, problems: Vec::new() })
    }

    /// Checks for what the engine loads when it enters the stack.
    fn check_stack(&mut self, letter: Option<char>) {
        for id in name::LISTS {
            self.require(Place::ARCHIVE, names_key(id));
        }
        self.require(Place::ARCHIVE, CODES);
        if letter == Some('a') {
            self.require(Place::ARCHIVE, FIRST_CARD);
            if self.codes.as_ref().is_some_and(|codes| !codes.contains(MENU_CODE)) {
                let message = format_args!("lacks the code {MENU_CODE}, which the engine looks up");
                self.problems
                    .push(Place { record: Some(CODES), field: "codes" }.problem(message, &[]));
            }
        }
    }

    /// Reports a resource that the stack lacks.
    fn require(&mut self, place: Place, key: Key) {
        if !self.stack.contains(key) {
            self.problems.push(place.missing(key));
        }
    }

    fn check_card(&mut self, card: &CardRecords) -> Result<()> {
        if self.stack.contains(card.key(b"CARD")) {
            self.check_entering(card);
        }
        for &key in &card.damaged {
            self.problems.push(Place::whole(key).problem("is damaged", &[]));
        }
        for (key, reference) in &card.references {
            let place = Place { record: Some(*key), field: &reference.field };
            for named in reference.to.keys() {
                self.require(place, named);
            }
            match reference.to {
                Referenced::Picture { id, left, top } => {
                    self.check_picture(place, id, left, top)?
                }
                Referenced::Movie { id, left, top } => self.check_movie(place, id, left, top)?,
                Referenced::Entry { list, number } => self.check_entry(place, card, list, number),
                Referenced::Name { list, number } => self.check_name(place, list, number),
                Referenced::Channel(channel) => self.check_channel(place, card, channel),
                Referenced::CardOfStack { stack, code } => self.check_link(place, stack, code)?,
                Referenced::Transition(kind) if !matches!(kind, 0..=3 | 12..=17) => {
                    let message = format_args!("names transition {kind}, which the engine lacks");
                    self.problems.push(place.problem(message, &[]));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Checks for what the engine needs of every card, whatever its scripts say.
    fn check_entering(&mut self, card: &CardRecords) {
        let key = card.key(b"CARD");
        for tag in CARD_TAGS {
            self.require(Place::whole(key), card.key(&tag));
        }
        if self.codes.as_ref().is_some_and(|codes| usize::from(key.id) >= codes.count()) {
            let message = format_args!("needs a code at `codes[{}]` of {CODES}", key.id);
            self.problems.push(Place::whole(key).problem(message, &[CODES]));
        }
        for tag in card.lists_without_default() {
            let message = "has no entry with `index` 1, and the card's `card_load` does not \
                           always choose another";
            self.problems.push(Place::whole(card.key(&tag)).problem(message, &[key]));
        }
    }

    fn check_entry(&mut self, place: Place, card: &CardRecords, list: Tag, number: u16) {
        if card.lacks_entry(list, number) {
            let list = card.key(&list);
            let field = if &list.tag == b"HSPT" { "id" } else { "index" };
            let message = format_args!("names `{field}` {number}, which no entry of {list} has");
            self.problems.push(place.problem(message, &[list]));
        }
    }

    fn check_channel(&mut self, place: Place, card: &CardRecords, channel: u16) {
        if card.lacks_channel(channel) {
            let message = format_args!(
                "plays channel {channel}, into which no `use_movie` of the card loads a movie"
            );
            let causes = [b"MLST", b"CARD", b"HSPT"].map(|tag| card.key(tag));
            self.problems.push(place.problem(message, &causes));
        }
    }

    fn check_name(&mut self, place: Place, list: u16, number: u16) {
        let Some(names) = self.names.get(&list) else { return };
        let key = names_key(list);
        let message = match names.get(number) {
            None => format!("names string {number}, which is past the end of {key}"),
            Some(name) if list == name::VARIABLES && !variables::is_known(name) => format!(
                "names variable {number} of {key}, `{}`, which the retail game does not have",
                name.escape_ascii()
            ),
            Some(name) if list == name::STACKS && letter_of_stack(name).is_none() => format!(
                "names stack {number} of {key}, `{}`, which the game does not have",
                name.escape_ascii()
            ),
            Some(_) => return,
        };
        self.problems.push(place.problem(message, &[key]));
    }

    /// Checks that another stack has a card with this code, if that stack is there.
    fn check_link(&mut self, place: Place, stack: u16, code: u32) -> Result<()> {
        let name = self.names.get(&name::STACKS).and_then(|names| names.get(stack));
        let Some(letter) = name.and_then(letter_of_stack) else { return Ok(()) };
        let other = (self.other_stack)(letter);
        let Some(codes) = other.record::<Codes>(CODES)? else { return Ok(()) };
        let card = codes.card_with(code).map(|id| Key { tag: *b"CARD", id });
        if !card.is_some_and(|card| other.contains(card)) {
            let message =
                format_args!("names the code {code}, which no card of stack {letter} has");
            let mut causes = vec![CODES, names_key(name::STACKS)];
            causes.extend(card);
            self.problems.push(place.problem(message, &causes));
        }
        Ok(())
    }

    fn check_picture(&mut self, place: Place, id: u16, left: u16, top: u16) -> Result<()> {
        let key = Key { tag: *b"tBMP", id };
        let Some(stored) = self.stack.stored(key)? else { return Ok(()) };
        let Some(bitmap) = Bitmap::read(&stored).ok_unless_system()? else {
            self.problems
                .push(place.problem(format_args!("draws {key}, which is damaged"), &[key]));
            return Ok(());
        };
        let height = bitmap.layout().picture_info().height;
        // The engine cuts a picture at the right edge, but not at the bottom.
        let message = if bitmap.layout().color_mode() == ColorMode::SharedPalette {
            format!("draws {key}, which has no palette of its own")
        } else if usize::from(left) > VIEW_WIDTH {
            format!("draws {key} at `left` {left}, outside the view's {VIEW_WIDTH} columns")
        } else if usize::from(top) + height > VIEW_HEIGHT {
            let rows = counted(height, "row");
            format!("draws the {rows} of {key} at `top` {top}, past the view's {VIEW_HEIGHT} rows")
        } else {
            return Ok(());
        };
        self.problems.push(place.problem(message, &[key]));
        Ok(())
    }

    fn check_movie(&mut self, place: Place, id: u16, left: u16, top: u16) -> Result<()> {
        let key = Key { tag: *b"tMOV", id };
        let Some(stored) = self.stack.stored(key)? else { return Ok(()) };
        let Some((width, height)) = MovieHeaders::read(&stored)?.size_on_screen()? else {
            return Ok(());
        };
        if usize::from(left) + width > VIEW_WIDTH || usize::from(top) + height > VIEW_HEIGHT {
            let message = format_args!(
                "shows {key}, of {width}x{height}, at `left` {left} and `top` {top}, past the edge \
                 of the {VIEW_WIDTH}x{VIEW_HEIGHT} view"
            );
            self.problems.push(place.problem(message, &[key]));
        }
        Ok(())
    }
}

/// Returns the letter of the stack that scripts call by this name, such as `b` for `bspit`.
fn letter_of_stack(name: &[u8]) -> Option<char> {
    let name = String::from_utf8_lossy(name).to_ascii_lowercase();
    STACK_LETTERS.chars().find(|letter| name == format!("{letter}spit"))
}
