//! k-means on the embeddings of a dictionary, under the Mahalanobis distance if it has one.

use super::learned::Learned;
use crate::numeric::{Decomposer, KMeans, multiply, view, view_mut};
use crate::runtime::{Allocator, Buffer, Result, Stream, Team};
use crate::simd;

const TRIES: usize = 10;

#[derive(Default)]
pub struct Clusterer {
    /// The embeddings, mapped so that the distance is Euclidean.
    points: Buffer<f64>,
    scaled: Buffer<f64>,
    values: Buffer<f64>,
    axes: Buffer<f64>,
    decomposer: Decomposer,
    kmeans: KMeans,
}

impl Clusterer {
    /// Writes the model's centres. `labels` is scratch.
    pub fn run(
        &mut self,
        model: &mut Learned,
        (embeddings, shares): (&[f64], &[f64]),
        labels: &mut [usize],
        stream: &mut Stream,
        team: Team<'_>,
    ) -> Result<()> {
        let (count, width, allocator, simd) =
            (shares.len(), model.outline.width(), &mut Allocator::allocating(), simd::active());
        self.points.assign(embeddings)?;
        if !model.products.is_empty() {
            allocator.reserve(&mut self.values, width)?;
            allocator.reserve(&mut self.axes, width * width)?;
            self.decomposer.reserve_eigen(allocator, width)?;
            let unit = simd.largest(&model.products).max(f64::MIN_POSITIVE);
            self.scaled.assign(&model.products)?;
            self.scaled.iter_mut().for_each(|x| *x /= unit);
            self.decomposer.eigen(&self.scaled, &mut self.values, &mut self.axes)?;
            for (axis, value) in self.axes.chunks_mut(width).zip(&*self.values) {
                axis.iter_mut().for_each(|x| *x *= value.max(0.0).sqrt());
            }
            multiply(
                view_mut(&mut self.points, count, width),
                1.0,
                view(embeddings, count, width),
                view(&self.axes, width, width).transpose(),
            );
        }
        self.kmeans.reserve(allocator, count, width, model.outline.clusters)?;
        self.kmeans.label((&self.points, shares), TRIES, stream, team, labels)?;
        for (c, centre) in model.centres.chunks_mut(width).enumerate() {
            let members = || {
                embeddings
                    .chunks(width)
                    .zip(&*labels)
                    .filter(|member| *member.1 == c)
                    .map(|member| member.0)
            };
            let share = 1.0 / members().count() as f64;
            centre.fill(0.0);
            members().for_each(|embedding| simd.add_scaled(share, embedding, centre));
        }
        Ok(())
    }
}

impl Learned {
    /// The nearest centre. One that no graph came to is all zero, and is passed over.
    pub fn cluster_of(&self, embedding: &[f64]) -> usize {
        let (width, simd) = (embedding.len(), simd::active());
        let distance = |centre: &[f64]| {
            if self.products.is_empty() {
                return simd.gap_sum(embedding, centre, 0.0, true);
            }
            let rows = self.products.chunks(width).zip(embedding.iter().zip(centre));
            rows.map(|(row, (x, y))| (x - y) * (simd.dot(row, embedding) - simd.dot(row, centre)))
                .sum()
        };
        let centres =
            self.centres.chunks(width).enumerate().filter(|(_, centre)| simd.total(centre) > 0.0);
        centres
            .map(|(c, centre)| (c, distance(centre)))
            .min_by(|p, q| p.1.total_cmp(&q.1))
            .map_or(0, |nearest| nearest.0)
    }
}
