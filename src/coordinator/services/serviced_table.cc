#include "coordinator/services/serviced_table.h"

#include "coordinator/services/rewrite_files.h"
#include "table/iceberg/properties.h"
#include "table/placement.h"

namespace freshet::coordinator {

// A table that was registered from elsewhere may still be another project's too, so nothing is cleaned up there.
Result<void> ServicedTable::check_owned() const {
  const iceberg::TableMetadata& metadata = table.metadata();
  if (!iceberg::allows_garbage_collection(metadata.properties))
    return invalid("nothing is deleted, as the table has `gc.enabled` = false");
  if (table::owns_folder(table.lake().path, table.name(), metadata)) return {};
  return invalid("nothing is deleted, as the table is at {}, outside this project's lake", metadata.location);
}

bool ServicedTable::keeps_trail() const {
  const Flow& flow = work.flow;
  return !is_quarantine() && !flow.family && !flow.source.is_log && !flow.source.abilities.is_database &&
         !table::is_in_table_bucket(main.state().side_folder);
}

void ServicedTable::report(const std::string& what) const {
  work.report.done.push_back(is_quarantine() ? "quarantine: " + what : what);
}

RewriteRequest ServicedTable::rewrite_request(const std::string& stage) const {
  const iceberg::TableMetadata& metadata = table.metadata();
  RewriteRequest request{
      .stage = stage, .table = table.empty_batch(stage).layout, .file_size = work.flow.maintenance.file_size};
  request.table.instant = work.next_instant();
  if (!is_quarantine())
    request.sort_order_id = iceberg::sort_order_for(work.flow.sort_by, table.columns(), metadata).id;
  if (request.sort_order_id != 0) request.sort_by = work.flow.sort_by;
  return request;
}

Result<Batch> ServicedTable::rewrite(const RewriteRequest& request, const std::vector<table::FileGroup>& groups) const {
  Batch batch = table.empty_batch(request.stage);
  batch.layout = request.table;
  batch.sort_by = request.sort_by;
  batch.keeps_rows = !request.cutoff && !request.stamp && !request.taken;
  const auto written =
      rewrite_files(work.executor, request, table::join_small_groups(groups, work.executor.units()), work.stop, batch);
  if (!written) discard_files(store(), batch);
  TRY(written);
  return batch;
}

Result<void> ServicedTable::commit_rewrite(Batch& batch) const {
  TRY_ASSIGN(const auto live, table.live_files());
  live->add_idle_deletes(batch.replaced);
  return table.commit(batch);
}

}  // namespace freshet::coordinator
