#include "report/cluster_tables.hpp"

#include "report/chart.hpp"

namespace rowflock::report {
namespace {

/// A cell has its full colour at so many standard deviations.
constexpr double full_colour = 2;

std::string cluster_name(const Explanation::Cluster& cluster) {
  return fmt::format(R"(<th><i style="background:{}"></i>{} <small>{}</small>)",
                     colour(cluster.label), cluster.label, cluster.reason);
}

std::string list_of(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text += "<span>" + escaped(name) + "</span> ";
  return text;
}

}  // namespace

std::string cluster_table(const Explanation& explanation, std::span<const Index> sizes) {
  if (explanation.listed.empty()) return "";
  const bool has_traits = !explanation.overall.empty();
  std::string html = fmt::format(
      "<table><tr><th>Cluster<th>Rows<th>Share<th>Spread{}<th>Most typical rows<th>Most distant "
      "rows",
      has_traits ? "<th>What sets it apart" : "");
  const Index n = std::reduce(sizes.begin(), sizes.end());
  for (const Explanation::Cluster& cluster : explanation.listed) {
    const Index size = sizes[cluster.label];
    html += fmt::format("<tr>{}<td>{}<td>{}%<td>{}", cluster_name(cluster),
                        readable(static_cast<double>(size)), readable(100 * ratio(size, n)),
                        readable(cluster.spread));
    if (has_traits) html += cluster.traits.empty() ? "<td>no column stands out" : "<td>";
    for (const auto& [column, value, deviations, digits] : cluster.traits)
      html +=
          fmt::format("<span>{} {}: <strong>{}</strong></span> ", deviations > 0 ? "high" : "low",
                      escaped(column), readable(value, digits));
    html +=
        fmt::format("<td>{}<td>{}", list_of(cluster.typical_rows), list_of(cluster.distant_rows));
  }
  return html +
         "</table><p><small>The spread is the root mean square of the distances from the centre, "
         "in standardized units if the run used those, and between rows of unit length for the "
         "cosine metric. Rows are given by their IDs, or else by their numbers from "
         "0.</small></p>";
}

std::string heat_map(const Explanation& explanation) {
  if (explanation.overall.empty() || explanation.listed.size() < 2) return "";
  std::string html = R"(<table class="heat"><tr><th>Cluster)";
  for (const Explanation::Cell& cell : explanation.overall) html += "<th>" + escaped(cell.column);
  html += "<tr><th>Mean";
  for (const Explanation::Cell& cell : explanation.overall)
    html += "<td>" + readable(cell.value, cell.digits);
  for (const Explanation::Cluster& cluster : explanation.listed) {
    html += "<tr>" + cluster_name(cluster);
    for (const auto& [column, value, deviations, digits] : cluster.cells)
      html += fmt::format(R"html(<td style="background:rgba({},{:.2f})">{})html",
                          deviations > 0 ? "225,85,50" : "50,125,215",
                          0.75 * std::min(1.0, std::abs(deviations) / full_colour),
                          readable(value, digits));
  }
  const std::string which =
      std::ssize(explanation.overall) < explanation.n_columns
          ? fmt::format(" These are the {} of {} columns that tell the clusters apart best.",
                        explanation.overall.size(), explanation.n_columns)
          : "";
  return html + fmt::format(
                    "</table><p><small>The mean is that of the centres, weighted by the clusters' "
                    "sizes. Red is above it, and blue is below it.{}{}</small></p>",
                    which, explanation.has_unit_rows ? " Each row was scaled to unit length." : "");
}

}  // namespace rowflock::report
