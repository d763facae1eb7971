//! The calls on a collection of measures, and the models that they leave.

use super::handle::{kantor_solver, with_new_results, with_ranks, with_state};
use super::pointers;
use super::status::{self, KANTOR_OK};
use super::views::{Reading, kantor_measure};
use crate::runtime::Error;
use crate::solver::{Collection, Verb};
use std::ffi::c_void;

/// Runs a method that makes one result from all the measures, such as "barycenter" or "gdl". On an
/// error, a model that was fitted before is kept.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kantor_fit(
    s: *mut kantor_solver,
    measures: *const kantor_measure,
    count: i64,
) -> i32 {
    // SAFETY: the caller's contract.
    unsafe { gather(s, Verb::Fit, measures, count) }
}

/// Goes on learning a fitted dictionary from these measures, in order. The results for each are
/// from before its step. On an error the model is kept.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kantor_update(
    s: *mut kantor_solver,
    measures: *const kantor_measure,
    count: i64,
) -> i32 {
    // SAFETY: the caller's contract.
    unsafe { gather(s, Verb::Update, measures, count) }
}

/// Maps each measure to results of its own, by a fitted model, which is unchanged, or by a method
/// such as "graph". After an early stop, those that were finished can be read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kantor_transform(
    s: *mut kantor_solver,
    measures: *const kantor_measure,
    count: i64,
) -> i32 {
    // SAFETY: the caller's contract.
    unsafe { gather(s, Verb::Transform, measures, count) }
}

unsafe fn gather(
    s: *mut kantor_solver,
    verb: Verb,
    measures: *const kantor_measure,
    count: i64,
) -> i32 {
    // SAFETY: the caller's contract.
    unsafe {
        with_ranks(s, |state| {
            let measures = pointers::count(count, "count")
                .and_then(|count| pointers::slice(measures, count, "measures"));
            let measures = state.engine.shared().admit(measures)?;
            let get =
                |k: usize| measures[k].decode(&format_args!("measures[{k}]"), Reading::Contents);
            Ok(status::code(Ok(state
                .engine
                .gather(verb, Collection { len: measures.len(), get: &get })?)))
        })
    }
}

/// Writes the fitted model as portable bytes, with any optimiser's state and the options that
/// `kantor_update` and `kantor_transform` read. `*size` gets their number, even if `capacity` is too
/// small; when `bytes` is NULL, that is all the call does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kantor_save(
    s: *mut kantor_solver,
    bytes: *mut c_void,
    capacity: i64,
    size: *mut i64,
) -> i32 {
    // SAFETY: the caller's contract.
    unsafe {
        with_state(s, |state| {
            let store = state.engine.store()?;
            let len = store.saved_len()?;
            pointers::write(size, "size", len as i64)?;
            if bytes.is_null() {
                return Ok(KANTOR_OK);
            } else if pointers::count(capacity, "capacity")? < len {
                return Err(Error::Shape(text!(
                    "capacity is {capacity}, but the model takes {len} bytes"
                ))
                .into());
            }
            store.save_into(pointers::slice_mut(bytes.cast(), len, "bytes")?)?;
            Ok(KANTOR_OK)
        })
    }
}

/// Replaces the model, and the options that were saved with it, by what `kantor_save` wrote for the
/// same method, in this release or an earlier one. On an error both are kept.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kantor_load(
    s: *mut kantor_solver,
    bytes: *const c_void,
    size: i64,
) -> i32 {
    // SAFETY: the caller's contract.
    unsafe {
        with_new_results(s, |state| {
            let store = state.engine.store()?;
            store.load(pointers::slice(bytes.cast(), pointers::count(size, "size")?, "bytes")?)?;
            Ok(KANTOR_OK)
        })
    }
}
