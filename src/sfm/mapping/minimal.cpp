#include "sfm/mapping/minimal.h"

#include "sfm/mapping/polynomial.h"

namespace splat::sfm {
namespace {

// Polynomials in x, y and z. A monomial's digits are its powers of the three.
constexpr std::array kLinear{100, 10, 1, 0};
constexpr std::array kQuadratic{200, 110, 101, 100, 20, 11, 10, 2, 1, 0};
// In this order, elimination leaves rows that pair up into polynomials of z alone.
constexpr std::array kCubic{300, 30,  210, 120, 201, 200, 21, 20, 111, 110,
                            102, 101, 100, 12,  11,  10,  3,  2,  1,   0};

template <auto kFrom, auto kTo>
Vector<kTo.size()> raised(const Vector<kFrom.size()>& polynomial, const Vector<4>& linear) {
  static constexpr auto kPlaces = [] {
    std::array<std::array<int, 4>, kFrom.size()> places{};
    for (size_t i = 0; i < kFrom.size(); ++i) {
      for (size_t j = 0; j < 4; ++j) {
        while (kTo[places[i][j]] != kFrom[i] + kLinear[j]) ++places[i][j];
      }
    }
    return places;
  }();
  Vector<kTo.size()> product = Vector<kTo.size()>::Zero();
#pragma GCC unroll 10
  for (size_t i = 0; i < kFrom.size(); ++i) {
#pragma GCC unroll 4
    for (size_t j = 0; j < 4; ++j) product[kPlaces[i][j]] += polynomial[i] * linear[j];
  }
  return product;
}

// Four matrices, as columns, that span those which fit the five matches.
Matrix<9, 4> null_space(const std::array<Vector3d, 5>& a, const std::array<Vector3d, 5>& b) {
  Matrix<9> basis;
  for (int i = 0; i < 9; ++i) {
    Vector<9> column;
    for (int k = 0; k < 9; ++k) {
      column[k] = i < 5 ? b[i][k % 3] * a[i][k / 3] : Random{0}.at(9 * i + k).uniform() - 0.5;
    }
    for (int j = 0; j < i; ++j) column -= basis.col(j).dot(column) * basis.col(j);
    basis.col(i) = column.normalized();
  }
  return basis.rightCols<4>();
}

// As columns: det E = 0, and the nine of 2 E Eᵀ E = trace(E Eᵀ) E.
Matrix<20, 10> constraints_on(const Matrix<9, 4>& basis) {
  const auto e = [&](int row, int column) -> Vector<4> { return basis.row(row + 3 * column); };
  const auto times = raised<kLinear, kQuadratic>;
  const auto cubed = raised<kQuadratic, kCubic>;
  std::array<std::array<Vector<10>, 3>, 3> gram;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j <= i; ++j) {
      gram[i][j] = times(e(i, 0), e(j, 0)) + times(e(i, 1), e(j, 1)) + times(e(i, 2), e(j, 2));
      gram[j][i] = gram[i][j];
    }
  }
  const Vector<10> half_trace = (gram[0][0] + gram[1][1] + gram[2][2]) / 2;
  Matrix<20, 10> columns = Matrix<20, 10>::Zero();
  for (int i = 0; i < 3; ++i) {
    gram[i][i] -= half_trace;
    for (int k = 0; k < 9; ++k)
      columns.col(3 * i + k / 3) += cubed(gram[i][k % 3], e(k % 3, k / 3));
    const int j = (i + 1) % 3;
    const int k = (i + 2) % 3;
    columns.col(9) += cubed(times(e(1, j), e(2, k)) - times(e(1, k), e(2, j)), e(0, i));
  }
  return columns;
}

// Gauss-Jordan, until the first ten rows are those of the identity.
void eliminate_monomials(Matrix<20, 10>& columns) {
  for (int i = 0; i < 10; ++i) {
    int pivot = i;
    for (int j = i + 1; j < 10; ++j) {
      if (std::abs(columns(i, j)) > std::abs(columns(i, pivot))) pivot = j;
    }
    const Vector<20> unit = columns.col(pivot) * (1 / columns(i, pivot));
    columns.col(pivot) = columns.col(i);
    for (int j = std::min(i, 4); j < 10; ++j) columns.col(j) -= columns(i, j) * unit;
    columns.col(i) = unit;
  }
}

// x() x + y() y + one() = 0, each a polynomial of z.
struct HiddenRow {
  Polynomial<4> x, y;
  Polynomial<5> one;

  HiddenRow(const Vector<20>& with_z, const Vector<20>& without) {
    const Polynomial<2> z{{0, 1}};
    const auto part = [](const Vector<20>& v, int at) {
      return Polynomial<3>{{v[at + 2], v[at + 1], v[at]}};
    };
    const auto rest = [](const Vector<20>& v) {
      return Polynomial<4>{{v[19], v[18], v[17], v[16]}};
    };
    x = part(with_z, 10) - part(without, 10) * z;
    y = part(with_z, 13) - part(without, 13) * z;
    one = rest(with_z) - rest(without) * z;
  }
  [[nodiscard]] Vector3d at(double z) const { return {x(z), y(z), one(z)}; }
};

// Of three vectors in a plane. The longest cross product is the best conditioned.
Vector3d normal_to(const Vector3d& a, const Vector3d& b, const Vector3d& c) {
  return std::max<Vector3d>(
      {a.cross(b), b.cross(c), c.cross(a)},
      [](const Vector3d& p, const Vector3d& q) { return p.squaredNorm() < q.squaredNorm(); });
}

// As columns: along the triangle's first side, across it, and its normal.
Matrix3d frame_of(const std::array<Vector3d, 3>& corners) {
  const Vector3d along = (corners[1] - corners[0]).normalized();
  const Vector3d normal = along.cross(corners[2] - corners[0]).normalized();
  Matrix3d frame;
  frame << along, normal.cross(along), normal;
  return frame;
}

}  // namespace

std::vector<Matrix3d> five_point(const std::array<Vector3d, 5>& a,
                                 const std::array<Vector3d, 5>& b) {
  const Matrix<9, 4> basis = null_space(a, b);
  Matrix<20, 10> columns = constraints_on(basis);
  eliminate_monomials(columns);
  const HiddenRow k(columns.col(4), columns.col(5));
  const HiddenRow l(columns.col(6), columns.col(7));
  const HiddenRow m(columns.col(8), columns.col(9));
  const auto determinant = (k.x * l.y - k.y * l.x) * m.one - (k.x * m.y - k.y * m.x) * l.one -
                           (l.y * m.x - l.x * m.y) * k.one;
  std::vector<Matrix3d> solutions;
  solutions.reserve(10);
  for (const double z : real_roots(determinant)) {
    const Vector3d xy = normal_to(k.at(z), l.at(z), m.at(z));
    const Vector<9> entries = basis * Vector<4>(xy.x(), xy.y(), z * xy.z(), xy.z());
    const Matrix3d essential(Vector<9>(std::numbers::sqrt2 / entries.norm() * entries).data());
    if (essential.allFinite()) solutions.push_back(essential);
  }
  return solutions;
}

// Horn, 1990: the rotation is the matrix of cofactors, less or plus E times the baseline's cross.
std::array<Pose, 4> poses_of(const Matrix3d& essential) {
  const Vector3d x = essential.row(0);
  const Vector3d y = essential.row(1);
  const Vector3d z = essential.row(2);
  const Vector3d centre = normal_to(x, y, z).normalized();
  Matrix3d cofactors;
  cofactors << y.cross(z).transpose(), z.cross(x).transpose(), x.cross(y).transpose();
  const Matrix3d rest = essential * cross_matrix(centre);
  const auto tidy = [](const Matrix3d& near) {
    return Eigen::Quaterniond(near).normalized().toRotationMatrix();
  };
  const Matrix3d one = tidy(cofactors - rest);
  const Matrix3d other = tidy(cofactors + rest);
  return {{{one, centre}, {one, -centre}, {other, centre}, {other, -centre}}};
}

// The second and third points lie u and v times as far away as the first.
std::vector<Pose> three_point(const std::array<Vector3d, 3>& rays,
                              const std::array<Vector3d, 3>& points) {
  const double a2 = (points[1] - points[2]).squaredNorm();
  const double b2 = (points[0] - points[2]).squaredNorm();
  const double c2 = (points[0] - points[1]).squaredNorm();
  const double cos_c = rays[0].dot(rays[1]);
  const Polynomial<3> side{{1, -2 * rays[0].dot(rays[2]), 1}};
  const Polynomial<3> above = side * ((a2 - c2) / b2) - Polynomial<3>{{-1, 0, 1}};
  const Polynomial<2> below{{2 * cos_c, -2 * rays[1].dot(rays[2])}};
  const auto quartic = above * (above - below * (2 * cos_c)) -
                       below * below * (side * (c2 / b2) - Polynomial<1>{{1}});
  std::vector<Pose> poses;
  for (const double v : real_roots(quartic)) {
    const double u = above(v) / below(v);
    const double first = std::sqrt(b2 / side(v));
    if (!(u > 0 && v > 0)) continue;
    const std::array<Vector3d, 3> seen{first * rays[0], first * u * rays[1], first * v * rays[2]};
    const Matrix3d rotation = frame_of(seen) * frame_of(points).transpose();
    const Vector3d centre = points[0] - rotation.transpose() * seen[0];
    if (centre.allFinite()) poses.push_back({rotation, centre});
  }
  return poses;
}

}  // namespace splat::sfm
