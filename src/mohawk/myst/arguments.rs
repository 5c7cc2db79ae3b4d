//! Says what the arguments of Myst's commands refer to, and how many the engine reads.

use super::fields::Word;
use super::opcodes::{Opcode, goes_by_variable};
use super::sound_block::SoundBlock;
use crate::bytes::Reader;
use crate::mohawk::record::Field;
use crate::mohawk::record::reference::{FieldReferences, Placing, Referenced};
use crate::text::counted;

/// As an area's number, this means the area that has the script. As a transition, it means none.
const NONE: u16 = 0xffff;
const LAST_TRANSITION: u16 = 11;
const LAST_AGE: u16 = 10;

/// Says what one argument is.
#[derive(Clone, Copy)]
enum Meaning {
    Card,
    Sound,
    /// A sound, or 0 for none.
    OptionalSound,
    /// A picture that covers the card.
    Picture,
    /// A picture, whose source box and place are the next six arguments.
    PlacedPicture,
    Cursor,
    Area,
    Transition,
    Age,
    Other,
}

/// Returns what each argument that the engine reads is.
fn meanings(command: &Opcode, args: &[Word]) -> Vec<Meaning> {
    use Meaning::*;
    // Some commands have a count, which that many arguments follow.
    let with_count = |start: &[Meaning], counted: Meaning| {
        let count = args.get(start.len()).map_or(0, |count| count.get());
        // One more than there are shows that some are missing.
        let count = usize::from(count).min(args.len());
        [start, &[Other], &vec![counted; count]].concat()
    };
    match command.name().unwrap_or_default() {
        _ if goes_by_variable(command) => vec![Card; args.len()],
        "set" | "draw_state" | "wait" | "show_buffer" => vec![Other],
        "go_card" | "go_and_remember" => vec![Card, Transition],
        "go_back" => vec![Transition],
        "go_with_wipes" => with_count(&[Card], Other),
        "go_with_sound" => with_count(&[Card, OptionalSound, Other], Other),
        "sound_and_wipes" => with_count(&[OptionalSound, Other], Other),
        "areas_on" | "areas_off" | "areas_toggle" => with_count(&[], Area),
        "sound" | "sound_wait" => vec![Sound],
        "sound_by_variable" => vec![OptionalSound; args.len()],
        "show_image" | "draw_to_buffer" => [&[PlacedPicture][..], &[Other; 6]].concat(),
        "flash_and_go" => vec![Picture, Card, Transition],
        "cursor" => vec![Cursor],
        // The last sound lies in the other age's archive.
        "go_age" => vec![Age, OptionalSound, Other],
        _ => Vec::new(),
    }
}

/// Returns where `show_image` draws. Its arguments are the picture, a source box, and an x and a y.
fn placing(args: &[Word]) -> Placing {
    let [left, top, right, bottom, x, y] =
        [1, 2, 3, 4, 5, 6].map(|n| i32::from(args[n].get() as i16));
    let (x, y) = if x == -1 || y == -1 { (0, 0) } else { (x, y) };
    Placing { source: [left, top], area: [x, y, x + right - left, y + bottom - top] }
}

/// Adds what the command in the JSON field `field` refers to.
pub fn add_references(
    field: &str,
    command: &Opcode,
    args: &[Word],
    references: &mut FieldReferences,
) {
    if command.name() == Some("background") {
        return add_background(&format!("{field}.args"), args, references);
    }
    let meanings = meanings(command, args);
    if args.len() < meanings.len() {
        let name = command.name().unwrap_or_default();
        let given = counted(args.len(), "argument");
        return references.add_flaw(
            format_args!("{field}.args"),
            format_args!("has {given}, which is too few for `{name}`"),
        );
    }
    for (place, meaning) in meanings.into_iter().enumerate() {
        let field = format!("{field}.args[{place}]");
        let id = args[place].get();
        let referenced = match meaning {
            Meaning::Card => Referenced::resource(b"VIEW", id),
            Meaning::OptionalSound if id == 0 => continue,
            Meaning::Sound | Meaning::OptionalSound => {
                Referenced::MystSound { id, is_background: false }
            }
            Meaning::Picture => Referenced::MystPicture { id, placing: None },
            Meaning::PlacedPicture => Referenced::MystPicture { id, placing: Some(placing(args)) },
            Meaning::Cursor if id != 0 => Referenced::Cursor(id),
            Meaning::Area if id != NONE => Referenced::Area(id),
            Meaning::Transition if id > LAST_TRANSITION && id != NONE => {
                references
                    .add_flaw(field, format_args!("names transition {id}, which the engine lacks"));
                continue;
            }
            Meaning::Age if id > LAST_AGE => {
                references.add_flaw(field, format_args!("names age {id}, which the game lacks"));
                continue;
            }
            _ => continue,
        };
        references.add(field, referenced);
    }
}

/// Adds the sounds of a `background` command, whose arguments are the words of a sound block.
fn add_background(field: &str, args: &[Word], references: &mut FieldReferences) {
    let bytes = Vec::from_iter(args.iter().flat_map(|word| word.get().to_le_bytes()));
    let Ok(block) = SoundBlock::read(&mut Reader::new(&bytes)) else {
        return references.add_flaw(field, "is no whole sound block");
    };
    for (_, id) in block.sounds() {
        references.add(field, Referenced::MystSound { id, is_background: true });
    }
}
