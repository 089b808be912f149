#pragma once

namespace rowflock::cli {

/// From now on, the signal only asks the job to stop. A second one, SIGUSR1 aside, ends it.
void stop_gently_on(int signal);
bool stop_requested();

}  // namespace rowflock::cli
