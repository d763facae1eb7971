// One solve on the ranks of mpiexec. It prints the least time of several, and the most memory of a
// rank. usage: ranks METHOD POINTS LAYOUT [OPTION VALUE]..., where LAYOUT is alone, whole or spread

#include "../tests/c/check.h"
#include "kantor_mpi.h"

#include <sys/resource.h>

enum { D = 3, REPEATS = 3 };

static double peak_megabytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return 1.024e-3 * (double)usage.ru_maxrss;
}

// The same cloud on any number of ranks: a cube, bent a little for the target.
static kantor_measure part(int64_t first, int64_t end, int side) {
  static const double STEPS[D] = {0.8191725133961645, 0.6710436067037893, 0.5497004779019703};
  double *points = malloc((size_t)(end - first) * D * sizeof(double));
  for (int64_t at = first * D; at < end * D; at++) {
    double x = fmod(0.3 * side + STEPS[at % D] * (double)(at / D), 1);
    points[at - first * D] = side ? x * x + 0.2 : x;
  }
  return cloud(points, end - first, D);
}

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  CHECK(argc >= 4);
  int64_t n = atoll(argv[2]), first = n * rank / ranks, end = n * (rank + 1) / ranks;
  int is_spread = strcmp(argv[3], "spread") == 0;
  kantor_measure source = part(first, end, 0),
                 target = is_spread ? part(first, end, 1) : part(0, n, 1);
  kantor_solver *s = create(argv[1]);
  if (strcmp(argv[3], "alone") != 0) OK(kantor_set_mpi_comm(s, MPI_COMM_WORLD));
  OK(kantor_set_int(s, "spread_target", is_spread));
  for (int k = 4; k + 1 < argc; k += 2) OK(kantor_set_real(s, argv[k], atof(argv[k + 1])));
  double before = peak_megabytes(), least = INFINITY;
  for (int k = 0; k < REPEATS; k++) {
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    CHECK(kantor_solve(s, &source, &target, NULL) >= 0);
    least = fmin(least, MPI_Wtime() - start);
  }
  double megabytes = peak_megabytes() - before;
  MPI_Allreduce(MPI_IN_PLACE, &megabytes, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  if (rank == 0) printf("%g %g %.17g\n", least, megabytes, kantor_value(s));
  kantor_solver_destroy(s);
  MPI_Finalize();
}
