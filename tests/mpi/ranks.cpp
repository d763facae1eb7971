// Each rank holds one point of a line and of its shifted copy.

#include <cmath>
#include <cstdio>
#include <kantor_mpi.hpp>
#include <limits>
#include <string>

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  kantor::Solver solver("sliced", kantor::option::spread_target(true));
  kantor::set_mpi_comm(solver, MPI_COMM_WORLD);
  std::vector<double> x{1.0 * rank}, y{ranks - 1 - rank + 0.5};
  const auto solve = [&] {
    return solver.solve(kantor::Measure().points(x), kantor::Measure().points(y));
  };
  bool holds = solve() == kantor::Status::ok && std::abs(solver.value() - 0.25) < 1e-12;
  if (rank == 1) x[0] = std::numeric_limits<double>::quiet_NaN();
  try {
    holds &= solve() == kantor::Status::ok && ranks == 1;
  } catch (const kantor::Error &error) {
    holds &= std::string(error.what()).find("on rank 1: source.points[0, 0] is NaN") !=
             std::string::npos;
  }
  if (rank == 0 || !holds) std::printf("test mpi::cpp ... %s\n", holds ? "ok" : "FAILED");
  MPI_Finalize();
  return !holds;
}
