// The handles, typed names, exceptions and callbacks. KANTOR_WALK names the output of tests/walk.c.

#include <fstream>
#include <numeric>

#include "check.hpp"

using namespace kantor;

static_assert(!std::is_copy_constructible_v<Solver> && std::is_nothrow_move_assignable_v<Solver>);
static_assert(!std::is_copy_constructible_v<CancelToken> && !std::is_copy_assignable_v<ThreadPool>);
static_assert(!std::is_invocable_v<decltype(option::epsilon), const char *>);

extern "C" long allocations;

static std::vector<std::array<double, 2>> x, y;

static void every_method_gives_the_value_of_c() {
  CHECK(kantor::devices("cpu") == std::vector<std::string>{"cpu"});
  std::ifstream lines(std::getenv("KANTOR_WALK"));
  for (std::int32_t k = 0; k < kantor_method_count(); k++) {
    std::string name, verb;
    std::size_t d, count;
    std::int64_t blocks;
    double wanted;
    CHECK(static_cast<bool>(lines >> name >> verb >> d >> count >> blocks >> wanted));
    std::vector<Measure> measures;
    for (const auto *cloud : {&x, &y}) {
      const Dense columns(cloud->data()->data(), std::int64_t(cloud->size()), std::int64_t(d), 2,
                          1);
      const Dense corner(cloud->data()->data(), blocks, blocks, 2, 1);
      measures.push_back(blocks > 0 ? structure(corner) : points(columns).features(columns));
    }
    measures.resize(count);
    Solver s(name);
    if (verb == "transform") {
      OK(s.transform(measures));
      const auto entries = s.get(result::structure, 1);
      const double *first = entries.data();
      CLOSE(std::accumulate(first, first + entries.rows() * entries.cols(), 0.0), wanted);
    } else {
      OK(verb == "fit" ? s.fit(measures) : s.solve(measures[0], measures[1]));
      CLOSE(s.value(), wanted);
    }
  }
}

static void a_loaded_model_goes_on_like_the_saved_one() {
  const std::vector<Measure> graphs{points(x), points(y)};
  Solver first = gdl(graphs, option::atoms(2), option::epochs(3)), second(gdl);
  REFUSED(second.transform(graphs), KANTOR_ERROR_MODEL, "no model yet");
  const std::string bytes = first.save();
  REFUSED(second.load(bytes.substr(0, 99)), KANTOR_ERROR_MODEL, "truncated");
  second.load(bytes);
  OK(first.update(graphs));
  OK(second.update(graphs));
  CHECK(first.save() == second.save() && first.save() != bytes);
  CHECK(second.get(result::atoms, 1).rows() == 11);
}

static void options_and_results_are_typed() {
  const std::vector<std::array<double, 2>> from{{0, 0}}, to{{3, 4}};
  CLOSE(emd(points(from), points(to), option::power(1)).value(), 5.0);
  CLOSE(emd(points(from), points(to), option::metric::manhattan, option::power(1)).value(), 7.0);
  CLOSE(sliced(points(from), points(to), option::directions(to)).get(result::distance), 5.0);
  const Solver matched = gw(points(std::vector{0, 1, 5}), points(std::vector{5, 0, 1}));
  CHECK(matched.get(result::matching) == std::vector<std::int64_t>{1, 2, 0});
  CLOSE(barycenter_1d({points(std::vector{0}), points(std::vector{4})}).get(result::points)(0, 0),
        2.0);

  Solver s("emd");
  s.set("metric", std::string("chebyshev")).set("power", 1);
  OK(s.solve(points(from), points(to)));
  CLOSE(s.value(), 4.0);
  s.reset("power");
  Array<double> values(0, 0);
  const std::vector<Measure> both{points(from), points(to)};
  OK(s.pairwise(both, both, values));
  CHECK(values(0, 1) == 16 && values(1, 0) == 16 && values(1, 1) == 0);
  CHECK(s.pairwise({points(to)}, {points(from), Measure()}, values) == Status::pairs_failed);
  CHECK(values(0, 0) == 16 && s.get(result::statuses)(0, 1) == KANTOR_ERROR_INPUT);
}

static void errors_carry_their_status() {
  REFUSED(Solver("sinkorn"), KANTOR_ERROR_NAME, "sinkhorn");
  REFUSED(Solver(emd, option::epsilon(1)), KANTOR_ERROR_NAME, "epsilon");
  REFUSED(Solver(sinkhorn, option::epsilon(-1)), KANTOR_ERROR_OPTION, "-1");
  REFUSED(emd(points(std::vector<double>{0, NAN}), points(COST)), KANTOR_ERROR_INPUT,
          "points[1, 0]");
  REFUSED(sinkhorn(points(x), points(y), option::max_iterations(1)), KANTOR_ITERATION_LIMIT,
          "iteration_limit");
  Solver first(emd), second = std::move(first);
  REFUSED(second.value(), KANTOR_ERROR_NO_RESULT, "Nothing has been solved");
  REFUSED(first.solve({}, {}), KANTOR_ERROR_INPUT, "NULL");
}

struct Mine {
  std::int64_t row;
};

template <class Call>
static std::int64_t row_thrown_by(Call call) {
  try {
    (void)call();
  } catch (const Mine &mine) {
    return mine.row;
  }
  return -1;
}

static void exceptions_cross_the_library() {
  Solver s(emd, option::threads(2));
  for (std::uint32_t flags : {0, KANTOR_THREAD_SAFE}) {
    bool is_broken = true;
    const auto gap = [&](std::int64_t i, std::int64_t j) {
      if (is_broken && i == 555) throw Mine{i};
      return std::abs(i - j) + 1;
    };
    const View cost = View::callback(600, 600, gap, flags);
    CHECK(row_thrown_by([&] { return s.solve({}, {}, cost); }) == 555);
    is_broken = false;
    OK(s.solve({}, {}, cost));
    CLOSE(s.value(), 1.0);
  }
  s.set_progress([](const Progress &) -> bool { throw Mine{7}; });
  Solver moved = std::move(s);
  CHECK(row_thrown_by([&] { return moved.solve(points(x), points(y)); }) == 7);
  moved.set_progress([&](const Progress &) { return moved.fit({}) == Status::ok; });
  REFUSED(moved.solve(points(x), points(y)), KANTOR_ERROR_BUSY, "busy");
  moved.set_progress(nullptr);
  OK(moved.solve(points(x), points(y)));
}

// Views are shared, so an exception must reach only the solve in which it was thrown.
static void an_exception_stays_with_its_solve() {
  bool is_broken = true;
  const View cost = View::callback(2, 2, [&](std::int64_t i, std::int64_t j) {
    if (is_broken) throw Mine{3};
    return i + j;
  });
  Solver first(emd), second(emd);
  const kantor_measure uniform{};
  CHECK(kantor_solve(first.raw(), &uniform, &uniform, &cost.raw()) == KANTOR_ERROR_CALLBACK);
  is_broken = false;
  CHECK(row_thrown_by([&] { return second.solve({}, {}, cost); }) == -1);
}

static void a_refused_call_leaves_the_running_one_its_output() {
  Solver s(sinkhorn);
  const std::vector<Measure> both{points(x), points(y)};
  Array<double> values(2, 2);
  s.set_progress([&](const Progress &) {
    REFUSED(s.pairwise({}, {}, values), KANTOR_ERROR_BUSY, "busy");
    CHECK(values.rows() == 2);
    return true;
  });
  OK(s.pairwise(both, both, values));
}

static void solves_can_be_stopped() {
  Solver s(sinkhorn);
  s.set_pool(ThreadPool(2));
  const CancelToken token;
  s.set_cancel(token);
  token.cancel();
  CHECK(s.solve(points(x), points(y)) == Status::cancelled);
  token.reset();
  OK(s.solve(points(x), points(y)));
  s.set_progress([](const Progress &progress) { return progress.seconds < 0; });
  CHECK(s.solve(points(x), points(y)) == Status::cancelled);
}

static void a_reserved_loop_allocates_nothing() {
  Solver s(emd, option::threads(1));
  Triplets plan;
  plan.rows.reserve(21), plan.cols.reserve(21), plan.values.reserve(21);
  auto pull = x;
  s.set_progress([](const Progress &) { return true; });
  CHECK(s.workspace_bytes(points(x), points(y)) > 0);
  const long at_start = allocations;
  s.reserve(points(kantor_shape(12, 2)), points(y));
  const long before = allocations;
  CHECK(before > at_start);
  OK(s.set(option::power(1)).solve(points(x), points(y)));
  s.read(result::plan, plan);
  s.apply(y, pull);
  s.read(result::source_gradient, pull);
  CHECK(allocations == before);
  CLOSE(std::accumulate(plan.values.begin(), plan.values.end(), 0.0), 1.0);
}

static void prices_come_from_options_or_measures() {
  const std::vector<double> two{0, 10}, one{1}, own{7, 4};
  const auto by_target = option::target_price(3.0);
  CLOSE(emd(points(two), points(one), option::source_price(own), by_target).value(), 4.0);
  CLOSE(emd(points(two).prices(own), points(one), by_target).value(), 4.0);
  CLOSE(emd(points(two), points(one), option::period(4)).value(), 1.0);
}

int main() {
  const auto of_x = [](int i, int k) { return (7 * i + 3 * k * i + k) % 17 / 16.0; };
  const auto of_y = [](int i, int k) { return (5 * i + k * i + 2 * k) % 11 / 8.0; };
  for (int i = 1; i <= 12; i++) x.push_back({of_x(i, 1), of_x(i, 2)});
  for (int i = 1; i <= 9; i++) y.push_back({of_y(i, 1), of_y(i, 2)});
  RUN(every_method_gives_the_value_of_c);
  RUN(a_loaded_model_goes_on_like_the_saved_one);
  RUN(options_and_results_are_typed);
  RUN(prices_come_from_options_or_measures);
  RUN(errors_carry_their_status);
  RUN(exceptions_cross_the_library);
  RUN(an_exception_stays_with_its_solve);
  RUN(a_refused_call_leaves_the_running_one_its_output);
  RUN(solves_can_be_stopped);
  RUN(a_reserved_loop_allocates_nothing);
}
