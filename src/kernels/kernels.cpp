// Compiles the *-inl.hpp files once for each instruction set, and picks one at run time.

#include "kernels/kernels.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/check.hpp"
#include "core/rows.hpp"
#include "rowflock/version.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/kernels.cpp"
#include <hwy/foreach_target.h>  // must precede highway.h

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "kernels/bounds-inl.hpp"
#include "kernels/exact-inl.hpp"
#include "kernels/multiply-inl.hpp"
#include "kernels/products-inl.hpp"
#include "kernels/screen-inl.hpp"
#include "kernels/sparse-inl.hpp"
#include "kernels/sweep-inl.hpp"
#include "kernels/widen-inl.hpp"

// It builds on those above.
#include "kernels/quantize-inl.hpp"

namespace rowflock::kernels::HWY_NAMESPACE {

const Kernels* table() {
  static constexpr Kernels kernels{
      .dynamic_range = dynamic_range,
      .widen = widen,
      .quantize = quantize,
      .scale_rows = scale_rows,
      .distances_to_point = distances_to_point,
      .distances_to_own = distances_to_own,
      .distances = distances,
      .distance_table = distance_table,
      .multiply = multiply,
      .sparse_dots = sparse_dots,
      .screen_nearest = screen_nearest,
      .screen_within = screen_within,
      .screen_near = screen_near,
      .screen_matches = screen_matches,
      .screen_own = screen_own,
      .loosen = loosen,
      .list_open = list_open,
      .accumulate = accumulate,
      .sweep = sweep,
      .recur = recur,
  };
  return &kernels;
}

std::int64_t target() {
  return HWY_TARGET;
}

}  // namespace rowflock::kernels::HWY_NAMESPACE

#if HWY_ONCE
namespace rowflock {
namespace kernels {

HWY_EXPORT(table);
HWY_EXPORT(target);

const Kernels& active() {
  return *HWY_DYNAMIC_DISPATCH(table)();
}

}  // namespace kernels

std::vector<std::string> instruction_sets() {
  const std::int64_t in_use = [] {
    using namespace kernels;
    return HWY_DYNAMIC_DISPATCH(target)();
  }();
  std::vector<std::string> names;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    names.emplace_back(hwy::TargetName(target));
  }
  // Highway's query resets its choice.
  hwy::GetChosenTarget().Update(in_use);
  return names;
}

std::string instruction_set() {
  using namespace kernels;
  return hwy::TargetName(HWY_DYNAMIC_DISPATCH(target)());
}

void use_instruction_set(std::string_view name) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    if (name == hwy::TargetName(target)) {
      hwy::GetChosenTarget().Update(target);
      return;
    }
  }
  refuse("the instruction set '{}' is not one of {}", name, fmt::join(instruction_sets(), ", "));
}

}  // namespace rowflock
#endif
