#include "report/chart.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace rowflock::report {
namespace {

constexpr int width = 560;

/// From the least to the greatest value, with a margin.
std::pair<double, double> span_of(std::span<const Dot> dots, double Dot::* coordinate,
                                  bool from_zero) {
  double low = from_zero || dots.empty() ? 0 : dots[0].*coordinate;
  double high = low;
  for (const Dot& dot : dots) {
    low = std::min(low, dot.*coordinate);
    high = std::max(high, dot.*coordinate);
  }
  const double margin = high > low ? std::max(0.03 * (high - low), 1e-12 * std::abs(high))
                                   : std::max(0.5, 1e-3 * std::abs(high));
  return {low - margin, high + margin};
}

/// 1, 2 or 5 times a power of ten, for about five ticks.
double tick_step(double range) {
  const double power = std::pow(10, std::floor(std::log10(range / 5)));
  const double steps = range / power;
  return power * (steps > 35 ? 10 : steps > 14 ? 5 : steps > 7 ? 2 : 1);
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    if (std::string_view("<>&\"'").find(c) == std::string_view::npos) {
      safe += c;
    } else {
      safe += fmt::format("&#{};", static_cast<int>(c));
    }
  }
  return safe;
}

std::string readable(double value, int digits) {
  if (!(std::abs(value) >= std::pow(10, digits) - 0.5 && std::abs(value) < 1e12))
    return fmt::format("{:.{}g}", value, digits);
  std::string text = fmt::format("{:.0f}", std::abs(value));
  for (Index place = std::ssize(text) - 3; place > 0; place -= 3) text.insert(place, ",");
  return value < 0 ? '-' + text : text;
}

std::string colour(Label label) {
  // Steps of the golden angle keep any few clusters apart.
  return fmt::format("hsl({},65%,{}%)", (210 + Index{label} * 1375 / 10) % 360,
                     45 + label / 3 % 3 * 9);
}

int Chart::Scale::operator()(double value) const {
  return from + static_cast<int>(std::lround((value - low) / (high - low) * (to - from)));
}

Chart::Chart(std::span<const Dot> extent, const Axis& x, const Axis& y, int height)
    : height_(height) {
  const auto [left, right] = span_of(extent, &Dot::x, x.from_zero);
  const auto [bottom, top] = span_of(extent, &Dot::y, y.from_zero);
  x_ = {left, right, top > 1e4 && top - bottom < top / 10 ? 104 : 72,
        width - 16};  // room for long ticks
  y_ = {bottom, top, height - 40, 8};
  svg_ = fmt::format(R"(<svg viewBox="0 0 {} {}" role="img">)", width, height);
  draw_axis(x, false);
  draw_axis(y, true);
}

void Chart::draw_axis(const Axis& axis, bool upright) {
  const Scale& scale = upright ? y_ : x_;
  const double step = std::max(tick_step(scale.high - scale.low), axis.counts ? 1.0 : 0.0);
  const double largest = std::max({-scale.low, scale.high, step});
  const int digits =
      std::max(axis.counts ? 7 : 6, 2 + static_cast<int>(std::log10(largest / step)));
  const auto out = std::back_inserter(svg_);
  for (auto tick = static_cast<Index>(std::ceil(scale.low / step)); tick * step <= scale.high;
       ++tick) {
    const int at = scale(tick * step);
    const std::string text = fmt::format("{:.{}g}", tick * step, digits);
    if (upright) {
      fmt::format_to(
          out, R"(<path class="grid" d="M{} {}H{}"/><text class="end" x="{}" y="{}">{}</text>)",
          x_.from, at, x_.to, x_.from - 5, at + 4, text);
    } else {
      fmt::format_to(out, R"(<path class="grid" d="M{} {}V{}"/><text x="{}" y="{}">{}</text>)", at,
                     y_.from, y_.to, at, y_.from + 15, text);
    }
  }
  const int middle = (scale.from + scale.to) / 2;
  fmt::format_to(out, R"svg(<text transform="translate({} {}) rotate({})">{}</text>)svg",
                 upright ? 11 : middle, upright ? middle : height_ - 5, upright ? -90 : 0,
                 escaped(axis.name));
}

void Chart::dots(std::span<const Dot> dots, int diameter) {
  // A stroke of no length with round ends is the shortest way to write a dot.
  std::map<Label, std::string> paths;
  for (const Dot& dot : dots)
    fmt::format_to(std::back_inserter(paths[dot.label]), FMT_COMPILE("M{} {}h0"), x_(dot.x),
                   y_(dot.y));
  for (const auto& [label, path] : paths)
    svg_ += fmt::format(R"(<path class="dots" stroke="{}" stroke-width="{}" d="{}"/>)",
                        colour(label), diameter, path);
}

void Chart::line(std::span<const Dot> dots) {
  svg_ += R"(<polyline class="line" points=")";
  for (const Dot& dot : dots) svg_ += fmt::format("{},{} ", x_(dot.x), y_(dot.y));
  svg_ += R"("/>)";
}

void Chart::bars(std::span<const Dot> tops, double bar_width) {
  for (const Dot& top : tops) {
    const int left = x_(top.x - bar_width / 2);
    svg_ += fmt::format(
        R"(<rect fill="{}" x="{}" y="{}" width="{}" height="{}"><title>{:g}: {}</title></rect>)",
        colour(top.label), left, y_(top.y), std::max(1, x_(top.x + bar_width / 2) - left),
        std::max(1, y_(0) - y_(top.y)), top.x, top.y);
  }
}

void Chart::mark(double x, std::string_view text) {
  const bool to_left = x_(x) > width / 2;
  svg_ +=
      fmt::format(R"(<path class="mark" d="M{} {}V{}"/><text class="{}" x="{}" y="{}">{}</text>)",
                  x_(x), y_.from, y_.to, to_left ? "end" : "start", x_(x) + (to_left ? -5 : 5),
                  y_.from - 5, escaped(text));
}

}  // namespace rowflock::report
