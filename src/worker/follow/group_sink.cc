// For an aggregate whose rows can be taken back. No state is ever subtracted from, so every function works, and sums
// of doubles do not drift. Instead the ledger keeps the state of each row, and a tree of merged states over each
// group. A change merges again only the nodes above its row, and the new root replaces the group's stored state.
//
// A group here is a group of the query within one pane. A row's place in the tree is a path of digits from a hash of
// its identity. A handle is the ledger's key of a row's state, or of a distinct value.
#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "codec/arrow/arrow_schema.h"
#include "table/layout.h"
#include "worker/aggregate/distinct_values.h"
#include "worker/aggregate/load.h"
#include "worker/aggregate/state_merge.h"
#include "worker/follow/sink.h"
#include "worker/ledger/keys.h"
#include "worker/ledger/row_shelf.h"

namespace freshet::worker {
namespace {

constexpr int kDigitBits = 4;
constexpr int kDeepest = 6;
// A tree gets another level when its leaves would have more rows than this on average.
constexpr std::int64_t kRowsInALeaf = 32;

// In the scratch ledger: the groups that have changed, and the nodes to merge again, by depth.
constexpr char kChangedGroup = 'g';
constexpr char kStaleNode = 'n';
constexpr std::string_view kLeaf = "leaf";

// The start of `bytes` that names a group: its key, and its pane.
std::string_view group_at(std::string_view bytes) {
  codec::avro::Reader in(bytes);
  in.bytes();
  in.integer();
  return bytes.substr(0, bytes.size() - in.rest().size());
}

std::string path_of(std::string_view row_name) {
  std::string path;
  for (std::uint64_t hash = hashed(row_name).hash; path.size() < kDeepest; hash >>= kDigitBits)
    path += static_cast<char>(hash % (1 << kDigitBits));
  return path;
}

// `node` is a group, and then as many digits as the node is deep.
std::string stale_key(int depth, std::string_view node) {
  return std::string{kStaleNode, static_cast<char>(depth)}.append(node);
}
std::string summary_key(int depth, std::string_view node) {
  return ledger_key(Section::summary, std::string(1, static_cast<char>(depth)), node);
}

struct Group {
  std::int64_t rows = 0;
  int depth = 0;                              // Of its leaves. It never shrinks while the group has rows.
  std::vector<std::int64_t> distinct_values;  // By call.
  // These two are about this task.
  std::int64_t added_rows = 0;
  bool has_grown_deeper = false;
};

class GroupSink final : public Sink {
 public:
  GroupSink(const SinkSetup& setup, std::shared_ptr<sql::Aggregate> aggregate, RowShelf shelf)
      : setup_(setup),
        aggregate_(std::move(aggregate)),
        distinct_calls_(
            setup.request.job.aggregation.value().can_count_distinct() ? aggregate_->distinct_columns().size() : 0),
        shelf_(std::move(shelf)),
        roots_(setup.store, table::side_file_path(setup.request.table.side_folder, new_key_file_name("loaded"))) {}

  Result<void> begin(const SinkBatch& batch) override {
    if (batch.rows->num_rows() == 0) return {};
    const auto sequences =
        std::make_shared<arrow::Int64Array>(batch.rows->num_rows(), arrow::Buffer::FromVector(batch.sequences));
    TRY_ASSIGN(loaded_, load_states(*aggregate_, *batch.rows, sequences, 0));
    if (distinct_calls_ > 0) {
      TRY_ASSIGN(distinct_, DistinctValues::take_from(loaded_.states, *aggregate_));
    }
    TRY_ASSIGN(values_, shelf_.encode(*loaded_.states));
    for (std::int64_t row = 0; row < batch.rows->num_rows(); ++row)
      newest_ = std::max(newest_, loaded_.lead(sql::Aggregate::kNewest, row));
    return {};
  }

  Result<Handles> replace(const Handles& before, const RecordRows& now) override {
    for (const std::string& handle : before) {
      const bool is_row = handle.front() == static_cast<char>(Section::member);
      TRY(is_row ? count_row(handle, -1).and_then([&] { return setup_.ledger.erase(handle); })
                 : count_value(handle, -1));
    }
    Handles handles;
    for (std::int32_t row = now.begin; row < now.end; ++row) {
      codec::avro::Writer group;
      group.bytes(loaded_.keys[row]);
      group.integer(loaded_.lead(sql::Aggregate::kPane, row).value_or(0));
      codec::avro::Writer name;
      name.raw(now.identity);
      name.integer(row - now.begin);
      handles.push_back(ledger_key(Section::member, group.written(), path_of(name.written()), name.written()));
      TRY(setup_.ledger.put(handles.back(), std::move(values_[row])));
      TRY(count_row(handles.back(), 1));
      TRY(distinct_.for_each(row, [&](std::size_t call, std::string_view value) {
        handles.push_back(ledger_key(Section::distinct, group.written(), delimited(std::to_string(call)), value));
        return count_value(handles.back(), 1);
      }));
    }
    return handles;
  }

  Result<void> end() override {
    for (const auto& [name, group] : std::exchange(groups_, {})) {
      codec::avro::Writer stored;
      stored.integer(group.rows);
      stored.integer(group.depth);
      for (const std::int64_t count : group.distinct_values) stored.integer(count);
      TRY(setup_.ledger.put(ledger_key(Section::group, name), stored.written()));
      codec::avro::Writer changes;
      changes.integer(group.added_rows);
      changes.integer(group.has_grown_deeper ? 1 : 0);
      TRY(setup_.scratch.put(kChangedGroup + name, changes.written()));
    }
    return {};
  }

  Result<void> finish(IngestResult& result) override {
    TRY_ASSIGN(columns_, unite_state_columns(shelf_.schemas()));
    TRY(choose_slice());
    TRY(roots_.begin(columns_));
    TRY(setup_.scratch.for_each_page(std::string(1, kChangedGroup),
                                     std::bind_front(&GroupSink::mark_new_leaves, this)));
    for (int depth = kDeepest; depth >= 0; --depth)
      TRY(setup_.scratch.for_each_page(stale_key(depth, ""), std::bind_front(&GroupSink::merge_nodes, this, depth)));
    if (roots_.entries() == 0) return {};
    TRY(roots_.file().finish());
    result.states.path = roots_.file().path();
    if (newest_) result.states.newest[slice_] = *newest_;
    return {};
  }

 private:
  Result<Group> load_group(std::string_view name) {
    TRY_ASSIGN(const auto stored, setup_.ledger.get(ledger_key(Section::group, name)));
    TRY_ASSIGN(const auto changes, setup_.scratch.get(kChangedGroup + std::string(name)));
    // A reader gives zeros past its end.
    codec::avro::Reader in(stored ? *stored : std::string_view());
    Group group{in.integer(), static_cast<int>(in.integer())};
    for (std::size_t call = 0; call < distinct_calls_; ++call) group.distinct_values.push_back(in.integer());
    in = codec::avro::Reader(changes ? *changes : std::string_view());
    group.added_rows = in.integer();
    group.has_grown_deeper = in.integer() != 0;
    return group;
  }

  Result<Group*> changing_group(std::string_view name) {
    if (const auto found = groups_.find(name); found != groups_.end()) return &found->second;
    TRY_ASSIGN(Group group, load_group(name));
    return &groups_.emplace(name, std::move(group)).first->second;
  }

  Result<void> count_row(std::string_view handle, int change) {
    const std::string_view name = group_at(handle.substr(1));
    TRY_ASSIGN(Group * group, changing_group(name));
    group->rows += change;
    group->added_rows += change > 0 ? 1 : 0;
    if (group->rows > kRowsInALeaf << (kDigitBits * group->depth) && group->depth < kDeepest) {
      ++group->depth;
      group->has_grown_deeper = true;
    }
    if (group->has_grown_deeper) return {};
    return setup_.scratch.put(stale_key(group->depth, handle.substr(1, name.size() + group->depth)),
                              std::string(kLeaf));
  }

  Result<void> count_value(const std::string& handle, int change) {
    TRY_ASSIGN(const auto stored, setup_.ledger.get(handle));
    const std::int64_t before = stored ? read_ordered_number(*stored) : 0;
    TRY(before + change == 0 ? setup_.ledger.erase(handle)
                             : setup_.ledger.put(handle, ordered_number(before + change)));
    if (before != 0 && before + change != 0) return {};
    const std::string_view name = group_at(std::string_view(handle).substr(1));
    const std::string_view call = codec::avro::Reader(std::string_view(handle).substr(1 + name.size())).bytes();
    TRY_ASSIGN(Group * group, changing_group(name));
    group->distinct_values.at(parse_number<std::size_t>(call).value()) += change;
    return {};
  }

  // A group's later state must never have an earlier slice, as it could after a retry from the quarantine.
  Result<void> choose_slice() {
    const std::string key = ledger_key(Section::sequence, "slice");
    TRY_ASSIGN(const auto last, setup_.ledger.get(key));
    slice_ = std::max(to_micros(setup_.request.changed_at), last ? read_ordered_number(*last) : 0);
    return setup_.ledger.put(key, ordered_number(slice_));
  }

  // A tree that has grown deeper is made anew.
  Result<void> mark_new_leaves(std::span<const Ledger::Entry> changed_groups) {
    for (const Ledger::Entry& changed : changed_groups) {
      const std::string name = changed.key.substr(1);
      TRY_ASSIGN(const Group group, load_group(name));
      for (int leaf = 0; group.has_grown_deeper && leaf < 1 << (kDigitBits * group.depth); ++leaf) {
        std::string node = name;
        for (int digit = group.depth - 1; digit >= 0; --digit)
          node += static_cast<char>((leaf >> (kDigitBits * digit)) % (1 << kDigitBits));
        TRY(setup_.scratch.put(stale_key(group.depth, node), std::string(kLeaf)));
      }
    }
    return {};
  }

  // The states under some nodes, each with the index of its node.
  struct Gathered {
    std::vector<std::string_view> nodes;
    std::string bytes;
    std::vector<std::size_t> ends;
    std::vector<std::int64_t> ids;
  };

  Result<void> merge_nodes(int depth, std::span<const Ledger::Entry> stale) {
    constexpr std::size_t kMergedAtOnce = 8 * kMiB;
    Gathered gathered;
    for (const auto& [key, kind] : stale) {
      const std::string_view node = std::string_view(key).substr(2);
      const std::size_t before = gathered.ids.size();
      const auto take = [&](std::string_view /*key*/, std::string_view state) -> Result<bool> {
        gathered.ends.push_back(gathered.bytes.append(state).size());
        gathered.ids.push_back(std::ssize(gathered.nodes));
        return true;
      };
      TRY(setup_.ledger.scan(kind == kLeaf ? ledger_key(Section::member, node) : summary_key(depth + 1, node), take));
      if (depth > 0) TRY(setup_.scratch.put(stale_key(depth - 1, node.substr(0, node.size() - 1)), ""));
      if (gathered.ids.size() == before) {
        TRY(depth > 0 ? setup_.ledger.erase(summary_key(depth, node)) : write_empty_root(node));
        continue;
      }
      gathered.nodes.push_back(node);
      if (gathered.bytes.size() >= kMergedAtOnce) TRY(merge(depth, std::exchange(gathered, {})));
    }
    return merge(depth, std::move(gathered));
  }

  Result<void> merge(int depth, Gathered gathered) {
    if (gathered.nodes.empty()) return {};
    std::vector<std::string_view> values;
    values.reserve(gathered.ends.size());
    for (std::size_t begin = 0; const std::size_t end : gathered.ends) {
      values.push_back(std::string_view(gathered.bytes).substr(begin, end - begin));
      begin = end;
    }
    TRY_ASSIGN(codec::BatchPtr states, shelf_.decode(values, columns_));
    TRY_ASSIGN(const codec::BatchPtr merged, aggregate_->merge(*with_ids(*states, std::move(gathered.ids))));
    TRY_ASSIGN(states, codec::conform(*merged, states->schema()));
    if (depth == 0) return write_roots(gathered.nodes, states);
    TRY_ASSIGN(std::vector<std::string> summaries, shelf_.encode(*states));
    for (std::size_t index = 0; index < summaries.size(); ++index)
      TRY(setup_.ledger.put(summary_key(depth, gathered.nodes[index]), std::move(summaries[index])));
    return {};
  }

  // A state of nothing but the group's values. A query without GROUP BY has a row even then.
  Result<void> write_empty_root(std::string_view name) {
    std::vector<const Field*> groups;
    for (const std::string& column : aggregate_->group_columns()) groups.push_back(find_field(columns_, column));
    const std::string key(codec::avro::Reader(name).bytes());
    TRY_ASSIGN(codec::BatchPtr state, table::rows_of_keys({&key, 1}, groups));
    TRY_ASSIGN(state, codec::conform(*state, codec::to_arrow(columns_)));
    TRY(write_roots({&name, 1}, state));
    return setup_.ledger.erase(ledger_key(Section::group, name));
  }

  Result<void> write_roots(std::span<const std::string_view> names, codec::BatchPtr states) {
    std::vector<Group> groups;
    std::vector<std::vector<std::int64_t>> counts(distinct_calls_);
    for (const std::string_view name : names) {
      TRY_ASSIGN(groups.emplace_back(), load_group(name));
      for (std::size_t call = 0; call < distinct_calls_; ++call)
        counts[call].push_back(groups.back().distinct_values[call]);
    }
    TRY_ASSIGN(states, with_distinct_counts(states, *aggregate_, std::move(counts)));
    for (std::int64_t row = 0; row < std::ssize(names); ++row) {
      codec::avro::Reader name(names[row]);
      const bool is_gone = groups[row].rows == 0 && !aggregate_->group_columns().empty();
      TRY(roots_.add(
          {name.bytes(), name.integer(), slice_, is_gone ? 0 : std::max<std::int64_t>(1, groups[row].added_rows)},
          *states, row));
    }
    return {};
  }

  SinkSetup setup_;
  std::shared_ptr<sql::Aggregate> aggregate_;
  std::size_t distinct_calls_;
  RowShelf shelf_;
  StateWriter roots_;
  std::optional<std::int64_t> newest_;  // The frontier that this task's rows alone would make.

  // Of the current batch.
  LoadedStates loaded_;
  DistinctValues distinct_;
  std::vector<std::string> values_;
  std::map<std::string, Group, std::less<>> groups_;

  // These two are set by finish().
  Schema columns_;
  std::int64_t slice_ = 0;
};

}  // namespace

Result<std::unique_ptr<Sink>> make_group_sink(const SinkSetup& setup) {
  TRY_ASSIGN(auto aggregate, sql::Aggregate::open(setup.request.job.aggregation.value()));
  TRY_ASSIGN(RowShelf shelf, RowShelf::open(setup.ledger, "states"));
  return std::make_unique<GroupSink>(setup, std::move(aggregate), std::move(shelf));
}

}  // namespace freshet::worker
