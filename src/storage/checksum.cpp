#include "storage/checksum.hpp"

#include <zlib.h>

#include "core/rows.hpp"

namespace rowflock {
namespace {

template <class... Arrays>
std::string checksums(const Comm& comm, const Arrays&... arrays) {
  std::string text;
  ((text += fmt::format("{:08x}", checksum(comm, std::as_bytes(std::span(arrays))))), ...);
  return text;
}

}  // namespace

std::uint32_t checksum(std::span<const std::byte> bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::uint32_t checksum(const Comm& comm, std::span<const std::byte> share) {
  uLong whole = 0;
  for (const auto [part, size] :
       comm.allgather(std::array<Index, 2>{checksum(share), std::ssize(share)}))
    whole = crc32_combine(whole, part, size);
  return whole;
}

std::string fingerprint(const Comm& comm, DataView points) {
  std::string sums;
  if (const auto* sparse = std::get_if<SparseView>(&points.view)) {
    sums = checksums(comm, row_lengths(sparse->offsets), sparse->columns, sparse->values);
  } else {
    const auto of = [&](const auto* values) {
      return checksums(comm, std::span(values, points.rows() * points.dim()));
    };
    sums = std::visit(of, std::get<PointsView>(points.view).data);
  }
  return fmt::format("{} × {} points with the checksum {}", comm.sum(points.rows()), points.dim(),
                     sums);
}

std::string fingerprint(const Comm& comm, const Graph& graph) {
  const std::string sums = checksums(comm, row_lengths(graph.offsets), graph.neighbors,
                                     graph.weights, graph.vertex_weights);
  return fmt::format("{} vertices with the checksum {}", comm.sum(graph.rows()), sums);
}

}  // namespace rowflock
