//! Converts `tMID` tunes to and from MIDI files. A tune holds a standard MIDI file's chunks, and
//! lists of the instruments to load.
//!
//! See "Tunes" in docs/formats.md.

use super::wrapper::{self, Chunk};
use crate::blob::Blob;
use crate::bytes::{Put, Reader};
use crate::error::{Error, ErrorKind, Result, ensure};
use crate::limits;
use crate::media::Asset;
use crate::media::file_info::FileInfo;
use crate::media::midi::{EventSummary, MidiFile};
use crate::media::picture::Palette;
use crate::mohawk::codec::{Codec, Inspection, SaveContext, Template};
use crate::mohawk::round_trip::RoundTrip;
use crate::warning::WarningKind;

/// The engine acts on these markers, so a save that drops one gets a warning.
const MARKERS: [&str; 3] = ["Setup end", "Loop start", "Loop end"];

/// Converts `tMID` resources.
pub struct TuneCodec;

/// Holds what a stored tune has that a MIDI file cannot carry.
#[derive(Default)]
struct TuneLayout {
    /// These are all the chunks, in their stored order.
    chunks: Vec<Chunk>,
    /// This says whether the wrapper's length includes the last chunk's pad byte.
    counts_last_pad: bool,
    /// These bytes follow the wrapper.
    padding: Blob,
}

fn read(stored: &Blob) -> Result<(MidiFile, TuneLayout)> {
    limits::check_bytes("the tune", stored.len(), limits::SAVED_TEXT_BYTES)?;
    let bytes = stored.bytes()?;
    ensure!(wrapper::has_kind(&bytes, b"MIDI"), damaged, "it does not start as a Mohawk tune");
    let stated_end = wrapper::stated_end(stored)?;
    // If the stated length leaves out a track, it is wrong, and the tune fills the resource.
    read_up_to(stored, &bytes, stated_end.min(stored.len()))
        .or_else(|_| read_up_to(stored, &bytes, stored.len()))
}

/// Reads the chunks that start before `end`.
fn read_up_to(stored: &Blob, bytes: &[u8], end: u64) -> Result<(MidiFile, TuneLayout)> {
    let mut chunks = Vec::new();
    let mut at = wrapper::HEADER_BYTES;
    while at + 8 <= end {
        let mut reader = Reader::at(bytes, at as usize);
        let tag = reader.array()?;
        let len = reader.u32()?;
        chunks.push((tag, reader.take(len as usize)?));
        at += 8 + u64::from(len).next_multiple_of(2);
    }
    let has_last_pad = chunks.last().is_some_and(|(_, body)| body.len() % 2 == 1);
    let layout = TuneLayout {
        chunks: chunks.iter().map(|(tag, body)| (*tag, body.to_vec().into())).collect(),
        counts_last_pad: has_last_pad && wrapper::stated_end(stored)? == at,
        padding: stored.after(at.min(stored.len())),
    };
    Ok((MidiFile::from_chunks(&chunks)?, layout))
}

/// Returns the bytes to store for a tune, with a fresh `Prg#` list. The other chunks, their order
/// and the padding are those of `layout`.
fn store(tune: &MidiFile, layout: TuneLayout) -> Result<Blob> {
    let programs = tune.summary()?.programs;
    let mut list = Vec::new();
    list.put_u16(programs.len() as u16);
    for (program, channels) in programs {
        list.put_u16(program.into());
        list.put_u16(channels);
    }
    let mut chunks = layout.chunks;
    replace_chunks(&mut chunks, b"MThd", std::slice::from_ref(&tune.header), 0);
    replace_chunks(&mut chunks, b"Prg#", &[list], 1);
    let end = chunks.len();
    replace_chunks(&mut chunks, b"MTrk", &tune.tracks, end);
    Ok(Blob::join([wrapper::wrap(b"MIDI", &chunks, layout.counts_last_pad), layout.padding]))
}

/// Replaces all the chunks with a tag. The new ones go where the first was, or else at `usual`.
fn replace_chunks(chunks: &mut Vec<Chunk>, tag: &[u8; 4], bodies: &[Vec<u8>], usual: usize) {
    let at = chunks.iter().position(|(own, _)| own == tag).unwrap_or(usual);
    chunks.retain(|(own, _)| own != tag);
    chunks.splice(at..at, bodies.iter().map(|body| (*tag, body.clone().into())));
}

/// Fails if the engine would refuse a tune, or crash on it.
fn check_playable(tune: &MidiFile, events: &EventSummary) -> Result<()> {
    let midi_type = tune.midi_type();
    ensure!(
        midi_type < 2,
        invalid,
        "the game plays MIDI types 0 and 1, not type {midi_type}; export it as one of those"
    );
    ensure!(!tune.has_smpte_timing(), invalid, "the game refuses SMPTE timing; use ticks per beat");
    ensure!(
        tune.division() > 0,
        invalid,
        "a division of 0 ticks per beat would crash the game; export it with another, such as 480"
    );
    ensure!(
        !events.has_zero_tempo,
        invalid,
        "a tempo of 0 would crash the game; give that tempo event a value, or delete it"
    );
    ensure!(
        !events.has_open_sysex,
        invalid,
        "a system-exclusive event has no closing F7, which could crash the game; put the whole \
         message in one event, or delete it"
    );
    Ok(())
}

/// Returns whether the engine would find a marker. It compares only the start, and ignores case.
fn has_marker(events: &EventSummary, marker: &str) -> bool {
    let mut starts = events.markers.iter().filter_map(|text| text.get(..marker.len()));
    starts.any(|start| start.eq_ignore_ascii_case(marker.as_bytes()))
}

/// Words a fault in the structure of a saved MIDI file.
fn malformed(error: Error) -> Error {
    if error.kind() != ErrorKind::Damaged {
        return error;
    }
    error.in_saved_file().advise("open it in a MIDI editor and export it again")
}

impl Codec for TuneCodec {
    fn extension(&self) -> &'static str {
        "mid"
    }

    fn inspect(&self, stored: &Blob) -> Result<Inspection> {
        Ok(Inspection::File(FileInfo::new("mid", read(stored)?.0.to_file().len() as u64)))
    }

    fn decode(&self, stored: &Blob, _: &Palette) -> Result<Asset> {
        Ok(Asset::File(read(stored)?.0.to_file().into()))
    }

    fn encode(&self, saved: &Blob, saving: &mut SaveContext) -> Result<Blob> {
        limits::check_bytes("the MIDI file", saved.len(), limits::SAVED_TEXT_BYTES)?;
        let mut tune = MidiFile::read(&saved.bytes()?).map_err(malformed)?;
        let (old_tune, layout) = saving.old.map(read).transpose()?.unzip();
        if let Some(old) = saving.old
            && old_tune.as_ref() == Some(&tune)
        {
            return Ok(old.clone());
        }
        tune.mend_running_status();
        let events = tune.summary().map_err(malformed)?;
        check_playable(&tune, &events)?;

        let old_events = old_tune.and_then(|old| old.summary().ok()).unwrap_or_default();
        for marker in MARKERS {
            if has_marker(&old_events, marker) && !has_marker(&events, marker) {
                let message = format!(
                    "the marker \"{marker}\", which the game acts on, is gone; add it again in \
                     your MIDI editor"
                );
                saving.warnings.warn(WarningKind::SoundMarks, message);
            }
        }
        let stored = store(&tune, layout.unwrap_or_default())?;
        let (read_back, _) = read(&stored).map_err(Error::in_own_output)?;
        ensure!(read_back == tune, internal, "a tune reads back wrongly");
        Ok(stored)
    }

    fn template(&self, stored: &Blob) -> Result<Template> {
        const END_OF_TRACK: [u8; 4] = [0, 0xff, 0x2f, 0];
        let (mut tune, layout) = read(stored)?;
        let events = tune.summary().unwrap_or_default();
        tune.tracks.fill(END_OF_TRACK.to_vec());
        // The markers stay, so that a save over the blank warns if it loses one.
        for marker in MARKERS.into_iter().filter(|marker| has_marker(&events, marker)) {
            let event = [0, 0xff, 0x06, marker.len() as u8].into_iter().chain(marker.bytes());
            if let Some(track) = tune.tracks.first_mut() {
                track.splice(..0, event);
            }
        }
        store(&tune, layout).map(Template::Blank)
    }

    fn reproduce(&self, stored: &Blob) -> Result<RoundTrip> {
        let (tune, layout) = read(stored)?;
        RoundTrip::of(&store(&tune, layout)?, stored)
    }
}
