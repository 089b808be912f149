#include "io/hdf5/annotations.hpp"

#include "comm/strings.hpp"
#include "core/text.hpp"

namespace rowflock::io::hdf5 {
namespace {

/// HDF5 allocates each string of varying length by itself.
constexpr Index strings_at_once = 1 << 16;

Index length_of(hid_t dataset, const std::string& name) {
  const H5T_class_t kind = H5Tget_class(Handle(H5Dget_type(dataset)));
  const std::vector<Index> shape = shape_of(dataset, name);
  // MATLAB's vectors have two axes.
  const bool is_vector =
      shape.size() == 1 || (shape.size() == 2 && std::ranges::contains(shape, 1));
  if (!is_vector ||
      (kind != H5T_STRING && kind != H5T_INTEGER && kind != H5T_ENUM && kind != H5T_FLOAT))
    refuse("{} is no list of numbers or strings", name);
  check_readable(dataset, name);
  return shape.size() == 1 ? shape[0] : shape[0] * shape[1];
}

void read_line(hid_t dataset, const std::string& name, Range rows, hid_t type, void* out) {
  const std::vector<Index> shape = shape_of(dataset, name);
  std::vector<Range> box(shape.size(), {0, 1});
  box[shape.size() == 2 && shape[0] == 1 ? 1 : 0] = rows;
  read_box(dataset, name, box, type, out);
}

Buffer<Index> read_integers(hid_t dataset, const std::string& name, Range rows) {
  Buffer<Index> numbers(rows.size());
  read_line(dataset, name, rows, H5T_NATIVE_INT64, numbers.data());
  return numbers;
}

RowIds read_values(hid_t dataset, const std::string& name, Range rows) {
  const Handle type(H5Dget_type(dataset));
  Strings texts;
  if (H5Tget_class(type) == H5T_INTEGER && H5Tget_sign(type) == H5T_SGN_NONE &&
      H5Tget_size(type) == sizeof(Index)) {
    // These may lie beyond an Index, so they keep their digits as text.
    Buffer<std::uint64_t> numbers(rows.size());
    read_line(dataset, name, rows, H5T_NATIVE_UINT64, numbers.data());
    for (const std::uint64_t number : numbers) texts.push_back(std::to_string(number));
    return texts;
  }
  if (H5Tget_class(type) == H5T_FLOAT) {
    Buffer<double> numbers(rows.size());
    read_line(dataset, name, rows, H5T_NATIVE_DOUBLE, numbers.data());
    for (const double number : numbers) texts.push_back(fmt::format("{}", number));
    return texts;
  }
  if (H5Tget_class(type) != H5T_STRING) return read_integers(dataset, name, rows);
  texts.reserve(rows.size());
  for_each_piece(rows, strings_at_once, [&](Range piece) {
    if (H5Tis_variable_str(type) > 0) {
      std::vector<char*> stored(piece.size(), nullptr);
      read_line(dataset, name, piece, type, static_cast<void*>(stored.data()));
      for (char* const text : stored) {
        texts.emplace_back(text != nullptr ? text : "");
        H5free_memory(text);
      }
      return;
    }
    Matrix<char> padded(piece.size(), static_cast<Index>(H5Tget_size(type)));
    read_line(dataset, name, piece, type, padded.values.data());
    for (Index i = 0; i < padded.rows; ++i) texts.push_back(unpadded(padded.row(i)));
  });
  return texts;
}

std::optional<Column> index_of(hid_t file, const std::string& path, const std::string& frame) {
  const Handle group = open_object(file, frame);
  const std::optional<std::string> name = group >= 0 ? text_in(group, "_index") : std::nullopt;
  if (!name) return {};
  return Column(open_object(group, *name), fmt::format("{}:{}/{}", path, frame, *name));
}

}  // namespace

Column::Column(Handle object, std::string name) : name_(std::move(name)) {
  if (object < 0) refuse("{} does not exist", name_);
  if (H5Iget_type(object) != H5I_GROUP) {
    values_ = std::move(object);
  } else {
    categories_ = open_dataset(object, "categories");
    if (categories_ < 0) categories_ = open_dataset(object, "categories/values");
    values_ = open_dataset(object, categories_ >= 0 ? "codes" : "values");
    mask_ = open_dataset(object, "mask");
  }
  size_ = length_of(values_, name_);
}

std::pair<RowIds, std::vector<bool>> Column::read(Range rows) const {
  std::vector<bool> is_gap(rows.size(), false);
  if (mask_ >= 0)
    std::ranges::transform(read_integers(mask_, name_, rows), is_gap.begin(),
                           [](Index flag) { return flag != 0; });
  if (categories_ < 0) return {read_values(values_, name_, rows), std::move(is_gap)};
  const Buffer<Index> codes = read_integers(values_, name_, rows);
  const auto look_up = [&]<class Values>(const Values& categories) -> RowIds {
    Values found(codes.size(), typename Values::value_type{});
    for (std::size_t i = 0; i < codes.size(); ++i) {
      if (codes[i] >= std::ssize(categories))
        refuse("{} is damaged: it has no category {}", name_, codes[i]);
      is_gap[i] = codes[i] < 0;
      if (!is_gap[i]) found[i] = categories[codes[i]];
    }
    return found;
  };
  const RowIds categories = read_values(categories_, name_, {0, length_of(categories_, name_)});
  RowIds found = std::holds_alternative<Strings>(categories)
                     ? look_up(std::get<Strings>(categories))
                     : look_up(std::get<Buffer<Index>>(categories));
  return {std::move(found), std::move(is_gap)};
}

RowIds Column::ids(Range rows) const {
  auto [values, is_gap] = read(rows);
  if (const auto gap = std::ranges::find(is_gap, true); gap != is_gap.end())
    refuse("{}: row {} (counting from 0) has no ID", name_, rows.begin + (gap - is_gap.begin()));
  return std::move(values);
}

Buffer<Index> Column::labels(Range rows) const {
  const auto [values, is_gap] = read(rows);
  const auto* names = std::get_if<Strings>(&values);
  Buffer<Index> found(rows.size());
  for (Index i = 0; i < rows.size(); ++i)
    found[i] = is_gap[i]          ? null_label
               : names != nullptr ? label_of_name((*names)[i])
                                  : std::get<Buffer<Index>>(values)[i];
  return found;
}

AxisNames axis_names(hid_t file, const std::string& path, const std::string& array) {
  const auto is_in = [&](std::string_view group) {
    return array.starts_with(fmt::format("/{}/", group));
  };
  const bool is_by_genes = array == "/X" || is_in("layers");
  if (array == "/raw/X") return {index_of(file, path, "/obs"), index_of(file, path, "/raw/var")};
  if (is_by_genes || is_in("obs") || is_in("obsm") || is_in("obsp"))
    return {index_of(file, path, "/obs"),
            is_by_genes ? index_of(file, path, "/var") : std::nullopt};
  if (is_in("var") || is_in("varm") || is_in("varp")) return {index_of(file, path, "/var"), {}};
  return {};
}

}  // namespace rowflock::io::hdf5
