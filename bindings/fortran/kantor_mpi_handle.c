// Turns Fortran's integer communicator into C's. Compile it with mpicc, beside kantor_mpi.f90.

#include "kantor_mpi.h"

int32_t kantor_set_mpi_handle(kantor_solver *s, int64_t handle);

int32_t kantor_set_mpi_handle(kantor_solver *s, int64_t handle) {
  return kantor_set_mpi_comm(s, MPI_Comm_f2c((MPI_Fint)handle));
}
