//! Shows a sound or a tune that has been taken out of its archive, as a folder of one file.

use std::path::Path;
use std::sync::Arc;

use super::archive::{RESOURCES_DECODED, check_unchanged, condition_of};
use super::naming::sanitize_name;
use super::restoring::ResourceSave;
use crate::blob::{Blob, ReadAt};
use crate::error::{Error, Result};
use crate::media::file_info::FileInfo;
use crate::media::picture::Palette;
use crate::media::{Asset, Warnings};
use crate::mohawk::{Codec, Inspection, RAW, SaveContext, codec_for_loose};
use crate::tree::ViewContext;
use crate::tree::cache::CacheMap;
use crate::tree::edit::{Cause, ChangeKind, Plan, PlanRequest, Save, Stale, Target};
use crate::tree::format::{Format, FormatInfo};
use crate::tree::node::{Node, NodeId, NodeRef};
use crate::tree::verify::{Finding, Verification};
use crate::tree::view::{Editable, ReadPurpose, View};

const THE_FILE: NodeId = NodeId { kind: 1, numbers: [0; 3] };
/// The file that `extract --raw` writes, which only an import takes.
const STORED_BYTES: NodeId = NodeId { kind: 2, numbers: [0; 3] };

pub struct LooseFormat;

impl Format for LooseFormat {
    fn info(&self) -> &'static FormatInfo {
        const INFO: FormatInfo = FormatInfo {
            extensions: &["wav", "mid", "midi", "bin"],
            ..FormatInfo::named("loose Mohawk resource")
        };
        &INFO
    }

    fn probe(&self, file: &Blob) -> Result<bool> {
        Ok(codec_for_loose(&file.read(0, 12)?).is_some())
    }

    fn open(&self, file: Blob, context: &ViewContext) -> Result<Arc<dyn View>> {
        Ok(Arc::new(LooseView::new(file, context)?))
    }
}

struct LooseView {
    stored: Blob,
    context: ViewContext,
    codec: &'static dyn Codec,
    file: NodeRef,
    info: FileInfo,
    decoded: CacheMap<(), Asset>,
}

impl LooseView {
    fn new(stored: Blob, context: &ViewContext) -> Result<Self> {
        let neither = || Error::damaged("it is neither a Mohawk sound nor a Mohawk tune");
        let codec = codec_for_loose(&stored.read(0, 12)?).ok_or_else(neither)?;
        let codec = if context.options().raw { RAW } else { codec };
        let Inspection::File(info) = codec.inspect(&stored)? else { return Err(neither()) };
        let stem = context.file_name().file_stem().unwrap_or_default();
        let name = format!("{}.{}", sanitize_name(stem.as_encoded_bytes()), info.extension);
        let file = NodeRef::new(THE_FILE, name);
        let decoded = context.source().cache().map();
        Ok(Self { stored, context: context.clone(), codec, file, info, decoded })
    }

    fn plan_saves(&self, saves: &[Save], original: Option<&Blob>) -> Result<Plan> {
        let mut plan = Plan::default();
        let mut stored = self.stored.clone();
        if let Some(save) = saves.last() {
            plan.convert(&save.target, |warnings| {
                stored = self.encode(save, original, warnings)?;
                Ok(!stored.same_as(&self.stored)?)
            });
        }
        if plan.needs_content() {
            plan.content = Some(Box::new(stored));
        }
        Ok(plan)
    }

    /// Returns the bytes to store for a saved file.
    fn encode(
        &self,
        save: &Save,
        original: Option<&Blob>,
        warnings: &mut Warnings,
    ) -> Result<Blob> {
        let saved = &save.content;
        let is_raw = save.target.id == STORED_BYTES;
        if !self.info.writable && !is_raw {
            check_unchanged(&self.read(THE_FILE, ReadPurpose::Extract)?, saved)?;
            return Ok(self.stored.clone());
        }
        let old = Some(&self.stored);
        let shared = &Palette::default().into();
        let codec = if is_raw { RAW } else { self.codec };
        let save = ResourceSave { codec, saved, current: old, original };
        let stored = save.encode(&mut SaveContext::new(old, shared, warnings))?;
        // Stored bytes are saved unchecked, but this file must still open afterwards.
        Self::new(stored.clone(), &self.context).map_err(Error::in_saved_file)?;
        Ok(stored)
    }
}

impl View for LooseView {
    fn lookup(&self, _: NodeId, name: &str) -> Result<Option<Node>> {
        Ok((name == self.file.path).then(|| Node::file(THE_FILE, self.info.clone())))
    }

    fn list(&self, _: NodeId) -> Result<Vec<String>> {
        Ok(vec![self.file.path.clone()])
    }

    fn read(&self, _: NodeId, _: ReadPurpose) -> Result<Asset> {
        let asset = self.decoded.get_or_load((), || {
            self.context.source().count(RESOURCES_DECODED);
            let asset = self.codec.decode(&self.stored, &Palette::default())?;
            let is_worth_keeping = asset.served().is_in_memory();
            Ok((asset, is_worth_keeping.then_some(self.info.len)))
        })?;
        Ok(Asset::clone(&asset))
    }

    fn verify(&self) -> Verification {
        let finding = Finding {
            heading: self.info.extension.into(),
            path: self.context.path_of(&self.file.path),
            condition: condition_of(self.codec.reproduce(&self.stored)),
        };
        Verification { findings: vec![finding], trials: Vec::new() }
    }

    fn editable(&self) -> Option<&dyn Editable> {
        Some(self)
    }
}

impl Editable for LooseView {
    fn target(&self, path: &str) -> Result<Option<Target>> {
        if path == self.file.path {
            return Ok(Some(Target::new(THE_FILE)));
        }
        if Path::new(path) == Path::new(&self.file.path).with_extension("bin") {
            return Ok(Some(Target::import_only(STORED_BYTES)));
        }
        Ok(None)
    }

    fn suggestion(&self, _: &str) -> Result<Option<String>> {
        Ok(Some(self.file.path.clone()))
    }

    fn plan(&self, request: PlanRequest) -> Result<Plan> {
        match request {
            PlanRequest::Save { saves, original } => self.plan_saves(saves, original),
            PlanRequest::Check { save, original } => {
                self.plan_saves(std::slice::from_ref(save), original)
            }
            PlanRequest::Remove { .. } => {
                Err(Error::invalid("it is all that this file holds, so delete the file instead"))
            }
            PlanRequest::Restore { original, .. } => {
                if original.same_as(&self.stored)? {
                    return Ok(Plan::default());
                }
                Ok(Plan::writing(vec![self.file.clone()], original.clone()))
            }
        }
    }

    fn identifying_bytes(&self, _: NodeId) -> Result<Blob> {
        Ok(self.stored.clone())
    }

    fn diff(&self, original: &Blob) -> Result<Vec<(NodeRef, ChangeKind)>> {
        if original.same_as(&self.stored)? {
            return Ok(Vec::new());
        }
        Ok(vec![(self.file.clone(), ChangeKind::Changed)])
    }

    fn reopen(&self, file: Blob, _: Cause) -> Result<(Arc<dyn View>, Stale)> {
        Ok((Arc::new(Self::new(file, &self.context)?), Stale::Everything))
    }
}
