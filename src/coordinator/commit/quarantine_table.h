#pragma once

#include <cstdint>
#include <string>

#include "coordinator/commit/managed_table.h"
#include "lake/flow_table.h"
#include "table/iceberg/snapshot.h"

namespace freshet::coordinator {

// The last commit of the main table that the quarantine has followed.
constexpr const char* kFollowsKey = "freshet.follows-commit";

// The table of the records that a flow has set aside. Two tables cannot commit together, so the main table's checkpoint
// names the files that each commit adds here, and this table follows, at once or after a crash.
class QuarantineTable final : public ManagedTable {
 public:
  // It is blank if it does not exist yet.
  static Result<QuarantineTable> load(const lake::Lake& lake, const TableName& main);

  [[nodiscard]] const TableName& name() const override { return name_; }
  [[nodiscard]] const iceberg::TableMetadata& metadata() const override { return metadata_; }
  [[nodiscard]] const Schema& columns() const override { return metadata_.schema; }
  [[nodiscard]] const char* own_snapshot_key() const override { return kFollowsKey; }
  [[nodiscard]] Batch empty_batch(std::string stage) const override;
  // Only for table services. Records come and go through follow().
  Result<void> commit(const Batch& batch) override;

  // Must come before its first file is written. See Catalog::reserve.
  Result<void> reserve();
  // Where and how workers write its files.
  [[nodiscard]] Result<TableLayout> layout() const;

  // Brings this table to `main`'s checkpoint: forward after a commit or a crash, and back after a rollback.
  // It must succeed before the main table's next commit, whose checkpoint no longer names these files.
  Result<void> follow(const lake::FlowTable& main);

  // The name of a savepoint that has that snapshot of the main table, or empty. A savepoint has a tag on both tables.
  [[nodiscard]] std::string savepoint_at(const iceberg::TableMetadata& main,
                                         std::optional<std::int64_t> snapshot_id) const;

  // For a restore of the main table to `checkpoint`, which may be that of `savepoint`. Returns the restore's
  // QuarantineChange::becomes, and keeps those files from expiring until this table has followed.
  Result<std::string> prepare_restore(const std::string& savepoint, const Checkpoint& checkpoint);

 private:
  QuarantineTable(const lake::Lake& lake, TableName name, iceberg::TableMetadata metadata)
      : ManagedTable(lake), name_(std::move(name)), metadata_(std::move(metadata)) {}

  Result<void> take_metadata(iceberg::TableMetadata metadata) override {
    metadata_ = std::move(metadata);
    return {};
  }
  // A snapshot with the records that this table had at `checkpoint`, or null for none. With `may_leave_files_out`, it
  // may also have files that hold only later records. `saved` is one more snapshot to try.
  [[nodiscard]] Result<const iceberg::Snapshot*> snapshot_for(const Checkpoint& checkpoint, bool may_leave_files_out,
                                                              const iceberg::Snapshot* saved = nullptr) const;

  TableName name_;
  iceberg::TableMetadata metadata_;
};

// Whether it is a flow's main table or a quarantine, and not another engine's table.
bool is_made_by_a_flow(const iceberg::TableMetadata& table);

// The quarantine's snapshot that was current while the main table was at `commit`. If that has expired, the result is
// an older snapshot, or null.
const iceberg::Snapshot* quarantine_at(const iceberg::TableMetadata& quarantine, std::int64_t commit);

// Whether another engine has rolled `main` back, and the quarantine has not followed that yet.
bool awaits_rollback(const iceberg::TableMetadata& quarantine, const lake::FlowTable& main);

// Whether retention has ever removed records, so that there may be fewer than were quarantined.
bool was_thinned(const iceberg::TableMetadata& quarantine);

// Whether `main`'s last commit has quarantined records that the quarantine does not show yet.
bool lacks_last_commit(const iceberg::TableMetadata& quarantine, const lake::FlowTable& main);

}  // namespace freshet::coordinator
