//! Shows a sound or a tune that has been taken out of its archive, as a folder of one file.

use std::path::Path;
use std::sync::Arc;

use super::archive::{RESOURCES_DECODED, check_unchanged, outcome_of};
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
use crate::tree::edit::{Cause, ChangeKind, Plan, Save, Stale, Target};
use crate::tree::node::{Node, NodeId, NodeRef};
use crate::tree::verify::Verdict;
use crate::tree::view::{Editable, Format, View};

const THE_FILE: NodeId = NodeId { kind: 1, numbers: [0; 3] };
/// The file that `extract --raw` writes, which only an import takes.
const STORED_BYTES: NodeId = NodeId { kind: 2, numbers: [0; 3] };

pub struct LooseFormat;

impl Format for LooseFormat {
    fn name(&self) -> &'static str {
        "loose Mohawk resource"
    }

    fn probe(&self, head: &[u8]) -> bool {
        codec_for_loose(head).is_some()
    }

    fn open(&self, file: Blob, context: &ViewContext) -> Result<Arc<dyn View>> {
        Ok(Arc::new(LooseView::new(file, context)?))
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["wav", "mid", "midi", "bin"]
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
            check_unchanged(&self.read(THE_FILE)?, saved)?;
            return Ok(self.stored.clone());
        }
        let old = Some(&self.stored);
        let shared = &Palette::default().into();
        let codec = if is_raw { RAW } else { self.codec };
        let save = ResourceSave { codec, saved, current: old, original };
        let stored = save.encode(&mut SaveContext { old, peers: &[], shared, warnings })?;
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

    fn read(&self, _: NodeId) -> Result<Asset> {
        let asset = self.decoded.get_or_load((), || {
            self.context.source().count(RESOURCES_DECODED);
            let asset = self.codec.decode(&self.stored, &Palette::default())?;
            let is_worth_keeping = asset.served().is_in_memory();
            Ok((asset, is_worth_keeping.then_some(self.info.len)))
        })?;
        Ok(Asset::clone(&asset))
    }

    fn verify(&self) -> Vec<Verdict> {
        let kind = self.info.extension.into();
        let path = self.context.path_of(&self.file.path);
        vec![Verdict { kind, path, outcome: outcome_of(self.codec.reproduce(&self.stored)) }]
    }

    fn editable(&self) -> Option<&dyn Editable> {
        Some(self)
    }
}

impl Editable for LooseView {
    fn target(&self, path: &str) -> Result<Target> {
        if path == self.file.path {
            return Ok(Target::Save(THE_FILE));
        }
        if Path::new(path) == Path::new(&self.file.path).with_extension("bin") {
            return Ok(Target::ImportOnly(STORED_BYTES));
        }
        Ok(Target::Scratch)
    }

    fn suggestion(&self, _: &str) -> Result<Option<String>> {
        Ok(Some(self.file.path.clone()))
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

    fn plan_revert(&self, original: &Blob, _: &[&str]) -> Result<Plan> {
        if original.same_as(&self.stored)? {
            return Ok(Plan::default());
        }
        Ok(Plan::writing(vec![self.file.clone()], original.clone()))
    }

    fn identifying_bytes(&self, _: NodeId) -> Result<Blob> {
        Ok(self.stored.clone())
    }

    fn plan_removal(&self, _: &[NodeRef]) -> Result<Plan> {
        Err(Error::invalid("it is all that this file holds, so delete the file instead"))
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
