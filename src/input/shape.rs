//! The sizes of a problem.

use super::matrix::{Grid, Kind, Matrix};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Form {
    #[default]
    Dense,
    Sparse {
        nonzeros: usize,
    },
    Factored {
        rank: usize,
    },
    /// Dense, from the distances among points.
    Points {
        d: usize,
    },
}

/// What a pair of grids takes, or either of them with itself.
#[derive(Clone, Copy, PartialEq)]
pub struct GridSize {
    pub axes: usize,
    pub entries: usize,
    pub tensor: usize,
}

impl GridSize {
    /// Absent unless going by axes takes far less than going by pairs.
    pub fn of(grids: [Grid<'_>; 2]) -> Option<Self> {
        let axes = grids[0].counts.len();
        let longer = (0..axes).map(|k| grids[0].counts.get(k).max(grids[1].counts.get(k)) as usize);
        let entries =
            longer.clone().fold(0, |sum, len| len.saturating_mul(len).saturating_add(sum));
        let tensor = longer.fold(1, usize::saturating_mul);
        let points = grids[0].len() + grids[1].len();
        let is_lean = tensor <= 8 * points && entries <= 32 * points;
        (axes > 1 && is_lean).then_some(Self { axes, entries, tensor })
    }

    pub fn dense(n: usize, m: usize) -> Self {
        Self { axes: 1, entries: n.saturating_mul(m), tensor: n.max(m) }
    }
}

/// What the ranks know of each other's sizes.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct RankSizes {
    pub ranks: usize,
    pub whole: [usize; 2],
    pub largest: [usize; 2],
    /// Whether the target is distributed too.
    pub is_ring: bool,
}

/// All that the size of a workspace depends on.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Shape {
    pub n: usize,
    pub m: usize,
    /// Zero when the cost is given.
    pub d: usize,
    pub nonzeros: Option<usize>,
    /// Of the two structures, in the methods that take them.
    pub forms: [Form; 2],
    /// Present if both measures are grids.
    pub grid: Option<GridSize>,
    /// Whether the last row and column are not the caller's, but hold the mass that stays behind.
    pub is_padded: bool,
    /// Whether any mass may stay behind, at its price.
    pub is_priced: bool,
    /// Whether a sparse cost is the library's own, and needs no copy.
    pub is_packed: bool,
    /// Whether the cost is a callback, and the rank of one that is factored.
    pub is_callback: bool,
    pub rank: Option<usize>,
    /// Present if the source is distributed over ranks. The other sizes are then this rank's.
    pub distributed: Option<RankSizes>,
}

impl Shape {
    pub fn of_points(n: usize, m: usize, d: usize) -> Self {
        Self { n, m, d, ..Self::default() }
    }

    pub fn with_cost(self, cost: Matrix<'_>) -> Self {
        let is_callback = matches!(cost.0, Kind::Blocks { .. });
        Self { nonzeros: cost.nonzeros(), rank: cost.rank(), is_callback, ..self }
    }

    pub fn padded(self) -> Self {
        let nonzeros = self
            .nonzeros
            .map(|count| count.saturating_add(self.n + self.m + usize::from(self.is_priced)));
        Self { n: self.n + 1, m: self.m + 1, nonzeros, is_padded: true, ..self }
    }

    /// The caller's shape.
    pub fn unpadded(self) -> Self {
        if !self.is_padded {
            return self;
        }
        let (n, m) = (self.n - 1, self.m - 1);
        Self {
            n,
            m,
            nonzeros: self.nonzeros.map(|count| count - n - m - usize::from(self.is_priced)),
            is_padded: false,
            ..self
        }
    }

    /// The problem of all ranks together.
    pub fn whole(self) -> Self {
        self.distributed.map_or(self, |RankSizes { whole: [n, m], .. }| Self {
            n,
            m,
            distributed: None,
            ..self
        })
    }

    pub fn is_ring(&self) -> bool {
        self.distributed.is_some_and(|distributed| distributed.is_ring)
    }

    pub fn counts(&self) -> [usize; 2] {
        [self.n, self.m]
    }

    /// The entries of the cost.
    pub fn entries(&self) -> usize {
        self.nonzeros.unwrap_or(self.n.saturating_mul(self.m))
    }
}
