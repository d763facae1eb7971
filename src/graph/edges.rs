//! The edges of a graph: those given, or those between neighbouring points.

use super::{EdgeWeight, GraphBuilder};
use crate::geometry::{Clouds, Ground};
use crate::input::{Form, Kind, Matrix, Measure, Shape, SparseRows};
use crate::runtime::{Allocator, Buffer, Error, Result, Team};
use crate::simd;

/// Reading more pairs would take hours.
const MAX_DENSE_NODES: usize = 3_000_000;

/// Its two ends, and its weight.
pub type Edge = (u32, u32, f64);

impl GraphBuilder {
    pub(super) fn find_edges(
        &self,
        measure: &Measure<'_>,
        name: &str,
        team: Team<'_>,
    ) -> Result<SparseRows> {
        let (len, _) = Form::of(&Measure { weights: None, features: None, ..*measure }, name)?;
        let mut clouds = Clouds::default();
        if measure.structure.is_none() || self.edge_weight == EdgeWeight::Distance {
            let points =
                measure.points.filter(|points| points.size().0 == len && points.size().1 > 0);
            let points = points.ok_or_else(|| Error::Shape(text!("edge_weight is distance, so {name}.points must have a row for each of the {len} nodes")))?;
            clouds.reserve(
                &mut Allocator::allocating(),
                Shape::of_points(len, len, points.size().1),
                Ground { period: self.period, ..Ground::new(self.metric, 1.0) },
            )?;
            clouds.load_named([points; 2], [&format_args!("{name}.points"); 2])?;
        }
        let (mut edges, count) = match measure.structure {
            Some(structure) => given(structure, name, team)?,
            None => neighbours(&clouds, len, self.neighbors.min(len - 1), team)?,
        };
        for (i, k, weight) in &mut edges[..count] {
            match self.edge_weight {
                EdgeWeight::Given if (0.0..f64::INFINITY).contains(weight) => {}
                EdgeWeight::Unit if weight.is_finite() => *weight = 1.0,
                EdgeWeight::Distance if weight.is_finite() => {
                    *weight = clouds.entry(*i as usize, *k as usize)
                }
                _ => {
                    return Err(Error::Input(text!(
                        "{name}.structure[{i}, {k}] is {weight:?}; an edge must be finite and not negative"
                    )));
                }
            }
        }
        SparseRows::pack(len, &edges[..count])
    }
}

/// Each pair has the greater weight of its two directions. Loops are left out.
pub fn undirected(measure: &Measure<'_>, name: &str, team: Team<'_>) -> Result<SparseRows> {
    let (len, _) = Form::of(&Measure { features: None, ..*measure }, name)?;
    let given = GraphBuilder::new().find_edges(measure, name, team)?;
    let links = (0..len).flat_map(|i| {
        given.row(i).filter(move |edge| edge.0 != i).map(move |(k, x)| (i as u32, k as u32, x))
    });
    let mut edges: Buffer<Edge> = Buffer::zeroed(2 * links.clone().count())?;
    edges
        .chunks_mut(2)
        .zip(links)
        .for_each(|(pair, (i, k, x))| pair.copy_from_slice(&[(i, k, x), (k, i, x)]));
    drop(given);
    let count = merge(&mut edges, f64::max, team)?;
    SparseRows::pack(len, &edges[..count])
}

/// By halves while they are many, to poll in between.
fn sort(edges: &mut [Edge], team: Team<'_>) -> Result<()> {
    let ends = |edge: &Edge| (edge.0, edge.1);
    team.proceed()?;
    if edges.len() <= 1 << 20 {
        edges.sort_unstable_by_key(ends);
        return Ok(());
    }
    let (low, _, high) = edges.select_nth_unstable_by_key(edges.len() / 2, ends);
    sort(low, team)?;
    sort(high, team)?;
    Ok(())
}

/// Sorts the edges, and merges those with the same ends. Returns how many remain.
pub fn merge(edges: &mut [Edge], combine: fn(f64, f64) -> f64, team: Team<'_>) -> Result<usize> {
    sort(edges, team)?;
    let mut count = 0;
    for at in 0..edges.len() {
        if count > 0 && (edges[count - 1].0, edges[count - 1].1) == (edges[at].0, edges[at].1) {
            edges[count - 1].2 = combine(edges[count - 1].2, edges[at].2);
        } else {
            (edges[count], count) = (edges[at], count + 1);
        }
    }
    Ok(count)
}

fn given(structure: Matrix<'_>, name: &str, team: Team<'_>) -> Result<(Buffer<Edge>, usize)> {
    let (len, name, mut rows) =
        (structure.size().0, format_args!("{name}.structure"), SparseRows::default());
    if let Kind::Sparse(input) = structure.0 {
        rows.reserve(&mut Allocator::allocating(), len, input.indices.len())?;
        rows.load(&input, &name)?;
    } else if len > MAX_DENSE_NODES {
        return Err(Error::Range(text!(
            "{name} has {len} rows; past {MAX_DENSE_NODES}, it must be sparse"
        )));
    }
    let for_each = |visit: &mut dyn FnMut(Edge)| {
        let mut keep = |i: usize, k: usize, weight: f64| {
            if weight != 0.0 {
                visit((i as u32, k as u32, weight))
            }
        };
        let rows_in_time = (0..len).take_while(|_| team.proceed().is_ok());
        let cells = rows_in_time.flat_map(|i| (0..len).map(move |k| (i, k)));
        match structure.0 {
            Kind::Sparse(_) => {
                (0..len).for_each(|i| rows.row(i).for_each(|(k, weight)| keep(i, k, weight)))
            }
            Kind::F64(dense) => cells.for_each(|(i, k)| keep(i, k, dense[(i, k)])),
            Kind::F32(dense) => cells.for_each(|(i, k)| keep(i, k, dense[(i, k)].into())),
            _ => return Err(structure.wrong_kind(name, "dense or sparse")),
        }
        team.proceed()
    };
    let mut count = 0;
    for_each(&mut |_| count += 1)?;
    let (mut edges, mut at) = (Buffer::zeroed(count)?, 0);
    for_each(&mut |edge| (edges[at], at) = (edge, at + 1))?;
    Ok((edges, count))
}

/// By brute force. Of equally near points, the earlier is taken.
fn neighbours(
    clouds: &Clouds,
    len: usize,
    count: usize,
    team: Team<'_>,
) -> Result<(Buffer<Edge>, usize)> {
    let mut edges: Buffer<Edge> = Buffer::zeroed((2 * count).saturating_mul(len))?;
    team.try_share(
        std::iter::repeat_with(<(Buffer<f64>, Buffer<u32>)>::default),
        edges.chunks_mut(2 * count.max(1)).enumerate(),
        |team, (distances, others), (i, edges)| {
            if team.poll().is_some() {
                return Ok(());
            }
            Allocator::allocating().reserve(distances, len)?;
            Allocator::allocating().reserve(others, len - 1)?;
            clouds.fill(i..i + 1, 0..len, distances);
            if simd::active().largest(distances).is_infinite() {
                return Err(Error::Range(text!(
                    "the distances from point [{i}] overflow; scale the points down"
                )));
            }
            others.iter_mut().zip(0..).for_each(|(other, k)| *other = k + u32::from(k >= i as u32));
            others.select_nth_unstable_by(count - 1, |&k, &l| {
                distances[k as usize].total_cmp(&distances[l as usize]).then(k.cmp(&l))
            });
            for (pair, &k) in edges.chunks_mut(2).zip(&**others) {
                pair.copy_from_slice(&[(i as u32, k, 1.0), (k, i as u32, 1.0)]);
            }
            Ok(())
        },
    )?;
    let count = merge(&mut edges, f64::max, team)?;
    Ok((edges, count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_edges_than_are_sorted_at_once_merge_in_order() {
        const LEN: u32 = 801;
        let pairs = || (0..LEN).flat_map(|i| (0..LEN).map(move |k| (i, k)));
        let mut edges: Vec<Edge> = pairs().flat_map(|(i, k)| [(i, k, 1.0), (k, i, 2.0)]).collect();
        let count = Team::unwatched(None, |team| merge(&mut edges, |x, y| x + y, team));
        assert!(edges[..count.unwrap()].iter().copied().eq(pairs().map(|(i, k)| (i, k, 3.0))));
    }
}
