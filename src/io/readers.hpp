#pragma once

#include "core/check.hpp"
#include "core/stopwatch.hpp"
#include "io/room.hpp"
#include "rowflock/io.hpp"

// One reader for each format. All are collective, and time themselves on `watch`.

namespace rowflock::io {

struct Source {
  const Comm& comm;
  const std::string& path;
  const ReadOptions& options;
  Stopwatch& watch;
  Room& memory;
  /// How many times larger the whole input is than this file.
  double whole = 1;
  /// Whether it is one of several, and so may have no rows.
  bool is_shard = false;

  Source with(const ReadOptions& other) const {
    return {comm, path, other, watch, memory, whole, is_shard};
  }
  Source of_file(const std::string& other) const {
    return {comm, other, options, watch, memory, whole, is_shard};
  }

  /// How many bytes of this file's rows each of its readers may hold.
  /// Throws InputError if the job does not fit even so, or with Storage::plain, unless they all do.
  double room_for(const Extent& points) const;
  /// Throws InputError unless the job fits in memory, if this file holds such a graph.
  void check_graph_fits(double vertices, double entries) const;

  /// Runs collective work whose errors do not name the file, and puts its name in front.
  template <class Work>
  auto naming_file(Work work) const {
    return naming(path, work);
  }
};

/// What a file's name says.
struct FileKind {
  /// In lower case, and without ".gz".
  std::string extension;
  /// The file or folder, without the ":/dataset" that may name an array or a column in it.
  std::string file;
  std::string dataset;

  explicit FileKind(const std::string& path);
  std::string column() const { return dataset.substr(dataset.starts_with('/') ? 1 : 0); }
  bool is_hdf5() const;
  bool is_netcdf() const;
  bool is_parquet() const;
  bool is_whole_parquet() const { return is_parquet() && dataset.empty(); }
  /// The formats of the large nearest-neighbour benchmarks.
  bool is_vectors() const;
  bool is_edge_list() const { return extension == ".edges" || extension == ".el"; }
  bool is_array() const { return is_hdf5() || is_netcdf() || is_vectors() || extension == ".npy"; }
};

/// For messages.
std::string name_of_files(std::span<const std::string> paths);

/// Each folder gives way to its Parquet files. Adds to `notes`. Collective.
std::vector<std::string> files_in(const Comm& comm, std::span<const std::string> paths,
                                  std::vector<std::string>& notes);

/// Both throw InputError, saying what the file is: if these first bytes show a format other than
/// text, and if they are not text.
void refuse_other_format(const std::string& path, std::string_view head);
void refuse_unless_text(const std::string& path, std::string_view head);

/// Any one file. A table is left as points. One without rows may have no columns either.
Input read_file(const Source& source);
/// Files of points, as one.
Input read_shards(const Source& source, std::span<const std::string> paths);

Input read_npy(const Source& source);
Input read_vectors(const Source& source);
Input read_netcdf(const Source& source);
Input read_parquet(const Source& source);
Input read_parquet_edges(const Source& source, std::span<const std::string> paths);
Input read_hdf5(const Source& source);
/// Whether it is a Parquet file with the columns source and target.
bool lists_parquet_edges(const Comm& comm, const std::string& path);
Input read_table(const Source& source);
/// Points or a graph, as `source.options.as` says.
Input read_matrix_market(const Source& source);
Input read_metis(const Source& source);
Input read_petsc(const Source& source);
Input read_edge_list(const Source& source);

RowIds read_npy_ids(const Comm& comm, const std::string& path);
RowIds read_hdf5_ids(const Comm& comm, const std::string& path);

/// Leaves out what is masked, and deals with other gaps as the options say.
void handle_gaps(const Source& source, Input& input);

/// Swaps the rows and columns of points in memory, and the IDs and names with them.
void transpose(const Source& source, Input& input);

/// The column of labels in a Parquet file or among AnnData's annotations, with the rows' IDs.
LabelledRows read_parquet_labels(const Comm& comm, const std::string& path,
                                 std::span<const std::string> files, const std::string& id_name);
std::optional<LabelledRows> read_annotation(const Comm& comm, const std::string& path);
/// Names are told apart by a hash, far from any integer that a file would use as a label.
Index label_of_name(const std::string& name);

/// The rows of a table become whatever the options say they are.
void interpret(const Source& source, Input& input);

/// For a file that holds points, or just as well `other`.
[[noreturn]] void refuse_as_unclear(const std::string& path, std::string_view other);

/// From undirected edges between any non-negative IDs: the graph on the listed vertices in
/// ascending order of ID, and this rank's IDs.
std::pair<Graph, Buffer<Index>> assemble_edges(const Source& source, Buffer<Edge> edges);

/// The same for edges between places among `names`, which may repeat.
std::pair<Graph, std::vector<std::string>> assemble_edges(const Source& source,
                                                          const std::vector<std::string>& names,
                                                          Buffer<Edge> edges);

/// Checks rows of W as they were read, whose messages number vertices from `base`.
Graph accept_similarity(const Source& source, Graph graph, Index base);

/// Adds a note if the graph of `input` seems to be a matrix of distances.
void note_distances(const Comm& comm, double largest_diagonal, Input& input);

}  // namespace rowflock::io
