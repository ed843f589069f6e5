#include "coordinator/repair/swap.h"

#include <algorithm>

#include "coordinator/sync/change_sets.h"

namespace freshet::coordinator {
namespace {

constexpr std::size_t kMostRewindsKept = 16;

// Has one entry stand for the oldest two. Nothing before a reset or a rollback matters any more.
void fold_oldest(std::vector<Rewound>& rewinds) {
  const Rewound oldest = rewinds.front();
  rewinds.erase(rewinds.begin());
  Rewound& next = rewinds.front();
  if (next.since != oldest.generation) return;
  next.since = oldest.since;
  next.commit = std::min(next.commit, oldest.commit);
  next.has_change_set &= oldest.has_change_set;
  next.may_deliver_again &= oldest.may_deliver_again;
}

// Old and new files can be compared only if both have the key, under the same field ids.
bool has_same_key(const MainTable& table, const TableLayout& layout) {
  const auto is_same = [&](const std::string& name) {
    const std::vector<int> before = find_path(table.columns(), name);
    const std::vector<int> after = find_path(layout.schema, name);
    return before.empty() ||
           (!after.empty() && field_at(table.columns(), before).id == field_at(layout.schema, after).id);
  };
  return layout.key == table.checkpoint().merge.key && std::ranges::all_of(layout.key, is_same);
}

}  // namespace

Result<void> Swap::pass_on(const FlowWork& work, Rewound rewound) {
  const Checkpoint& before = table.checkpoint();
  if (batch.layout.key.empty()) batch.layout.key = before.merge.key;
  const bool has_keyed_target = work.flow.target && work.flow.has_key() && batch.stage == "rewind";
  const bool can_compare = work.flow.has_key() && has_same_key(table, batch.layout);
  if (has_keyed_target && !can_compare)
    return invalid(
        "the key has changed, so the target cannot follow; empty it, and run `freshet reset {} --yes --force`",
        work.flow.name);
  rewound.since = state.generation - 1;
  rewound.generation = state.generation;
  rewound.stream_time = batch.stream_time;
  rewound.has_change_set =
      can_compare && before.changes && !table.state().was_rolled_back() && !lake::last_examined_snapshot(table.state());
  std::vector<Rewound>& rewinds = state.checkpoint.rewinds = before.rewinds;
  if (rewinds.size() >= kMostRewindsKept) fold_oldest(rewinds);
  rewinds.push_back(rewound);
  if (!rewound.has_change_set && !has_keyed_target) return {};

  // A table that goes back to before its first row has learned no key, but its readers and its target need one to
  // apply the deletes.
  if (state.checkpoint.merge.key.empty()) state.checkpoint.merge.key = before.merge.key;
  const RowStamp stamp{state.last_commit + 1, next_change_time(table, batch.stream_time)};
  TRY_ASSIGN(const auto old_files, table.live_files());
  TRY_ASSIGN(const table::LiveFiles new_files, table::live_files(table.lake().store, &rows));
  TRY_ASSIGN(const ChangeSetResult changed, write_difference(work, batch.layout, stamp, *old_files, new_files));
  if (rewound.has_change_set) {
    batch.changes = with_change_set(work, table, changed.set);
    batch.has_examined_outside_changes = true;
  }
  if (has_keyed_target) {
    batch.undelivered = std::vector<Undelivered>{};
    if (changed.set)
      batch.undelivered->push_back({.commit = stamp.commit, .since = stamp.time, .changes = changed.set->name});
  }
  return {};
}

Result<void> Swap::commit() {
  TRY_ASSIGN(MainTable next, MainTable::continuing_from(table.lake(), state));
  return next.commit(batch);
}

}  // namespace freshet::coordinator
