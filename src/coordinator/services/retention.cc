// Removes the rows that are older than `retention` allows.
#include <algorithm>

#include "base/text.h"
#include "coordinator/services/service.h"
#include "table/file_bounds.h"
#include "table/iceberg/snapshot.h"

namespace freshet::coordinator {
namespace {

// A file that also has rows to keep is written again only once its oldest row is overdue by a tenth of `keep`, or this.
constexpr std::chrono::days kLongestSlack{1};

std::optional<Retention> retention_of(const ServicedTable& serviced) {
  const Flow& flow = serviced.work.flow;
  if (!serviced.is_quarantine()) return flow.retention;
  return flow.quarantine_retention.transform([](Duration keep) { return Retention{std::string(kTimeColumn), keep}; });
}

Result<const Field*> time_column(const Schema& schema, const std::string& name) {
  const std::vector<int> path = find_path(schema, name);
  if (path.empty()) {
    const std::string hint = suggestion(name, field_paths(schema));
    return invalid("`retention` names '{}', which is not a column{}", name, hint.empty() ? "" : "; " + hint);
  }
  const Field& column = field_at(schema, path);
  if (column.kind == Kind::date || column.kind == Kind::timestamp || column.kind == Kind::timestamptz) return &column;
  return invalid("`retention` needs a date or a timestamp, but '{}' is of type {}", name, excerpt(type_name(column)));
}

// Retention waits for the flows that read the table, and for its outside target.
Result<std::vector<LiveFile>> no_longer_needed(const ServicedTable& serviced, std::vector<LiveFile> files) {
  if (serviced.is_quarantine()) return files;
  const bool target_lags = serviced.work.flow.target && !serviced.main.checkpoint().undelivered.empty();
  const RowLimit needed_after = target_lags ? RowLimit{} : serviced.work.needed_after();
  const auto spare_files_past = [&](int column_id, std::int64_t limit) -> Result<void> {
    TRY(table::add_missing_bounds(serviced.store(), files, serviced.table.columns(), column_id));
    std::erase_if(files, [&](const LiveFile& file) {
      const auto bounds = iceberg::integer_bounds(file.data, column_id);
      return !bounds || bounds->second > limit;
    });
    return {};
  };
  const OwnColumns own = serviced.table.own_columns();
  if (needed_after.time != kAfterAllRows.time) TRY(spare_files_past(own.time, to_micros(needed_after.time)));
  if (needed_after.commit != kAfterAllRows.commit) TRY(spare_files_past(own.commit, needed_after.commit));
  return files;
}

class RetentionService final : public TableService {
 public:
  [[nodiscard]] bool is_due(const Occasion& occasion) const override {
    return occasion.is_periodic || occasion.has_grown;
  }

  Result<Planned> plan(const ServicedTable& serviced) override {
    const auto retention = retention_of(serviced);
    if (!retention) return Planned::nothing;
    TRY_ASSIGN(const auto live, serviced.table.live_files());
    if (live->files.empty()) return Planned::nothing;
    TRY_ASSIGN(const Field* column, time_column(serviced.table.columns(), retention->column));
    cutoff_ = {column->id, serviced.now() - retention->keep};
    const Duration slack = serviced.budget ? std::min<Duration>(retention->keep / 10, kLongestSlack) : Duration::zero();
    TRY_ASSIGN(auto files, no_longer_needed(serviced, live->files));
    TRY(table::add_missing_bounds(serviced.store(), files, serviced.table.columns(), column->id));
    plan_ = table::plan_retention(files, *column, cutoff_.time, slack);
    if (plan_.dropped.empty() && plan_.thinned.empty()) return Planned::nothing;
    return serviced.budget && table::limit_to(*serviced.budget, plan_.thinned) ? Planned::part : Planned::all;
  }

  Result<void> commit(const ServicedTable& serviced) override {
    RewriteRequest request = serviced.rewrite_request("retention");
    request.cutoff = cutoff_;
    TRY_ASSIGN(Batch batch, serviced.rewrite(request, plan_.thinned));
    for (const DataFile& file : plan_.dropped) {
      batch.replaced.insert(file.path);
      batch.counts.removed += file.records;
    }
    TRY(serviced.commit_rewrite(batch));
    serviced.report(text("removed {} past their retention", counted(batch.counts.removed, "row")));
    return {};
  }

 private:
  Cutoff cutoff_;
  table::RetentionPlan plan_;
};

}  // namespace

std::unique_ptr<TableService> make_retention() { return std::make_unique<RetentionService>(); }

}  // namespace freshet::coordinator
