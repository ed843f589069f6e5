// Keeps the change sets of a table whose changes other flows read. The merge stage writes those of the flow's own
// commits.
#pragma once

#include <optional>

#include "coordinator/commit/main_table.h"
#include "coordinator/flow_work.h"

namespace freshet::coordinator {

// Writes the change set that leads from one state of a table to another. It reads only the files that differ.
Result<ChangeSetResult> write_difference(const FlowWork& work, const TableLayout& layout, RowStamp stamp,
                                         const table::LiveFiles& before, const table::LiveFiles& after);

// The table's kept changes with `added` as the newest, and without those that all readers have passed.
KeptChanges with_change_set(const FlowWork& work, const MainTable& table, const std::optional<ChangeSet>& added);

// The stream time of the next change set. It is never before that of the last, so readers take the sets in order.
Time next_change_time(const MainTable& table, Time changed_at);

// Starts or stops keeping changes, as the flow's definition asks, and writes a change set for what other engines have
// done to the rows. It must come before each commit that changes rows.
Result<void> catch_up_change_sets(const FlowWork& work, MainTable& table, Time time);

}  // namespace freshet::coordinator
