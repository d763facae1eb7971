// A particle code in a periodic box: each rank owns a slab of it, and particles change rank as they
// move. Every step, transport to a mesh that all ranks know pulls them towards its density. The
// short way there leads through the wall.

#include "../common.h"
#include "kantor_mpi.h"

enum { PARTICLES = 4000, CELLS = 1500, STEPS = 25 };

static const double SIDES[2] = {4, 4};
static int rank, ranks;

static int owner(const double *particle) {
  double turns = particle[0] / SIDES[0];
  return (int)((turns - floor(turns)) * ranks) % ranks;
}

// Sends each particle to the owner of its slab. `counts` is room for 4 numbers a rank.
static void migrate(table *own, double *sorted, int *counts) {
  int *starts = counts + ranks, *coming = starts + ranks, *places = coming + ranks, at = 0;
  for (int to = 0; to < ranks; to++) {
    starts[to] = at;
    for (double *p = own->values; p < own->values + 2 * own->rows; p += 2) {
      if (owner(p) == to) sorted[at++] = p[0], sorted[at++] = p[1];
    }
    counts[to] = at - starts[to];
  }
  MPI_Alltoall(counts, 1, MPI_INT, coming, 1, MPI_INT, MPI_COMM_WORLD);
  at = 0;
  for (int from = 0; from < ranks; from++) places[from] = at, at += coming[from];
  MPI_Alltoallv(sorted, counts, starts, MPI_DOUBLE, own->values, coming, places, MPI_DOUBLE,
                MPI_COMM_WORLD);
  own->rows = at / 2;
}

int main(int argc, char **argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  table own = ring(PARTICLES, 0, 0.7, 0.7), mesh = ring(CELLS, 0.8, 1.2, 3.4);
  double *spare = checked(calloc(2 * PARTICLES, sizeof(double)));
  int *counts = checked(calloc(4 * (size_t)ranks, sizeof(int)));
  own.rows = rank == 0 ? PARTICLES : 0;

  kantor_solver *s;
  require(NULL, kantor_solver_create(KANTOR_METHOD_SINKHORN, &s));
  require(s, kantor_set_mpi_comm(s, MPI_COMM_WORLD));
  // Points may lie outside the box, so these need no wrapping.
  kantor_matrix period = kantor_dense(SIDES, 1, 2, 2, 1);
  require(s, kantor_set_matrix(s, KANTOR_OPTION_PERIOD, &period));
  require(s, kantor_set_real(s, KANTOR_OPTION_EPSILON, 0.02));
  require(s, kantor_set_real(s, KANTOR_OPTION_TOLERANCE, 1e-4));
  require(s, kantor_set_int(s, KANTOR_OPTION_WARM_START, 1));
  require(s, kantor_set_int(s, KANTOR_OPTION_SPREAD_GRADIENTS, 1));
  // Once, for the most particles that this rank may ever hold.
  kantor_measure most = {.points = kantor_shape(PARTICLES, 2)}, target = {.points = view_of(mesh)};
  require(s, kantor_reserve(s, &most, &target, NULL));

  for (int step = 1; step <= STEPS; step++) {
    migrate(&own, spare, counts);
    kantor_measure source = {.points = view_of(own)};
    int64_t iterations, is_warm;
    require(s, kantor_solve(s, &source, &target, NULL));
    require(s, kantor_get_int(s, KANTOR_RESULT_ITERATIONS, &iterations));
    require(s, kantor_get_int(s, KANTOR_RESULT_WARM_STARTED, &is_warm));
    require(s, kantor_get_matrix(s, KANTOR_RESULT_SOURCE_GRADIENT, 0, spare, own.rows, 2, 2, 1));
    // A step of PARTICLES / 2 would go all the way.
    for (int64_t k = 0; k < 2 * own.rows; k++) own.values[k] -= 0.08 * PARTICLES * spare[k];
    if (rank == 0) {
      printf("step %d: value %.4f after %lld iterations, %s; rank 0 has %lld particles\n", step,
             kantor_value(s), (long long)iterations, is_warm ? "warm" : "cold",
             (long long)own.rows);
    }
  }
  kantor_solver_destroy(s);
  free(counts), free(spare), free(mesh.values), free(own.values);
  MPI_Finalize();
}
