//! What a solver needs of a message-passing library.

/// How `Communicator::all_reduce` combines the ranks' values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    /// Their sum.
    Sum,
    /// The least of them.
    Min,
}

/// Joins the solvers of several processes, the ranks. It is called on the calling thread only, and
/// each call blocks until its buffers may be used again. An error ends the solve on this rank.
pub trait Communicator: Send {
    /// This process, counted from 0.
    fn rank(&self) -> usize;

    /// The number of processes.
    fn ranks(&self) -> usize;

    /// Combines `values` over the ranks, entry by entry. Every rank must get the same bits.
    fn all_reduce(&mut self, values: &mut [f64], reduction: Reduction) -> Result<(), String>;

    /// Fills `all` with the bytes of each rank in turn. They are equally many on every rank.
    fn all_gather(&mut self, own: &[u8], all: &mut [u8]) -> Result<(), String>;

    /// Sends to one rank while it receives from one, neither of which is this. An empty buffer
    /// stands for no message.
    fn send_receive(
        &mut self,
        to: usize,
        sent: &[u8],
        from: usize,
        received: &mut [u8],
    ) -> Result<(), String>;
}
