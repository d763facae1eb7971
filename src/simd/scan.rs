//! Kernels that look through a row of costs.

use pulp::Simd;

/// The least lane. No lane may be NaN.
#[inline(always)]
fn least_of<S: Simd>(simd: S, vectors: [S::f64s; 4]) -> f64 {
    let [a, b, c, d] = vectors;
    simd.reduce_min_f64s(simd.min_f64s(simd.min_f64s(a, b), simd.min_f64s(c, d)))
}

/// `f64::min` without its treatment of NaN, which takes three instructions.
#[inline(always)]
pub fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

kernel! {
    /// The sum of the magnitudes: a bound on each of them, and finite only if they all are.
    pub fn magnitude(simd, values: &[f64]) -> f64 {
        let (head, tail) = S::as_simd_f64s(values);
        let (fours, ones) = head.as_chunks::<4>();
        let mut sums = [simd.splat_f64s(0.0); 4];
        for four in fours {
            for k in 0..4 {
                sums[k] = simd.add_f64s(sums[k], simd.abs_f64s(four[k]));
            }
        }
        for &one in ones {
            sums[0] = simd.add_f64s(sums[0], simd.abs_f64s(one));
        }
        let sum = simd.add_f64s(simd.add_f64s(sums[0], sums[1]), simd.add_f64s(sums[2], sums[3]));
        tail.iter().fold(simd.reduce_sum_f64s(sum), |sum, x| sum + x.abs())
    }

    /// out = cost - potential; returns the least of them.
    pub fn subtract(simd, cost: &[f64], potential: &[f64], out: &mut [f64]) -> f64 {
        let (cost_head, cost_tail) = S::as_simd_f64s(cost);
        let (head, tail) = S::as_simd_f64s(&potential[..cost.len()]);
        let (out_head, out_tail) = S::as_mut_simd_f64s(&mut out[..cost.len()]);
        let mut least = [simd.splat_f64s(f64::INFINITY); 4];
        for ((out, &cost), &potential) in out_head.iter_mut().zip(cost_head).zip(head) {
            *out = simd.sub_f64s(cost, potential);
            // Rotating the accumulators keeps four minima in flight.
            least = [least[1], least[2], least[3], simd.min_f64s(least[0], *out)];
        }
        let mut least = least_of(simd, least);
        for ((out, cost), potential) in out_tail.iter_mut().zip(cost_tail).zip(tail) {
            *out = cost - potential;
            least = lesser(least, *out);
        }
        least
    }

    pub fn add_constant(_simd, constant: f64, values: &mut [f64]) {
        for value in values {
            *value += constant;
        }
    }

    /// minima = min(minima, cost - shift), entry by entry.
    pub fn lower(_simd, cost: &[f64], shift: f64, minima: &mut [f64]) {
        for (least, cost) in minima.iter_mut().zip(cost) {
            *least = lesser(cost - shift, *least);
        }
    }

    /// minima[k] = the least of the values whose index is k modulo the number of minima.
    pub fn fold_minima(_simd, values: &[f64], minima: &mut [f64]) {
        minima.fill(f64::INFINITY);
        for chunk in values.chunks(minima.len()) {
            for (least, &value) in minima.iter_mut().zip(chunk) {
                *least = lesser(value, *least);
            }
        }
    }

    /// One step of Dijkstra's method: lowers each distance to cost - potential + offset, notes
    /// `row` where it did, and returns the position of the least distance.
    pub fn relax(simd, cost: &[f64], potential: &[f64], step: (f64, u64), distance: &mut [f64], from: &mut [u64]) -> usize {
        let ((offset, row), n) = (step, cost.len());
        let (potential, distance, from) = (&potential[..n], &mut distance[..n], &mut from[..n]);
        let whole = n - n % S::F64_LANES;
        let mut least = simd.splat_f64s(f64::INFINITY);
        let inputs = S::as_simd_f64s(cost).0.iter().zip(S::as_simd_f64s(potential).0);
        let outputs = S::as_mut_simd_f64s(distance).0.iter_mut().zip(S::as_mut_simd_u64s(from).0);
        for ((&cost, &potential), (distance, from)) in inputs.zip(outputs) {
            let offered = simd.add_f64s(simd.sub_f64s(cost, potential), simd.splat_f64s(offset));
            let shorter = simd.less_than_f64s(offered, *distance);
            *from = simd.select_u64s(shorter, simd.splat_u64s(row), *from);
            *distance = simd.min_f64s(offered, *distance);
            least = simd.min_f64s(least, *distance);
        }
        let mut least = simd.reduce_min_f64s(least);
        for j in whole..n {
            let offered = cost[j] - potential[j] + offset;
            from[j] = std::hint::select_unpredictable(offered < distance[j], row, from[j]);
            distance[j] = lesser(offered, distance[j]);
            least = lesser(least, distance[j]);
        }
        // Without a branch: the position is as good as random.
        let matches = distance.iter().zip(0u32..).map(|(&x, j)| if x == least { j } else { 0 });
        matches.fold(0, u32::max) as usize
    }

    /// Writes the indices of the values below `bound` into `found`, and returns their number.
    pub fn find_below(simd, values: &[f64], bound: f64, found: &mut [u32]) -> usize {
        let (head, _) = S::as_simd_f64s(values);
        let (fours, _) = head.as_chunks::<4>();
        let step = 4 * S::F64_LANES;
        let mut count = 0;
        let mut collect = |start: usize, end: usize| {
            for (j, &value) in (start..).zip(&values[start..end]) {
                found[count] = j as u32;
                count += usize::from(value < bound);
            }
        };
        for (k, &four) in fours.iter().enumerate() {
            if least_of(simd, four) < bound {
                collect(k * step, (k + 1) * step);
            }
        }
        collect(fours.len() * step, values.len());
        count
    }
}
