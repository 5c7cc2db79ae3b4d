//! Writes to a file, and lets the kernel copy what comes from other files.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};

use super::system;
use crate::blob::{Blob, Output};
use crate::error::Result;

/// A shorter range is cheaper to pass through the buffer.
const SHORTEST_KERNEL_COPY: u64 = 64 << 10;

struct FileOutput<'a>(BufWriter<&'a File>);

/// Gives `content` a buffered writer for `file`, and flushes it afterwards.
pub fn write_file(file: &File, content: impl FnOnce(&mut dyn Output) -> Result<()>) -> Result<()> {
    let mut out = FileOutput(BufWriter::with_capacity(1 << 18, file));
    content(&mut out)?;
    Ok(out.flush()?)
}

impl FileOutput<'_> {
    /// Copies up to `len` bytes of `source`, and returns how many. Filesystems that share blocks
    /// between files, and servers that copy for themselves, make this nearly free.
    fn copy_in_kernel(&mut self, source: &File, start: u64, len: u64) -> Result<u64> {
        self.flush()?;
        Ok(system::copy_in_kernel(source, start, len, self.0.get_ref())?)
    }
}

impl Output for FileOutput<'_> {
    fn write_blob(&mut self, blob: &Blob) -> Result<()> {
        for segment in blob.segments() {
            let mut copied = 0;
            if segment.len() >= SHORTEST_KERNEL_COPY
                && let Some((source, start)) = segment.place_in_file()
            {
                copied = self.copy_in_kernel(source, start, segment.len())?;
            }
            segment.after(copied).write_to(self)?;
        }
        Ok(())
    }
}

impl Write for FileOutput<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Seek for FileOutput<'_> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.0.seek(position)
    }
}
