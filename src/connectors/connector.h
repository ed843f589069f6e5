// What a connector implements. docs/connectors.md walks through adding one.
//
// A connector object has no state, lives as long as the program, and is called from any thread.
#pragma once

#include <memory>
#include <set>
#include <string>

#include "config/options/connector_options.h"
#include "connectors/former_writer.h"
#include "connectors/reader.h"
#include "connectors/source.h"
#include "connectors/target.h"
#include "lake/lake.h"

namespace freshet::connectors {

// What the coordinator gives a connector to make a Source from. Only `lake` outlives the call.
struct SourceSetup {
  const SourceDefinition& definition;
  const lake::Lake& lake;
  std::string flow;
  SourceUse use = SourceUse::inspect;
  bool keeps_slices_whole = false;  // The flow's result depends on a slice of stream time coming in one commit.
  bool takes_one_slice = false;     // No commit may have two slices.
  std::string view;                 // The flow's SELECT over its whole inputs, if it has one.
  bool lists_members = false;       // The flow is a family's own. See member_listing.h.
  bool is_member = false;           // Its topic or folder may come and go, which is no failure.
  const Flow* whole = nullptr;      // The whole definition. Null in reach() and for a join's source.
};

class SourceConnector : public config::SourceOptions {
 public:
  // The coordinator's side. It must not reach the source yet. A flow keeps its Source while it is idle, so the object
  // should be small, and share its clients with the other flows of its connection (see shared.h).
  [[nodiscard]] virtual std::unique_ptr<Source> make_source(const SourceSetup& setup) const = 0;
  // The worker's side. There is at least one range.
  [[nodiscard]] virtual Result<std::unique_ptr<Reader>> open_reader(const ReadJob& job) const = 0;
  // `position` is one of this connector's.
  [[nodiscard]] virtual Result<PositionSummary> summarize(const Position& position) const = 0;

  // See source.h. `position` is one of this connector's.
  [[nodiscard]] virtual bool can_continue(const SourceDefinition& /*definition*/, const Position& /*position*/) const {
    return true;
  }
  // Changes where a flow without a position begins. Only a source with a `start` option needs it.
  virtual void rewind(SourceDefinition& /*definition*/, Rewind /*how_far*/) const {}
  // Changes where a flow begins to the first record that an adopted table lacks, and says in words where that is. Empty
  // if the writer has left no word of it, or the user has given an exact start.
  virtual Result<std::string> start_after(SourceDefinition& /*definition*/, const FormerWriter& /*writer*/) const {
    return "";
  }
  // Returns the position without anything that a rollback of the table has made untrue.
  [[nodiscard]] virtual Result<Position> after_rollback(const Position& position) const { return position; }
  // Whether the source's service answers. By default it looks at the source from the beginning.
  [[nodiscard]] virtual Result<void> reach(const SourceSetup& setup) const {
    return make_source(setup)->look({}, "", {});
  }
  // Tries the rights that a sync needs and a look does not, and changes nothing. A failure names the missing one.
  [[nodiscard]] virtual Result<void> try_rights(const SourceSetup& /*setup*/,
                                                std::vector<std::string>& /*warnings*/) const {
    return {};
  }
  // The name from which a schema registry's subjects are made, such as the topic's. Empty if there is no one name.
  [[nodiscard]] virtual std::string subject_name(const ReadSettings& /*source*/) const { return ""; }
  // See source.h.
  [[nodiscard]] virtual std::string warn_of_stopping(const lake::Lake& /*lake*/, const Flow& /*flow*/) const {
    return "";
  }
  [[nodiscard]] virtual Result<std::vector<std::string>> drop_slot(const lake::Lake& /*lake*/,
                                                                   const Flow& /*flow*/) const {
    return invalid("only the family of a PostgreSQL database has a slot");
  }
};

class TargetConnector : public config::TargetOptions {
 public:
  // Runs on a worker. It must record the commit at the target atomically with the rows, and must deliver nothing if the
  // commit is already recorded there.
  virtual Result<void> deliver(const OutsideTarget& target, const Changes& changes,
                               std::set<std::string>& warnings) const = 0;
  // Whether the target's service answers. By default it tries the target's connection.
  [[nodiscard]] virtual Result<void> reach(const OutsideTarget& target) const;
  // Tries each right that a delivery needs, and changes nothing. A failure names the missing one.
  [[nodiscard]] virtual Result<void> try_rights(const OutsideTarget& target, bool /*is_keyed*/) const {
    return reach(target);
  }
};

// A type of connection that only one connector uses.
class ConnectionType : public config::ConnectionOptions {
 public:
  // Whether the settings are well formed and, with `reach`, whether the service answers.
  [[nodiscard]] virtual Result<void> check(const Connection& connection, bool reach) const = 0;
  // For the operator, so it holds no secret.
  [[nodiscard]] virtual std::string address(const Connection& connection) const = 0;
};

}  // namespace freshet::connectors
