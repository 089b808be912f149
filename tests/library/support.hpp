#pragma once

// Tests make their whole input on every rank, hand the library this rank's share, and gather its
// answer. They use checks that do not stop the test, so that no rank leaves the others waiting.

#include <boost/test/unit_test.hpp>
#include <functional>
#include <string>

#include "comm/exchange.hpp"
#include "comm/repartition.hpp"
#include "core/random.hpp"
#include "core/rows.hpp"
#include "rowflock/rowflock.hpp"

/// Boost 1.74 compares numbers of two types in a way that Clang rejects.
#define CHECK_CLOSE(a, b, percent) \
  BOOST_CHECK_CLOSE(static_cast<double>(a), static_cast<double>(b), percent)

namespace rowflock::test {

/// This rank's rows. Shares are uneven, and from three ranks on, rank 1 has none.
Range share(Index n);

template <class T>
PointsView share(const Matrix<T>& all) {
  return slice(all, share(all.rows));
}

template <class T>
std::span<const T> share_of(const std::vector<T>& all) {
  return std::span(all).subspan(share(std::ssize(all)).begin, share(std::ssize(all)).size());
}

template <class T>
Buffer<T> gathered(const Buffer<T>& mine) {
  return Comm(MPI_COMM_WORLD).concatenate(mine);
}

template <class T>
Matrix<T> gathered(const Matrix<T>& mine) {
  return concatenate_rows(Comm(MPI_COMM_WORLD), mine);
}

Matrix<double> matrix(Index cols, std::initializer_list<double> values);

/// Unit Gaussians around k centres of the given spread; row i belongs to centre i mod k.
Matrix<double> blobs(Index n, Index dim, Label k, double spread, std::uint64_t seed = 0);

Matrix<float> to_floats(const Matrix<double>& values);

double plain_distance(std::span<const double> a, std::span<const double> b);

/// The nearest centre of each row by brute force, the lowest of equals.
Buffer<Label> plain_nearest(const Matrix<double>& points, const Matrix<double>& centers);

/// This rank's share of a whole W.
Graph share_of_graph(const Matrix<double>& w);
Matrix<double> gathered(const Graph& graph);
Matrix<double> undirected(Index n, const std::vector<Edge>& edges);

/// These add edges of weight 1 among the vertices from `first` on.
void add_path(std::vector<Edge>& edges, Index first, Index count);
void add_clique(std::vector<Edge>& edges, Index first, Index count);
void add_grid(std::vector<Edge>& edges, Index first, Index length, Index width);

/// This rank's share, for graphs too large for a whole W.
Graph graph_of(Index n, const std::vector<Edge>& edges);

/// Connected, with random weights.
Matrix<double> random_graph(Index n, double density, Random random);

double adjusted_rand(const Buffer<Label>& a, const Buffer<Label>& b);

/// Checks that `work` throws InputError with all of `parts` in its message.
void check_refused(const std::function<void()>& work, std::initializer_list<std::string> parts);

void on_each_instruction_set(const std::function<void()>& work);

/// The points that `text` holds as a file t.csv.
Input read_table(std::string_view text, const ReadOptions& options = {});

/// Of all ranks.
Buffer<double> values_of(const Input& input);
std::vector<std::string> ids_of(const RowIds& ids);

/// A temporary folder that all ranks share.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string path(const std::string& name) const { return folder_ + "/" + name; }
  /// Collective. Returns the path.
  std::string write(const std::string& name, std::string_view bytes) const;
  std::string read(const std::string& name) const;

 private:
  Comm comm_{MPI_COMM_WORLD};
  std::string folder_;
};

}  // namespace rowflock::test
