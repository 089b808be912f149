#include "core/text.hpp"
#include "io/sparse_matrix.hpp"
#include "io/text/words.hpp"

namespace rowflock::io {
namespace {

struct Header {
  bool dense = false;
  bool pattern = false;
  bool symmetric = false;
  Index rows = -1;
  Index cols = 0;
  Index entries = 0;
};

void read_banner(std::string_view line, Header& header) {
  const std::string lower = lower_case(line);
  Words words(
      std::string_view(lower).substr(std::min(lower.find_first_not_of("% \t"), lower.size())));
  if (words.word() != "matrixmarket" || words.word() != "matrix") {
    reject("expected '%%MatrixMarket matrix …', found {}", excerpt(line));
  }
  const auto one_of = [&](std::initializer_list<std::string_view> known) {
    const std::string_view word = words.word();
    if (std::ranges::find(known, word) == known.end()) {
      reject("a matrix that is {} cannot be used; it must be real, and general or symmetric",
             excerpt(word));
    }
    return word;
  };
  header.dense = one_of({"coordinate", "array"}) == "array";
  header.pattern =
      one_of({"real", "double", "integer", "unsigned-integer", "pattern"}) == "pattern";
  header.symmetric = one_of({"general", "symmetric"}) == "symmetric";
}

void read_sizes(Words words, Header& header) {
  header.rows = words.integer("the number of rows");
  header.cols = words.integer("the number of columns");
  if (header.symmetric && header.rows != header.cols) reject("a symmetric matrix must be square");
  if (!header.dense) {
    header.entries = words.integer("the number of entries");
  } else if (static_cast<double>(header.rows) * static_cast<double>(header.cols) > 1e18) {
    reject("{} × {} entries are more than a file can hold", header.rows, header.cols);
  } else {
    header.entries =
        header.symmetric ? header.rows * (header.rows + 1) / 2 : header.rows * header.cols;
  }
  words.expect_end();
}

/// Gives dense entries their places: column by column, from the diagonal down if symmetric.
void place_dense(const Header& header, Index first, Buffer<Edge>& entries) {
  Index column = 0;
  Index row = first;
  for (Edge& entry : entries) {
    while (row >= header.rows) row += (header.symmetric ? column + 1 : 0) - header.rows, ++column;
    entry.from = row++;
    entry.to = column;
  }
}

}  // namespace

Input read_matrix_market(const Source& source) {
  const Comm& comm = source.comm;
  TextFile file(comm, source.path);
  Header header;
  bool has_banner = false;
  const Position body = file.read_head([&](std::string_view line, Position /*start*/) {
    const Words words(line);
    if (words.done()) return true;
    if (!std::exchange(has_banner, true)) {
      read_banner(line, header);
    } else if (!words.starts_with('%')) {
      read_sizes(words, header);
    }
    return header.rows < 0;
  });
  if (header.rows < 0) refuse("{} has no line of sizes", source.path);
  const bool as_graph = source.options.as != Content::points;
  const double listed = std::min(static_cast<double>(header.entries), file.size() / 2);
  const bool transposes = source.options.transpose;
  ListedMatrix matrix(
      source, {transposes ? header.cols : header.rows, transposes ? header.rows : header.cols,
               (header.symmetric ? 2 : 1) * listed, as_graph, !header.dense});
  Buffer<Edge> entries;
  const auto add = [&](Edge entry) {
    if (transposes) std::swap(entry.from, entry.to);
    entries.push_back(entry);
    if (header.symmetric && entry.from != entry.to)
      entries.push_back({entry.to, entry.from, entry.weight});
    matrix.spill(entries);
  };
  Buffer<Edge> unplaced;
  Index count = 0;
  comm.agree([&] {
    matrix.reserve(entries,
                   static_cast<Index>((header.symmetric ? 2.4 : 1.2) * listed / comm.size()));
  });
  file.scan(body, [&](std::string_view line) {
    Words words(line);
    if (words.done() || words.starts_with('%')) return;
    Edge entry{0, 0, 1};
    if (!header.dense) {
      entry.from = words.index("a row number", header.rows);
      entry.to = words.index("a column number", header.cols);
    }
    if (!header.pattern) entry.weight = words.number("a finite value");
    words.expect_end();
    if (as_graph && entry.weight < 0 && entry.from != entry.to) {
      reject("the edge ({}, {}) has the negative weight {}", entry.from + 1, entry.to + 1,
             entry.weight);
    }
    header.dense ? unplaced.push_back(entry) : add(entry);
    ++count;
  });
  const Index found = comm.sum(count);
  if (found != header.entries) {
    refuse("{} promises {} entries and holds {}", source.path, header.entries, found);
  }
  source.watch.lap("read");

  place_dense(header, comm.sum_before(count), unplaced);
  for (const Edge& entry : std::exchange(unplaced, {})) add(entry);
  // Repeated entries add, as SciPy and MATLAB have it. A symmetric file that lists both halves
  // of the matrix means each once.
  const Repeats repeats =
      header.pattern || (header.symmetric && as_graph) ? Repeats::largest : Repeats::add;
  Input input = matrix.assemble(std::move(entries), repeats, 1);
  input.format = Format::csv;
  return input;
}

}  // namespace rowflock::io
