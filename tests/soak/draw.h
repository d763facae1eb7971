// Random problems that are degenerate, badly scaled, sparse, partial or on grids, and have zero
// weights, outliers and columns of unlike units.

enum { MOST = 729, MOST_D = 4, MOST_PATTERN = 12, MOST_NODES = 64 };
typedef long double real;

typedef struct {
  int len, is_weighted;
  double weights[MOST], points[MOST * MOST_D], structure[MOST_NODES * MOST_NODES];
  int64_t counts[MOST_D];
  double origin[MOST_D], spacing[MOST_D];
} Side;

// Without a given cost, `cost` is that of the points. The features are the points too.
typedef struct {
  Side sides[2];
  int n, m, d, has_cost, is_sparse, has_structure, is_grid, is_single;
  // `moved` is the mass of a partial problem, or 0.
  double power, mass, moved, cost[MOST * MOST];
} Instance;

static uint64_t draw_state;

static double unit(void) {
  uint64_t z = draw_state += 0x9e3779b97f4a7c15u;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u, z = (z ^ z >> 27) * 0x94d049bb133111ebu;
  return ldexp((double)((z ^ z >> 31) >> 11) + 0.5, -53);
}

static int below(int bound) { return (int)(unit() * bound); }
static double decades(double low, double high) { return pow(10, low + (high - low) * unit()); }

static void draw_weights(Side *side, double mass) {
  const int kind = below(6);
  real total = 0;
  for (int i = 0; i < side->len; i++) {
    const double kinds[] = {1, 1, unit(), below(3), decades(-12, 0), below(2) * unit()};
    total += side->weights[i] = kinds[kind];
  }
  if (total == 0) total = side->weights[below(side->len)] = 1;
  for (int i = 0; i < side->len; i++) side->weights[i] = (double)(side->weights[i] / total * mass);
  side->is_weighted = kind > 0 || mass != 1;
}

static double draw_entry(int kind) {
  const double kinds[] = {unit(),        unit() - 0.5, below(3), below(2), tan(3 * (unit() - 0.5)),
                          decades(-6, 0)};
  return kinds[kind];
}

static void write_cost_of_points(Instance *p) {
  for (int k = 0; k < p->n * p->m; k++) {
    real square = 0;
    for (int c = 0; c < p->d; c++) {
      real gap =
          (real)p->sides[0].points[k / p->m * p->d + c] - p->sides[1].points[k % p->m * p->d + c];
      square += gap * gap;
    }
    p->cost[k] = (double)(p->power == 2 ? square : powl(square, p->power / 2));
  }
}

// What a method takes.
enum {
  ON_A_LINE = 1,
  COSTS = 2,
  FORBIDDING = 4,
  SPARSE = 8,
  POWERS = 16,
  GRAPHS = 32,
  UNIT_MASS = 64,
  LARGE = 128,
  ALONE = 256,
  PARTIAL = 512
};

// The large ones go from coarse to fine, by axes, or through vector kernels in several bands.
static void draw_sizes(Instance *p, unsigned takes) {
  const int most = takes & LARGE && below(40) == 0 ? (below(8) ? 200 : MOST)
                   : below(8) || takes & GRAPHS    ? MOST_PATTERN
                                                   : 30;
  const int least = most > 30 ? 2 * most / 3 : 1;
  for (Side *side = p->sides; side < p->sides + 2; side++) {
    side->len = least + below(most - least + 1);
    if (!p->is_grid) continue;
    const int longest = (int)(pow(side->len, 1.0 / p->d) + 1e-9);
    side->len = 1;
    for (int c = 0; c < p->d; c++)
      side->len *= (int)(side->counts[c] = longest - below(longest) / 3);
  }
  if (!p->is_grid && below(4) == 0) p->sides[1].len = p->sides[0].len;
  p->n = p->sides[0].len, p->m = p->sides[1].len;
}

static void draw_points(Side *side, const Instance *p, int kind, double offset,
                        const double *units) {
  const double far = below(6) ? 1 : decades(1, 5);
  for (int c = 0; c < p->d; c++) {
    side->origin[c] = offset + units[c] * below(3), side->spacing[c] = units[c] / (1 + below(3));
  }
  for (int i = 0; i < side->len; i++) {
    const double stretch = below(side->len) < 2 ? far : 1;
    for (int c = p->d, rest = i; c--;) {
      double *x = &side->points[i * p->d + c];
      *x = p->is_grid ? side->origin[c] + (double)(rest % side->counts[c]) * side->spacing[c]
                      : offset + stretch * units[c] * draw_entry(kind);
      if (p->is_grid) rest /= (int)side->counts[c];
      else if (p->is_single) *x = (float)*x;
    }
  }
}

static void draw(Instance *p, unsigned takes) {
  p->d = takes & ON_A_LINE ? 1 : 1 + below(MOST_D);
  p->power = takes & POWERS && below(3) == 0 ? 1 + 0.5 * below(5) : 2;
  p->mass = takes & UNIT_MASS || below(3) ? 1 : decades(-8, 8);
  p->has_cost = takes & COSTS && below(2), p->has_structure = (takes & GRAPHS) != 0;
  p->moved = takes & PARTIAL && below(4) == 0 ? p->mass * (below(4) ? unit() : 0.5) : 0;
  p->is_grid = !p->has_cost && !p->has_structure && below(6) == 0, p->is_single = below(8) == 0;
  draw_sizes(p, takes);
  const double scale = below(2) ? 1 : decades(-15, 15);
  const double offset = below(8) || p->is_grid ? 0 : 1e9 * scale, spread = below(6) ? 0 : 4;
  double units[MOST_D];
  for (int c = 0; c < p->d; c++) units[c] = scale * decades(-spread, spread);
  const int kind = below(6), edges = 2 + below(4) % 4, is_directed = below(3) == 0;
  for (Side *side = p->sides; side < p->sides + 2; side++) {
    const int len = side->len;
    draw_weights(side, p->mass);
    draw_points(side, p, kind, offset, units);
    for (int k = 0; k < len * len && p->has_structure; k++) {
      const int mirror = k % len * len + k / len;
      side->structure[k] =
          mirror < k && !is_directed ? side->structure[mirror] : scale * fabs(draw_entry(edges));
    }
  }
  if (p->n == p->m && !p->is_grid && below(4) == 0)
    memcpy(p->sides[1].points, p->sides[0].points, sizeof p->sides->points);
  const int may_forbid =
      p->has_cost && takes & FORBIDDING && !p->moved && p->n <= MOST_PATTERN && below(2);
  const double forbidden = may_forbid ? 0.6 * unit() : 0;
  p->is_sparse = p->has_cost && takes & SPARSE && below(2);
  write_cost_of_points(p);
  const double huge = below(6) ? 1 : decades(1, 6);
  for (int k = 0; k < p->n * p->m && p->has_cost; k++) {
    p->cost[k] = unit() < forbidden ? INFINITY : scale * draw_entry(kind);
    if (below(p->n * p->m) < 2) p->cost[k] = huge * fabs(p->cost[k]);
    if (p->is_single) p->cost[k] = (float)p->cost[k];
  }
}

// `singles` holds the view's entries if the problem is in single precision.
static kantor_matrix dense_of(const Instance *p, const double *values, int rows, int cols,
                              float *singles) {
  if (!p->is_single) return kantor_dense(values, rows, cols, cols, 1);
  for (int k = 0; k < rows * cols; k++) singles[k] = (float)values[k];
  return kantor_dense_f32(singles, rows, cols, cols, 1);
}

static kantor_measure measure_of(const Instance *p, int k) {
  const Side *side = &p->sides[k];
  kantor_measure measure = UNIFORM;
  if (side->is_weighted) measure.weights = kantor_vector(side->weights, side->len);
  if (p->has_structure)
    measure.structure = kantor_dense(side->structure, side->len, side->len, side->len, 1);
  static float singles[2][MOST * MOST_D];
  if (p->is_grid) measure.points = kantor_grid(p->d, side->counts, side->origin, side->spacing);
  else if (!p->has_cost)
    *(p->has_structure ? &measure.features : &measure.points) =
        dense_of(p, side->points, side->len, p->d, singles[k]);
  return measure;
}

static int32_t solve(kantor_solver *s, const Instance *p) {
  static int64_t starts[MOST + 1], columns[MOST * MOST];
  static double values[MOST * MOST];
  static float singles[MOST * MOST];
  const kantor_measure source = measure_of(p, 0), target = measure_of(p, 1);
  kantor_matrix cost = dense_of(p, p->cost, p->has_cost * p->n, p->m, singles);
  if (p->is_sparse) {
    for (int64_t k = 0, count = 0; k < p->n * p->m; k++) {
      if (isfinite(p->cost[k])) columns[count] = k % p->m, values[count++] = p->cost[k];
      starts[k / p->m + 1] = count;
    }
    cost = kantor_csr(starts, columns, values, p->n, p->m);
  }
  return kantor_solve(s, &source, &target, p->has_cost ? &cost : NULL);
}
