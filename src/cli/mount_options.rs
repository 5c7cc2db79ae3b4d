//! A mount's options, as flags and after `-o`.

use clap::error::ErrorKind;
use clap::{Args, Command, FromArgMatches};

use super::arguments::{Overlay, Palette, Previews};
use crate::tree::Options;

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

    #[command(flatten)]
    overlay: Overlay,

    #[command(flatten)]
    palette: Palette,

    #[command(flatten)]
    previews: Previews,
}

impl MountOptions {
    /// Adds options that are spelled `name` or `name=value`.
    pub fn merge(self, listed: &[String]) -> Result<Self, clap::Error> {
        let flags = listed.iter().filter(|option| !option.is_empty()).map(|option| {
            let (name, value) = option.split_at(option.find('=').unwrap_or(option.len()));
            format!(
                "--{}{value}",
                if name == "f" { "foreground".into() } else { name.replace('_', "-") }
            )
        });
        let command = Command::new("relicfs mount").no_binary_name(true).args_override_self(true);
        let matches = Self::augment_args(command.disable_help_flag(true))
            .try_get_matches_from(flags)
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
            strict: self.strict || other.strict,
            display_size: self.display_size || other.display_size,
            previews: Previews { previews: self.previews.previews || other.previews.previews },
            overlay: Overlay { overlay: other.overlay.overlay.or(self.overlay.overlay) },
            palette: Palette { palette: other.palette.palette.or(self.palette.palette) },
        })
    }

    pub fn for_tree(&self) -> Options {
        let usual = Options::default();
        Options {
            raw: self.raw,
            cache_size: self.cache_size.unwrap_or(usual.cache_size),
            backup: !self.no_backup,
            strict: self.strict,
            display_size: self.display_size,
            previews: self.previews.previews,
            overlay: self.overlay.overlay.clone(),
            palette: self.palette.palette.clone(),
            ..usual
        }
    }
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
