//! The words of a model of graphs, in format 1.

use super::atoms::Frame;
use super::learned::{Learned, Outline, TrainingStatistics};
use super::method::Space;
use super::options::{GraphModel, Kind};
use crate::runtime::{Allocator, Result};
use crate::solver::{Options, SavedModel, Solver, Storing, Words, Writer, refuse};

/// A model that has been read, and the options that came with it.
pub struct Loaded {
    model: Learned,
    pub method: GraphModel,
    pub options: Options,
}

impl Space {
    pub(crate) fn write(
        &self,
        method: &GraphModel,
        options: &Options,
        out: &mut Writer<'_>,
    ) -> Result<()> {
        self.check_model(method)?;
        let Outline { frame, count, clusters, learns_weights, statistics, .. } = self.model.outline;
        out.counts([count, frame.size, frame.d, clusters]);
        out.integers([self.model.adam.steps, method.batch_size as u64]);
        let flags = [
            learns_weights,
            statistics.is_signed,
            statistics.is_directed,
            options.normalize,
            method.complete,
        ];
        out.integers(flags.map(u64::from));
        out.reals(&[statistics.units[0], statistics.units[1], statistics.largest, statistics.len]);
        out.reals(&[method.alpha, method.epsilon, method.threshold].map(|x| x.unwrap_or(f64::NAN)));
        out.reals(&[method.sparsity, method.learning_rate, options.tolerance]);
        self.model.arrays().into_iter().for_each(|array| out.reals(array));
        Ok(())
    }
}

impl Loaded {
    /// Reads to the end. The options that were not saved are those of `method` and `options`.
    pub fn read(method: &GraphModel, options: &Options, words: &mut Words<'_>) -> Result<Self> {
        let (kind, [count, size, d, clusters]) = (method.kind, words.counts()?);
        let ([steps], [batch_size]) = (words.integers()?, words.counts()?);
        let [learns_weights, is_signed, is_directed, normalize, complete] =
            words.integers()?.map(|flag| flag != 0);
        let sizes @ [structure, features, largest, len] = words.reals()?;
        let [alpha, epsilon, threshold] = words.reals()?.map(|x| Some(x).filter(|x| !x.is_nan()));
        let [sparsity, learning_rate, tolerance] = words.reals()?;
        let statistics = TrainingStatistics {
            units: [structure, features],
            largest,
            len,
            is_signed,
            is_directed,
        };
        let outline =
            Outline { kind, frame: Frame { size, d }, count, clusters, learns_weights, statistics };
        let is_one = !kind.has_centres() && !kind.mixes_atoms();
        Words::require(
            size > 0
                && if is_one {
                    count == 1
                } else {
                    GraphModel::COUNT.check("atoms", count as f64).is_ok()
                }
                && (kind == Kind::Linear || !learns_weights)
                && (kind.is_dictionary() || clusters == 0)
                && (d == 0 || !kind.ignores_features())
                && steps < 1 << 62
                && sizes.iter().all(|unit| (1e-300..1e150).contains(unit))
                && outline.lengths().into_iter().fold(0, usize::saturating_add) == words.len(),
        )?;
        let mut model = Learned::default();
        model.reserve(&mut Allocator::allocating(), outline)?;
        model.adam.steps = steps;
        model.arrays_mut().into_iter().try_for_each(|array| words.array(array, array.len()))?;

        let has_weights = |atom: &[f64]| {
            let weights = outline.frame.split(atom)[2];
            weights.iter().all(|&weight| weight >= 0.0)
                && (weights.iter().sum::<f64>() - 1.0).abs() < 1e-6
        };
        let method = GraphModel {
            alpha,
            epsilon,
            threshold,
            sparsity,
            learning_rate,
            batch_size,
            complete,
            ..method.clone()
        };
        method
            .check_options()
            .and(Options::TOLERANCE.check("tolerance", tolerance))
            .or_else(refuse)?;
        if !model.atoms().all(has_weights) {
            return refuse("the weights of an atom do not total 1");
        }
        model.find_products(&method);
        let options = options.clone().normalize(normalize).tolerance(tolerance);
        Ok(Self { model, method, options })
    }

    /// The nodes of an atom.
    pub fn size(&self) -> usize {
        self.model.outline.frame.size
    }

    pub fn install(self, space: &mut Space) {
        space.model = self.model;
    }
}

impl SavedModel for GraphModel {}

impl Storing for GraphModel {
    const FORMAT: u64 = 1;

    fn name(&self) -> &'static str {
        self.kind.name()
    }

    fn write(solver: &Solver<Self>, out: &mut Writer<'_>) -> Result<()> {
        solver.workspace().write(solver.method(), solver.options(), out)
    }

    fn read(solver: &mut Solver<Self>, words: &mut Words<'_>) -> Result<()> {
        let loaded = Loaded::read(solver.method(), solver.options(), words)?;
        solver.set_options(loaded.options.clone())?;
        solver.set_method(loaded.method.clone())?;
        loaded.install(solver.workspace_mut());
        Ok(())
    }
}
