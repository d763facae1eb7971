// soak COUNT [FIRST]: solves seeded random problems until COUNT have been certified, by checkers
// that know the library through its header alone. A method without a checker is run too, but only
// its status and the finiteness of its results are checked. KANTOR_METHOD narrows the run, and
// KANTOR_DEVICE runs the methods that have a form on that device there.

#include "../c/check.h"
#include "../methods/outcome.h"

#include "draw.h"
#include "linear.h"
#include "clouds.h"
#include "graphs.h"
#include "relaxed.h"

enum { LINEAR = COSTS | FORBIDDING | SPARSE | POWERS, MODEL = GRAPHS | UNIT_MASS };

typedef struct {
  const char *method;
  void (*certify)(kantor_solver *, const Instance *);
  unsigned takes;
  // Its problems in each round.
  int share;
  // The percentage of its feasible problems that it certifies. The rest are refused, or stop early.
  double floor;
} Checker;

static const Checker CHECKERS[] = {
    {"emd", exact, LINEAR | LARGE | PARTIAL, 24, 99.9},
    {"sinkhorn", entropic, LINEAR | LARGE | PARTIAL, 16, 99},
    {"sinkhorn_divergence", divergence, POWERS, 3, 99.9},
    {"sinkhorn_energy", energy, POWERS, 1, 72},
    {"sinkhorn_lpl1", entropic, COSTS | FORBIDDING | POWERS, 1, 99.9},
    {"stochastic", entropic, LINEAR, 1, 99.9},
    {"proximal", nearly_exact, LINEAR, 2, 99.9},
    {"badmm", nearly_exact, LINEAR, 1, 98},
    {"quadratic", quadratic, LINEAR, 3, 99.9},
    {"lowrank", feasible, COSTS | POWERS, 1, 99},
    {"spar_sink", feasible, COSTS | FORBIDDING | POWERS, 3, 99.9},
    {"conditional", conditional, COSTS | POWERS, 2, 99.9},
    {"decentralized", decentralized, 0, 1, 92},
    {"wasserstein_1d", exact, ON_A_LINE | POWERS | LARGE, 4, 99.9},
    {"hcp", feasible, LARGE, 3, 99.9},
    {"sliced", projected, POWERS | LARGE, 2, 99.9},
    {"max_sliced", projected, POWERS, 2, 99.9},
    {"generalized_sliced", projected, POWERS, 1, 99.9},
    {"max_generalized_sliced", projected, POWERS, 1, 99.9},
    {"amortized_max_sliced", projected, POWERS, 1, 99.9},
    {"sliced_gw", sliced_gromov, 0, 1, 99.9},
    {"gaussian", gaussian, 0, 3, 99.9},
    {"gw", gromov, GRAPHS, 4, 94},
    {"fgw", gromov, GRAPHS | COSTS, 4, 94},
    {"srgw", semi_relaxed, GRAPHS, 3, 99.9},
    {"srfgw", semi_relaxed, GRAPHS | COSTS, 3, 99},
    {"barycenter", mean_of_entropic, POWERS, 1, 97},
    {"free_barycenter", mean_of_exact, 0, 1, 99.9},
    {"sliced_barycenter", mean_of_sliced, 0, 1, 99.9},
    {"barycenter_1d", midpoint, ON_A_LINE, 1, 99.9},
    {"interpolation", midpoint, 0, 1, 99.9},
    {"gaussian_barycenter", gaussian_midpoint, 0, 1, 99.9},
    {"gw_barycenter", modelled, MODEL, 1, 99.9},
    {"fgw_barycenter", modelled, MODEL, 1, 99.9},
    {"compression", modelled, MODEL | ALONE, 1, 99.9},
    {"graph_kmeans", modelled, MODEL, 1, 99.9},
    {"gdl", modelled, MODEL, 1, 99.9},
    {"srgw_dictionary", modelled, MODEL, 1, 99.9},
    {"partition", modularity, MODEL | ALONE, 1, 99.9},
    {"graph", adjacency, MODEL, 1, 99.9},
    {"barycentric_map", barycentric, UNIT_MASS, 1, 99.9},
    {"sliced_cca", white, 0, 1, 66},
    {"sliced_gcca", white, 0, 1, 66},
    {"hierarchical", white, 0, 1, 66},
};

// A further kind of problem for a method, with a line of its own in the table.
typedef struct {
  const char *name;
  void (*pose)(kantor_solver *, Instance *);
  Checker checker;
} Variant;

static const Variant VARIANTS[] = {
    {"emd, prices", pose_prices, {"emd", exact_with_prices, LINEAR | LARGE, 4, 99.9}},
    {"emd, bottleneck", pose_bottleneck, {"emd", bottleneck, LINEAR, 2, 99.9}},
    {"emd, period", pose_period, {"emd", exact, POWERS | LARGE | PARTIAL, 3, 99.9}},
    {"sinkhorn, period", pose_period, {"sinkhorn", entropic, POWERS | LARGE, 2, 99}},
    {"fgw, partial", pose_partial, {"fgw", gromov, GRAPHS | COSTS, 1, 99}},
    {"fgw, unbalanced", pose_penalties, {"fgw", penalised, GRAPHS | COSTS, 1, 94}},
    {"lowrank, unbalanced", pose_penalties, {"lowrank", penalised, COSTS | POWERS, 1, 99}},
    {"barycenter, unbalanced", pose_penalties, {"barycenter", mean_of_unbalanced, POWERS, 1, 97}},
    {"barycentric_map, epsilon", pose_entropic_map, {"barycentric_map", entropic_map, UNIT_MASS, 1, 99}},
};

typedef struct {
  kantor_info info;
  const char *name;
  void (*pose)(kantor_solver *, Instance *);
  Checker checker;
  kantor_solver *s;
  long certified, unproven, stopped, infeasible, refused, wrong;
} Tally;

static void choose(kantor_solver *s, const char *method, const char *name) {
  const char *choice;
  int count = 0;
  while (kantor_option_choice(method, name, count, &choice) == KANTOR_OK) count++;
  if (count > 0)
    OK(kantor_option_choice(method, name, below(count), &choice)), kantor_set_text(s, name, choice);
}

// A method ignores here the options that it lacks.
static void draw_options(kantor_solver *s, const kantor_info *method, const Instance *p) {
  const int is_solve = method->traits & KANTOR_TRAIT_SOLVE;
  kantor_set_real(s, KANTOR_OPTION_POWER, p->power);
  kantor_set_real(s, KANTOR_OPTION_RADIUS, (double)fmaxl(diameter(p), 1e-30));
  kantor_reset_option(s, KANTOR_OPTION_SOURCE_PENALTY), kantor_reset_option(s, KANTOR_OPTION_MASS);
  if (p->moved) OK(kantor_set_real(s, KANTOR_OPTION_MASS, p->moved));
  kantor_set_int(s, KANTOR_OPTION_EPOCHS, 2);
  kantor_set_int(s, KANTOR_OPTION_COMPONENTS, 1 + below(p->d) / 2);
  kantor_set_real(s, KANTOR_OPTION_ALPHA, is_solve ? below(5) / 4.0 : 1);
  if (is_solve) kantor_set_int(s, KANTOR_OPTION_PROJECTIONS, 1 + below(8));
  if (is_solve) kantor_set_int(s, KANTOR_OPTION_SEED, below(1000));
  choose(s, method->name, KANTOR_OPTION_CURVE), choose(s, method->name, KANTOR_OPTION_START);
  if (below(4) == 0) choose(s, method->name, KANTOR_OPTION_ALGORITHM);
  else kantor_reset_option(s, KANTOR_OPTION_ALGORITHM);
  if (strcmp(method->name, KANTOR_METHOD_SINKHORN) != 0) return;
  OK(kantor_set_real(s, KANTOR_OPTION_RELATIVE_EPSILON, decades(-4, 1)));
  OK(kantor_set_real(s, KANTOR_OPTION_MEMORY_LIMIT, p->has_cost || below(4) ? 1e9 : 0));
  OK(kantor_set_int(s, KANTOR_OPTION_WARM_START, below(2)));
  choose(s, method->name, KANTOR_OPTION_PRECISION);
  const double unit_cost = p->has_cost || p->moved ? 0 : (double)powl(diameter(p), p->power);
  OK(kantor_set_real(s, KANTOR_OPTION_SOURCE_PENALTY,
                     unit_cost > 0 && below(3) == 0 ? unit_cost * decades(-2, 2) : INFINITY));
}

static void run_one(Tally *t, uint64_t seed) {
  static Instance p;
  draw_state = seed << 20;
  draw(&p, t->checker.takes), draw_options(t->s, &t->info, &p);
  if (t->pose) t->pose(t->s, &p);
  const kantor_measure pair[2] = {measure_of(&p, 0), measure_of(&p, 1)};
  const int32_t status = t->info.traits & KANTOR_TRAIT_SOLVE ? solve(t->s, &p)
                         : t->info.traits & KANTOR_TRAIT_FIT
                             ? kantor_fit(t->s, pair, t->checker.takes & ALONE ? 1 : 2)
                             : kantor_transform(t->s, pair, 2);
  const Outcome got = outcome_of(t->s, t->info.name, status);
  fault = NULL, is_unproven = !t->checker.certify;
  if (status == KANTOR_ERROR_INFEASIBLE) WITHIN(t->pose == pose_prices || stranded(&p) < 1e-10, 0);
  else if (status < 0) WITHIN(!is_refusal(&got), 0);
  else within(got.not_finite != NULL, 0, got.not_finite);
  if (status == KANTOR_OK && t->checker.certify) t->checker.certify(t->s, &p);
  if (fault)
    printf("%s, seed %lu, %d x %d, status %d: %s is %Lg, past %Lg. %s\n", t->name,
           (unsigned long)seed, p.n, p.m, status, fault, fault_gap, fault_slack, got.message);
  if (getenv("KANTOR_METHOD") && !fault && status != KANTOR_OK && status != KANTOR_ERROR_INFEASIBLE)
    printf("seed %lu, %d x %d, status %d. %s\n", (unsigned long)seed, p.n, p.m, status,
           got.message);
  ++*(fault                               ? &t->wrong
      : status == KANTOR_ERROR_INFEASIBLE ? &t->infeasible
      : status < 0                        ? &t->refused
      : status > 0                        ? &t->stopped
      : is_unproven                       ? &t->unproven
                                          : &t->certified);
}

int main(int count, char **arguments) {
  static Tally tallies[256];
  CHECK(count > 1 && kantor_method_count() <= 256);
  const char *only = getenv("KANTOR_METHOD"), *device = getenv("KANTOR_DEVICE");
  Tally *end = tallies;
  for (int32_t k = 0; k < kantor_method_count(); k++) {
    end->info.size = sizeof end->info;
    OK(kantor_method_info(k, &end->info));
    if (only && strcmp(only, end->info.name) != 0) continue;
    end->checker =
        (Checker){.takes = end->info.traits & KANTOR_TRAIT_STRUCTURE ? MODEL : 0, .share = 1};
    for (size_t at = 0; at < sizeof CHECKERS / sizeof *CHECKERS; at++) {
      if (strcmp(CHECKERS[at].method, end->info.name) == 0) end->checker = CHECKERS[at];
    }
    end->s = create(end->info.name);
    if (device && kantor_set_text(end->s, KANTOR_OPTION_DEVICE, device) != KANTOR_OK) {
      kantor_solver_destroy(end->s);
      continue;
    }
    end->checker.takes &= device ? ~(unsigned)SPARSE : ~0u, end->name = end->info.name;
    const kantor_info info = end++->info;
    for (size_t at = 0; at < sizeof VARIANTS / sizeof *VARIANTS && !device; at++) {
      const Variant *own = &VARIANTS[at];
      if (strcmp(own->checker.method, info.name) != 0) continue;
      *end++ = (Tally){.info = info, .name = own->name, .pose = own->pose, .checker = own->checker,
                       .s = create(info.name)};
    }
  }
  long certified = 0, wrong = 0;
  for (long round = count > 2 ? atol(arguments[2]) : 0, left = atol(arguments[1]);
       certified < atol(arguments[1]) && left-- > 0; round++) {
    certified = wrong = 0;
    for (Tally *t = tallies; t < end; t++) {
      for (int k = 0; k < t->checker.share; k++) run_one(t, (uint64_t)(100 * round + k));
      certified += t->certified + t->infeasible, wrong += t->wrong;
    }
  }
  printf("%-24s certified infeasible  unproven   stopped   refused     wrong\n", "");
  for (Tally *t = tallies; t < end; t++) {
    printf("%-24s%10ld %10ld%10ld%10ld%10ld%10ld\n", t->name, t->certified, t->infeasible,
           t->unproven, t->stopped, t->refused, t->wrong);
    const double runs = (double)(t->certified + t->unproven + t->stopped + t->refused);
    const double least = t->checker.floor / 100, chance = 4 * sqrt(runs * least * (1 - least));
    if ((double)t->certified < floor(least * runs - chance))
      wrong++, printf("%s is below its floor of %g%%\n", t->name, t->checker.floor);
    kantor_solver_destroy(t->s);
  }
  printf("test soak::%ld_problems_are_certified ... %s\n", certified, wrong ? "FAILED" : "ok");
  return wrong > 0;
}
