#include "cli/run.hpp"

#include <fmt/format.h>
#include <cmath>
#include <set>

#include "core/dropped_rows.hpp"
#include "core/rows.hpp"
#include "report/page.hpp"
#include "report/saved_run.hpp"
#include "report/summary_keys.hpp"
#include "storage/checksum.hpp"
#include "storage/shared_write.hpp"

namespace rowflock::cli {

std::vector<std::string> numbered(const std::string& prefix, Index count) {
  std::vector<std::string> names(count);
  for (Index j = 0; j < count; ++j) names[j] = prefix + std::to_string(j);
  return names;
}

std::string extension_of(Format format) {
  return result_extensions[std::to_underlying(format)];
}

Index write_array(const std::string& path, Format format, const std::string& name,
                  const ArrayView& array, std::span<const std::string> columns, const RowIds& ids) {
  if (format == Format::csv) return write_csv(MPI_COMM_WORLD, path, array, columns, ids);
  if (format == Format::parquet) {
    write_parquet(
        MPI_COMM_WORLD, path,
        std::array{NamedArray{name == "labels" ? "label" : name,
                              array,
                              {columns.begin(), array.cols ? columns.end() : columns.begin()}}},
        ids);
    return 0;
  }
  format == Format::npy ? write_npy(MPI_COMM_WORLD, path, array)
                        : write_hdf5(MPI_COMM_WORLD, path, name, array);
  return 0;
}

Run::Run(const Invocation& invocation, const OutputOptions& options, bool resume)
    : Summary(invocation, options),
      folder_(MPI_COMM_WORLD, options.path, options.overwrite, resume),
      format_(options.format) {
  watch().lap("write");
}

void Run::adopt(const std::string& name, Input& input) {
  if (!format_) format_ = input.format;
  ids_ = std::move(input.ids);
  id_type_ = input.id_type;
  input_lists_ = input.choice.lists;
  dropped_ = input.dropped;
  if (!input.means.empty()) (*this)[key::means] = input.means;
  for (const std::string& text : input.notes) note(fmt::format("{}: {}", name, text));
  if (!input.columns.empty()) (*this)[key::columns] = input.columns;
  if (const ColumnChoice& choice = input.choice; !choice.features.empty() ||
                                                 !choice.lists.empty() || !choice.grid.empty() ||
                                                 !choice.id_name.empty()) {
    (*this)[key::chosen] = summary_of(choice);
  }
  if (std::holds_alternative<Graph>(input.data)) {
    (*this)[key::n] = comm().sum(input.graph().rows());
    show("input", name);
    return;
  }
  const DataView points = input.rows();
  const Index dropped = comm().sum(std::ssize(dropped_));
  const Index n = comm().sum(points.rows()) + dropped;
  (*this)[key::n] = n;
  (*this)[key::d] = points.dim();
  first_row_ = comm().sum_before(points.rows() + std::ssize(dropped_));
  if (dropped > 0) (*this)[key::dropped] = dropped;
  show("input", fmt::format("{}, {} × {}", name, n, points.dim()));
}

std::string Run::rows_fingerprint() const {
  std::string names;
  std::span<const std::byte> ids;
  if (const auto* numbers = std::get_if<Buffer<Index>>(&ids_)) ids = as_bytes(std::span(*numbers));
  if (const auto* texts = std::get_if<std::vector<std::string>>(&ids_)) {
    for (const std::string& text : *texts) names.append(text).push_back('\n');
    ids = as_bytes(std::span(names));
  }
  Buffer<Index> dropped = dropped_;
  for (Index& row : dropped) row += first_row_;
  const std::uint32_t of_ids = checksum(comm(), ids);
  return fmt::format("{:08x}{:08x}", of_ids, checksum(comm(), as_bytes(std::span(dropped))));
}

void Run::write(const std::string& name, const ArrayView& array, const std::string& prefix,
                std::vector<std::string> names, const RowIds& ids) {
  comm().report({"writing"});
  if (format_ == Format::csv && names.empty())
    names = array.cols ? numbered(prefix, *array.cols) : std::vector{prefix};
  const std::string file = name + extension_of(*format_);
  if (const Index guarded = write_array(folder_.add(file), *format_, name, array, names, ids);
      guarded > 0) {
    note(
        fmt::format("{} of the {} in {} got a leading ', so that no spreadsheet runs them as "
                    "formulas; rowflock's readers take it off again",
                    guarded, ids.index() != 0 ? "IDs" : "names", file));
  }
}

void Run::write_rows(const std::string& name, const ArrayView& array, const std::string& prefix) {
  if (format_ != Format::parquet)
    return write(name, WithGaps(array, dropped_).view(), prefix, {}, {});
  table_.push_back({name, table_rows_.emplace_back(array, dropped_).view()});
}

void Run::write_shared(const std::string& name, ArrayView array, const std::string& prefix,
                       const std::vector<std::string>& names) {
  if (!comm().is_root()) array.rows = 0;
  if (format_ != Format::parquet) return write(name, array, prefix, names, {});
  write_parquet(MPI_COMM_WORLD, folder_.add(name + ".parquet"),
                std::array{NamedArray{input_lists_.size() == 1 ? input_lists_[0] : "center", array,
                                      std::set(names.begin(), names.end()).size() == names.size()
                                          ? names
                                          : std::vector<std::string>()}});
}

void Run::write_labels(const Buffer<Label>& labels, const std::vector<Index>& sizes) {
  format_ == Format::parquet
      ? write_rows("label", labels, "")
      : write("labels", WithGaps(labels, dropped_).view(), "label", {}, ids_);
  if (format_ == Format::csv) ids_ = {};
  (*this)[key::k] = sizes.size();
  (*this)[key::sizes] = sizes;
  show("sizes", first_few(sizes));
}

void Run::write_internal(const std::string& name, const ArrayView& array) {
  write_npy(MPI_COMM_WORLD, folder_.add(name + ".npy"), array);
}

std::string Run::name_of_row(Index kept_row) const {
  const Index row = with_dropped(kept_row, dropped_);
  if (const auto* texts = std::get_if<std::vector<std::string>>(&ids_)) return (*texts)[row];
  const auto* numbers = std::get_if<Buffer<Index>>(&ids_);
  return std::to_string(numbers != nullptr ? (*numbers)[row] : first_row_ + row);
}

void Run::count_passes(const Input& input) {
  const RowSource* const source = input.rows().source();
  const bool is_streamed = comm().any(source != nullptr && source->is_streamed());
  const double passes = ratio(comm().sum(source != nullptr ? source->rows_streamed() : 0),
                              (*this)[key::n].get<Index>());
  (*this)["streamed"] = is_streamed;
  (*this)["passes"] = std::max<Index>(1, std::llround(passes));
  if (is_streamed && (*this)["passes"] > 1)
    show("streamed", fmt::format("as much as {:.1f} passes over the rows", passes));
}

void Run::write_tables() {
  if (table_.empty()) return;
  comm().report({"writing"});
  const bool has_labels = table_[0].name == "label";
  for_each_piece({0, std::ssize(table_)}, has_labels ? std::ssize(table_) : 1, [&](Range some) {
    write_parquet(MPI_COMM_WORLD,
                  folder_.add((has_labels ? "labels" : table_[some.begin].name) + ".parquet"),
                  std::span(table_).subspan(some.begin, some.size()), ids_, id_type_);
  });
  ids_ = {};
}

void Run::finish() {
  write_tables();
  if (!folder_.names().empty() && !std::holds_alternative<std::monostate>(ids_)) {
    format_ == Format::h5 ? write_hdf5(MPI_COMM_WORLD, folder_.add("ids.h5"), "ids", ids_)
                          : write_npy(MPI_COMM_WORLD, folder_.add("ids.npy"), ids_);
  }
  const std::string so_far = conclude();
  const std::string page = comm().is_root() ? report::page(so_far, scatter, explanation) : "";
  watch().lap("report");
  write_in_rank_order(comm(), folder_.add("report.html"), page, {});
  (*this)[key::files] = folder_.names();
  folder_.finish(conclude());
  show("results", folder_.path().string());
  print();
}

}  // namespace rowflock::cli
