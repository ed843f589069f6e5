// The `change set` stage: writes the difference between two states of a table, or unites several change sets.
#include "worker/changes/change_set_task.h"

#include <arrow/record_batch.h>

#include <map>

#include "table/deletes/position_deletes.h"
#include "table/layout.h"
#include "table/rows/file_scan.h"
#include "worker/changes/change_set_writer.h"

namespace freshet::worker {
namespace {

Result<ChangeSetResult> unite_sets(const ChangeSetRequest& request, storage::Store& store,
                                   const std::function<bool()>& goes_on) {
  ChangeSetFile file(store, request.table);
  const table::FileScan scan{store, file.columns(), /*falls_back_to_names=*/true};
  for (const ChangeSet& set : request.to_unite) {
    TRY(scan.all({table::side_file_path(request.table.side_folder, set.name)},
                 [&](const codec::BatchPtr& rows, std::int64_t /*first*/) {
                   return goes_on() ? file.append(*rows) : cancelled();
                 }));
  }
  TRY_ASSIGN(std::optional<ChangeSet> united, file.finish());
  united.value().first_commit = request.to_unite.front().first_commit;
  united->oldest = request.to_unite.front().oldest;
  united->last_commit = request.to_unite.back().last_commit;
  united->newest = request.to_unite.back().newest;
  return ChangeSetResult{united};
}

// The rows of `file` that are deleted, or that are live in `others` too.
Result<table::RowSet> rows_not_only_in(storage::Store& store, const LiveFile& file,
                                       const std::map<std::string, const LiveFile*>& others) {
  TRY_ASSIGN(table::RowSet rows, table::read_deletes(store, file.data, file.deletes));
  const auto other = others.find(file.data.path);
  if (other == others.end()) return rows;
  TRY_ASSIGN(const table::RowSet deleted_there, table::read_deletes(store, file.data, other->second->deletes));
  for (std::int64_t row = 0; row < file.data.records; ++row) {
    if (!deleted_there.contains(row)) rows.add(row);
  }
  return rows;
}

std::map<std::string, const LiveFile*> by_path(const std::vector<LiveFile>& files) {
  std::map<std::string, const LiveFile*> found;
  for (const LiveFile& file : files) found[file.data.path] = &file;
  return found;
}

Result<ChangeSetResult> compare_snapshots(const ChangeSetRequest& request, storage::Store& store,
                                          const std::function<bool()>& goes_on) {
  ChangeSetWriter writer(store, request.table, request.table.key, request.stamp, request.cache_folder, goes_on);
  const auto before = by_path(request.before);
  const auto after = by_path(request.after);
  for (const LiveFile& file : request.before) {
    TRY_ASSIGN(const table::RowSet left_out, rows_not_only_in(store, file, after));
    if (left_out.size() < file.data.records) TRY(writer.went(file.data, left_out));
  }
  for (const LiveFile& file : request.after) {
    TRY_ASSIGN(const table::RowSet left_out, rows_not_only_in(store, file, before));
    if (left_out.size() < file.data.records) TRY(writer.came(file.data, left_out, ChangeSetWriter::Rows::all));
  }
  TRY_ASSIGN(auto set, writer.finish());
  return ChangeSetResult{std::move(set), writer.deleted_rows()};
}

}  // namespace

Result<ChangeSetResult> run_change_set(const ChangeSetRequest& request, storage::Store& store,
                                       const std::function<bool()>& goes_on) {
  return request.to_unite.empty() ? compare_snapshots(request, store, goes_on) : unite_sets(request, store, goes_on);
}

}  // namespace freshet::worker
