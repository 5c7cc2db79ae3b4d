//! Names the files of one version of a movie, and holds the decoders that produce them.

use std::sync::{Arc, OnceLock};

use super::node::{
    CONTACT_SHEET_FILE, FRAMES_FOLDER, INFO_FILE, MATROSKA_FILE, MOVIE_FILE, MovieNode,
};
use super::player::Player;
use super::renderer::FrameRenderer;
use super::soundtrack::Soundtrack;
use crate::blob::Blob;
use crate::error::Result;
use crate::limits;
use crate::smacker::{Header, Movie, TRACKS};
use crate::tree::ViewContext;
use crate::tree::node::{NodeRef, PREVIEWS};
use crate::views::naming::leading_number;

/// One version of a movie, with its decoders.
pub struct MovieFiles {
    movie: Arc<Movie>,
    context: ViewContext,
    player: Arc<Player>,
    renderer: FrameRenderer,
    soundtracks: [OnceLock<Arc<Soundtrack>>; TRACKS],
}

impl MovieFiles {
    pub fn open(file: Blob, context: &ViewContext) -> Result<Self> {
        let movie = Arc::new(Movie::read(file)?);
        let renderer = FrameRenderer::new(&movie.header, context.options().display_size);
        let player = Arc::new(Player::new(movie.clone(), renderer.clone(), context.clone()));
        Ok(Self {
            movie,
            context: context.clone(),
            player,
            renderer,
            soundtracks: Default::default(),
        })
    }

    pub fn movie(&self) -> &Arc<Movie> {
        &self.movie
    }

    pub fn header(&self) -> &Header {
        &self.movie.header
    }

    pub fn context(&self) -> &ViewContext {
        &self.context
    }

    pub fn player(&self) -> &Arc<Player> {
        &self.player
    }

    pub fn renderer(&self) -> &FrameRenderer {
        &self.renderer
    }

    /// Goes through the numbers of the tracks that we can decode.
    pub fn tracks(&self) -> impl Iterator<Item = usize> {
        (0..TRACKS).filter(|&number| self.header().track(number).is_some())
    }

    /// Returns the number of the track that is, or would be, called `soundtrack.wav`.
    pub fn main_track(&self) -> usize {
        let undecoded = (0..TRACKS).filter(|&number| self.header().has_track(number));
        self.tracks().chain(undecoded).next().unwrap_or(0)
    }

    /// Finds the chunks of a track, once. A failed read is not remembered.
    pub fn soundtrack(&self, number: usize) -> Result<Option<&Arc<Soundtrack>>> {
        let Some(track) = self.header().track(number) else { return Ok(None) };
        if let Some(soundtrack) = self.soundtracks[number].get() {
            return Ok(Some(soundtrack));
        }
        let path = self.path(MovieNode::Track(number));
        let soundtrack = Soundtrack::new(&self.movie, number, track, &self.context, path)?;
        Ok(Some(self.soundtracks[number].get_or_init(|| soundtrack)))
    }

    /// Returns a frame's number with the zeros in front that make all its names equally long.
    pub fn frame_stem(&self, number: usize) -> String {
        let digits = self.movie.frames().saturating_sub(1).max(10_000).ilog10() as usize + 1;
        format!("{number:0digits$}")
    }

    pub fn name(&self, node: MovieNode) -> String {
        match node {
            MovieNode::Root => String::new(),
            MovieNode::FramesFolder => FRAMES_FOLDER.into(),
            MovieNode::Frame(number) => self.frame_stem(number) + ".png",
            MovieNode::Info => INFO_FILE.into(),
            MovieNode::Track(number) if number == self.main_track() => "soundtrack.wav".into(),
            MovieNode::Track(number) => format!("soundtrack-{number}.wav"),
            MovieNode::Movie => MOVIE_FILE.into(),
            MovieNode::Previews => PREVIEWS.into(),
            MovieNode::ContactSheet => CONTACT_SHEET_FILE.into(),
            MovieNode::Matroska => MATROSKA_FILE.into(),
        }
    }

    pub fn path(&self, node: MovieNode) -> String {
        match node {
            MovieNode::Frame(_) => format!("{FRAMES_FOLDER}/{}", self.name(node)),
            MovieNode::ContactSheet | MovieNode::Matroska => {
                format!("{PREVIEWS}/{}", self.name(node))
            }
            _ => self.name(node),
        }
    }

    pub fn node_ref(&self, node: MovieNode) -> NodeRef {
        NodeRef::new(node, self.path(node))
    }

    /// Returns what the movie's own folder holds, in order.
    pub fn top_level(&self) -> Vec<MovieNode> {
        let mut nodes = vec![MovieNode::FramesFolder, MovieNode::Info, MovieNode::Movie];
        nodes.extend(self.tracks().map(MovieNode::Track));
        if self.context.options().previews {
            nodes.push(MovieNode::Previews);
        }
        nodes
    }

    /// Returns the frame whose number a name starts with, however the rest of it is spelled.
    pub fn frame_numbered(&self, name: &str) -> Option<MovieNode> {
        let number = leading_number(name)?;
        if number < self.movie.frames() { Some(MovieNode::Frame(number)) } else { None }
    }

    /// Returns the frame that a path would name if the movie were longer.
    pub fn frame_past_end(&self, path: &str) -> Option<MovieNode> {
        let number = leading_number(path.strip_prefix(FRAMES_FOLDER)?.strip_prefix('/')?)?;
        let node = MovieNode::Frame(number);
        let is_possible = (self.movie.frames()..limits::MOVIE_FRAMES).contains(&number);
        if is_possible && self.path(node) == path { Some(node) } else { None }
    }

    /// Returns whether a track can be added, or take the place of one that is not decoded. One
    /// below the lowest would rename that one.
    pub fn can_add_track(&self, number: usize) -> bool {
        number >= self.main_track() && self.header().track(number).is_none()
    }
}
