// The C++ binding against direct.c.

#include <cstdio>
#include <kantor.hpp>

extern "C" {
void direct_problem(double *weights, double *cost);
double direct_seconds();
double direct_call(int is_exact);
}

int main() {
  using namespace kantor;
  std::vector<double> a(1000), cost(1000 * 1000);
  direct_problem(a.data(), cost.data());
  for (const bool is_exact : {true, false}) {
    const auto call = [&] {
      const Solver s =
          (is_exact ? emd : sinkhorn)(weights(a), weights(a), col_major(cost, 1000, 1000));
      s.get(result::source_potential), s.get(result::target_potential);
      Triplets entries;
      is_exact ? s.read(result::plan, entries) : (void)s.get(result::plan);
      return s.value();
    };
    for (int round = 0; round < 200; round++) {
      const double start = direct_seconds(), wanted = direct_call(is_exact),
                   middle = direct_seconds();
      if (call() != wanted) return 1;
      std::printf("C++ %s %g %g\n", is_exact ? "emd" : "sinkhorn", middle - start,
                  direct_seconds() - middle);
    }
  }
}
