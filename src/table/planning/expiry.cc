#include "table/planning/expiry.h"

#include <algorithm>
#include <functional>

#include "table/iceberg/properties.h"

namespace freshet::table {
namespace {

using iceberg::Snapshot;
using iceberg::TableMetadata;

std::int64_t age_ms(const Snapshot& snapshot, Time now) { return (now - snapshot.time).count(); }

// A reference's own settings, and the table's where it has none.
iceberg::RetentionPolicy retention_of(const iceberg::Reference& reference, const iceberg::RetentionPolicy& table) {
  const auto either = [&](auto setting) {
    return reference.retention.*setting ? reference.retention.*setting : table.*setting;
  };
  using Policy = iceberg::RetentionPolicy;
  return {either(&Policy::min_snapshots_to_keep), either(&Policy::max_snapshot_age_ms),
          either(&Policy::max_ref_age_ms)};
}

// The snapshots that freshet.yaml keeps, of whichever branch.
std::set<std::int64_t> kept_by_maintenance(const TableMetadata& table, const Maintenance& policy, Time now) {
  std::vector<const Snapshot*> newest_first;
  newest_first.reserve(table.snapshots.size());
  for (const auto& [id, snapshot] : table.snapshots) newest_first.push_back(&snapshot);
  std::ranges::sort(newest_first, std::greater(), &Snapshot::sequence_number);
  std::set<std::int64_t> kept;
  for (std::int64_t rank = 0; rank < std::ssize(newest_first) && rank < policy.keep_snapshots; ++rank) {
    if (rank == 0 || newest_first[rank - 1]->time > now - policy.keep_history) kept.insert(newest_first[rank]->id);
  }
  return kept;
}

class ExpiryPlanner {
 public:
  ExpiryPlanner(const TableMetadata& table, const iceberg::RetentionPolicy& retention, const Maintenance& policy,
                Time now)
      : table_(table), retention_(retention), now_(now), by_maintenance_(kept_by_maintenance(table, policy, now)) {
    for (const Snapshot* snapshot : table.ancestors()) on_main_.insert(snapshot->id);
  }

  iceberg::TableChange plan(const std::string& needed_key) {
    iceberg::TableChange change = iceberg::no_change(table_, now_);
    for (const auto& [name, reference] : table_.references) {
      const iceberg::RetentionPolicy retention = retention_of(reference, retention_);
      if (name != "main" && is_past_its_age(reference, retention)) {
        change.tags[name] = std::nullopt;
      } else if (reference.is_tag) {
        kept_.insert(reference.snapshot_id);
      } else {
        keep_branch(reference.snapshot_id, retention, name == "main");
      }
    }
    for (const Snapshot* snapshot : table_.ancestors()) {
      kept_.insert(snapshot->id);
      if (snapshot->summary.contains(needed_key)) break;
    }
    for (const auto& [id, snapshot] : table_.snapshots) {
      if (!kept_.contains(id) && (on_branches_.contains(id) || !keeps_unreferenced(snapshot)))
        change.expired.insert(id);
    }
    return change;
  }

 private:
  [[nodiscard]] bool is_past_its_age(const iceberg::Reference& reference,
                                     const iceberg::RetentionPolicy& retention) const {
    const auto head = table_.snapshots.find(reference.snapshot_id);
    return retention.max_ref_age_ms && head != table_.snapshots.end() &&
           age_ms(head->second, now_) > *retention.max_ref_age_ms;
  }

  void keep_branch(std::int64_t head, const iceberg::RetentionPolicy& retention, bool is_main) {
    const std::int64_t least = std::max<std::int64_t>(1, retention.min_snapshots_to_keep.value_or(1));
    std::int64_t count = 0;
    bool is_young = true;
    for (const Snapshot* snapshot : table_.ancestors_of(head)) {
      on_branches_.insert(snapshot->id);
      if (retention.max_snapshot_age_ms) {
        is_young = (is_young || count <= least) && age_ms(*snapshot, now_) <= *retention.max_snapshot_age_ms;
      } else {
        is_young = is_main ? by_maintenance_.contains(snapshot->id) : !on_main_.contains(snapshot->id);
      }
      if (count++ < least || is_young) kept_.insert(snapshot->id);
    }
  }

  // For a snapshot that is on no branch, such as one that a rollback has left behind.
  [[nodiscard]] bool keeps_unreferenced(const Snapshot& snapshot) const {
    return retention_.max_snapshot_age_ms ? age_ms(snapshot, now_) <= *retention_.max_snapshot_age_ms
                                          : by_maintenance_.contains(snapshot.id);
  }

  const TableMetadata& table_;
  iceberg::RetentionPolicy retention_;
  Time now_;
  std::set<std::int64_t> by_maintenance_;
  std::set<std::int64_t> on_main_;
  std::set<std::int64_t> on_branches_;
  std::set<std::int64_t> kept_;
};

}  // namespace

Result<iceberg::TableChange> plan_expiry(const TableMetadata& table, const Maintenance& policy, Time now,
                                         const std::string& needed_key) {
  TRY_ASSIGN(const iceberg::RetentionPolicy retention, iceberg::table_retention(table.properties));
  return ExpiryPlanner(table, retention, policy, now).plan(needed_key);
}

bool is_expiry_due(const TableMetadata& table, const iceberg::TableChange& expiry, const Maintenance& policy) {
  constexpr int kShare = 5;
  const auto main = table.references.find("main");
  const iceberg::RetentionPolicy retention =
      retention_of(main == table.references.end() ? iceberg::Reference{} : main->second,
                   iceberg::table_retention(table.properties).value_or(iceberg::RetentionPolicy{}));
  const std::int64_t kept_ms = retention.max_snapshot_age_ms.value_or(policy.keep_history.count());
  const auto is_overdue = [&](std::int64_t id) {
    return age_ms(table.snapshots.at(id), expiry.time) - (kept_ms / kShare) > kept_ms;
  };
  return !expiry.tags.empty() || std::ssize(expiry.expired) > policy.keep_snapshots / kShare ||
         std::ranges::any_of(expiry.expired, is_overdue);
}

}  // namespace freshet::table
