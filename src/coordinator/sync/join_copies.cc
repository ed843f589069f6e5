#include "coordinator/sync/join_copies.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "connectors/flow/planner.h"
#include "connectors/flow/upstream.h"

namespace freshet::coordinator {
namespace {

class JoinCopier {
 public:
  JoinCopier(const FlowWork& work, const MainTable& table, LedgerState& ledger)
      : work_(work), table_(table), ledger_(ledger) {}

  // A row is noted under its copy's id even if it has no match, so each join gets one even if its table is still empty.
  Result<CopyProgress> catch_up(Time through) {
    std::vector<std::size_t> joins;
    std::vector<JoinCopy> copies;
    for (std::size_t index = 0; index < work_.flow.joins.size(); ++index) {
      if (work_.flow.joins[index].kind == JoinKind::aggregate) continue;
      joins.push_back(index);
      copies.push_back(stored_or_new_copy(index));
    }
    progress_.moved = !std::ranges::equal(copies, ledger_.copies, {}, &JoinCopy::id, &JoinCopy::id);
    ledger_.copies = std::move(copies);
    for (std::size_t copy = 0; copy < joins.size(); ++copy) TRY(copy_changes(joins[copy], copy, through));
    return progress_;
  }

 private:
  [[nodiscard]] JoinCopy new_copy(std::size_t index) const {
    const Join& each = work_.flow.joins[index];
    return {copy_name_of(each), each.table, text("{}.{}", table_.next_commit(), index)};
  }

  [[nodiscard]] JoinCopy stored_or_new_copy(std::size_t index) const {
    const JoinCopy fresh = new_copy(index);
    const auto stored = std::ranges::find_if(
        ledger_.copies, [&](const JoinCopy& copy) { return copy.join == fresh.join && copy.table == fresh.table; });
    return stored != ledger_.copies.end() ? *stored : fresh;
  }

  Result<void> copy_changes(std::size_t index, std::size_t copy, Time through) {
    const Join& each = work_.flow.joins[index];
    const auto source = connectors::make_join_source(table_.lake(), work_.flow.name, each);
    // A lookup's copy keeps each version with its time, so it does no harm to be ahead.
    if (each.kind == JoinKind::flow) source->limit_to(through);
    auto looked = source->look(ledger_.copies[copy].position, "", work_.stop);
    // The rows that a lookup has matched stay as they are, so its copy can simply start again.
    if (!looked && looked.error().code == connectors::kReadAnewCode && each.kind == JoinKind::lookup) {
      ledger_.copies[copy] = new_copy(index);
      progress_.moved = true;
      looked = source->look({}, "", work_.stop);
    }
    TRY(looked);
    while (source->has_work()) {
      TRY_ASSIGN(const connectors::Plan plan, source->plan({work_.flow.max_commit_size, 1}));
      TRY_ASSIGN(const CopyRequest request, request_for(index, copy, plan));
      TRY_ASSIGN(CopyResult result, work_.executor.run_one(request, work_.stop));
      TRY_ASSIGN(connectors::Progress progress, source->advance(request.ranges, result.outcomes));
      ledger_.runs = std::move(result.runs);
      ledger_.copies[copy].position = std::move(progress.position);
      if (result.has_rematches) progress_.rematch_at = std::max(progress_.rematch_at, plan.changed_at);
      progress_.moved = true;
    }
    return {};
  }

  [[nodiscard]] Result<CopyRequest> request_for(std::size_t index, std::size_t copy,
                                                const connectors::Plan& plan) const {
    IngestJob job = ingest_job_of(work_.flow);
    const Checkpoint& checkpoint = table_.checkpoint();
    CopyRequest request{
        .join = std::move(job.joins[index]),
        .ledger = {table_.state().side_folder, job.ledger.cache_folder, ledger_.runs},
        .ranges = plan.shards.empty() ? std::vector<Range>{} : plan.shards.front(),
        .horizon = connectors::summarize(checkpoint.position)
                       .stream_time.value_or(work_.flow.source.reads_flows() ? Time() : checkpoint.stream_time)};
    request.join.copy_id = ledger_.copies[copy].id;
    TRY(connectors::view_joined(table_.lake(), request.join));
    return request;
  }

  const FlowWork& work_;
  const MainTable& table_;
  LedgerState& ledger_;
  CopyProgress progress_;
};

}  // namespace

Result<CopyProgress> catch_up_join_copies(const FlowWork& work, const MainTable& table, Time through,
                                          LedgerState& ledger) {
  return JoinCopier(work, table, ledger).catch_up(through);
}

}  // namespace freshet::coordinator
