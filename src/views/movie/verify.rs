//! Tests that a whole movie decodes, and that a frame of it can be edited.

use std::sync::Arc;

use super::editor::MovieEditor;
use super::files::MovieFiles;
use super::node::MovieNode;
use crate::error::Result;
use crate::smacker::{Frame, FrameCursor};
use crate::store::{NewContent, Spool};
use crate::tree::verify::{Condition, Finding, Trial, Verification};

/// Tests all of a movie.
pub fn verify(files: &MovieFiles) -> Verification {
    let mut findings = Vec::new();
    for (node, result) in decode_all(files) {
        let heading = match node {
            MovieNode::Frame(_) => "frames",
            MovieNode::Track(_) => "soundtracks",
            _ => "movies",
        };
        let path = files.context().path_of(&files.path(node));
        let condition = match result {
            Ok(()) => Condition::Decoded,
            Err(error) => Condition::of_failure(error),
        };
        findings.push(Finding { heading: heading.into(), path, condition });
    }
    Verification { findings, trials: Vec::from_iter(try_frame_edit(files)) }
}

/// Decodes every frame and every track, and returns the result for each and for the whole movie.
pub fn decode_all(files: &MovieFiles) -> Vec<(MovieNode, Result<()>)> {
    let mut results = Vec::new();
    let movie = files.movie();
    let played = FrameCursor::new(movie.clone()).and_then(|mut cursor| {
        for number in 0..movie.frames() {
            let damage = cursor.frame(number)?.damage.clone();
            results.push((MovieNode::Frame(number), damage.map_or(Ok(()), Err)));
        }
        movie.check_whole()
    });
    results.push((MovieNode::Movie, played));
    for number in files.tracks() {
        let decoded =
            files.soundtrack(number).and_then(|track| track.map_or(Ok(()), |it| it.verify()));
        results.push((MovieNode::Track(number), decoded));
    }
    results
}

/// Edits the middle frame in a nameless copy of the movie, and checks that copy as a commit would.
fn try_frame_edit(files: &MovieFiles) -> Option<Trial> {
    let number = files.movie().frames().checked_sub(1)? / 2;
    let edit = || {
        files.movie().check_whole()?;
        let mut frame = Frame::clone(&*files.player().frame(number)?);
        for block in Arc::make_mut(&mut frame.canvas).iter_mut().step_by(7) {
            block.reverse();
            block[0] ^= 1;
        }
        let mut editor = MovieEditor::new(files);
        editor.replace_frame(number, None, frame)?;
        let edited = editor.finish()?;
        let spool = Spool::on(files.context().source().state_dir());
        edited.check(&spool.capture(|out| edited.write(out))?)
    };
    let path = files.context().path_of(&files.path(MovieNode::Frame(number)));
    Some(Trial { action: "editing it", path, result: edit() })
}
