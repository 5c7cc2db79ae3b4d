//! Runs the `ffmpeg` on the PATH, to decode a video into a pipe or to write a movie.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;

use super::request::MovieRequest;
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::media::png_read::DecodedPng;
use crate::store::Spool;
use crate::text::escaped;

/// This picks the first video stream that is not cover art.
pub const VIDEO_STREAM: &str = "0:V:0";

/// What FFmpeg has found in a video.
pub struct VideoInput {
    path: PathBuf,
    /// The size at which it is shown, in square pixels.
    pub size: (usize, usize),
    pub frame_duration_us: u64,
    /// The sample rate of its sound, if it has any.
    pub sample_rate: Option<u32>,
}

/// A running `ffmpeg`. It is stopped when this is dropped.
struct Process {
    child: Child,
    output: ChildStdout,
    /// Its messages go to a file, since a full pipe would stop it.
    messages: Arc<File>,
}

/// The pictures of a video that is being decoded.
pub struct VideoFrames {
    process: Process,
    size: (usize, usize),
}

/// An input of FFmpeg: the options that apply to it, and its path.
type InputFile<'a> = (&'a [String], &'a Path);

/// Returns FFmpeg's name for a file. The prefix keeps a name such as `-y` or `http:a` from meaning
/// anything else.
fn file_url(path: &Path) -> OsString {
    let mut url = OsString::from("file:");
    url.push(path);
    url
}

/// Has FFmpeg write a new file, with `options` that are split at spaces. `progress` is told how many
/// frames are done.
pub fn write_file(
    inputs: &[InputFile],
    options: &str,
    out: &Path,
    progress: impl Fn(usize),
) -> Result<()> {
    let mut words = Vec::from_iter(options.split(' '));
    words.extend(["-progress", "pipe:1"]);
    let mut process = Process::start_with_output(inputs, &words, file_url(out))?;
    for line in BufReader::new(&mut process.output).lines() {
        if let Some(frames) = value(&line?, "frame=").and_then(|frames| frames.parse().ok()) {
            progress(frames);
        }
    }
    process.finish_with_warning()
}

impl Process {
    /// Starts decoding `path`. The words `before` apply to the input, and those `after` to the output.
    fn start(before: &[String], path: &Path, after: &[&str]) -> Result<Self> {
        Self::start_with_output(&[(before, path)], after, "pipe:1".into())
    }

    fn start_with_output(inputs: &[InputFile], options: &[&str], output: OsString) -> Result<Self> {
        let messages = Arc::new(tempfile::tempfile()?);
        let mut command = Command::new("ffmpeg");
        command.args(["-nostdin", "-v", "error"]);
        for (input_options, path) in inputs {
            command.args(*input_options).arg("-i").arg(file_url(path));
        }
        command.args(options).arg(output);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(messages.try_clone()?);
        let mut child = command.spawn().map_err(|error| {
            if error.kind() != io::ErrorKind::NotFound {
                return Error::from(error).within("cannot run ffmpeg");
            }
            Error::invalid("it is no PNG or Smacker movie, and reading a video needs FFmpeg")
                .advise("install the ffmpeg package, or put ffmpeg from ffmpeg.org on the PATH")
        })?;
        let output = child.stdout.take().expect("the output is piped");
        Ok(Self { child, output, messages })
    }

    /// Waits for its end. Returns the first thing that it complained of, if it carried on past that.
    fn finish(&mut self) -> Result<Option<String>> {
        let status = self.child.wait()?;
        let said = Blob::lazy(self.messages.clone(), self.messages.metadata()?.len());
        let said = String::from_utf8_lossy(&said.read(0, 4096)?).into_owned();
        let complaint = said.lines().next().map(escaped);
        if status.success() {
            return Ok(complaint);
        }
        let cause = complaint.unwrap_or(status.to_string());
        Err(Error::invalid(format_args!("FFmpeg cannot read it as a video: {cause}")))
    }

    fn finish_with_warning(&mut self) -> Result<()> {
        if let Some(complaint) = self.finish()? {
            log::warn!("the video may be damaged, since FFmpeg said: {complaint}");
        }
        Ok(())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Returns the two numbers of a line such as `#dimensions 0: 640x480`, unless one is zero.
fn pair(report: &str, field: &str, separator: char) -> Option<(u64, u64)> {
    let (first, second) = value(report, field)?.split_once(separator)?;
    let first = first.parse().ok()?;
    let second = second.parse().ok()?;
    if first > 0 && second > 0 { Some((first, second)) } else { None }
}

/// Returns the rest of the line that starts with `field`.
fn value<'a>(report: &'a str, field: &str) -> Option<&'a str> {
    report.lines().find_map(|line| line.strip_prefix(field)).map(str::trim)
}

/// Returns FFmpeg's options for `--start` and `--end`.
pub fn trim_options(request: &MovieRequest) -> Vec<String> {
    let mut options = Vec::new();
    if request.start_us > 0 {
        options.extend(["-ss".into(), format!("{}us", request.start_us)]);
    }
    if let Some(end_us) = request.end_us {
        options.extend(["-t".into(), format!("{}us", end_us - request.start_us)]);
    }
    options
}

impl VideoInput {
    /// Decodes one frame, and reads the form of the streams from the head of FFmpeg's report.
    pub fn probe(path: &Path) -> Result<Self> {
        let options = ["-map", VIDEO_STREAM, "-map", "0:a:0?", "-frames:v", "1", "-f", "framecrc"];
        let mut process = Process::start(&[], path, &options)?;
        let report = io::read_to_string(&mut process.output)?;
        process.finish()?;
        let no_pictures = || Error::invalid("FFmpeg finds no pictures in it");
        let (width, height) = pair(&report, "#dimensions 0:", 'x').ok_or_else(no_pictures)?;
        let (seconds, frames) = pair(&report, "#tb 0:", '/').ok_or_else(no_pictures)?;
        let (across, down) = pair(&report, "#sar 0:", '/').unwrap_or((1, 1));
        // Pixels that are not square make one side longer, so that no detail is lost.
        let (width, height) = if across > down {
            ((width * across + down / 2) / down, height)
        } else {
            (width, (height * down + across / 2) / across)
        };
        Ok(Self {
            path: path.to_owned(),
            size: (width as usize, height as usize),
            frame_duration_us: (1_000_000 * seconds / frames).max(1000),
            sample_rate: value(&report, "#sample_rate 1:").and_then(|rate| rate.parse().ok()),
        })
    }

    /// Starts decoding the pictures, at this size and with one every `frame_duration_us`.
    pub fn frames(
        &self,
        request: &MovieRequest,
        size: (usize, usize),
        frame_duration_us: u64,
    ) -> Result<VideoFrames> {
        let filters = format!(
            "fps=1000000/{frame_duration_us}:start_time=0,scale={}:{}:flags=bicubic+accurate_rnd+full_chroma_int",
            size.0, size.1
        );
        let options = ["-map", VIDEO_STREAM, "-vf", &filters, "-pix_fmt", "rgba", "-f", "rawvideo"];
        Ok(VideoFrames {
            process: Process::start(&trim_options(request), &self.path, &options)?,
            size,
        })
    }

    /// Decodes the sound to a WAV of this rate. Silence fills any gap before or inside it.
    pub fn wav(&self, request: &MovieRequest, rate: u32, spool: Spool) -> Result<Blob> {
        let filter = format!("aresample={rate}:async=1:first_pts=0");
        let options = ["-map", "0:a:0", "-af", &filter, "-c:a", "pcm_s16le", "-f", "wav"];
        let mut process = Process::start(&trim_options(request), &self.path, &options)?;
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
