//! Decompositions that keep the digits of every column, whatever its units.
//!
//! The usual ones are accurate only next to the largest entry. Cholesky's method with pivoting and
//! one-sided Jacobi rotations are accurate column by column (Demmel and Veselić), at several times the cost.

use crate::runtime::{Result, Team};
use crate::simd;

const SWEEPS: usize = 60;
/// A row whose squared length is less has none: its digits are lost to underflow.
const TINY: f64 = 1e-290;

/// Writes rows F with F'F = `covariance`, and zeros after them. Returns their number. A column counts
/// as dependent once the others explain all but `noise` of its own variance. `rest` is scratch.
pub fn cholesky(
    covariance: &[f64],
    noise: f64,
    [factor, rest]: [&mut [f64]; 2],
    team: Team<'_>,
) -> Result<usize> {
    let d = rest.len();
    rest.iter_mut().enumerate().for_each(|(c, rest)| *rest = covariance[c * d + c]);
    factor.fill(0.0);
    for rank in 0..d {
        team.proceed()?;
        let is_open = |c: &usize| rest[*c] > (noise * covariance[c * d + c]).max(TINY);
        let Some(pivot) = (0..d).filter(is_open).max_by(|&p, &q| rest[p].total_cmp(&rest[q]))
        else {
            return Ok(rank);
        };
        let ((earlier, later), root) = (factor.split_at_mut(rank * d), rest[pivot].sqrt());
        let row = &mut later[..d];
        row.copy_from_slice(&covariance[pivot * d..][..d]);
        earlier.chunks(d).for_each(|other| simd::active().add_scaled(-other[pivot], other, row));
        for (c, x) in row.iter_mut().enumerate() {
            *x = if is_open(&c) { *x / root } else { 0.0 };
        }
        rest.iter_mut().zip(&*row).for_each(|(rest, x)| *rest -= x * x);
        rest[pivot] = 0.0;
    }
    Ok(d)
}

/// Rotates pairs of rows until all are orthogonal, and the rows of `along` with them.
pub fn orthogonalise(
    rows: &mut [f64],
    width: usize,
    mut along: Option<&mut [f64]>,
    team: Team<'_>,
) -> Result<()> {
    let (count, simd) = (rows.len() / width, simd::active());
    for _ in 0..SWEEPS {
        let mut is_settled = true;
        for (p, q) in (0..count).flat_map(|p| (p + 1..count).map(move |q| (p, q))) {
            if q == p + 1 {
                team.proceed()?;
            }
            let [first, second] = pair(rows, width, [p, q]);
            let squares = [simd.dot(first, first), simd.dot(second, second)];
            // The product is judged against its own terms, which are small where the rows are graded.
            let terms: f64 = first.iter().zip(&*second).map(|(x, y)| (x * y).abs()).sum();
            let product = simd.dot(first, second);
            if squares[0].min(squares[1]) < TINY
                || product.abs() <= 4.0 * (width as f64).sqrt() * f64::EPSILON * terms
            {
                continue;
            }
            // Past this, the rotation changes neither row in any digit that counts.
            let least = f64::EPSILON * squares[0].min(squares[1]);
            is_settled &= product.abs() <= least;
            let cotangent = (squares[1] - squares[0]) / (2.0 * product);
            let tangent = cotangent.signum() / (cotangent.abs() + cotangent.hypot(1.0));
            rotate([first, second], tangent);
            if let Some(along) = along.as_deref_mut() {
                rotate(pair(along, count, [p, q]), tangent);
            }
        }
        if is_settled {
            break;
        }
    }
    Ok(())
}

/// As `Decomposer::singular`, without the values: `matrix` = left' diag(values) right.
pub fn singular(matrix: &[f64], [left, right]: [&mut [f64]; 2], team: Team<'_>) -> Result<()> {
    let (n, simd) = (matrix.len().isqrt(), simd::active());
    let (left, right) = (&mut left[..n * n], &mut right[..n * n]);
    right.copy_from_slice(matrix);
    left.iter_mut().enumerate().for_each(|(at, x)| *x = f64::from(at % (n + 1) == 0));
    orthogonalise(right, n, Some(left), team)?;
    for row in right.chunks_mut(n) {
        let square = simd.dot(row, row);
        row.iter_mut().for_each(|x| *x = if square < TINY { 0.0 } else { *x / square.sqrt() });
    }
    // A row of zeros takes what the others leave of the axis that they cover least.
    for p in 0..n {
        if simd.magnitude(&right[p * n..][..n]) > 0.0 {
            continue;
        }
        let covered = |c: usize| right[c..].iter().step_by(n).map(|x| x * x).sum::<f64>();
        let axis = (0..n).min_by(|&c, &e| covered(c).total_cmp(&covered(e))).expect("some axes");
        right[p * n + axis] = 1.0;
        for q in (0..2 * n).map(|q| q % n).filter(|&q| q != p) {
            let [own, other] = pair(right, n, [p, q]);
            simd.add_scaled(-simd.dot(own, other), other, own);
        }
        let own = &mut right[p * n..][..n];
        let length = simd.dot(own, own).sqrt();
        own.iter_mut().for_each(|x| *x /= length);
    }
    Ok(())
}

fn pair(rows: &mut [f64], width: usize, which: [usize; 2]) -> [&mut [f64]; 2] {
    rows.get_disjoint_mut(which.map(|k| k * width..(k + 1) * width)).expect("two rows")
}

fn rotate([first, second]: [&mut [f64]; 2], tangent: f64) {
    let cosine = tangent.hypot(1.0).recip();
    let sine = tangent * cosine;
    for (x, y) in first.iter_mut().zip(second) {
        (*x, *y) = (cosine * *x - sine * *y, sine * *x + cosine * *y);
    }
}
