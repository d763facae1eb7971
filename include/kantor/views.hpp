// Inputs. A view borrows its array, as std::string_view does, but copies a temporary one.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "layouts.hpp"

namespace kantor {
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

  // From a vector or span of numbers (a column) or of std::array (a row each), a Dense, an array
  // with extents, or a dense or sparse matrix of Eigen. Doubles and floats are borrowed, unless
  // they are a temporary's own; integers are converted.
  template <class A, class T = std::remove_cv_t<std::remove_reference_t<A>>,
            std::enable_if_t<detail::has<detail::Sparse, T> || detail::is_dense<T>, int> = 0>
  View(A &&array) {
    if constexpr (detail::has<detail::Sparse, T>) {
      view_sparse(array, detail::is_fleeting<A>);
    } else if constexpr (detail::is_fleeting<A>) {
      copy_dense(detail::layout(array));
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
  friend class Measure;

  template <class T>
  void view_dense(detail::Layout<T> array) {
    const auto [data, rows, cols, row_stride, col_stride] = array;
    if constexpr (std::is_same_v<const T, const double>) {
      raw_ = kantor_dense(data, rows, cols, row_stride, col_stride);
    } else if constexpr (std::is_same_v<const T, const float>) {
      raw_ = kantor_dense_f32(data, rows, cols, row_stride, col_stride);
    } else {
      copy_dense(array);
    }
  }

  // Zeros, row by row, for the caller to fill.
  double *own_dense(std::int64_t rows, std::int64_t cols) {
    auto copy = std::make_shared<std::vector<double>>(static_cast<std::size_t>(rows * cols));
    raw_ = kantor_dense(copy->data(), rows, cols, cols, 1);
    owned_ = copy;
    return copy->data();
  }

  template <class T>
  void copy_dense(detail::Layout<T> array) {
    double *out = own_dense(array.rows, array.cols);
    for (std::int64_t i = 0; i < array.rows; i++) {
      for (std::int64_t j = 0; j < array.cols; j++) {
        *out++ = static_cast<double>(array.data[i * array.row_stride + j * array.col_stride]);
      }
    }
  }

  template <class A>
  void view_sparse(const A &matrix, bool is_fleeting) {
    if constexpr (detail::has<detail::Compressed, A> && !A::IsVectorAtCompileTime) {
      if (!is_fleeting && matrix.isCompressed() && *matrix.outerIndexPtr() == 0) {
        return view_compressed(matrix);
      }
    }
    auto copy = std::make_shared<typename A::PlainObject>(matrix);
    if constexpr (A::IsVectorAtCompileTime) {
      double *out = own_dense(copy->rows(), copy->cols());
      for (std::ptrdiff_t k = 0; k < copy->nonZeros(); k++) {
        out[copy->innerIndexPtr()[k]] = static_cast<double>(copy->valuePtr()[k]);
      }
    } else {
      copy->makeCompressed();
      view_compressed(*copy);
      owned_ = std::move(copy);
    }
  }

  template <class A>
  void view_compressed(const A &matrix) {
    using Index = detail::Entry<decltype(matrix.outerIndexPtr())>;
    using T = detail::Entry<decltype(matrix.valuePtr())>;
    static_assert(sizeof(Index) == 4 || sizeof(Index) == 8, "indices must have 32 or 64 bits");
    static_assert(std::is_same_v<T, double> || std::is_same_v<T, float>,
                  "a sparse matrix must hold doubles or floats");
    sparse_ = {matrix.outerIndexPtr(), matrix.innerIndexPtr(),
               matrix.valuePtr(),      matrix.rows(),
               matrix.cols(),          spread<Index, T, A::IsRowMajor != 0>};
    raw_ = kantor_sparse(
        sparse_.starts, sparse_.indices, sparse_.values, sparse_.rows, sparse_.cols,
        (A::IsRowMajor ? 0 : KANTOR_SPARSE_CSC) | (sizeof(Index) == 4 ? KANTOR_SPARSE_INDEX32 : 0) |
            (sizeof(T) == 4 ? KANTOR_SPARSE_F32 : 0));
  }

  struct Sparse {
    const void *starts, *indices, *values;
    std::int64_t rows, cols;
    void (*write)(const Sparse &, double *);
  };

  template <class Index, class T, bool by_rows>
  static void spread(const Sparse &matrix, double *out) {
    const auto *starts = static_cast<const Index *>(matrix.starts);
    for (std::int64_t outer = 0; outer < (by_rows ? matrix.rows : matrix.cols); outer++) {
      for (auto k = starts[outer]; k < starts[outer + 1]; k++) {
        const std::int64_t inner = static_cast<const Index *>(matrix.indices)[k];
        out[by_rows ? outer * matrix.cols + inner : inner * matrix.cols + outer] =
            static_cast<const T *>(matrix.values)[k];
      }
    }
  }

  // Only a cost or a structure can stay sparse.
  View dense() const {
    View view = *this;
    if (sparse_.write) sparse_.write(sparse_, view.own_dense(sparse_.rows, sparse_.cols));
    view.sparse_ = {};
    return view;
  }

  Sparse sparse_{};
  kantor_matrix raw_{};
  std::shared_ptr<const void> owned_;
  detail::Callback *callback_ = nullptr;
};

namespace detail {

template <class A>
auto as_matrix(A &&array, std::int64_t rows, std::int64_t cols, bool by_rows) {
  const auto matrix = reshaped(array, rows, cols, by_rows);
  // Its destructor makes a view copy it.
  struct Fleeting : decltype(matrix) {
    ~Fleeting() {}
  };
  if constexpr (is_fleeting<A>) return View(Fleeting{matrix});
  else return matrix;
}

}  // namespace detail

// A vector or a span as a matrix.
template <class A>
auto row_major(A &&array, std::int64_t rows, std::int64_t cols) {
  return detail::as_matrix(std::forward<A>(array), rows, cols, true);
}
template <class A>
auto col_major(A &&array, std::int64_t rows, std::int64_t cols) {
  return detail::as_matrix(std::forward<A>(array), rows, cols, false);
}

// The fields of kantor_measure, each set by its name. An empty measure is uniform.
class Measure {
 public:
  Measure weights(View view) const { return with(&Measure::weights_, view.dense()); }
  Measure points(View view) const { return with(&Measure::points_, view.dense()); }
  Measure structure(View view) const { return with(&Measure::structure_, std::move(view)); }
  Measure features(View view) const { return with(&Measure::features_, view.dense()); }
  Measure prices(View view) const { return with(&Measure::prices_, view.dense()); }

  // For the functions of kantor.h. It is valid for as long as this measure is.
  kantor_measure raw() const {
    return {weights_.raw(), points_.raw(), structure_.raw(), features_.raw(), prices_.raw(), {}};
  }

 private:
  Measure with(View Measure::*field, View view) const {
    Measure measure = *this;
    measure.*field = std::move(view);
    return measure;
  }

  View weights_, points_, structure_, features_, prices_;
};

inline Measure weights(View view) { return Measure().weights(std::move(view)); }
inline Measure points(View view) { return Measure().points(std::move(view)); }
inline Measure structure(View view) { return Measure().structure(std::move(view)); }

}  // namespace kantor
