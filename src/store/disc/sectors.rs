//! Reads the 2,048 bytes of data in each sector of a track, whatever the image keeps around them.

use std::sync::Arc;

use crate::blob::{Blob, ReadAt};
use crate::error::{Result, ensure};

/// The bytes of data in a sector.
pub const SECTOR: u64 = 2048;
/// The sector of a track where its volume descriptors start.
pub const FIRST_DESCRIPTOR: u64 = 16;
/// This bit of a Mode 2 sector's submode marks Form 2, which holds streamed video or sound.
const FORM_2: u8 = 0x20;
/// The most raw sectors that are read at once.
const SECTORS_PER_READ: u64 = 128;
/// A sector's address counts from two seconds before the first track.
const ADDRESS_OFFSET: u64 = 150;

/// Says where the data lies in each sector of an image.
#[derive(Clone, Copy)]
pub struct SectorLayout {
    stored_len: u64,
    data_offset: u64,
}

const LAYOUTS: [SectorLayout; 6] = [
    SectorLayout { stored_len: SECTOR, data_offset: 0 },
    // These are raw Mode 1 and raw Mode 2.
    SectorLayout { stored_len: 2352, data_offset: 16 },
    SectorLayout { stored_len: 2352, data_offset: 24 },
    // These are the same with subchannel data.
    SectorLayout { stored_len: 2448, data_offset: 16 },
    SectorLayout { stored_len: 2448, data_offset: 24 },
    // This is Mode 2 without its sync bytes and its address.
    SectorLayout { stored_len: 2336, data_offset: 8 },
];

impl SectorLayout {
    /// Returns the layout that puts an ISO 9660 volume descriptor in its place, if one does.
    pub fn detect(track: &Blob) -> Result<Option<Self>> {
        for layout in LAYOUTS {
            let descriptor = FIRST_DESCRIPTOR * layout.stored_len + layout.data_offset;
            if *track.read(descriptor + 1, 5)? == *b"CD001" {
                return Ok(Some(layout));
            }
        }
        Ok(None)
    }

    /// Returns the lengths in bytes that the two seconds before the first track can have.
    pub fn pregap_lengths() -> [u64; 4] {
        [SECTOR, 2336, 2352, 2448].map(|stored_len| stored_len * ADDRESS_OFFSET)
    }

    /// Returns the data of all of a track's sectors, one after another.
    pub fn data_of(self, track: Blob) -> Blob {
        if self.stored_len == SECTOR {
            return track;
        }
        let whole = track.len() / self.stored_len;
        let rest = track.len() % self.stored_len;
        let len = whole * SECTOR + rest.saturating_sub(self.data_offset).min(SECTOR);
        Blob::lazy(Arc::new(RawTrack { track, layout: self }), len)
    }

    /// Returns the number that a track's first sector has on the disc. Only raw sectors record it.
    pub fn first_sector(self, track: &Blob) -> Result<u64> {
        const ADDRESS: u64 = 12;
        if self.data_offset < 16 {
            return Ok(0);
        }
        let from_bcd = |byte: u8| u64::from(byte >> 4) * 10 + u64::from(byte & 15);
        let [minutes, seconds, frames] = track.read(ADDRESS, 3)?[..] else { return Ok(0) };
        let address = (from_bcd(minutes) * 60 + from_bcd(seconds)) * 75 + from_bcd(frames);
        Ok(address.saturating_sub(ADDRESS_OFFSET))
    }

    /// Returns where a sector has its submode, if it is of Mode 2.
    fn submode_offset(self) -> Option<usize> {
        matches!(self.data_offset, 8 | 24).then(|| self.data_offset as usize - 6)
    }
}

struct RawTrack {
    track: Blob,
    layout: SectorLayout,
}

impl ReadAt for RawTrack {
    fn fill(&self, mut buffer: &mut [u8], mut offset: u64) -> Result<()> {
        let SectorLayout { stored_len, data_offset } = self.layout;
        while !buffer.is_empty() {
            let wanted = (offset % SECTOR + buffer.len() as u64).div_ceil(SECTOR);
            let stored_bytes = (wanted.min(SECTORS_PER_READ) * stored_len) as usize;
            let sectors = self.track.read(offset / SECTOR * stored_len, stored_bytes)?;
            for sector in sectors.chunks(stored_len as usize) {
                if let Some(submode) = self.layout.submode_offset() {
                    ensure!(
                        sector[submode] & FORM_2 == 0,
                        unsupported,
                        "it lies in Mode 2 Form 2 sectors, which relicfs does not read"
                    );
                }
                let skipped = offset % SECTOR;
                let len = buffer.len().min((SECTOR - skipped) as usize);
                let (here, rest) = buffer.split_at_mut(len);
                here.copy_from_slice(&sector[(data_offset + skipped) as usize..][..len]);
                buffer = rest;
                offset += len as u64;
            }
        }
        Ok(())
    }
}
