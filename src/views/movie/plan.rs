//! Turns saved frames, sounds and `info.json` into a new version of a movie.

use std::sync::Arc;

use super::compatibility::SECOND_TRACK;
use super::editor::MovieEditor;
use super::files::MovieFiles;
use super::info;
use super::node::MovieNode;
use super::restoring::{Restoration, SavedFrame};
use crate::blob::Blob;
use crate::error::{Error, ParseResult, Result, ensure};
use crate::limits;
use crate::media::color_error::ColorError;
use crate::media::png_read::DecodedPng;
use crate::media::sound::SampleFormat;
use crate::media::wav_read::{ParsedWav, SAMPLE_RATES};
use crate::media::{Warnings, color_error, patch, resample};
use crate::parallel;
use crate::smacker::encode::{CHUNK_ALIGNMENT, IndexedFrame, TrackData};
use crate::smacker::{Frame, Header, TRACKS, Track};
use crate::text::counted;
use crate::tree::edit::{Plan, Save};
use crate::warning::{Note, WarningKind};

/// The pictures that are read ahead may take this much memory.
const READ_AHEAD_BYTES: usize = 8 << 20;

/// A PNG that is saved as a frame, and the frame that it replaces.
struct FramePair {
    saved: DecodedPng,
    old: Arc<Frame>,
}

/// Plans the saves of any files but `movie.smk`.
pub fn plan_parts(files: &MovieFiles, saves: &[&Save], original: Option<&Blob>) -> Result<Plan> {
    let mut saves = saves.to_vec();
    saves.sort_by_key(|save| MovieNode::from(save.target.id));
    let mut plan = Plan::default();
    let mut editor = MovieEditor::new(files);
    let mut restoration = Restoration::new(files, original)?;
    // One core reads the next few frames while the other encodes those before them.
    let frame_bytes = 4 * files.header().width * files.header().height;
    let mut batches = saves.chunks((READ_AHEAD_BYTES / frame_bytes.max(1)).clamp(1, 16)).peekable();
    let mut pairs = read_pairs(files, batches.peek().copied().unwrap_or_default());
    while let Some(batch) = batches.next() {
        let apply_batch = || {
            for (save, pair) in batch.iter().zip(pairs) {
                plan.convert(&save.target, |warnings| {
                    apply(files, &mut editor, &mut restoration, save, pair, warnings)
                });
            }
        };
        let Some(&next) = batches.peek() else {
            apply_batch();
            break;
        };
        ((), pairs) = parallel::join(apply_batch, || read_pairs(files, next));
    }

    // A frame that is saved as a patch changes under its own name.
    for file in &mut plan.changed {
        if let Some(picture) = patch::picture_path(&file.path) {
            file.path = picture;
        }
    }

    // The list of tracks in `info.json` can be judged only once the tracks are in.
    if let Some(save) = saves.iter().find(|save| save.target.id == MovieNode::Info.into())
        && plan.errors.iter().all(|(file, _)| *file != save.target)
    {
        let original = restoration.original().map(|original| &**original.movie());
        let mut checked = info::check_fixed_fields(files, &save.content, editor.header(), original);
        let has_new_speed =
            editor.header().frame_duration_us() != files.header().frame_duration_us();
        if checked.is_ok()
            && has_new_speed
            && restoration.whole_file(files, plan.changed.len())?.is_none()
        {
            checked = editor.divide_sound_afresh(files);
        }
        if let Err(error) = checked {
            plan.errors.push((save.target.clone(), error));
        }
    }
    if plan.needs_content() {
        plan.content = Some(match restoration.whole_file(files, plan.changed.len())? {
            Some(original) => Box::new(original),
            None => Box::new(editor.finish()?),
        });
    }
    Ok(plan)
}

/// Finds out whether a frame or a track can be saved. A frame's colours are fitted only if that can
/// fail.
pub fn check_save(files: &MovieFiles, save: &Save) -> Plan {
    let is_frame = matches!(save.target.id.into(), MovieNode::Frame(_));
    let needs_only_reading =
        is_frame && !files.context().options().strict && files.movie().check_whole().is_ok();
    let mut plan = Plan::default();
    plan.convert(&save.target, |warnings| {
        if needs_only_reading {
            read_frame(files, &save.content)?;
            return Ok(true);
        }
        let mut editor = MovieEditor::new(files);
        apply(
            files,
            &mut editor,
            &mut Restoration::default(),
            save,
            read_pair(files, save),
            warnings,
        )
    });
    plan
}

/// Converts one saved file and gives it to the editor. Returns whether it changes anything. `pair`
/// is what [`read_pair`] gives for it.
fn apply(
    files: &MovieFiles,
    editor: &mut MovieEditor,
    restoration: &mut Restoration,
    save: &Save,
    pair: Option<Result<FramePair>>,
    warnings: &mut Warnings,
) -> Result<bool> {
    match save.target.id.into() {
        MovieNode::Frame(number) => {
            let Some(pair) = pair else {
                let frames = counted(files.movie().frames(), "frame");
                let error = Error::invalid(format_args!("the movie has only {frames}"));
                return Err(error.advise("make a longer one with `relicfs encode-movie`"));
            };
            let FramePair { mut saved, old } = pair?;
            if patch::picture_path(&save.target.path).is_some() {
                let unedited = restoration.original().unwrap_or(files);
                let frame = unedited.player().frame(number)?;
                saved = patch::apply(&saved, &frame.picture(unedited.header()))?;
            }
            let Some(new) = new_frame(files, &old, &saved, warnings)? else { return Ok(false) };
            let new = restoration.choose_frame(files.header(), number, new)?;
            editor.replace_frame(number, Some(old), new)?;
        }
        MovieNode::Track(number) if files.path(MovieNode::Track(number)) == save.target.path => {
            let wav = ParsedWav::read(&save.content)?;
            let Some(track) = new_track(files, number, &wav, editor.header(), warnings)? else {
                return Ok(false);
            };
            restoration.note_track(&track)?;
            editor.replace_track(track);
        }
        MovieNode::Info => {
            if !info::apply(&save.content, editor.header(), warnings)? {
                return Ok(false);
            }
            restoration.note_info(editor.header(), warnings);
        }
        _ => return Err(Error::invalid("the movie has no such file")),
    }
    if let Err(error) = files.movie().check_whole() {
        return Err(error.in_saved_file().advise("such a movie is not edited"));
    }
    Ok(true)
}

fn read_pairs(files: &MovieFiles, saves: &[&Save]) -> Vec<Option<Result<FramePair>>> {
    saves.iter().map(|save| read_pair(files, save)).collect()
}

/// Reads a saved frame and the stored one. Returns `None` if the save is not of a frame that exists.
fn read_pair(files: &MovieFiles, save: &Save) -> Option<Result<FramePair>> {
    let MovieNode::Frame(number) = save.target.id.into() else { return None };
    if number >= files.movie().frames() {
        return None;
    }
    let read = || {
        // The edit needs the frame before too. Asking for that first saves a second seek.
        files.player().frame(number.saturating_sub(1))?;
        let saved = read_frame(files, &save.content)?;
        Ok(FramePair { saved, old: files.player().frame(number)? })
    };
    Some(read())
}

/// Reads a PNG that is saved as a frame, and checks that the movie can take it.
fn read_frame(files: &MovieFiles, file: &Blob) -> Result<DecodedPng> {
    ensure!(
        !files.renderer().repeats_rows(),
        invalid,
        "frames are read-only with --display-size; mount without it"
    );
    let saved = DecodedPng::read(file)?;
    let Header { width, height, .. } = files.header();
    ensure!(
        (saved.width, saved.height) == (*width, *height),
        invalid,
        "this movie's frames are {width}x{height}, not {}x{}",
        saved.width,
        saved.height
    );
    Ok(saved)
}

/// Returns the frame to store, or `None` if the old one looks like that already.
fn new_frame(
    files: &MovieFiles,
    old: &Frame,
    saved: &DecodedPng,
    warnings: &mut Warnings,
) -> Result<Option<SavedFrame>> {
    let header = files.header();
    let old = IndexedFrame { indices: old.picture(header).pixels, colors: old.colors };
    color_error::check_alpha(saved, false, warnings);
    let keeps_palette = files.context().options().keep_palette;
    let own = IndexedFrame::from_png_palette(saved).filter(|own| own.colors == old.colors);
    if let Some(own) = &own
        && own.indices != old.indices
    {
        // A game that draws the movie in its own palette may show two entries of one colour apart.
        if keeps_palette {
            let frame = Frame::from_indices(header, &own.indices, own.colors);
            return Ok(Some(SavedFrame { frame, has_chosen_indices: true }));
        }
        if own.rgb().eq(old.rgb()) {
            let warning = "it differs only in indices of the same colour, so it was not saved; \
                           use --keep-palette if the game draws the movie in its own palette";
            warnings.warn(WarningKind::Palette, warning);
        }
    }
    let changed = old.changed_pixels(saved);
    if changed.is_empty() {
        return Ok(None);
    }
    let (new, which_colors) = if keeps_palette {
        (IndexedFrame::in_palette_of(&old, saved, &changed), "outside the palette")
    } else {
        (IndexedFrame::replacing(&old, saved, &changed), "that the frame's palette cannot hold")
    };
    let mut error = ColorError::default();
    for &position in &changed {
        error.add(saved.color_at(position), new.color_at(position));
    }
    error.report(which_colors, warnings);
    if changed.iter().all(|&position| new.color_at(position) == old.color_at(position)) {
        return Ok(None);
    }
    let frame = Frame::from_indices(header, &new.indices, new.colors);
    Ok(Some(SavedFrame { frame, has_chosen_indices: false }))
}

/// Returns the track to store, or `None` if the old one has these samples already. `header` is as
/// this commit leaves it.
fn new_track(
    files: &MovieFiles,
    number: usize,
    wav: &ParsedWav,
    header: &Header,
    warnings: &mut Warnings,
) -> Result<Option<TrackData>> {
    if let Some(old) = files.soundtrack(number)? {
        let old = old.to_track_data()?;
        let samples = fit_to_track(wav, old.track.format, old.samples.len(), warnings)?;
        // A track whose samples are damaged can still be saved over.
        if samples.same_as(&old.samples).ok_unless_system()? == Some(true) {
            return Ok(None);
        }
        return Ok(Some(TrackData { samples, ..old }));
    }

    let has_room = wav.frames() > 0 && files.movie().frames() > 0;
    ensure!(has_room, invalid, "a new track needs samples, and frames to carry them");
    let track_count = (0..TRACKS).filter(|&other| header.has_track(other)).count();
    if track_count == 1 && !header.has_track(number) {
        warnings.warn(WarningKind::Compatibility, SECOND_TRACK);
    }
    let format = match header.bink_track(number) {
        // The game is known to play the form of the track that is replaced.
        Some(format) if SAMPLE_RATES.contains(&format.rate) => format,
        _ => wav.nearest_storable_format(),
    };
    let sample_frames = match header.frame_duration_us() {
        Some(us) => {
            (u128::from(us) * header.frames as u128 * u128::from(format.rate) / 1_000_000) as u64
        }
        None => resample::scale_position(wav.frames(), wav.format, format),
    };
    let len = sample_frames.saturating_mul(format.frame_bytes() as u64);
    let samples = fit_to_track(wav, format, len, warnings)?;
    Ok(Some(TrackData::interleaved(header, number, Track { format, compressed: true }, samples)))
}

/// Returns a WAV's samples in `format`, cut or padded to `len` bytes.
fn fit_to_track(
    wav: &ParsedWav,
    format: SampleFormat,
    len: u64,
    warnings: &mut Warnings,
) -> Result<Blob> {
    limits::check_bytes("the track", len, limits::TRACK_BYTES)?;
    ensure!(wav.frames() > 0 || len == 0, invalid, "the WAV holds no samples");
    let samples = resample::convert_start(wav, format, len, limits::TRACK_BYTES, warnings)?;
    let whole_len = resample::converted_len(wav, format);
    // A track that was made from this very WAV is longer by the silence that aligns it.
    if whole_len != len && whole_len.checked_next_multiple_of(CHUNK_ALIGNMENT) != Some(len) {
        let seconds = |bytes: u64| format.frames_in(bytes) as f64 / f64::from(format.rate);
        let remedy = if whole_len < len { "padded with silence" } else { "cut" };
        let warning = format!(
            "the sound lasts {:.3} s and the track {:.3} s, so it was {remedy}",
            seconds(whole_len),
            seconds(len)
        );
        let milliseconds_cut = (1000.0 * seconds(whole_len.saturating_sub(len))) as usize;
        warnings.push(Note::new(WarningKind::SoundLength, warning).with_amount(milliseconds_cut));
    }
    let silence = Blob::repeating(format.silence(), len.saturating_sub(samples.len()));
    Ok(Blob::join([samples, silence]))
}
