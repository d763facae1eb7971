//! The first factors: random ones, or soft clusters of the sources.

use super::blocks::product;
use super::{Descent, Objective};
use crate::runtime::{Stream, Team, view};
use crate::simd;

/// Where a low-rank plan begins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum LowRankStart {
    /// From clusters of the sources.
    #[default]
    KMeans,
    /// From factors drawn from `seed`.
    Random,
}

impl Descent {
    /// The product plan, with each entry multiplied by a draw if there is a stream.
    pub(super) fn place(&mut self, side: usize, weights: &[f64], mut stream: Option<&mut Stream>) {
        let share = 1.0 / self.factors.masses.len() as f64;
        self.factors.masses.fill(share);
        for row in self.factors.sides[side].chunks_mut(weights.len()) {
            row.iter_mut().zip(weights).for_each(|(out, weight)| {
                *out = weight * share * stream.as_mut().map_or(1.0, |stream| stream.unit())
            });
        }
    }

    pub(super) fn cluster(
        &mut self,
        objective: &mut impl Objective,
        weights: [&[f64]; 2],
        stream: &mut Stream,
        team: Team<'_>,
    ) {
        let (simd, n, rank) = (simd::active(), weights[0].len(), self.factors.masses.len());
        if objective.coordinates().is_none() {
            // The gradients at random factors are a sketch of the sources.
            objective.write_gradients(&self.factors, team, &mut self.gradients);
            let means = &mut self.sums[1][..n];
            means.fill(0.0);
            self.gradients[0]
                .chunks(n)
                .for_each(|row| simd.add_scaled(1.0 / rank as f64, row, means));
            self.gradients[0].chunks_mut(n).for_each(|row| simd.add_scaled(-1.0, means, row));
        }
        let coordinates = objective.coordinates().unwrap_or(&self.gradients[0]);
        let coordinates = view(coordinates, coordinates.len() / n, n);
        let spread = self.kmeans.run(coordinates.transpose(), weights[0], stream, team);
        let centres = view(&self.kmeans.centres, rank, coordinates.nrows());
        product(team, (&mut self.factors.sides[0], false), centres, coordinates);
        self.gradients[0]
            .iter_mut()
            .zip(&*self.factors.sides[0])
            .for_each(|(out, x)| *out = -2.0 * x);
        self.gradients[1].fill(0.0);
        self.multipliers.fill(0.0);
        self.multipliers
            .iter_mut()
            .zip(centres.row_iter())
            .for_each(|(out, centre)| *out = -centre.squared_norm_l2());
        self.place(0, weights[0], None);
        self.step(weights, (4.0 / spread).min(1e300), team);
        self.projection.run(&mut self.factors, weights, 1e-3, team);
    }
}
