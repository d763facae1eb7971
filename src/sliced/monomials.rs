//! The monomials of one degree, in lexicographic order, each made by one product from a lower one.

use crate::runtime::{Allocator, Buffer, Error, Result};
use crate::simd::{Lanes, PANEL};

const MAX_TERMS: f64 = 100_000.0;

#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Node {
    lower: u32,
    first_variable: u32,
}

/// Every monomial from degree 1 up, degree by degree. The terms are the last of them.
#[derive(Default)]
pub struct Monomials {
    nodes: Buffer<Node>,
}

fn count(d: usize, degree: usize) -> f64 {
    (1..=degree).fold(1.0, |count, k| count * (d + k - 1) as f64 / k as f64).round()
}

impl Monomials {
    /// The numbers of terms, and of monomials of all the degrees up to theirs.
    pub fn counts(d: usize, degree: usize) -> Result<(usize, usize)> {
        let terms = count(d, degree);
        if terms <= MAX_TERMS {
            return Ok((terms as usize, count(d + 1, degree) as usize - 1));
        }
        let terms = if terms < 1e14 { text!("{terms}") } else { text!("{terms:.2e}") };
        Err(Error::Range(text!(
            "a polynomial of degree {degree} in {d} dimensions has {terms} terms; the limit is \
             {MAX_TERMS}. Lower the degree, or use the circular family"
        )))
    }

    pub fn reserve(&mut self, allocator: &mut Allocator, nodes: usize) -> Result<()> {
        allocator.reserve(&mut self.nodes, nodes)
    }

    pub fn build(&mut self, d: usize) {
        (0..d).for_each(|k| self.nodes[k] = Node { lower: 0, first_variable: k as u32 });
        let (mut below, mut next) = (0..d, d);
        while next < self.nodes.len() {
            let end = below.end;
            for variable in 0..d as u32 {
                below.start += self.nodes[below.clone()]
                    .partition_point(|node| node.first_variable < variable);
                for lower in below.clone() {
                    self.nodes[next] = Node { lower: lower as u32, first_variable: variable };
                    next += 1;
                }
            }
            below = end..next;
        }
    }

    /// Writes every monomial of a panel of points.
    pub fn evaluate(&self, panel: &[Lanes], values: &mut [Lanes]) {
        values[..panel.len()].copy_from_slice(panel);
        for (k, node) in self.nodes.iter().enumerate().skip(panel.len()) {
            let (lower, x) = (&values[node.lower as usize], &panel[node.first_variable as usize]);
            values[k] = std::array::from_fn(|lane| lower[lane] * x[lane]);
        }
    }

    /// Carries derivatives by the terms down to the first `d` entries, which are the coordinates.
    pub fn pull_back(&self, d: usize, values: &[Lanes], derivatives: &mut [Lanes]) {
        for (k, node) in self.nodes.iter().enumerate().skip(d).rev() {
            let (slope, factors) =
                (derivatives[k], [node.lower as usize, node.first_variable as usize]);
            for (own, other) in [(factors[0], factors[1]), (factors[1], factors[0])] {
                (0..PANEL)
                    .for_each(|lane| derivatives[own][lane] += slope[lane] * values[other][lane]);
            }
        }
    }
}
