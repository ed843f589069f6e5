// What a checkpoint remembers of rollbacks, rewinds, backfills and erasures.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "base/units.h"
#include "model/stored/counts.h"
#include "model/stored/position.h"

namespace freshet {

// Another engine has made an earlier commit the table's current one.
struct Rollback {
  std::int64_t from = 0;  // The newest commit that the table had.
  std::int64_t to = 0;

  bool operator==(const Rollback&) const = default;
};

// A rewind or a restore, as the flows that read the table need to know it. The oldest may stand for several in a row.
struct Rewound {
  std::int64_t since = 0;          // The generation that it ended.
  std::int64_t generation = 0;     // The generation that it began.
  std::int64_t commit = 0;         // The rows of this commit and of earlier ones have stayed.
  Time stream_time;                // The rows that came in place of the others are complete through this time.
  bool has_change_set = false;     // Readers find all that it did among the table's changes.
  bool may_deliver_again = false;  // The operator has accepted that appending targets get rows a second time.
};

struct BackfillCommit {
  std::int64_t commit = 0;
  Counts counts;
};

struct BackfillState {
  Position position;    // The files that were taken.
  std::string commits;  // The side file that lists its BackfillCommits. Empty before the first.
};

// The erased values of one column. Both sets are made with the key of their ErasedValues.
struct ErasedColumn {
  std::string name;
  std::set<std::string> hashes;  // The first half of each value's HMAC-SHA256.
  // For each value, its length times 65,536, plus 16 bits of a fast hash. They spare most other values the HMAC.
  std::set<std::int64_t> hints;
};

struct ErasedValues {
  std::string key;
  std::vector<ErasedColumn> columns;
};

}  // namespace freshet
