// The loss of one patch and its gradient, a channel of a pixel to a lane. Rows stay interleaved, so
// a pixel's neighbour is three floats on. The patch is read with a margin of two window radii:
// its gradient needs SSIM one radius out, which needs pixels one radius further.

namespace splat::cpu::HWY_NAMESPACE {

inline constexpr int kStripRows = 4;  // Blurred together down the columns, which shares the loads.
inline constexpr int kMostPatchSize = kPatchSize + 2 * (kMaxSsimWindow - 1);

// With room for the last vectors of a row, and the last strip, to run over.
using PatchRow =
    std::array<float, size_t{kLineFloats} * (divide_up(3 * kMostPatchSize, kLineFloats) + 3)>;
using PatchPlane = std::array<PatchRow, kMostPatchSize + kStripRows>;
using Strip = std::array<PatchRow, kStripRows>;

struct alignas(64) PatchMemory {
  PatchPlane render, target;
  std::array<PatchPlane, 3> slopes;  // As in SsimTerms, with a margin of one radius.
  std::array<Strip, 4> strips;
};

// Writes the photo over its background, from that pixel on, and then anything up to a whole vector
// of pixels.
inline void composite_row(const LossInput& input, int left, int y, int width, float* to) {
  const Vec3f background = input.background;
  const Rgba8* photo = &input.photo.at(left, y);
  int x = 0;
  for (; x + kLanes <= width; x += kLanes) {
    store_triples(composite_pixels(photo + x, background), to + 3 * x);
  }
  if (x == width) return;
  std::array<Rgba8, kLanes> padded;
  photo += x;
  if (left + x + kLanes > input.photo.width) {
    padded = {};
    std::copy_n(photo, width - x, padded.begin());
    photo = padded.data();
  }
  store_triples(composite_pixels(photo, background), to + 3 * x);
}

inline Area grown(const Area& area, int margin) {
  return {area.left - margin, area.top - margin, area.width + 2 * margin, area.height + 2 * margin};
}

// Its width or height is not positive if there is none.
inline Area overlap(const Area& a, const Area& b) {
  const int left = std::max(a.left, b.left);
  const int top = std::max(a.top, b.top);
  return {left, top, std::min(a.left + a.width, b.left + b.width) - left,
          std::min(a.top + a.height, b.top + b.height) - top};
}

inline Area within_image(const Area& area, const Image& image) {
  return overlap(area, {0, 0, image.width, image.height});
}

// Whether the render and the photo differ anywhere in an area of the image.
HWY_NOINLINE HWY_FLATTEN inline bool differ(const LossInput& input, const Area& area) {
  alignas(64) PatchRow target;
  const int end = 3 * area.width;
  for (int y = area.top; y < area.top + area.height; ++y) {
    composite_row(input, area.left, y, area.width, target.data());
    const float* render = floats(&input.render.at(area.left, y));
    for (int x = 0; x < end; x += kLanes) {
      if (load_first(end - x, render + x) != zero_unless(first_lanes(end - x), load(&target[x]))) {
        return true;
      }
    }
  }
  return false;
}

// The part of the patch that has a difference within `margin`, or somewhat more. The rest has no
// loss and no gradient.
inline std::optional<Area> part_to_learn(const LossInput& input, const Area& patch, int margin) {
  constexpr int kColumnsAtOnce = 8;
  Area box = within_image(grown(patch, margin), input.render);
  for (; !differ(input, {box.left, box.top, box.width, 1}); ++box.top) {
    if (--box.height == 0) return std::nullopt;
  }
  while (!differ(input, {box.left, box.top + box.height - 1, box.width, 1})) --box.height;
  const auto is_plain = [&](int left) HWY_ATTR {
    return box.width > kColumnsAtOnce &&
           !differ(input, {left, box.top, kColumnsAtOnce, box.height});
  };
  for (; is_plain(box.left); box.left += kColumnsAtOnce) box.width -= kColumnsAtOnce;
  while (is_plain(box.left + box.width - kColumnsAtOnce)) box.width -= kColumnsAtOnce;
  return overlap(grown(box, margin), patch);
}

// Fills the render and the target, with zeros outside the image.
inline void read_patch(const LossInput& input, const Area& area, PatchMemory& memory) {
  const Area inside = within_image(area, input.render);
  const int begin = 3 * (inside.left - area.left);
  for (int row = 0; row < area.height; ++row) {
    const int y = area.top + row;
    float* render = memory.render[row].data();
    float* target = memory.target[row].data();
    const int pixels = y >= 0 && y < input.render.height ? inside.width : 0;
    if (pixels > 0) {
      composite_row(input, inside.left, y, pixels, target + begin);
      std::memcpy(render + begin, &input.render.at(inside.left, y), pixels * sizeof(Vec3f));
    }
    for (float* values : {render, target}) {
      std::fill(values, values + begin, 0.0F);
      std::fill(values + begin + 3 * pixels, values + 3 * area.width, 0.0F);
    }
  }
}

template <int kWindow>
class Blur {
 public:
  Blur() {
    static const std::array window = ssim_window<float>(kWindow);
    for (int k = 0; k <= kWindow / 2; ++k) weights_[k] = window[k];
  }

  // Row j of the strip is the window that starts at source(top + j, x).
  template <class Source>
  void down(const Source& source, int top, int width, Strip& strip) const {
    for (int x = 0; x < width; x += kLanes) {
      std::array<Lanes, kWindow + kStripRows - 1> column;
#pragma GCC unroll 16
      for (int k = 0; k < kWindow + kStripRows - 1; ++k) column[k] = source(top + k, x);
#pragma GCC unroll 4
      for (int j = 0; j < kStripRows; ++j) {
        store(weighted([&](int k) HWY_ATTR { return column[j + k]; }), &strip[j][x]);
      }
    }
  }

  // The window that starts at `x`.
  [[nodiscard]] Lanes along(const PatchRow& row, int x) const {
    return weighted([&](int k) HWY_ATTR { return load(&row[x + 3 * k]); });
  }

 private:
  // The window is symmetric, which halves the multiplications and the chain of sums.
  template <class Value>
  [[nodiscard]] Lanes weighted(const Value& value) const {
    Lanes sum = weights_[kWindow / 2] * value(kWindow / 2);
#pragma GCC unroll 8
    for (int k = 0; k < kWindow / 2; ++k) sum += weights_[k] * (value(k) + value(kWindow - 1 - k));
    return sum;
  }

  std::array<Lanes, kWindow / 2 + 1> weights_;
};

// The lanes from `x` on that are channels of the pixels from `begin` to `end`.
inline Which within(int x, int begin, int end) {
  return hn::AndNot(first_lanes(3 * begin - x), first_lanes(3 * end - x));
}

// Fills the slopes, and gives the sum of 1 - SSIM over the patch itself.
template <int kWindow>
double find_slopes(const Image& image, const Area& area, PatchMemory& memory) {
  constexpr int kRadius = kWindow / 2;
  const Blur<kWindow> blur;
  const auto a = [&](int y, int x) { return load(&memory.render[y][x]); };
  const auto b = [&](int y, int x) { return load(&memory.target[y][x]); };
  const auto squares = [&](int y, int x) { return a(y, x) * a(y, x) + b(y, x) * b(y, x); };
  const auto product = [&](int y, int x) { return a(y, x) * b(y, x); };
  std::array<Strip, 4>& strips = memory.strips;
  const Area wider = grown(area, kRadius);
  const int read_width = 3 * (wider.width + 2 * kRadius);
  Lanes dissimilarity = 0;
  for (int y = 0; y < wider.height; ++y) {
    const int j = y % kStripRows;
    if (j == 0) {
      blur.down(a, y, read_width, strips[0]);
      blur.down(b, y, read_width, strips[1]);
      blur.down(squares, y, read_width, strips[2]);
      blur.down(product, y, read_width, strips[3]);
    }
    const int image_width = wider.top + y >= 0 && wider.top + y < image.height ? image.width : 0;
    const int own_width = y >= kRadius && y < kRadius + area.height ? area.width : 0;
    for (int x = 0; x < 3 * wider.width; x += kLanes) {
      const SsimTerms<Lanes> terms =
          ssim_terms<Lanes>({blur.along(strips[0][j], x), blur.along(strips[1][j], x),
                             blur.along(strips[2][j], x), blur.along(strips[3][j], x)});
      const Which in_image = within(x, -wider.left, image_width - wider.left);
      store(zero_unless(in_image, terms.by_x), &memory.slopes[0][y][x]);
      store(zero_unless(in_image, terms.by_squares), &memory.slopes[1][y][x]);
      store(zero_unless(in_image, terms.by_xy), &memory.slopes[2][y][x]);
      dissimilarity += zero_unless(within(x, kRadius, kRadius + own_width), 1 - terms.value);
    }
  }
  return total_of(dissimilarity);
}

// A window of 1 stands for no SSIM.
template <int kWindow>
LossSums windowed_loss(const LossInput& input, const Area& area, PatchMemory& memory,
                       Image& gradient) {
  constexpr int kMargin = kWindow - 1;
  const double dissimilarity = kWindow > 1 ? find_slopes<kWindow>(input.render, area, memory) : 0;
  const double per_value = 1 / (3 * static_cast<double>(input.render.pixels.size()));
  const Lanes l1_weight = input.loss.l1 * per_value;
  const Lanes l2_weight = 2 * input.loss.l2 * per_value;
  const Lanes ssim_weight = -input.loss.ssim * per_value;
  const Blur<kWindow> blur;
  std::array<Strip, 4>& strips = memory.strips;
  const int width = 3 * area.width;
  Lanes l1 = 0;
  Lanes l2 = 0;
  for (int y = 0; y < area.height; ++y) {
    const int j = y % kStripRows;
    for (int i = 0; kWindow > 1 && j == 0 && i < 3; ++i) {
      blur.down([&](int row, int x) { return load(&memory.slopes[i][row][x]); }, y,
                width + 3 * kMargin, strips[i]);
    }
    float* row = floats(&gradient.at(area.left, area.top + y));
    for (int x = 0; x < width; x += kLanes) {
      const Lanes a = load(&memory.render[y + kMargin][x + 3 * kMargin]);
      const Lanes b = load(&memory.target[y + kMargin][x + 3 * kMargin]);
      const Lanes error = zero_unless(within(x, 0, area.width), a - b);
      l1 += abs(error);
      l2 += error * error;
      Lanes grad =
          zero_unless(error > 0, l1_weight) - zero_unless(0 > error, l1_weight) + l2_weight * error;
      if constexpr (kWindow > 1) {
        const Vec3<Lanes> blurred{blur.along(strips[0][j], x), blur.along(strips[1][j], x),
                                  blur.along(strips[2][j], x)};
        grad += ssim_weight * ssim_backward(blurred, a, b);
      }
      store_first(width - x, grad, row + x);
    }
  }
  return {total_of(l1), total_of(l2), dissimilarity};
}

HWY_FLATTEN inline LossSums patch_loss(const LossInput& input, const Area& patch, Image& gradient) {
  thread_local std::unique_ptr<PatchMemory> memory;
  if (!memory) memory = std::make_unique<PatchMemory>();
  const int window = input.loss.ssim == 0 ? 1 : input.loss.window;
  const std::optional<Area> part = part_to_learn(input, patch, window - 1);
  if (!part || part->width < patch.width || part->height < patch.height) {
    for (int y = 0; y < patch.height; ++y) {
      std::fill_n(floats(&gradient.at(patch.left, patch.top + y)), 3 * patch.width, 0.0F);
    }
  }
  if (!part) return {};
  const Area& area = *part;
  read_patch(input, grown(area, window - 1), *memory);
  if (window == 1) return windowed_loss<1>(input, area, *memory, gradient);
  if (window == 7) return windowed_loss<7>(input, area, *memory, gradient);
  return windowed_loss<kMaxSsimWindow>(input, area, *memory, gradient);
}

}  // namespace splat::cpu::HWY_NAMESPACE
