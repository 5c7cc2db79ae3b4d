//! Converts records to and from JSON files.

use std::marker::PhantomData;

use super::reference::FieldReferences;
use super::text::TextEncoder;
use super::{Record, checked, hazard, read, to_bytes};
use crate::blob::Blob;
use crate::error::{Error, ParseResult, Result, ensure};
use crate::limits;
use crate::media::file_info::FileInfo;
use crate::media::picture::Palette;
use crate::media::{Asset, TextEncoding, Warnings, json};
use crate::mohawk::codec::{Codec, Inspection, SaveContext, Template};
use crate::mohawk::round_trip::RoundTrip;

/// Converts records of type `R` to and from JSON files.
pub struct Json<R> {
    encoding: TextEncoding,
    record: PhantomData<fn() -> R>,
}

impl<R: Record> Json<R> {
    pub const CODEC: Self = Self { encoding: TextEncoding::MAC_ROMAN, record: PhantomData };

    /// Reads a record with its strings decoded, and also returns its padding.
    fn read(&self, stored: &Blob) -> Result<(R, Blob)> {
        let (mut record, padding) = read::<R>(stored)?;
        for text in record.texts() {
            text.decode(self.encoding);
        }
        Ok((record, padding))
    }

    /// Returns the JSON file that shows a stored record.
    fn text(&self, stored: &Blob) -> Result<Blob> {
        let text = json::render(&self.read(stored)?.0);
        limits::check_bytes("its JSON", text.len() as u64, limits::SAVED_TEXT_BYTES)?;
        Ok(text.into())
    }

    /// Parses a saved file, and encodes its strings.
    fn parse(&self, saved: &Blob, old: Option<&mut R>) -> Result<R> {
        let mut record: R = json::parse(saved)?;
        let old_texts = old.map(R::texts).unwrap_or_default();
        let encoder =
            TextEncoder::new(self.encoding, old_texts.iter().map(|text| &**text).collect());
        for (index, text) in record.texts().into_iter().enumerate() {
            text.bytes = encoder.encode(index, &text.shown).map_err(|problem| {
                let field = format!("{}[{index}]", R::TEXT_FIELD);
                json::string_error(saved, &field, &text.shown, problem)
            })?;
        }
        Ok(record)
    }

    /// Converts a saved file to stored bytes, which keep the padding of the `old` ones.
    fn store(&self, saved: &Blob, old: Option<&Blob>, warnings: &mut Warnings) -> Result<Blob> {
        let (mut old, padding) = match old {
            Some(old) => {
                let (record, padding) = self.read(old)?;
                (Some(record), padding)
            }
            None => (None, Blob::default()),
        };
        let mut record = self.parse(saved, old.as_mut())?;
        let mut old_hazards = Vec::new();
        if let Some(old) = &old {
            record.update_derived(old);
            old_hazards = old.hazards();
        }
        let record = checked(record, saved)?;
        hazard::report_new(&record.hazards(), &old_hazards, warnings)?;

        let mut bytes = to_bytes(&record);
        padding.write_to(&mut bytes)?;
        let stored = bytes.into();
        let (_, padding_read) = read::<R>(&stored)
            .map_err(|error| error.in_saved_file().within("it would not read back"))?;
        ensure!(
            padding_read.len() == padding.len(),
            invalid,
            "the padding after this record would be read as part of it; remove the resource with \
             `relicfs rm`, and save it as a new one"
        );
        Ok(stored)
    }
}

impl<R: Record + 'static> Codec for Json<R> {
    fn extension(&self) -> &'static str {
        "json"
    }

    fn inspect(&self, stored: &Blob) -> Result<Inspection> {
        match self.text(stored) {
            Ok(text) => Ok(Inspection::File(FileInfo::new("json", text.len()))),
            // No real record of these types has been seen, and other games may use their tags.
            Err(error) if R::WAS_SHOWN_AS_BIN && !error.is_system() => Err(Error::unsupported(
                format_args!("it does not have the layout that is known: {error}"),
            )),
            Err(error) => Err(error),
        }
    }

    fn decode(&self, stored: &Blob, _: &Palette) -> Result<Asset> {
        self.text(stored).map(Asset::File)
    }

    fn encode(&self, saved: &Blob, saving: &mut SaveContext) -> Result<Blob> {
        match saving.old {
            // Unchanged JSON is not parsed, because stored values may be outside the ranges that a
            // save must keep to.
            Some(old) if self.text(old)?.same_as(saved)? => Ok(old.clone()),
            old => self.store(saved, old, saving.warnings),
        }
    }

    fn reproduce(&self, stored: &Blob) -> Result<RoundTrip> {
        let ours = self.store(&self.text(stored)?, Some(stored), &mut Warnings::default())?;
        RoundTrip::of(&ours, stored)
    }

    fn keeps_bin_path(&self) -> bool {
        R::WAS_SHOWN_AS_BIN
    }

    fn has_references(&self) -> bool {
        R::HAS_REFERENCES
    }

    fn references(&self, stored: &Blob) -> Result<FieldReferences> {
        let mut references = FieldReferences::default();
        if let Some((record, _)) = read::<R>(stored).ok_unless_system()? {
            record.add_references(&mut references);
        }
        Ok(references)
    }

    fn template(&self, stored: &Blob) -> Result<Template> {
        if R::NEEDS_OLD_VERSION {
            return Ok(Template::None);
        }
        Ok(Template::Padding(read::<R>(stored)?.1))
    }

    fn with_encoding(&self, encoding: TextEncoding) -> Option<Box<dyn Codec>> {
        Some(Box::new(Self { encoding, record: PhantomData }))
    }
}
