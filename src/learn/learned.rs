//! All that a fit leaves for later calls.

use super::atoms::Frame;
use super::options::{GraphModel, Kind};
use crate::gromov::{Gromov, GromovAlgorithm};
use crate::numeric::Adam;
use crate::runtime::{Allocator, Buffer, Result, Team};
use crate::simd;
use std::slice::Chunks;

/// What the graphs of the fit were like.
#[derive(Clone, Copy, Default)]
pub struct TrainingStatistics {
    /// The typical size of an entry of the structures, and of the features.
    pub units: [f64; 2],
    pub largest: f64,
    /// The mean number of nodes.
    pub len: f64,
    pub is_signed: bool,
    pub is_directed: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Outline {
    pub kind: Kind,
    pub frame: Frame,
    /// Of the atoms. It is 0 while there is no model.
    pub count: usize,
    /// Of a dictionary's embeddings.
    pub clusters: usize,
    pub learns_weights: bool,
    pub statistics: TrainingStatistics,
}

impl Outline {
    /// The length of an embedding.
    pub fn width(&self) -> usize {
        if self.kind == Kind::Relaxed { self.frame.size } else { self.count }
    }

    /// The lengths of `Learned::arrays`.
    pub fn lengths(&self) -> [usize; 5] {
        let atoms = self.count.saturating_mul(self.frame.len());
        let trained = if self.kind.is_dictionary() { atoms } else { 0 };
        [atoms, trained, trained, trained, self.clusters.saturating_mul(self.width())]
    }

    pub fn alpha(&self, method: &GraphModel) -> f64 {
        if self.frame.d == 0 { 1.0 } else { method.alpha.unwrap_or(0.5) }
    }

    /// The problem between a graph and an atom.
    pub fn coupling(&self, method: &GraphModel) -> Gromov {
        let plain =
            if self.frame.d > 0 { Gromov::new().fused(self.alpha(method)) } else { Gromov::new() };
        match self.kind {
            Kind::Graphon => {
                // At about this, a row of the plan is the posterior of its node's place.
                let usual = 2.0 * self.statistics.units[0].powi(2) / self.statistics.len;
                plain.algorithm(GromovAlgorithm::Entropic).epsilon(method.epsilon.unwrap_or(usual))
            }
            kind if kind.is_semi_relaxed() || method.frees_clusters() => {
                plain.semi_relaxed().sparsity(method.sparsity)
            }
            _ => plain,
        }
    }

    /// The size of an objective.
    pub fn unit_loss(&self, method: &GraphModel) -> f64 {
        let (alpha, [structure, features]) = (self.alpha(method), self.statistics.units);
        alpha * structure * structure + (1.0 - alpha) * features * features
    }

    /// The least and the greatest entry of a factorization's structures.
    fn bounds(&self) -> (f64, f64) {
        (
            if self.statistics.is_signed { -self.statistics.largest } else { 0.0 },
            self.statistics.largest,
        )
    }

    /// The slope of an entry of a factorization's structure by its parameter.
    pub fn sigmoid_slope(&self, entry: f64) -> f64 {
        let (low, high) = self.bounds();
        (entry - low) / (high - low) * (high - entry)
    }
}

#[derive(Default)]
pub struct Learned {
    pub outline: Outline,
    pub atoms: Buffer<f64>,
    /// What Adam steps. It differs from the atoms where they come through a sigmoid or a softmax.
    pub parameters: Buffer<f64>,
    pub adam: Adam,
    /// Of the clusters of the embeddings, one a row.
    pub centres: Buffer<f64>,
    /// The inner products of the atoms of `gdl`, under the weights of the first.
    pub products: Buffer<f64>,
}

impl Learned {
    /// Those that are saved.
    pub fn arrays(&self) -> [&Buffer<f64>; 5] {
        let [means, squares] = &self.adam.moments;
        [&self.atoms, &self.parameters, means, squares, &self.centres]
    }

    pub fn arrays_mut(&mut self) -> [&mut Buffer<f64>; 5] {
        let [means, squares] = &mut self.adam.moments;
        [&mut self.atoms, &mut self.parameters, means, squares, &mut self.centres]
    }

    pub fn reserve(&mut self, allocator: &mut Allocator, outline: Outline) -> Result<()> {
        self.outline = outline;
        self.arrays_mut()
            .into_iter()
            .zip(outline.lengths())
            .try_for_each(|(array, len)| allocator.reserve(array, len))?;
        allocator.reserve(
            &mut self.products,
            if outline.kind == Kind::Linear { outline.count.pow(2) } else { 0 },
        )
    }

    pub fn copy_from(&mut self, other: &Self) -> Result<()> {
        (self.outline, self.adam.steps) = (other.outline, other.adam.steps);
        self.arrays_mut()
            .into_iter()
            .zip(other.arrays())
            .try_for_each(|(own, other)| own.assign(other))?;
        self.products.assign(&other.products)
    }

    pub fn atoms(&self) -> Chunks<'_, f64> {
        self.atoms.chunks(self.outline.frame.len())
    }

    /// Begins a dictionary's parameters at its atoms.
    pub fn derive_parameters(&mut self, team: Team<'_>) -> Result<()> {
        let (outline, (low, high)) = (self.outline, self.outline.bounds());
        self.parameters.copy_from_slice(&self.atoms);
        for parameters in self.parameters.chunks_mut(outline.frame.len()) {
            team.proceed()?;
            let [structure, _, weights] = outline.frame.split_mut(parameters);
            if outline.kind == Kind::Factorization {
                for x in structure {
                    let share = ((*x - low) / (high - low)).clamp(0.02, 0.98);
                    *x = (share / (1.0 - share)).ln();
                }
            }
            weights.iter_mut().for_each(|weight| *weight = weight.max(1e-12).ln());
        }
        self.derive_atoms(team)?;
        Ok(())
    }

    /// Projects the parameters, and makes the atoms of them.
    pub fn derive_atoms(&mut self, team: Team<'_>) -> Result<()> {
        let (Outline { frame, statistics, kind, learns_weights, .. }, (low, high)) =
            (self.outline, self.outline.bounds());
        for (atom, parameters) in
            self.atoms.chunks_mut(frame.len()).zip(self.parameters.chunks_mut(frame.len()))
        {
            team.proceed()?;
            if !statistics.is_directed {
                frame.symmetrise(parameters);
            }
            let ([structure, features, weights], given) =
                (frame.split_mut(atom), frame.split_mut(parameters));
            for (entry, x) in structure.iter_mut().zip(&mut *given[0]) {
                *entry = match kind {
                    Kind::Factorization => low + (high - low) / (1.0 + (-*x).exp()),
                    _ if statistics.is_signed => *x,
                    _ => {
                        *x = x.max(0.0);
                        *x
                    }
                };
            }
            features.copy_from_slice(given[1]);
            if learns_weights {
                let top = simd::active().span(given[2]).1;
                weights
                    .iter_mut()
                    .zip(&*given[2])
                    .for_each(|(weight, x)| *weight = (x - top).max(-30.0).exp());
                let total = simd::active().total(weights);
                weights.iter_mut().for_each(|weight| *weight /= total);
            }
        }
        Ok(())
    }

    /// After any change of the atoms or of alpha.
    pub fn find_products(&mut self, method: &GraphModel) {
        let (frame, alpha) = (self.outline.frame, self.outline.alpha(method));
        if self.outline.kind == Kind::Linear {
            let origin = self.outline.origin(&self.atoms);
            let metric = (frame.split(&self.atoms)[2], alpha, origin);
            write_products(frame, &self.atoms, metric, &mut self.products);
        }
    }
}

impl Outline {
    /// The first features of `graph`, if they lie so far from zero that products would lose their
    /// differences, and else nothing. Shares total 1, so no choice of origin changes a mixture.
    pub fn origin<'a>(&self, graph: &'a [f64]) -> &'a [f64] {
        let first = &self.frame.split(graph)[1][..self.frame.d];
        if simd::active().largest(first) > 1024.0 * self.statistics.units[1] { first } else { &[] }
    }
}

/// The nodes' weights, alpha, and the origin of the features.
pub type Metric<'a> = (&'a [f64], f64, &'a [f64]);

/// The sum of (x - mass origin) (y - origin).
pub fn dot_from(origin: &[f64], (x, mass): (&[f64], f64), y: &[f64]) -> f64 {
    if origin.is_empty() {
        return simd::active().dot(x, y);
    }
    x.iter().zip(y).zip(origin).map(|((x, y), origin)| (x - mass * origin) * (y - origin)).sum()
}

/// The inner product of two graphs on nodes of these weights. The objective at the identity plan is its distance.
pub fn product(frame: Frame, graphs: [&[f64]; 2], (weights, alpha, origin): Metric<'_>) -> f64 {
    let (simd, [first, second], Frame { size, d }) =
        (simd::active(), graphs.map(|graph| frame.split(graph)), frame);
    let row = |j: usize| {
        let features = dot_from(origin, (&first[1][j * d..][..d], 1.0), &second[1][j * d..][..d]);
        alpha
            * simd.priced_dot(
                &first[0][j * size..][..size],
                weights,
                &second[0][j * size..][..size],
            )
            + (1.0 - alpha) * features
    };
    weights.iter().enumerate().map(|(j, weight)| weight * row(j)).sum()
}

pub fn write_products(frame: Frame, graphs: &[f64], metric: Metric<'_>, out: &mut [f64]) {
    let (count, graphs) = (graphs.len() / frame.len(), graphs.chunks(frame.len()).enumerate());
    for (p, first) in graphs.clone() {
        for (q, second) in graphs.clone().take(p + 1) {
            [out[p * count + q], out[q * count + p]] = [product(frame, [first, second], metric); 2];
        }
    }
}
