#pragma once

#include "graph/assemble.hpp"
#include "io/readers.hpp"
#include "io/spilled_entries.hpp"

namespace rowflock::io {

/// What the formats that list a matrix's entries have in common: they give a graph, or sparse or
/// dense points. Sparse points are sorted into rows in rounds, if they are too many for one.
class ListedMatrix {
 public:
  /// How many to read between two calls of spill().
  static constexpr Index piece_entries = Index{1} << 16;

  struct Shape {
    Index rows;
    Index cols;
    /// An estimate, for the memory check.
    double entries;
    bool is_graph;
    /// Whether points may stay sparse.
    bool is_sparse = true;
    std::vector<std::string> column_names{};
    double id_bytes = 0;
  };

  /// Chooses the columns. Throws InputError if the shape is wrong, or the job would not fit.
  ListedMatrix(const Source& source, Shape shape);

  bool stays_sparse() const {
    return source_.options.keep_sparse && shape_.is_sparse && !shape_.is_graph;
  }

  /// Makes room for those of so many entries that will be in memory at once.
  void reserve(Buffer<Edge>& entries, Index count) const;
  /// May move the entries so far into a scratch file.
  void spill(Buffer<Edge>& entries) {
    if (spilled_ && std::ssize(entries) >= spilled_->piece()) write_piece(entries);
  }

  /// From the remaining entries, on any ranks. Messages number the rows from `base`. Collective.
  Input assemble(Buffer<Edge> entries, Repeats repeats, Index base);

  /// Sparse points, where `read` hands over this rank's rows in order, a few at a time. Collective.
  using Sink = std::function<void(Range rows, Buffer<Edge> entries)>;
  Input assemble_in_order(Index own_entries, const std::function<void(const Sink&)>& read) const;

 private:
  Index columns_used() const;
  void choose(Buffer<Edge>& entries) const;
  void write_piece(Buffer<Edge>& entries);
  Input assemble_in_rounds(Repeats repeats);

  const Source& source_;
  Shape shape_;
  Partition layout_;
  ColumnChoice choice_;
  /// For each column, its place among the chosen or −1, if there is a choice.
  std::vector<Local> places_;
  double room_ = 0;
  std::optional<SpilledEntries> spilled_;
};

}  // namespace rowflock::io
