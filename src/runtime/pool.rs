//! Worker threads that solvers can share.

use super::{Error, Limits, Result};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

pub const THREADS: Limits = Limits { min: 0.0, max: 1024.0 };

/// The value of `KANTOR_NUM_THREADS`, or 1.
pub fn default_threads() -> Result<usize> {
    let Some(text) = std::env::var_os("KANTOR_NUM_THREADS").filter(|text| !text.is_empty()) else {
        return Ok(1);
    };
    let count = text.to_str().and_then(|text| text.trim().parse().ok());
    count.filter(|&count| count as f64 <= THREADS.max).ok_or_else(|| {
        Error::Option(format!(
            "the environment variable KANTOR_NUM_THREADS is {text:?}; it must be a whole number \
             {THREADS}"
        ))
    })
}

/// Turns 0 into the number of processors that the process may use.
pub fn resolve_threads(threads: usize) -> Result<usize> {
    static AVAILABLE: OnceLock<usize> = OnceLock::new();
    THREADS.check("threads", threads as f64)?;
    Ok(match threads {
        0 => *AVAILABLE.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from)),
        count => count,
    })
}

/// Threads for one or more solvers. Clones share the same workers.
///
/// The calling thread always takes part, so a pool of `n` threads has `n - 1` workers. A solve
/// takes the workers that are idle when it starts, and never waits for the others.
#[derive(Clone, Debug)]
pub struct ThreadPool {
    threads: usize,
    workers: Arc<Mutex<Option<Arc<Workers>>>>,
}

#[derive(Debug)]
struct Workers {
    pool: Option<rayon::ThreadPool>,
    idle: AtomicUsize,
    process: u32,
}

impl Drop for Workers {
    fn drop(&mut self) {
        // After a fork the workers are gone, and may have held the locks that a shutdown takes.
        if self.process != std::process::id() {
            std::mem::forget(self.pool.take());
        }
    }
}

/// Workers taken from a pool for one call.
pub(super) struct Lease {
    workers: Arc<Workers>,
    pub count: usize,
}

impl Lease {
    pub fn pool(&self) -> &rayon::ThreadPool {
        self.workers.pool.as_ref().expect("the pool is only taken on drop")
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.workers.idle.fetch_add(self.count, SeqCst);
    }
}

impl ThreadPool {
    /// A pool of `threads` threads; 0 takes what the process may use. Workers start at first use.
    pub fn new(threads: usize) -> Result<Self> {
        Ok(Self { threads: resolve_threads(threads)?, workers: Arc::default() })
    }

    /// The number of threads, the caller's included.
    pub fn threads(&self) -> usize {
        self.threads
    }

    pub(super) fn lease(&self) -> Result<Lease> {
        let mut slot = self.workers.lock().unwrap_or_else(PoisonError::into_inner);
        let process = std::process::id();
        let workers = match &*slot {
            Some(workers) if workers.process == process => workers.clone(),
            _ => slot.insert(Arc::new(start(self.threads - 1, process)?)).clone(),
        };
        let count = workers.idle.swap(0, SeqCst);
        Ok(Lease { workers, count })
    }
}

fn start(count: usize, process: u32) -> Result<Workers> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(count)
        .thread_name(|index| format!("kantor-{index}"))
        .build()
        .map_err(|cause| Error::Threads(format!("cannot start {count} threads: {cause}")))?;
    Ok(Workers { pool: Some(pool), idle: AtomicUsize::new(count), process })
}
