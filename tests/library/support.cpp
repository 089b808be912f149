#include "support.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

namespace rowflock::test {

Range share(Index n) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const auto start = [&](Index r) {
    if (size >= 3 && r == 2) r = 1;
    return n * r * (r + 1) / (Index{size} * (size + 1));
  };
  return {start(rank), start(rank + 1)};
}

Matrix<double> matrix(Index cols, std::initializer_list<double> values) {
  Matrix<double> result(std::ssize(values) / cols, cols);
  result.values = values;
  return result;
}

Matrix<double> blobs(Index n, Index dim, Label k, double spread, std::uint64_t seed) {
  return make_blobs(MPI_COMM_SELF, {n, dim, k, 1, spread, seed}).points;
}

Matrix<float> to_floats(const Matrix<double>& values) {
  Matrix<float> result(values.rows, values.cols);
  std::ranges::copy(values.values, result.values.begin());
  return result;
}

double plain_distance(std::span<const double> a, std::span<const double> b) {
  double sum = 0;
  for (std::size_t j = 0; j < a.size(); ++j) sum += (a[j] - b[j]) * (a[j] - b[j]);
  return sum;
}

Buffer<Label> plain_nearest(const Matrix<double>& points, const Matrix<double>& centers) {
  Buffer<Label> labels(points.rows, 0);
  for (Index i = 0; i < points.rows; ++i) {
    double least = plain_distance(points.row(i), centers.row(0));
    for (Label c = 1; c < centers.rows; ++c) {
      const double square = plain_distance(points.row(i), centers.row(c));
      if (square < least) std::tie(least, labels[i]) = std::pair(square, c);
    }
  }
  return labels;
}

Graph share_of_graph(const Matrix<double>& w) {
  const Range mine = share(w.rows);
  Graph graph;
  for (Index i = mine.begin; i < mine.end; ++i) {
    for (Index j = 0; j < w.cols; ++j) {
      if (w(i, j) == 0) continue;
      graph.neighbors.push_back(j);
      graph.weights.push_back(w(i, j));
    }
    graph.offsets.push_back(std::ssize(graph.neighbors));
  }
  return graph;
}

Matrix<double> gathered(const Graph& graph) {
  Matrix<double> mine(graph.rows(), Comm(MPI_COMM_WORLD).sum(graph.rows()), 0.0);
  for (Index i = 0; i < graph.rows(); ++i) {
    for (Index e = graph.offsets[i]; e < graph.offsets[i + 1]; ++e) {
      mine(i, graph.neighbors[e]) += graph.weights[e];
    }
  }
  return gathered(mine);
}

Matrix<double> undirected(Index n, const std::vector<Edge>& edges) {
  Matrix<double> w(n, n, 0.0);
  for (const Edge& e : edges) w(e.from, e.to) = w(e.to, e.from) = e.weight;
  return w;
}

Matrix<double> random_graph(Index n, double density, Random random) {
  std::vector<Edge> edges;
  for (Index v = 1; v < n; ++v) {
    for (Index u = 0; u < v; ++u) {
      const bool present = u == random.below(-v, v) || random.uniform(v * n + u) < density;
      if (present) edges.push_back({u, v, 0.1 + random.uniform(u * n + v)});
    }
  }
  return undirected(n, edges);
}

double adjusted_rand(const Buffer<Label>& a, const Buffer<Label>& b) {
  const auto pairs = [&](bool by_a, bool by_b) {
    std::map<std::pair<Label, Label>, double> seen;
    double count = 0;
    for (std::size_t i = 0; i < a.size(); ++i) count += seen[{by_a ? a[i] : 0, by_b ? b[i] : 0}]++;
    return count;
  };
  const double expected = pairs(true, false) * pairs(false, true) / pairs(false, false);
  return (pairs(true, true) - expected) /
         ((pairs(true, false) + pairs(false, true)) / 2 - expected);
}

void check_refused(const std::function<void()>& work, std::initializer_list<std::string> parts) {
  std::string message = "(nothing was refused)";
  try {
    work();
  } catch (const InputError& error) {
    message = error.what();
  }
  for (const std::string& part : parts) {
    BOOST_CHECK_MESSAGE(message.find(part) != std::string::npos,
                        "no '" << part << "' in: " << message);
  }
}

void on_each_instruction_set(const std::function<void()>& work) {
  for (const std::string& name : instruction_sets()) {
    use_instruction_set(name);
    BOOST_CHECK_EQUAL(instruction_set(), name);
    BOOST_TEST_CONTEXT(name) {
      work();
    }
  }
  use_instruction_set(instruction_sets().front());
}

void add_path(std::vector<Edge>& edges, Index first, Index count) {
  for (Index v = first + 1; v < first + count; ++v) edges.push_back({v - 1, v, 1});
}

void add_clique(std::vector<Edge>& edges, Index first, Index count) {
  for (Index v = first; v < first + count; ++v) {
    for (Index u = first; u < v; ++u) edges.push_back({u, v, 1});
  }
}

void add_grid(std::vector<Edge>& edges, Index first, Index length, Index width) {
  for (Index v = 0; v < length * width; ++v) {
    if (v % width > 0) edges.push_back({first + v - 1, first + v, 1});
    if (v >= width) edges.push_back({first + v - width, first + v, 1});
  }
}

Graph graph_of(Index n, const std::vector<Edge>& edges) {
  const Range mine = share(std::ssize(edges));
  return graph_from_edges(MPI_COMM_WORLD, n,
                          {edges.begin() + mine.begin, edges.begin() + mine.end});
}

Input read_table(std::string_view text, const ReadOptions& options) {
  const Scratch scratch;
  return read_points(MPI_COMM_WORLD, scratch.write("t.csv", text), options);
}

Buffer<double> values_of(const Input& input) {
  return gathered(to_doubles(input.points())).values;
}

std::vector<std::string> ids_of(const RowIds& ids) {
  std::string joined;
  if (const auto* numbers = std::get_if<Buffer<Index>>(&ids)) {
    for (const Index id : *numbers) joined += std::to_string(id) + '\0';
  } else {
    for (const std::string& id : std::get<std::vector<std::string>>(ids)) joined += id + '\0';
  }
  std::vector<std::string> all(1);
  for (const char c : gathered(Buffer<char>(joined.begin(), joined.end()))) {
    if (c == '\0') {
      all.emplace_back();
    } else {
      all.back().push_back(c);
    }
  }
  all.pop_back();
  return all;
}

Scratch::Scratch() : folder_(std::filesystem::temp_directory_path() / "rowflock-test-XXXXXX") {
  if (comm_.is_root()) BOOST_CHECK(mkdtemp(folder_.data()) != nullptr);
  comm_.broadcast(folder_);
}

Scratch::~Scratch() {
  MPI_Barrier(comm_.raw());
  std::error_code ignored;
  if (comm_.is_root()) std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::write(const std::string& name, std::string_view bytes) const {
  MPI_Barrier(comm_.raw());
  if (comm_.is_root()) std::ofstream(path(name), std::ios::binary) << bytes;
  MPI_Barrier(comm_.raw());
  return path(name);
}

std::string Scratch::read(const std::string& name) const {
  std::ostringstream text;
  text << std::ifstream(path(name), std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace rowflock::test
