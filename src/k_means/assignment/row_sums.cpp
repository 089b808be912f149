#include "k_means/assignment/row_sums.hpp"

#include <cmath>
#include <ranges>

#include "comm/sums.hpp"
#include "core/counting_sort.hpp"

namespace rowflock::k_means {
namespace {

/// The sums that are sent at once stay in cache.
constexpr Index piece_values = Index{1} << 16;
constexpr Index ends_at_once = 4096;

DynamicRange digits_kept(DynamicRange range, double finest) {
  if (range.largest == 0) return {1, 1};
  return {range.largest, std::clamp(finest, range.finest, range.largest)};
}

}  // namespace

RowSums::RowSums(const Dataset& data, DynamicRange shares, double finest)
    : data_(data),
      dim_(data.rows().dim()),
      unit_(std::ldexp(1.0, std::ilogb(digits_kept(data.rows().dynamic_range(), 0).largest))),
      format_(digits_kept(data.rows().dynamic_range(), finest) * data.weight_range() * shares,
              data.total_rows()) {}

void RowSums::apply(std::span<const Move> moves, std::span<const double> shares,
                    Matrix<double>& sums) const {
  weights_.assign(shares.begin(), shares.end());
  if (data_.is_weighted()) {
    weights_.resize(moves.size(), 1);
    for (std::size_t i = 0; i < moves.size(); ++i) weights_[i] *= data_.weight(moves[i].row);
  }
  data_.rows().accumulate(weights_.empty() ? nullptr : weights_.data(), unit_, moves, format_,
                          sums);
}

std::vector<Label> RowSums::touched(std::span<const Move> moves, Index k) const {
  constexpr Label bits = 64;
  std::vector<std::uint64_t> marks(ceil_div(k, bits), 0);
  for (const Move& move : moves) {
    for (const Label c : {move.from, move.to}) {
      if (c >= 0) marks[c / bits] |= std::uint64_t{1} << (c % bits);
    }
  }
  data_.comm().allreduce(marks, MPI_BOR);
  std::vector<Label> clusters;
  for (Label c = 0; c < k; ++c) {
    if ((marks[c / bits] >> (c % bits) & 1U) != 0) clusters.push_back(c);
  }
  return clusters;
}

void RowSums::allreduce(std::span<const Move> moves, std::span<const double> shares,
                        std::span<const Label> clusters, Index k, const Visit& visit) const {
  if (clusters.empty()) return;
  if (std::ssize(clusters) == k && k * width() <= piece_values) {
    Matrix<double> sums(k, width(), 0.0);
    apply(moves, shares, sums);
    data_.comm().allreduce(sums.values);
    return visit(clusters, sums);
  }
  const Index at_once = std::min(ceil_div(piece_values, width()), std::ssize(clusters));
  const Index n_pieces = ceil_div(std::ssize(clusters), at_once);
  // Each move has two ends, which may lie in different pieces, or in none.
  std::vector<Label> places(k + 1, static_cast<Label>(n_pieces * at_once));
  for (Label place = 0; place < std::ssize(clusters); ++place) places[clusters[place]] = place;
  const auto place_of = [&](Index end) {
    const Label c = end % 2 == 0 ? moves[end / 2].to : moves[end / 2].from;
    return c >= 0 ? places[c] : places.back();
  };
  const Index n_ends =
      narrow<std::uint32_t>(2 * std::ssize(moves), "twice the rows that one rank moves");
  Buffer<std::uint32_t> ends(
      std::ranges::count_if(std::views::iota(Index{0}, n_ends),
                            [&](Index end) { return place_of(end) != places.back(); }));
  const Buffer<Index> starts = counting_sort(
      n_ends, n_pieces + 1, [&](Index end) { return place_of(end) / at_once; },
      [&](Index end, Index position) {
        if (place_of(end) != places.back()) ends[position] = static_cast<std::uint32_t>(end);
      });

  std::vector<Move> arrivals;
  std::vector<double> signed_shares;
  Matrix<double> sums(at_once, width());
  for (Index piece = 0; piece < n_pieces; ++piece) {
    const auto some = clusters.subspan(piece * at_once,
                                       std::min(at_once, std::ssize(clusters) - piece * at_once));
    sums.values.assign(some.size() * width(), 0.0);
    for_each_piece({starts[piece], starts[piece + 1]}, ends_at_once, [&](Range range) {
      arrivals.clear();
      signed_shares.clear();
      for (const Index end : std::span(ends).subspan(range.begin, range.size())) {
        arrivals.push_back(
            {moves[end / 2].row, -1, static_cast<Label>(place_of(end) - piece * at_once)});
        signed_shares.push_back((end % 2 == 0 ? 1 : -1) * (shares.empty() ? 1 : shares[end / 2]));
      }
      apply(arrivals, signed_shares, sums);
    });
    data_.comm().allreduce(sums.values);
    visit(some, sums);
  }
}

void RowSums::update_centers(std::span<const Move> moves, std::span<const double> shares,
                             std::span<const Label> clusters, Centers& centers,
                             const Change& change) const {
  const Sharers sharers(data_.comm(), centers);
  sharers.rewrite(centers, [&](Centers& next) {
    update_centers(sharers, moves, shares, clusters, next, change);
  });
}

void RowSums::update_centers(const Sharers& sharers, std::span<const Move> moves,
                             std::span<const double> shares, std::span<const Label> clusters,
                             Centers& centers, const Change& change) const {
  std::vector<double> mean(dim_);
  sharers.sync();
  allreduce(moves, shares, clusters, centers.rows,
            [&](std::span<const Label> some, const Matrix<double>& sums) {
              sharers.deal(some, [&](Index i) {
                find_mean(sums.row(i), mean);
                change(some[i], mass(sums.row(i)), mean, centers.row(some[i]));
              });
            });
  sharers.sync();
}

void RowSums::find_mean(std::span<const double> sum, std::span<double> mean) const {
  std::ranges::fill(mean, 0.0);
  add_columns(sum, mean);
  const double total = mass(sum);
  if (total == 0) return;
  for (double& value : mean) value /= total;
}

std::vector<double> RowSums::masses(std::span<const Label> labels, Index k) const {
  std::vector<double> all = sum_by_label(
      data_.comm(), format_, [&](Index row) { return unit_ * data_.weight(row); }, labels, k);
  for (double& mass : all) mass /= unit_;
  return all;
}

void RowSums::add_columns(std::span<const double> sum, std::span<double> to) const {
  for (int limb = 0; limb < format_.limbs(); ++limb) {
    const double* column = &sum[limb * kernels::limb_stride(dim_)];
    for (double& value : to) value += *column++;
  }
}

}  // namespace rowflock::k_means
