//! The kinds of `GraphModel`, and their options.

use crate::gromov::Gromov;
use crate::input::Matrix;
use crate::runtime::{Arc, Error, Limits, Result};
use crate::solver::Table;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    Barycenter,
    FusedBarycenter,
    Compression,
    KMeans,
    Graphon,
    Linear,
    Relaxed,
    Factorization,
    /// The barycenter of the views' kernels in `KernelFusion`.
    Fusion,
}

impl Kind {
    /// The method's name, which a saved model carries.
    pub fn name(self) -> &'static str {
        match self {
            Self::Barycenter => "gw_barycenter",
            Self::FusedBarycenter => "fgw_barycenter",
            Self::Compression => "compression",
            Self::KMeans => "graph_kmeans",
            Self::Graphon => "graphon",
            Self::Linear => "gdl",
            Self::Relaxed => "srgw_dictionary",
            Self::Factorization => "gw_factorization",
            Self::Fusion => "kernel_fusion",
        }
    }

    /// Whether it learns by mini-batches. The others average their graphs.
    pub fn ignores_features(self) -> bool {
        matches!(self, Self::Barycenter | Self::Graphon | Self::Fusion)
    }

    pub fn is_dictionary(self) -> bool {
        matches!(self, Self::Linear | Self::Relaxed | Self::Factorization)
    }

    pub fn is_barycenter(self) -> bool {
        matches!(self, Self::Barycenter | Self::FusedBarycenter)
    }

    /// Whether each graph goes to one of several atoms.
    pub fn has_centres(self) -> bool {
        matches!(self, Self::KMeans | Self::Graphon)
    }

    pub fn mixes_atoms(self) -> bool {
        matches!(self, Self::Linear | Self::Factorization)
    }

    pub fn is_semi_relaxed(self) -> bool {
        matches!(self, Self::Compression | Self::Relaxed)
    }
}

/// The part of a barycenter that stays as it was given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hold {
    /// Both parts are fitted.
    #[default]
    Nothing,
    /// `initial_structure`.
    Structure,
    /// `initial_features`.
    Features,
}

/// A model of graphs by a few small ones, its `Atoms`. A fit is a local optimum.
///
/// The atoms have `Options::support_size` nodes, with `Options::support_weights`. The weights of
/// each graph total 1.
#[derive(Clone, Debug, PartialEq)]
pub struct GraphModel {
    pub(crate) kind: Kind,
    pub(crate) alpha: Option<f64>,
    pub(crate) atoms: usize,
    pub(crate) clusters: usize,
    pub(crate) resample_weights: bool,
    pub(crate) initial_structure: Option<Arc<Table>>,
    pub(crate) initial_features: Option<Arc<Table>>,
    pub(crate) balanced: bool,
    pub(crate) hold: Hold,
    pub(crate) epsilon: Option<f64>,
    pub(crate) smoothing: Option<f64>,
    pub(crate) sparsity: f64,
    pub(crate) learn_weights: bool,
    pub(crate) epochs: Option<f64>,
    pub(crate) batch_size: usize,
    pub(crate) learning_rate: f64,
    pub(crate) complete: bool,
    pub(crate) threshold: Option<f64>,
}

impl Default for GraphModel {
    fn default() -> Self {
        Self::barycenter()
    }
}

impl GraphModel {
    pub(crate) const COUNT: Limits = Limits { min: 1.0, max: 1e6 };
    pub(crate) const COUNT_OR_NONE: Limits = Limits { min: 0.0, max: 1e6 };
    pub(crate) const LEARNING_RATE: Limits = Limits { min: 0.0, max: 100.0 };
    pub(crate) const THRESHOLD: Limits = Limits { min: -1e15, max: 1e15 };

    fn of(kind: Kind) -> Self {
        Self {
            kind,
            alpha: None,
            atoms: 4,
            clusters: 0,
            resample_weights: false,
            initial_structure: None,
            initial_features: None,
            balanced: false,
            hold: Hold::Nothing,
            epsilon: None,
            smoothing: None,
            sparsity: 0.0,
            learn_weights: false,
            epochs: None,
            batch_size: 16,
            learning_rate: 0.1,
            complete: false,
            threshold: None,
        }
    }

    /// The graph of least mean `Gromov` value to the given ones. Features are not read.
    pub fn barycenter() -> Self {
        Self::of(Kind::Barycenter)
    }

    /// `barycenter`, with features.
    pub fn fused_barycenter() -> Self {
        Self::of(Kind::FusedBarycenter)
    }

    /// A few nodes, with weights of their own, that stand for one graph.
    pub fn compression() -> Self {
        Self::of(Kind::Compression)
    }

    /// Barycenters, each of the graphs that are nearest to it. By default there are 2 `clusters`.
    pub fn kmeans() -> Self {
        Self::of(Kind::KMeans).clusters(2)
    }

    /// A step function that unaligned graphs were drawn from, or a mixture of `clusters` of them.
    pub fn graphon() -> Self {
        Self::of(Kind::Graphon).clusters(1)
    }

    /// Graph dictionary learning: each graph is a convex combination of the atoms.
    pub fn gdl() -> Self {
        Self::of(Kind::Linear)
    }

    /// One atom, of which each graph takes the nodes that it needs, by semi-relaxed `Gromov`.
    pub fn srgw_dictionary() -> Self {
        Self::of(Kind::Relaxed)
    }

    /// Each graph is a barycenter of the atoms.
    pub fn factorization() -> Self {
        Self::of(Kind::Factorization)
    }

    /// The weight of the structures. By default it is 0.5 if there are features, and else 1.
    #[must_use]
    pub fn alpha(self, alpha: f64) -> Self {
        Self { alpha: Some(alpha), ..self }
    }

    /// The atoms of `gdl` or `factorization`. The default is 4.
    #[must_use]
    pub fn atoms(self, atoms: usize) -> Self {
        Self { atoms, ..self }
    }

    /// The centres of `kmeans` or `graphon`. In a dictionary, the k-means clusters of the
    /// embeddings, of which there are none by default.
    #[must_use]
    pub fn clusters(self, clusters: usize) -> Self {
        Self { clusters, ..self }
    }

    /// Gives a barycenter the mean of the graphs' sorted and resampled weights. Off by default.
    #[must_use]
    pub fn resample_weights(self, resample_weights: bool) -> Self {
        Self { resample_weights, ..self }
    }

    /// Copies the structures that a fit begins from, one below the other.
    pub fn initial_structure<'a>(self, structure: impl Into<Matrix<'a>>) -> Result<Self> {
        Ok(Self {
            initial_structure: Some(Table::copy("initial_structure", structure.into())?),
            ..self
        })
    }

    /// Copies the features that a fit begins from, likewise.
    pub fn initial_features<'a>(self, features: impl Into<Matrix<'a>>) -> Result<Self> {
        Ok(Self {
            initial_features: Some(Table::copy("initial_features", features.into())?),
            ..self
        })
    }

    /// Keeps a part of a barycenter as it was given.
    #[must_use]
    pub fn hold(self, hold: Hold) -> Self {
        Self { hold, ..self }
    }

    /// The entropic regularisation of a graphon's plans. The default is twice the mean square
    /// entry, over the mean number of nodes.
    #[must_use]
    pub fn epsilon(self, epsilon: f64) -> Self {
        Self { epsilon: Some(epsilon), ..self }
    }

    /// Weighs the squared Laplacian of a graphon against its misfit. By default it is chosen by
    /// cross-validation, up to 1.
    #[must_use]
    pub fn smoothing(self, smoothing: f64) -> Self {
        Self { smoothing: Some(smoothing), ..self }
    }

    /// In `gdl`, subtracts this times the squared norm of an embedding. In `srgw_dictionary`, as
    /// `Gromov::sparsity`. The default is 0.
    #[must_use]
    pub fn sparsity(self, sparsity: f64) -> Self {
        Self { sparsity, ..self }
    }

    /// In `gdl`, also learns atoms of node weights, which a graph mixes by shares of their own.
    #[must_use]
    pub fn learn_weights(self, learn_weights: bool) -> Self {
        Self { learn_weights, ..self }
    }

    /// The passes of a dictionary's fit over the graphs, which may be a fraction. By default it
    /// makes 5, or as many as take 200 steps if that is more.
    #[must_use]
    pub fn epochs(self, epochs: f64) -> Self {
        Self { epochs: Some(epochs), ..self }
    }

    /// The graphs of one step of a dictionary. The default is 16.
    #[must_use]
    pub fn batch_size(self, batch_size: usize) -> Self {
        Self { batch_size, ..self }
    }

    /// The length of Adam's steps, over the size of the graphs' entries. The default is 0.1.
    #[must_use]
    pub fn learning_rate(self, learning_rate: f64) -> Self {
        Self { learning_rate, ..self }
    }

    /// In `srgw_dictionary`, a transform takes NaN entries as unknown, and fills them in.
    #[must_use]
    pub fn complete(self, complete: bool) -> Self {
        Self { complete, ..self }
    }

    /// An entry of a structure that is filled in becomes 1 if it is above this, and else 0.
    #[must_use]
    pub fn threshold(self, threshold: f64) -> Self {
        Self { threshold: Some(threshold), ..self }
    }

    /// Gives each graphon of a mixture an equal share of the graphs. Off by default.
    #[must_use]
    pub fn balanced(self, balanced: bool) -> Self {
        Self { balanced, ..self }
    }

    pub(super) fn atom_count(&self) -> usize {
        match self.kind {
            kind if kind.has_centres() => self.clusters,
            kind if kind.mixes_atoms() => self.atoms,
            _ => 1,
        }
    }

    pub(super) fn ignores_features(&self) -> bool {
        self.kind.ignores_features() || self.alpha == Some(1.0)
    }

    pub(crate) fn fusion(balanced: bool) -> Self {
        Self::of(Kind::Fusion).balanced(balanced)
    }

    /// Whether it is a fusion whose clusters may have any sizes.
    pub(super) fn frees_clusters(&self) -> bool {
        self.kind == Kind::Fusion && !self.balanced
    }

    pub(super) fn check_options(&self) -> Result<()> {
        let (kind, usual) = (self.kind, Self::of(self.kind));
        Gromov::ALPHA.check("alpha", self.alpha.unwrap_or(1.0))?;
        Gromov::SPARSITY.check("sparsity", self.sparsity)?;
        Gromov::SPARSITY.check("smoothing", self.smoothing.unwrap_or(0.0))?;
        Limits::POSITIVE.check("epsilon", self.epsilon.unwrap_or(1.0))?;
        Self::COUNT.check("atoms", self.atoms as f64)?;
        Self::COUNT.check("batch_size", self.batch_size as f64)?;
        let clusters = if kind.has_centres() { Self::COUNT } else { Self::COUNT_OR_NONE };
        clusters.check("clusters", self.clusters as f64)?;
        Self::COUNT_OR_NONE.check("epochs", self.epochs.unwrap_or(0.0))?;
        Self::LEARNING_RATE.check("learning_rate", self.learning_rate)?;
        Self::THRESHOLD.check("threshold", self.threshold.unwrap_or(0.0))?;
        let uses = [
            ("alpha", self.alpha.is_some(), !kind.ignores_features()),
            ("balanced", self.balanced, matches!(kind, Kind::Graphon | Kind::Fusion)),
            ("atoms", self.atoms != usual.atoms, kind.mixes_atoms()),
            ("clusters", self.clusters > 0, kind.has_centres() || kind.is_dictionary()),
            ("resample_weights", self.resample_weights, kind.is_barycenter()),
            ("hold", self.hold != Hold::Nothing, kind == Kind::FusedBarycenter),
            ("epsilon", self.epsilon.is_some(), kind == Kind::Graphon),
            ("smoothing", self.smoothing.is_some(), kind == Kind::Graphon),
            ("sparsity", self.sparsity > 0.0, matches!(kind, Kind::Linear | Kind::Relaxed)),
            ("learn_weights", self.learn_weights, kind == Kind::Linear),
            ("epochs", self.epochs.is_some(), kind.is_dictionary()),
            ("batch_size", self.batch_size != usual.batch_size, kind.is_dictionary()),
            ("learning_rate", self.learning_rate != usual.learning_rate, kind.is_dictionary()),
            ("complete", self.complete, kind == Kind::Relaxed),
            ("threshold", self.threshold.is_some(), kind == Kind::Relaxed),
        ];
        match uses.iter().find(|(_, is_set, applies)| *is_set && !applies) {
            Some((name, ..)) => Err(Error::Option(text!(
                "option {name} is set, but {} has no use for it",
                kind.name()
            ))),
            None => Ok(()),
        }
    }
}
