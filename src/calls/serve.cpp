#include "calls/serve.hpp"

#include <poll.h>

#include <sched.h>
#include <chrono>
#include <thread>

#include "calls/channel.hpp"
#include "calls/perform.hpp"
#include "calls/run_folders.hpp"
#include "comm/memory.hpp"
#include "core/heap.hpp"
#include "launch/mpi_start.hpp"

namespace rowflock::calls {
namespace {

using namespace std::chrono_literals;

/// A rank copies its points if they are small, or leave as much memory again for the work.
constexpr double small_share = 64 << 20;

/// Calls often come in a row, and fresh memory takes as long to get as to fill. So a rank keeps its
/// memory for so long.
constexpr int warm_milliseconds = 2000;

/// Points that are read from the caller's memory whenever they are needed.
class RemoteRows final : public DenseSource {
 public:
  RemoteRows(const Channel& caller, const Array& points, Range mine)
      : DenseSource(mine.size(), points.cols.value_or(1), points.element()),
        caller_(caller),
        points_(points),
        first_(mine.begin) {}

  bool is_streamed() const override { return true; }
  void read(Index first, Index count, std::byte* out) const override {
    caller_.pull(points_, {first_ + first, first_ + first + count}, out);
  }

 private:
  const Channel& caller_;
  Array points_;
  Index first_;
};

bool fit_in_memory(const Comm& comm, const Message& request, const Array& points,
                   Buffer<std::byte>& room) {
  std::optional<Index> limit;
  request.read("memory", limit);
  if (limit) room = Buffer<std::byte>();
  const auto bytes = static_cast<double>(points.rows * points.row_bytes());
  return (!limit && bytes < small_share * comm.size()) ||
         MemoryBudget(comm, limit)
                 .spare({2 * bytes - static_cast<double>(comm.sum(std::ssize(room)))}) >= 0;
}

/// This rank's rows of the caller's request, and all of its other arrays. Dense points go into
/// `room`.
Message share_of(const Comm& comm, const Channel& caller, Message request,
                 Buffer<std::byte>& room) {
  const Array* const points = request.find("points");
  const Array* const offsets = request.find("offsets");
  const Index n = points != nullptr ? points->rows : offsets != nullptr ? offsets->rows - 1 : 0;
  const Range mine = even_share(n, comm.rank(), comm.size());
  // Memory that is the wrong size would count against the job's.
  if (points == nullptr || mine.size() * points->row_bytes() != std::ssize(room))
    room = Buffer<std::byte>();
  const bool streams = points != nullptr && !fit_in_memory(comm, request, *points, room);
  comm.agree([&] {
    Buffer<Index> own_offsets(mine.size() + 1, 0);
    if (offsets != nullptr) caller.pull(*offsets, {mine.begin, mine.end + 1}, own_offsets.data());
    const Range entries{own_offsets.front(), own_offsets.back()};
    for (auto& [name, array] : request.arrays) {
      if (name == "offsets") continue;
      if (name == "points" && streams) {
        array.source = std::make_shared<RemoteRows>(caller, array, mine);
        continue;
      }
      if (name == "points") {
        room.resize(mine.size() * array.row_bytes());
        caller.pull(array, mine, room.data());
        array = {array.type, mine.size(), array.cols, room.data()};
        continue;
      }
      const bool is_by_row = name == "weights" || name == "vertex_weights";
      if (is_by_row && array.rows != n)
        refuse("`{}` has {} values for {} rows", name, array.rows, n);
      const Range rows = is_by_row                               ? mine
                         : name == "columns" || name == "values" ? entries
                                                                 : Range{0, array.rows};
      if (rows.begin < 0 || rows.size() < 0 || rows.end > array.rows)
        refuse("the sparse rows' offsets, columns and values do not fit together");
      auto [copy, place] = room_like(array, rows.size());
      caller.pull(array, rows, place);
      array = std::move(copy);
    }
    if (offsets == nullptr) return;
    for (Index& offset : own_offsets) offset -= entries.begin;
    request.arrays["offsets"] = Array::of(std::move(own_offsets));
  });
  return request;
}

/// Linux wakes a process near the one that woke it, where ranks would spin behind each other. So
/// each sleeps on a core of its own, and is free to move once it is awake.
std::optional<Json> sleep_until_call(const Channel& caller, int rank, Buffer<std::byte>& room) {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof(allowed), &allowed);
  cpu_set_t own;
  CPU_ZERO(&own);
  for (int core = 0, passed = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed) && passed++ == rank % CPU_COUNT(&allowed)) CPU_SET(core, &own);
  }
  sched_setaffinity(0, sizeof(own), &own);
  if (pollfd next{caller.descriptor(), POLLIN, 0}; poll(&next, 1, warm_milliseconds) <= 0) {
    room = Buffer<std::byte>();
    release_free_memory();
  }
  std::optional<Json> description = caller.receive();
  sched_setaffinity(0, sizeof(allowed), &allowed);
  return description;
}

Message answer(const Comm& comm, const Channel& caller, const Json& description,
               Buffer<std::byte>& room) {
  const Message request = share_of(comm, caller, described_by(description), room);
  if (request.fields.at("call") == "load_run") return load_run(request);
  if (request.fields.at("call") == "save_run") return save_run(request);
  auto last_told = std::chrono::steady_clock::now();
  const ProgressListener listener(MPI_COMM_WORLD, [&](const Progress& progress) {
    const auto now = std::chrono::steady_clock::now();
    if (!comm.is_root() || now < last_told + 50ms) return;
    last_told = now;
    caller.send(Json::array({progress.phase, progress.fraction, progress.measure, progress.value}));
  });
  return perform(MPI_COMM_WORLD, request);
}

}  // namespace

void serve(const std::string& socket_name) {
  launch::start_mpi(MPI_THREAD_FUNNELED);
  const Comm comm(MPI_COMM_WORLD);
  const Channel caller = Channel::connect(socket_name);
  // The caller may give up in the middle of a call.
  std::thread([&] {
    for (pollfd end{caller.descriptor(), POLLRDHUP, 0}; poll(&end, 1, -1) <= 0;) {
    }
    std::_Exit(EXIT_SUCCESS);
  }).detach();
  caller.send(comm.rank());
  Buffer<std::byte> room;
  while (const std::optional<Json> description = sleep_until_call(caller, comm.rank(), room)) {
    Message result;
    const auto tell = [&](const char* kind, const std::exception& error) {
      caller.send({{"kind", kind}, {"error", error.what()}});
    };
    try {
      result = answer(comm, caller, *description, room);
      caller.send(describe(result));
    } catch (const InputError& error) {
      tell("input", error);
    } catch (const ConvergenceError& error) {
      tell("convergence", error);
    } catch (const Error& error) {
      tell("system", error);
    } catch (const std::exception& error) {
      tell("alone", error);
    }
    // The caller says when it has read the result.
    caller.receive();
  }
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace rowflock::calls
