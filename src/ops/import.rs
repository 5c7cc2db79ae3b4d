//! Turns a folder of files into edits.

use std::path::{Path, PathBuf};

use super::extract_record::ExtractRecord;
use super::walk::find_files;
use crate::error::{Error, ErrorContext, Result};
use crate::store;
use crate::store::filesystem::with_slashes;
use crate::text::escaped;
use crate::tree::base::{Base, BaseVersion};
use crate::tree::node::PREVIEWS;
use crate::tree::paths::{is_known_to_exist, why_not_saved};
use crate::tree::transaction::{Edit, Transaction};
use crate::tree::{Location, Source};
use crate::warning::{Note, WarningKind};

/// Says what becomes of one file of an imported folder.
enum Fate {
    /// It is saved at this path of the tree.
    Saved(PathBuf),
    /// It is something that `extract` writes besides resources.
    Ignored,
    /// It is somebody's own file, such as a read-me.
    PassedOver,
}

/// Prepares to save every file under `folder`.
pub fn prepare_import<'a>(source: &'a Source, folder: &Path) -> Result<Transaction<'a>> {
    if folder.metadata().at(folder)?.is_file() {
        let error = Error::invalid("not a folder").at(folder);
        return Err(error.advise("give the one that `extract` wrote"));
    }
    let absolute = folder.canonicalize().at(folder)?;
    let extract = ExtractRecord::find(folder)?;

    let mut edits = Vec::new();
    let mut passed_over = Vec::new();
    let mut errors = Vec::new();
    for file in find_files(folder)? {
        match fate_of(source, folder, &file) {
            Ok(Fate::Saved(path)) => {
                let version = match &extract {
                    Some((record, prefix)) => record.version_of(&prefix.join(&file)),
                    None => BaseVersion::Unknown,
                };
                let base = Base { origin: Some(absolute.join(&file)), version, container: None };
                let content = store::unopened_blob_of(&folder.join(&file)).at(&file)?;
                edits.push(Edit::put_from(path, content, base));
            }
            Ok(Fate::Ignored) => {}
            Ok(Fate::PassedOver) => passed_over.push(file),
            Err(error) => errors.push(error),
        }
    }

    let mut transaction = Transaction::prepare(source, edits);
    for file in passed_over {
        transaction.add_warning(no_resource().at(&file));
    }
    for error in errors {
        transaction.add_error(error);
    }
    Ok(transaction)
}

/// Returns the warning for a file that is not saved, and that is no mistake either.
pub(super) fn no_resource() -> Note {
    Note::new(WarningKind::LeftOut, "passed over, since it is no resource")
}

/// Decides what becomes of one file of an imported folder, or says why it is wrong.
fn fate_of(source: &Source, folder: &Path, file: &Path) -> Result<Fate> {
    if super::gallery::contains(file) {
        return Ok(Fate::Ignored);
    }
    let path = in_source_letter_case(source, file).at(file)?;
    if let Location::Inside(container, inner) = source.locate(&path).at(file)? {
        if Path::new(inner).starts_with(PREVIEWS) {
            return Ok(Fate::Ignored);
        }
        let version = container.version().at(file)?;
        if version.view.target(inner).at(file)?.is_some() {
            return Ok(Fate::Saved(path));
        }
        // A file of a read-only format must be as it was extracted. The transaction refuses any other.
        if version.view.editable().is_none()
            && let Some(entry) = version.file_at(inner).at(file)?
        {
            let saved = store::blob_of(&folder.join(file)).at(file)?;
            let is_untouched = entry.asset().and_then(|it| it.is_same_as(&saved)).at(file)?;
            return Ok(if is_untouched { Fate::Ignored } else { Fate::Saved(path) });
        }
    }

    // A complete tree has copies of the game's other files.
    if matches!(source.locate(&path)?, Location::Nowhere)
        && source.volume().examine(&path).at(file)?.is_some()
        && let Ok(own) = source.volume().location_of(&path).open()
        && own.blob().same_as(&store::blob_of(&folder.join(file))?).at(file)?
    {
        return Ok(Fate::Ignored);
    }

    // A mod may come with a read-me or a screenshot, which is no mistake.
    let formats = source.formats();
    let name = file.file_name().unwrap_or_default();
    let name = name.to_string_lossy().to_lowercase();
    let is_named_like_a_resource = name.starts_with(|c: char| c.is_ascii_digit())
        || file.iter().count() > 1
        || formats.is_top_level_name(&name);
    if is_named_like_a_resource && formats.has_known_extension(file) {
        // The folder that was given may be one level too deep.
        let from_above = Path::new(folder.file_name().unwrap_or_default()).join(&path);
        let message = if is_known_to_exist(source, &from_above) {
            format!(
                "the folder to import is one level too deep, so give the one above it; it should \
                 be {}",
                escaped(from_above)
            )
        } else {
            why_not_saved(source, &path)
        };
        return Err(Error::invalid(message).at(&path));
    }
    Ok(Fate::PassedOver)
}

/// Returns a path with its folders and its container spelled as the source has them. One copy of
/// a game has `DATA/BASECAMP.MHK` where another has `data/basecamp.mhk`.
fn in_source_letter_case(source: &Source, given: &Path) -> Result<PathBuf> {
    let mut path = PathBuf::new();
    for name in given {
        let mut on_disk = Vec::new();
        if matches!(source.locate(&path.join(name))?, Location::Nowhere)
            && matches!(source.locate(&path)?, Location::Folder(_))
        {
            on_disk = source.volume().names(&path)?;
        }
        path.push(on_disk.iter().find(|it| it.eq_ignore_ascii_case(name)).map_or(name, |it| it));
    }
    Ok(with_slashes(path))
}
