//! A structure as features of its nodes: A_ik = mean + h_i + h_k - 2 u_i . u_k, with h and u centred.
//!
//! Squared distances have that form exactly. Plain distances are squared distances in a space of many
//! dimensions, whose leading axes a pivoted Cholesky factor finds. Its pivots go by the values alone,
//! so a turned or shuffled copy of a cloud gets the same features.

use crate::geometry::{Clouds, Structure};
use crate::input::Form;
use crate::numeric::{Decomposer, least_at, multiply, multiply_add, view, view_mut};
use crate::runtime::{Allocator, Buffer, Result, Stream, Team};
use crate::simd;
use faer::MatRef;

/// The columns of the factor, where no fewer are exact.
const PIVOTS: usize = 128;
/// A residual below this share of the first is rounding.
const ROUNDING: f64 = 1e-13;
/// Every other pivot has at most this many times the typical residual, so that outliers do not take them all.
const FENCE: f64 = 8.0;
/// A factored structure must equal its features within this share of a random product.
const MISMATCH: f64 = 1e-9;
const BLOCK: usize = 256;

/// The columns of a table: the given features of a fused problem, then h, and then u.
#[derive(Clone, Copy, Default)]
pub struct Columns {
    pub linear: usize,
    pub rank: usize,
}

impl Columns {
    pub fn width(self) -> usize {
        self.linear + 1 + self.rank
    }
}

#[derive(Default)]
pub struct Features {
    /// A row for each node.
    pub table: Buffer<f64>,
    columns: Columns,
    pub mean: f64,
    /// What each column had as its mean, and its variance. Those of u fall.
    pub centre: Buffer<f64>,
    pub variances: Buffer<f64>,
    /// The weights, of total 1.
    pub shares: Buffer<f64>,
    is_exact: bool,
    /// The factor, column by column.
    factor: Buffer<f64>,
    anchored: Buffer<f64>,
    residuals: Buffer<f64>,
    spare: Buffer<f64>,
    block: Buffer<f64>,
    squares: [Buffer<f64>; 2],
    values: Buffer<f64>,
    decomposer: Decomposer,
}

impl Features {
    /// `exact_rank` bounds that of the structure, if it is low.
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        len: usize,
        columns: Columns,
        exact_rank: Option<usize>,
    ) -> Result<()> {
        let (pivots, width) = (exact_rank.unwrap_or(PIVOTS), columns.width());
        (self.columns, self.is_exact) = (columns, exact_rank.is_some());
        allocator.reserve(&mut self.table, len.saturating_mul(width))?;
        allocator.reserve(&mut self.factor, len.saturating_mul(pivots))?;
        allocator.reserve_each([&mut self.centre, &mut self.variances], width)?;
        allocator.reserve_each(
            [&mut self.shares, &mut self.anchored, &mut self.residuals, &mut self.spare],
            len,
        )?;
        allocator.reserve(&mut self.block, pivots * BLOCK)?;
        allocator.reserve_each(self.squares.each_mut(), pivots * pivots)?;
        allocator.reserve(&mut self.values, pivots)?;
        self.decomposer.reserve_eigen(allocator, pivots)
    }

    pub fn row(&self, i: usize) -> &[f64] {
        &self.table[i * self.columns.width()..][..self.columns.width()]
    }

    pub fn matrix(&self) -> MatRef<'_, f64> {
        view(&self.table, self.shares.len(), self.columns.width())
    }

    /// Takes the weights, and the structure's squared distances from a central node. Returns their
    /// mean, which is negative if the structure holds inner products.
    pub fn anchor(&mut self, structure: &Structure, weights: &[f64]) -> f64 {
        let (simd, total) = (simd::active(), simd::active().total(weights));
        self.shares.iter_mut().zip(weights).for_each(|(out, weight)| *out = weight / total);
        self.residuals
            .iter_mut()
            .zip(weights)
            .for_each(|(out, &weight)| *out = if weight > 0.0 { 0.0 } else { f64::MAX });
        for axis in 0..structure.form.dimension() {
            let along = || (0..weights.len()).map(|i| structure.clouds.coordinate(0, i, axis));
            let mean: f64 = along().zip(&*self.shares).map(|(x, share)| x * share).sum();
            self.residuals.iter_mut().zip(along()).for_each(|(out, x)| *out += (x - mean).powi(2));
        }
        let anchor = least_at(&self.residuals);
        self.anchored.copy_from_slice(structure.row(anchor, false, &mut self.spare));
        let half = 0.5 * self.anchored[anchor];
        for (i, (out, own)) in self.residuals.iter_mut().zip(&mut *self.anchored).enumerate() {
            *own -= half;
            *out = *own - 0.5 * structure.diagonal(i);
        }
        simd.dot(&self.residuals, &self.shares)
    }

    /// After `anchor`, finds the features of the structure over `unit`, and tells whether it has any.
    pub fn find(
        &mut self,
        (structure, unit): (&Structure, f64),
        given: (&Clouds, usize),
        team: Team<'_>,
    ) -> Result<bool> {
        let (simd, Columns { linear, rank }, width) =
            (simd::active(), self.columns, self.columns.width());
        self.anchored.iter_mut().chain(&mut *self.residuals).for_each(|x| *x /= unit);
        let (count, len) = (self.factorise((structure, unit), team)?, self.shares.len());
        // With F = u + its mean, F_i . F_k gives up what depends on one node alone.
        for column in self.factor.chunks_mut(len).take(count) {
            let mean = simd.dot(column, &self.shares);
            column.iter_mut().for_each(|x| *x -= mean);
            self.anchored.iter_mut().zip(&*column).for_each(|(h, u)| *h -= mean * (2.0 * u + mean));
        }
        self.table.fill(0.0);
        self.turn(count, count.min(rank), team)?;
        for (i, (row, &h)) in self.table.chunks_mut(width).zip(&*self.anchored).enumerate() {
            (0..linear).for_each(|axis| row[axis] = given.0.coordinate(given.1, i, axis));
            row[linear] = h;
        }
        self.centre.fill(0.0);
        self.variances.fill(0.0);
        self.table
            .chunks(width)
            .zip(&*self.shares)
            .for_each(|(row, &share)| simd.add_scaled(share, row, &mut self.centre));
        for (row, share) in self.table.chunks_mut(width).zip(&*self.shares) {
            simd.add_scaled(-1.0, &self.centre, row);
            self.variances.iter_mut().zip(&*row).for_each(|(out, x)| *out += share * x * x);
        }
        self.mean = 2.0 * self.centre[linear];
        match structure.form {
            Form::Factored { .. } => self.matches((structure, unit), team),
            _ => Ok(unit > 0.0),
        }
    }

    /// Of (A_i0 + A_0k - A_ik - A_00) / 2. Returns the number of columns.
    fn factorise(&mut self, (structure, unit): (&Structure, f64), team: Team<'_>) -> Result<usize> {
        let Self { factor, anchored, residuals, shares, spare, values, .. } = self;
        let len = shares.len();
        let floor = ROUNDING
            * (0..len).filter(|&i| shares[i] > 0.0).fold(0.0, |most, i| residuals[i].max(most));
        for count in 0..values.len() {
            team.proceed()?;
            let live = || (0..len).filter(|&i| shares[i] > 0.0 && residuals[i] > floor);
            let fence = if self.is_exact || count % 2 == 0 {
                f64::INFINITY
            } else {
                let [sum, total] = live().fold([0.0; 2], |[sum, total], i| {
                    [sum + shares[i] * residuals[i].sqrt().sqrt(), total + shares[i]]
                });
                FENCE * (sum / total).powi(4)
            };
            let merit = |i: usize| residuals[i] * if self.is_exact { 1.0 } else { shares[i] };
            let Some(pivot) = live()
                .filter(|&i| residuals[i] <= fence)
                .max_by(|&i, &k| merit(i).total_cmp(&merit(k)))
            else {
                return Ok(count);
            };
            let (earlier, column) = factor[..(count + 1) * len].split_at_mut(count * len);
            for ((out, x), own) in
                column.iter_mut().zip(structure.row(pivot, false, spare)).zip(&**anchored)
            {
                *out = 0.5 * (own + anchored[pivot] - x / unit);
            }
            earlier
                .chunks(len)
                .for_each(|other| simd::active().add_scaled(-other[pivot], other, column));
            let scale = 1.0 / residuals[pivot].sqrt();
            for (x, residual) in column.iter_mut().zip(&mut **residuals) {
                *x *= scale;
                *residual -= *x * *x;
            }
            residuals[pivot] = 0.0;
        }
        Ok(values.len())
    }

    /// Writes the `rank` principal components of the factor as u, each with its longer tail upwards.
    fn turn(&mut self, count: usize, rank: usize, team: Team<'_>) -> Result<()> {
        let Self {
            table,
            factor,
            shares,
            block,
            squares: [gram, vectors],
            values,
            decomposer,
            columns,
            ..
        } = self;
        let (len, gram) = (shares.len(), &mut gram[..count * count]);
        let factor = view(factor, count, len);
        gram.fill(0.0);
        for (first, shares) in (0..).step_by(BLOCK).zip(shares.chunks(BLOCK)) {
            team.proceed()?;
            let part = factor.subcols(first, shares.len());
            for (out, row) in block.chunks_mut(shares.len()).zip(part.row_iter()) {
                out.iter_mut()
                    .zip(row.iter())
                    .zip(shares)
                    .for_each(|((out, x), share)| *out = x * share);
            }
            multiply_add(
                view_mut(gram, count, count),
                -1.0,
                view(block, count, shares.len()),
                part.transpose(),
            );
        }
        let trace = -gram.iter().step_by(count + 1).sum::<f64>();
        if trace > 0.0 {
            // Negated, so that the largest come first.
            gram.iter_mut().for_each(|x| *x /= trace);
            decomposer.eigen(gram, &mut values[..count], vectors)?;
            let mut axes =
                view_mut(table, len, columns.width()).subcols_mut(columns.linear + 1, rank);
            multiply(
                axes.as_mut(),
                1.0,
                factor.transpose(),
                view(vectors, rank, count).transpose(),
            );
            for mut axis in axes.col_iter_mut() {
                if axis
                    .as_ref()
                    .iter()
                    .zip(&**shares)
                    .map(|(x, share)| share * x.powi(3))
                    .sum::<f64>()
                    < 0.0
                {
                    axis.as_mut().iter_mut().for_each(|x| *x = -*x);
                }
            }
        }
        Ok(())
    }

    /// Whether the features give the structure's product with a random vector. They do not if it is
    /// asymmetric or indefinite.
    fn matches(&mut self, (structure, unit): (&Structure, f64), team: Team<'_>) -> Result<bool> {
        let (simd, linear, width) = (simd::active(), self.columns.linear, self.columns.width());
        let Self { anchored: probe, residuals: product, block, shares, table, .. } = self;
        Stream::new(0, 0).fill_normal(probe);
        probe
            .iter_mut()
            .zip(&**shares)
            .filter(|(_, share)| **share == 0.0)
            .for_each(|(x, _)| *x = 0.0);
        structure.after(probe, false, block, product, team)?;
        let (sums, total) = (&mut block[..width], simd.total(probe));
        sums.fill(0.0);
        table.chunks(width).zip(&**probe).for_each(|(row, &x)| simd.add_scaled(x, row, sums));
        let rows =
            table.chunks(width).zip(&**product).zip(&**shares).filter(|(_, share)| **share > 0.0);
        let [miss, size] = rows.fold([0.0_f64; 2], |[miss, size], ((row, product), _)| {
            let own = (self.mean + row[linear]) * total + sums[linear]
                - 2.0 * simd.dot(&row[linear + 1..], &sums[linear + 1..]);
            [miss.max((own - product / unit).abs()), size.max((product / unit).abs())]
        });
        Ok(miss <= MISMATCH * size)
    }

    /// Writes the weighted sum of each row's squares, and returns the mean entry. The weights total 1,
    /// and `spare` holds the square of a table's width plus 1.
    pub fn row_squares(&self, weights: &[f64], spare: &mut [f64], out: &mut [f64]) -> f64 {
        let (simd, linear, count) = (simd::active(), self.columns.linear, self.columns.rank + 1);
        let (means, gram) = spare[..count * (count + 1)].split_at_mut(count);
        means.fill(0.0);
        gram.fill(0.0);
        let rows = || self.table.chunks(linear + count).map(|row| &row[linear..]);
        for (row, &weight) in rows().zip(weights) {
            simd.add_scaled(weight, row, means);
            gram.chunks_mut(count)
                .zip(row)
                .for_each(|(out, x)| simd.add_scaled(weight * x, row, out));
        }
        for (out, row) in out.iter_mut().zip(rows()) {
            let (own, pair) = (self.mean + row[0], |other: &[f64]| {
                other[0] - 2.0 * simd.dot(&row[1..], &other[1..])
            });
            let cross: f64 =
                gram.chunks(count).zip(row).skip(1).map(|(line, u)| u * pair(line)).sum();
            *out = own * (own + 2.0 * pair(means)) + pair(&gram[..count]) - 2.0 * cross;
        }
        self.mean + 2.0 * (means[0] - simd.dot(&means[1..], &means[1..]))
    }
}
