#include "io/column_choice.hpp"
#include "core/text.hpp"
#include "io/text/numbers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>
#include <sstream>
#include <unordered_map>

namespace rowflock::io {
namespace {

std::vector<Index> all_columns(Index count) {
  return {std::from_range, std::views::iota(Index{0}, count)};
}

class Columns {
 public:
  Columns(const std::string& path, std::span<const std::string> names, Index width)
      : path_(path), names_(names), width_(width) {
    for (Index j = 0; j < std::ssize(names); ++j) places_.emplace(lower_case(names[j]), j);
  }

  bool have_names() const { return !names_.empty(); }

  std::optional<Index> named(std::string_view name) const {
    std::vector<Index> alike;
    const auto [first, last] = places_.equal_range(lower_case(name));
    for (auto place = first; place != last; ++place) alike.push_back(place->second);
    // Case counts only where it tells columns apart.
    if (alike.size() > 1) std::erase_if(alike, [&](Index j) { return names_[j] != name; });
    if (alike.size() > 1) refuse("{} has several columns named {}", path_, excerpt(name));
    return alike.empty() ? std::nullopt : std::optional(alike[0]);
  }

  /// A name, a position from 1, or a range of positions. A name that is a number is a name.
  Range find(std::string_view option, std::string_view word) const {
    if (const auto place = named(word)) return {*place, *place + 1};
    const std::size_t dash = word.find('-');
    const std::optional<Index> first = to_integer(word.substr(0, dash));
    const std::optional<Index> last = dash == std::string_view::npos ? first
                                      : dash + 1 == word.size() ? width_
                                                                : to_integer(word.substr(dash + 1));
    if (!first || !last || *first < 1 || *last < *first || *last > width_) {
      refuse("{} has no column {} for {}; it has the positions 1 to {}{}", path_, excerpt(word),
             option, width_, names_.empty() ? ", and no names" : ", named " + listed(names_));
    }
    return {*first - 1, *last};
  }

  Index find_one(std::string_view option, std::string_view word) const {
    const Range places = find(option, word);
    if (places.size() > 1) refuse("{} takes one column, not {}", option, word);
    return places.begin;
  }

  std::vector<std::string> names_of(std::span<const Index> places) const {
    std::vector<std::string> found;
    for (std::size_t i = 0; !names_.empty() && i < places.size(); ++i)
      found.push_back(names_[places[i]]);
    return found;
  }

 private:
  const std::string& path_;
  std::span<const std::string> names_;
  Index width_;
  std::unordered_multimap<std::string, Index> places_;
};

void follow(const Source& source, const Columns& columns, const ColumnChoice& earlier,
            ColumnChoice& choice) {
  const std::vector<std::string> names = columns.names_of(choice.features);
  if (!columns.have_names() || earlier.names.empty()) {
    if (earlier.width != choice.width || earlier.features.empty()) return;
    choice.features = earlier.features;
    choice.id = earlier.id;
    return;
  }
  if (names == earlier.names) return;
  choice.features.clear();
  for (const std::string& name : earlier.names) {
    const std::optional<Index> place = columns.named(name);
    if (!place) {
      refuse("{} has no column {}: its numeric columns are {}, but the run had {}; see `columns`",
             source.path, excerpt(name), listed(names), listed(earlier.names));
    }
    choice.features.push_back(*place);
  }
}

/// A list that starts by leaving a column out starts from the features that `choice` has.
void take_listed(const Source& source, const Columns& columns, ColumnChoice& choice) {
  const auto leaves_out = [&](std::string_view word) {
    return word.starts_with('^') && !columns.named(word);
  };
  std::vector<Index>& features = choice.features;
  if (!leaves_out(source.options.columns[0])) {
    features.clear();
  } else if (features.empty()) {
    features = all_columns(choice.width);
  }
  std::vector<bool> is_listed(choice.width, false);
  std::vector<bool> is_taken(choice.width, false);
  for (const Index j : features) is_taken[j] = true;
  for (const std::string_view word : source.options.columns) {
    const bool is_left_out = leaves_out(word);
    const Range places = columns.find("`columns`", word.substr(is_left_out ? 1 : 0));
    if (is_left_out) std::erase_if(features, [&](Index j) { return places.contains(j); });
    for (Index j = places.begin; j < places.end; ++j) {
      if (!is_left_out && is_listed[j]) refuse("`columns` lists column {} twice", j + 1);
      if (!is_left_out && !is_taken[j]) features.push_back(j);
      is_listed[j] = is_taken[j] = !is_left_out;
    }
  }
  if (features.empty()) refuse("`columns` leaves out all the features of {}", source.path);
}

}  // namespace

std::string listed(std::span<const std::string> names) {
  constexpr std::size_t most = 20;
  return fmt::format("{}{}", fmt::join(names.first(std::min(most, names.size())), ", "),
                     names.size() > most ? ", …" : "");
}

ColumnChoice choose_columns(const Source& source, std::span<const std::string> names, Index width) {
  if (!names.empty() && std::ssize(names) != width)
    refuse("{} has {} columns, and {} names for them", source.path, width, names.size());
  return choose_columns(source, names, ColumnChoice{width, all_columns(std::ssize(names))});
}

ColumnChoice choose_columns(const Source& source, std::span<const std::string> names,
                            const ColumnChoice& by_default) {
  const ReadOptions& options = source.options;
  const Columns columns(source.path, names, by_default.width);
  ColumnChoice choice = by_default;
  if (options.like && !options.like->id_name.empty() && columns.named(options.like->id_name)) {
    choice.id = columns.named(options.like->id_name);
    if (choice.features.size() > 1) std::erase(choice.features, *choice.id);
  }
  if (options.like && options.columns.empty()) follow(source, columns, *options.like, choice);
  if (!options.id_column.empty()) {
    choice.id = columns.find_one("`id_column`", options.id_column);
    if (choice.features.empty()) choice.features = all_columns(by_default.width);
    std::erase(choice.features, *choice.id);
    if (choice.features.empty()) refuse("{} has no numbers besides its IDs", source.path);
  }
  if (!options.columns.empty()) take_listed(source, columns, choice);
  if (choice.id && std::ranges::count(choice.features, *choice.id) > 0) {
    if (!options.id_column.empty()) refuse("`columns` lists the column of `id_column`");
    choice.id.reset();
  }
  choice.names = columns.names_of(choice.features);
  if (choice.id && !names.empty()) choice.id_name = names[*choice.id];
  const bool chosen = !options.columns.empty() || !options.id_column.empty();
  if (!chosen && choice.features == by_default.features && choice.id == by_default.id)
    choice.features.clear();
  return choice;
}

Index place_of_column(const std::string& path, std::span<const std::string> names,
                      std::string_view word) {
  return Columns(path, names, std::ssize(names)).find_one(":/NAME", word);
}

bool is_feature(const ColumnChoice& choice, std::string_view word) {
  if (std::ranges::contains(choice.names, lower_case(word), lower_case)) return true;
  const std::optional<Index> position = to_integer(word);
  if (!position || *position < 1 || *position > choice.width || !choice.lists.empty()) return false;
  return choice.features.empty() || std::ranges::contains(choice.features, *position - 1);
}

std::string take_id_array(ReadOptions& options,
                          const std::function<bool(const std::string&)>& is_in_file) {
  if (options.id_column.starts_with('/')) return std::exchange(options.id_column, {});
  const std::string earlier =
      options.like && options.id_column.empty() ? options.like->id_name : "";
  return earlier.starts_with('/') && is_in_file(earlier) ? earlier : "";
}

std::optional<std::string> note_on_choice(std::span<const std::string> used,
                                          std::span<const std::string> others) {
  constexpr std::size_t most = 12;
  if (others.empty()) return std::nullopt;
  return fmt::format("using {}{}; not {}", fmt::join(used.first(std::min(most, used.size())), ", "),
                     used.size() > most ? fmt::format(" and {} more", used.size() - most) : "",
                     fmt::join(others.first(std::min(most, others.size())), ", "));
}

}  // namespace rowflock::io

std::vector<std::string> rowflock::split_columns(const std::string& list) {
  std::vector<std::string> words;
  std::istringstream text(list);
  for (std::string word; std::getline(text >> std::ws, word, ',');) words.push_back(word);
  return words;
}
