#pragma once

#include <functional>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>

#include "core/check.hpp"
#include "core/partition.hpp"
#include "rowflock/points.hpp"

// The library's calls as plain data, which can come from another language or another process.

namespace rowflock::calls {

using Json = nlohmann::json;

/// A type of number as NumPy spells it: "f", "i" or "u", and its size in bytes.
template <class T>
std::string type_name() {
  return fmt::format("{}{}",
                     std::is_floating_point_v<T> ? 'f'
                     : std::is_signed_v<T>       ? 'i'
                                                 : 'u',
                     sizeof(T));
}

/// A row-major array of one or two axes.
struct Array {
  std::string type;
  Index rows = 0;
  std::optional<Index> cols{};
  const void* data = nullptr;
  /// Keeps the values alive, unless they are borrowed.
  std::shared_ptr<const void> owner{};
  /// In a result: whether each rank has its own rows, and not all the same.
  bool is_spread = false;
  /// In place of `data`, for points that stay in another process.
  std::shared_ptr<const DenseSource> source{};

  template <class T>
  static Array of(Buffer<T> values, std::optional<Index> n_cols = {}) {
    const auto held = std::make_shared<const Buffer<T>>(std::move(values));
    return {type_name<T>(), std::ssize(*held) / std::max<Index>(n_cols.value_or(1), 1), n_cols,
            held->data(), held};
  }
  template <class T>
  static Array of(Matrix<T> matrix) {
    return of(std::move(matrix.values), matrix.cols);
  }
  template <class T>
  static Array of(const std::vector<T>& values) {
    return of(Buffer<T>(values.begin(), values.end()));
  }

  Index row_bytes() const { return cols.value_or(1) * (type.at(1) - '0'); }

  Array slice(Range some) const {
    return {type, some.size(), cols, static_cast<const std::byte*>(data) + some.begin * row_bytes(),
            owner};
  }

  template <class T>
  bool holds() const {
    return type == type_name<T>();
  }
  template <class T>
  std::span<const T> values() const {
    if (!holds<T>()) refuse("an array has the type {}, and needs {}", type, type_name<T>());
    return {static_cast<const T*>(data), static_cast<std::size_t>(rows * cols.value_or(1))};
  }
  Matrix<double> matrix() const {
    return Matrix<double>::of(Buffer<double>(std::from_range, values<double>()), cols.value_or(1));
  }
  /// Throws InputError unless points may have this type.
  Element element() const;
};

/// A request, whose field "call" names the work, or its result.
struct Message {
  Json fields = Json::object();
  std::map<std::string, Array> arrays{};

  const Array* find(const std::string& name) const;
  /// The array's values, or none if there is no such array.
  template <class T>
  std::span<const T> values(const std::string& name) const {
    return arrays.contains(name) ? arrays.at(name).values<T>() : std::span<const T>();
  }
  template <class Rows>
  void add_spread(const std::string& name, Rows rows) {
    (arrays[name] = Array::of(std::move(rows))).is_spread = true;
  }

  /// These leave the variable as it is if the field is absent or null. They throw InputError,
  /// naming the field, for a value of another kind.
  template <class T>
  void read(const std::string& name, T& variable) const;
  template <class T>
  void read(const std::string& name, std::optional<T>& variable) const {
    if (!fields.value(name, Json()).is_null()) read(name, variable.emplace());
  }
  template <class T>
  void choose(const std::string& name, T& variable,
              std::initializer_list<std::pair<const char*, T>> choices) const {
    std::vector<std::string> words;
    for (const auto& choice : choices) words.emplace_back(choice.first);
    if (const auto place = place_among(name, words)) variable = choices.begin()[*place].second;
  }
  std::optional<Index> place_among(const std::string& name,
                                   const std::vector<std::string>& words) const;
};

/// An array of this type and width with so many rows, and where to put them.
std::pair<Array, std::byte*> room_like(const Array& array, Index rows);

/// The whole result, from those for consecutive runs of rows. `copy(part, array, out)` fetches
/// values.
Message joined(std::span<const Message> parts,
               const std::function<void(std::size_t, const Array&, std::byte*)>& copy);

/// A message's arrays by their addresses, which another process can read from.
Json describe(const Message& message);
/// The arrays' `data` are those addresses.
Message described_by(const Json& description);

}  // namespace rowflock::calls
