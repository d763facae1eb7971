//! How the ranks of one call stay in step.
//!
//! Every exchange begins with a meeting: one sum of eight numbers. A rank that fails goes straight to
//! the call's last meeting, which the others take for their next. From then on nobody communicates,
//! and loops end at their next poll. A wish to stop also takes effect at a meeting. A pass that is
//! abandoned counts as a failure, from which the ranks can `regroup`.

use super::{Buffer, Communicator, Error, Reduction, Result, Status, Watch, lock};
use std::sync::{Mutex, OnceLock};

/// The numbers that a meeting sums for its caller.
pub const CARRIED: usize = 5;
/// The bytes of a message that reach the other ranks.
const TOLD: usize = 448;
/// Sums of squared steps stay exact below this many ranks.
const MAX_RANKS: usize = 1 << 20;

/// A solver's communicator.
pub struct Peers {
    communicator: Mutex<Box<dyn Communicator>>,
    pub rank: usize,
    pub count: usize,
    /// A word a rank.
    pub(super) words: Mutex<Buffer<u64>>,
    /// The rank that stopped the last call.
    stopper: Mutex<Option<usize>>,
}

impl Peers {
    pub fn new(communicator: Box<dyn Communicator>) -> Result<Self> {
        Self::join(communicator.rank(), communicator.ranks(), || Ok(communicator))
    }

    /// `make` is the last step that can fail.
    pub fn join(
        rank: usize,
        count: usize,
        make: impl FnOnce() -> Result<Box<dyn Communicator>>,
    ) -> Result<Self> {
        if rank >= count || count > MAX_RANKS {
            return Err(Error::Input(text!(
                "the communicator is rank {rank} of {count}; ranks count from 0, and at most {MAX_RANKS} can join"
            )));
        }
        let words = Mutex::new(Buffer::zeroed(count)?);
        let communicator = Mutex::new(make()?);
        Ok(Self { communicator, rank, count, words, stopper: Mutex::new(None) })
    }

    pub fn stopper(&self) -> Option<usize> {
        *lock(&self.stopper)
    }
}

pub struct Link<'a> {
    pub(super) peers: &'a Peers,
    watch: &'a Watch<'a>,
    failure: Mutex<Option<Error>>,
    stop: OnceLock<Status>,
}

impl<'a> Link<'a> {
    pub(super) fn new(peers: &'a Peers, watch: &'a Watch<'a>) -> Self {
        *lock(&peers.stopper) = None;
        Self { peers, watch, failure: Mutex::new(None), stop: OnceLock::new() }
    }

    /// The same on every rank.
    pub(super) fn stop(&self) -> Option<Status> {
        self.stop.get().copied().or(self.has_failed().then_some(Status::Cancelled))
    }

    fn has_failed(&self) -> bool {
        lock(&self.failure).is_some()
    }

    pub(super) fn health(&self) -> Result<()> {
        lock(&self.failure).clone().map_or(Ok(()), Err)
    }

    /// Does nothing once the call has failed.
    pub(super) fn talk(&self, work: impl FnOnce(&mut dyn Communicator) -> Result<(), String>) {
        if !self.has_failed()
            && let Err(cause) = work(&mut **lock(&self.peers.communicator))
        {
            let rank = self.peers.rank;
            self.fail(Error::Communication(text!(
                "the communicator failed on rank {rank}: {cause}"
            )));
        }
    }

    fn fail(&self, error: Error) {
        lock(&self.failure).get_or_insert(error);
        self.watch.halt(Status::Cancelled);
    }

    /// Sums `values`. `step` tells what follows, and must be the same on every rank.
    pub(super) fn meet(&self, step: usize, values: &mut [f64]) {
        self.attend(step, values, None, self.wish());
    }

    /// The last meeting, after which every rank has a result or the same error.
    pub(super) fn conclude<R>(&self, outcome: Result<R>) -> Result<R> {
        self.attend(0, &mut [], outcome.as_ref().err(), None);
        self.health().and(outcome)
    }

    /// A meeting after work that any rank may have abandoned. If one has, none has its outcome, and
    /// all may communicate again.
    pub(super) fn regroup<R>(&self, outcome: Result<R>) -> Result<Option<R>> {
        let error = outcome.as_ref().err();
        self.attend(5, &mut [], error, error.and_then(|_| self.wish()));
        if lock(&self.failure).take_if(|error| error.is_abandonment()).is_some() {
            return Ok(None);
        }
        self.health().and(outcome).map(Some)
    }

    fn wish(&self) -> Option<Status> {
        self.watch.poll(true).filter(|_| self.stop.get().is_none())
    }

    fn attend(&self, step: usize, values: &mut [f64], error: Option<&Error>, wish: Option<Status>) {
        let (mut sums, step) = ([0.0; 3 + CARRIED], f64::from((step % 65521) as u16));
        sums[..3].copy_from_slice(&[
            f64::from(error.is_some() || wish.is_some()),
            step,
            step * step,
        ]);
        sums[3..][..values.len()].copy_from_slice(values);
        self.talk(|peers| peers.all_reduce(&mut sums, Reduction::Sum));
        values.copy_from_slice(&sums[3..][..values.len()]);
        if sums[0] > 0.0 && !self.has_failed() {
            self.hear(error, wish);
        }
        if (sums[1] as u128).pow(2) != sums[2] as u128 * self.peers.count as u128 {
            self.fail(Error::Communication(text!(
                "the ranks are out of step: each must make the same calls in the same order, and \
                 all_reduce must give them the same bits"
            )));
        }
    }

    /// The first rank that has failed is heard, and the first that wishes to stop. An abandoned pass
    /// gives way to any true failure.
    fn hear(&self, error: Option<&Error>, wish: Option<Status>) {
        let rank = self.peers.rank;
        let failed = error.map(|error| rank + MAX_RANKS * usize::from(error.is_abandonment()));
        let own = [failed, wish.map(|status| status.at(rank))];
        let mut first = own.map(|key| key.map_or(f64::INFINITY, |key| key as f64));
        self.talk(|peers| peers.all_reduce(&mut first, Reduction::Min));
        if first[1].is_finite() {
            let (rank, status) = Status::from_key(first[1] as usize);
            *lock(&self.peers.stopper) = Some(rank);
            self.watch.halt(*self.stop.get_or_init(|| status));
        }
        if first[0].is_finite() {
            self.fail(self.tell(first[0] as usize % MAX_RANKS, error));
        }
    }

    /// Gives every rank the error of one.
    pub(super) fn tell(&self, rank: usize, error: Option<&Error>) -> Error {
        let mut numbers = [0.0; 2 + TOLD];
        if let Some(error) = error.filter(|_| rank == self.peers.rank) {
            let (kind, bytes, text) = error.parts();
            (numbers[0], numbers[1]) = (kind as f64, bytes as f64);
            numbers[2..].iter_mut().zip(text.bytes()).for_each(|(out, byte)| *out = byte.into());
        }
        self.talk(|peers| peers.all_reduce(&mut numbers, Reduction::Sum));
        let text: Vec<u8> = numbers[2..].iter().map(|&x| x as u8).take_while(|&x| x != 0).collect();
        let text = String::from_utf8_lossy(&text).into();
        Error::Rank {
            rank,
            cause: Box::new(Error::from_parts(numbers[0] as usize, numbers[1] as u128, text)),
        }
    }
}
