// The coordinator's side of a source: what is there to read, and in which pieces.
#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "base/clock.h"
#include "lake/lake.h"
#include "model/definition/source.h"
#include "model/messages/events.h"
#include "model/messages/ranges.h"
#include "model/stored/position.h"

namespace freshet {
struct Flow;
}

namespace freshet::connectors {

struct PlanLimits {
  Bytes max_size = 0;
  std::optional<int> shards;
  int units = 1;
  Bytes record_size = 1;  // An estimate, for sources that count records.

  [[nodiscard]] int shards_for(Bytes size) const;
};

// One commit's ranges in source order, cut into shards.
struct Plan {
  std::vector<std::vector<Range>> shards;
  Bytes size = 0;
  std::optional<Time> through;              // The stream time, if the source is other flows.
  std::optional<Time> first_slice;          // For such a source, the stream time of the plan's oldest slice.
  std::optional<Time> changed_at;           // For such a source, the stream time of the plan's newest slice.
  std::vector<std::string> replaced_files;  // All that was read of these before is gone.
};

struct Progress {
  Position position;
  std::vector<Span> spans;
  bool moved = true;  // False if nothing could be taken, so there is nothing to commit.
};

// Used by one sync at a time: look, then plan and advance for as long as there is work.
class Source {
 public:
  virtual ~Source() = default;

  // A source of other flows leaves later slices out of the backlog, though they are pending.
  virtual void limit_to(Time /*stream_time*/) {}
  // Fixes the backlog at all that is available now after `from`. Fails if `from` belongs to another source.
  virtual Result<void> look(const Position& from, const std::string& side_folder, const std::stop_token& stop) = 0;
  [[nodiscard]] virtual bool has_work() const = 0;
  [[nodiscard]] virtual Bytes backlog_size(Bytes record_size) const = 0;
  // May ask the source again. A `record_size` of 0 is unknown.
  virtual Result<Pending> pending(Bytes record_size) = 0;

  // The front of the backlog. It may have no shards when only the position needs storing.
  virtual Result<Plan> plan(const PlanLimits& limits) = 0;
  // Takes a range that had a defect out of the backlog, with the rest of its file.
  virtual void set_aside(const Range& /*range*/, const Error& /*defect*/) {}
  // Takes what was read out of the backlog. There is an outcome for each range.
  virtual Result<Progress> advance(const std::vector<Range>& ranges, const std::vector<RangeOutcome>& outcomes) = 0;
  // After a look from `read`: fails, and says what is gone, unless all that led there could be read again.
  virtual Result<void> check_still_holds(const Position& /*read*/) {
    return invalid("there is no telling whether the source still holds all that the table does");
  }

  // After a look from the newest position: where to look from, to read again what `since` names. `then` is the position
  // before those spans. It is empty if the flow had none yet, and its side files may be gone.
  virtual Result<Position> position_before(const Position& then, const std::vector<Span>& /*since*/) { return then; }

  // After a look, for a family without `route`: the source's topics, folders or tables.
  [[nodiscard]] virtual std::vector<std::string> members_found() const { return {}; }

  // Says that all that was advanced over is committed.
  virtual void acknowledge() {}
  // Closes what it keeps open at the source between syncs.
  virtual void disconnect() {}

  // What was left out of the backlog, and why. A transient fault is a warning; any other fails the sync, once
  // the rest is committed.
  [[nodiscard]] virtual const std::vector<Error>& notices() const {
    static const std::vector<Error> kNone;
    return kNone;
  }
  // The files that notices() names, and that have records which should have been read.
  [[nodiscard]] virtual std::vector<HeldInput> held() const { return {}; }
};

// Only a sync may change anything at the source, such as taking from a queue or mirroring offsets to a group. A
// reset may only make what a database needs to be followed again.
enum class SourceUse : std::uint8_t { inspect, sync, reset };

// The `code` of a failure to look that only a reset of the flow can mend, and which loses nothing by that.
constexpr std::string_view kRebuildCode = "freshet.rebuild";
// Of a failure or a notice: the position belongs to another source, as it does before `freshet switch`.
constexpr std::string_view kOtherSourceCode = "freshet.other-source";
// Of a notice: the source has dropped records that come after the position.
constexpr std::string_view kDataLossCode = "freshet.data-loss";
// Of a failure: an input has taken back rows that the flow has read, so the flow must be rewound too.
constexpr std::string_view kTakenBackCode = "freshet.taken-back";

// Has the flow's connector make its source. `lake` must outlive the source.
std::unique_ptr<Source> make_source(const lake::Lake& lake, const Flow& flow, SourceUse use = SourceUse::inspect);

// Whether the service behind the flow's source answers.
Result<void> reach_source(const lake::Lake& lake, const Flow& flow);

// What goes on growing at the source while the flow does not run, as a warning. Empty if there is no such thing.
std::string warn_of_stopping(const lake::Lake& lake, const Flow& flow);
// Drops the flow's replication slot, which ends that growth. Returns a line for each thing that it dropped.
Result<std::vector<std::string>> drop_slot(const lake::Lake& lake, const Flow& flow);

enum class Rewind : std::uint8_t {
  // For reading again all that a flow has read. A start at a time stays, and one that meant "now" becomes the earliest.
  to_first_read,
  to_earliest,
};

// Changes where the source begins when there is no position.
void rewind(SourceDefinition& source, Rewind how_far);

// What code outside a connector may know of a position.
struct PositionSummary {
  std::string source;                   // In words, such as "the topic 'orders'".
  int partitions = 0;                   // 0 if the position does not tell.
  std::optional<Time> stream_time;      // Through which other flows have been read.
  std::vector<std::string> side_files;  // The names of those that hold a part of the position.
  bool is_copying = false;              // A database's table is being copied, so the rows are not yet consistent.
};

// An empty position, or one that this release cannot read, gives only words. Source::look reports the latter.
PositionSummary summarize(const Position& position);

// The position to look from when the table has been rolled back to it.
Result<Position> after_rollback(const Position& position);

// Whether a flow that has this position can go on in this source, as far as that shows without reaching the source.
bool can_continue(const SourceDefinition& source, const Position& position);

// What to say when a table's checkpoint belongs to another source.
std::unexpected<Error> source_changed(const Position& stored, std::string_view now);

}  // namespace freshet::connectors
