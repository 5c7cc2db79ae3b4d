//! Turns each request into a call on the workspace.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use fuser::{
    BsdFileFlags, Errno, FileHandle, Filesystem, FopenFlags, Generation, INodeNo, InitFlags,
    KernelConfig, LockOwner, Notifier, OpenAccMode, OpenFlags, Owner, RenameFlags, ReplyAttr,
    ReplyCreate, ReplyData, ReplyDirectoryPlus, ReplyEmpty, ReplyEntry, ReplyOpen, ReplyStatfs,
    ReplyWrite, Request, TimeOrNow, WriteFlags,
};
use parking_lot::Mutex;

use super::STATUS_FILE;
use super::attributes::{LIFETIME, errno, for_kernel, lifetime};
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::tree::Workspace;
use crate::tree::workspace::{Attributes, Caller, Ino, Permissions, ROOT};

const STATUS_INO: Ino = u32::MAX as Ino;
const GENERATION: Generation = Generation(0);
/// For files of a frame's size, filling the page cache costs more than making them. Smaller ones
/// gain nothing, and larger ones profit from the kernel's reading ahead.
const READ_DIRECTLY: std::ops::Range<u64> = 48 << 10..1 << 20;

pub struct Requests {
    workspace: Arc<Workspace>,
    notifier: Arc<OnceLock<Notifier>>,
    /// Open folders and status files, each as it was when it was opened.
    listings: Mutex<HashMap<u64, Arc<Vec<OsString>>>>,
    reports: Mutex<HashMap<u64, Blob>>,
    next_handle: AtomicU64,
    /// Whether files can bypass the page cache and still be mapped.
    has_direct_io: bool,
}

/// Answers with `$success`, or with the error.
macro_rules! answer {
    ($reply:ident, $outcome:expr, |$value:pat_param| $success:expr) => {
        match $outcome {
            Ok($value) => $success,
            Err(errno) => $reply.error(errno),
        }
    };
}

impl Requests {
    pub fn new(workspace: Arc<Workspace>, notifier: Arc<OnceLock<Notifier>>) -> Self {
        Self {
            workspace,
            notifier,
            listings: Mutex::default(),
            reports: Mutex::default(),
            next_handle: 0.into(),
            has_direct_io: false,
        }
    }

    /// A panic costs one request and not its thread. Whatever the call outdated is withdrawn
    /// from the kernel before it hears the answer.
    fn run<T>(&self, call: impl FnOnce(&Workspace) -> Result<T>) -> Result<T, Errno> {
        let outcome = catch_unwind(AssertUnwindSafe(|| call(&self.workspace)));
        for ino in self.workspace.take_stale() {
            // Only attributes: withdrawing data or names would wait for requests like this one.
            let _ = self.notifier.get().map(|notifier| notifier.inval_inode(INodeNo(ino), -1, 0));
        }
        outcome.map_or(Err(Errno::EIO), |outcome| outcome.map_err(|error| errno(&error)))
    }

    fn keep<T>(&self, table: &Mutex<HashMap<u64, T>>, value: T) -> FileHandle {
        let handle = self.next_handle.fetch_add(1, Ordering::Relaxed);
        table.lock().insert(handle, value);
        FileHandle(handle)
    }

    fn attributes(&self, ino: Ino) -> Result<Attributes> {
        if ino != STATUS_INO {
            return self.workspace.attributes(ino);
        }
        Ok(Attributes {
            ino,
            is_folder: false,
            len: 0,
            modified: SystemTime::now(),
            permissions: Permissions::ours(0o400),
            lasting: false,
        })
    }

    fn open_file(
        &self,
        caller: &Caller,
        ino: Ino,
        flags: OpenFlags,
    ) -> Result<(FileHandle, FopenFlags)> {
        let truncate = flags.0 & libc::O_TRUNC != 0;
        let writes = truncate || flags.acc_mode() != OpenAccMode::O_RDONLY;
        if ino == STATUS_INO {
            let report = serde_json::to_vec_pretty(&self.workspace.status()).unwrap_or_default();
            let flags = FopenFlags::FOPEN_DIRECT_IO | FopenFlags::FOPEN_NOFLUSH;
            return if writes {
                Err(Error::os(libc::EACCES))
            } else {
                Ok((self.keep(&self.reports, report.into()), flags))
            };
        }
        if writes {
            self.workspace.authorize(caller, ino, None)?;
            return Ok((
                FileHandle(self.workspace.open_to_write(ino, truncate)?),
                FopenFlags::empty(),
            ));
        }
        let (found, handle) = self.workspace.open_to_read(ino)?;
        let mut flags = FopenFlags::FOPEN_NOFLUSH;
        flags.set(
            FopenFlags::FOPEN_DIRECT_IO,
            self.has_direct_io && READ_DIRECTLY.contains(&found.len),
        );
        Ok((FileHandle(handle), flags))
    }

    fn listed(&self, folder: Ino, name: &OsStr) -> Result<Option<Attributes>> {
        match name.as_encoded_bytes() {
            b"." => self.workspace.attributes(folder).map(Some),
            b".." => self.workspace.attributes(self.workspace.parent(folder)?).map(Some),
            _ => self.workspace.lookup(folder, name),
        }
    }
}

fn caller(request: &Request) -> Caller {
    const NOBODY: u32 = 65_534;
    let (uid, gid) = (request.uid().unwrap_or(NOBODY), request.gid().unwrap_or(NOBODY));
    Caller { uid, gid, pid: request.pid() }
}

fn permissions(mode: u32, umask: u32, owner: Owner) -> Permissions {
    Permissions { mode: (mode & !umask & 0o777) as u16, uid: owner.uid, gid: owner.gid }
}

fn entry(reply: ReplyEntry, found: &Attributes) {
    reply.entry(&lifetime(found), &for_kernel(found), GENERATION);
}

impl Filesystem for Requests {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> std::io::Result<()> {
        let needed = InitFlags::FUSE_ATOMIC_O_TRUNC
            | InitFlags::FUSE_DO_READDIRPLUS
            | InitFlags::FUSE_AUTO_INVAL_DATA;
        config
            .add_capabilities(needed)
            .map_err(|missing| std::io::Error::other(format!("the kernel lacks {missing:?}")))?;
        let _ = config.add_capabilities(InitFlags::FUSE_PARALLEL_DIROPS);
        self.has_direct_io = config.add_capabilities(InitFlags::FUSE_DIRECT_IO_ALLOW_MMAP).is_ok();
        // Each thread's buffer grows to the largest write.
        let _ = config.set_max_write(512 << 10);
        Ok(())
    }

    fn lookup(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        let found = self.run(|workspace| match (parent.0, name.to_str()) {
            (ROOT, Some(STATUS_FILE)) => self.attributes(STATUS_INO).map(Some),
            _ => workspace.lookup(parent.0, name),
        });
        answer!(reply, found, |found| match found {
            Some(found) => entry(reply, &found),
            // File managers ask for `.Trash` and `.hidden` thousands of times. Inode 0 lets the
            // kernel remember the "no".
            None if name.as_encoded_bytes().starts_with(b".") => {
                answer!(reply, self.run(|_| self.attributes(STATUS_INO)), |any| {
                    reply.entry(&LIFETIME, &for_kernel(&Attributes { ino: 0, ..any }), GENERATION)
                })
            }
            None => reply.error(Errno::ENOENT),
        })
    }

    fn forget(&self, _: &Request, ino: INodeNo, _: u64) {
        self.workspace.forget(ino.0);
    }

    fn getattr(&self, _: &Request, ino: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        answer!(reply, self.run(|_| self.attributes(ino.0)), |found| reply
            .attr(&lifetime(&found), &for_kernel(&found)))
    }

    fn setattr(
        &self,
        request: &Request,
        ino: INodeNo,
        mode: Option<u32>,
        uid: Option<u32>,
        gid: Option<u32>,
        size: Option<u64>,
        _atime: Option<TimeOrNow>,
        mtime: Option<TimeOrNow>,
        _ctime: Option<SystemTime>,
        handle: Option<FileHandle>,
        _crtime: Option<SystemTime>,
        _chgtime: Option<SystemTime>,
        _bkuptime: Option<SystemTime>,
        _: Option<BsdFileFlags>,
        _kill_suid_gid: bool,
        reply: ReplyAttr,
    ) {
        let set = self.run(|workspace| {
            if let Some(len) = size {
                if handle.is_none() {
                    workspace.authorize(&caller(request), ino.0, None)?;
                }
                workspace.truncate(ino.0, handle.map(|handle| handle.0), len)?;
            }
            let modified = mtime.map(|time| {
                if let TimeOrNow::SpecificTime(time) = time { time } else { SystemTime::now() }
            });
            workspace.set_attributes(ino.0, modified, |old| {
                old.mode = mode.map_or(old.mode, |mode| (mode & 0o777) as u16);
                (old.uid, old.gid) = (uid.unwrap_or(old.uid), gid.unwrap_or(old.gid));
            })
        });
        answer!(reply, set, |set| reply.attr(&lifetime(&set), &for_kernel(&set)))
    }

    fn mkdir(
        &self,
        _: &Request,
        parent: INodeNo,
        name: &OsStr,
        mode: u32,
        umask: u32,
        owner: Owner,
        reply: ReplyEntry,
    ) {
        let made = self.run(|workspace| {
            workspace.make_folder(parent.0, name, permissions(mode, umask, owner))
        });
        answer!(reply, made, |made| entry(reply, &made))
    }

    fn unlink(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        answer!(reply, self.run(|workspace| workspace.remove(parent.0, name)), |()| reply.ok())
    }

    fn rmdir(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        self.unlink(request, parent, name, reply);
    }

    fn rename(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        new_parent: INodeNo,
        new_name: &OsStr,
        flags: RenameFlags,
        _: Option<Owner>,
        reply: ReplyEmpty,
    ) {
        if !RenameFlags::RENAME_NOREPLACE.contains(flags) {
            return reply.error(Errno::EINVAL);
        }
        let renamed = self.run(|workspace| {
            workspace.authorize(&caller(request), new_parent.0, Some(new_name))?;
            workspace.rename((parent.0, name), (new_parent.0, new_name), flags.is_empty())
        });
        answer!(reply, renamed, |()| reply.ok())
    }

    fn open(
        &self,
        request: &Request,
        ino: INodeNo,
        flags: OpenFlags,
        _kill_suid_gid: bool,
        reply: ReplyOpen,
    ) {
        answer!(reply, self.run(|_| self.open_file(&caller(request), ino.0, flags)), |(
            handle,
            flags,
        )| {
            reply.opened(handle, flags)
        })
    }

    fn create(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        mode: u32,
        umask: u32,
        flags: i32,
        _kill_suid_gid: bool,
        owner: Owner,
        reply: ReplyCreate,
    ) {
        let created = self.run(|workspace| {
            workspace.authorize(&caller(request), parent.0, Some(name))?;
            match workspace.create(parent.0, name, permissions(mode, umask, owner)) {
                // The name has appeared since the kernel looked, so it must look again.
                Err(error) if error.is_os(libc::EEXIST) && flags & libc::O_EXCL == 0 => {
                    Err(Error::os(libc::ESTALE))
                }
                created => created,
            }
        });
        answer!(reply, created, |(made, handle)| {
            reply.created(
                &lifetime(&made),
                &for_kernel(&made),
                GENERATION,
                FileHandle(handle),
                FopenFlags::empty(),
            )
        })
    }

    fn read(
        &self,
        _: &Request,
        ino: INodeNo,
        handle: FileHandle,
        offset: u64,
        size: u32,
        _: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyData,
    ) {
        let range = self.run(|workspace| match ino.0 {
            STATUS_INO => {
                Ok(self.reports.lock().get(&handle.0).cloned().unwrap_or_default().after(offset))
            }
            _ => workspace.read(handle.0, offset, size as usize),
        });
        answer!(reply, range, |range| {
            answer!(reply, range.read(0, size as usize).map_err(|error| errno(&error)), |bytes| {
                reply.data(&bytes)
            })
        })
    }

    fn write(
        &self,
        _: &Request,
        _: INodeNo,
        handle: FileHandle,
        offset: u64,
        data: &[u8],
        origin: WriteFlags,
        flags: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyWrite,
    ) {
        // The kernel's idea of the end may date from before the last save.
        let appends =
            flags.0 & libc::O_APPEND != 0 && !origin.contains(WriteFlags::FUSE_WRITE_CACHE);
        let written =
            self.run(|workspace| workspace.write(handle.0, (!appends).then_some(offset), data));
        answer!(reply, written, |()| reply.written(data.len() as u32))
    }

    fn flush(
        &self,
        _: &Request,
        ino: INodeNo,
        handle: FileHandle,
        _: LockOwner,
        reply: ReplyEmpty,
    ) {
        let closed = self
            .run(|workspace| if ino.0 == STATUS_INO { Ok(()) } else { workspace.close(handle.0) });
        answer!(reply, closed, |()| reply.ok())
    }

    fn fsync(
        &self,
        _: &Request,
        ino: INodeNo,
        handle: FileHandle,
        _datasync: bool,
        reply: ReplyEmpty,
    ) {
        let synced = self
            .run(|workspace| if ino.0 == STATUS_INO { Ok(()) } else { workspace.sync(handle.0) });
        answer!(reply, synced, |()| reply.ok())
    }

    fn release(
        &self,
        _: &Request,
        ino: INodeNo,
        handle: FileHandle,
        _: OpenFlags,
        _: Option<LockOwner>,
        _flush: bool,
        reply: ReplyEmpty,
    ) {
        let released = self.run(|workspace| {
            match ino.0 {
                STATUS_INO => drop(self.reports.lock().remove(&handle.0)),
                _ => workspace.release(handle.0),
            }
            Ok(())
        });
        answer!(reply, released, |()| reply.ok())
    }

    fn opendir(&self, _: &Request, _: INodeNo, _: OpenFlags, reply: ReplyOpen) {
        reply.opened(self.keep(&self.listings, Arc::default()), FopenFlags::empty());
    }

    fn readdirplus(
        &self,
        _: &Request,
        ino: INodeNo,
        handle: FileHandle,
        offset: u64,
        mut reply: ReplyDirectoryPlus,
    ) {
        let filled = self.run(|workspace| {
            if offset == 0 {
                let names =
                    [".", ".."].map(OsString::from).into_iter().chain(workspace.list(ino.0)?);
                self.listings.lock().insert(handle.0, Arc::new(names.collect()));
            }
            let names = self.listings.lock().get(&handle.0).cloned().unwrap_or_default();
            for (name, next) in names.iter().skip(offset as usize).zip(offset + 1..) {
                if let Ok(Some(found)) = self.listed(ino.0, name)
                    && reply.add(
                        INodeNo(found.ino),
                        next,
                        name,
                        &lifetime(&found),
                        &for_kernel(&found),
                        GENERATION,
                    )
                {
                    break;
                }
            }
            Ok(())
        });
        answer!(reply, filled, |()| reply.ok())
    }

    fn releasedir(
        &self,
        _: &Request,
        _: INodeNo,
        handle: FileHandle,
        _: OpenFlags,
        reply: ReplyEmpty,
    ) {
        self.listings.lock().remove(&handle.0);
        reply.ok();
    }

    fn statfs(&self, _: &Request, _: INodeNo, reply: ReplyStatfs) {
        answer!(
            reply,
            self.run(|workspace| Ok(rustix::fs::statvfs(workspace.source().storage())?)),
            |disk| {
                let (block, fragment) = (disk.f_bsize as u32, disk.f_frsize as u32);
                reply.statfs(
                    disk.f_blocks,
                    disk.f_bfree,
                    disk.f_bavail,
                    disk.f_files,
                    disk.f_ffree,
                    block,
                    255,
                    fragment,
                )
            }
        )
    }
}
