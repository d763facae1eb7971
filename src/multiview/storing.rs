//! The words of a `ViewModel`, in format 2.

use super::ViewModel;
use super::method::Learned;
use crate::runtime::{Allocator, Result};
use crate::solver::{Options, SavedModel, Solver, Storing, Words, Writer, refuse};

impl SavedModel for ViewModel {}

impl Storing for ViewModel {
    const FORMAT: u64 = 2;

    fn name(&self) -> &'static str {
        match (self.is_hierarchical, self.references) {
            (true, _) => "hierarchical",
            (false, 0) => "sliced_cca",
            (false, _) => "sliced_gcca",
        }
    }

    fn write(solver: &Solver<Self>, out: &mut Writer<'_>) -> Result<()> {
        let (model, method, options) =
            (solver.workspace().model()?, solver.method(), solver.options());
        let Learned { views, references, components, .. } = *model;
        out.counts([views, references, components, options.projections]);
        out.integers([options.seed, method.max_sliced.into(), method.balanced.into()]);
        out.reals(&[model.epsilon.unwrap_or(f64::NAN)]);
        for (s, piece) in model.pieces[..views + references].iter().enumerate() {
            out.counts([piece.matrix.len() / components]);
            out.reals(&piece.matrix);
            if s < views {
                out.reals(&piece.mean);
                out.reals(&piece.offset);
            }
        }
        Ok(())
    }

    fn read(solver: &mut Solver<Self>, words: &mut Words<'_>) -> Result<()> {
        let [views, references, components, projections] = words.counts()?;
        let ([seed, max_sliced, balanced], [epsilon]) = (words.integers()?, words.reals()?);
        let own = solver.method();
        let (max_sliced, balanced) = (max_sliced != 0, balanced != 0);
        let method = ViewModel { components, references, max_sliced, balanced, ..own.clone() };
        method
            .check_options()
            .and(Options::PROJECTIONS.check("projections", projections as f64))
            .or_else(refuse)?;
        Words::require(
            (2.max(references)..words.len()).contains(&views)
                && match own.is_hierarchical {
                    true => (1e-300..=1e300).contains(&epsilon),
                    false => epsilon.is_nan() && references == own.references,
                },
        )?;
        let epsilon = own.is_hierarchical.then_some(epsilon);
        let mut model = Learned { pieces: Vec::new(), views, references, components, epsilon };
        let mut support = None;
        Allocator::allocating().reserve_many(
            &mut model.pieces,
            views + references,
            |_, s, piece| {
                let [len] = words.counts()?;
                Words::require(len > 0 && (s < views || *support.get_or_insert(len) == len))?;
                words.array(&mut piece.matrix, len.saturating_mul(components))?;
                if s < views {
                    words.array(&mut piece.mean, len)?;
                    words.array(&mut piece.offset, components)?;
                }
                Ok(())
            },
        )?;
        words.end()?;
        solver.set_options(solver.options().clone().projections(projections).seed(seed))?;
        solver.set_method(method)?;
        solver.workspace_mut().models[0] = model;
        Ok(())
    }
}
