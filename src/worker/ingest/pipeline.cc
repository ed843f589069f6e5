#include "worker/ingest/pipeline.h"

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <type_traits>

#include "base/calendar.h"
#include "base/damage.h"
#include "base/text.h"
#include "codec/arrow/arrow_schema.h"
#include "connectors/schema_registry.h"
#include "model/messages/column_use.h"
#include "worker/aggregate/lookup_join.h"
#include "worker/ingest/rescued_column.h"
#include "worker/join/table_copy.h"
#include "worker/steps/conditions.h"
#include "worker/steps/edit.h"
#include "worker/steps/origin_columns.h"
#include "worker/steps/row_selection.h"
#include "worker/steps/transforms.h"

namespace freshet::worker {
namespace {

// For each row, the first condition that is not true of it. A row that makes one throw is rejected by the scope.
Result<std::vector<const Condition*>> first_failures(const std::vector<Condition>& conditions, const codec::Rows& rows,
                                                     const std::string& rule, Scope& scope) {
  std::vector<const Condition*> failures(rows.records.size());
  for (const Condition& condition : conditions) {
    TRY_ASSIGN(const auto verdicts, scope.test(condition.sql, rows, rule));
    for (std::size_t row = 0; row < verdicts.size(); ++row) {
      if (verdicts[row] == false && failures[row] == nullptr) failures[row] = &condition;
    }
  }
  return failures;
}

// Leaves out the dropped rows, and every row of a rejected record.
std::vector<std::int32_t> surviving_rows(const codec::Rows& rows, const std::vector<bool>& dropped,
                                         const std::vector<codec::Rejection>& rejections) {
  std::vector<std::int32_t> kept;
  auto rejection = rejections.begin();
  for (std::int32_t row = 0; row < std::ssize(rows.records); ++row) {
    while (rejection != rejections.end() && rejection->record < rows.records[row]) ++rejection;
    if (!dropped[row] && (rejection == rejections.end() || rejection->record != rows.records[row])) kept.push_back(row);
  }
  return kept;
}

template <class T>
void keep_only(std::vector<T>& values, const std::vector<std::int32_t>& indexes) {
  if (values.empty()) return;
  std::vector<T> kept;
  kept.reserve(indexes.size());
  for (const std::int32_t index : indexes) kept.push_back(std::move(values[index]));
  values = std::move(kept);
}

Result<codec::Rows> keep_rows(const codec::Rows& rows, const std::vector<std::int32_t>& kept, RowChanges& changes) {
  keep_only(changes.kinds, kept);
  keep_only(changes.unchanged, kept);
  return select_rows(rows, kept);
}

void add_rejections(std::vector<codec::Rejection> rejections, OnInvalid action, Pipeline::Shaped& shaped) {
  for (codec::Rejection& rejection : rejections) {
    if (action == OnInvalid::fail && (!shaped.fatal || rejection.record < shaped.fatal->record))
      shaped.fatal = rejection;
    shaped.rejections.push_back(std::move(rejection));
  }
}

}  // namespace

Pipeline::Pipeline(const IngestJob& job, const InputSchemas& known, Provenance provenance, storage::Store& store)
    : job_(job),
      decoder_(job.source.format, job.decoding, known.source, connectors::schemas_in(job.source)),
      scope_(job, known, provenance),
      events_(job, known.key, provenance),
      keying_(job, scope_, provenance),
      provenance_(std::move(provenance)) {
  for (const ViewedJoin& each : job.joins) {
    joins_.push_back(each.kind == JoinKind::aggregate ? std::make_unique<LookupJoin>(each, store)
                                                      : make_copy_matcher(each, job.ledger, store));
  }
}

Pipeline::~Pipeline() = default;

// A change event that is set aside leaves a stale row behind.
OnInvalid Pipeline::on_invalid() const {
  return job_.on_invalid.value_or(job_.merging.has_events ? OnInvalid::fail : OnInvalid::quarantine);
}

OnInvalid Pipeline::on_misfit() const {
  const bool declared_file = job_.decoding.declared && job_.source.format.container == Format::Container::file;
  return job_.on_invalid.value_or(declared_file ? OnInvalid::fail : on_invalid());
}

Result<codec::Decoded> Pipeline::decode(const connectors::RawBatch& raw) {
  std::vector<Event> events;
  auto decoded = events_.decode(raw, decoder_, events);
  keying_.start(std::move(events));
  return decoded;
}

Result<Pipeline::Shaped> Pipeline::shape(codec::Decoded decoded, const Watcher& watch) {
  Shaped shaped;
  TRY_ASSIGN(const codec::Rows rows, check_constraints(decoded.rows));
  decoded.rejections.append_range(scope_.take_rejections());
  shaped.skipped += std::ssize(keying_.take_skipped(decoded.rejections));
  add_rejections(std::move(decoded.rejections), on_misfit(), shaped);
  if (watch) watch("source", rows);

  rescued_ = std::move(decoded.rescued);
  pending_explodes_.clear();
  TRY(finish_rows(rows, 0, watch, shaped));
  if (pending_explodes_.empty()) return shaped;

  // One bad row keeps all rows of its record out. So every window is first made only to find the rejections.
  PendingExplode whole = pending_explodes_.front();
  while (!pending_explodes_.empty()) TRY(finish_next_window(shaped));
  rejections_ = shaped.rejections;
  whole.next = 0;
  pending_explodes_ = {std::move(whole)};
  TRY_ASSIGN(Shaped first, more_rows());
  first.fatal = shaped.fatal;
  return first;
}

Result<Pipeline::Shaped> Pipeline::more_rows() {
  Shaped shaped{.rejections = rejections_};
  TRY(finish_next_window(shaped));
  if (shaped.rejections.size() == rejections_.size()) return shaped;
  return fail(Fault::transient, "a step or a check after `explode` has judged one row in two ways");
}

Result<void> Pipeline::finish_next_window(Shaped& shaped) {
  const std::size_t step = pending_explodes_.back().step;
  TRY_ASSIGN(const codec::Rows rows, explode_next_window());
  return finish_rows(rows, step + 1, {}, shaped);
}

Result<codec::Rows> Pipeline::explode_next_window() {
  PendingExplode& pending = pending_explodes_.back();
  auto rows =
      apply(std::get<ExplodeStep>(job_.transform[pending.step]), pending.input, scope_, pending.windows[pending.next]);
  if (++pending.next == pending.windows.size()) pending_explodes_.pop_back();
  return rows;
}

// An `explode` runs a window at a time, except on change events and in a flow that follows changes. Those need all the
// rows of a record at once.
Result<codec::Rows> Pipeline::apply_step(std::size_t index, const codec::Rows& rows) {
  const Step& step = job_.transform[index];
  if (const auto* explode = std::get_if<ExplodeStep>(&step);
      explode != nullptr && !job_.following && !keying_.has_events()) {
    TRY_ASSIGN(std::vector<Window> windows, windows_of(*explode, rows, scope_));
    pending_explodes_.push_back({index, rows, std::move(windows)});
    return explode_next_window();
  }
  const auto apply_kind = [&]<class T>(const T& kind) -> Result<codec::Rows> {
    if constexpr (std::is_same_v<T, FilterStep>) {
      return keying_.filter(kind, rows);
    } else {
      return apply(kind, rows, scope_);
    }
  };
  return std::visit(apply_kind, step);
}

Result<void> Pipeline::finish_rows(const codec::Rows& given, std::size_t first_step, const Watcher& watch,
                                   Shaped& shaped) {
  TRY_ASSIGN(codec::Rows rows, transform(given, first_step, watch, shaped.changes));
  std::vector<codec::Rejection> rejections = scope_.take_rejections();
  const auto skipped = keying_.take_skipped(rejections);
  add_rejections(std::move(rejections), on_invalid(), shaped);
  add_rejections(skipped, OnInvalid::drop, shaped);
  TRY_ASSIGN(rows, join(std::move(rows), watch, shaped));
  TRY_ASSIGN(rows, without_erased(rows, shaped.changes));
  TRY_ASSIGN(const std::vector<bool> dropped, validate_upserts(rows, shaped));
  TRY_ASSIGN(shaped.rows, settle_rows(rows, dropped, shaped));
  if (watch && !job_.validate.empty()) watch("validate", shaped.rows);
  if (job_.decoding.rescues) TRY(add_rescued_column(job_, rescued_, shaped.rows, shaped.counts));
  if (job_.aggregation) {
    TRY_ASSIGN(shaped.rows, feed_aggregate(shaped.rows, shaped));
  }
  return {};
}

Result<codec::Rows> Pipeline::without_erased(const codec::Rows& rows, RowChanges& changes) const {
  if (erased_ == nullptr) return rows;
  TRY_ASSIGN(const std::vector<bool> found, erased_->find_in(*rows.batch));
  return keep_rows(rows, surviving_rows(rows, found, {}), changes);
}

// Leaves one rejection for each record, and the rows that are to be written.
Result<codec::Rows> Pipeline::settle_rows(const codec::Rows& rows, const std::vector<bool>& dropped, Shaped& shaped) {
  std::ranges::stable_sort(shaped.rejections, {}, &codec::Rejection::record);
  const auto repeats = std::ranges::unique(shaped.rejections, {}, &codec::Rejection::record);
  shaped.rejections.erase(repeats.begin(), repeats.end());
  const std::vector<std::int32_t> kept = surviving_rows(rows, dropped, shaped.rejections);
  shaped.skipped += std::ssize(keying_.take_skipped(shaped.rejections));
  return keep_rows(rows, kept, shaped.changes);
}

// A delete holds only its key, so it needs no match.
Result<codec::Rows> Pipeline::join(codec::Rows rows, const Watcher& watch, Shaped& shaped) {
  for (std::size_t index = 0; index < joins_.size(); ++index) {
    const ViewedJoin& each = job_.joins[index];
    TRY_ASSIGN(const Schema columns, codec::from_arrow(*rows.batch->schema()));
    std::vector<std::string> used = each.columns;
    if (!each.as_of.empty()) used.push_back(each.as_of);
    for (const std::string& name : used) {
      if (!columns.empty() && find_path(columns, name).empty())
        TRY(scope_.note_missing({name, each.place}, *rows.batch));
    }
    if (find_field(columns, each.name) != nullptr)
      return invalid_at(each.place, "the rows already have a column '{}'; give the join another name", each.name);
    TRY_ASSIGN(const auto times, stream_times(rows.records, provenance_));
    const std::string& owner = each.kind == JoinKind::aggregate ? each.lookup : job_.flow;
    TRY_ASSIGN(Matches matches, with_remedy(reset_remedy(owner), joins_[index]->match(*rows.batch, times)));
    if (on_matches_) TRY(on_matches_(each, rows, matches));
    TRY_ASSIGN(rows.batch, set_column(*rows.batch, each.name, matches.values));
    std::vector<std::int32_t> kept;
    for (std::int32_t row = 0; row < std::ssize(times); ++row) {
      if (matches.found[row] || !each.is_inner || (!shaped.changes.kinds.empty() && removes(shaped.changes.kinds[row])))
        kept.push_back(row);
    }
    const std::int64_t matched = std::ranges::count(matches.found, true);
    shaped.counts.matched[each.name] = matched;
    shaped.counts.unmatched[each.name] = std::ssize(times) - matched;
    TRY_ASSIGN(rows, keep_rows(rows, kept, shaped.changes));
    if (watch) watch("join " + each.name, rows);
  }
  return rows;
}

Result<codec::Rows> Pipeline::feed_aggregate(const codec::Rows& rows, Shaped& shaped) {
  if (!aggregate_rows_) {
    TRY_ASSIGN(const auto aggregate, sql::Aggregate::open(*job_.aggregation));
    aggregate_rows_ = aggregate->split().rows;
  }
  TRY_ASSIGN(auto output, scope_.run(sql::Form::query, *aggregate_rows_, rows, "aggregate"));
  codec::Rows inputs{std::move(output.batch), std::move(output.rows)};
  const codec::ArrayPtr times = inputs.batch->GetColumnByName("__at");
  for (std::int64_t row = 0; row < std::ssize(inputs.records); ++row) {
    const std::int32_t record = inputs.records[row] = rows.records[inputs.records[row]];
    if (job_.aggregation->time && (!times || times->IsNull(row)))
      scope_.reject(
          {record, "time", text("'{}' is null, so the row has no place in time", job_.aggregation->time->text)});
  }
  TRY_ASSIGN(auto slices, stream_times(inputs.records, provenance_));
  TRY_ASSIGN(inputs.batch, set_column(*inputs.batch, "__slice",
                                      std::make_shared<arrow::Int64Array>(
                                          std::ssize(inputs.records), arrow::Buffer::FromVector(std::move(slices)))));
  add_rejections(scope_.take_rejections(), on_invalid(), shaped);
  return settle_rows(inputs, std::vector<bool>(inputs.records.size()), shaped);
}

Result<codec::Rows> Pipeline::transform(const codec::Rows& source, std::size_t first_step, const Watcher& watch,
                                        RowChanges& changes) {
  codec::Rows rows = source;
  const std::vector<Step>& steps = job_.transform;
  const auto apply_all = [&](std::size_t begin, std::size_t end) -> Result<void> {
    for (std::size_t index = begin; index < end; ++index) {
      TRY_ASSIGN(rows, apply_step(index, rows));
      if (watch) watch(std::visit([]<class T>(const T&) { return T::kTag; }, steps[index]), rows);
    }
    return {};
  };
  if (job_.merging.rule == Merging::Rule::append || job_.aggregation)
    return apply_all(first_step, steps.size()).transform([&] { return rows; });

  // `delete_when` still sees the columns that the last steps drop.
  std::size_t count = steps.size();
  while (count > 0 && std::holds_alternative<DropStep>(steps[count - 1])) --count;
  TRY(apply_all(first_step, count));
  TRY_ASSIGN(rows, keying_.restore_deletes(source, rows, key()));
  TRY_ASSIGN(changes, keying_.changes_of(rows));
  TRY(apply_all(count, steps.size()));
  TRY_ASSIGN(rows, keying_.complete(std::move(rows), key()));
  if (job_.following && job_.following->keeps_history) TRY(keying_.reject_null_orders(rows, changes));
  return rows;
}

// A delete may hold nothing but its key, so it is not checked.
Result<std::vector<bool>> Pipeline::validate_upserts(const codec::Rows& rows, Shaped& shaped) {
  if (job_.validate.empty() || std::ranges::none_of(shaped.changes.kinds, removes)) return validate(rows, shaped);
  std::vector<std::int32_t> indexes;
  for (std::int32_t row = 0; row < std::ssize(rows.records); ++row) {
    if (!removes(shaped.changes.kinds[row])) indexes.push_back(row);
  }
  TRY_ASSIGN(const codec::Rows upserts, select_rows(rows, indexes));
  TRY_ASSIGN(const std::vector<bool> verdicts, validate(upserts, shaped));
  std::vector<bool> dropped(rows.records.size());
  for (std::size_t index = 0; index < indexes.size(); ++index) dropped[indexes[index]] = verdicts[index];
  return dropped;
}

Result<codec::Rows> Pipeline::check_constraints(const codec::Rows& rows) {
  if (job_.decoding.constraints.empty()) return rows;
  TRY_ASSIGN(const auto failures, first_failures(job_.decoding.constraints, rows, codec::kSchemaRule, scope_));
  std::vector<std::int32_t> kept;
  for (std::int32_t row = 0; row < std::ssize(failures); ++row) {
    if (failures[row] == nullptr || keying_.is_delete(rows.records[row])) {
      kept.push_back(row);
    } else {
      scope_.reject({rows.records[row], codec::kSchemaRule, failures[row]->complaint});
    }
  }
  return select_rows(rows, kept);
}

// Every check sees every row, so that each is counted in full. Returns the rows to drop.
Result<std::vector<bool>> Pipeline::validate(const codec::Rows& rows, Shaped& shaped) {
  std::vector<bool> dropped(rows.records.size());
  if (job_.validate.empty()) return dropped;
  const OnInvalid by_default = on_invalid();
  TRY_ASSIGN(const Schema schema, codec::from_arrow(*rows.batch->schema()));
  for (const auto& [name, validation] : job_.validate) {
    const OnInvalid action = validation.on_invalid.value_or(by_default);
    const bool rejects = action == OnInvalid::quarantine || action == OnInvalid::fail;
    const std::vector<Condition> conditions = conditions_of(validation, schema);
    TRY_ASSIGN(const auto failures, first_failures(conditions, rows, name, scope_));
    std::vector<codec::Rejection> rejections = scope_.take_rejections();
    std::int64_t& count = shaped.counts.failed_checks[name];
    count += std::ssize(rejections);
    for (std::size_t row = 0; row < failures.size(); ++row) {
      if (failures[row] == nullptr) continue;
      ++count;
      if (action == OnInvalid::drop) dropped[row] = true;
      if (rejects) rejections.push_back({rows.records[row], name, failures[row]->complaint});
    }
    add_rejections(std::move(rejections), rejects ? action : by_default, shaped);
  }
  return dropped;
}

void Pipeline::count_kinds_of(const NewColumns& columns) {
  decoder_.count_kinds_of(columns.source);
  scope_.count_kinds_of(columns.parsed);
}

std::set<std::string> Pipeline::blank_columns() const {
  const auto chooses_columns = [](const Step& step) { return std::holds_alternative<SqlStep>(step); };
  if (job_.aggregation || std::ranges::any_of(job_.transform, chooses_columns)) return {};
  std::set<std::string> names;
  for (const std::string& name : decoder_.blank_columns()) {
    if (!is_hidden(job_, name)) names.insert(final_name(job_, name));
  }
  return names;
}

std::vector<Error> Pipeline::warnings() const {
  std::vector<Error> warnings = scope_.missing();
  if (events_.has_passed_over_folders()) warnings.push_back({Fault::invalid, kPathColumnsNotice});
  // These quote a value, which a step may be there to hide.
  for (const auto& columns : {decoder_.changed_columns(), scope_.changed_columns()}) {
    for (const auto& [path, warning] : columns) {
      if (!is_hidden(job_, path)) warnings.push_back({Fault::invalid, warning});
    }
  }
  for (const auto& [name, warning] : decoder_.text_columns()) {
    if (!is_hidden(job_, name) && !is_derived_from(job_, name)) warnings.push_back({Fault::invalid, warning});
  }
  for (const std::string& warning : decoder_.warnings()) warnings.push_back({Fault::invalid, warning});
  for (std::size_t index = 0; index < joins_.size(); ++index) {
    if (!joins_[index]->has_passed_horizon()) continue;
    const ViewedJoin& each = job_.joins[index];
    warnings.push_back(
        {Fault::invalid, text("the lookup '{}' no longer tells its slices before {} apart, so older "
                              "rows are joined as of then; a join with `as_of` goes by each row's own time",
                              each.lookup, format_time(each.view.state.horizon))});
  }
  return warnings;
}

}  // namespace freshet::worker
