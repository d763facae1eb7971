# Gives Kantor::kantor (shared) and Kantor::kantor_static. Where Fortran is enabled, it also gives
# Kantor::fortran, the module, to link beside either.

get_filename_component(_kantor_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
include("${CMAKE_CURRENT_LIST_DIR}/KantorTargets.cmake")
_kantor_add_targets("${_kantor_prefix}" "${_kantor_prefix}/include/kantor.f90")
unset(_kantor_prefix)
