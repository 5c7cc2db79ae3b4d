//! Answers requests, with attributes and errors in the kernel's forms.

use std::time::{Duration, SystemTime};

use fuser::{
    Errno, FileAttr, FileHandle, FileType, FopenFlags, Generation, INodeNo, ReplyAttr, ReplyEmpty,
    ReplyEntry, ReplyOpen,
};

use crate::error::{Error, ErrorKind};
use crate::mount::mounted_file::{Ino, InodeAttributes};
use crate::store::Permissions;

/// How long the kernel may trust an answer, and so how soon it sees another program's change.
pub const LIFETIME: Duration = Duration::from_secs(1);
/// An inode's number is never used twice, so one generation serves all.
pub const GENERATION: Generation = Generation(0);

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

/// Returns the attributes of an empty file that the workspace does not know.
pub fn placeholder(ino: Ino) -> InodeAttributes {
    let modified = SystemTime::now();
    let permissions = Permissions::ours(0o400);
    InodeAttributes { ino, is_folder: false, len: 0, modified, permissions, is_cacheable: false }
}

/// Answers a request that returns nothing.
pub fn answer(reply: ReplyEmpty, outcome: Result<(), Errno>) {
    match outcome {
        Ok(()) => reply.ok(),
        Err(errno) => reply.error(errno),
    }
}

pub fn answer_entry(reply: ReplyEntry, outcome: Result<InodeAttributes, Errno>) {
    match outcome {
        Ok(found) => reply.entry(&lifetime(&found), &for_kernel(&found), GENERATION),
        Err(errno) => reply.error(errno),
    }
}

pub fn answer_open(reply: ReplyOpen, outcome: Result<(FileHandle, FopenFlags), Errno>) {
    match outcome {
        Ok((handle, flags)) => reply.opened(handle, flags),
        Err(errno) => reply.error(errno),
    }
}

pub fn answer_attributes(reply: ReplyAttr, outcome: Result<InodeAttributes, Errno>) {
    match outcome {
        Ok(found) => reply.attr(&lifetime(&found), &for_kernel(&found)),
        Err(errno) => reply.error(errno),
    }
}
