// What has happened, in the JSON that both the control database and the API hold.
#pragma once

#include <string>
#include <string_view>

#include "base/json.h"
#include "monitor/facts.h"

namespace freshet::monitor {

// The kinds of the control database's log.
constexpr std::string_view kSyncLog = "sync";
constexpr std::string_view kIdleLog = "idle";  // Syncs that found nothing.
constexpr std::string_view kLineLog = "line";  // What `freshet logs` prints.
constexpr std::string_view kClusterLog = "cluster";
constexpr std::string_view kOperationLog = "operation";
constexpr std::string_view kNotificationLog = "notification";

std::string_view name_of(Phase phase);

Json line_json(Time at, Severity severity, const std::string& message);
Json to_json(const Pending& pending);
Json to_json(const SyncRecord& sync, Time now);
// Reads only the members that a diagnosis needs.
SyncRecord sync_from_json(const JsonView& json);
Json to_json(const ErrorGroup& errors, bool is_continuous);
ErrorGroup errors_from_json(const JsonView& json);
Json to_json(const ClusterEvent& event);

}  // namespace freshet::monitor
