// Certificates of the methods on clouds, and of their barycenters.

typedef struct {
  real place, weight;
} Atom;

static int by_place(const void *p, const void *q) {
  return (((const Atom *)p)->place > ((const Atom *)q)->place) -
         (((const Atom *)p)->place < ((const Atom *)q)->place);
}

// The coupling in order, along a direction or around `radius` times it. The target's order is
// reversed if `sign` is -1. Returns the number of its pieces.
static int couple(const Instance *p, const double *direction, real radius, int sign,
                  real pieces[][3]) {
  Atom lines[2][MOST];
  for (int side = 0; side < 2; side++) {
    for (int i = 0; i < p->sides[side].len; i++) {
      real place = 0;
      for (int c = 0; c < p->d; c++) {
        const real x = p->sides[side].points[i * p->d + c];
        place += radius > 0 ? powl(x - radius * direction[c], 2)
                            : (x - p->sides[0].points[c]) * direction[c];
      }
      lines[side][i] = (Atom){(side ? sign : 1) * (radius > 0 ? sqrtl(place) : place),
                              p->sides[side].weights[i]};
    }
    qsort(lines[side], (size_t)p->sides[side].len, sizeof(Atom), by_place);
  }
  int count = 0;
  for (Atom *x = lines[0], *y = lines[1]; x < lines[0] + p->n && y < lines[1] + p->m; count++) {
    const real mass = fminl(x->weight, y->weight);
    pieces[count][0] = x->place, pieces[count][1] = y->place, pieces[count][2] = mass;
    x->weight -= mass, y->weight -= mass;
    if (x->weight == 0) x++;
    else y++;
  }
  return count;
}

static real diameter(const Instance *p) {
  real most = 0;
  for (int side = 0; side < 2; side++) {
    for (int k = 0; k < p->sides[side].len * p->d; k++)
      most = fmaxl(most, fabsl((real)p->sides[side].points[k] - p->sides[0].points[k % p->d]));
  }
  return 4 * most;
}

static void projected(kantor_solver *s, const Instance *p) {
  static double directions[MOST * MOST];
  int64_t rows, cols;
  const int is_mean = kantor_get_shape(s, KANTOR_RESULT_DIRECTIONS, 0, &rows, &cols) == KANTOR_OK;
  const int count =
      fetch(s, is_mean ? KANTOR_RESULT_DIRECTIONS : KANTOR_RESULT_DIRECTION, 0, directions);
  const real radius = option(s, KANTOR_OPTION_RADIUS);
  real value = 0, pieces[2 * MOST][3], length = 0;
  for (int k = 0; k < (is_mean ? count : 1); k++) {
    for (int at = couple(p, directions + k * p->d, radius, 1, pieces); at--;)
      value += pieces[at][2] * powl(fabsl(pieces[at][0] - pieces[at][1]), p->power) /
               (is_mean ? count : 1);
  }
  for (int c = 0; c < p->d; c++) length += directions[c] * directions[c];
  WITHIN(length - 1, 1e-14);
  // A circle's distances are rounded at the size of the coordinates themselves.
  const real blur = 1e-13 * (diameter(p) + (radius > 0 ? fabs(p->sides[0].points[0]) : 0));
  WITHIN(kantor_value(s) - value,
         1e-9 * value + p->mass * blur * powl(diameter(p) + blur, p->power - 1));
}

static void sliced_gromov(kantor_solver *s, const Instance *p) {
  static double directions[MOST * MOST];
  const int count = fetch(s, KANTOR_RESULT_DIRECTIONS, 0, directions);
  real value = 0, pieces[2 * MOST][3];
  for (int k = 0; k < count; k++) {
    real sums[2] = {0, 0};
    for (int way = 0; way < 2; way++) {
      const int len = couple(p, directions + k * p->d, 0, 1 - 2 * way, pieces);
      for (int at = 0; at < len * len; at++) {
        const real *u = pieces[at / len], *v = pieces[at % len];
        sums[way] += u[2] * v[2] * powl(fabsl(u[0] - v[0]) - fabsl(u[1] - v[1]), 2);
      }
    }
    value += fminl(sums[0], sums[1]) / count;
  }
  WITHIN(kantor_value(s) - value, 1e-9 * value + 1e-13 * powl(p->mass * diameter(p), 2));
}

typedef real Square[MOST_D][MOST_D];
#define CELLS(d)                \
  for (int r = 0; r < (d); r++) \
    for (int c = 0; c < (d); c++)

static void multiply(int d, Square x, Square y, Square out) {
  CELLS(d) {
    out[r][c] = 0;
    for (int k = 0; k < d; k++) out[r][c] += x[r][k] * y[k][c];
  }
}

// Replaces a positive semi-definite matrix by its root, by Jacobi's rotations.
static void take_root(int d, Square x) {
  Square axes;
  CELLS(d) axes[r][c] = r == c;
  for (int sweep = 0; sweep < 12; sweep++) {
    CELLS(d) {
      if (r >= c || x[r][c] == 0) continue;
      const real angle = atan2l(2 * x[r][c], x[r][r] - x[c][c]) / 2, cosine = cosl(angle),
                 sine = sinl(angle);
      for (int pass = 0; pass < 3; pass++) {
        for (int k = 0; k < d; k++) {
          real *u = pass == 0 ? &x[k][r] : pass == 1 ? &x[r][k] : &axes[k][r];
          real *v = pass == 0 ? &x[k][c] : pass == 1 ? &x[c][k] : &axes[k][c], old = *u;
          *u = cosine * old + sine * *v, *v = cosine * *v - sine * old;
        }
      }
    }
  }
  Square scaled;
  CELLS(d) scaled[r][c] = sqrtl(fmaxl(x[r][r], 0)) * axes[c][r];
  multiply(d, axes, scaled, x);
}

// Between the Gaussians of the two sides, at a mass of 1.
static real bures(const Instance *p, real *size) {
  Square spreads[2] = {{{0}}}, half, whole;
  real means[2][MOST_D] = {{0}}, value = 0;
#define X(i, c) ((real)side->points[(i) * p->d + (c)] - p->sides[0].points[c])
  for (int k = 0; k < 2; k++) {
    const Side *side = &p->sides[k];
    for (int at = 0; at < side->len * p->d; at++)
      means[k][at % p->d] += side->weights[at / p->d] / p->mass * X(at / p->d, at % p->d);
    for (int i = 0; i < side->len; i++) CELLS(p->d)
    spreads[k][r][c] +=
        side->weights[i] / p->mass * (X(i, r) - means[k][r]) * (X(i, c) - means[k][c]);
  }
  for (int c = 0; c < p->d; c++)
    value += powl(means[0][c] - means[1][c], 2) + spreads[0][c][c] + spreads[1][c][c];
  *size = value + 1e-20 * powl(diameter(p), 2);
  take_root(p->d, spreads[0]);
  multiply(p->d, spreads[0], spreads[1], half), multiply(p->d, half, spreads[0], whole);
  take_root(p->d, whole);
  for (int c = 0; c < p->d; c++) value -= 2 * whole[c][c];
  return value;
}

static void gaussian(kantor_solver *s, const Instance *p) {
  real size, value = bures(p, &size);
  WITHIN(kantor_value(s) / p->mass - value, 1e-6 * size);
}

// Half-way between two measures, each is a quarter of their squared distance away.
static void gaussian_midpoint(kantor_solver *s, const Instance *p) {
  real size, value = bures(p, &size);
  WITHIN(kantor_value(s) / p->mass - value / 4, 1e-6 * size);
}

static const Side *fitted_side(kantor_solver *s, const Instance *p) {
  static Side found;
  static double numbers[MOST * MOST];
  found.len = fetch(s, KANTOR_RESULT_WEIGHTS, 0, numbers);
  memcpy(found.weights, numbers, sizeof found.weights);
  fetch(s, KANTOR_RESULT_POINTS, 0, numbers);
  memcpy(found.points, numbers, sizeof found.points);
  real total = 0;
  for (int i = 0; i < found.len; i++) total += found.weights[i];
  WITHIN(total / p->mass - 1, 1e-12);
  return &found;
}

// Far from the origin, rounding the points that are found moves the value.
static real rounding_of_points(const Instance *p) {
  return 1e-14 * diameter(p) * (fabs(p->sides[0].points[0]) + diameter(p)) +
         powl(1e-14 * p->sides[0].points[0], 2);
}

// The value is the mean of W_2^2 from what was found.
static void mean_of_exact(kantor_solver *s, const Instance *p) {
  const Side *found = fitted_side(s, p);
  real wanted = 0;
  for (int k = 0; k < 2; k++)
    wanted += certified(KANTOR_METHOD_EMD, exact, between(p, p->sides + k, found), 1) / 2;
  AGREES(kantor_value(s) / p->mass, wanted, 1e-8 * wanted + rounding_of_points(p));
}

static void midpoint(kantor_solver *s, const Instance *p) {
  mean_of_exact(s, p);
  const real wanted = certified(KANTOR_METHOD_EMD, exact, p, 1) / 4;
  AGREES(kantor_value(s), wanted, 1e-8 * wanted + p->mass * rounding_of_points(p));
}

static void mean_of_sliced(kantor_solver *s, const Instance *p) {
  const Side *found = fitted_side(s, p);
  real wanted = 0;
  for (int k = 0; k < 2; k++)
    wanted += certified(KANTOR_METHOD_SLICED, projected, between(p, p->sides + k, found), 1) / 2;
  AGREES(kantor_value(s) / p->mass, wanted, 1e-8 * wanted + rounding_of_points(p));
}

static void mean_of_entropic(kantor_solver *s, const Instance *p) {
  const Side *found = fitted_side(s, p);
  const double epsilon = number(s, KANTOR_RESULT_EPSILON);
  real wanted = 0;
  for (int k = 0; k < 2; k++) wanted += sinkhorn_between(p, p->sides + k, found, epsilon) / 2;
  for (int j = 0; j < found->len; j++)
    wanted += epsilon * relative_entropy(found->weights[j] / p->mass, 1.0L / found->len);
  AGREES(kantor_value(s) / p->mass, wanted,
         1e-5 * (wanted + epsilon + powl(diameter(p), p->power) / 16));
}

// The means of a plan's rows have the target's mean, and move no further than the plan does.
static void barycentric(kantor_solver *s, const Instance *p) {
  static double mapped[MOST * MOST];
  real move = 0, gaps[MOST_D] = {0};
  fetch(s, KANTOR_RESULT_MAPPED, 0, mapped);
  for (int k = 0; k < p->n * p->d; k++) {
    move += A(k / p->d) * powl((real)mapped[k] - p->sides[0].points[k], 2);
    gaps[k % p->d] += A(k / p->d) * ((real)mapped[k] - p->sides[0].points[k % p->d]);
  }
  for (int k = 0; k < p->m * p->d; k++)
    gaps[k % p->d] -= B(k / p->d) * ((real)p->sides[1].points[k] - p->sides[0].points[k % p->d]);
  for (int c = 0; c < p->d; c++)
    WITHIN(gaps[c], 1e-13 * (diameter(p) + fabs(p->sides[0].points[0])));
  WITHIN(kantor_value(s) - move, 1e-12 * move + rounding_of_points(p));
  const real bound = certified(KANTOR_METHOD_EMD, exact, p, 1);
  AGREES(fmaxl(move, bound), bound, 1e-9 * bound + rounding_of_points(p));
}

// Each mapped view has a mean of 0 and the identity as its covariance.
static void white(kantor_solver *s, const Instance *p) {
  static double mapped[MOST * MOST];
  for (int k = 0; k < 2; k++) {
    const Side *side = &p->sides[k];
    const int d = (int)option(s, KANTOR_OPTION_COMPONENTS);
    fetch(s, KANTOR_RESULT_MAPPED, k, mapped);
    CELLS(d) {
      real mean = 0, product = 0;
      for (int i = 0; i < side->len; i++) {
        mean += side->weights[i] / p->mass * mapped[i * d + r];
        product += side->weights[i] / p->mass * mapped[i * d + r] * mapped[i * d + c];
      }
      WITHIN(mean, 1e-5), WITHIN(product - (r == c), 1e-5);
    }
  }
}
