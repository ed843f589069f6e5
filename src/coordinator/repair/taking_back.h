// Takes a staged table back to a mark, where a rewind goes on from.
#pragma once

#include <cstdint>

#include "coordinator/commit/main_table.h"
#include "coordinator/flow_work.h"
#include "model/stored/mark.h"

namespace freshet::coordinator {

// For a table whose rows never change: takes out those of later commits, but for backfilled ones. It needs no snapshot,
// and reads only the files that have rows from both sides. The mark's position must be one to look from.
Result<void> take_back_rows(const FlowWork& work, const lake::Lake& real, const lake::Lake& staging,
                            const lake::FlowTable& began, const Mark& mark, bool has_retries_since);

// For any other table, which needs the mark's snapshot.
Result<void> take_back_to_snapshot(const lake::Lake& real, const lake::Lake& staging, const lake::FlowTable& began,
                                   const Mark& mark, std::int64_t snapshot_id);

}  // namespace freshet::coordinator
