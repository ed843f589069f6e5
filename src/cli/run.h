#pragma once

#include <stop_token>

#include "cli/workspace.h"

namespace freshet::cli {

// Runs the flows and the API until `stop`.
Result<Exit> serve(Workspace& workspace, const Options& options, const std::stop_token& stop);

}  // namespace freshet::cli
