//! Recognises a save that brings a resource back to its original content.
//!
//! Encoding that content again rarely gives the original's bytes, so the resource would stay in
//! `diff`, and in every mod that is made from the game.

use crate::blob::Blob;
use crate::error::{ParseResult, Result};
use crate::media::matching::MatchTarget;
use crate::media::{Asset, Warnings};
use crate::mohawk::{Codec, SaveContext};

/// One saved file, with the versions of the resource that it replaces.
pub struct ResourceSave<'a> {
    pub codec: &'a dyn Codec,
    pub saved: &'a Blob,
    /// The bytes that are stored now, or `None` if there is no such resource.
    pub current: Option<&'a Blob>,
    /// The bytes from before the first edit, or `None` if those are not known.
    pub original: Option<&'a Blob>,
}

impl ResourceSave<'_> {
    /// Converts the file to the bytes to store. They are the original's if it has that content.
    pub fn encode(&self, context: &mut SaveContext) -> Result<Blob> {
        let converted = self.codec.encode(self.saved, context);
        let Some(original) = self.original else { return converted };
        let is_unedited = match context.old {
            Some(old) => old.same_as(original)?,
            None => false,
        };
        if is_unedited || self.codec.has_hidden_fields() {
            return converted;
        }
        // An original that does not decode has no content to compare with.
        let shared = context.shared;
        let Some(shown) = self.codec.decode(original, &shared.palette).ok_unless_system()? else {
            return converted;
        };

        if let Ok(converted) = &converted
            && let Some(current) = self.current
            && converted.same_as(current)?
        {
            // A save that changes nothing stays so, with one exception. A WAV without a loop keeps
            // the current loop, but the original's own WAV is meant to take it away.
            let is_originals = matches!(shown, Asset::File(_)) && shown.is_same_as(self.saved)?;
            if !is_originals || self.decodes_to(current, &shown, shared)? {
                return Ok(current.clone());
            }
        }
        if self.is_no_edit_to(original, &shown, shared).ok_unless_system()? == Some(true) {
            // Nothing is converted after all, so the conversion's warnings and errors do not hold.
            context.warnings.notes.clear();
            return Ok(original.clone());
        }
        let converted = converted?;
        if self.decodes_to(&converted, &shown, shared)? {
            return Ok(original.clone());
        }
        Ok(converted)
    }

    /// Returns whether saving the file over the original would change nothing, and lose nothing.
    /// The conversion over the current version cannot show that: it may lose something, as ADPCM
    /// does, or keep part of an earlier edit, such as a palette.
    fn is_no_edit_to(&self, original: &Blob, shown: &Asset, shared: &MatchTarget) -> Result<bool> {
        // This spares an edited picture from being packed a second time.
        if matches!(shown, Asset::Picture(_)) && !shown.is_same_as(self.saved)? {
            return Ok(false);
        }
        let warnings = &mut Warnings::default();
        let mut context = SaveContext::new(Some(original), shared, warnings);
        let stored = self.codec.encode(self.saved, &mut context)?;
        Ok(warnings.notes.is_empty() && stored.same_as(original)?)
    }

    fn decodes_to(&self, stored: &Blob, expected: &Asset, shared: &MatchTarget) -> Result<bool> {
        match (self.codec.decode(stored, &shared.palette).ok_unless_system()?, expected) {
            (Some(Asset::Picture(found)), Asset::Picture(expected)) => Ok(found == *expected),
            (Some(found), _) => found.served().same_as(&expected.served()),
            (None, _) => Ok(false),
        }
    }
}
