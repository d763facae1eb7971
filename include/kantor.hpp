// Kantor for C++17: optimal transport. MIT OR Apache-2.0. Link as for kantor.h.
//
//   kantor/views.hpp   arrays, callbacks and measures as inputs
//   kantor/solver.hpp  the handles, and the one-call form
//   kantor/names.hpp   every method, option and result

#pragma once

#include "kantor/names.hpp"
