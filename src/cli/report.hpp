#pragma once

#include "cli/run.hpp"

// Filling a run's report. All of it is collective.

namespace rowflock::cli {

/// Says what sets these clusters of the input's points apart. It must come before the labels are
/// written.
void explain(Run& run, const Input& input, const report::Clustering& clustering,
             const std::optional<Scaling>& scaling);

/// Draws a sample of those points, or of any other rows. See sample_scatter().
void plot(Run& run, const Input& input, const report::Clustering& clustering);
Scatter& plot(Run& run, const report::Clustering& clustering, const report::ColumnNames& names);

}  // namespace rowflock::cli
