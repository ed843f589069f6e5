#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "lake/flow_table.h"
#include "model/definition/flow.h"
#include "model/messages/ranges.h"

namespace freshet::coordinator {

// Stream time orders the rows of flows that read each other: a row has the trigger time of the sync that first took it
// from an outside source. A flow's watermark is the stream time through which its table is complete.
// Nothing here is stored: it follows from the checkpoints, and from which syncs are open, failed or paused. Safe to
// share between threads.
class Watermarks {
 public:
  explicit Watermarks(Clock& clock) : clock_(clock) {}

  void define(const std::vector<Flow>& flows);

  enum class Reach : std::uint8_t { upstream, connected };
  // A flow that reads or is read holds the flows around it back until its checkpoint has been noted. This gives such
  // flows within reach of `flow` whose checkpoints are not yet known. `flow` itself may be one.
  [[nodiscard]] std::map<std::string, TableName> unknown_around(const std::string& flow, Reach reach) const;
  // Whether the flow's checkpoint is needed, and nobody has yet tried to load it.
  [[nodiscard]] bool is_untried(const std::string& flow) const;
  void mark_tried(const std::string& flow);
  // Whether each reader's checkpoint has been loaded, or that was tried. A flow's first trigger should be later than
  // what its readers have passed, even if the clock has been set back.
  [[nodiscard]] bool knows_readers_of(const std::string& flow) const;
  // Takes the flow's checkpoint from its table, as loaded or just committed.
  void note(const std::string& flow, const lake::FlowTable& table);
  // The same for a family's log, with connectors::LogContents::newest().
  void note_log(const std::string& flow, const lake::FlowTable& table, std::map<std::string, RowLimit> newest);
  // Whether the flow fills a family's log, whose contents as of that commit have not been noted.
  [[nodiscard]] bool lacks_log(const std::string& flow, std::int64_t commit) const;
  // Makes the flow's checkpoint unknown again, after a command that may have taken the table back.
  void forget(const std::string& flow);

  // For syncs that begin: keeps these flows' watermarks where they are, and gives a trigger that none has reached.
  Time begin(const std::vector<std::string>& flows);
  // Keeps the flow's watermark before `since`. Unset lets a flow with an outside source follow the clock again.
  void hold(const std::string& flow, std::optional<Time> since);
  // A flow that reads others has finished all their slices through `time`.
  void reached(const std::string& flow, Time time);

  // A flow with an outside source has finished a sync. Returns whether a lookup was waiting to learn that.
  bool note_synced(const std::string& flow);

  // How far the flow's inputs are complete, and its lookups too after each one's `wait`.
  Time limit_of(const std::string& flow);
  // Whether a sync of this reader would now find slices, or at least `step` of stream time, to move over.
  bool is_ready(const std::string& flow, Duration step);
  // What has a later stream time may still be read, or joined as of its own time. So may the rows of a later commit:
  // one that lands late, as from a writer that was frozen, has a stream time that its readers have passed.
  RowLimit needed_after(const std::string& flow);
  // The position of each flow that reads its changes, or copies them for a join. An unknown position is empty.
  [[nodiscard]] std::vector<Position> reader_positions(const std::string& flow) const;
  // Of the family's member with that routed value. An unknown position is empty.
  [[nodiscard]] Position member_position(const std::string& family, const std::string& value) const;
  [[nodiscard]] bool is_copying(const std::string& flow) const;
  // The flows that read or join it, at any distance, but for members that have nothing to read and no readers.
  [[nodiscard]] std::vector<std::string> downstream_of(const std::string& flow) const;

 private:
  struct Edge {
    std::string flow;
    Duration wait{};
    std::optional<JoinKind> join;  // Unset for an input.
    std::string copy_name;         // Of a join that has a copy.
    bool reads_changes = false;
    std::optional<std::string> route;  // Between a family's log and a member.
  };
  struct Log {
    std::optional<std::int64_t> commit;  // Unset until `newest` is known.
    std::int64_t generation = 0;
    std::map<std::string, RowLimit> newest;
  };
  struct Node {
    TableName table;
    bool reads_flows = false;
    std::vector<Edge> upstream;
    std::vector<Edge> readers;
    std::optional<Checkpoint> checkpoint;
    std::optional<Log> log;
    std::map<std::string, std::string> members;  // Of a log, by routed value.
    bool was_tried = false;
    bool is_copying = false;  // See PositionSummary.
    std::optional<Time> held_since;
    Time reached;
    bool has_first_slice = false;  // Its first sync is over, even if that found nothing.

    [[nodiscard]] bool is_unknown() const {
      return (!checkpoint || (log && !log->commit)) && !(upstream.empty() && readers.empty());
    }
  };
  // One question's answers so far, so that a graph with many paths is walked once.
  using Memo = std::map<const Node*, Time>;

  Time watermark(const Node& node, Memo& memo);
  Time limit(const Node& node, Memo& memo);
  bool has_first_slice(Node& node, Memo& memo);
  // How far `reader` has read the flow at the other end of `edge`.
  static Position position_on(const Node& reader, const Edge& edge);
  // The newest stream time of a member's records in the log, if it has not read them.
  static std::optional<Time> unread_in(const Log& log, const Node& member, const std::string& value);
  // The newest stream time of each input that has rows which `node` has not read.
  [[nodiscard]] std::vector<Time> unread(const Node& node) const;

  Clock& clock_;
  mutable std::mutex mutex_;
  std::map<std::string, Node> nodes_;
  Time promised_;  // The greatest watermark that anyone has been given.
};

}  // namespace freshet::coordinator
