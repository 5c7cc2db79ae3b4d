//! Handles files on Linux and macOS.

#[cfg(feature = "cli")]
use std::ffi::OsStr;
use std::ffi::OsString;
use std::fs::{self, DirBuilder, File, Metadata, Permissions, TryLockError};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, AtFlags, CWD, XattrFlags, accessat, fgetxattr, flistxattr, fsetxattr};
#[cfg(feature = "mount")]
use rustix::process::getuid;
use rustix::process::{getegid, geteuid};
use tempfile::{NamedTempFile, TempPath};

/// The environment variable that says where the state folder is.
pub const STATE_VARIABLE: &str = "XDG_STATE_HOME";
/// Where that is if the variable is not set, from the user's home folder.
pub const STATE_IN_HOME: &str = ".local/state";
/// The file that lists the mounts.
pub const MOUNT_TABLE: Option<&str> = Some("/proc/self/mounts");

/// Returns whether an error means that the filesystem does not offer a call, or not to us.
pub fn is_unsupported(error: &io::Error) -> bool {
    use libc::{EACCES, EBADF, EINVAL, ENOLCK, ENOSYS, ENOTSUP, EOPNOTSUPP, EPERM, EXDEV};
    let errno = error.raw_os_error().unwrap_or(0);
    [EACCES, EBADF, EINVAL, ENOLCK, ENOSYS, ENOTSUP, EOPNOTSUPP, EPERM, EXDEV].contains(&errno)
}

/// Returns whether an error means that there is no such file.
pub fn is_absent(error: &io::Error) -> bool {
    const ABSENT: [i32; 4] = [libc::ENOENT, libc::ENOTDIR, libc::ELOOP, libc::ENAMETOOLONG];
    ABSENT.contains(&error.raw_os_error().unwrap_or(0))
}

/// Returns `None`, since every name of the tree can be a file's name here.
#[cfg(feature = "cli")]
pub fn why_name_is_refused(_name: &OsStr) -> Option<&'static str> {
    None
}

/// Returns the path as it is, since its separators are slashes already.
pub fn with_slashes(path: PathBuf) -> PathBuf {
    path
}

pub fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    OsString::from_vec(bytes).into()
}

/// Returns the device and the number of an open file, whose metadata is given.
pub fn inode_of(_file: &File, metadata: &Metadata) -> io::Result<(u64, u64)> {
    Ok((metadata.dev(), metadata.ino()))
}

/// Does the same for the file at a path.
pub fn inode_at(_path: &Path, metadata: &Metadata) -> io::Result<(u64, u64)> {
    Ok((metadata.dev(), metadata.ino()))
}

/// Returns when a file's content last changed, as seconds and nanoseconds since 1970.
pub fn modified_time(metadata: &Metadata) -> [i64; 2] {
    [metadata.mtime(), metadata.mtime_nsec()]
}

/// Returns when anything about a file last changed, in the same form.
pub fn changed_time(metadata: &Metadata) -> [i64; 2] {
    [metadata.ctime(), metadata.ctime_nsec()]
}

/// Returns whether an open file has not been removed.
pub fn has_name(file: &File) -> io::Result<bool> {
    Ok(file.metadata()?.nlink() > 0)
}

/// Returns a file's mode, user and group.
pub fn mode_and_owner(metadata: &Metadata) -> (u16, u32, u32) {
    (metadata.mode() as u16, metadata.uid(), metadata.gid())
}

#[cfg(feature = "cli")]
pub fn is_executable(metadata: &Metadata) -> bool {
    metadata.mode() & 0o100 != 0
}

/// Lets those who may read a file run it too.
#[cfg(feature = "cli")]
pub fn make_executable(path: &Path) -> io::Result<()> {
    let mode = path.metadata()?.mode();
    fs::set_permissions(path, Permissions::from_mode(mode | (mode & 0o444) >> 2))
}

/// Returns the user and the group whose rights this process has.
pub fn effective_user_and_group() -> (u32, u32) {
    (geteuid().as_raw(), getegid().as_raw())
}

/// Returns the user who started this process.
#[cfg(feature = "mount")]
pub fn real_user() -> u32 {
    getuid().as_raw()
}

/// Says what to do about a game whose files may not be written.
pub const READ_ONLY_ADVICE: &str =
    "files copied from a CD are read-only, so run `chmod -R u+w` on the game's folder";

/// Does nothing, since a name that starts with a dot is hidden already.
#[cfg(feature = "cli")]
pub fn hide(_path: &Path) {}

/// Fails unless we may write a file, or make files in a folder.
pub fn check_may_write(path: &Path, _metadata: &Metadata) -> io::Result<()> {
    Ok(accessat(CWD, path, Access::WRITE_OK, AtFlags::EACCESS)?)
}

/// Succeeds, since no program can keep a file from being replaced here.
pub fn check_not_in_use(_path: &Path) -> io::Result<()> {
    Ok(())
}

/// Waits for the exclusive lock on a file.
pub fn lock(file: &File) -> io::Result<()> {
    file.lock()
}

pub fn try_lock(file: &File) -> Result<(), TryLockError> {
    file.try_lock()
}

pub fn try_lock_shared(file: &File) -> Result<(), TryLockError> {
    file.try_lock_shared()
}

pub fn unlock(file: &File) -> io::Result<()> {
    file.unlock()
}

/// Returns whether a lock was refused because its descriptor cannot write, as NFS does.
pub fn lock_needs_writer(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::EBADF)
}

pub fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

/// Has the kernel append up to `len` bytes of `source` to `to`, and returns how many it did.
#[cfg(target_os = "linux")]
pub fn copy_in_kernel(source: &File, start: u64, len: u64, to: &File) -> io::Result<u64> {
    let mut offset = start;
    while offset < start + len {
        let wanted = (start + len - offset).min(1 << 30) as usize;
        match rustix::fs::copy_file_range(source, Some(&mut offset), to, None, wanted) {
            Ok(0) => break,
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(errno) if is_unsupported(&errno.into()) => break,
            Err(errno) => return Err(errno.into()),
        }
    }
    Ok(offset - start)
}

/// Copies nothing, since only Linux has a call for that. The caller then copies the bytes itself.
#[cfg(not(target_os = "linux"))]
pub fn copy_in_kernel(_source: &File, _start: u64, _len: u64, _to: &File) -> io::Result<u64> {
    Ok(0)
}

/// Makes a file with a random name, and with the permissions of any new file.
pub fn create_temporary(folder: &Path, prefix: &str) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(prefix).permissions(Permissions::from_mode(0o666)).tempfile_in(folder)
}

/// Gives `file` the owner, the extended attributes and the mode of `other`, whose metadata is
/// `like`, as far as we are allowed to.
pub fn copy_attributes(other: &File, like: &Metadata, file: &File) -> io::Result<()> {
    let unless_unsupported = |outcome: io::Result<()>| match outcome {
        Err(error) if is_unsupported(&error) => Ok(()),
        outcome => outcome,
    };
    match fchown(file, Some(like.uid()), Some(like.gid())) {
        Err(error) if is_unsupported(&error) => {
            unless_unsupported(fchown(file, None, Some(like.gid())))?;
        }
        outcome => outcome?,
    }
    let mut names = vec![0; 1 << 16];
    let mut value = vec![0; 1 << 16];
    let listed = flistxattr(other, &mut names[..]).map_err(io::Error::from);
    names.truncate(*listed.as_ref().unwrap_or(&0));
    unless_unsupported(listed.map(drop))?;
    for name in names.split(|&byte| byte == 0).filter(|name| !name.is_empty()) {
        let copied = fgetxattr(other, name, &mut value[..])
            .and_then(|len| fsetxattr(file, name, &value[..len], XattrFlags::empty()));
        unless_unsupported(copied.map_err(io::Error::from))?;
    }
    unless_unsupported(file.set_permissions(like.permissions()))
}

/// Renames a temporary file, which is open as `file`, over whatever is at `destination`.
pub fn rename_over(file: &File, path: TempPath, destination: &Path) -> io::Result<()> {
    let Err(failure) = path.persist(destination) else { return Ok(()) };
    // NFS can report a failure for a rename that the server has made.
    if let Ok(ours) = file.metadata()
        && let Ok(there) = fs::metadata(destination)
        && (ours.dev(), ours.ino()) == (there.dev(), there.ino())
    {
        return Ok(());
    }
    Err(failure.error)
}

/// Makes the names in a folder durable.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

/// Makes a folder and those above it, closed to other users.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}
