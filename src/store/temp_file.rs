//! Files that take their name only once they are whole.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{BufWriter, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fsetxattr};
use tempfile::NamedTempFile;

use super::file::Opened;

use crate::error::{Context, Result};
use crate::text::plain;

pub(super) const PREFIX: &str = ".relicfs-tmp-";

/// Locked for as long as it is in use, which tells it from one that a crash left behind.
pub struct Temporary {
    file: NamedTempFile,
    destination: PathBuf,
}

impl Temporary {
    /// An empty file beside `destination`, with the permissions of any new file.
    pub fn beside(destination: &Path) -> Result<Self> {
        let folder = folder_of(destination);
        loop {
            let mut builder = tempfile::Builder::new();
            let file = builder
                .prefix(PREFIX)
                .permissions(Permissions::from_mode(0o666))
                .tempfile_in(folder);
            let file = file.within(format_args!("cannot write in {}", plain(folder)))?;
            file.as_file().lock()?;
            // Another process may have swept it away before it was locked.
            if file.as_file().metadata()?.nlink() > 0 {
                return Ok(Self { file, destination: destination.to_owned() });
            }
        }
    }

    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    pub fn write(&self, content: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
        let mut out = BufWriter::with_capacity(1 << 18, self.file());
        content(&mut out)?;
        Ok(out.flush()?)
    }

    /// Takes on another file's owner, mode and extended attributes, as far as we are allowed to.
    pub(super) fn resemble(&self, other: &Opened) {
        let (file, like) = (self.file(), &other.metadata);
        let _ = fchown(file, Some(like.uid()), Some(like.gid()))
            .or_else(|_| fchown(file, None, Some(like.gid())));
        let (mut names, mut value) = (vec![0; 1 << 16], vec![0; 1 << 16]);
        let len = flistxattr(&*other.file, &mut names[..]).unwrap_or(0);
        for name in names[..len].split(|&byte| byte == 0).filter(|name| !name.is_empty()) {
            if let Ok(len) = fgetxattr(&*other.file, name, &mut value[..]) {
                let _ = fsetxattr(file, name, &value[..len], XattrFlags::empty());
            }
        }
        // FAT and some network filesystems have no modes to set.
        let _ = file.set_permissions(like.permissions());
    }

    /// Renames it over the destination. The returned file still holds the lock.
    pub fn install(self) -> Result<File> {
        self.file.persist(&self.destination).map_err(|failure| failure.error).at(&self.destination)
    }

    /// Renames it to the destination, unless something is there.
    pub(super) fn install_new(self) -> Result<()> {
        match self.file.persist_noclobber(&self.destination).map_err(|failure| failure.error) {
            Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => {
                Err(error).at(&self.destination)
            }
            _ => Ok(()),
        }
    }

    pub(super) fn reopen(&self) -> Result<File> {
        Ok(File::open(self.file.path())?)
    }
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Removes the temporary files in `folder` that nobody has locked.
pub(super) fn sweep(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && entry.metadata().as_ref().is_ok_and(Metadata::is_file)
            && let Ok(file) = File::open(entry.path())
            && file.try_lock().is_ok()
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
