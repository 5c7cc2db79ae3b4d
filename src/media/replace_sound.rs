//! Converts a saved WAV so that it can take the place of a stored sound.

use super::resample;
use super::sound::{Cue, Loop, Marks, Sound};
use super::warnings::Warnings;
use super::wav_read::ParsedWav;
use crate::error::Result;
use crate::limits;
use crate::warning::WarningKind;

impl ParsedWav {
    /// Converts the WAV to the sample format of `old`. The old loop and cues stay unless the file
    /// states its own, because most editors drop them.
    pub fn to_sound(&self, old: &Sound, warnings: &mut Warnings) -> Result<Sound> {
        let format = old.format;
        let samples = resample::convert(self, format, limits::EXPANDED_BYTES, warnings)?;
        let frames = format.frames_in(samples.len()) as u32;
        let rescaled = |frame: u32| {
            resample::scale_position(frame.into(), self.format, format).min(u32::MAX.into()) as u32
        };

        let wanted = match self.repeat {
            Some(own) => {
                own.map(|own| Loop { start: rescaled(own.start), end: rescaled(own.end), ..own })
            }
            None => old.marks.repeat,
        };
        let repeat = wanted.and_then(|wanted| wanted.cut_to(frames));
        if wanted.is_some() && repeat.is_none() {
            warnings.warn(
                WarningKind::SoundMarks,
                "the loop was removed, since none of it lies within the new sound",
            );
        }
        if let Some(Loop { end, plays: 0, .. }) = repeat
            && frames > old.frames()
            && end < frames / 2
            && repeat == old.marks.repeat
        {
            let seconds = |frames: u32| f64::from(frames) / f64::from(format.rate);
            let message = format!(
                "the old endless loop was kept, so only the first {:.2} s of {:.2} s will be heard; \
                 set a new loop in an editor that saves loops (a smpl chunk)",
                seconds(end),
                seconds(frames)
            );
            warnings.warn(WarningKind::SoundMarks, message);
        }
        let mut cues: Vec<Cue> = match &self.cues {
            Some(own) => {
                own.iter().map(|cue| Cue { frame: rescaled(cue.frame), ..cue.clone() }).collect()
            }
            None => old.marks.cues.clone(),
        };
        if frames < old.frames() && cues.iter().any(|cue| cue.frame > frames) {
            cues.retain(|cue| cue.frame <= frames);
            warnings.warn(
                WarningKind::SoundMarks,
                "cues that lay past the end of the new sound were removed",
            );
        }
        Ok(Sound { format, samples, marks: Marks { repeat, cues } })
    }
}
