//! Plans to put parts of a movie back as its original has them.

use super::diff::diff;
use super::editor::MovieEditor;
use super::files::MovieFiles;
use super::node::{MOVIE_FILE, MovieNode};
use crate::error::{Error, ParseResult, Result, ensure};
use crate::smacker::Frame;
use crate::tree::edit::Plan;
use crate::warning::{Note, WarningKind};

/// Plans to put back what lies at or under the paths. With the last edit, every byte comes back.
pub fn plan_revert(current: &MovieFiles, original: &MovieFiles, paths: &[&str]) -> Result<Plan> {
    let is_undone =
        |node: &MovieNode| paths.contains(&MOVIE_FILE) || current.node_ref(*node).is_within(paths);
    let differing = diff(current, original)?.into_iter().map(|(node, _)| node);
    let (undone, kept): (Vec<_>, Vec<_>) = differing.partition(is_undone);
    ensure!(
        kept != [MovieNode::Movie],
        invalid,
        "the movie was replaced as a whole, so only {MOVIE_FILE} can be reverted"
    );
    if undone.is_empty() {
        return Ok(Plan::default());
    }
    let changed = undone.iter().map(|&node| current.node_ref(node)).collect();
    if kept.is_empty() {
        return Ok(Plan::writing(changed, original.movie().file.clone()));
    }

    let restores_track = undone.iter().any(|node| matches!(node, MovieNode::Track(_)));
    let mut editor = MovieEditor::new(current);
    for node in undone {
        match node {
            MovieNode::Frame(number) => {
                let restored = Frame::clone(&*original.player().frame(number)?);
                editor.replace_frame(number, None, restored)?;
            }
            MovieNode::Track(number) => match original.soundtrack(number)? {
                Some(soundtrack) => editor.replace_track(soundtrack.to_track_data()?),
                None if original.header().has_track(number) => {
                    return Err(Error::invalid(format_args!(
                        "the original track is not in Smacker's own audio codec, so it cannot \
                         come back alone; revert {MOVIE_FILE}, which undoes the other edits too"
                    )));
                }
                None => editor.remove_track(number),
            },
            _ => {
                editor.header().set_rows(original.header().rows());
                editor.header().set_frame_duration_us(original.header().frame_duration_us());
            }
        }
    }
    let mut warnings = Vec::new();
    // A track that comes back is divided for the original's speed, and the others for today's.
    let speed = editor.header().frame_duration_us();
    let is_old_speed = speed == original.header().frame_duration_us();
    if speed != current.header().frame_duration_us() || restores_track && !is_old_speed {
        // An undo is never refused, so a sound that is now too long stays divided as it is.
        if editor.divide_sound_afresh(current).ok_unless_system()?.is_none() {
            let problem =
                "the sound now outlasts the pictures, so the original player drops parts of it";
            let note =
                Note::new(WarningKind::SoundLength, problem).with_remedy("revert the sound too");
            warnings.push((current.node_ref(MovieNode::Info), note));
        }
    }
    Ok(Plan { warnings, ..Plan::writing(changed, editor.finish()?) })
}
