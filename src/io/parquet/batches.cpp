#include "io/parquet/batches.hpp"

#include <arrow/memory_pool.h>
#include <fmt/ranges.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <cstring>

namespace rowflock::io::parquet {
namespace {

namespace pq = ::parquet;

/// A batch stays in cache.
constexpr Index batch_levels = 4096;

template <class Type>
class TypedBatches final : public Batches {
 public:
  using Value = Type::c_type;
  static constexpr bool has_bytes = std::is_class_v<Value>;

  TypedBatches(const Column& column, const pq::ColumnDescriptor& stored,
               std::unique_ptr<pq::PageReader> pages)
      : column_(column), length_(stored.type_length()) {
    pages->set_data_page_filter([this, skips = true](const pq::DataPageStats& page) mutable {
      skips = skips && page.num_values <= to_skip;
      to_skip -= skips ? page.num_values : 0;
      return skips;
    });
    reader_ = std::static_pointer_cast<pq::TypedColumnReader<Type>>(
        pq::ColumnReader::Make(&stored, std::move(pages), arrow::system_memory_pool()));
    definitions.assign(batch_levels, 0);
    repetitions.assign(batch_levels, 0);
    defined = stored.max_definition_level();
    in_list = static_cast<std::int16_t>(defined - (stored.schema_node()->is_optional() ? 1 : 0));
  }

  bool next() override {
    n_values = 0;
    n_levels = reader_->ReadBatch(batch_levels, definitions.data(), repetitions.data(),
                                  values_.data(), &n_values);
    return n_levels > 0;
  }

  void put(Range values, Element element, std::byte* out, Index step) const override {
    const auto each = [&](auto convert) {
      using Out = decltype(convert(Value()));
      const auto loop = [&](auto gap) {
        const Value* const from = values_.data() + values.begin;
        for (Index i = 0, count = values.size(); i < count; ++i) {
          const Out converted = convert(from[i]);
          std::memcpy(out + i * gap, &converted, sizeof converted);
        }
      };
      step == sizeof(Out) ? loop(std::integral_constant<Index, sizeof(Out)>()) : loop(step);
    };
    if (element == Element::float64) return each([&](Value value) { return number(value); });
    if constexpr (has_bytes) {
      element == Element::float32
          ? each([](Value value) { return static_cast<float>(half_in(value)); })
          : each([](Value value) { return half_in(value); });
    } else if (element == Element::float32) {
      each([](Value value) { return static_cast<float>(value); });
    } else if (size_of(element) == 2) {
      each([](Value value) { return static_cast<std::uint16_t>(value); });
    } else {
      each([](Value value) { return static_cast<std::uint8_t>(value); });
    }
  }

  Index integer(Index value) const override {
    if constexpr (std::is_integral_v<Value>) {
      return column_.id_type == IdType::uint32 ? Index{static_cast<std::uint32_t>(values_[value])}
                                               : Index{values_[value]};
    } else {
      return static_cast<Index>(number(values_[value]));
    }
  }

  std::string text(Index value) const override {
    if (column_.id_type == IdType::decimal) return fmt::format("{}", unscaled(values_[value]));
    if (column_.kind == Column::Kind::real) return fmt::format("{}", number(values_[value]));
    if constexpr (has_bytes) {
      const std::span<const std::uint8_t> bytes = bytes_of(values_[value]);
      if (column_.id_type == IdType::text) return {bytes.begin(), bytes.end()};
      std::string digits = fmt::format("{:02x}", fmt::join(bytes, ""));
      for (const std::size_t place : {20, 16, 12, 8}) {
        if (column_.id_type == IdType::uuid) digits.insert(place, 1, '-');
      }
      return digits;
    } else {
      return std::to_string(static_cast<std::uint64_t>(values_[value]));
    }
  }

 private:
  static _Float16 half_in(Value value) {
    _Float16 half = 0;
    std::memcpy(&half, value.ptr, sizeof half);
    return half;
  }

  std::span<const std::uint8_t> bytes_of(Value value) const {
    if constexpr (std::is_same_v<Value, pq::ByteArray>) {
      return {value.ptr, value.len};
    } else {
      return {value.ptr, static_cast<std::size_t>(length_)};
    }
  }

  /// Of a decimal, whose bytes are big-endian two's complement.
  Wide unscaled(Value value) const {
    if constexpr (has_bytes) {
      const std::span<const std::uint8_t> bytes = bytes_of(value);
      Wide whole = !bytes.empty() && bytes[0] >= 128 ? -1 : 0;
      for (const std::uint8_t byte : bytes) whole = whole << 8 | byte;
      return whole;
    } else {
      return static_cast<Wide>(value);
    }
  }

  double number(Value value) const {
    if constexpr (has_bytes) {
      if (column_.element == Element::float16) return static_cast<double>(half_in(value));
      return static_cast<double>(unscaled(value)) / column_.divisor;
    } else if constexpr (std::is_floating_point_v<Value> || std::is_same_v<Value, bool>) {
      return value;
    } else {
      const bool is_unsigned =
          column_.id_type == IdType::uint32 || column_.id_type == IdType::uint64;
      return is_unsigned ? static_cast<double>(static_cast<std::make_unsigned_t<Value>>(value))
                         : static_cast<double>(value) / column_.divisor;
    }
  }

  const Column& column_;
  int length_;
  std::shared_ptr<pq::TypedColumnReader<Type>> reader_;
  std::array<Value, batch_levels> values_;
};

}  // namespace

std::unique_ptr<Batches> Batches::open(const File& file, int group, Index column, Index skipped) {
  const auto j = static_cast<int>(column);
  const pq::ColumnDescriptor& stored = *file.reader().metadata()->schema()->Column(j);
  const auto typed =
      [&]<class Type>(std::type_identity<Type> /*type*/) -> std::unique_ptr<Batches> {
    auto batches = std::make_unique<TypedBatches<Type>>(
        file.columns()[column], stored, file.reader().RowGroup(group)->GetColumnPageReader(j));
    batches->to_skip = skipped;
    return batches;
  };
  switch (stored.physical_type()) {
    case pq::Type::BOOLEAN:
      return typed(std::type_identity<pq::BooleanType>());
    case pq::Type::INT32:
      return typed(std::type_identity<pq::Int32Type>());
    case pq::Type::INT64:
      return typed(std::type_identity<pq::Int64Type>());
    case pq::Type::FLOAT:
      return typed(std::type_identity<pq::FloatType>());
    case pq::Type::DOUBLE:
      return typed(std::type_identity<pq::DoubleType>());
    case pq::Type::BYTE_ARRAY:
      return typed(std::type_identity<pq::ByteArrayType>());
    case pq::Type::FIXED_LEN_BYTE_ARRAY:
      return typed(std::type_identity<pq::FLBAType>());
    default:
      throw pq::ParquetException("a column has a type that cannot be read");
  }
}

Index count_levels(const File& file, int group, Index column) {
  return file.reader()
      .metadata()
      ->RowGroup(group)
      ->ColumnChunk(static_cast<int>(column))
      ->num_values();
}

}  // namespace rowflock::io::parquet
