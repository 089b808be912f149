#pragma once

#include "graph/assemble.hpp"
#include "io/readers.hpp"

namespace rowflock::io {

/// What the formats that list a matrix's entries have in common: they give a graph, or sparse or
/// dense points. Everything is collective.
class ListedMatrix {
 public:
  struct Shape {
    Index rows;
    Index cols;
    /// An estimate, for the memory check.
    double entries;
    bool is_graph;
    /// Whether points may stay sparse.
    bool is_sparse = true;
  };

  /// Chooses the columns. Throws InputError if the shape is wrong, or the job would not fit.
  ListedMatrix(const Source& source, Shape shape);

  /// From entries on any ranks. Messages number the rows from `base`.
  Input assemble(Buffer<Edge> entries, Repeats repeats, Index base) const;

 private:
  Index columns_used() const;
  bool stays_sparse() const { return source_.options.keep_sparse && shape_.is_sparse; }

  const Source& source_;
  Shape shape_;
  ColumnChoice choice_;
};

}  // namespace rowflock::io
