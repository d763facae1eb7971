! The Fortran binding against direct.c.
program timed
  use, intrinsic :: iso_c_binding
  use kantor
  implicit none
  interface
    subroutine direct_problem(weights, cost) bind(c)
      import
      real(c_double), target :: weights(*), cost(*)
    end subroutine
    real(c_double) function direct_seconds() bind(c)
      import
    end function
    real(c_double) function direct_call(is_exact) bind(c)
      import
      integer(c_int), value :: is_exact
    end function
  end interface
  character(8), parameter :: methods(0:1) = ["sinkhorn", "emd     "]
  real(c_double), target, save :: a(1000), cost(1000, 1000)
  real(c_double) :: start, middle, wanted, f(1000), g(1000), masses(2000)
  real(c_double), allocatable :: plan(:, :)
  integer(c_int64_t) :: rows(2000), cols(2000), count
  type(kantor_solver) :: s
  integer :: is_exact, round, status

  call direct_problem(a, cost)
  do is_exact = 1, 0, -1
    do round = 1, 200
      start = direct_seconds()
      wanted = direct_call(is_exact)
      middle = direct_seconds()
      call s%create(methods(is_exact), status)
      call s%solve(a, a, cost, status)
      call s%get("source_potential", f, status)
      call s%get("target_potential", g, status)
      if (is_exact == 1) then
        call s%get_triplets("plan", rows, cols, masses, count, status)
      else
        allocate (plan(1000, 1000))
        call s%get("plan", plan, status)
      end if
      if (any([status /= kantor_ok, abs(s%value() - wanted) > 0])) error stop
      call s%destroy()
      if (allocated(plan)) deallocate (plan)
      print '(2a, 2es12.4)', "Fortran ", methods(is_exact), middle - start, &
        direct_seconds() - middle
    end do
  end do
end program
