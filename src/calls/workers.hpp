#pragma once

#include "calls/channel.hpp"
#include "rowflock/progress.hpp"

namespace rowflock::calls {

/// Ranks on this machine that work for a process outside them, call after call. They sleep between
/// calls, and end with this object or with its process.
class Workers {
 public:
  /// `program` must call serve(). `listen` is called at least every tenth of a second, here and in
  /// perform(), and may throw to give up.
  Workers(const std::string& program, int ranks, const ProgressListener::Listen& listen);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  /// Whether there are so many, ready for a call from this process, and not from one that it was
  /// forked from.
  bool are_ready(int ranks) const;

  /// The request has all the rows, and so has the result. Throws what the ranks throw.
  Message perform(const Message& request, const ProgressListener::Listen& listen);

 private:
  void launch(const std::string& program, int ranks, const std::string& socket_name);
  void end();
  std::vector<Json> await_answers(const ProgressListener::Listen& listen) const;
  Message collect(const std::vector<Json>& answers) const;
  [[noreturn]] void fail(std::string_view what) const;

  pid_t owner_;
  pid_t launcher_ = 0;
  /// What the launcher and the ranks have printed.
  Descriptor log_;
  /// By rank.
  std::vector<Channel> channels_;
  bool is_in_call_ = false;
};

}  // namespace rowflock::calls
