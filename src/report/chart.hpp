#pragma once

#include <span>
#include <string>
#include <string_view>

#include "rowflock/report.hpp"

namespace rowflock::report {

using Dot = Scatter::Dot;

/// Makes text safe to stand in HTML.
std::string escaped(std::string_view text);

/// A number with so many digits, or in whole units with its thousands grouped.
std::string readable(double value, int digits = 3);

/// The colour of a cluster, in every chart.
std::string colour(Label label);

/// One SVG plot with labelled axes, which span the dots that it is made with.
class Chart {
 public:
  struct Axis {
    std::string name;
    bool from_zero = false;
    /// Ticks are whole numbers.
    bool counts = false;
  };

  Chart(std::span<const Dot> extent, const Axis& x, const Axis& y, int height = 260);

  void dots(std::span<const Dot> dots, int diameter);
  void line(std::span<const Dot> dots);
  void bars(std::span<const Dot> tops, double width);
  /// A dashed upright line.
  void mark(double x, std::string_view text);

  std::string svg() const { return svg_ + "</svg>"; }

 private:
  struct Scale {
    double low;
    double high;
    int from;
    int to;

    int operator()(double value) const;
  };

  void draw_axis(const Axis& axis, bool upright);

  int height_;
  Scale x_;
  Scale y_;
  std::string svg_;
};

}  // namespace rowflock::report
