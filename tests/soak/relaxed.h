// Problems with prices, a period or penalties, and their certificates. Each `pose` function sets the
// options on a problem that has been drawn.

static double prices[2][MOST], penalty_posed;

static double largest_cost(const Instance *p) {
  double largest = 0;
  for (int k = 0; k < p->n * p->m; k++)
    largest = isfinite(p->cost[k]) ? fmax(largest, fabs(p->cost[k])) : largest;
  return largest > 0 ? largest : 1;
}

static void unbalance(Instance *p) {
  const double factor = decades(-1, 1);
  for (int j = 0; j < p->m; j++) p->sides[1].weights[j] *= factor;
  p->sides[1].is_weighted = 1;
}

static real total_of(const Side *side) {
  real total = 0;
  for (int i = 0; i < side->len; i++) total += side->weights[i];
  return total;
}

static void pose_prices(kantor_solver *s, Instance *p) {
  const char *names[] = {KANTOR_OPTION_SOURCE_PRICE, KANTOR_OPTION_TARGET_PRICE};
  const double scale = largest_cost(p) * decades(-3, 0);
  unbalance(p);
  for (int side = 0; side < 2; side++) {
    const int len = p->sides[side].len, is_one = below(2);
    for (int i = 0; i < len; i++) prices[side][i] = is_one && i ? prices[side][0] : scale * unit();
    const kantor_matrix given = kantor_vector(prices[side], is_one ? 1 : len);
    OK(kantor_set_matrix(s, names[side], &given));
  }
}

// No sum passes its weight, no potential its price, and the two objectives meet.
static void exact_with_prices(kantor_solver *s, const Instance *p) {
  const Plan *t = read_plan(s, p, 1);
  const real mass = total_of(p->sides) + total_of(p->sides + 1);
  real size, lower = dual(t, p, &size), paid = t->cost, most = 0;
  for (int side = 0; side < 2; side++) {
    for (int i = 0; i < p->sides[side].len; i++) {
      const real left = p->sides[side].weights[i] - (side ? t->columns : t->rows)[i];
      const real potential = (side ? t->g : t->f)[i];
      WITHIN(fminl(left, 0), 1e-9 * mass);
      WITHIN(fmaxl(potential - prices[side][i], 0), 1e-13 * largest_cost(p));
      paid += left * prices[side][i], most = fmaxl(most, prices[side][i]);
    }
  }
  PAIRS(p) WITHIN(fmaxl((real)t->f[i] + t->g[j] - p->cost[k], 0), 1e-13 * largest_cost(p));
  const real slack = 1e-9 * (t->size + fabsl(paid)) + 1e-13 * (size + mass * most);
  WITHIN(kantor_value(s) - paid, slack), WITHIN(paid - lower, slack);
}

static void pose_bottleneck(kantor_solver *s, Instance *p) {
  p->power = 1;
  if (!p->has_cost) write_cost_of_points(p);
  OK(kantor_set_real(s, KANTOR_OPTION_POWER, INFINITY));
}

// A plan pays no more than the value, and by Hall's theorem the cheaper pairs cannot carry the mass.
static void bottleneck(kantor_solver *s, const Instance *p) {
  static Instance cheaper;
  const Plan *t = read_plan(s, p, 0);
  const double value = kantor_value(s), rounding = 1e-14 * fabs(value);
  WITHIN(marginal_error(t, p, 1), 1.001e-9);
  memcpy(cheaper.sides, p->sides, sizeof p->sides);
  cheaper.n = p->n, cheaper.m = p->m, cheaper.mass = p->mass;
  for (int k = 0; k < p->n * p->m; k++) {
    WITHIN(t->entries[k] > 0 && p->cost[k] > value + rounding, 0);
    cheaper.cost[k] = p->cost[k] < value - rounding ? 0 : INFINITY;
  }
  if (p->n <= MOST_PATTERN) WITHIN(stranded(&cheaper) < 5e-15, 0);
}

static void pose_period(kantor_solver *s, Instance *p) {
  double period[MOST_D];
  for (int c = 0; c < p->d; c++) {
    const double gap = fabs(p->sides[0].points[c] - p->sides[1].points[(p->m - 1) * p->d + c]);
    period[c] = gap > 0 && below(4) ? gap * decades(-1, 1) : INFINITY;
  }
  PAIRS(p) {
    real square = 0;
    for (int c = 0; c < p->d; c++) {
      const real gap = (real)p->sides[0].points[i * p->d + c] - p->sides[1].points[j * p->d + c];
      square += powl(remainderl(gap, period[c]), 2);
    }
    p->cost[k] = (double)powl(square, p->power / 2);
  }
  const kantor_matrix given = kantor_vector(period, p->d);
  OK(kantor_set_matrix(s, KANTOR_OPTION_PERIOD, &given));
  kantor_reset_option(s, KANTOR_OPTION_SOURCE_PENALTY);
}

static void pose_partial(kantor_solver *s, Instance *p) {
  p->moved = p->mass * unit();
  OK(kantor_set_real(s, KANTOR_OPTION_MASS, p->moved));
  OK(kantor_reset_option(s, KANTOR_OPTION_ALGORITHM));
}

static void pose_penalties(kantor_solver *s, Instance *p) {
  const double square = p->has_structure ? pow((double)largest_entry(p), 2) : 0;
  const double linear = alpha_of(s) < 1 || !p->has_structure ? largest_cost(p) : 0;
  penalty_posed = fmax(square + linear / (p->has_structure ? p->mass : 1), 1e-100) * decades(-1, 3);
  unbalance(p);
  kantor_set_real(s, KANTOR_OPTION_PENALTY, penalty_posed);
  kantor_set_real(s, KANTOR_OPTION_SOURCE_PENALTY, penalty_posed);
  kantor_set_real(s, KANTOR_OPTION_TARGET_PENALTY, penalty_posed);
  kantor_set_text(s, KANTOR_OPTION_ALGORITHM, below(3) ? "entropic" : "lowrank");
  kantor_reset_option(s, KANTOR_OPTION_START);
}

// The value is the objective of the plan. The penalties of a quadratic problem are between tensor squares.
static void penalised(kantor_solver *s, const Instance *p) {
  const Plan *t = read_plan(s, p, 0);
  const real alpha = p->has_structure ? alpha_of(s) : 0;
  real size = 0, wanted = p->has_structure ? alpha * four_index_sum(p, t->entries, &size) : 0;
  wanted += (1 - alpha) * t->cost, size = alpha * size + (1 - alpha) * t->size;
  for (int side = 0; side < 2; side++) {
    const real total = total_of(p->sides + side), *sums = side ? t->columns : t->rows;
    real logs = 0;
    for (int i = 0; i < p->sides[side].len; i++)
      logs += sums[i] > 0 ? sums[i] * logl(sums[i] / p->sides[side].weights[i]) : 0;
    wanted += penalty_posed * (p->has_structure ? 2 * t->total * logs - powl(t->total, 2) + total * total
                                                : logs - t->total + total);
    size += penalty_posed * powl(total, p->has_structure ? 2 : 1);
  }
  WITHIN(kantor_value(s) - wanted, 1e-9 * size);
}

// At the optimum, no plan gains by changing its total. That ties the value to the barycenter's.
static void mean_of_unbalanced(kantor_solver *s, const Instance *p) {
  const real given = (total_of(p->sides) + total_of(p->sides + 1)) / 2;
  const real factor = penalty_posed + number(s, KANTOR_RESULT_EPSILON);
  double weights[MOST];
  real found = 0;
  for (int j = 0, len = fetch(s, KANTOR_RESULT_WEIGHTS, 0, weights); j < len; j++) found += weights[j];
  WITHIN(kantor_value(s) - factor * (given - found), 1e-9 * factor * given);
  WITHIN(fmaxl(found - powl(sqrtl(total_of(p->sides)) + sqrtl(total_of(p->sides + 1)), 2) / 4, 0),
         0.1 * given);
}

static void pose_entropic_map(kantor_solver *s, Instance *p) {
  OK(kantor_set_real(s, KANTOR_OPTION_EPSILON, largest_cost(p) * decades(-3, 0)));
}

// The images of the sources have the target's mean.
static void entropic_map(kantor_solver *s, const Instance *p) {
  static double mapped[MOST * MOST];
  fetch(s, KANTOR_RESULT_MAPPED, 0, mapped);
  for (int c = 0; c < p->d; c++) {
    const real origin = p->sides[1].points[c];
    real gap = 0;
    for (int i = 0; i < p->n; i++) gap += A(i) * (mapped[i * p->d + c] - origin);
    for (int j = 0; j < p->m; j++) gap -= B(j) * (p->sides[1].points[j * p->d + c] - origin);
    WITHIN(gap, 1e-8 * diameter(p) + 1e-14 * fabsl(origin));
  }
}
