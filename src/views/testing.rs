//! Opens views of bytes in memory, for the unit tests.

use std::io::Cursor;
use std::path::PathBuf;
use std::sync::Arc;

use super::formats::FORMATS;
use crate::blob::Blob;
use crate::error::Result;
use crate::store::Volume;
use crate::tree::edit::{Plan, PlanRequest, Save};
use crate::tree::node::NodeRef;
use crate::tree::view::{ReadPurpose, View};
use crate::tree::{Options, SourceContext, ViewContext};

pub fn view_of(file: impl Into<Blob>) -> Result<Arc<dyn View>> {
    let options =
        Options { state_folder: std::env::temp_dir().join("relicfs-tests"), ..Options::default() };
    let source_context =
        SourceContext::new(Volume::new(PathBuf::from("file"), None, None)?, options)?;
    let file = file.into();
    FORMATS.require(&file)?.open(file, &ViewContext::new(source_context, "".into(), "file".into()))
}

pub fn save_at(view: &Arc<dyn View>, path: &str, content: impl Into<Blob>) -> Save {
    let id = view.target(path).unwrap().unwrap().node;
    Save { target: NodeRef::new(id, path), content: content.into(), base: Default::default() }
}

pub fn served(view: &Arc<dyn View>, path: &str) -> Result<Blob> {
    let node = view.find(path)?.unwrap();
    Ok(view.read(node.id, ReadPurpose::Serve)?.served())
}

/// Plans saves into a container that has no backup.
pub fn plan_saves(view: &Arc<dyn View>, saves: &[Save]) -> Plan {
    view.editor().unwrap().plan(PlanRequest::Save { saves, original: None }).unwrap()
}

/// Returns the checked container that a plan writes, if it changes anything.
pub fn written(plan: Plan) -> Option<Vec<u8>> {
    let content = plan.content?;
    let mut file = Cursor::new(Vec::new());
    content.write(&mut file).unwrap();
    content.check(&file.get_ref().clone().into()).unwrap();
    Some(file.into_inner())
}
