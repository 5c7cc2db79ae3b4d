//! Checks a command's number and its count of arguments, which the engine takes on trust.
//!
//! See "Riven scripts" in docs/formats.md.

use super::opcodes::Opcode;
use crate::mohawk::record::Word;
use crate::mohawk::record::hazard::Hazard;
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
