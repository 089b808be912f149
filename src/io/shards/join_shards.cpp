// Joins the rows and IDs of the files, and evens them out over the ranks.

#include "comm/repartition.hpp"
#include "comm/strings.hpp"
#include "core/rows.hpp"
#include "io/shards/shards.hpp"
#include "points/stored_rows.hpp"
#include "points/views.hpp"

namespace rowflock::io {
namespace {

/// Joins one member of all parts, and frees each part's as it goes.
template <class Container, class Member>
Container concatenated(std::vector<Input>& parts, Member member) {
  if (parts.size() == 1) return std::move(member(parts[0]));
  std::size_t size = 0;
  for (Input& part : parts) size += member(part).size();
  Container all;
  all.reserve(size);
  for (Input& part : parts) {
    const Container taken = std::move(member(part));
    all.insert(all.end(), taken.begin(), taken.end());
  }
  return all;
}

template <class T>
Points join_dense(const Comm& comm, std::vector<Input>& parts, Index dim, const Partition& target) {
  Matrix<T> all(0, dim);
  comm.agree([&] {
    all.values = concatenated<Buffer<T>>(parts, [](Input& part) -> Buffer<T>& {
      auto& points = std::get<Points>(part.data);
      if (!std::holds_alternative<Matrix<T>>(points)) points = to_doubles(points);
      return std::get<Matrix<T>>(points).values;
    });
  });
  all.values = repartition(comm, std::move(all.values), dim, target);
  all.rows = target.of(comm.rank()).size();
  return all;
}

SparsePoints join_sparse(const Comm& comm, std::vector<Input>& parts, Index dim,
                         const Partition& target) {
  const auto join = [&]<class T>(Buffer<T> SparsePoints::* member) {
    Buffer<T> all;
    comm.agree([&] {
      all = concatenated<Buffer<T>>(parts, [&](Input& part) -> Buffer<T>& {
        return std::get<SparsePoints>(part.data).*member;
      });
    });
    return all;
  };
  for (Input& part : parts) {
    Buffer<Index>& offsets = std::get<SparsePoints>(part.data).offsets;
    offsets = row_lengths(offsets);
  }
  return repartition(comm,
                     SparsePoints{row_offsets(join(&SparsePoints::offsets)),
                                  join(&SparsePoints::columns), join(&SparsePoints::values), dim},
                     target);
}

/// Only the rows that change their rank are copied.
DensePointer join_sources(const Source& source, std::vector<Input>& parts, ShardShape shape,
                          const Partition& target) {
  const Comm& comm = source.comm;
  std::vector<DensePointer> sources;
  for (Input& part : parts) {
    auto* const points = std::get_if<Points>(&part.data);
    const DensePointer rows =
        points != nullptr ? as_source(std::move(*points)) : std::get<DensePointer>(part.data);
    sources.push_back(rows->element() == shape.element ? rows : changed(rows, shape.element));
  }
  if (sources.empty()) sources.push_back(borrow_rows(nullptr, 0, shape.dim, shape.element));
  const DensePointer own = joined(sources);
  const bool is_streamed = comm.any(own->is_streamed());
  const Range had = comm.partition(own->rows()).of(comm.rank());
  const Range wanted = target.of(comm.rank());
  const Range kept{std::clamp(had.begin, wanted.begin, wanted.end),
                   std::clamp(had.end, wanted.begin, wanted.end)};
  sources.clear();
  const auto fetch = [&](Range rows) {
    std::optional<DenseWriter> writer;
    comm.agree([&] {
      writer.emplace(RowShape{rows.size(), shape.dim, shape.element},
                     is_streamed && rows.size() > 0 ? source.memory.scratch() : nullptr);
    });
    copy_rows(comm, *own, rows, *writer);
    comm.agree([&] {
      if (rows.size() > 0) sources.push_back(std::move(*writer).source());
    });
  };
  fetch({wanted.begin, kept.begin});
  sources.push_back(only_rows(own, Range{kept.begin - had.begin, kept.end - had.begin}));
  fetch({kept.end, wanted.end});
  return joined(sources);
}

SparsePointer join_sparse_sources(std::vector<Input>& parts, Index dim) {
  std::vector<SparsePointer> sources{
      as_source(SparsePoints{.offsets = {0}, .columns = {}, .values = {}, .dim = dim})};
  for (Input& part : parts) {
    auto* const points = std::get_if<SparsePoints>(&part.data);
    sources.push_back(points != nullptr ? as_source(std::move(*points))
                                        : std::get<SparsePointer>(part.data));
  }
  return joined(sources);
}

RowIds join_ids(const Comm& comm, std::vector<Input>& parts, std::size_t kind,
                const Partition& target) {
  const auto join = [&]<class Ids>(std::in_place_type_t<Ids> /*type*/) {
    Ids all;
    comm.agree([&] {
      all = concatenated<Ids>(parts, [](Input& part) -> Ids& { return std::get<Ids>(part.ids); });
    });
    return all;
  };
  if (kind == RowIds().index()) return {};
  if (kind == RowIds(Strings()).index())
    return repartition(comm, join(std::in_place_type<Strings>), target);
  return repartition(comm, join(std::in_place_type<Buffer<Index>>), 1, target);
}

}  // namespace

void join_shards(const Source& source, std::vector<Input> parts, ShardShape shape, Input& whole) {
  const Comm& comm = source.comm;
  std::erase_if(parts, std::not_fn(has_columns));
  Index rows = 0;
  for (const Input& part : parts) rows += part.rows().rows();
  const bool has_sources = comm.any(std::ranges::any_of(
      parts, [](const Input& part) { return part.rows().source() != nullptr; }));
  const Partition target = has_sources && shape.sparse ? comm.partition(rows) : evened(comm, rows);
  whole.ids = join_ids(comm, parts, shape.id_kind, target);
  if (has_sources && shape.sparse) {
    whole.data = join_sparse_sources(parts, shape.dim);
  } else if (has_sources) {
    whole.data = join_sources(source, parts, shape, target);
  } else if (shape.sparse) {
    whole.data = join_sparse(comm, parts, shape.dim, target);
  } else {
    whole.data =
        (shape.element == Element::float32 ? join_dense<float>
                                           : join_dense<double>)(comm, parts, shape.dim, target);
  }
}

}  // namespace rowflock::io
