#include "cli/nearest.hpp"

namespace rowflock::cli {

void NearestOptions::declare(Options& options) {
  options.value("--nearest", count,
                "Also write each row's N nearest centres, and its distances to them");
  options.choice<Search>("--search", search,
                         {{"exact", Search::exact}, {"approximate", Search::approximate}},
                         "With many centres, approximate looks only at those near each row");
}

Label NearestOptions::n_nearest() const {
  if (count && (*count < 1 || !std::in_range<Label>(*count)))
    refuse("--nearest must be from 1 to k, not {}", *count);
  return static_cast<Label>(count.value_or(0));
}

void write_nearest(const KMeansResult& result, Run& run) {
  if (result.nearest.cols > 0) {
    run.write_rows("nearest", result.nearest, "nearest");
    run.write_rows("distances", result.distances, "distance");
  }
  tell_recall(result.recall, "search", run);
}

void tell_recall(std::optional<double> recall, const std::string& label, Run& run) {
  run["search"] = recall ? "approximate" : "exact";
  if (!recall) return;
  run["recall"] = *recall;
  run.show(label, fmt::format("approximate, recall {:.3f} on a sample", *recall));
}

}  // namespace rowflock::cli
