//! Describes a file without decoding it.

use super::picture::PictureInfo;
use super::sound::{SampleFormat, Sound};
use super::{png_write, wav_read, wav_write};

/// The facts that a listing shows about a file.
#[derive(Clone, Debug)]
pub struct FileInfo {
    pub extension: &'static str,
    /// The exact length of the file that a mount serves.
    pub len: u64,
    pub writable: bool,
    pub detail: MediaInfo,
}

/// The facts that depend on the kind of file.
#[derive(Clone, Copy, Debug)]
pub enum MediaInfo {
    None,
    /// The resource should have been convertible, but is shown as its stored bytes.
    Damaged,
    Picture {
        picture_info: PictureInfo,
        shared_palette: bool,
    },
    Sound {
        #[cfg_attr(not(feature = "cli"), expect(dead_code))]
        format: SampleFormat,
        #[cfg_attr(not(feature = "cli"), expect(dead_code))]
        frames: u64,
    },
    Movie {
        #[cfg_attr(not(feature = "cli"), expect(dead_code))]
        frames: usize,
        #[cfg_attr(not(feature = "cli"), expect(dead_code))]
        seconds: Option<f64>,
    },
}

impl FileInfo {
    pub fn new(extension: &'static str, len: u64) -> Self {
        Self { extension, len, writable: true, detail: MediaInfo::None }
    }

    pub fn picture(picture_info: PictureInfo, shared_palette: bool) -> Self {
        let detail = MediaInfo::Picture { picture_info, shared_palette };
        Self { detail, ..Self::new("png", png_write::stored_len(&picture_info)) }
    }

    /// Describes the WAV of `sound`, without reading any samples. It is read-only if its rate is
    /// one that a saved WAV cannot have, since not even the unchanged file could be saved.
    pub fn sound(sound: &Sound) -> Self {
        let detail = MediaInfo::Sound { format: sound.format, frames: sound.frames().into() };
        let writable = wav_read::SAMPLE_RATES.contains(&sound.format.rate);
        Self { detail, writable, ..Self::new("wav", wav_write::wav(sound).len()) }
    }

    pub fn read_only(self) -> Self {
        Self { writable: false, ..self }
    }

    pub fn picture_info(&self) -> Option<PictureInfo> {
        if let MediaInfo::Picture { picture_info, .. } = self.detail {
            Some(picture_info)
        } else {
            None
        }
    }

    pub fn uses_shared_palette(&self) -> bool {
        matches!(self.detail, MediaInfo::Picture { shared_palette: true, .. })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::media::sound::Marks;

    #[test]
    fn a_sound_is_writable_only_if_its_own_wav_can_be_saved() {
        for rate in [17, 99, 100, 768_000, 768_001] {
            let format = SampleFormat { rate, bits: 8, channels: 1 };
            let sound = Sound { format, samples: vec![0; 4].into(), marks: Marks::default() };
            let can_be_saved = wav_read::ParsedWav::read(&wav_write::wav(&sound)).is_ok();
            assert_eq!(FileInfo::sound(&sound).writable, can_be_saved, "{rate}");
        }
    }
}
