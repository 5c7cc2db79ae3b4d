//! Records a movie in a complete tree, and takes it from there again.

use serde::{Deserialize, Serialize};

use super::compatibility::MovieForm;
use super::files::MovieFiles;
use super::node::MOVIE_FILE;
use super::whole_file;
use crate::error::{Error, ErrorContext, ParseResult, Result};
use crate::tree::ViewContext;
use crate::tree::blueprint::{ContainerBlueprint, ExtractedFiles};
use crate::warning::Note;

/// What a tree remembers of a movie, so that another `movie.smk` can be judged against it.
#[derive(Serialize, Deserialize)]
struct MovieRecord {
    crc32: u32,
    form: MovieForm,
}

/// Takes the tree's `movie.smk`, and returns the movie's blueprint.
pub fn describe(
    movie: &MovieFiles,
    files: &mut ExtractedFiles,
) -> Result<Option<ContainerBlueprint>> {
    let Some(file) = files.visible.remove(MOVIE_FILE) else { return Ok(None) };
    // A movie that is too damaged to have a form still comes back from its file.
    let Some(form) = MovieForm::of(movie).ok_unless_system()? else {
        return Ok(Some(MOVIE_FILE.into()));
    };
    let record = MovieRecord { crc32: file.crc32()?, form };
    Ok(Some(serde_json::to_value(record).expect("records have only string keys")))
}

/// Takes the tree's `movie.smk`. If that has been replaced, the warnings of such a save come with it.
pub fn rebuild(
    blueprint: &ContainerBlueprint,
    files: &mut ExtractedFiles,
    context: &ViewContext,
) -> Result<(MovieFiles, Vec<Note>)> {
    let Some(file) = files.visible.remove(MOVIE_FILE) else {
        let error = Error::invalid(format_args!("its {MOVIE_FILE} is missing"));
        return Err(error.advise("put it back, or make a new one with `relicfs encode-movie`"));
    };
    let movie = whole_file::open_saved(&file, context).within(MOVIE_FILE)?;
    let mut notes = Vec::new();
    // The blueprint of an older tree is only the file's name.
    if let Ok(record) = MovieRecord::deserialize(blueprint)
        && record.crc32 != file.crc32()?
    {
        notes = whole_file::check_replacement(&record.form, &movie).within(MOVIE_FILE)?;
    }
    Ok((movie, notes))
}
