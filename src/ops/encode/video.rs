//! Has FFmpeg decode a video as a player would show it.

use std::io::{self, Read};
use std::path::PathBuf;

use super::excerpt::{Excerpt, LastFrame};
use super::ffmpeg::{Ffmpeg, Process, value};
use super::frame_rate;
use super::request::MovieRequest;
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::media::Warnings;
use crate::media::png_read::DecodedPng;
use crate::store::Spool;
use crate::warning::WarningKind;

/// This picks the first video stream that is not cover art.
const VIDEO_STREAM: &str = "0:V:0";
/// These filters bring HDR into the range of an ordinary screen, whose white is 203 nits.
const TONE_MAPPING: &str = "zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt709,\
                            tonemap=mobius:desat=0,zscale=t=iec61966-2-1,format=gbrp,";
/// These filters lay a picture with transparency over black. A palette would go to planes by way
/// of YUV, which changes its colours, so it becomes RGBA first.
const OVER_BLACK: &str = "format=rgba,format=gbrap,premultiply=inplace=1,format=gbrp,";
/// The names of FFmpeg's pixel formats that can have transparency start with one of these.
const ALPHA_FORMATS: [&str; 9] =
    ["yuva", "ayuv", "rgba", "bgra", "argb", "abgr", "gbrap", "ya", "pal8"];

/// What FFmpeg has found in a video.
pub struct VideoInput {
    path: PathBuf,
    pub excerpt: Excerpt,
    /// The size at which it is shown, in square pixels.
    pub size: (usize, usize),
    /// The time of a frame, going by FFmpeg's guess at the rate.
    nominal_duration_us: u64,
    /// The sample rate of its sound, if it has any.
    pub sample_rate: Option<u32>,
    /// The option that picks a decoder, where FFmpeg's own would drop the transparency.
    decoder: &'static str,
    /// The filters that give the colours which a player shows. Each ends with a comma.
    color_filters: String,
}

/// The pictures of a video that is being decoded.
pub struct VideoFrames {
    process: Process,
    size: (usize, usize),
}

/// Returns the two numbers of a line such as `#dimensions 0: 640x480`, unless one is zero.
fn pair(report: &str, field: &str, separator: char) -> Option<(u64, u64)> {
    let (first, second) = value(report, field)?.split_once(separator)?;
    let first = first.parse().ok()?;
    let second = second.parse().ok()?;
    if first > 0 && second > 0 { Some((first, second)) } else { None }
}

/// Returns a property of the first frame, such as `fmt:`, from the log of FFmpeg's `showinfo`.
fn property<'a>(log: &'a str, name: &str) -> &'a str {
    let lines = log.lines().filter(|line| line.starts_with("[Parsed_showinfo"));
    let mut words = lines.flat_map(str::split_whitespace);
    words.find_map(|word| word.strip_prefix(name)).unwrap_or_default()
}

/// Returns the option for the decoder that a WebM with transparency needs, going by FFmpeg's log.
/// That is stored beside the pictures, where only libvpx looks for it.
fn alpha_decoder(log: &str) -> Option<&'static str> {
    if !log.to_ascii_lowercase().contains("alpha_mode") {
        None
    } else if log.contains("Video: vp8") {
        Some("-c:v libvpx")
    } else if log.contains("Video: vp9") {
        Some("-c:v libvpx-vp9")
    } else {
        None
    }
}

impl VideoInput {
    /// Decodes one frame, and reads the form of the streams from the head of FFmpeg's report.
    pub fn probe(request: &MovieRequest, notes: &mut Warnings) -> Result<Self> {
        let options = format!("-map {VIDEO_STREAM} -map 0:a:0? -frames:v 1 -f framecrc");
        let (report, _) = Ffmpeg::new().input(&request.input).options(&options).report()?;
        let no_pictures = || Error::invalid("FFmpeg finds no pictures in it");
        let (width, height) = pair(&report, "#dimensions 0:", 'x').ok_or_else(no_pictures)?;
        let (seconds, frames) = pair(&report, "#tb 0:", '/').ok_or_else(no_pictures)?;
        let (across, down) = pair(&report, "#sar 0:", '/').unwrap_or((1, 1));
        let is_high_definition = width.max(height) >= 1280 || width.min(height) > 576;
        // Pixels that are not square make one side longer, so that no detail is lost.
        let (width, height) = if across > down {
            ((width * across + down / 2) / down, height)
        } else {
            (width, (height * down + across / 2) / across)
        };
        let mut video = Self {
            path: request.input.clone(),
            excerpt: Excerpt::of(request),
            size: (width as usize, height as usize),
            nominal_duration_us: (1_000_000 * seconds / frames).max(1000),
            sample_rate: value(&report, "#sample_rate 1:").and_then(|rate| rate.parse().ok()),
            decoder: "",
            color_filters: String::new(),
        };
        video.choose_colors(is_high_definition, notes)?;
        Ok(video)
    }

    /// Decodes the first frame with this decoder and these filters, and returns FFmpeg's log.
    fn try_first_frame(&self, decoder: &str, filters: &str) -> Result<String> {
        let options = format!("-map {VIDEO_STREAM} -vf {filters}showinfo -frames:v 1 -f null");
        let ffmpeg = Ffmpeg::new().options("-v info").options(decoder).input(&self.path);
        let (_, log) = ffmpeg.options(&options).report()?;
        Ok(log)
    }

    /// Chooses the decoder and the filters that give the colours which a player shows.
    fn choose_colors(&mut self, is_high_definition: bool, notes: &mut Warnings) -> Result<()> {
        let mut log = self.try_first_frame("", "")?;
        if let Some(decoder) = alpha_decoder(&log) {
            if let Ok(with_alpha) = self.try_first_frame(decoder, "") {
                self.decoder = decoder;
                log = with_alpha;
            } else {
                let message = "its transparency was ignored, since this FFmpeg has no libvpx";
                notes.warn(WarningKind::MovieForm, message);
            }
        }

        let format = property(&log, "fmt:");
        let is_yuv = format.starts_with("yuv") && !format.starts_with("yuvj");
        if matches!(property(&log, "color_trc:"), "smpte2084" | "arib-std-b67") {
            if self.try_first_frame(self.decoder, TONE_MAPPING).is_ok() {
                self.color_filters.push_str(TONE_MAPPING);
                let message = "the video is HDR, so its brightest parts were dimmed to fit";
                notes.warn(WarningKind::MovieForm, message);
            } else {
                let message =
                    "the video is HDR, which this FFmpeg cannot convert, so it is washed out";
                notes.warn(WarningKind::MovieForm, message);
            }
        } else if is_yuv && is_high_definition && property(&log, "color_space:") == "unknown" {
            // Players take untagged HD video for BT.709, where FFmpeg takes it for BT.601.
            self.color_filters.push_str("setparams=colorspace=bt709,");
        }
        if ALPHA_FORMATS.iter().any(|start| format.starts_with(start)) {
            self.color_filters.push_str(OVER_BLACK);
        }
        Ok(())
    }

    /// Returns the time of a frame at which a movie shows the video's pictures most faithfully.
    pub fn frame_duration_us(&self, notes: &mut Warnings) -> Result<u64> {
        let options = format!("-map {VIDEO_STREAM} -c copy {} -f framecrc", self.excerpt.limit());
        let ffmpeg = Ffmpeg::new().options(&self.excerpt.seek()).input(&self.path);
        let (report, _) = ffmpeg.options(&options).report()?;
        let Some((seconds, ticks)) = pair(&report, "#tb 0:", '/') else {
            return Ok(self.nominal_duration_us);
        };
        let mut times_us = Vec::new();
        // A packet's line has its stream, the time to decode it, and then the time to show it.
        for line in report.lines().filter(|line| !line.starts_with('#')) {
            match line.split(',').nth(2).map(|time| time.trim().parse::<i64>()) {
                Some(Ok(time)) if time != i64::MIN => {
                    times_us.push((time as f64 * 1e6 * seconds as f64 / ticks as f64) as i64);
                }
                _ => return Ok(self.nominal_duration_us),
            }
        }
        times_us.sort_unstable();
        Ok(frame_rate::choose(&times_us, self.nominal_duration_us, notes))
    }

    /// Adds the video to a command line, as its last input, which has this number.
    ///
    /// FFmpeg starts the clock of an MPEG stream at the first of the tracks that are in use. So both
    /// go to an output that takes nothing, and pictures and sound that are decoded apart stay in step.
    pub fn add_to(&self, ffmpeg: Ffmpeg, number: usize) -> Ffmpeg {
        let ffmpeg = ffmpeg.options(self.decoder).options(&self.excerpt.seek()).input(&self.path);
        ffmpeg.options(&format!("-map {number}:V:0 -map {number}:a:0? -c copy -t 0 -f null -"))
    }

    /// Returns a command line that gives `count` pictures in `seconds`, scaled to `size`, and then
    /// passed through `last_filter`. It lacks only its output.
    pub fn pictures(
        &self,
        (count, seconds): (u64, u64),
        last_frame: LastFrame,
        (width, height): (usize, usize),
        last_filter: &str,
    ) -> Ffmpeg {
        let timing = self.excerpt.picture_filters(count, seconds, last_frame);
        let colors = &self.color_filters;
        let scale = format!("scale={width}:{height}:flags=bicubic+accurate_rnd+full_chroma_int");
        let options = format!("-map {VIDEO_STREAM} -vf {timing},{colors}{scale},{last_filter}");
        self.add_to(Ffmpeg::new(), 0).options(&options)
    }

    /// Starts decoding the pictures, at this size and with one every `frame_duration_us`.
    pub fn frames(&self, size: (usize, usize), frame_duration_us: u64) -> Result<VideoFrames> {
        let rate = (1_000_000, frame_duration_us);
        let ffmpeg = self.pictures(rate, LastFrame::Rounded, size, "format=rgba");
        Ok(VideoFrames { process: ffmpeg.options("-f rawvideo").pipe()?, size })
    }

    /// Decodes the sound to a WAV of this rate.
    pub fn wav(&self, rate: u32, spool: Spool) -> Result<Blob> {
        let filters = self.excerpt.sound_filters();
        let options = format!("-map 0:a:0 -af {filters} -ar {rate} -c:a pcm_s16le -f wav");
        let mut process = self.add_to(Ffmpeg::new(), 0).options(&options).pipe()?;
        let wav = spool.capture(|out| {
            io::copy(&mut process.output, out)?;
            Ok(())
        })?;
        process.finish()?;
        Ok(wav)
    }
}

impl VideoFrames {
    pub fn next(&mut self) -> Result<Option<DecodedPng>> {
        let (width, height) = self.size;
        let mut rgba = vec![[0; 4]; width * height];
        match self.process.output.read_exact(rgba.as_flattened_mut()) {
            Ok(()) => Ok(Some(DecodedPng { width, height, rgba, indexed: None })),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                self.process.finish_with_warning()?;
                Ok(None)
            }
            Err(error) => Err(error.into()),
        }
    }
}
