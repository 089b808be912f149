#include <cmath>
#include <numbers>

#include "comm/comm.hpp"
#include "core/random.hpp"
#include "rowflock/generate.hpp"

namespace rowflock {
namespace {

/// Row i gets label i mod k, and Gaussian noise around where `place(label, draws, row)` puts it.
template <class Place>
LabelledPoints scatter(MPI_Comm caller, const BlobOptions& shape, Place place) {
  const Comm comm(caller);
  if (shape.n < 1 || shape.dim < 1 || shape.n_clusters < 1) refuse("n, d and k must be at least 1");
  if (!(shape.noise >= 0 && shape.spread >= 0) || !std::isfinite(shape.noise + shape.spread)) {
    refuse("the noise and the spread must be finite and not negative");
  }
  if (static_cast<double>(shape.n) * static_cast<double>(shape.dim) > 1e17) {
    refuse("{} × {} values are more than a file can hold", shape.n, shape.dim);
  }
  const Range mine = even_share(shape.n, comm.rank(), comm.size());
  LabelledPoints data;
  comm.agree([&] {
    data = {Matrix<double>(mine.size(), shape.dim), Buffer<Label>(mine.size())};
    for (Index i = 0; i < mine.size(); ++i) {
      const Random draws = Random(shape.seed).stream(mine.begin + i);
      data.labels[i] = static_cast<Label>((mine.begin + i) % shape.n_clusters);
      place(data.labels[i], draws.uniform(-1), data.points.row(i));
      for (Index j = 0; j < shape.dim; ++j) data.points(i, j) += shape.noise * draws.normal(j);
    }
  });
  return data;
}

BlobOptions two_curves(const CurveOptions& options) {
  return {.n = options.n, .dim = 2, .n_clusters = 2, .noise = options.noise, .seed = options.seed};
}

}  // namespace

LabelledPoints make_moons(MPI_Comm comm, const CurveOptions& options) {
  return scatter(comm, two_curves(options), [](Label label, double along, std::span<double> row) {
    const double x = std::cos(std::numbers::pi * along);
    const double y = std::sin(std::numbers::pi * along);
    row[0] = label == 0 ? x : 1 - x;
    row[1] = label == 0 ? y : 0.5 - y;
  });
}

LabelledPoints make_circles(MPI_Comm comm, const CurveOptions& options) {
  return scatter(comm, two_curves(options), [](Label label, double along, std::span<double> row) {
    const double radius = label == 0 ? 1 : 0.5;
    row[0] = radius * std::cos(2 * std::numbers::pi * along);
    row[1] = radius * std::sin(2 * std::numbers::pi * along);
  });
}

LabelledPoints make_blobs(MPI_Comm comm, const BlobOptions& options) {
  return scatter(comm, options, [&](Label label, double /*along*/, std::span<double> row) {
    const Random draws = Random(options.seed).stream(-1 - label);
    for (Index j = 0; j < options.dim; ++j) row[j] = options.spread * draws.normal(j);
  });
}

}  // namespace rowflock
