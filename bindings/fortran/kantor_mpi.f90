! Kantor over MPI, for Fortran 2008. MIT OR Apache-2.0.
! Compile this file after kantor.f90, and link kantor_mpi_handle.c too. See kantor_mpi.h.
module kantor_mpi
  use, intrinsic :: iso_c_binding
  use kantor, only: kantor_solver
  implicit none
  private

  public :: kantor_set_mpi_comm

  interface
    integer(c_int32_t) function c_set_mpi_handle(solver, handle) &
      bind(c, name="kantor_set_mpi_handle")
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: handle
    end function
  end interface

contains

  ! Joins the solvers of the ranks of `comm`, which all call this. With mpi_f08, pass comm%mpi_val.
  subroutine kantor_set_mpi_comm(solver, comm, status)
    type(kantor_solver), intent(inout) :: solver
    integer, intent(in) :: comm
    integer, intent(out) :: status
    status = c_set_mpi_handle(solver%c_handle(), int(comm, c_int64_t))
  end subroutine

end module
