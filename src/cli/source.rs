//! Opens the game that a command is given.

use std::path::{Path, PathBuf};

use clap::Args;

use super::arguments::OverlayArgs;
use super::{mounted_paths, remembered};
use crate::error::{Error, Result};
use crate::media::TextEncoding;
use crate::ops;
use crate::text::escaped;
use crate::tree::pending::recovery;
use crate::tree::{Options, Source};
use crate::views;

/// The arguments that name a source.
#[derive(Args, Clone)]
pub struct SourceArgs {
    /// A game's folder, a disc image, an archive, a movie, or a mount point of one of those
    source: PathBuf,

    #[command(flatten)]
    overlay: OverlayArgs,

    #[arg(skip)]
    will_write: bool,

    #[arg(skip)]
    encoding: Option<TextEncoding>,

    #[arg(skip)]
    takes_encoding: bool,
}

impl SourceArgs {
    pub fn new(source: PathBuf, overlay: OverlayArgs) -> Self {
        Self { source, overlay, will_write: false, encoding: None, takes_encoding: false }
    }

    /// Says whether the command changes the game, so that saves which wait must be committed first.
    pub fn writing(&self, will_write: bool) -> Self {
        Self { will_write, ..self.clone() }
    }

    /// Sets the encoding of the game's text. With `None`, it is a mount's or else the default.
    pub fn with_encoding(&self, encoding: Option<TextEncoding>) -> Self {
        Self { encoding, takes_encoding: true, ..self.clone() }
    }

    /// Turns the paths that were typed into paths of the tree. If the source is itself a file or a
    /// folder on a mount, it becomes the first of them, and that mount becomes the source.
    pub fn with_paths(&self, typed: &[PathBuf]) -> Result<(Self, Vec<PathBuf>)> {
        let (source, paths) = mounted_paths::split(&self.source, typed)?;
        Ok((Self { source, ..self.clone() }, paths))
    }

    /// Does the same for a command that needs just one path, and exits for bad usage if it has not.
    pub fn with_one_path(&self, typed: Option<PathBuf>) -> Result<(Self, PathBuf)> {
        let (source, paths) = self.with_paths(typed.as_slice())?;
        let Ok([path]) = <[PathBuf; 1]>::try_from(paths) else {
            let message = "give a source and a PATH in it, or one file or folder on a mount\n";
            clap::Error::raw(clap::error::ErrorKind::MissingRequiredArgument, message).exit();
        };
        Ok((source, path))
    }

    /// Opens the source with `open`. A mount point stands for that mount's source and options.
    fn open_with(
        &self,
        options: Options,
        open: impl FnOnce(&Path, Options) -> Result<Source>,
    ) -> Result<Source> {
        let encoding = self.encoding.unwrap_or_default();
        let options = Options { overlay: self.overlay.overlay.clone(), encoding, ..options };
        #[cfg(feature = "mount")]
        let source = super::mounted_source::open(&self.source, options, self.encoding, open)?;
        #[cfg(not(feature = "mount"))]
        let source = open(&self.source, options)?;
        let lacks_encoding = self.takes_encoding
            && self.encoding.is_none()
            && source.context().options().encoding == TextEncoding::default();
        remembered::remind(&source, lacks_encoding);
        if self.will_write {
            remembered::remember(&source, self.encoding.filter(|_| self.takes_encoding));
        }
        settle_waiting_saves(&source, self.will_write);
        Ok(source)
    }

    /// Opens a source that must hold an archive or a movie.
    pub fn open(&self, options: Options) -> Result<Source> {
        self.require_containers(self.open_with(options, views::open)?)
    }

    /// Opens a source as a complete tree shows it, whatever a mount's options are. It need not hold
    /// any archive or movie.
    pub fn open_for_complete_tree(&self, options: Options) -> Result<Source> {
        let source = self.open_with(options, |path, options| {
            let plain =
                Options { raw: false, previews: false, sheets: false, palette: None, ..options };
            views::open(path, plain)
        })?;
        self.warn_of_lone_image(&source);
        Ok(source)
    }

    /// Opens a source that is to be built. It need not hold any archive or movie.
    pub fn open_for_build(&self, options: Options) -> Result<Source> {
        let source = self.open_with(options, views::open)?;
        self.warn_of_lone_image(&source);
        Ok(source)
    }

    /// Warns if a folder has a disc image in place of archives, since the image would only be copied.
    fn warn_of_lone_image(&self, source: &Source) {
        if !source.has_containers()
            && let Ok(Some(image)) = ops::find_disc_image(source)
        {
            log::warn!("{}", no_containers_beside(&self.source, Some(image)));
        }
    }

    /// Opens a source as a mod sees it, which is converted even if a mount is raw.
    pub fn open_for_mod(&self, options: Options) -> Result<Source> {
        // A mod that is being installed has an encoding of its own, which says nothing of the game's.
        let arguments = Self { takes_encoding: !self.will_write, ..self.clone() };
        let source = arguments.open_with(options, |path, options| {
            views::open(path, Options { raw: false, ..options })
        })?;
        self.require_containers(source)
    }

    fn require_containers(&self, source: Source) -> Result<Source> {
        if source.has_containers() {
            return Ok(source);
        }
        Err(no_containers(&source, &self.source))
    }

    /// Opens a source that may be too damaged to show.
    pub fn open_unchecked(&self, options: Options) -> Result<Source> {
        self.open_with(options, views::open_unchecked)
    }
}

/// Returns the error for a source that holds no archive or movie. `typed` is its path as given.
pub fn no_containers(source: &Source, typed: &Path) -> Error {
    no_containers_beside(typed, ops::find_disc_image(source).unwrap_or_default())
}

/// Returns that error for a source whose disc image, if it has one, is known already.
fn no_containers_beside(typed: &Path, image: Option<PathBuf>) -> Error {
    let typed = escaped(typed);
    let error = Error::invalid(format_args!("found no Mohawk archive or Smacker movie in {typed}"));
    match image {
        Some(image) => error.advise(format_args!("give its disc image, {}", escaped(image))),
        None => error
            .advise("give the folder that holds the game's .MHK or .SMK files, or its disc image"),
    }
}

/// Deals with the saves that a mount has accepted and not committed. A command that writes commits
/// them, so that its own edits come later. Any other only warns of them.
pub fn settle_waiting_saves(source: &Source, will_write: bool) {
    let source_context = source.context();
    let warnings = if will_write && !source_context.options().read_only {
        recovery::replay_logs(source, source_context.state_dir()).into_warnings()
    } else {
        recovery::name_logs(source)
    };
    for warning in warnings {
        source_context.journal().add(warning);
    }
}

/// Warns a command that looks for edits that it will find none, if its source is a bare disc image.
/// One whose overlay is remembered has had its reminder.
pub fn warn_if_overlay_is_missing(source: &Source) {
    if source.volume().is_disc()
        && source.context().options().overlay.is_none()
        && remembered::last_used(source).unwrap_or_default().overlay.is_none()
    {
        log::warn!("a disc image holds no edits; add the --overlay DIR that you mounted it with");
    }
}
