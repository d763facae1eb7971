//! Graphs drawn from a graphon, in time that grows with their edges (Batagelj and Brandes).

use super::edges::{Edge, merge};
use crate::geometry::{Ground, Structure};
use crate::input::{Form, Measure, SparseRows, read_weights};
use crate::runtime::{Allocator, Buffer, Error, Result, Stream, Team};

const MAX_ENTRIES: f64 = 1e9;

/// There are no loops. A graphon that is not symmetric gives a directed graph.
pub fn draw(
    measure: &Measure<'_>,
    name: &str,
    len: usize,
    stream: &mut Stream,
    team: Team<'_>,
) -> Result<SparseRows> {
    let (graphon, mut bounds) = read(measure, name, team)?;
    let (size, mut total, mut blocks) = (graphon.len, 0.0, Buffer::default());
    blocks.assign(&bounds)?;
    for bound in &mut *bounds {
        total += *bound;
        *bound = total;
    }
    let mut line = Buffer::zeroed(size)?;
    blocks.iter_mut().for_each(|weight| *weight /= total);
    let mut expect = |counts: &[f64]| {
        (0..size)
            .map(|j| {
                counts[j] * crate::simd::active().dot(graphon.row(j, false, &mut line), counts)
            })
            .sum::<f64>()
    };
    let expected = expect(&blocks) * (len as f64).powi(2);
    if expected > MAX_ENTRIES {
        return Err(Error::Range(text!(
            "a graph of {len} nodes from {name} would have about {expected:.1e} entries; the limit is {MAX_ENTRIES:e}"
        )));
    }
    // By block, and then by node.
    let mut nodes: Buffer<(u32, u32)> = Buffer::zeroed(len)?;
    blocks.fill(0.0);
    for (i, node) in nodes.iter_mut().enumerate() {
        let place = stream.unit() * total;
        *node = (bounds.partition_point(|&bound| bound < place).min(size - 1) as u32, i as u32);
        blocks[node.0 as usize] += 1.0;
    }
    nodes.sort_unstable();
    let expected = expect(&blocks);
    // Twenty standard deviations are never passed.
    let (mut edges, mut count) =
        (Buffer::<Edge>::zeroed((expected + 30.0 * expected.sqrt()) as usize + 200)?, 0);
    let groups = || nodes.chunk_by(|p, q| p.0 == q.0);
    for rows in groups() {
        let chances = graphon.row(rows[0].0 as usize, false, &mut line);
        for columns in groups().filter(|columns| !graphon.is_symmetric || columns[0].0 >= rows[0].0)
        {
            let (rate, pairs) =
                (-(-chances[columns[0].0 as usize]).ln_1p(), rows.len() * columns.len());
            let mut next = 0usize;
            while rate > 0.0 && (count % 4096 > 1 || team.poll().is_none()) {
                let at = next.saturating_add((-stream.unit().ln() / rate) as usize);
                if at >= pairs {
                    break;
                }
                let ((block, i), (other, k)) =
                    (rows[at / columns.len()], columns[at % columns.len()]);
                let both = [(i, k, 1.0), (k, i, 1.0)];
                let found = if graphon.is_symmetric {
                    2 * usize::from(block != other || i < k)
                } else {
                    usize::from(i != k)
                };
                edges[count..][..found].copy_from_slice(&both[..found]);
                (count, next) = (count + found, at + 1);
            }
        }
    }
    let count = merge(&mut edges[..count], f64::max, team)?;
    SparseRows::pack(len, &edges[..count])
}

fn read(measure: &Measure<'_>, name: &str, team: Team<'_>) -> Result<(Structure, Buffer<f64>)> {
    let given = measure
        .structure
        .ok_or_else(|| Error::Input(text!("{name}.structure is absent; it is the graphon")))?;
    let (size, form) = Form::of(&Measure { features: None, ..*measure }, name)?;
    if form.rank() > 0 {
        return Err(given.wrong_kind(format_args!("{name}.structure"), "dense or sparse"));
    }
    let (mut graphon, mut weights) = (Structure::default(), Buffer::zeroed(size)?);
    graphon.reserve(&mut Allocator::allocating(), size, form, Ground::default())?;
    graphon.load(measure, name, team)?;
    read_weights(measure, name, &mut weights)?;
    match graphon.find(|x| !(0.0..=1.0).contains(&x)) {
        Some((j, l, x)) => Err(Error::Input(text!(
            "{name}.structure[{j}, {l}] is {x:?}; the chance of an edge must be from 0 to 1"
        ))),
        None => Ok((graphon, weights)),
    }
}
