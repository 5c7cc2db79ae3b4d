//! Implements `relicfs build`.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::arguments::{OverlayArgs, StrictArgs};
use super::exit::Exit;
use super::output::{announce, complain, percent_progress};
use super::source::SourceArgs;
use super::warnings::print_warnings;
use crate::error::Result;
use crate::media::TextEncoding;
use crate::ops::{self, BuildProgress, GameRecord};
use crate::text::{counted, escaped};
use crate::tree::Options;

/// Write a whole game, with its edits, into a new folder that an emulator can run
///
/// Every file is written but backups. From a tree that `extract --complete` wrote, each archive and
/// movie is made from its folder, and compared with its recorded digest. A folder NAME.MHK with no
/// record becomes a new archive.
#[derive(clap::Args)]
pub struct BuildArgs {
    /// A game's folder, a disc image, or a complete tree
    from: PathBuf,

    /// A folder that is new or empty, unless you give --update
    out: PathBuf,

    /// Bring OUT up to date: replace the archives and movies that differ, add missing files, and touch nothing else
    #[arg(long)]
    update: bool,

    #[command(flatten)]
    overlay: OverlayArgs,

    /// The encoding of the text in new archives [default: the tree's, or Mac Roman]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<TextEncoding>,

    #[command(flatten)]
    strict: StrictArgs,
}

impl BuildArgs {
    pub fn run(self) -> Result<Exit> {
        let recorded = GameRecord::read(&self.from)?.map(|record| record.encoding);
        let source =
            SourceArgs::new(self.from, self.overlay).with_encoding(self.encoding.or(recorded));
        let source =
            source.open_for_build(Options { strict: self.strict.strict, ..Options::default() })?;
        let build = ops::Build::new(&source, &self.out, self.update)?;

        let bar = percent_progress(build.work());
        let failures = AtomicUsize::new(0);
        let report = |progress: BuildProgress| match progress {
            BuildProgress::Advanced(bytes) => bar.inc(bytes),
            BuildProgress::Rebuilt(path, matches) => {
                let result = match matches {
                    Some(true) => "matches its digest",
                    Some(false) => "edited",
                    None => "new",
                };
                bar.suspend(|| announce(format_args!("{}: {result}", escaped(path))));
            }
            BuildProgress::Kept(path, kept) => {
                let [path, kept] = [path, kept].map(escaped);
                bar.suspend(|| {
                    complain(format_args!("{path} had edits of its own, and is kept as {kept}"))
                });
            }
            BuildProgress::Failed(error) => {
                failures.fetch_add(1, Ordering::Relaxed);
                bar.suspend(|| complain(error));
            }
        };
        let warnings = build.write(report)?;
        drop(bar);
        print_warnings(&warnings);

        let failures = failures.into_inner();
        let out = escaped(&self.out);
        if failures > 0 {
            complain(format_args!("{}, so {out} lacks some files", counted(failures, "error")));
            return Ok(Exit::Failed);
        }
        match build.written_count() {
            0 if self.update => announce(format_args!("{out} is up to date")),
            count => announce(format_args!("wrote {} to {out}", counted(count, "file"))),
        }
        Ok(Exit::Done)
    }
}
