//! Converts Myst's scripts: those of areas, and the `INIT` and `EXIT` records of cards.
//!
//! See "Myst records" in docs/formats.md.

use super::arguments;
use super::fields::{List, Word};
use super::opcodes::Opcode;
use crate::mohawk::record::reference::{FieldReferences, Referenced};
use crate::mohawk::record::{Record, fields};

fields! {
    /// One command of an area's script.
    pub struct Command {
        pub command: Opcode,
        variable: Word,
        args: List<Word>,
    }

    /// An `INIT` record has the commands that run when a card is entered.
    pub struct EntryScript {
        commands: List<EntryCommand>,
    }

    pub struct EntryCommand {
        /// The command runs as if this area had it. Areas count from 0 in the card's `RLST`.
        area: Word,
        command: Opcode,
        variable: Word,
        args: List<Word>,
    }

    /// An `EXIT` record has the commands that run when a card is left.
    pub struct ExitScript {
        commands: List<ExitCommand>,
    }

    pub struct ExitCommand {
        area: Word,
        command: Opcode,
        variable: Word,
        args: List<Word>,
        /// This is usually 1.
        unknown: Word,
    }
}

/// Adds what the script in the JSON field `field` refers to.
pub fn add_references(field: &str, script: &[Command], references: &mut FieldReferences) {
    for (n, Command { command, args, .. }) in script.iter().enumerate() {
        arguments::add_references(&format!("{field}[{n}]"), command, args, references);
    }
}

impl Record for EntryScript {
    const HAS_REFERENCES: bool = true;
    const WAS_SHOWN_AS_BIN: bool = true;

    fn add_references(&self, references: &mut FieldReferences) {
        for (n, EntryCommand { area, command, args, .. }) in self.commands.iter().enumerate() {
            references.add(format_args!("commands[{n}].area"), Referenced::Area(area.get()));
            arguments::add_references(&format!("commands[{n}]"), command, args, references);
        }
    }
}

impl Record for ExitScript {
    const HAS_REFERENCES: bool = true;
    const WAS_SHOWN_AS_BIN: bool = true;

    fn add_references(&self, references: &mut FieldReferences) {
        for (n, ExitCommand { area, command, args, .. }) in self.commands.iter().enumerate() {
            references.add(format_args!("commands[{n}].area"), Referenced::Area(area.get()));
            arguments::add_references(&format!("commands[{n}]"), command, args, references);
        }
    }
}
