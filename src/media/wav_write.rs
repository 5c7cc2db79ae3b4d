//! Writes WAV files. Loops and cues follow the samples, because simple readers expect the samples
//! to start at byte 44.

use super::sound::{Cue, Loop, SampleFormat, Sound};
use crate::blob::Blob;
use crate::bytes::Put;

/// Returns the WAV file of a sound, without reading any of its samples.
pub fn wav(sound: &Sound) -> Blob {
    let len = sound.samples.len();
    let mut tail = vec![0; len as usize % 2];
    if let Some(repeat) = sound.marks.repeat {
        put_chunk(&mut tail, b"smpl", &smpl_body(sound.format, repeat));
    }
    if !sound.marks.cues.is_empty() {
        put_cues(&mut tail, &sound.marks.cues);
    }

    let mut head = b"RIFF".to_vec();
    head.put_u32_le((36 + len + tail.len() as u64) as u32);
    head.extend(b"WAVE");
    put_chunk(&mut head, b"fmt ", &fmt_body(sound.format));
    head.extend(b"data");
    head.put_u32_le(len as u32);
    Blob::join([head.into(), sound.samples.clone(), tail.into()])
}

fn put_chunk(out: &mut Vec<u8>, tag: &[u8; 4], body: &[u8]) {
    out.extend(tag);
    out.put_u32_le(body.len() as u32);
    out.extend(body);
    out.resize(out.len() + body.len() % 2, 0);
}

/// Returns the body of a `fmt ` chunk for integer PCM.
fn fmt_body(format: SampleFormat) -> Vec<u8> {
    let mut body = vec![1, 0];
    body.put_u16_le(format.channels);
    body.put_u32_le(format.rate);
    body.put_u32_le(format.rate.saturating_mul(format.frame_bytes() as u32));
    body.put_u16_le(format.frame_bytes() as u16);
    body.put_u16_le(format.bits);
    body
}

/// Returns the body of a `smpl` chunk with one forward loop.
fn smpl_body(format: SampleFormat, repeat: Loop) -> Vec<u8> {
    const MIDDLE_C: u32 = 60;
    let header = [0, 0, 1_000_000_000 / format.rate, MIDDLE_C, 0, 0, 0, 1, 0];
    let forward_loop = [0, 0, repeat.start, repeat.end - 1, 0, repeat.plays];
    header.into_iter().chain(forward_loop).flat_map(u32::to_le_bytes).collect()
}

/// Appends a `cue ` chunk with the positions, and a `LIST` chunk with the names.
fn put_cues(out: &mut Vec<u8>, cues: &[Cue]) {
    let mut points = (cues.len() as u32).to_le_bytes().to_vec();
    let mut labels = b"adtl".to_vec();
    for (id, cue) in (1u32..).zip(cues) {
        let fields = [id, cue.frame, u32::from_le_bytes(*b"data"), 0, 0, cue.frame];
        points.extend(fields.into_iter().flat_map(u32::to_le_bytes));
        put_chunk(&mut labels, b"labl", &[&id.to_le_bytes()[..], &cue.name, &[0]].concat());
    }
    put_chunk(out, b"cue ", &points);
    put_chunk(out, b"LIST", &labels);
}
