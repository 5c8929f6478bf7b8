#include "blocks/map.h"

#include <fmt/format.h>

#include <map>

#include "blocks/partition.h"
#include "math/median.h"

namespace splat::blocks {
namespace {

constexpr double kMapSide = 900;
constexpr size_t kMostDots = 12'000;

struct Dot {
  Place place;
  Vec3f colour;
  float opacity;
};

std::vector<Dot> dots_of(const Splats& coarse, const Cell& ground, SkyMark sky) {
  std::vector<Dot> dots;
  for (size_t i = 0; i < coarse.size(); ++i) {
    if (sky.holds(coarse.means[i])) continue;
    dots.push_back({ground.place_of(coarse.means[i].as<double>()),
                    static_cast<float>(kShConstant) * coarse.sh[i * sh_count(coarse.sh_degree)] +
                        static_cast<float>(kColourOffset) * Vec3f{1, 1, 1},
                    sigmoid(coarse.opacity_logits[i])});
  }
  return dots;
}

// The part of the ground that is drawn, with the second axis up the page.
struct Sheet {
  Place low{}, high{};
  double scale;

  explicit Sheet(std::span<const Dot> dots) {
    for (size_t axis = 0; axis < 2; ++axis) {
      const auto at = [&](double share) {
        return quantile_of(dots, share, [&](const Dot& dot) { return dot.place[axis]; });
      };
      const double border = greater(0.08 * (at(0.99) - at(0.01)), 1e-9);
      low[axis] = at(0.01) - border;
      high[axis] = at(0.99) + border;
    }
    scale = kMapSide / greater(high[0] - low[0], high[1] - low[1]);
  }

  [[nodiscard]] Place operator()(Place place) const {
    return {scale * (place[0] - low[0]), scale * (high[1] - place[1])};
  }
  [[nodiscard]] Place clamping(Place place) const {
    return (*this)({clamped(place[0], low[0], high[0]), clamped(place[1], low[1], high[1])});
  }
};

// Squares, each of the mean colour of several splats.
std::string mosaic_of(std::span<const Dot> dots, const Sheet& sheet) {
  const double side =
      std::ceil(kMapSide / clamped(std::sqrt(static_cast<double>(dots.size()) / 6), 10.0, 150.0));
  std::map<Place, std::pair<Vec3f, float>> squares;
  for (const auto& [place, colour, opacity] : dots) {
    const auto [x, y] = sheet(place);
    if (lesser(x, y) < 0 || greater(x, y) > kMapSide) continue;
    auto& [sum, weight] = squares[{side * std::floor(x / side), side * std::floor(y / side)}];
    sum += opacity * colour;
    weight += opacity;
  }
  std::string svg = "<g shape-rendering='crispEdges'>\n";
  for (const auto& [corner, square] : squares) {
    const auto byte = [weight = greater(square.second, 1e-9F)](float sum) {
      return std::lround(255 * clamped(sum / weight, 0.0F, 1.0F));
    };
    const Vec3f sum = square.first;
    svg += fmt::format("<path d='M{0} {1}h{2}v{2}h-{2}' fill='#{3:02x}{4:02x}{5:02x}'/>\n",
                       corner[0], corner[1], side, byte(sum.x), byte(sum.y), byte(sum.z));
  }
  return svg + "</g>\n";
}

}  // namespace

std::string map_of(const Plan& plan, const Splats& coarse, std::span<const Camera> cameras) {
  const Cell& ground = plan.blocks.front().cell;
  const std::vector<Dot> dots = dots_of(coarse, ground, plan.fits.sky);
  const Sheet sheet(dots);
  const auto [width, height] = sheet({sheet.high[0], sheet.low[1]});
  std::string svg = fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{:.0f}' height='{:.0f}' "
      "font-family='sans-serif' text-anchor='middle'>\n<rect width='100%' height='100%' "
      "fill='#fff'/>\n",
      width, height);
  svg += mosaic_of(dots, sheet);
  for (size_t i = 0; i < cameras.size(); i += divide_up(cameras.size(), kMostDots)) {
    const auto [x, y] = sheet(ground.place_of(cameras[i].position()));
    svg += fmt::format(
        "<circle cx='{:.0f}' cy='{:.0f}' r='2' fill='#1f63b5' stroke='#fff' stroke-width='0.5'/>\n",
        x, y);
  }
  for (size_t i = 0; i < plan.blocks.size(); ++i) {
    const Cell& cell = plan.blocks[i].cell;
    const auto [left, bottom] = sheet.clamping(cell.low);
    const auto [right, top] = sheet.clamping(cell.high);
    const double size = lesser(lesser(right - left, bottom - top) / 7, 20.0);
    svg += fmt::format(
        "<path d='M{:.1f} {:.1f}H{:.1f}V{:.1f}H{:.1f}z' fill='none' stroke='#000' "
        "stroke-width='2'/>"
        "<g transform='translate({:.1f} {:.1f})' font-size='{:.1f}' stroke='#fff' "
        "stroke-width='0.2em' paint-order='stroke'>"
        "<text font-size='1.6em' font-weight='bold'>{}</text><text y='1.2em'>{} "
        "photos</text></g>\n",
        left, top, right, bottom, left, (left + right) / 2, (top + bottom) / 2, size, i,
        plan.blocks[i].views.size());
  }
  return svg + "</svg>\n";
}

}  // namespace splat::blocks
