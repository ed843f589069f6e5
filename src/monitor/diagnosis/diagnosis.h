// Why a flow is late. Pure functions.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "monitor/facts.h"

namespace freshet::monitor {

enum class Cause : std::uint8_t {
  none,
  paused,
  connection,
  errors,
  silent_source,
  volume,
  uneven_shards,
  skew,
  short_interval,
  cluster_limit,
  cluster_cpu,
  worker_crashes,
  slow_target,
  slow_catalog,
  table_service,
  stuck_input,
  slow_store,
  waiting,
  copying,
  needs_reset,
};
std::string_view name_of(Cause cause);

// What is wrong with one flow itself.
struct Finding {
  Cause cause = Cause::none;
  std::string summary;
  std::vector<std::string> evidence;
  std::string advice;
  std::string setting;
  std::string value;    // For `setting`, if the advice is just to give it that.
  std::string command;  // Such as "reset", if the advice is to run that on the flow.
  std::string connection;
  std::string input;  // The file that is stuck.
  std::optional<Duration> catch_up;
  bool never_catches_up = false;
  std::optional<double> progress;  // Of a copy or a command, from 0 to 1.
};

struct Diagnosis {
  std::vector<std::string> path;  // From the flow to the origin.
  std::optional<Duration> delay;
  Finding finding;  // At the origin.

  [[nodiscard]] const std::string& origin() const { return path.back(); }
};

// By flow.
std::map<std::string, Diagnosis> diagnose(const Facts& facts);
// Whether the flow has failed more than once in a row, or in a way that trying again cannot mend.
bool keeps_failing(const FlowFacts& flow);
// The duration as freshet.yaml takes it, such as "90s". Unlike format_duration(), this does not round.
std::string duration_setting(Duration duration);
Json to_json(const Diagnosis& diagnosis);

}  // namespace freshet::monitor
