//! The callbacks that join the solvers of several ranks.

use super::handle::{kantor_solver, with_new_results};
use super::pointers::{self, count};
use super::status::KANTOR_OK;
use crate::runtime::{Communicator, Error, Peers, Reduction, boxed};
use std::ffi::c_void;

/// The sum over the ranks.
pub const KANTOR_REDUCE_SUM: i32 = 0;
/// The least over the ranks.
pub const KANTOR_REDUCE_MIN: i32 = 1;

/// What a solver needs of a message-passing library; kantor_mpi.h fills one from an `MPI_Comm`.
/// The callbacks run on the calling thread, block until their buffers are free, and return 0 on success.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct kantor_communicator {
    /// `sizeof(kantor_communicator)`. Later releases may add fields.
    size: u64,
    /// The first argument of each callback.
    user: *mut c_void,
    /// This process, counted from 0.
    rank: i64,
    /// The number of processes.
    ranks: i64,
    /// Combines `values` in place by a `KANTOR_REDUCE_` constant. Every rank must get the same bits.
    all_reduce: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            values: *mut f64,
            count: i64,
            reduction: i32,
        ) -> i32,
    >,
    /// Fills `all` with the `bytes` of each rank in turn.
    all_gather: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            own: *const c_void,
            all: *mut c_void,
            bytes: i64,
        ) -> i32,
    >,
    /// Sends to one other rank while it receives from one. 0 bytes stand for no message.
    send_receive: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            to: i64,
            sent: *const c_void,
            sent_bytes: i64,
            from: i64,
            received: *mut c_void,
            received_bytes: i64,
        ) -> i32,
    >,
    /// Called once, when the solver is destroyed or gets another communicator. It may be NULL.
    release: Option<unsafe extern "C" fn(user: *mut c_void)>,
}

struct Callbacks(kantor_communicator);

// SAFETY: the callbacks run on whichever thread calls the solver, as their contract says.
unsafe impl Send for Callbacks {}

fn outcome(name: &str, code: Option<i32>) -> Result<(), String> {
    match code.expect("checked when it was set") {
        0 => Ok(()),
        code => Err(text!("{name} returned {code}")),
    }
}

impl Communicator for Callbacks {
    fn rank(&self) -> usize {
        self.0.rank as usize
    }

    fn ranks(&self) -> usize {
        self.0.ranks as usize
    }

    fn all_reduce(&mut self, values: &mut [f64], reduction: Reduction) -> Result<(), String> {
        let reduction =
            if reduction == Reduction::Sum { KANTOR_REDUCE_SUM } else { KANTOR_REDUCE_MIN };
        // SAFETY: the array has this length; the function is the caller's contract.
        let code = self.0.all_reduce.map(|call| unsafe {
            call(self.0.user, values.as_mut_ptr(), values.len() as i64, reduction)
        });
        outcome("all_reduce", code)
    }

    fn all_gather(&mut self, own: &[u8], all: &mut [u8]) -> Result<(), String> {
        // SAFETY: `all` holds `own` once for each rank; the function is the caller's contract.
        let code = self.0.all_gather.map(|call| unsafe {
            call(self.0.user, own.as_ptr().cast(), all.as_mut_ptr().cast(), own.len() as i64)
        });
        outcome("all_gather", code)
    }

    fn send_receive(
        &mut self,
        to: usize,
        sent: &[u8],
        from: usize,
        received: &mut [u8],
    ) -> Result<(), String> {
        let [to, sent_bytes, from, received_bytes] =
            [to, sent.len(), from, received.len()].map(|x| x as i64);
        // SAFETY: the arrays have these lengths; the function is the caller's contract.
        let code = self.0.send_receive.map(|call| unsafe {
            call(
                self.0.user,
                to,
                sent.as_ptr().cast(),
                sent_bytes,
                from,
                received.as_mut_ptr().cast(),
                received_bytes,
            )
        });
        outcome("send_receive", code)
    }
}

impl Drop for Callbacks {
    fn drop(&mut self) {
        // SAFETY: the caller's contract.
        self.0.release.inspect(|release| unsafe { release(self.0.user) });
    }
}

unsafe fn read(given: *const kantor_communicator) -> Result<Peers, Error> {
    // SAFETY: the caller's contract; no more is read than `size` promises.
    let given = unsafe {
        let size = *pointers::reference(given.cast::<u64>(), "communicator")?;
        if size < size_of::<kantor_communicator>() as u64 {
            return Err(Error::Input(text!(
                "communicator.size is {size}; set it to sizeof(kantor_communicator)"
            )));
        }
        *given
    };
    if given.all_reduce.is_none() || given.all_gather.is_none() || given.send_receive.is_none() {
        return Err(Error::Input(text!(
            "communicator needs all_reduce, all_gather and send_receive, but one is NULL"
        )));
    }
    let (rank, ranks) =
        (count(given.rank, "communicator.rank")?, count(given.ranks, "communicator.ranks")?);
    // Nothing may fail once the callbacks are owned, since an error does not call `release`.
    Peers::join(rank, ranks, || {
        let mut callbacks = boxed(Callbacks(kantor_communicator { release: None, ..given }))?;
        callbacks.0.release = given.release;
        Ok(callbacks)
    })
}

/// Joins a solver with those of the other ranks, by a copy of `communicator`; NULL parts it from them.
/// Every rank must then make the same calls of `kantor_reserve`, `kantor_solve`, `kantor_pairwise`,
/// `kantor_fit`, `kantor_update` and `kantor_transform`, with the same options, and all get the same
/// status. Getters never communicate. The last result is dropped. On an error `release` is not called.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kantor_set_communicator(
    s: *mut kantor_solver,
    communicator: *const kantor_communicator,
) -> i32 {
    // SAFETY: the caller's contract.
    unsafe {
        with_new_results(s, |state| {
            let peers = (!communicator.is_null()).then(|| read(communicator)).transpose()?;
            state.engine.shared_mut().peers = peers;
            state.engine.drop_result();
            Ok(KANTOR_OK)
        })
    }
}
