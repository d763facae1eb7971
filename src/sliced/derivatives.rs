//! Gradients of a weighted sum of values along directions.

use super::line::{Coupling, Line};
use super::price::GapDerivative;
use super::projector::{Family, Projector, add_outers};
use super::slices::{Crew, PARTS, Scene, Slices, Worker};
use crate::plan::row_blocks;
use crate::runtime::{Result, Team, lock};
use crate::simd::{self, Lanes, PANEL};
use crate::solver::Input;
use faer::MatMut;

/// Overwrites the projections with the derivatives by them, ready to be pulled back.
pub fn write_derivatives(
    projector: &Projector,
    coupling: &Coupling<'_>,
    slope: GapDerivative,
    rows: &mut [&mut [f64]; 2],
) {
    rows.iter_mut().for_each(|row| row.fill(0.0));
    if projector.slicer.family != Family::Circular
        && coupling.write_matched_derivatives(&slope, rows)
    {
        return;
    }
    coupling.derivatives(slope, |side, point, place, term| {
        rows[side][point] += projector.scale_slope(term, place)
    });
}

impl Slices {
    /// Adds the derivative of the sum of share times value, over `directions`.
    pub fn add_gradient(
        &self,
        (directions, shares): (&[f64], &[f64]),
        (input, side): (Input, usize),
        team: Team<'_>,
        mut out: MatMut<'_, f64>,
    ) -> Result<()> {
        let (scene, crew) = (&self.scene, &mut *lock(&self.crew));
        let (width, sample) = (scene.projector.width, &scene.samples[side]);
        let (block, padded) = (scene.block, sample.len.next_multiple_of(PANEL));
        let is_small = PARTS * (padded / PANEL) * width <= crew.sums.len();
        if is_small
            && input == Input::Points
            && scene.projector.is_linear()
            && shares.len() >= PARTS * block
        {
            return scene.add_by_parts((directions, shares), side, crew, team, out);
        }
        for (directions, shares) in
            directions.chunks(crew.size * block * width).zip(shares.chunks(crew.size * block))
        {
            // Only a fit is stopped here, and it takes no further step.
            if team.poll().is_some() {
                break;
            }
            let blocks = || directions.chunks(block * width).zip(shares.chunks(block)).enumerate();
            let needed = |(_, (_, shares)): &(usize, (&[f64], &[f64]))| {
                shares.iter().any(|&share| share > 0.0)
            };
            let tasks = crew.members().zip(blocks()).filter(|(_, block)| needed(block));
            team.try_share(
                std::iter::repeat(()),
                tasks,
                |team, (), ((worker, scratch), (_, (directions, shares)))| {
                    scene.project(directions, worker, scratch)?;
                    for (row, (direction, &share)) in
                        directions.chunks(width).zip(shares).enumerate()
                    {
                        scene.differentiate(direction, row, share, (input, side), worker, team);
                    }
                    Ok(())
                },
            )?;
            // Each point adds up the blocks in their order, whichever thread made them.
            let Crew { workers, scratches, size, .. } = crew;
            team.share(
                scratches[..*size].iter_mut(),
                row_blocks(out.as_mut(), 64 * PANEL),
                |_, scratch, (first, mut out)| {
                    for (p, mut out) in row_blocks(out.as_mut(), PANEL)
                        .map(|(top, out)| ((first + top) / PANEL, out))
                    {
                        for (k, (directions, _)) in blocks().filter(needed) {
                            let rows = workers[k].rows[side].chunks(padded);
                            let lanes = rows.map(|row| -> &Lanes { &row.as_chunks().0[p] });
                            let along = directions.chunks(width).zip(lanes);
                            if input == Input::Points {
                                add_panel(
                                    scene.projector.by_points(sample.panel(p), along, scratch),
                                    out.as_mut(),
                                );
                            } else {
                                along.for_each(|(_, lanes)| {
                                    add_panel(std::slice::from_ref(lanes), out.as_mut())
                                });
                            }
                        }
                    }
                },
            );
        }
        Ok(())
    }
}

impl Scene {
    /// `add_gradient`, for the points of a small cloud. No thread waits for another before the end.
    fn add_by_parts(
        &self,
        (directions, shares): (&[f64], &[f64]),
        side: usize,
        Crew { workers, scratches, size, sums }: &mut Crew,
        team: Team<'_>,
        out: MatMut<'_, f64>,
    ) -> Result<()> {
        let (d, panels, each) =
            (self.projector.d, out.nrows().div_ceil(PANEL), shares.len().div_ceil(PARTS));
        let sums = &mut sums[..PARTS * panels * d];
        sums.fill([0.0; PANEL]);
        let parts =
            directions.chunks(each * d).zip(shares.chunks(each)).zip(sums.chunks_mut(panels * d));
        let members = workers.iter_mut().zip(scratches).take(*size);
        team.try_share(members, parts, |team, (worker, scratch), ((directions, shares), sums)| {
            let blocks = directions.chunks(self.block * d).zip(shares.chunks(self.block));
            for (directions, shares) in blocks.filter(|(_, shares)| {
                shares.iter().any(|&share| share > 0.0) && team.poll().is_none()
            }) {
                self.project(directions, worker, scratch)?;
                for (row, (direction, &share)) in directions.chunks(d).zip(shares).enumerate() {
                    self.differentiate(direction, row, share, (Input::Points, side), worker, team);
                }
                let rows: &[Lanes] = worker.rows[side].as_chunks().0;
                for (p, sums) in sums.chunks_mut(d).enumerate() {
                    add_outers(directions.chunks(d).zip(rows[p..].iter().step_by(panels)), sums);
                }
            }
            Ok(())
        })?;
        let (total, others) = sums.as_flattened_mut().split_at_mut(panels * d * PANEL);
        others.chunks(total.len()).for_each(|part| simd::active().add_scaled(1.0, part, total));
        sums.chunks(d)
            .zip(row_blocks(out, PANEL))
            .for_each(|(panel, (_, out))| add_panel(panel, out));
        Ok(())
    }

    /// Overwrites one row of projections with `share` times the derivative by them, or by the weights.
    fn differentiate(
        &self,
        direction: &[f64],
        row: usize,
        share: f64,
        (input, side): (Input, usize),
        worker: &mut Worker,
        team: Team<'_>,
    ) {
        let (coupling, mut rows) = self.sort(direction, (row, true), worker);
        if input == Input::Points {
            let slope = GapDerivative::of_value(&coupling, self.power, share);
            return write_derivatives(&self.projector, &coupling, slope, &mut rows);
        }
        let [source, target] = rows;
        coupling.potentials(
            self.power,
            [&mut source[..self.samples[0].len], &mut target[..self.samples[1].len]],
            team,
        );
        let padded = self.samples[side].len.next_multiple_of(PANEL);
        let (line, row) =
            (&mut worker.lines[side], &mut worker.rows[side][row * padded..][..padded]);
        line.values.iter_mut().zip(&*row).for_each(|(out, potential)| *out = share * potential);
        Line::unsort(&line.words, &line.values, row);
    }
}

pub fn add_panel(panel: &[Lanes], out: MatMut<'_, f64>) {
    for (lane, mut out) in (0..PANEL).zip(out.row_iter_mut()) {
        let add = |(out, lanes): (&mut f64, &Lanes)| *out += lanes[lane];
        match out.as_mut().try_as_row_major_mut() {
            Some(row) => row.as_slice_mut().iter_mut().zip(panel).for_each(add),
            None => out.iter_mut().zip(panel).for_each(add),
        }
    }
}
