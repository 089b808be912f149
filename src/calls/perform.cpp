#include "calls/perform.hpp"

#include <ranges>

#include "calls/arguments.hpp"
#include "calls/center_distances.hpp"
#include "comm/repartition.hpp"
#include "comm/sums.hpp"
#include "graph/assemble.hpp"
#include "graph/symmetry.hpp"
#include "k_means/options.hpp"
#include "points/intake.hpp"
#include "rowflock/partition.hpp"

namespace rowflock::calls {
namespace {

/// As in scikit-learn, clusters beyond the distinct points stay empty, and repeat a centre.
KMeansResult fit_allowing_empty_clusters(MPI_Comm comm, DataView rows, KMeansOptions options,
                                         Index& filled) {
  const Label k = options.n_clusters;
  try {
    filled = k;
    return kmeans(comm, rows, options);
  } catch (const k_means::TooFewPoints& few) {
    if (options.min_size || options.max_size) throw;
    filled = options.n_clusters = few.distinct;
  }
  options.initial_centers.reset();
  KMeansResult fit = kmeans(comm, rows, options);
  Buffer<Local> repeated = iota(k);
  std::fill(repeated.begin() + filled, repeated.end(), 0);
  fit.centers = take_rows(fit.centers, repeated);
  return fit;
}

Message fit_kmeans(MPI_Comm comm, const Message& request) {
  Index filled = 0;
  KMeansResult fit =
      fit_allowing_empty_clusters(comm, Rows(request).view(), kmeans_options(request), filled);
  Message result;
  result.fields = {{"inertia", fit.inertia}, {"iterations", fit.iterations}, {"filled", filled}};
  result.add_spread("labels", std::move(fit.labels));
  result.arrays["centers"] = Array::of(std::move(fit.centers));
  return result;
}

/// `use(rows, model)` gets the rows as the model needs them.
template <class Use>
Message with_model(MPI_Comm comm, const Message& request, Use use) {
  const SavedRun model = model_of(request);
  Rows rows(request);
  Comm(comm).agree([&] { rows.prepare(model); });
  Message result;
  use(rows.view(), model, result);
  return result;
}

Message label_rows(MPI_Comm comm, const Message& request) {
  return with_model(comm, request, [&](DataView rows, const SavedRun& model, Message& result) {
    result.add_spread("labels",
                      predict(comm, rows, model,
                              {.search = search_of(request, Search::exact), .needs_costs = false})
                          .labels);
  });
}

Message measure_rows(MPI_Comm caller, const Message& request) {
  return with_model(caller, request, [&](DataView rows, const SavedRun& model, Message& result) {
    const Comm comm(caller);
    element_of(rows) == Element::float64
        ? result.add_spread("distances",
                            center_distances<double>(comm, rows, model.centers, model.metric))
        : result.add_spread("distances",
                            center_distances<float>(comm, rows, model.centers, model.metric));
  });
}

Message score_rows(MPI_Comm caller, const Message& request) {
  return with_model(caller, request, [&](DataView rows, const SavedRun& model, Message& result) {
    const Comm comm(caller);
    const bool is_weighted = comm.any(request.arrays.contains("weights"));
    KMeansResult found = predict(caller, rows, model, {.n_nearest = is_weighted ? 1 : 0});
    if (is_weighted) {
      const std::span weights = request.values<double>("weights");
      check_weights(comm, weights, rows.rows());
      // Between unit vectors, the squared distance is twice 1 − cos.
      for (auto&& [cost, weight] : std::views::zip(found.distances.values, weights))
        cost *= weight * (model.metric == Metric::cosine ? 2 : cost);
      found.inertia = sum_all(comm, found.distances.values);
    }
    result.fields["inertia"] = found.inertia;
  });
}

Message find_neighbors(MPI_Comm comm, const Message& request) {
  Rows rows(request);
  NeighborGraph found = neighbor_graph(comm, rows.plain(), neighbor_options(request));
  Message result;
  if (found.recall) result.fields["recall"] = *found.recall;
  add_graph(std::move(found.graph), Comm(comm).sum(found.neighbors.rows), result);
  result.add_spread("indices", std::move(found.neighbors));
  result.add_spread("distances", std::move(found.distances));
  return result;
}

SavedRun landmark_model(const Comm& comm, DataView points, const Buffer<Label>& labels,
                        Metric metric) {
  const Landmarks landmarks = choose_landmarks(comm.raw(), points, labels);
  SavedRun model;
  model.metric = metric;
  model.has_landmarks = true;
  model.clusters.assign_range(comm.concatenate(landmarks.labels));
  if (points.is_sparse()) {
    model.sparse_landmarks = concatenate_rows(comm, landmarks.sparse_points);
  } else {
    model.centers = concatenate_rows(comm, to_doubles(landmarks.points));
  }
  return model;
}

/// As in scikit-learn, a W that is not symmetric is replaced by (W + Wᵀ)/2.
Graph symmetric_graph(const Comm& comm, Graph graph, Message& result) {
  if (is_tidy(comm, graph)) return graph;
  try {
    return tidied(comm, graph, {});
  } catch (const InputError&) {
    result.fields["was_asymmetric"] = true;
    return tidied(comm, graph, {.symmetrize = true});
  }
}

/// The field "as" says what the rows are: points, similarity or distances.
Message cluster_spectrally(MPI_Comm caller, const Message& request) {
  const Comm comm(caller);
  const SpectralOptions options = spectral_options(request);
  const NeighborOptions for_neighbors = neighbor_options(request);
  const std::string as = request.fields.at("as");
  Message result;
  std::optional<Rows> rows;
  std::optional<DataView> plain;
  Graph graph;
  if (as == "similarity") {
    graph = symmetric_graph(comm, graph_of(request), result);
  } else {
    comm.agree([&] { plain = rows.emplace(request).plain(); });
    graph = as == "points" ? neighbor_graph(caller, *plain, for_neighbors).graph
                           : distance_graph(caller, *plain, for_neighbors);
    const Index n = comm.sum(graph.rows());
    comm.agree([&] { add_graph(graph, n, result); });
  }
  SpectralResult found = spectral(caller, std::move(graph), options);
  if (as == "points")
    add_model(landmark_model(comm, *plain, found.labels, for_neighbors.metric), result);
  result.arrays["eigenvalues"] = Array::of(found.spectrum.eigenvalues);
  result.add_spread("labels", std::move(found.labels));
  result.add_spread("embedding", std::move(found.embedding));
  return result;
}

Message split_in_two(MPI_Comm comm, const Message& request) {
  BisectResult found = bisect(comm, graph_of(request), bisect_options(request));
  Message result;
  result.fields["cut_weight"] = found.cut_weight;
  result.arrays["eigenvalues"] = Array::of(found.spectrum.eigenvalues);
  result.arrays["sizes"] = Array::of(found.sizes);
  result.add_spread("labels", std::move(found.labels));
  result.add_spread("fiedler", std::move(found.fiedler));
  return result;
}

Message split_in_parts(MPI_Comm comm, const Message& request) {
  PartitionOptions options;
  request.read("n_parts", options.n_parts);
  request.read("balance", options.balance);
  request.read("seed", options.seed);
  PartitionResult found = partition(comm, graph_of(request), options);
  Message result;
  result.fields = {{"cut_weight", found.cut_weight},
                   {"communication_volume", found.communication_volume}};
  result.arrays["part_weights"] = Array::of(found.part_weights);
  result.add_spread("labels", std::move(found.labels));
  return result;
}

}  // namespace

Message perform(MPI_Comm comm, const Message& request) {
  static const std::map<std::string, Message (*)(MPI_Comm, const Message&)> calls{
      {"kmeans", fit_kmeans},   {"predict", label_rows},       {"transform", measure_rows},
      {"score", score_rows},    {"neighbors", find_neighbors}, {"spectral", cluster_spectrally},
      {"bisect", split_in_two}, {"partition", split_in_parts}};
  return calls.at(request.fields.at("call"))(comm, request);
}

}  // namespace rowflock::calls
