//! Decodes a late frame without decoding all the frames before it.
//!
//! A packet's bits depend on no other packet: it either paints a block or keeps it. So batches of
//! packets are decoded on all cores, from the wanted frame backwards, each onto a layer of its own.
//! Older layers fill the gaps in newer ones until every block has been painted.

use std::ops::Range;
use std::sync::Arc;

use super::frame::{Canvas, Frame};
use super::movie::Movie;
use super::words::Trees;
use crate::error::{Error, Result};
use crate::parallel;

/// The number of packets in each of the first batches. It doubles in every round.
const FIRST_BATCH_LEN: usize = 4;
const MAX_BATCH_LEN: usize = 256;

/// The blocks that some consecutive packets paint.
struct Layer {
    canvas: Canvas,
    /// Whether each block of the canvas has been painted.
    painted: Vec<bool>,
    /// The damage found in the layer's last packet.
    damage: Option<Error>,
}

impl Layer {
    /// Takes from `older` the blocks that it has painted and this layer has not.
    fn fill_gaps_from(&mut self, older: &Canvas, is_painted: impl Fn(usize) -> bool) {
        for (n, (block, painted)) in self.canvas.iter_mut().zip(&mut self.painted).enumerate() {
            if !*painted && is_painted(n) {
                *block = older[n];
                *painted = true;
            }
        }
    }
}

impl Movie {
    /// Paints some packets onto a layer that has nothing painted yet.
    fn decode_layer(&self, trees: &Trees, packets: Range<usize>) -> Result<Layer> {
        let blocks = self.header.blocks();
        let mut layer =
            Layer { canvas: vec![[0; 16]; blocks], painted: vec![false; blocks], damage: None };
        for number in packets {
            layer.damage =
                self.paint(trees, number, &mut layer.canvas, |run| layer.painted[run].fill(true))?;
        }
        Ok(layer)
    }

    /// Returns the frame that `packets` turn `before` into, and how many of them had to be decoded.
    /// The range must not be empty.
    pub fn decode_skipping(
        &self,
        trees: &Trees,
        before: &Frame,
        packets: Range<usize>,
    ) -> Result<(Frame, usize)> {
        let mut start = packets.end - 1;
        let mut top = self.decode_layer(trees, start..packets.end)?;
        let mut batch_len = FIRST_BATCH_LEN;
        while start > packets.start && top.painted.contains(&false) {
            let edge = |n: usize| start.saturating_sub(n * batch_len).max(packets.start);
            let count = parallel::cores().min(8);
            for older in parallel::map(count, |n| self.decode_layer(trees, edge(n + 1)..edge(n))) {
                let older = older?;
                top.fill_gaps_from(&older.canvas, |n| older.painted[n]);
            }
            start = edge(count);
            batch_len = (batch_len * 2).min(MAX_BATCH_LEN);
        }
        top.fill_gaps_from(&before.canvas, |_| true);

        let mut colors = before.colors;
        for number in packets.clone() {
            self.update_colors(number, &mut colors)?;
        }
        let frame = Frame { canvas: Arc::new(top.canvas), colors, damage: top.damage };
        Ok((frame, packets.end - start))
    }
}
