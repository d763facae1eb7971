// Every kind of array gives the same answer, and none of doubles or floats is copied.

#include <Eigen/Dense>
#include <Eigen/Sparse>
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
  REFUSED(View(by_columns), KANTOR_ERROR_INPUT, "makeCompressed");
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
  RUN(grids_and_factors);
}
