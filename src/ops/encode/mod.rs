//! Makes a new movie from PNGs, from another Smacker movie, or from any video.

mod destination;
mod excerpt;
mod ffmpeg;
mod form;
mod frame_rate;
mod input;
mod movie_file;
mod new_movie;
mod pictures;
mod pngs;
mod quicktime;
mod request;
mod sound;
mod video;

pub use destination::Destination;
pub use new_movie::encode_movie;
pub use request::MovieRequest;
