#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rowflock/source.hpp"

namespace rowflock::io {

/// From stored values to those that they stand for, by the attributes of the CF conventions.
class Encoding {
 public:
  /// What a library knows of an array.
  struct Stored {
    /// NumPy's f, i or u.
    char kind;
    Index item_bytes;
    /// None if it lacks the attribute, and empty if that holds text.
    std::function<std::optional<std::vector<double>>(const char*)> numbers;
    std::function<std::optional<std::string>(const char*)> text;
    /// What stands in a place that was never written, if that marks a gap too.
    std::optional<double> default_fill{};
    /// Rounds a number to the stored type, if that is real.
    std::function<double(double)> round{};
  };

  /// Throws InputError, about `path`, if an attribute makes no sense.
  Encoding(const Stored& stored, const std::string& path);

  bool has_gaps() const { return !gaps_.empty() || least_ > -INFINITY || most_ < INFINITY; }
  /// Whether the stored values are what they stand for.
  bool is_plain() const { return !has_gaps() && !is_packed() && wrap_ == 0; }
  /// As which the values are to be read.
  Element element() const { return element_; }

  /// Gaps become NaN.
  void decode(std::byte* values, Index count) const;

 private:
  bool is_packed() const { return scale_ != 1 || offset_ != 0; }
  template <class T>
  void decode(std::span<T> values) const;

  Element element_;
  std::vector<double> gaps_;
  double least_ = -INFINITY;
  double most_ = INFINITY;
  double scale_ = 1;
  double offset_ = 0;
  /// Added to negative values, if signed integers stand for unsigned ones.
  double wrap_ = 0;
};

}  // namespace rowflock::io
