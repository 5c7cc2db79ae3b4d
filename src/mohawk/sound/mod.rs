//! Converts sampled sounds to and from WAV files, and tunes (`tMID` music) to and from MIDI files.

mod adpcm;
mod cues;
mod mpeg;
pub mod sound_or_tune;
pub mod tune;
pub mod wave;
pub mod wave_codec;
pub mod wrapper;
