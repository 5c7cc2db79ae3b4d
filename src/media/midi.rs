//! Standard MIDI files. Tracks are checked but never re-encoded, so their bytes stay.

use std::collections::{BTreeMap, BTreeSet};

use midly::{EventIter, MetaMessage, MidiMessage, TrackEventKind};

use crate::bytes::{Put, Reader};
use crate::error::{Error, Result, ensure};

#[derive(Debug, PartialEq, Eq)]
pub struct Tune {
    /// The body of the `MThd` chunk.
    pub header: Vec<u8>,
    pub tracks: Vec<Vec<u8>>,
}

/// What a tune's events refer to.
#[derive(Default)]
pub struct Summary {
    /// Each selected program, with a bit for every channel that selects it.
    pub programs: BTreeMap<u8, u16>,
    pub markers: BTreeSet<Vec<u8>>,
}

impl Tune {
    pub fn read(file: &[u8]) -> Result<Self> {
        ensure!(file.starts_with(b"MThd"), invalid, "this is not a standard MIDI file");
        let mut reader = Reader::new(file);
        let mut chunks = Vec::new();
        while !reader.is_done() {
            let (tag, len) = (reader.array()?, reader.u32()?);
            chunks.push((tag, reader.take(len as usize)?));
        }
        Self::from_chunks(&chunks)
    }

    pub fn from_chunks(chunks: &[([u8; 4], &[u8])]) -> Result<Self> {
        let all = |tag: &'static [u8; 4]| {
            chunks.iter().filter(move |c| &c.0 == tag).map(|c| c.1.to_vec())
        };
        let header = all(b"MThd").next().filter(|header| header.len() >= 6);
        let header = header.ok_or_else(|| Error::damaged("the MThd chunk is missing or short"))?;
        let tracks: Vec<_> = all(b"MTrk").collect();
        let (stated, found) = (usize::from(Reader::at(&header, 2).u16()?), tracks.len());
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

    /// The file's type: 0, 1 or 2.
    pub fn layout(&self) -> u16 {
        u16::from_be_bytes([self.header[0], self.header[1]])
    }

    pub fn has_smpte_timing(&self) -> bool {
        self.header[4] & 0x80 != 0
    }

    /// Walks every event, and fails on a track that is malformed or has no end.
    pub fn summary(&self) -> Result<Summary> {
        let mut summary = Summary::default();
        for (number, track) in (1..).zip(&self.tracks) {
            let mut ended = false;
            for event in EventIter::new(track) {
                match event
                    .map_err(|error| Error::damaged(format!("track {number}: {error}")))?
                    .kind
                {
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
                    _ => {}
                }
            }
            ensure!(ended, damaged, "track {number} has no end-of-track event");
        }
        Ok(summary)
    }
}
