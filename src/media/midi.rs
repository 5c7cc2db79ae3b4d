//! Reads and writes standard MIDI files. Tracks are checked but never re-encoded, so their bytes
//! stay as they are, apart from status bytes that a file should not have left out.

use std::collections::{BTreeMap, BTreeSet};

use midly::{EventIter, MetaMessage, MidiMessage, TrackEventKind};

use crate::bytes::{Put, Reader};
use crate::error::{Error, Result, ensure};

// These are status bytes.
const SYSEX: u8 = 0xf0;
const SYSEX_END: u8 = 0xf7;
const META: u8 = 0xff;
/// The type of the meta event that sets the tempo.
const TEMPO: u8 = 0x51;

/// A MIDI file, split into its chunks.
#[derive(Debug, PartialEq, Eq)]
pub struct MidiFile {
    /// The body of the `MThd` chunk.
    pub header: Vec<u8>,
    /// The body of each `MTrk` chunk.
    pub tracks: Vec<Vec<u8>>,
}

/// What a tune's events refer to, and the flaws that they have.
#[derive(Default)]
pub struct EventSummary {
    /// The programs that are selected, each with a bit for every channel that selects it.
    pub programs: BTreeMap<u8, u16>,
    /// The text of each marker event.
    pub markers: BTreeSet<Vec<u8>>,
    /// Whether a tempo event states 0, or is too short to state anything.
    pub has_zero_tempo: bool,
    /// Whether a system-exclusive event lacks the byte that ends its message.
    pub has_open_sysex: bool,
}

impl MidiFile {
    /// Reads a standard MIDI file, which may be inside an RMID file.
    pub fn read(file: &[u8]) -> Result<Self> {
        let file = rmid_data(file).unwrap_or(file);
        ensure!(
            file.starts_with(b"MThd"),
            invalid,
            "this is not a standard MIDI file; export it as MIDI type 0 or 1"
        );
        let mut reader = Reader::new(file);
        let mut chunks = Vec::new();
        // Fewer bytes than a chunk's header are padding.
        while reader.rest().len() >= 8 {
            let tag = reader.array()?;
            let len = reader.u32()?;
            match reader.take(len as usize) {
                Ok(body) => chunks.push((tag, body)),
                Err(error) if matches!(&tag, b"MThd" | b"MTrk") => return Err(error),
                Err(_) => break,
            }
        }
        Self::from_chunks(&chunks)
    }

    /// Collects the header and the tracks from tagged chunks, and ignores the other chunks.
    pub fn from_chunks(chunks: &[([u8; 4], &[u8])]) -> Result<Self> {
        let mut header = None;
        let mut tracks = Vec::new();
        for (tag, body) in chunks {
            if tag == b"MThd" && header.is_none() {
                header = Some(body.to_vec());
            } else if tag == b"MTrk" {
                tracks.push(body.to_vec());
            }
        }
        let header = header.unwrap_or_default();
        ensure!(header.len() >= 6, damaged, "the MThd chunk is missing or short");
        let stated = usize::from(Reader::at(&header, 2).u16()?);
        let found = tracks.len();
        ensure!(stated == found && found > 0, damaged, "it states {stated} tracks and has {found}");
        Ok(Self { header, tracks })
    }

    pub fn to_file(&self) -> Vec<u8> {
        let mut file = Vec::new();
        let tracks = self.tracks.iter().map(|track| (b"MTrk", track));
        for (tag, body) in std::iter::once((b"MThd", &self.header)).chain(tracks) {
            file.extend(tag);
            file.put_u32(body.len() as u32);
            file.extend(body);
        }
        file
    }

    /// Returns the file's MIDI type, which should be 0, 1 or 2.
    pub fn midi_type(&self) -> u16 {
        u16::from_be_bytes([self.header[0], self.header[1]])
    }

    /// Returns whether time is counted in SMPTE frames, and not in ticks per beat.
    pub fn has_smpte_timing(&self) -> bool {
        const SMPTE_DIVISION: u8 = 0x80;
        (self.header[4] & SMPTE_DIVISION) != 0
    }

    /// Returns the number of ticks in a beat, unless the file has SMPTE timing.
    pub fn division(&self) -> u16 {
        u16::from_be_bytes([self.header[4], self.header[5]])
    }

    /// Puts in the status bytes that are missing after meta and system-exclusive events. The
    /// standard ends running status there, but some sequencers carry it on.
    pub fn mend_running_status(&mut self) {
        for track in &mut self.tracks {
            *track = with_status_restored(track);
        }
    }

    /// Walks every event, and fails on a track that is malformed or has no end.
    pub fn summary(&self) -> Result<EventSummary> {
        let mut summary = EventSummary::default();
        for (number, track) in (1..).zip(&self.tracks) {
            let mut ended = false;
            for event in EventIter::new(&with_status_restored(track)) {
                let event =
                    event.map_err(|_| Error::damaged(format!("track {number} is damaged")))?;
                match event.kind {
                    TrackEventKind::Midi {
                        channel,
                        message: MidiMessage::ProgramChange { program },
                    } => {
                        *summary.programs.entry(program.as_int()).or_default() |=
                            1 << channel.as_int();
                    }
                    TrackEventKind::Meta(MetaMessage::Marker(text)) => {
                        summary.markers.insert(text.to_vec());
                    }
                    TrackEventKind::Meta(MetaMessage::EndOfTrack) => ended = true,
                    TrackEventKind::Meta(MetaMessage::Tempo(tempo)) => {
                        summary.has_zero_tempo |= tempo.as_int() == 0;
                    }
                    TrackEventKind::Meta(MetaMessage::Unknown(TEMPO, _)) => {
                        summary.has_zero_tempo = true;
                    }
                    TrackEventKind::SysEx(data) => {
                        summary.has_open_sysex |= !data.contains(&SYSEX_END);
                    }
                    _ => {}
                }
            }
            ensure!(ended, damaged, "track {number} has no end-of-track event");
        }
        Ok(summary)
    }
}

/// Returns the standard MIDI file inside an RMID file, or `None` for any other file.
fn rmid_data(file: &[u8]) -> Option<&[u8]> {
    let mut reader = Reader::new(file.strip_prefix(b"RIFF")?.get(4..)?.strip_prefix(b"RMID")?);
    loop {
        let tag = reader.array().ok()?;
        let len = reader.u32_le().ok()? as usize;
        if &tag == b"data" {
            return Some(&reader.rest()[..len.min(reader.rest().len())]);
        }
        reader.take(len.checked_next_multiple_of(2)?).ok()?;
    }
}

/// Returns a track with a status byte wherever running status is carried past an event that ends
/// it. From a malformed event on, the bytes are copied as they are.
fn with_status_restored(track: &[u8]) -> Vec<u8> {
    let mut mended = Vec::with_capacity(track.len());
    let mut copied = 0;
    let mut reader = Reader::new(track);
    let mut running = None;
    let mut is_interrupted = false;
    let mut pass_event = || -> Option<()> {
        read_varint(&mut reader)?;
        let status = match *reader.rest().first()? {
            0x80.. => reader.u8().ok()?,
            _ if is_interrupted => {
                mended.extend(&track[copied..reader.position()]);
                copied = reader.position();
                mended.push(running?);
                running?
            }
            _ => running?,
        };
        is_interrupted = status >= SYSEX;
        if !is_interrupted {
            running = Some(status);
        }
        let len = match status {
            META => {
                reader.u8().ok()?;
                read_varint(&mut reader)?
            }
            SYSEX | SYSEX_END => read_varint(&mut reader)?,
            0xc0..=0xdf => 1,
            0x80..=0xef => 2,
            _ => return None,
        };
        reader.take(len).ok()?;
        Some(())
    };
    while pass_event().is_some() {}
    mended.extend(&track[copied..]);
    mended
}

/// Reads a number of up to four bytes, each of which holds seven bits.
fn read_varint(reader: &mut Reader) -> Option<usize> {
    let mut value = 0;
    for _ in 0..4 {
        let byte = reader.u8().ok()?;
        value = value << 7 | usize::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}
