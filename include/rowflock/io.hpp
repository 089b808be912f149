#pragma once

#include <mpi.h>

#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "rowflock/graph.hpp"
#include "rowflock/scaling.hpp"

// Files are read and written in parallel by byte range, so every rank must see the same file.
// Each function is collective. A file that cannot be used throws InputError on every rank, with
// the place and the cause; a write that fails throws SystemError.

namespace rowflock {

/// The names that an input gives to this rank's rows, if it gives any.
using RowIds = std::variant<std::monostate, Buffer<Index>, std::vector<std::string>>;

enum class Format { csv, npy, h5, parquet };

/// What a file holds. `distances` are a square matrix, and are read as their neighbour graph.
enum class Content { points, similarity, edges, distances };

/// The columns of a file that were read as points. Positions count from 0.
struct ColumnChoice {
  /// How many the file has.
  Index width = 0;
  /// Empty if they are the ones that the file itself suggests.
  std::vector<Index> features{};
  std::optional<Index> id{};
  /// Of the features and of the IDs, if the file has names.
  std::vector<std::string> names{};
  std::string id_name{};
  /// In place of `features` and `names`, the chosen columns if any of them holds lists.
  std::vector<std::string> lists{};
  /// The axes that were flattened into the columns, if there were several.
  std::vector<Index> grid{};
};

/// What becomes of a gap: an empty cell, a word, a null or NaN among a row's numbers.
enum class Missing { refuse, drop, mean };

/// In what form points are returned.
enum class Storage {
  /// Points or SparsePoints.
  plain,
  /// Those, or a source where that keeps narrow values at their size, or where the rows do not fit.
  fitting,
  /// A source, unless the rows are few. For a job that reads them only once or twice.
  streamed,
};

/// The memory, in bytes, that a job needs besides its input.
struct Footprint {
  struct Cost {
    /// Split evenly over the ranks.
    double spread = 0;
    /// Held once by the ranks of each node.
    double on_node = 0;
    double on_rank = 0;
  };

  double per_value = 0;
  double per_row = 0;
  /// On every node.
  double per_column = 0;
  /// If the input is a graph.
  double per_vertex = 0;
  /// If set, this stands for the first three, and is asked with the shape of the input.
  std::function<Cost(double rows, double cols, bool is_sparse)> of_shape{};
};

struct ReadOptions {
  /// Unset: decided from the file's name; a table that could be a graph or points is refused.
  std::optional<Content> as{};
  /// Whether a table's first row names its columns. Unset: decided from the row.
  std::optional<bool> header{};
  /// A table's decimal mark, '.' or ','. Unset: decided from the first rows.
  std::optional<char> decimal{};
  /// Replace an asymmetric W by (W + Wᵀ)/2 instead of refusing it.
  bool symmetrize = false;
  /// Return points from a sparse file as SparsePoints, instead of making them dense.
  bool keep_sparse = false;
  /// The features: names, positions from 1, or ranges such as "2-5". Empty: all that hold numbers.
  std::vector<std::string> columns{};
  /// The name or position of the IDs, or in HDF5 and NetCDF, "/" and the name of an array. Empty: a
  /// column named id or index, or an unnamed first one.
  std::string id_column{};
  /// Take the columns that an earlier file gave: by name if both have names, else by position.
  std::optional<ColumnChoice> like{};
  Missing missing = Missing::refuse;
  /// Input that would not fit in memory together with this is refused before it is read.
  Footprint footprint{};
  /// What parts a table's cells; ' ' stands for any run of blanks. Unset: decided from the first
  /// rows.
  std::optional<char> delimiter{};
  /// Whether lines that start with # are comments. Unset: they are, unless they fit the table.
  std::optional<bool> comments{};
  /// Take an edge list's vertices as text, even if they look like numbers.
  bool vertex_names = false;
  /// If known, this settles whether a first row that could be either is a header or data.
  std::optional<Index> expected_rows{};
  /// For Content::distances.
  NeighborOptions neighbors{};
  Storage storage = Storage::plain;
  /// As in KMeansOptions.
  std::optional<Index> memory{};
  /// The file's columns are the rows.
  bool transpose = false;
  /// For Missing::mean: an earlier input's `means`, in place of this one's.
  std::vector<double> means{};
  /// With `keep_sparse`: make those points dense all the same that are narrow, or far from empty.
  bool fills_narrow = false;
};

/// ReadOptions::columns from a list such as "x, y".
std::vector<std::string> split_columns(const std::string& list);

/// The type that IDs had in a Parquet file, to give them again. Times keep their unit.
enum class IdType {
  usual,
  int8,
  int16,
  int32,
  uint8,
  uint16,
  uint32,
  uint64,
  float64,
  decimal,
  text,
  bytes,
  uuid,
  date,
  milliseconds,
  microseconds,
  nanoseconds,
  utc_milliseconds,
  utc_microseconds,
  utc_nanoseconds
};

/// This rank's rows of an input.
struct Input {
  std::variant<Points, SparsePoints, Graph, std::shared_ptr<const DenseSource>,
               std::shared_ptr<const SparseSource>>
      data;
  RowIds ids;
  /// The result format that is closest to the input's own.
  Format format = Format::npy;
  /// The names of the columns used, if the file has any.
  std::vector<std::string> columns;
  /// Decisions that a user should hear of, such as columns left out.
  std::vector<std::string> notes;
  /// "read" for moving and parsing bytes, "assemble" for building W from them.
  Timings seconds;
  ColumnChoice choice;
  /// The rows of this rank that Missing::drop took out of `data`, ascending. `ids` still has them.
  Buffer<Index> dropped;
  /// Whether a file was a table or an edge list, so that the options for those applied.
  bool is_delimited_text = false;
  /// Whether it is a grid, on which a cell that is missing throughout is masked, and no error.
  bool may_be_masked = false;
  /// The chosen columns that were left out as masked, ascending.
  std::vector<Index> masked;
  /// What Missing::mean puts into each column's gaps.
  std::vector<double> means;
  IdType id_type = IdType::usual;
  /// If pandas numbered the file's rows from 0: the number of this rank's first.
  std::optional<Index> first_position;

  const Points& points() const { return std::get<Points>(data); }
  /// Dense or sparse.
  DataView rows() const;
  const Graph& graph() const { return std::get<Graph>(data); }
};

/// Reads points or a graph, whichever the file holds. A folder stands for its Parquet files.
Input read_input(MPI_Comm comm, const std::string& path, const ReadOptions& options = {});

/// Reads several files of points as one, in the order given.
Input read_input(MPI_Comm comm, std::span<const std::string> paths,
                 const ReadOptions& options = {});

/// Takes the rows that are all zeros, and so have no direction, out of an input's points, as
/// Missing::drop does incomplete ones. Not collective.
void drop_zero_rows(Input& input);

/// Applies a scaling to an input's points, in whatever form they are. Not collective.
void scale_rows(Input& input, const Scaling& scaling);

/// Reads the file as points.
Input read_points(MPI_Comm comm, const std::string& path, ReadOptions options = {});

/// Reads a small file of points whole on every rank: centres, for example.
Matrix<double> read_replicated(MPI_Comm comm, const std::string& path,
                               const ReadOptions& options = {});

/// Reads one number a row, and returns those of this rank's `n_rows` rows, which are matched as
/// match_labels() does.
Buffer<double> read_weights(MPI_Comm comm, const std::string& path, Index n_rows,
                            const RowIds& ids = {}, const std::string& id_name = "");

/// The label of a row for which a file holds a null.
constexpr Index null_label = std::numeric_limits<Index>::min();

/// Reads integers from .npy or HDF5, or the last field of each line of text; different names become
/// different integers. Returns those of this rank's `n_rows` rows, or else any share.
Buffer<Index> read_labels(MPI_Comm comm, const std::string& path, std::optional<Index> n_rows = {});

/// This rank's share of a file of labels.
struct LabelledRows {
  std::string path;
  Buffer<Index> labels;
  RowIds ids{};
  /// False if `ids` are only the first of several columns, which no header calls IDs.
  bool ids_are_named = false;
  /// The name of their column, if any.
  std::string id_name{};
  /// What the reader chose, where the file left a choice.
  std::vector<std::string> notes{};
};

/// Reads labels as read_labels() does, and any IDs beside them. `expected_rows`, of all ranks,
/// tells a header from a first label that is a name; a column called `id_name` holds IDs too.
LabelledRows read_labelled_rows(MPI_Comm comm, const std::string& path,
                                std::optional<Index> expected_rows = {},
                                const std::string& id_name = "");

/// Reads a one-dimensional .npy or HDF5 array of 64-bit integers or of strings.
RowIds read_ids(MPI_Comm comm, const std::string& path);

struct MatchedLabels {
  Buffer<Index> labels;
  bool by_id = false;
};

/// The labels of this rank's `n_rows` rows: by ID if they and the file have IDs, and otherwise by
/// position. The rows listed in `optional`, ascending, get −1 if the file lacks their ID. `id_name`
/// is the name of the column that `ids` came from.
MatchedLabels match_labels(MPI_Comm comm, const LabelledRows& file, const RowIds& ids, Index n_rows,
                           std::span<const Index> optional = {}, const std::string& id_name = "");

/// This rank's rows of an array to write.
struct ArrayView {
  std::variant<const std::int32_t*, const std::int64_t*, const float*, const double*> data;
  Index rows = 0;
  /// Unset for a one-dimensional array.
  std::optional<Index> cols;

  template <class T>
  ArrayView(const Buffer<T>& values) : data(values.data()), rows(std::ssize(values)) {}
  template <class T>
  ArrayView(const Matrix<T>& matrix)
      : data(matrix.values.data()), rows(matrix.rows), cols(matrix.cols) {}
};

void write_npy(MPI_Comm comm, const std::string& path, const ArrayView& array);

/// Writes the IDs as a one-dimensional array of integers or strings.
void write_npy(MPI_Comm comm, const std::string& path, const RowIds& ids);

/// The same as one dataset of a new HDF5 file.
void write_hdf5(MPI_Comm comm, const std::string& path, const std::string& dataset,
                const ArrayView& array);
void write_hdf5(MPI_Comm comm, const std::string& path, const std::string& dataset,
                const RowIds& ids);

/// Writes a header line of `columns` unless it is empty. Any `ids` go into a first column, "id".
/// Returns how many texts got a leading ', which keeps a spreadsheet from running them as formulas.
Index write_csv(MPI_Comm comm, const std::string& path, const ArrayView& array,
                std::span<const std::string> columns, const RowIds& ids = {});

/// One column of a table. An array of two axes is a column of lists, unless its own columns have
/// names.
struct NamedArray {
  std::string name;
  ArrayView array;
  std::vector<std::string> columns{};
};

/// Writes a Parquet file of these arrays, which have the same rows, after any `ids` as "id".
void write_parquet(MPI_Comm comm, const std::string& path, std::span<const NamedArray> arrays,
                   const RowIds& ids = {}, IdType id_type = IdType::usual);

void write_matrix_market(MPI_Comm comm, const std::string& path, const Graph& graph);
void write_matrix_market(MPI_Comm comm, const std::string& path, SparseView rows);

}  // namespace rowflock
