#include "io/hdf5/dense.hpp"

#include <cmath>

#include "io/arrays/array.hpp"
#include "io/text/words.hpp"

namespace rowflock::io::hdf5 {
namespace {

/// What NetCDF leaves in a real variable that was never written, whatever its attributes say.
constexpr double netcdf_default_fill = 9.9692099683868690e+36;

/// From stored values to those that they stand for.
class Encoding {
 public:
  Encoding() = default;
  Encoding(hid_t dataset, hid_t type, const std::string& path) {
    const auto numbers = [&](const char* name) {
      std::vector<double> values = numbers_in(dataset, name);
      if (!values.empty() || H5Aexists(dataset, name) <= 0) return values;
      const std::optional<double> spelled = to_number(trim(text_in(dataset, name).value_or("")));
      if (!spelled) refuse("{} has an attribute {} that is not a number", path, name);
      return std::vector{*spelled};
    };
    for (const char* name : {"_FillValue", "missing_value"})
      std::ranges::copy(numbers(name), std::back_inserter(gaps_));
    for (const auto& [name, value] :
         {std::pair("scale_factor", &scale_), std::pair("add_offset", &offset_)}) {
      const std::vector<double> values = numbers(name);
      if (values.size() > 1)
        refuse("{} has several values of {}, and one must serve all", path, name);
      if (!values.empty()) *value = values[0];
    }
    const bool is_real = H5Tget_class(type) == H5T_FLOAT;
    if (is_real && H5Aexists(dataset, "DIMENSION_LIST") > 0) gaps_.push_back(netcdf_default_fill);
    if (!is_real && lower_case(text_in(dataset, "_Unsigned").value_or("")) == "true")
      wrap_ = std::ldexp(1.0, static_cast<int>(8 * H5Tget_size(type)));
    // An attribute need not have the type of the values that it marks.
    for (double& gap : gaps_) {
      if (is_real && H5Tget_size(type) < sizeof(double)) {
        H5Tconvert(H5T_NATIVE_DOUBLE, type, 1, &gap, nullptr, H5P_DEFAULT);
        H5Tconvert(type, H5T_NATIVE_DOUBLE, 1, &gap, nullptr, H5P_DEFAULT);
      }
      if (gap >= wrap_ / 2) gap -= wrap_;
    }
  }

  bool has_gaps() const { return !gaps_.empty(); }
  bool is_packed() const { return scale_ != 1 || offset_ != 0; }

  /// Gaps are compared with the stored values, before those are unpacked.
  template <class T>
  void decode(std::span<T> values) const {
    for (const double gap : gaps_) {
      // A fraction or a huge number may have been rounded to a float as an attribute.
      const bool is_rounded = gap != std::floor(gap) || std::abs(gap) > 0x1p64;
      std::ranges::replace_if(
          values,
          [&](T value) { return value == gap || (is_rounded && static_cast<float>(value) == gap); },
          T{NAN});
    }
    if (!is_packed() && wrap_ == 0) return;
    for (T& value : values)
      value = static_cast<T>((value < 0 ? value + wrap_ : value) * scale_ + offset_);
  }

 private:
  std::vector<double> gaps_;
  double scale_ = 1;
  double offset_ = 0;
  /// Added to negative values, if signed integers stand for unsigned ones.
  double wrap_ = 0;
};

class Dataset {
 public:
  Dataset(hid_t dataset, const std::string& path) : dataset_(dataset), path_(path) {
    const Handle type(H5Dget_type(dataset));
    const H5T_class_t kind = H5Tget_class(type);
    const std::optional<std::string> matlab_class = text_in(dataset, "MATLAB_class");
    if ((kind != H5T_FLOAT && kind != H5T_INTEGER && kind != H5T_ENUM) || matlab_class == "char")
      refuse("{} does not hold plain real numbers; save it with .astype('float64')", path);
    if (H5Aexists(dataset, "MATLAB_empty") > 0) refuse("{} holds no rows", path);
    check_readable(dataset, path);
    encoding_ = Encoding(dataset, type, path);
    const bool fits = fits_float(kind == H5T_FLOAT, static_cast<Index>(H5Tget_size(type)));
    layout_ = {shape_of(dataset, path), fits && !encoding_.is_packed()};
    layout_.marks_gaps = encoding_.has_gaps();
    // MATLAB's arrays are column-major, and it stores them with their axes reversed.
    if (matlab_class && layout_.shape.size() == 2) {
      row_axis_ = 1;
      std::ranges::reverse(layout_.shape);
    }
    const Handle properties(H5Dget_create_plist(dataset));
    std::array<hsize_t, H5S_MAX_RANK> chunk{};
    if (H5Pget_layout(properties) == H5D_CHUNKED &&
        H5Pget_chunk(properties, H5S_MAX_RANK, chunk.data()) > 0)
      layout_.grain = static_cast<Index>(std::clamp<hsize_t>(chunk[row_axis_], 1, 1U << 31U));
  }

  const ArrayLayout& layout() const { return layout_; }

  template <class T>
  void read(Range rows, T* out) const {
    const Index cols = layout_.cols();
    const hid_t type = std::is_same_v<T, float> ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    Matrix<T> by_columns(row_axis_ == 1 ? cols : 0, rows.size());
    read_slab(dataset_, path_, row_axis_, rows, type,
              row_axis_ == 1 ? by_columns.values.data() : out);
    for (Index i = 0; by_columns.rows > 0 && i < rows.size(); ++i) {
      for (Index j = 0; j < cols; ++j) out[i * cols + j] = by_columns(j, i);
    }
    encoding_.decode(std::span(out, rows.size() * cols));
  }

 private:
  hid_t dataset_;
  const std::string& path_;
  ArrayLayout layout_;
  Encoding encoding_;
  int row_axis_ = 0;
};

}  // namespace

Input read_dense(const Source& source, hid_t dataset) {
  std::optional<Dataset> array;
  source.comm.agree([&] { array.emplace(dataset, source.path); });
  return read_array(source, array->layout(), [&](Range rows, ArrayDestination destination) {
    std::visit([&](auto* out) { array->read(rows, out); }, destination);
  });
}

}  // namespace rowflock::io::hdf5
