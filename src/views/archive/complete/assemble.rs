//! Puts an archive together from its blueprint and its files.
//!
//! The unedited resources go to their recorded places. An edited or a deleted one gets a stand-in,
//! which the caller then saves over or removes, as `import` and `rm` would.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;

use super::record::{ArchiveRecord, PartRecord, ResourceContent, ResourceRecord};
use super::stand_ins::StandIns;
use crate::blob::Blob;
use crate::error::{Error, Result, ensure};
use crate::media::picture::Palette;
use crate::mohawk::{
    Archive, Blueprint, BuiltResource, Change, Key, Palettes, RAW_EXTENSION, RecordedPalette,
    ResourceBuilder, codec_for, patched, usual_directory,
};
use crate::parallel;
use crate::store::Spool;
use crate::text::escaped;
use crate::tree::ViewContext;
use crate::tree::blueprint::{ContainerBlueprint, ExtractedFiles};
use crate::views::archive::node::Address;
use crate::views::archive::resources::Resources;

/// Returns an archive with no resources.
pub fn empty_archive() -> Blob {
    Archive::empty().rewritten(&[]).expect("an empty archive has no flaws").bytes().clone()
}

/// A resource that is encoded from its files.
struct Job<'a> {
    key: Key,
    /// Its place among the archive's parts.
    part: usize,
    record: &'a ResourceRecord,
    blueprint: &'a Blueprint,
    palette: Arc<Palette>,
}

/// The archive so far.
#[derive(Default)]
struct Assembly {
    parts: Vec<Blob>,
    changes: Vec<Change>,
    stand_ins: StandIns,
}

impl Assembly {
    /// Puts a resource in its place. If none was built, the zeros there stand in for it.
    fn add(&mut self, job: &Job, built: Option<BuiltResource>) {
        if job.blueprint.needs_palette() {
            self.stand_ins.palettes.insert(job.key.id, job.palette.clone());
        }
        if !built.as_ref().is_some_and(|built| built.is_original) {
            self.stand_ins.resources.insert(job.key, job.record.absent.clone());
            self.stand_ins.old_problems.insert(job.key, job.record.absent.clone());
        }
        let Some(BuiltResource { bytes, is_original, .. }) = built else {
            // A palette must still read as one, so that its removal can name the pictures in it.
            let blank = Palettes::blank(job.key.tag, job.record.size);
            if let Some(blank) = blank {
                self.changes.push(Change::put(job.key, blank));
            }
            return;
        };
        if is_original && bytes.len() == self.parts[job.part].len() {
            self.parts[job.part] = bytes;
        } else {
            self.changes.push(Change::put(job.key, bytes));
        }
    }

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

/// An archive of unedited resources and stand-ins.
pub struct RebuiltArchive {
    pub resources: Resources,
    /// The paths whose files have been deleted.
    pub deleted: Vec<String>,
    pub errors: Vec<(String, Error)>,
}

/// One of a resource's files: its path, and its content unless it has been deleted.
type ResourceFile = (String, Option<Blob>);

/// Puts the archive together, and takes the files that it is made from.
pub fn assemble(
    blueprint: &ContainerBlueprint,
    files: &mut ExtractedFiles,
    context: &ViewContext,
) -> Result<RebuiltArchive> {
    let record = ArchiveRecord::deserialize(blueprint).map_err(|error| {
        Error::invalid(format_args!("its record is damaged: {}", escaped(error.to_string())))
    })?;
    let (mut assembly, jobs) = lay_out(&record, files)?;
    let has_header = Archive::has_signature(&assembly.file()?.read(0, 12)?);
    ensure!(
        has_header,
        invalid,
        "its record is damaged: it does not start with an archive's header"
    );

    let zeroed = Resources::open(assembly.file()?, context)?;
    let found: Vec<_> = jobs.iter().map(|job| take_files(&zeroed, job, files)).collect();
    let results = build_all(&zeroed, &jobs, &found);

    let mut deleted = Vec::new();
    let mut errors = Vec::new();
    for ((job, found), result) in jobs.iter().zip(found).zip(results) {
        let built = match result {
            Ok(built) => built,
            Err(error) => {
                let path = match &found[..] {
                    [(only, _)] => only.clone(),
                    _ => zeroed.path_stem(job.key.into()),
                };
                errors.push((path, error));
                None
            }
        };
        if found.iter().all(|(_, content)| content.is_none()) {
            deleted.push(Address::from(job.key));
        } else {
            let missing = (0..found.len()).filter(|&index| found[index].1.is_none());
            deleted.extend(missing.map(|index| Address::of_image(job.key, index)));
        }
        for &index in built.iter().flat_map(|built| &built.unsaved) {
            if let (path, Some(content)) = found[index].clone() {
                files.visible.insert(path, content);
            }
        }
        assembly.add(job, built);
    }

    assembly.stand_ins.unedited_file = Some(Blob::join(assembly.parts.iter().cloned()));
    let resources = Resources::open(assembly.file()?, context)?.with_stand_ins(assembly.stand_ins);
    let deleted =
        deleted.into_iter().map(|address| resources.path(address)).collect::<Result<_>>()?;
    Ok(RebuiltArchive { resources, deleted, errors })
}

/// Builds the resources on all cores, and returns them in the order of their jobs.
fn build_all(
    resources: &Resources,
    jobs: &[Job],
    files: &[Vec<ResourceFile>],
) -> Vec<Result<Option<BuiltResource>>> {
    let spool = Mutex::new(Spool::on(resources.context().source().state_dir()));
    let build = |job: &Job, files: &[ResourceFile]| {
        let codec = resources.with_encoding(codec_for(job.key.tag));
        let contents: Vec<_> = files.iter().map(|(_, content)| content.clone()).collect();
        let builder = ResourceBuilder { codec: &*codec, palette: &job.palette, files: &contents };
        let Some(built) = builder.build(job.blueprint)? else { return Ok(None) };
        let bytes = spool.lock().push(&built.bytes.bytes()?)?;
        Ok(Some(BuiltResource { bytes, ..built }))
    };
    // The largest go first, so that no core is left alone with one at the end.
    let mut order = Vec::from_iter(0..jobs.len());
    order.sort_by_key(|&n| std::cmp::Reverse(jobs[n].record.size));
    let results =
        parallel::map(jobs.len(), |place| build(&jobs[order[place]], &files[order[place]]));
    BTreeMap::from_iter(order.into_iter().zip(results)).into_values().collect()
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
    let mut assembly = Assembly::default();
    let mut jobs = Vec::new();
    let mut directory = Vec::new();
    let mut stored = BTreeMap::new();
    let palettes = palettes.iter().map(RecordedPalette::to_palette).map(|it| it.map(Arc::new));
    let palettes: Vec<Arc<Palette>> = palettes.collect::<Result<_>>()?;
    for _ in 0..2 {
        let mut placements = Vec::new();
        let mut offset = 0;
        let mut directory_part = None;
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
                    match &resource.content {
                        ResourceContent::Stored(file) => stored_file(file)?,
                        ResourceContent::Encoded(blueprint) => {
                            let palette = resource.palette.and_then(|place| palettes.get(place));
                            ensure!(
                                palette.is_some() == blueprint.needs_palette(),
                                invalid,
                                "its record has a wrong palette for {key}"
                            );
                            let palette = palette.cloned().unwrap_or_default();
                            jobs.push(Job { key, part, record: resource, blueprint, palette });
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

/// Takes a resource's files. Images that have been added to a bank are left, to be saved as any new
/// file is.
fn take_files(
    resources: &Resources,
    Job { key, blueprint, .. }: &Job,
    files: &mut ExtractedFiles,
) -> Vec<ResourceFile> {
    let mut taken = Vec::new();
    for index in 0..blueprint.file_count() {
        let address = Address { key: *key, image: blueprint.is_bank().then_some(index) };
        let stem = resources.path_stem(address);
        // A tune can stand where a sound is expected.
        let converted = [codec_for(key.tag).extension(), "mid"];
        let extensions = if blueprint.is_raw(index) { &[RAW_EXTENSION][..] } else { &converted };
        let mut paths = extensions.iter().map(|extension| format!("{stem}.{extension}"));
        taken.push(match paths.find_map(|path| files.visible.remove_entry(&path)) {
            Some((path, content)) => (path, Some(content)),
            None => (stem, None),
        });
    }
    taken
}
