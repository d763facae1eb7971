//! The way from the finest level back to the caller's points.

use super::dual::{Dual, Transforms};
use super::iterate::{Iterate, Refiner};
use super::pyramid::{FINEST, POINTS, Pyramid};
use crate::exact::certificate::{PlanWriter, PrimalCost};
use crate::exact::tuning::MAX_COLUMNS;
use crate::geometry::{Potentials, Problem};
use crate::plan::SparsePlan;
use crate::runtime::{Result, Team};

/// The plan of an iterate on any level. `left` has an item for each point, if the problem is partial.
pub fn write_plan(
    (pyramid, iterate, refiner): (&Pyramid, &Iterate, &mut Refiner),
    left: &mut [i128],
    problem: &Problem<'_>,
    plan: &mut SparsePlan,
) -> PrimalCost {
    let (level, units) = (pyramid.level(POINTS), pyramid.units);
    let mut writer = PlanWriter::new(plan, problem, units);
    let mut add =
        |pair: [usize; 2], flow, cost| writer.add(pyramid.sides.map(|side| pair[side]), flow, cost);
    let nodes = (0..2).flat_map(|side| (0..level.len(side)).map(move |k| (side, k)));
    left.iter_mut()
        .zip(nodes.clone())
        .for_each(|(left, (side, k))| *left = level.sides[side].supply(k));
    refiner.split(iterate, level, |entry| {
        let (i, j) = (entry.source as usize, entry.target as usize);
        if !units
            .is_round_off(entry.amount, || level.sides[0].supply(i).min(level.sides[1].supply(j)))
        {
            add(
                [level.sides[0].member(i), level.sides[1].member(j)],
                entry.amount,
                level.cost(i, j),
            );
        }
        if pyramid.is_partial {
            left[i] -= entry.amount;
            left[level.len(0) + j] -= entry.amount;
        }
    });
    for (&left, (side, k)) in left.iter().zip(nodes).filter(|(left, _)| **left > 0) {
        let mut pair = pyramid.sides.map(|side| problem.shape.counts()[side] - 1);
        pair[side] = level.sides[side].member(k);
        add(pair, left, 0.0);
    }
    writer.finish()
}

/// Gives every point a potential. Those without weight get the greatest that the other side
/// allows, or if there is no time, one that is surely low enough.
pub fn write_potentials(
    (pyramid, dual, transforms): (&Pyramid, &Dual, &mut Transforms),
    problem: &Problem<'_>,
    Potentials { f, g, .. }: &mut Potentials,
    team: Team<'_>,
) -> Result<()> {
    let (level, clouds) = (pyramid.level(FINEST), problem.clouds().expect("it is among points"));
    let (mut potentials, weights) = ([f, g], [problem.a, problem.b]);
    for (side, given) in pyramid.sides.into_iter().enumerate() {
        let own = &mut **potentials[given];
        own.fill(f64::NEG_INFINITY);
        own[clouds.counts()[given]..].fill(dual.padding[side]);
        for (k, &potential) in dual.sides[side][..level.len(side)].iter().enumerate() {
            level.sides[side].members(k).for_each(|index| own[index] = potential);
        }
    }
    for given in [1, 0] {
        let [own, other] = potentials.get_disjoint_mut([given, 1 - given]).expect("there are two");
        let (count, other_count) = (clouds.counts()[given], clouds.counts()[1 - given]);
        let highest = other[..other_count].iter().fold(f64::NEG_INFINITY, |most, &x| most.max(x));
        let ceiling = other.get(other_count).map_or(f64::INFINITY, |padding| -padding);
        own[count..].iter_mut().filter(|own| own.is_infinite()).for_each(|own| *own = -highest);
        if weights[given][..count].iter().all(|&weight| weight > 0.0) {
            continue;
        }
        let coordinate = |k, axis| clouds.coordinate(1 - given, k, axis);
        let known = (0..other_count).filter(|&k| other[k].is_finite());
        let bounds = transforms.lend();
        let searched =
            bounds.arrange(known, (clouds.d, coordinate), clouds.ground, team).and_then(|()| {
                bounds.fit(other, team)?;
                team.each(own[..count].chunks_mut(256).enumerate(), |(run, own)| {
                    let mut at = [0.0; MAX_COLUMNS];
                    for (k, own) in (256 * run..).zip(own).filter(|(_, own)| own.is_infinite()) {
                        at.iter_mut().zip(clouds.point(given, k)).for_each(|(out, x)| *out = x);
                        *own = bounds.least(&at[..clouds.d]).min(ceiling);
                    }
                })
            });
        if team.salvage(searched)?.is_none() {
            let weightless =
                own[..count].iter_mut().zip(weights[given]).filter(|(_, weight)| **weight == 0.0);
            weightless.for_each(|(own, _)| *own = ceiling.min(-highest));
        }
    }
    Ok(())
}
