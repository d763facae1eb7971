// Certificates of the linear methods, in long double and from the definitions alone.

static const char *fault;
static real fault_gap, fault_slack;

#define WITHIN(gap, slack) within(gap, slack, #gap)

static void within(real gap, real slack, const char *what) {
  if (!(fabsl(gap) <= slack) && !fault) fault = what, fault_gap = gap, fault_slack = slack;
}

static double number(kantor_solver *s, const char *result) {
  double value;
  return kantor_get_real(s, result, &value) == KANTOR_OK ? value : NAN;
}

static double option(kantor_solver *s, const char *name) {
  double value;
  return kantor_get_option_real(s, name, &value) == KANTOR_OK ? value : NAN;
}

// Returns the number of rows.
static int fetch(kantor_solver *s, const char *result, int index, double *out) {
  int64_t rows = 0, cols = 0;
  int32_t status = kantor_get_shape(s, result, index, &rows, &cols);
  CHECK(rows * cols <= MOST * MOST);
  if (status == KANTOR_OK) status = kantor_get_matrix(s, result, index, out, rows, cols, cols, 1);
  within(status, 0, result);
  return (int)rows;
}

typedef struct {
  double entries[MOST * MOST], f[MOST], g[MOST];
  real rows[MOST], columns[MOST], total, cost, size;
} Plan;

#define PAIRS(p) \
  for (int k = 0, i = 0, j = 0; k < (p)->n * (p)->m; k++, i = k / (p)->m, j = k % (p)->m)
#define A(i) ((real)p->sides[0].weights[i])
#define B(j) ((real)p->sides[1].weights[j])

static void add_up(Plan *t, const Instance *p) {
  memset(t->rows, 0, sizeof t->rows), memset(t->columns, 0, sizeof t->columns);
  t->total = t->cost = t->size = 0;
  PAIRS(p) {
    const real mass = t->entries[k];
    WITHIN(fminl(mass, 0), 0);
    if (mass == 0) continue;
    WITHIN(!isfinite(p->cost[k]) || A(i) == 0, 0);
    t->rows[i] += mass, t->columns[j] += mass, t->total += mass;
    t->cost += mass * p->cost[k], t->size += mass * fabs(p->cost[k]);
  }
}

static real marginal_error(const Plan *t, const Instance *p, int has_columns) {
  real error = p->moved ? fabsl(t->total - p->moved) : 0;
  // Under a partial mass, a point may keep some of its own.
#define MISSED(excess) (p->moved ? fmaxl(excess, 0) : fabsl(excess))
  for (int i = 0; i < p->n; i++) error += MISSED(t->rows[i] - A(i));
  for (int j = 0; j < p->m && has_columns; j++) error += MISSED(t->columns[j] - B(j));
  return error / p->mass;
}

// Among the points that have weight.
static real highest(const double *potential, const Side *side) {
  real top = -INFINITY;
  for (int i = 0; i < side->len; i++) top = side->weights[i] > 0 ? fmaxl(top, potential[i]) : top;
  return top;
}

static Plan *read_plan(kantor_solver *s, const Instance *p, int has_potentials) {
  static Plan t;
  fetch(s, KANTOR_RESULT_PLAN, 0, t.entries);
  if (has_potentials)
    fetch(s, KANTOR_RESULT_SOURCE_POTENTIAL, 0, t.f),
        fetch(s, KANTOR_RESULT_TARGET_POTENTIAL, 0, t.g);
  add_up(&t, p);
  return &t;
}

// The weighted sum of the potentials, and that of their sizes.
static real dual(const Plan *t, const Instance *p, real *size) {
  real sum = *size = 0;
  for (int i = 0; i < p->n; i++) sum += A(i) * t->f[i], *size += A(i) * fabs(t->f[i]);
  for (int j = 0; j < p->m; j++) sum += B(j) * t->g[j], *size += B(j) * fabs(t->g[j]);
  if (!p->moved) return sum;
  const real tops[2] = {highest(t->f, p->sides), highest(t->g, p->sides + 1)};
  *size += p->mass * (fabsl(tops[0]) + fabsl(tops[1]));
  return sum - (p->mass - p->moved) * (tops[0] + tops[1]);
}

// By Hall's theorem, the share of the mass that the allowed pairs cannot move.
static real stranded(const Instance *p) {
  real most = 0;
  for (unsigned set = 1; p->n <= MOST_PATTERN && set < 1u << p->n; set++) {
    real excess = 0;
    for (int i = 0; i < p->n; i++) excess += (set >> i & 1) * A(i);
    for (int j = 0; j < p->m; j++) {
      int is_reached = 0;
      for (int i = 0; i < p->n; i++) is_reached |= set >> i & 1 && isfinite(p->cost[i * p->m + j]);
      excess -= is_reached * B(j);
    }
    most = fmaxl(most, excess);
  }
  return most / p->mass;
}

// A feasible plan, feasible potentials, and a gap within `tolerance` of the plan's cost.
static void bracketed(kantor_solver *s, const Instance *p, real tolerance, real floor) {
  const Plan *t = read_plan(s, p, 1);
  const real error = marginal_error(t, p, 1);
  real size, lower = dual(t, p, &size), reach = 0;
  PAIRS(p) {
    const real sum = (real)t->f[i] + t->g[j], terms = fabs(t->f[i]) + fabs(t->g[j]);
    WITHIN(fmaxl(sum - p->cost[k], 0), 1e-14 * (terms + size / p->mass));
    reach = fmaxl(reach, terms);
  }
  WITHIN(error, 1.001e-9);
  WITHIN(kantor_value(s) - t->cost, 1e-12 * t->size);
  WITHIN(t->cost - lower, tolerance * (t->size + floor) + 1e-13 * size + error * p->mass * reach);
}

static void exact(kantor_solver *s, const Instance *p) { bracketed(s, p, 1e-9, 0); }

static void nearly_exact(kantor_solver *s, const Instance *p) {
  real largest = 0, negative = 0;
  PAIRS(p) {
    if (isfinite(p->cost[k]))
      largest = fmaxl(largest, fabs(p->cost[k])), negative = fmaxl(negative, -p->cost[k]);
    (void)i, (void)j;
  }
  bracketed(s, p, option(s, KANTOR_OPTION_TOLERANCE),
            p->mass * (negative + 2e-6 * (largest > 0 ? largest : 1)));
}

static real relative_entropy(real mass, real reference) {
  return (mass > 0 ? mass * logl(mass / reference) : 0) - mass + reference;
}

// Only a point at the highest potential may keep some of its mass. `depth` is in epsilons, up to 0.
static real off_weight(real excess, real depth) {
  return excess > 0 ? excess : excess * expm1l(fminl(depth, 0));
}

// The plan has the Gibbs form and the sums that the potentials ask for, which makes it the optimum.
static void entropic(kantor_solver *s, const Instance *p) {
  const Plan *t = read_plan(s, p, 1);
  const real epsilon = number(s, KANTOR_RESULT_EPSILON),
             tolerance = option(s, KANTOR_OPTION_TOLERANCE);
  const real penalty = option(s, KANTOR_OPTION_SOURCE_PENALTY),
             give = isfinite(penalty) ? 1 / penalty : 0;
  const real tops[2] = {p->moved ? highest(t->f, p->sides) : INFINITY,
                        p->moved ? highest(t->g, p->sides + 1) : INFINITY};
  // An unstored plan is computed from the potentials, and so rounded at their last bits too.
  const real blur = option(s, KANTOR_OPTION_MEMORY_LIMIT) == 0 ? 1e-15 / epsilon : 0;
  real size;
  dual(t, p, &size);
  real off_form = 0, rounding = 0, missed = 0, primal = t->cost, reach = 0;
  PAIRS(p) {
    const real excess = (real)t->f[i] + t->g[j] - p->cost[k],
               terms = fabs(t->f[i]) + fabs(t->g[j]) + size / p->mass;
    // The potentials are known to their last bits, and so the entry within two bounds.
    for (int sign = -1; sign < 2 && A(i) * B(j) > 0; sign += 2)
      off_form += fmaxl(
          sign * (t->entries[k] - A(i) * B(j) * expl((excess + sign * 1e-14 * terms) / epsilon)),
          0);
    rounding += t->entries[k] * terms * (1e-14 * give + blur);
    primal += epsilon * relative_entropy(t->entries[k], A(i) * B(j));
    reach = fmaxl(reach, terms);
  }
  for (int i = 0; i < p->n; i++) {
    missed += off_weight(t->rows[i] - A(i) * expl(-give * t->f[i]), (t->f[i] - tops[0]) / epsilon);
    if (give > 0) primal += penalty * relative_entropy(t->rows[i], A(i));
  }
  for (int j = 0; j < p->m; j++)
    missed += off_weight(t->columns[j] - B(j), (t->g[j] - tops[1]) / epsilon);
  const char *precision = "";
  kantor_get_option_text(s, KANTOR_OPTION_PRECISION, &precision);
  const real digits = strcmp(precision, "single") == 0 ? 1e4 : 1;
  WITHIN(off_form, 1e-9 * digits * t->total);
  if (p->moved) missed += fabsl(t->total - p->moved);
  WITHIN(missed, 1.01 * tolerance * t->total + rounding);
  WITHIN(kantor_value(s) - primal,
         (missed + 1e-11 * digits * digits * p->mass) * (reach + epsilon) +
             1e-13 * epsilon * p->mass * p->mass + 1e-11 * t->size);
}

static void quadratic(kantor_solver *s, const Instance *p) {
  const Plan *t = read_plan(s, p, 1);
  const real epsilon = number(s, KANTOR_RESULT_EPSILON), error = marginal_error(t, p, 1);
  real size, lower = dual(t, p, &size), primal = t->cost, reach = 0, rounding = 0;
  PAIRS(p) {
    const real depth = fmaxl((real)t->f[i] + t->g[j] - p->cost[k], 0),
               terms = fabs(t->f[i]) + fabs(t->g[j]);
    primal += epsilon / 2 * t->entries[k] * t->entries[k], lower -= depth * depth / (2 * epsilon);
    reach = fmaxl(reach, terms), rounding += 1e-30 * terms * terms / epsilon;
  }
  const real slack = 1e-9 * (size + t->size) + 2 * error * p->mass * reach + rounding;
  WITHIN(error, 1.001e-9);
  WITHIN(primal - lower, slack);
  WITHIN(kantor_value(s) - primal, slack);
}

// For a method that claims no optimum: the plan is feasible, and costs what is said.
static void feasible(kantor_solver *s, const Instance *p) {
  const Plan *t = read_plan(s, p, 0);
  real largest = 0;
  PAIRS(p) largest = fmaxl(largest, A(i) * B(j) > 0 && isfinite(p->cost[k]) ? fabs(p->cost[k]) : 0);
  const int is_sampled = number(s, KANTOR_RESULT_EPSILON) > 0;
  WITHIN(marginal_error(t, p, 1), 1.001 * (is_sampled ? option(s, KANTOR_OPTION_TOLERANCE) : 1e-9));
  WITHIN(number(s, KANTOR_RESULT_TRANSPORT_COST) - t->cost,
         1e-9 * t->size + 1e-14 * largest * p->mass);
}

static void conditional(kantor_solver *s, const Instance *p) {
  const real epsilon = number(s, KANTOR_RESULT_EPSILON);
  real value = 0, size = 0;
  for (int side = 0; side < 2; side++) {
    const Side *own = &p->sides[side], *other = &p->sides[1 - side];
    for (int i = 0; i < own->len; i++) {
      real least = INFINITY, total = 0, mean = 0, magnitude = 0;
#define COST_OF(j) p->cost[side ? (j) * p->m + i : i * p->m + (j)]
      for (int j = 0; j < other->len; j++)
        least = other->weights[j] > 0 ? fminl(least, COST_OF(j)) : least;
      for (int j = 0; j < other->len; j++) {
        const real term =
            other->weights[j] > 0 ? other->weights[j] * expl((least - COST_OF(j)) / epsilon) : 0;
        total += term, mean += term * COST_OF(j), magnitude += (term + 1e-100) * fabs(COST_OF(j));
      }
      value += own->weights[i] * mean / total / 2, size += own->weights[i] * magnitude / total;
    }
  }
  WITHIN(kantor_value(s) - value, 1e-9 * size);
}

// The value of another method, once its own certificate holds. NaN if it stopped early.
static real certified(const char *method, void (*certify)(kantor_solver *, const Instance *),
                      const Instance *p, double epsilon) {
  kantor_solver *s = create(method);
  kantor_set_real(s, KANTOR_OPTION_EPSILON, epsilon),
      kantor_set_real(s, KANTOR_OPTION_POWER, p->power);
  const real value = solve(s, p) == KANTOR_OK ? (certify(s, p), kantor_value(s)) : NAN;
  kantor_solver_destroy(s);
  return value;
}

// Two sides as a problem of mass 1.
static const Instance *between(const Instance *p, const Side *source, const Side *target) {
  static Instance q;
  q.sides[0] = *source, q.sides[1] = *target;
  q.n = source->len, q.m = target->len, q.d = p->d, q.power = p->power, q.mass = 1;
  for (Side *side = q.sides; side < q.sides + 2; side++) {
    real total = 0;
    for (int i = 0; i < side->len; i++) total += side->weights[i];
    for (int i = 0; i < side->len; i++) side->weights[i] = (double)(side->weights[i] / total);
    side->is_weighted = 1;
  }
  return write_cost_of_points(&q), &q;
}

static real sinkhorn_between(const Instance *p, const Side *source, const Side *target,
                             double epsilon) {
  return certified(KANTOR_METHOD_SINKHORN, entropic, between(p, source, target), epsilon);
}

// Where a term has no certificate, nothing is claimed of the sum.
static int is_unproven;
#define AGREES(got, wanted, slack) \
  (isnan(wanted) ? (void)(is_unproven = 1) : WITHIN((got) - (wanted), slack))

static void divergence(kantor_solver *s, const Instance *p) {
  const double epsilon = number(s, KANTOR_RESULT_EPSILON);
  const Side *x = p->sides, *y = x + 1;
  const real across = sinkhorn_between(p, x, y, epsilon);
  const real wanted =
      across - (sinkhorn_between(p, x, x, epsilon) + sinkhorn_between(p, y, y, epsilon)) / 2;
  AGREES(kantor_value(s) / p->mass, wanted, 1e-7 * (across + epsilon));
}

static void energy(kantor_solver *s, const Instance *p) {
  static Side halves[4];
  const double epsilon = number(s, KANTOR_RESULT_EPSILON);
  for (int k = 0; k < 4; k++) {
    const Side *whole = &p->sides[k / 2];
    const int first = k % 2 * (whole->len / 2);
    halves[k].len = k % 2 ? whole->len - first : whole->len / 2;
    memcpy(halves[k].weights, whole->weights + first, (size_t)halves[k].len * sizeof(double));
    memcpy(halves[k].points, whole->points + first * p->d,
           (size_t)(halves[k].len * p->d) * sizeof(double));
  }
  real wanted = 0, size = epsilon;
  for (int k = 0; k < 16; k++) {
    if (k / 4 >= k % 4) continue;
    const real term = sinkhorn_between(p, &halves[k / 4], &halves[k % 4], epsilon);
    wanted += k / 8 == k % 4 / 2 ? -term / 2 : term / 4, size += term;
  }
  AGREES(kantor_value(s) / p->mass, wanted, 1e-7 * size);
}

static void decentralized(kantor_solver *s, const Instance *p) {
  const double epsilon = number(s, KANTOR_RESULT_EPSILON);
  const real wanted = sinkhorn_between(p, p->sides, p->sides + 1, epsilon);
  AGREES(kantor_value(s), wanted, 1e-5 * (wanted + epsilon));
}
