// What becomes of a task whose worker died.
#pragma once

#include <span>

#include "model/messages/task.h"

namespace freshet::cluster {

struct Death {
  enum class Cause : std::uint8_t { crash, memory, hung, place_lost };
  Cause cause = Cause::crash;
  std::string how;           // "killed by signal 9".
  std::int64_t records = 0;  // How many its task had finished, according to the last vitals.
  std::string position;      // Of the record that the task was working on, if the last vitals named one.
};

// What to run after `request` has met the last of the task's `deaths`, or why to give up.
Result<TaskRequest> next_attempt(TaskRequest request, std::span<const Death> deaths);

}  // namespace freshet::cluster
