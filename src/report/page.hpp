#pragma once

#include "report/explanation.hpp"
#include "rowflock/report.hpp"

namespace rowflock::report {

/// report_page(), led by what sets the clusters apart.
std::string page(const std::string& summary, const Scatter& scatter,
                 const Explanation& explanation);

}  // namespace rowflock::report
