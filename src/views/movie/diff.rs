//! Compares a movie with its original.

use std::collections::BTreeSet;

use super::files::MovieFiles;
use super::node::MovieNode;
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::smacker::{FrameCursor, Rows};
use crate::tree::edit::ChangeKind;

/// Lists the files that differ. That is `movie.smk` alone if no saves of other files explain it.
pub fn diff(current: &MovieFiles, original: &MovieFiles) -> Result<Vec<(MovieNode, ChangeKind)>> {
    if current.movie().file.same_as(&original.movie().file)? {
        return Ok(Vec::new());
    }
    let mut differences = Vec::new();
    if could_be_edit(current, original)? {
        differences = differing_parts(current, original, usize::MAX)?;
    }
    if differences.is_empty() {
        differences.push((MovieNode::Movie, ChangeKind::Changed));
    }
    Ok(differences)
}

/// Returns what [`diff`] compares of a file, in a form that does not depend on how it is coded.
pub fn identifying_bytes(files: &MovieFiles, node: MovieNode) -> Result<Blob> {
    let header = files.header();
    match node {
        MovieNode::Frame(number) if number >= files.movie().frames() => Err(Error::not_found()),
        MovieNode::Frame(number) => {
            let frame = files.player().frame(number)?;
            let indices = frame.picture(header).pixels;
            let colors = indices.iter().flat_map(|&index| frame.colors[usize::from(index)]);
            Ok(Vec::from_iter(colors).into())
        }
        MovieNode::Track(number) => {
            Ok(files.soundtrack(number)?.ok_or_else(Error::not_found)?.sound().samples)
        }
        MovieNode::Info => {
            let rows = match header.rows() {
                Rows::Plain => 0,
                Rows::Repeated => 1,
                Rows::Black => 2,
            };
            Ok(format!("{rows} {}", header.frame_duration_us().unwrap_or(0)).into_bytes().into())
        }
        _ => Ok(files.movie().file.clone()),
    }
}

/// Returns whether the movie differs from the original in no files but the `restored` ones.
pub fn differs_only_in(
    current: &MovieFiles,
    original: &MovieFiles,
    restored: &BTreeSet<MovieNode>,
) -> Result<bool> {
    if !could_be_edit(current, original)? {
        return Ok(false);
    }
    let differences = differing_parts(current, original, restored.len())?;
    Ok(differences.iter().all(|(node, _)| restored.contains(node)))
}

/// Returns whether the two agree in everything that saving a frame or a track cannot change.
pub fn could_be_edit(current: &MovieFiles, original: &MovieFiles) -> Result<bool> {
    let video = |files: &MovieFiles| {
        let header = files.header();
        let movie = files.movie();
        let size = (header.width, header.height);
        (header.version, size, header.packets(), movie.frames(), movie.check_whole().is_ok())
    };
    let track = |files: &MovieFiles, number| -> Result<_> {
        let len = files.soundtrack(number)?.map(|track| track.sound().samples.len());
        Ok((files.header().track(number), len, files.name(MovieNode::Track(number))))
    };
    for number in original.tracks() {
        if track(current, number)? != track(original, number)? {
            return Ok(false);
        }
    }
    Ok(video(current) == video(original))
}

/// Lists the frames, fields and tracks that differ. It stops once it has over `max_frames` frames.
fn differing_parts(
    current: &MovieFiles,
    original: &MovieFiles,
    max_frames: usize,
) -> Result<Vec<(MovieNode, ChangeKind)>> {
    let header = current.header();
    let mut differences = Vec::new();
    let mut ours = FrameCursor::new(current.movie().clone())?;
    let mut theirs = FrameCursor::new(original.movie().clone())?;
    for number in 0..current.movie().frames() {
        let frame = ours.frame(number)?;
        let original_frame = theirs.frame(number)?;
        if !frame.looks_like(original_frame, header)
            || frame.has_other_indices(original_frame, header)
        {
            differences.push((MovieNode::Frame(number), ChangeKind::Changed));
        }
        if differences.len() > max_frames {
            return Ok(differences);
        }
    }
    let editable_fields =
        |files: &MovieFiles| (files.header().rows(), files.header().frame_duration_us());
    if editable_fields(current) != editable_fields(original) {
        differences.push((MovieNode::Info, ChangeKind::Changed));
    }
    for number in current.tracks() {
        let change = match (current.soundtrack(number)?, original.soundtrack(number)?) {
            (Some(ours), Some(theirs))
                if ours.sound().samples.same_as(&theirs.sound().samples)? =>
            {
                continue;
            }
            (_, Some(_)) => ChangeKind::Changed,
            (_, None) => ChangeKind::Added,
        };
        differences.push((MovieNode::Track(number), change));
    }
    Ok(differences)
}
