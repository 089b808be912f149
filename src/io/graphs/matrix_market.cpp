#include <cmath>
#include <unordered_map>

#include "graph/assemble.hpp"
#include "io/column_choice.hpp"
#include "io/text/fields.hpp"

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

void keep_columns(std::span<const Index> columns, Buffer<Edge>& entries) {
  std::unordered_map<Index, Index> places;
  for (const Index column : columns) places.emplace(column, places.size());
  std::erase_if(entries, [&](const Edge& entry) { return !places.contains(entry.to); });
  for (Edge& entry : entries) entry.to = places[entry.to];
}

Matrix<double> to_dense(const Graph& sparse, Index cols) {
  Matrix<double> points(sparse.rows(), cols, 0.0);
  for (const Edge& entry : entries_of(sparse, 0)) points(entry.from, entry.to) = entry.weight;
  return points;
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
  if (as_graph && header.rows != header.cols) {
    refuse("{} is {} × {}, and a similarity matrix is square; for points, pass --as points",
           source.path, header.rows, header.cols);
  }
  const bool stays_sparse = as_graph || (source.options.keep_sparse && !header.dense);
  const double listed = std::min(static_cast<double>(header.entries), file.size() / 2);
  Input input;
  input.format = Format::csv;
  if (as_graph) {
    source.check_graph_fits(header.rows, (header.symmetric ? 2 : 1) * listed);
  } else {
    source.naming_file([&] { narrow<std::int32_t>(header.cols, "the number of columns"); });
    if (!source.options.id_column.empty()) refuse("{} has no IDs for --id-column", source.path);
    input.choice = choose_columns(source, {}, {header.cols});
  }
  const std::vector<Index>& features = input.choice.features;
  const Index cols = features.empty() ? header.cols : std::ssize(features);
  if (!as_graph && stays_sparse) {
    source.memory.check("the job on " + source.path,
                        source.whole * ((36 + source.options.footprint.per_row) * header.rows +
                                        2 * sizeof(Edge) * listed),
                        cols * source.options.footprint.per_column);
  } else if (!as_graph) {
    source.check_fits(header.rows, cols, sizeof(double));
  }

  Buffer<Edge> entries;
  comm.agree([&] { entries.reserve(static_cast<Index>(1.2 * listed / comm.size())); });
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
    entries.push_back(entry);
  });
  const Index found = comm.sum(std::ssize(entries));
  if (found != header.entries) {
    refuse("{} promises {} entries and holds {}", source.path, header.entries, found);
  }
  source.watch.lap("read");

  if (header.dense) place_dense(header, comm.sum_before(std::ssize(entries)), entries);
  Buffer<Edge> diagonal;
  std::erase_if(entries, [&](const Edge& e) {
    if (e.from == e.to && !as_graph) diagonal.push_back(e);
    return e.from == e.to;
  });
  if (header.symmetric) mirror(entries);
  entries.insert(entries.end(), diagonal.begin(), diagonal.end());
  if (!features.empty()) keep_columns(features, entries);
  // Repeated entries add, as SciPy and MATLAB have it. A symmetric file that lists both halves
  // of the matrix means each once.
  const Repeats repeats =
      header.pattern || (header.symmetric && as_graph) ? Repeats::largest : Repeats::add;
  Graph rows =
      compress(comm, Partition::even(header.rows, comm.size()), std::move(entries), repeats);

  if (as_graph) {
    input.data = accept_similarity(source, std::move(rows), 1);
  } else if (stays_sparse) {
    input.data = SparsePoints{std::move(rows.offsets),
                              {rows.neighbors.begin(), rows.neighbors.end()},
                              std::move(rows.weights),
                              cols};
  } else {
    comm.agree([&] { input.data = Points(to_dense(rows, cols)); });
  }
  source.watch.lap("assemble");
  return input;
}

}  // namespace rowflock::io
