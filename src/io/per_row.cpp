// Files with one value for each row of another input: weights and labels.

#include <cmath>
#include <functional>

#include "comm/exchange.hpp"
#include "core/rows.hpp"
#include "io/readers.hpp"
#include "io/text/fields.hpp"

namespace rowflock {
namespace {

template <class T>
Buffer<T> match_rows(const Comm& comm, const std::string& path, Buffer<T> values, Index n_rows) {
  const Partition layout = comm.partition(n_rows);
  if (const Index found = comm.sum(std::ssize(values)); found != layout.total()) {
    refuse("{} has {} rows, and {} are needed", path, found, layout.total());
  }
  return repartition(comm, std::move(values), 1, layout);
}

Buffer<double> read_numbers(const Comm& comm, const std::string& path) {
  Matrix<double> column = to_doubles(read_points(comm.raw(), path).points());
  if (column.cols != 1) refuse("{} must have one column of numbers, and has {}", path, column.cols);
  return std::move(column.values);
}

/// Names are told apart by a hash, far from any integer that a file would use as a label.
Index label_of(std::string_view field) {
  const auto hash = static_cast<Index>(std::hash<std::string_view>()(field) >> 2U);
  return io::to_integer(field).value_or(hash | Index{1} << 62);
}

std::string_view last_field(std::string_view line) {
  std::vector<std::string_view> fields;
  const std::size_t separator = line.find_first_of(",;\t");
  if (!io::split_fields(line, separator == std::string_view::npos ? ' ' : line[separator],
                        fields)) {
    io::reject("a quote is not closed");
  }
  // Without a delimiter, a name may hold spaces.
  if (separator == std::string_view::npos && !io::to_number(fields.back()) && fields.size() > 1) {
    return io::trim(line);
  }
  if (fields.back().empty()) io::reject("the label is missing");
  return fields.back();
}

}  // namespace

Buffer<double> read_weights(MPI_Comm caller, const std::string& path, Index n_rows) {
  const Comm comm(caller);
  return match_rows(comm, path, read_numbers(comm, path), n_rows);
}

Buffer<Index> read_labels(MPI_Comm caller, const std::string& path, std::optional<Index> n_rows) {
  const Comm comm(caller);
  Buffer<Index> labels;
  if (io::FileKind(path).is_array()) {
    const Buffer<double> numbers = read_numbers(comm, path);
    comm.agree([&] {
      for (const double number : numbers) {
        if (number != std::floor(number) || std::abs(number) > 0x1p53)
          refuse("{}: {} is not a label", path, number);
        labels.push_back(static_cast<Index>(number));
      }
    });
    return n_rows ? match_rows(comm, path, std::move(labels), *n_rows) : labels;
  }

  io::TextFile file(comm, path);
  file.trim_end(" \t,;");
  const auto says_nothing = [](std::string_view line) {
    return io::trim(line).empty() || line.starts_with("# ");
  };
  std::vector<std::string> first_fields;
  file.read_head([&](std::string_view line, io::Position /*start*/) {
    if (!says_nothing(line)) first_fields.emplace_back(last_field(line));
    return first_fields.size() < 2;
  });
  file.scan(file.start(), [&](std::string_view line) {
    if (!says_nothing(line)) labels.push_back(label_of(last_field(line)));
  });
  // A header shows as a word above numbers, or as one line too many.
  const bool starts_with_word = !first_fields.empty() && !io::to_number(first_fields[0]);
  const Index lines = comm.sum(std::ssize(labels));
  const bool has_header = starts_with_word && (io::to_number(first_fields.back()) ||
                                               (n_rows && lines == comm.sum(*n_rows) + 1));
  if (comm.sum_before(std::ssize(labels)) == 0 && has_header && !labels.empty())
    labels.erase(labels.begin());
  return n_rows ? match_rows(comm, path, std::move(labels), *n_rows) : labels;
}

}  // namespace rowflock
