#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/messages/events.h"
#include "model/stored/counts.h"

namespace freshet::coordinator {

// What a sync or a command has done so far.
struct SyncReport {
  Counts counts;
  int commits = 0;  // Only those that added source records.
  std::set<std::string> warnings;
  // The part of `warnings` that is about the committed records, and not about the source, a mirror or a table service.
  // Only these can explain why a flow has filtered out every record.
  std::set<std::string> record_warnings;
  std::vector<std::string> done;  // What else was done to the table, in words.
  std::string savepoint;          // The name of the savepoint that was made, if any.
  bool is_caught_up = false;      // All that the source had is in the table, whatever failed afterwards.
  // The further catalogs in which another writer has committed to the table's entry. Unset if none was looked at.
  std::optional<std::set<std::string>> diverged;
  std::vector<HeldInput> held;  // Those that fail the sync first, and then the oldest.

  // Adds the counts, the commits, the warnings and what was done.
  SyncReport& operator+=(const SyncReport& more);
};

// "1,200 records read: 1,198 written, 2 quarantined".
std::string describe(const Counts& counts);

// Is told the source bytes that are read so far, and the bytes in all. It is called from any thread.
using OnProgress = std::function<void(Bytes done, Bytes total)>;

}  // namespace freshet::coordinator
