//! Implements the tree's traits for an archive.

use std::any::Any;
use std::io;
use std::sync::Arc;

#[cfg(feature = "cli")]
use super::complete::assemble::RebuiltArchive;
#[cfg(feature = "cli")]
use super::complete::{assemble, describe};
#[cfg(feature = "cli")]
use super::names::TypeFolders;
use super::names::{image_in, key_in};
use super::node::{Address, ArchiveNode};
use super::previews::files::Previews;
use super::previews::overview::{OVERVIEW_FILE, Overview};
use super::resources::Resources;
use super::save::detection::DetectedArchive;
use super::save::{plan, removal, revert, target};
use super::sheets::files::Sheets;
use super::{diff, problems, references, stale, summary, verify};
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::media::Asset;
use crate::media::file_info::FileInfo;
#[cfg(feature = "cli")]
use crate::mohawk::known_tags;
use crate::mohawk::{Archive, Key, Palettes, RAW_EXTENSION, holds_banks};
use crate::tree::ViewContext;
#[cfg(feature = "cli")]
use crate::tree::blueprint::{ContainerBlueprint, ExtractedFiles, Rebuild, Rebuilt};
use crate::tree::edit::{Cause, ChangeKind, Plan, PlanRequest, Stale, Target};
use crate::tree::format::{Format, FormatInfo};
use crate::tree::node::{Node, NodeId, NodeRef, PREVIEWS};
use crate::tree::problem::Problem;
use crate::tree::reference::{Reference, Wanted};
use crate::tree::verify::Verification;
use crate::tree::view::{Editable, PictureDetails, ReadPurpose, Summary, View};
use crate::warning::WarningKind;

const REMEMBERED_PALETTES: usize = 256;

pub struct ArchiveFormat;

impl Format for ArchiveFormat {
    fn info(&self) -> &'static FormatInfo {
        &FormatInfo {
            name: "Mohawk archive",
            extensions: &["png", "wav", "mid", "midi", "json", "bin", "jpg", "mp2", "mov"],
            top_level_prefixes: &[],
            naming_advice: "follow the names that `relicfs ls` lists, where a resource's name starts \
                            with its id, from 0 to 65535",
            whole_file: None,
            derived_marker: Some(".sheet"),
            has_removable_files: true,
        }
    }

    fn probe(&self, file: &Blob) -> Result<bool> {
        Ok(Archive::has_signature(&file.read(0, 12)?))
    }

    fn open(&self, file: Blob, context: &ViewContext) -> Result<Arc<dyn View>> {
        Ok(Arc::new(ArchiveView::new(Resources::open(file, context)?)))
    }

    #[cfg(feature = "cli")]
    fn rebuilder(&self) -> Option<&dyn Rebuild> {
        Some(self)
    }
}

#[cfg(feature = "cli")]
impl Rebuild for ArchiveFormat {
    fn describe(
        &self,
        container: Blob,
        files: &mut ExtractedFiles,
        context: &ViewContext,
    ) -> Result<Option<ContainerBlueprint>> {
        let resources = Resources::open(container, context)?;
        describe::describe(&resources, files).map(Some)
    }

    fn rebuild(
        &self,
        blueprint: &ContainerBlueprint,
        files: &mut ExtractedFiles,
        context: &ViewContext,
    ) -> Result<Rebuilt> {
        let RebuiltArchive { resources, deleted, errors } =
            assemble::assemble(blueprint, files, context)?;
        let file = resources.file().clone();
        let view = Arc::new(ArchiveView::new(resources));
        Ok(Rebuilt { deleted, errors, ..Rebuilt::new(file, view) })
    }

    fn start_new(&self, name: &str, files: &mut ExtractedFiles) -> Option<Blob> {
        let name = name.to_ascii_lowercase();
        // Many games have other things named `.DAT`, so such a folder must hold a resource. Myst
        // needs two of its archives even if they are empty.
        let is_resource = |path: &String| {
            let address = TypeFolders::new([].into_iter()).parse(path);
            address.is_some_and(|address| known_tags().any(|tag| tag == address.key.tag))
        };
        let is_archive = name.ends_with(".mhk")
            || name.ends_with(".dat") && files.visible.keys().any(is_resource)
            || matches!(&*name, "myst.dat" | "help.dat") && files.visible.is_empty();
        if is_archive { Some(assemble::empty_archive()) } else { None }
    }
}

struct ArchiveView {
    resources: Arc<Resources>,
    previews: Previews,
    overview: Overview,
    sheets: Sheets,
    /// The palettes that earlier versions were shown in. A PNG in one of them keeps its indices.
    earlier_palettes: Vec<Arc<Palettes>>,
}

impl ArchiveView {
    fn new(resources: Resources) -> Self {
        let resources = Arc::new(resources);
        Self {
            previews: Previews::new(resources.clone()),
            overview: Overview::new(resources.clone()),
            sheets: Sheets::new(resources.clone()),
            resources,
            earlier_palettes: Vec::new(),
        }
    }

    fn shows_previews(&self) -> bool {
        self.resources.context().options().previews
    }

    fn shows_sheets(&self) -> bool {
        self.resources.context().options().sheets
    }

    /// Returns the sheet, or the JSON of a sheet, that has this path. It need not exist.
    fn sheet_at(&self, path: &str) -> Option<ArchiveNode> {
        let (_, name) = path.split_once('/')?;
        self.sheets.parse_name(self.resources.folders().parse(path)?.key, name)
    }

    fn open_original(&self, file: &Blob) -> Result<Resources> {
        Resources::open(file.clone(), self.resources.context())
    }

    fn with_detection_warning(&self, mut plan: Plan, original: Option<&Blob>) -> Result<Plan> {
        if let Some(detected) = DetectedArchive::of(&self.resources, original)? {
            detected.check(&self.resources, &mut plan)?;
        }
        Ok(plan)
    }

    /// Plans to put back what lies at or under the paths, which may be those of sheets.
    fn plan_revert(&self, original: &Blob, paths: &[&str], with_belongings: bool) -> Result<Plan> {
        let original = Self::new(self.open_original(original)?);
        let mut stored_paths = Vec::new();
        for &path in paths {
            // A removed bank's name is known only to the original.
            let sheet = self.sheet_at(path).or_else(|| original.sheet_at(path));
            let Some(ArchiveNode::Sheet(sheet)) = sheet else {
                stored_paths.push(path.to_owned());
                // A record's unlisted `.bin` stands for the file that is listed.
                for resources in [&self.resources, &original.resources] {
                    if let Some(Address { key, .. }) = resources.folders().parse(path)
                        && resources.bin_path(key).is_some_and(|bin_path| bin_path == path)
                    {
                        stored_paths.push(resources.path(key.into())?);
                    }
                }
                continue;
            };
            // A sheet stands for all that saving it can change.
            let original = &original.resources;
            for resources in [&self.resources, original] {
                stored_paths.push(resources.path_stem(sheet.bank.into()));
            }
            for table in original.hot_spots(sheet.bank)?.into_iter().flat_map(|it| it.tables) {
                stored_paths.push(original.path(table.into())?);
            }
        }
        let stored_paths = Vec::from_iter(stored_paths.iter().map(String::as_str));
        revert::plan_revert(&self.resources, &original.resources, &stored_paths, with_belongings)
    }

    /// Returns a converted record as its stored bytes, if it has a `.bin` path with this name.
    fn unlisted_bin(&self, key: Option<Key>, name: &str) -> Result<Option<Node>> {
        let Some(key) = key else { return Ok(None) };
        let Some(path) = self.resources.bin_path(key) else { return Ok(None) };
        if path.split_once('/').is_none_or(|(_, own_name)| own_name != name) {
            return Ok(None);
        }
        let stored = self.resources.stored(key.into())?.unwrap_or_default();
        let info = FileInfo::new(RAW_EXTENSION, stored.len());
        Ok(Some(Node::file(ArchiveNode::StoredBytes(key.into()), info)))
    }

    /// Returns the resource or the image at `address`, if it exists and has exactly this name.
    fn resource_named(&self, address: Option<Address>, name: &str) -> Result<Option<Node>> {
        let Some(address) = address else { return Ok(None) };
        if !self.resources.exists(address)? || self.resources.file_name(address)? != name {
            return Ok(None);
        }
        let id = ArchiveNode::Resource(address).into();
        Ok(Some(Node { id, file: self.resources.info(address)? }))
    }
}

impl View for ArchiveView {
    fn lookup(&self, folder: NodeId, name: &str) -> Result<Option<Node>> {
        let tag = || self.resources.folders().tag(name);
        match folder.into() {
            ArchiveNode::Root if name == PREVIEWS && self.shows_previews() => {
                Ok(Some(Node::folder(ArchiveNode::Previews)))
            }
            ArchiveNode::Root => Ok(tag().map(|tag| Node::folder(ArchiveNode::Type(tag)))),
            ArchiveNode::Type(tag) => {
                if self.shows_sheets()
                    && let Some(sheet) = self.sheets.find(tag, name)?
                {
                    return Ok(Some(Node::file(sheet, self.sheets.describe(sheet)?)));
                }
                let key = key_in(tag, name);
                match self.resource_named(key.map(Address::from), name)? {
                    Some(node) => Ok(Some(node)),
                    None => self.unlisted_bin(key, name),
                }
            }
            ArchiveNode::Resource(bank) => self.resource_named(image_in(bank.key, name), name),
            ArchiveNode::Previews if name == OVERVIEW_FILE => {
                Ok(self.overview.describe()?.map(|info| Node::file(ArchiveNode::Overview, info)))
            }
            ArchiveNode::Previews => match tag() {
                Some(tag) if self.previews.has_folder(tag)? => {
                    Ok(Some(Node::folder(ArchiveNode::PreviewType(tag))))
                }
                _ => Ok(None),
            },
            ArchiveNode::PreviewType(tag) => self.previews.lookup(tag, name),
            _ => Ok(None),
        }
    }

    fn list(&self, folder: NodeId) -> Result<Vec<String>> {
        let resources = &self.resources;
        let mut names = Vec::new();
        match folder.into() {
            ArchiveNode::Root => {
                for flaw in &resources.archive().flaws {
                    resources.context().warn_about_container(WarningKind::Damaged, flaw);
                }
                names.extend(resources.folders().iter().map(|(name, _)| name.clone()));
                if self.shows_previews() {
                    names.push(PREVIEWS.into());
                }
            }
            ArchiveNode::Type(tag) => {
                for key in resources.archive().keys_of(tag) {
                    names.push(resources.listed_name(key));
                    // A bank that cannot be read has had its warning, and costs no other file.
                    if self.shows_sheets() {
                        names.extend(self.sheets.list(key).unwrap_or_default());
                    }
                }
            }
            ArchiveNode::Resource(bank) => {
                for index in 0..resources.image_count(bank.key)? {
                    names.push(resources.file_name(Address::of_image(bank.key, index))?);
                }
            }
            ArchiveNode::Previews => {
                if self.overview.describe()?.is_some() {
                    names.push(OVERVIEW_FILE.into());
                }
                for (name, tag) in resources.folders().iter() {
                    if self.previews.has_folder(tag)? {
                        names.push(name.clone());
                    }
                }
            }
            ArchiveNode::PreviewType(tag) => names = self.previews.list(tag)?,
            _ => {}
        }
        Ok(names)
    }

    fn read(&self, file: NodeId, _: ReadPurpose) -> Result<Asset> {
        match file.into() {
            ArchiveNode::Resource(address) => self.resources.decode(address),
            ArchiveNode::StoredBytes(address) => {
                self.resources.stored(address)?.map(Asset::File).ok_or_else(Error::not_found)
            }
            ArchiveNode::Sheet(sheet) => self.sheets.read_picture(sheet),
            ArchiveNode::SheetData(sheet) => self.sheets.read_json(sheet),
            ArchiveNode::Overview => self.overview.draw().map(Asset::Picture),
            ArchiveNode::Preview(key, format) => self.previews.read(key, format),
            _ => Err(Error::io(io::ErrorKind::IsADirectory)),
        }
    }

    fn details(&self, file: NodeId) -> Result<PictureDetails> {
        let Address { key, image } = match file.into() {
            ArchiveNode::Resource(address) => address,
            ArchiveNode::Sheet(sheet) => sheet.bank.into(),
            ArchiveNode::Preview(key, _) => return self.previews.details(key),
            _ => return Ok(PictureDetails::default()),
        };
        let mut details = PictureDetails::default();
        for palette in self.resources.palettes()?.sources_for(key.id) {
            details.palettes.push(self.resources.path(palette.into())?);
        }
        if let Some(index) = image
            && let Some(hot_spots) = self.resources.hot_spots(key)?
        {
            details.hot_spot = Some(hot_spots.points[index]);
            for table in hot_spots.tables {
                details.hot_spot_entries.push((self.resources.path(table.into())?, index + 1));
            }
        }
        Ok(details)
    }

    fn summary(&self) -> Result<Summary> {
        summary::summary(&self.resources)
    }

    fn references(&self, wanted: Wanted) -> Result<Vec<Reference>> {
        references::references(&self.resources, wanted)
    }

    fn has_referenced(&self, node: NodeId) -> bool {
        ArchiveNode::from(node).address().is_some_and(|it| self.resources.contains(it.key))
    }

    fn path_of_referenced(&self, node: NodeId) -> Result<String> {
        self.resources.path(ArchiveNode::from(node).address().ok_or_else(Error::not_found)?)
    }

    fn checked_prefix(&self, changed: &[NodeRef]) -> Option<String> {
        problems::checked_prefix(&self.resources, changed)
    }

    fn problems(&self, game: &[&dyn View]) -> Result<Vec<Problem>> {
        let mut archives = Vec::new();
        for &view in game {
            if let Some(archive) = (view as &dyn Any).downcast_ref::<Self>() {
                archives.push(&*archive.resources);
            }
        }
        problems::problems(&self.resources, &archives)
    }

    fn verify(&self) -> Verification {
        let findings = verify::decode_all(&self.resources);
        let trials = verify::try_rewrites(&self.resources);
        Verification { findings, trials }
    }

    fn editable(&self) -> Option<&dyn Editable> {
        Some(self)
    }
}

impl Editable for ArchiveView {
    fn target(&self, path: &str) -> Result<Option<Target>> {
        match self.sheet_at(path) {
            Some(node @ ArchiveNode::Sheet(sheet))
                if self.shows_sheets() && self.sheets.exists(sheet)? =>
            {
                Ok(Some(Target { affects_others: true, ..Target::new(node) }))
            }
            // The same import may bring the sheet's bank.
            Some(node) => Ok(Some(Target::import_only(node))),
            None => {
                let Some(mut target) = target::target(&self.resources, path)? else {
                    return Ok(None);
                };
                // Only a whole transaction shows whether a save stops the game, so a save that
                // may be refused for that cannot wait.
                let is_strict = self.resources.context().options().strict;
                target.affects_others |= is_strict && self.checked_prefix(&[]).is_some();
                if let Some(Address { key, image }) = ArchiveNode::from(target.node).address()
                    && holds_banks(key.tag)
                {
                    target.affects_others |= self.resources.context().options().add_colors;
                    // A new image lengthens its bank's tables of hot spots.
                    if let Some(index) = image
                        && let Some(hot_spots) = self.resources.hot_spots(key)?
                    {
                        target.affects_others |= index >= hot_spots.points.len();
                    }
                }
                Ok(Some(target))
            }
        }
    }

    fn suggestion(&self, path: &str) -> Result<Option<String>> {
        target::suggestion(&self.resources, path)
    }

    fn plan(&self, request: PlanRequest) -> Result<Plan> {
        let Self { resources, sheets, earlier_palettes, .. } = self;
        match request {
            PlanRequest::Save { saves, original } => {
                let plan = plan::plan_saves(resources, sheets, earlier_palettes, saves, original)?;
                self.with_detection_warning(plan, original)
            }
            PlanRequest::Check { save, original } => {
                plan::check_save(resources, earlier_palettes, save, original)
            }
            PlanRequest::Remove { nodes, original } => {
                self.with_detection_warning(removal::plan_removal(resources, nodes)?, original)
            }
            PlanRequest::Restore { paths, original, with_belongings } => {
                self.plan_revert(original, paths, with_belongings)
            }
        }
    }

    fn identifying_bytes(&self, file: NodeId) -> Result<Blob> {
        let address = ArchiveNode::from(file).address().ok_or_else(Error::not_found)?;
        self.resources.stored(address)?.ok_or_else(Error::not_found)
    }

    fn diff(&self, original: &Blob) -> Result<Vec<(NodeRef, ChangeKind)>> {
        let differences = diff::diff(&self.resources, &self.open_original(original)?)?;
        Ok(differences.into_iter().map(|difference| (difference.file, difference.change)).collect())
    }

    fn reopen(&self, file: Blob, cause: Cause) -> Result<(Arc<dyn View>, Stale)> {
        let mut stand_ins = self.resources.stand_ins().clone();
        if let Cause::Committed(files) = cause {
            for address in files.iter().filter_map(|file| ArchiveNode::from(file.id).address()) {
                stand_ins.resources.remove(&address.key);
            }
        }
        let resources = Resources::open(file, self.resources.context())?;
        let mut next = Self::new(resources.with_stand_ins(stand_ins));
        let mut stale = stale::inherit(&next.resources, &self.resources, cause);

        next.earlier_palettes = self.earlier_palettes.clone();
        let before = match cause {
            Cause::Committed(_) => Some(self.resources.palettes()?),
            Cause::Replaced => self.resources.palettes().ok(),
            Cause::Overwritten => self.resources.known_palettes(),
        };
        if before != Some(next.resources.palettes()?) {
            stale.extend(stale::recolored(&next.resources, before)?);
            let forgotten = next.earlier_palettes.len().saturating_sub(REMEMBERED_PALETTES);
            next.earlier_palettes.drain(..forgotten);
            next.earlier_palettes.extend(before.cloned().map(Arc::new));
        }
        if self.shows_previews() {
            if next.overview.is_stale(&self.overview, &stale) {
                stale.push(format!("{PREVIEWS}/{OVERVIEW_FILE}"));
            }
            stale.extend(next.previews.stale_since(&self.previews, &stale)?);
        }
        if self.shows_sheets() {
            stale.extend(next.sheets.inherit(&self.sheets)?);
        }
        Ok((Arc::new(next), Stale::Paths(stale)))
    }
}
