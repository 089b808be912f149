#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/partition.hpp"
#include "rowflock/io.hpp"

// What a Parquet file holds. Each rank opens it by itself, and nothing here is collective.

namespace parquet {
class ParquetFileReader;
}

namespace rowflock::io::parquet {

/// Holds a decimal of 38 digits.
__extension__ using Wide = __int128;

/// A column of plain values, or of lists of them.
struct Column {
  enum class Kind { real, integer, boolean, time, text, absent, other };

  /// With dots, if it lies in a struct.
  std::string name;
  Kind kind = Kind::other;
  bool is_list = false;
  /// What holds its numbers exactly, or else float64.
  Element element = Element::float64;
  IdType id_type = IdType::usual;
  /// A decimal is stored as an integer, times this.
  double divisor = 1;
  /// Of narrow integers, which have no NaN: false if the file's statistics rule nulls out.
  bool may_have_nulls = false;

  bool has_numbers() const { return kind == Kind::real || kind == Kind::integer; }
};

class File {
 public:
  /// Throws InputError.
  explicit File(const std::string& path);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  const std::string& path() const { return path_; }
  const std::vector<Column>& columns() const { return columns_; }
  std::vector<std::string> names() const;
  /// The one that holds the IDs by its name, or as the index that pandas stored.
  std::optional<Index> id_column() const;
  /// The rows of each row group.
  const Partition& groups() const { return *groups_; }
  Index rows() const { return groups_->total(); }
  /// About what a column takes unpacked.
  double bytes_of(Index column) const;

  /// The index that pandas has stored: in columns, or as a start and a step.
  std::vector<Index> index_columns;
  std::optional<std::array<Index, 2>> index_range;

  ::parquet::ParquetFileReader& reader() const { return *reader_; }

  /// Throws the library's exception, which is being handled, as InputError.
  [[noreturn]] void refuse_as_damaged() const;

 private:
  void find_index();

  std::string path_;
  std::unique_ptr<::parquet::ParquetFileReader> reader_;
  std::vector<Column> columns_;
  std::optional<Partition> groups_;
};

}  // namespace rowflock::io::parquet
