#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "coordinator/commit/managed_table.h"
#include "coordinator/commit/quarantine_table.h"
#include "lake/flow_table.h"
#include "model/definition/flow.h"

namespace freshet::coordinator {

// The table that a flow writes, with its checkpoint and its quarantine.
class MainTable final : public ManagedTable {
 public:
  // For a sync or a table service. The table may be blank. Fails if its rows disagree with its checkpoint, or if
  // another engine has changed it so that the flow cannot go on. The quarantine is brought to the checkpoint.
  static Result<MainTable> load(const lake::Lake& lake, const Flow& flow);
  // For a command that repairs the table, and so must work when load() fails. The table must exist.
  static Result<MainTable> load_unchecked(const lake::Lake& lake, const TableName& name);
  // For a reset or a restore, whose commit continues from another checkpoint than the table's own.
  static Result<MainTable> continuing_from(const lake::Lake& lake, lake::FlowTable state);

  [[nodiscard]] const lake::FlowTable& state() const { return state_; }
  [[nodiscard]] const Checkpoint& checkpoint() const { return state_.checkpoint; }
  [[nodiscard]] std::int64_t next_commit() const { return state_.last_commit + 1; }
  // The path of a side file that the checkpoint names. An empty name gives an empty path.
  [[nodiscard]] std::string path_of_side_file(const std::string& name) const;
  // The commits that wait for the outside target, with `next` after them. See Batch::undelivered.
  [[nodiscard]] std::vector<Undelivered> undelivered_with(Undelivered next) const;

  [[nodiscard]] QuarantineTable& quarantine() { return quarantine_; }
  [[nodiscard]] const QuarantineTable& quarantine() const { return quarantine_; }
  Result<void> reload_quarantine();
  // Must come before the first file of this table or its quarantine is written. See Catalog::reserve.
  Result<void> reserve();

  [[nodiscard]] const TableName& name() const override { return state_.name; }
  [[nodiscard]] const iceberg::TableMetadata& metadata() const override { return state_.metadata; }
  [[nodiscard]] const Schema& columns() const override { return state_.columns.schema; }
  [[nodiscard]] const char* own_snapshot_key() const override { return lake::kCheckpointKey; }
  [[nodiscard]] Batch empty_batch(std::string stage) const override;

  // Moves the rows and the checkpoint together, and then has the quarantine follow.
  Result<void> commit(const Batch& batch) override { return commit(batch, {}); }
  // `on_landed` is called once the rows are in the table, even if this then fails.
  Result<void> commit(const Batch& batch, const std::function<void(const lake::FlowTable&)>& on_landed);

 private:
  MainTable(const lake::Lake& lake, lake::FlowTable state, QuarantineTable quarantine)
      : ManagedTable(lake), state_(std::move(state)), quarantine_(std::move(quarantine)) {}

  Result<void> take_metadata(iceberg::TableMetadata metadata) override {
    return lake::set_metadata(lake(), state_, std::move(metadata));
  }

  lake::FlowTable state_;
  QuarantineTable quarantine_;
  bool quarantine_is_stale_ = false;  // It failed to follow the last commit, and may or may not have.
};

}  // namespace freshet::coordinator
