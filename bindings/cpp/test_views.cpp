// Every kind of array gives the same answer, and none of doubles or floats is copied.

#include <Eigen/Dense>
#include <Eigen/Sparse>
#include <unsupported/Eigen/CXX11/Tensor>
#if __cplusplus >= 202002L
#include <span>
#endif

#include "check.hpp"

using namespace kantor;

static double value(const View &cost) { return emd({}, {}, cost).value(); }

// A view sees a later change to its array.
template <class Change>
static void check_borrowed(const View &cost, Change raise_by_one) {
  CLOSE(value(cost), VALUE);
  raise_by_one();
  CLOSE(value(cost), VALUE + 1);
}

static void standard_containers() {
  auto rows = COST;
  check_borrowed(row_major(rows, 2, 3), [&] {
    for (auto &x : rows) x++;
  });
  std::vector<float> columns{1, 4, 5, 2, 3, 8};
  check_borrowed(col_major(columns, 2, 3), [&] {
    for (auto &x : columns) x++;
  });
  CLOSE(value(std::vector<std::array<double, 3>>{{1, 5, 3}, {4, 2, 8}}), VALUE);
  const int whole[2][3] = {{1, 5, 3}, {4, 2, 8}};
  CLOSE(value(whole), VALUE);
  CLOSE(value(Dense(COST.data() + 5, 2, 3, -3, -1)), VALUE);
  CLOSE(emd(weights(std::vector{3, 3}), weights(std::array{2L, 2L, 2L}), whole).value(), 6 * VALUE);
#if __cplusplus >= 202002L
  rows = COST;
  check_borrowed(row_major(std::span(rows), 2, 3), [&] {
    for (auto &x : rows) x++;
  });
  CLOSE(emd(points(std::span(COST).first(1)), points(std::span(COST).last(1))).value(), 49.0);
  const std::vector<std::span<const double>> spans{std::span(COST).first(3),
                                                   std::span(COST).last(3)};
  REFUSED(View(spans), KANTOR_ERROR_INPUT, "a row must");
#endif
  struct Tagged : std::array<double, 3> {
    double tag;
  };
  const std::vector<Tagged> tagged{{{1, 5, 3}, -9}, {{4, 2, 8}, -9}};
  CLOSE(value(tagged), VALUE);
  REFUSED(row_major(rows, 2, 4), KANTOR_ERROR_SHAPE, "2 x 4");
  REFUSED(emd(points(std::vector<double>{}), points(rows)), KANTOR_ERROR_INPUT, "source");
}

static Eigen::MatrixXd small() {
  return Eigen::Map<const Eigen::MatrixXd>(COST.data(), 3, 2).transpose();
}

static void eigen_dense() {
  Eigen::MatrixXd plain = small(), large = Eigen::MatrixXd::Constant(5, 7, NAN);
  check_borrowed(plain, [&] { plain.array() += 1; });
  Eigen::Matrix<float, 2, 3, Eigen::RowMajor> single = small().cast<float>();
  check_borrowed(single.transpose(), [&] { single.array() += 1; });
  large.block(1, 2, 2, 3) = small();
  check_borrowed(large.block(1, 2, 2, 3), [&] { large.array() += 1; });
  CLOSE(value(Eigen::MatrixXi(small().cast<int>())), VALUE);
  plain = small();
  CLOSE(emd(weights(plain.col(0)), weights(plain.row(0)), plain, option::normalize(true)).value(),
        29.0 / 9);

  const Solver solved = emd({}, {}, plain);
  solved.read(result::plan, large.block(3, 4, 2, 3));
  CLOSE(large.block(3, 4, 2, 3).cwiseProduct(plain).sum(), VALUE);
  Eigen::VectorXd sums(3);
  solved.apply_transpose(Eigen::Vector2d(1, 1), sums);
  CHECK(sums.isApproxToConstant(1.0 / 3));
  REFUSED(solved.read(result::plan, large), KANTOR_ERROR_SHAPE, "5 x 7");
}

static void eigen_sparse() {
  Eigen::SparseMatrix<double> by_columns = small().sparseView();
  check_borrowed(by_columns, [&] { by_columns.coeffs() += 1; });
  Eigen::SparseMatrix<float, Eigen::RowMajor, std::int64_t> by_rows =
      small().cast<float>().sparseView();
  CLOSE(emd(weights(std::vector{2, 4}), weights(std::vector{2, 2, 2}), by_rows).value(), 18.0);
  CLOSE(emd(weights(std::vector{2, 2, 2}), weights(std::vector{2, 4}), by_rows.transpose()).value(),
        18.0);
  by_columns.uncompress();
  CLOSE(value(by_columns), VALUE + 1);

  Eigen::MatrixXd wide = Eigen::MatrixXd::Constant(4, 5, 9);
  wide.block(0, 1, 2, 3) = small();
  const Eigen::SparseMatrix<double> whole = wide.sparseView(), top = whole.topRows(2);
  CLOSE(value(top.middleCols(1, 3)), VALUE);
  CLOSE(value(whole.block(0, 1, 2, 3)), VALUE);
  Eigen::SparseVector<double> second(2);
  second.insert(1) = 3;
  CLOSE(emd(weights(second), weights(std::vector{1, 1, 1}), small()).value(), 14.0);
  CLOSE(emd(weights(top.col(1)), weights(std::vector{0, 0, 5}), small()).value(), 35.0);
}

using Points = Eigen::Matrix<double, 3, 2>;
static const Points X{{0, 0}, {1, 0}, {0, 1}}, Y{{1, 1.5}, {2, 0.5}, {1, 0.5}};

static double to_y(const Measure &source) { return emd(source, points(Y)).value(); }

// The members of std::mdspan and of a Kokkos view.
struct Spanned {
  const double *data_handle() const { return X.data(); }
  static constexpr std::size_t rank() { return 2; }
  std::size_t extent(std::size_t axis) const { return 3 - axis; }
  std::size_t stride(std::size_t axis) const { return 1 + 2 * axis; }
};
struct Shaped : std::vector<double> {
  std::array<int, 2> shape() const;
};
static_assert(!std::is_constructible_v<View, Shaped>, "it would be read as one column");

static void arrays_with_extents() {
  Points by_columns = X;
  Eigen::Matrix<double, 3, 2, Eigen::RowMajor> by_rows = X;
  CLOSE(to_y(points(Eigen::TensorMap<Eigen::Tensor<double, 2>>(by_columns.data(), 3, 2))), 1.25);
  using ByRows = Eigen::Tensor<double, 2, Eigen::RowMajor>;
  CLOSE(to_y(points(Eigen::TensorMap<ByRows>(by_rows.data(), 3, 2))), 1.25);
  CLOSE(to_y(points(Spanned{})), 1.25);
  CLOSE(to_y(points(Eigen::SparseMatrix<double>(X.sparseView()))), 1.25);
  const Eigen::Tensor<double, 3> cube(3, 2, 2);
  REFUSED(View(cube), KANTOR_ERROR_SHAPE, "this has 3");
}

static void temporaries_are_kept() {
  const Measure kept[] = {points(Eigen::MatrixXd(X)),
                          points(Points(X)),
                          points(Eigen::Ref<const Eigen::MatrixXd>(1 * X)),
                          points(std::vector<std::array<float, 2>>{{0, 0}, {1, 0}, {0, 1}}),
                          points(row_major(std::vector{0.0, 0.0, 1.0, 0.0, 0.0, 1.0}, 3, 2)),
                          points(col_major(std::array{0.0, 1.0, 0.0, 0.0, 0.0, 1.0}, 3, 2))};
  for (const Measure &source : kept) CLOSE(to_y(source), 1.25);
  const View cost = Eigen::SparseMatrix<double>(small().sparseView());
  CLOSE(value(cost), VALUE);
}

static void grids_and_factors() {
  const View grid = View::grid({2, 3}, {}, {1, 2});
  const auto corner = [&](std::vector<int> pixels) { return points(grid).weights(pixels); };
  CLOSE(emd(corner({1, 0, 0, 0, 0, 0}), corner({0, 0, 0, 0, 0, 1})).value(), 17.0);
  REFUSED(View::grid({2, 3}, {0}), KANTOR_ERROR_SHAPE, "an entry an axis");
  const std::vector<int> factor{1, 2};
  CLOSE(gw(structure(View::factored(factor, factor)), structure(std::vector{0.0})).value(), 6.25);
}

int main() {
  RUN(standard_containers);
  RUN(eigen_dense);
  RUN(eigen_sparse);
  RUN(arrays_with_extents);
  RUN(temporaries_are_kept);
  RUN(grids_and_factors);
}
