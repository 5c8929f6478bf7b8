// SIFT on one thread.
#pragma once

#include "sfm/features/cpu/kernels.h"

namespace splat::sfm::sift {

// Keeps its memory from one picture to the next.
class Extractor {
 public:
  Features extract(const Photo& photo, size_t count);

 private:
  // A whole image, or a ring of its latest rows.
  struct Rows {
    std::vector<float> store;
    float* first = nullptr;
    int stride = 0;
    int wrap = 0;

    void shape(int width, int height);
    void shape_ring(int width, int power_of_two);
    float* operator[](int y) const { return first + static_cast<ptrdiff_t>(y & wrap) * stride; }
  };

  Rows& level_rows(int octave, int level);
  void search_octave(const Photo& photo, int octave);
  void make_row(const Photo& photo, int octave, int level, int y);
  void search_row(const Photo& photo, int octave, int y);
  void choose(size_t count);

  const Kernels& kernels_ = kernels();
  Weights weights_ = patch_weights();
  Layout layout_{};
  Blurs blurs_{};
  std::array<std::array<Rows, kSteps>, kMostOctaves> searched_;  // Patches are cut from these.
  std::array<Rows, kLevels> passing_;                            // The other levels.
  std::array<Rows, kLevels - 1> differences_;
  Rows grey_, scratch_;
  std::vector<int> columns_;
  std::vector<std::vector<Blob>> cells_;
  std::vector<Blob> chosen_;
  std::vector<Feature> found_;
};

}  // namespace splat::sfm::sift
