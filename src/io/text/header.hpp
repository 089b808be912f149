#pragma once

#include "io/text/delimiter.hpp"
#include "io/text/numeric_header.hpp"

namespace rowflock::io {

/// What stands above a table's rows.
struct Heading {
  /// One for each column, or none.
  std::vector<std::string> names;
  Position body;
  /// What the row that gave the names is, if the file alone had to tell and it holds numbers.
  FirstRow numeric_row = FirstRow::data;
  /// That row, for messages.
  Index header_line = 0;
  /// A line next to the rows that is neither data nor their names, or 0.
  Index skipped_line = 0;
};

/// Parts titles, the header and units from the rows. Unset if there are no rows. Throws InputError
/// if those lines could be read in two ways. Not collective.
std::optional<Heading> find_heading(const TextFile& file, const Records& records, char delimiter,
                                    const Roles& types, const ReadOptions& options);

/// Whether `header` names all but the first of the `width` columns below it, as R writes a table
/// with row names.
bool omits_row_names(const Record& header, std::span<const Record> records, char delimiter,
                     std::size_t width, bool rows_start_with_text);

/// The cells of the last comment above `body` that could be a header with `width` names, as
/// numpy.savetxt writes one; or none.
std::vector<std::string> commented_names(const Records& records, Position body, char delimiter,
                                         std::size_t width);

}  // namespace rowflock::io
