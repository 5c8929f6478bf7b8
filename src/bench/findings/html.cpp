#include "bench/findings/html.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace splat::bench {
namespace {

// Runs between round numbers.
class Scale {
 public:
  explicit Scale(const Figure& figure) {
    include(figure.limit.value_or(0));
    for (const Reading& reading : figure.readings) {
      if (!reading.value) continue;
      include(*reading.value - reading.error);
      include(*reading.value + reading.error);
      for (const double sample : reading.samples) include(sample);
    }
    if (high_ - low_ < 1 / kFarthest) high_ = 1;
    const double rough = (high_ - low_) / 5;
    const double decade = std::pow(10, std::floor(std::log10(rough)));
    for (const double factor : {10, 5, 2, 1}) {
      if (factor * decade >= rough) step_ = factor * decade;
    }
    low_ = std::floor(low_ / step_) * step_;
    high_ = std::ceil(high_ / step_) * step_;
  }

  [[nodiscard]] double percent(double value) const { return 100 * (value - low_) / (high_ - low_); }
  [[nodiscard]] std::vector<double> ticks() const {
    std::vector<double> values;
    for (auto i = std::lround(low_ / step_); i <= std::lround(high_ / step_); ++i) {
      values.push_back(static_cast<double>(i) * step_);
    }
    return values;
  }

 private:
  static constexpr double kFarthest = 1e100;  // Keeps the arithmetic finite.

  void include(double value) {
    low_ = std::clamp(value, -kFarthest, low_);
    high_ = std::clamp(value, high_, kFarthest);
  }

  double low_ = 0;
  double high_ = 0;
  double step_ = 1;
};

std::string upright(std::string_view style, double x, int top, int bottom) {
  return fmt::format(R"(<line class="{0}" x1="{1:.2f}%" x2="{1:.2f}%" y1="{2}" y2="{3}"/>)", style,
                     x, top, bottom);
}

std::string bar(const Reading& reading, const Figure& figure, const Scale& scale) {
  std::string svg = R"(<svg height="28" aria-hidden="true">)";
  for (const double tick : scale.ticks()) {
    svg += upright(tick == 0 ? "zero" : "grid", scale.percent(tick), 0, 28);
  }
  const double value = reading.value.value_or(0);
  const double left = scale.percent(std::min(value, 0.0));
  svg += fmt::format(R"(<rect class="{}" x="{:.2f}%" width="{:.2f}%" y="5" height="18"/>)",
                     name_of(reading.verdict.value_or(Verdict::measured)), left,
                     scale.percent(std::max(value, 0.0)) - left);
  for (const double sample : reading.samples) {
    svg += fmt::format(R"(<circle cx="{:.2f}%" cy="14" r="2.5"/>)", scale.percent(sample));
  }
  if (reading.value && reading.error != 0) {
    const double low = scale.percent(value - reading.error);
    const double high = scale.percent(value + reading.error);
    svg += fmt::format(R"(<line class="error" x1="{:.2f}%" x2="{:.2f}%" y1="14" y2="14"/>)", low,
                       high);
    svg += upright("error", low, 8, 20) + upright("error", high, 8, 20);
  }
  if (figure.limit) svg += upright("limit", scale.percent(*figure.limit), 0, 28);
  return svg + "</svg>";
}

// With an error, both are rounded to its second digit.
std::string value_text(const Reading& reading, const std::string& unit) {
  if (!reading.value) return {};
  if (reading.error <= 0) return fmt::format("{:.4g} {}", *reading.value, unit);
  const int decimals =
      std::clamp(1 - static_cast<int>(std::floor(std::log10(reading.error))), 0, 9);
  return fmt::format("{0:.{2}f} ± {1:.{2}f} {3}", *reading.value, reading.error, decimals, unit);
}

std::string row(const Reading& reading, const Figure& figure, const Scale& scale) {
  const std::string value = escape(value_text(reading, figure.unit));
  return fmt::format(
      R"(<div class="reading"><b>{}</b>{}<span class="value">{}</span><small>{} {}</small></div>)"
      "\n",
      escape(reading.label), bar(reading, figure, scale), value,
      reading.verdict ? badge(*reading.verdict) : "", escape(reading.note));
}

}  // namespace

std::string escape(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("&<>\"'").find(letter) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

std::string badge(Verdict verdict) {
  return fmt::format(R"(<span class="badge {0}">{0}</span>)", name_of(verdict));
}

std::string chart(const Figure& figure) {
  const Scale scale(figure);
  std::string html = fmt::format("<figure>\n<figcaption>{}</figcaption>\n", escape(figure.title));
  for (const Reading& reading : figure.readings) html += row(reading, figure, scale);
  html += R"(<div class="reading"><svg height="18" aria-hidden="true">)";
  for (const double tick : scale.ticks()) {
    html += fmt::format(R"(<text x="{:.2f}%" y="12">{:.6g}</text>)", scale.percent(tick), tick);
  }
  html += "</svg></div>\n<p class=\"quiet\">";
  if (!figure.error_bars.empty())
    html += fmt::format("Error bars: {}. ", escape(figure.error_bars));
  if (figure.limit) html += fmt::format("The dashed line is the limit, {:g}.", *figure.limit);
  return html + "</p>\n</figure>\n";
}

}  // namespace splat::bench
