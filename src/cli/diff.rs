//! `relicfs diff`.

use serde_json::json;

use super::Ending;
use super::arguments::SourceArguments;
use super::output::{say, say_json};
use crate::error::Result;
use crate::text::plain;
use crate::tree::Options;
use crate::tree::batch::Difference;

/// List the paths whose stored data differs from the original's
#[derive(clap::Args)]
pub struct Diff {
    #[command(flatten)]
    source: SourceArguments,

    /// Print JSON, which also says whether each was changed, added or removed
    #[arg(long)]
    json: bool,
}

impl Diff {
    pub fn run(self) -> Result<Ending> {
        let (differences, errors) = self.source.open(Options::default())?.differences();
        if self.json {
            let row = |Difference { path, change }: &Difference| json!({"path": path.to_string_lossy(), "change": change});
            say_json(&differences.iter().map(row).collect::<Vec<_>>())?;
        } else {
            differences.iter().try_for_each(|difference| say(plain(&difference.path)))?;
        }
        Ok(Ending::after(&errors))
    }
}
