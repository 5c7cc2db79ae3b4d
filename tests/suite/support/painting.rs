//! Makes the pictures and sounds of the made-up games, without the code under test.

/// A picture of red, green and blue pixels.
#[derive(Clone)]
pub struct Picture {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<[u8; 3]>,
}

impl Picture {
    /// Returns a pattern of 64 colours that differs for each seed, and has no symmetry.
    pub fn pattern((width, height): (usize, usize), seed: usize) -> Self {
        let mut pixels = Vec::new();
        for y in 0..height {
            for x in 0..width {
                let level = |step: usize| (40 + 56 * (step % 4) + 8 * (seed % 5)) as u8;
                pixels.push([
                    level(x / 24 + seed),
                    level(y / 16),
                    level((x + 2 * y) / (40 + seed)),
                ]);
            }
        }
        Self { width, height, pixels }
    }

    /// Makes a picture of RGBA bytes.
    pub fn of_rgba((width, height): (usize, usize), rgba: &[u8]) -> Self {
        let pixels = Vec::from_iter(rgba.chunks(4).map(|pixel| [pixel[0], pixel[1], pixel[2]]));
        assert_eq!(pixels.len(), width * height);
        Self { width, height, pixels }
    }

    /// Returns the picture with another drawn over it.
    pub fn with(mut self, other: &Self, left: usize, top: usize) -> Self {
        for (y, row) in other.pixels.chunks(other.width).enumerate() {
            self.pixels[(top + y) * self.width + left..][..row.len()].copy_from_slice(row);
        }
        self
    }

    pub fn part(&self, left: usize, top: usize, (width, height): (usize, usize)) -> Self {
        let mut pixels = Vec::new();
        for y in top..top + height {
            pixels.extend(&self.pixels[y * self.width + left..][..width]);
        }
        Self { width, height, pixels }
    }

    /// Returns the mean difference between the channels of two pictures of one size, of 255.
    pub fn distance_to(&self, other: &Self) -> f64 {
        let levels = self.pixels.as_flattened().iter().zip(other.pixels.as_flattened());
        let sum: f64 = levels.map(|(&ours, &theirs)| f64::from(ours.abs_diff(theirs))).sum();
        sum / (3 * self.pixels.len()) as f64
    }

    pub fn png(&self) -> Vec<u8> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fastest);
        encoder.write_header().unwrap().write_image_data(self.pixels.as_flattened()).unwrap();
        file
    }
}

/// A sound of one channel, at 22,050 Hz.
pub struct Sound(pub Vec<i16>);

/// Returns a fifth of a second of one pitch. Its first sample is not silent.
pub fn tone(pitch: f64) -> Sound {
    let level = |n: u32| 8000.0 * (std::f64::consts::TAU * pitch * f64::from(n) / 22_050.0).sin();
    // The levels are those that 8 bits can hold too.
    Sound((1..=4410).map(|n| (level(n) / 256.0).ceil() as i16 * 256).collect())
}

impl Sound {
    pub fn wav(&self) -> Vec<u8> {
        let len = 2 * self.0.len() as u32;
        let mut file = b"RIFF".to_vec();
        file.extend((36 + len).to_le_bytes());
        file.extend(b"WAVEfmt ");
        for field in [16, 0x0001_0001, 22_050, 44_100, 0x0010_0002u32] {
            file.extend(field.to_le_bytes());
        }
        file.extend(b"data");
        file.extend(len.to_le_bytes());
        file.extend(self.0.iter().flat_map(|sample| sample.to_le_bytes()));
        file
    }

    /// Returns the ratio of this sound to its difference from another, in decibels.
    pub fn signal_to_noise(&self, other: &Self) -> f64 {
        let mut signal = 0.0;
        let mut noise = 0.0;
        for (&ours, &theirs) in self.0.iter().zip(&other.0) {
            signal += f64::from(ours).powi(2);
            noise += (f64::from(ours) - f64::from(theirs)).powi(2);
        }
        10.0 * (signal / noise).log10()
    }
}
