//! Problems, and checkers that share no code with the solvers.

use kantor::faer::{MatMut, MatRef};
use kantor::{Emd, Error, Gradient, Matrix, Measure, Method, Options, Solution, Solver, Status};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

pub const INF: f64 = f64::INFINITY;

pub struct Random(Xoshiro256PlusPlus);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn unit(&mut self) -> f64 {
        self.0.random()
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.random_range(0..bound as u64) as usize
    }

    pub fn units(&mut self, len: usize) -> Vec<f64> {
        (0..len).map(|_| self.unit()).collect()
    }

    pub fn normals(&mut self, len: usize, mean: f64) -> Vec<f64> {
        let radius = |u: f64| (-2.0 * (1.0 - u).ln()).sqrt();
        (0..len)
            .map(|_| mean + radius(self.unit()) * (std::f64::consts::TAU * self.unit()).cos())
            .collect()
    }

    pub fn weights(&mut self, len: usize) -> Vec<f64> {
        normalised(self.units(len).iter().map(|x| x + 0.05).collect())
    }
}

/// Neumaier's sum. Over thousands of like terms, a plain one rounds by more than the checks allow.
pub fn total(terms: impl IntoIterator<Item = impl std::borrow::Borrow<f64>>) -> f64 {
    let (sum, lost) = terms.into_iter().fold((0.0_f64, 0.0), |(sum, lost), term| {
        let term = *term.borrow();
        let (large, small) = if sum.abs() >= term.abs() { (sum, term) } else { (term, sum) };
        (sum + term, lost + ((large - (sum + term)) + small))
    });
    if sum.is_finite() { sum + lost } else { sum }
}

pub fn normalised(weights: Vec<f64>) -> Vec<f64> {
    scaled(&weights, 1.0 / total(&weights))
}

pub fn scaled(values: &[f64], factor: f64) -> Vec<f64> {
    values.iter().map(|x| x * factor).collect()
}

pub fn uniform(len: usize) -> Vec<f64> {
    vec![1.0 / len as f64; len]
}

pub fn rows(values: &[f64], cols: usize) -> MatRef<'_, f64> {
    MatRef::from_row_major_slice(values, values.len() / cols, cols)
}

pub fn by_rows(matrix: MatRef<'_, f64>) -> Vec<f64> {
    matrix.row_iter().flat_map(|row| row.iter().copied()).collect()
}

pub fn cloud(points: &[f64], d: usize) -> Measure<'_> {
    Measure::new().points(rows(points, d))
}

pub fn dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

pub fn between(x: &[f64], y: &[f64], d: usize, cost: impl Fn(&[f64], &[f64]) -> f64) -> Vec<f64> {
    x.chunks(d).flat_map(|x| y.chunks(d).map(|y| cost(x, y)).collect::<Vec<_>>()).collect()
}

pub fn squared(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| (x - y) * (x - y)).sum()
}

#[track_caller]
pub fn assert_close(got: f64, wanted: f64, tolerance: f64) {
    assert!((got - wanted).abs() <= tolerance * wanted.abs(), "got {got:e}, wanted {wanted:e}");
}

#[track_caller]
pub fn assert_all_close(got: &[f64], wanted: &[f64], tolerance: f64) {
    assert_eq!(got.len(), wanted.len());
    for (k, (got, wanted)) in got.iter().zip(wanted).enumerate() {
        assert!((got - wanted).abs() <= tolerance, "entry {k}: got {got:e}, wanted {wanted:e}");
    }
}

/// A problem with a dense, row-major cost.
#[derive(Clone, Debug)]
pub struct Dense {
    pub a: Vec<f64>,
    pub b: Vec<f64>,
    pub cost: Vec<f64>,
}

/// An owned copy of a solution.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub status: Status,
    pub value: f64,
    pub transport_cost: f64,
    pub marginal_error: f64,
    pub gap: f64,
    pub epsilon: Option<f64>,
    pub iterations: u64,
    pub warm_started: bool,
    pub plan: Vec<f64>,
    pub f: Vec<f64>,
    pub g: Vec<f64>,
}

impl From<Solution<'_>> for Answer {
    fn from(solution: Solution<'_>) -> Self {
        Self {
            status: solution.status(),
            value: solution.value(),
            transport_cost: solution.transport_cost().unwrap(),
            marginal_error: solution.marginal_error().unwrap(),
            gap: solution.duality_gap().unwrap_or(0.0),
            epsilon: solution.epsilon(),
            iterations: solution.iterations(),
            warm_started: solution.warm_started(),
            plan: dense_plan(solution),
            f: solution.source_potential().unwrap().to_vec(),
            g: solution.target_potential().unwrap().to_vec(),
        }
    }
}

pub fn solver<M: Method>(method: M, options: Options) -> Solver<M> {
    Solver::new(method, options).unwrap()
}

impl Dense {
    pub fn new(a: &[f64], b: &[f64], cost: &[f64]) -> Self {
        Self { a: a.to_vec(), b: b.to_vec(), cost: cost.to_vec() }
    }

    /// Uniform weights, and costs uniform on [0, 1].
    pub fn random(n: usize, m: usize, seed: u64) -> Self {
        Self { a: uniform(n), b: uniform(m), cost: Random::new(seed).units(n * m) }
    }

    /// Uniform weights on two Gaussian clouds, and squared distances.
    pub fn clouds(n: usize, m: usize, d: usize, seed: u64) -> Self {
        let mut random = Random::new(seed);
        let cost = between(&random.normals(n * d, 0.0), &random.normals(m * d, 0.5), d, squared);
        Self { a: uniform(n), b: uniform(m), cost }
    }

    /// A feasible problem that mixes the traits that break solvers: ties, zeros, weights of every
    /// size, forbidden and huge entries, shifts and scales.
    pub fn awkward(seed: u64, largest: usize) -> Self {
        let mut random = Random::new(seed);
        let (n, m) = (1 + random.below(largest), 1 + random.below(largest));
        let m = if random.below(3) == 0 { n } else { m };
        let mut problem = match random.below(3) {
            0 => Self::random(n, m, seed),
            _ => Self::clouds(n, m, 1 + random.below(4), seed),
        };
        if random.below(3) == 0 {
            problem.cost.iter_mut().for_each(|cost| *cost = (*cost * 3.0).floor());
        }
        // The weights are the sums of a plan, which is thereby known to be feasible.
        let (kind, mut witness) = (random.below(5), vec![0.0; n * m]);
        for k in 0..n.max(m) * (1 + random.below(2)) {
            witness[k % n * m + if kind == 0 { k % m } else { random.below(m) }] += match kind {
                0 | 1 => 1.0,
                2 => random.unit(),
                3 => (k == 0 || random.below(3) == 0).into(),
                _ => 10f64.powi(-(random.below(40) as i32)),
            };
        }
        let witness = normalised(witness);
        (problem.a, problem.b) = problem.sums(&witness);
        let (shift, scale) =
            ([0.0, 0.0, -2.0, 100.0][random.below(4)], [1.0, 1.0, 1e-12, 1e9][random.below(4)]);
        let (blocked, share) = (
            [INF, INF, 1e16 * scale, 1e300][random.below(4)],
            [0.0, 0.0, 0.02, 0.5, 0.95][random.below(5)],
        );
        for (cost, &used) in problem.cost.iter_mut().zip(&witness) {
            *cost = if used == 0.0 && random.unit() < share {
                blocked
            } else {
                (*cost + shift) * scale
            };
        }
        problem
    }

    pub fn with_cost(&self, change: impl Fn(usize, usize, f64) -> f64) -> Self {
        let m = self.b.len();
        Self {
            cost: self.cost.iter().enumerate().map(|(k, &c)| change(k / m, k % m, c)).collect(),
            ..self.clone()
        }
    }

    pub fn transposed(&self) -> Self {
        let (n, m) = (self.a.len(), self.b.len());
        Self::new(
            &self.b,
            &self.a,
            &(0..n * m).map(|k| self.cost[k % n * m + k / n]).collect::<Vec<_>>(),
        )
    }

    pub fn mean_cost(&self) -> f64 {
        self.cost.iter().sum::<f64>() / self.cost.len() as f64
    }

    pub fn view(&self) -> Matrix<'_> {
        rows(&self.cost, self.b.len()).into()
    }

    pub fn solve_as<M: Method>(
        &self,
        solver: &mut Solver<M>,
        cost: Matrix<'_>,
    ) -> Result<Answer, Error> {
        let (source, target) =
            (Measure::new().weights(&self.a[..]), Measure::new().weights(&self.b[..]));
        solver.solve(&source, &target, Some(cost)).map(Answer::from)
    }

    pub fn solve_on<M: Method>(&self, solver: &mut Solver<M>) -> Result<Answer, Error> {
        self.solve_as(solver, self.view())
    }

    pub fn solve<M: Method>(&self, method: M) -> Result<Answer, Error> {
        self.solve_on(&mut solver(method, Options::new()))
    }

    /// Solves with the finite entries as a sparse cost.
    pub fn solve_sparse<M: Method>(&self, solver: &mut Solver<M>) -> Result<Answer, Error> {
        let (mut starts, mut columns, mut values) = (vec![0], vec![], vec![]);
        for row in self.cost.chunks(self.b.len()) {
            for (j, &cost) in row.iter().enumerate().rev().filter(|(_, cost)| **cost != INF) {
                columns.push(j);
                values.push(cost);
            }
            starts.push(columns.len());
        }
        self.solve_as(solver, Matrix::csr(&starts, &columns, &values, self.b.len()))
    }

    /// The exact answer, certified.
    #[track_caller]
    pub fn exact(&self) -> Answer {
        let answer = self.solve(Emd::new()).unwrap();
        self.certify_exact(&answer);
        answer
    }

    pub fn sums(&self, plan: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let m = self.b.len();
        let columns = (0..m).map(|j| total(plan[j..].iter().step_by(m))).collect();
        (plan.chunks(m).map(total).collect(), columns)
    }

    pub fn marginal_error(&self, plan: &[f64]) -> f64 {
        assert!(plan.iter().all(|mass| (0.0..INF).contains(mass)));
        let (rows, columns) = self.sums(plan);
        let (mass, target) = (total(&self.a), total(&self.b));
        let wanted = self.a.iter().copied().chain(scaled(&self.b, mass / target));
        let errors = rows.iter().chain(&columns).zip(wanted).map(|(&got, wanted)| {
            assert!(wanted > 0.0 || got == 0.0, "a point without weight carries {got:e}");
            (got - wanted).abs()
        });
        errors.sum::<f64>() / mass
    }

    pub fn price(&self, plan: &[f64], function: impl Fn(f64) -> f64) -> f64 {
        let paid = plan.iter().zip(&self.cost).filter(|(mass, _)| **mass > 0.0);
        total(paid.map(|(mass, &c)| mass * function(c)))
    }

    #[track_caller]
    pub fn assert_dual_feasible(&self, answer: &Answer) {
        let mean = dot(&self.a, &answer.f).abs() / self.a.iter().sum::<f64>();
        for (k, cost) in self.cost.iter().enumerate() {
            let (f, g) = (answer.f[k / self.b.len()], answer.g[k % self.b.len()]);
            assert!(f.is_finite() && g.is_finite());
            let rounding = 1e-14 * (f.abs() + g.abs() + mean);
            assert!(
                f + g - cost <= rounding + 1e-15 * answer.value.abs(),
                "entry {k}: {f:e} + {g:e} > {cost:e}"
            );
        }
    }

    /// A feasible plan, feasible potentials, and no gap between them.
    #[track_caller]
    pub fn certify_exact(&self, answer: &Answer) {
        assert_eq!(answer.status, Status::Solved);
        assert!(self.marginal_error(&answer.plan) < 1e-13 && answer.marginal_error < 1e-13);
        self.assert_dual_feasible(answer);
        let b = scaled(&self.b, total(&self.a) / total(&self.b));
        // A point that is lighter than the rounding of the mass may be left out, and is then no part of the proof.
        let (sums, light) = (self.sums(&answer.plan), 1.2e-16 * self.a.iter().sum::<f64>());
        let kept = |weights: &[f64], sums: &[f64]| -> Vec<f64> {
            weights
                .iter()
                .zip(sums)
                .map(|(&w, &sum)| if sum == 0.0 && w < light { 0.0 } else { w })
                .collect()
        };
        let (source, target) =
            (dot(&kept(&self.a, &sums.0), &answer.f), dot(&kept(&b, &sums.1), &answer.g));
        // Huge potentials would make any gap look small, so the scale is taken from the costs.
        let least = self.cost.iter().map(|c| c.abs()).filter(|&c| c > 0.0).fold(INF, f64::min);
        let usual =
            self.cost.iter().map(|c| c.abs()).filter(|&c| c < 1e12 * least).fold(0.0, f64::max);
        let scale = self.price(&answer.plan, f64::abs) + 1e-2 * usual * self.a.iter().sum::<f64>();
        let value = self.price(&answer.plan, |c| c);
        assert!((answer.value - value).abs() <= 1e-13 * scale);
        assert!(
            (value - source - target).abs() <= 1e-11 * scale,
            "gap {:e} of {scale:e}",
            value - source - target
        );
        assert!(answer.gap.abs() <= 1e-11 * scale && (source - target).abs() <= 1e-11 * scale);
    }

    /// The optimality conditions: the plan has the Gibbs form and the right marginals.
    #[track_caller]
    pub fn certify_entropic(&self, answer: &Answer, tolerance: f64, entry_error: f64) {
        assert_eq!(
            answer.status,
            Status::Solved,
            "error {:e} after {}",
            answer.marginal_error,
            answer.iterations
        );
        let error = self.marginal_error(&answer.plan);
        assert!(
            error <= tolerance + 1e-14 && (error - answer.marginal_error).abs() < 1e-13,
            "error {error:e}"
        );
        let (m, epsilon, mass) =
            (self.b.len(), answer.epsilon.unwrap(), self.a.iter().sum::<f64>());
        assert!(answer.f.iter().chain(&answer.g).all(|x| x.is_finite()));
        let (mut misfit, mut divergence) = (0.0, mass * mass);
        for (k, (&got, cost)) in answer.plan.iter().zip(&self.cost).enumerate() {
            let (i, j) = (k / m, k % m);
            let log_product = self.a[i].ln() + self.b[j].ln();
            if log_product > -INF {
                misfit += (got
                    - (log_product + (answer.f[i] + answer.g[j] - cost) / epsilon).exp())
                .abs();
            }
            divergence += if got > 0.0 { got * (got.ln() - log_product - 1.0) } else { 0.0 };
        }
        assert!(misfit <= entry_error * mass, "the plan is {misfit:e} from the Gibbs form");
        let transport_cost = self.price(&answer.plan, |c| c);
        let scale = self.price(&answer.plan, f64::abs) + epsilon * (mass + mass * mass);
        assert!((answer.transport_cost - transport_cost).abs() <= 1e-12 * scale);
        let objective = transport_cost + epsilon * divergence;
        assert!(
            (answer.value + answer.gap - objective).abs() <= entry_error * scale,
            "{:e} {objective:e}",
            answer.value
        );
        assert!((dot(&self.a, &answer.f) - dot(&self.b, &answer.g)).abs() <= 1e-9 * scale);
    }
}

/// Runs `check` on `count` seeds, or on `KANTOR_SEEDS` times as many, and names the one that fails.
pub fn for_seeds(count: u64, check: impl Fn(u64) + std::panic::RefUnwindSafe) {
    on_seeds(count, 0.0, check);
}

/// For a local search or a statistical claim, which may miss one in ten of the further seeds.
pub fn for_most_seeds(count: u64, check: impl Fn(u64) + std::panic::RefUnwindSafe) {
    on_seeds(count, 0.1, check);
}

fn on_seeds(count: u64, share: f64, check: impl Fn(u64) + std::panic::RefUnwindSafe) {
    let factor: u64 = std::env::var("KANTOR_SEEDS").map_or(1, |factor| factor.parse().unwrap());
    let allowed = (share * (count * (factor - 1)) as f64).ceil() as usize;
    let failed: Vec<u64> = (0..count * factor)
        .filter(|&seed| std::panic::catch_unwind(|| check(seed)).is_err())
        .take(allowed + 8)
        .collect();
    assert!(failed.len() <= allowed, "failed at the seeds {failed:?}");
}

/// Two weighted clouds.
#[derive(Clone, Debug)]
pub struct Clouds {
    pub points: [Vec<f64>; 2],
    pub weights: [Vec<f64>; 2],
    pub d: usize,
}

impl Clouds {
    /// Normal points of differing spreads, with uneven weights.
    pub fn random(n: usize, m: usize, d: usize, seed: u64) -> Self {
        let mut random = Random::new(seed);
        let points = [random.normals(n * d, 0.0), scaled(&random.normals(m * d, 0.3), 1.5)];
        Self { points, weights: [random.weights(n), random.weights(m)], d }
    }

    /// With ties, zero weights and equal sizes thrown in.
    pub fn awkward(seed: u64, largest: usize, d: usize) -> Self {
        let mut random = Random::new(!seed);
        let n = 1 + random.below(largest);
        let m = if random.below(3) == 0 { n } else { 1 + random.below(largest) };
        let mut clouds = Self::random(n, m, d, seed);
        for (points, weights) in clouds.points.iter_mut().zip(&mut clouds.weights) {
            if random.below(3) == 0 {
                points.iter_mut().for_each(|x| *x = x.round());
            }
            match random.below(4) {
                0 | 1 => weights.fill(1.0),
                2 => weights[1..].iter_mut().for_each(|w| *w *= random.below(2) as f64),
                _ => {}
            }
            *weights = normalised(weights.clone());
        }
        clouds
    }

    /// In the plane. A thirtieth of each side is a thousand times as far out.
    pub fn with_outliers(n: usize, m: usize, seed: u64) -> Self {
        let mut clouds = Self::random(n, m, 2, seed);
        for points in &mut clouds.points {
            let far = points.len() / 30;
            points[..far].iter_mut().for_each(|x| *x *= 1e3);
        }
        clouds
    }

    pub fn uniform(x: &[f64], y: &[f64], d: usize) -> Self {
        Self {
            weights: [uniform(x.len() / d), uniform(y.len() / d)],
            points: [x.to_vec(), y.to_vec()],
            d,
        }
    }

    pub fn side(&self, side: usize) -> Measure<'_> {
        cloud(&self.points[side], self.d).weights(&self.weights[side][..])
    }

    /// With `place` applied to every point.
    pub fn mapped(&self, place: impl Fn(&[f64]) -> Vec<f64>) -> Self {
        let points = self
            .points
            .each_ref()
            .map(|side| side.chunks(self.d).flat_map(&place).collect::<Vec<_>>());
        Self { d: points[0].len() / self.weights[0].len(), points, weights: self.weights.clone() }
    }

    pub fn dense(&self, cost: impl Fn(&[f64], &[f64]) -> f64) -> Dense {
        Dense::new(
            &self.weights[0],
            &self.weights[1],
            &between(&self.points[0], &self.points[1], self.d, cost),
        )
    }

    /// The cost is the sum of the coordinates' gaps to `power`.
    pub fn by_gaps(&self, power: f64) -> Dense {
        self.dense(|x, y| x.iter().zip(y).map(|(x, y)| (x - y).abs().powf(power)).sum())
    }

    #[track_caller]
    pub fn solve<'s, M: Method>(&self, solver: &'s mut Solver<M>) -> Solution<'s> {
        let solution = solver.solve(&self.side(0), &self.side(1), None).unwrap();
        assert_eq!(solution.status(), Status::Solved);
        solution
    }

    #[track_caller]
    pub fn value<M: Method>(&self, method: M, options: Options) -> f64 {
        self.solve(&mut solver(method, options)).value()
    }

    pub fn refusal<M: Method>(&self, method: M, options: Options) -> String {
        let solve =
            |mut solver: Solver<M>| solver.solve(&self.side(0), &self.side(1), None).map(|_| ());
        Solver::new(method, options).and_then(solve).unwrap_err().to_string()
    }
}

/// Row by row.
pub fn entries(gradient: Option<Gradient<'_>>) -> Vec<f64> {
    let (gradient, (n, d)) = gradient.map(|gradient| (gradient, gradient.shape())).unwrap();
    let mut out = vec![f64::NAN; n * d];
    gradient.write_to(MatMut::from_row_major_slice_mut(&mut out, n, d)).unwrap();
    out
}

pub fn dense_plan(solution: Solution<'_>) -> Vec<f64> {
    let (n, m) = solution.plan().unwrap().shape();
    let mut plan = vec![f64::NAN; n * m];
    solution.plan().unwrap().write_to(MatMut::from_row_major_slice_mut(&mut plan, n, m)).unwrap();
    plan
}

#[track_caller]
pub fn assert_says(message: &str, words: &str) {
    assert!(message.contains(words), "{message:?} does not say {words:?}");
}

/// Calls a generic function with each method on points that takes any dimension from 2.
#[macro_export]
macro_rules! for_cloud_methods {
    ($check:expr) => {{
        use kantor::{Curve, Gaussian, Hcp, MaxSliced, Sliced, Subspaces};
        $check(Sliced::new());
        $check(Sliced::circular(2.0));
        $check(Sliced::polynomial(3));
        $check(MaxSliced::new());
        $check(MaxSliced::circular(2.0));
        $check(MaxSliced::polynomial(3));
        $check(Hcp::new());
        $check(Hcp::new().curve(Curve::Box));
        $check(Hcp::new().subspaces(Subspaces::Mean));
        $check(Hcp::new().subspaces(Subspaces::Worst).curve(Curve::Box));
        $check(Gaussian::new());
    }};
}

/// The objective of a plan, by its four indices.
pub fn four_index_sum([a, b]: [&[f64]; 2], plan: &[f64], [n, m]: [usize; 2]) -> f64 {
    let used: Vec<usize> = (0..n * m).filter(|&p| plan[p] != 0.0).collect();
    let terms = used.iter().flat_map(|&p| used.iter().map(move |&q| (p, q)));
    total(
        terms.map(|(p, q)| {
            plan[p] * plan[q] * (a[p / m * n + q / m] - b[p % m * m + q % m]).powi(2)
        }),
    )
}
