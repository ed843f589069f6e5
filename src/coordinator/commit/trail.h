// A table's trail has a mark for each commit whose snapshot Freshet has expired, so that a rewind needs no snapshot.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "lake/flow_table.h"
#include "model/stored/mark.h"

namespace freshet::coordinator {

// The trail is beside the side folder, not inside it, so that listing the side folder stays cheap.
std::string trail_folder(const std::string& side_folder);

// Adds the marks of these snapshots. It must be called before they expire.
Result<void> extend_trail(const lake::Lake& lake, const lake::FlowTable& table,
                          const std::set<std::int64_t>& snapshot_ids);
// Deletes the marks that are older than any source is expected to reach.
Result<void> trim_trail(const lake::Lake& lake, const lake::FlowTable& table);

// The commits that led to the table as it is.
struct Lineage {
  std::vector<Mark> marks;                         // Oldest first. Some may be missing between them.
  std::map<std::int64_t, std::int64_t> snapshots;  // By commit, the ids of those that are kept.
};

// Reads no more of the trail than it takes to find a mark that is `early_enough`.
Result<Lineage> load_lineage(const lake::Lake& lake, const lake::FlowTable& table,
                             const std::function<bool(const Mark&)>& early_enough);

}  // namespace freshet::coordinator
