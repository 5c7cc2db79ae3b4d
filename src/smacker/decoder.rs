//! Defines [`Decoder`], the library's interface for reading a movie.

use std::fmt;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::sync::Arc;

use super::cursor::FrameCursor;
use super::frame::Frame;
use super::header::Header;
use super::movie::Movie;
use super::palette::Colors;
use crate::blob::{Blob, ReadAt, read_exact_at};
use crate::error::{Error, ErrorContext, Result, ensure};
use crate::limits;

/// A reader of a Smacker movie's frames and sound.
///
/// Frames come at their stored size, in rows from the top, without padding. See the
/// [module's documentation](super) for an example.
pub struct Decoder {
    movie: Arc<Movie>,
    cursor: FrameCursor,
    /// The number of the frame that the caller gets next.
    position: usize,
}

impl Decoder {
    /// Opens a movie, and reads its header and tables. Frames are read when they are asked for.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = File::open(path).at(path)?;
        let len = file.metadata().at(path)?.len();
        Self::new(Blob::lazy(Arc::new(SharedFile(file)), len)).at(path)
    }

    /// Opens a movie that is in memory.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self> {
        Self::new(bytes.into().into())
    }

    /// Opens the movie that runs from the position of `reader` to its end.
    ///
    /// As with [`Self::open`], only the header and the tables are read now, so the bytes must not
    /// change while the decoder is in use. Every read follows a seek, so a `BufReader` gains
    /// nothing. Whenever the reader fails, the error is of the kind
    /// [`System`](crate::ErrorKind::System).
    ///
    /// ```
    /// use std::fs::File;
    ///
    /// use relicfs::smacker::Decoder;
    ///
    /// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/movies/1.zrb");
    /// let mut decoder = Decoder::from_reader(File::open(path)?)?;
    /// let mut rgb = vec![0; decoder.header().width * decoder.header().height * 3];
    /// assert!(decoder.next_frame_rgb(&mut rgb)?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn from_reader(reader: impl Read + Seek + Send + 'static) -> Result<Self> {
        Self::new(Blob::from_reader(reader)?)
    }

    fn new(file: Blob) -> Result<Self> {
        let movie = Arc::new(Movie::read(file)?);
        let cursor = FrameCursor::new(movie.clone())?;
        Ok(Self { movie, cursor, position: 0 })
    }

    /// Returns the movie's dimensions, length, speed and audio tracks.
    pub fn header(&self) -> &Header {
        &self.movie.header
    }

    /// Returns the number of the next frame. The first is 0.
    pub fn position(&self) -> usize {
        self.position
    }

    /// Makes `frame` the next frame. It may be the number of frames, which is the end.
    ///
    /// Any frame can be reached exactly. The work is done when it is read, on all cores, and goes
    /// back only as far as the oldest frame that still shows in it.
    pub fn seek(&mut self, frame: usize) -> Result<()> {
        let frames = self.header().frames;
        ensure!(frame <= frames, invalid, "cannot seek to frame {frame} of {frames}");
        self.position = frame;
        Ok(())
    }

    /// Decodes the next frame into `indices`, and returns the palette that they refer to. Returns
    /// `None` at the end of the movie.
    ///
    /// # Errors
    ///
    /// It fails without moving on if `indices` does not have `width * height` bytes, or if the file
    /// cannot be read. A frame that is [`Damaged`](crate::ErrorKind::Damaged) is skipped, so the
    /// next call goes on with the one after it, which may show traces of the damage. A file that
    /// is cut short gives one such error, and then ends.
    pub fn next_frame(&mut self, indices: &mut [u8]) -> Result<Option<&Colors>> {
        self.header().check_frame_buffer(indices.len(), 1)?;
        let Some((header, frame)) = self.advance()? else { return Ok(None) };
        let mut rows = indices.chunks_exact_mut(header.width);
        frame.each_row(header, |row| {
            rows.next().expect("the buffer's length was checked").copy_from_slice(row);
        });
        Ok(Some(&frame.colors))
    }

    /// Decodes the next frame into `rgb`, as red, green and blue bytes. Returns false at the end of
    /// the movie.
    ///
    /// # Errors
    ///
    /// It fails as [`Self::next_frame`] does. The buffer must have `width * height * 3` bytes.
    pub fn next_frame_rgb(&mut self, rgb: &mut [u8]) -> Result<bool> {
        self.header().check_frame_buffer(rgb.len(), 3)?;
        let Some((header, frame)) = self.advance()? else { return Ok(false) };
        let mut rows = rgb.as_chunks_mut().0.chunks_exact_mut(header.width);
        let colors = &frame.colors;
        frame.each_row(header, |row| {
            let pixels = rows.next().expect("the buffer's length was checked");
            for (pixel, &index) in pixels.iter_mut().zip(row) {
                *pixel = colors[usize::from(index)];
            }
        });
        Ok(true)
    }

    /// Decodes the frame at `position`, and moves on. Returns it with the header that gives its
    /// size, or `None` at the end.
    fn advance(&mut self) -> Result<Option<(&Header, &Frame)>> {
        let number = self.position;
        let header = &self.movie.header;
        if number == header.frames {
            return Ok(None);
        }
        if number >= self.movie.frames() {
            self.position = header.frames;
            self.movie.check_whole()?;
        }
        let frame = self.cursor.frame(number)?;
        self.position = number + 1;
        frame.check_undamaged(number)?;
        Ok(Some((header, frame)))
    }

    /// Decodes the whole of audio track `track`, in the format that [`Header::track`] gives.
    ///
    /// No video is decoded, and the position does not change. If a frame's sound runs out early,
    /// its last sample is repeated and a warning is logged.
    ///
    /// # Errors
    ///
    /// It fails if there is no such track, if the track is damaged or cut short, or if its samples
    /// would take over 2 GiB.
    pub fn samples(&self, track: usize) -> Result<Vec<u8>> {
        let Some(description) = self.header().track(track) else {
            return Err(Error::invalid(format_args!("the movie has no audio track {track}")));
        };
        if self.movie.frames() < self.header().frames {
            self.movie.check_whole()?;
        }
        // All the lengths are read first, so that a track that is too long allocates nothing.
        let mut chunks = Vec::new();
        let mut len = 0;
        for frame in 0..self.movie.frames() {
            let chunk = self.movie.audio_chunk(frame, track, description);
            if let Some(chunk) = chunk.within(format_args!("frame {frame}"))? {
                len += chunk.len;
                chunks.push((frame, chunk));
            }
        }
        limits::check_bytes("the track", len, limits::TRACK_BYTES)?;

        // Decoding a chunk rounds it up to a whole sample frame for a moment.
        let frame_bytes = description.format.frame_bytes();
        let mut samples = Vec::with_capacity(len as usize + frame_bytes);
        for (frame, chunk) in chunks {
            let missing = chunk.decode(&mut samples).within(format_args!("frame {frame}"))?;
            if missing > 0 {
                log::warn!("the sound of frame {frame} runs out {missing} bytes early");
            }
        }
        samples.truncate(samples.len() / frame_bytes * frame_bytes);
        Ok(samples)
    }
}

impl fmt::Debug for Decoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoder")
            .field("header", self.header())
            .field("position", &self.position)
            .finish_non_exhaustive()
    }
}

/// An open file that several threads can read at once.
struct SharedFile(File);

impl ReadAt for SharedFile {
    fn fill(&self, buffer: &mut [u8], offset: u64) -> Result<()> {
        Ok(read_exact_at(&self.0, buffer, offset)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{AwkwardReader, data};

    fn next_frame(decoder: &mut Decoder) -> Result<Vec<u8>> {
        let mut rgb = vec![0; decoder.header().width * decoder.header().height * 3];
        assert!(decoder.next_frame_rgb(&mut rgb)?, "the movie has ended");
        Ok(rgb)
    }

    #[test]
    fn a_reader_gives_the_same_frames_and_sound_as_its_bytes() {
        let movie = data("movies/1.zrb");
        let mut decoder = Decoder::from_reader(AwkwardReader::new(&movie)).unwrap();
        let mut expected = Decoder::from_bytes(movie).unwrap();
        assert_eq!(decoder.header(), expected.header());

        let frames = expected.header().frames;
        for number in (0..frames).chain([0, frames - 1]) {
            decoder.seek(number).unwrap();
            expected.seek(number).unwrap();
            assert_eq!(next_frame(&mut decoder).unwrap(), next_frame(&mut expected).unwrap());
        }
        assert_eq!(decoder.samples(0).unwrap(), expected.samples(0).unwrap());
    }

    #[test]
    fn opening_a_reader_reads_no_packet() {
        let movie = data("movies/1.zrb");
        let reader = AwkwardReader::new(&movie);
        let decoder = Decoder::from_reader(reader.clone()).unwrap();
        let packets = decoder.movie.packet_range(0..decoder.header().packets());
        assert_eq!(reader.bytes_read(), movie.len() - packets.len() as usize);
    }

    #[test]
    fn a_failing_reader_gives_a_system_error_and_costs_no_frame() {
        let movie = data("movies/1.zrb");
        let reader = AwkwardReader::new(&movie);
        let mut decoder = Decoder::from_reader(reader.clone()).unwrap();
        let mut expected = Decoder::from_bytes(movie).unwrap();
        next_frame(&mut decoder).unwrap();

        reader.set_failing(true);
        assert!(next_frame(&mut decoder).unwrap_err().is_system());
        assert!(decoder.samples(0).unwrap_err().is_system());
        assert!(Decoder::from_reader(reader.clone()).unwrap_err().is_system());

        reader.set_failing(false);
        expected.seek(1).unwrap();
        assert_eq!(next_frame(&mut decoder).unwrap(), next_frame(&mut expected).unwrap());
    }
}
