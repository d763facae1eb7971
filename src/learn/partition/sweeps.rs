//! Descent by whole steps of conditional gradient: on the heat kernel, or with clusters of equal weight.

use super::network::Network;
use super::progression::Progression;
use crate::exact::{Emd, EmdSpace};
use crate::geometry::Start;
use crate::input::{Inputs, Measure};
use crate::numeric::{Subspace, least_at, view};
use crate::runtime::{Allocator, Buffer, Result, Team};
use crate::solver::{Options, solve_part};

#[derive(Default)]
pub struct Sweeper {
    masses: Buffer<f64>,
    last: Buffer<usize>,
    exact: EmdSpace,
}

impl Sweeper {
    /// Without a `time`, the matrix is the adjacency. `space` is scratch.
    pub fn run(
        &mut self,
        (network, space): (&mut Network, &mut Subspace),
        (time, is_balanced): (Option<f64>, bool),
        labels: &mut [usize],
        course: &mut Progression<'_>,
    ) -> Result<()> {
        let (len, count, allocator, team) =
            (labels.len(), space.values.len(), &mut Allocator::allocating(), course.team);
        allocator.reserve(&mut self.masses, count)?;
        self.last.assign(labels)?;
        network.scale(|own, _| own);
        let mut merit = f64::NEG_INFINITY;
        for step in 0.. {
            walk(network, labels, time, space, team)?;
            let verdict = network.judge(labels, &mut self.masses);
            let rows = space.image.chunks(count).zip(&*labels).zip(&*network.degrees);
            let kept: f64 = rows.map(|((row, &label), degree)| degree * row[label]).sum();
            // The start is not balanced, so it is no rival.
            let own = if is_balanced && step == 0 { f64::MIN } else { kept - verdict.expected };
            if own < merit {
                labels.copy_from_slice(&self.last);
                break;
            } else if !course
                .goes_on(own - std::mem::replace(&mut merit, own), verdict.modularity())?
                && (step > 0 || team.poll().is_some())
            {
                break;
            }
            self.last.copy_from_slice(labels);
            for (i, row) in space.image.chunks_mut(count).enumerate() {
                let (degree, mass) = (network.degrees[i], network.masses[i]);
                row.iter_mut().zip(&*self.masses).for_each(|(x, total)| {
                    *x = if is_balanced { 0.0 } else { mass * total } - degree * *x
                });
                labels[i] = least_at(row);
                row.iter_mut().for_each(|x| *x /= mass.max(1e-12 / len as f64));
            }
            if is_balanced {
                self.balance(network, &space.image, step > 0, team, labels)?;
            }
        }
        Ok(())
    }

    /// A node that the plan splits goes with most of its mass.
    fn balance(
        &mut self,
        network: &Network,
        cost: &[f64],
        is_warm: bool,
        team: Team<'_>,
        labels: &mut [usize],
    ) -> Result<()> {
        let inputs = Inputs {
            source: Measure::new().weights(&network.masses[..]),
            target: Measure::new(),
            cost: Some(view(cost, labels.len(), self.masses.len()).into()),
        };
        let start = if is_warm { Start::Warm } else { Start::Cold };
        solve_part(
            (&Emd::new(), &mut self.exact),
            (inputs, &Options::new(), start),
            (team.alone().nested(), 1),
        )?;
        for least_share in [0.0, 0.5] {
            let entries =
                self.exact.entries().iter().filter(|entry| {
                    entry.mass > least_share * network.masses[entry.source as usize]
                });
            entries.for_each(|entry| labels[entry.source as usize] = entry.target as usize);
        }
        Ok(())
    }
}

/// Writes into the image the chance that a random walk from each node is in each cluster: after
/// this time, by Horner's rule on the exponential's series, or else after one step.
fn walk(
    network: &Network,
    labels: &[usize],
    time: Option<f64>,
    space: &mut Subspace,
    team: Team<'_>,
) -> Result<()> {
    let stay = time.map_or(1.0, |time| (-time).exp());
    let begin = |i: usize, row: &mut [f64]| {
        row.fill(0.0);
        row[labels[i]] = stay;
    };
    let Subspace { vectors, image, values, .. } = space;
    image.chunks_mut(values.len()).enumerate().for_each(|(i, row)| begin(i, row));
    let terms = time.map_or(1, |time| (time + 3.0 * time.sqrt()) as usize + 2);
    for term in (1..=terms).rev().take_while(|_| team.poll().is_none()) {
        std::mem::swap(vectors, image);
        match time {
            Some(time) => network.multiply((time / term as f64, vectors), image, team, begin)?,
            None => network.multiply((1.0, vectors), image, team, |_, row| row.fill(0.0))?,
        }
    }
    Ok(())
}
