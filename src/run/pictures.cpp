#include "run/pictures.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/parallel.h"
#include "data/downscale.h"
#include "formats/images/image_io.h"

namespace splat {
namespace {

Photo thumbnail(const Photo& photo, Vec3f background) {
  constexpr int kLongestSide = 540;
  const int factor = divide_up(greater(photo.width, photo.height), kLongestSide);
  const Photo small = downscale(photo, lesser(factor, lesser(photo.width, photo.height)));
  Image image(small.width, small.height);
  std::ranges::transform(small.pixels, image.pixels.begin(),
                         [&](Rgba8 pixel) { return composite(pixel, background); });
  return to_photo(image);
}

// From `low` to `high` in steps of 1, 2 or 5 times a power of ten.
struct Axis {
  double step, low, high;

  static Axis covering(double least, double most) {
    const double rough = (most > least ? most - least : greater(std::fabs(most), 1.0)) / 5;
    const double unit = std::pow(10, std::floor(std::log10(rough)));
    const double step = unit * (rough > 5 * unit ? 10 : rough > 2 * unit ? 5 : 2);
    const double low = step * std::floor(least / step);
    return {step, low, greater(step * std::ceil(most / step), low + step)};
  }
  [[nodiscard]] double share(double value) const { return (value - low) / (high - low); }
  [[nodiscard]] std::vector<double> ticks() const {
    std::vector<double> values;
    for (int i = 0; low + i * step < high + step / 2; ++i) values.push_back(low + i * step);
    return values;
  }
};

constexpr double kLeft = 76;
constexpr double kPlotWidth = 620;
constexpr double kPlotHeight = 140;
constexpr double kPanelHeight = 200;

std::string panel(std::span<const LogRow> log, int place, std::string_view title,
                  double (*value_of)(const LogRow&), bool from_zero) {
  const auto [least, most] = std::ranges::minmax(log, {}, value_of);
  const Axis values = Axis::covering(from_zero ? 0 : value_of(least), value_of(most));
  const Axis time = Axis::covering(0, log.back().seconds);
  const auto x_of = [&](double seconds) { return kPlotWidth * time.share(seconds); };
  const auto y_of = [&](double value) { return kPlotHeight * (1 - values.share(value)); };

  std::string svg =
      fmt::format("<g transform='translate({} {})'>\n<text y='-12' font-weight='bold'>{}</text>\n",
                  kLeft, 34 + place * kPanelHeight, title);
  for (const double value : values.ticks()) {
    svg += fmt::format(
        "<path d='M0 {0:.1f}h{1}' stroke='#ddd'/>"
        "<text x='-8' y='{0:.1f}' dy='4' text-anchor='end'>{2:.9g}</text>\n",
        y_of(value), kPlotWidth, value);
  }
  for (const double seconds : time.ticks()) {
    svg += fmt::format("<text x='{:.1f}' y='{}' text-anchor='middle'>{:g} s</text>\n",
                       x_of(seconds), kPlotHeight + 18, seconds);
  }
  svg += "<polyline fill='none' stroke='#1f63b5' stroke-width='1.6' points='";
  for (const LogRow& row : log) {
    svg += fmt::format("{:.1f},{:.1f} ", x_of(row.seconds), y_of(value_of(row)));
  }
  return svg + "'/>\n</g>\n";
}

}  // namespace

Photo preview(std::span<const View> views, Vec3f background,
              const std::function<Image(const Camera&)>& render) {
  constexpr int kGap = 4;
  constexpr size_t kColumns = 4;
  std::vector<Image> renders(lesser<size_t>(views.size(), 4));
  const auto shown = [&](size_t i) { return views[i * views.size() / renders.size()]; };
  for (size_t i = 0; i < renders.size(); ++i) renders[i] = render(shown(i).camera);
  std::vector<Photo> cells(2 * renders.size());
  parallel_each(cells.size(), 1, [&](size_t i) {
    cells[i] =
        thumbnail(i % 2 == 0 ? *shown(i / 2).pixels().photo : to_photo(renders[i / 2]), background);
  });

  const int width = std::ranges::max_element(cells, {}, &Photo::width)->width + kGap;
  const int height = std::ranges::max_element(cells, {}, &Photo::height)->height + kGap;
  Photo sheet(width * static_cast<int>(lesser(cells.size(), kColumns)) - kGap,
              height * static_cast<int>(divide_up(cells.size(), kColumns)) - kGap,
              {128, 128, 128, 255});
  for (size_t i = 0; i < cells.size(); ++i) {
    const int left = width * static_cast<int>(i % kColumns);
    const int top = height * static_cast<int>(i / kColumns);
    for (int y = 0; y < cells[i].height; ++y) {
      std::copy_n(&cells[i].at(0, y), cells[i].width, &sheet.at(left, top + y));
    }
  }
  return sheet;
}

Photo side_by_side(const Photo& photo, const Image& render, Vec3f background) {
  Photo both(2 * photo.width, photo.height);
  for (int y = 0; y < photo.height; ++y) {
    for (int x = 0; x < photo.width; ++x) {
      both.at(x, y) = to_rgba8(composite(photo.at(x, y), background));
      both.at(photo.width + x, y) = to_rgba8(render.at(x, y));
    }
  }
  return both;
}

std::string chart_svg(std::span<const LogRow> log) {
  std::string svg =
      "<svg xmlns='http://www.w3.org/2000/svg' width='730' height='610' viewBox='0 0 730 610' "
      "font-family='sans-serif' font-size='13' fill='#222'>\n"
      "<rect width='730' height='610' fill='#fff'/>\n";
  if (!log.empty()) {
    const auto loss = [](const LogRow& row) { return row.loss; };
    const auto psnr = [](const LogRow& row) { return row.psnr; };
    const auto splats = [](const LogRow& row) { return static_cast<double>(row.splats); };
    svg += panel(log, 0, "Loss", loss, true);
    svg += panel(log, 1, "PSNR of the training views, dB", psnr, false);
    svg += panel(log, 2, "Splats", splats, true);
  }
  return svg + "</svg>\n";
}

std::string log_csv(std::span<const LogRow> log) {
  std::string csv = "step,seconds,loss,psnr,splats\n";
  for (const LogRow& row : log) {
    csv += fmt::format("{},{:.4f},{:.6g},{:.3f},{}\n", row.step, row.seconds, row.loss, row.psnr,
                       row.splats);
  }
  return csv;
}

}  // namespace splat
