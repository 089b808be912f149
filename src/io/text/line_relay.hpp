#pragma once

#include <exception>
#include <functional>
#include <string>
#include <string_view>

#include "comm/comm.hpp"

namespace rowflock::io {

/// Deals out lines that only one rank, the last, can read. Each rank parses a block while the next
/// one is read, and none holds more than a block.
class LineRelay {
 public:
  using Parse = std::function<void(std::string_view)>;

  /// No line holds `terminator`.
  LineRelay(const Comm& comm, const Parse& parse, char terminator)
      : comm_(comm), parse_(parse), terminator_(terminator) {}

  /// Runs `produce` on the last rank. Then each rank throws what went wrong on it: in `parse`, or
  /// else in `produce`. Collective.
  void run(const std::function<void()>& produce);

  /// For `produce`: passes on a line from this far through the text. Returns false once a rank has
  /// failed, and no more lines are wanted.
  bool pass(std::string_view line, double fraction);

 private:
  void consume();
  void send_block();
  /// Waits until the present owner has parsed what it got, and sends it `size`; 0 dismisses it.
  void announce(Index size);
  void attempt(const std::function<void()>& work);

  const Comm& comm_;
  const Parse& parse_;
  char terminator_;
  int owner_ = 0;
  std::string block_;
  bool wanted_ = true;
  std::exception_ptr failure_;
};

}  // namespace rowflock::io
