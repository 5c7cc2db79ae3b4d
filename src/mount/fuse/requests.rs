//! Turns each request into a call on the workspace.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io;
use std::sync::Arc;
use std::time::SystemTime;

use fuser::{
    BsdFileFlags, Errno, FileHandle, Filesystem, FopenFlags, INodeNo, InitFlags, KernelConfig,
    LockOwner, OpenAccMode, OpenFlags, Owner, RenameFlags, ReplyAttr, ReplyCreate, ReplyData,
    ReplyDirectoryPlus, ReplyEmpty, ReplyEntry, ReplyOpen, ReplyStatfs, ReplyWrite, Request,
    TimeOrNow, WriteFlags,
};
use parking_lot::Mutex;

use super::handles::FuseHandles;
use super::process;
use super::replies::{
    GENERATION, LIFETIME, answer, answer_attributes, answer_entry, answer_open, errno, for_kernel,
    lifetime, placeholder,
};
use super::waiting::{WaitingRequests, guarded};
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::mount::handle::Unsaved;
use crate::mount::inodes::ROOT;
use crate::mount::mounted_file::{Ino, InodeAttributes};
use crate::mount::workspace::{LONGEST_NAME, Workspace, WriteAt};
use crate::store::{Caller, Permissions};
use crate::tree::pending::Interrupt;

/// Reading this name at a mount's root gives its status as JSON. It is not listed.
pub const STATUS_FILE: &str = ".relicfs-status";

const STATUS_INO: Ino = u32::MAX as Ino;
/// A listing gives this number to a name that cannot be looked up.
const UNREADABLE_INO: Ino = STATUS_INO - 1;

/// The filesystem that the kernel sends its requests to.
pub struct Requests {
    workspace: Arc<Workspace>,
    waiting: Arc<WaitingRequests>,
    handles: FuseHandles,
    /// The handles that were opened with `O_SYNC` or `O_DSYNC`.
    synchronous: Mutex<HashSet<u64>>,
    /// Whether files can bypass the page cache and still be mapped, as from Linux 6.6.
    has_direct_io: bool,
}

impl Requests {
    pub fn new(workspace: Arc<Workspace>, waiting: Arc<WaitingRequests>) -> Self {
        Self {
            workspace,
            waiting,
            handles: FuseHandles::default(),
            synchronous: Mutex::default(),
            has_direct_io: false,
        }
    }

    /// Returns the flags for a file's handle. The page cache is shared by all handles of an inode,
    /// so it would mix the versions that they have opened. Direct I/O goes past it.
    fn file_flags(&self) -> FopenFlags {
        let mut flags = FopenFlags::empty();
        flags.set(FopenFlags::FOPEN_DIRECT_IO, self.has_direct_io);
        flags
    }

    /// Notes how a file has been opened for writing, and returns what the kernel is told.
    fn opened(&self, handle: u64, open_flags: i32) -> (FileHandle, FopenFlags) {
        if open_flags & libc::O_DSYNC != 0 {
            self.synchronous.lock().insert(handle);
        }
        (FileHandle(handle), self.file_flags())
    }

    fn open_file(
        &self,
        caller: &Caller,
        ino: Ino,
        flags: OpenFlags,
    ) -> Result<(FileHandle, FopenFlags)> {
        if ino == STATUS_INO {
            if is_for_writing(flags) {
                return Err(Error::io(io::ErrorKind::PermissionDenied));
            }
            let status = serde_json::to_vec_pretty(&self.workspace.status()).unwrap_or_default();
            let flags = FopenFlags::FOPEN_DIRECT_IO | FopenFlags::FOPEN_NOFLUSH;
            return Ok((self.handles.open_status_file(status.into()), flags));
        }
        if is_for_writing(flags) {
            self.workspace.authorize(caller, ino, None)?;
            let truncate = flags.0 & libc::O_TRUNC != 0;
            let handle = self.workspace.open_to_write(ino, truncate, caller.pid)?;
            return Ok(self.opened(handle, flags.0));
        }
        let handle = self.workspace.open_to_read(ino, caller.pid)?;
        Ok((FileHandle(handle), self.file_flags() | FopenFlags::FOPEN_NOFLUSH))
    }

    fn read_file(&self, ino: Ino, handle: FileHandle, offset: u64, len: usize) -> Result<Blob> {
        if ino == STATUS_INO {
            return Ok(self.handles.status_file(handle).after(offset));
        }
        if !self.has_direct_io {
            // What this handle reads goes into the page cache, for every other to see.
            self.workspace.check_current(handle.0)?;
        }
        self.workspace.read(handle.0, offset, len)
    }

    /// Returns the attributes of a name in a listing. One that cannot be looked up gets attributes
    /// that expire at once, so that whoever uses it meets the error and does not just miss a file.
    fn listed(&self, folder: Ino, name: &OsStr) -> InodeAttributes {
        let workspace = &self.workspace;
        let found = match name.as_encoded_bytes() {
            b"." => workspace.attributes(folder).ok(),
            b".." => workspace.parent(folder).and_then(|parent| workspace.attributes(parent)).ok(),
            _ => workspace.lookup(folder, name).unwrap_or(None),
        };
        found.unwrap_or_else(|| placeholder(UNREADABLE_INO))
    }
}

fn is_for_writing(flags: OpenFlags) -> bool {
    flags.0 & libc::O_TRUNC != 0 || flags.acc_mode() != OpenAccMode::O_RDONLY
}

fn caller(request: &Request) -> Caller {
    const NOBODY: u32 = 65_534;
    let uid = request.uid().unwrap_or(NOBODY);
    let gid = request.gid().unwrap_or(NOBODY);
    Caller { uid, gid, pid: request.pid() }
}

fn permissions(mode: u32, umask: u32, owner: Owner) -> Permissions {
    Permissions { mode: (mode & !umask & 0o777) as u16, uid: owner.uid, gid: owner.gid }
}

impl Filesystem for Requests {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> io::Result<()> {
        let needed = InitFlags::FUSE_ATOMIC_O_TRUNC
            | InitFlags::FUSE_DO_READDIRPLUS
            | InitFlags::FUSE_AUTO_INVAL_DATA;
        config
            .add_capabilities(needed)
            .map_err(|missing| io::Error::other(format!("the kernel lacks {missing:?}")))?;
        let _ = config.add_capabilities(InitFlags::FUSE_PARALLEL_DIROPS);
        self.has_direct_io = config.add_capabilities(InitFlags::FUSE_DIRECT_IO_ALLOW_MMAP).is_ok();
        // Each thread's buffer grows to the largest write.
        let _ = config.set_max_write(512 << 10);
        Ok(())
    }

    fn lookup(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        if parent.0 == ROOT && name == STATUS_FILE {
            return answer_entry(reply, Ok(placeholder(STATUS_INO)));
        }
        if let Some(path) = self.workspace.outdated_path(parent.0, Some(name)) {
            let name = name.to_owned();
            return self.waiting.spawn(
                request.pid(),
                move |workspace, _| {
                    workspace.flush(&path);
                    workspace.lookup(parent.0, &name)?.ok_or_else(Error::not_found)
                },
                |outcome| answer_entry(reply, outcome),
            );
        }
        match guarded(|| self.workspace.lookup(parent.0, name)) {
            // File managers ask for `.Trash` and `.hidden` thousands of times. Inode 0 lets the
            // kernel remember the "no".
            Ok(None) if name.as_encoded_bytes().starts_with(b".") => {
                reply.entry(&LIFETIME, &for_kernel(&placeholder(0)), GENERATION);
            }
            outcome => answer_entry(reply, outcome.and_then(|found| found.ok_or(Errno::ENOENT))),
        }
    }

    fn forget(&self, _: &Request, ino: INodeNo, _: u64) {
        self.workspace.forget(ino.0);
    }

    fn getattr(&self, _: &Request, ino: INodeNo, handle: Option<FileHandle>, reply: ReplyAttr) {
        let found = guarded(|| {
            if let Some(handle) = handle
                && let Some(of_draft) = self.workspace.draft_attributes(handle.0)
            {
                Ok(of_draft)
            } else if ino.0 == STATUS_INO {
                Ok(placeholder(STATUS_INO))
            } else {
                self.workspace.attributes(ino.0)
            }
        });
        answer_attributes(reply, found);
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
        let modified = mtime.map(|time| match time {
            TimeOrNow::SpecificTime(time) => time,
            TimeOrNow::Now => SystemTime::now(),
        });
        let set = move |workspace: &Workspace| {
            workspace.set_attributes(ino.0, modified, |old| {
                old.mode = mode.map_or(old.mode, |mode| (mode & 0o777) as u16);
                old.uid = uid.unwrap_or(old.uid);
                old.gid = gid.unwrap_or(old.gid);
            })
        };
        match (size, handle) {
            (None, _) => answer_attributes(reply, guarded(|| set(&self.workspace))),
            (Some(len), Some(handle)) => {
                let truncate = || {
                    self.workspace.truncate(handle.0, len)?;
                    set(&self.workspace)
                };
                answer_attributes(reply, guarded(truncate));
            }
            (Some(len), None) => {
                let caller = caller(request);
                self.waiting.spawn(
                    request.pid(),
                    move |workspace, interrupt| {
                        workspace.authorize(&caller, ino.0, None)?;
                        workspace.truncate_closed(ino.0, len, caller.pid, interrupt)?;
                        set(workspace)
                    },
                    |outcome| answer_attributes(reply, outcome),
                );
            }
        }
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
        let permissions = permissions(mode, umask, owner);
        answer_entry(reply, guarded(|| self.workspace.make_folder(parent.0, name, permissions)));
    }

    fn unlink(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        answer(reply, guarded(|| self.workspace.remove(parent.0, name)));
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
        let caller = caller(request);
        let name = name.to_owned();
        let new_name = new_name.to_owned();
        self.waiting.spawn(
            request.pid(),
            move |workspace, interrupt| {
                workspace.authorize(&caller, new_parent.0, Some(&new_name))?;
                workspace.rename(
                    (parent.0, &name),
                    (new_parent.0, &new_name),
                    flags.is_empty(),
                    caller.pid,
                    interrupt,
                )
            },
            |outcome| answer(reply, outcome),
        );
    }

    fn open(
        &self,
        request: &Request,
        ino: INodeNo,
        flags: OpenFlags,
        _kill_suid_gid: bool,
        reply: ReplyOpen,
    ) {
        if !is_for_writing(flags)
            && let Some(path) = self.workspace.outdated_path(ino.0, None)
        {
            let pid = request.pid();
            let flags = self.file_flags() | FopenFlags::FOPEN_NOFLUSH;
            return self.waiting.spawn(
                pid,
                move |workspace, _| {
                    workspace.flush(&path);
                    workspace.open_to_read(ino.0, pid)
                },
                move |outcome| answer_open(reply, outcome.map(|it| (FileHandle(it), flags))),
            );
        }
        answer_open(reply, guarded(|| self.open_file(&caller(request), ino.0, flags)));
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
        let created = guarded(|| {
            self.workspace.authorize(&caller(request), parent.0, Some(name))?;
            self.workspace.create(parent.0, name, permissions(mode, umask, owner), request.pid())
        });
        match created {
            Ok((made, handle)) => {
                let (handle, flags) = self.opened(handle, flags);
                reply.created(&lifetime(&made), &for_kernel(&made), GENERATION, handle, flags);
            }
            // The name has appeared since the kernel looked, so it must look again.
            Err(errno) if errno == Errno::EEXIST && flags & libc::O_EXCL == 0 => {
                reply.error(Errno::ESTALE)
            }
            Err(errno) => reply.error(errno),
        }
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
        match guarded(|| self.read_file(ino.0, handle, offset, size as usize)) {
            Ok(range) => match range.read(0, size as usize) {
                Ok(bytes) => reply.data(&bytes),
                Err(error) => reply.error(errno(&error)),
            },
            Err(errno) => reply.error(errno),
        }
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
        let place = if origin.contains(WriteFlags::FUSE_WRITE_CACHE) {
            WriteAt::Mapped(offset)
        } else if flags.0 & libc::O_APPEND != 0 {
            // The kernel's idea of the end may date from before the last save.
            WriteAt::End
        } else {
            WriteAt::Offset(offset)
        };
        match guarded(|| self.workspace.write(handle.0, place, data)) {
            Ok(()) => reply.written(data.len() as u32),
            Err(errno) => reply.error(errno),
        }
    }

    fn flush(
        &self,
        request: &Request,
        _: INodeNo,
        handle: FileHandle,
        _: LockOwner,
        reply: ReplyEmpty,
    ) {
        if self.workspace.unsaved(handle.0) == Unsaved::Nothing {
            return reply.ok();
        }
        let pid = request.pid();
        self.waiting.spawn(
            pid,
            move |workspace, interrupt| {
                if process::was_killed(pid) {
                    workspace.abandon(handle.0);
                    return Ok(());
                }
                workspace.close(handle.0, interrupt)
            },
            |outcome| answer(reply, outcome),
        );
    }

    fn fsync(
        &self,
        request: &Request,
        ino: INodeNo,
        handle: FileHandle,
        _datasync: bool,
        reply: ReplyEmpty,
    ) {
        if ino.0 == STATUS_INO {
            return reply.ok();
        }
        // With `O_SYNC` the kernel syncs after every write, long before the file is whole.
        let is_finished = !self.synchronous.lock().contains(&handle.0);
        self.waiting.spawn(
            request.pid(),
            move |workspace, interrupt| {
                if is_finished {
                    workspace.close(handle.0, interrupt)?;
                }
                workspace.sync_draft(handle.0)
            },
            |outcome| answer(reply, outcome),
        );
    }

    fn release(
        &self,
        request: &Request,
        _: INodeNo,
        handle: FileHandle,
        _: OpenFlags,
        _: Option<LockOwner>,
        _flush: bool,
        reply: ReplyEmpty,
    ) {
        if self.handles.close_status_file(handle) {
            return reply.ok();
        }
        self.synchronous.lock().remove(&handle.0);
        let release = move |workspace: &Workspace| {
            workspace.release(handle.0);
            Ok(())
        };
        if self.workspace.unsaved(handle.0) == Unsaved::MappedWrites {
            self.waiting.spawn(
                request.pid(),
                move |workspace, _| release(workspace),
                |outcome| answer(reply, outcome),
            );
        } else {
            answer(reply, guarded(|| release(&self.workspace)));
        }
    }

    fn opendir(&self, request: &Request, ino: INodeNo, _: OpenFlags, reply: ReplyOpen) {
        let handle = self.handles.new_handle();
        let Some(path) = self.workspace.outdated_path(ino.0, None) else {
            return reply.opened(handle, FopenFlags::empty());
        };
        let flush = move |workspace: &Workspace, _: Interrupt| {
            workspace.flush(&path);
            Ok((handle, FopenFlags::empty()))
        };
        self.waiting.spawn(request.pid(), flush, |outcome| answer_open(reply, outcome));
    }

    fn readdirplus(
        &self,
        _: &Request,
        ino: INodeNo,
        handle: FileHandle,
        offset: u64,
        mut reply: ReplyDirectoryPlus,
    ) {
        let filled = guarded(|| {
            if offset == 0 {
                let mut names = vec![OsString::from("."), OsString::from("..")];
                names.extend(self.workspace.list(ino.0)?);
                self.handles.set_listing(handle, names);
            }
            let names = self.handles.listing(handle);
            for (name, next) in names.iter().skip(offset as usize).zip(offset + 1..) {
                let found = self.listed(ino.0, name);
                let ino = INodeNo(found.ino);
                let attributes = for_kernel(&found);
                let is_full =
                    reply.add(ino, next, name, &lifetime(&found), &attributes, GENERATION);
                if is_full {
                    break;
                }
            }
            Ok(())
        });
        match filled {
            Ok(()) => reply.ok(),
            Err(errno) => reply.error(errno),
        }
    }

    fn fsyncdir(
        &self,
        request: &Request,
        ino: INodeNo,
        _: FileHandle,
        _datasync: bool,
        reply: ReplyEmpty,
    ) {
        self.waiting.spawn(
            request.pid(),
            move |workspace, _| workspace.sync_folder(ino.0),
            |outcome| answer(reply, outcome),
        );
    }

    fn releasedir(
        &self,
        _: &Request,
        _: INodeNo,
        handle: FileHandle,
        _: OpenFlags,
        reply: ReplyEmpty,
    ) {
        self.handles.close_folder(handle);
        reply.ok();
    }

    fn statfs(&self, _: &Request, _: INodeNo, reply: ReplyStatfs) {
        match guarded(|| Ok(rustix::fs::statvfs(self.workspace.source().volume().storage()?)?)) {
            Ok(disk) => reply.statfs(
                disk.f_blocks,
                disk.f_bfree,
                disk.f_bavail,
                disk.f_files,
                disk.f_ffree,
                disk.f_bsize as u32,
                LONGEST_NAME as u32,
                disk.f_frsize as u32,
            ),
            Err(errno) => reply.error(errno),
        }
    }
}
