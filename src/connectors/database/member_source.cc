// The source of a database's member. A copy starts at the end of the family's log as that is then. The member reads the
// table in chunks, and then replays the log from that start. Its table is exact once the replay has passed the place at
// which the copy ended. Whatever has made the log useless to it, it copies again.
#include <algorithm>
#include <utility>

#include "base/hindrance.h"
#include "base/text.h"
#include "connectors/database/chunk_planner.h"
#include "connectors/database/sources.h"
#include "connectors/flow/log.h"
#include "connectors/position.h"
#include "model/definition/flow.h"
#include "model/schema/schema_growth.h"

namespace freshet::connectors {
namespace {

// The version of a table that has gone, or is left out.
constexpr std::int64_t kNoVersion = -1;

// Why the rows of a new copy cannot go into the table that an earlier one has filled. Empty if they can. With
// `is_depended_on`, the table is worth keeping even with a column that is always null.
std::string why_incompatible(const TableCopy& before, const SourceTable& table, bool is_depended_on) {
  if (before.key != table.key) return "its key has changed";
  for (const auto& [name, type] : before.columns) {
    const auto now = std::ranges::find(table.columns, name, &SourceColumn::name);
    if (now == table.columns.end()) {
      if (is_depended_on) continue;
      return text("its column '{}' has gone", name);
    }
    const bool is_wider = is_promotion(parse_type(type).value_or(Field{}), parse_type(now->type).value_or(Field{}));
    const bool widens_in_place = is_wider && is_depended_on && !table.is_in_key(*now);
    if (now->type != type && !widens_in_place)
      return text("its column '{}' has changed from {} to {}", name, type, now->type);
  }
  return "";
}

void add_columns(const SourceTable& table, TableCopy& copy) {
  for (const SourceColumn& column : table.columns) {
    const auto known = std::ranges::find(copy.columns, column.name, &std::pair<std::string, std::string>::first);
    (known != copy.columns.end() ? *known : copy.columns.emplace_back()) = {column.name, column.type};
  }
}

class MemberSource final : public Source {
 public:
  MemberSource(const DatabaseKind& kind, const SourceSetup& setup)
      : kind_(kind),
        lake_(setup.lake),
        name_(setup.flow),
        source_(setup.definition),
        use_(setup.use),
        takes_one_slice_(setup.whole->commits_each_slice),
        has_own_state_(setup.whole->keeps_history() || setup.whole->target),
        is_depended_on_(has_own_state_ || setup.whole->keeps_changes) {}

  void limit_to(Time stream_time) override { limit_ = stream_time; }

  Result<void> look(const Position& from, const std::string& /*side_folder*/, const std::stop_token& stop) override {
    TRY_ASSIGN(const auto stored, read_own(from));
    position_ = stored.value_or(FlowPosition{});
    notices_.clear();
    files_.clear();
    chunks_.reset();
    must_store_ = false;
    table_ = {.version = kNoVersion};
    TRY_ASSIGN(const bool is_described, read_family_log());
    const bool is_followed = is_described && !table_.is_gone && table_.problem.empty();
    if (!is_followed && use_ == SourceUse::reset)
      return not_found("the family does not follow {} now, so its rows stay as they are", source_.name);
    if (!is_described) return {};
    if (!is_followed) {
      stop_following();
      return {};
    }
    if (!continues()) return begin_copy(stop);
    std::erase_if(files_,
                  [&](const LogFile& file) { return file.written_at.commit <= position_.inputs.front().commit; });
    if (position_.copy->end) return {};
    chunks_.emplace(kind_, source_, table_);
    TRY_ASSIGN(const std::string storage, chunks_->survey());
    if (storage != position_.copy->storage) return begin_copy(stop);
    note_progress();
    return {};
  }

  [[nodiscard]] bool has_work() const override {
    return must_store_ || chunks_ || (!files_.empty() && is_due(files_.front())) || becomes_exact(0);
  }

  [[nodiscard]] Bytes backlog_size(Bytes /*record_size*/) const override {
    Bytes size = chunks_ ? chunks_->left_after(*position_.copy) : 0;
    for (const LogFile& file : files_) size += file.file.data.size;
    return size;
  }

  Result<Pending> pending(Bytes record_size) override {
    Pending pending{.bytes = backlog_size(record_size)};
    if (chunks_) {
      pending.oldest = position_.through;
      pending.copy_size = chunks_->size();
      return pending;
    }
    pending.records = 0;
    for (const LogFile& file : files_) *pending.records += file.file.data.records;
    if (!files_.empty()) pending.oldest = files_.front().written_at.time;
    return pending;
  }

  [[nodiscard]] const std::vector<Error>& notices() const override { return notices_; }

  Result<Plan> plan(const PlanLimits& limits) override {
    planned_ = position_;
    planned_files_ = 0;
    if (!has_work()) return Plan{};
    add_columns(table_, planned_.copy.value());
    TRY_ASSIGN(Plan plan, chunks_ ? plan_chunks(limits) : plan_files(limits));
    plan.through = planned_.through;
    return plan;
  }

  Result<Progress> advance(const std::vector<Range>& /*ranges*/, const std::vector<RangeOutcome>& outcomes) override {
    TableCopy& copy = planned_.copy.value();
    for (const RangeOutcome& outcome : outcomes) {
      const auto [records, snapshot] = outcome.found.as<RowsOutcome>();
      planned_.inputs.front().rows += records;
      if (table_.key.empty() && chunks_) copy.snapshot = snapshot;
    }
    if (chunks_ && chunks_->is_at_end(copy)) {
      TRY_ASSIGN(copy.end, chunks_->log_position());
      chunks_.reset();
    }
    position_ = planned_;
    files_.erase(files_.begin(), files_.begin() + planned_files_);
    must_store_ = false;
    if (becomes_exact(0)) {
      position_.copy->is_exact = true;
      position_.copy->snapshot.clear();
    }
    return Progress{to_position(position_)};
  }

 private:
  [[nodiscard]] const FlowInput& input() const { return source_.inputs.front(); }
  [[nodiscard]] bool is_due(const LogFile& file) const { return file.written_at.time <= limit_; }

  [[nodiscard]] Result<std::optional<FlowPosition>> read_own(const Position& from) const {
    TRY_ASSIGN(auto stored, read_position<FlowPosition>(from));
    if (stored ? stored->copy && stored->inputs.size() == 1 : from.empty()) return stored;
    if (load_position(from, kind_.name()).value_or(std::nullopt).value_or(LogPosition{}).is_one_copy)
      return must_rebuild("`freshet ingest` has filled its table");
    return source_changed(from, "a database");
  }

  [[nodiscard]] std::unexpected<Error> must_rebuild(const std::string& why) const {
    if (has_own_state_ && use_ != SourceUse::inspect) {
      return must_reset(
          "{} must be copied into a new table, because {}. That loses its history, or sends all rows to its target "
          "again; to go on, run `freshet reset {} --yes --force`",
          source_.name, why, name_);
    }
    auto failure = invalid("{} is copied anew, because {}", source_.name, why);
    failure.error().code = kRebuildCode;
    return failure;
  }

  // Returns whether the log knows the table.
  Result<bool> read_family_log() {
    TRY_ASSIGN(const lake::FlowTable log, lake::load_flow_table(lake_, input().table));
    TRY_ASSIGN(const LogContents contents, read_log(lake_, log));
    const auto described = contents.schemas.tables.find(source_.name);
    TRY_ASSIGN(const auto at, load_position(log.checkpoint.position, kind_.name()));
    if (!at || described == contents.schemas.tables.end()) {
      notices_.push_back({Fault::transient, text("the family has not found {} in the database", source_.name)});
      return false;
    }
    stored_table_ = described->second;
    TRY_ASSIGN(table_, load_table(stored_table_));
    const std::size_t route =
        std::ranges::find(contents.schemas.routes, source_.name) - contents.schemas.routes.begin();
    dropped_ = contents.schemas.dropped_records.at(route);
    log_ = {{log.flow_id(), log.name, log.generation, log.last_commit, dropped_},
            *at,
            log.last_stream_time,
            log.columns.schema};
    for (const LogFile& file : contents.files) {
      if (file.route != route) continue;
      files_.push_back(file);
      log_.end.rows += file.file.data.records;
    }
    return true;
  }

  [[nodiscard]] bool continues() const {
    if (!position_.copy) return false;
    const InputPosition& read = position_.inputs.front();
    return position_.copy->version == table_.version && read.id == log_.end.id &&
           read.generation == log_.end.generation && read.commit <= log_.end.commit && dropped_ <= read.rows;
  }

  void skip_to_end_of_log() {
    position_.inputs = {log_.end};
    position_.through = std::max(position_.through, log_.time);
    files_.clear();
  }

  void stop_following() {
    notices_.push_back(
        table_.is_gone
            ? Error{Fault::transient, text("{} has gone from the database; its rows stay as they were", source_.name)}
            : invalid("{} is no longer followed, because {}", source_.name, table_.problem).error());
    if (position_.copy) {
      must_store_ = std::exchange(position_.copy->version, kNoVersion) != kNoVersion ||
                    position_.inputs.front().rows != log_.end.rows;
      skip_to_end_of_log();
    }
    files_.clear();
  }

  Result<void> begin_copy(const std::stop_token& stop) {
    TableCopy copy{.version = table_.version,
                   .start = order_number(log_.end.generation, log_.position.sequence, /*is_copy=*/true),
                   .start_micros = log_.position.micros + 2,
                   .key = table_.key};
    if (const std::optional<TableCopy>& before = position_.copy) {
      const bool has_new_log = position_.inputs.front().id != log_.end.id || copy.start < before->start;
      const std::string why =
          has_new_log ? "the family has a new log" : why_incompatible(*before, table_, is_depended_on_);
      if (!why.empty()) return must_rebuild(why);
      copy.columns = before->columns;
      copy.follows_another = true;
    }
    chunks_.emplace(kind_, source_, table_);
    if (use_ != SourceUse::inspect) TRY(chunks_->await_writers(log_.position.at, lake_.clock, stop));
    TRY_ASSIGN(copy.storage, chunks_->survey());
    position_.copy = std::move(copy);
    skip_to_end_of_log();
    note_progress();
    return {};
  }

  void note_progress() {
    if (use_ != SourceUse::inspect) return;
    const Bytes size = chunks_->size();
    const Bytes done = size - chunks_->left_after(*position_.copy);
    notices_.push_back(
        {Fault::transient, text("copying: {}% of {}", 100 * done / std::max<Bytes>(size, 1), format_size(size))});
  }

  // Whether the table is exact once the first `files_read` of the unread files have been read.
  [[nodiscard]] bool becomes_exact(std::ptrdiff_t files_read) const {
    const std::optional<TableCopy>& copy = position_.copy;
    return copy && copy->end && !copy->is_exact && copy->version == table_.version && copy->version != kNoVersion &&
           files_read == std::ssize(files_) && log_.time <= limit_ && kind_.has_passed(log_.position.at, *copy->end);
  }

  [[nodiscard]] RowsRange range_of_rows() const {
    const TableCopy& copy = position_.copy.value();
    return {.table = stored_table_,
            .generation = log_.end.generation,
            .start = {copy.start, copy.start_micros},
            .is_exact = copy.is_exact,
            .snapshot = copy.snapshot};
  }

  Result<Plan> plan_chunks(const PlanLimits& limits) {
    TableCopy& copy = planned_.copy.value();
    TRY_ASSIGN(const auto shards, chunks_->plan(limits, copy));
    Plan plan{.size = chunks_->left_after(*position_.copy) - chunks_->left_after(copy)};
    for (const std::vector<Chunk>& chunks : shards) {
      plan.shards.emplace_back();
      for (const Chunk& chunk : chunks) {
        RowsRange range = range_of_rows();
        range.chunk = chunk;
        range.clears = copy.follows_another && chunks_->is_at_end(copy) && &chunk == &shards.back().back();
        plan.shards.back().emplace_back(ConnectorPart::of(std::move(range)));
      }
    }
    return plan;
  }

  // Whole commits of the log, because those end where transactions do.
  Result<Plan> plan_files(const PlanLimits& limits) {
    Plan plan;
    InputPosition& read = planned_.inputs.front();
    for (; planned_files_ < std::ssize(files_) && is_due(files_[planned_files_]); ++planned_files_) {
      const auto& [file, route, written_at] = files_[planned_files_];
      const bool is_enough = plan.size >= limits.max_size || (takes_one_slice_ && written_at.time > planned_.through);
      if (planned_files_ > 0 && written_at.commit > read.commit && is_enough) break;
      plan.size += file.data.size;
      read.commit = written_at.commit;
      planned_.through = std::max(planned_.through, written_at.time);
    }
    if (becomes_exact(planned_files_)) planned_.through = std::max(planned_.through, log_.time);
    // A table without a key gets one shard, because its equal rows must be counted in order.
    const std::ptrdiff_t count =
        std::min<std::ptrdiff_t>(table_.key.empty() ? 1 : limits.shards_for(plan.size), planned_files_);
    for (std::ptrdiff_t shard = 0; shard < count; ++shard) {
      TableRange files{.table = input().table, .columns = log_.columns, .flow = input().flow};
      for (std::ptrdiff_t index = shard * planned_files_ / count; index < (shard + 1) * planned_files_ / count; ++index)
        files.pieces.push_back({files_[index].file, 0, files_[index].file.data.records});
      RowsRange range = range_of_rows();
      range.log_files = to_message(files);
      plan.shards.push_back({ConnectorPart::of(std::move(range))});
    }
    return plan;
  }

  // The family's log, as it was at the last look.
  struct Log {
    InputPosition end;  // Of a member that has read all of it.
    LogPosition position;
    Time time;
    Schema columns;
  };

  const DatabaseKind& kind_;
  const lake::Lake& lake_;
  std::string name_;
  SourceDefinition source_;
  SourceUse use_;
  bool takes_one_slice_;
  bool has_own_state_;   // It has state that no copy can bring back: a history, or what a target has been sent.
  bool is_depended_on_;  // It has such state, or other flows follow its changes.
  Time limit_ = Time::max();

  Log log_;
  std::int64_t dropped_ = 0;
  std::string stored_table_;
  SourceTable table_;
  std::vector<LogFile> files_;          // Unread.
  std::optional<ChunkPlanner> chunks_;  // While some of the table is yet to be read.
  FlowPosition position_;
  FlowPosition planned_;
  std::ptrdiff_t planned_files_ = 0;
  bool must_store_ = false;
  std::vector<Error> notices_;
};

}  // namespace

std::unique_ptr<Source> make_member_source(const DatabaseKind& kind, const SourceSetup& setup) {
  return std::make_unique<MemberSource>(kind, setup);
}

}  // namespace freshet::connectors
