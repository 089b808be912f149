#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/text_file.hpp"

// The pieces of a line. What cannot be read throws LineError.

namespace rowflock::io {

constexpr bool is_blank(char c) {
  return c == ' ' || c == '\t';
}

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

/// A user's text, shortened and made printable for a message.
std::string excerpt(std::string_view text);

/// The whole of `text` as a number, which may be NaN or infinite.
std::optional<double> to_number(std::string_view text, char decimal = '.');
std::optional<Index> to_integer(std::string_view text);

/// Cuts a line at the delimiters outside double quotes. A space stands for any run of blanks.
/// Fields come without surrounding blanks and quotes; doubled quotes inside them stay doubled.
/// Returns false if a quote is left open.
bool split_fields(std::string_view line, char delimiter, std::vector<std::string_view>& fields);

/// Undoes the doubling of quotes.
std::string unescape(std::string_view field);

/// Reads the words of a line from left to right. `what` names the expected word in messages.
/// Numbers can be read only from a line that Lines gave.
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
