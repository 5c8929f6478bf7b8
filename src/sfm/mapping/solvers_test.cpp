// The parts of mapping, each against an independent answer. See tests/golden/README.md.
#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "base/ranges.h"
#include "sfm/mapping/adjustment.h"
#include "sfm/mapping/audit.h"
#include "sfm/mapping/block_system.h"
#include "sfm/mapping/folds.h"
#include "sfm/mapping/growth.h"
#include "sfm/mapping/minimal.h"
#include "sfm/mapping/order.h"
#include "sfm/mapping/synthetic_test_support.h"
#include "sfm/mapping/tracks.h"
#include "sfm/mapping/triangulation.h"

namespace splat::sfm::synthetic {
namespace {

using nlohmann::json;

json golden(const char* name) {
  return json::parse(std::ifstream("tests/golden/solvers.json"))[name];
}

Vector3d vector_at(const json& list, size_t first = 0) {
  return {list[first].get<double>(), list[first + 1].get<double>(), list[first + 2].get<double>()};
}

template <size_t kCount>
std::array<Vector3d, kCount> vectors_of(const json& rows) {
  std::array<Vector3d, kCount> vectors;
  for (size_t i = 0; i < kCount; ++i) vectors[i] = vector_at(rows[i]);
  return vectors;
}

Matrix3d matrix_of(const json& rows) {
  Matrix3d matrix;
  for (int i = 0; i < 3; ++i) matrix.row(i) = vector_at(rows[i]);
  return matrix;
}

TEST(Solvers, FivePointFindsWhatPoseLibFinds) {
  for (const json& problem : golden("five_point")) {
    const auto found = five_point(vectors_of<5>(problem["a"]), vectors_of<5>(problem["b"]));
    ASSERT_EQ(found.size(), problem["answers"].size());
    for (const json& answer : problem["answers"]) {
      const Matrix3d expected = std::numbers::sqrt2 * matrix_of(answer);
      const auto distance = [&](const Matrix3d& e) {
        return std::min((e - expected).norm(), (e + expected).norm());
      };
      // Near a double root, both solvers' matrices are up to 4e-5 from being essential.
      EXPECT_LT(std::ranges::min(mapped(found, distance)), 1e-3);
    }
    for (const Matrix3d& essential : found) {
      for (const Pose& pose : poses_of(essential)) {
        const Matrix3d again = essential_of(pose);
        EXPECT_LT(std::min((again - essential).norm(), (again + essential).norm()), 1e-4);
      }
      for (size_t i = 0; i < 5; ++i) {
        EXPECT_NEAR(vector_at(problem["b"][i]).dot(essential * vector_at(problem["a"][i])), 0,
                    1e-12);
      }
    }
  }
}

TEST(Solvers, ThreePointFindsWhatPoseLibFinds) {
  for (const json& problem : golden("three_point")) {
    const auto found =
        three_point(vectors_of<3>(problem["rays"]), vectors_of<3>(problem["points"]));
    ASSERT_EQ(found.size(), problem["answers"].size());
    for (const json& answer : problem["answers"]) {
      const auto distance = [&](const Pose& pose) {
        return (pose.rotation - matrix_of(answer)).norm() +
               (pose.centre - vector_at(answer[3])).norm();
      };
      EXPECT_LT(std::ranges::min(mapped(found, distance)), 1e-5);
    }
  }
}

TEST(Solvers, AdjustmentReachesTheLossOfCeres) {
  const json problem = golden("bundle");
  Model model{{Optic(Projection::kPerspective, {1000, 750}, problem["focal"])}};
  model.optics[0].terms[kK1] = problem["k1"];
  for (const json& pose : problem["poses"]) {
    model.optic_of.push_back(0);
    model.poses.emplace_back(Pose{rotation_by(vector_at(pose)), vector_at(pose, 3)});
  }
  for (const json& pixels : problem["pixels"]) {
    Track track{.point = vector_at(problem["points"][model.tracks.size()])};
    for (const json& pixel : pixels) {
      track.observations.push_back(
          {track.used++, 0, true, 1, {pixel[0].get<float>(), pixel[1].get<float>()}});
    }
    model.tracks.push_back(track);
  }
  const double mean = adjust(model, tracks_with_points(model), {.steps = 200, .tolerance = 1e-12});
  const auto count = static_cast<double>(model.tracks.size() * model.poses.size());
  EXPECT_NEAR(mean * count, problem["loss"].get<double>(), 1e-6);
}

TEST(Optic, AgreesWithTheLensAndWithFiniteDifferences) {
  using enum Projection;
  for (const Projection projection : {kPerspective, kFisheye, kEquirectangular}) {
    Optic optic(projection, {1000, 500}, 400);
    if (projection != kEquirectangular) optic.terms += Vector<6>(0, -0.05, 0.01, 7, -4, 0.003);
    for (int i = 0; i < 20; ++i) {
      const Vector3d point = anywhere(Random{9}.at(i)) + Vector3d(0, 0, 2);
      const Vec2<double> lands = optic.lens().pixel_of(plain(point));
      const Vector2d pixel(lands.x, lands.y);
      Optic::Derivatives by;
      EXPECT_LT(optic.miss(point, pixel, &by)->norm(), 1e-9);
      EXPECT_LT((optic.ray(pixel) - point.normalized()).norm(), 1e-8);
      constexpr double kStep = 1e-7;
      for (int axis = 0; axis < 3; ++axis) {
        const Vector2d moved = *optic.miss(point + kStep * Vector3d::Unit(axis), pixel);
        EXPECT_LT((moved / kStep - by.by_point.col(axis)).norm(), 1e-3);
      }
      for (int term = 0; term < 6 && projection != kEquirectangular; ++term) {
        Optic other = optic;
        other.terms[term] += kStep;
        EXPECT_LT((*other.miss(point, pixel) / kStep - by.by_terms.col(term)).norm(), 1e-3);
      }
    }
  }
}

// A ring with chords, over many tiles. The right side is made from a known solution.
template <int kSide>
double error_of_solution(double affordable) {
  constexpr uint32_t kRows = 150;
  BlockPattern pattern(kRows);
  for (uint32_t row = 0; row < kRows; ++row) {
    for (const uint32_t back : {140, 37, 2, 1, 0}) {
      if (back <= row) pattern[row].push_back(row - back);
    }
  }
  BlockSystem<kSide> system(pattern, affordable);
  uint64_t draws = 0;
  const auto draw = [&] { return Random{10}.at(draws++).uniform() - 0.5; };
  std::vector<Vector<kSide>> truth(kRows);
  for (Vector<kSide>& each : truth) std::generate_n(each.data(), kSide, draw);
  std::vector<Vector<kSide>> right(kRows, Vector<kSide>::Zero());
  for (uint32_t row = 0; row < kRows; ++row) {
    for (const uint32_t column : pattern[row]) {
      Matrix<kSide> block;
      std::generate_n(block.data(), kSide * kSide, draw);
      if (column == row) block = block * block.transpose() + 6 * Matrix<kSide>::Identity();
      system.at(row, column) = block;
      right[row] += block * truth[column];
      if (column != row) right[column] += block.transpose() * truth[row];
    }
  }
  const auto solution = system.solve(right);
  double sum = 0;
  for (uint32_t row = 0; row < kRows; ++row) sum += (solution[row] - truth[row]).squaredNorm();
  return std::sqrt(sum / kRows);
}

TEST(BlockSystem, IsSolvedExactlyByFactorsAndRoughlyByIteration) {
  EXPECT_LT(error_of_solution<3>(1e9), 1e-13);
  EXPECT_LT(error_of_solution<6>(1e9), 1e-13);
  for (const double error : {error_of_solution<3>(0), error_of_solution<6>(0)}) {
    EXPECT_GT(error, 1e-10);
    EXPECT_LT(error, 0.05);
  }
}

TEST(Order, IsTrustedOnlyWhereNeighboursByNameAreWellLinked) {
  // A ring of 23 pictures, in which each is linked to the one whose name is `step` further.
  const auto sequences = [](uint32_t step, bool is_video) {
    std::vector<Link> links;
    for (uint32_t a = 0; a < 23; ++a) {
      const auto [first, second] = std::minmax({a, (a + step) % 23});
      links.push_back({{first, second}, std::vector<Match>(400)});
      if (step > 2 && a < 22) links.push_back({{a, a + 1}, std::vector<Match>(50)});
    }
    return true_sequences(std::vector(23, Whereabouts{.is_video = is_video}), links).back() + 1;
  };
  EXPECT_EQ(sequences(1, false), 1);
  EXPECT_EQ(sequences(2, false), 1);
  EXPECT_EQ(sequences(7, false), 23);
  EXPECT_EQ(sequences(7, true), 1);
}

TEST(Growth, RegistersEveryPictureFromOnePair) {
  Scene scene;
  scene.add_cloud(350, Vector3d::Zero(), {2.5, 1.5, 2.5});
  scene.add_orbit(24);
  const Observed observed = scene.observe();
  const Evidence evidence{observed.features, observed.matches, std::vector<uint32_t>(24)};
  Model model{{Optic(Projection::kPerspective, pinhole().size, 760)},
              observed.shoot.lens_of,
              std::vector<std::optional<Pose>>(24)};
  const std::vector<Link> links = link_pairs(evidence, model, Random{0}, [](double) {});
  model.tracks = build_tracks(evidence, model, links);
  ASSERT_TRUE(seed_model(links, model));
  ASSERT_EQ(grow_model(model, Random{0}, [] {}), 22);
  EXPECT_NEAR(model.optics[0].focal(), 700, 5);
  for (size_t i = 0; i < 24; ++i) {
    const Pose found = model.poses[i]->from(*model.poses[0]);
    const Pose truth = scene.cameras[i].pose.from(scene.cameras[0].pose);
    EXPECT_LT(turn_of(found.rotation * truth.rotation.transpose()).norm(), 0.5 * kDegree);
  }

  // The audit must find one picture that is put elsewhere, and the tear before many.
  Model moved = model;
  moved.poses[7] = model.poses[19];
  const auto hear = [&] { return relink_pairs(evidence, moved, links); };
  EXPECT_THAT(find_tears({links, relink_pairs(evidence, model, links)}, evidence, model),
              testing::IsEmpty());
  EXPECT_EQ(drop_contradicted({links, hear()}, moved), 1);
  EXPECT_FALSE(moved.poses[7]);
  moved = model;
  for (size_t i = 15; i < 24; ++i) moved.poses[i] = model.poses[i]->from({rotation_by({1, 1, 0})});
  const std::vector<uint32_t> tears = find_tears({links, hear()}, evidence, moved);
  EXPECT_THAT(tears, testing::ElementsAre(15));
  EXPECT_THAT(open_tears(tears, model), testing::IsEmpty());
  triangulate_all(moved, kOutlierLimit);
  EXPECT_EQ(open_tears(tears, moved), tears);
  drop_torn(tears, evidence, moved);
  EXPECT_EQ(moved.registered(), 15);
}

}  // namespace
}  // namespace splat::sfm::synthetic
