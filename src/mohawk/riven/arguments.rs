//! Says what a command's arguments mean, and checks their count, which the engine takes on trust.
//!
//! See "Riven scripts" in docs/formats.md.

use super::name;
use super::opcodes::Opcode;
use crate::mohawk::record::Word;
use crate::mohawk::record::hazard::Hazard;
use crate::mohawk::record::reference::Referenced;
use crate::text::counted;

/// The engine's table of commands ends with this one.
const LAST_OPCODE: u16 = 47;

/// Returns what is wrong with a command, if anything is.
pub fn hazard(command: &Opcode, args: &[Word]) -> Option<Hazard> {
    let number = command.number();
    let given = args.len();
    let Some(name) = command.name() else {
        let problem = format!("Riven has no command {number}");
        let remedy = "use a command's name, such as go_card";
        return Some(if number > LAST_OPCODE {
            Hazard::Crashes(format!("{problem}, and would crash on it; {remedy}"))
        } else {
            Hazard::Misbehaves(format!("{problem}, so it does nothing; {remedy}"))
        });
    };
    let arg = |index: usize| args.get(index).map_or(0, |word| word.0 as usize);
    // The engine reads `needed` arguments, and the game's own scripts give `usual`.
    let (needed, usual) = match number {
        1 if (1..=5).contains(&given) => return None,
        1 => (1, 9),
        3 => (6 + 4 * arg(0), 6 + 4 * arg(0)),
        17 => (2 + arg(1), 2 + arg(1)),
        18 if given <= 1 => (1, 1),
        18 => (5, 5),
        19..=21 | 29 | 36 | 37 | 45 => (0, 0),
        2 | 9 | 10 | 12 | 13 | 28 | 31..=34 | 39..=41 | 43 | 44 => (1, 1),
        14 | 46 => (1, 2),
        7 | 24 => (2, 2),
        4 | 27 => (3, 3),
        38 => (5, 5),
        // The game does not use the others, so their arguments are not known.
        _ => return None,
    };
    if given == usual {
        return None;
    }
    let problem = format!("`{name}` takes {}, but has {given}", counted(usual, "argument"));
    Some(if given < needed {
        Hazard::Crashes(format!("{problem}, which would crash the game; complete its `args`"))
    } else {
        Hazard::Misbehaves(format!("{problem}; check its `args`"))
    })
}

/// Returns what a command's arguments refer to, each with its place among them.
pub fn references(command: &Opcode, args: &[Word]) -> Vec<(usize, Referenced)> {
    let Some(command) = command.name() else { return Vec::new() };
    let Some(first) = args.first().map(|word| word.word()) else { return Vec::new() };
    let arg = |place: usize| args.get(place).map_or(0, |word| word.word());
    let entry = |list: &[u8; 4]| Referenced::Entry { list: *list, number: first };
    let referenced = match command {
        "show_image" if args.len() < 5 => Referenced::Picture { id: first, left: 0, top: 0 },
        "show_image" => Referenced::Picture { id: first, left: arg(1), top: arg(2) },
        "go_card" => Referenced::resource(b"CARD", first),
        "sound" => Referenced::resource(b"tWAV", first),
        "set" | "add" => Referenced::Name { list: name::VARIABLES, number: first },
        "external" => Referenced::Name { list: name::EXTERNAL_COMMANDS, number: first },
        "transition" => Referenced::Transition(first),
        "movie_play" | "movie_play_wait" => Referenced::Channel(first),
        "hotspot_on" | "hotspot_off" => entry(b"HSPT"),
        "use_picture" => entry(b"PLST"),
        "use_ambience" => entry(b"SLST"),
        "use_movie" | "use_movie_play" => entry(b"MLST"),
        "use_hotspot_switch" => entry(b"BLST"),
        "use_water" => entry(b"FLST"),
        "ambience_inline" => {
            let places = (1..args.len()).take(first.into());
            return places
                .map(|place| (place, Referenced::resource(b"tWAV", arg(place))))
                .collect();
        }
        "go_stack" => {
            let code = u32::from(arg(1)) << 16 | u32::from(arg(2));
            let stack = Referenced::Name { list: name::STACKS, number: first };
            return vec![(0, stack), (2, Referenced::CardOfStack { stack: first, code })];
        }
        // Its last two arguments are a command that runs later, and that one's only argument.
        "at_movie_time" if args.len() >= 5 => {
            let later = references(&Opcode::new(arg(3)), &args[4..5]);
            return later.into_iter().map(|(_, referenced)| (4, referenced)).collect();
        }
        _ => return Vec::new(),
    };
    vec![(0, referenced)]
}
