#include "comm/comm.hpp"

#include <new>

namespace rowflock {

Comm::Comm(MPI_Comm parent) : listen_(ProgressListener::of(parent)) {
  MPI_Comm_dup(parent, &comm_);
  // No caller could recover from a failed collective, so return codes are not checked.
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(comm_, &rank_);
  MPI_Comm_size(comm_, &size_);
}

Comm::~Comm() {
  if (!is_failing_alone()) MPI_Comm_free(&comm_);
}

void Comm::agree(const std::function<void()>& work) const {
  bool failed = true;
  bool bad_input = false;
  std::string message;
  try {
    work();
    failed = false;
  } catch (const InputError& error) {
    bad_input = true;
    message = error.what();
  } catch (const std::bad_alloc&) {
    message = fmt::format("rank {} ran out of memory; spread the job over more nodes", rank_);
  } catch (const std::exception& error) {
    message = error.what();
  }
  const int first = min(failed ? rank_ : size_);
  if (first == size_) return;
  broadcast(bad_input, first);
  broadcast(message, first);
  if (bad_input) throw InputError(message);
  throw SystemError(message);
}

const Comm& Comm::node() const {
  if (!node_) {
    MPI_Comm split = MPI_COMM_NULL;
    MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &split);
    node_ = std::make_unique<Comm>(split);
    MPI_Comm_free(&split);
  }
  return *node_;
}

void Comm::broadcast(std::string& text, int root) const {
  std::size_t length = text.size();
  broadcast(length, root);
  text.resize(length);
  MPI_Bcast(text.data(), narrow<int>(length, "a text's length"), MPI_CHAR, root, comm_);
}

void Comm::sum_before(std::span<Index> values) const {
  MPI_Exscan(MPI_IN_PLACE, values.data(), narrow<int>(values.size(), "a count"), MPI_INT64_T,
             MPI_SUM, comm_);
  if (is_root()) std::ranges::fill(values, 0);
}

std::vector<Index> Comm::transpose(std::span<const Index> per_rank) const {
  std::vector<Index> received(size_);
  MPI_Alltoall(per_rank.data(), 1, MPI_INT64_T, received.data(), 1, MPI_INT64_T, comm_);
  return received;
}

void Comm::transfer(std::span<const Message<const std::byte>> sends,
                    std::span<const Message<std::byte>> receives) const {
  std::vector<MPI_Request> requests;
  const auto post = [&](auto messages, auto start) {
    for (const auto& message : messages) {
      const Index size = std::ssize(message.bytes);
      for (Index done = 0; done < size; done += max_transfer_bytes) {
        start(message.bytes.data() + done,
              static_cast<int>(std::min(max_transfer_bytes, size - done)), MPI_BYTE, message.peer,
              0, comm_, &requests.emplace_back());
      }
    }
  };
  post(receives, MPI_Irecv);
  post(sends, MPI_Isend);
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

void Comm::send(int peer, std::span<const char> bytes) const {
  MPI_Send(bytes.data(), narrow<int>(bytes.size(), "a message's size"), MPI_CHAR, peer, 0, comm_);
}

Index Comm::receive(int peer, std::span<char> room) const {
  MPI_Status status;
  int count = 0;
  MPI_Recv(room.data(), narrow<int>(room.size(), "a message's size"), MPI_CHAR, peer, 0, comm_,
           &status);
  MPI_Get_count(&status, MPI_CHAR, &count);
  return count;
}

void Comm::concatenate_bytes(std::span<const std::byte> mine, const Partition& layout,
                             void* all) const {
  std::vector<int> counts(size_);
  std::vector<int> starts(size_);
  for_each_piece({0, layout.total()}, max_transfer_bytes, [&](Range piece) {
    for (int rank = 0; rank < size_; ++rank) {
      const Range held = overlap(layout.of(rank), piece);
      counts[rank] = static_cast<int>(std::max<Index>(0, held.size()));
      starts[rank] = static_cast<int>(std::min(held.begin, piece.end) - piece.begin);
    }
    const Index sent = std::clamp<Index>(piece.begin - layout.of(rank_).begin, 0, std::ssize(mine));
    MPI_Allgatherv(mine.data() + sent, counts[rank_], MPI_BYTE,
                   static_cast<std::byte*>(all) + piece.begin, counts.data(), starts.data(),
                   MPI_BYTE, comm_);
  });
}

}  // namespace rowflock
