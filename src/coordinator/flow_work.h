#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "cluster/executor.h"
#include "coordinator/report.h"
#include "model/definition/flow.h"
#include "model/messages/ranges.h"

namespace freshet::coordinator {

// What table services, publishing and delivery need besides the table. It lasts for one sync or command.
struct FlowWork {
  const Flow& flow;
  cluster::Executor& executor;
  std::stop_token stop;
  SyncReport& report;
  // The ending for the names of the next data files. Each is greater than the last, as Hudi's timeline needs.
  std::function<std::string()> next_instant;
  // Rows with a later commit or stream time may still be read by another flow. See Watermarks::needed_after.
  std::function<RowLimit()> needed_after;
  // How far each flow that reads the table's changes has got. See Watermarks::reader_positions.
  std::function<std::vector<Position>()> reader_positions;
  // The position of the member that has this routed value.
  std::function<Position(const std::string&)> member_position;
};

}  // namespace freshet::coordinator
