//! `tMID` tunes: a standard MIDI file's chunks, with lists of the instruments to load.

use super::codec::{Codec, Likeness, Saving, Shape};
use super::wrapper::{self, Chunk};
use crate::blob::Blob;
use crate::bytes::Put;
use crate::error::{Error, Result, ensure};
use crate::limits;
use crate::media::Asset;
use crate::media::midi::Tune;
use crate::media::picture::Palette;
use crate::media::shape::FileShape;

/// The markers that the engine acts on.
const MARKERS: [&str; 3] = ["Setup end", "Loop start", "Loop end"];

pub struct Music;

/// The tune, and the chunks that neither are part of it nor follow from it.
fn read(stored: &Blob) -> Result<(Tune, Vec<Chunk>)> {
    limits::check_bytes("the tune", stored.len(), limits::SAVED_TEXT_BYTES)?;
    let bytes = stored.bytes()?;
    ensure!(wrapper::has_kind(&bytes, b"MIDI"), damaged, "it does not start as a Mohawk tune");
    let (mut chunks, mut at) = (Vec::new(), wrapper::HEADER_BYTES);
    while at + 8 <= stored.len() {
        let mut reader = crate::bytes::Reader::at(&bytes, at as usize);
        let (tag, len) = (reader.array()?, reader.u32()?);
        chunks.push((tag, reader.take(len as usize)?));
        at += 8 + u64::from(len).next_multiple_of(2);
    }
    let others = chunks.iter().filter(|(tag, _)| !matches!(tag, b"MThd" | b"Prg#" | b"MTrk"));
    Ok((
        Tune::from_chunks(&chunks)?,
        others.map(|(tag, body)| (*tag, body.to_vec().into())).collect(),
    ))
}

fn store(tune: &Tune, others: Vec<Chunk>) -> Result<Blob> {
    let programs = tune.summary()?.programs;
    let mut list = Vec::new();
    list.put_u16(programs.len() as u16);
    for (program, channels) in programs {
        list.put_u16(program.into());
        list.put_u16(channels);
    }
    let mut chunks = vec![(*b"MThd", tune.header.clone().into()), (*b"Prg#", list.into())];
    chunks.extend(others);
    chunks.extend(tune.tracks.iter().map(|track| (*b"MTrk", track.clone().into())));
    Ok(wrapper::wrap(b"MIDI", &chunks, false))
}

impl Codec for Music {
    fn extension(&self) -> &'static str {
        "mid"
    }

    fn inspect(&self, stored: &Blob) -> Result<Shape> {
        Ok(Shape::File(FileShape::new("mid", read(stored)?.0.to_file().len() as u64)))
    }

    fn decode(&self, stored: &Blob, _: &Palette) -> Result<Asset> {
        Ok(Asset::File(read(stored)?.0.to_file().into()))
    }

    fn encode(&self, saved: &Blob, saving: &mut Saving) -> Result<Blob> {
        limits::check_bytes("the MIDI file", saved.len(), limits::SAVED_TEXT_BYTES)?;
        let tune = Tune::read(&saved.bytes()?).map_err(Error::in_saved_file)?;
        let (old_tune, others) = saving.old.map(read).transpose()?.unzip();
        if let Some(old) = saving.old.filter(|_| old_tune.as_ref() == Some(&tune)) {
            return Ok(old.clone());
        }
        let layout = tune.layout();
        ensure!(layout < 2, invalid, "the game plays MIDI types 0 and 1, not type {layout}");
        ensure!(
            !tune.has_smpte_timing(),
            invalid,
            "the game refuses SMPTE timing; use ticks per beat"
        );

        let markers = tune.summary().map_err(Error::in_saved_file)?.markers;
        let old_markers = old_tune.and_then(|old| old.summary().ok()).unwrap_or_default().markers;
        for marker in MARKERS {
            if old_markers.contains(marker.as_bytes()) && !markers.contains(marker.as_bytes()) {
                saving
                    .notes
                    .warn(format!("the marker \"{marker}\", which the game acts on, is gone"));
            }
        }
        store(&tune, others.unwrap_or_default())
    }

    fn reproduce(&self, stored: &Blob) -> Result<Likeness> {
        let (tune, others) = read(stored)?;
        Likeness::of(&store(&tune, others)?, stored)
    }
}
