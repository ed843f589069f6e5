#pragma once

#include <functional>
#include <memory>
#include <set>
#include <span>

#include "connectors/reader.h"
#include "model/messages/ingest_task.h"
#include "table/side_files/erased.h"
#include "worker/ingest/change_events.h"
#include "worker/join/matcher.h"
#include "worker/steps/scope.h"
#include "worker/steps/transforms.h"

namespace freshet::worker {

// A flow's way from records to rows: apply the source schema, transform, join, validate. With an aggregate, the rows
// that come out are those of its split query.
class Pipeline {
 public:
  struct Shaped {
    codec::Rows rows;
    // At most one for a record, in order. None of such a record's rows is among `rows`.
    std::vector<codec::Rejection> rejections;
    // The first of them that must fail the flow instead of going to quarantine.
    std::optional<codec::Rejection> fatal;
    Counts counts;  // Of checks and joins.
    // With a key: what each row does, and the tombstones that do nothing.
    RowChanges changes;
    std::int64_t skipped = 0;
  };

  // Is shown the rows after each step.
  using Watcher = std::function<void(std::string_view step, const codec::Rows& rows)>;

  // Is shown each join's matches before they are used, and may change them.
  using OnMatches = std::function<Result<void>(const ViewedJoin& join, const codec::Rows& rows, Matches& matches)>;

  // `job` must outlive it. `store` has the lookups that it joins.
  Pipeline(const IngestJob& job, const InputSchemas& known, Provenance provenance, storage::Store& store);
  ~Pipeline();

  void set_on_matches(OnMatches on_matches) { on_matches_ = std::move(on_matches); }
  // Drops the rows that hold an erased value, which count as filtered. `erased` must outlive the pipeline.
  void keep_out(const table::Erased& erased) { erased_ = &erased; }
  void name_rows_with(EqualRows& names) { events_.name_rows_with(names); }
  [[nodiscard]] codec::RecordDecoder& decoder() { return decoder_; }
  Result<codec::Decoded> decode(const connectors::RawBatch& raw);
  // `decoded` must be the batch that was decoded last. If an `explode` makes too many rows to hold, the result has only
  // the first window of rows, but the rejections of the whole batch.
  Result<Shaped> shape(codec::Decoded decoded, const Watcher& watch = {});
  [[nodiscard]] bool has_more_rows() const { return !pending_explodes_.empty(); }
  // The next window of rows, and its counts.
  Result<Shaped> more_rows();

  void count_kinds_of(const NewColumns& columns);
  [[nodiscard]] NewColumns tallies() const { return {decoder_.tallies(), scope_.tallies()}; }
  [[nodiscard]] bool has_mixed_kinds() const { return decoder_.has_mixed_kinds() || scope_.has_mixed_kinds(); }
  // The columns that a header has named, that no row has filled, and that would reach the table.
  [[nodiscard]] std::set<std::string> blank_columns() const;

  [[nodiscard]] InputSchemas schemas() const { return {decoder_.schema(), scope_.parsed_schemas(), events_.key()}; }
  [[nodiscard]] const Schema& source_schema() const { return decoder_.schema(); }
  [[nodiscard]] const std::vector<std::string>& key() const {
    return job_.merging.key.empty() ? events_.key() : job_.merging.key;
  }
  // The position of the last truncate so far, if any.
  [[nodiscard]] const std::string& truncated_at() const { return events_.truncated_at(); }
  // What the operator should know of the rows so far, such as a column that a step names and no record has had.
  [[nodiscard]] std::vector<Error> warnings() const;
  // What the flow does with a record that it cannot read, or that breaks its schema.
  [[nodiscard]] OnInvalid on_misfit() const;

 private:
  // An `explode` whose rows go through the later steps a window at a time.
  struct PendingExplode {
    std::size_t step = 0;
    codec::Rows input;
    std::vector<Window> windows;
    std::size_t next = 0;
  };

  // Takes the `given` rows through the steps from `first_step` on, and through all that follows them.
  Result<void> finish_rows(const codec::Rows& given, std::size_t first_step, const Watcher& watch, Shaped& shaped);
  Result<void> finish_next_window(Shaped& shaped);
  Result<codec::Rows> apply_step(std::size_t index, const codec::Rows& rows);
  Result<codec::Rows> explode_next_window();
  [[nodiscard]] OnInvalid on_invalid() const;
  Result<codec::Rows> check_constraints(const codec::Rows& rows);
  Result<codec::Rows> transform(const codec::Rows& source, std::size_t first_step, const Watcher& watch,
                                RowChanges& changes);
  Result<codec::Rows> join(codec::Rows rows, const Watcher& watch, Shaped& shaped);
  [[nodiscard]] Result<codec::Rows> without_erased(const codec::Rows& rows, RowChanges& changes) const;
  Result<codec::Rows> settle_rows(const codec::Rows& rows, const std::vector<bool>& dropped, Shaped& shaped);
  Result<codec::Rows> feed_aggregate(const codec::Rows& rows, Shaped& shaped);
  Result<std::vector<bool>> validate_upserts(const codec::Rows& rows, Shaped& shaped);
  Result<std::vector<bool>> validate(const codec::Rows& rows, Shaped& shaped);

  const IngestJob& job_;
  codec::RecordDecoder decoder_;
  Scope scope_;
  ChangeEvents events_;
  Keying keying_;
  Provenance provenance_;
  std::vector<std::unique_ptr<Matcher>> joins_;
  OnMatches on_matches_;
  const table::Erased* erased_ = nullptr;
  std::optional<Located> aggregate_rows_;
  // These three are of the batch at hand.
  std::vector<codec::Rescue> rescued_;
  std::vector<PendingExplode> pending_explodes_;  // The innermost is last.
  std::vector<codec::Rejection> rejections_;      // Of all its windows.
};

}  // namespace freshet::worker
