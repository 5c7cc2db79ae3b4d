//! `info.json`.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{MovieView, Piece};
use crate::blob::Blob;
use crate::error::Result;
use crate::media::Notes;
use crate::media::json::{self, Int};
use crate::smacker::{Header, Movie, Rows, TRACKS};

#[derive(Deserialize)]
struct Saved {
    rows: Rows,
    /// It may be null, but not missing.
    #[serde(deserialize_with = "Option::deserialize")]
    frame_duration_us: Option<Int<10, 21_474_836_470>>,
    #[serde(flatten)]
    fixed: Map<String, Value>,
}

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
    fn info(&self, header: &Header) -> Info {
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
            audio: (0..TRACKS).filter_map(audio).collect(),
        }
    }

    pub(super) fn info_file(&self) -> Blob {
        json::render(&self.info(self.header())).into()
    }

    /// Changes `header`, and returns whether it had to.
    pub(super) fn edit_info(
        &self,
        file: &Blob,
        header: &mut Header,
        original: Option<&Movie>,
        notes: &mut Notes,
    ) -> Result<bool> {
        let saved: Saved = json::parse(file)?;
        let (before, duration) = (header.clone(), saved.frame_duration_us.map(|us| us.0 as u64));
        header.set_rows(saved.rows);
        header.set_frame_duration_us(duration);
        if let Some(stored) = header.frame_duration_us().filter(|&stored| Some(stored) != duration)
        {
            notes.warn(format!(
                "frame_duration_us became {stored}, since the format counts in tens"
            ));
        }

        // The fields that follow from others may be as they were, are or will be.
        let headers =
            [self.header(), header].into_iter().chain(original.map(|movie| &movie.header));
        let known: Vec<Value> = headers.map(|header| json!(self.info(header))).collect();
        let derived = ["display_height", "audio"];
        for (field, value) in &saved.fixed {
            let versions = &known[..if derived.contains(&&**field) { known.len() } else { 1 }];
            if !versions.iter().any(|info| info.get(field) == Some(value)) {
                let problem = known[0]
                    .get(field)
                    .map_or("there is no such field".into(), |now| format!("it must stay {now}"));
                return Err(json::field_error(
                    file,
                    &crate::text::plain(field),
                    format_args!("{problem}; only frame_duration_us and rows can be edited"),
                ));
            }
        }
        Ok(*header != before)
    }
}
