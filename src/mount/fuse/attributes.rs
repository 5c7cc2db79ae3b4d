//! Converts attributes and errors to the kernel's forms.

use std::time::Duration;

use fuser::{Errno, FileAttr, FileType, INodeNo};

use crate::error::{Error, ErrorKind};
use crate::mount::mounted_file::InodeAttributes;

/// How long the kernel may trust an answer, and so how soon it sees another program's change.
pub const LIFETIME: Duration = Duration::from_secs(1);

pub fn lifetime(attributes: &InodeAttributes) -> Duration {
    if attributes.is_cacheable { LIFETIME } else { Duration::ZERO }
}

pub fn for_kernel(attributes: &InodeAttributes) -> FileAttr {
    let InodeAttributes { ino, is_folder, len, modified, permissions, .. } = *attributes;
    FileAttr {
        ino: INodeNo(ino),
        size: len,
        // With no blocks, `tar -S` would take the file for a hole.
        blocks: len.div_ceil(512),
        atime: modified,
        mtime: modified,
        ctime: modified,
        crtime: modified,
        kind: if is_folder { FileType::Directory } else { FileType::RegularFile },
        perm: permissions.mode,
        // For a folder, 1 tells `find` that subfolders are not counted.
        nlink: 1,
        uid: permissions.uid,
        gid: permissions.gid,
        rdev: 0,
        blksize: 128 << 10,
        flags: 0,
    }
}

pub fn errno(error: &Error) -> Errno {
    Errno::from_i32(match error.kind() {
        // The kernel takes ENOSYS to mean that a call should never be sent again.
        ErrorKind::Damaged | ErrorKind::Internal | ErrorKind::System(libc::ENOSYS) => libc::EIO,
        ErrorKind::Invalid | ErrorKind::TooLarge | ErrorKind::Unsupported => libc::EINVAL,
        ErrorKind::System(errno) => errno,
    })
}
