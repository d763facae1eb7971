//! Points of few dimensions, in an order that keeps neighbours together.

use super::Clouds;
use crate::input::Measure;
use crate::runtime::{Result, Team};
use crate::simd::{greater, lesser};
use faer::MatRef;

/// The most coordinates of a site. Those that a point lacks are zero.
pub const AXES: usize = 3;
/// In the order of `arrange`, every aligned run of a power of this many sites fills a box.
pub const KIN: usize = 4;

#[derive(Clone, Copy, bytemuck::Zeroable, bytemuck::Pod)]
#[repr(C)]
pub struct Site {
    pub at: [f64; AXES],
    pub weight: f64,
    /// In the caller's measure.
    pub index: u64,
}

impl Site {
    pub fn new(clouds: &Clouds, side: usize, index: usize, weight: f64) -> Self {
        let mut at = [0.0; AXES];
        at.iter_mut().zip(clouds.point(side, index)).for_each(|(out, x)| *out = x);
        Self { at, weight, index: index as u64 }
    }

    /// One site for them all, at their centre of mass.
    pub fn merged(sites: &[Self]) -> Self {
        let (first, weight) = (sites[0], sites.iter().map(|site| site.weight).sum());
        let pull = |k: usize| {
            sites.iter().map(|s| s.weight / weight * (s.at[k] - first.at[k])).sum::<f64>()
        };
        Self { at: std::array::from_fn(|k| first.at[k] + pull(k)), weight, ..first }
    }

    pub fn squared_distance(&self, other: &Self) -> f64 {
        self.at.iter().zip(other.at).map(|(x, y)| (x - y) * (x - y)).sum()
    }

    /// The least and the greatest coordinates.
    pub fn corners(sites: impl Iterator<Item = Self>) -> [[f64; AXES]; 2] {
        sites.fold([[f64::MAX; AXES], [f64::MIN; AXES]], |[low, high], Self { at, .. }| {
            [[0, 1, 2].map(|k| lesser(at[k], low[k])), [0, 1, 2].map(|k| greater(at[k], high[k]))]
        })
    }

    /// A view of the sites' weights and first `d` coordinates.
    pub fn measure(sites: &[Self], d: usize) -> Measure<'_> {
        let table = MatRef::from_row_major_slice(
            bytemuck::cast_slice::<_, f64>(sites),
            sites.len(),
            AXES + 2,
        );
        Measure::new().points(table.subcols(0, d)).weights(table.subcols(AXES, 1))
    }

    /// Halves the sites along their widest axis, again and again.
    pub fn arrange(sites: &mut [Self], team: Team<'_>) -> Result<()> {
        if sites.len() <= KIN {
            return Ok(());
        } else if sites.len() > 1 << 14 {
            team.proceed()?;
        }
        let [low, high] = Self::corners(sites.iter().copied());
        let widest = (0..AXES).max_by(|&p, &q| (high[p] - low[p]).total_cmp(&(high[q] - low[q])));
        let (axis, run) = (widest.unwrap_or(0), KIN.pow((sites.len() - 1).ilog(KIN)));
        let middle = sites.len().div_ceil(run) / 2 * run;
        sites.select_nth_unstable_by(middle, |p, q| p.at[axis].total_cmp(&q.at[axis]));
        let (before, after) = sites.split_at_mut(middle);
        Self::arrange(before, team)?;
        Self::arrange(after, team)?;
        Ok(())
    }
}
