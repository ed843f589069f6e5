// All that is known of a project at one moment.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "control/control_database.h"
#include "model/definition/project.h"
#include "model/messages/events.h"

namespace freshet::monitor {

// What has not answered for this long counts as not answering: a delay is then unknown, and a connection broken.
constexpr Duration kLongestAnswer = std::chrono::seconds(5);

enum class Status : std::uint8_t { running, delayed, paused, failed };
constexpr std::array<std::string_view, 4> kStatusNames{"running", "delayed", "paused", "failed"};
std::string_view name_of(Status status);

struct ErrorGroup {
  std::string message;
  Phase phase = Phase::source;
  std::int64_t count = 0;
  Time first_at;
  Time last_at;
};

// What a flow's syncs have shown.
struct FlowPast {
  std::vector<std::shared_ptr<const SyncRecord>> syncs;  // The last few, newest first.
  std::vector<ErrorGroup> errors;                        // Newest first.
  Time first_seen;
  Time last_record_at;                 // The trigger of the last sync that read any, or else `first_seen`.
  std::optional<Time> complete_until;  // The trigger of the last sync that succeeded.
  std::optional<Time> completed_at;    // And its end.
  std::optional<Time> failing_since;   // The trigger of the first of the syncs that have failed since.
  bool is_delayed = false;             // That sync took longer than the threshold.
  std::optional<double> quarantined;   // The share of its records, in the last 5 minutes in which it read any.
  std::optional<double> records_per_second;
  Duration rate_window{};  // Over which that was measured.
  std::string table;       // The table of its last sync. A flow's id and history belong to its table.

  // Since this coordinator started.
  Counts counts;
  std::int64_t synced = 0;
  std::int64_t failed = 0;
  std::int64_t overruns = 0;                    // Of the threshold.
  std::map<std::string, std::int64_t> handled;  // Records, by stage.
  RequestCounts requests{};                     // To object stores.

  // Null before the first sync has ended.
  [[nodiscard]] const SyncRecord* last_sync() const { return syncs.empty() ? nullptr : syncs.front().get(); }
};

// What a flow's table and source have said.
struct Measure {
  std::optional<Time> at;  // When they were asked, if they were.
  std::string id;
  Counts totals;
  Pending pending;
  std::optional<Duration> delay;
  std::string note;
  std::optional<control::Hindrance> refusal;  // See coordinator::FlowStatus.
  std::optional<Time> unanswered_since;       // Of a question that is still open.
};

struct FlowFacts {
  const Flow* flow = nullptr;
  Status status = Status::running;
  control::FlowHealth health;
  std::optional<SyncRecord> open_sync;
  std::optional<Time> next_trigger;
  std::optional<OpenCommand> command;
  std::shared_ptr<const FlowPast> past;
  Measure measure;                       // Brought up to date by the syncs since, and with the delay of its inputs.
  std::vector<std::string> connections;  // Its source's first, and the lake's too.
  std::vector<std::string> readers;      // The flows that read or join it.
};

struct ConnectionHealth {
  std::optional<Time> checked_at;  // When the last try began.
  bool is_testable = false;        // It has been tried, and something uses it through which it could be.
  std::string error;
  std::string last_error;
  std::optional<Time> last_error_at;
  bool is_silent = false;  // It did not refuse, but gave no answer in time.
  enum class Part : std::uint8_t { other, lake_store, catalog };
  Part part = Part::other;
};

struct ClusterFacts {
  ClusterLoad load;
  std::vector<ClusterEvent> recent_crashes;
  std::int64_t crashes = 0;  // Since this coordinator started.
};

struct Facts {
  Time now;
  bool is_served = false;  // Whether a coordinator is running.
  std::shared_ptr<const Project> project;
  std::map<std::string, FlowFacts> flows;
  std::map<std::string, ConnectionHealth> connections;
  std::map<std::string, ClusterFacts> clusters;
};

// `delay_threshold` times `every`.
std::optional<Duration> threshold_of(const Flow& flow);
Duration duration_of(const SyncRecord& sync, Time now);
// The longer of two delays. It is unknown if either of them is.
std::optional<Duration> longer_delay(std::optional<Duration> one, std::optional<Duration> other);
// Nothing unless the flow's last sync failed.
std::optional<Time> failing_since(const FlowFacts& facts);
Status status_of(const FlowFacts& facts, Time now);
// The flows that it reads.
std::vector<std::string> inputs_of(const Flow& flow);
// Since when its source has owed an answer, to a sync or to a measurement.
std::optional<Time> source_asked_at(const FlowFacts& facts);
// The file that holds it up. One that was written a moment ago is still growing, and holds up nothing.
const HeldInput* stuck_input_of(const FlowFacts& facts, Time now);
// Corrects a flow's measure by what its syncs have done since it was taken, and by the time that has passed.
void bring_up_to_date(FlowFacts& facts, Time now);
// Raises each flow's delay to that of its inputs: a record that has not reached an input is not in the result either.
void pass_delays_on(Facts& facts);

}  // namespace freshet::monitor
