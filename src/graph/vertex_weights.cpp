#include "graph/vertex_weights.hpp"

#include <cmath>
#include "comm/sums.hpp"
#include "graph/assemble.hpp"

namespace rowflock {
namespace {

/// Sums of fractional weights may be off by this part.
constexpr double load_rounding = 1e-10;

}  // namespace

Buffer<double> checked_vertex_weights(const LocalGraph& graph, Buffer<double> weights) {
  const Comm& comm = graph.comm();
  if (!comm.any(!weights.empty())) weights.assign(graph.rows(), 1);
  const auto is_usable = [](double weight) { return weight >= 0 && weight <= largest_weight; };
  if (comm.any(std::ssize(weights) != graph.rows() || !std::ranges::all_of(weights, is_usable)) ||
      sum_all(comm, weights) == 0)
    refuse("every vertex needs a weight from 0 to 1e100, and not all of them 0");
  return weights;
}

double weight_limit(const Comm& comm, const Buffer<double>& vertex_weights, Label k,
                    double balance) {
  if (!(balance >= 0)) refuse("`balance` must be 0 or more, not {}", balance);
  const double total = sum_all(comm, vertex_weights);
  const double heaviest = comm.max(std::ranges::fold_left(vertex_weights, 0.0, std::ranges::max));
  const bool sums_are_exact =
      total < 0x1p53 &&
      !comm.any(std::ranges::any_of(vertex_weights, [](double w) { return w != std::floor(w); }));
  // Rounding the mean up is meant for whole weights, and would allow anything if they were tiny.
  const double mean = std::min(std::ceil(total / k), total / k + heaviest);
  return std::min((1 + balance) * mean, total) * (sums_are_exact ? 1 : 1 + load_rounding);
}

}  // namespace rowflock
