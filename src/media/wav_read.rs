//! Reads the WAV files that common recorders and converters save.

use std::collections::HashMap;

use super::sound::{Cue, Loop, Marks, SampleFormat, Sound};
use super::wav_decode;
pub use super::wav_format::SAMPLE_RATES;
use super::wav_format::{ByteOrder, EXPORT_AS_PCM, WavEncoding, WavFormat};
use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{Error, ErrorContext, Result, ensure};
use crate::limits;

/// A stated length from here up means that the samples reach the end of the file. Programs that
/// write to a pipe state one, since they do not know the real length yet.
const UNKNOWN_LENGTH: u64 = 0x7fff_0000;
const MAX_CHUNKS: usize = 1024;

/// A parsed WAV whose samples have not been read.
pub struct ParsedWav {
    /// The format of the samples once they are decoded.
    pub format: SampleFormat,
    /// Whether the samples are floating-point numbers.
    pub float: bool,
    /// A bit for each speaker that has a channel, or 0 if the file does not say.
    pub speakers: u32,
    /// The samples as little-endian PCM, however the file stores them.
    pub samples: Blob,
    /// The loop. It is `None` without a `smpl` chunk, and `Some(None)` if that chunk has no loop.
    pub repeat: Option<Option<Loop>>,
    /// The cues, or `None` without a `cue ` chunk.
    pub cues: Option<Vec<Cue>>,
}

impl ParsedWav {
    /// Returns a WAV with no samples.
    pub fn empty(format: SampleFormat) -> Self {
        let samples = Blob::default();
        Self { format, float: false, speakers: 0, samples, repeat: None, cues: None }
    }

    pub fn read(file: &Blob) -> Result<Self> {
        let head = file.read(0, 12)?;
        let order = match (head.get(..4), head.get(8..)) {
            (Some(b"RIFF" | b"RF64" | b"BW64"), Some(b"WAVE")) => ByteOrder::Little,
            (Some(b"RIFX"), Some(b"WAVE")) => ByteOrder::Big,
            _ => return Err(not_a_wav(&head)),
        };
        Self::from_chunks(&chunks(file, order)?, order).map_err(Error::in_saved_file)
    }

    fn from_chunks(chunks: &[([u8; 4], Blob)], order: ByteOrder) -> Result<Self> {
        let first = |tag: &[u8; 4]| chunks.iter().find(|(own, _)| own == tag).map(|(_, body)| body);
        let read_first =
            |tag| first(tag).map(|body| body.read(0, limits::MIB as usize)).transpose();
        let missing =
            |tag: &str| Error::invalid(format_args!("the WAV has no {tag} chunk; {EXPORT_AS_PCM}"));
        let stored = WavFormat::read(&read_first(b"fmt ")?.ok_or_else(|| missing("fmt"))?, order)?;
        let data = first(b"data").ok_or_else(|| missing("data"))?;
        let stated_frames =
            read_first(b"fact")?.and_then(|body| order.u32(&mut Reader::new(&body)).ok());
        let format = stored.decoded;
        let speakers = stored.speakers;
        let float = stored.encoding == WavEncoding::Float;
        let samples = wav_decode::samples(stored, data, stated_frames);

        let mut repeat = None;
        if let Some(body) = read_first(b"smpl")? {
            repeat = Some(read_loop(&body, order).within("smpl chunk")?);
        }
        let mut labels = HashMap::new();
        for (tag, body) in chunks {
            if tag == b"LIST" {
                read_labels(&body.read(0, limits::MIB as usize)?, order, &mut labels);
            }
        }
        let mut cues = None;
        if let Some(body) = read_first(b"cue ")? {
            cues = Some(read_cues(&body, order, labels).within("cue chunk")?);
        }
        Ok(Self { format, float, speakers, samples, repeat, cues })
    }

    pub fn frames(&self) -> u64 {
        self.format.frames_in(self.samples.len())
    }

    /// Returns the closest format that has 8 or 16 bits and one or two channels.
    pub fn nearest_storable_format(&self) -> SampleFormat {
        SampleFormat {
            bits: self.format.bits.min(16),
            channels: self.format.channels.min(2),
            ..self.format
        }
    }

    /// Returns the sound without converting it.
    pub fn as_sound(&self) -> Sound {
        let repeat = self.repeat.flatten().and_then(|repeat| repeat.cut_to(self.frames() as u32));
        let marks = Marks { repeat, cues: self.cues.clone().unwrap_or_default() };
        Sound { format: self.format, samples: self.samples.clone(), marks }
    }
}

/// Returns the error for a file that is no WAV, which names the format if it is a common one.
fn not_a_wav(head: &[u8]) -> Error {
    const OTHER_FORMATS: [(&[u8], &str); 6] = [
        (b"riff", "Wave64"),
        (b"FORM", "AIFF"),
        (b"fLaC", "FLAC"),
        (b"OggS", "Ogg"),
        (b"ID3", "MP3"),
        (b"MThd", "MIDI"),
    ];
    for (signature, name) in OTHER_FORMATS {
        if head.starts_with(signature) {
            return Error::invalid(format_args!(
                "this is not a WAV file but {name}; {EXPORT_AS_PCM}"
            ));
        }
    }
    Error::invalid("this is not a WAV file; export it as WAV")
}

/// Splits the file into tagged chunks, without reading their bodies.
fn chunks(file: &Blob, order: ByteOrder) -> Result<Vec<([u8; 4], Blob)>> {
    let mut chunks = Vec::new();
    // An RF64 file states the length of its samples in a `ds64` chunk, where it has 64 bits.
    let mut long_data_len = 0;
    let mut at = 12;
    while at + 8 <= file.len() && chunks.len() < MAX_CHUNKS {
        let header = file.read(at, 8)?;
        let mut header = Reader::new(&header);
        let tag = header.array()?;
        let mut len = u64::from(order.u32(&mut header)?);
        let left = file.len() - at - 8;
        if &tag == b"ds64" && len.min(left) >= 16 {
            long_data_len = u64::from_le_bytes(Reader::new(&file.read(at + 16, 8)?).array()?);
        } else if &tag == b"data" {
            if len == u64::from(u32::MAX) && (1..i64::MAX as u64).contains(&long_data_len) {
                len = long_data_len;
            } else if len >= UNKNOWN_LENGTH || (len == 0 && !riff_length_is_true(file, order)?) {
                len = left;
            }
            ensure!(
                len <= left,
                invalid,
                "the WAV is cut short: it has {left} of {len} sample bytes; export it again"
            );
        }
        chunks.push((tag, file.slice(at + 8..at + 8 + len)));
        at += 8 + len;
        // An odd chunk should be followed by a pad byte, but some writers go straight on to the
        // next tag, which starts with a letter.
        if len % 2 == 1 && !file.read(at, 1)?.iter().any(u8::is_ascii_alphabetic) {
            at += 1;
        }
    }
    Ok(chunks)
}

/// Returns whether the header states the file's real length. If not, a `data` chunk that states no
/// bytes was never finished by its writer.
fn riff_length_is_true(file: &Blob, order: ByteOrder) -> Result<bool> {
    Ok(u64::from(order.u32(&mut Reader::new(&file.read(4, 4)?))?) + 8 == file.len())
}

/// Reads the first loop of a `smpl` chunk.
fn read_loop(body: &[u8], order: ByteOrder) -> Result<Option<Loop>> {
    const LOOP_COUNT: usize = 28;
    const FIRST_FRAME: usize = 44;
    const LAST_FRAME: usize = 48;
    const PLAY_COUNT: usize = 56;
    let field = |offset| order.u32(&mut Reader::at(body, offset));
    if field(LOOP_COUNT)? == 0 {
        return Ok(None);
    }
    let start = field(FIRST_FRAME)?;
    let end = field(LAST_FRAME)?.saturating_add(1);
    Ok(Some(Loop { start, end, plays: field(PLAY_COUNT)? }))
}

/// Reads a `cue ` chunk, and names each cue with the label that has its id.
fn read_cues(body: &[u8], order: ByteOrder, mut labels: HashMap<u32, Vec<u8>>) -> Result<Vec<Cue>> {
    let mut reader = Reader::new(body);
    let count = order.u32(&mut reader)?;
    reader.list(count as usize, |reader| {
        let name = labels.remove(&order.u32(reader)?).unwrap_or_default();
        reader.take(16)?;
        Ok(Cue { frame: order.u32(reader)?, name })
    })
}

/// Adds the labels of a `LIST` chunk to `labels`, by cue id. It stops at any damage.
fn read_labels(list: &[u8], order: ByteOrder, labels: &mut HashMap<u32, Vec<u8>>) {
    let Some(mut reader) = list.strip_prefix(b"adtl").map(Reader::new) else { return };
    while let Ok(tag) = reader.array()
        && let Ok(len) = order.u32(&mut reader)
    {
        let Ok(body) = reader.take(len as usize) else { return };
        let mut body = Reader::new(body);
        if &tag == b"labl"
            && let Ok(id) = order.u32(&mut body)
        {
            labels.insert(id, body.rest().iter().copied().take_while(|&byte| byte != 0).collect());
        }
        reader = Reader::new(reader.rest().get(len as usize % 2..).unwrap_or_default());
    }
}
