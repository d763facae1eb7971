//! One way to read every kind of cost: by rows.

use super::points::Clouds;
use crate::input::{CostBlocks, Padding, Pattern, Shape, SparseRows, read_dense};
use crate::runtime::{Error, Result, Team};
use crate::simd::{self, Real};
use faer::MatRef;
use std::ops::Range;

/// Sums of potentials must stay finite.
pub const MAX_COST: f64 = 1e300;

#[derive(Clone, Copy)]
pub enum Cost<'a> {
    F64(MatRef<'a, f64>),
    F32(MatRef<'a, f32>),
    Sparse(&'a SparseRows),
    Points(&'a Clouds),
    Blocks { blocks: &'a dyn CostBlocks, thread_safe: bool },
}

/// The entries of one row. Arrays that go with it are packed as `costs` is.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub index: usize,
    /// The index counted from the first row of the band.
    pub in_band: usize,
    pub costs: &'a [f64],
    /// Absent when the row is dense.
    pub columns: Option<&'a [u32]>,
    /// The next row, if it has yet to come from memory.
    pub upcoming: &'a [f64],
}

impl<'a> Row<'a> {
    /// Where the entries of a row lie, without their costs.
    pub fn of(pattern: Option<&'a Pattern>, index: usize) -> Self {
        let columns = pattern.map(|pattern| pattern.columns(index));
        Self { index, in_band: 0, costs: &[], columns, upcoming: &[] }
    }

    /// minima[column] = min(minima[column], value - shift).
    pub fn lower(&self, values: &[f64], shift: f64, minima: &mut [f64]) {
        let Some(columns) = self.columns else {
            return simd::active().lower(values, shift, minima);
        };
        for (value, &j) in values.iter().zip(columns) {
            minima[j as usize] = minima[j as usize].min(value - shift);
        }
    }

    #[inline]
    pub fn column(&self, entry: usize) -> usize {
        self.columns.map_or(entry, |columns| columns[entry] as usize)
    }

    /// The entries of a vector over all columns that belong to this row.
    pub fn gather<'s>(&self, values: &'s [f64], spare: &'s mut [f64]) -> &'s [f64] {
        let Some(columns) = self.columns else { return values };
        spare.iter_mut().zip(columns).for_each(|(out, &j)| *out = values[j as usize]);
        &spare[..columns.len()]
    }

    /// The costs minus their columns' potentials, and the least of them.
    #[inline]
    pub fn reduce<'s>(&self, potential: &[f64], out: &'s mut [f64]) -> (&'s mut [f64], f64) {
        let out = &mut out[..self.costs.len()];
        let Some(columns) = self.columns else {
            let least = simd::active().subtract(self.costs, potential, out);
            return (out, least);
        };
        let mut least = f64::INFINITY;
        for ((out, cost), &j) in out.iter_mut().zip(self.costs).zip(columns) {
            *out = cost - potential[j as usize];
            least = least.min(*out);
        }
        (out, least)
    }

    /// totals[column] += factor * value.
    pub fn scatter<T: Real>(&self, factor: f64, values: &[T], totals: &mut [f64]) {
        let Some(columns) = self.columns else {
            return simd::active().add_scaled(factor, values, totals);
        };
        values.iter().zip(columns).for_each(|(&x, &j)| totals[j as usize] += factor * x.into());
    }
}

/// What checking the entries found.
#[derive(Clone, Copy, Default)]
pub struct Survey {
    pub has_forbidden: bool,
    /// At least the magnitude of every finite entry.
    pub bound: f64,
}

impl<'a> Cost<'a> {
    pub fn pattern(self) -> Option<&'a Pattern> {
        match self {
            Self::Sparse(sparse) => Some(&sparse.pattern),
            _ => None,
        }
    }

    /// Visits `rows` in order. Those that cannot be borrowed are first written into `tile`.
    pub fn read(
        self,
        (shape, padding): (Shape, Padding<'_>),
        rows: Range<usize>,
        tile: &mut [f64],
        mut visit: impl FnMut(Row<'_>) -> Result<()>,
    ) -> Result<()> {
        let row = |index, costs, columns| Row { index, in_band: 0, costs, columns, upcoming: &[] };
        if let Self::Sparse(SparseRows { pattern, values, .. }) = self {
            return { rows }.try_for_each(|i| {
                visit(row(i, &values[pattern.range(i)], Some(pattern.columns(i))))
            });
        }
        if let (Self::F64(dense), false) = (self, shape.is_padded)
            && let Some(dense) = dense.try_as_row_major()
        {
            let costs = |i| if i < shape.n { dense.row(i).as_slice() } else { &[] };
            return { rows }
                .try_for_each(|i| visit(Row { upcoming: costs(i + 1), ..row(i, costs(i), None) }));
        }
        let tile = &mut tile[..rows.len() * shape.m];
        let Shape { n, m, .. } = shape.unpadded();
        let given = rows.start.min(n)..rows.end.min(n);
        let out = &mut tile[..given.len() * m];
        match self {
            _ if out.is_empty() => {}
            Self::F64(dense) => read_dense(dense, given.clone(), out),
            Self::F32(dense) => read_dense(dense, given.clone(), out),
            Self::Points(clouds) => clouds.fill(given.clone(), 0..m, out),
            Self::Blocks { blocks, .. } => call(blocks, given.clone(), 0..m, out)?,
            Self::Sparse(_) => unreachable!("sparse rows are borrowed"),
        }
        if shape.is_padded {
            for (k, i) in rows.clone().enumerate().rev() {
                if i < n {
                    tile.copy_within(k * m..(k + 1) * m, k * shape.m);
                } else {
                    tile[k * shape.m..][..m]
                        .iter_mut()
                        .enumerate()
                        .for_each(|(j, out)| *out = padding.cost([None, Some(j)]));
                }
                tile[k * shape.m + m] = padding.cost([(i < n).then_some(i), None]);
            }
        }
        rows.zip(tile.chunks_exact(shape.m)).try_for_each(|(i, costs)| visit(row(i, costs, None)))
    }

    /// Of a dense cost.
    pub fn copy_rows(self, rows: Range<usize>, out: &mut [f64]) {
        match self {
            Self::F64(dense) => read_dense(dense, rows, out),
            Self::F32(dense) => read_dense(dense, rows, out),
            _ => unreachable!("only a dense cost is copied"),
        }
    }

    pub fn entry(self, i: usize, j: usize) -> Result<f64> {
        let mut cost = [0.0];
        match self {
            Self::F64(dense) => cost[0] = dense[(i, j)],
            Self::F32(dense) => cost[0] = dense[(i, j)].into(),
            Self::Points(clouds) => cost[0] = clouds.entry(i, j),
            Self::Blocks { blocks, .. } => call(blocks, i..i + 1, j..j + 1, &mut cost)?,
            Self::Sparse(SparseRows { pattern, values, .. }) => {
                let found = pattern.columns(i).binary_search(&(j as u32));
                cost[0] = found.map_or(f64::INFINITY, |k| values[pattern.start(i) + k]);
            }
        }
        self.check_entry(i, j, cost[0]).map(|()| cost[0])
    }

    /// The checked costs of row `i` at these columns. Points must have been loaded with their rows.
    pub fn entries(self, i: usize, columns: &[u32], out: &mut [f64]) -> Result<()> {
        if let Self::Points(clouds) = self {
            clouds.fill_at(i, columns, out);
            if simd::active().magnitude(out) <= MAX_COST {
                return Ok(());
            }
        }
        out.iter_mut()
            .zip(columns)
            .try_for_each(|(out, &j)| self.entry(i, j as usize).map(|x| *out = x))
    }

    /// The checked costs of a run of row `i`, which starts at a multiple of `PANEL`.
    pub fn run(self, i: usize, cols: Range<usize>, out: &mut [f64]) -> Result<()> {
        match self {
            Self::Points(clouds) => clouds.fill(i..i + 1, cols.clone(), out),
            Self::Blocks { blocks, .. } => call(blocks, i..i + 1, cols.clone(), out)?,
            _ => unreachable!("a stored cost is read whole"),
        }
        let is_plain = simd::active().magnitude(out) <= MAX_COST;
        cols.zip(out)
            .take_while(|_| !is_plain)
            .try_for_each(|(j, cost)| self.check_entry(i, j, *cost))
    }

    /// The threads that may read it.
    pub fn readers(self, team: Team<'_>) -> Team<'_> {
        if matches!(self, Self::Blocks { thread_safe: false, .. }) { team.alone() } else { team }
    }

    fn check_entries(self, row: &Row<'_>, survey: &mut Survey) -> Result<()> {
        let magnitude = simd::active().magnitude(row.costs);
        if magnitude <= MAX_COST {
            survey.bound = survey.bound.max(magnitude);
            return Ok(());
        }
        for (k, &cost) in row.costs.iter().enumerate() {
            self.check_entry(row.index, row.column(k), cost)?;
            if cost.is_finite() {
                survey.bound = survey.bound.max(cost.abs());
            } else {
                survey.has_forbidden = true;
            }
        }
        Ok(())
    }

    /// Any padding has been checked already, and may be infinite whatever the cost.
    pub fn check(self, row: &Row<'_>, shape: Shape, survey: &mut Survey) -> Result<()> {
        let is_last = shape.is_padded && row.index + 1 == shape.n;
        let (own, padding) = row.costs.split_at(if is_last {
            0
        } else {
            row.costs.len() - usize::from(shape.is_padded)
        });
        survey.has_forbidden |= padding.contains(&f64::INFINITY) || row.costs.len() < shape.m;
        survey.bound =
            padding.iter().filter(|x| x.is_finite()).fold(survey.bound, |most, x| x.max(most));
        self.check_entries(&Row { costs: own, ..*row }, survey)
    }

    #[inline]
    fn check_entry(self, i: usize, j: usize, cost: f64) -> Result<()> {
        let from_points = matches!(self, Self::Points(_));
        if cost.abs() <= MAX_COST || (cost == f64::INFINITY && !from_points) {
            return Ok(());
        }
        Err(if from_points {
            Error::Range(text!(
                "the cost from source.points[{i}] to target.points[{j}] overflows: it is {cost:?}, \
                 past {MAX_COST:e}. Scale the points down or lower the power"
            ))
        } else if cost.is_finite() {
            Error::Range(text!(
                "cost[{i}, {j}] is {cost:?}, past the limit of {MAX_COST:e}; +inf forbids a pair"
            ))
        } else {
            Error::Input(text!(
                "cost[{i}, {j}] is {cost}; a cost must be finite, or +inf to forbid the pair"
            ))
        })
    }
}

fn call(
    blocks: &dyn CostBlocks,
    rows: Range<usize>,
    cols: Range<usize>,
    out: &mut [f64],
) -> Result<()> {
    // An entry that the callback leaves unwritten must be refused, not read as a stale cost.
    out.fill(f64::NAN);
    blocks.fill(rows.clone(), cols.clone(), out).map_err(|cause| {
        Error::Callback(text!(
            "the cost callback failed from cost[{}, {}] to cost[{}, {}]: {cause}",
            rows.start,
            cols.start,
            rows.end - 1,
            cols.end - 1
        ))
    })
}
