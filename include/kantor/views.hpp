// Inputs. A view borrows its array, as std::string_view does. Eigen's types are recognised by
// their members, so this file needs no part of Eigen.

#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <iterator>
#include <memory>
#include <type_traits>
#include <vector>

#include "error.hpp"

namespace kantor {
namespace detail {

template <template <class> class Probe, class T, class = void>
inline constexpr bool has = false;
template <template <class> class Probe, class T>
inline constexpr bool has<Probe, T, std::void_t<Probe<T>>> = true;

template <class T>
using Compressed = decltype(std::declval<const T &>().outerIndexPtr());
template <class T>
using Strided = decltype(std::declval<const T &>().data() + std::declval<const T &>().rowStride());
template <class T>
using Packed =
    decltype(std::data(std::declval<const T &>()) + std::size(std::declval<const T &>()));
template <class Pointer>
using Entry = std::remove_cv_t<std::remove_pointer_t<Pointer>>;

// Where the entries of a dense array lie.
template <class T>
struct Layout {
  T *data;
  std::int64_t rows, cols, row_stride, col_stride;
};

template <class T>
Layout<T> layout_of_rows(T *data, std::int64_t rows) {
  return {data, rows, 1, 1, 1};
}

template <class Row, class T = std::remove_pointer_t<decltype(std::data(std::declval<Row &>()))>>
Layout<T> layout_of_points(Row *data, std::int64_t rows) {
  static_assert(std::is_trivially_copyable_v<Row>, "rows must be std::array or C arrays");
  constexpr auto stride = static_cast<std::int64_t>(sizeof(Row) / sizeof(T));
  if (!rows) return {nullptr, 0, stride, stride, 1};
  // A span only points to its entries, and a struct may hold more than them.
  std::int64_t cols = stride;
  if constexpr (has<Packed, Row>) cols = static_cast<std::int64_t>(std::size(*data));
  T *first = std::data(*data);
  const std::less<const void *> precedes;
  if (cols > 0 && (precedes(first, data) || precedes(data + 1, first + cols))) {
    throw Error(KANTOR_ERROR_INPUT, "a row must hold its own entries, as std::array does");
  }
  return {first, rows, cols, stride, 1};
}

template <class A>
auto layout(A &array) {
  if constexpr (has<Strided, A>) {
    using T = std::remove_pointer_t<decltype(array.data())>;
    return Layout<T>{array.data(), array.rows(), array.cols(), array.rowStride(),
                     array.colStride()};
  } else if constexpr (std::is_arithmetic_v<Entry<decltype(std::data(array))>>) {
    return layout_of_rows(std::data(array), static_cast<std::int64_t>(std::size(array)));
  } else {
    return layout_of_points(std::data(array), static_cast<std::int64_t>(std::size(array)));
  }
}

}  // namespace detail

// A dense array in any strides, which count elements. It serves as an input or an output.
template <class T>
class Dense {
 public:
  Dense(T *data, std::int64_t rows, std::int64_t cols, std::int64_t row_stride,
        std::int64_t col_stride)
      : layout_{data, rows, cols, row_stride, col_stride} {}

  T *data() const { return layout_.data; }
  std::int64_t rows() const { return layout_.rows; }
  std::int64_t cols() const { return layout_.cols; }
  std::int64_t rowStride() const { return layout_.row_stride; }
  std::int64_t colStride() const { return layout_.col_stride; }

 private:
  detail::Layout<T> layout_;
};

namespace detail {

template <class A>
auto reshaped(A &array, std::int64_t rows, std::int64_t cols, bool by_rows) {
  const auto given = layout(array);
  const bool fits = cols > 0 ? given.rows / cols == rows && given.rows % cols == 0 : !given.rows;
  if (!fits || given.cols != 1) {
    throw Error(KANTOR_ERROR_SHAPE, "a " + std::to_string(rows) + " x " + std::to_string(cols) +
                                        " matrix needs a vector of as many numbers; this is " +
                                        std::to_string(given.rows) + " x " +
                                        std::to_string(given.cols));
  }
  const auto step = given.row_stride;
  return Dense(given.data, rows, cols, by_rows ? step * cols : step, by_rows ? step : step * rows);
}

}  // namespace detail

// A vector or a span as a matrix.
template <class A>
auto row_major(A &&array, std::int64_t rows, std::int64_t cols) {
  return detail::reshaped(array, rows, cols, true);
}

template <class A>
auto col_major(A &&array, std::int64_t rows, std::int64_t cols) {
  return detail::reshaped(array, rows, cols, false);
}

namespace detail {

struct Callback {
  // The use of a callback by one solve. Views are shared, so each solve carries its own exception.
  struct Use {
    explicit Use(Callback &used) : callback(used) {}

    kantor_matrix view() {
      const auto fill = [](void *user, std::int64_t top, std::int64_t height, std::int64_t left,
                           std::int64_t width, double *out) noexcept {
        Use &use = *static_cast<Use *>(user);
        return use.courier.guard(
            [&] { return use.callback.fill(top, height, left, width, out), 0; });
      };
      return kantor_callback(fill, this, callback.rows, callback.cols, callback.flags);
    }

    Callback &callback;
    Courier courier;
  };

  virtual ~Callback() = default;
  virtual void fill(std::int64_t top, std::int64_t height, std::int64_t left, std::int64_t width,
                    double *out) = 0;

  std::int64_t rows = 0, cols = 0;
  std::uint32_t flags = 0;
  // For the functions of kantor.h, to which an exception is only a status.
  Use direct{*this};
};

template <class F>
struct CallbackOf final : Callback {
  explicit CallbackOf(F given) : function(std::move(given)) {}

  void fill(std::int64_t top, std::int64_t height, std::int64_t left, std::int64_t width,
            double *out) override {
    for (auto i = top; i < top + height; i++) {
      for (auto j = left; j < left + width; j++) *out++ = static_cast<double>(function(i, j));
    }
  }

  F function;
};

}  // namespace detail

// Any input matrix. By default it is absent.
class View {
 public:
  View() = default;

  // From a function of kantor.h, such as kantor_csr or kantor_shape.
  View(const kantor_matrix &raw) : raw_(raw) {}

  // From a vector or span of numbers (a column) or of std::array (a row each), a Dense, or a
  // dense or sparse matrix of Eigen. Doubles and floats are borrowed; integers are converted.
  template <class A,
            std::enable_if_t<detail::has<detail::Compressed, A> ||
                                 detail::has<detail::Strided, A> || detail::has<detail::Packed, A>,
                             int> = 0>
  View(const A &array) {
    if constexpr (detail::has<detail::Compressed, A>) {
      view_sparse(array);
    } else {
      view_dense(detail::layout(array));
    }
  }

  // The points of a regular grid, the last axis running fastest. By default the origin is 0 and
  // the spacing is 1.
  static View grid(std::vector<std::int64_t> counts, std::vector<double> origin = {},
                   std::vector<double> spacing = {}) {
    if (origin.empty()) origin.assign(counts.size(), 0.0);
    if (spacing.empty()) spacing.assign(counts.size(), 1.0);
    if (origin.size() != counts.size() || spacing.size() != counts.size()) {
      throw Error(KANTOR_ERROR_SHAPE, "a grid's origin and spacing must have an entry an axis");
    }
    struct Axes {
      std::vector<std::int64_t> counts;
      std::vector<double> origin, spacing;
    };
    auto axes = std::make_shared<Axes>(Axes{counts, origin, spacing});
    View view = kantor_grid(static_cast<std::int64_t>(counts.size()), axes->counts.data(),
                            axes->origin.data(), axes->spacing.data());
    view.owned_ = std::move(axes);
    return view;
  }

  // `left` times the transpose of `right`, never formed.
  static View factored(const View &left, const View &right) {
    View view = kantor_factored(left.raw_, right.raw_);
    view.owned_ = std::make_shared<std::array<View, 2>>(std::array<View, 2>{left, right});
    return view;
  }

  // A cost that is `cost(i, j)`, which is copied. It runs on the calling thread only, unless
  // `flags` is KANTOR_THREAD_SAFE. If it throws, the solve throws the same exception.
  template <class F>
  static View callback(std::int64_t rows, std::int64_t cols, F cost, std::uint32_t flags = 0) {
    auto state = std::make_shared<detail::CallbackOf<F>>(std::move(cost));
    state->rows = rows, state->cols = cols, state->flags = flags;
    View view = state->direct.view();
    view.callback_ = state.get();
    view.owned_ = std::move(state);
    return view;
  }

  // For the functions of kantor.h. It is valid for as long as this view is.
  const kantor_matrix &raw() const { return raw_; }

 private:
  friend class Solver;

  template <class T>
  void view_dense(detail::Layout<const T> array) {
    const auto [data, rows, cols, row_stride, col_stride] = array;
    if constexpr (std::is_same_v<T, double>) {
      raw_ = kantor_dense(data, rows, cols, row_stride, col_stride);
    } else if constexpr (std::is_same_v<T, float>) {
      raw_ = kantor_dense_f32(data, rows, cols, row_stride, col_stride);
    } else {
      auto copy = std::make_shared<std::vector<double>>();
      copy->reserve(static_cast<std::size_t>(rows * cols));
      for (std::int64_t i = 0; i < rows; i++) {
        for (std::int64_t j = 0; j < cols; j++) {
          copy->push_back(static_cast<double>(data[i * row_stride + j * col_stride]));
        }
      }
      raw_ = kantor_dense(copy->data(), rows, cols, cols, 1);
      owned_ = std::move(copy);
    }
  }

  template <class T>
  void view_dense(detail::Layout<T> array) {
    view_dense(detail::Layout<const T>{array.data, array.rows, array.cols, array.row_stride,
                                       array.col_stride});
  }

  template <class A>
  void view_sparse(const A &matrix) {
    using Index = detail::Entry<decltype(matrix.outerIndexPtr())>;
    using T = detail::Entry<decltype(matrix.valuePtr())>;
    static_assert(sizeof(Index) == 4 || sizeof(Index) == 8, "indices must have 32 or 64 bits");
    static_assert(std::is_same_v<T, double> || std::is_same_v<T, float>,
                  "a sparse matrix must hold doubles or floats");
    if (!matrix.isCompressed()) {
      throw Error(KANTOR_ERROR_INPUT, "a sparse matrix has gaps; call its makeCompressed() first");
    }
    raw_ = kantor_sparse(matrix.outerIndexPtr(), matrix.innerIndexPtr(), matrix.valuePtr(),
                         matrix.rows(), matrix.cols(),
                         (A::IsRowMajor ? 0 : KANTOR_SPARSE_CSC) |
                             (sizeof(Index) == 4 ? KANTOR_SPARSE_INDEX32 : 0) |
                             (sizeof(T) == 4 ? KANTOR_SPARSE_F32 : 0));
  }

  kantor_matrix raw_{};
  std::shared_ptr<const void> owned_;
  detail::Callback *callback_ = nullptr;
};

// The fields of kantor_measure, each set by its name. An empty measure is uniform.
class Measure {
 public:
  Measure weights(View view) const { return with(&Measure::weights_, std::move(view)); }
  Measure points(View view) const { return with(&Measure::points_, std::move(view)); }
  Measure structure(View view) const { return with(&Measure::structure_, std::move(view)); }
  Measure features(View view) const { return with(&Measure::features_, std::move(view)); }

  // For the functions of kantor.h. It is valid for as long as this measure is.
  kantor_measure raw() const {
    return {weights_.raw(), points_.raw(), structure_.raw(), features_.raw(), {}};
  }

 private:
  Measure with(View Measure::*field, View view) const {
    Measure measure = *this;
    measure.*field = std::move(view);
    return measure;
  }

  View weights_, points_, structure_, features_;
};

inline Measure weights(View view) { return Measure().weights(std::move(view)); }
inline Measure points(View view) { return Measure().points(std::move(view)); }
inline Measure structure(View view) { return Measure().structure(std::move(view)); }

}  // namespace kantor
