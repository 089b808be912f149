#include "io/text/words.hpp"
#include "core/text.hpp"

#include <algorithm>

namespace rowflock::io {
namespace {

[[noreturn]] void reject_word(std::string_view word, std::string_view what) {
  if (word.empty()) reject("the line ends where {} should be", what);
  reject("expected {}, found {}", what, excerpt(word));
}

}  // namespace

std::string_view Words::word() {
  const std::string_view found =
      rest_.substr(0, std::ranges::find_if(rest_, is_blank) - rest_.begin());
  rest_.remove_prefix(found.size());
  skip_blanks();
  return found;
}

bool Words::ends_word_at(const char* at) {
  const auto length = static_cast<std::size_t>(at - rest_.data());
  if (length < rest_.size() && !is_blank(*at)) return false;
  rest_.remove_prefix(length);
  skip_blanks();
  return true;
}

Index Words::integer(std::string_view what) {
  Index plain = 0;
  const char* const stop = take_integer(rest_.data(), rest_.data() + rest_.size(), plain);
  if (stop != nullptr && ends_word_at(stop)) return plain;
  const std::string_view found = word();
  const std::optional<Index> value = to_integer(found);
  if (!value || *value < 0) reject_word(found, what);
  return *value;
}

double Words::number(std::string_view what) {
  double plain = 0;
  const char* const stop = take_number(rest_.data(), rest_.data() + rest_.size(), '.', plain);
  if (stop != nullptr && ends_word_at(stop)) return plain;
  const std::string_view found = word();
  const std::optional<double> value = to_number(found);
  if (!value || !std::isfinite(*value)) reject_word(found, what);
  return *value;
}

Index Words::index(std::string_view what, Index limit) {
  const Index value = integer(what);
  if (value < 1 || value > limit) reject("{} must lie from 1 to {}, and is {}", what, limit, value);
  return value - 1;
}

void Words::expect_end() {
  if (!done()) reject("expected the end of the line, found {}", excerpt(rest_));
}

}  // namespace rowflock::io
