#include "io/ids.hpp"

#include "io/text/words.hpp"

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

}  // namespace rowflock::io
