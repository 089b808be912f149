#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "rowflock/progress.hpp"

namespace rowflock {

/// As in "iterating [####    ] 20%, loss 3.5".
inline std::string progress_text(const Progress& progress, bool with_bar) {
  const double fraction = std::min(progress.fraction, 1.0);
  std::string text(progress.phase);
  if (fraction >= 0 && with_bar) {
    constexpr int cells = 20;
    text += fmt::format(" [{:<{}}]", std::string(static_cast<int>(fraction * cells), '#'), cells);
  }
  if (fraction >= 0) text += fmt::format(" {:.0f}%", 100 * fraction);
  if (!progress.measure.empty())
    text += fmt::format(", {} {:.6g}", progress.measure, progress.value);
  return text;
}

}  // namespace rowflock
