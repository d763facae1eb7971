// The harness of the C++ tests, and one small problem whose answer is known.

#pragma once

#include <cmath>
#include <cstdlib>
#include <iostream>
#include <kantor.hpp>

inline void check_at(bool holds, std::string_view claim, int line) {
  if (holds) return;
  std::cout << "FAILED\nline " << line << ": " << claim << std::endl;
  std::exit(1);
}

template <class Call>
void check_refused(Call call, std::int32_t status, const std::string &words, int line) {
  try {
    call();
  } catch (const kantor::Error &error) {
    const std::string message = error.what();
    return check_at(error.status() == status && message.find(words) != message.npos, message, line);
  }
  check_at(false, "nothing was thrown", line);
}

#define CHECK(...) check_at((__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define CLOSE(got, wanted) CHECK(std::abs((got) - (wanted)) <= 1e-12 * std::abs(wanted))
#define OK(...) CHECK((__VA_ARGS__) == kantor::Status::ok)
#define REFUSED(call, status, words) check_refused([&] { (void)(call); }, status, words, __LINE__)
#define RUN(test) (std::cout << "test cpp::" #test " ... ", test(), std::cout << "ok\n")

inline const std::vector<double> COST{1, 5, 3, 4, 2, 8};
inline constexpr double VALUE = 2.5;
