//! Turns `--start` and `--end` into FFmpeg's options and filters.

use super::request::MovieRequest;

/// Decoding begins this long before the start. A seek in an MPEG stream lands between key frames,
/// and the picture that is on the screen at the start may have come well before it.
const LEAD_US: u64 = 15_000_000;

/// Says what becomes of a last frame that the video only partly fills.
#[derive(Clone, Copy)]
pub enum LastFrame {
    /// It is always kept. A QuickTime movie needs this, since its sound ends with its pictures.
    Kept,
    /// It is kept if it is at least half filled. A Smacker movie needs this, since its frames are
    /// a little short, so nearly every video would gain one.
    Rounded,
}

/// The part of a video or a sound that is kept. Its times are in microseconds.
pub struct Excerpt {
    /// FFmpeg seeks to this time, and counts from there.
    seek_us: u64,
    /// This much is then decoded and dropped.
    skip_us: u64,
    duration_us: Option<u64>,
}

impl Excerpt {
    pub fn of(request: &MovieRequest) -> Self {
        let skip_us = request.start_us.min(LEAD_US);
        let duration_us = request.end_us.map(|end_us| end_us - request.start_us);
        Self { seek_us: request.start_us - skip_us, skip_us, duration_us }
    }

    /// Returns the options that go before the input.
    pub fn seek(&self) -> String {
        if self.seek_us == 0 {
            return String::new();
        }
        format!("-noaccurate_seek -ss {}us", self.seek_us)
    }

    /// Returns the option that ends an output which has no filters.
    pub fn limit(&self) -> String {
        match self.duration_us {
            Some(duration_us) => format!("-t {}us", self.skip_us + duration_us),
            None => String::new(),
        }
    }

    /// Returns the filters that give its pictures at a steady rate, of `count` in `seconds`.
    pub fn picture_filters(&self, count: u64, seconds: u64, last_frame: LastFrame) -> String {
        let skip_us = self.skip_us;
        let eof_action = match last_frame {
            LastFrame::Kept => "pass",
            LastFrame::Rounded => "round",
        };
        let rate = format!("fps={count}/{seconds}:start_time=0:eof_action={eof_action}");
        let mut filters = format!("settb=1/1000000,setpts=PTS-{skip_us},{rate}");
        if let Some(duration_us) = self.duration_us {
            let frames = (duration_us as f64 / 1e6 * count as f64 / seconds as f64).round();
            filters += &format!(",trim=end_frame={}", frames.max(1.0));
        }
        filters
    }

    /// Returns the filters that give its sound. Silence fills any gap before or inside that.
    pub fn sound_filters(&self) -> String {
        let mut trim = format!("atrim=start={}us", self.skip_us);
        if let Some(duration_us) = self.duration_us {
            trim += &format!(":end={}us", self.skip_us + duration_us);
        }
        format!("aresample=async=1:first_pts=0,{trim},asetpts=PTS-STARTPTS")
    }
}
