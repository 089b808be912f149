// Picks the reader for a file.

#include "comm/exchange.hpp"
#include "comm/sharers.hpp"
#include "core/rows.hpp"
#include "core/text.hpp"
#include "io/readers.hpp"
#include "points/stored_rows.hpp"
#include "storage/file.hpp"

namespace rowflock {
namespace io {
namespace {

/// For a file that says that it holds a graph.
std::optional<Content> evident_graph(const Source& source, const std::string& path) {
  const std::string array = '/' + FileKind(path).dataset;
  if (array.contains("/obsp/") || array.contains("/varp/")) return Content::similarity;
  if (source.options.columns.empty() && lists_parquet_edges(source.comm, path))
    return Content::edges;
  return {};
}

Input read_all(const Source& source, std::span<const std::string> paths) {
  if (source.options.as == Content::distances) {
    ReadOptions as_rows = source.options;
    as_rows.as = Content::points;
    as_rows.keep_sparse = true;
    as_rows.fills_narrow = false;
    as_rows.missing = Missing::refuse;
    Input input = read_all(source.with(as_rows), paths);
    input.data = source.naming_file(
        [&] { return distance_graph(source.comm.raw(), input.rows(), as_rows.neighbors); });
    source.watch.lap("assemble");
    return input;
  }
  if (const std::optional<Content> evident =
          source.options.as ? std::nullopt : evident_graph(source, paths[0])) {
    ReadOptions as_graph = source.options;
    as_graph.as = evident;
    return read_all(source.with(as_graph), paths);
  }
  source.comm.report({"reading"});
  const auto is_parquet = [](const std::string& path) { return FileKind(path).is_whole_parquet(); };
  Input input = source.options.as == Content::edges && std::ranges::all_of(paths, is_parquet)
                    ? read_parquet_edges(source, paths)
                : paths.size() == 1 ? read_file(source)
                                    : read_shards(source, paths);
  if (std::holds_alternative<Graph>(input.data)) return input;
  if (source.comm.sum(input.rows().rows()) == 0)
    refuse("{} is empty: it holds no rows of numbers", source.path);
  const std::optional<Content> as = source.options.as;
  if (as.value_or(Content::points) == Content::points) handle_gaps(source, input);
  if (as != Content::points && std::holds_alternative<Points>(input.data)) interpret(source, input);
  return input;
}

/// For formats that can be read only row by row.
Input read_transposing(const Source& source, Input (*read)(const Source&)) {
  if (!source.options.transpose) return read(source);
  ReadOptions whole = source.options;
  whole.storage = Storage::plain;
  whole.columns.clear();
  whole.like.reset();
  // The rows are held three times while they move.
  whole.footprint = {.per_value = 2 * sizeof(double)};
  Input input = read(source.with(whole));
  if (std::holds_alternative<Points>(input.data) && input.rows().dim() > 0)
    transpose(source, input);
  return input;
}

/// For TABLE:/NAME.
Input read_column(const Source& source) {
  const FileKind kind(source.path);
  ReadOptions options = source.options;
  options.transpose = false;
  if (!options.columns.empty())
    refuse("{} names a column, so `columns` does not apply", source.path);
  options.columns = {kind.column()};
  return read_file(source.of_file(kind.file).with(options));
}

/// MATLAB also saves plain text as .mat, and before version 7.3 a format of its own.
bool is_matlab_text(const Source& source, const FileKind& kind) {
  if (kind.extension != ".mat") return false;
  const std::string start = open_everywhere(source.comm, kind.file).read_text(0, 10);
  if (start == "MATLAB 5.0") refuse("{} is an older MATLAB file; save it with -v7.3", kind.file);
  return kind.dataset.empty() && !start.starts_with("MATLAB") && !start.starts_with("\x89HDF");
}

}  // namespace

Input read_file(const Source& source) {
  const FileKind kind(source.path);
  const std::string& extension = kind.extension;
  const std::optional<Content> as = source.options.as;
  const bool is_text = is_matlab_text(source, kind);
  if (((kind.is_array() && !is_text) || kind.is_parquet() || extension == ".petsc") &&
      lower_case(kind.file).ends_with(".gz"))
    refuse("{}: only text can be read gzipped; unpack it with gunzip", source.path);
  if (extension == ".npy") return read_npy(source);
  if (kind.is_vectors()) return read_vectors(source);
  if (kind.is_netcdf()) return read_netcdf(source);
  if (kind.is_hdf5() && !is_text) return read_hdf5(source);
  if (!kind.dataset.empty()) return read_transposing(source, read_column);
  if (kind.is_parquet()) return read_transposing(source, read_parquet);
  if (extension == ".mtx") return read_matrix_market(source);
  if (extension == ".graph" || extension == ".petsc") {
    if (as == Content::points) refuse("{} holds a graph, and this needs points", source.path);
    return extension == ".graph" ? read_metis(source) : read_petsc(source);
  }
  if (as == Content::edges || (kind.is_edge_list() && !as)) return read_edge_list(source);
  Input input = read_transposing(source, read_table);
  if (kind.is_edge_list())
    input.notes.emplace_back(
        "read as points, despite its name; spectral, bisect and partition take graphs");
  return input;
}

std::string name_of_files(std::span<const std::string> paths) {
  return paths.size() == 1 ? paths[0] : paths[0] + " … " + paths.back();
}

}  // namespace io

Input read_input(MPI_Comm caller, std::span<const std::string> paths, const ReadOptions& options) {
  Stopwatch watch;
  const Comm comm(caller);
  if (paths.empty()) refuse("there is no file to read");
  const std::string name = io::name_of_files(paths);
  std::vector<std::string> notes;
  const std::vector<std::string> files = io::files_in(comm, paths, notes);
  io::Room room(comm, options.memory);
  ReadOptions settled = options;
  if (options.as != Content::points) settled.storage = Storage::plain;
  Input input =
      io::read_all({comm, files.size() == 1 ? files[0] : name, settled, watch, room}, files);
  input.notes.append_range(notes);
  input.columns = input.choice.names;
  input.seconds = watch.phases();
  return input;
}

Input read_input(MPI_Comm comm, const std::string& path, const ReadOptions& options) {
  return read_input(comm, std::span(&path, 1), options);
}

Input read_points(MPI_Comm comm, const std::string& path, ReadOptions options) {
  options.as = Content::points;
  return read_input(comm, path, options);
}

RowIds read_ids(MPI_Comm caller, const std::string& path) {
  const Comm comm(caller);
  return (io::FileKind(path).is_hdf5() ? io::read_hdf5_ids : io::read_npy_ids)(comm, path);
}

Matrix<double> read_replicated(MPI_Comm caller, const std::string& path,
                               const ReadOptions& options) {
  const Comm comm(caller);
  return shared_rows(comm, read_points(caller, path, options).points());
}

}  // namespace rowflock
