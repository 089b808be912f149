#include "io/arrays/encoding.hpp"

#include <cmath>

#include "core/text.hpp"
#include "io/arrays/array.hpp"
#include "io/text/numbers.hpp"
#include "io/text/quoting.hpp"

namespace rowflock::io {

Encoding::Encoding(const Stored& stored, const std::string& path)
    : element_(element_for(stored.kind, stored.item_bytes)) {
  const auto numbers = [&](const char* name) {
    const std::optional<std::vector<double>> values = stored.numbers(name);
    if (!values || !values->empty()) return values.value_or(std::vector<double>());
    const std::optional<double> spelled = to_number(trim(stored.text(name).value_or("")));
    if (!spelled) refuse("{} has an attribute {} that is not a number", path, name);
    return std::vector{*spelled};
  };
  for (const char* name : {"_FillValue", "missing_value"}) gaps_.append_range(numbers(name));
  for (const auto& [name, value] :
       {std::pair("scale_factor", &scale_), std::pair("add_offset", &offset_)}) {
    const std::vector<double> values = numbers(name);
    if (values.size() > 1)
      refuse("{} has several values of {}, and one must serve all", path, name);
    if (!values.empty()) *value = values[0];
  }
  if (stored.default_fill) gaps_.push_back(*stored.default_fill);
  if (stored.kind != 'f' && lower_case(stored.text("_Unsigned").value_or("")) == "true")
    wrap_ = std::ldexp(1.0, static_cast<int>(8 * stored.item_bytes));
  // Files disagree on whether the valid range of packed values is packed too.
  if (!is_packed() && wrap_ == 0) {
    const auto limit = [&](const char* name, std::size_t place, double& bound) {
      const std::vector<double> values = stored.numbers(name).value_or(std::vector<double>());
      if (place < values.size())
        bound = stored.kind == 'f' && stored.item_bytes < Index{sizeof(double)}
                    ? stored.round(values[place])
                    : values[place];
    };
    limit("valid_min", 0, least_);
    limit("valid_max", 0, most_);
    limit("valid_range", 0, least_);
    limit("valid_range", 1, most_);
  }
  // An attribute need not have the type of the values that it marks.
  for (double& gap : gaps_) {
    if (stored.kind == 'f' && stored.item_bytes < Index{sizeof(double)}) gap = stored.round(gap);
    if (gap >= wrap_ / 2) gap -= wrap_;
  }
  if (!is_plain()) element_ = is_packed() ? Element::float64 : widened(element_);
}

void Encoding::decode(std::byte* values, Index count) const {
  if (is_plain()) return;
  element_ == Element::float64 ? decode(std::span(reinterpret_cast<double*>(values), count))
                               : decode(std::span(reinterpret_cast<float*>(values), count));
}

template <class T>
void Encoding::decode(std::span<T> values) const {
  // Gaps are compared with the stored values, before those are unpacked.
  for (const double gap : gaps_) {
    // A fraction or a huge number may have been rounded to a float as an attribute.
    const bool is_rounded = gap != std::floor(gap) || std::abs(gap) > 0x1p64;
    std::ranges::replace_if(
        values,
        [&](T value) { return value == gap || (is_rounded && static_cast<float>(value) == gap); },
        T{NAN});
  }
  if (least_ > -INFINITY || most_ < INFINITY)
    std::ranges::replace_if(
        values, [&](T value) { return value < least_ || value > most_; }, T{NAN});
  if (!is_packed() && wrap_ == 0) return;
  for (T& value : values)
    value = static_cast<T>((value < 0 ? value + wrap_ : value) * scale_ + offset_);
}

}  // namespace rowflock::io
