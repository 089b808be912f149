#pragma once

#include <algorithm>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "rowflock/buffer.hpp"

namespace rowflock {

std::string lower_case(std::string_view text);

/// In any case; the `words` are in lower case.
bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words);

/// A user's text, shortened and made printable for a message.
std::string excerpt(std::string_view text);

/// What comes before the zeros that pad it.
inline std::string unpadded(std::span<const char> text) {
  return {text.begin(), std::ranges::find(text, '\0')};
}

/// Such as "1 row" or "2 rows".
std::string counted(Index count, std::string_view thing);

}  // namespace rowflock
