//! The Laplacian of a graph.

use super::edges::{Edge, merge};
use crate::input::SparseRows;
use crate::runtime::{Buffer, Result, Team};

/// Directions are averaged, and loops are left out. A node without edges has a row of zeros.
pub fn of(edges: &SparseRows, is_normalized: bool, team: Team<'_>) -> Result<SparseRows> {
    let len = edges.len();
    let (mut entries, mut degrees): (Buffer<Edge>, Buffer<f64>) =
        (Buffer::zeroed(2 * edges.values.len() + len)?, Buffer::zeroed(len)?);
    let links = || {
        (0..len).take_while(|_| team.proceed().is_ok()).flat_map(|i| {
            edges
                .row(i)
                .filter(move |&(k, weight)| k != i && weight > 0.0)
                .map(move |(k, weight)| (i, k, 0.5 * weight))
        })
    };
    links().for_each(|(i, k, half)| [i, k].into_iter().for_each(|end| degrees[end] += half));
    let root = |node: usize| if is_normalized { degrees[node].sqrt() } else { 1.0 };
    let diagonal = (0..len)
        .filter(|&i| degrees[i] > 0.0)
        .map(|i| (i, i, if is_normalized { 1.0 } else { degrees[i] }));
    let others = links().flat_map(|(i, k, half)| {
        [(i, k), (k, i)].map(|(i, k)| (i, k, -half / (root(i) * root(k))))
    });
    let count = entries
        .iter_mut()
        .zip(diagonal.chain(others))
        .map(|(out, (i, k, x))| *out = (i as u32, k as u32, x))
        .count();
    let count = merge(&mut entries[..count], |x, y| x + y, team)?;
    SparseRows::pack(len, &entries[..count])
}
