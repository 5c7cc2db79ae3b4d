//! Parses a mount's options, which can be flags or a list after `-o`.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Args, Command, FromArgMatches};

use crate::cli::arguments::{AddColorsArgs, KeepPaletteArgs, OverlayArgs, ViewArgs};
use crate::media::TextEncoding;
use crate::mount::fuse::Rules;
use crate::tree::Options;

/// These come from fstab and mount(8), and mean nothing to us. A mount is always `nosuid`, `nodev`
/// and `noatime`, and each save is synced.
#[rustfmt::skip]
const IGNORED: &[&str] = &[
    "", "defaults", "auto", "noauto", "user", "users", "nouser", "owner", "group", "nofail",
    "_netdev", "comment", "dev", "nodev", "suid", "nosuid", "atime", "noatime", "diratime",
    "nodiratime", "relatime", "norelatime", "strictatime", "lazytime", "sync", "async", "dirsync",
    "default_permissions",
];
/// The options that only cancel an earlier one, each with the flag that it cancels.
const OPPOSITES: [(&str, &str); 2] = [("rw", "--ro"), ("exec", "--noexec")];

#[derive(Args)]
pub struct MountOptions {
    /// Stay in the foreground, and log to the terminal too
    #[arg(short, long)]
    pub foreground: bool,

    /// Refuse every write
    #[arg(long, alias = "ro")]
    pub read_only: bool,

    /// Let a save return before it is packed, and pack many at once; for scripts that save many files
    ///
    /// A save is still checked, and safe from a crash, when its close returns. Saves are packed after
    /// two idle seconds, at `sync MOUNTPOINT`, and at unmount.
    #[arg(long)]
    pub batch: bool,

    /// Show every resource as .bin, its stored bytes
    #[arg(long)]
    raw: bool,

    /// Memory for decoded data, such as 64M or 1G [default: 256M]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    cache_size: Option<u64>,

    /// Do not copy an archive or movie to NAME.orig before its first change
    #[arg(long)]
    no_backup: bool,

    /// Refuse a file that would lose colours or paint, or stop the game, instead of warning
    ///
    /// Reading a damaged sound fails too. Without this flag, its damaged part is silent.
    #[arg(long)]
    strict: bool,

    #[command(flatten)]
    add_colors: AddColorsArgs,

    #[command(flatten)]
    keep_palette: KeepPaletteArgs,

    /// Repeat the rows of movies that are shown at double height; their frames become read-only
    #[arg(long)]
    display_size: bool,

    /// Let other users in, as far as the archives' own permissions allow
    #[arg(long)]
    allow_other: bool,

    #[arg(long, hide = true)]
    noexec: bool,

    #[command(flatten)]
    overlay: OverlayArgs,

    #[command(flatten)]
    view: ViewArgs,
}

impl MountOptions {
    /// Parses options that are spelled `name` or `name=value`.
    pub fn from_list(listed: &[String]) -> Result<Self, clap::Error> {
        let command = Command::new("relicfs mount").no_binary_name(true).args_override_self(true);
        let command = Self::augment_args(command.disable_help_flag(true));
        match command.try_get_matches_from(as_flags(listed)) {
            Ok(matches) => Self::from_arg_matches(&matches),
            Err(error) => {
                // The user typed no dashes, so the message should show none.
                let text = error.to_string().replace("error: ", "").replace("--", "");
                let cause = text.lines().next().unwrap_or_default();
                let message = format!("in -o: {cause}; see `relicfs mount --help`\n");
                Err(clap::Error::raw(ErrorKind::InvalidValue, message))
            }
        }
    }

    /// Returns the encoding, if one was chosen.
    pub fn encoding(&self) -> Option<TextEncoding> {
        self.view.encoding.encoding
    }

    /// Returns the options that the kernel enforces.
    pub fn for_kernel(&self) -> Rules {
        Rules { read_only: self.read_only, allow_other: self.allow_other, no_exec: self.noexec }
    }

    /// Returns the options that the source is opened with.
    pub fn for_tree(&self) -> Options {
        let usual = Options::default();
        // Commands that run in other folders read these paths from the mount's status.
        let absolute = |path: &PathBuf| std::path::absolute(path).unwrap_or_else(|_| path.clone());
        Options {
            raw: self.raw,
            cache_size: self.cache_size.unwrap_or(usual.cache_size),
            backup: !self.no_backup,
            strict: self.strict,
            add_colors: self.add_colors.add_colors,
            keep_palette: self.keep_palette.keep_palette,
            allow_other: self.allow_other,
            read_only: self.read_only,
            display_size: self.display_size,
            previews: self.view.previews,
            sheets: self.view.sheets,
            overlay: self.overlay.overlay.as_ref().map(absolute),
            palette: self.view.palette.palette.as_ref().map(absolute),
            encoding: self.view.encoding.encoding.unwrap_or_default(),
            ..usual
        }
    }
}

/// Spells a list of options as flags.
pub fn as_flags(listed: &[String]) -> Vec<String> {
    let mut flags: Vec<String> = Vec::new();
    for option in listed {
        let (name, value) = option.split_at(option.find('=').unwrap_or(option.len()));
        match OPPOSITES.iter().find(|(opposite, _)| *opposite == name) {
            Some((_, undone)) => flags.retain(|flag| flag != undone),
            None if IGNORED.contains(&name) || name.to_ascii_lowercase().starts_with("x-") => {}
            None if name == "f" => flags.push("--foreground".into()),
            None => flags.push(format!("--{}{value}", name.replace('_', "-"))),
        }
    }
    flags
}

fn parse_size(text: &str) -> Result<u64, &'static str> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text);
    bytes.map_err(|_| "expected a number with K, M or G after it, such as 64M")
}
