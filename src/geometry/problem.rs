//! A checked linear transport problem, and passes over its cost.

use super::bands::{BandSpace, TILE_ROWS};
use super::cost::{Cost, MAX_COST, Survey};
use super::points::Clouds;
use super::{Bands, Combine, Ground, Row, Scratch};
use crate::input::{Inputs, Kind, Marginals, Padding, Pattern, Shape, SparseRows, Weights};
use crate::numeric::view;
use crate::runtime::{Allocator, Buffer, Error, Part, Ranks, Result, Team};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// From this many columns, a cost is quicker to read than to compute in each pass.
pub const WIDE: usize = 16;

/// The memory that a `Problem` lives in.
#[derive(Default)]
pub struct ProblemSpace {
    pub weights: Weights,
    sparse: SparseRows,
    pub clouds: Clouds,
    bands: BandSpace,
    kept: Buffer<f64>,
}

impl ProblemSpace {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        ground: Ground,
        threads: usize,
    ) -> Result<()> {
        self.weights.reserve(allocator, shape)?;
        if let (Some(nonzeros), false) = (shape.nonzeros, shape.is_packed) {
            self.sparse.reserve(allocator, shape.n, nonzeros)?;
        }
        self.clouds.reserve(allocator, shape.unpadded(), ground)?;
        self.bands.reserve(allocator, shape, threads)
    }

    /// Makes room for `Problem::keep_cost`, in at most these bytes. A reserve beyond them still takes
    /// them all, so that smaller problems fit.
    pub fn reserve_kept(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        bytes: f64,
    ) -> Result<()> {
        let (entries, most) = (shape.unpadded().entries(), (bytes / 8.0) as usize);
        let is_kept = shape.d > 0
            && shape.distributed.is_none()
            && (entries <= most || allocator.is_reserving);
        allocator.reserve(&mut self.kept, if is_kept { entries.min(most) } else { 0 })
    }

    /// The points of the last problem, unless its cost was given.
    pub fn clouds(&self) -> Option<&Clouds> {
        (self.clouds.d > 0).then_some(&self.clouds)
    }

    /// Checks and packs the inputs. The cost's entries are checked by the first pass over them.
    pub fn load<'a>(
        &'a mut self,
        inputs: &Inputs<'a>,
        shape: Shape,
        normalize: bool,
    ) -> Result<Problem<'a>> {
        self.load_with(inputs, shape, normalize, Marginals::FIXED)
    }

    pub fn load_with<'a>(
        &'a mut self,
        inputs: &Inputs<'a>,
        shape: Shape,
        normalize: bool,
        marginals: Marginals,
    ) -> Result<Problem<'a>> {
        self.weights.load(inputs, normalize, (marginals, shape.is_padded))?;
        let cost =
            load_cost(inputs, (&mut self.clouds, &mut self.sparse), padding_of(&self.weights))?;
        let parts = inputs.sides().map(|side| side.part);
        let kept = &mut self.kept;
        Ok(Problem { parts, kept, ..Problem::new(&self.weights, cost, shape, &mut self.bands) })
    }

    /// The cost alone.
    pub fn load_cost<'a>(&'a mut self, inputs: &Inputs<'a>) -> Result<Cost<'a>> {
        load_cost(inputs, (&mut self.clouds, &mut self.sparse), Padding::Free)
    }

    /// The problem of `weights` and `clouds` as they stand. No cost is larger than `bound`.
    pub fn as_assigned(&mut self, shape: Shape, bound: f64) -> Problem<'_> {
        let survey = Some(Survey { has_forbidden: shape.is_padded, bound });
        Problem {
            survey,
            ..Problem::new(&self.weights, Cost::Points(&self.clouds), shape, &mut self.bands)
        }
    }
}

fn padding_of(weights: &Weights) -> Padding<'_> {
    if weights.is_priced {
        Padding::Priced(weights.prices.each_ref().map(|own| &**own))
    } else {
        Padding::Free
    }
}

fn load_cost<'a>(
    inputs: &Inputs<'a>,
    (clouds, sparse): (&'a mut Clouds, &'a mut SparseRows),
    padding: Padding<'_>,
) -> Result<Cost<'a>> {
    let Some(cost) = inputs.cost else { return clouds.load(inputs).map(|()| Cost::Points(clouds)) };
    match cost.0 {
        Kind::F64(dense) => Ok(Cost::F64(dense)),
        Kind::F32(dense) => Ok(Cost::F32(dense)),
        Kind::Sparse(input) => {
            sparse.load_padded(&input, &"cost", padding).map(|()| Cost::Sparse(sparse))
        }
        Kind::Packed(rows, _) => Ok(Cost::Sparse(rows)),
        Kind::Blocks { blocks, thread_safe, .. } => Ok(Cost::Blocks { blocks, thread_safe }),
        _ => Err(cost.wrong_kind("cost", "dense, sparse or a callback")),
    }
}

pub struct Problem<'a> {
    pub a: &'a [f64],
    pub b: &'a [f64],
    /// The total of `a`, and of `b`.
    pub mass: f64,
    /// Of the caller's weights.
    pub totals: [f64; 2],
    pub shape: Shape,
    pub bands: Bands,
    pub cost: Cost<'a>,
    pub parts: [Part<'a>; 2],
    pub padding: Padding<'a>,
    survey: Option<Survey>,
    space: &'a mut BandSpace,
    kept: &'a mut [f64],
}

impl<'a> Problem<'a> {
    fn new(weights: &'a Weights, cost: Cost<'a>, shape: Shape, space: &'a mut BandSpace) -> Self {
        let (Weights { a, b, mass, totals, .. }, bands) = (weights, Bands::new(shape));
        let (mass, totals, parts) = (*mass, *totals, Default::default());
        Self {
            a,
            b,
            mass,
            totals,
            shape,
            bands,
            cost,
            parts,
            padding: padding_of(weights),
            survey: None,
            space,
            kept: &mut [],
        }
    }

    /// Those that the rows are distributed over, and the columns.
    #[inline]
    pub fn ranks(&self) -> [Ranks<'a>; 2] {
        self.parts.map(|part| part.ranks)
    }

    fn layout(&self) -> (Bands, usize, Ranks<'a>) {
        (self.bands, self.shape.m, self.parts[0].ranks)
    }

    pub fn pattern(&self) -> Option<&'a Pattern> {
        self.cost.pattern()
    }

    /// Where each row begins among the cost's entries.
    pub fn row_start(&self) -> impl Fn(usize) -> usize + Copy + Send + Sync + use<'a> {
        let (pattern, m) = (self.pattern(), self.shape.m);
        move |i| pattern.map_or(i * m, |pattern| pattern.start(i))
    }

    pub fn clouds(&self) -> Option<&'a Clouds> {
        match self.cost {
            Cost::Points(clouds) => Some(clouds),
            _ => None,
        }
    }

    pub fn entry(&self, i: usize, j: usize) -> Result<f64> {
        let Shape { n, m, .. } = self.shape.unpadded();
        if i < n && j < m {
            self.cost.entry(i, j)
        } else {
            Ok(self.padding.cost([(i < n).then_some(i), (j < m).then_some(j)]))
        }
    }

    /// The points, if the cost is a sum over their coordinates and no entry needs checking.
    pub fn safe_clouds(&mut self) -> Option<&'a Clouds> {
        let clouds = self.clouds().filter(|clouds| clouds.ground.is_separable())?;
        if self.survey.is_none() {
            let bound = clouds.separable_bound();
            self.survey = (bound <= MAX_COST).then_some(Survey { has_forbidden: false, bound });
        }
        self.survey.map(|_| clouds)
    }

    /// Spares the first pass its checks: every entry is known to lie within `bound`.
    pub fn vouch(&mut self, bound: f64) {
        self.survey = Some(Survey { has_forbidden: false, bound });
    }

    /// Computes the cost of points once, for every later pass, if room was made for it. One that
    /// overflows is left to a pass, which blames the points.
    pub fn keep_cost(&mut self, team: Team<'_>) -> Result<()> {
        let kept = std::mem::take(&mut self.kept);
        let fits = !kept.is_empty() && kept.len() == self.shape.unpadded().entries();
        let Some(clouds) = self.clouds().filter(|_| fits) else { return Ok(()) };
        let [n, m] = clouds.counts();
        clouds.fill_all(team, kept, m)?;
        let bound = crate::simd::active().span(kept).1;
        if bound <= MAX_COST {
            self.cost = Cost::F64(view(kept, n, m));
            // The padding has costs of its own, which a pass must still survey.
            if !self.shape.is_padded {
                self.vouch(bound);
            }
        }
        Ok(())
    }

    /// Goes on with these of its pairs alone.
    pub fn restrict_to(&mut self, rows: &'a SparseRows) {
        self.shape = Shape {
            nonzeros: Some(rows.pattern.start(self.shape.n)),
            d: 0,
            is_callback: false,
            ..self.shape
        };
        (self.cost, self.bands, self.survey) = (Cost::Sparse(rows), Bands::new(self.shape), None);
    }

    /// Known after the first pass.
    pub fn survey(&self) -> Survey {
        self.survey.expect("a pass has been made")
    }

    /// Shows one row to `visit`, with a spare array as long as it.
    pub fn with_row(&mut self, i: usize, mut visit: impl FnMut(Row<'_>, &mut [f64])) -> Result<()> {
        let (tile, spare) = self.space.own(self.shape.m);
        self.cost.read((self.shape, self.padding), i..i + 1, tile, |row| {
            // Only a pass finds the first fault, so that is left to one if it is still to come.
            if self.survey.is_some() && matches!(self.cost, Cost::Blocks { .. }) {
                self.cost.check(&row, self.shape, &mut Survey::default())?;
            }
            visit(row, spare);
            Ok(())
        })
    }

    /// `with_row`, for a row whose entries no pass may have checked.
    pub fn with_checked_row(
        &mut self,
        i: usize,
        mut visit: impl FnMut(Row<'_>, &mut [f64]),
    ) -> Result<()> {
        let (tile, spare) = self.space.own(self.shape.m);
        self.cost.read((self.shape, self.padding), i..i + 1, tile, |row| {
            self.cost.check(&row, self.shape, &mut Survey::default()).map(|()| visit(row, spare))
        })
    }

    /// Runs `work` on each band with its item of `states`, without reading the cost.
    pub fn each_band<B>(
        &mut self,
        team: Team<'_>,
        states: impl Iterator<Item = B> + Send,
        combine: Combine<'_>,
        work: impl Fn(Range<usize>, B, Scratch<'_>) + Sync,
    ) -> Result<()> {
        self.space.run(team, self.layout(), states, combine, |_, rows, state, _, scratch| {
            work(rows, state, scratch);
            Ok(())
        })
    }

    /// `each_band`, for work that takes long enough to ask whether to `proceed`, and needs a tile of
    /// 4 rows or more.
    pub fn each_tiled_band<B>(
        &mut self,
        team: Team<'_>,
        states: impl Iterator<Item = B> + Send,
        combine: Combine<'_>,
        work: impl Fn(Team<'_>, Range<usize>, B, &mut [f64], Scratch<'_>) -> Result<()> + Sync,
    ) -> Result<()> {
        self.space.run(team, self.layout(), states, combine, work)
    }

    /// Copies a cost that is not sparse, row by row.
    pub fn write_dense(&mut self, team: Team<'_>, out: &mut [f64]) -> Result<()> {
        let (m, bands) = (self.shape.m, self.bands.split_at(out, self.row_start()));
        self.each_row(team, bands, Combine::Nothing, |row, out, _| {
            out[row.in_band * m..][..m].copy_from_slice(row.costs);
        })
    }

    /// Shows every row of the cost to `visit`, with its band's item of `states`.
    pub fn each_row<B>(
        &mut self,
        team: Team<'_>,
        states: impl Iterator<Item = B> + Send,
        combine: Combine<'_>,
        visit: impl Fn(Row<'_>, &mut B, &mut Scratch<'_>) + Sync,
    ) -> Result<()> {
        let (cost, shape, padding) = (self.cost, self.shape, self.padding);
        let checking = self.survey.is_none() || matches!(cost, Cost::Blocks { .. });
        let team = cost.readers(team);
        // The failure in the lowest band is the one reported, whichever thread met it first.
        let findings = Mutex::new((self.survey.unwrap_or_default(), None::<(usize, Error)>));
        let found = || findings.lock().unwrap_or_else(PoisonError::into_inner);
        let work = |team: Team<'_>,
                    rows: Range<usize>,
                    mut state,
                    tile: &mut [f64],
                    mut scratch: Scratch<'_>| {
            if checking && found().1.as_ref().is_some_and(|(first, _)| *first < rows.start) {
                return Ok(());
            }
            let mut survey = Survey::default();
            let height =
                if tile.is_empty() { TILE_ROWS } else { TILE_ROWS.min(tile.len() / shape.m) };
            let outcome = rows.clone().step_by(height).try_for_each(|first| {
                team.proceed()?;
                cost.read((shape, padding), first..rows.end.min(first + height), tile, |row| {
                    if checking {
                        cost.check(&row, shape, &mut survey)?;
                    }
                    visit(Row { in_band: row.index - rows.start, ..row }, &mut state, &mut scratch);
                    Ok(())
                })
            });
            if matches!(outcome, Err(Error::Abandoned(_))) {
                return outcome;
            } else if checking {
                let (all, failure) = &mut *found();
                all.has_forbidden |= survey.has_forbidden;
                all.bound = all.bound.max(survey.bound);
                if let Err(error) = outcome
                    && failure.as_ref().is_none_or(|(first, _)| *first > rows.start)
                {
                    *failure = Some((rows.start, error));
                }
            }
            Ok(())
        };
        self.space.run(team, self.layout(), states, combine, work)?;
        let (survey, failure) = findings.into_inner().unwrap_or_else(PoisonError::into_inner);
        self.survey = Some(survey);
        failure.map_or(Ok(()), |(_, error)| Err(error))
    }
}
