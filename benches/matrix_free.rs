//! An iteration of matrix-free Sinkhorn, beside its exponentials alone.

// The kernels are private, so they are compiled again here.
#[allow(dead_code, unused_imports)]
#[path = "../src/simd/mod.rs"]
mod simd;

use kantor::faer::MatRef;
use kantor::{Measure, Options, Sinkhorn, Solver};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use std::hint::black_box;
use std::ops::ControlFlow;
use std::time::Instant;

const POINTS: usize = 100_000;
const THREADS: usize = 2;

/// The seconds for an exponential a pair, on arguments in the first-level cache.
fn exponentials() -> f64 {
    const RUN: usize = 1024;
    let started = Instant::now();
    std::thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                let (costs, mut out) = (vec![1.0; RUN], vec![0.0; RUN]);
                for _ in 0..POINTS * POINTS / RUN / THREADS {
                    simd::active().decay::<f64>(black_box(&costs), 0.0, 1.0, &mut out, &[]);
                }
            });
        }
    });
    started.elapsed().as_secs_f64()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let clouds = [1.0, 1.5]
        .map(|size| (0..3 * POINTS).map(|_| size * random.random::<f64>()).collect::<Vec<_>>());
    let [source, target] = clouds
        .each_ref()
        .map(|points| Measure::new().points(MatRef::from_row_major_slice(points, POINTS, 3)));
    let options = Options::new().threads(THREADS).memory_limit(1e9).tolerance(1e-4);
    let mut solver = Solver::new(Sinkhorn::new().epsilon(0.5), options)?;
    let (sender, reports) = std::sync::mpsc::channel();
    solver.set_progress(move |progress| {
        sender.send(*progress).map_or(ControlFlow::Break(()), ControlFlow::Continue)
    });
    let status = solver.solve(&source, &target, None)?.status();
    // The first report of each iteration from the second on.
    let mut starts: Vec<_> = reports.try_iter().filter(|report| report.iterations > 0).collect();
    starts.dedup_by_key(|report| report.iterations);
    let [first, .., last] = starts[..] else { return Err("too few iterations to time".into()) };
    let iteration = (last.seconds - first.seconds) / (last.iterations - first.iterations) as f64;
    let process = std::fs::read_to_string("/proc/self/status")?;
    let peak = process.lines().find(|line| line.starts_with("VmHWM")).unwrap_or_default();
    let alone = exponentials();
    println!(
        "{status:?}; an iteration {iteration:.2} s, exp alone {alone:.2} s, ratio {:.2}; {peak}",
        iteration / alone
    );
    Ok(())
}
