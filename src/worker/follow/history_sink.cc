// For `mode: history`. The ledger has each key's versions in their order, deletes included. A version's row in the
// table is written when it comes, and again when the version after it changes. A handle is a version's key in the
// ledger.
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "codec/arrow/arrow_schema.h"
#include "codec/cdc/position.h"
#include "table/rows/sort_keys.h"
#include "worker/follow/sink.h"
#include "worker/ledger/keys.h"
#include "worker/ledger/row_shelf.h"
#include "worker/steps/edit.h"

namespace freshet::worker {
namespace {

struct Version {
  std::string order;
  std::string ended_at;  // Set if its record went, without an order to say when.
  std::string row;       // Empty for a delete.

  static Version of(std::string_view order, std::string_view stored) {
    codec::avro::Reader in(stored);
    const std::string_view ended_at = in.bytes();
    return {std::string(order), std::string(ended_at), std::string(in.rest())};
  }
  [[nodiscard]] std::string stored() const { return delimited(ended_at) + row; }
};

std::string_view key_of_version(std::string_view entry) { return codec::avro::Reader(entry.substr(1)).bytes(); }
std::string versions_prefix(std::string_view key) { return ledger_key(Section::version, delimited(key)); }

class HistorySink final : public Sink {
 public:
  HistorySink(const SinkSetup& setup, RowShelf shelf)
      : setup_(setup), order_by_(setup.request.job.merging.order_by.front()), shelf_(std::move(shelf)) {}

  [[nodiscard]] std::shared_ptr<arrow::Schema> table_columns(
      const std::shared_ptr<arrow::Schema>& rows) const override {
    const Schema columns = codec::from_arrow(*rows).value_or(Schema{});
    const std::vector<int> order = find_path(columns, order_by_);
    if (order.empty()) return rows;
    arrow::FieldVector fields = rows->fields();
    for (const std::string_view name : {kValidFromColumn, kValidToColumn})
      fields.push_back(arrow::field(std::string(name), codec::to_arrow(field_at(columns, order))->type()));
    return arrow::schema(std::move(fields));
  }

  Result<void> begin(const SinkBatch& batch) override {
    const Schema& columns = setup_.request.table.schema;
    batch_ = &batch;
    TRY_ASSIGN(keys_, table::SortKeys::of(*batch.rows, columns, setup_.key()));
    TRY_ASSIGN(orders_, table::SortKeys::of(*batch.rows, columns, {order_by_}));
    TRY_ASSIGN(values_, shelf_.encode(*batch.rows));
    return {};
  }

  // An update of a record leaves its earlier version as it was, unless the record no longer has that key.
  Result<Handles> replace(const Handles& before, const RecordRows& now) override {
    Handles handles;
    for (std::int32_t row = now.begin; row < now.end; ++row) {
      // Debezium's tombstone only repeats a delete that has its own position.
      if (!batch_->kinds.empty() && batch_->kinds[row] == ChangeKind::tombstone) continue;
      const std::string prefix = versions_prefix(keys_[row]);
      if (orders_[row].empty()) {
        TRY(end_latest(prefix));
        continue;
      }
      TRY(check_same_log(prefix, orders_[row]));
      handles.push_back(prefix + std::string(orders_[row]));
      TRY(put(handles.back(), {.row = batch_->is_delete(row) ? "" : std::move(values_[row])}));
    }
    for (const std::string& earlier : before) {
      if (!std::ranges::contains(handles, key_of_version(earlier), key_of_version)) TRY(end_version(earlier));
    }
    return handles;
  }

  // Adds a delete at that position to each key that has an earlier version.
  Result<void> truncate(const std::string& order) override {
    std::string last_prefix;
    return setup_.ledger.for_each_page(
        ledger_key(Section::version), [&](std::span<const Ledger::Entry> page) -> Result<void> {
          for (const Ledger::Entry& entry : page) {
            const std::string prefix = versions_prefix(key_of_version(entry.key));
            if (std::exchange(last_prefix, prefix) != prefix && entry.key < prefix + order)
              TRY(put(prefix + order, {}));
          }
          return {};
        });
  }

  Result<void> finish(IngestResult& /*result*/) override {
    std::string last_prefix;
    const auto revise_keys = [&](std::span<const Ledger::Entry> page) -> Result<void> {
      for (const Ledger::Entry& changed : page) {
        const std::string_view key = key_of_version(changed.key);
        if (std::exchange(last_prefix, versions_prefix(key)) != versions_prefix(key)) TRY(revise(key));
      }
      return {};
    };
    TRY(setup_.scratch.for_each_page("", revise_keys));
    return write_waiting();
  }

 private:
  Result<void> put(const std::string& entry, const Version& version) {
    TRY(setup_.scratch.put(entry, ""));
    return setup_.ledger.put(entry, version.stored());
  }

  // Versions are ordered by their positions, which is wrong across two logs.
  Result<void> check_same_log(const std::string& prefix, std::string_view order) {
    const Merging& merging = setup_.request.job.merging;
    if (!merging.has_events || merging.from_database) return {};
    return setup_.ledger.scan(prefix, [&](std::string_view entry, std::string_view /*value*/) -> Result<bool> {
      const std::string_view known = entry.substr(prefix.size());
      if (known <= order || codec::cdc::follows_snapshot(order, known) ||
          !codec::cdc::are_in_different_logs(order, known))
        return true;
      return invalid(
          "a newer change has a lower position, so the database's log has started again, as after a failover; a "
          "history is ordered by position, so go on in a new table, with `start` at the first event of the new log");
    });
  }

  // In their order. PostgreSQL's first transaction after a snapshot may have a lower position than the snapshot.
  Result<std::vector<Version>> versions_at(const std::string& prefix) {
    std::vector<Version> versions;
    TRY(setup_.ledger.scan(prefix, [&](std::string_view entry, std::string_view value) -> Result<bool> {
      versions.push_back(Version::of(entry.substr(prefix.size()), value));
      return true;
    }));
    const Merging& merging = setup_.request.job.merging;
    for (auto read = versions.begin(); merging.has_events && !merging.from_database && read != versions.end(); ++read) {
      const auto later = std::find_if(versions.begin(), read, [&](const Version& version) {
        return codec::cdc::follows_snapshot(version.order, read->order);
      });
      std::rotate(later, read, read + 1);
    }
    return versions;
  }

  Result<void> end_latest(const std::string& prefix) {
    TRY_ASSIGN(const std::vector<Version> versions, versions_at(prefix));
    return versions.empty() ? Result<void>() : end_version(prefix + versions.back().order);
  }

  // At the stream time, if the order is a timestamp. Otherwise the version ends where it began.
  Result<void> end_version(const std::string& entry) {
    TRY_ASSIGN(const auto stored, setup_.ledger.get(entry));
    Version version = Version::of(entry.substr(versions_prefix(key_of_version(entry)).size()), stored.value_or(""));
    if (version.row.empty() || !version.ended_at.empty()) return {};
    const Field* order = find_field(setup_.request.table.schema, kValidFromColumn);
    const bool is_time = order != nullptr && table::sorts_alike(*order, {.kind = Kind::timestamptz});
    version.ended_at = is_time ? std::max(version.order, table::sort_key_of(setup_.request.changed_at)) : version.order;
    return put(entry, version);
  }

  Result<void> revise(std::string_view key) {
    constexpr Bytes kWrittenAtOnce = 4 * kMiB;
    const std::string prefix = versions_prefix(key);
    TRY_ASSIGN(std::vector<Version> versions, versions_at(prefix));
    std::vector<bool> has_changed(versions.size() + 1);
    for (std::size_t index = 0; index < versions.size(); ++index) {
      TRY_ASSIGN(const auto mark, setup_.scratch.get(prefix + versions[index].order));
      has_changed[index] = mark.has_value();
    }
    for (std::size_t index = 0; index < versions.size(); ++index) {
      Version& version = versions[index];
      // A delete may have taken the place of a version with the same order.
      if (version.row.empty() && has_changed[index]) TRY(setup_.table.remove(std::string(key) + version.order));
      if (version.row.empty() || (!has_changed[index] && !has_changed[index + 1])) continue;
      if (index + 1 < versions.size() && (version.ended_at.empty() || versions[index + 1].order < version.ended_at))
        version.ended_at = versions[index + 1].order;
      waiting_size_ += std::ssize(version.row);
      waiting_.push_back(std::move(version));
    }
    return waiting_size_ < kWrittenAtOnce ? Result<void>() : write_waiting();
  }

  Result<void> write_waiting() {
    if (waiting_.empty()) return {};
    const Schema& columns = setup_.request.table.schema;
    std::vector<std::string_view> values;
    std::vector<std::string> starts;
    std::vector<std::string> ends;
    for (const Version& version : waiting_) {
      values.emplace_back(version.row);
      starts.push_back(version.order);
      ends.push_back(version.ended_at);
    }
    TRY_ASSIGN(codec::BatchPtr rows, shelf_.decode(values, columns));
    for (const auto& [name, orders] : {std::pair(kValidFromColumn, &starts), std::pair(kValidToColumn, &ends)}) {
      TRY_ASSIGN(const codec::BatchPtr column, table::rows_of_keys(*orders, {find_field(columns, name)}));
      TRY_ASSIGN(rows, set_column(*rows, std::string(name), column->column(0)));
    }
    waiting_.clear();
    waiting_size_ = 0;
    return setup_.table.upsert(rows);
  }

  SinkSetup setup_;
  std::string order_by_;
  RowShelf shelf_;
  const SinkBatch* batch_ = nullptr;
  table::SortKeys keys_;
  table::SortKeys orders_;
  std::vector<std::string> values_;
  std::vector<Version> waiting_;  // To be written, each with its `_valid_to` in `ended_at`.
  Bytes waiting_size_ = 0;
};

}  // namespace

Result<std::unique_ptr<Sink>> make_history_sink(const SinkSetup& setup) {
  TRY_ASSIGN(RowShelf shelf, RowShelf::open(setup.ledger, "versions"));
  return std::make_unique<HistorySink>(setup, std::move(shelf));
}

}  // namespace freshet::worker
