//! Rebuilds one resource from its file, or a bank from its images' files.

use serde::{Deserialize, Serialize};

use super::patch::{Hex, Patch, patched};
use super::picture::PictureBlueprint;
use super::reproduction::Reproduction;
use crate::blob::Blob;
use crate::error::{ErrorContext, ParseResult, Result};
use crate::media::Warnings;
use crate::media::picture::Palette;
use crate::mohawk::codec::{Codec, RAW_EXTENSION, SaveContext, Template};
use crate::mohawk::picture::bank::{Bank, BankFields};

/// Holds what a resource's files do not say.
#[derive(Clone, Serialize, Deserialize)]
pub struct Blueprint {
    #[serde(flatten)]
    form: Form,
    /// This turns what our encoder makes of the unedited files into the stored bytes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    junk: Option<Patch>,
}

/// Says how a resource is made from its files.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Form {
    /// The file is the stored bytes.
    Bytes {
        digest: String,
    },
    /// The file is saved over `template`, which has the resource's form and no content.
    File {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        template: Option<Patch>,
        #[serde(default, skip_serializing_if = "Hex::is_empty")]
        padding: Hex,
        digest: String,
    },
    Picture(PictureBlueprint),
    Bank {
        #[serde(flatten)]
        fields: BankFields,
        images: Vec<Image>,
    },
}

/// Says how one image of a bank is made from its file.
#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Image {
    Picture(PictureBlueprint),
    /// The image is shown as its stored bytes.
    Bytes {
        digest: String,
    },
}

/// A resource as its files give it back, or a stand-in for it.
pub struct BuiltResource {
    pub bytes: Blob,
    /// Whether these are the bytes that were extracted.
    pub is_original: bool,
    /// The places of the files that may have been edited, and so must be saved over it.
    pub unsaved: Vec<usize>,
}

/// Gives back one resource from its files. A bank's files are its images, in order.
pub struct ResourceBuilder<'a> {
    pub codec: &'a dyn Codec,
    /// The palette that the files were extracted in.
    pub palette: &'a Palette,
    /// A file that has been deleted is `None`.
    pub files: &'a [Option<Blob>],
}

impl Blueprint {
    pub fn is_bank(&self) -> bool {
        matches!(self.form, Form::Bank { .. })
    }

    pub fn needs_palette(&self) -> bool {
        matches!(self.form, Form::Bank { .. } | Form::Picture(_))
    }

    /// Returns how many files the resource had.
    pub fn file_count(&self) -> usize {
        if let Form::Bank { images, .. } = &self.form { images.len() } else { 1 }
    }

    /// Returns whether a file, given by its place, is stored bytes and not a converted form.
    pub fn is_raw(&self, file: usize) -> bool {
        match &self.form {
            Form::Bank { images, .. } => matches!(images.get(file), Some(Image::Bytes { .. })),
            form => matches!(form, Form::Bytes { .. }),
        }
    }
}

impl ResourceBuilder<'_> {
    /// Returns a blueprint that has been seen to give `stored` from the files, if there is one.
    pub fn describe(&self, stored: &Blob, bank: Option<&Bank>) -> Result<Option<Blueprint>> {
        let attempt = || -> Result<Option<Blueprint>> {
            let Some(form) = self.form_of(stored, bank)? else { return Ok(None) };
            let mut blueprint = Blueprint { form, junk: None };
            let Some(ours) = self.build(&blueprint)? else { return Ok(None) };
            if !ours.bytes.same_as(stored)? {
                blueprint.junk = Patch::between(&ours.bytes.bytes()?, &stored.bytes()?);
            }
            let is_copy = blueprint.junk.as_ref().is_some_and(Patch::is_mostly_a_copy);
            Ok(if ours.is_original && !is_copy { Some(blueprint) } else { None })
        };
        Ok(attempt().ok_unless_system()?.flatten())
    }

    /// Works out how the files give `stored`, or returns `None` if they cannot.
    fn form_of(&self, stored: &Blob, bank: Option<&Bank>) -> Result<Option<Form>> {
        if let Some(bank) = bank {
            let palette = self.palette.clone().with_transparency();
            let mut images = Vec::new();
            for (image, file) in bank.images.iter().zip(self.files.iter().flatten()) {
                if file.same_as(image)? {
                    images.push(Image::Bytes { digest: image.short_digest()? });
                } else if let Some(picture) = PictureBlueprint::of(image, &palette)? {
                    images.push(Image::Picture(picture));
                } else {
                    return Ok(None);
                }
            }
            return Ok(Some(Form::Bank { fields: bank.fields(), images }));
        }
        let [Some(file)] = self.files else { return Ok(None) };
        if file.same_as(stored)? && self.codec.extension() == RAW_EXTENSION {
            return Ok(Some(Form::Bytes { digest: stored.short_digest()? }));
        }
        let (template, padding) = match self.codec.template(stored)? {
            Template::None => return Ok(None),
            Template::Picture => {
                return Ok(PictureBlueprint::of(stored, self.palette)?.map(Form::Picture));
            }
            Template::Blank(blank) => (Patch::between(&[], &blank.bytes()?), Hex::default()),
            Template::Padding(padding) => (None, Hex(padding.bytes()?.into_owned())),
        };
        let blank = template.as_ref().map(|template| template.apply(Blob::default()));
        let (ours, warnings) = self.encode(file, blank.as_ref(), &padding)?;
        // A save warns only of what is new, so it needs the stored bytes of a resource with flaws.
        if !warnings.notes.is_empty() {
            return Ok(None);
        }
        Ok(Some(Form::File { template, padding, digest: ours.short_digest()? }))
    }

    /// Returns the resource, or `None` if its file is gone and the blueprint has no stand-in for
    /// it.
    pub fn build(&self, blueprint: &Blueprint) -> Result<Option<BuiltResource>> {
        let file = self.files.first().and_then(Option::as_ref);
        let mut built = match (&blueprint.form, file) {
            (Form::Bank { fields, images }, _) => self.build_bank(fields, images)?,
            (Form::Picture(picture), _) => picture.reproduce(file, self.palette)?.into(),
            (Form::Bytes { digest }, Some(file)) => {
                Reproduction::compared(file.clone(), digest)?.into()
            }
            (Form::File { template: Some(template), padding, digest }, _) => {
                let blank = template.apply(Blob::default());
                self.reproduce_over(blank, file, padding, digest)?.into()
            }
            // A record has no blank form, so its new content stands in for the old.
            (Form::File { template: None, padding, digest }, Some(file)) => {
                Reproduction::compared(self.encode(file, None, padding)?.0, digest)?.into()
            }
            (Form::Bytes { .. } | Form::File { .. }, None) => return Ok(None),
        };
        // In a stand-in, the junk bytes could land on anything.
        if built.is_original {
            built.bytes = patched(built.bytes, &blueprint.junk);
        }
        Ok(Some(built))
    }

    /// Gives back a resource by saving its file over a blank, which stands in if that gives
    /// another.
    fn reproduce_over(
        &self,
        blank: Blob,
        file: Option<&Blob>,
        padding: &Hex,
        digest: &str,
    ) -> Result<Reproduction> {
        if let Some(file) = file
            && let Some((ours, warnings)) =
                self.encode(file, Some(&blank), padding).ok_unless_system()?
            && ours.short_digest()? == digest
        {
            let is_as_extracted = warnings.notes.is_empty();
            return Ok(Reproduction { bytes: ours, is_original: true, is_as_extracted });
        }
        Ok(Reproduction::stand_in(blank))
    }

    /// Saves a file over `old`, and puts the padding after the result.
    fn encode(&self, file: &Blob, old: Option<&Blob>, padding: &Hex) -> Result<(Blob, Warnings)> {
        let mut warnings = Warnings::default();
        let shared = &self.palette.clone().into();
        let mut context = SaveContext::new(old, shared, &mut warnings);
        let stored = self.codec.encode(file, &mut context)?;
        Ok((Blob::join([stored, padding.0.clone().into()]), warnings))
    }

    fn build_bank(&self, fields: &BankFields, images: &[Image]) -> Result<BuiltResource> {
        let mut bank = Bank::empty(fields)?;
        let palette = self.palette.clone().with_transparency();
        let mut is_original = true;
        let mut unsaved = Vec::new();
        for (index, (image, file)) in images.iter().zip(self.files).enumerate() {
            let reproduction = match (image, file) {
                (Image::Picture(picture), _) => picture.reproduce(file.as_ref(), &palette),
                (Image::Bytes { digest }, Some(file)) => {
                    Reproduction::compared(file.clone(), digest)
                }
                (Image::Bytes { .. }, None) => Ok(Reproduction::stand_in(vec![0; 8].into())),
            };
            let reproduction = reproduction.within(format_args!("image {}", index + 1))?;
            if !reproduction.is_as_extracted {
                unsaved.push(index);
            }
            if reproduction.is_original {
                bank.images.push(reproduction.bytes);
            } else {
                bank.set(index, reproduction.bytes)?;
                is_original = false;
            }
        }
        let bytes = bank.to_stored()?;
        if !is_original {
            bank.check_stored(&bytes)?;
        }
        Ok(BuiltResource { bytes, is_original, unsaved })
    }
}

impl From<Reproduction> for BuiltResource {
    fn from(Reproduction { bytes, is_original, is_as_extracted }: Reproduction) -> Self {
        let unsaved = if is_as_extracted { Vec::new() } else { vec![0] };
        Self { bytes, is_original, unsaved }
    }
}
