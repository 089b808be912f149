#include "io/parquet/file.hpp"

#include <arrow/memory_pool.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/file_reader.h>
#include <parquet/statistics.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "io/arrays/array.hpp"
#include "io/id_names.hpp"
#include "storage/file.hpp"

namespace rowflock::io::parquet {
namespace {

namespace pq = ::parquet;
using Kind = Column::Kind;

/// Without it, the library reads all of a column in a row group at once.
constexpr Index stream_bytes = 256 << 10;

void describe_integers(const pq::LogicalType& logical, int physical_bits, Column& column) {
  const auto* integer = dynamic_cast<const pq::IntLogicalType*>(&logical);
  const int bits = integer != nullptr ? integer->bit_width() : physical_bits;
  const bool is_signed = integer == nullptr || integer->is_signed();
  constexpr std::array signed_types{IdType::int8, IdType::int16, IdType::int32, IdType::usual};
  constexpr std::array unsigned_types{IdType::uint8, IdType::uint16, IdType::uint32,
                                      IdType::uint64};
  column.kind = Kind::integer;
  column.element = element_for(is_signed ? 'i' : 'u', bits / 8);
  column.id_type = (is_signed ? signed_types : unsigned_types)
                       .at(std::countr_zero(static_cast<unsigned>(bits / 8)));
}

IdType time_type(const pq::TimestampLogicalType& time) {
  const bool utc = time.is_adjusted_to_utc();
  if (time.time_unit() == pq::LogicalType::TimeUnit::MILLIS)
    return utc ? IdType::utc_milliseconds : IdType::milliseconds;
  if (time.time_unit() == pq::LogicalType::TimeUnit::MICROS)
    return utc ? IdType::utc_microseconds : IdType::microseconds;
  return utc ? IdType::utc_nanoseconds : IdType::nanoseconds;
}

/// A list's values lie in one or two further nodes, which are no part of its name.
std::string name_of(const pq::ColumnDescriptor& stored) {
  const pq::schema::Node* node = stored.schema_node().get();
  for (const pq::schema::Node* above = node; above->parent() != nullptr; above = above->parent()) {
    if (above->is_repeated() || above->logical_type()->is_list() || above->logical_type()->is_map())
      node = above;
  }
  return node->path()->ToDotString();
}

/// Whether it has one value or one list of values in each row, and is not a part of a list's items.
bool is_flat(const pq::ColumnDescriptor& stored) {
  if (stored.max_repetition_level() == 0) return true;
  const pq::schema::Node& leaf = *stored.schema_node();
  const auto& parent = static_cast<const pq::schema::GroupNode&>(*leaf.parent());
  return stored.max_repetition_level() == 1 &&
         (leaf.is_repeated() || (parent.is_repeated() && parent.field_count() == 1));
}

Column describe(const pq::ColumnDescriptor& stored) {
  const pq::LogicalType& logical = *stored.logical_type();
  const pq::Type::type physical = stored.physical_type();
  Column column{.name = name_of(stored), .is_list = stored.max_repetition_level() > 0};
  if (!is_flat(stored)) return column;
  if (logical.is_null()) {
    column.kind = Kind::absent;
    column.element = Element::float32;
  } else if (logical.is_decimal()) {
    column.kind = Kind::real;
    column.divisor = std::pow(10.0, stored.type_scale());
    column.id_type = stored.type_scale() == 0 ? IdType::decimal : IdType::float64;
  } else if (physical == pq::Type::FLOAT || physical == pq::Type::DOUBLE || logical.is_float16()) {
    column.kind = Kind::real;
    column.element = logical.is_float16()          ? Element::float16
                     : physical == pq::Type::FLOAT ? Element::float32
                                                   : Element::float64;
    column.id_type = IdType::float64;
  } else if (physical == pq::Type::BOOLEAN) {
    column.kind = Kind::boolean;
    column.element = Element::uint8;
  } else if (const auto* time = dynamic_cast<const pq::TimestampLogicalType*>(&logical);
             time != nullptr || logical.is_date()) {
    column.kind = Kind::time;
    column.id_type = time != nullptr ? time_type(*time) : IdType::date;
  } else if (physical == pq::Type::INT32 || physical == pq::Type::INT64) {
    if (logical.is_none() || logical.is_int())
      describe_integers(logical, physical == pq::Type::INT32 ? 32 : 64, column);
  } else if (physical != pq::Type::INT96) {
    column.kind = Kind::text;
    column.id_type = logical.is_UUID()   ? IdType::uuid
                     : logical.is_none() ? IdType::bytes
                                         : IdType::text;
  }
  return column;
}

}  // namespace

File::File(const std::string& path) : path_(path) {
  const rowflock::File plain = rowflock::File::open(path);
  if (const std::string head = plain.read_text(0, 512); !head.starts_with("PAR")) {
    if (!head.empty()) refuse_unless_text(path, head);
    refuse("{} is {}, not a Parquet file", path, head.empty() ? "empty" : "text");
  }
  try {
    pq::ReaderProperties properties(arrow::system_memory_pool());
    properties.enable_buffered_stream();
    properties.set_buffer_size(stream_bytes);
    properties.set_page_checksum_verification(true);
    reader_ = pq::ParquetFileReader::OpenFile(path, false, properties);
    const pq::FileMetaData& facts = *reader_->metadata();
    for (int j = 0; j < facts.num_columns(); ++j)
      columns_.push_back(describe(*facts.schema()->Column(j)));
    std::vector<Index> counts;
    for (int g = 0; g < facts.num_row_groups(); ++g) {
      const auto group = facts.RowGroup(g);
      counts.push_back(group->num_rows());
      if (counts.back() < 0 || counts.back() > Index{1} << 40)
        throw pq::ParquetException("a row group has an impossible size");
      for (int j = 0; j < facts.num_columns(); ++j) {
        if (columns_[j].kind == Kind::real || size_of(columns_[j].element) > 2) continue;
        const auto statistics = group->ColumnChunk(j)->statistics();
        columns_[j].may_have_nulls |=
            !statistics || !statistics->HasNullCount() || statistics->null_count() > 0;
      }
    }
    groups_.emplace(counts);
    find_index();
  } catch (const std::exception&) {
    refuse_as_damaged();
  }
}

File::~File() = default;

void File::find_index() {
  const auto notes = reader_->metadata()->key_value_metadata();
  const auto pandas =
      nlohmann::json::parse(notes ? notes->Get("pandas").ValueOr("") : "", nullptr, false);
  if (!pandas.contains("index_columns")) return;
  for (const nlohmann::json& index : pandas["index_columns"]) {
    if (index.is_object())
      index_range = {index.value("start", Index{0}), index.value("step", Index{1})};
    if (!index.is_string()) continue;
    const auto found = std::ranges::find(columns_, index.get<std::string>(), &Column::name);
    if (found != columns_.end()) index_columns.push_back(found - columns_.begin());
  }
  // Other tools pass this note on with only some of the rows.
  if (!index_range) return;
  const auto [start, step] = *index_range;
  const Index stop = pandas["index_columns"][0].value("stop", Index{0});
  if (step == 0 || std::ceil(ratio(stop - start, step)) != static_cast<double>(rows()))
    index_range.reset();
}

std::vector<std::string> File::names() const {
  std::vector<std::string> all(columns_.size());
  std::ranges::transform(columns_, all.begin(), &Column::name);
  return all;
}

double File::bytes_of(Index column) const {
  double bytes = 0;
  for (int g = 0; g < reader_->metadata()->num_row_groups(); ++g)
    bytes += static_cast<double>(reader_->metadata()
                                     ->RowGroup(g)
                                     ->ColumnChunk(static_cast<int>(column))
                                     ->total_uncompressed_size());
  return bytes;
}

void File::refuse_as_damaged() const {
  try {
    throw;
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    const std::string_view cause = error.what();
    refuse("{} is damaged or cut short: {}", path_, cause.substr(0, cause.find('\n')));
  }
}

std::optional<Index> File::id_column() const {
  const std::vector<std::string> all = names();
  std::optional<Index> id = find_id_column(all);
  if (index_columns.size() == 1 && !(id && is_one_of(all[*id], {"id"}))) id = index_columns[0];
  const bool fits = id && !columns_[*id].is_list && columns_[*id].kind != Column::Kind::other;
  return fits ? id : std::nullopt;
}

}  // namespace rowflock::io::parquet
