//! Implements `relicfs mod create`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use super::report::common_json;
use crate::cli::arguments::is_related;
use crate::cli::exit::Exit;
use crate::cli::output::{announce, complain, say_json};
use crate::cli::source::{SourceArgs, warn_if_overlay_is_missing};
use crate::error::Result;
use crate::media::TextEncoding;
use crate::ops::mods::{self, CreateRequest};
use crate::text::{counted, escaped};
use crate::tree::paths::missing;
use crate::tree::transaction::Outcome;
use crate::tree::{Location, Options, Source};
use crate::warning::WarningKind;

/// Write all that `diff` lists as a mod
///
/// It leaves out what other installed mods have changed. Over an existing mod, it drops the edits that you have withdrawn, and leaves other files, such as
/// a README, alone.
#[derive(Args)]
pub struct CreateArgs {
    #[command(flatten)]
    source: SourceArgs,

    /// A name that ends in .zip, or a folder
    #[arg(value_name = "MOD")]
    path: PathBuf,

    /// Take only what lies at or under these, with its hot spots and colours [default: everything]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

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

    /// Replace an existing mod even if the new one has no changes
    #[arg(long)]
    force: bool,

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
        let (source, paths) = self.source.with_paths(&self.paths)?;
        let options = Options { sheets: true, ..Options::default() };
        let source = source.with_encoding(encoding).open_for_mod(options)?;
        for path in &paths {
            if !exists_or_existed(&source, path)? {
                return Err(missing(&source, path));
            }
        }
        let is_wanted =
            &|path: &Path| paths.is_empty() || paths.iter().any(|it| is_related(it, path));
        let Self { name, version, description, force, .. } = self;
        let request = CreateRequest { name, version, description, is_wanted, force };
        let created = mods::create(&source, &self.path, request)?;
        let manifest = &created.manifest;
        let release = manifest.release(String::new());
        if manifest.originals.is_empty() {
            source.context().journal().warn(
                &self.path,
                WarningKind::LeftOut,
                "no file differs from the originals",
            );
            warn_if_overlay_is_missing(&source);
        }
        if self.json {
            let mut report = common_json(
                &release,
                manifest.description.as_deref(),
                &source,
                &Outcome::default(),
            );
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
        announce(format_args!("wrote {release} to {}: {changes}", escaped(&self.path)));
        Ok(Exit::Done)
    }
}

/// Returns whether the game has a path, or had it before an edit removed it.
fn exists_or_existed(source: &Source, path: &Path) -> Result<bool> {
    if source.exists(path)? {
        return Ok(true);
    }
    let Location::Inside(container, inner) = source.locate(path)? else { return Ok(false) };
    match container.original()? {
        Some(original) => Ok(original.view.find(inner)?.is_some()),
        None => Ok(false),
    }
}
