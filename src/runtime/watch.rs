//! Progress reports, cancellation and the time limit.

use super::guards::lock;
use super::report::{Phase, Report};
use super::{Arc, Result, Status, counted};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Instant;

const SECONDS_BETWEEN_REPORTS: f64 = 0.1;

/// Stops solves from any thread. Clones share one flag, which stays set until it is reset.
#[derive(Clone, Debug, Default)]
pub struct CancelToken(Arc<AtomicBool>);

impl CancelToken {
    /// A token that is not cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn try_new() -> Result<Self> {
        counted(AtomicBool::new(false)).map(Self)
    }

    /// Asks every solve that holds this token to stop.
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    /// Lets solves run again.
    pub fn reset(&self) {
        self.0.store(false, Relaxed);
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// What the progress callback is told.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// Iterations so far; in a pairwise call, the pairs finished.
    pub iterations: u64,
    /// The latest marginal error, or NaN where there is none.
    pub error: f64,
    /// Seconds since the call began.
    pub seconds: f64,
    /// The part of the call that is running.
    pub phase: Phase,
    /// The coarser problems, or the larger epsilons, that are left before the last.
    pub level: Option<u32>,
    /// The regularisation in force.
    pub epsilon: Option<f64>,
    /// The optimal value is known to be at least this.
    pub lower_bound: Option<f64>,
    /// The value of a feasible plan.
    pub upper_bound: Option<f64>,
}

pub struct ProgressCallback(Mutex<Box<Listener>>);

pub type Listener = dyn FnMut(&Progress) -> ControlFlow<()> + Send;

impl ProgressCallback {
    pub fn new(listener: Box<Listener>) -> Self {
        Self(Mutex::new(listener))
    }
}

/// What a method has told of its state, beyond its count. NaN and `None` are unknown.
#[derive(Clone, Copy)]
pub struct Figures {
    pub level: Option<u32>,
    pub epsilon: f64,
    pub bounds: [f64; 2],
}

/// Decides, for all the threads of one call, when to stop.
pub struct Watch<'a> {
    /// Absent when nothing needs the clock, which is slow next to a small solve.
    started: Option<Instant>,
    time_limit: f64,
    /// How long a stopped call may go on.
    grace_time: f64,
    is_overdue: AtomicBool,
    cancel: Option<&'a CancelToken>,
    callback: Option<&'a ProgressCallback>,
    due_bits: AtomicU64,
    iterations: AtomicU64,
    /// Of all phases. A method's own count may begin again.
    all_iterations: AtomicU64,
    error_bits: AtomicU64,
    phase: AtomicU8,
    figures: Mutex<Figures>,
    /// Absent for work that is no call of a solver.
    report: Option<&'a Mutex<Report>>,
    /// Why the call should stop, and since when.
    stop: OnceLock<(Status, Instant)>,
}

impl<'a> Watch<'a> {
    /// One that never stops a call.
    pub fn idle() -> Self {
        Self::new([f64::INFINITY; 2], None, None)
    }

    pub fn new(
        [time_limit, grace_time]: [f64; 2],
        cancel: Option<&'a CancelToken>,
        callback: Option<&'a ProgressCallback>,
    ) -> Self {
        Self {
            started: (time_limit.is_finite() || callback.is_some()).then(Instant::now),
            time_limit,
            grace_time,
            is_overdue: AtomicBool::new(false),
            cancel,
            callback,
            due_bits: AtomicU64::new(0),
            iterations: AtomicU64::new(0),
            error_bits: AtomicU64::new(f64::NAN.to_bits()),
            all_iterations: AtomicU64::new(0),
            phase: AtomicU8::new(Phase::Solve as u8),
            figures: Mutex::new(Figures { level: None, epsilon: f64::NAN, bounds: [f64::NAN; 2] }),
            report: None,
            stop: OnceLock::new(),
        }
    }

    /// It writes the report of its call there.
    pub fn reporting_to(self, report: &'a Mutex<Report>) -> Self {
        lock(report).begin();
        Self { report: Some(report), ..self }
    }

    pub(super) fn write_report(&self, write: impl FnOnce(&mut Report, u64)) {
        self.report.inspect(|report| write(&mut lock(report), self.all_iterations.load(Relaxed)));
    }

    pub(super) fn phase(&self) -> Phase {
        Phase::ALL[usize::from(self.phase.load(Relaxed))]
    }

    pub(super) fn enter(&self, phase: Phase) {
        if self.phase() != phase {
            self.phase.store(phase as u8, Relaxed);
            self.write_report(|report, iterations| report.enter(phase, iterations));
        }
    }

    /// Only a callback reads the figures, so without one they are not computed.
    pub(super) fn tell(&self, edit: impl FnOnce(&mut Figures)) {
        self.callback.inspect(|_| edit(&mut lock(&self.figures)));
    }

    pub fn record(&self, iterations: u64, error: f64) {
        let more = iterations.checked_sub(self.iterations()).unwrap_or(iterations);
        self.all_iterations.store(self.all_iterations.load(Relaxed) + more, Relaxed);
        self.iterations.store(iterations, Relaxed);
        self.error_bits.store(error.to_bits(), Relaxed);
    }

    pub fn count_one(&self) {
        self.iterations.fetch_add(1, Relaxed);
        self.all_iterations.fetch_add(1, Relaxed);
    }

    pub(super) fn iterations(&self) -> u64 {
        self.iterations.load(Relaxed)
    }

    /// Whether the call has anything that could stop it.
    pub(super) fn is_armed(&self) -> bool {
        self.started.is_some() || self.cancel.is_some()
    }

    /// Whether a poll has found that the grace time is over.
    pub(super) fn is_overdue(&self) -> bool {
        self.is_overdue.load(Relaxed)
    }

    /// The first reason given is the one reported.
    pub(super) fn halt(&self, status: Status) {
        self.stop.get_or_init(|| {
            self.write_report(|report, _| report.stopped_in = Some(self.phase()));
            (status, Instant::now())
        });
    }

    pub(super) fn poll(&self, on_calling_thread: bool) -> Option<Status> {
        if self.cancel.is_some_and(CancelToken::is_cancelled) {
            self.halt(Status::Cancelled);
        }
        if let Some(started) = self.started.filter(|_| self.stop.get().is_none()) {
            let seconds = started.elapsed().as_secs_f64();
            if seconds >= self.time_limit {
                self.halt(Status::TimeLimit);
            } else if on_calling_thread {
                self.call_back(started, seconds);
            }
        }
        let &(status, since) = self.stop.get()?;
        if since.elapsed().as_secs_f64() >= self.grace_time {
            self.is_overdue.store(true, Relaxed);
        }
        Some(status)
    }

    fn call_back(&self, started: Instant, seconds: f64) {
        let Some(callback) = self.callback else { return };
        if seconds >= f64::from_bits(self.due_bits.load(Relaxed)) {
            let mut callback = callback.0.lock().unwrap_or_else(PoisonError::into_inner);
            let iterations = self.iterations.load(Relaxed);
            let error = f64::from_bits(self.error_bits.load(Relaxed));
            let Figures { level, epsilon, bounds: [lower, upper] } = *lock(&self.figures);
            let [epsilon, lower_bound, upper_bound] =
                [epsilon, lower, upper].map(|x| Some(x).filter(|x| x.is_finite()));
            let progress = Progress {
                iterations,
                error,
                seconds,
                phase: self.phase(),
                level,
                epsilon,
                lower_bound,
                upper_bound,
            };
            if callback(&progress).is_break() {
                self.halt(Status::Cancelled);
            }
            let due = started.elapsed().as_secs_f64() + SECONDS_BETWEEN_REPORTS;
            self.due_bits.store(due.to_bits(), Relaxed);
        }
    }
}
