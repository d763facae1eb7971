// Kantor over MPI, for C++17. MIT OR Apache-2.0. See kantor_mpi.h.

#pragma once

#include "kantor.hpp"
#include "kantor_mpi.h"

namespace kantor {

// Joins the solvers of the ranks of `comm`, which all call this.
inline void set_mpi_comm(Solver &solver, MPI_Comm comm) {
  const std::int32_t status = kantor_set_mpi_comm(solver.raw(), comm);
  if (status < 0) throw Error(status, "the solver could not take this MPI communicator");
}

}  // namespace kantor
