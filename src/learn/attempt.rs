//! A model on its way, with what it found for each graph. It replaces the solver's only if the call succeeds.

use super::lanes::{Batch, Context, Lane, Lanes, Record};
use super::learned::Learned;
use super::options::{GraphModel, Kind};
use crate::gromov::Begin;
use crate::runtime::{Allocator, Result, Status, Team, grow};
use crate::simd;
use crate::solver::Gathering;

/// A history of this length needs no allocation.
const HISTORY: usize = 1024;

#[derive(Default)]
pub struct Attempt {
    pub model: Learned,
    /// Those past the count of the call are stale.
    pub records: Vec<Record>,
    pub history: Vec<f64>,
    pub value: f64,
    pub iterations: u64,
    pub status: Status,
}

/// A call, as the loops of a fit receive it.
pub struct Job<'a, 'm> {
    pub method: &'a GraphModel,
    pub call: &'a Gathering<'a, 'm>,
    pub lanes: &'a mut Lanes,
    /// Every graph, in order, and their shares of the objective.
    pub all: Batch<'a, 'm>,
    pub shares: &'a [f64],
}

impl Attempt {
    pub fn begin(&mut self, count: usize) -> Result<()> {
        (self.value, self.iterations, self.status) = (f64::NAN, 0, Status::Solved);
        self.history.clear();
        grow(&mut self.history, HISTORY)?;
        Allocator::allocating().reserve_many(&mut self.records, count, |_, _, record| {
            record.loss = f64::NAN;
            Ok(())
        })
    }

    /// NaN if a graph was left out.
    pub fn mean_loss(&self, shares: &[f64]) -> f64 {
        self.records.iter().zip(shares).map(|(record, share)| share * record.loss).sum()
    }
}

impl Lane {
    /// Finds the member's plans and embedding anew, and returns its loss.
    pub fn embed(
        &mut self,
        context: Context<'_>,
        record: &mut Record,
        team: Team<'_>,
    ) -> Result<f64> {
        match context.method.kind {
            Kind::Linear => self.unmix(context, record, team),
            Kind::Factorization => self.factorize(context, record, team),
            Kind::Relaxed => {
                let loss = if context.demands.allows_unknown {
                    self.complete(context, record, team)?
                } else {
                    self.couple(
                        context,
                        &context.model.atoms,
                        (Begin::Afresh, &mut record.plans),
                        team,
                    )?
                };
                record.code.fill(0.0);
                record
                    .plans
                    .chunks(context.frame().size)
                    .for_each(|row| simd::active().add_scaled(1.0, row, &mut record.code));
                Ok(loss)
            }
            _ => self.compare(context, record, Begin::Afresh, team),
        }
    }
}
