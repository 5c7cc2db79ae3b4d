//! Builds a late frame backwards.
//!
//! A packet's bits depend on no other packet. So stretches of them are painted on all cores, each
//! on a sheet of its own, and the sheets are laid under one another until no block shows through.

use std::ops::Range;
use std::sync::Arc;

use super::movie::Movie;
use super::video::{Canvas, Frame};
use super::words::Trees;
use crate::error::{Error, Result};
use crate::parallel;

const FIRST_STRETCH: usize = 4;
const LONGEST_STRETCH: usize = 256;

struct Sheet {
    canvas: Canvas,
    painted: Vec<bool>,
    /// That of its last packet.
    damage: Option<Error>,
}

impl Sheet {
    fn lay_over(&mut self, under: &Canvas, is_painted: impl Fn(usize) -> bool) {
        for (n, (block, painted)) in self.canvas.iter_mut().zip(&mut self.painted).enumerate() {
            if !*painted && is_painted(n) {
                (*block, *painted) = (under[n], true);
            }
        }
    }
}

impl Movie {
    fn sheet(&self, trees: &Trees, packets: Range<usize>) -> Result<Sheet> {
        let blocks = self.header.blocks();
        let mut sheet =
            Sheet { canvas: vec![[0; 16]; blocks], painted: vec![false; blocks], damage: None };
        for number in packets {
            sheet.damage =
                self.paint(trees, number, &mut sheet.canvas, |run| sheet.painted[run].fill(true))?;
        }
        Ok(sheet)
    }

    /// The frame that `packets` turn `before` into, and how many of them had to be decoded.
    pub fn leap(
        &self,
        trees: &Trees,
        before: &Frame,
        packets: Range<usize>,
    ) -> Result<(Frame, usize)> {
        let mut start = packets.end - 1;
        let mut top = self.sheet(trees, start..packets.end)?;
        let mut stretch = FIRST_STRETCH;
        while start > packets.start && top.painted.contains(&false) {
            let edge = |n: usize| start.saturating_sub(n * stretch).max(packets.start);
            let count = parallel::cores().min(8);
            for under in parallel::map(count, |n| self.sheet(trees, edge(n + 1)..edge(n))) {
                let under = under?;
                top.lay_over(&under.canvas, |n| under.painted[n]);
            }
            start = edge(count);
            stretch = (stretch * 2).min(LONGEST_STRETCH);
        }
        top.lay_over(&before.canvas, |_| true);

        let mut colors = before.colors;
        packets.clone().try_for_each(|number| self.update_colors(number, &mut colors))?;
        Ok((
            Frame { canvas: Arc::new(top.canvas), colors, damage: top.damage },
            packets.end - start,
        ))
    }
}
