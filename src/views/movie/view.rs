//! Implements the tree's traits for a movie.

use std::io;
use std::sync::{Arc, OnceLock};

#[cfg(feature = "cli")]
use super::complete;
use super::files::MovieFiles;
use super::node::{FRAMES_FOLDER, MOVIE_FILE, MovieNode};
use super::{diff, info, plan, preview, revert, verify, whole_file};
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::media::file_info::{FileInfo, MediaInfo};
use crate::media::{Asset, patch, wav_write};
use crate::smacker::{Header, TRACKS};
use crate::tree::ViewContext;
#[cfg(feature = "cli")]
use crate::tree::blueprint::{ContainerBlueprint, ExtractedFiles, Rebuild, Rebuilt};
use crate::tree::edit::{Cause, ChangeKind, Plan, PlanRequest, Stale, Target};
use crate::tree::format::{Format, FormatInfo};
use crate::tree::node::{Node, NodeId, NodeRef};
use crate::tree::verify::Verification;
use crate::tree::view::{Editable, ReadPurpose, Summary, View};
use crate::warning::WarningKind;

pub struct MovieFormat;

impl Format for MovieFormat {
    fn info(&self) -> &'static FormatInfo {
        &FormatInfo {
            name: "Smacker movie",
            extensions: &["png", "wav", "json", "smk"],
            top_level_prefixes: &["soundtrack"],
            naming_advice: "follow the names that `relicfs ls` lists, or make a longer movie with \
                            `relicfs encode-movie`",
            whole_file: Some(MOVIE_FILE),
            derived_marker: None,
            has_removable_files: false,
        }
    }

    fn probe(&self, file: &Blob) -> Result<bool> {
        Ok(Header::has_signature(&file.read(0, 12)?))
    }

    fn open(&self, file: Blob, context: &ViewContext) -> Result<Arc<dyn View>> {
        Ok(Arc::new(MovieView::new(MovieFiles::open(file, context)?)))
    }

    #[cfg(feature = "cli")]
    fn rebuilder(&self) -> Option<&dyn Rebuild> {
        Some(self)
    }
}

#[cfg(feature = "cli")]
impl Rebuild for MovieFormat {
    fn describe(
        &self,
        container: Blob,
        files: &mut ExtractedFiles,
        context: &ViewContext,
    ) -> Result<Option<ContainerBlueprint>> {
        complete::describe(&MovieFiles::open(container, context)?, files)
    }

    fn rebuild(
        &self,
        blueprint: &ContainerBlueprint,
        files: &mut ExtractedFiles,
        context: &ViewContext,
    ) -> Result<Rebuilt> {
        let (movie, notes) = complete::rebuild(blueprint, files, context)?;
        let file = movie.movie().file.clone();
        let warnings = notes.into_iter().map(|note| (MOVIE_FILE.to_owned(), note)).collect();
        Ok(Rebuilt { warnings, ..Rebuilt::new(file, Arc::new(MovieView::new(movie))) })
    }

    fn start_new(&self, name: &str, files: &mut ExtractedFiles) -> Option<Blob> {
        let name = name.to_ascii_lowercase();
        if !name.ends_with(".smk") && !name.ends_with(".zrb") {
            return None;
        }
        files.visible.remove(MOVIE_FILE)
    }
}

struct MovieView {
    files: MovieFiles,
    matroska: OnceLock<Blob>,
}

impl MovieView {
    fn new(files: MovieFiles) -> Self {
        Self { files, matroska: OnceLock::new() }
    }

    /// Lays `movie.mkv` out, once. A failed read is not remembered.
    fn matroska(&self) -> Result<&Blob> {
        if let Some(file) = self.matroska.get() {
            return Ok(file);
        }
        let file = preview::matroska(&self.files, ReadPurpose::Serve)?;
        Ok(self.matroska.get_or_init(|| file))
    }

    /// Describes a node that exists. A folder gives `None`.
    fn describe(&self, node: MovieNode) -> Result<Option<FileInfo>> {
        let files = &self.files;
        Ok(match node {
            MovieNode::Root | MovieNode::FramesFolder | MovieNode::Previews => None,
            MovieNode::Frame(_) => {
                let info = FileInfo::picture(files.renderer().picture_info(), false);
                Some(FileInfo { writable: !files.renderer().repeats_rows(), ..info })
            }
            MovieNode::Info => Some(FileInfo::new("json", info::render(files).len())),
            MovieNode::Track(number) => {
                files.soundtrack(number)?.map(|it| FileInfo::sound(&it.sound()))
            }
            MovieNode::Movie => {
                let frames = files.movie().frames();
                let duration = files.header().frame_duration_us();
                let seconds = duration.map(|us| us as f64 * frames as f64 / 1e6);
                let detail = MediaInfo::Movie { frames, seconds };
                Some(FileInfo { detail, ..FileInfo::new("smk", files.movie().file.len()) })
            }
            MovieNode::ContactSheet => {
                Some(FileInfo::picture(preview::sheet(files).picture_info(), false).read_only())
            }
            MovieNode::Matroska => Some(FileInfo::new("mkv", self.matroska()?.len()).read_only()),
        })
    }

    fn warn_of_what_is_left_out(&self) {
        let context = self.files.context();
        let header = self.files.header();
        if let Err(error) = self.files.movie().check_whole() {
            context.warn_about_container(WarningKind::Damaged, error);
        }
        for number in 0..TRACKS {
            if header.has_track(number) && header.track(number).is_none() {
                context.warn_about_container(WarningKind::LeftOut, format_args!(
                    "track {number} is left out: it is not in Smacker's own audio codec; FFmpeg can \
                     extract it from movie.smk"
                ));
            }
        }
    }

    fn frame_at(&self, path: &str) -> Option<MovieNode> {
        self.files.frame_numbered(path.strip_prefix(FRAMES_FOLDER)?.strip_prefix('/')?)
    }

    fn open_other(&self, file: &Blob) -> Result<MovieFiles> {
        MovieFiles::open(file.clone(), self.files.context())
    }
}

impl View for MovieView {
    fn lookup(&self, folder: NodeId, name: &str) -> Result<Option<Node>> {
        let candidates = match folder.into() {
            MovieNode::Root => self.files.top_level(),
            MovieNode::FramesFolder => Vec::from_iter(self.files.frame_numbered(name)),
            MovieNode::Previews => vec![MovieNode::ContactSheet, MovieNode::Matroska],
            _ => Vec::new(),
        };
        match candidates.into_iter().find(|&node| self.files.name(node) == name) {
            Some(node) => Ok(Some(Node { id: node.into(), file: self.describe(node)? })),
            None => Ok(None),
        }
    }

    fn list(&self, folder: NodeId) -> Result<Vec<String>> {
        self.warn_of_what_is_left_out();
        let nodes = match folder.into() {
            MovieNode::Root => self.files.top_level(),
            MovieNode::FramesFolder => {
                (0..self.files.movie().frames()).map(MovieNode::Frame).collect()
            }
            MovieNode::Previews => vec![MovieNode::ContactSheet, MovieNode::Matroska],
            _ => Vec::new(),
        };
        Ok(nodes.into_iter().map(|node| self.files.name(node)).collect())
    }

    fn read(&self, file: NodeId, purpose: ReadPurpose) -> Result<Asset> {
        let files = &self.files;
        Ok(match file.into() {
            // The player makes PNGs ahead of a reader that goes in order.
            MovieNode::Frame(number) if purpose == ReadPurpose::Serve => {
                Asset::File(files.player().png(number)?)
            }
            MovieNode::Frame(number) => {
                Asset::Picture(Arc::new(files.renderer().picture(&*files.player().frame(number)?)?))
            }
            MovieNode::Info => Asset::File(info::render(files)),
            MovieNode::Track(number) => {
                let soundtrack = files.soundtrack(number)?.ok_or_else(Error::not_found)?;
                Asset::File(wav_write::wav(&soundtrack.whole_sound()?))
            }
            MovieNode::Movie => Asset::File(files.movie().file.clone()),
            MovieNode::ContactSheet => Asset::Picture(preview::draw(files)?.into()),
            MovieNode::Matroska if purpose == ReadPurpose::Serve => {
                Asset::File(self.matroska()?.clone())
            }
            MovieNode::Matroska => Asset::File(preview::matroska(files, purpose)?),
            _ => return Err(Error::io(io::ErrorKind::IsADirectory)),
        })
    }

    fn summary(&self) -> Result<Summary> {
        // A movie often starts in black, and a later frame takes longer to reach.
        const LATEST_COVER: usize = 24;
        let frames = self.files.movie().frames();
        let cover = self.files.path(MovieNode::Frame(LATEST_COVER.min(frames / 2)));
        Ok(Summary { title: None, cover: Some(cover), counts: vec![("frames".into(), frames)] })
    }

    fn verify(&self) -> Verification {
        verify::verify(&self.files)
    }

    fn editable(&self) -> Option<&dyn Editable> {
        Some(self)
    }
}

impl Editable for MovieView {
    fn target(&self, path: &str) -> Result<Option<Target>> {
        let files = &self.files;
        if let Some(picture) = patch::picture_path(path) {
            let frame = self.frame_at(&picture).filter(|&node| files.path(node) == picture);
            return Ok(frame.map(Target::import_only));
        }
        let mut candidates = Vec::from_iter(self.frame_at(path));
        candidates.extend([MovieNode::Info, MovieNode::Movie]);
        candidates.extend(files.tracks().map(MovieNode::Track));
        candidates.extend((0..TRACKS).filter(|&it| files.can_add_track(it)).map(MovieNode::Track));
        let Some(node) = candidates.into_iter().find(|&node| files.path(node) == path) else {
            // The `movie.smk` of the same import may have more frames.
            return Ok(files.frame_past_end(path).map(Target::import_only));
        };

        let mut target = Target::new(node);
        match node {
            MovieNode::Frame(_) => {}
            MovieNode::Track(number) => {
                // A new track changes `info.json`, and may rename the other tracks.
                target.affects_others = files.tracks().all(|track| track != number);
                // The only track of a movie is called `soundtrack.wav`, whatever its number.
                let main = files.main_track();
                if number != main && files.tracks().next().is_none() {
                    target.after = Some(MovieNode::Track(main).into());
                }
            }
            _ => target.affects_others = true,
        }
        Ok(Some(target))
    }

    fn suggestion(&self, path: &str) -> Result<Option<String>> {
        let extension = path.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase());
        let by_extension = match extension.as_deref() {
            Some("wav") => Some(MovieNode::Track(self.files.main_track())),
            Some("json") => Some(MovieNode::Info),
            Some("smk") => Some(MovieNode::Movie),
            _ => None,
        };
        Ok(self.frame_at(path).or(by_extension).map(|node| self.files.path(node)))
    }

    fn plan(&self, request: PlanRequest) -> Result<Plan> {
        match request {
            PlanRequest::Save { saves, original } => {
                whole_file::plan_saves(&self.files, saves, original)
            }
            PlanRequest::Check { save, .. } => Ok(plan::check_save(&self.files, save)),
            PlanRequest::Remove { .. } => Err(Error::invalid(
                "only an archive's resources can be removed, not parts of a movie",
            )),
            PlanRequest::Restore { paths, original, .. } => {
                revert::plan_revert(&self.files, &self.open_other(original)?, paths)
            }
        }
    }

    fn identifying_bytes(&self, file: NodeId) -> Result<Blob> {
        diff::identifying_bytes(&self.files, file.into())
    }

    fn diff(&self, original: &Blob) -> Result<Vec<(NodeRef, ChangeKind)>> {
        let differences = diff::diff(&self.files, &self.open_other(original)?)?;
        Ok(differences
            .into_iter()
            .map(|(node, change)| (self.files.node_ref(node), change))
            .collect())
    }

    fn replaced_file(&self, original: &Blob) -> Result<Option<String>> {
        let is_edit = diff::could_be_edit(&self.files, &self.open_other(original)?)?;
        Ok(if is_edit { None } else { Some(self.files.path(MovieNode::Movie)) })
    }

    fn reopen(&self, file: Blob, cause: Cause) -> Result<(Arc<dyn View>, Stale)> {
        let next = self.open_other(&file)?;
        let stale = match cause {
            Cause::Committed(saved) => stale_after(&self.files, &next, saved)?,
            // Finding which frames another program changed would mean decoding them all.
            Cause::Replaced | Cause::Overwritten => Stale::Everything,
        };
        Ok((Arc::new(Self::new(next)), stale))
    }
}

/// Returns what reads differently in `new`, after a commit of the `saved` files to `old`.
fn stale_after(old: &MovieFiles, new: &MovieFiles, saved: &[NodeRef]) -> Result<Stale> {
    let mut stale: Vec<MovieNode> = saved.iter().map(|file| file.id.into()).collect();
    if stale.contains(&MovieNode::Movie) {
        return Ok(Stale::Everything);
    }
    let is_reshaped = old.header().display_height() != new.header().display_height();
    if is_reshaped || preview::sampled_frames(old).any(|it| stale.contains(&MovieNode::Frame(it))) {
        stale.push(MovieNode::Previews);
    }
    if is_reshaped {
        stale.push(MovieNode::FramesFolder);
    }
    if !info::render(old).same_as(&info::render(new))? {
        stale.push(MovieNode::Info);
    }
    stale.extend([MovieNode::Movie, MovieNode::Matroska]);
    Ok(Stale::Paths(stale.into_iter().map(|node| old.path(node)).collect()))
}
