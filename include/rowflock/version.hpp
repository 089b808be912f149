#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rowflock {

std::string_view version();

/// "Name version" of each library that this build stands on.
std::vector<std::string> library_versions();

/// The instruction sets that both this build and this processor support, best first.
std::vector<std::string> instruction_sets();

/// The one in use: the best, unless `use_instruction_set` chose another.
std::string instruction_set();

/// Switches this process to one of `instruction_sets()`. Results do not change; speed does.
/// Throws InputError for any other name.
void use_instruction_set(std::string_view name);

}  // namespace rowflock
