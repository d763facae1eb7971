//! The exchanges among ranks. Without a communicator there is one rank, and they cost nothing.
//!
//! Every rank makes the same ones in the same order, on the calling thread. Once the call has
//! failed they leave their arguments alone, so nothing may be sized by them before `agreed`.

use super::link::{CARRIED, Link};
use super::{Error, Reduction, Result, Status, lock};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use std::fmt;
use std::ops::Range;

#[derive(Clone, Copy, Default)]
pub struct Ranks<'a>(pub(super) Option<&'a Link<'a>>);

impl Ranks<'_> {
    #[inline]
    pub fn exist(self) -> bool {
        self.0.is_some()
    }

    pub fn only_if(self, condition: bool) -> Self {
        Self(self.0.filter(|_| condition))
    }

    pub fn own(self) -> usize {
        self.0.map_or(0, |link| link.peers.rank)
    }

    pub fn count(self) -> usize {
        self.0.map_or(1, |link| link.peers.count)
    }

    /// This rank's part of `len` items that are cut evenly.
    pub fn slice(self, len: usize) -> Range<usize> {
        self.own() * len / self.count()..(self.own() + 1) * len / self.count()
    }

    /// Every other rank once as the one to send to, beside the one whose message comes then.
    pub fn turns(self) -> impl Iterator<Item = [usize; 2]> {
        let (own, count) = (self.own(), self.count());
        (1..count).map(move |shift| [(own + shift) % count, (own + count - shift) % count])
    }

    /// Fails if any rank has.
    pub fn agreed(self) -> Result<()> {
        self.totals([]);
        self.0.map_or(Ok(()), Link::health)
    }

    #[inline]
    pub fn totals<const K: usize>(self, mut values: [f64; K]) -> [f64; K] {
        const { assert!(K <= CARRIED) };
        if let Some(link) = self.0 {
            link.meet(1 + K, &mut values);
        }
        values
    }

    #[inline]
    pub fn total(self, value: f64) -> f64 {
        self.totals([value])[0]
    }

    #[inline]
    pub fn any(self, condition: bool) -> bool {
        self.total(condition.into()) > 0.0
    }

    pub fn least(self, value: f64) -> f64 {
        let mut values = [value];
        self.min(&mut values);
        values[0]
    }

    pub fn most(self, value: f64) -> f64 {
        -self.least(-value)
    }

    #[inline]
    pub fn sum(self, values: &mut [f64]) {
        self.reduce(values, Reduction::Sum);
    }

    #[inline]
    pub fn min(self, values: &mut [f64]) {
        self.reduce(values, Reduction::Min);
    }

    #[inline]
    fn reduce(self, values: &mut [f64], reduction: Reduction) {
        if let Some(link) = self.0.filter(|_| !values.is_empty()) {
            link.meet(8 * values.len() + reduction as usize, &mut []);
            link.talk(|peers| peers.all_reduce(values, reduction));
        }
    }

    pub fn gather<T: Pod>(self, own: T, all: &mut [T]) -> Result<()> {
        let Some(link) = self.0 else {
            all[0] = own;
            return Ok(());
        };
        link.meet(8 * size_of::<T>() + 2, &mut []);
        link.talk(|peers| peers.all_gather(cast_slice(&[own]), cast_slice_mut(all)));
        link.health()
    }

    fn with_gathered<R>(self, own: u64, read: impl FnOnce(&[u64]) -> R) -> R {
        let Some(link) = self.0 else { return read(&[own]) };
        let all = &mut **lock(&link.peers.words);
        if self.gather(own, all).is_err() {
            all.fill(own);
        }
        read(all)
    }

    /// The running total of `value` before this rank, after it, and after the last.
    pub fn running(self, value: f64) -> [f64; 3] {
        self.with_gathered(value.to_bits(), |all| {
            [self.own(), self.own() + 1, all.len()]
                .map(|end| all[..end].iter().fold(0.0, |total, &bits| total + f64::from_bits(bits)))
        })
    }

    /// Fails with the error of the first rank whose `digest` is not that of rank 0.
    pub fn same(self, digest: u64, error: impl FnOnce() -> Error) -> Result<()> {
        if self.with_gathered(digest, |all| all[0] == digest) {
            self.agreed()
        } else {
            Err(error())
        }
    }

    /// It holds no meeting, so nothing may fail between the last one and this.
    pub fn swap<T: Pod>(self, [to, from]: [usize; 2], sent: &[T], received: &mut [T]) {
        if let Some(link) = self.0.filter(|_| sent.len() + received.len() > 0) {
            link.talk(|peers| {
                peers.send_receive(to, cast_slice(sent), from, cast_slice_mut(received))
            });
        }
    }

    /// Of the ranks' errors, the one with the least position.
    pub fn first_error(self, own: Option<(usize, Error)>) -> Option<(usize, Error)> {
        let Some(link) = self.0 else { return own };
        let at = own.as_ref().map_or(f64::INFINITY, |(at, _)| *at as f64);
        let first = Some(self.least(at)).filter(|first| first.is_finite())?;
        let rank = self.least(if at == first { self.own() as f64 } else { f64::INFINITY });
        Some((first as usize, link.tell(rank as usize, own.as_ref().map(|(_, error)| error))))
    }

    /// Of the ranks' early stops, the one with the least position.
    pub fn first_stop(self, own: Option<(usize, Status)>) -> Option<(usize, Status)> {
        let first = self.least(own.map_or(f64::INFINITY, |(at, status)| status.at(at) as f64));
        first.is_finite().then(|| Status::from_key(first as usize))
    }
}

impl fmt::Debug for Ranks<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rank {} of {}", self.own(), self.count())
    }
}
