//! The projections of a barycenter whose plans pay for the mass that they make or destroy (Chizat et al.).
//!
//! Here x is each plan's target potential g over epsilon. The dual asks that the weighted mean of
//! exp(-g / penalty) over the measures be 1 at every point.

use crate::simd;

#[derive(Clone, Copy)]
pub struct Penalty {
    /// Epsilon over the penalty.
    pub ratio: f64,
}

/// The logarithm of the mean of exp(rate * term), over the rate. It stays exact as the rate vanishes.
fn soft_mean(terms: impl Iterator<Item = f64> + Clone, shares: &[f64], rate: f64) -> f64 {
    let live = terms.zip(shares).filter(|(_, share)| **share > 0.0);
    let top = live.clone().fold(f64::MIN, |top, (term, _)| term.max(top));
    let rest: f64 = live.clone().map(|(term, share)| share * (rate * (term - top)).exp_m1()).sum();
    let log = if rest > -0.5 {
        rest.ln_1p()
    } else {
        live.map(|(term, share)| share * (rate * (term - top)).exp()).sum::<f64>().ln()
    };
    top + log / rate
}

impl Penalty {
    /// The share of its soft minimum that a potential takes.
    pub fn damping(self) -> f64 {
        1.0 / (1.0 + self.ratio)
    }

    /// What a unit of a source's weight adds to the dual, from its soft minimum over epsilon.
    pub fn gain(self, soft: f64) -> f64 {
        let rate = self.ratio * self.damping();
        -(-rate * soft).exp_m1() / rate
    }

    /// Moves the potentials, which are rows of `m`, to where the dual allows them.
    pub fn restrain(self, x: &mut [f64], shares: &[f64], m: usize) {
        for j in 0..m {
            let shift = soft_mean(x[j..].iter().step_by(m).map(|x| -x), shares, self.ratio);
            x[j..].iter_mut().step_by(m).for_each(|x| *x += shift);
        }
    }

    /// `image` holds the logarithms of the plans' column sums, less x. Writes there the next x, and the
    /// barycenter into `weights`. Returns the error of the sums, over the barycenter's total.
    pub fn project(
        self,
        (x, image): (&[f64], &mut [f64]),
        shares: &[f64],
        [logs, weights]: [&mut [f64]; 2],
        gaps: &mut [f64],
    ) -> f64 {
        let (m, damping, mut error) = (logs.len(), self.damping(), 0.0);
        for (j, log) in logs.iter_mut().enumerate() {
            *log = soft_mean(image[j..].iter().step_by(m).copied(), shares, self.ratio * damping);
        }
        weights.fill(0.0);
        for (((x, image), share), gap) in
            x.chunks(m).zip(image.chunks_mut(m)).zip(shares).zip(&mut *gaps)
        {
            let mut totals = [1e-300; 2];
            for (((x, pull), log), weight) in x.iter().zip(image).zip(&*logs).zip(&mut *weights) {
                let [drawn, wanted] =
                    [x + *pull, log - self.ratio * x].map(|log| simd::lesser(log, 300.0).exp());
                (*weight, error) =
                    (*weight + share * drawn, error + share * (drawn - wanted).abs());
                (totals, *pull) =
                    ([totals[0] + drawn, totals[1] + wanted], damping * (log - *pull));
            }
            *gap = (totals[1] / totals[0]).ln();
        }
        // A plain step closes only the share 1 - damping^2 of the differences between the plans' totals.
        let (mean, boost) =
            (simd::active().dot(gaps, shares), damping / (self.ratio * (2.0 + self.ratio)));
        for (image, gap) in image.chunks_mut(m).zip(&*gaps) {
            simd::active().add_constant(boost * (gap - mean).clamp(-1.0, 1.0), image);
        }
        error / simd::active().total(weights).max(1e-300)
    }
}
