//! Converts `\0SND` resources, each of which is a sound or, in some games, a tune.

use super::tune::TuneCodec;
use super::wave::WaveVariant;
use super::wave_codec::SoundCodec;
use super::wrapper;
use crate::blob::Blob;
use crate::error::Result;
use crate::media::Asset;
use crate::media::picture::Palette;
use crate::media::sound::Sound;
use crate::mohawk::codec::{Codec, Inspection, SaveContext, Template};
use crate::mohawk::round_trip::RoundTrip;

const SOUNDS: &dyn Codec = &SoundCodec(WaveVariant::Zoombinis);

/// Passes each resource to the codec that its wrapper calls for. A new one is a sound.
pub struct SoundOrTuneCodec;

fn is_tune(stored: &Blob) -> Result<bool> {
    Ok(wrapper::has_kind(&stored.read(0, wrapper::HEADER_BYTES as usize)?, b"MIDI"))
}

fn codec_of(stored: &Blob) -> Result<&'static dyn Codec> {
    Ok(if is_tune(stored)? { &TuneCodec } else { SOUNDS })
}

impl Codec for SoundOrTuneCodec {
    fn extension(&self) -> &'static str {
        SOUNDS.extension()
    }

    fn inspect(&self, stored: &Blob) -> Result<Inspection> {
        codec_of(stored)?.inspect(stored)
    }

    fn decode(&self, stored: &Blob, shared: &Palette) -> Result<Asset> {
        codec_of(stored)?.decode(stored, shared)
    }

    fn decode_sound(&self, stored: &Blob) -> Result<Sound> {
        codec_of(stored)?.decode_sound(stored)
    }

    fn encode(&self, saved: &Blob, saving: &mut SaveContext) -> Result<Blob> {
        match saving.old {
            Some(old) => codec_of(old)?.encode(saved, saving),
            None => SOUNDS.encode(saved, saving),
        }
    }

    fn template(&self, stored: &Blob) -> Result<Template> {
        codec_of(stored)?.template(stored)
    }

    fn reproduce(&self, stored: &Blob) -> Result<RoundTrip> {
        let round_trip = codec_of(stored)?.reproduce(stored)?;
        // Zoombinis has no tunes here, and the tools of other games are not known.
        Ok(if is_tune(stored)? { round_trip.allowing_mismatch() } else { round_trip })
    }
}
