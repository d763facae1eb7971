//! Progress callbacks, cancel tokens and thread pools.

use super::arithmetic::with_defaults;
use super::boundary::guard_thread;
use super::handle::{kantor_solver, with_state};
use super::pointers::{self, count};
use super::status::KANTOR_OK;
use crate::runtime::{CancelToken, Progress, ProgressCallback, ThreadPool, boxed};
use std::ffi::{c_char, c_void};
use std::ops::ControlFlow;

/// What the progress callback is told.
#[repr(C)]
pub struct kantor_progress {
    /// The size of this struct in the running library. Later releases may add fields.
    size: u64,
    /// Iterations so far; in a pairwise call, the pairs finished.
    iterations: i64,
    /// The latest marginal error, or NaN where there is none.
    error: f64,
    /// Seconds since the call began.
    seconds: f64,
    /// The part of the call that is running, such as "annealing" or "pivots". The text lasts for ever.
    phase: *const c_char,
    /// The coarser problems, or the larger epsilons, that are left before the last; or -1.
    level: i64,
    /// The regularisation in force, or NaN.
    epsilon: f64,
    /// The optimal value is known to be at least this; or NaN.
    lower_bound: f64,
    /// The value of a feasible plan, or NaN.
    upper_bound: f64,
}

impl From<&Progress> for kantor_progress {
    fn from(progress: &Progress) -> Self {
        Self {
            size: size_of::<Self>() as u64,
            iterations: progress.iterations as i64,
            error: progress.error,
            seconds: progress.seconds,
            phase: progress.phase.c_name().as_ptr(),
            level: progress.level.map_or(-1, i64::from),
            epsilon: progress.epsilon.unwrap_or(f64::NAN),
            lower_bound: progress.lower_bound.unwrap_or(f64::NAN),
            upper_bound: progress.upper_bound.unwrap_or(f64::NAN),
        }
    }
}

/// Returns 0 to go on, and anything else to cancel. It must return: no `longjmp`, no exception.
pub type kantor_progress_fn =
    Option<unsafe extern "C" fn(user: *mut c_void, progress: *const kantor_progress) -> i32>;

/// Stops solves from another thread, or from a signal handler.
pub struct kantor_cancel(CancelToken);

/// Threads that solvers share. The calling thread counts as one of them. A solve takes the workers
/// that are idle when it starts, and never waits for the others.
pub struct kantor_pool(ThreadPool);

/// Calls `report` on the calling thread as a solve begins, and then about ten times a second.
/// NULL removes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kantor_set_progress(
    s: *mut kantor_solver,
    report: kantor_progress_fn,
    user: *mut c_void,
) -> i32 {
    let user = user.expose_provenance();
    let wrap = |report: unsafe extern "C" fn(_, _) -> i32| {
        boxed(move |progress: &Progress| {
            let progress = kantor_progress::from(progress);
            let user = std::ptr::with_exposed_provenance_mut(user);
            // SAFETY: the function and its argument are the caller's contract.
            match with_defaults(|| unsafe { report(user, &raw const progress) }) {
                0 => ControlFlow::Continue(()),
                _ => ControlFlow::Break(()),
            }
        })
        .map(|report| ProgressCallback::new(report))
    };
    // SAFETY: the caller's contract.
    unsafe {
        with_state(s, |state| {
            state.engine.shared_mut().progress = report.map(wrap).transpose()?;
            Ok(KANTOR_OK)
        })
    }
}

/// Makes a token that is not cancelled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kantor_cancel_create(out: *mut *mut kantor_cancel) -> i32 {
    // SAFETY: the caller's contract.
    guard_thread(|| unsafe {
        pointers::write(out, "out", std::ptr::null_mut())?;
        out.write(Box::into_raw(boxed(kantor_cancel(CancelToken::try_new()?))?));
        Ok(KANTOR_OK)
    })
}

/// Stops every solve that holds the token, now and until it is reset.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kantor_cancel_request(token: *const kantor_cancel) {
    // SAFETY: the caller's contract.
    unsafe { token.as_ref() }.inspect(|token| token.0.cancel());
}

/// Lets solves run again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kantor_cancel_reset(token: *const kantor_cancel) {
    // SAFETY: the caller's contract.
    unsafe { token.as_ref() }.inspect(|token| token.0.reset());
}

/// Frees a token. Solvers that hold it are not harmed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kantor_cancel_destroy(token: *mut kantor_cancel) {
    if !token.is_null() {
        // SAFETY: it came from `Box::into_raw`.
        drop(unsafe { Box::from_raw(token) });
    }
}

/// Gives a solver a token. NULL removes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kantor_set_cancel(
    s: *mut kantor_solver,
    token: *const kantor_cancel,
) -> i32 {
    // SAFETY: the caller's contract.
    unsafe {
        with_state(s, |state| {
            state.engine.shared_mut().cancel =
                pointers::optional(token, "token")?.map(|token| token.0.clone());
            Ok(KANTOR_OK)
        })
    }
}

/// Makes a pool; 0 threads takes what the process may use. Its workers start at first use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kantor_pool_create(threads: i64, out: *mut *mut kantor_pool) -> i32 {
    // SAFETY: the caller's contract.
    guard_thread(|| unsafe {
        pointers::write(out, "out", std::ptr::null_mut())?;
        let pool = ThreadPool::new(count(threads, "threads")?)?;
        out.write(Box::into_raw(boxed(kantor_pool(pool))?));
        Ok(KANTOR_OK)
    })
}

/// Frees a pool. Its workers stay for as long as a solver holds it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kantor_pool_destroy(pool: *mut kantor_pool) {
    if !pool.is_null() {
        // SAFETY: it came from `Box::into_raw`.
        drop(unsafe { Box::from_raw(pool) });
    }
}

/// Runs a solver on a pool, in place of the option "threads". NULL removes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kantor_set_pool(s: *mut kantor_solver, pool: *const kantor_pool) -> i32 {
    // SAFETY: the caller's contract.
    unsafe {
        with_state(s, |state| {
            state
                .engine
                .shared_mut()
                .set_pool(pointers::optional(pool, "pool")?.map(|pool| pool.0.clone()));
            Ok(KANTOR_OK)
        })
    }
}
