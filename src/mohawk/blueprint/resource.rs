//! Rebuilds one resource from its file, or a bank from its images' files.

use serde::{Deserialize, Serialize};

use super::patch::{Hex, Patch, patched};
use super::picture::PictureBlueprint;
use crate::blob::Blob;
use crate::error::{ErrorContext, ParseResult, Result, ensure};
use crate::media::Warnings;
use crate::media::picture::Palette;
use crate::mohawk::codec::{Codec, SaveContext, Template};
use crate::mohawk::picture::bank::{Bank, BankFields};
use crate::warning::Note;

/// Holds what a resource's files do not say.
#[derive(Clone, Serialize, Deserialize)]
pub struct Blueprint {
    #[serde(flatten)]
    form: Form,
    /// This turns what our encoder makes of the unedited files into the stored bytes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    junk: Option<Patch>,
}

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

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Image {
    Picture(PictureBlueprint),
    /// The image is shown as its stored bytes.
    Bytes {
        digest: String,
    },
}

/// A resource that has been built from its files.
pub struct Built {
    pub bytes: Blob,
    pub is_edited: bool,
    /// Each warning comes with the place of its file among the resource's files.
    pub warnings: Vec<(usize, Note)>,
}

/// Converts the files of one resource. A bank's files are its images, in order.
pub struct Builder<'a> {
    pub codec: &'a dyn Codec,
    pub palette: &'a Palette,
    /// The palette that the files were extracted in.
    pub recorded_palette: &'a Palette,
    pub files: &'a [Blob],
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

impl Builder<'_> {
    /// Returns a blueprint that has been seen to give `stored` from the files, if there is one.
    pub fn describe(&self, stored: &Blob, bank: Option<&Bank>) -> Result<Option<Blueprint>> {
        let attempt = || -> Result<Option<Blueprint>> {
            let Some(form) = self.form_of(stored, bank)? else { return Ok(None) };
            let mut blueprint = Blueprint { form, junk: None };
            let ours = self.build(&blueprint)?;
            if !ours.bytes.same_as(stored)? {
                blueprint.junk = Patch::between(&ours.bytes.bytes()?, &stored.bytes()?);
            }
            let is_copy = blueprint.junk.as_ref().is_some_and(Patch::is_mostly_a_copy);
            Ok(if ours.is_edited || is_copy { None } else { Some(blueprint) })
        };
        Ok(attempt().ok_unless_system()?.flatten())
    }

    fn form_of(&self, stored: &Blob, bank: Option<&Bank>) -> Result<Option<Form>> {
        if let Some(bank) = bank {
            let (palette, mut images) = (self.palette.clone().with_transparency(), Vec::new());
            for (image, file) in bank.images.iter().zip(self.files) {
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
        if self.files[0].same_as(stored)? && self.codec.extension() == "bin" {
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
        let ours = self.encode(&template, &padding, &mut Warnings::default())?;
        Ok(Some(Form::File { template, padding, digest: ours.short_digest()? }))
    }

    pub fn build(&self, blueprint: &Blueprint) -> Result<Built> {
        ensure!(!self.files.is_empty(), invalid, "it has no file");
        let mut warnings = Warnings::default();
        let (bytes, is_edited) = match &blueprint.form {
            Form::Bank { fields, images } => {
                return Ok(with_junk(self.build_bank(fields, images)?, blueprint));
            }
            Form::Picture(picture) => picture.build(
                &self.files[0],
                [self.palette, self.recorded_palette],
                &mut warnings,
            )?,
            Form::Bytes { digest } => compared(self.files[0].clone(), digest)?,
            Form::File { template, padding, digest } => {
                compared(self.encode(template, padding, &mut warnings)?, digest)?
            }
        };
        let mut built = Built { bytes, is_edited, warnings: Vec::new() };
        if is_edited {
            built.warnings.extend(warnings.notes.into_iter().map(|message| (0, message)));
        }
        Ok(with_junk(built, blueprint))
    }

    fn encode(
        &self,
        template: &Option<Patch>,
        padding: &Hex,
        warnings: &mut Warnings,
    ) -> Result<Blob> {
        let old = template.as_ref().map(|template| template.apply(Blob::default()));
        let shared = &self.palette.clone().into();
        let mut context = SaveContext { old: old.as_ref(), peers: &[], shared, warnings };
        let stored = self.codec.encode(&self.files[0], &mut context)?;
        Ok(Blob::join([stored, padding.0.clone().into()]))
    }

    fn build_bank(&self, fields: &BankFields, images: &[Image]) -> Result<Built> {
        let mut bank = Bank::empty(fields)?;
        let palettes =
            [self.palette, self.recorded_palette].map(|it| it.clone().with_transparency());
        let (mut is_edited, mut all_warnings) = (self.files.len() != images.len(), Vec::new());
        for (index, (image, file)) in images.iter().zip(self.files).enumerate() {
            let mut warnings = Warnings::default();
            let built = match image {
                Image::Picture(picture) => picture.build(file, palettes.each_ref(), &mut warnings),
                Image::Bytes { digest } => compared(file.clone(), digest),
            };
            let (bytes, is_image_edited) = built.within(format_args!("image {}", index + 1))?;
            if is_image_edited {
                bank.set(index, bytes)?;
                all_warnings.extend(warnings.notes.into_iter().map(|message| (index, message)));
                is_edited = true;
            } else {
                bank.images.push(bytes);
            }
        }
        let bytes = bank.to_stored()?;
        if is_edited {
            bank.check_stored(&bytes)?;
        }
        Ok(Built { bytes, is_edited, warnings: all_warnings })
    }
}

/// Returns the bytes, and whether they have another digest than the recorded one.
fn compared(bytes: Blob, digest: &str) -> Result<(Blob, bool)> {
    let is_edited = bytes.short_digest()? != digest;
    Ok((bytes, is_edited))
}

/// Adds the junk bytes to an unedited resource. In an edited one they could land on the edit.
fn with_junk(built: Built, blueprint: &Blueprint) -> Built {
    if built.is_edited {
        return built;
    }
    Built { bytes: patched(built.bytes, &blueprint.junk), ..built }
}
