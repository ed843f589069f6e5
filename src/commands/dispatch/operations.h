// Who has run which command.
#pragma once

#include <string>

#include "commands/command.h"
#include "monitor/history/operations.h"

namespace freshet::commands {

// "ada@laptop".
std::string own_user();

monitor::Operation operation_of(const Command& command, const Arguments& arguments, std::string who);

}  // namespace freshet::commands
