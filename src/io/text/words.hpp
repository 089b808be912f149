#pragma once

#include "io/text/numbers.hpp"
#include "io/text/text_file.hpp"

// The words of a line. What cannot be read throws LineError.

namespace rowflock::io {

/// Reads the words of a line from left to right. `what` names the expected word in messages.
class Words {
 public:
  explicit Words(std::string_view line) : rest_(line) { skip_blanks(); }

  bool done() const { return rest_.empty(); }
  bool starts_with(char c) const { return rest_.starts_with(c); }

  std::string_view word();
  Index integer(std::string_view what);
  double number(std::string_view what);
  /// An integer from 1 to `limit`, less one.
  Index index(std::string_view what, Index limit);
  void expect_end();

 private:
  /// If so, goes on to the next word.
  bool ends_word_at(const char* at);
  void skip_blanks() {
    while (!rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
  }

  std::string_view rest_;
};

}  // namespace rowflock::io
