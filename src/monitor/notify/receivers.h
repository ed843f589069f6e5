#pragma once

#include <string>
#include <string_view>

#include "base/json.h"
#include "base/result.h"
#include "model/definition/monitoring.h"

namespace freshet::monitor {

std::string_view type_of(const Receiver& receiver);
// Without its secrets.
std::string target_of(const Receiver& receiver);

// Sends a Notification's JSON once, in the receiver's own form.
Result<void> deliver(const Receiver& receiver, const JsonView& notification);

}  // namespace freshet::monitor
