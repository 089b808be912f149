#include "io/matching.hpp"

#include "comm/sort.hpp"
#include "core/text.hpp"
#include "io/id_names.hpp"
#include "io/ids.hpp"
#include "rowflock/io.hpp"

namespace rowflock {
namespace {

/// What a file says of one ID.
struct Entry {
  Index label = -1;
  Index rows = 0;
};

/// The entry of each `wanted` ID. No rank holds all IDs. Collective.
Buffer<Entry> look_up(const Comm& comm, Strings ids, std::span<const Index> labels,
                      const Strings& wanted) {
  ids.insert(ids.end(), wanted.begin(), wanted.end());
  const Ordering<Strings> order = order_keys(comm, ids);
  const Partition layout = comm.partition(std::ssize(order.sorted));
  Buffer<std::pair<Index, Index>> listed(labels.size());
  for (std::size_t i = 0; i < labels.size(); ++i) listed[i] = {order.positions[i], labels[i]};
  Buffer<Entry> entries(order.sorted.size());
  for (const auto& [position, label] :
       route(comm, listed, [&](const auto& row) { return layout.owner(row.first); })) {
    Entry& entry = entries[position - layout.of(comm.rank()).begin];
    entry = {label, entry.rows + 1};
  }
  return fetch(comm, layout, entries.data(), std::span(order.positions).subspan(labels.size()));
}

}  // namespace

MatchedLabels match_labels(MPI_Comm caller, const LabelledRows& file, const RowIds& ids,
                           Index n_rows, std::span<const Index> optional,
                           const std::string& id_name) {
  const Comm comm(caller);
  const auto by_position = [&] {
    return io::match_by_position(comm, file.path, file.labels, n_rows);
  };
  if (file.ids.index() == 0 || ids.index() == 0) return {by_position()};
  const Strings wanted = io::as_strings(ids);
  Strings listed = io::as_strings(file.ids);
  const Partition layout = comm.partition(n_rows);
  const bool has_as_many = comm.sum(std::ssize(listed)) == layout.total();
  if (has_as_many && !comm.any(repartition(comm, listed, layout) != wanted))
    return {by_position(), true};

  // Under another name, IDs that mostly repeat among as many rows name other things than the rows.
  // A few repeats leave that in doubt.
  const auto are_most = [&](Index count) { return 2 * count > layout.total(); };
  const bool are_same = io::is_same_id(file.id_name, id_name);
  const Index distinct = !are_same && has_as_many
                             ? comm.sum(std::ssize(order_keys(comm, wanted).sorted))
                             : layout.total();
  if (!are_most(distinct)) return {by_position()};

  const Buffer<Entry> entries = look_up(comm, std::move(listed), file.labels, wanted);
  const Index found_once = comm.sum(Index{std::ranges::count(entries, 1, &Entry::rows)});
  const bool any_repeats =
      comm.any(std::ranges::any_of(entries, [](const Entry& entry) { return entry.rows > 1; }));
  const bool is_key = any_repeats ? are_most(found_once) : found_once > 0;
  if (!are_same && !file.ids_are_named && !is_key) return {by_position()};
  if (distinct < layout.total())
    refuse(
        "some rows share an ID, so it is unclear whether {} lists the same IDs; name both columns "
        "id if so, or else pass `match = position`",
        file.path);
  MatchedLabels matched{Buffer<Index>(n_rows), true};
  comm.agree([&] {
    for (Index i = 0; i < n_rows; ++i) {
      matched.labels[i] = entries[i].rows == 1 ? entries[i].label : -1;
      if (entries[i].rows == 1 || std::ranges::binary_search(optional, i)) continue;
      refuse("{} has {} with the ID {}; `match = position` goes by the order of the rows instead",
             file.path, entries[i].rows == 0 ? "no row" : "several rows", excerpt(wanted[i]));
    }
  });
  return matched;
}

}  // namespace rowflock
