//! The first factors: random ones, or soft clusters of the sources.

use super::blocks::product;
use super::{Descent, Objective};
use crate::numeric::view;
use crate::runtime::{Part, Result, Stream, Team};
use crate::simd;

impl Descent {
    /// The product plan. Given a seed and the number of the first point, each entry is multiplied by a draw.
    pub(super) fn place(
        &mut self,
        side: usize,
        weights: &[f64],
        random: Option<(u64, usize)>,
        team: Team<'_>,
    ) -> Result<()> {
        let (share, entries) =
            (1.0 / self.factors.masses.len() as f64, &mut self.factors.sides[side]);
        self.factors.masses.fill(share);
        for row in entries.chunks_mut(weights.len()) {
            team.proceed()?;
            row.iter_mut().zip(weights).for_each(|(out, weight)| *out = weight * share);
        }
        let Some((seed, first)) = random else { return Ok(()) };
        for i in 0..weights.len() {
            if i % 4096 == 4095 {
                team.proceed()?;
            }
            let mut stream = Stream::new(seed, 1 + 2 * (first + i) + side);
            entries[i..].iter_mut().step_by(weights.len()).for_each(|x| *x *= stream.unit());
        }
        Ok(())
    }

    /// Returns the marginal error of the factors.
    pub(super) fn cluster(
        &mut self,
        objective: &mut impl Objective,
        (weights, part): ([&[f64]; 2], Part<'_>),
        stream: &mut Stream,
        team: Team<'_>,
    ) -> Result<f64> {
        let (simd, n, rank) = (simd::active(), weights[0].len(), self.factors.masses.len());
        if objective.coordinates().is_none() {
            // The gradients at random factors are a sketch of the sources.
            objective.write_gradients(&self.factors, team, &mut self.gradients)?;
            let means = &mut self.sums[1][..n];
            means.fill(0.0);
            self.gradients[0]
                .chunks(n)
                .for_each(|row| simd.add_scaled(1.0 / rank as f64, row, means));
            self.gradients[0].chunks_mut(n).for_each(|row| simd.add_scaled(-1.0, means, row));
            // k-means squares them. A power of 2 changes no digit.
            let size = simd.largest(&self.gradients[0]).max(f64::MIN_POSITIVE);
            let factor = (-size.log2().round()).exp2();
            self.gradients[0].iter_mut().for_each(|x| *x *= factor);
        }
        let coordinates = objective.coordinates().unwrap_or(&self.gradients[0]);
        let coordinates = view(coordinates, coordinates.len() / n, n);
        let spread = self.kmeans.run(coordinates.transpose(), weights[0], part, stream, team);
        let centres = view(&self.kmeans.centres, rank, coordinates.nrows());
        product(team, (&mut self.factors.sides[0], false), centres, coordinates)?;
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
        self.place(0, weights[0], None, team)?;
        self.step(weights, (4.0 / spread).min(1e300), team)?;
        self.projection.run(&mut self.factors, weights.into(), 1e-3, team)
    }
}
