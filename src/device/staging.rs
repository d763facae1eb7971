//! The host's side of a transfer, where numbers are packed and take the device's precision.

use super::array::Array;
use super::program::Precision;
use crate::runtime::{Allocator, Buffer, Result, Team};
use bytemuck::cast_slice_mut;

/// Numbers cross in runs of about this many, which stay in cache.
const RUN: usize = 1 << 17;

#[derive(Default)]
pub struct Staging(Buffer<f64>);

impl Staging {
    /// For transfers of up to `most` numbers, in pieces that are no longer than `piece`.
    pub fn reserve(&mut self, allocator: &mut Allocator, most: usize, piece: usize) -> Result<()> {
        allocator.reserve(&mut self.0, most.min(RUN).max(piece))
    }

    /// Sends `count` pieces of `len` numbers. `fill` writes those from the one that it is told.
    pub fn send(
        &mut self,
        (to, precision): (&mut Array, Precision),
        [count, len]: [usize; 2],
        team: Team<'_>,
        mut fill: impl FnMut(usize, &mut [f64]) -> Result<()>,
    ) -> Result<()> {
        let step = self.0.len() / len;
        for first in (0..count).step_by(step) {
            team.proceed()?;
            let run = &mut self.0[..step.min(count - first) * len];
            fill(first, run)?;
            if precision == Precision::Single {
                to.view().write(first * len, narrow(run))?;
            } else {
                to.view().write(first * len, run)?;
            }
        }
        Ok(())
    }

    /// Sends a vector, padded with `rest` to whole tiles.
    pub fn send_vector(
        &mut self,
        (to, precision): (&mut Array, Precision),
        (len, rest): (usize, f64),
        team: Team<'_>,
        value: impl Fn(usize) -> f64,
    ) -> Result<()> {
        let tile = precision.tile();
        self.send((to, precision), [len.div_ceil(tile), tile], team, |first, run| {
            let (own, padding) = run.split_at_mut(run.len().min(len - first * tile));
            own.iter_mut().zip(first * tile..).for_each(|(out, k)| *out = value(k));
            padding.fill(rest);
            Ok(())
        })
    }

    /// Sends `len` points in panels of a tile, coordinate by coordinate, padded with zeros to `depth`.
    pub fn send_panels(
        &mut self,
        (to, precision): (&mut Array, Precision),
        [len, d, depth]: [usize; 3],
        team: Team<'_>,
        coordinate: impl Fn(usize, usize) -> f64,
    ) -> Result<()> {
        let tile = precision.tile();
        self.send((to, precision), [len.div_ceil(tile) * depth, tile], team, |first, run| {
            for (line, out) in (first..).zip(run.chunks_mut(tile)) {
                let (left, axis) = (line / depth * tile, line % depth);
                let (own, padding) =
                    out.split_at_mut(if axis < d { tile.min(len - left) } else { 0 });
                own.iter_mut().zip(left..).for_each(|(out, k)| *out = coordinate(k, axis));
                padding.fill(0.0);
            }
            Ok(())
        })
    }

    /// Shows `visit` the first `count` pieces of `len` numbers, each with its position.
    pub fn receive(
        &mut self,
        (from, precision): (&Array, Precision),
        [count, len]: [usize; 2],
        mut visit: impl FnMut(usize, &[f64]),
    ) -> Result<()> {
        let step = self.0.len() / len;
        for first in (0..count).step_by(step) {
            let run = &mut self.0[..step.min(count - first) * len];
            if precision == Precision::Single {
                let count = run.len();
                from.view().read(first * len, &mut cast_slice_mut::<f64, f32>(run)[..count])?;
                widen(run);
            } else {
                from.view().read(first * len, run)?;
            }
            (first..).zip(run.chunks(len)).for_each(|(k, piece)| visit(k, piece));
        }
        Ok(())
    }
}

/// Packs the numbers at the front, in f32.
fn narrow(run: &mut [f64]) -> &[f32] {
    const BLOCK: usize = 64;
    let len = run.len();
    for first in (0..len).step_by(BLOCK) {
        let (mut block, count) = ([0.0; BLOCK], BLOCK.min(len - first));
        block.iter_mut().zip(&run[first..]).for_each(|(out, &x)| *out = x as f32);
        cast_slice_mut(run)[first..first + count].copy_from_slice(&block[..count]);
    }
    &cast_slice_mut(run)[..len]
}

fn widen(run: &mut [f64]) {
    for k in (0..run.len()).rev() {
        run[k] = cast_slice_mut::<f64, f32>(run)[k].into();
    }
}
