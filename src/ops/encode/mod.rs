//! Makes a new movie from a folder of PNGs.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::error::{Context, Result, ensure};
use crate::media::png_read::Painting;
use crate::media::sound::{Marks, Sound};
use crate::media::wav_read::Recording;
use crate::media::{Notes, resample};
use crate::smacker::encode::{Colorist, Encoder};
use crate::smacker::{Frame, Header, Rows};
use crate::store::state::{self, Shelf};
use crate::store::{self, Place, Spool, Temporary};
use crate::text::{counted, plain};
use crate::{limits, parallel};

pub struct NewMovie {
    pub frames: Vec<PathBuf>,
    pub frames_per_second: f64,
    pub audio: Option<PathBuf>,
    pub rows: Rows,
}

/// The PNGs in a folder, with `2.png` before `10.png`.
pub fn frames_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_frame = |path: &PathBuf| {
        let is_hidden =
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        !is_hidden
            && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"))
    };
    let entries = folder.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>).at(folder)?;
    let mut frames: Vec<PathBuf> =
        entries.iter().map(|entry| entry.path()).filter(is_frame).collect();
    frames.sort_by_cached_key(|path| {
        (natural_key(path.file_stem().unwrap_or_default()), path.clone())
    });
    if frames.is_empty() && folder.join("frames").is_dir() {
        return frames_in(&folder.join("frames"));
    }
    ensure!(!frames.is_empty(), invalid, "there are no PNG files in {}", plain(folder));
    Ok(frames)
}

/// Each number is led by its length, so that it sorts by value.
fn natural_key(name: &OsStr) -> Vec<u8> {
    let runs = name.as_encoded_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let key_of = |run: &[u8]| match run[0].is_ascii_digit() {
        true => {
            let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
            [&[b'0', digits.len() as u8], digits].concat()
        }
        false => run.to_ascii_lowercase(),
    };
    runs.flat_map(key_of).collect()
}

fn read_frame(path: &Path) -> Result<Painting> {
    store::blob_of(path).and_then(|file| Painting::read(&file)).at(path)
}

impl NewMovie {
    /// Returns the warnings. A file that is at `out` already is kept as `out.orig`.
    pub fn encode(&self, out: &Path, progress: impl Fn()) -> Result<Vec<String>> {
        let (mut notes, first) = (Notes::default(), read_frame(&self.frames[0])?);
        let mut header = Header::new(first.width, first.height, self.frames.len());
        header.set_rows(self.rows);
        header.set_frame_duration_us(Some((1e6 / self.frames_per_second) as u64));
        if first.width % 4 != 0 || first.height % 4 != 0 {
            notes.warn("a side is not a multiple of 4, and some players, FFmpeg among them, garble such movies");
        }
        let sound =
            self.audio.as_ref().map(|path| self.sound(path, &mut notes).at(path)).transpose()?;
        let new = Temporary::beside(out)?;
        let encoder = self.encode_frames(header, out, &mut notes, progress)?;
        if out.exists() {
            let place = Place::new(out.to_owned(), None);
            place
                .lock()
                .and_then(|lock| {
                    lock.stage(true, |file| encoder.finish(sound, file))?.install()?.sync()
                })
                .at(out)?;
        } else {
            new.write(|file| encoder.finish(sound, file))?;
            new.file().sync_all()?;
            new.install()?;
        }
        Ok(notes.warnings)
    }

    fn encode_frames(
        &self,
        header: Header,
        out: &Path,
        notes: &mut Notes,
        progress: impl Fn(),
    ) -> Result<Encoder> {
        let mut spool = Spool::on(&Shelf::new(&state::home(), out));
        let (mut encoder, mut colorist, mut inexact) =
            (Encoder::new(header.clone())?, Colorist::default(), 0);
        for batch in self.frames.chunks(parallel::cores().min(8) * 2) {
            for (path, saved) in
                batch.iter().zip(parallel::map(batch.len(), |n| read_frame(&batch[n])))
            {
                let saved = saved?;
                let (found, wanted) = ((saved.width, saved.height), (header.width, header.height));
                ensure!(
                    found == wanted,
                    invalid,
                    "{} is {}x{}, but the first frame is {}x{}",
                    plain(path),
                    found.0,
                    found.1,
                    wanted.0,
                    wanted.1
                );
                let indexed = colorist.next(&saved);
                let frame = Frame::from_indices(&header, &indexed.indices, indexed.colors);
                let is_exact = encoder.push(frame, &mut |bytes| spool.push(&bytes))?;
                inexact += usize::from(!is_exact || indexed.inexact(&saved) > 0);
                progress();
            }
        }
        if inexact > 0 {
            notes.warn(format!(
                "the colours of {} did not fit the format, and were approximated",
                counted(inexact, "frame")
            ));
        }
        Ok(encoder)
    }

    /// The sound keeps its length, unless it would outlast the pictures by over a second.
    fn sound(&self, path: &Path, notes: &mut Notes) -> Result<Sound> {
        let recording = Recording::read(&store::blob_of(path)?)?;
        let form = recording.simplest_form();
        let mut samples = resample::convert(&recording, form, limits::TRACK_BYTES, notes)?;
        let seconds = self.frames.len() as f64 / self.frames_per_second;
        if recording.frames() as f64 / f64::from(form.rate) > seconds + 1.0 {
            notes.warn(format!("the sound was cut to the movie's {seconds:.2} s"));
            samples = samples
                .slice(0..(seconds * f64::from(form.rate)) as u64 * form.frame_bytes() as u64);
        }
        Ok(Sound { form, samples, marks: Marks::default() })
    }
}
