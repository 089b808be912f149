#include "io/hdf5/dense.hpp"

#include "io/arrays/array.hpp"
#include "io/arrays/encoding.hpp"

namespace rowflock::io::hdf5 {
namespace {

/// What NetCDF leaves in a real variable that was never written, whatever its attributes say.
constexpr double netcdf_default_fill = 9.9692099683868690e+36;

/// The type that HDF5 is to convert to.
Handle type_in_memory(Element element) {
  switch (element) {
    case Element::float64:
      return Handle(H5Tcopy(H5T_NATIVE_DOUBLE));
    case Element::int8:
      return Handle(H5Tcopy(H5T_NATIVE_INT8));
    case Element::uint8:
      return Handle(H5Tcopy(H5T_NATIVE_UINT8));
    case Element::int16:
      return Handle(H5Tcopy(H5T_NATIVE_INT16));
    case Element::uint16:
      return Handle(H5Tcopy(H5T_NATIVE_UINT16));
    default:
      Handle real(H5Tcopy(H5T_NATIVE_FLOAT));
      if (element == Element::float32) return real;
      const std::size_t exponent = element == Element::float16 ? 5 : 8;
      H5Tset_fields(real, 15, 15 - exponent, exponent, 0, 15 - exponent);
      H5Tset_size(real, 2);
      H5Tset_ebias(real, (std::size_t{1} << (exponent - 1)) - 1);
      return real;
  }
}

Encoding encoding_of(hid_t dataset, hid_t type, const std::string& path) {
  const bool is_real = H5Tget_class(type) == H5T_FLOAT;
  return {{.kind = is_real                             ? 'f'
                   : H5Tget_sign(type) == H5T_SGN_NONE ? 'u'
                                                       : 'i',
           .item_bytes = static_cast<Index>(H5Tget_size(type)),
           .numbers =
               [&](const char* name) {
                 return H5Aexists(dataset, name) > 0 ? std::optional(numbers_in(dataset, name))
                                                     : std::nullopt;
               },
           .text = [&](const char* name) { return text_in(dataset, name); },
           .default_fill = is_real && H5Aexists(dataset, "DIMENSION_LIST") > 0
                               ? std::optional(netcdf_default_fill)
                               : std::nullopt,
           .round =
               [&](double value) {
                 H5Tconvert(H5T_NATIVE_DOUBLE, type, 1, &value, nullptr, H5P_DEFAULT);
                 H5Tconvert(type, H5T_NATIVE_DOUBLE, 1, &value, nullptr, H5P_DEFAULT);
                 return value;
               }},
          path};
}

/// Two bytes may be split into exponent and fraction in any way.
Element exact_element(Element guess, hid_t type) {
  if (guess != Element::float16) return guess;
  std::size_t sign = 0, exponent_at = 0, exponent = 0, fraction_at = 0, fraction = 0;
  H5Tget_fields(type, &sign, &exponent_at, &exponent, &fraction_at, &fraction);
  return exponent == 5 ? guess : exponent == 8 ? Element::bfloat16 : Element::float32;
}

Array describe(hid_t dataset, const std::string& path) {
  const Handle type(H5Dget_type(dataset));
  const H5T_class_t kind = H5Tget_class(type);
  const std::optional<std::string> matlab_class = text_in(dataset, "MATLAB_class");
  if ((kind != H5T_FLOAT && kind != H5T_INTEGER && kind != H5T_ENUM) || matlab_class == "char")
    refuse("{} does not hold plain real numbers; save it with .astype('float64')", path);
  if (H5Aexists(dataset, "MATLAB_empty") > 0) refuse("{} holds no rows", path);
  check_readable(dataset, path);
  const Encoding encoding = encoding_of(dataset, type, path);
  Array array{.shape = shape_of(dataset, path),
              .element = exact_element(encoding.element(), type),
              .is_reversed = matlab_class.has_value(),
              .marks_gaps = encoding.has_gaps()};
  array.read = [=, element = array.element](const Box& box, std::byte* out) {
    encoding.decode(out, read_box(dataset, path, box, type_in_memory(element), out));
  };
  const Handle properties(H5Dget_create_plist(dataset));
  std::array<hsize_t, H5S_MAX_RANK> chunk{};
  if (H5Pget_layout(properties) == H5D_CHUNKED) {
    const int axes = H5Pget_chunk(properties, H5S_MAX_RANK, chunk.data());
    for (int axis = 0; axis < axes; ++axis)
      array.chunk.push_back(static_cast<Index>(std::clamp<hsize_t>(chunk[axis], 1, 1U << 31U)));
  } else if (H5Pget_layout(properties) == H5D_CONTIGUOUS &&
             H5Pget_external_count(properties) == 0 && H5Dget_storage_size(dataset) > 0 &&
             !array.shape.empty() && encoding.is_plain() &&
             H5Tequal(type, type_in_memory(array.element)) > 0) {
    array.stream = stream_from(file_of(dataset), static_cast<Index>(H5Dget_offset(dataset)), array);
  }
  return array;
}

}  // namespace

Input read_dense(const Source& source, hid_t dataset, const Labelling& labelling) {
  Array array;
  source.comm.agree([&] { array = describe(dataset, source.path); });
  array.column_names = labelling.column_names;
  array.id_bytes = labelling.id_bytes;
  return read_array(source, array);
}

}  // namespace rowflock::io::hdf5
