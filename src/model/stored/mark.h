#pragma once

#include <cstdint>
#include <vector>

#include "base/units.h"
#include "model/stored/counts.h"
#include "model/stored/position.h"

namespace freshet {

// What a rewind needs to know of one commit. It is kept when the commit's snapshot expires.
struct Mark {
  std::int64_t commit = 0;
  std::int64_t generation = 0;
  Time time;  // When it was made.
  Position position;
  std::vector<Span> spans;  // Only if the position has side files, which do not outlive the snapshot.
  Counts totals;
  std::int64_t read = 0;  // The records that this commit read.
  std::int64_t foreign_rows = 0;
  bool is_swap = false;   // It stands for the many commits of a reset, a rewind or a restore.
  bool is_first = false;  // The table holds nothing that an earlier commit wrote.
  bool is_retry = false;  // It took records out of the quarantine.
};

}  // namespace freshet
