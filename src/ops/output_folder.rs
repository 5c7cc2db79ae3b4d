//! Writes files into a folder of the user's, without following links or replacing their work.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::blob::Blob;
use crate::error::{Error, ErrorContext, Result, ensure};
use crate::store::filesystem::{self, if_exists};
use crate::store::{self, TempFile};
use crate::text::escaped;

/// Makes the folders of a path under `root`, and returns the last. No link is followed on the way.
pub fn make_folders(root: &Path, relative: &Path) -> Result<PathBuf> {
    let mut path = root.to_owned();
    for name in relative {
        filesystem::check_name(name)?;
        path.push(name);
        make_real_folder(&path)?;
    }
    Ok(path)
}

/// Writes a file under `root` unless it is there already. Returns its CRC-32.
pub fn write_into(root: &Path, relative: &Path, content: &Blob, force: bool) -> Result<u32> {
    let name = relative.file_name().unwrap_or_default();
    filesystem::check_name(name)?;
    let path = make_folders(root, relative.parent().unwrap_or(relative))?.join(name);

    let existing = if_exists(path.symlink_metadata())?;
    let is_file = existing.as_ref().is_some_and(|found| found.is_file());
    if is_file
        && let there = store::blob_of(&path)?
        && there.same_as(content)?
    {
        return there.crc32();
    }
    ensure!(
        existing.is_none() || force,
        invalid,
        "a different file is there already; --force overwrites it"
    );
    // Renaming replaces a link rather than what it leads to.
    let new = TempFile::beside(&path)?;
    let mut crc32 = 0;
    new.write(|out| {
        crc32 = copy_with_crc32(content, out)?;
        Ok(())
    })?;
    new.install()?;
    Ok(crc32)
}

/// Makes a folder unless there is one. A link will not do, since it could lead anywhere.
pub fn make_real_folder(path: &Path) -> Result<()> {
    match if_exists(path.symlink_metadata()).at(path)? {
        Some(found) if found.is_dir() => Ok(()),
        Some(_) => Err(Error::invalid(format_args!(
            "{} is a link or a file, not a folder; move it away, or extract to another folder",
            escaped(path)
        ))),
        None => match fs::create_dir(path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => make_real_folder(path),
            made => made.at(path),
        },
    }
}

/// Writes `content` and returns its CRC-32. It is read only once, since it may be decoded as it is read.
fn copy_with_crc32(content: &Blob, out: &mut dyn Write) -> Result<u32> {
    let mut writer = flate2::CrcWriter::new(out);
    content.write_to(&mut writer)?;
    Ok(writer.crc().sum())
}
