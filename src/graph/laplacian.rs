//! The Laplacian of a graph, and its heat kernel.

use super::edges::{Edge, merge};
use crate::geometry::SparseRows;
use crate::runtime::{Buffer, Decomposer, Error, Result, Room, multiply, view, view_mut};

/// The eigendecomposition takes n^3 steps, and cannot be interrupted.
const MAX_HEAT_NODES: usize = 10_000;

/// Directions are averaged, and loops are left out. A node without edges has a row of zeros.
pub fn of(edges: &SparseRows, is_normalized: bool) -> Result<SparseRows> {
    let len = edges.len();
    let (mut entries, mut degrees): (Buffer<Edge>, Buffer<f64>) =
        (Buffer::zeroed(2 * edges.values.len() + len)?, Buffer::zeroed(len)?);
    let links = || {
        (0..len).flat_map(|i| {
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
    let count = merge(&mut entries[..count], |x, y| x + y);
    SparseRows::pack(len, &entries[..count])
}

pub fn heat(laplacian: &SparseRows, time: f64) -> Result<Buffer<f64>> {
    let len = laplacian.len();
    if len > MAX_HEAT_NODES {
        return Err(Error::Range(text!(
            "the graph has {len} nodes; the limit of heat_kernel is {MAX_HEAT_NODES}"
        )));
    }
    let (mut dense, mut vectors, mut values) =
        (Buffer::zeroed(len * len)?, Buffer::zeroed(len * len)?, Buffer::zeroed(len)?);
    let unit = laplacian.values.iter().fold(f64::MIN_POSITIVE, |largest, x| x.max(largest));
    (0..len).for_each(|i| laplacian.row(i).for_each(|(k, x)| dense[i * len + k] = x / unit));
    let mut decomposer = Decomposer::default();
    decomposer.fit_eigen(&mut Room::allocating(), len)?;
    decomposer.eigen(&dense, &mut values, &mut vectors)?;
    for (vector, &value) in vectors.chunks_mut(len).zip(&*values) {
        // A zero eigenvalue must stay one, or a long time would magnify its rounding.
        let factor = if value > 8.0 * len as f64 * f64::EPSILON {
            (-0.5 * time * unit * value).exp()
        } else {
            1.0
        };
        vector.iter_mut().for_each(|x| *x *= factor);
    }
    let vectors = view(&vectors, len, len);
    multiply(view_mut(&mut dense, len, len), 1.0, vectors.transpose(), vectors);
    Ok(dense)
}
