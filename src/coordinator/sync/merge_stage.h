// The coordinator's side of upserts and `deduplicate`.
#pragma once

#include "coordinator/sync/batch_writer.h"
#include "table/live_files.h"

namespace freshet::coordinator {

// Fails if the table was filled with another key than the flow now has, under another aggregate, or by following
// changes in another way. Only a reset can change those.
Result<void> check_key(const Flow& flow, const lake::FlowTable& table);

// Fails if a column of the key or the order has got a type under which remembered keys would no longer compare.
Result<void> check_key_types(const lake::FlowTable& table, const Schema& widened);

// The same key and order, after the flow has taken other names for its columns.
MergeState with_names_of(MergeState state, const Schema& before, const Schema& after);

// Takes out of the batch and the table the rows that the shards' changes replace. `live` is the table's files as
// they are after any rewrite that the batch holds.
Result<void> merge_changes(const WriteJob& job, const table::LiveFiles& live, Written& written);

}  // namespace freshet::coordinator
