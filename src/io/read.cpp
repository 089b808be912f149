// Picks the reader for a file, and decides whether a table holds points or a graph.

#include <cmath>
#include <filesystem>

#include "comm/exchange.hpp"
#include "comm/sharers.hpp"
#include "core/rows.hpp"
#include "graph/assemble.hpp"
#include "io/readers.hpp"
#include "io/text/words.hpp"

namespace rowflock {
namespace io {
namespace {

Graph nonzeros_off_diagonal(const Comm& comm, PointsView matrix) {
  const Index first = comm.sum_before(matrix.rows);
  Graph graph;
  comm.agree([&] {
    std::vector<double> row(matrix.dim);
    for (Index i = 0; i < matrix.rows; ++i) {
      copy_row(matrix, i, row);
      for (Index j = 0; j < matrix.dim; ++j) {
        if (row[j] == 0 || j == first + i) continue;
        graph.neighbors.push_back(j);
        graph.weights.push_back(row[j]);
      }
      graph.offsets.push_back(std::ssize(graph.neighbors));
    }
  });
  return graph;
}

bool could_be_similarity(const Comm& comm, PointsView table) {
  if (comm.sum(table.rows) != table.dim) return false;
  Graph graph = nonzeros_off_diagonal(comm, table);
  for (double& weight : graph.weights) weight = std::abs(weight);
  try {
    if (!is_tidy(comm, graph)) tidied(comm, graph, {});
    return true;
  } catch (const InputError&) {
    return false;
  }
}

bool could_be_edges(const Comm& comm, PointsView table) {
  if (table.dim != 2 && table.dim != 3) return false;
  const auto is_id = [](double value) { return value >= 0 && value == std::floor(value); };
  std::array<double, 3> row{};
  bool all_ids = true;
  for (Index i = 0; all_ids && i < table.rows; ++i) {
    copy_row(table, i, row);
    all_ids = is_id(row[0]) && is_id(row[1]);
  }
  return !comm.any(!all_ids);
}

/// A table's rows become whatever they are said to be.
void interpret(const Source& source, Input& input) {
  const Comm& comm = source.comm;
  const PointsView table = input.points();
  if (source.options.as == Content::similarity) {
    if (const Index rows = comm.sum(table.rows); rows != table.dim) {
      refuse("{} is {} × {}, and a similarity matrix is square", source.path, rows, table.dim);
    }
    const Index first = comm.sum_before(table.rows);
    double largest_diagonal = 0;
    for (Index i = 0; i < table.rows; ++i) {
      const auto entry = [&](const auto* values) -> double {
        return values[i * table.dim + first + i];
      };
      largest_diagonal = std::max(largest_diagonal, std::visit(entry, table.data));
    }
    input.data = accept_similarity(source, nonzeros_off_diagonal(comm, table), 0);
    note_distances(comm, largest_diagonal, input);
  } else if (source.options.as == Content::edges) {
    if (!could_be_edges(comm, table)) {
      refuse("{} is not an edge list: two columns of vertex IDs, and perhaps weights", source.path);
    }
    const Matrix<double> rows = to_doubles(table);
    Buffer<Edge> edges;
    for (Index i = 0; i < rows.rows; ++i) {
      edges.push_back({static_cast<Index>(std::min(rows(i, 0), 0x1p62)),
                       static_cast<Index>(std::min(rows(i, 1), 0x1p62)),
                       rows.cols == 3 ? rows(i, 2) : 1});
    }
    if (comm.any(std::ranges::any_of(
            edges, [](Edge e) { return std::max(e.from, e.to) >= Index{1} << 53; }))) {
      refuse("{}: vertex IDs of 2⁵³ and more are exact only in a text file", source.path);
    }
    std::tie(input.data, input.ids) = assemble_edges(source, std::move(edges));
  } else if (!source.options.as) {
    const bool square = could_be_similarity(comm, table);
    if (square || could_be_edges(comm, table))
      refuse_as_unclear(source.path, square ? "a similarity matrix" : "an edge list");
  }
  source.watch.lap("assemble");
}

void drop_incomplete(const Source& source, Input& input) {
  source.comm.agree([&] { drop_incomplete_rows(input); });
  const Index dropped = source.comm.sum(std::ssize(input.dropped));
  if (source.comm.sum(input.rows().rows()) == 0) refuse("{} has no complete row", source.path);
  if (dropped > 0) {
    input.notes.push_back(
        fmt::format("{} incomplete row{} left out", dropped, dropped > 1 ? "s" : ""));
  }
  source.watch.lap("convert");
}

Input read_all(const Source& source, std::span<const std::string> paths) {
  if (source.options.as == Content::distances) {
    ReadOptions as_rows = source.options;
    as_rows.as = Content::points;
    as_rows.keep_sparse = true;
    as_rows.missing = Missing::refuse;
    Input input = read_all({source.comm, source.path, as_rows, source.watch, source.memory}, paths);
    input.data = source.naming_file(
        [&] { return distance_graph(source.comm.raw(), input.rows(), as_rows.neighbors); });
    source.watch.lap("assemble");
    return input;
  }
  source.comm.report({"reading"});
  Input input = paths.size() == 1 ? read_file(source) : read_shards(source, paths);
  if (std::holds_alternative<Graph>(input.data)) return input;
  if (source.comm.sum(input.rows().rows()) == 0)
    refuse("{} is empty: it holds no rows of numbers", source.path);
  const std::optional<Content> as = source.options.as;
  if (source.options.missing == Missing::drop && as.value_or(Content::points) == Content::points)
    drop_incomplete(source, input);
  if (as != Content::points && std::holds_alternative<Points>(input.data)) interpret(source, input);
  return input;
}

/// MATLAB also saves plain text as .mat, and before version 7.3 a format of its own.
bool is_matlab_text(const Source& source, const FileKind& kind) {
  if (kind.extension != ".mat") return false;
  const std::string start = open_everywhere(source.comm, kind.file).read_text(0, 10);
  if (start == "MATLAB 5.0") refuse("{} is an older MATLAB file; save it with -v7.3", kind.file);
  return kind.dataset.empty() && !start.starts_with("MATLAB") && !start.starts_with("\x89HDF");
}

}  // namespace

void refuse_as_unclear(const std::string& path, std::string_view other) {
  refuse(
      "{} could hold points or {}; say which with `as = points`, `as = similarity`, `as = "
      "distances` or `as = edges`",
      path, other);
}

FileKind::FileKind(const std::string& path) : file(path) {
  const auto extension_of = [](const std::filesystem::path& name) {
    const std::string last = lower_case(name.extension().string());
    return last == ".gz" ? lower_case(name.stem().extension().string()) : last;
  };
  for (auto colon = path.find(':'); colon != std::string::npos; colon = path.find(':', colon + 1)) {
    extension = extension_of(path.substr(0, colon));
    if (!is_hdf5()) continue;
    file = path.substr(0, colon);
    dataset = path.substr(colon + 1);
    return;
  }
  extension = extension_of(path);
}

bool FileKind::is_hdf5() const {
  return is_one_of(extension, {".h5", ".hdf5", ".hdf", ".h5ad", ".mat"});
}

Input read_file(const Source& source) {
  const FileKind kind(source.path);
  const std::string& extension = kind.extension;
  const std::optional<Content> as = source.options.as;
  const bool is_text = is_matlab_text(source, kind);
  if (((kind.is_array() && !is_text) || extension == ".petsc") &&
      lower_case(kind.file).ends_with(".gz"))
    refuse("{}: only text can be read gzipped; unpack it with gunzip", source.path);
  if (extension == ".npy") return read_npy(source);
  if (extension == ".fvecs") return read_fvecs(source);
  if (kind.is_hdf5() && !is_text) return read_hdf5(source);
  if (extension == ".mtx") return read_matrix_market(source);
  if (extension == ".graph" || extension == ".petsc") {
    if (as == Content::points) refuse("{} holds a graph, and this needs points", source.path);
    return extension == ".graph" ? read_metis(source) : read_petsc(source);
  }
  const bool named_as_edges = extension == ".edges" || extension == ".el";
  if (as == Content::edges || (named_as_edges && !as)) return read_edge_list(source);
  Input input = read_table(source);
  if (named_as_edges)
    input.notes.emplace_back("read as points, despite its name; spectral and bisect take graphs");
  return input;
}

}  // namespace io

Input read_input(MPI_Comm caller, std::span<const std::string> paths, const ReadOptions& options) {
  Stopwatch watch;
  const Comm comm(caller);
  if (paths.empty()) refuse("there is no file to read");
  const std::string name = paths.size() == 1 ? paths[0] : paths[0] + " … " + paths.back();
  Input input = io::read_all({comm, name, options, watch, MemoryBudget(comm)}, paths);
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
