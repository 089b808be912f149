#pragma once

#include <initializer_list>
#include <utility>

#include "rowflock/points.hpp"

namespace rowflock {

/// In the order of Metric. Options, summaries and checkpoints all spell them so.
inline constexpr std::initializer_list<std::pair<const char*, Metric>> metric_names{
    {"euclidean", Metric::euclidean}, {"cosine", Metric::cosine}};

inline const char* name_of(Metric metric) {
  return metric_names.begin()[std::to_underlying(metric)].first;
}

}  // namespace rowflock
