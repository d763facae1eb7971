//! All shortest paths, by Dijkstra's method from each node.

use crate::input::SparseRows;
use crate::runtime::{Buffer, Error, Result, Team, lack_of};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub fn shortest(
    edges: &SparseRows,
    unreachable: Option<f64>,
    name: &str,
    team: Team<'_>,
) -> Result<Buffer<f64>> {
    let len = edges.len();
    let mut lengths = Buffer::zeroed(len.saturating_mul(len))?;
    team.try_share(std::iter::repeat_with(BinaryHeap::new), lengths.chunks_mut(len).enumerate(), |team, heap, (start, row)| {
        if team.poll().is_some() {
            return Ok(());
        }
        row.fill(f64::INFINITY);
        row[start] = 0.0;
        // The bits of lengths that are not negative are in their order.
        push(heap, (0, start))?;
        while let Some(Reverse((bits, node))) = heap.pop() {
            let length = f64::from_bits(bits);
            for (next, step) in edges.row(node).take(if length == row[node] { len } else { 0 }) {
                if length + step < row[next] {
                    row[next] = length + step;
                    push(heap, (row[next].to_bits(), next))?;
                }
            }
        }
        row.iter_mut().enumerate().filter(|(_, length)| length.is_infinite()).try_for_each(|(end, length)| {
            unreachable.map(|stand_in| *length = stand_in).ok_or_else(|| Error::Input(text!(
                "the graph of {name} is disconnected: no path leads from node[{start}] to node[{end}]. Set the option unreachable to a length for such pairs"
            )))
        })
    })?;
    Ok(lengths)
}

fn push<T: Ord>(heap: &mut BinaryHeap<Reverse<T>>, item: T) -> Result<()> {
    heap.try_reserve(1).map_err(|_| lack_of::<T>(heap.len() + 1)).map(|()| heap.push(Reverse(item)))
}
