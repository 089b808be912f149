#include "calls/threads.hpp"

#include <cstring>
#include <deque>
#include <future>

#include "calls/arguments.hpp"
#include "calls/perform.hpp"
#include "comm/comm.hpp"

namespace rowflock::calls {
namespace {

/// A thread takes as long to start as to work through so many values.
constexpr Index values_per_thread = 200'000;

Index useful_threads(const Message& request) {
  int support = 0;
  MPI_Query_thread(&support);
  const std::string call = request.fields.at("call");
  const Array* const points = request.find("points");
  // An approximate search adapts to all the rows.
  const bool is_by_row = (call == "predict" || call == "transform") &&
                         search_of(request, Search::exact) == Search::exact;
  if (support != MPI_THREAD_MULTIPLE || !is_by_row || points == nullptr) return 1;
  return std::min(points->rows, points->rows * points->cols.value_or(1) / values_per_thread);
}

}  // namespace

Message perform_on_threads(const Message& request, int threads) {
  const auto count = static_cast<int>(std::min<Index>(threads, useful_threads(request)));
  if (count < 2) return perform(MPI_COMM_SELF, request);
  // Threads must not meet in one communicator.
  std::deque<Comm> comms;
  for (int t = 0; t < count; ++t) comms.emplace_back(MPI_COMM_SELF);
  const auto work = [&](int t) {
    Message share = request;
    Array& points = share.arrays["points"];
    points = points.slice(even_share(points.rows, t, count));
    return perform(comms[t].raw(), share);
  };
  std::vector<Message> parts;
  try {
    std::vector<std::future<Message>> others;
    for (int t = 1; t < count; ++t) others.push_back(std::async(std::launch::async, work, t));
    parts.push_back(work(0));
    for (std::future<Message>& other : others) parts.push_back(other.get());
  } catch (const InputError&) {
    // Only a call on all rows can say which of them is at fault.
    return perform(MPI_COMM_SELF, request);
  }
  return joined(parts, [](std::size_t /*part*/, const Array& array, std::byte* out) {
    std::memcpy(out, array.data, array.rows * array.row_bytes());
  });
}

}  // namespace rowflock::calls
