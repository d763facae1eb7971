//! Completion of a partly observed graph by the srGW dictionary (Vincent-Cuaz et al.).
//!
//! For a given plan the best unknown entries are those of the atom, laid on the graph, so the two alternate.

use super::atoms::Frame;
use super::lanes::{Context, Lane, Record};
use crate::gromov::Begin;
use crate::runtime::{Result, Team};
use crate::solver::named;

const ROUNDS: usize = 50;

impl Lane {
    pub fn complete(
        &mut self,
        context: Context<'_>,
        record: &mut Record,
        team: Team<'_>,
    ) -> Result<f64> {
        let (frame, own, atom) =
            (context.frame(), Frame { size: record.len, ..context.frame() }, &context.model.atoms);
        let [structure, features, _] = own.split_mut(&mut record.completed);
        structure.copy_from_slice(&self.member.structure.values);
        features.copy_from_slice(&self.member.features);
        self.guess(own, &record.completed);
        let mut loss = f64::INFINITY;
        for round in 0..ROUNDS {
            self.fill_unknown(own, &record.completed)?;
            let begin = if round == 0 {
                Begin::Guessed(own.split(&record.completed)[1])
            } else {
                Begin::FromPlan
            };
            let last = std::mem::replace(
                &mut loss,
                self.couple(context, atom, (begin, &mut record.plans), team)?,
            );
            if (round > 0 && context.is_settled(last - loss, loss))
                || round + 1 == ROUNDS
                || team.poll().is_some()
            {
                break;
            }
            self.member.push(&record.plans, frame, atom, team, &mut self.pushed)?;
        }
        let ([structure, features, _], member) =
            (own.split_mut(&mut record.completed), &self.member);
        let round =
            |x: f64| context.method.threshold.map_or(x, |threshold| f64::from(x > threshold));
        structure
            .iter_mut()
            .zip(&*member.structure.values)
            .filter(|(x, _)| x.is_nan())
            .for_each(|(x, &found)| *x = round(found));
        features.copy_from_slice(&member.features);
        Ok(loss)
    }

    /// Takes the entries that are NaN in `given` from `pushed`.
    fn fill_unknown(&mut self, own: Frame, given: &[f64]) -> Result<()> {
        let entries = self.member.structure.values.iter_mut().chain(&mut *self.member.features);
        for ((out, &given), &guess) in entries.zip(given).zip(&self.pushed[..own.len()]) {
            *out = if given.is_nan() { guess } else { given };
        }
        named(self.member.number, |name| self.member.inspect(name))
    }

    /// Writes into `pushed` the mean of what is known in the row and column of each entry, or else overall.
    fn guess(&mut self, own: Frame, given: &[f64]) {
        let (Frame { size, d }, [structure, features, _]) = (own, own.split(given));
        let add = |(sum, count): (f64, f64), x: &f64| {
            if x.is_finite() { (sum + x, count + 1.0) } else { (sum, count) }
        };
        let mean = |(sum, count): (f64, f64), otherwise: f64| {
            if count > 0.0 { sum / count } else { otherwise }
        };
        let (guesses, tallies) = self.pushed.split_at_mut(own.len());
        let tallies = tallies.as_chunks_mut::<2>().0;
        let tally = |values: &mut dyn Iterator<Item = &f64>| values.fold((0.0, 0.0), add);
        for i in 0..size {
            let others = || (0..size).filter(move |&k| k != i);
            let (row, column) = (
                others().map(|k| &structure[i * size + k]),
                others().map(|k| &structure[k * size + i]),
            );
            tallies[i] = tally(&mut row.chain(column)).into();
        }
        let overall = mean(
            tallies[..size].iter().fold((0.0, 0.0), |all, own| (all.0 + own[0], all.1 + own[1])),
            0.0,
        );
        let diagonal = mean(tally(&mut structure.iter().step_by(size + 1)), 0.0);
        let [guessed_structure, guessed_features, _] = own.split_mut(guesses);
        for (at, guess) in guessed_structure.iter_mut().enumerate() {
            let [row, column] = [tallies[at / size], tallies[at % size]];
            *guess = if at / size == at % size {
                diagonal
            } else {
                mean((row[0] + column[0], row[1] + column[1]), overall)
            };
        }
        for c in 0..d {
            let guess = mean(tally(&mut features[c..].iter().step_by(d)), 0.0);
            guessed_features[c..].iter_mut().step_by(d).for_each(|x| *x = guess);
        }
    }
}
