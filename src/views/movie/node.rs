//! Defines the addresses of a movie's files and folders.

use crate::tree::node::NodeId;

pub const FRAMES_FOLDER: &str = "frames";
pub const INFO_FILE: &str = "info.json";
pub const MOVIE_FILE: &str = "movie.smk";
pub const CONTACT_SHEET_FILE: &str = "frames.png";
pub const MATROSKA_FILE: &str = "movie.mkv";

/// A file or a folder of a movie. The order of the variants is the order in which one commit saves them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MovieNode {
    Root,
    FramesFolder,
    Frame(usize),
    /// This comes before the tracks, since a new track lasts as long as it makes the movie.
    Info,
    Track(usize),
    /// The whole Smacker file.
    Movie,
    Previews,
    /// The contact sheet in the previews.
    ContactSheet,
    /// The whole movie in the previews, in a form that every player opens.
    Matroska,
}

impl From<MovieNode> for NodeId {
    fn from(node: MovieNode) -> Self {
        let (kind, number) = match node {
            MovieNode::Root => return Self::ROOT,
            MovieNode::FramesFolder => (1, 0),
            MovieNode::Frame(number) => (2, number),
            MovieNode::Info => (3, 0),
            MovieNode::Track(number) => (4, number),
            MovieNode::Movie => (5, 0),
            MovieNode::Previews => (6, 0),
            MovieNode::ContactSheet => (7, 0),
            MovieNode::Matroska => (8, 0),
        };
        Self { kind, numbers: [number as u32, 0, 0] }
    }
}

impl From<NodeId> for MovieNode {
    fn from(NodeId { kind, numbers: [number, ..] }: NodeId) -> Self {
        match kind {
            1 => Self::FramesFolder,
            2 => Self::Frame(number as usize),
            3 => Self::Info,
            4 => Self::Track(number as usize),
            5 => Self::Movie,
            6 => Self::Previews,
            7 => Self::ContactSheet,
            8 => Self::Matroska,
            _ => Self::Root,
        }
    }
}
