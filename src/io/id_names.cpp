#include "io/id_names.hpp"

#include <cctype>

#include "io/text/words.hpp"

namespace rowflock::io {

bool is_id_name(std::string_view name) {
  return is_one_of(name, {"id", "index", "unnamed: 0"});
}

bool ends_as_id(std::string_view name) {
  if (name.size() < 3 || !is_one_of(name.substr(name.size() - 2), {"id"})) return false;
  const auto before = static_cast<unsigned char>(name[name.size() - 3]);
  return std::string_view("_ .-").contains(static_cast<char>(before)) ||
         (std::islower(before) != 0 && name[name.size() - 2] == 'I');
}

bool is_same_id(std::string_view name, std::string_view id_name) {
  return !id_name.empty() && lower_case(name) == lower_case(id_name);
}

}  // namespace rowflock::io
