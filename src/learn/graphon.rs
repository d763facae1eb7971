//! What makes a barycenter a graphon (Xu, Luo, Carin and Zha): its start, its order and its smoothing.

use super::atoms::Frame;
use super::lanes::Lane;
use super::learned::TrainingStatistics;
use crate::numeric::{Decomposer, multiply, view, view_mut};
use crate::runtime::{Allocator, Buffer, Result};
use crate::simd;
use std::f64::consts::PI;

/// Puts the member's nodes in `order`, by rising degree.
pub fn sort_by_degree(lane: &mut Lane) {
    let Lane { member, order, spare_plan, .. } = lane;
    let degrees = &mut spare_plan[..order.len()];
    member.structure.both_sums(|x| x, &member.weights, &mut member.thin, degrees);
    order.iter_mut().enumerate().for_each(|(i, node)| *node = i);
    order.sort_unstable_by(|&i, &k| degrees[i].total_cmp(&degrees[k]).then(i.cmp(&k)));
}

impl Lane {
    /// A node's pair with itself was never drawn, and would thin the blocks on the diagonal. In
    /// `projected`, this gives such pairs the mean of the other pairs of their blocks.
    pub fn replace_loops(&mut self, plan: &[f64], frame: Frame) {
        let (member, size, simd) = (&self.member, frame.size, simd::active());
        let ([sums, _, weights], loops) =
            (frame.split_mut(&mut self.projected), &mut self.mixed[..size * size]);
        loops.fill(0.0);
        for (i, row) in plan.chunks(size).enumerate() {
            let entry = member.structure.row(i, false, &mut self.spare_plan)[i];
            for (j, &mass) in row.iter().enumerate() {
                simd.add_scaled(mass, row, &mut loops[j * size..][..size]);
                simd.add_scaled(-entry * mass, row, &mut sums[j * size..][..size]);
            }
        }
        for (at, (sum, loops)) in sums.iter_mut().zip(&*loops).enumerate() {
            let all = weights[at / size] * weights[at % size];
            *sum = if all - loops > 1e-9 * all { *sum * all / (all - loops) } else { 0.0 };
        }
    }
}

#[derive(Default)]
pub struct Smoother {
    /// The old place of each block.
    order: Buffer<usize>,
    line: Buffer<f64>,
    squares: [Buffer<f64>; 2],
    decomposer: Decomposer,
}

impl Smoother {
    /// Orders the blocks so that neighbours are alike, and smooths them.
    pub fn run(
        &mut self,
        frame: Frame,
        atom: &mut [f64],
        (smoothing, statistics): (Option<f64>, TrainingStatistics),
    ) -> Result<()> {
        let (size, allocator, [graphon, _, weights]) =
            (frame.size, &mut Allocator::allocating(), frame.split_mut(atom));
        allocator.reserve(&mut self.order, size)?;
        allocator.reserve(&mut self.line, size)?;
        allocator.reserve_each(self.squares.each_mut(), size * size)?;
        self.decomposer.reserve_eigen(allocator, size)?;
        self.find_order(graphon)?;
        self.squares[0].copy_from_slice(graphon);
        for (j, row) in graphon.chunks_mut(size).enumerate() {
            row.copy_from_slice(&self.squares[0][self.order[j] * size..][..size]);
            self.reorder(row);
        }
        self.reorder(weights);
        if smoothing != Some(0.0) && size > 1 {
            self.smooth(graphon, smoothing);
        }
        let low = if statistics.is_signed { -statistics.largest } else { 0.0 };
        graphon.iter_mut().for_each(|x| *x = x.clamp(low, statistics.largest));
        if !statistics.is_directed {
            frame.symmetrise(atom);
        }
        Ok(())
    }

    pub fn reorder(&mut self, row: &mut [f64]) {
        self.line.copy_from_slice(row);
        row.iter_mut().zip(&*self.order).for_each(|(x, &old)| *x = self.line[old]);
    }

    /// By the Fiedler vector of the likeness of the rows, from the end of lesser degree.
    fn find_order(&mut self, graphon: &[f64]) -> Result<()> {
        let (size, simd, [laplacian, vectors]) =
            (self.order.len(), simd::active(), &mut self.squares);
        let row = |j: usize| &graphon[j * size..][..size];
        laplacian.iter_mut().enumerate().for_each(|(at, gap)| {
            *gap = simd.gap_sum(row(at / size), row(at % size), 0.0, true).sqrt()
        });
        let widest = simd.span(laplacian).1.max(f64::MIN_POSITIVE);
        for (j, row) in laplacian.chunks_mut(size).enumerate() {
            row.iter_mut().for_each(|x| *x = -(-3.0 * *x / widest).exp());
            row[j] -= simd.total(row);
        }
        self.decomposer.eigen(laplacian, &mut self.line, vectors)?;
        let fiedler = &vectors[size.min(size * size - size)..][..size];
        let trend: f64 = fiedler.iter().enumerate().map(|(j, x)| x * simd.total(row(j))).sum();
        self.order.iter_mut().enumerate().for_each(|(j, old)| *old = j);
        let place = |j: usize| fiedler[j] * trend.signum();
        self.order.sort_unstable_by(|&j, &l| place(j).total_cmp(&place(l)).then(j.cmp(&l)));
        Ok(())
    }

    /// Minimises |W - B|^2 + smoothing |Laplacian of W|^2, which the cosine transform makes diagonal.
    fn smooth(&mut self, graphon: &mut [f64], smoothing: Option<f64>) {
        let (size, [cosines, half]) = (self.order.len(), &mut self.squares);
        for (at, x) in cosines.iter_mut().enumerate() {
            let (wave, place) = ((at / size) as f64, (at % size) as f64 + 0.5);
            *x = (if at < size { 1.0 } else { 2.0 } / size as f64).sqrt()
                * (PI * wave * place / size as f64).cos();
        }
        let mut transform = |graphon: &mut [f64], basis: faer::MatRef<'_, f64>| {
            multiply(view_mut(half, size, size), 1.0, basis, view(graphon, size, size));
            multiply(view_mut(graphon, size, size), 1.0, view(half, size, size), basis.transpose());
        };
        self.line
            .iter_mut()
            .enumerate()
            .for_each(|(wave, bend)| *bend = 2.0 - 2.0 * (PI * wave as f64 / size as f64).cos());
        let kept = |smoothing: f64, at: usize| {
            1.0 / (1.0 + smoothing * (self.line[at / size] + self.line[at % size]).powi(2))
        };
        transform(graphon, view(cosines, size, size));
        // Generalised cross-validation (Craven and Wahba), over powers of 2. Past 1 it would follow the
        // noise that the plans have aligned, and round off creases.
        let risk = |smoothing: f64| {
            let lost = graphon.iter().enumerate().map(|(at, x)| (x, 1.0 - kept(smoothing, at)));
            let (misfit, freedom) = lost.fold((0.0, 0.0), |sums, (x, share)| {
                (sums.0 + (x * share).powi(2), sums.1 + share)
            });
            misfit / (freedom * freedom)
        };
        let smoothing = smoothing.unwrap_or_else(|| {
            let tried = (-10..=0).map(|power| 2f64.powi(power)).map(|own| (own, risk(own)));
            tried.min_by(|p, q| p.1.total_cmp(&q.1)).expect("some powers").0
        });
        graphon.iter_mut().enumerate().for_each(|(at, x)| *x *= kept(smoothing, at));
        transform(graphon, view(cosines, size, size).transpose());
    }
}
