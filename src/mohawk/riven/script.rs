//! Converts the scripts of cards and hotspots.
//!
//! See "Riven scripts" in docs/formats.md.

use serde::{Deserialize, Serialize};

use super::opcodes::{CARD_LOAD, Event, Opcode, SWITCH};
use super::{arguments, name};
use crate::bytes::{Put, Reader};
use crate::error::{Result, ensure};
use crate::media::json::List;
use crate::mohawk::record::hazard::Hazard;
use crate::mohawk::record::reference::{FieldReferences, Referenced};
use crate::mohawk::record::{Field, Word, fields};

/// Switches can nest this deep, because each takes four of the 128 levels that saved JSON may have.
const MAX_DEPTH: usize = 28;

/// A switch runs the case with this value if no other matches.
const DEFAULT_CASE: u16 = 0xffff;

fields! {
    /// Lists the commands that run when an event occurs.
    pub struct Handler {
        event: Event,
        commands: List<Command>,
    }
}

/// Lists the commands of these handlers that the engine cannot run as they are.
pub fn hazards<'a>(handlers: impl Iterator<Item = &'a Handler>) -> Vec<Hazard> {
    let mut hazards = Vec::new();
    for handler in handlers {
        add_hazards(&handler.commands, &mut hazards);
    }
    hazards
}

fn add_hazards(commands: &[Command], hazards: &mut Vec<Hazard>) {
    for command in commands {
        match command {
            Command::Plain { command, args } => hazards.extend(arguments::hazard(command, args)),
            Command::Switch { cases, .. } => {
                for case in cases.iter() {
                    add_hazards(&case.commands, hazards);
                }
            }
        }
    }
}

/// Adds what the handlers in the JSON field `field` refer to.
pub fn add_references(field: &str, handlers: &[Handler], references: &mut FieldReferences) {
    for (n, handler) in handlers.iter().enumerate() {
        add_block_references(&format!("{field}[{n}]"), &handler.commands, references);
    }
}

fn add_block_references(parent: &str, commands: &[Command], references: &mut FieldReferences) {
    for (n, command) in commands.iter().enumerate() {
        let field = format!("{parent}.commands[{n}]");
        match command {
            Command::Plain { command, args } => {
                for (place, referenced) in arguments::references(command, args) {
                    references.add(format_args!("{field}.args[{place}]"), referenced);
                }
            }
            Command::Switch { variable, cases, .. } => {
                let variable = Referenced::Name { list: name::VARIABLES, number: variable.word() };
                references.add(format_args!("{field}.variable"), variable);
                for (place, case) in cases.iter().enumerate() {
                    let field = format!("{field}.cases[{place}]");
                    add_block_references(&field, &case.commands, references);
                }
            }
        }
    }
}

/// Returns whether every way through a card's `card_load` handler runs one of these opcodes.
pub fn loading_always_runs(handlers: &[Handler], opcodes: &[u16]) -> bool {
    match handlers.iter().find(|handler| handler.event.number() == CARD_LOAD) {
        Some(handler) => always_runs(&handler.commands, opcodes),
        None => false,
    }
}

fn always_runs(commands: &[Command], opcodes: &[u16]) -> bool {
    commands.iter().any(|command| match command {
        Command::Plain { command, .. } => opcodes.contains(&command.number()),
        Command::Switch { cases, .. } => {
            let has_default = cases.iter().any(|case| case.value.word() == DEFAULT_CASE);
            has_default && cases.iter().all(|case| always_runs(&case.commands, opcodes))
        }
    })
}

/// A command is an opcode with its arguments, or a switch on a variable's value.
#[derive(Serialize, Deserialize)]
#[serde(untagged, try_from = "Saved")]
pub enum Command {
    Plain { command: Opcode, args: List<Word> },
    Switch { command: Opcode, variable: Word, cases: List<Case> },
}

/// A case is one branch of a switch.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// The case runs if the variable has this value. 65535 marks the default case.
    value: Word,
    commands: List<Command>,
}

/// Holds a command of either kind as it is parsed from JSON. Parsing [`Command`] as an untagged
/// enum would hide which field is wrong.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Saved {
    command: Opcode,
    args: Option<List<Word>>,
    variable: Option<Word>,
    cases: Option<List<Case>>,
}

impl TryFrom<Saved> for Command {
    type Error = &'static str;

    fn try_from(Saved { command, args, variable, cases }: Saved) -> Result<Self, Self::Error> {
        match (command.number(), args, variable, cases) {
            (SWITCH, None, Some(variable), Some(cases)) => {
                Ok(Self::Switch { command, variable, cases })
            }
            (SWITCH, ..) => Err("a switch has `variable` and `cases`, and no `args`"),
            (_, args, None, None) => {
                Ok(Self::Plain { command, args: args.unwrap_or(List(Vec::new())) })
            }
            _ => Err("only a switch has `variable` and `cases`"),
        }
    }
}

impl Command {
    fn read_at(reader: &mut Reader, depth: usize) -> Result<Self> {
        let command = Opcode::read(reader)?;
        if command.number() != SWITCH {
            return Ok(Self::Plain { command, args: List::read(reader)? });
        }
        ensure!(depth < MAX_DEPTH, too_large, "switches lie over {MAX_DEPTH} deep");
        ensure!(reader.u16()? == 2, damaged, "a switch does not have two arguments");
        let variable = Word::read(reader)?;
        let cases = reader.counted(|reader| {
            let value = Word::read(reader)?;
            let commands = reader.counted(|reader| Self::read_at(reader, depth + 1))?;
            Ok(Case { value, commands: List(commands) })
        })?;
        Ok(Self::Switch { command, variable, cases: List(cases) })
    }
}

impl Field for Command {
    fn read(reader: &mut Reader) -> Result<Self> {
        Self::read_at(reader, 0)
    }

    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Plain { command, args } => {
                command.write(out);
                args.write(out);
            }
            Self::Switch { command, variable, cases } => {
                command.write(out);
                out.put_u16(2);
                variable.write(out);
                out.put_u16(cases.len() as u16);
                for Case { value, commands } in cases.iter() {
                    value.write(out);
                    commands.write(out);
                }
            }
        }
    }
}
