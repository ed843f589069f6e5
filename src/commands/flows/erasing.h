// Takes an erasure through a flow, all that is made from it, and its family's log.
#pragma once

#include <string>
#include <vector>

#include "commands/workspace/writing.h"

namespace freshet::commands {

// The flows that must make all their rows again when values of `columns` are erased from `flow`. The other flows lose
// just the rows that have the values.
std::vector<std::string> flows_rebuilt_for(const Project& project, const Flow& flow,
                                           const std::vector<std::string>& columns);

coordinator::Outcome erase_values(const Writing& writing, const Flow& flow,
                                  const std::vector<Named<std::string>>& values);

}  // namespace freshet::commands
