//! Defines warnings, which say how a result differs from what was asked for.

use std::fmt::Display;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::text::escaped;

/// Says what a warning is about. In JSON its name is in snake case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WarningKind {
    /// Colours became the nearest that can be stored. The amount is the largest error, of 255.
    ApproximatedColors,
    /// Transparency that cannot be stored was dropped. The amount counts pixels.
    LostTransparency,
    /// A sprite has no clear pixel left.
    SolidSprite,
    /// Pixels are in colours that were edited out of the palette. The amount counts them.
    OutdatedColors,
    /// Pixels use palette entries that the game leaves undefined. The amount counts them.
    UndefinedEntries,
    /// A picture is taller than the game's screen. The amount counts the rows that are over.
    TallerThanScreen,
    /// Paint on a sheet belongs to no sprite, or runs between two.
    StrayPaint,
    /// A file that nobody has touched since it was extracted undoes a later edit.
    StaleFile,
    /// A sound does not decode in full.
    DamagedSound,
    /// A PNG's colormap was edited, but the picture shares its palette, so that edit was not saved.
    ColormapNotSaved,
    /// A palette has an effect that may be unexpected.
    Palette,
    /// A picture has a new size. The amount is the larger change of its two sides, in pixels.
    SizeChanged,
    /// The game will draw a sprite in another place.
    DisplacedSprite,
    /// A sheet shows sprites as they were before later edits, and those edits stay. The amount
    /// counts the sprites.
    OutdatedSheet,
    /// A sound was stored with less detail.
    LostSoundDetail,
    /// A sound was cut or padded, or no longer keeps step with its pictures. The amount counts the
    /// milliseconds that a save has cut off.
    SoundLength,
    /// A loop, a cue or a marker was changed or lost.
    SoundMarks,
    /// A movie has another size, rate or form of sound.
    MovieForm,
    /// The game, or some player, may fail on what was stored.
    Compatibility,
    /// The edit can end or freeze Riven or Myst. The amount counts the fields that would do that.
    StopsGame,
    /// A file now names something that the game lacks.
    MissingReference,
    /// Something was taken away that other files use. The amount counts those.
    StillUsed,
    /// A save replaces an edit that it was not based on.
    ReplacedEdit,
    /// A copy was made of what was replaced.
    KeptVersion,
    /// A backup may belong to another version of its file.
    DoubtfulBackup,
    /// The disk does not give all the safety that a commit asks of it.
    Filesystem,
    /// A file cannot be written, so the edits of a dry run would fail.
    Unwritable,
    /// A mount ended before its saves had reached the game.
    WaitingSaves,
    /// Stored data is damaged, or is in a form that relicfs does not convert.
    Damaged,
    /// Something could not be read.
    Unreadable,
    /// Something was passed over.
    LeftOut,
    /// A mod holds a whole movie. The amount is its length in bytes.
    WholeMovie,
    /// The warning comes from another release of relicfs, whose kind this one does not know.
    #[default]
    #[serde(other)]
    Other,
}

impl WarningKind {
    /// Returns whether [`Options::strict`](crate::Options::strict) turns such a warning into an
    /// error.
    pub fn is_refused_by_strict(self) -> bool {
        matches!(
            self,
            Self::ApproximatedColors
                | Self::LostTransparency
                | Self::SolidSprite
                | Self::OutdatedColors
                | Self::UndefinedEntries
                | Self::TallerThanScreen
                | Self::StrayPaint
                | Self::StaleFile
                | Self::DamagedSound
                | Self::ColormapNotSaved
                | Self::StopsGame
        )
    }

    /// Returns whether warnings of this kind differ only in degree, so that the worst one can stand
    /// for the others in a summary.
    #[cfg(feature = "cli")]
    pub(crate) fn is_matter_of_degree(self) -> bool {
        matches!(
            self,
            Self::ApproximatedColors
                | Self::LostTransparency
                | Self::SolidSprite
                | Self::OutdatedColors
                | Self::UndefinedEntries
                | Self::ColormapNotSaved
                | Self::SizeChanged
                | Self::DisplacedSprite
                | Self::LostSoundDetail
        )
    }
}

/// Reports an operation that succeeded, but not exactly as it was asked for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Warning {
    /// The path in the tree that it is about.
    pub path: String,
    /// What happened, in a sentence for people.
    pub message: String,
    /// What happened, for programs.
    #[serde(default)]
    pub kind: WarningKind,
    /// How large the difference is, in the unit that the kind names. It is 0 where there is none.
    #[serde(default)]
    pub amount: u64,
    /// The ids of the problems in the game that it reports. It holds until all of those are mended.
    #[serde(skip)]
    pub(crate) problems: Vec<u64>,
}

/// A warning that has no path yet. Converters make these, since they do not know their file's name.
#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    pub kind: WarningKind,
    amount: u64,
    problem: String,
    /// What was done about the problem. A refusal leaves this out, since nothing was done.
    remedy: Option<String>,
    /// This ends both the warning and a refusal.
    advice: Option<String>,
    problems: Vec<u64>,
}

impl Note {
    pub fn new(kind: WarningKind, problem: impl Display) -> Self {
        Self {
            kind,
            amount: 0,
            problem: problem.to_string(),
            remedy: None,
            advice: None,
            problems: Vec::new(),
        }
    }

    pub fn with_amount(self, amount: usize) -> Self {
        Self { amount: amount as u64, ..self }
    }

    pub fn with_remedy(self, remedy: impl Display) -> Self {
        Self { remedy: Some(remedy.to_string()), ..self }
    }

    /// Ties it to these problems of the game, so that it can be withdrawn once they are mended.
    pub fn with_problems(self, problems: Vec<u64>) -> Self {
        Self { problems, ..self }
    }

    /// Adds what the user could do about it.
    pub fn advise(&mut self, advice: &str) {
        self.advice = Some(advice.to_owned());
    }

    pub fn message(&self) -> String {
        let mut parts = vec![self.problem.as_str()];
        parts.extend(self.remedy.as_deref());
        parts.extend(self.advice.as_deref());
        parts.join("; ")
    }

    /// Returns the warning about the file at `path`.
    pub fn at(&self, path: &Path) -> Warning {
        let Self { kind, amount, .. } = *self;
        Warning {
            path: escaped(path),
            message: self.message(),
            kind,
            amount,
            problems: self.problems.clone(),
        }
    }

    /// Returns the error that takes this note's place under `--strict`, if there is one.
    pub fn strict_refusal(&self) -> Option<Error> {
        if !self.kind.is_refused_by_strict() {
            return None;
        }
        let error = Error::invalid(format_args!("{}, which --strict refuses", self.problem));
        Some(match &self.advice {
            Some(advice) => error.advise(advice),
            None => error,
        })
    }
}
