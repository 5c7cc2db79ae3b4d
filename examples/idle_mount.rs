//! Mounts a folder of files that take no work to serve. `scripts/bench` reads it to learn what the
//! kernel alone costs, so it has the threads, flags and lifetimes of a relicfs mount.
//!
//! Usage: `idle_mount MOUNTPOINT FILES BYTES`. It runs until `fusermount3 -u MOUNTPOINT`.

use std::error::Error;
use std::ffi::OsStr;
use std::io;
use std::time::{Duration, UNIX_EPOCH};

use fuser::{
    Config, Errno, FileAttr, FileHandle, FileType, Filesystem, FopenFlags, Generation, INodeNo,
    InitFlags, KernelConfig, LockOwner, MountOption, OpenFlags, ReplyAttr, ReplyData,
    ReplyDirectoryPlus, ReplyEntry, ReplyOpen, Request, Session,
};

const THREADS: usize = 16;
const LIFETIME: Duration = Duration::from_secs(1);
const ROOT: u64 = 1;
/// File 0 has this inode, and the others follow it.
const FIRST_FILE: u64 = 2;

/// Serves `00000.png` and onwards, all with the same content.
struct IdleFiles {
    count: u64,
    content: Vec<u8>,
}

fn name_of(number: u64) -> String {
    format!("{number:05}.png")
}

impl IdleFiles {
    fn attributes(&self, ino: u64) -> FileAttr {
        let size = self.content.len() as u64;
        FileAttr {
            ino: INodeNo(ino),
            size,
            blocks: size.div_ceil(512),
            atime: UNIX_EPOCH,
            mtime: UNIX_EPOCH,
            ctime: UNIX_EPOCH,
            crtime: UNIX_EPOCH,
            kind: if ino == ROOT { FileType::Directory } else { FileType::RegularFile },
            perm: if ino == ROOT { 0o555 } else { 0o444 },
            nlink: 1,
            uid: 0,
            gid: 0,
            rdev: 0,
            blksize: 128 << 10,
            flags: 0,
        }
    }
}

impl Filesystem for IdleFiles {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> io::Result<()> {
        config
            .add_capabilities(InitFlags::FUSE_DO_READDIRPLUS | InitFlags::FUSE_AUTO_INVAL_DATA)
            .map_err(|missing| io::Error::other(format!("the kernel lacks {missing:?}")))?;
        let _ = config.add_capabilities(InitFlags::FUSE_PARALLEL_DIROPS);
        let _ = config.set_max_write(512 << 10);
        Ok(())
    }

    fn lookup(&self, _: &Request, _: INodeNo, name: &OsStr, reply: ReplyEntry) {
        match name.to_string_lossy().trim_end_matches(".png").parse() {
            Ok(number) if number < self.count && *name == *name_of(number) => {
                reply.entry(&LIFETIME, &self.attributes(FIRST_FILE + number), Generation(0));
            }
            _ => reply.error(Errno::ENOENT),
        }
    }

    fn getattr(&self, _: &Request, ino: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        reply.attr(&LIFETIME, &self.attributes(ino.0));
    }

    fn open(&self, _: &Request, _: INodeNo, _: OpenFlags, _kill_suid_gid: bool, reply: ReplyOpen) {
        reply.opened(FileHandle(0), FopenFlags::FOPEN_DIRECT_IO | FopenFlags::FOPEN_NOFLUSH);
    }

    fn read(
        &self,
        _: &Request,
        _: INodeNo,
        _: FileHandle,
        offset: u64,
        size: u32,
        _: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyData,
    ) {
        let rest = self.content.get(offset as usize..).unwrap_or_default();
        reply.data(&rest[..rest.len().min(size as usize)]);
    }

    fn readdirplus(
        &self,
        _: &Request,
        _: INodeNo,
        _: FileHandle,
        offset: u64,
        mut reply: ReplyDirectoryPlus,
    ) {
        for number in offset..self.count {
            let file = self.attributes(FIRST_FILE + number);
            let name = name_of(number);
            let is_full = reply.add(file.ino, number + 1, name, &LIFETIME, &file, Generation(0));
            if is_full {
                break;
            }
        }
        reply.ok();
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [point, count, bytes] = &arguments[..] else {
        return Err("usage: idle_mount MOUNTPOINT FILES BYTES".into());
    };
    let files = IdleFiles { count: count.parse()?, content: vec![1; bytes.parse()?] };
    let mut config = Config::default();
    config.n_threads = Some(THREADS);
    config.mount_options =
        vec![MountOption::DefaultPermissions, MountOption::NoAtime, MountOption::RO];
    let session = Session::new(files, point, &config)?;
    // A script waits for this line before it reads.
    println!("mounted");
    Ok(session.run()?)
}
