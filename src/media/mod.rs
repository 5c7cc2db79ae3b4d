//! Converts pictures, sounds, tunes and records to and from PNG, WAV, MIDI and JSON. Nothing here
//! knows about games.

pub mod added_colors;
pub mod animation;
pub mod aseprite;
mod asset;
pub mod color_error;
pub mod contact_sheet;
mod digits;
mod downmix;
mod encoding;
pub mod file_info;
pub mod json;
pub mod matching;
pub mod matroska;
pub mod midi;
pub mod oklab;
pub mod own_colors;
mod palette_digest;
mod palette_search;
pub mod patch;
pub mod picture;
pub mod png_crop;
pub mod png_read;
pub mod png_write;
pub mod quantize;
mod replace_sound;
pub mod resample;
pub mod sound;
pub mod sprite_sheet;
pub mod swatch;
mod warnings;
mod wav_decode;
mod wav_format;
pub mod wav_read;
pub mod wav_write;

pub use asset::Asset;
pub use encoding::TextEncoding;
pub use warnings::Warnings;
