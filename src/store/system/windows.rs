//! Handles files on Windows.
//!
//! The standard library opens every file so that others may read, write, rename and remove it
//! meanwhile. Most other programs, games among them, allow no renaming.

use std::ffi::OsString;
use std::fs::{self, File, Metadata, TryLockError};
use std::io;
use std::os::windows::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::{NamedTempFile, TempPath};
use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_CALL_NOT_IMPLEMENTED, ERROR_CANT_RESOLVE_FILENAME,
    ERROR_INVALID_FUNCTION, ERROR_INVALID_PARAMETER, ERROR_LOCK_VIOLATION, ERROR_NOT_SAME_DEVICE,
    ERROR_NOT_SUPPORTED, ERROR_SHARING_VIOLATION, WIN32_ERROR,
};
use windows_sys::Win32::Storage::FileSystem::{
    DELETE, FILE_ADD_FILE, FILE_FLAG_BACKUP_SEMANTICS, LOCK_FILE_FLAGS, LOCKFILE_EXCLUSIVE_LOCK,
    LOCKFILE_FAIL_IMMEDIATELY, LockFileEx, UnlockFile,
};
use windows_sys::Win32::System::IO::{OVERLAPPED, OVERLAPPED_0, OVERLAPPED_0_0};

/// The environment variable that says where the state folder is.
pub const STATE_VARIABLE: &str = "LOCALAPPDATA";
/// Where that is if the variable is not set, from the user's home folder.
pub const STATE_IN_HOME: &str = r"AppData\Local";
/// Windows has no relicfs mounts to list.
pub const MOUNT_TABLE: Option<&str> = None;

/// This is the upper half of the offset of the one byte that we lock. A lock on Windows stops
/// others from reading what it covers, so it lies far past the end of any file.
const LOCKED_BYTE_HIGH: u32 = 1 << 30;
/// A virus scanner or an indexer opens a new file for a moment, so a file that is in use is tried
/// this many times, with a pause after each.
const TRIES: usize = 10;
const PAUSE: Duration = Duration::from_millis(100);

fn has_code(error: &io::Error, codes: &[WIN32_ERROR]) -> bool {
    error.raw_os_error().is_some_and(|code| codes.contains(&(code as WIN32_ERROR)))
}

/// Returns whether an error means that the filesystem does not offer a call, or not to us.
pub fn is_unsupported(error: &io::Error) -> bool {
    const UNSUPPORTED: [WIN32_ERROR; 6] = [
        ERROR_ACCESS_DENIED,
        ERROR_CALL_NOT_IMPLEMENTED,
        ERROR_INVALID_FUNCTION,
        ERROR_INVALID_PARAMETER,
        ERROR_NOT_SAME_DEVICE,
        ERROR_NOT_SUPPORTED,
    ];
    has_code(error, &UNSUPPORTED)
}

/// Returns whether an error means that there is no such file.
pub fn is_absent(error: &io::Error) -> bool {
    use io::ErrorKind::{InvalidFilename, NotADirectory, NotFound};
    matches!(error.kind(), NotFound | NotADirectory | InvalidFilename)
        || has_code(error, &[ERROR_CANT_RESOLVE_FILENAME])
}

/// Returns a relative path with `/` between its names.
pub fn with_slashes(path: PathBuf) -> PathBuf {
    let mut joined = OsString::new();
    for name in &path {
        if !joined.is_empty() {
            joined.push("/");
        }
        joined.push(name);
    }
    joined.into()
}

pub fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

/// Opens a file or a folder with just these rights.
fn open_with(rights: u32, path: &Path) -> io::Result<File> {
    File::options().access_mode(rights).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
}

/// Returns the volume and the number of an open file, which its metadata does not give.
pub fn inode_of(file: &File, _metadata: &Metadata) -> io::Result<(u64, u64)> {
    let information = winapi_util::file::information(file)?;
    Ok((information.volume_serial_number(), information.file_index()))
}

/// Does the same for the file at a path.
pub fn inode_at(path: &Path, metadata: &Metadata) -> io::Result<(u64, u64)> {
    inode_of(&open_with(0, path)?, metadata)
}

/// Returns when a file's content last changed, as seconds and nanoseconds since 1970.
pub fn modified_time(metadata: &Metadata) -> [i64; 2] {
    const TICKS_PER_SECOND: u64 = 10_000_000;
    const SECONDS_FROM_1601_TO_1970: i64 = 11_644_473_600;
    let ticks = metadata.last_write_time();
    let seconds = (ticks / TICKS_PER_SECOND) as i64 - SECONDS_FROM_1601_TO_1970;
    [seconds, (ticks % TICKS_PER_SECOND) as i64 * 100]
}

/// Returns the same time, since the standard library tells of no other kind of change.
pub fn changed_time(metadata: &Metadata) -> [i64; 2] {
    modified_time(metadata)
}

/// Returns whether an open file has not been removed.
pub fn has_name(file: &File) -> io::Result<bool> {
    Ok(winapi_util::file::information(file)?.number_of_links() > 0)
}

/// Returns a mode, a user and a group for a file, which has none. Only a mount shows them.
pub fn mode_and_owner(_metadata: &Metadata) -> (u16, u32, u32) {
    (0o644, 0, 0)
}

/// Returns the user and the group that [`mode_and_owner`] gives every file.
pub fn effective_user_and_group() -> (u32, u32) {
    (0, 0)
}

/// Returns that same user.
#[cfg(feature = "mount")]
pub fn real_user() -> u32 {
    0
}

/// Says what to do about a game whose files may not be written.
pub const READ_ONLY_ADVICE: &str = "clear Read-only in the Properties of the game's folder, or copy the game to a folder of your own";

/// Gives a folder the hidden attribute, if its disk has one.
#[cfg(feature = "cli")]
#[allow(unsafe_code)]
pub fn hide(path: &Path) {
    use std::os::windows::ffi::OsStrExt;

    use windows_sys::Win32::Storage::FileSystem::{FILE_ATTRIBUTE_HIDDEN, SetFileAttributesW};

    let name = Vec::from_iter(path.as_os_str().encode_wide().chain([0]));
    // SAFETY: The name ends with a zero, and outlives the call.
    unsafe { SetFileAttributesW(name.as_ptr(), FILE_ATTRIBUTE_HIDDEN) };
}

/// Fails unless we may write a file, or make files in a folder.
pub fn check_may_write(path: &Path, metadata: &Metadata) -> io::Result<()> {
    // On a folder, the read-only attribute protects nothing.
    if metadata.is_dir() {
        return match open_with(FILE_ADD_FILE, path) {
            Err(error) if !has_code(&error, &[ERROR_SHARING_VIOLATION]) => Err(error),
            _ => Ok(()),
        };
    }
    if metadata.permissions().readonly() {
        let message = "it is read-only, as files copied from a CD are";
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, message));
    }
    Ok(())
}

/// Runs `action` until no other program is in its way, and says so if one stays.
fn wait_for_other_programs(action: impl Fn() -> io::Result<()>) -> io::Result<()> {
    for _ in 0..TRIES {
        match action() {
            Err(error) if has_code(&error, &[ERROR_SHARING_VIOLATION]) => std::thread::sleep(PAUSE),
            outcome => return outcome,
        }
    }
    let message = "another program has it open; close the game or that program, and try again";
    Err(io::Error::new(io::ErrorKind::ResourceBusy, message))
}

/// Fails if another program has a file open in a way that keeps it from being replaced.
pub fn check_not_in_use(path: &Path) -> io::Result<()> {
    // A rename needs the right to delete. Asking for it deletes nothing.
    wait_for_other_programs(|| open_with(DELETE, path).map(drop))
}

/// Locks the byte at [`LOCKED_BYTE_HIGH`]. `File::lock` would lock the whole content instead.
#[allow(unsafe_code)]
fn lock_with(flags: LOCK_FILE_FLAGS, file: &File) -> io::Result<()> {
    let offset = OVERLAPPED_0_0 { Offset: 0, OffsetHigh: LOCKED_BYTE_HIGH };
    let mut place =
        OVERLAPPED { Anonymous: OVERLAPPED_0 { Anonymous: offset }, ..OVERLAPPED::default() };
    // SAFETY: the handle is open, and is not asynchronous, so `place` is not used after the call.
    let status = unsafe { LockFileEx(file.as_raw_handle(), flags, 0, 1, 0, &mut place) };
    if status == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn try_lock_with(flags: LOCK_FILE_FLAGS, file: &File) -> Result<(), TryLockError> {
    match lock_with(flags | LOCKFILE_FAIL_IMMEDIATELY, file) {
        Ok(()) => Ok(()),
        Err(error) if has_code(&error, &[ERROR_LOCK_VIOLATION]) => Err(TryLockError::WouldBlock),
        Err(error) => Err(TryLockError::Error(error)),
    }
}

/// Waits for the exclusive lock on a file.
pub fn lock(file: &File) -> io::Result<()> {
    lock_with(LOCKFILE_EXCLUSIVE_LOCK, file)
}

pub fn try_lock(file: &File) -> Result<(), TryLockError> {
    try_lock_with(LOCKFILE_EXCLUSIVE_LOCK, file)
}

pub fn try_lock_shared(file: &File) -> Result<(), TryLockError> {
    try_lock_with(0, file)
}

#[allow(unsafe_code)]
pub fn unlock(file: &File) -> io::Result<()> {
    // SAFETY: the handle is open, and the other arguments are plain numbers.
    let status = unsafe { UnlockFile(file.as_raw_handle(), 0, LOCKED_BYTE_HIGH, 1, 0) };
    if status == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Returns false, since any handle can hold a lock here.
pub fn lock_needs_writer(_error: &io::Error) -> bool {
    false
}

pub fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    let mut done = 0;
    while done < bytes.len() {
        match file.seek_write(&bytes[done..], offset + done as u64)? {
            0 => return Err(io::ErrorKind::WriteZero.into()),
            written => done += written,
        }
    }
    Ok(())
}

/// Copies nothing, since only Linux has a call for that. The caller then copies the bytes itself.
pub fn copy_in_kernel(_source: &File, _start: u64, _len: u64, _to: &File) -> io::Result<u64> {
    Ok(0)
}

/// Makes a file with a random name. `tempfile` alone would give it the "temporary" attribute,
/// which would outlast the rename.
pub fn create_temporary(folder: &Path, prefix: &str) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(prefix).make_in(folder, |path| File::create_new(path))
}

/// Does nothing, since a new file takes its access rights from its folder.
pub fn copy_attributes(_other: &File, _like: &Metadata, _file: &File) -> io::Result<()> {
    Ok(())
}

/// Renames a temporary file over whatever is at `destination`.
pub fn rename_over(_file: &File, mut path: TempPath, destination: &Path) -> io::Result<()> {
    let is_writable_file = || {
        fs::symlink_metadata(destination)
            .is_ok_and(|found| found.is_file() && !found.permissions().readonly())
    };
    wait_for_other_programs(|| match fs::rename(&path, destination) {
        Err(error) if has_code(&error, &[ERROR_ACCESS_DENIED]) && is_writable_file() => {
            rename_in_two_steps(&path, destination)
        }
        outcome => outcome,
    })?;
    path.disable_cleanup(true);
    Ok(())
}

/// Replaces an open file by moving it aside first. Only NTFS, in Windows 10 and later, renames
/// over a file that is open, and we have the old version open ourselves.
///
/// A crash between the steps leaves the old version as `NAME.relicfs-tmp-*.orig`. No sweep removes
/// that name, and like every `.orig` it is no part of the game.
fn rename_in_two_steps(new: &Path, destination: &Path) -> io::Result<()> {
    let mut aside = destination.as_os_str().to_owned();
    aside.push(new.file_name().unwrap_or_default());
    aside.push(".orig");
    fs::rename(destination, &aside)?;
    if let Err(error) = fs::rename(new, destination) {
        if fs::rename(&aside, destination).is_err() {
            let kept = crate::text::escaped(&aside);
            return Err(io::Error::other(format!("it could not be replaced, and is now {kept}")));
        }
        return Err(error);
    }
    // The new version is in place, so a leftover is no failure. It goes with its last handle.
    let _ = fs::remove_file(&aside);
    Ok(())
}

/// Makes the names in a folder durable.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    open_with(FILE_ADD_FILE, folder)?.sync_all()
}

/// Makes a folder and those above it. Under `%LOCALAPPDATA%` they are closed to other users.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)
}

/// Returns false, since here a file's name says whether it can be run.
#[cfg(feature = "cli")]
pub fn is_executable(_metadata: &Metadata) -> bool {
    false
}

#[cfg(feature = "cli")]
pub fn make_executable(_path: &Path) -> io::Result<()> {
    Ok(())
}
