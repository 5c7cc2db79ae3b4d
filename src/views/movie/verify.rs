//! Tests that a whole movie decodes, and that a frame of it can be edited.

use std::sync::Arc;

use super::editor::MovieEditor;
use super::files::MovieFiles;
use super::node::MovieNode;
use crate::error::Result;
use crate::smacker::Frame;
use crate::store::{NewContent, Spool};
use crate::tree::verify::{Outcome, Trial, Verdict};

/// Decodes every frame and every track.
pub fn verify(files: &MovieFiles) -> Vec<Verdict> {
    let mut verdicts = Vec::new();
    let mut add = |kind: &str, node, result: Result<()>| {
        let path = files.context().path_of(&files.path(node));
        let outcome = result.map_or_else(Outcome::of_failure, |()| Outcome::Decoded);
        verdicts.push(Verdict { kind: kind.into(), path, outcome });
    };
    let movie = files.movie();
    let played = movie.trees().and_then(|trees| {
        let mut frame = Frame::blank(files.header());
        for number in 0..movie.frames() {
            movie.advance(&trees, number, &mut frame)?;
            add("frames", MovieNode::Frame(number), frame.damage.take().map_or(Ok(()), Err));
        }
        movie.check_whole()
    });
    add("movies", MovieNode::Movie, played);
    for number in files.tracks() {
        let decoded =
            files.soundtrack(number).and_then(|track| track.map_or(Ok(()), |it| it.verify()));
        add("soundtracks", MovieNode::Track(number), decoded);
    }
    verdicts
}

/// Edits the middle frame in a nameless copy of the movie, and checks that copy as a commit would.
pub fn try_frame_edit(files: &MovieFiles) -> Option<Trial> {
    let number = files.movie().frames().checked_sub(1)? / 2;
    let edit = || {
        files.movie().check_whole()?;
        let mut frame = Frame::clone(&*files.player().frame(number)?);
        for block in Arc::make_mut(&mut frame.canvas).iter_mut().step_by(7) {
            block.reverse();
            block[0] ^= 1;
        }
        let mut editor = MovieEditor::new(files);
        editor.replace_frame(number, frame)?;
        let edited = editor.finish()?;
        let spool = Spool::on(files.context().source().state_dir());
        edited.check(&spool.capture(|out| edited.write(out))?)
    };
    let path = files.context().path_of(&files.path(MovieNode::Frame(number)));
    Some(Trial { action: "editing it", path, outcome: edit() })
}
