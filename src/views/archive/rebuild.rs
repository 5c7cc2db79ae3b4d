//! Puts an archive together from its layout and its files.
//!
//! The unedited resources go to their recorded places. An edited one leaves zeros there, and then
//! goes through the rewriter as a saved file does, so the result is what `import` would give.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use serde::Deserialize;

use super::layout::{ArchiveRecord, Origin, PartRecord};
use super::node::Address;
use super::resources::{RAW_EXTENSION, Resources};
use crate::blob::Blob;
use crate::error::{Error, Result, ensure};
use crate::media::picture::Palette;
use crate::mohawk::{
    Archive, Blueprint, Builder, Built, Change, Key, RecordedPalette, codec_for, holds_banks,
    patched, usual_directory,
};
use crate::parallel;
use crate::store::Spool;
use crate::text::escaped;
use crate::tree::ViewContext;
use crate::tree::rebuild::{ExtractedFiles, Layout, Rebuilt};

pub fn empty_archive() -> Blob {
    Archive::empty().rewritten(&[]).expect("an empty archive has no flaws").bytes().clone()
}

/// A resource that is encoded from its files.
struct Job<'a> {
    key: Key,
    /// Its place among the archive's parts.
    part: usize,
    blueprint: &'a Blueprint,
    palette: Option<&'a RecordedPalette>,
}

/// The archive so far.
#[derive(Default)]
struct Assembly {
    parts: Vec<Blob>,
    changes: Vec<Change>,
    errors: Vec<(String, Error)>,
}

impl Assembly {
    fn file(&self) -> Result<Blob> {
        let unedited = Blob::join(self.parts.iter().cloned());
        if self.changes.is_empty() {
            return Ok(unedited);
        }
        let rewritten = Archive::read(unedited)?.rewritten(&self.changes)?;
        rewritten.check(rewritten.bytes())?;
        Ok(rewritten.bytes().clone())
    }
}

pub fn rebuild(
    layout: &Layout,
    files: &mut ExtractedFiles,
    context: &ViewContext,
) -> Result<Rebuilt> {
    let record = ArchiveRecord::deserialize(layout).map_err(|error| {
        Error::invalid(format_args!("its record is damaged: {}", escaped(error.to_string())))
    })?;
    let (mut assembly, jobs) = lay_out(&record, files)?;
    let has_header = Archive::has_signature(&assembly.file()?.read(0, 12)?);
    ensure!(
        has_header,
        invalid,
        "its record is damaged: it does not start with an archive's header"
    );

    // Pictures come last, since they need the palettes.
    let (pictures, others): (Vec<_>, Vec<_>) =
        jobs.into_iter().partition(|job| holds_banks(job.key.tag));
    let spool = Mutex::new(Spool::on(context.shared().state_dir()));
    for jobs in [others, pictures] {
        let resources = Resources::open(assembly.file()?, context)?;
        let found: Vec<_> = jobs.iter().map(|job| take_files(&resources, job, files)).collect();
        // The largest go first, so that no core is left alone with one at the end.
        let mut order = Vec::from_iter(0..jobs.len());
        order.sort_by_key(|&n| std::cmp::Reverse(assembly.parts[jobs[n].part].len()));
        let results = parallel::map(jobs.len(), |place| {
            let (job, files) = (&jobs[order[place]], found[order[place]].as_ref());
            let Some(built) = build(&resources, job, files.map_err(Error::clone)?)? else {
                return Ok(None);
            };
            let bytes = built.bytes.bytes()?;
            Ok(Some(Built { bytes: spool.lock().push(&bytes)?, warnings: Vec::new(), ..built }))
        });
        for (n, result) in BTreeMap::from_iter(order.into_iter().zip(results)) {
            let Job { key, part, .. } = jobs[n];
            match result {
                Ok(None) => assembly.changes.push(Change::remove(key)),
                Ok(Some(Built { bytes, is_edited, .. })) => {
                    if is_edited || bytes.len() != assembly.parts[part].len() {
                        assembly.changes.push(Change::put(key, bytes));
                    } else {
                        assembly.parts[part] = bytes;
                    }
                }
                Err(error) => {
                    let path = match found[n].as_deref() {
                        Ok([(path, _)]) => path.clone(),
                        _ => resources.path_stem(key.into()),
                    };
                    assembly.errors.push((path, error));
                }
            }
        }
    }
    if !assembly.errors.is_empty() {
        return Ok(Rebuilt { errors: assembly.errors, ..Rebuilt::default() });
    }
    assembly.file().map(Rebuilt::from)
}

/// Returns the archive with zeros for the resources that are still to be encoded, and lists those.
fn lay_out<'a>(
    ArchiveRecord { parts: records, palettes }: &'a ArchiveRecord,
    files: &ExtractedFiles,
) -> Result<(Assembly, Vec<Job<'a>>)> {
    let is_directory = |record: &&PartRecord| matches!(record, PartRecord::Directory { .. });
    let directories = records.iter().filter(is_directory).count();
    ensure!(directories == 1, invalid, "its record has {directories} directories, not one");

    // The directory's length moves what follows it, and does not itself depend on any offset.
    let (mut assembly, mut jobs, mut directory) = (Assembly::default(), Vec::new(), Vec::new());
    let mut stored = BTreeMap::new();
    for _ in 0..2 {
        let (mut placements, mut offset, mut directory_part) = (Vec::new(), 0, None);
        assembly.parts.clear();
        jobs.clear();
        for (part, record) in records.iter().enumerate() {
            let mut stored_file = |name: &'a String| -> Result<Blob> {
                if !stored.contains_key(name) {
                    stored.insert(name, files.stored(name)?);
                }
                Ok(stored[name].clone())
            };
            let bytes = match record {
                PartRecord::Bytes { hex } => hex.0.clone().into(),
                PartRecord::Stored { file } => stored_file(file)?,
                PartRecord::Directory { junk } => {
                    directory_part = Some((part, junk));
                    patched(directory.clone().into(), junk)
                }
                PartRecord::Resource(resource) => {
                    let placement = resource.placement(offset)?;
                    let key = placement.key;
                    placements.push(placement);
                    match &resource.origin {
                        Origin::Stored(file) => stored_file(file)?,
                        Origin::Encoded(blueprint) => {
                            let palette = resource.palette.and_then(|place| palettes.get(place));
                            ensure!(
                                palette.is_some() == blueprint.needs_palette(),
                                invalid,
                                "its record has a wrong palette for {key}"
                            );
                            jobs.push(Job { key, part, blueprint, palette });
                            Blob::repeating(0, resource.size.into())
                        }
                    }
                }
            };
            offset += bytes.len();
            ensure!(offset <= 1 << 32, too_large, "its record describes more than 4 GiB");
            assembly.parts.push(bytes);
        }
        directory = usual_directory(&placements);
        if let Some((part, junk)) = directory_part {
            assembly.parts[part] = patched(directory.clone().into(), junk);
        }
    }
    Ok((assembly, jobs))
}

/// Takes a resource's files. There are none if it has been deleted. Images that have been added to
/// a bank are left, to be saved as any new file is.
fn take_files(
    resources: &Resources,
    Job { key, blueprint, .. }: &Job,
    files: &mut ExtractedFiles,
) -> Result<Vec<(String, Blob)>> {
    let (mut taken, mut last_found) = (Vec::new(), 0);
    let mut first_missing = None;
    for index in 0..blueprint.file_count() {
        let address = Address { key: *key, image: blueprint.is_bank().then_some(index) };
        let stem = resources.path_stem(address);
        // A tune can stand where a sound is expected.
        let converted = [codec_for(key.tag).extension(), "mid"];
        let extensions = if blueprint.is_raw(index) { &[RAW_EXTENSION][..] } else { &converted };
        let mut paths = extensions.iter().map(|extension| format!("{stem}.{extension}"));
        match paths.find_map(|path| files.visible.remove_entry(&path)) {
            Some(file) => {
                taken.push(file);
                last_found = index + 1;
            }
            None => first_missing = first_missing.or(Some(index + 1)),
        }
    }
    if let Some(number) = first_missing {
        ensure!(
            number > last_found,
            invalid,
            "image {number} is missing; scripts count a bank's images, so only its last can go"
        );
    }
    Ok(taken)
}

/// Encodes a resource and gives its warnings. Returns `None` if it has no files.
fn build(resources: &Resources, job: &Job, files: &[(String, Blob)]) -> Result<Option<Built>> {
    if files.is_empty() {
        return Ok(None);
    }
    let (mut palette, mut recorded_palette) = (Palette::default(), Palette::default());
    if let Some(recorded) = job.palette {
        palette = resources.palettes()?.palette_for(job.key.id);
        recorded_palette = recorded.to_palette()?;
    }
    let codec = resources.with_encoding(codec_for(job.key.tag));
    let contents: Vec<Blob> = files.iter().map(|(_, content)| content.clone()).collect();
    let built = Builder {
        codec: &*codec,
        palette: &palette,
        recorded_palette: &recorded_palette,
        files: &contents,
    }
    .build(job.blueprint)?;
    for (file, warning) in &built.warnings {
        resources.context().warn(&files[*file].0, warning.kind, warning.message());
    }
    Ok(Some(built))
}
