#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "control/control_sql.h"
#include "model/definition/family.h"
#include "model/messages/events.h"

namespace freshet::control {

// Why a flow's last sync failed, if that is one of the causes that a diagnosis names.
enum class Hindrance : std::uint8_t { none, needs_reset, other_source, open_transaction };

// How a flow's last sync went.
struct FlowHealth {
  int failures = 0;  // In a row.
  bool failed = false;
  std::string last_error;
  std::string note;  // A warning that still holds.
  bool paused = false;
  std::optional<Time> held_since;  // The trigger of the first of the failed syncs, or when it was paused.
  std::set<std::string> diverged;  // The further catalogs in which another writer has committed to the table's entry.
  Hindrance hindrance = Hindrance::none;
  std::optional<HeldInput> held;  // The first of those that fail, or else the oldest. `bytes` is that of them all.
  bool filters_all = false;       // The last sync that read records kept none, and `note` says why that may be.

  bool operator==(const FlowHealth&) const = default;
};

// Changes that are written together. `put` and `rename_state` change states, and the others the log: see ControlSql.
class ControlBatch {
 public:
  void put(std::string_view kind, const std::string& name, const Json& body);
  void append(std::string_view kind, const std::string& subject, Time at, const Json& body);
  void keep_newest(std::string_view kind, const std::string& subject, int count);
  void forget_before(std::string_view kind, Time at);
  void rename_state(std::string_view kind, const std::string& from, const std::string& to);
  void rename_entries(std::string_view kind, const std::string& from, const std::string& to);
  void add(const ControlBatch& later) { script_ += later.script_; }

  [[nodiscard]] const std::string& script() const { return script_; }

 private:
  std::string script_;
};

struct LogEntry {
  std::string subject;
  Time at;
  std::string body;
};

struct LogQuery {
  std::vector<std::string_view> kinds;
  std::optional<std::string> subject;
  Time since;
  Time before = Time::max();
  int limit = 1'000'000;
};

// What the coordinator knows and the tables do not. Losing it loses no progress. Safe to share between threads.
class ControlDatabase {
 public:
  // PostgreSQL at `url` if there is one, and otherwise the SQLite file at `path`.
  explicit ControlDatabase(const std::string& path, const std::string& url = "") : sql_(path, url) {}

  [[nodiscard]] Result<FlowHealth> health(const std::string& flow) const;
  // By flow. A flow that has none stored is healthy.
  [[nodiscard]] Result<std::map<std::string, FlowHealth>> health_of_all() const;
  [[nodiscard]] Result<void> set_health(const std::string& flow, const FlowHealth& health) const;

  // What the last look at each family's source or log found.
  [[nodiscard]] Result<KnownMembers> members() const;
  [[nodiscard]] Result<void> set_members(const std::string& family, const std::vector<KnownMember>& members) const;

  // By name.
  [[nodiscard]] Result<std::map<std::string, JsonView>> states(std::string_view kind) const;
  // Newest first.
  [[nodiscard]] Result<std::vector<LogEntry>> entries(const LogQuery& query) const;
  [[nodiscard]] Result<void> write(const ControlBatch& batch) const;

  // Only PostgreSQL has a lease. Takes or renews it unless another coordinator holds it, and returns the `holder` of
  // whoever has it now, with their "id" added. From then on, this object writes nothing while another has the lease.
  [[nodiscard]] Result<JsonView> claim_lease(const std::string& id, const Json& holder, Duration lasts);
  // Null if it has run out.
  [[nodiscard]] Result<JsonView> lease_holder() const;

 private:
  ControlSql sql_;
  mutable std::mutex mutex_;  // Guards claimant_.
  std::string claimant_;      // The id of the last claim_lease(), or empty.
};

}  // namespace freshet::control
