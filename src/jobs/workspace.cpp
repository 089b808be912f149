#include "jobs/workspace.hpp"

#include "storage/file_bytes.hpp"

namespace rowflock::jobs {
namespace {

/// A job of this size takes less time than asking the system about its memory.
constexpr double small_job = 1 << 22;
/// Narrow rows are worth keeping so only if the rest does not outgrow them. It may take this part
/// of their size, and these bytes.
constexpr double beside_narrow_rows = 0.65;
constexpr double narrow_allowance = 64 << 20;
/// Memory is handed out in whole pages, some of them huge, and freed pieces leave holes.
constexpr double usable = 0.9;

}  // namespace

WorkspacePointer workspace_for(const Comm& comm, DataView points, const Footprint& footprint,
                               double sample_rows, std::optional<Index> limit) {
  const auto rows = static_cast<double>(comm.max(points.rows()));
  const auto cols = static_cast<double>(points.dim());
  const MemoryCost cost = on_points(footprint, rows * comm.size(), cols, points.is_sparse());
  if (!comm.any(limit.has_value()) &&
      std::max({rows * cols, cost.spread / comm.size() / 4, cost.on_node / 4}) < small_job)
    return std::make_shared<Workspace>(INFINITY, 0, make_scratch_file);

  const MemoryBudget budget(comm, limit);
  budget.check("the job", cost);
  double spare = usable * budget.spare(cost);
  const auto item = static_cast<double>(size_of(element_of(points)));
  if (item < sizeof(float))
    spare = std::clamp(
        beside_narrow_rows * rows * cols * item + narrow_allowance - cost.spread / comm.size(),
        std::min(spare, narrow_allowance / 2), spare);
  return std::make_shared<Workspace>(spare, sample_rows / comm.size() * cols * (item + 2),
                                     make_scratch_file);
}

}  // namespace rowflock::jobs
