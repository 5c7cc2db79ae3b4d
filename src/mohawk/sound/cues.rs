//! Reads and writes the `Cue#` chunk, which names moments of a sound for animation to follow.
//!
//! See "Sounds" in docs/formats.md.

use crate::bytes::{Put, Reader};
use crate::error::{Result, ensure};
use crate::media::sound::Cue;

pub fn read(chunk: &[u8]) -> Result<Vec<Cue>> {
    Reader::new(chunk).counted(|reader| {
        let frame = reader.u32()?;
        let len = usize::from(reader.u8()?);
        let name = reader.take(len)?.iter().copied().take_while(|&byte| byte != 0).collect();
        reader.take((1 - len % 2).min(reader.rest().len()))?;
        Ok(Cue { frame, name })
    })
}

pub fn write(cues: &[Cue]) -> Result<Vec<u8>> {
    let fits = cues.len() <= 0xffff && cues.iter().all(|cue| cue.name.len() <= 255);
    ensure!(fits, too_large, "a sound holds at most 65535 cues, with names of at most 255 bytes");
    let mut chunk = (cues.len() as u16).to_be_bytes().to_vec();
    for Cue { frame, name } in cues {
        chunk.put_u32(*frame);
        chunk.push(name.len() as u8);
        chunk.extend(name);
        chunk.resize(chunk.len().next_multiple_of(2), 0);
    }
    Ok(chunk)
}
