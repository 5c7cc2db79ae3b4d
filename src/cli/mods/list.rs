//! Implements `relicfs mod list`.

use clap::Args;
use serde_json::json;

use crate::cli::exit::Exit;
use crate::cli::output::{complain, say, say_json};
use crate::cli::source::SourceArgs;
use crate::error::Result;
use crate::media::TextEncoding;
use crate::ops::mods::{Command, InstalledMods, ListedMod};
use crate::text::escaped;
use crate::tree::Options;

/// List the mods that a game has, and say whether each is whole
#[derive(Args)]
pub struct ListArgs {
    #[command(flatten)]
    source: SourceArgs,

    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

impl ListArgs {
    pub fn run(self) -> Result<Exit> {
        let source = self.source.with_encoding(Some(TextEncoding::default()));
        let source = source.open_for_mod(Options::default())?;
        let mods = InstalledMods::read(&source, false)?.list();
        if self.json {
            let mut list = Vec::new();
            for listed in &mods {
                list.push(json!({
                    "name": escaped(&listed.release.name),
                    "version": listed.release.version.as_ref().map(escaped),
                    "whole": listed.is_whole(),
                    "unfinished": listed.unfinished,
                }));
            }
            say_json(&list)?;
            return Ok(Exit::Done);
        }
        if mods.is_empty() {
            complain("no mod is installed");
        }
        for listed in &mods {
            say(format_args!("{}: {}", listed.release, describe(listed)))?;
        }
        Ok(Exit::Done)
    }
}

fn describe(listed: &ListedMod) -> &'static str {
    match listed.unfinished {
        Some(Command::Install) => "its installation was cut short; install it again",
        Some(Command::Remove) => "its removal was cut short; remove it again",
        None if listed.is_whole() => "whole",
        None => "only partly installed",
    }
}
