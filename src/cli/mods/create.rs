//! Implements `relicfs mod create`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::report::{common_json, title};
use crate::cli::exit::Exit;
use crate::cli::output::{announce, complain, say_json};
use crate::cli::source::{SourceArgs, warn_if_overlay_is_missing};
use crate::error::Result;
use crate::media::TextEncoding;
use crate::ops::mods::{self, Details};
use crate::text::{counted, escaped};
use crate::tree::Options;
use crate::tree::transaction::Outcome;
use crate::warning::WarningKind;

/// Write all that `diff` lists as a mod
///
/// Over an existing mod, it drops the edits that you have withdrawn, and leaves other files, such as
/// a README, alone.
#[derive(Args)]
pub struct CreateArgs {
    #[command(flatten)]
    source: SourceArgs,

    /// A name that ends in .zip, or a folder
    #[arg(value_name = "MOD")]
    path: PathBuf,

    /// The name that players see [default: unchanged, if MOD exists]
    #[arg(long)]
    name: Option<String>,

    /// The mod's version, in any form [default: unchanged, if MOD exists]
    #[arg(long)]
    version: Option<String>,

    /// What the mod does [default: unchanged, if MOD exists]
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,

    /// The encoding of the game's text [default: unchanged if MOD exists, or else Mac Roman]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<TextEncoding>,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl CreateArgs {
    pub fn run(self) -> Result<Exit> {
        let encoding = match self.encoding {
            Some(encoding) => Some(encoding),
            None => mods::existing_manifest(&self.path)?.map(|it| it.encoding),
        };
        let source = self.source.with_encoding(encoding).open_for_mod(Options::default())?;
        let Self { name, version, description, .. } = self;
        let created = mods::create(&source, &self.path, Details { name, version, description })?;
        let manifest = &created.manifest;
        if manifest.originals.is_empty() {
            source.context().journal().warn(
                &self.path,
                WarningKind::LeftOut,
                "no file differs from the originals",
            );
            warn_if_overlay_is_missing(&source);
        }
        if self.json {
            let mut report = common_json(manifest, &source, &Outcome::default());
            report["files"] = json!(Vec::from_iter(manifest.saved_paths()));
            report["removals"] = json!(manifest.removals);
            report["withdrawn"] = json!(created.withdrawn);
            report["kept"] = json!(Vec::from_iter(created.kept.iter().map(escaped)));
            say_json(&report)?;
            return Ok(Exit::Done);
        }
        for path in &created.withdrawn {
            announce(format_args!("withdrew {}", escaped(path)));
        }
        if let Some(kept) = &created.kept {
            complain(format_args!("the mod's earlier files are kept in {}", escaped(kept)));
        }
        let changes = counted(manifest.originals.len(), "change");
        announce(format_args!("wrote {} to {}: {changes}", title(manifest), escaped(&self.path)));
        Ok(Exit::Done)
    }
}
