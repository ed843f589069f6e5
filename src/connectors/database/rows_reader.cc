// Gives a member the rows of its table, with what has happened to each: from the database, or from the family's log.
#include <arrow/record_batch.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "connectors/database/log_record.h"
#include "connectors/database/sources.h"
#include "connectors/database/spool.h"
#include "connectors/flow/log.h"
#include "connectors/flow/types.h"
#include "model/schema/schema_growth.h"

namespace freshet::connectors {
namespace {

constexpr Duration kBetweenTriesForATurn{200};

bool is_unchanged(const codec::LoggedValue& value) { return value.state == codec::LoggedValue::State::unchanged; }

class RowsReader final : public Reader {
 public:
  RowsReader(const DatabaseKind& kind, const ReadJob& job)
      : kind_(kind), job_(job), ranges_(ranges_as<RowsRange>(job.ranges)) {}

  Result<const RawBatch*> next() override {
    auto batch = read_batch();
    take_unknown_as_transient(batch);
    return batch;
  }

  Result<Origin> origin(std::size_t record) override {
    return Origin{
        .file = name_, .line = given_ + static_cast<std::int64_t>(record) + 1, .stream_micros = stream_micros_};
  }

  [[nodiscard]] std::vector<RangeOutcome> outcomes() const override { return outcomes_from(outcomes_); }

 private:
  [[nodiscard]] const RowsRange& range() const { return ranges_[outcomes_.size() - 1]; }

  // Each range gives at least one batch, so that even an empty table gets its columns.
  Result<const RawBatch*> read_batch() {
    if (!is_in_range_ && outcomes_.size() == ranges_.size()) return nullptr;
    if (!rows_) TRY(describe());
    given_ += std::ssize(batch_.records);
    batch_ = {.events = TableEvents{.key = key_}};
    if (!is_in_range_) TRY(begin_range());
    if (is_in_range_) TRY(range().chunk ? read_chunk() : read_records());
    batch_.records.resize(rows_->size());
    batch_.form.rows = rows_->finish(batch_.rescued);
    if (spool_) batch_.events.reset();
    return &batch_;
  }

  Result<void> describe() {
    TRY_ASSIGN(table_, load_table(ranges_.front().table));
    name_ = table_.name();
    for (const std::string& column : table_.key) key_.push_back(SourceTable::lake_name(column));
    Schema columns = table_.lake_columns();
    std::vector<codec::Spelling> spellings;
    for (std::size_t index = 0; index < columns.size(); ++index) {
      const Field& column = columns[index];
      spellings.push_back(table_.columns[index].spelling);
      // The row that would give an unchanged value has only a null if that value was rescued.
      const bool may_misfit =
          column.kind == Kind::list || job_.decoding.declared || find_hint(job_.decoding.hints, column.name) != nullptr;
      is_needed_.push_back(may_misfit || job_.needs_value(column.name));
    }
    rows_.emplace(std::move(columns), std::move(spellings));
    return {};
  }

  Result<void> connect() {
    if (session_) return {};
    TRY_ASSIGN(session_, kind_.open_session(job_.source));
    return {};
  }

  // If all turns at the database are taken, it waits a moment and leaves the range unbegun. The batch is then empty.
  Result<void> begin_range() {
    const RowsRange& next = ranges_[outcomes_.size()];
    std::string snapshot;
    if (next.chunk) {
      TRY(connect());
      if (!has_turn_) {
        TRY_ASSIGN(has_turn_, session_->take_turn(job_.source.options.as<DatabaseOptions>().copy_connections));
      }
      if (!has_turn_) {
        std::this_thread::sleep_for(kBetweenTriesForATurn);
        return {};
      }
      TRY_ASSIGN(snapshot, within("copying " + name_, session_->begin_chunk(table_, *next.chunk)));
    } else if (next.log_files.empty()) {
      spool_.emplace(job_.lake, next.pieces);
    } else {
      TRY_ASSIGN(TableRange files, from_message<TableRange>(next.log_files));
      log_ranges_ = {ConnectorPart::of(std::move(files))};
      log_ = open_log_reader({job_.source, job_.decoding, log_ranges_, job_.lake});
    }
    outcomes_.push_back({.snapshot = std::move(snapshot)});
    if (next.clears) batch_.events->cleared = {next.start.number, next.start.micros - 1};
    is_in_range_ = true;
    return {};
  }

  [[nodiscard]] bool has_room() const {
    return std::cmp_less(rows_->size(), kBatchRecords) && batch_.size_of_rows < kBatchSize;
  }

  void add_row(const codec::LoggedRow& row, RowEvent event) {
    rows_->add(row);
    batch_.events->rows.push_back(std::move(event));
    for (const codec::LoggedValue& value : row) batch_.size_of_rows += std::ssize(value.text) + 1;
  }

  Result<void> read_chunk() {
    while (is_in_range_ && has_room()) {
      TRY_ASSIGN(const codec::LoggedRow* row, session_->next_row());
      is_in_range_ = row != nullptr;
      if (is_in_range_) add_row(*row, {RowEvent::Kind::copied, range().start});
    }
    return {};
  }

  Result<void> fetch_records() {
    next_record_ = 0;
    if (spool_) return spool_->next(members_, records_);
    TRY_ASSIGN(const RawBatch* raw, log_->next());
    records_ = raw != nullptr ? raw->records : std::vector<std::string_view>{};
    if (records_.empty()) return {};
    TRY_ASSIGN(const Origin origin, log_->origin(0));
    stream_micros_ = origin.stream_micros;
    outcomes_.back().records += std::ssize(records_);
    return {};
  }

  // A batch has the records of one file, and so one stream time. A truncate begins a new one.
  Result<void> read_records() {
    if (next_record_ == records_.size()) TRY(fetch_records());
    is_in_range_ = !records_.empty();
    for (; next_record_ < records_.size() && has_room(); ++next_record_) {
      TRY_ASSIGN(const LogRecord record, read_record(records_[next_record_], row_));
      const LogOrder order{order_number(range().generation, record.sequence, /*is_copy=*/false), record.micros};
      if (record.kind == LogRecord::Kind::mark || is_in_copy(record.transaction)) {
        ++batch_.skipped;
      } else if (record.kind != LogRecord::Kind::truncated) {
        TRY(add_change(record, order));
      } else if (rows_->size() > 0 || batch_.events->cleared) {
        break;
      } else {
        batch_.events->cleared = order;
        ++batch_.skipped;
      }
    }
    return {};
  }

  bool is_in_copy(std::string_view transaction) {
    if (range().snapshot.empty()) return false;
    if (transaction != last_transaction_) {
      last_transaction_ = transaction;
      was_seen_ = kind_.saw(range().snapshot, transaction);
    }
    return was_seen_;
  }

  Result<void> add_change(const LogRecord& record, const LogOrder& order) {
    RowEvent event{record.kind == LogRecord::Kind::removed ? RowEvent::Kind::removed : RowEvent::Kind::written, order};
    // Until the table is exact it may lack the row, and a row that has moved is stored under its old key.
    bool must_read_again = false;
    for (std::size_t index = 0; index < std::min(row_.size(), is_needed_.size()); ++index) {
      if (!is_unchanged(row_[index])) continue;
      event.unchanged.push_back(SourceTable::lake_name(table_.columns[index].name));
      must_read_again |= is_needed_[index] || !range().is_exact || record.kind == LogRecord::Kind::moved;
    }
    if (!event.unchanged.empty() && job_.keeps_history) {
      return invalid(
          "the database left out '{}' as unchanged, but each version in a history needs it; run ALTER TABLE {} REPLICA "
          "IDENTITY FULL",
          event.unchanged.front(), name_);
    }
    if (must_read_again) {
      TRY(connect());
      TRY(within(text("reading a large value of {} again", name_),
                 session_->read_again(table_, record.transaction, row_)));
      event.unchanged.clear();
    }
    add_row(row_, std::move(event));
    return {};
  }

  const DatabaseKind& kind_;
  const ReadJob job_;
  const std::vector<RowsRange> ranges_;
  SourceTable table_;
  std::string name_;
  std::vector<std::string> key_;
  std::vector<bool> is_needed_;  // For each column: whether its stored value will not do for an unchanged one.
  std::optional<codec::TextRows> rows_;
  std::vector<RowsOutcome> outcomes_;  // Of the ranges that have begun.
  bool is_in_range_ = false;
  RawBatch batch_;
  std::int64_t given_ = 0;  // Rows, before the batch.

  std::unique_ptr<TableSession> session_;
  bool has_turn_ = false;

  std::vector<Range> log_ranges_;
  std::unique_ptr<Reader> log_;
  std::optional<SpoolReader> spool_;
  std::vector<int> members_;
  std::vector<std::string_view> records_;
  std::size_t next_record_ = 0;
  std::optional<std::int64_t> stream_micros_;
  codec::LoggedRow row_;
  std::string last_transaction_;
  bool was_seen_ = false;
};

}  // namespace

std::unique_ptr<Reader> open_rows_reader(const DatabaseKind& kind, const ReadJob& job) {
  return std::make_unique<RowsReader>(kind, job);
}

}  // namespace freshet::connectors
