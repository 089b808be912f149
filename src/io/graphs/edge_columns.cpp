#include "io/graphs/edge_columns.hpp"

#include <fmt/ranges.h>

#include "core/text.hpp"
#include "io/column_choice.hpp"
#include "io/id_names.hpp"

namespace rowflock::io {
namespace {

/// The column that is called so, or else the only other one of numbers that could be weights.
std::optional<std::size_t> find_weight(const Source& source, const ColumnNames& names, Ends ends,
                                       const std::function<bool(std::size_t)>& holds_numbers) {
  if (const auto named = find_name(names, {"weight", "weights", "edgeweight"})) return named;
  std::optional<std::size_t> found;
  for (std::size_t j = 0; j < names.size(); ++j) {
    const bool is_other_fact = (j == 0 && names[0].empty()) || names_no_feature(names[j]) ||
                               find_name({names[j]}, {"key", "edgeid", "type", "label", "time",
                                                      "timestamp", "timeset", "date", "year"});
    if (!holds_numbers(j) || j == ends.source || j == ends.target || is_other_fact) continue;
    if (found) refuse_edge_columns(source, names, "which of its numbers are the weights");
    found = j;
  }
  return found;
}

std::optional<std::string> note_on_edge_columns(const ColumnNames& names, Ends ends,
                                                std::optional<std::size_t> weight) {
  ColumnNames unused;
  for (std::size_t j = 0; j < names.size(); ++j) {
    if (j != ends.source && j != ends.target && j != weight)
      unused.push_back(names[j].empty() ? fmt::format("column {}", j + 1) : excerpt(names[j]));
  }
  if (unused.empty() && find_ends(names)) return std::nullopt;
  return fmt::format("edges run from {} to {}, {}{}{}; see `columns`", excerpt(names[ends.source]),
                     excerpt(names[ends.target]),
                     weight ? "weighted by " + excerpt(names[*weight]) : "unweighted",
                     unused.empty() ? "" : "; not using ", fmt::join(unused, ", "));
}

}  // namespace

void refuse_edge_columns(const Source& source, const ColumnNames& names, std::string_view unsaid) {
  refuse("{} does not say {}; name the source, the target and any weight with `columns`, from {}",
         source.path, unsaid, fmt::join(names, ", "));
}

std::optional<std::size_t> find_name(const ColumnNames& names,
                                     std::initializer_list<std::string_view> words) {
  for (const std::string_view word : words) {
    for (std::size_t j = 0; j < names.size(); ++j) {
      std::string plain = lower_case(names[j]);
      std::erase_if(plain, [](char c) {
        return std::string_view(" _-.:#%").find(c) != std::string_view::npos;
      });
      if (plain == word) return j;
    }
  }
  return std::nullopt;
}

std::optional<Ends> find_ends(const ColumnNames& names) {
  const auto source =
      find_name(names, {"source", "src", "from", "sourceid", "sourcenode", "fromnodeid", "fromnode",
                        "fromid", "startid", "node1", "vertex1", "id1", "origin", "u", "v1"});
  const auto target = find_name(
      names, {"target", "dst", "dest", "destination", "to", "targetid", "targetnode", "tonodeid",
              "tonode", "toid", "endid", "node2", "vertex2", "id2", "v", "v2"});
  return source && target ? std::optional(Ends{*source, *target}) : std::nullopt;
}

bool starts_with_row_numbers(const ColumnNames& names) {
  return names.size() > 2 &&
         (names[0].empty() || is_id_name(names[0]) || find_name({names[0]}, {"edgeid"}));
}

bool looks_like_pairs(const ColumnNames& names,
                      const std::function<bool(std::size_t)>& holds_integers) {
  const std::size_t first = starts_with_row_numbers(names) ? 1 : 0;
  if (names.size() != first + 2 && names.size() != first + 3) return false;
  const bool from_is_id = ends_as_id(names[first]);
  const bool to_is_id = ends_as_id(names[first + 1]);
  return (from_is_id && to_is_id) ||
         ((from_is_id || to_is_id) && holds_integers(first) && holds_integers(first + 1));
}

EdgeColumns chosen_edge_columns(const Source& source, const ColumnNames& names, std::size_t width) {
  const auto chosen = choose_columns(source, names, static_cast<Index>(width)).features;
  if (chosen.size() < 2 || chosen.size() > 3)
    refuse("for an edge list, `columns` takes the source, the target and perhaps the weight");
  return {{static_cast<std::size_t>(chosen[0]), static_cast<std::size_t>(chosen[1])},
          chosen.size() == 3 ? std::optional<std::size_t>(chosen[2]) : std::nullopt};
}

EdgeColumns named_edge_columns(const Source& source, const ColumnNames& names,
                               const std::function<bool(std::size_t)>& holds_numbers) {
  const std::size_t first = starts_with_row_numbers(names) ? 1 : 0;
  const std::optional<Ends> named = find_ends(names);
  if (names.size() < 2 || (!named && find_name(names, {"weight"}).value_or(first + 2) <= first + 1))
    refuse_edge_columns(source, names, "which columns hold the vertices");
  const Ends ends = named.value_or(Ends{first, first + 1});
  const std::optional<std::size_t> weight = find_weight(source, names, ends, holds_numbers);
  return {ends, weight, note_on_edge_columns(names, ends, weight)};
}

}  // namespace rowflock::io
