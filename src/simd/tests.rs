//! Every level that the machine has against the scalar one, and exp and log against libm.

use super::{Level, Norm, PANEL, ProductRows, Real, TILE_HEIGHT};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const SCALAR: Level = Level(pulp::Arch::Scalar);
const LENGTHS: [usize; 9] = [1, 3, 8, 17, 31, 32, 65, 200, 1009];

fn uniform(len: usize, low: f64, high: f64) -> Vec<f64> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(len as u64 ^ high.to_bits());
    (0..len).map(|_| low + (high - low) * random.random::<f64>()).collect()
}

fn worst_error(got: impl IntoIterator<Item = f64>, wanted: impl IntoIterator<Item = f64>) -> f64 {
    let errors =
        got.into_iter().zip(wanted).map(|(x, y)| if x == y { 0.0 } else { (x / y - 1.0).abs() });
    errors.max_by(f64::total_cmp).unwrap()
}

/// Runs `kernel` at each level and length, and compares what it returns with the scalar level's.
fn agree(tolerance: f64, kernel: impl Fn(Level, usize) -> Vec<f64>) {
    for level in Level::available() {
        for len in LENGTHS {
            let (got, wanted) = (kernel(level, len), kernel(SCALAR, len));
            assert_eq!(got.len(), wanted.len());
            let error = worst_error(got, wanted);
            assert!(error <= tolerance, "{:?} at length {len}: {error:e}", level.name());
        }
    }
}

#[test]
fn exp_is_within_its_bound() {
    let inputs = [uniform(100_001, -500.0, 709.0), uniform(100_003, -1.0, 1.0)].concat();
    for level in Level::available() {
        let mut values = inputs.clone();
        level.exp(&mut values);
        let error = worst_error(values, inputs.iter().map(|x| x.exp()));
        assert!(error < 5e-16, "{:?}: {error:e}", level.name());
    }
}

#[test]
fn exp_in_single_is_within_its_bound() {
    let inputs: Vec<f64> =
        uniform(100_001, 0.0, 86.0).into_iter().map(|x| (x as f32).into()).collect();
    for level in Level::available() {
        let mut values = vec![0f32; inputs.len()];
        level.decay(&inputs, 0.0, 1.0, &mut values, &[]);
        let error =
            worst_error(values.into_iter().map(f64::from), inputs.iter().map(|x| (-x).exp()));
        assert!(error < 3e-7, "{:?}: {error:e}", level.name());
    }
}

#[test]
fn exp_is_exact_at_zero_and_never_subnormal() {
    let inputs = [0.0, 87.0, 100.0, 501.0, 720.0, 1e300, f64::INFINITY].repeat(11);
    for level in Level::available() {
        let (mut double, mut single) = (vec![1f64; 77], vec![1f32; 77]);
        level.decay(&inputs, 0.0, 1.0, &mut double, &[]);
        level.decay(&inputs, 0.0, 1.0, &mut single, &[]);
        assert_eq!(single, [1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0].repeat(11));
        assert!(double.chunks(7).all(|x| x[0] == 1.0 && x[2] > 0.0 && x[3..] == [0.0; 4]));
    }
}

#[test]
fn log_is_within_its_bound() {
    let wide = uniform(100_001, -700.0, 700.0).into_iter().map(f64::exp);
    let inputs: Vec<f64> = wide
        .chain(uniform(100_003, 0.5, 2.0))
        .chain(uniform(999, 1.0 - 1e-9, 1.0 + 1e-9))
        .collect();
    for level in Level::available() {
        let mut values = inputs.clone();
        level.log(&mut values);
        let error = worst_error(values, inputs.iter().map(|x| x.ln()));
        assert!(error < 5e-16, "{:?}: {error:e}", level.name());
        let mut edges = [0.0, 1.0, 1e-320].repeat(7);
        level.log(&mut edges);
        assert_eq!(edges, [f64::NEG_INFINITY, 0.0, f64::NEG_INFINITY].repeat(7));
    }
}

fn products<T: Real>(level: Level, len: usize) -> Vec<f64> {
    let x: Vec<T> = uniform(len, 0.0, 1.0).into_iter().map(T::round).collect();
    let (y, mut cost) = (uniform(len, 0.0, 2.0), uniform(len, 0.0, 3.0));
    let mut out = vec![level.dot(&x, &y), level.total(&x), level.priced_dot(&x, &y, &cost)];
    level.add_scaled(0.3, &x, &mut cost);
    out.extend(cost);
    out
}

#[test]
fn products_agree() {
    agree(1e-14, products::<f64>);
    agree(1e-14, products::<f32>);
}

#[test]
fn the_product_passes_meet_their_definition() {
    let (len, shifts) = (5 * PANEL, [0.0, 3.0, -20.0, 1.0, -2.0, 0.5, 0.0, -60.0]);
    let factors = [1.0, 0.5, 2.0, 1.0, 0.25, 4.0, 0.0, 1.0];
    let rounded =
        |values: Vec<f64>| values.into_iter().map(|x| f64::from(x as f32)).collect::<Vec<_>>();
    let (panels, mut offsets) =
        (rounded(uniform(2 * len, -2.0, 2.0)), rounded(uniform(len, -8.0, 0.0)));
    offsets[len - 3..].fill(f64::NEG_INFINITY);
    let sources =
        [[1.0, 0.5, -2.0, 0.0, 0.25, 1.5, -1.0, 0.0], [0.0, -1.5, 1.0, 0.0, 2.0, 0.5, -1.0, 1.0]];
    let height = |r: usize, j: usize| {
        let term = |k: usize| sources[k][r] * panels[(j / PANEL * 2 + k) * PANEL + j % PANEL];
        offsets[j] + term(0) + term(1)
    };
    let wanted = |base: f64| {
        let (entry, rows) =
            (move |r: usize, j: usize| base.powf(height(r, j) + shifts[r]), 0..TILE_HEIGHT);
        let sums = rows.clone().map(move |r| (0..len).map(|j| entry(r, j)).sum());
        let peaks = rows.clone().map(|r| (0..len).map(|j| height(r, j)).fold(f64::MIN, f64::max));
        sums.chain(peaks)
            .chain((0..len).map(move |j| rows.clone().map(|r| factors[r] * entry(r, j)).sum()))
    };
    let single = |values: &[f64]| values.iter().map(|&x| x as f32).collect::<Vec<_>>();
    let tile = |values: [f64; TILE_HEIGHT]| values.map(|x| x as f32);
    for level in Level::available() {
        // The totals are of the entries that the pass before has left.
        let rows = ProductRows { sources: &sources, shifts, panels: &panels, offsets: &offsets };
        let (mut entries, mut totals) = (vec![0.0; TILE_HEIGHT * len], vec![0.0; len]);
        let [_, found] =
            [(); 2].map(|()| level.double_pass(rows, factors, &mut entries, &mut totals));
        let error =
            worst_error(found.into_iter().flatten().chain(totals), wanted(std::f64::consts::E));
        assert!(error < 1e-13, "{:?}: {error:e}", level.name());
        let rows = ProductRows {
            sources: &sources.map(tile),
            shifts: tile(shifts),
            panels: &single(&panels),
            offsets: &single(&offsets),
        };
        let (mut entries, mut totals) = (vec![0.0; TILE_HEIGHT * len], vec![0.0; len]);
        let [_, found] =
            [(); 2].map(|()| level.single_pass(rows, tile(factors), &mut entries, &mut totals));
        let error =
            worst_error(found.into_iter().flatten().chain(totals).map(f64::from), wanted(2.0));
        assert!(error < 3e-6, "{:?}: {error:e}", level.name());
    }
}

#[test]
fn segment_kernels_meet_their_definitions() {
    for (level, len) in Level::available().flat_map(|level| LENGTHS.map(|len| (level, len))) {
        let [x, y, g, h] = [0.0, 1.0, 2.0, 3.0].map(|low| uniform(len, low, low + 0.5));
        let sum = |term: &dyn Fn(usize) -> f64| (0..len).map(term).sum::<f64>();
        let (slope, curvature) = level.chord([&x, &y], [&g, &h]);
        let wanted = [
            sum(&|k| g[k] * (y[k] - x[k])),
            sum(&|k| 0.5 * (h[k] - g[k]) * (y[k] - x[k])),
            sum(&|k| (x[k] - y[k]).powi(2) / x[k].midpoint(y[k])),
        ];
        assert!(worst_error([slope, curvature, level.chi_squared(&x, &y)], wanted) < 1e-14);
        let mut blended = x.clone();
        level.blend(&mut blended, &y, 0.5);
        assert!(worst_error(blended, (0..len).map(|k| x[k].midpoint(y[k]))) < 1e-15);
    }
}

#[test]
fn scans_agree() {
    agree(1e-14, |level, len| {
        let (mut cost, potential) = (uniform(len, -1.0, 1.0), uniform(len, 0.0, 2.0));
        let mut out = vec![level.magnitude(&cost)];
        cost[len / 2] = f64::INFINITY;
        let (mut reduced, mut minima, mut found) = (vec![0.0; len], vec![0.0; 16], vec![0; len]);
        out.push(level.subtract(&cost, &potential, &mut reduced));
        level.fold_minima(&reduced, &mut minima);
        let count = level.find_below(&cost, -0.9, &mut found);
        level.lower(&cost, 1.0, &mut reduced);
        out.into_iter()
            .chain(reduced)
            .chain(minima)
            .chain(found[..count].iter().map(|&j| j.into()))
            .collect()
    });
}

#[test]
fn the_fused_pass_equals_two_products() {
    for (level, m) in Level::available().flat_map(|level| LENGTHS.map(|m| (level, m))) {
        let kernel: Vec<f32> = uniform(11 * m, 0.0, 1.0).into_iter().map(|x| x as f32).collect();
        let (v, mut masses) = (uniform(m, 0.1, 2.0), uniform(11, 0.1, 1.0));
        masses[4] = 0.0;
        let (mut sums, mut totals) = (vec![0.0; 11], vec![0.0; m]);
        level.scaling_pass(&kernel, &v, (&masses, None), &mut sums, &mut totals);
        let entry = |i: usize, j: usize| f64::from(kernel[i * m + j]);
        let sum = |i| (0..m).map(|j| entry(i, j) * v[j]).sum::<f64>();
        let wanted: Vec<f64> = (0..11).map(sum).collect();
        let columns = (0..m).map(|j| (0..11).map(|i| entry(i, j) * masses[i] / wanted[i]).sum());
        assert!(worst_error(totals, columns) < 1e-14);
        sums[4] = wanted[4];
        assert!(worst_error(sums, wanted) < 1e-14);
    }
}

#[test]
fn norms_agree() {
    for norm in [Norm::SumOfSquares, Norm::Sum, Norm::Max] {
        agree(1e-15, |level, m| {
            let (points, panels) =
                (uniform(7 * 3, 0.0, 1.0), uniform(m.next_multiple_of(PANEL) * 3, 0.0, 2.0));
            let mut out = vec![0.0; 7 * m];
            level.norms(norm, 3, &points, &panels, &mut out);
            level.sqrt(&mut out);
            out
        });
    }
}

#[test]
fn relaxing_agrees() {
    agree(0.0, |level, len| {
        let (cost, potential) = (uniform(len, 0.0, 1.0), uniform(len, 0.0, 0.5));
        let (mut distance, mut from) = (uniform(len, 0.0, 0.9), vec![0; len]);
        let nearest = level.relax(&cost, &potential, (0.1, 7), &mut distance, &mut from);
        assert!(distance.iter().all(|&x| x >= distance[nearest]));
        distance.into_iter().chain(from.into_iter().map(|row| row as f64)).collect()
    });
}

#[test]
fn ordering_kernels_agree() {
    agree(0.0, |level, len| {
        let (mut values, mut bins, mut words) =
            (uniform(len, -3.0, 5.0), vec![0; len], vec![0; len]);
        let (low, high) = level.span(&values);
        level.find_bins(&values, (-2.0, 8.0), 40, &mut bins);
        level.quantise(&values, low, 1e5, true, &mut words);
        let keys: Vec<i32> = values.iter().map(|x| (x * 4e8) as i32).collect();
        let (count, below, above) = level.count_below(&keys, 7);
        assert_eq!(count, keys.iter().filter(|&&key| key < 7).count());
        let ranks = level.rank_keys(&std::array::from_fn(|k| keys[k % len]), len.min(PANEL));
        level.exchange_neighbours(&mut values);
        let descent = level.first_descent(&values).unwrap_or(len);
        values.extend([low, high, below.into(), above.into(), descent as f64]);
        values.extend(bins.into_iter().map(f64::from).chain(ranks.map(f64::from)));
        values.extend(words.into_iter().map(|word| word as f64));
        values
    });
}

#[test]
fn projection_kernels_agree() {
    agree(1e-13, |level, len| {
        let (x, panel) = (uniform(len, 0.0, 1.0), uniform(len * PANEL, 2.0, 3.0));
        let (lanes, mut out) = (panel.as_chunks().0, vec![[1.0; PANEL]; len]);
        level.add_outer([0, 0, len / 2, len - 1].map(|k| (&x[..], &lanes[k])), &mut out);
        level.add_weighted(lanes, &lanes[0], &mut out);
        let mut products = [0.0; PANEL];
        level.norms(Norm::Product, len, &x, &panel, &mut products);
        let gaps = [false, true].map(|squared| level.gap_sum(&x, &panel[..len], 0.5, squared));
        [out.as_flattened(), &products, &gaps].concat()
    });
}
