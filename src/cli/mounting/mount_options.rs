//! A mount's options, as flags and after `-o`.

use clap::error::ErrorKind;
use clap::{Args, Command, FromArgMatches};

use super::arguments::{Overlay, Palette, Previews};
use crate::fuse::Rules;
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
/// Each first one undoes an earlier second one.
const OPPOSITES: [(&str, &str); 2] = [("rw", "--ro"), ("exec", "--noexec")];

#[derive(Args, Default)]
pub struct MountOptions {
    /// Stay in the foreground, and log to the terminal too
    #[arg(short, long)]
    pub foreground: bool,

    /// Refuse every write
    #[arg(long, alias = "ro")]
    pub read_only: bool,

    /// Show every resource as .bin, its stored bytes
    #[arg(long)]
    raw: bool,

    /// Memory for decoded data, such as 64M or 1G [default: 256M]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    cache_size: Option<u64>,

    /// Do not copy an archive or movie to NAME.orig before its first change
    #[arg(long)]
    no_backup: bool,

    /// Refuse colours outside the palette, and fail on flawed sound, instead of warning
    #[arg(long)]
    strict: bool,

    /// Repeat the rows of movies that are shown at double height; their frames become read-only
    #[arg(long)]
    display_size: bool,

    /// Let other users in, as far as the archives' own permissions allow
    #[arg(long)]
    allow_other: bool,

    #[arg(long, hide = true)]
    noexec: bool,

    #[command(flatten)]
    overlay: Overlay,

    #[command(flatten)]
    palette: Palette,

    #[command(flatten)]
    pub previews: Previews,
}

impl MountOptions {
    /// Adds options that are spelled `name` or `name=value`.
    pub fn merge(self, listed: &[String]) -> Result<Self, clap::Error> {
        let command = Command::new("relicfs mount").no_binary_name(true).args_override_self(true);
        let matches = Self::augment_args(command.disable_help_flag(true))
            .try_get_matches_from(as_flags(listed))
            .map_err(|error| {
                let cause = error
                    .to_string()
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .replace("error: ", "")
                    .replace("--", "");
                clap::Error::raw(
                    ErrorKind::InvalidValue,
                    format!("in -o: {cause}; see `relicfs mount --help`\n"),
                )
            })?;
        let other = Self::from_arg_matches(&matches)?;
        Ok(Self {
            foreground: self.foreground || other.foreground,
            read_only: self.read_only || other.read_only,
            raw: self.raw || other.raw,
            cache_size: other.cache_size.or(self.cache_size),
            no_backup: self.no_backup || other.no_backup,
            allow_other: self.allow_other || other.allow_other,
            noexec: self.noexec || other.noexec,
            strict: self.strict || other.strict,
            display_size: self.display_size || other.display_size,
            previews: Previews { previews: self.previews.previews || other.previews.previews },
            overlay: Overlay { overlay: other.overlay.overlay.or(self.overlay.overlay) },
            palette: Palette { palette: other.palette.palette.or(self.palette.palette) },
        })
    }

    pub fn for_kernel(&self) -> Rules {
        Rules { read_only: self.read_only, allow_other: self.allow_other, no_exec: self.noexec }
    }

    pub fn for_tree(&self) -> Options {
        let usual = Options::default();
        Options {
            raw: self.raw,
            cache_size: self.cache_size.unwrap_or(usual.cache_size),
            backup: !self.no_backup,
            strict: self.strict,
            allow_other: self.allow_other,
            display_size: self.display_size,
            previews: self.previews.previews,
            overlay: self.overlay.overlay.clone(),
            palette: self.palette.palette.clone(),
            ..usual
        }
    }
}

fn as_flags(listed: &[String]) -> Vec<String> {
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
    let (number, unit) =
        text.split_at(text.find(|c: char| c.is_alphabetic()).unwrap_or(text.len()));
    let shift = match unit.to_ascii_uppercase().as_str() {
        "" | "B" => Some(0),
        "K" | "KB" | "KIB" => Some(10),
        "M" | "MB" | "MIB" => Some(20),
        "G" | "GB" | "GIB" => Some(30),
        _ => None,
    };
    let bytes = number
        .parse::<u64>()
        .ok()
        .zip(shift)
        .and_then(|(number, shift)| number.checked_mul(1 << shift));
    bytes.ok_or("expected a whole number with K, M or G after it, such as 64M")
}
