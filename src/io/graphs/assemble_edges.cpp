// From the edges of any format to a graph on the vertices that they name.

#include "comm/repartition.hpp"
#include "comm/sort.hpp"
#include "core/index_map.hpp"
#include "graph/assemble.hpp"
#include "io/readers.hpp"

namespace rowflock::io {
namespace {

/// The graph on the vertices in ascending order of key. The edges hold places among `keys`.
template <class Keys>
std::pair<Graph, Keys> assemble_in_order(const Comm& comm, const Keys& keys, Buffer<Edge> edges) {
  Ordering<Keys> order = order_keys(comm, keys);
  const Partition layout = Partition::even(comm.sum(std::ssize(order.sorted)), comm.size());
  comm.agree([&] {
    for (Edge& e : edges) e = {order.positions[e.from], order.positions[e.to], e.weight};
    mirror(edges);
  });
  Graph graph = compress(comm, layout, std::move(edges), Repeats::largest);
  if constexpr (std::is_same_v<Keys, Strings>) {
    return {std::move(graph), repartition(comm, order.sorted, layout)};
  } else {
    return {std::move(graph), repartition(comm, std::move(order.sorted), 1, layout)};
  }
}

}  // namespace

std::pair<Graph, Buffer<Index>> assemble_edges(const Source& source, Buffer<Edge> edges) {
  source.comm.report({"building the graph"});
  IndexMap ids;
  source.naming_file([&] {
    source.comm.agree([&] {
      for (Edge& e : edges) {
        if (e.from != e.to) check_weight(e.from, e.to, e.weight);
        e = {ids.number(e.from), ids.number(e.to), e.weight};
      }
    });
  });
  return assemble_in_order(source.comm, ids.keys(), std::move(edges));
}

std::pair<Graph, Strings> assemble_edges(const Source& source, const Strings& names,
                                         Buffer<Edge> edges) {
  source.comm.report({"building the graph"});
  return assemble_in_order(source.comm, names, std::move(edges));
}

}  // namespace rowflock::io
