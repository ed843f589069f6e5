// What operators have done, for `system.operations`.
#pragma once

#include <optional>
#include <string>

#include "monitor/history/journal.h"

namespace freshet::monitor {

struct Operation {
  std::string who;
  std::string command;
  std::string subject;    // A flow or a table. Empty for the whole project.
  std::string arguments;  // The others, as on the command line. They hold no secret.
  std::optional<std::string> error;
};

void record(Journal& journal, Time at, const Operation& operation);
// From the body of an entry that record() wrote. The body does not hold the subject, which is left empty.
Operation operation_from_json(const JsonView& body);

// "ada@laptop: rewind events --to 2h".
std::string describe(const Operation& operation);

}  // namespace freshet::monitor
