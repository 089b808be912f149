#pragma once

#include <list>

#include "cli/gaps.hpp"
#include "cli/summary.hpp"
#include "report/explanation.hpp"

namespace rowflock::cli {

/// A summary and result files, in a run folder.
class Run : public Summary {
 public:
  Run(const Invocation& invocation, const OutputOptions& options, bool resume = false);

  RunFolder& folder() { return folder_; }
  /// Of the input that was last adopted.
  const RowIds& ids() const { return ids_; }

  /// Takes note of the input, whose IDs, format and row order the results follow.
  void adopt(const std::string& name, Input& input);

  /// One row for each row that was used, which must last until finish(), or a bounded array that
  /// every rank holds whole. In CSV, columns without `names` are called `prefix`0, `prefix`1, …
  void write_rows(const std::string& name, const ArrayView& array, const std::string& prefix);
  void write_shared(const std::string& name, ArrayView array, const std::string& prefix,
                    const std::vector<std::string>& names = {});
  void write_labels(const Buffer<Label>& labels, const std::vector<Index>& sizes);
  /// For predict, and always as .npy.
  void write_internal(const std::string& name, const ArrayView& array);

  /// The ID or number of one of this rank's rows. write_labels() may let go of the IDs.
  std::string name_of_row(Index kept_row) const;

  /// Says how often the input has been read. Collective.
  void count_passes(const Input& input);

  /// Completes the run folder, and prints the summary.
  void finish();

  /// What the report shows besides the summary; see cli/report.hpp.
  Scatter scatter;
  report::Explanation explanation;

 protected:
  /// Of the IDs and the dropped rows, which shape the results too. Collective.
  std::string rows_fingerprint() const;

 private:
  void write(const std::string& name, const ArrayView& array, const std::string& prefix,
             std::vector<std::string> names, const RowIds& ids);

  void write_tables();

  RunFolder folder_;
  std::optional<Format> format_;
  RowIds ids_;
  IdType id_type_ = IdType::usual;
  /// In Parquet, all results with a row for each of the input's go into one file, at the end.
  std::vector<NamedArray> table_;
  std::list<WithGaps> table_rows_;
  std::vector<std::string> input_lists_;
  Buffer<Index> dropped_;
  Index first_row_ = 0;
};

/// `prefix`0, `prefix`1, …
std::vector<std::string> numbered(const std::string& prefix, Index count);

std::string extension_of(Format format);

/// In HDF5 the dataset is called `name`; in CSV the columns are called `columns`. Returns what
/// write_csv() does, or 0. Collective.
Index write_array(const std::string& path, Format format, const std::string& name,
                  const ArrayView& array, std::span<const std::string> columns,
                  const RowIds& ids = {});

}  // namespace rowflock::cli
