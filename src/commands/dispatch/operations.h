// Who has run which command.
#pragma once

#include <string>

#include "commands/command.h"
#include "monitor/history/operations.h"

namespace freshet::commands {

// The parameter by which the command line tells a server its user's name.
constexpr const char* kCallerParameter = "by";

// "ada@laptop".
std::string own_user();
// The name that the request gives for its user. Nothing verifies it, because tokens have no names.
std::string caller_of(const server::Request& request);

monitor::Operation operation_of(const Command& command, const Arguments& arguments, std::string who);

}  // namespace freshet::commands
