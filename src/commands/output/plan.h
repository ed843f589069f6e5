#pragma once

#include "base/json.h"

namespace freshet::commands {

// Prints a line for each flow that a plan has an effect on. Returns whether there was such a flow.
bool print_effects(const JsonView& flows);

}  // namespace freshet::commands
