//! A first plan from a graph to an atom, which groups the nodes that are alike.

use super::graphon::sort_by_degree;
use super::lanes::{Context, Lane};
use super::options::Kind;
use crate::numeric::{KMeans, Subspace};
use crate::runtime::{Allocator, Buffer, Result, Stream, Team};

const RANK: usize = 16;
const POWER_STEPS: usize = 6;

/// Groups the nodes of a graph whose rows and features are alike.
#[derive(Default)]
pub struct Grouper {
    subspace: Subspace,
    thin: Buffer<f64>,
    points: Buffer<f64>,
    labels: Buffer<usize>,
    kmeans: KMeans,
}

impl Grouper {
    pub fn write_plan(
        &mut self,
        context: Context<'_>,
        lane: &mut Lane,
        weights: &[f64],
        stream: &mut Stream,
        team: Team<'_>,
        plan: &mut [f64],
    ) -> Result<()> {
        let (len, size, kind) = (lane.member.len(), weights.len(), context.method.kind);
        lane.order.iter_mut().enumerate().for_each(|(i, node)| *node = i);
        if kind == Kind::Graphon {
            sort_by_degree(lane);
        } else if len > size {
            self.label(context, lane, stream, team)?;
            lane.order.sort_unstable_by_key(|&i| (self.labels[i], i));
        }
        if kind == Kind::Compression {
            plan.fill(0.0);
            (0..len).for_each(|i| {
                plan[i * size + if len > size { self.labels[i] } else { i }] =
                    lane.member.weights[i]
            });
        } else {
            write_staircase(&lane.order, [&lane.member.weights, weights], plan);
        }
        Ok(())
    }

    /// k-means on the features, and on the rows' parts along the leading singular vectors.
    fn label(
        &mut self,
        context: Context<'_>,
        lane: &Lane,
        stream: &mut Stream,
        team: Team<'_>,
    ) -> Result<()> {
        let (member, frame, alpha, allocator) =
            (&lane.member, context.frame(), context.alpha(), &mut Allocator::allocating());
        let (len, rank, space) = (member.len(), frame.size.min(RANK), &mut self.subspace);
        space.reserve(allocator, len, rank)?;
        allocator.reserve(&mut self.thin, member.structure.form.rank() * rank)?;
        allocator.reserve(&mut self.points, len * (rank + frame.d))?;
        allocator.reserve(&mut self.labels, len)?;
        self.kmeans.reserve(allocator, len, rank + frame.d, frame.size)?;
        stream.fill_normal(&mut space.image);
        space.iterate(|step, space| {
            space.image.fill(0.0);
            member.structure.add_before(
                (1.0, step % 2 == 0),
                &space.vectors,
                &mut self.thin,
                &mut space.image,
                team,
            )?;
            Ok(step + 1 < POWER_STEPS && team.poll().is_none())
        })?;
        let factors = [(2.0 * alpha / len as f64).sqrt(), (1.0 - alpha).sqrt()];
        for (i, point) in self.points.chunks_mut(rank + frame.d).enumerate() {
            let row = space.image[i * rank..][..rank].iter().map(|x| factors[0] * x);
            let features = member.features[i * frame.d..][..frame.d].iter().map(|x| factors[1] * x);
            point.iter_mut().zip(row.chain(features)).for_each(|(out, x)| *out = x);
        }
        let tries = if context.method.kind == Kind::Compression { 8 } else { 1 };
        self.kmeans.label(
            (&self.points, &member.weights),
            tries,
            stream,
            team,
            &mut self.labels,
        )?;
        Ok(())
    }
}

/// The plan that fills the columns in turn, with the rows in this order.
pub fn write_staircase(order: &[usize], [rows, columns]: [&[f64]; 2], plan: &mut [f64]) {
    let (size, mut j, mut demand) = (columns.len(), 0, columns[0]);
    plan.fill(0.0);
    for &i in order {
        let mut supply = rows[i];
        while supply > demand && j + 1 < size {
            plan[i * size + j] = demand;
            (supply, j) = (supply - demand, j + 1);
            demand = columns[j];
        }
        plan[i * size + j] = supply;
        demand = (demand - supply).max(0.0);
    }
}
