// Where the entries of the caller's arrays lie. Types are recognised by their members, so this file
// needs no part of Eigen or Kokkos.
#pragma once

#include <cstddef>
#include <functional>
#include <iterator>
#include <tuple>
#include <type_traits>
#include <utility>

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
using Sized = decltype(std::data(std::declval<const T &>()) + std::size(std::declval<const T &>()));
template <class T>
using Sparse = Compressed<typename T::PlainObject>;
template <class T>
using Extents = decltype(std::declval<const T &>().rank() + std::declval<const T &>().extent(0) +
                         std::declval<const T &>().stride(0));
template <class T>
using Handled = decltype(std::declval<const T &>().data_handle());
template <class T>
using Tensor = decltype(std::declval<const T &>().data() + std::declval<const T &>().dimension(0) +
                        T::NumIndices + T::Layout);

// Signs that `size()` is not the length of a run of entries.
template <class T>
using Extent = decltype(std::declval<const T &>().extent(0));
template <class T>
using AllExtents = decltype(std::declval<const T &>().extents());
template <class T>
using Shape = decltype(std::declval<const T &>().shape());
template <class T>
using Dimensions = decltype(std::declval<const T &>().dimensions());
template <class T>
using Rows = decltype(std::declval<const T &>().rows());
template <class T>
inline constexpr bool is_flat = has<Sized, T> && !has<Extent, T> && !has<AllExtents, T> &&
                                !has<Shape, T> && !has<Dimensions, T> && !has<Rows, T>;
template <class T>
inline constexpr bool is_dense = has<Strided, T> || has<Extents, T> || has<Tensor, T> || is_flat<T>;

// Whether an argument of the deduced type A is a temporary that takes its entries with it.
template <class T>
using Tuple = decltype(std::tuple_size<T>::value);
template <class T>
using Plain = std::enable_if_t<std::is_same_v<T, typename T::PlainObject>>;
template <class T>
using FixedTensor = decltype(T::Dimensions::total_size);
template <class A, class T = std::remove_cv_t<A>>
inline constexpr bool is_fleeting =
    !std::is_reference_v<A> && (!std::is_trivially_destructible_v<T> || std::is_array_v<T> ||
                                has<Tuple, T> || has<Plain, T> || has<FixedTensor, T>);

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
  if constexpr (has<Sized, Row>) cols = static_cast<std::int64_t>(std::size(*data));
  T *first = std::data(*data);
  const std::less<const void *> precedes;
  if (cols > 0 && (precedes(first, data) || precedes(data + 1, first + cols))) {
    throw Error(KANTOR_ERROR_INPUT, "a row must hold its own entries, as std::array does");
  }
  return {first, rows, cols, stride, 1};
}

// `axis(k)` gives the extent and the stride of an axis.
template <class T, class Axis>
Layout<T> layout_of_axes(T *data, std::int64_t rank, Axis axis) {
  if (rank < 1 || rank > 2) {
    throw Error(KANTOR_ERROR_SHAPE,
                "an array must have one or two axes; this has " + std::to_string(rank));
  }
  using Pair = std::pair<std::int64_t, std::int64_t>;
  const Pair down = axis(0), across = rank > 1 ? Pair(axis(1)) : Pair(1, 1);
  return {data, down.first, across.first, down.second, across.second};
}

template <class A>
auto layout(A &array) {
  static_assert(is_dense<std::remove_cv_t<A>>, "give this array's extents with kantor::Dense");
  if constexpr (has<Strided, A>) {
    using T = std::remove_pointer_t<decltype(array.data())>;
    return Layout<T>{array.data(), array.rows(), array.cols(), array.rowStride(),
                     array.colStride()};
  } else if constexpr (has<Extents, A>) {
    const auto axis = [&](unsigned k) { return std::pair(array.extent(k), array.stride(k)); };
    const auto rank = static_cast<std::int64_t>(array.rank());
    if constexpr (has<Handled, A>) return layout_of_axes(array.data_handle(), rank, axis);
    else return layout_of_axes(array.data(), rank, axis);
  } else if constexpr (has<Tensor, A>) {
    // The layout 0 is by columns.
    const unsigned fastest = A::Layout == 0 ? 0 : A::NumIndices - 1;
    return layout_of_axes(array.data(), A::NumIndices, [&](unsigned k) {
      return std::pair(array.dimension(k), k == fastest ? 1 : array.dimension(fastest));
    });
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

}  // namespace kantor
