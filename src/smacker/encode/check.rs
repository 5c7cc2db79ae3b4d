//! Reads back a movie that we have written, and checks it against what was meant.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::audio::TrackData;
use super::tree_section::TreeSection;
use super::trees;
use crate::blob::Blob;
use crate::error::{ErrorContext, Result, ensure};
use crate::parallel;
use crate::smacker::audio::AudioChunk;
use crate::smacker::cursor::FrameCursor;
use crate::smacker::frame::Frame;
use crate::smacker::header::Header;
use crate::smacker::movie::{Movie, Packet};

/// The checksums of the frames that some packets must decode to, by packet number.
#[derive(Default)]
pub struct ExpectedFrames(BTreeMap<usize, u32>);

impl ExpectedFrames {
    pub fn insert(&mut self, number: usize, frame: &Frame) {
        self.0.insert(number, checksum(frame));
    }

    /// Decodes those packets of `movie`, and compares the checksums. Where the packet before was
    /// not decoded here, `before` is asked for the frame that a packet builds on.
    pub fn check(&self, movie: &Arc<Movie>, before: impl Fn(usize) -> Result<Frame>) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let mut cursor = FrameCursor::new(movie.clone())?;
        for (&number, &expected) in &self.0 {
            if cursor.position() != number {
                cursor.resume_at(number, before(number)?);
            }
            let frame = cursor.frame(number)?;
            let is_right = frame.damage.is_none() && checksum(frame) == expected;
            ensure!(is_right, damaged, "frame {number} decodes to another picture");
        }
        Ok(())
    }
}

fn checksum(frame: &Frame) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(frame.canvas.as_flattened());
    hasher.update(frame.colors.as_flattened());
    hasher.finalize()
}

/// Opens a written movie, and checks that it is whole and that its header says what `meant` does.
pub fn open(file: &Blob, meant: &Header) -> Result<Arc<Movie>> {
    let movie = Movie::read(file.clone())?;
    movie.check_whole()?;
    ensure!(movie.header.eq_ignoring_sizes(meant), damaged, "its header is not the planned one");
    Ok(Arc::new(movie))
}

/// Checks that the trees of `new` decode every packet of `old` as its own trees did.
pub fn check_codes_kept(old: &Movie, new: &Movie) -> Result<()> {
    let is_kept = trees::keeps_codes(&TreeSection::read(old)?, &TreeSection::read(new)?);
    ensure!(is_kept, damaged, "its trees have changed a code that is in use");
    Ok(())
}

/// Checks that some packets were copied from `old` to `new` as one range. All their entries in the
/// tables are compared, and the bytes at both ends of the range.
pub fn check_copied(old: &Movie, new: &Movie, packets: Range<usize>) -> Result<()> {
    for number in packets.clone() {
        let is_same = old.table_entry(number) == new.table_entry(number);
        ensure!(is_same, damaged, "frame {number} has another size or other chunks");
    }
    old.packet_range(packets.clone()).check_copy(&new.packet_range(packets))
}

/// Checks that each frame's chunk of a track decodes to the samples that it should carry.
pub fn check_track(movie: &Movie, data: &TrackData) -> Result<()> {
    for_each_packet(movie.frames(), |number| check_sound(&movie.packet(number)?, number, data))
}

/// Checks that a track's chunk in packet `number` decodes to the samples that it should carry.
pub fn check_sound(packet: &Packet, number: usize, data: &TrackData) -> Result<()> {
    let mut samples = Vec::new();
    if let Some(body) = &packet.audio[data.number] {
        let chunk = AudioChunk::read(body.loaded()?, data.track)?;
        ensure!(chunk.decode(&mut samples)? == 0, damaged, "its sound runs out");
    }
    let is_right = *data.packet_samples(number).bytes()? == samples;
    ensure!(is_right, damaged, "its sound has other samples");
    Ok(())
}

/// Runs a check of the first `count` packets on all cores, and names the first frame that fails.
pub fn for_each_packet(count: usize, check: impl Fn(usize) -> Result<()> + Sync) -> Result<()> {
    for (number, outcome) in parallel::map(count, check).into_iter().enumerate() {
        outcome.within(format_args!("frame {number}"))?;
    }
    Ok(())
}
