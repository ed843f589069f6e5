// Keeps secrets and the server's environment from whoever edits over the API.
#pragma once

#include <string>

#include "base/result.h"

namespace freshet::config {

// Returns the flow's YAML with `<hidden 1>` and so on in place of each `secret` that is not just a ${NAME}.
Result<std::string> hide_secrets(const std::string& flow);
// Puts the secrets of `original` back, but only as the value of a `secret`, which nothing shows.
Result<std::string> restore_secrets(const std::string& draft, const std::string& original);

// Refuses a value with ${NAME} in `draft`, unless a flow of `project` has that very value under the same keys.
// Anywhere else, a preview or an error could show what it stands for.
Result<void> check_variables(const std::string& draft, const std::string& project);

}  // namespace freshet::config
