#pragma once

#include <sys/types.h>
#include <string>
#include <vector>

#include "base/result.h"

namespace freshet {

// The running program, even after an upgrade has replaced its file.
constexpr const char* kOwnProgram = "/proc/self/exe";

// A `program` without a slash is looked for on PATH. The arguments begin with its name. `descriptors` become the
// child's descriptors 0, 1 and 2, in that order. It inherits none above those.
Result<pid_t> spawn(const char* program, std::vector<std::string> arguments, const std::vector<int>& descriptors);

}  // namespace freshet
