//! What a call did, and where its time went.

use std::fmt;
use std::time::Instant;

/// A part of a call. A method that has no parts is in `Solve` throughout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// The whole call.
    #[default]
    Solve,
    /// Checking and packing the inputs, and choosing an epsilon.
    Setup,
    /// The first basis of the simplex, or the trial descents of Gromov-Wasserstein.
    Start,
    /// Sinkhorn at epsilons above the final one.
    Annealing,
    /// Sinkhorn at the final epsilon.
    Sweeps,
    /// Exact solves of patches of the plan, among points.
    Patches,
    /// The network simplex on its shortlist.
    Pivots,
    /// The check of a basis against the whole cost.
    Pricing,
    /// The steps of Gromov-Wasserstein from the starts that it has kept.
    Descent,
    /// The value, the potentials and their check.
    Results,
}

impl Phase {
    pub(super) const ALL: [Self; 10] = [
        Self::Solve,
        Self::Setup,
        Self::Start,
        Self::Annealing,
        Self::Sweeps,
        Self::Patches,
        Self::Pivots,
        Self::Pricing,
        Self::Descent,
        Self::Results,
    ];

    /// As the report and C have it.
    pub fn name(self) -> &'static str {
        self.c_name().to_str().expect("it is ASCII")
    }

    pub(crate) fn c_name(self) -> &'static std::ffi::CStr {
        [
            c"solve",
            c"setup",
            c"start",
            c"annealing",
            c"sweeps",
            c"patches",
            c"pivots",
            c"pricing",
            c"descent",
            c"results",
        ][self as usize]
    }
}

/// The route, the threads and the phases of a call. It displays as one line.
#[derive(Clone, Copy, Debug, Default)]
pub struct Report {
    pub(super) route: Option<&'static str>,
    pub(super) threads: usize,
    /// The seconds and the iterations of each phase that was entered.
    spent: [Option<(f64, u64)>; Phase::ALL.len()],
    phase: Phase,
    /// Where a cancellation or the time limit found the call.
    pub(crate) stopped_in: Option<Phase>,
    /// When the present phase began, and the iterations by then.
    entered: Option<(Instant, u64)>,
}

impl Report {
    pub(super) fn begin(&mut self) {
        *self = Self { entered: Some((Instant::now(), 0)), ..Self::default() };
    }

    /// The first phase that a method names takes in the time before it.
    pub(super) fn enter(&mut self, phase: Phase, iterations: u64) {
        if self.phase != Phase::Solve {
            self.close(iterations);
        }
        self.phase = phase;
    }

    pub(super) fn close(&mut self, iterations: u64) {
        let now = (Instant::now(), iterations);
        let (since, before) = self.entered.replace(now).unwrap_or(now);
        let (seconds, count) = self.spent[self.phase as usize].get_or_insert_default();
        *seconds += (now.0 - since).as_secs_f64();
        *count += iterations - before;
    }

    /// A method without phases need not count its iterations as it goes.
    pub(crate) fn with_iterations(mut self, iterations: u64) -> Self {
        self.spent[Phase::Solve as usize].iter_mut().for_each(|(_, count)| *count = iterations);
        self
    }

    /// How the method went about this problem, if it has several ways.
    pub fn route(&self) -> Option<&'static str> {
        self.route
    }

    /// The threads that ran, the caller's included.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Each phase that was entered, with its seconds and its iterations.
    pub fn phases(&self) -> impl Iterator<Item = (Phase, f64, u64)> + use<> {
        let phases = Phase::ALL.into_iter().zip(self.spent);
        phases.filter_map(|(phase, spent)| spent.map(|(seconds, count)| (phase, seconds, count)))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = |count: u64| if count == 1 { "" } else { "s" };
        self.route.iter().try_for_each(|route| write!(f, "{route}, "))?;
        write!(f, "{} thread{}", self.threads, plural(self.threads as u64))?;
        for (k, (phase, seconds, count)) in self.phases().enumerate() {
            // Two digits, and no exponent.
            let decimals = (1.0 - seconds.max(1e-6).log10().floor()).clamp(0.0, 6.0) as usize;
            write!(
                f,
                "{} {} {seconds:.decimals$} s",
                if k == 0 { ':' } else { ';' },
                phase.name()
            )?;
            if count > 0 {
                write!(f, ", {count} iteration{}", plural(count))?;
            }
        }
        Ok(())
    }
}
