# The targets of a prefix that `make install` has filled, or will fill during the build.
function(_kantor_add_targets prefix fortran_source)
  if(NOT TARGET Kantor::kantor)
    add_library(Kantor::kantor SHARED IMPORTED GLOBAL)
    add_library(Kantor::kantor_static STATIC IMPORTED GLOBAL)
    set_target_properties(Kantor::kantor PROPERTIES
      IMPORTED_LOCATION "${prefix}/lib/libkantor.so.1"
      IMPORTED_SONAME libkantor.so.1
      INTERFACE_INCLUDE_DIRECTORIES "${prefix}/include")
    set_target_properties(Kantor::kantor_static PROPERTIES
      IMPORTED_LOCATION "${prefix}/lib/libkantor.a"
      INTERFACE_LINK_LIBRARIES "m;pthread;dl"
      INTERFACE_INCLUDE_DIRECTORIES "${prefix}/include")
  endif()
  # A compiled module serves one compiler only, so each project builds its own.
  if(CMAKE_Fortran_COMPILER_LOADED AND NOT TARGET Kantor::fortran)
    set(modules "${CMAKE_CURRENT_BINARY_DIR}/kantor_modules")
    add_library(kantor_fortran OBJECT EXCLUDE_FROM_ALL "${fortran_source}")
    add_library(Kantor::fortran ALIAS kantor_fortran)
    set_target_properties(kantor_fortran PROPERTIES
      Fortran_MODULE_DIRECTORY "${modules}"
      POSITION_INDEPENDENT_CODE ON
      INTERFACE_INCLUDE_DIRECTORIES "${modules}")
  endif()
endfunction()
