//! Handles a saved `movie.smk`, which may come alone or with the files that were extracted beside it.

use super::compatibility::{self, MovieForm};
use super::files::MovieFiles;
use super::node::MovieNode;
use super::plan::plan_parts;
use super::verify::decode_all;
use crate::blob::Blob;
use crate::error::{Error, ParseResult, Result, ensure};
use crate::smacker::Header;
use crate::store::Spool;
use crate::tree::ViewContext;
use crate::tree::edit::{Plan, Save};
use crate::warning::{Note, WarningKind};

/// Plans the saves of any of a movie's files.
pub fn plan_saves(files: &MovieFiles, saves: &[Save], original: Option<&Blob>) -> Result<Plan> {
    let (whole, parts): (Vec<&Save>, Vec<&Save>) =
        saves.iter().partition(|save| save.target.id == MovieNode::Movie.into());
    let parts_plan = plan_parts(files, &parts, original)?;
    let Some(whole) = whole.first() else { return Ok(parts_plan) };
    match choose(files, &whole.content, &parts, &parts_plan, original) {
        Ok(Some(plan)) => Ok(plan),
        Ok(None) => Ok(parts_plan),
        Err(error) => Ok(Plan::refusing(whole.target.clone(), error)),
    }
}

/// Decides whether the `whole` movie or the `parts` beside it are the edit. Returns `None` if the
/// parts are.
///
/// An extracted folder holds the movie in both forms, and after one import one of them is out of
/// date. Importing the folder again must not undo the edit.
fn choose(
    files: &MovieFiles,
    whole: &Blob,
    parts: &[&Save],
    parts_plan: &Plan,
    original: Option<&Blob>,
) -> Result<Option<Plan>> {
    let is_original = match original {
        Some(original) => whole.same_as(original)?,
        None => false,
    };
    if whole.same_as(&files.movie().file)? {
        if is_original || parts_plan.is_idle()? || !are_the_originals(files, parts, original)? {
            return Ok(None);
        }
        let warning = "the files beside it are all the original movie's, and were passed over; \
                       `relicfs revert` goes back to that";
        let warnings =
            vec![(files.node_ref(MovieNode::Movie), Note::new(WarningKind::LeftOut, warning))];
        return Ok(Some(Plan { warnings, ..Plan::default() }));
    }
    if is_original && !parts.is_empty() {
        return Ok(None);
    }
    let new = open_saved(whole, files.context())?;
    if !parts_plan.is_idle()? {
        ensure!(
            are_parts_of(&new, parts)?,
            invalid,
            "it differs from the movie, and so do files beside it, which do not agree with it; \
             remove either it or them"
        );
        return plan_replacement(files, &new).map(Some);
    }
    let is_same_length = new.movie().frames() == files.movie().frames();
    if !parts.is_empty() && is_same_length && would_become(&new, parts, &files.movie().file)? {
        return Ok(None);
    }
    plan_replacement(files, &new).map(Some)
}

/// Returns whether saving the parts would change nothing in the original movie.
fn are_the_originals(files: &MovieFiles, parts: &[&Save], original: Option<&Blob>) -> Result<bool> {
    let Some(file) = original else { return Ok(false) };
    match MovieFiles::open(file.clone(), files.context()).ok_unless_system()? {
        Some(original) => plan_parts(&original, parts, None)?.is_idle(),
        None => Ok(false),
    }
}

/// Returns whether the parts show just what a movie holds, as they do in a whole extract of it.
fn are_parts_of(movie: &MovieFiles, parts: &[&Save]) -> Result<bool> {
    let mut saves: Vec<Save> = parts.iter().copied().cloned().collect();
    for save in &mut saves {
        // In this movie, a track of the same name may have another number.
        let mut tracks = movie.tracks().map(MovieNode::Track);
        if let Some(track) = tracks.find(|&track| movie.path(track) == save.target.path) {
            save.target = movie.node_ref(track);
        }
    }
    plan_parts(movie, &Vec::from_iter(&saves), None)?.is_idle()
}

/// Returns whether saving the parts into a movie gives exactly the `result`.
fn would_become(files: &MovieFiles, parts: &[&Save], result: &Blob) -> Result<bool> {
    let plan = plan_parts(files, parts, None)?;
    plan.check_readable()?;
    let Some(content) = plan.content else { return Ok(false) };
    let spool = Spool::on(files.context().source().state_dir());
    spool.capture(|out| content.write(out))?.same_as(result)
}

/// Plans to put a new movie in the old one's place.
fn plan_replacement(old: &MovieFiles, new: &MovieFiles) -> Result<Plan> {
    let whole = new.node_ref(MovieNode::Movie);
    let mut plan = Plan::writing(vec![whole.clone()], new.movie().file.clone());
    plan.discards_edits = true;
    for note in check_replacement(&MovieForm::of(old)?, new)? {
        plan.warnings.push((whole.clone(), note));
    }
    Ok(plan)
}

/// Opens a file that is saved as `movie.smk`.
pub fn open_saved(file: &Blob, context: &ViewContext) -> Result<MovieFiles> {
    ensure!(
        Header::has_signature(&file.read(0, 4)?),
        invalid,
        "this is not a Smacker movie; `relicfs encode-movie` makes one from any video"
    );
    MovieFiles::open(file.clone(), context).map_err(Error::in_saved_file)
}

/// Decodes all of a new movie, and returns the warnings about its taking the place of one that had
/// the form `old`. Flawed sound, which real movies have, is only a warning.
pub fn check_replacement(old: &MovieForm, new: &MovieFiles) -> Result<Vec<Note>> {
    let mut notes = Vec::new();
    for (node, result) in decode_all(new) {
        let Err(cause) = result else { continue };
        if cause.is_system() {
            return Err(cause);
        }
        let is_sound = matches!(node, MovieNode::Track(_));
        ensure!(is_sound, invalid, "the saved movie is damaged: {}: {cause}", new.name(node));
        notes.push(Note::new(WarningKind::DamagedSound, cause));
    }
    notes.extend(compatibility::warnings(old, &MovieForm::of(new)?).notes);
    Ok(notes)
}
