#pragma once

#include "comm/comm.hpp"
#include "report/column_names.hpp"
#include "rowflock/report.hpp"

namespace rowflock::report {

/// sample_scatter(), of the rows as the metric sees them. Collective.
Scatter scatter_of(const Comm& comm, DataView rows, Metric metric, std::span<const Label> labels,
                   std::span<const Index> sizes, const ColumnNames& names);

}  // namespace rowflock::report
