#include "calls/workload.hpp"

#include "calls/arguments.hpp"

namespace rowflock::calls {
namespace {

/// Ranks take a few tenths of a second to start. They pay from so many rows or entries of a graph,
/// or so many products of a value with a centre's.
constexpr Index many_rows = 50'000;
constexpr Index many_entries = 1'000'000;
constexpr double many_products = 2e8;
/// Labelling by fewer centres is as quick as sending the rows, and it is one pass where a fit makes
/// many, as is a search for neighbours.
constexpr Index many_centers = 64;
constexpr double many_products_in_one_pass = 2e9;

}  // namespace

bool is_worth_ranks(const Message& request) {
  const Array* const dense = request.find("points");
  const Index rows = dense != nullptr ? dense->rows : request.arrays.at("offsets").rows - 1;
  const auto values = static_cast<double>(dense != nullptr ? rows * dense->cols.value_or(1)
                                                           : request.arrays.at("values").rows);
  const std::string call = request.fields.at("call");
  if (call == "predict" || call == "transform" || call == "score") {
    const Index centers =
        request.arrays.at(request.arrays.contains("clusters") ? "clusters" : "model_points").rows;
    return centers >= many_centers &&
           values * static_cast<double>(centers) >= many_products_in_one_pass;
  }
  if (rows >= many_rows) return true;
  if (call == "kmeans") {
    const KMeansOptions options = kmeans_options(request);
    return values * options.n_clusters * options.n_init >= many_products;
  }
  const bool searches = call == "neighbors" || request.fields.value("as", "") == "points";
  return searches ? values * static_cast<double>(rows) >= many_products_in_one_pass
                  : values >= many_entries;
}

}  // namespace rowflock::calls
