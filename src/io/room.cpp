#include "io/room.hpp"

#include <cmath>

#include "io/readers.hpp"
#include "storage/file_bytes.hpp"

namespace rowflock::io {
namespace {

/// Rows are held only if this part of their size is left for samples and caches, which save more
/// time. Shards are held twice while they are joined.
constexpr double for_caches = 0.4;
constexpr double for_joining = 1;
/// What Storage::streamed holds on a rank.
constexpr double few_rows = 32 << 20;
/// A small shard's size says little about the rows of the others.
constexpr double telling_bytes = 1e6;

std::string job_on(const Source& source) {
  return "the job on " + source.path + (source.is_shard ? " and the other files" : "");
}

}  // namespace

const std::shared_ptr<Scratch>& Room::scratch() {
  if (!scratch_) scratch_ = make_scratch_file();
  return scratch_;
}

double Source::room_for(const Extent& points) const {
  const bool is_plain = options.storage == Storage::plain;
  const auto cost_of = [&](double times) {
    MemoryCost cost =
        jobs::on_points(options.footprint, times * points.rows, points.cols, points.is_sparse);
    cost.spread += times * (points.bytes_besides + (is_plain ? points.bytes : 0));
    cost.on_rank += points.buffers;
    return cost;
  };
  memory.budget.check(job_on(*this), cost_of(points.bytes > telling_bytes ? whole : 1));
  if (is_plain) return INFINITY;
  double spare = std::max(0.0, memory.budget.spare(cost_of(whole))) /
                 (1 + (is_shard ? for_joining : for_caches));
  if (options.storage == Storage::streamed) spare = std::min(spare, few_rows);
  return spare * memory.budget.ranks() / whole / comm.size();
}

void Source::check_graph_fits(double vertices, double entries) const {
  memory.budget.check(job_on(*this), jobs::on_graph(options.footprint, vertices, entries));
}

}  // namespace rowflock::io
