! Each rank but the first holds one point of a line and of its shifted copy.
program ranks_test
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use kantor
  use kantor_mpi
  implicit none
  ! Unlike the module mpi, this serves any version of the compiler.
  include "mpif.h"
  type(kantor_solver) :: solver
  real(dp), allocatable, target :: x(:, :), y(:, :)
  integer :: rank, ranks, status

  call mpi_init(status)
  call mpi_comm_rank(mpi_comm_world, rank, status)
  call mpi_comm_size(mpi_comm_world, ranks, status)
  allocate (x(min(rank, 1), 1), source=real(rank, dp))
  allocate (y(min(rank, 1), 1), source=ranks - rank + 0.5_dp)
  call solver%create("sliced", status)
  call solver%set("spread_target", .true., status)
  call kantor_set_mpi_comm(solver, mpi_comm_world, status)
  if (status /= kantor_ok) error stop "test mpi::fortran ... FAILED to join"
  call solver%solve(kantor_measure(points=kantor_view(x)), kantor_measure(points=kantor_view(y)), &
    status=status)
  if (status /= kantor_ok) error stop "test mpi::fortran ... FAILED to solve"
  if (abs(solver%value() - 0.25_dp) > 1e-12_dp) error stop "test mpi::fortran ... FAILED"
  if (rank == 0) print "(a)", "test mpi::fortran ... ok"
  call solver%destroy()
  call mpi_finalize(status)
end program
