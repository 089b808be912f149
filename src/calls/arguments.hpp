#pragma once

#include "calls/message.hpp"
#include "points/blocks.hpp"
#include "rowflock/run_folder.hpp"
#include "rowflock/spectral.hpp"

// Between a message and the library's types. Dense rows are the array "points", and sparse ones
// "offsets", "columns" and "values". A model's landmarks have those names after "model_".

namespace rowflock::calls {

/// The rows of a request, which must outlive this.
class Rows {
 public:
  explicit Rows(const Message& request, const std::string& prefix = "");

  DataView view() const;
  /// The same without a source, as a neighbour search needs them.
  DataView plain();
  /// Fills the gaps and scales the columns as a run did.
  void prepare(const Preparation& preparation);

 private:
  std::optional<DataView> borrowed_;
  Input input_;
  RowBuffer widened_;
};

Graph graph_of(const Message& request);
/// As "lengths", "columns" and "values".
void add_graph(Graph graph, Index n_vertices, Message& result);

SavedRun model_of(const Message& request);
void add_model(SavedRun model, Message& result);

Metric metric_of(const Message& request);
Search search_of(const Message& request, Search otherwise);
KMeansOptions kmeans_options(const Message& request);
NeighborOptions neighbor_options(const Message& request);
SpectralOptions spectral_options(const Message& request);
BisectOptions bisect_options(const Message& request);

}  // namespace rowflock::calls
