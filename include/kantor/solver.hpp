// The handles, which free themselves and can be moved but not copied. A negative status throws
// Error.

#pragma once

#include <algorithm>
#include <functional>
#include <string_view>
#include <vector>

#include "views.hpp"

namespace kantor {

// An option with its value, such as option::epsilon(0.1) or option::metric::manhattan.
template <class T>
struct Setting {
  const char *name;
  T value;
};

using Choice = Setting<const char *>;

template <class T>
struct Option {
  const char *name;
  Setting<T> operator()(T value) const { return {name, std::move(value)}; }
};

// An option that takes an array, or one number in its place.
struct NumbersOption {
  const char *name;
  Setting<View> operator()(View values) const { return {name, std::move(values)}; }
  Setting<double> operator()(double value) const { return {name, value}; }
};

// The name of a result, with the type that Solver::get gives it.
template <class T>
struct Result {
  const char *name;
};

// A matrix that owns its entries, row by row.
template <class T>
class Array {
 public:
  using value_type = T;

  Array(std::int64_t rows, std::int64_t cols)
      : entries_(static_cast<std::size_t>(rows) * static_cast<std::size_t>(cols)),
        rows_(rows),
        cols_(cols) {}

  T operator()(std::int64_t i, std::int64_t j) const { return data()[i * cols_ + j]; }
  T *data() { return entries_.data(); }
  const T *data() const { return entries_.data(); }
  std::int64_t rows() const { return rows_; }
  std::int64_t cols() const { return cols_; }
  std::int64_t rowStride() const { return cols_; }
  std::int64_t colStride() const { return 1; }

 private:
  std::vector<T> entries_;
  std::int64_t rows_, cols_;
};

// The entries of a matrix that are not zero.
struct Triplets {
  std::vector<std::int64_t> rows, cols;
  std::vector<double> values;
};

using Progress = kantor_progress;

namespace detail {

template <class T, void (*destroy)(T *)>
struct Destroy {
  void operator()(T *handle) const { destroy(handle); }
};

template <class T, void (*destroy)(T *)>
class Handle {
 public:
  // For the functions of kantor.h.
  T *raw() const { return handle_.get(); }

 protected:
  template <class Create, class... Arguments>
  explicit Handle(Create create, Arguments... arguments) {
    T *made = nullptr;
    check(create(arguments..., &made));
    handle_.reset(made);
  }

 private:
  std::unique_ptr<T, Destroy<T, destroy>> handle_;
};

}  // namespace detail

// The names of the devices of a kind, such as "opencl", in the order of the option device_index.
inline std::vector<std::string> devices(const char *kind) {
  std::vector<std::string> names;
  for (std::int32_t k = 0, count = detail::check(kantor_device_count(kind)); k < count; k++) {
    char name[256];
    detail::check(kantor_device_name(kind, k, name, sizeof name));
    names.emplace_back(name);
  }
  return names;
}

// Stops the solvers that hold it, from any thread.
class CancelToken : public detail::Handle<kantor_cancel, kantor_cancel_destroy> {
 public:
  CancelToken() : Handle(kantor_cancel_create) {}
  void cancel() const { kantor_cancel_request(raw()); }
  void reset() const { kantor_cancel_reset(raw()); }
};

// Threads that solvers share. 0 takes what the process may use.
class ThreadPool : public detail::Handle<kantor_pool, kantor_pool_destroy> {
 public:
  explicit ThreadPool(std::int64_t threads) : Handle(kantor_pool_create, threads) {}
};

enum class Verb { solve, fit, transform };

template <Verb verb>
struct Method;

class Solver : public detail::Handle<kantor_solver, kantor_solver_destroy> {
 public:
  template <class... T>
  explicit Solver(const std::string &method, const Setting<T> &...settings)
      : Handle(kantor_solver_create, method.c_str()) {
    set(settings...);
  }

  template <Verb verb, class... T>
  explicit Solver(const Method<verb> &method, const Setting<T> &...settings)
      : Solver(method.name, settings...) {}

  template <class... T>
  Solver &set(const Setting<T> &...settings) {
    (set(settings.name, settings.value), ...);
    return *this;
  }

  // For a name that is known only at run time. The value is a number, text or a View.
  template <class T>
  Solver &set(const char *option, const T &value) {
    if constexpr (std::is_integral_v<T>) {
      check(kantor_set_int(raw(), option, static_cast<std::int64_t>(value)));
    } else if constexpr (std::is_floating_point_v<T>) {
      check(kantor_set_real(raw(), option, static_cast<double>(value)));
    } else if constexpr (std::is_convertible_v<T, const char *>) {
      check(kantor_set_text(raw(), option, value));
    } else if constexpr (std::is_same_v<T, std::string>) {
      check(kantor_set_text(raw(), option, value.c_str()));
    } else {
      check(kantor_set_matrix(raw(), option, &View(value).raw()));
    }
    return *this;
  }

  void reset(const char *option) { check(kantor_reset_option(raw(), option)); }
  void set_cancel(const CancelToken &token) { check(kantor_set_cancel(raw(), token.raw())); }
  void set_pool(const ThreadPool &pool) { check(kantor_set_pool(raw(), pool.raw())); }

  // `report` returns whether to go on. If it throws, the solve stops and throws the same
  // exception. An empty function removes it.
  void set_progress(std::function<bool(const Progress &)> report) {
    const kantor_progress_fn call = [](void *user, const Progress *progress) noexcept {
      Reporter &reporter = *static_cast<Reporter *>(user);
      return reporter.courier.guard([&] { return reporter.report(*progress) ? 0 : 1; });
    };
    auto reporter = std::make_unique<Reporter>();
    reporter->report = std::move(report);
    check(kantor_set_progress(raw(), reporter->report ? call : nullptr, reporter.get()));
    reporter_ = std::move(reporter);
  }

  std::int64_t workspace_bytes(const Measure &source, const Measure &target,
                               const View &cost = {}) const {
    const kantor_measure from = source.raw(), to = target.raw();
    std::int64_t bytes = 0;
    check(kantor_workspace_bytes(raw(), &from, &to, &cost.raw(), &bytes));
    return bytes;
  }

  void reserve(const Measure &source, const Measure &target, const View &cost = {}) {
    const kantor_measure from = source.raw(), to = target.raw();
    check(kantor_reserve(raw(), &from, &to, &cost.raw()));
  }

  [[nodiscard]] Status solve(const Measure &source, const Measure &target, const View &cost = {}) {
    const kantor_measure from = source.raw(), to = target.raw();
    if (!cost.callback_) return finish(kantor_solve(raw(), &from, &to, &cost.raw()));
    detail::Callback::Use use(*cost.callback_);
    const kantor_matrix view = use.view();
    return finish(kantor_solve(raw(), &from, &to, &view), &use.courier);
  }

  [[nodiscard]] Status fit(const std::vector<Measure> &measures) {
    return finish(kantor_fit(raw(), list(measures), count(measures)));
  }

  [[nodiscard]] Status update(const std::vector<Measure> &measures) {
    return finish(kantor_update(raw(), list(measures), count(measures)));
  }

  // The fitted model, as portable bytes.
  std::string save() const {
    std::int64_t size = 0;
    check(kantor_save(raw(), nullptr, 0, &size));
    std::string bytes(static_cast<std::size_t>(size), '\0');
    check(kantor_save(raw(), bytes.data(), size, &size));
    return bytes;
  }

  void load(std::string_view bytes) {
    check(kantor_load(raw(), bytes.data(), static_cast<std::int64_t>(bytes.size())));
  }

  [[nodiscard]] Status transform(const std::vector<Measure> &measures) {
    return finish(kantor_transform(raw(), list(measures), count(measures)));
  }

  // Gives `values` those of all pairs. Passing one list twice solves only a triangle, where the
  // problem is symmetric. After Status::pairs_failed, message() tells of the first.
  [[nodiscard]] Status pairwise(const std::vector<Measure> &left, const std::vector<Measure> &right,
                                Array<double> &values) {
    const kantor_measure *first = list(left, &right == &left ? nullptr : &right);
    if (values.rows() != count(left) || values.cols() != count(right)) {
      values = Array<double>(count(left), count(right));
    }
    return finish(kantor_pairwise(raw(), first, count(left),
                                  &right == &left ? nullptr : first + count(left), count(right),
                                  values.data()));
  }

  const char *message() const { return kantor_error_message(raw()); }

  const char *report() const { return kantor_report(raw()); }

  double value() const { return get(Result<double>{KANTOR_RESULT_VALUE}); }

  // `index` picks among a list.
  template <class T>
  T get(Result<T> result, std::int64_t index = 0) const {
    if constexpr (std::is_same_v<T, double>) {
      return number<double>(kantor_get_real, result.name);
    } else if constexpr (std::is_same_v<T, std::int64_t>) {
      return number<std::int64_t>(kantor_get_int, result.name);
    } else {
      using Entry = typename T::value_type;
      const auto [rows, cols] = shape(result, index);
      T out = make<T>(rows, cols);
      if constexpr (std::is_same_v<Entry, double>) {
        read(result, out, index);
      } else {
        const auto reals = get(Result<Array<double>>{result.name}, index);
        std::transform(reals.data(), reals.data() + rows * cols, out.data(),
                       [](double whole) { return static_cast<Entry>(whole); });
      }
      return out;
    }
  }

  template <class T>
  std::pair<std::int64_t, std::int64_t> shape(Result<T> result, std::int64_t index = 0) const {
    std::int64_t rows = 0, cols = 0;
    check(kantor_get_shape(raw(), result.name, index, &rows, &cols));
    return {rows, cols};
  }

  // `get` into an array of doubles that has the result's shape. It allocates nothing.
  template <class T, class Out>
  void read(Result<T> result, Out &&out, std::int64_t index = 0) const {
    const detail::Layout<double> to = detail::layout(out);
    check(kantor_get_matrix(raw(), result.name, index, to.data, to.rows, to.cols, to.row_stride,
                            to.col_stride));
  }

  // A plan or a structure. It allocates only if `out` must grow.
  template <class T>
  void read(Result<T> result, Triplets &out, std::int64_t index = 0) const {
    std::int64_t length = 0;
    check(kantor_get_triplets(raw(), result.name, index, nullptr, nullptr, nullptr, 0, &length));
    out.rows.resize(static_cast<std::size_t>(length));
    out.cols.resize(out.rows.size());
    out.values.resize(out.rows.size());
    check(kantor_get_triplets(raw(), result.name, index, out.rows.data(), out.cols.data(),
                              out.values.data(), length, &length));
  }

  // out = T x, without forming the plan T.
  template <class Out>
  void apply(const View &x, Out &&out) const {
    multiply(0, x, detail::layout(out));
  }

  // out = T' x.
  template <class Out>
  void apply_transpose(const View &x, Out &&out) const {
    multiply(1, x, detail::layout(out));
  }

 private:
  struct Reporter {
    std::function<bool(const Progress &)> report;
    detail::Courier courier;
  };

  std::int32_t check(std::int32_t status) const { return detail::check(status, raw()); }

  Status finish(std::int32_t status, detail::Courier *cost = nullptr) {
    const auto from_cost = cost ? cost->take() : nullptr;
    const auto from_progress = reporter_ ? reporter_->courier.take() : nullptr;
    if (from_cost || from_progress) std::rethrow_exception(from_cost ? from_cost : from_progress);
    return static_cast<Status>(check(status));
  }

  static std::int64_t count(const std::vector<Measure> &measures) {
    return static_cast<std::int64_t>(measures.size());
  }

  // The running call still reads the last list, so one from its callback is refused first.
  const kantor_measure *list(const std::vector<Measure> &measures,
                             const std::vector<Measure> *more = nullptr) {
    std::int64_t threads = 0;
    check(kantor_get_option_int(raw(), KANTOR_OPTION_THREADS, &threads));
    listed_.clear();
    for (const auto *part : {&measures, more}) {
      for (std::size_t k = 0; part && k < part->size(); k++) listed_.push_back((*part)[k].raw());
    }
    return listed_.data();
  }

  template <class T, class Get>
  T number(Get getter, const char *name) const {
    T out{};
    check(getter(raw(), name, &out));
    return out;
  }

  template <class T>
  static T make(std::int64_t rows, [[maybe_unused]] std::int64_t cols) {
    if constexpr (detail::has<detail::Strided, T>) {
      return T(rows, cols);
    } else {
      return T(static_cast<std::size_t>(rows));
    }
  }

  void multiply(std::int32_t transpose, const View &x, detail::Layout<double> to) const {
    check(kantor_apply(raw(), KANTOR_RESULT_PLAN, 0, transpose, &x.raw(), to.data, to.rows, to.cols,
                       to.row_stride, to.col_stride));
  }

  std::unique_ptr<Reporter> reporter_;
  std::vector<kantor_measure> listed_;
};

namespace detail {

inline Solver solved(Solver &solver, Status status) {
  const auto code = static_cast<std::int32_t>(status);
  if (status == Status::ok) return std::move(solver);
  throw Error(code, std::string("stopped early: ") + kantor_status_name(code));
}

}  // namespace detail

// A method names a Solver, and is also its one-call form. That returns the solver, to read results
// from, and throws if it stopped early; a Solver of your own keeps the best result so far.
template <Verb verb>
struct Method {
  const char *name;

  template <class... T>
  Solver operator()(const std::vector<Measure> &measures, const Setting<T> &...settings) const {
    Solver solver(*this, settings...);
    return detail::solved(solver,
                          verb == Verb::fit ? solver.fit(measures) : solver.transform(measures));
  }
};

template <>
struct Method<Verb::solve> {
  const char *name;

  template <class... T>
  Solver operator()(const Measure &source, const Measure &target, const View &cost,
                    const Setting<T> &...settings) const {
    Solver solver(*this, settings...);
    return detail::solved(solver, solver.solve(source, target, cost));
  }

  template <class... T>
  Solver operator()(const Measure &source, const Measure &target,
                    const Setting<T> &...settings) const {
    return (*this)(source, target, View(), settings...);
  }
};

}  // namespace kantor
