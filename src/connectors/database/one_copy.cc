#include "connectors/database/one_copy.h"

#include <algorithm>
#include <climits>
#include <set>
#include <utility>

#include "connectors/database/connector.h"
#include "connectors/database/log_record.h"
#include "connectors/database/sources.h"
#include "connectors/database/spool.h"
#include "connectors/registry.h"

namespace freshet::connectors {

// MySQL cannot share a snapshot between connections, so the coordinator reads, and workers decode.
struct OneCopy {
  std::shared_ptr<TableSession> session;
  SourceTable table;
};

namespace {

class OneCopySource final : public Source {
 public:
  OneCopySource(const DatabaseKind& kind, const SourceSetup& setup)
      : kind_(kind), store_(setup.lake.store), copy_(setup.definition.options.as<DatabaseOptions>().one_copy) {}

  Result<void> look(const Position& /*from*/, const std::string& side_folder, const std::stop_token& stop) override {
    if (!copy_) return invalid("name a member of a database's family; `freshet ingest` copies a whole database");
    if (spool_) return invalid("the copy was cut short, and its snapshot is gone; run the command again");
    stop_ = stop;
    spool_.emplace(store_, side_folder);
    return copy_->session->begin_frozen(copy_->table);
  }

  [[nodiscard]] bool has_work() const override { return !is_done_; }
  [[nodiscard]] Bytes backlog_size(Bytes /*record_size*/) const override { return spool_->size(); }
  Result<Pending> pending(Bytes /*record_size*/) override { return Pending{}; }

  Result<Plan> plan(const PlanLimits& limits) override {
    codec::avro::Writer record;
    while (!is_read_ && spool_->size() < limits.max_size) {
      if (stop_.stop_requested()) return cancelled();
      TRY_ASSIGN(const codec::LoggedRow* row, copy_->session->next_row());
      is_read_ = row == nullptr;
      if (is_read_) break;
      record.clear();
      write_record({LogRecord::Kind::written}, *row, record);
      TRY(spool_->add(0, record.written()));
    }
    TRY_ASSIGN(const std::vector<SpoolPiece> pieces, spool_->pieces());
    Plan plan{.size = spool_->size()};
    const std::ptrdiff_t count = std::clamp<std::ptrdiff_t>(std::ssize(pieces), 1, limits.shards_for(plan.size));
    for (std::ptrdiff_t shard = 0; shard < count; ++shard) {
      const auto bound = [&](std::ptrdiff_t of) { return pieces.begin() + (of * std::ssize(pieces) / count); };
      plan.shards.push_back({ConnectorPart::of(
          RowsRange{.table = store_table(copy_->table), .pieces = {bound(shard), bound(shard + 1)}})});
    }
    return plan;
  }

  Result<Progress> advance(const std::vector<Range>& /*ranges*/,
                           const std::vector<RangeOutcome>& /*outcomes*/) override {
    spool_->clear();
    is_done_ = is_read_;
    return Progress{store_position({.is_one_copy = true}, kind_.name())};
  }

 private:
  const DatabaseKind& kind_;
  storage::Store& store_;
  std::shared_ptr<OneCopy> copy_;
  std::stop_token stop_;
  std::optional<Spool> spool_;
  bool is_read_ = false;
  bool is_done_ = false;
};

}  // namespace

Result<CopyFlows> copy_flows(const Flow& like, const std::string& space) {
  const auto& connector = dynamic_cast<const DatabaseConnector&>(source_connector(like.source.connector));
  TRY_ASSIGN(const std::shared_ptr<TableSession> session, connector.open_session(like.source));
  TRY_ASSIGN(DatabaseCatalog catalog, session->freeze());
  std::set<std::string> schemas;
  for (const SourceTable& table : catalog.tables) schemas.insert(table.schema);
  // Tables outside the usual schema have their schema's name before their own.
  MemberRules rules{.family = space,
                    .placeholder = std::string(kTablePlaceholder),
                    .table = space + ".{schema}_{table}",
                    .max_members = INT_MAX};
  rules.tables_by_pattern.push_back({schemas.size() == 1 ? "*" : "public.*", space + ".{table}"});
  MemberRegister names(rules, {});
  CopyFlows copies{.warnings = std::move(catalog.warnings)};
  for (SourceTable& table : catalog.tables) {
    check_columns(table);
    const auto place = table.problem.empty() ? names.admit(table.name())
                                             : invalid("{} is left out, because {}", table.name(), table.problem);
    if (!place) {
      copies.warnings.push_back(place.error().message);
      continue;
    }
    Flow& flow = copies.flows.emplace_back(like);
    flow.table = names.name_at(*place).table;
    flow.name = flow.table.full();
    flow.merging = {.cache_folder = like.merging.cache_folder};
    flow.source.name = table.name();
    flow.source.options =
        ConnectorPart::of(DatabaseOptions{.one_copy = std::make_shared<OneCopy>(session, std::move(table))});
  }
  return copies;
}

bool is_one_copy(const Position& position, const Flow& flow) {
  return load_position(position, flow.source.connector).value_or(std::nullopt).value_or(LogPosition{}).is_one_copy;
}

std::unique_ptr<Source> make_one_copy_source(const DatabaseKind& kind, const SourceSetup& setup) {
  return std::make_unique<OneCopySource>(kind, setup);
}

}  // namespace freshet::connectors
