//! Converts sounds to and from WAV files. They are `\0SND` resources in Zoombinis, `MSND` in Myst,
//! and `tWAV` elsewhere.
//!
//! See "Sounds" in docs/formats.md.

use super::wave::{AudioEncoding, MohawkWave, WaveVariant};
use crate::blob::Blob;
use crate::error::{Error, ParseResult, Result, ensure};
use crate::media::file_info::{FileInfo, MediaInfo};
use crate::media::picture::Palette;
use crate::media::sound::{Loop, SampleFormat, Sound};
use crate::media::wav_read::ParsedWav;
use crate::media::{Asset, Warnings, wav_write};
use crate::mohawk::codec::{Codec, Inspection, SaveContext, Template, padded_with_zeros};
use crate::mohawk::game_kind::GameKind;
use crate::mohawk::most_common::most_common;
use crate::mohawk::round_trip::RoundTrip;

/// Riven's sounds have this rate.
const RIVEN_RATE: u32 = 22_050;
/// A new sound of any other game gets this format if the archive has no others to go by.
const ZOOMBINIS_FORMAT: SampleFormat = SampleFormat { rate: 11_025, bits: 8, channels: 1 };

/// Converts the sounds of one variant.
pub struct SoundCodec(pub WaveVariant);

/// Holds a sound resource in either of the forms that it can have.
enum StoredSound {
    Mohawk(MohawkWave),
    /// It is an ordinary WAV file, as in Myst's Masterpiece Edition.
    Riff(ParsedWav),
}

impl SoundCodec {
    fn read(&self, stored: &Blob) -> Result<StoredSound> {
        if self.0 == WaveVariant::OtherGames && stored.read(0, 4)?.starts_with(b"RIFF") {
            let as_damage =
                |error: Error| if error.is_system() { error } else { Error::damaged(error) };
            return ParsedWav::read(stored).map(StoredSound::Riff).map_err(as_damage);
        }
        MohawkWave::read(stored, self.0).map(StoredSound::Mohawk)
    }

    /// Returns a sound with no samples for `wav` to be saved over. It has the format that is most
    /// common among the peers, or else its game's.
    fn empty_for(&self, wav: &ParsedWav, saving: &SaveContext) -> Result<StoredSound> {
        let mut formats = Vec::new();
        for peer in saving.peers {
            match self.read(peer).ok_unless_system()? {
                Some(StoredSound::Riff(wav)) => formats.push((None, wav.nearest_storable_format())),
                Some(StoredSound::Mohawk(wave)) => {
                    // MPEG cannot be encoded, so ADPCM stands in for it.
                    let encoding =
                        if wave.is_mpeg() { AudioEncoding::Adpcm } else { wave.encoding() };
                    formats.push((Some(encoding), wave.format()));
                }
                None => {}
            }
        }
        let own_format = wav.nearest_storable_format();
        let channels = own_format.channels;
        // The Masterpiece Edition plays nothing but RIFF.
        if saving.game == GameKind::Masterpiece {
            formats.retain(|(encoding, _)| encoding.is_none());
        }
        let usual = match saving.game {
            GameKind::Riven => {
                (Some(AudioEncoding::Adpcm), SampleFormat { rate: RIVEN_RATE, bits: 16, channels })
            }
            GameKind::Masterpiece => (None, own_format),
            GameKind::Myst if u16::try_from(own_format.rate).is_ok() => {
                (Some(AudioEncoding::Raw), own_format)
            }
            _ => (Some(AudioEncoding::Raw), ZOOMBINIS_FORMAT),
        };
        Ok(match most_common(formats).unwrap_or(usual) {
            (Some(encoding), format) => {
                StoredSound::Mohawk(MohawkWave::empty(self.0, encoding, format))
            }
            (None, format) => StoredSound::Riff(ParsedWav::empty(format)),
        })
    }

    /// Returns whether the resource being replaced has cues, or any other of its type has.
    fn uses_cues(&self, saving: &SaveContext) -> Result<bool> {
        for stored in saving.old.into_iter().chain(saving.peers) {
            if let Some(StoredSound::Mohawk(wave)) = self.read(stored).ok_unless_system()?
                && wave.has_cues()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Checks that `stored` decodes to `sound`. ADPCM loses detail, so only its length counts.
    fn check_read_back(&self, stored: &Blob, sound: &Sound) -> Result<()> {
        let read_back = self.read(stored).map_err(Error::in_own_output)?;
        let is_lossy = matches!(&read_back, StoredSound::Mohawk(wave) if wave.encoding() == AudioEncoding::Adpcm);
        let found = read_back.sound().map_err(Error::in_own_output)?;
        let properties = |sound: &Sound| {
            let repeat = sound.marks.repeat.map(|repeat| (repeat.start, repeat.end));
            (sound.format, sound.frames(), repeat, sound.marks.cues.clone())
        };
        let is_same = properties(&found) == properties(sound)
            && (is_lossy || found.samples.same_as(&sound.samples)?);
        ensure!(is_same, internal, "a sound reads back wrongly");
        Ok(())
    }
}

impl StoredSound {
    fn sound(&self) -> Result<Sound> {
        match self {
            Self::Mohawk(wave) => wave.sound(),
            Self::Riff(wav) => Ok(wav.as_sound()),
        }
    }
}

impl Codec for SoundCodec {
    fn extension(&self) -> &'static str {
        "wav"
    }

    fn inspect(&self, stored: &Blob) -> Result<Inspection> {
        Ok(Inspection::File(match self.read(stored)? {
            StoredSound::Mohawk(wave) if wave.is_mpeg() => {
                FileInfo::new("mp2", wave.audio().len()).read_only()
            }
            StoredSound::Mohawk(wave) => FileInfo::sound(&wave.without_samples()),
            StoredSound::Riff(wav) => FileInfo {
                writable: wav.format == wav.nearest_storable_format(),
                detail: MediaInfo::Sound { format: wav.format, frames: wav.frames() },
                ..FileInfo::new("wav", stored.len())
            },
        }))
    }

    fn decode(&self, stored: &Blob, _: &Palette) -> Result<Asset> {
        Ok(Asset::File(match self.read(stored)? {
            StoredSound::Mohawk(wave) if wave.is_mpeg() => wave.audio().clone(),
            StoredSound::Mohawk(wave) => wav_write::wav(&wave.sound()?),
            StoredSound::Riff(_) => stored.clone(),
        }))
    }

    fn decode_sound(&self, stored: &Blob) -> Result<Sound> {
        let sound = self.read(stored)?;
        match &sound {
            StoredSound::Mohawk(wave) => {
                ensure!(!wave.is_mpeg(), unsupported, "MPEG audio is not decoded")
            }
            StoredSound::Riff(wav) => {
                let format = wav.format;
                ensure!(
                    format == wav.nearest_storable_format(),
                    unsupported,
                    "{format} is not decoded"
                );
            }
        }
        sound.sound()
    }

    fn encode(&self, saved: &Blob, saving: &mut SaveContext) -> Result<Blob> {
        let mut wav = ParsedWav::read(saved)?;
        if self.0 == WaveVariant::Zoombinis && wav.cues.is_some() && !self.uses_cues(saving)? {
            // Zoombinis itself has no cues, so an editor's markers are not stored in it.
            wav.cues = None;
        }
        let old = match saving.old {
            Some(old) => self.read(old)?,
            None => self.empty_for(&wav, saving)?,
        };
        let old_sound = old.sound()?;
        let mut sound = wav.to_sound(&old_sound, saving.warnings)?;
        if matches!(old, StoredSound::Mohawk(_))
            && matches!(sound.marks.repeat, Some(Loop { plays: 1, .. }))
        {
            // A loop that plays once has no repeats, which is stored as no loop.
            sound.marks.repeat = None;
        }
        if let Some(stored) = saving.old
            && sound.marks == old_sound.marks
            && sound.samples.same_as(&old_sound.samples)?
        {
            return Ok(stored.clone());
        }
        ensure!(
            sound.frames() > 0,
            invalid,
            "the WAV holds no samples; for silence, save a short silent sound"
        );
        let stored = match old {
            StoredSound::Mohawk(old) => old.encode_with(&sound, saving.warnings)?,
            StoredSound::Riff(_) => wav_write::wav(&sound),
        };
        self.check_read_back(&stored, &sound)?;
        Ok(stored)
    }

    fn padded(&self, stored: &Blob, len: u64) -> Result<Option<Blob>> {
        const CHUNK_HEADER_BYTES: u64 = 8;
        if !matches!(self.read(stored)?, StoredSound::Riff(_)) {
            return padded_with_zeros(self, stored, len);
        }
        // A WAV is shown as it is stored, so its padding is a chunk that readers pass over.
        let Some(gap) = len.checked_sub(stored.len() + CHUNK_HEADER_BYTES) else { return Ok(None) };
        let header =
            |tag: &[u8; 4], len: u64| Blob::from([*tag, (len as u32).to_le_bytes()].concat());
        Ok(Some(Blob::join([
            header(b"RIFF", len - CHUNK_HEADER_BYTES),
            stored.after(CHUNK_HEADER_BYTES),
            header(b"JUNK", gap),
            Blob::repeating(0, gap),
        ])))
    }

    fn template(&self, stored: &Blob) -> Result<Template> {
        match self.read(stored)? {
            StoredSound::Mohawk(wave) if wave.encoding() == AudioEncoding::Raw => {
                let mut blank = wave.without_samples();
                blank.samples = Blob::repeating(0, blank.samples.len());
                wave.encode_with(&blank, &mut Warnings::default()).map(Template::Blank)
            }
            _ => Ok(Template::None),
        }
    }

    fn reproduce(&self, stored: &Blob) -> Result<RoundTrip> {
        match self.read(stored)? {
            StoredSound::Mohawk(old) if !old.is_mpeg() => {
                let ours = old.encode_with(&old.sound()?, &mut Warnings::default())?;
                let round_trip = RoundTrip::of(&ours, stored)?;
                Ok(if old.is_reproducible() { round_trip } else { round_trip.allowing_mismatch() })
            }
            _ => RoundTrip::of_unconverted(stored),
        }
    }
}
