//! Has ImageMagick and FFmpeg say what a picture or a movie looks like.

use super::sandbox::Sandbox;

impl Sandbox {
    /// Returns the RGBA pixels of pictures, one after the other. Clear pixels are all zero.
    #[track_caller]
    pub fn pixels_of(&self, pictures: &str) -> Vec<u8> {
        let mut pixels = self.sh(&format!("convert {pictures} -depth 8 rgba:-")).bytes();
        for pixel in pixels.chunks_mut(4) {
            if pixel[3] == 0 {
                pixel.fill(0);
            }
        }
        pixels
    }

    /// Returns a picture's width and height, such as `640x480`.
    #[track_caller]
    pub fn picture_size(&self, picture: &str) -> String {
        self.sh(&format!("identify -format %wx%h {picture}")).stdout()
    }

    /// Checks that two pictures have the same size and look the same, however they are stored.
    #[track_caller]
    pub fn assert_alike(&self, first: &str, second: &str) {
        assert_eq!(self.picture_size(first), self.picture_size(second), "{first} and {second}");
        assert!(self.pixels_of(first) == self.pixels_of(second), "{first} and {second} differ");
    }

    /// Returns the palette indices of a PNG that has been through FFmpeg's `filter`.
    #[track_caller]
    pub fn indices_of(&self, picture: &str, filter: &str) -> Vec<u8> {
        const PALETTE_BYTES: usize = 1024;
        let ffmpeg = format!("ffmpeg -v error -i {picture} -vf {filter} -f rawvideo -");
        let mut indices = self.sh(&ffmpeg).bytes();
        indices.truncate(indices.len() - PALETTE_BYTES);
        indices
    }

    /// Returns FFmpeg's digest of each frame of `input`. FFmpeg must have no complaint.
    #[track_caller]
    pub fn frame_digests(&self, input: &str) -> Vec<String> {
        let output = "-an -fps_mode passthrough -pix_fmt rgb24 -f framemd5 -";
        let ffmpeg = self.sh(&format!("ffmpeg -v error -i {input} {output}"));
        assert_eq!(ffmpeg.stderr(), "");
        let mut digests = Vec::new();
        for line in ffmpeg.lines() {
            if !line.starts_with('#') {
                digests.push(line.rsplit(' ').next().unwrap().to_owned());
            }
        }
        assert!(!digests.is_empty(), "{input} has no frames");
        digests
    }
}
