//! Ranks as threads, with a communicator that records what each sends. A hang becomes a failure.

use kantor::{Communicator, Method, Options, Reduction, Solver};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(120);

/// What one rank handed to its communicator.
#[derive(Clone, Default)]
pub struct Record {
    pub reduced: Vec<Vec<f64>>,
    pub gathered: Vec<Vec<u8>>,
    pub sent: Vec<(usize, Vec<u8>)>,
}

pub struct Rank {
    pub rank: usize,
    pub ranks: usize,
    pub record: Arc<Mutex<Record>>,
    outboxes: Vec<Sender<Vec<u8>>>,
    inboxes: Vec<Receiver<Vec<u8>>>,
}

impl Rank {
    pub fn solver<M: Method>(self, method: M, options: Options) -> Solver<M> {
        let mut solver = Solver::new(method, options).unwrap();
        solver.set_communicator(Some(Box::new(self))).unwrap();
        solver
    }

    fn receive(&self, from: usize, len: usize) -> Result<Vec<u8>, String> {
        let bytes = self.inboxes[from].recv_timeout(PATIENCE).map_err(|cause| cause.to_string())?;
        assert_eq!(bytes.len(), len, "rank {} from {from}", self.rank);
        Ok(bytes)
    }

    fn everyones(&self, own: &[u8]) -> Result<Vec<Vec<u8>>, String> {
        for outbox in &self.outboxes {
            outbox.send(own.to_vec()).map_err(|cause| cause.to_string())?;
        }
        (0..self.ranks).map(|from| self.receive(from, own.len())).collect()
    }
}

pub fn reals(bytes: &[u8]) -> Vec<f64> {
    bytes.as_chunks().0.iter().map(|&word| f64::from_ne_bytes(word)).collect()
}

impl Communicator for Rank {
    fn rank(&self) -> usize {
        self.rank
    }

    fn ranks(&self) -> usize {
        self.ranks
    }

    fn all_reduce(&mut self, values: &mut [f64], reduction: Reduction) -> Result<(), String> {
        self.record.lock().unwrap().reduced.push(values.to_vec());
        let all =
            self.everyones(&values.iter().flat_map(|x| x.to_ne_bytes()).collect::<Vec<_>>())?;
        values.copy_from_slice(&reals(&all[0]));
        for other in &all[1..] {
            for (value, x) in values.iter_mut().zip(reals(other)) {
                *value = if reduction == Reduction::Sum { *value + x } else { value.min(x) };
            }
        }
        Ok(())
    }

    fn all_gather(&mut self, own: &[u8], all: &mut [u8]) -> Result<(), String> {
        self.record.lock().unwrap().gathered.push(own.to_vec());
        self.everyones(own).map(|parts| all.copy_from_slice(&parts.concat()))
    }

    fn send_receive(
        &mut self,
        to: usize,
        sent: &[u8],
        from: usize,
        received: &mut [u8],
    ) -> Result<(), String> {
        assert!(to != self.rank && from != self.rank);
        if !sent.is_empty() {
            self.record.lock().unwrap().sent.push((to, sent.to_vec()));
            self.outboxes[to].send(sent.to_vec()).map_err(|cause| cause.to_string())?;
        }
        if !received.is_empty() {
            received.copy_from_slice(&self.receive(from, received.len())?);
        }
        Ok(())
    }
}

/// What `work` returns on each rank.
pub fn on_ranks<R: Send>(ranks: usize, work: impl Fn(Rank) -> R + Sync) -> Vec<R> {
    let mut world: Vec<Rank> = (0..ranks)
        .map(|rank| Rank { rank, ranks, record: Arc::default(), outboxes: vec![], inboxes: vec![] })
        .collect();
    for (from, to) in (0..ranks).flat_map(|from| (0..ranks).map(move |to| (from, to))) {
        let (outbox, inbox) = channel();
        world[from].outboxes.push(outbox);
        world[to].inboxes.push(inbox);
    }
    std::thread::scope(|scope| {
        let threads: Vec<_> = world.into_iter().map(|rank| scope.spawn(|| work(rank))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}
