#pragma once

#include "core/stopwatch.hpp"
#include "jobs/footprint.hpp"
#include "rowflock/io.hpp"

// One reader for each format. All are collective, and time themselves on `watch`.

namespace rowflock::io {

struct Source {
  const Comm& comm;
  const std::string& path;
  const ReadOptions& options;
  Stopwatch& watch;
  const MemoryBudget& memory;
  /// How many times larger the whole input is than this file.
  double whole = 1;
  /// Whether it is one of several, and so may have no rows.
  bool is_shard = false;

  /// Throws InputError unless the job fits in memory, if this file holds such points or such a
  /// graph.
  void check_fits(double rows, double cols, double bytes_per_value) const {
    check_fits(jobs::on_dense_points(options.footprint, whole * rows, cols, bytes_per_value));
  }
  void check_graph_fits(double vertices, double entries) const {
    check_fits(jobs::on_graph(options.footprint, vertices, entries));
  }
  void check_fits(jobs::Cost cost) const {
    memory.check("the job on " + path + (whole > 1 ? " and the other files" : ""), cost.spread,
                 cost.on_each);
  }

  /// Runs collective work whose errors do not name the file, and puts its name in front.
  template <class Work>
  auto naming_file(Work work) const {
    try {
      return work();
    } catch (const InputError& error) {
      refuse("{}: {}", path, error.what());
    }
  }
};

/// What a file's name says.
struct FileKind {
  /// In lower case, and without ".gz".
  std::string extension;
  /// The path without the ":/dataset" that may follow the name of an HDF5 file.
  std::string file;
  std::string dataset;

  explicit FileKind(const std::string& path);
  bool is_hdf5() const;
  bool is_array() const { return is_hdf5() || extension == ".npy" || extension == ".fvecs"; }
};

/// Any one file. A table is left as points. One without rows may have no columns either.
Input read_file(const Source& source);
/// Files of points, as one.
Input read_shards(const Source& source, std::span<const std::string> paths);

Input read_npy(const Source& source);
Input read_fvecs(const Source& source);
Input read_hdf5(const Source& source);
Input read_table(const Source& source);
/// Points or a graph, as `source.options.as` says.
Input read_matrix_market(const Source& source);
Input read_metis(const Source& source);
Input read_petsc(const Source& source);
Input read_edge_list(const Source& source);

RowIds read_npy_ids(const Comm& comm, const std::string& path);
RowIds read_hdf5_ids(const Comm& comm, const std::string& path);

/// Takes the rows that hold a NaN out of the points. Not collective.
void drop_incomplete_rows(Input& input);

/// For a file that holds points, or just as well `other`.
[[noreturn]] void refuse_as_unclear(const std::string& path, std::string_view other);

/// From undirected edges between any non-negative IDs: the graph on the listed vertices in
/// ascending order of ID, and this rank's IDs.
std::pair<Graph, Buffer<Index>> assemble_edges(const Source& source, Buffer<Edge> edges);

/// Checks rows of W as they were read, whose messages number vertices from `base`.
Graph accept_similarity(const Source& source, Graph graph, Index base);

/// Adds a note if the graph of `input` seems to be a matrix of distances.
void note_distances(const Comm& comm, double largest_diagonal, Input& input);

}  // namespace rowflock::io
