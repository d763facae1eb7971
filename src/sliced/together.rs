//! All pairs of a collection, with each measure projected and sorted once a direction.
//!
//! Any pair that is not plain is left NaN, to get its error from a solve of its own.

use super::directions;
use super::line::{Coupling, Line};
use super::price::Price;
use super::projector::Slicer;
use super::slices::Slices;
use crate::geometry::{Layout, Sample};
use crate::input::{Balance, Inputs, Shape};
use crate::runtime::{Allocator, Result, Team, lock};
use crate::simd::PANEL;
use crate::solver::Pairs;

#[derive(Default)]
pub struct Member {
    sample: Sample,
    /// One a direction of the present block.
    lines: Vec<Line>,
    is_sound: bool,
}

pub fn solve(
    slicer: Slicer,
    (slices, members): (&mut Slices, &mut Vec<Member>),
    pairs: &Pairs<'_, '_>,
    team: Team<'_>,
    values: &mut [f64],
) -> Result<()> {
    let (options, first_right) =
        (pairs.options, if pairs.is_symmetric { 0 } else { pairs.left.len });
    let count = first_right + pairs.right.len;
    let measure = |k: usize| match k.checked_sub(first_right) {
        Some(j) => (pairs.right.get)(j),
        None => (pairs.left.get)(k),
    };
    let shape = |k: usize| {
        let own = measure(k).ok()?;
        Inputs { source: own, target: own, cost: None }.shape_of_points().ok()
    };
    let Some(Shape { d, .. }) = (0..count).find_map(shape).filter(|_| !values.is_empty()) else {
        return Ok(());
    };
    let len = |k: usize| shape(k).filter(|shape| shape.d == d).map_or(0, |shape| shape.n);
    let largest = Shape::of_points((0..count).map(len).max().unwrap_or(1), 1, d);
    let allocator = &mut Allocator::allocating();
    if slices
        .reserve(allocator, slicer, largest, options, pairs.threads)
        .and_then(|()| slices.aim(options, team))
        .is_err()
    {
        return Ok(());
    }
    let (projector, block, crew) =
        (&slices.scene.projector, slices.scene.block, &mut *lock(&slices.crew));
    allocator.reserve_many(members, count, |allocator, k, member| {
        member.sample.reserve(allocator, len(k), d)?;
        allocator.reserve_many(&mut member.lines, block, |allocator, _, line| {
            line.reserve(allocator, member.sample.len)
        })
    })?;
    let members = &mut members[..count];
    team.each(members.iter_mut().enumerate(), |(k, Member { sample, is_sound, .. })| {
        let load = |sample: &mut Sample| {
            sample.load(&measure(k)?, "", Layout::Panels, projector.is_linear())
        };
        *is_sound = sample.len > 0 && load(sample).is_ok();
    })?;

    values.fill(0.0);
    let total = directions::count(options, 1);
    let chunk = (values.len() / (16 * pairs.threads)).clamp(1, 64);
    for directions in slices.directions.chunks(block * projector.width) {
        team.share(crew.members(), members.iter_mut(), |team, (worker, scratch), member| {
            let Member { sample, lines, is_sound } = member;
            *is_sound = *is_sound
                && team.poll().is_none()
                && projector.project(sample, directions, scratch, &mut worker.rows[0]);
            let sorted = if *is_sound { directions.len() / projector.width } else { 0 };
            for (row, line) in lines[..sorted].iter_mut().enumerate() {
                line.arrange(
                    &worker.rows[0][row * sample.len.next_multiple_of(PANEL)..],
                    sample,
                    false,
                );
            }
        });
        let members = &*members;
        team.each(values.chunks_mut(chunk).enumerate(), |(k, values)| {
            for (at, value) in (k * chunk..).zip(values) {
                let (i, j) = (at / pairs.right.len, at % pairs.right.len);
                let pair = [&members[i], &members[first_right + j]];
                let samples = pair.map(|member| &member.sample);
                let totals = samples.map(|sample| sample.total);
                let is_symmetric =
                    pairs.is_symmetric && j < i && (options.normalize || totals[0] == totals[1]);
                let is_wanted =
                    !value.is_nan() && !is_symmetric && pair.iter().all(|member| member.is_sound);
                let Some(Ok(balance)) = is_wanted.then(|| Balance::new(totals, options.normalize))
                else {
                    *value = f64::NAN;
                    continue;
                };
                for (row, direction) in directions.chunks(projector.width).enumerate() {
                    let lines = pair.map(|member| &member.lines[row]);
                    let coupling =
                        Coupling::new(lines, samples, balance, projector.shift(samples, direction));
                    let price = Price::of(&coupling, balance.mass, options.power);
                    *value = Price::add_to_mean(*value, price.value, total, options.power);
                }
            }
        })?;
    }
    values.iter_mut().filter(|value| value.is_infinite()).for_each(|value| *value = f64::NAN);
    Ok(())
}
