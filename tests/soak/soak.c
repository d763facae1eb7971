// soak COUNT [FIRST]: solves seeded random problems until COUNT have been certified, by checkers
// that know the library through its header alone. A method without a checker is run too, but only
// its status and the finiteness of its results are checked. KANTOR_METHOD narrows the run.

#include "../c/check.h"
#include "../methods/outcome.h"

#include "draw.h"
#include "linear.h"
#include "clouds.h"
#include "graphs.h"

enum { LINEAR = COSTS | FORBIDDING | SPARSE | POWERS, MODEL = GRAPHS | UNIT_MASS };

typedef struct {
  const char *method;
  void (*certify)(kantor_solver *, const Instance *);
  unsigned takes;
  // Its problems in each round.
  int share;
} Checker;

static const Checker CHECKERS[] = {
    {"emd", exact, LINEAR | LARGE, 24},
    {"sinkhorn", entropic, LINEAR | LARGE, 16},
    {"sinkhorn_divergence", divergence, POWERS, 3},
    {"sinkhorn_energy", energy, POWERS, 1},
    {"sinkhorn_lpl1", entropic, COSTS | FORBIDDING | POWERS, 1},
    {"stochastic", entropic, LINEAR, 1},
    {"proximal", nearly_exact, LINEAR, 2},
    {"badmm", nearly_exact, LINEAR, 1},
    {"quadratic", quadratic, LINEAR, 3},
    {"lowrank", feasible, COSTS | POWERS, 1},
    {"spar_sink", feasible, COSTS | FORBIDDING | POWERS, 3},
    {"conditional", conditional, COSTS | POWERS, 2},
    {"decentralized", decentralized, 0, 1},
    {"wasserstein_1d", exact, ON_A_LINE | POWERS | LARGE, 4},
    {"hcp", feasible, LARGE, 3},
    {"sliced", projected, POWERS | LARGE, 2},
    {"max_sliced", projected, POWERS, 2},
    {"generalized_sliced", projected, POWERS, 1},
    {"max_generalized_sliced", projected, POWERS, 1},
    {"amortized_max_sliced", projected, POWERS, 1},
    {"sliced_gw", sliced_gromov, 0, 1},
    {"gaussian", gaussian, 0, 3},
    {"gw", gromov, GRAPHS, 4},
    {"fgw", gromov, GRAPHS | COSTS, 4},
    {"srgw", semi_relaxed, GRAPHS, 3},
    {"srfgw", semi_relaxed, GRAPHS | COSTS, 3},
    {"barycenter", mean_of_entropic, POWERS, 1},
    {"free_barycenter", mean_of_exact, 0, 1},
    {"sliced_barycenter", mean_of_sliced, 0, 1},
    {"barycenter_1d", midpoint, ON_A_LINE, 1},
    {"interpolation", midpoint, 0, 1},
    {"gaussian_barycenter", gaussian_midpoint, 0, 1},
    {"gw_barycenter", modelled, MODEL, 1},
    {"fgw_barycenter", modelled, MODEL, 1},
    {"compression", modelled, MODEL | ALONE, 1},
    {"graph_kmeans", modelled, MODEL, 1},
    {"gdl", modelled, MODEL, 1},
    {"srgw_dictionary", modelled, MODEL, 1},
    {"partition", modularity, MODEL | ALONE, 1},
    {"graph", adjacency, MODEL, 1},
    {"barycentric_map", barycentric, UNIT_MASS, 1},
    {"sliced_cca", white, 0, 1},
    {"sliced_gcca", white, 0, 1},
    {"hierarchical", white, 0, 1},
};

typedef struct {
  kantor_info info;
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
  const double unit_cost = p->has_cost ? 0 : (double)powl(diameter(p), p->power);
  OK(kantor_set_real(s, KANTOR_OPTION_SOURCE_PENALTY,
                     unit_cost > 0 && below(3) == 0 ? unit_cost * decades(-2, 2) : INFINITY));
}

static void run_one(Tally *t, uint64_t seed) {
  static Instance p;
  draw_state = seed << 20;
  draw(&p, t->checker.takes), draw_options(t->s, &t->info, &p);
  const kantor_measure pair[2] = {measure_of(&p, 0), measure_of(&p, 1)};
  const int32_t status = t->info.traits & KANTOR_TRAIT_SOLVE ? solve(t->s, &p)
                         : t->info.traits & KANTOR_TRAIT_FIT
                             ? kantor_fit(t->s, pair, t->checker.takes & ALONE ? 1 : 2)
                             : kantor_transform(t->s, pair, 2);
  const Outcome got = outcome_of(t->s, t->info.name, status);
  fault = NULL, is_unproven = !t->checker.certify;
  if (status == KANTOR_ERROR_INFEASIBLE) WITHIN(stranded(&p) < 1e-10, 0);
  else if (status < 0) WITHIN(!is_refusal(&got), 0);
  else within(got.not_finite != NULL, 0, got.not_finite);
  if (status == KANTOR_OK && t->checker.certify) t->checker.certify(t->s, &p);
  if (fault)
    printf("%s, seed %lu, %d x %d, status %d: %s is %Lg, past %Lg. %s\n", t->info.name,
           (unsigned long)seed, p.n, p.m, status, fault, fault_gap, fault_slack, got.message);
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
  const char *only = getenv("KANTOR_METHOD");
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
    end->s = create(end->info.name), end++;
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
    printf("%-24s%10ld %10ld%10ld%10ld%10ld%10ld\n", t->info.name, t->certified, t->infeasible,
           t->unproven, t->stopped, t->refused, t->wrong);
    // A checker that seldom gets to certify would prove little.
    wrong += t->checker.certify && 2 * t->certified < t->unproven + t->stopped + t->refused;
    kantor_solver_destroy(t->s);
  }
  printf("test soak::%ld_problems_are_certified ... %s\n", certified, wrong ? "FAILED" : "ok");
  return wrong > 0;
}
