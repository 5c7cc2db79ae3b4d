//! Decodes every frame of a Smacker movie.
//!
//! With `--rgb` it writes the frames to standard output as raw rgb24. Without, it does nothing with
//! them, which measures the decoder alone.

use std::error::Error;
use std::ffi::OsStr;
use std::io::Write;
use std::process::ExitCode;

use relicfs::smacker::Decoder;

fn main() -> ExitCode {
    let (flags, paths): (Vec<_>, Vec<_>) =
        std::env::args_os().skip(1).partition(|argument| argument == "--rgb");
    let [path] = &paths[..] else {
        eprintln!("usage: decode [--rgb] MOVIE");
        return ExitCode::from(2);
    };
    if let Err(error) = decode(path, !flags.is_empty()) {
        eprintln!("decode: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn decode(path: &OsStr, write_rgb: bool) -> Result<(), Box<dyn Error>> {
    let mut decoder = Decoder::open(path)?;
    let pixels = decoder.header().width * decoder.header().height;
    if write_rgb {
        let mut rgb = vec![0; pixels * 3];
        let mut out = std::io::stdout().lock();
        while decoder.next_frame_rgb(&mut rgb)? {
            out.write_all(&rgb)?;
        }
        out.flush()?;
    } else {
        let mut indices = vec![0; pixels];
        while let Some(palette) = decoder.next_frame(&mut indices)? {
            std::hint::black_box((&indices, palette));
        }
    }
    Ok(())
}
