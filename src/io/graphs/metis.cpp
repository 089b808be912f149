#include "io/readers.hpp"
#include "io/text/words.hpp"

namespace rowflock::io {
namespace {

struct MetisHeader {
  Index vertices = -1;
  Index edges = 0;
  bool has_sizes = false;
  bool has_vertex_weights = false;
  bool has_edge_weights = false;
};

MetisHeader read_header(Words words) {
  MetisHeader header{words.integer("the number of vertices"), words.integer("the number of edges")};
  const Index code = words.done() ? 0 : words.integer("a format code");
  if (code > 111 || code % 10 > 1 || code / 10 % 10 > 1) {
    reject("{} is not a METIS format code, which is up to three digits 0 or 1", code);
  }
  header.has_sizes = code / 100 == 1;
  header.has_vertex_weights = code / 10 % 10 == 1;
  header.has_edge_weights = code % 10 == 1;
  if (!words.done() && words.integer("the number of weights for each vertex") > 1) {
    reject("each vertex has several weights, and only one can be balanced");
  }
  words.expect_end();
  return header;
}

void read_vertex(Words words, const MetisHeader& header, Graph& graph) {
  const bool blank = words.done();
  if (header.has_sizes && !blank) words.number("a vertex size");
  if (header.has_vertex_weights) {
    graph.vertex_weights.push_back(blank ? 1 : words.number("a vertex weight"));
    if (graph.vertex_weights.back() < 0) reject("the vertex has a negative weight");
  }
  while (!words.done()) {
    graph.neighbors.push_back(words.index("a vertex number", header.vertices));
    graph.weights.push_back(header.has_edge_weights ? words.number("an edge weight") : 1);
  }
  graph.offsets.push_back(std::ssize(graph.neighbors));
}

/// An isolated vertex is a blank line, and editors both add and strip those at the end of a file.
void fit_to_vertex_count(const Source& source, const MetisHeader& header, Graph& graph) {
  const Comm& comm = source.comm;
  const Index first = comm.sum_before(graph.rows());
  const Index lines = comm.sum(graph.rows());
  const Index keep = std::clamp<Index>(header.vertices - first, 0, graph.rows());
  const bool edges_add_up = comm.sum(graph.offsets.back()) / 2 == header.edges;
  if (comm.any(graph.offsets[keep] < graph.offsets.back()) ||
      (lines < header.vertices && !edges_add_up)) {
    refuse("{} promises {} vertices and has lines for {}", source.path, header.vertices, lines);
  }
  const bool is_last = comm.rank() + 1 == comm.size();
  const Index rows = keep + (is_last ? std::max<Index>(0, header.vertices - lines) : 0);
  graph.offsets.resize(rows + 1, Index{graph.offsets.back()});
  if (header.has_vertex_weights) graph.vertex_weights.resize(rows, 1);
}

}  // namespace

Input read_metis(const Source& source) {
  TextFile file(source.comm, source.path);
  MetisHeader header;
  const Position body = file.read_head([&](std::string_view line, Position /*start*/) {
    const Words words(line);
    if (!words.done() && !words.starts_with('%')) header = read_header(words);
    return header.vertices < 0;
  });
  if (header.vertices < 0) refuse("{} has no header line", source.path);
  // A count of edges that the text has no room for gets its own message below.
  source.check_graph_fits(header.vertices, std::min(2.0 * header.edges, file.size() / 2));

  Graph graph;
  file.scan(body, [&](std::string_view line) {
    const Words words(line);
    if (!words.starts_with('%')) read_vertex(words, header, graph);
  });
  fit_to_vertex_count(source, header, graph);
  source.watch.lap("read");

  const Index listed = source.comm.sum(std::ssize(graph.neighbors));
  Input input;
  input.format = Format::csv;
  input.data = accept_similarity(source, std::move(graph), 1);
  const Index edges = source.comm.sum(std::ssize(input.graph().neighbors)) / 2;
  if (edges != header.edges && listed / 2 != header.edges && listed != header.edges) {
    refuse("{} promises {} edges and holds {}", source.path, header.edges, edges);
  }
  source.watch.lap("assemble");
  return input;
}

}  // namespace rowflock::io
