#include "io/id_names.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace rowflock::io {

namespace {

/// The plainest comes first. pandas gives the last to a column that had no name.
constexpr std::array<std::string_view, 3> id_names{"id", "index", "unnamed: 0"};

}  // namespace

bool is_id_name(std::string_view name) {
  return std::ranges::any_of(id_names, [&](std::string_view id) { return is_one_of(name, {id}); });
}

std::optional<Index> find_id_name(std::span<const std::string> names) {
  for (const std::string_view id : id_names) {
    const auto place =
        std::ranges::find_if(names, [&](std::string_view name) { return is_one_of(name, {id}); });
    if (place != names.end()) return place - names.begin();
  }
  return {};
}

std::optional<Index> find_id_column(std::span<const std::string> names) {
  const bool is_first = !names.empty() && (names[0].empty() || ends_as_id(names[0]));
  return find_id_name(names).or_else(
      [&] { return is_first ? std::optional<Index>(0) : std::nullopt; });
}

bool ends_as_id(std::string_view name) {
  if (name.size() < 3 || !is_one_of(name.substr(name.size() - 2), {"id"})) return false;
  const auto before = static_cast<unsigned char>(name[name.size() - 3]);
  return std::string_view("_ .-").contains(static_cast<char>(before)) ||
         (std::islower(before) != 0 && name[name.size() - 2] == 'I');
}

bool names_row_numbers(std::string_view name) {
  return name.empty() || (is_id_name(name) && !is_one_of(name, {"id"}));
}

bool is_same_id(std::string_view name, std::string_view id_name) {
  return !names_row_numbers(id_name) && lower_case(name) == lower_case(id_name);
}

}  // namespace rowflock::io
