#include "calls/arguments.hpp"

#include "core/metric_names.hpp"
#include "io/editing.hpp"
#include "points/stored_rows.hpp"

namespace rowflock::calls {
namespace {

SparsePoints copy_of(SparseView rows) {
  SparsePoints copy{.columns = {}, .values = {}, .dim = rows.dim};
  append_rows(rows, {0, rows.rows()}, copy);
  return copy;
}

template <class Options>
void read_eigen_options(const Message& request, Options& options) {
  request.choose("laplacian", options.laplacian,
                 {{"unnormalized", Laplacian::unnormalized},
                  {"symmetric", Laplacian::symmetric},
                  {"random_walk", Laplacian::random_walk}});
  request.read("eigen.tol", options.eigen.tol);
  request.read("seed", options.seed);
}

}  // namespace

Rows::Rows(const Message& request, const std::string& prefix) {
  const Array* const dense = request.find(prefix + "points");
  if (dense == nullptr) {
    borrowed_ = SparseView{
        request.values<Index>(prefix + "offsets"), request.values<std::int32_t>(prefix + "columns"),
        request.values<double>(prefix + "values"), request.fields.at(prefix + "dim").get<Index>()};
    return;
  }
  const DensePointer source =
      dense->source
          ? dense->source
          : borrow_rows(dense->data, dense->rows, dense->cols.value_or(1), dense->element());
  input_.data = source;
  if (const auto points = in_place(*source)) borrowed_ = *points;
}

DataView Rows::view() const {
  return borrowed_ ? *borrowed_ : input_.rows();
}

DataView Rows::plain() {
  return view().source() == nullptr ? view() : read_rows(view(), Range{0, view().rows()}, widened_);
}

void Rows::prepare(const Preparation& preparation) {
  const std::vector<double>& means = preparation.reading.means;
  if (means.empty() && !preparation.scaling) return;
  if (view().is_sparse()) input_.data = copy_of(sparse(view()));
  borrowed_.reset();
  if (std::ssize(means) == view().dim()) io::fill_gaps(input_, means);
  if (preparation.scaling) scale_rows(input_, *preparation.scaling);
}

Graph graph_of(const Message& request) {
  GraphView view{request.values<Index>("offsets"),
                 {},
                 request.values<double>("values"),
                 request.values<double>("vertex_weights")};
  const Array& columns = request.arrays.at("columns");
  view.neighbors = columns.holds<Index>() ? GraphView::Indices(columns.values<Index>())
                                          : columns.values<std::int32_t>();
  return view;
}

void add_graph(Graph graph, Index n_vertices, Message& result) {
  result.add_spread("lengths", row_lengths(graph.offsets));
  std::in_range<std::int32_t>(n_vertices)
      ? result.add_spread("columns",
                          Buffer<std::int32_t>(graph.neighbors.begin(), graph.neighbors.end()))
      : result.add_spread("columns", std::move(graph.neighbors));
  result.add_spread("values", std::move(graph.weights));
}

SavedRun model_of(const Message& request) {
  SavedRun model;
  model.metric = metric_of(request);
  model.reading.means.assign_range(request.values<double>("means"));
  if (request.arrays.contains("scales"))
    model.scaling = Scaling{{std::from_range, request.values<double>("shifts")},
                            {std::from_range, request.values<double>("scales")}};
  if (const Array* const centers = request.find("model_points")) {
    model.centers = centers->matrix();
  } else {
    model.sparse_landmarks = copy_of(sparse(Rows(request, "model_").view()));
  }
  model.has_landmarks = request.arrays.contains("clusters");
  model.clusters.assign_range(request.values<Label>("clusters"));
  if (!model.has_landmarks) model.clusters.assign_range(iota<Label>(model.centers.rows));
  model.n_clusters = 1 + std::ranges::fold_left(model.clusters, 0, std::ranges::max);
  return model;
}

void add_model(SavedRun model, Message& result) {
  result.fields["metric"] = name_of(model.metric);
  if (!model.reading.means.empty()) result.arrays["means"] = Array::of(model.reading.means);
  if (model.scaling) {
    result.arrays["shifts"] = Array::of(model.scaling->offsets);
    result.arrays["scales"] = Array::of(model.scaling->scales);
  }
  if (model.has_landmarks) result.arrays["clusters"] = Array::of(model.clusters);
  SparsePoints& sparse = model.sparse_landmarks;
  if (sparse.dim == 0) {
    result.arrays["model_points"] = Array::of(std::move(model.centers));
    return;
  }
  result.fields["model_dim"] = sparse.dim;
  result.arrays["model_offsets"] = Array::of(std::move(sparse.offsets));
  result.arrays["model_columns"] = Array::of(std::move(sparse.columns));
  result.arrays["model_values"] = Array::of(std::move(sparse.values));
}

Metric metric_of(const Message& request) {
  Metric metric = Metric::euclidean;
  request.choose("metric", metric, metric_names);
  return metric;
}

Search search_of(const Message& request, Search otherwise) {
  request.choose("search", otherwise,
                 {{"auto", Search::automatic},
                  {"exact", Search::exact},
                  {"approximate", Search::approximate}});
  return otherwise;
}

KMeansOptions kmeans_options(const Message& request) {
  KMeansOptions options{.metric = metric_of(request),
                        .weights = request.values<double>("weights"),
                        .search = search_of(request, Search::exact),
                        .memberships = false};
  request.read("n_clusters", options.n_clusters);
  request.choose(
      "solver", options.solver,
      {{"als", Solver::als}, {"gd", Solver::gradient_descent}, {"minibatch", Solver::minibatch}});
  request.read("min_size", options.min_size);
  request.read("max_size", options.max_size);
  request.choose("init", options.init,
                 {{"k-means++", Seeding::kmeans_plus_plus}, {"random", Seeding::random}});
  if (const Array* const centers = request.find("initial_centers"))
    options.initial_centers = centers->matrix();
  request.read("n_init", options.n_init);
  request.read("max_iter", options.max_iter);
  request.read("tol", options.tol);
  request.read("refine", options.refine);
  request.read("seed", options.seed);
  request.read("memory", options.memory);
  return options;
}

NeighborOptions neighbor_options(const Message& request) {
  NeighborOptions options{.metric = metric_of(request),
                          .search = search_of(request, Search::automatic)};
  request.read("n_neighbors", options.n_neighbors);
  request.choose("affinity", options.affinity,
                 {{"nearest_neighbors", Affinity::local},
                  {"gaussian", Affinity::gaussian},
                  {"binary", Affinity::binary}});
  request.read("seed", options.seed);
  return options;
}

SpectralOptions spectral_options(const Message& request) {
  SpectralOptions options{.n_clusters = {}};
  request.read("n_clusters", options.n_clusters);
  request.read("max_clusters", options.max_clusters);
  request.read("regularization", options.regularization);
  read_eigen_options(request, options);
  return options;
}

BisectOptions bisect_options(const Message& request) {
  BisectOptions options;
  request.choose("split", options.split,
                 {{"sign", Split::sign}, {"median", Split::median}, {"sweep", Split::sweep}});
  request.read("balance", options.balance);
  read_eigen_options(request, options);
  return options;
}

}  // namespace rowflock::calls
