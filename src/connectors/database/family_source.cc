// The source of a database's family. It keeps its connection from one sync to the next, because a database may take
// long to find its place in its log again. It holds nothing that a crash could lose: the database is told only of what
// the lake has.
#include <algorithm>
#include <cctype>
#include <utility>

#include "base/text.h"
#include "codec/bytes/checksum.h"
#include "connectors/database/capture.h"
#include "connectors/database/sources.h"
#include "lake/flow_table.h"
#include "model/definition/flow.h"

namespace freshet::connectors {
namespace {

// While only other tables change, the position is stored no more often than this.
constexpr std::chrono::seconds kBetweenIdleCommits{10};
// Each change of a table's definition that is found on the way moves the end. The rest waits for the next sync.
constexpr int kMostEndsInASync = 4;

class FamilySource final : public Source {
 public:
  FamilySource(const DatabaseKind& kind, const SourceSetup& setup)
      : kind_(kind), lake_(setup.lake), flow_(*setup.whole), use_(setup.use) {}

  Result<void> look(const Position& from, const std::string& side_folder, const std::stop_token& stop) override {
    TRY_ASSIGN(const auto stored, load_position(from, kind_.name()));
    if (!stored && !from.empty()) return source_changed(from, "a database");
    stop_ = stop;
    notices_.clear();
    return or_disconnect(look_from(stored, side_folder));
  }

  [[nodiscard]] bool has_work() const override {
    if (!open_ || use_ == SourceUse::inspect) return false;
    const bool may_commit_idle = lake_.clock.now() >= last_idle_commit_ + kBetweenIdleCommits;
    return !is_at_end_ || open_->capture.has_anything() || !advanced_ ||
           (may_commit_idle && open_->position != advanced_);
  }

  [[nodiscard]] Bytes backlog_size(Bytes /*record_size*/) const override { return open_ ? open_->spool.size() : 0; }
  [[nodiscard]] const std::vector<Error>& notices() const override { return notices_; }
  Result<Pending> pending(Bytes /*record_size*/) override { return pending_; }

  [[nodiscard]] std::vector<std::string> members_found() const override {
    std::vector<std::string> names;
    if (!open_) return names;
    for (const SourceTable& table : open_->capture.tables()) {
      if (!table.is_gone) names.push_back(table.name());
    }
    return names;
  }

  Result<Plan> plan(const PlanLimits& /*limits*/) override {
    if (!is_at_end_) TRY(or_disconnect(read_on()));
    if (!open_->capture.has_anything()) return Plan{};
    TRY_ASSIGN(CapturedRange range, open_->capture.range());
    return Plan{{{ConnectorPart::of(std::move(range))}}, open_->spool.size()};
  }

  Result<Progress> advance(const std::vector<Range>& ranges, const std::vector<RangeOutcome>& /*outcomes*/) override {
    const Span span{"changes", advanced_ ? advanced_->sequence : 0, open_->position.sequence};
    // After changes of its own, a member may be waiting for the next position.
    last_idle_commit_ = ranges.empty() ? lake_.clock.now() : Time();
    advanced_ = open_->position;
    open_->capture.clear();
    return Progress{store_position(*advanced_, kind_.name()), {span}};
  }

  void acknowledge() override {
    if (open_ && advanced_ && use_ == SourceUse::sync) open_->log->acknowledge(advanced_->at);
  }

  void disconnect() override { open_.reset(); }

 private:
  // The state that is thrown away with the connection.
  struct Open {
    Open(FamilySource& source, LogPosition from, std::vector<SourceTable> tables, const std::string& side_folder)
        : position(std::move(from)),
          log(source.kind_.open_log(source.flow_.source, source.flow_.name, position)),
          spool(source.lake_.store, side_folder),
          capture({source.flow_.family.value(), position, spool, source.flow_.max_commit_size,
                   [this, may_publish = source.use_ != SourceUse::inspect] { return log->describe(may_publish); }},
                  std::move(tables)) {}

    LogPosition position;
    std::unique_ptr<DatabaseLog> log;
    Spool spool;
    Capture capture;
  };

  Result<void> or_disconnect(Result<void> done) {
    if (!done) disconnect();
    take_unknown_as_transient(done);
    return done;
  }

  Result<void> look_from(const std::optional<LogPosition>& stored, const std::string& side_folder) {
    if (!open_ || !stored || stored != advanced_) {
      disconnect();
      const bool needs_tables = stored && use_ != SourceUse::inspect;
      TRY_ASSIGN(auto tables, needs_tables ? load_tables(*stored) : std::vector<SourceTable>{});
      open_.emplace(*this, stored ? *stored : names_at_source(lake_, flow_), std::move(tables), side_folder);
      advanced_ = stored;
    }
    TRY_ASSIGN(pending_, open_->log->check(stored));
    if (stored && pending_.bytes != 0 && pending_.records != 0) pending_.oldest = from_micros(stored->micros);
    if (open_->capture.has_old_catalog() || !open_->log->logs_definitions()) TRY(open_->capture.read_catalog());
    if (use_ == SourceUse::inspect) {
      note_warnings();
      return {};
    }
    if (!stored) {
      TRY_ASSIGN(open_->position.server, open_->log->start(use_ == SourceUse::reset));
    }
    ends_found_ = 0;
    TRY(find_end());
    if (!stored) open_->position.at = end_.at;
    return read_on();
  }

  [[nodiscard]] Result<std::vector<SourceTable>> load_tables(const LogPosition& at) const {
    TRY_ASSIGN(const lake::FlowTable log, lake::load_flow_table(lake_, flow_.table));
    if (load_position(log.checkpoint.position, kind_.name()).value_or(std::nullopt) != at)
      return fail(Fault::conflict, "another writer has changed {}", flow_.table.full());
    TRY_ASSIGN(const InputSchemas schemas, lake::load_input_schemas(lake_, log));
    std::vector<SourceTable> tables;
    for (const auto& [name, stored] : schemas.tables) {
      TRY_ASSIGN(tables.emplace_back(), load_table(stored));
    }
    return tables;
  }

  Result<void> find_end() {
    TRY_ASSIGN(end_, open_->log->find_end());
    open_->capture.note_end_found();
    ++ends_found_;
    is_at_end_ = false;
    return {};
  }

  // Until there is a commit's worth, or the end is reached.
  Result<void> read_on() {
    Capture& capture = open_->capture;
    while (!is_at_end_ && !capture.is_full()) {
      if (!kind_.has_passed(open_->position.at, end_.at)) {
        TRY(open_->log->read(open_->position, end_.at, capture, stop_));
        continue;
      }
      is_at_end_ = !capture.needs_later_end() || ends_found_ == kMostEndsInASync;
      if (is_at_end_) {
        capture.start_tables(end_);
      } else {
        TRY(capture.read_catalog());
        TRY(find_end());
      }
    }
    note_warnings();
    return {};
  }

  void note_warnings() {
    for (std::string& warning : open_->capture.take_warnings()) {
      if (!std::ranges::contains(notices_, warning, &Error::message))
        notices_.push_back({Fault::transient, std::move(warning)});
    }
  }

  const DatabaseKind& kind_;
  const lake::Lake& lake_;
  const Flow flow_;
  SourceUse use_;
  std::optional<Open> open_;
  std::optional<LogPosition> advanced_;  // What the lake has, unless the last commit has failed.
  Time last_idle_commit_;

  // Of the open sync.
  std::stop_token stop_;
  LogEnd end_;
  int ends_found_ = 0;
  bool is_at_end_ = true;
  Pending pending_;
  std::vector<Error> notices_;
};

}  // namespace

// PostgreSQL allows a slot's name 63 lower-case letters, digits and underscores. An existing log keeps its names.
LogPosition names_at_source(const lake::Lake& lake, const Flow& family) {
  const auto options = family.source.options.as<DatabaseOptions>();
  std::string own = fold_case(family.name).substr(0, 40);
  std::ranges::replace_if(own, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  own = text("freshet_{}_{:08x}", own, codec::checksum(text("{} {}", lake.path, family.name)));
  const auto log = lake::load_flow_table(lake, family.table);
  const auto stored =
      log ? load_position(log->checkpoint.position, family.source.connector).value_or(std::nullopt) : std::nullopt;
  return {.slot = !options.slot.empty() ? options.slot
                  : stored              ? stored->slot
                                        : own,
          .publication = !options.publication.empty() ? options.publication
                         : stored                     ? stored->publication
                                                      : own};
}

std::unique_ptr<Source> make_family_source(const DatabaseKind& kind, const SourceSetup& setup) {
  return std::make_unique<FamilySource>(kind, setup);
}

}  // namespace freshet::connectors
