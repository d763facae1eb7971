//! Unit directions, random or given, in orthonormal blocks.

use crate::numeric::orthonormalise;
use crate::runtime::{Error, Result, Stream, Team};
use crate::solver::Options;

/// The number of directions, or of blocks of them, that the options ask for.
pub fn count(options: &Options, block: usize) -> usize {
    options.directions.as_ref().map_or(options.projections, |given| given.rows.div_ceil(block))
}

/// Fills `out` with rows of `width`, which are orthonormal within each `block` of them.
/// `columns` says what a column stands for.
pub fn fill(
    options: &Options,
    team: Team<'_>,
    (width, columns): (usize, &str),
    block: usize,
    out: &mut [f64],
) -> Result<()> {
    if let Some(given) = &options.directions {
        if given.cols != width {
            return Err(Error::Shape(text!(
                "directions has {} columns, but there are {width} {columns}; it takes one direction a row",
                given.cols
            )));
        } else if given.rows % block != 0 {
            return Err(Error::Shape(text!(
                "directions has {} rows, which is no multiple of subspace_dimension, {block}",
                given.rows
            )));
        }
        out.copy_from_slice(&given.values);
    }
    // Tasks of about this many numbers, since a short direction is drawn faster than it is shared.
    let blocks_a_task = (1024 / (block * width)).max(1);
    let tasks = out.chunks_mut(blocks_a_task * block * width).enumerate();
    team.try_share(std::iter::repeat(()), tasks, |team, (), (task, blocks)| {
        team.proceed()?;
        for (k, rows) in (task * blocks_a_task..).zip(blocks.chunks_mut(block * width)) {
            let mut stream = Stream::new(options.seed, k);
            while options.directions.is_none() {
                stream.fill_normal(rows);
                if orthonormalise(rows, width).is_ok() {
                    break;
                }
            }
            if options.directions.is_some()
                && let Err(row) = orthonormalise(rows, width)
            {
                return Err(Error::Input(text!(
                    "directions[{}] lies in the span of the earlier rows of its subspace",
                    k * block + row
                )));
            }
        }
        Ok(())
    })
}

/// The standard error of the mean of values that are independent from one `block` to the next.
pub fn standard_error(values: &[f64], block: usize) -> Option<f64> {
    let unit = values.iter().fold(f64::MIN_POSITIVE, |largest, x| x.max(largest));
    let variance = |block: usize| {
        let sums =
            values.chunks_exact(block).map(|block| block.iter().map(|x| x / unit).sum::<f64>());
        let count = sums.len() as f64;
        let mean = sums.clone().sum::<f64>() / count;
        sums.map(|sum| (sum - mean).powi(2)).sum::<f64>() / (count - 1.0)
    };
    // With too few blocks to compare, the values are taken as independent, which errs on the high side.
    let (count, block) = (values.len(), if values.len() >= 2 * block { block } else { 1 });
    let total = (count / block) as f64 * variance(block) + (count % block) as f64 * variance(1);
    Some(unit * (total.sqrt() / count as f64)).filter(|error| error.is_finite())
}
