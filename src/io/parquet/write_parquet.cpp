// A Parquet file has one footer for all of its row groups, so the ranks send their rows to the
// first, one row group at a time.

#include <arrow/io/file.h>
#include <arrow/memory_pool.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include <charconv>

#include "comm/repartition.hpp"
#include "comm/strings.hpp"
#include "io/ids.hpp"
#include "io/parquet/file.hpp"
#include "storage/file.hpp"

namespace rowflock {
namespace {

namespace pq = ::parquet;
using pq::schema::GroupNode;
using pq::schema::NodePtr;
using pq::schema::PrimitiveNode;

constexpr Index group_values = Index{1} << 19;
constexpr Index values_per_id = 4;
constexpr auto optional = pq::Repetition::OPTIONAL;

NodePtr id_node(IdType type, bool are_texts) {
  using Logical = pq::LogicalType;
  using enum IdType;
  const auto node = [](const std::shared_ptr<const Logical>& logical, pq::Type::type physical,
                       int length = -1) {
    return PrimitiveNode::Make("id", optional, logical, physical, length);
  };
  const auto time = [&](bool utc, Logical::TimeUnit::unit unit) {
    return node(Logical::Timestamp(utc, unit), pq::Type::INT64);
  };
  switch (type) {
    case int8:
    case uint8:
      return node(Logical::Int(8, type == int8), pq::Type::INT32);
    case int16:
    case uint16:
      return node(Logical::Int(16, type == int16), pq::Type::INT32);
    case int32:
    case uint32:
      return node(Logical::Int(32, type == int32), pq::Type::INT32);
    case uint64:
      return node(Logical::Int(64, false), pq::Type::INT64);
    case float64:
      return node(Logical::None(), pq::Type::DOUBLE);
    case bytes:
      return node(Logical::None(), pq::Type::BYTE_ARRAY);
    case uuid:
      return node(Logical::UUID(), pq::Type::FIXED_LEN_BYTE_ARRAY, 16);
    case decimal:
      return node(Logical::Decimal(38, 0), pq::Type::FIXED_LEN_BYTE_ARRAY, 16);
    case date:
      return node(Logical::Date(), pq::Type::INT32);
    case milliseconds:
    case utc_milliseconds:
      return time(type == utc_milliseconds, Logical::TimeUnit::MILLIS);
    case microseconds:
    case utc_microseconds:
      return time(type == utc_microseconds, Logical::TimeUnit::MICROS);
    case nanoseconds:
    case utc_nanoseconds:
      return time(type == utc_nanoseconds, Logical::TimeUnit::NANOS);
    default:
      return are_texts ? node(Logical::String(), pq::Type::BYTE_ARRAY)
                       : node(Logical::None(), pq::Type::INT64);
  }
}

void add_nodes(const NamedArray& named, pq::schema::NodeVector& nodes) {
  constexpr std::array types{pq::Type::INT32, pq::Type::INT64, pq::Type::FLOAT, pq::Type::DOUBLE};
  const auto leaf = [&](const std::string& name) {
    return PrimitiveNode::Make(name, optional, types[named.array.data.index()]);
  };
  for (const std::string& name : named.columns) nodes.push_back(leaf(name));
  if (!named.columns.empty()) return;
  nodes.push_back(
      !named.array.cols
          ? leaf(named.name)
          : GroupNode::Make(named.name, optional,
                            {GroupNode::Make("list", pq::Repetition::REPEATED, {leaf("element")})},
                            pq::LogicalType::List()));
}

/// The writer of the column type whose values are a T.
template <class T, class Type, class... Others>
auto& writer_of(pq::ColumnWriter& column) {
  if constexpr (std::is_same_v<T, typename Type::c_type>) {
    return static_cast<pq::TypedColumnWriter<Type>&>(column);
  } else {
    return writer_of<T, Others...>(column);
  }
}

/// In lists of `width`, if the column has lists.
template <class T>
void write_values(pq::ColumnWriter& column, const Buffer<T>& values, Index width = 1) {
  const Buffer<std::int16_t> definitions(values.size(), column.descr()->max_definition_level());
  Buffer<std::int16_t> repetitions(values.size(), 1);
  for (std::size_t i = 0; i < values.size(); i += width) repetitions[i] = 0;
  writer_of<T, pq::Int32Type, pq::Int64Type, pq::FloatType, pq::DoubleType, pq::ByteArrayType,
            pq::FLBAType>(column)
      .WriteBatch(std::ssize(values), definitions.data(), repetitions.data(), values.data());
}

template <class T>
T parsed(std::string_view text, auto... base) {
  T value{};
  std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return value;
}

void write_ids(pq::ColumnWriter& column, const Buffer<Index>& ids, IdType /*type*/) {
  column.type() == pq::Type::INT64
      ? write_values(column, ids)
      : write_values(column, Buffer<std::int32_t>(ids.begin(), ids.end()));
}

/// Turns pairs of hexadecimal digits, between which there may be dashes, into their bytes.
void decode_hex(std::string& id) {
  std::erase(id, '-');
  for (std::size_t i = 0; i < id.size() / 2; ++i)
    id[i] = static_cast<char>(parsed<unsigned>(std::string_view(id).substr(2 * i, 2), 16));
  id.resize(id.size() / 2);
}

/// Turns a whole number into its bytes in two's complement, the highest first.
void encode_decimal(std::string& id) {
  io::parquet::Wide whole = 0;
  for (const char digit : id)
    whole = digit == '-' ? 0 : 10 * whole + (id[0] == '-' ? '0' - digit : digit - '0');
  id.resize(sizeof whole);
  for (std::size_t i = 0; i < id.size(); ++i)
    id[i] = static_cast<char>(whole >> 8 * (id.size() - 1 - i));
}

/// Undoes what the reader did to make text of them.
void write_ids(pq::ColumnWriter& column, Strings ids, IdType type) {
  const auto write_each = [&](auto convert) {
    Buffer<decltype(convert(ids[0]))> values;
    for (const std::string& id : ids) values.push_back(convert(id));
    write_values(column, values);
  };
  if (type == IdType::float64)
    return write_each([](const std::string& id) { return parsed<double>(id); });
  if (type == IdType::uint64)
    return write_each(
        [](const std::string& id) { return static_cast<std::int64_t>(parsed<std::uint64_t>(id)); });
  for (std::string& id : ids) {
    if (type == IdType::bytes || type == IdType::uuid) decode_hex(id);
    if (type == IdType::uuid) id.resize(16);
    if (type == IdType::decimal) encode_decimal(id);
  }
  if (type == IdType::uuid || type == IdType::decimal)
    return write_each([](const std::string& id) {
      return pq::FLBA(reinterpret_cast<const std::uint8_t*>(id.data()));
    });
  write_each([](const std::string& id) { return pq::ByteArray(id); });
}

class Table {
 public:
  Table(const Comm& comm, const std::string& path, const pq::schema::NodeVector& nodes)
      : comm_(comm), path_(path) {
    on_root([&] {
      const auto schema = std::static_pointer_cast<GroupNode>(
          GroupNode::Make("schema", pq::Repetition::REQUIRED, nodes));
      PARQUET_ASSIGN_OR_THROW(stream_, arrow::io::FileOutputStream::Open(path));
      writer_ = pq::ParquetFileWriter::Open(stream_, schema,
                                            pq::WriterProperties::Builder()
                                                .memory_pool(arrow::system_memory_pool())
                                                ->compression(pq::Compression::SNAPPY)
                                                ->build());
    });
  }

  /// `mine` are this rank's rows of the group.
  void write_group(Range mine, std::span<const NamedArray> arrays, const RowIds& ids,
                   IdType id_type) {
    std::vector<Index> counts(comm_.size(), 0);
    counts[0] = comm_.sum(mine.size());
    const Partition to_root(counts);
    pq::RowGroupWriter* group = nullptr;
    on_root([&] { group = writer_->AppendRowGroup(); });
    if (const auto* texts = std::get_if<Strings>(&ids)) {
      Strings all = repartition(
          comm_, Strings(texts->begin() + mine.begin, texts->begin() + mine.end), to_root);
      on_root([&] { write_ids(*group->NextColumn(), std::move(all), id_type); });
    } else if (const auto* numbers = std::get_if<Buffer<Index>>(&ids)) {
      const Buffer<Index> all = gathered(numbers->data(), mine, 1, to_root).values;
      on_root([&] { write_ids(*group->NextColumn(), all, id_type); });
    }
    for (const NamedArray& named : arrays) {
      const auto write = [&](const auto* values) {
        const auto all = gathered(values, mine, named.array.cols.value_or(1), to_root);
        on_root([&] {
          if (named.columns.empty())
            return write_values(*group->NextColumn(), all.values, all.cols);
          for (Index j = 0; j < all.cols; ++j)
            write_values(*group->NextColumn(), take_columns(all, {j, j + 1}).values);
        });
      };
      std::visit(write, named.array.data);
    }
  }

  void close() {
    on_root([&] {
      writer_->Close();
      PARQUET_THROW_NOT_OK(stream_->Close());
      File::open_for_writing(path_, false).sync();
    });
  }

 private:
  template <class T>
  Matrix<T> gathered(const T* values, Range mine, Index width, const Partition& to_root) const {
    return Matrix<T>::of(
        repartition(comm_, Buffer<T>(values + mine.begin * width, values + mine.end * width), width,
                    to_root),
        width);
  }

  void on_root(const std::function<void()>& work) const {
    comm_.agree([&] {
      try {
        if (comm_.is_root()) work();
      } catch (const pq::ParquetException& error) {
        throw SystemError(fmt::format("cannot write {}: {}", path_, error.what()));
      }
    });
  }

  const Comm& comm_;
  const std::string& path_;
  std::shared_ptr<arrow::io::FileOutputStream> stream_;
  std::unique_ptr<pq::ParquetFileWriter> writer_;
};

}  // namespace

void write_parquet(MPI_Comm caller, const std::string& path, std::span<const NamedArray> arrays,
                   const RowIds& ids, IdType id_type) {
  const Comm comm(caller);
  if (const auto* texts = std::get_if<Strings>(&ids);
      texts != nullptr && id_type == IdType::usual) {
    if (auto numbers = io::as_integers(comm, *texts))
      return write_parquet(caller, path, arrays, *std::move(numbers));
  }
  pq::schema::NodeVector nodes;
  Index longest_id = 0;
  if (const auto* texts = std::get_if<Strings>(&ids)) {
    for (const std::string& id : *texts) longest_id = std::max(longest_id, std::ssize(id));
  }
  Index width = values_per_id + comm.max(longest_id) / 2;
  if (ids.index() != 0) nodes.push_back(id_node(id_type, std::holds_alternative<Strings>(ids)));
  for (const NamedArray& named : arrays) {
    add_nodes(named, nodes);
    width += named.array.cols.value_or(1);
  }
  const Partition layout = comm.partition(arrays.empty() ? 0 : arrays[0].array.rows);
  const Range own = layout.of(comm.rank());
  const auto local = [&](Index row) { return std::clamp(row, own.begin, own.end) - own.begin; };
  Table table(comm, path, nodes);
  for_each_piece({0, layout.total()}, ceil_div(group_values, width), [&](Range rows) {
    table.write_group({local(rows.begin), local(rows.end)}, arrays, ids, id_type);
  });
  table.close();
}

}  // namespace rowflock
