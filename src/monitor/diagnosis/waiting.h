// Why a flow is late though nothing is wrong with it.
#pragma once

#include <optional>
#include <string>

#include "monitor/diagnosis/diagnosis.h"

namespace freshet::monitor {

// Each of these gives nothing unless the flow is in the state that its comment describes.

// A command, such as a reset, is working on the flow's table, so its syncs wait.
std::optional<Finding> under_command(const FlowFacts& flow, Time now);
// It is a database's member that copies its table.
std::optional<Finding> copying(const FlowFacts& flow, Time now);
// Its pending rows are held back by the `wait` of a join.
std::optional<Finding> waits_for_join(const FlowFacts& flow, Time now);
// An open transaction makes PostgreSQL keep more WAL than `alert.retained_wal`.
std::optional<Finding> held_slot(const FlowFacts& flow);
// Its sync should have begun long ago.
std::optional<Finding> overdue(const FlowFacts& flow, Time now);
// Its records wait in a flow upstream whose `every` is longer than its own.
std::optional<Diagnosis> waits_for_interval(const Facts& facts, const FlowFacts& flow);

}  // namespace freshet::monitor
