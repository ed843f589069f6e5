#pragma once

#include <string>

#include "coordinator/flow_work.h"
#include "lake/flow_table.h"
#include "model/schema/table_layout.h"

namespace freshet::coordinator {

// Takes rows, checkpoint and quarantine back together, in one commit. `when` is as for time travel; without it, the
// newest savepoint.
Result<void> restore_table(const lake::Lake& lake, const FlowWork& work, std::string when);

// Gives `layout` the columns under which the files of an earlier snapshot can be read.
Result<void> choose_layout(const iceberg::TableMetadata& table, const iceberg::Snapshot& snapshot, TableLayout& layout);

}  // namespace freshet::coordinator
