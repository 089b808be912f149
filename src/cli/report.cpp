#include "cli/report.hpp"

#include "report/scatter.hpp"
#include "report/summary_keys.hpp"

namespace rowflock::cli {
namespace {

report::ColumnNames names_of_columns(const Input& input) {
  const bool are_chosen = std::ssize(input.choice.features) == input.rows().dim();
  return {input.columns, are_chosen ? input.choice.features : std::span<const Index>()};
}

}  // namespace

void explain(Run& run, const Input& input, const report::Clustering& clustering,
             const std::optional<Scaling>& scaling) {
  run.watch().lap("write");
  const report::Names names{names_of_columns(input),
                            [&](Index row) { return run.name_of_row(row); },
                            scaling ? &*scaling : nullptr};
  run.explanation = report::explain(run.comm(), clustering, names);
  run.watch().lap("report");
}

void plot(Run& run, const Input& input, const report::Clustering& clustering) {
  Scatter& scatter = plot(run, clustering, names_of_columns(input));
  if (run.has(key::standardization)) scatter.subject += ", standardized";
}

Scatter& plot(Run& run, const report::Clustering& clustering, const report::ColumnNames& names) {
  run.watch().lap("write");
  run.scatter = report::scatter_of(run.comm(), clustering.rows, clustering.metric,
                                   clustering.labels, clustering.sizes, names);
  run.watch().lap("report");
  return run.scatter;
}

}  // namespace rowflock::cli
