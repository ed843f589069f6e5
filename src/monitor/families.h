// A family's figures, summed up over its members.
#pragma once

#include <array>

#include "monitor/facts.h"

namespace freshet::monitor {

// The facts of a family's own flow, with its members' figures taken in: the worst status, the longest delay, and sums.
FlowFacts with_members(const Facts& facts, const FlowFacts& family);

// How many members have each status, in the order of Status.
std::array<int, kStatusNames.size()> count_members(const Facts& facts, const Family& family);

}  // namespace freshet::monitor
