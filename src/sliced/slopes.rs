//! Gradients of a weighted sum of values along directions.

use super::line::{Coupling, Line};
use super::price::Slope;
use super::projector::Projector;
use super::slices::{Crew, Scene, Slices, Worker};
use crate::plan::row_blocks;
use crate::runtime::{Result, Team, lock};
use crate::simd::{Lanes, PANEL};
use crate::solver::Input;
use faer::MatMut;

/// Overwrites the projections with the derivatives by them, ready to be pulled back.
pub fn write_slopes(
    projector: &Projector,
    coupling: &Coupling<'_>,
    slope: Slope,
    rows: &mut [&mut [f64]; 2],
) {
    rows.iter_mut().for_each(|row| row.fill(0.0));
    coupling.slopes(slope, |side, point, place, term| {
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
        for (directions, shares) in
            directions.chunks(crew.size * block * width).zip(shares.chunks(crew.size * block))
        {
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
            let Crew { workers, scratches, size } = crew;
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
            let slope = Slope::of_value(&coupling, self.power, share);
            return write_slopes(&self.projector, &coupling, slope, &mut rows);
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
    for (lane, out) in out.row_iter_mut().enumerate() {
        out.iter_mut().zip(panel).for_each(|(out, lanes)| *out += lanes[lane]);
    }
}
