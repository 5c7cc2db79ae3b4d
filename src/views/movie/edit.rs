//! Turns saved frames, sounds and `info.json` into a new version of the movie.

use std::sync::Arc;

use super::{MovieView, Piece};
use crate::blob::Blob;
use crate::error::{Error, Result, ensure};
use crate::limits;
use crate::media::png_read::Painting;
use crate::media::sound::Form;
use crate::media::wav_read::Recording;
use crate::media::{Notes, resample};
use crate::smacker::encode::{Dub, Editor, Indexed};
use crate::smacker::{Frame, Movie, Track};
use crate::store::Spool;
use crate::text::counted;
use crate::tree::view::{Edit, Plan};

impl MovieView {
    /// Plans anything but a new `movie.smk`.
    pub(super) fn plan_parts(&self, edits: &[&Edit], original: Option<&Blob>) -> Plan {
        let mut plan = Plan::default();
        let mut pieces = Vec::new();
        for &edit in edits {
            match self.piece_to_save(&edit.path) {
                Some(piece) => pieces.push((piece, edit)),
                None => plan
                    .errors
                    .push((edit.path.clone(), Error::invalid("the movie has no such file"))),
            }
        }
        pieces.sort_by_key(|(piece, _)| *piece);

        let original = original.and_then(|file| Movie::read(file.clone()).ok());
        let mut editor = Editor::new(self.movie.clone());
        let old = |number| self.player.frame(number);
        let mut spool = Spool::on(&self.setting.shared.shelf);
        let spool = &mut |bytes: Vec<u8>| spool.push(&bytes);
        for (piece, Edit { path, file, .. }) in pieces {
            let changed = plan.attempt(path, self.setting.shared.options.strict, |notes| {
                let changed = match piece {
                    Piece::Frame(number) => {
                        let new = self.new_frame(number, file, notes)?;
                        new.map(|new| editor.replace_frame(number, new, &old, spool))
                            .transpose()?
                            .is_some()
                    }
                    Piece::Track(number) => {
                        self.new_track(number, file, notes)?.map(|dub| editor.dub(dub)).is_some()
                    }
                    _ => self.edit_info(file, &mut editor.header, original.as_ref(), notes)?,
                };
                if changed {
                    self.movie.check_whole().map_err(|error| {
                        error.in_saved_file().advise("such a movie is not edited")
                    })?;
                }
                Ok(changed)
            });
            plan.changed.extend((changed == Some(true)).then(|| path.clone()));
        }
        if plan.errors.is_empty()
            && !plan.changed.is_empty()
            && plan.attempt("", false, |_| editor.mend_followers(&old, spool)).is_some()
        {
            plan.writer = Some(Box::new(move |out| editor.write(out)));
        }
        plan
    }

    /// `None` if it looks as the frame does already.
    fn new_frame(&self, number: usize, file: &Blob, notes: &mut Notes) -> Result<Option<Frame>> {
        ensure!(
            !self.looks.repeats_rows,
            invalid,
            "frames are read-only with --display-size; mount without it"
        );
        let (saved, header) = (Painting::read(file)?, self.header());
        let (found, wanted) = ((saved.width, saved.height), (header.width, header.height));
        ensure!(
            found == wanted,
            invalid,
            "this movie's frames are {}x{}, not {}x{}",
            wanted.0,
            wanted.1,
            found.0,
            found.1
        );

        let old: Arc<Frame> = self.player.frame(number)?;
        let old = Indexed { indices: old.picture(header).pixels, colors: old.colors };
        if old.inexact(&saved) == 0 {
            return Ok(None);
        }
        let new = Indexed::replacing(&old, &saved);
        if let inexact @ 1.. = new.inexact(&saved) {
            let problem = format!(
                "{} in colours that do not fit a frame's 256 of 6 bits",
                counted(inexact, "pixel")
            );
            notes.approximate(&problem, "the nearest colours were used")?;
        }
        Ok(new.rgb().ne(old.rgb()).then(|| Frame::from_indices(header, &new.indices, new.colors)))
    }

    /// `None` if the track has these samples already.
    fn new_track(&self, number: usize, file: &Blob, notes: &mut Notes) -> Result<Option<Dub>> {
        let recording = Recording::read(file)?;
        let Some(old) = self.soundtrack(number) else {
            ensure!(
                recording.frames() > 0 && self.movie.frames() > 0,
                invalid,
                "a new track needs samples, and frames to carry them"
            );
            let form = recording.simplest_form();
            let playing_time = self
                .header()
                .frame_duration_us()
                .map(|us| u128::from(us) * self.header().frames as u128);
            let frames = playing_time
                .map_or(recording.frames(), |us| (us * u128::from(form.rate) / 1_000_000) as u64);
            let samples =
                fitted(&recording, form, frames.saturating_mul(form.frame_bytes() as u64), notes)?;
            return Ok(Some(Dub::with_lead(
                self.header(),
                number,
                Track { form, compressed: true },
                samples,
            )));
        };
        let was = old.whole_sound()?;
        let samples = fitted(&recording, was.form, was.samples.len(), notes)?;
        let frame_bytes = was.form.frame_bytes() as u64;
        let ends = old.ends.iter().map(|end| end / frame_bytes * frame_bytes).collect();
        Ok((!samples.same_as(&was.samples).unwrap_or(false)).then_some(Dub {
            number,
            track: old.track,
            samples,
            ends,
        }))
    }
}

/// The recording in `form`, cut or padded to `len` bytes.
fn fitted(recording: &Recording, form: Form, len: u64, notes: &mut Notes) -> Result<Blob> {
    limits::check_bytes("the track", len, limits::TRACK_BYTES)?;
    ensure!(recording.frames() > 0 || len == 0, invalid, "the WAV holds no samples");
    let samples = resample::convert(recording, form, limits::TRACK_BYTES, notes)?;
    let seconds = |bytes: u64| form.frames_in(bytes) as f64 / f64::from(form.rate);
    if samples.len() != len {
        let remedy = if samples.len() < len { "padded with silence" } else { "cut" };
        notes.warn(format!(
            "the sound lasts {:.3} s and the track {:.3} s, so it was {remedy}",
            seconds(samples.len()),
            seconds(len)
        ));
    }
    Ok(Blob::join([
        samples.slice(0..len),
        Blob::repeating(form.silence(), len.saturating_sub(samples.len())),
    ]))
}
