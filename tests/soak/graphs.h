// Certificates of the methods on graphs: a feasible plan, whose four-index sum is the value.

static real four_index_sum(const Instance *p, const double *plan, real *size) {
  real sum = *size = 0;
  PAIRS(p) {
    for (int at = 0; at < p->n * p->m && plan[k] > 0; at++) {
      const real x = p->sides[0].structure[i * p->n + at / p->m],
                 y = p->sides[1].structure[j * p->m + at % p->m];
      sum += (real)plan[k] * plan[at] * (x - y) * (x - y),
          *size += (real)plan[k] * plan[at] * (x * x + y * y);
    }
  }
  return sum;
}

static real largest_entry(const Instance *p) {
  real largest = 0;
  for (const Side *side = p->sides; side < p->sides + 2; side++) {
    for (int k = 0; k < side->len * side->len; k++)
      largest = fmaxl(largest, fabs(side->structure[k]));
  }
  return largest;
}

// Sums that cancel are rounded at the size of the `largest` entry.
static void priced(const Plan *t, const Instance *p, real value, real alpha, int is_balanced,
                   real largest) {
  real size, sum = four_index_sum(p, t->entries, &size);
  WITHIN(marginal_error(t, p, is_balanced), 1.001e-9);
  WITHIN(value - alpha * sum - (1 - alpha) * t->cost,
         1e-9 * (alpha * size + (1 - alpha) * t->size) + 1e-14 * powl(p->mass * largest, 2));
}

static real alpha_of(kantor_solver *s) {
  const double alpha = option(s, KANTOR_OPTION_ALPHA);
  return isnan(alpha) ? 1 : alpha;
}

static void gromov(kantor_solver *s, const Instance *p) {
  priced(read_plan(s, p, 0), p, kantor_value(s), alpha_of(s), 1, largest_entry(p));
}
static void semi_relaxed(kantor_solver *s, const Instance *p) {
  priced(read_plan(s, p, 0), p, kantor_value(s), alpha_of(s), 0, largest_entry(p));
}

// Each graph's loss is that of its plan to the model, for which alpha is 1.
static void modelled(kantor_solver *s, const Instance *p) {
  static Instance q;
  static Plan t;
  static double losses[MOST], codes[MOST * MOST], atom[MOST * MOST], labels[MOST];
  int64_t rows, atoms;
  const int count = fetch(s, KANTOR_RESULT_LOSSES, 0, losses);
  const int has_atoms = kantor_get_shape(s, KANTOR_RESULT_ATOMS, 0, &rows, &atoms) == KANTOR_OK;
  const int is_mixed = has_atoms && !isnan(option(s, KANTOR_OPTION_ATOMS));
  const int is_balanced = has_atoms || !isnan(option(s, KANTOR_OPTION_RESAMPLE_WEIGHTS));
  real mean = 0;
  for (int k = 0; k < count; k++) {
    Side *model = &q.sides[1];
    q.sides[0] = p->sides[k], q.n = p->sides[k].len, q.mass = 1;
    if (has_atoms)
      fetch(s, is_mixed ? KANTOR_RESULT_EMBEDDINGS : KANTOR_RESULT_LABELS, 0,
            is_mixed ? codes : labels);
    q.m = model->len = fetch(s, has_atoms ? KANTOR_RESULT_ATOMS : KANTOR_RESULT_STRUCTURE,
                             has_atoms && !is_mixed ? (int)labels[k] : 0, model->structure);
    atoms = is_mixed ? (int64_t)option(s, KANTOR_OPTION_ATOMS) : 0;
    for (int a = 0; a < atoms; a++) {
      fetch(s, KANTOR_RESULT_ATOMS, a, atom);
      for (int at = 0; at < q.m * q.m; at++)
        model->structure[at] = (a ? model->structure[at] : 0) + codes[k * atoms + a] * atom[at];
    }
    for (int j = 0; j < q.m; j++) model->weights[j] = 1.0 / q.m;
    fetch(s, KANTOR_RESULT_PLANS, k, t.entries), add_up(&t, &q);
    priced(&t, &q, losses[k], 1, is_balanced, largest_entry(p));
    mean += losses[k] / count;
  }
  WITHIN(kantor_value(s) - mean, 1e-12 * mean);
}

static void modularity(kantor_solver *s, const Instance *p) {
  double labels[MOST];
  real degrees[MOST] = {0}, inside = 0, total = 0, expected = 0;
  const double *edges = p->sides[0].structure;
  fetch(s, KANTOR_RESULT_LABELS, 0, labels);
  CELLS(p->n) {
    const real edge = r == c ? 0 : fmax(edges[r * p->n + c], edges[c * p->n + r]);
    degrees[r] += edge, total += edge, inside += labels[r] == labels[c] ? edge : 0;
  }
  const Side *side = p->sides;
  CELLS(p->n) {
    if (labels[r] == labels[c])
      expected += side->is_weighted ? side->weights[r] * side->weights[c]
                                    : degrees[r] * degrees[c] / (total * total);
  }
  if (total > 0) WITHIN(kantor_value(s) + inside / total - expected, 1e-12);
}

static void adjacency(kantor_solver *s, const Instance *p) {
  static double edges[MOST * MOST];
  fetch(s, KANTOR_RESULT_STRUCTURE, 0, edges);
  for (int k = 0; k < p->n * p->n; k++) WITHIN(edges[k] - p->sides[0].structure[k], 0);
}
