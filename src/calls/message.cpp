#include "calls/message.hpp"
#include "core/exact_integer.hpp"

#include <fmt/ranges.h>

#include <bit>

namespace rowflock::calls {

Element Array::element() const {
  static const std::map<std::string, Element> elements{
      {"f8", Element::float64}, {"f4", Element::float32}, {"f2", Element::float16},
      {"i1", Element::int8},    {"u1", Element::uint8},   {"i2", Element::int16},
      {"u2", Element::uint16}};
  if (!elements.contains(type)) refuse("points cannot have the type {}", type);
  return elements.at(type);
}

const Array* Message::find(const std::string& name) const {
  const auto found = arrays.find(name);
  return found != arrays.end() ? &found->second : nullptr;
}

template <class T>
void Message::read(const std::string& name, T& variable) const {
  Json value = fields.value(name, Json());
  if (value.is_null()) return;
  const auto require = [&](bool holds, std::string_view kind) {
    if (!holds) refuse("`{}` takes {}, not {}", name, kind, value.dump());
  };
  if constexpr (std::is_same_v<T, bool>) {
    require(value.is_boolean(), "true or false");
  } else if constexpr (std::is_integral_v<T>) {
    if (const auto whole = exact_integer(value.is_number_float() ? value.get<double>() : NAN))
      value = *whole;
    require(value.is_number_integer(), "a whole number");
    require(value.is_number_unsigned() ? std::in_range<T>(value.get<std::uint64_t>())
                                       : std::in_range<T>(value.get<Index>()),
            std::is_signed_v<T> ? "a smaller number" : "a number from 0");
  } else {
    require(value.is_number(), "a finite number");
  }
  variable = value.get<T>();
}

template void Message::read(const std::string&, bool&) const;
template void Message::read(const std::string&, int&) const;
template void Message::read(const std::string&, Index&) const;
template void Message::read(const std::string&, std::uint64_t&) const;
template void Message::read(const std::string&, double&) const;

std::optional<Index> Message::place_among(const std::string& name,
                                          const std::vector<std::string>& words) const {
  const Json value = fields.value(name, Json());
  if (value.is_null()) return {};
  const auto word = std::ranges::find(words, value.is_string() ? value.get<std::string>() : "");
  if (word == words.end())
    refuse("`{}` takes {}, not {}", name, fmt::join(words, " | "), value.dump());
  return word - words.begin();
}

std::pair<Array, std::byte*> room_like(const Array& array, Index rows) {
  const auto bytes =
      std::make_shared<Buffer<std::byte>>(std::max<Index>(1, rows * array.row_bytes()));
  return {{array.type, rows, array.cols, bytes->data(), bytes}, bytes->data()};
}

Message joined(std::span<const Message> parts,
               const std::function<void(std::size_t, const Array&, std::byte*)>& copy) {
  Message result = parts[0];
  for (auto& [name, array] : result.arrays) {
    const std::size_t holders = array.is_spread ? parts.size() : 1;
    Index rows = 0;
    for (std::size_t p = 0; p < holders; ++p) rows += parts[p].arrays.at(name).rows;
    std::byte* next = nullptr;
    std::tie(array, next) = room_like(array, rows);
    for (std::size_t p = 0; p < holders; ++p) {
      const Array& part = parts[p].arrays.at(name);
      copy(p, part, next);
      next += part.rows * part.row_bytes();
    }
  }
  return result;
}

Json describe(const Message& message) {
  Json arrays = Json::object();
  for (const auto& [name, array] : message.arrays)
    arrays[name] = {array.type, array.rows, array.cols.value_or(-1),
                    std::bit_cast<std::uintptr_t>(array.data), array.is_spread};
  return {{"fields", message.fields}, {"arrays", arrays}};
}

Message described_by(const Json& description) {
  Message message;
  message.fields = description.at("fields");
  for (const auto& entry : description.at("arrays").items()) {
    const auto [type, rows, cols, address, is_spread] =
        entry.value().get<std::tuple<std::string, Index, Index, std::uintptr_t, bool>>();
    message.arrays[entry.key()] = {.type = type,
                                   .rows = rows,
                                   .cols = cols < 0 ? std::nullopt : std::optional(cols),
                                   .data = std::bit_cast<const void*>(address),
                                   .is_spread = is_spread};
  }
  return message;
}

}  // namespace rowflock::calls
