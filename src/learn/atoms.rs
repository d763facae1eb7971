//! A small graph as one array: its structure, then its features, then its weights.

use crate::input::Measure;
use crate::numeric::view;
use faer::MatRef;
use std::fmt;

/// The nodes of such a graph, and the columns of its features.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Frame {
    pub size: usize,
    pub d: usize,
}

impl Frame {
    pub fn len(self) -> usize {
        self.size.saturating_mul(self.size.saturating_add(self.d).saturating_add(1))
    }

    pub fn split(self, graph: &[f64]) -> [&[f64]; 3] {
        let (structure, rest) = graph[..self.len()].split_at(self.size * self.size);
        let (features, weights) = rest.split_at(self.size * self.d);
        [structure, features, weights]
    }

    pub fn split_mut(self, graph: &mut [f64]) -> [&mut [f64]; 3] {
        let (structure, rest) = graph[..self.len()].split_at_mut(self.size * self.size);
        let (features, weights) = rest.split_at_mut(self.size * self.d);
        [structure, features, weights]
    }

    pub fn measure(self, graph: &[f64]) -> Measure<'_> {
        let [structure, features, weights] = self.split(graph);
        let measure =
            Measure::new().structure(view(structure, self.size, self.size)).weights(weights);
        if self.d > 0 { measure.features(view(features, self.size, self.d)) } else { measure }
    }

    /// Calls `visit` with each entry of the structure, and then of the features, of `out`, the same
    /// entry of `other`, the weight of its nodes, and which of the two parts it is in.
    #[inline]
    pub fn each_entry(
        self,
        out: &mut [f64],
        other: &[f64],
        weights: &[f64],
        mut visit: impl FnMut(&mut f64, f64, f64, usize),
    ) {
        let ([structure, features, _], others) = (self.split_mut(out), self.split(other));
        for ((row, others), own) in
            structure.chunks_mut(self.size).zip(others[0].chunks(self.size)).zip(weights)
        {
            row.iter_mut()
                .zip(others)
                .zip(weights)
                .for_each(|((x, &y), weight)| visit(x, y, own * weight, 0));
        }
        let d = self.d.max(1);
        for ((row, others), &own) in features.chunks_mut(d).zip(others[1].chunks(d)).zip(weights) {
            row.iter_mut().zip(others).for_each(|(x, &y)| visit(x, y, own, 1));
        }
    }

    /// Makes `graph` the best target for the plans whose sums these are. Nodes without mass, and
    /// the parts that are held, stay.
    pub fn average(self, graph: &mut [f64], sums: &[f64], mass: f64, is_held: [bool; 2]) {
        // Each plan brings the same weights, so a product of two has the mass once too often.
        let factors = [mass, 1.0];
        self.each_entry(graph, sums, self.split(sums)[2], |x, sum, weight, part| {
            if weight > 1e-300 && !is_held[part] {
                *x = factors[part] * sum / weight;
            }
        });
    }

    pub fn symmetrise(self, graph: &mut [f64]) {
        for (j, l) in (0..self.size).flat_map(|j| (0..j).map(move |l| (j, l))) {
            let (below, above) = (j * self.size + l, l * self.size + j);
            [graph[below], graph[above]] = [graph[below].midpoint(graph[above]); 2];
        }
    }
}

/// The graphs that a `GraphModel` has learned, borrowed from its solver. A barycenter has one.
#[derive(Clone, Copy)]
pub struct Atoms<'a> {
    pub(super) frame: Frame,
    pub(super) values: &'a [f64],
    pub(super) mahalanobis: Option<&'a [f64]>,
}

impl<'a> Atoms<'a> {
    /// How many there are.
    pub fn count(&self) -> usize {
        self.values.len() / self.frame.len()
    }

    fn parts(&self, atom: usize) -> Option<[&'a [f64]; 3]> {
        self.values.chunks(self.frame.len()).nth(atom).map(|graph| self.frame.split(graph))
    }

    /// The structure of an atom.
    pub fn structure(&self, atom: usize) -> Option<MatRef<'a, f64>> {
        Some(view(self.parts(atom)?[0], self.frame.size, self.frame.size))
    }

    /// Its features, one row a node, if the model is fused.
    pub fn features(&self, atom: usize) -> Option<MatRef<'a, f64>> {
        let features = self.parts(atom).filter(|_| self.frame.d > 0)?[1];
        Some(view(features, self.frame.size, self.frame.d))
    }

    /// The weights of its nodes.
    pub fn weights(&self, atom: usize) -> Option<&'a [f64]> {
        Some(self.parts(atom)?[2])
    }

    /// For `gdl` with fixed weights, the M for which (w - v)' M (w - v) is at least the `Gromov`
    /// value between the graphs that two embeddings w and v stand for.
    pub fn mahalanobis(&self) -> Option<MatRef<'a, f64>> {
        self.mahalanobis.map(|matrix| view(matrix, self.count(), self.count()))
    }
}

impl fmt::Debug for Atoms<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} atoms of {} nodes", self.count(), self.frame.size)
    }
}
