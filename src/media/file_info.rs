//! What is known of a file before it is decoded.

use super::picture::Outline;
use super::sound::{Form, Sound};
use super::{png_write, wav_write};

/// All that a listing says of a file.
#[derive(Clone, Debug)]
pub struct FileShape {
    pub extension: &'static str,
    pub len: u64,
    pub writable: bool,
    pub detail: Detail,
}

#[derive(Clone, Copy, Debug)]
pub enum Detail {
    None,
    /// Stored bytes that should have been convertible.
    Damaged,
    Picture {
        outline: Outline,
        shared_palette: bool,
    },
    Sound {
        form: Form,
        frames: u64,
    },
    Movie {
        frames: usize,
        seconds: Option<f64>,
    },
}

impl FileShape {
    pub fn new(extension: &'static str, len: u64) -> Self {
        Self { extension, len, writable: true, detail: Detail::None }
    }

    pub fn picture(outline: Outline, shared_palette: bool) -> Self {
        let detail = Detail::Picture { outline, shared_palette };
        Self { detail, ..Self::new("png", png_write::stored_len(&outline)) }
    }

    /// Reads none of the samples.
    pub fn sound(sound: &Sound) -> Self {
        let detail = Detail::Sound { form: sound.form, frames: sound.frames().into() };
        Self { detail, ..Self::new("wav", wav_write::wav(sound).len()) }
    }

    pub fn read_only(self) -> Self {
        Self { writable: false, ..self }
    }

    pub fn outline(&self) -> Option<Outline> {
        if let Detail::Picture { outline, .. } = self.detail { Some(outline) } else { None }
    }

    pub fn uses_shared_palette(&self) -> bool {
        matches!(self.detail, Detail::Picture { shared_palette: true, .. })
    }
}
