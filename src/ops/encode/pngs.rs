//! Reads a new movie's frames from PNG files.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::error::{ErrorContext, Result, ensure};
use crate::media::png_read::DecodedPng;
use crate::parallel;
use crate::store::{self, filesystem};
use crate::text::escaped;

/// PNGs of one size, which are read a few at a time on all cores.
pub struct PngFrames {
    pub size: (usize, usize),
    /// The files that have not been read yet.
    pub paths: VecDeque<PathBuf>,
    decoded: VecDeque<Result<DecodedPng>>,
}

impl PngFrames {
    /// Reads the size of the first file. There must be one.
    pub fn open(paths: Vec<PathBuf>) -> Result<Self> {
        let first = read_frame(&paths[0])?;
        Ok(Self {
            size: (first.width, first.height),
            paths: paths.into(),
            decoded: VecDeque::new(),
        })
    }

    pub fn next(&mut self) -> Result<Option<DecodedPng>> {
        if self.decoded.is_empty() {
            let count = self.paths.len().min(parallel::cores().min(8) * 2);
            let batch = Vec::from_iter(self.paths.drain(..count));
            self.decoded = parallel::map(count, |n| self.read(&batch[n])).into();
        }
        self.decoded.pop_front().transpose()
    }

    fn read(&self, path: &Path) -> Result<DecodedPng> {
        let frame = read_frame(path)?;
        let (width, height) = self.size;
        ensure!(
            (frame.width, frame.height) == self.size,
            invalid,
            "{} is {}x{}, but the first frame is {width}x{height}",
            escaped(path),
            frame.width,
            frame.height
        );
        Ok(frame)
    }
}

fn read_frame(path: &Path) -> Result<DecodedPng> {
    store::blob_of(path).and_then(|file| DecodedPng::read(&file)).at(path)
}

/// Lists the PNGs in a folder, with `2.png` before `10.png`. If it has none, it may be a movie's
/// folder, so its `frames` is tried.
pub fn frames_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut frames = Vec::new();
    for entry in folder.read_dir().at(folder)? {
        let entry = entry.at(folder)?;
        let path = entry.path();
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let is_png =
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
        if is_png && !is_hidden {
            frames.push(path);
        }
    }
    frames.sort_by_cached_key(|path| {
        (natural_key(path.file_stem().unwrap_or_default()), path.clone())
    });
    if frames.is_empty()
        && filesystem::metadata(&folder.join("frames"))?.is_some_and(|it| it.is_dir())
    {
        return frames_in(&folder.join("frames"));
    }
    ensure!(!frames.is_empty(), invalid, "there are no PNG files in {}", escaped(folder));
    Ok(frames)
}

/// Returns a key that sorts the numbers in a name by value. It puts each one's length before it.
fn natural_key(name: &OsStr) -> Vec<u8> {
    let mut key = Vec::new();
    for run in name.as_encoded_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
            key.extend([b'0', digits.len() as u8]);
            key.extend(digits);
        } else {
            key.extend(run.to_ascii_lowercase());
        }
    }
    key
}
