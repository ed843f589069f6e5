// The coordinator's side of aggregates.
#pragma once

#include "coordinator/sync/batch_writer.h"

namespace freshet::coordinator {

// Fails if the table was filled under another aggregate. Stored states mean something only under the definition that
// made them.
Result<void> check_aggregate(const Flow& flow, const lake::FlowTable& table);

// Whether a window of stream time has states that it no longer holds at `now`.
bool has_expiring(const Aggregation& aggregation, const AggregateState& state, Time now);

// Is told the columns that the finished rows need, and gives the layout that has them.
using FitLayout = std::function<Result<TableLayout>(const Schema& columns)>;

// Rolls the shards' states up, and adds to the batch the rows of the groups that have changed.
Result<void> run_aggregate(const WriteJob& job, const FitLayout& fit, Written& written);

}  // namespace freshet::coordinator
