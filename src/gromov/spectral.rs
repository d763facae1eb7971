//! Places for the nodes that a relabelling does not change, by which a start matches them.

use super::GromovStart;
use super::gradient::Scratch;
use crate::geometry::Structure;
use crate::numeric::{Subspace, multiply, view, view_mut};
use crate::runtime::{Allocator, Buffer, Result, Stream, Team};
use crate::simd;

/// The eigenvectors that are used, and those that are iterated so that the first converge quickly.
const KEPT: usize = 3;
const BLOCK: usize = Scratch::VECTORS;
const ITERATIONS: usize = 24;

#[derive(Default)]
pub struct Embedder {
    /// For the rows and the columns, `KEPT` coordinates, one after the other.
    places: [Buffer<f64>; 2],
    subspace: Subspace,
}

impl Embedder {
    pub fn reserve(&mut self, allocator: &mut Allocator, [n, m]: [usize; 2]) -> Result<()> {
        allocator.reserve(&mut self.places[0], KEPT * n)?;
        allocator.reserve(&mut self.places[1], KEPT * m)?;
        self.subspace.reserve(allocator, n.max(m), BLOCK)
    }

    /// A cost whose optimal plan is that of the squared distances between the places.
    pub fn write_cost(&self, out: &mut [f64]) {
        let [rows, columns] =
            self.places.each_ref().map(|places| view(places, KEPT, places.len() / KEPT));
        multiply(view_mut(out, rows.ncols(), columns.ncols()), -1.0, rows.transpose(), columns);
    }

    pub fn place(
        &mut self,
        start: GromovStart,
        axis: usize,
        (structure, weights): (&Structure, &[f64]),
        thin: &mut [f64],
        team: Team<'_>,
    ) -> Result<()> {
        let (len, places) = (structure.len, &mut *self.places[axis]);
        places.fill(0.0);
        match start {
            GromovStart::Eccentricity => {
                structure.both_sums(|x| x * x, weights, thin, &mut places[..len])
            }
            GromovStart::Degree => {
                multiply_both_ways(structure, weights, thin, &mut places[..len], team)?
            }
            _ => self.find_eigenvectors(axis, structure, weights, thin, team)?,
        }
        let unit = simd::active().magnitude(&self.places[axis]).max(f64::MIN_POSITIVE);
        self.places[axis].iter_mut().for_each(|x| *x /= unit);
        Ok(())
    }

    /// The leading eigenvectors of the centred structure, in the inner product of the weights. They
    /// are iterated times the roots of the weights, which makes that product the plain one.
    fn find_eigenvectors(
        &mut self,
        axis: usize,
        structure: &Structure,
        weights: &[f64],
        thin: &mut [f64],
        team: Team<'_>,
    ) -> Result<()> {
        let (len, simd, space) = (structure.len, simd::active(), &mut self.subspace);
        let mass = simd.total(weights);
        let weigh = |block: &mut [f64]| {
            for (row, weight) in block.chunks_mut(BLOCK).zip(weights) {
                row.iter_mut().for_each(|x| *x *= (weight / mass).sqrt());
            }
        };
        let centre = |block: &mut [f64]| {
            // The Gram matrix of the block must not overflow.
            let (mut means, unit) = ([0.0; BLOCK], simd.largest(block).max(f64::MIN_POSITIVE));
            block.iter_mut().for_each(|x| *x /= unit);
            block
                .chunks(BLOCK)
                .zip(weights)
                .for_each(|(row, weight)| simd.add_scaled(weight / mass, row, &mut means));
            block.chunks_mut(BLOCK).for_each(|row| simd.add_scaled(-1.0, &means, row));
        };
        space.reserve(&mut Allocator::allocating(), len, BLOCK)?;
        Stream::new(0, 0).fill_normal(&mut space.vectors);
        view_mut(&mut space.image, len, BLOCK)
            .copy_from(view(&space.vectors, BLOCK, len).transpose());
        centre(&mut space.image);
        weigh(&mut space.image);
        space.iterate(|step, space| {
            weigh(&mut space.vectors);
            multiply_both_ways(structure, &space.vectors, thin, &mut space.image, team)?;
            centre(&mut space.image);
            // The last image stays as it is, so that a node without weight has a place too.
            let goes_on = step + 1 < ITERATIONS;
            if goes_on {
                weigh(&mut space.image);
            }
            Ok(goes_on)
        })?;
        space.decompose(false)?;
        // Rounded, so that of two opposite eigenvalues the same comes first on both sides.
        let rank = |k: usize| space.values[k].abs() + 1e-3 * space.values[k];
        let mut order: [usize; BLOCK] = std::array::from_fn(|k| k);
        order.sort_unstable_by(|&k, &l| rank(l).total_cmp(&rank(k)));
        for (place, k) in self.places[axis].chunks_mut(len).zip(order) {
            place
                .iter_mut()
                .zip(space.image.chunks(BLOCK))
                .for_each(|(x, row)| *x = simd.dot(row, space.axis(k)));
            let skew: f64 = place.iter().zip(weights).map(|(x, weight)| weight * x.powi(3)).sum();
            place.iter_mut().for_each(|x| *x *= skew.signum());
        }
        Ok(())
    }
}

/// out = (M + M') x.
fn multiply_both_ways(
    structure: &Structure,
    x: &[f64],
    thin: &mut [f64],
    out: &mut [f64],
    team: Team<'_>,
) -> Result<()> {
    out.fill(0.0);
    if structure.is_symmetric {
        return structure.add_before((2.0, false), x, thin, out, team);
    }
    [false, true]
        .into_iter()
        .try_for_each(|transposed| structure.add_before((1.0, transposed), x, thin, out, team))
}
