//! `info.json`.

use serde::Serialize;

use super::{MovieView, Piece};
use crate::blob::Blob;
use crate::media::json;
use crate::smacker::Rows;

#[derive(Serialize)]
struct Info {
    version: u8,
    width: usize,
    height: usize,
    display_height: usize,
    rows: Rows,
    frames: usize,
    frame_duration_us: Option<u64>,
    audio: Vec<Audio>,
}

#[derive(Serialize)]
struct Audio {
    track: usize,
    file: String,
    rate: u32,
    bits: u16,
    channels: u16,
}

impl MovieView {
    fn info(&self) -> Info {
        let header = self.header();
        let audio = |track| {
            let form = header.track(track)?.form;
            let file = self.path(Piece::Track(track));
            Some(Audio { track, file, rate: form.rate, bits: form.bits, channels: form.channels })
        };
        Info {
            version: header.version,
            width: header.width,
            height: header.height,
            display_height: header.display_height(),
            rows: header.rows(),
            frames: self.movie.frames(),
            frame_duration_us: header.frame_duration_us(),
            audio: self.tracks().filter_map(audio).collect(),
        }
    }

    pub(super) fn info_file(&self) -> Blob {
        json::render(&self.info()).into()
    }
}
