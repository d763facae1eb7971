//! The options that methods share.

use crate::device::{Device, Place};
use crate::geometry::{Ground, Metric, Period};
use crate::input::{Matrix, read_masses, read_prices};
use crate::numeric::view;
use crate::runtime::{Allocator, Arc, Buffer, Error, Limits, Result, counted, usable_memory};
use faer::MatRef;

const MOST_SPARE_BYTES: f64 = 1e9;

/// The options that methods share. Ranges are checked when a solver receives them.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    pub(crate) metric: Metric,
    pub(crate) power: f64,
    pub(crate) period: Period,
    pub(crate) normalize: bool,
    /// That which was chosen, or else the method's own.
    pub(crate) tolerance: f64,
    pub(crate) chosen_tolerance: Option<f64>,
    pub(crate) memory_limit: Option<f64>,
    pub(crate) max_iterations: Option<u64>,
    pub(crate) time_limit: f64,
    pub(crate) grace_time: f64,
    pub(crate) warm_start: bool,
    pub(crate) threads: Option<usize>,
    pub(crate) device: Device,
    pub(crate) device_index: usize,
    pub(crate) seed: u64,
    pub(crate) projections: usize,
    pub(crate) orthogonal: bool,
    pub(crate) directions: Option<Arc<Table>>,
    pub(crate) restarts: Option<u64>,
    pub(crate) measure_weights: Option<Arc<Table>>,
    pub(crate) support: Option<Arc<Table>>,
    pub(crate) support_weights: Option<Arc<Table>>,
    pub(crate) support_size: usize,
    pub(crate) spread_target: bool,
    pub(crate) spread_gradients: bool,
}

/// The copy of a matrix that an option holds, row by row.
#[derive(Debug, PartialEq)]
pub struct Table {
    pub values: Buffer<f64>,
    pub rows: usize,
    pub cols: usize,
}

impl Table {
    pub fn copy(name: &str, matrix: Matrix<'_>) -> Result<Arc<Self>> {
        let ((rows, cols), mut values) = (matrix.size(), Buffer::default());
        if rows == 0 || cols == 0 {
            return Err(Error::Shape(text!("{name} is {rows} x {cols}; it must not be empty")));
        }
        Allocator::allocating().reserve(&mut values, rows.saturating_mul(cols))?;
        matrix.read_finite(name, 0..rows, &mut values)?;
        counted(Self { values, rows, cols })
    }

    /// A copy of a vector of weights, scaled to a total of 1.
    pub fn shares(name: &str, weights: Matrix<'_>) -> Result<Arc<Self>> {
        let (rows, mut values) = (weights.vector_len(name)?, Buffer::default());
        Allocator::allocating().reserve(&mut values, rows)?;
        let total = read_masses(weights, format_args!("{name}"), &mut values)?;
        values.iter_mut().for_each(|weight| *weight /= total);
        counted(Self { values, rows, cols: 1 })
    }

    /// A copy of one price, or of one for each point.
    pub fn prices(name: &str, prices: Matrix<'_>) -> Result<Arc<Self>> {
        let (rows, mut values) = (prices.vector_len(name)?, Buffer::default());
        Allocator::allocating().reserve(&mut values, rows)?;
        read_prices(prices, format_args!("{name}"), &mut values)?;
        counted(Self { values, rows, cols: 1 })
    }

    pub fn view(&self) -> MatRef<'_, f64> {
        view(&self.values, self.rows, self.cols)
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            metric: Metric::Euclidean,
            power: 2.0,
            period: Period::OPEN,
            normalize: false,
            tolerance: 1e-9,
            chosen_tolerance: None,
            memory_limit: None,
            max_iterations: None,
            time_limit: f64::INFINITY,
            grace_time: 0.1,
            warm_start: false,
            threads: None,
            device: Device::Cpu,
            device_index: 0,
            seed: 0,
            projections: 100,
            orthogonal: false,
            directions: None,
            restarts: None,
            measure_weights: None,
            support: None,
            support_weights: None,
            support_size: 0,
            spread_target: false,
            spread_gradients: false,
        }
    }
}

impl Options {
    pub(crate) const SEED: Limits = Limits::NON_NEGATIVE;
    pub(crate) const DEVICE_INDEX: Limits = Limits { min: 0.0, max: 1e6 };
    pub(crate) const PROJECTIONS: Limits = Limits { min: 1.0, max: 1e9 };
    pub(crate) const RESTARTS: Limits = Limits { min: 0.0, max: 1e6 };
    pub(crate) const SUPPORT_SIZE: Limits = Limits { min: 0.0, max: 1e9 };
    pub(crate) const TOLERANCE: Limits = Limits { min: 0.0, max: 1.0 };
    pub(crate) const MAX_ITERATIONS: Limits = Limits::COUNT;
    pub(crate) const TIME_LIMIT: Limits = Limits::NON_NEGATIVE;

    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The distance between points, when no cost is given. The default is Euclidean.
    #[must_use]
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// The cost from points is the metric to this power, the p of W_p. The default is 2.
    #[must_use]
    pub fn power(self, power: f64) -> Self {
        Self { power, ..self }
    }

    /// Copies the lengths of a periodic box, one for each column of the points, and infinity for an
    /// open axis. Two points are then as far apart as their nearest images.
    pub fn period<'a>(self, lengths: impl Into<Matrix<'a>>) -> Result<Self> {
        Ok(Self { period: Period::copy(lengths.into())?, ..self })
    }

    /// Scales the weights of each measure to a total of 1. Off by default.
    #[must_use]
    pub fn normalize(self, normalize: bool) -> Self {
        Self { normalize, ..self }
    }

    /// The marginal error, and for exact transport the relative gap, that counts as solved.
    /// The default depends on the method, and for most is 1e-9.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, chosen_tolerance: Some(tolerance), ..self }
    }

    /// The most bytes that an array of an entry a pair may take. Past it, a linear method goes
    /// matrix-free or refuses. The default is three quarters of the memory that the process may use.
    #[must_use]
    pub fn memory_limit(self, bytes: f64) -> Self {
        Self { memory_limit: Some(bytes), ..self }
    }

    /// Stops after this many iterations. The default depends on the method.
    #[must_use]
    pub fn max_iterations(self, count: u64) -> Self {
        Self { max_iterations: Some(count), ..self }
    }

    /// Stops after this many seconds. There is no limit by default.
    #[must_use]
    pub fn time_limit(self, seconds: f64) -> Self {
        Self { time_limit: seconds, ..self }
    }

    /// The seconds that a call may take to finish its results after a cancellation or `time_limit`.
    /// Those that are unfinished then are absent. The default is 0.1.
    #[must_use]
    pub fn grace_time(self, seconds: f64) -> Self {
        Self { grace_time: seconds, ..self }
    }

    /// Starts from the last solve if it had the same sizes. Off by default.
    #[must_use]
    pub fn warm_start(self, warm_start: bool) -> Self {
        Self { warm_start, ..self }
    }

    /// 0 takes what the process may use. The default is `KANTOR_NUM_THREADS`, or 1.
    #[must_use]
    pub fn threads(self, count: usize) -> Self {
        Self { threads: Some(count), ..self }
    }

    /// What the methods that stand on Sinkhorn, and those of Gromov-Wasserstein, compute on. The
    /// default is the CPU.
    #[must_use]
    pub fn device(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// The position of the device among `Device::names`. The default is 0.
    #[must_use]
    pub fn device_index(self, device_index: usize) -> Self {
        Self { device_index, ..self }
    }

    /// Chooses the random directions and starts. The default is 0.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The number of random directions, or of subspaces. The default is 100.
    #[must_use]
    pub fn projections(self, projections: usize) -> Self {
        Self { projections, ..self }
    }

    /// Draws the random directions in orthonormal blocks. Off by default.
    #[must_use]
    pub fn orthogonal(self, orthogonal: bool) -> Self {
        Self { orthogonal, ..self }
    }

    /// Copies directions, one a row, to use in place of random ones. Their lengths do not matter.
    pub fn directions<'a>(self, directions: impl Into<Matrix<'a>>) -> Result<Self> {
        let table = Table::copy("directions", directions.into())?;
        match table.values.chunks(table.cols).position(|row| row.iter().all(|&x| x == 0.0)) {
            Some(row) => Err(Error::Input(text!(
                "directions[{row}] is the zero vector, which is no direction"
            ))),
            None => Ok(Self { directions: Some(table), ..self }),
        }
    }

    /// The starts of a local search beyond its first. The default depends on the method.
    #[must_use]
    pub fn restarts(self, count: u64) -> Self {
        Self { restarts: Some(count), ..self }
    }

    /// Copies the weight of each measure in a barycenter. They are scaled to a total of 1, and are
    /// equal by default.
    pub fn measure_weights<'a>(self, weights: impl Into<Matrix<'a>>) -> Result<Self> {
        Ok(Self {
            measure_weights: Some(Table::shares("measure_weights", weights.into())?),
            ..self
        })
    }

    /// Copies the points of a barycenter, one a row: fixed for `Barycenter`, and the start of those
    /// that move. By default they come from the first measure.
    pub fn support<'a>(self, points: impl Into<Matrix<'a>>) -> Result<Self> {
        Ok(Self { support: Some(Table::copy("support", points.into())?), ..self })
    }

    /// Copies the weights of points that move. They are scaled to the mass, and are equal by default.
    pub fn support_weights<'a>(self, weights: impl Into<Matrix<'a>>) -> Result<Self> {
        Ok(Self {
            support_weights: Some(Table::shares("support_weights", weights.into())?),
            ..self
        })
    }

    /// The number of points that move. The default, 0, takes it from the support, its weights, or
    /// else the first measure.
    #[must_use]
    pub fn support_size(self, support_size: usize) -> Self {
        Self { support_size, ..self }
    }

    /// With a communicator, each rank passes its own part of the target, and not all of it. Off by default.
    #[must_use]
    pub fn spread_target(self, spread_target: bool) -> Self {
        Self { spread_target, ..self }
    }

    /// With a communicator, the ranks compute the gradients as a solve ends; otherwise there are none.
    /// Off by default. Without a communicator they are always there, and computed when they are read.
    #[must_use]
    pub fn spread_gradients(self, spread_gradients: bool) -> Self {
        Self { spread_gradients, ..self }
    }

    /// Absent for the CPU.
    pub(crate) fn place(&self) -> Option<Place> {
        (self.device != Device::Cpu).then_some((self.device, self.device_index))
    }

    pub(crate) fn pair_bytes(&self) -> f64 {
        self.memory_limit.unwrap_or_else(|| 0.75 * usable_memory())
    }

    /// For an array that grows with the pairs, and that a method can do without.
    pub(crate) fn spare_bytes(&self) -> f64 {
        MOST_SPARE_BYTES.min(0.25 * self.pair_bytes())
    }

    /// The defaults, for a solve inside another on the same cost.
    pub(crate) fn on(ground: Ground) -> Self {
        Self { metric: ground.chosen, power: ground.power, period: ground.period, ..Self::new() }
    }

    pub(crate) fn ground(&self) -> Ground {
        Ground { period: self.period, ..self.feature_ground() }
    }

    /// Features lie in no box.
    pub(crate) fn feature_ground(&self) -> Ground {
        Ground::new(self.metric, self.power)
    }
}
