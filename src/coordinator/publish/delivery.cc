#include "coordinator/publish/delivery.h"

#include "connectors/connection.h"
#include "table/iceberg/snapshot.h"
#include "table/live_files.h"

namespace freshet::coordinator {
namespace {

// The rows that `commit` wrote. A row that a later commit has replaced or deleted is no longer among them, and the
// later commit's changes stand for it.
TableRange rows_of(const MainTable& table, const table::LiveFiles& live, std::int64_t commit, bool with_time) {
  TableRange range{.table = table.name(),
                   .columns = table.columns(),
                   .united = table.columns(),
                   .from = {commit - 1, Time::max()},
                   .to = {commit, Time::max()}};
  std::erase_if(range.united, [&](const Field& field) {
    return field.name == kCommitColumn || (field.name == kTimeColumn && !with_time);
  });
  for (const LiveFile& file : live.files) {
    const auto bounds = iceberg::integer_bounds(file.data, table.own_columns().commit);
    if (!bounds || (bounds->first <= commit && commit <= bounds->second))
      range.pieces.push_back({table::without_statistics(file), 0, file.data.records});
  }
  return range;
}

}  // namespace

Result<void> check_target(const OutsideTarget& target) {
  return within("the target", connectors::check_connection(target.connection, /*reach=*/true));
}

Result<void> deliver_changes(const FlowWork& work, MainTable& table) {
  TRY_ASSIGN(const auto live, table.live_files());
  const bool with_time = work.flow.aggregation && work.flow.aggregation->appends;
  std::vector<std::string> key = table.checkpoint().merge.key;
  // An aggregate without groups has one row. A name that is no column's says so.
  if (key.empty() && work.flow.merging.rule == Merging::Rule::upsert) key = {""};
  Batch batch = table.empty_batch(std::string(DeliverRequest::kTag));
  batch.sort_by = work.flow.sort_by;
  std::vector<Undelivered>& rest = batch.undelivered.emplace(table.checkpoint().undelivered);
  Result<void> outcome;
  while (!rest.empty()) {
    const Undelivered& next = rest.front();
    DeliverRequest request{table.state().flow_id(),
                           *work.flow.target,
                           rows_of(table, *live, next.commit, with_time),
                           key,
                           table.path_of_side_file(next.removed),
                           table.path_of_side_file(next.changes)};
    const auto result = within("the target", work.executor.run_one(std::move(request), work.stop));
    if (!result) {
      outcome = std::unexpected(result.error());
      break;
    }
    work.report.warnings.insert_range(result->warnings);
    rest.erase(rest.begin());
  }
  if (rest.size() < table.checkpoint().undelivered.size()) TRY(table.commit(batch));
  return outcome;
}

}  // namespace freshet::coordinator
