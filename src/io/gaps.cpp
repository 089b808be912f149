// What becomes of the NaN that a reader leaves for each gap.

#include <cmath>

#include "core/dropped_rows.hpp"
#include "core/rows.hpp"
#include "core/text.hpp"
#include "io/editing.hpp"

namespace rowflock::io {
namespace {

/// In the file, among all of its columns.
Index position_of(const Input& input, Index column) {
  return input.choice.features.empty() ? column : input.choice.features[column];
}

/// For each column, the rows that lack it.
std::vector<Index> count_gaps(const Comm& comm, const Input& input) {
  std::vector<Index> gaps(input.rows().dim(), 0);
  comm.agree([&] {
    for_each_values(input.rows(), [&](Index /*row*/, auto values, auto column_of) {
      for (Index j = 0; j < std::ssize(values); ++j)
        gaps[column_of(j)] += std::isnan(values[j]) ? 1 : 0;
    });
  });
  comm.allreduce(gaps);
  return gaps;
}

/// Returns whether any gaps are left.
bool leave_out_mask(const Source& source, Input& input) {
  const Comm& comm = source.comm;
  const std::vector<Index> gaps = count_gaps(comm, input);
  const Index rows = comm.sum(input.rows().rows());
  if (std::ranges::min(gaps) == rows)
    refuse("{} holds nothing but fill values or NaN", source.path);
  if (std::ranges::max(gaps) == 0) return false;
  Index absent = 0;
  if (source.options.transpose) {
    comm.agree([&] { drop_absent_rows(input); });
    absent = comm.sum(std::ssize(input.dropped));
    if (absent > 0)
      input.notes.push_back(counted(absent, "cell") +
                            " left out as masked, being missing throughout");
  }
  // New points must have the columns that the run had.
  const bool follows = source.options.like && source.options.columns.empty();
  std::vector<Index> kept;
  for (Index j = 0; j < std::ssize(gaps); ++j)
    (gaps[j] < rows || follows ? kept : input.masked).push_back(j);
  const bool has_gaps = std::ranges::any_of(kept, [&](Index j) { return gaps[j] > absent; });
  if (input.masked.empty()) return has_gaps;
  comm.agree([&] { keep_columns(input, kept); });
  input.notes.push_back(counted(std::ssize(input.masked), "column") +
                        " left out as masked, being missing in every row");
  std::vector<std::string> names;
  for (Index& j : kept) {
    if (!input.choice.names.empty()) names.push_back(input.choice.names[j]);
    j = position_of(input, j);
  }
  input.choice.features = std::move(kept);
  input.choice.names = std::move(names);
  return has_gaps;
}

void refuse_first_gap(const Source& source, const Input& input) {
  const Index first = source.comm.sum_before(input.rows().rows() + std::ssize(input.dropped));
  source.comm.agree([&] {
    for_each_values(input.rows(), [&](Index row, auto values, auto column_of) {
      const auto gap = std::ranges::find_if(values, [](double value) { return std::isnan(value); });
      if (gap == values.end()) return;

      refuse(
          "{}: row {}, column {} (counting from 0) holds a fill value or NaN; `missing = drop` "
          "leaves "
          "such rows out, and `missing = mean` fills the gaps",
          source.path, first + with_dropped(row, input.dropped),
          position_of(input, column_of(gap - values.begin())));
    });
  });
}

void drop_incomplete(const Source& source, Input& input) {
  const Index before = input.rows().rows();
  source.comm.agree([&] { drop_incomplete_rows(input); });
  const Index dropped = source.comm.sum(before - input.rows().rows());
  if (source.comm.sum(input.rows().rows()) == 0) refuse("{} has no complete row", source.path);
  if (dropped > 0) input.notes.push_back(counted(dropped, "incomplete row") + " left out");
}

void fill_with_means(const Source& source, Input& input) {
  const Comm& comm = source.comm;
  const Index dim = input.rows().dim();
  input.means =
      source.options.means.empty() ? column_means(comm.raw(), input.rows()) : source.options.means;
  if (std::ssize(input.means) != dim)
    refuse("{} has {} columns, and the run had {}", source.path, dim, input.means.size());
  for (Index j = 0; j < dim; ++j) {
    if (!std::isnan(input.means[j])) continue;
    refuse("{}: column {} has no value to take a mean of; leave it out with `columns`", source.path,
           input.choice.names.empty() ? std::to_string(position_of(input, j) + 1)
                                      : excerpt(input.choice.names[j]));
  }
  const Index gaps = std::ranges::fold_left(count_gaps(comm, input), Index{0}, std::plus());
  if (gaps == 0) return;
  comm.agree([&] { fill_gaps(input, input.means); });
  input.notes.push_back(counted(gaps, "gap") + " filled with the means of the columns");
}

}  // namespace

void handle_gaps(const Source& source, Input& input) {
  const Missing missing = source.options.missing;
  if (!input.may_be_masked && missing == Missing::refuse) return;
  const bool has_gaps = !input.may_be_masked || leave_out_mask(source, input);
  if (missing == Missing::mean) fill_with_means(source, input);
  if (has_gaps && missing == Missing::drop) drop_incomplete(source, input);
  if (has_gaps && missing == Missing::refuse) refuse_first_gap(source, input);
  source.watch.lap("convert");
}

}  // namespace rowflock::io
