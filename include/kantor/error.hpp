// Statuses and exceptions.

#pragma once

#include <cstdint>
#include <exception>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

#include "../kantor.h"

namespace kantor {

// How a call that gave a result ended. Later releases may add other early stops.
enum class Status : std::int32_t {
  ok = KANTOR_OK,
  iteration_limit = KANTOR_ITERATION_LIMIT,
  time_limit = KANTOR_TIME_LIMIT,
  cancelled = KANTOR_CANCELLED,
  stalled = KANTOR_STALLED,
  pairs_failed = KANTOR_PAIRS_FAILED,
};

class Error : public std::runtime_error {
 public:
  Error(std::int32_t status, const std::string &message)
      : std::runtime_error(message), status_(status) {}

  // One of the statuses of kantor.h. It is positive only if a one-call function stopped early.
  std::int32_t status() const noexcept { return status_; }

 private:
  std::int32_t status_;
};

namespace detail {

inline std::int32_t check(std::int32_t status, const kantor_solver *solver = nullptr) {
  if (status < 0) throw Error(status, kantor_error_message(solver));
  return status;
}

// Carries the first exception of a callback, on any thread, across the C frames.
class Courier {
 public:
  template <class Body>
  std::int32_t guard(Body &&body) noexcept {
    try {
      return body();
    } catch (...) {
      const std::lock_guard<std::mutex> lock(mutex_);
      if (!caught_) caught_ = std::current_exception();
      return 1;
    }
  }

  std::exception_ptr take() {
    const std::lock_guard<std::mutex> lock(mutex_);
    return std::exchange(caught_, nullptr);
  }

 private:
  std::mutex mutex_;
  std::exception_ptr caught_;
};

}  // namespace detail
}  // namespace kantor
