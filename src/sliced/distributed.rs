//! `sliced` on distributed points. Along each direction, every rank couples one piece of the mass.

use super::cuts::Cuts;
use super::derivatives::add_panel;
use super::line::{Coupling, Line};
use super::price::{GapDerivative, Price};
use super::slices::{Scene, Slices, overflow};
use crate::geometry::Layout;
use crate::input::{Balance, Measure, SIDES, Shape};
use crate::numeric::{index_of, view, view_mut};
use crate::plan::row_blocks;
use crate::runtime::{Allocator, Buffer, Error, Ranks, Result, Team, lock};
use crate::simd::{self, PANEL};
use crate::solver::{Call, Input};
use faer::MatMut;

/// The work along one direction.
#[derive(Default)]
struct Lane {
    rows: [Buffer<f64>; 2],
    cuts: [Cuts; 2],
    lines: [Line; 2],
    /// For each side, the derivatives by the places of the piece's points, and by their weights.
    found: [[Buffer<f64>; 2]; 2],
    by_rank: [Buffer<f64>; 2],
    price: Price,
}

#[derive(Default)]
pub struct RankSizes {
    lanes: Vec<Lane>,
    on_cuts: Buffer<f64>,
    sorted: Buffer<f64>,
    /// For each side, the derivatives by its points and by its weights.
    pub gradients: [[Buffer<f64>; 2]; 2],
}

impl Lane {
    fn reserve_piece(
        &mut self,
        allocator: &mut Allocator,
        side: usize,
        len: usize,
        differentiates: bool,
    ) -> Result<()> {
        let [derivatives, potential] = &mut self.found[side];
        allocator.reserve_each(
            [derivatives, potential, &mut self.by_rank[side]],
            if differentiates { len } else { 0 },
        )?;
        self.lines[side].reserve(allocator, len)
    }

    fn couple(&mut self, scene: &Scene, direction: &[f64], ranks: usize, team: Team<'_>) {
        let pieces = self.cuts.each_ref().map(|cuts| &cuts.piece);
        self.lines
            .iter_mut()
            .zip(pieces)
            .for_each(|(line, piece)| line.arrange(&piece.points, piece, true));
        let balance = Balance {
            mass: scene.balance.mass / ranks as f64,
            factors: [1.0; 2],
            is_normalized: false,
        };
        let shift = scene.projector.shift(scene.samples.each_ref(), direction);
        let coupling = Coupling::new(self.lines.each_ref(), pieces, balance, shift);
        self.price = Price::of(&coupling, balance.mass, scene.power);
        if !self.by_rank[0].is_empty() {
            self.found.iter_mut().for_each(|[derivatives, _]| derivatives.fill(0.0));
            coupling.derivatives(
                GapDerivative::of_value(&coupling, scene.power, 1.0),
                |side, point, _, term| self.found[side][0][point] += term,
            );
            coupling.potentials(scene.power, self.by_rank.each_mut().map(|side| &mut **side), team);
            (0..2).for_each(|side| {
                Line::unsort(&self.lines[side].words, &self.by_rank[side], &mut self.found[side][1])
            });
        }
    }

    /// Makes the pieces' potentials meet at the cuts, and gives both sides the same mean.
    fn join_potentials(&mut self, ranks: Ranks<'_>, mass: f64) {
        let (simd, [[_, f], [_, g]]) = (simd::active(), &mut self.found);
        let mut shift = ranks.running(f[f.len() - 1] - f[0])[0] - f[0];
        let [a, b] = self.cuts.each_ref().map(|cuts| &*cuts.piece.weights);
        let lead = simd.dot(f, a) - simd.dot(g, b) + shift * (simd.total(a) + simd.total(b));
        shift -= 0.5 * ranks.total(lead) / mass;
        simd.add_constant(shift, f);
        simd.add_constant(-shift, g);
    }
}

impl RankSizes {
    /// The shape of this rank's own points: a target that every rank holds is cut.
    pub fn own_shape(shape: Shape) -> Shape {
        let ranks =
            shape.distributed.filter(|spread| !spread.is_ring).map_or(1, |spread| spread.ranks);
        Shape { m: shape.m.div_ceil(ranks), ..shape }
    }

    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        differentiates: bool,
        threads: usize,
    ) -> Result<()> {
        let (spread, own) = (shape.distributed.unwrap_or_default(), Self::own_shape(shape));
        allocator.reserve_many(&mut self.lanes, threads, |allocator, _, lane| {
            own.counts().into_iter().enumerate().try_for_each(|(side, len)| {
                let piece = spread.whole[side].div_ceil(spread.ranks) * 5 / 4 + 16;
                allocator.reserve(&mut lane.rows[side], len.next_multiple_of(PANEL))?;
                lane.cuts[side].reserve(allocator, len, piece, spread.ranks)?;
                lane.reserve_piece(allocator, side, piece, differentiates)
            })
        })?;
        allocator.reserve(&mut self.on_cuts, spread.ranks + 1)?;
        allocator.reserve(&mut self.sorted, own.n.max(own.m))?;
        for ([points, weights], len) in self.gradients.iter_mut().zip(shape.counts()) {
            allocator.reserve(points, if differentiates { len * shape.d } else { 0 })?;
            allocator.reserve(weights, if differentiates { len } else { 0 })?;
        }
        Ok(())
    }

    /// As `Slices::price`. The derivatives are taken on the way, if they are wanted.
    pub fn price(&mut self, slices: &mut Slices, call: &Call<'_>) -> Result<()> {
        let (team, ranks, scene) = (call.team, call.team.ranks(), &mut slices.scene);
        if call.options.power.is_infinite() {
            return Err(Error::Option(text!(
                "option power is inf, but on several ranks it must be finite"
            )));
        }
        let (is_cut, target) = (!call.shape.is_ring(), call.inputs.target);
        let measures: [Measure<'_>; 2] =
            [call.inputs.source, if is_cut { target.own_slice(ranks) } else { target }];
        for (side, (sample, measure)) in scene.samples.iter_mut().zip(&measures).enumerate() {
            sample.reserve(
                &mut Allocator::allocating(),
                measure.len(SIDES[side], None)?,
                call.shape.d,
            )?;
            sample.load(measure, SIDES[side], Layout::Panels, scene.projector.is_linear())?;
        }
        scene.balance = Balance::new(
            scene.samples.each_ref().map(|sample| sample.total),
            call.options.normalize,
        )?;
        scene.power = call.options.power;
        let (scene, crew, allocator) =
            (&*scene, &mut *lock(&slices.crew), &mut Allocator::allocating());
        let (wave, width) = (ranks.least(crew.size as f64) as usize, scene.projector.width);
        let (differentiates, firsts) =
            (call.options.spread_gradients, [0, if is_cut { measures[1].part.first } else { 0 }]);
        for lane in &mut self.lanes[..wave] {
            for (cuts, sample) in lane.cuts.iter_mut().zip(&scene.samples) {
                cuts.reserve(allocator, sample.len, 2, ranks.count())?;
            }
        }
        self.gradients.iter_mut().flatten().for_each(|sums| sums.fill(0.0));
        slices.done = 0;
        for (directions, prices) in
            slices.directions.chunks(wave * width).zip(slices.prices.chunks_mut(wave))
        {
            let lanes = &mut self.lanes[..prices.len()];
            team.try_share(
                crew.scratches.iter_mut(),
                lanes.iter_mut().zip(directions.chunks(width)),
                |_, scratch, (lane, direction)| {
                    for (side, sample) in scene.samples.iter().enumerate() {
                        if !scene.projector.project(
                            sample,
                            direction,
                            scratch,
                            &mut lane.rows[side],
                        ) {
                            return Err(overflow(side));
                        }
                        lane.cuts[side].sort(&lane.rows[side], sample, scene.balance.factors[side]);
                    }
                    Ok(())
                },
            )?;
            for (lane, side) in (0..lanes.len()).flat_map(|lane| [(lane, 0), (lane, 1)]) {
                lanes[lane].cuts[side].deal(ranks)?;
                let len = lanes[lane].cuts[side].piece.len;
                lanes[lane].reserve_piece(allocator, side, len, differentiates)?;
            }
            let count = ranks.count();
            team.share(
                std::iter::repeat(()),
                lanes.iter_mut().zip(directions.chunks(width)),
                |team, (), (lane, direction)| lane.couple(scene, direction, count, team),
            );
            for ((lane, direction), price) in
                lanes.iter_mut().zip(directions.chunks(width)).zip(prices)
            {
                let (own, power) = (lane.price, scene.power);
                let widest = ranks.most(own.distance).max(f64::MIN_POSITIVE);
                let [value, relative] =
                    ranks.totals([own.value, (own.distance / widest).powf(power)]);
                *price = Price { value, distance: widest * relative.powf(1.0 / power) };
                slices.done += 1;
                team.count_one();
                if !differentiates {
                    continue;
                }
                lane.join_potentials(ranks, scene.balance.mass);
                for (side, sample) in scene.samples.iter().enumerate() {
                    let (cuts, row, sorted) = (
                        &mut lane.cuts[side],
                        &mut lane.rows[side],
                        &mut self.sorted[..sample.len],
                    );
                    let ([points, weights], d) = (&mut self.gradients[side], sample.dimension());
                    cuts.collect(ranks, (&lane.found[side][1], false), &mut self.on_cuts, sorted);
                    // The point of an empty slice is another rank's.
                    for (&word, potential) in
                        cuts.own.words.iter().zip(&*sorted).filter(|_| {
                            side == 0 || !is_cut || !ranks.slice(call.shape.m).is_empty()
                        })
                    {
                        weights[firsts[side] + index_of(word)] += potential;
                    }
                    cuts.collect(ranks, (&lane.found[side][0], true), &mut self.on_cuts, sorted);
                    for ((&word, &place), &slope) in
                        cuts.own.words.iter().zip(&*cuts.own.values).zip(&*sorted)
                    {
                        row[index_of(word)] = scene.projector.scale_slope(slope, place);
                    }
                    for (top, out) in
                        row_blocks(view_mut(&mut points[firsts[side] * d..], sample.len, d), PANEL)
                    {
                        let along = std::iter::once((direction, &row.as_chunks().0[top / PANEL]));
                        add_panel(
                            scene.projector.by_points(
                                sample.panel(top / PANEL),
                                along,
                                &mut crew.scratches[0],
                            ),
                            out,
                        );
                    }
                }
            }
            if team.poll().is_some() {
                break;
            }
        }
        ranks.only_if(is_cut).sum(&mut self.gradients[1][1]);
        self.gradients
            .iter_mut()
            .flatten()
            .flat_map(|sums| sums.iter_mut())
            .for_each(|x| *x /= slices.done as f64);
        Ok(())
    }

    pub fn add(&self, input: Input, side: usize, mut out: MatMut<'_, f64>) {
        out += view(
            &self.gradients[side][usize::from(input == Input::Weights)],
            out.nrows(),
            out.ncols(),
        );
    }
}
