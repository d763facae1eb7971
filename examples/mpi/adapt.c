// Decentralized domain adaptation: agents hold slices of two labelled data sets, and find a plan
// between them, with or without showing each other their points.

#include "../common.h"
#include "kantor_mpi.h"

static const char USAGE[] =
    "usage: adapt [SOURCE SOURCE_LABELS TARGET TARGET_LABELS]\n"
    "A file has a sample a line. Each rank is an agent; on one rank,\n"
    "20 agents run in the process. The target's labels serve only for the score. Without files,\n"
    "the two sets are rings.\n";

enum { AGENTS = 20 };
static const double RELATIVE_EPSILON = 0.05;

static int rank, ranks;

// A sketch errs in proportion to the norms, so the agents agree on an origin amid their points.
static void centre(const table sets[2]) {
  for (int64_t k = 0, d = sets[0].cols; k < d; k++) {
    double mean = 0;
    for (int side = 0; side < 2; side++)
      for (int64_t i = 0; i < sets[side].rows; i++)
        mean += sets[side].values[i * d + k] / (2 * (double)sets[side].rows);
    for (int side = 0; side < 2; side++)
      for (int64_t i = 0; i < sets[side].rows; i++) sets[side].values[i * d + k] -= mean;
  }
}

static double nearest_neighbour_accuracy(table known, table labels, table asked, table truth) {
  double hits = 0;
  for (int64_t j = 0, d = known.cols; j < asked.rows; j++) {
    double least = INFINITY, label = -1;
    for (int64_t i = 0; i < known.rows; i++) {
      double gap = squared_gap(known.values + i * d, asked.values + j * d, d);
      if (gap < least) least = gap, label = labels.values[i];
    }
    hits += label == truth.values[j];
  }
  return hits / (double)asked.rows;
}

// Moves each source to the mean of where the plan sends it, and classifies the targets by those.
static void score(const char *name, table plan, const table sets[2], const table labels[2],
                  double value, int64_t bytes) {
  int64_t d = sets[0].cols;
  table moved = zeros(plan.rows, d);
  for (int64_t i = 0; i < plan.rows; i++)
    for (int64_t j = 0; j < plan.cols; j++) {
      double share = (double)plan.rows * plan.values[i * plan.cols + j];
      for (int64_t k = 0; k < d; k++) moved.values[i * d + k] += share * sets[1].values[j * d + k];
    }
  printf("%-14s accuracy %.3f, value %.5f, %.1f MB sent\n", name,
         nearest_neighbour_accuracy(moved, labels[0], sets[1], labels[1]), value,
         1e-6 * (double)bytes);
  free(moved.values);
}

static void central(table plan, const table sets[2], const table labels[2]) {
  kantor_measure source = {.points = view_of(sets[0])}, target = {.points = view_of(sets[1])};
  kantor_solver *s = new_solver(KANTOR_METHOD_SINKHORN);
  require(s, kantor_set_real(s, KANTOR_OPTION_RELATIVE_EPSILON, RELATIVE_EPSILON));
  require(s, kantor_solve(s, &source, &target, NULL));
  require(s, kantor_get_matrix(s, KANTOR_RESULT_PLAN, 0, plan.values, plan.rows, plan.cols,
                               plan.cols, 1));
  printf("%-14s accuracy %.3f\n", "no adaptation",
         nearest_neighbour_accuracy(sets[0], labels[0], sets[1], labels[1]));
  score("central", plan, sets, labels, kantor_value(s), 0);
  kantor_solver_destroy(s);
}

static void decentralized(int64_t bits, table plan, const table sets[2], const table labels[2]) {
  int agents = ranks > 1 ? ranks : AGENTS, own = ranks > 1 ? 1 : AGENTS, sources = agents / 2;
  kantor_measure slices[AGENTS] = {0};
  int64_t firsts[AGENTS], lens[AGENTS], bytes;
  for (int k = 0; k < own; k++) {
    int side = rank + k >= sources, count = side ? agents - sources : sources,
        place = rank + k - side * sources;
    firsts[k] = sets[side].rows * place / count,
    lens[k] = sets[side].rows * (place + 1) / count - firsts[k];
    slices[k].points =
        view_of((table){sets[side].values + firsts[k] * sets[0].cols, lens[k], sets[0].cols, NULL});
  }
  kantor_solver *s;
  require(NULL, kantor_solver_create(KANTOR_METHOD_DECENTRALIZED, &s));
  if (ranks > 1) require(s, kantor_set_mpi_comm(s, MPI_COMM_WORLD));
  require(s, kantor_set_real(s, KANTOR_OPTION_RELATIVE_EPSILON, RELATIVE_EPSILON));
  require(s, kantor_set_int(s, KANTOR_OPTION_BITS, bits));
  require(s, kantor_fit(s, slices, own));
  require(s, kantor_get_int(s, KANTOR_RESULT_BYTES_SENT, &bytes));

  // Only for the score does one rank see the whole plan, and all the points.
  memset(plan.values, 0, (size_t)(plan.rows * plan.cols) * sizeof(double));
  for (int k = 0; k < own && rank + k < sources; k++) {
    require(s, kantor_get_matrix(s, KANTOR_RESULT_PLANS, k, plan.values + firsts[k] * plan.cols,
                                 lens[k], plan.cols, plan.cols, 1));
  }
  MPI_Allreduce(MPI_IN_PLACE, plan.values, (int)(plan.rows * plan.cols), MPI_DOUBLE, MPI_SUM,
                MPI_COMM_WORLD);
  char name[64];
  snprintf(name, sizeof name, bits ? "%lld bits" : "exact kernels", (long long)bits);
  if (rank == 0) score(name, plan, sets, labels, kantor_value(s), bytes);
  kantor_solver_destroy(s);
}

int main(int argc, char **argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  char **files = read_arguments(argc, argv, (option[]){{NULL, NULL, NULL}}, 4, USAGE);
  table sets[2], labels[2];
  for (int side = 0; side < 2; side++) {
    sets[side] = files ? read_table(files[2 * side]) : ring(200 + 40 * side, 0.5, 1, side);
    labels[side] = files ? read_table(files[2 * side + 1]) : zeros(sets[side].rows, 1);
    for (int64_t i = 0; i < sets[side].rows && !files; i++)
      labels[side].values[i] = sets[side].values[2 * i] > side;
    if (labels[side].rows != sets[side].rows || labels[side].cols != 1 ||
        sets[side].cols != sets[0].cols) {
      fputs("each sample needs one label, and both sets the same columns\n", stderr), exit(1);
    }
  }
  centre(sets);
  table plan = zeros(sets[0].rows, sets[1].rows);
  if (rank == 0) central(plan, sets, labels);
  for (int64_t bits = 0; bits <= 4096; bits = bits ? 4 * bits : 256)
    decentralized(bits, plan, sets, labels);
  MPI_Finalize();
}
