#include "report/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/partition.hpp"
#include "report/chart.hpp"
#include "report/cluster_tables.hpp"
#include "report/summary_keys.hpp"

namespace rowflock::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view head = R"(<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root{color-scheme:light dark}
body{font:15px/1.4 system-ui,sans-serif;max-width:1180px;margin:24px auto;padding:0 16px}
h1{font-size:22px;overflow-wrap:anywhere}h2{font-size:16px;margin:0 0 4px}
dl{display:flex;flex-wrap:wrap;gap:8px 28px}dt{opacity:.7;font-size:13px}dd{margin:0;font-weight:600}
main{columns:2 440px;column-gap:32px}section{break-inside:avoid;padding-bottom:20px}
svg{width:100%}text{font-size:12px;fill:currentColor;text-anchor:middle}
.end{text-anchor:end}.start{text-anchor:start}.grid{stroke:#8883}
.dots{stroke-linecap:round;opacity:.8}.line{fill:none;stroke:#2873bd;stroke-width:2}
.mark{stroke:currentColor;stroke-dasharray:4 3}
body>section{overflow-x:auto}small{opacity:.7;font-weight:400}
table{width:100%;font-size:13px;border-collapse:collapse}td,th{padding:3px 8px;text-align:left}
tr{border-bottom:1px solid #8883}th,td span{white-space:nowrap}td span{margin-right:10px;display:inline-block}
th i{display:inline-block;width:10px;height:10px;border-radius:5px;margin-right:6px}
.heat{width:auto}.heat td,.heat th+th{text-align:right;min-width:44px}.heat th+th{white-space:normal}
.times td{white-space:nowrap}.times td:last-child{width:100%}td div{height:11px;background:#2873bd}
</style>
)";

/// The most marks that one chart draws from the summary.
constexpr Index most_marks = 480;
constexpr Index most_bins = 40;
/// A loss that falls by less than this part of itself is not worth a plot.
constexpr double flat = 0.005;

std::string section(const std::string& title, const std::string& content) {
  if (content.empty()) return "";
  return fmt::format("<section><h2>{}</h2>{}</section>\n", escaped(title), content);
}

std::string text_of(const Json& value) {
  if (value.is_string()) return escaped(value.get<std::string>());
  if (value.is_array()) return fmt::format("{} … ({} files)", text_of(value.front()), value.size());
  return value.is_number_float() ? fmt::format("{:.6g}", value.get<double>()) : value.dump();
}

std::string facts(const Json& summary) {
  const std::initializer_list<std::array<const char*, 2>> names = {
      {key::n, "rows"},
      {key::dropped, "left out"},
      {key::d, "columns"},
      {"edges", "edges"},
      {"components", "components"},
      {"recall", "recall"},
      {key::k, "clusters"},
      {"inertia", "inertia"},
      {"iterations", "iterations"},
      {"converged", "converged"},
      {"cut_weight", "cut weight"},
      {"communication_volume", "communication volume"},
      {"balance", "balance"},
      {"lower_bound", "lower bound"},
      {"normalized_cut", "normalized cut"},
      {"modularity", "modularity"},
      {"ari", "ARI"},
      {"nmi", "NMI"},
      {"silhouette", "silhouette"},
      {"davies_bouldin", "Davies-Bouldin"},
      {key::ranks, "ranks"}};
  std::string html = "<dl>";
  for (const auto [entry, name] : names) {
    if (summary.contains(entry))
      html += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>", name, text_of(summary[entry]));
  }
  html += "</dl>\n";
  for (const Json& note : summary.value(key::notes, Json::array()))
    html += "<p>Note: " + text_of(note) + "</p>\n";
  return html;
}

/// A list's numbers against their positions from `first`, thinned to what a chart can show.
std::vector<Dot> numbered(const Json& values, Index first) {
  const Index count = std::ssize(values);
  const Index shown = std::min(count, most_marks);
  std::vector<Dot> dots;
  for (Index i = 0; i < shown; ++i) {
    const Index at = shown > 1 ? i * (count - 1) / (shown - 1) : 0;
    if (values[at].is_number()) dots.push_back({static_cast<double>(first + at), values[at], 0});
  }
  return dots;
}

std::string clusters(const Scatter& scatter) {
  Chart chart(scatter.dots, {scatter.axes[0]}, {scatter.axes[1]}, 440);
  chart.dots(scatter.dots, scatter.dots.size() > 300 ? 4 : 7);
  return section(fmt::format("{} ({} shown)", scatter.subject, scatter.dots.size()), chart.svg());
}

/// What the bars of a chart are of.
struct Subject {
  std::string title;
  std::string group;
  std::string measure;
  bool counts;
};

/// How many groups have each value.
std::string histogram(const std::vector<double>& values, const Subject& subject, double limit) {
  const auto [least, most] = std::ranges::minmax(values);
  const double exact_step = (most - least) / most_bins;
  const double step = subject.counts ? std::floor(exact_step) + 1 : exact_step * (1 + 1e-9);
  std::vector<Dot> tops(static_cast<std::size_t>((most - least) / step) + 1);
  for (std::size_t bin = 0; bin < tops.size(); ++bin)
    tops[bin] = {least + static_cast<double>(bin) * step + (step - (subject.counts ? 1 : 0)) / 2, 0,
                 0};
  for (const double value : values) ++tops[static_cast<std::size_t>((value - least) / step)].y;
  std::erase_if(tops, [](const Dot& top) { return top.y == 0; });
  std::vector<Dot> extent = tops;
  extent.insert(extent.end(), {{tops.front().x - step / 2, 0, 0},
                               {std::max(tops.back().x + step / 2, limit), 0, 0}});
  Chart chart(extent, {.name = subject.measure, .counts = subject.counts},
              {subject.group + 's', true, true});
  chart.bars(tops, 0.9 * step);
  if (limit > 0) chart.mark(limit, "limit");
  return chart.svg();
}

/// One bar for each group, and a line at any limit.
std::string bars(const std::vector<double>& values, const Subject& subject, double limit) {
  std::vector<Dot> tops = numbered(values, 0);
  for (Dot& top : tops) top.label = static_cast<Label>(top.x);
  const std::array ends{Dot{-0.4, limit, 0},
                        Dot{static_cast<double>(values.size()) - 0.6, limit, 0}};
  std::vector<Dot> extent = tops;
  extent.append_range(ends);
  Chart chart(extent, {.name = subject.group, .counts = true},
              {subject.measure, true, subject.counts});
  chart.bars(tops, 0.8);
  if (limit > 0) chart.line(ends);
  return chart.svg();
}

std::string by_group(const std::vector<double>& values, const Subject& subject, double limit = 0) {
  const auto [least, most] = std::ranges::minmax(values);
  if (std::ssize(values) <= few_clusters)
    return section(subject.title, bars(values, subject, limit));
  return section(subject.title, least < most ? histogram(values, subject, limit)
                                             : fmt::format("<p>Each {} has {}.</p>", subject.group,
                                                           readable(least)));
}

std::string loss(const Json& curve) {
  const std::vector<Dot> dots = numbered(curve, 1);
  if (dots.size() < 3 || dots.back().y > (1 - flat) * dots.front().y) return "";
  Chart chart(dots, {.name = "step", .counts = true}, {"loss"});
  chart.line(dots);
  if (dots.size() < 60) chart.dots(dots, 6);
  return section("Loss", chart.svg());
}

std::string trials(const Json& list, double chosen) {
  std::vector<Dot> dots;
  for (const Json& trial : list) dots.push_back({trial["k"], trial["silhouette"], 0});
  Chart chart(dots, {.name = "k", .counts = true}, {"silhouette"});
  chart.line(dots);
  chart.dots(dots, 6);
  chart.mark(chosen, "kept");
  return section("Choice of k", chart.svg());
}

std::string eigenvalues(const Json& values, const Json& next, Index k) {
  std::vector<Dot> dots = numbered(values, 1);
  for (const Dot& dot : numbered(next, std::ssize(values) + 1)) dots.push_back({dot.x, dot.y, 1});
  if (dots.back().y == 0) return "";
  Chart chart(dots, {.name = "number", .counts = true}, {"eigenvalue", true});
  chart.dots(dots, 7);
  if (static_cast<double>(k) < dots.back().x)
    chart.mark(static_cast<double>(k) + 0.5, fmt::format("gap after k = {}", k));
  return section(next.empty() ? "Eigenvalues" : "Eigenvalues (red: upper estimates)", chart.svg());
}

std::string sorted_fiedler(std::vector<Dot> dots, const std::vector<double>& side_sizes) {
  std::ranges::sort(dots, {}, &Dot::x);
  // The sides were sampled at different rates.
  const std::array shown{std::ranges::count(dots, 0, &Dot::label),
                         std::ranges::count(dots, 1, &Dot::label)};
  double before = 0;
  for (Dot& dot : dots) {
    const double stands_for = side_sizes[dot.label] / static_cast<double>(shown[dot.label]);
    dot = {before + stands_for / 2, dot.x, dot.label};
    before += stands_for;
  }
  Chart chart(dots, {"vertices in ascending order", true, true}, {"entry"});
  chart.dots(dots, dots.size() > 300 ? 3 : 6);
  chart.mark(side_sizes[1], "split");
  return section("Fiedler vector", chart.svg());
}

std::string times(const Json& seconds) {
  const double total = seconds["total"];
  std::string rows;
  for (const auto& phase : seconds.items()) {
    if (phase.key() == "total") continue;
    const double spent = phase.value();
    rows += fmt::format(R"(<tr><td>{}<td>{:.4f} s<td><div style="width:{:.1f}%"></div>)",
                        escaped(phase.key()), spent, 100 * spent / total);
  }
  return section(fmt::format("Time by phase ({:.3g} s)", total),
                 R"(<table class="times">)" + rows + "</table>");
}

std::string plots(const Json& summary, const Scatter& scatter, const Explanation& explanation) {
  std::string html;
  if (!scatter.dots.empty()) html += clusters(scatter);
  if (scatter.along_fiedler) html += sorted_fiedler(scatter.dots, summary.at(key::sizes));
  if (summary.contains(key::part_weights)) {
    const double limit = summary.value(key::weight_limit, 0.0);
    html += by_group(
        summary[key::part_weights],
        {limit > 0 ? "Part weights, and their limit" : "Part weights", "part", "weight", false},
        limit);
  } else if (summary.contains(key::sizes)) {
    html += by_group(summary[key::sizes], {"Cluster sizes", "cluster", "rows", true});
  }
  if (std::ssize(explanation.spreads) > few_clusters)
    html += by_group(explanation.spreads, {"Cluster spreads", "cluster", "spread", false});
  if (summary.contains(key::trials)) html += trials(summary[key::trials], summary.at(key::k));
  if (summary.contains(key::eigenvalues))
    html += eigenvalues(summary[key::eigenvalues],
                        summary.value(key::next_eigenvalues, Json::array()), summary.at(key::k));
  if (summary.contains(key::loss_curve)) html += loss(summary[key::loss_curve]);
  if (summary.contains(key::seconds)) html += times(summary[key::seconds]);
  return html;
}

}  // namespace

std::string page(const std::string& summary_text, const Scatter& scatter,
                 const Explanation& explanation) {
  const Json summary = Json::parse(summary_text);
  const Json& options = summary.at(key::options);
  const std::string title =
      fmt::format("rowflock {}: {}", text_of(summary.at(key::command)),
                  text_of(options.value("input", options.value("labels", Json("a saved model")))));
  const bool lists_all = std::ssize(explanation.spreads) <= few_clusters;
  const std::string tables =
      section(lists_all ? "The clusters" : "The extremes among the clusters",
              cluster_table(explanation, summary.value(key::sizes, std::vector<Index>()))) +
      section("Their centres", heat_map(explanation));
  return fmt::format("{}<title>{}</title>\n<h1>{}</h1>\n{}{}<main>\n{}</main>\n", head, title,
                     title, facts(summary), tables, plots(summary, scatter, explanation));
}

}  // namespace rowflock::report

std::string rowflock::report_page(const std::string& summary, const Scatter& scatter) {
  return report::page(summary, scatter, {});
}
