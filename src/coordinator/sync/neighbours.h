#pragma once

#include <functional>
#include <stop_token>

#include "base/result.h"
#include "base/units.h"
#include "lake/flow_table.h"
#include "model/messages/ranges.h"

namespace freshet::coordinator {

// What a sync needs to know of the flows that it reads, joins or is read by. The defaults are for a flow without any.
// Watermarks explains stream time.
struct Neighbours {
  // The stream time through which the flow's inputs and lookups are complete.
  std::function<Time()> readable_until = Time::max;
  // Waits until the lookups that the flow joins are complete through that stream time.
  std::function<Result<void>(Time, const std::stop_token&)> await_lookups = [](Time, const std::stop_token&) {
    return Result<void>();
  };
  // Rows with a later commit or stream time may still be read by another flow.
  std::function<RowLimit()> needed_after = [] { return kAfterAllRows; };
  // How far each flow that reads the table's changes has got. An empty position keeps all change sets.
  std::function<std::vector<Position>()> reader_positions = [] { return std::vector<Position>(1); };
  // How far the member with that routed value has got in the flow's log. Empty if that is not known.
  std::function<Position(const std::string&)> member_position = [](const std::string&) { return Position(); };
};

// What a sync tells the rest of the coordinator while it runs.
struct SyncListener {
  // The table as it was loaded, and again after each commit.
  std::function<void(const lake::FlowTable&)> on_table = [](const lake::FlowTable&) {};
  // After a commit of source records. A failure fails the sync.
  std::function<Result<void>()> on_commit = [] { return Result<void>(); };
  // The flow has written everything up to this stream time.
  std::function<void(Time)> on_reached = [](Time) {};
  // All topics or folders that have a member in the flow's family.
  std::function<void(const std::vector<std::string>&)> on_members = [](const std::vector<std::string>&) {};
};

}  // namespace freshet::coordinator
