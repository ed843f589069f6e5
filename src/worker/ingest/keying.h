#pragma once

#include "codec/records/decoder.h"
#include "worker/steps/scope.h"
#include "worker/upsert/change_log.h"

namespace freshet::worker {

// What a record says besides its fields.
struct Event {
  ChangeKind kind = ChangeKind::upsert;
  bool may_be_skipped = false;  // If it gives no row, nothing is lost.
  std::string position;
  std::vector<std::string> unchanged;
  std::int64_t committed_micros = 0;  // When the source database committed the change.
  std::string row_name;               // Its `_row`, if the database's table has no key.
};

// Sees a batch of a flow with a key through its steps, so that each row comes out as an upsert or a delete.
// A delete may hold nothing but its key, so no step may lose it for the values that it lacks.
class Keying {
 public:
  Keying(const IngestJob& job, Scope& scope, Provenance provenance)
      : job_(job), scope_(scope), provenance_(std::move(provenance)) {}

  // Begins a batch. Without events, all of its records are upserts.
  void start(std::vector<Event> events) { events_ = std::move(events); }
  Result<codec::Rows> filter(const FilterStep& step, const codec::Rows& rows);
  // Brings back, as their key in `source`, the deletes that the steps have left no row of. A database's
  // change that is left without a row becomes a delete too, so that the row's earlier version goes.
  Result<codec::Rows> restore_deletes(const codec::Rows& source, const codec::Rows& rows,
                                      const std::vector<std::string>& key);
  Result<RowChanges> changes_of(const codec::Rows& rows);
  // Adds the columns that the key and the order need and records do not hold, and rejects the rows without a key.
  Result<codec::Rows> complete(codec::Rows rows, const std::vector<std::string>& key);

  // A version in a history needs an order, unless it is a delete.
  Result<void> reject_null_orders(const codec::Rows& rows, const RowChanges& changes);

  // Takes out the rejections of records that are only skipped, such as a tombstone whose key is not the table's.
  std::vector<codec::Rejection> take_skipped(std::vector<codec::Rejection>& rejections) const;
  [[nodiscard]] bool has_events() const { return !events_.empty(); }
  [[nodiscard]] bool is_delete(std::int32_t record) const { return !events_.empty() && removes(events_[record].kind); }

 private:
  [[nodiscard]] Result<codec::BatchPtr> with_event_columns(const codec::Rows& rows,
                                                           const std::vector<std::string>& key) const;
  Result<void> reject_null_keys(const codec::Rows& rows, const std::vector<std::string>& key);

  const IngestJob& job_;
  Scope& scope_;
  Provenance provenance_;
  std::vector<Event> events_;
};

}  // namespace freshet::worker
