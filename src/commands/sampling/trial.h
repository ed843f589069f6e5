// Tries a flow's definition on its source's first records, for what only records can show.
#pragma once

#include <vector>

#include "commands/workspace/workspace.h"
#include "model/definition/flow.h"

namespace freshet::commands {

struct Trial {
  std::vector<Error> errors;  // That would fail its syncs.
  std::vector<Error> warnings;
};

// With `is_anew`, the types that the flow's table knows do not count, as after a reset. Nothing is written.
Trial try_on_sample(const Workspace& workspace, const Flow& flow, bool is_anew);

}  // namespace freshet::commands
