//! The sources of all ranks, on every rank.
//!
//! Each rank follows the whole solve, and only the patches and the c-transforms are dealt out.

use crate::input::{Inputs, Measure, Shape};
use crate::numeric::view;
use crate::runtime::{Allocator, Buffer, Result};
use std::ops::Range;

#[derive(Default)]
pub struct Gathered {
    points: Buffer<f64>,
    weights: Buffer<f64>,
}

/// Among all the sources.
pub fn own_rows(inputs: &Inputs<'_>) -> Range<usize> {
    let part = inputs.source.part;
    part.first..part.first + part.counts[part.ranks.own()]
}

impl Gathered {
    pub fn reserve(&mut self, allocator: &mut Allocator, whole: Shape) -> Result<()> {
        allocator.reserve(&mut self.points, whole.n.saturating_mul(whole.d))?;
        allocator.reserve(&mut self.weights, whole.n)
    }

    pub fn load<'a>(&'a mut self, inputs: &Inputs<'a>, d: usize) -> Result<Inputs<'a>> {
        let (Measure { points: Some(points), weights: Some(weights), part, .. }, rows) =
            (inputs.source, own_rows(inputs))
        else {
            unreachable!("a share has both");
        };
        self.points.fill(0.0);
        self.weights.fill(0.0);
        if !rows.is_empty() {
            points.read_points(
                "source",
                0..rows.len(),
                &mut self.points[rows.start * d..rows.end * d],
            )?;
            weights.read_vector(format_args!("source.weights"), &mut self.weights[rows])?;
        }
        part.ranks.sum(&mut self.points);
        part.ranks.sum(&mut self.weights);
        part.ranks.agreed()?;
        let source = Measure::new()
            .points(view(&self.points, self.weights.len(), d))
            .weights(&self.weights[..]);
        Ok(Inputs { source, ..*inputs })
    }
}
