//! Small quadratic problems over the simplex. A convex one is solved to its optimum by active sets.
//! Any other is only lowered, by pairwise steps, since its faces have no minimum to solve for.

use super::linalg::{solve_small, view_mut};

pub const MAX_CUTS: usize = 32;

/// Minimises x'Qx / 2 + c'x over the simplex by active sets, from `x`, or from the corner `fallback`
/// if `x` is zero. Returns x'Qx + c'x.
pub fn minimise_on_simplex(
    quadratic: impl Fn(usize, usize) -> f64,
    linear: &[f64],
    fallback: usize,
    x: &mut [f64],
) -> f64 {
    let total: f64 = x.iter().sum();
    match total > 0.0 {
        true => x.iter_mut().for_each(|x| *x /= total),
        false => x[fallback] = 1.0,
    }
    let slope =
        |x: &[f64], k: usize| linear[k] + (0..x.len()).map(|l| quadratic(k, l) * x[l]).sum::<f64>();
    let (mut entering, mut level) = (None, f64::INFINITY);
    for _ in 0..4 * x.len() {
        let (mut support, mut size) = ([0; MAX_CUTS], 0);
        for k in (0..x.len()).filter(|&k| x[k] > 0.0 || Some(k) == entering) {
            (support[size], size) = (k, size + 1);
        }
        let support = &support[..size];
        let target = minimise_on_plane(&quadratic, linear, support);
        let limits = support.iter().zip(target).filter(|(_, target)| *target < 0.0);
        let blocking = limits
            .map(|(&k, target)| (x[k] / (x[k] - target), k))
            .min_by(|a, b| a.0.total_cmp(&b.0));
        let reach = blocking.map_or(1.0, |(reach, _)| reach);
        support
            .iter()
            .zip(target)
            .for_each(|(&k, target)| x[k] = (x[k] + reach * (target - x[k])).max(0.0));
        if let Some((_, k)) = blocking {
            x[k] = 0.0;
            if entering.take() == Some(k) {
                break;
            }
            continue;
        }
        level = support.iter().map(|&k| x[k] * slope(x, k)).sum();
        let outside = (0..x.len()).filter(|&k| x[k] == 0.0).map(|k| (slope(x, k), k));
        entering = outside
            .filter(|&(slope, _)| slope < 0.999 * level)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, k)| k);
        if entering.is_none() {
            return level;
        }
    }
    level.min((0..x.len()).map(|k| x[k] * slope(x, k)).sum())
}

/// The minimiser among the points of total 1 that are zero off the support.
fn minimise_on_plane(
    quadratic: impl Fn(usize, usize) -> f64,
    linear: &[f64],
    support: &[usize],
) -> [f64; MAX_CUTS] {
    // In the differences from the first corner, by Cholesky. The ridge serves dependent gradients.
    let (base, others, mut lower) = (support[0], &support[1..], [[0.0; MAX_CUTS]; MAX_CUTS]);
    let mut x = [0.0; MAX_CUTS];
    let (first, y) = x.split_first_mut().expect("several cuts");
    let mut ridge = 1e-100f64;
    for (i, &k) in others.iter().enumerate() {
        ridge = ridge.max(1e-13 * (quadratic(k, k) + quadratic(base, base)).abs());
        for (j, &l) in others[..=i].iter().enumerate() {
            lower[i][j] =
                quadratic(k, l) - quadratic(k, base) - quadratic(base, l) + quadratic(base, base);
        }
        y[i] = linear[base] - linear[k] + quadratic(base, base) - quadratic(k, base);
    }
    let (matrix, len) = (view_mut(lower.as_flattened_mut(), MAX_CUTS, MAX_CUTS), others.len());
    solve_small(matrix.submatrix_mut(0, 0, len, len), ridge, &mut y[..len]);
    *first = 1.0 - y.iter().sum::<f64>();
    x
}

/// Lowers w' P w + 2 <l, w> over the simplex, by pairwise Frank-Wolfe steps among these corners.
/// `row` gives the rows of P, and `derivatives` begins as l. Returns the gain.
#[inline]
pub fn exchange_weights<'a>(
    corners: impl Iterator<Item = usize> + Clone,
    row: impl Fn(usize) -> &'a [f64],
    [weights, derivatives]: [&mut [f64]; 2],
    (least_gain, steps): (f64, usize),
) -> f64 {
    for k in corners.clone() {
        derivatives.iter_mut().zip(row(k)).for_each(|(slope, x)| *slope += weights[k] * x);
    }
    let mut total = 0.0;
    for _ in 0..steps {
        let to =
            corners.clone().fold(0, |to, k| if derivatives[k] < derivatives[to] { k } else { to });
        let exchanges = corners.clone().map(|from| {
            let slope = 2.0 * weights[from] * (derivatives[to] - derivatives[from]);
            let bend = row(to)[to] + row(from)[from] - 2.0 * row(to)[from];
            let curvature = weights[from] * weights[from] * bend;
            let share = best_share(slope, curvature);
            (-share * (slope + share * curvature), from, share * weights[from])
        });
        let (gain, from, amount) =
            exchanges.fold((0.0, 0, 0.0), |best, own| if own.0 > best.0 { own } else { best });
        if gain <= least_gain {
            break;
        }
        weights[from] -= amount;
        weights[to] += amount;
        for (slope, (x, y)) in derivatives.iter_mut().zip(row(to).iter().zip(row(from))) {
            *slope += amount * (x - y);
        }
        total += gain;
    }
    total
}

/// The share of a step, from 0 to 1, at which slope x + curvature x^2 is least.
pub fn best_share(slope: f64, curvature: f64) -> f64 {
    if curvature > 0.0 {
        (-0.5 * slope / curvature).clamp(0.0, 1.0)
    } else {
        f64::from(slope + curvature < 0.0)
    }
}
