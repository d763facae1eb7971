//! Places for the nodes that a relabelling does not change, by which a start matches them.

use super::GromovStart;
use super::gradient::Scratch;
use crate::geometry::Structure;
use crate::numeric::{Decomposer, multiply, view, view_mut};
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
    vectors: [Buffer<f64>; 3],
    decomposer: Decomposer,
}

impl Embedder {
    pub fn reserve(&mut self, allocator: &mut Allocator, [n, m]: [usize; 2]) -> Result<()> {
        allocator.reserve(&mut self.places[0], KEPT * n)?;
        allocator.reserve(&mut self.places[1], KEPT * m)?;
        allocator.reserve_each(self.vectors.each_mut(), BLOCK * n.max(m))?;
        self.decomposer.reserve_eigen(allocator, BLOCK)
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
            GromovStart::Degree => multiply_both_ways(
                structure,
                weights,
                thin,
                [&mut places[..len], &mut self.vectors[0][..len]],
                team,
            )?,
            _ => self.find_eigenvectors(axis, structure, weights, thin, team)?,
        }
        let unit = simd::active().magnitude(&self.places[axis]).max(f64::MIN_POSITIVE);
        self.places[axis].iter_mut().for_each(|x| *x /= unit);
        Ok(())
    }

    /// Subspace iteration on the centred structure, in the inner product of the weights.
    fn find_eigenvectors(
        &mut self,
        axis: usize,
        structure: &Structure,
        weights: &[f64],
        thin: &mut [f64],
        team: Team<'_>,
    ) -> Result<()> {
        let (len, simd) = (structure.len, simd::active());
        let mass = simd.total(weights);
        let [basis, weighted, image] =
            self.vectors.each_mut().map(|vectors| &mut vectors[..BLOCK * len]);
        Stream::new(0, 0).fill_normal(image);
        for _ in 0..ITERATIONS {
            orthonormalise(image, weights, mass);
            basis.copy_from_slice(image);
            weighted
                .iter_mut()
                .zip(&*basis)
                .zip(weights.iter().cycle())
                .for_each(|((out, x), weight)| *out = x * weight / mass);
            multiply_both_ways(structure, weighted, thin, [image, basis], team)?;
        }
        let (mut small, mut values, mut mixtures) =
            ([0.0; BLOCK * BLOCK], [0.0; BLOCK], [0.0; BLOCK * BLOCK]);
        multiply(
            view_mut(&mut small, BLOCK, BLOCK),
            1.0,
            view(weighted, BLOCK, len),
            view(image, BLOCK, len).transpose(),
        );
        self.decomposer.eigen(&small, &mut values, &mut mixtures)?;
        // Rounded, so that of two opposite eigenvalues the same comes first on both sides.
        let mut order: [usize; BLOCK] = std::array::from_fn(|k| k);
        order.sort_unstable_by(|&k, &l| {
            (values[l].abs() + 1e-3 * values[l]).total_cmp(&(values[k].abs() + 1e-3 * values[k]))
        });
        for (place, k) in self.places[axis].chunks_mut(len).zip(order) {
            image
                .chunks(len)
                .zip(&mixtures[k * BLOCK..])
                .for_each(|(vector, &share)| simd.add_scaled(share, vector, place));
            let (mean, unit) =
                (simd.dot(place, weights) / mass, values[order[0]].abs().max(f64::MIN_POSITIVE));
            let skew: f64 = place
                .iter()
                .zip(weights)
                .map(|(x, weight)| weight * ((x - mean) / unit).powi(3))
                .sum();
            place.iter_mut().for_each(|x| *x = (*x - mean) * skew.signum());
        }
        Ok(())
    }
}

/// out = x (M + M').
fn multiply_both_ways(
    structure: &Structure,
    x: &[f64],
    thin: &mut [f64],
    [out, spare]: [&mut [f64]; 2],
    team: Team<'_>,
) -> Result<()> {
    structure.after(x, false, thin, out, team)?;
    if structure.is_symmetric {
        out.iter_mut().for_each(|x| *x *= 2.0);
    } else {
        structure.after(x, true, thin, spare, team)?;
        simd::active().add_scaled(1.0, spare, out);
    }
    Ok(())
}

/// Gram-Schmidt after the constant vector. A vector that depends on the earlier ones becomes zero.
fn orthonormalise(vectors: &mut [f64], weights: &[f64], mass: f64) {
    let (simd, len) = (simd::active(), weights.len());
    let dot = |x: &[f64], y: &[f64]| {
        x.iter().zip(y).zip(weights).map(|((x, y), weight)| x * y * weight).sum::<f64>() / mass
    };
    for k in 0..BLOCK {
        let (done, rest) = vectors.split_at_mut(k * len);
        let vector = &mut rest[..len];
        let (before, mean) = (dot(vector, vector), simd.dot(vector, weights) / mass);
        vector.iter_mut().for_each(|x| *x -= mean);
        done.chunks(len)
            .for_each(|earlier| simd.add_scaled(-dot(earlier, vector), earlier, vector));
        let after = dot(vector, vector);
        let factor = if after > 1e-20 * before { 1.0 / after.sqrt() } else { 0.0 };
        vector.iter_mut().for_each(|x| *x *= factor);
    }
}
