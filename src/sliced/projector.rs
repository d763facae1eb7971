//! The functions that take points to a line, and their derivatives by point and by direction.

use super::monomials::Monomials;
use crate::geometry::Sample;
use crate::runtime::{Allocator, Buffer, Error, Limits, Result};
use crate::simd::{self, Lanes, Norm, PANEL};
use std::array::from_fn;

/// The most directions that are projected in one pass over the points.
pub const MAX_BLOCK: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Family {
    #[default]
    Linear,
    Circular,
    Polynomial,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slicer {
    pub family: Family,
    pub radius: f64,
    pub degree: u32,
}

impl Default for Slicer {
    fn default() -> Self {
        Self { family: Family::Linear, radius: 1.0, degree: 3 }
    }
}

impl Slicer {
    pub const RADIUS: Limits = Limits::POSITIVE;
    pub const DEGREE: Limits = Limits { min: 1.0, max: 31.0 };

    pub fn circular(radius: f64) -> Self {
        Self { family: Family::Circular, radius, ..Self::default() }
    }

    pub fn polynomial(degree: u32) -> Self {
        Self { family: Family::Polynomial, degree, ..Self::default() }
    }

    pub fn check(&self) -> Result<()> {
        Self::RADIUS.check("radius", self.radius)?;
        Self::DEGREE.check("degree", self.degree.into())?;
        if self.degree.is_multiple_of(2) {
            let degree = self.degree;
            return Err(Error::Option(text!(
                "option degree is {degree}; it must be odd, or x and -x would look alike"
            )));
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Projector {
    pub slicer: Slicer,
    pub d: usize,
    /// The length of a direction: the dimension, or the number of terms.
    pub width: usize,
    nodes: usize,
    monomials: Monomials,
}

/// What one thread needs to project.
#[derive(Default)]
pub struct Scratch {
    monomials: Buffer<Lanes>,
    derivatives: Buffer<Lanes>,
    centres: Buffer<f64>,
}

impl Projector {
    pub fn reserve(&mut self, allocator: &mut Allocator, slicer: Slicer, d: usize) -> Result<()> {
        (self.width, self.nodes) = match slicer.family {
            Family::Polynomial => Monomials::counts(d, slicer.degree as usize)?,
            _ => (d, 0),
        };
        (self.slicer, self.d) = (slicer, d);
        self.monomials.reserve(allocator, self.nodes)
    }

    pub fn reserve_scratch(&self, allocator: &mut Allocator, scratch: &mut Scratch) -> Result<()> {
        allocator.reserve(&mut scratch.monomials, self.nodes)?;
        allocator.reserve(&mut scratch.derivatives, self.nodes.max(self.d))?;
        allocator.reserve(&mut scratch.centres, MAX_BLOCK * self.d)
    }

    /// Returns what the entries of a direction stand for.
    pub fn prepare(&mut self) -> &'static str {
        if self.slicer.family != Family::Polynomial {
            return "coordinates in a point";
        }
        self.monomials.build(self.d);
        "terms in the polynomial"
    }

    /// Only linear projections move with the origin.
    pub fn is_linear(&self) -> bool {
        self.slicer.family == Family::Linear
    }

    /// The projection of the source's origin, less that of the target's.
    pub fn shift(&self, [source, target]: [&Sample; 2], direction: &[f64]) -> f64 {
        let offsets = source.origin.iter().zip(&*target.origin);
        offsets.zip(direction).map(|((x, y), direction)| (x - y) * direction).sum()
    }

    /// Writes a row of `out` for each direction, padded to whole panels. False on overflow.
    pub fn project(
        &self,
        sample: &Sample,
        directions: &[f64],
        scratch: &mut Scratch,
        out: &mut [f64],
    ) -> bool {
        let (simd, count) = (simd::active(), directions.len() / self.width);
        let padded = sample.len.next_multiple_of(PANEL);
        let out = &mut out[..count * padded];
        match self.slicer.family {
            Family::Linear => simd.norms(Norm::Product, self.d, directions, &sample.points, out),
            Family::Circular => {
                let centres = &mut scratch.centres[..directions.len()];
                centres
                    .iter_mut()
                    .zip(directions)
                    .for_each(|(out, x)| *out = self.slicer.radius * x);
                simd.norms(Norm::SumOfSquares, self.d, centres, &sample.points, out);
                simd.sqrt(out);
            }
            Family::Polynomial => {
                let tile = &mut [[0.0; PANEL]; MAX_BLOCK][..count];
                for p in 0..padded / PANEL {
                    let terms = self.terms(sample.panel(p), &mut scratch.monomials).as_flattened();
                    simd.norms(
                        Norm::Product,
                        self.width,
                        directions,
                        terms,
                        tile.as_flattened_mut(),
                    );
                    for (row, lanes) in out.chunks_exact_mut(padded).zip(&*tile) {
                        row[p * PANEL..][..PANEL].copy_from_slice(lanes);
                    }
                }
            }
        }
        (self.is_linear() && sample.largest < 1e290) || simd.magnitude(out).is_finite()
    }

    /// What a direction multiplies.
    fn terms<'a>(&self, panel: &'a [Lanes], monomials: &'a mut [Lanes]) -> &'a [Lanes] {
        if self.slicer.family != Family::Polynomial {
            return panel;
        }
        self.monomials.evaluate(panel, monomials);
        &monomials[self.nodes - self.width..]
    }

    /// What a derivative by a projection is multiplied by, before it is pulled back below.
    #[inline]
    pub fn scale_slope(&self, slope: f64, projection: f64) -> f64 {
        match self.slicer.family {
            Family::Circular if projection == 0.0 => 0.0,
            Family::Circular => slope / projection,
            _ => slope,
        }
    }

    /// The derivative by the coordinates of a panel, from those by its projections.
    pub fn by_points<'a, 's>(
        &self,
        panel: &[Lanes],
        directions: impl Iterator<Item = (&'a [f64], &'a Lanes)>,
        scratch: &'s mut Scratch,
    ) -> &'s [Lanes] {
        let (simd, derivatives, mut total) =
            (simd::active(), &mut *scratch.derivatives, [0.0; PANEL]);
        derivatives.fill([0.0; PANEL]);
        let terms = derivatives.len() - self.width;
        let directions =
            directions.inspect(|(_, lanes)| total = from_fn(|lane| total[lane] + lanes[lane]));
        add_outers(directions, &mut derivatives[terms..]);
        match self.slicer.family {
            Family::Linear => {}
            Family::Circular => {
                derivatives.as_flattened_mut().iter_mut().for_each(|x| *x *= -self.slicer.radius);
                simd.add_weighted(panel, &total, derivatives);
            }
            Family::Polynomial => {
                self.monomials.evaluate(panel, &mut scratch.monomials);
                self.monomials.pull_back(self.d, &scratch.monomials, derivatives);
            }
        }
        &derivatives[..self.d]
    }

    /// Writes the derivative by the direction, up to a multiple of the direction itself, from those
    /// by the projections of both sides. They are padded with zeros, and sum to zero if linear.
    pub fn by_direction(
        &self,
        samples: [&Sample; 2],
        derivatives: [&[f64]; 2],
        scratch: &mut Scratch,
        out: &mut [f64],
    ) {
        let totals = &mut scratch.derivatives[..self.width];
        totals.fill([0.0; PANEL]);
        for (sample, derivatives) in samples.into_iter().zip(derivatives) {
            for (p, lanes) in
                derivatives[..sample.len.next_multiple_of(PANEL)].as_chunks().0.iter().enumerate()
            {
                simd::active().add_weighted(
                    self.terms(sample.panel(p), &mut scratch.monomials),
                    lanes,
                    totals,
                );
            }
        }
        let factor = if self.slicer.family == Family::Circular { -self.slicer.radius } else { 1.0 };
        out.iter_mut()
            .zip(totals)
            .for_each(|(out, lanes)| *out = factor * lanes.iter().sum::<f64>());
        let source_total = simd::active().total(&derivatives[0][..samples[0].len]);
        for ((out, x), y) in out.iter_mut().zip(&*samples[0].origin).zip(&*samples[1].origin) {
            *out += source_total * (x - y);
        }
    }
}

/// out[k][lane] += direction[k] * lanes[lane], for each of the terms.
pub fn add_outers<'a>(terms: impl Iterator<Item = (&'a [f64], &'a Lanes)>, out: &mut [Lanes]) {
    let mut terms = terms.fuse().peekable();
    while let Some(&(first, _)) = terms.peek() {
        simd::active().add_outer(from_fn(|_| terms.next().unwrap_or((first, &[0.0; PANEL]))), out);
    }
}
