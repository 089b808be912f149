#include "io/ids.hpp"
#include "io/text/numbers.hpp"

namespace rowflock::io {

std::optional<Buffer<Index>> as_integers(const Comm& comm, const Strings& names) {
  Buffer<Index> numbers;
  comm.agree([&] {
    for (const std::string& name : names) {
      const std::optional<Index> number = to_integer(name);
      if (!number || std::to_string(*number) != name) break;
      if (numbers.empty()) numbers.reserve(names.size());
      numbers.push_back(*number);
    }
  });
  if (comm.any(numbers.size() < names.size())) return {};
  return numbers;
}

Strings as_strings(RowIds ids) {
  if (auto* texts = std::get_if<Strings>(&ids)) return std::move(*texts);
  Strings names;
  if (const auto* numbers = std::get_if<Buffer<Index>>(&ids)) {
    for (const Index id : *numbers) names.push_back(std::to_string(id));
  }
  return names;
}

IdType common_id_type(IdType a, IdType b, const std::string& file_a, const std::string& file_b) {
  if (a == b) return a;
  if (std::max(a, b) >= IdType::date)
    refuse("{} and {} give the times of their IDs in different units", file_a, file_b);
  return IdType::usual;
}

}  // namespace rowflock::io
