// The library's calls for the jobs that make or take a graph.

#include "graph/assemble.hpp"
#include "graph/symmetry.hpp"
#include "jobs/driver.hpp"
#include "partitioning/job.hpp"

namespace rowflock {
namespace {

using namespace jobs;

NeighborGraph search(Driver& driver, const Identity& identity, DataView points,
                     const NeighborOptions& options) {
  neighbors::State state;
  NeighborGraph found = driver.run(
      identity, state, [&] { return neighbors::connect(driver.comm(), points, options, state); });
  found.seconds = driver.seconds();
  return found;
}

/// Runs the job that `start(hierarchy, vertex_data, state)` makes. W moves into the hierarchy, and
/// `vertex_data` is what else the graph holds.
template <class State, class Options, class Start>
auto run_on_graph(MPI_Comm caller, Graph graph, const Options& options, Start start) {
  Driver driver(caller, options.checkpoints);
  const Comm& comm = driver.comm();
  if constexpr (requires { options.eigen; })
    check_graph_size(caller, comm.sum(graph.rows()), comm.sum(std::ssize(graph.neighbors)));
  Checkpointer* const checkpointer = driver.checkpointer();
  const bool is_moved_from_search = checkpointer != nullptr && checkpointer->search &&
                                    checkpointer->search->state.found.graph.offsets.empty();
  const Graph vertex_data{{}, {}, {}, graph.vertex_weights, graph.first_copies};
  comm.agree([&] { check_structure(graph); });
  const Identity identity = identify(
      checkpointer == nullptr || is_moved_from_search ? "" : fingerprint(comm, graph), options);
  Hierarchy hierarchy(LocalGraph::checked(comm, std::move(graph)));

  if (is_moved_from_search) {
    driver.saved_graph = [&] {
      Graph copy = hierarchy.given_graph().global();
      copy.first_copies = vertex_data.first_copies;
      return copy;
    };
  }
  State state;
  auto result = driver.run(identity, state, [&] { return start(hierarchy, vertex_data, state); });
  result.seconds = driver.seconds();
  return result;
}

}  // namespace

NeighborGraph neighbor_graph(MPI_Comm comm, DataView points, const NeighborOptions& options) {
  Driver driver(comm, nullptr);
  return search(driver, identify(comm, points, options), points, options);
}

NeighborGraph& neighbor_graph(MPI_Comm comm, DataView points, const NeighborOptions& options,
                              Checkpoints& checkpoints) {
  Driver driver(comm, &checkpoints);
  const Identity identity = identify(comm, points, options);
  neighbors::State done{.stage = neighbors::Stage::done,
                        .found = search(driver, identity, points, options)};
  return driver.checkpointer()
      ->search.emplace(Checkpointer::Search{identity, std::move(done)})
      .state.found;
}

BisectResult bisect(MPI_Comm comm, Graph graph, const BisectOptions& options) {
  return run_on_graph<bisection::State>(
      comm, std::move(graph), options,
      [&](Hierarchy& hierarchy, const Graph& vertex_data, auto& state) {
        return bisection::split_in_two(hierarchy, vertex_data.vertex_weights, options, state);
      });
}

PartitionResult partition(MPI_Comm comm, Graph graph, const PartitionOptions& options) {
  return run_on_graph<cut::State>(comm, std::move(graph), options,
                                  [&](Hierarchy& hierarchy, const Graph& vertex_data, auto& state) {
                                    return partitioning::split_in_parts(
                                        hierarchy, vertex_data.vertex_weights, options, state);
                                  });
}

SpectralResult spectral(MPI_Comm comm, Graph graph, const SpectralOptions& options) {
  return run_on_graph<spectral_clustering::State>(
      comm, std::move(graph), options,
      [&](Hierarchy& hierarchy, const Graph& vertex_data, auto& state) {
        return spectral_clustering::cluster(hierarchy, vertex_data.first_copies, options, state);
      });
}

}  // namespace rowflock
