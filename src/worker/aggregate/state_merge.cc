#include "worker/aggregate/state_merge.h"

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <memory_resource>

#include "base/arrow_result.h"
#include "codec/arrow/arrow_schema.h"
#include "codec/arrow/row_codec.h"
#include "table/layout.h"
#include "table/rows/sort_keys.h"

namespace freshet::worker {
namespace {

constexpr std::int64_t kBeforeAll = std::numeric_limits<std::int64_t>::min();
// Of stored states, in one call of DuckDB.
constexpr Bytes kMergedAtOnce = 8 * kMiB;

// Collects states, each under the id of what it is to be merged into.
class Gathering {
 public:
  explicit Gathering(const StateFiles& from) : columns_(from.columns()), ids_(from.files().size() + 1) {
    decoders_.reserve(ids_.size());
    for (const StateFiles::File& file : from.files()) decoders_.emplace_back(file.columns);
    decoders_.emplace_back(columns_);
  }

  Result<void> add(std::size_t file, std::int64_t id, std::string_view state) {
    size_ += std::ssize(state) + Bytes{sizeof id};
    ids_[file].push_back(id);
    return decoders_[file].add(state);
  }

  [[nodiscard]] Bytes size() const { return size_; }

  // Starts again.
  Result<codec::BatchPtr> merge(sql::Aggregate& aggregate) {
    const auto schema = codec::to_arrow(columns_);
    arrow::RecordBatchVector parts;
    for (std::size_t file = 0; file < ids_.size(); ++file) {
      if (ids_[file].empty()) continue;
      TRY_ASSIGN(const codec::BatchPtr states, codec::conform(*decoders_[file].finish(), schema));
      parts.push_back(with_ids(*states, std::exchange(ids_[file], {})));
    }
    size_ = 0;
    TRY_ASSIGN(const codec::BatchPtr all, checked(arrow::ConcatenateRecordBatches(parts)));
    TRY_ASSIGN(const codec::BatchPtr merged, aggregate.merge(*all));
    return codec::conform(*merged, all->schema());
  }

 private:
  const Schema& columns_;
  std::vector<codec::RowDecoder> decoders_;
  std::vector<std::vector<std::int64_t>> ids_;
  Bytes size_ = 0;
};

class Collapser {
 public:
  Collapser(const StateFiles& from, const Collapse& how, const AggregateJob& job, storage::Store& store)
      : from_(from),
        how_(how),
        aggregation_(job.aggregation),
        segment_{.states = new_key_file_name("states"),
                 .panes = job.aggregation.window ? new_key_file_name("panes") : "",
                 .oldest_pane = std::numeric_limits<std::int64_t>::max(),
                 .newest_pane = kBeforeAll},
        states_(store, table::side_file_path(job.side_folder, segment_.states)),
        panes_(store, table::side_file_path(job.side_folder, segment_.panes)),
        gathering_(from) {}

  Result<std::optional<StateSegment>> run() {
    TRY(states_.begin(from_.columns()));
    for (HashRange range{0, from_.parts()}; range.index < range.count; ++range.index) {
      if (!how_.goes_on()) return cancelled();
      TRY(collapse_part(range));
      TRY(states_.file().end_run());
    }
    // A lookup's segment has rows and frontiers too.
    if (states_.entries() == 0 && !aggregation_.is_lookup) return std::nullopt;
    TRY(states_.file().finish());
    for (const auto& [slice, frontier] : how_.frontiers) {
      codec::avro::Writer order;
      order.integer(slice);
      TRY(panes_.add({kNoGroup, order.written(), frontier}));
    }
    if (aggregation_.window) TRY(panes_.finish());
    segment_.entries = states_.entries();
    segment_.size = states_.file().size();
    return segment_;
  }

 private:
  struct Held {
    std::uint64_t hash;
    std::size_t file;
    StateEntry entry;
  };

  [[nodiscard]] auto identity(const Held& held) const {
    return std::tuple(held.hash, held.entry.key, held.entry.pane, std::max(held.entry.slice, how_.horizon));
  }

  Result<void> collapse_part(HashRange range) {
    std::pmr::monotonic_buffer_resource memory;
    std::vector<Held> all;
    TRY(from_.scan(range, [&](std::size_t file, const StateEntry& entry) {
      if (how_.keeps(entry))
        all.push_back({hashed(entry.key).hash,
                       file,
                       {keep(entry.key, memory), entry.pane, entry.slice, aggregation_.replaces_states ? entry.rows : 1,
                        keep(entry.state, memory)}});
      return Result<void>();
    }));
    std::ranges::sort(all, [&](const Held& a, const Held& b) {
      return a.hash != b.hash ? a.hash < b.hash : identity(a) < identity(b);
    });
    if (aggregation_.replaces_states) keep_only_latest(all);
    std::vector<bool> is_usual;
    is_usual.reserve(from_.files().size());
    for (const StateFiles::File& file : from_.files()) is_usual.push_back(file.columns == from_.columns());

    for (auto first = all.begin(), end = first; first != all.end(); first = end) {
      end = std::find_if(first, all.end(), [&](const Held& held) { return identity(held) != identity(*first); });
      if (aggregation_.window) TRY(panes_.add({.key = pane_key(first->entry.pane), .detail = first->entry.key}));
      segment_.oldest_pane = std::min(segment_.oldest_pane, first->entry.pane);
      segment_.newest_pane = std::max(segment_.newest_pane, first->entry.pane);
      if (end - first == 1 && is_usual[first->file]) {
        TRY(states_.add(first->entry));
        continue;
      }
      StateEntry& merged = waiting_.emplace_back(first->entry);
      for (const Held& held : std::span(first, end)) {
        merged.slice = std::max(merged.slice, held.entry.slice);
        TRY(gathering_.add(held.file, std::ssize(waiting_) - 1, held.entry.state));
      }
      if (gathering_.size() >= kMergedAtOnce) TRY(write_waiting());
    }
    return write_waiting();
  }

  void keep_only_latest(std::vector<Held>& sorted) const {
    std::vector<Held> latest;
    for (const Held& held : sorted) {
      if (latest.empty() || identity(latest.back()) != identity(held)) {
        latest.push_back(held);
      } else if (std::tie(held.file, held.entry.slice) > std::tie(latest.back().file, latest.back().entry.slice)) {
        latest.back() = held;
      }
    }
    std::erase_if(latest, [&](const Held& held) {
      return how_.has_oldest && held.entry.rows == 0 && held.entry.slice <= how_.horizon;
    });
    sorted = std::move(latest);
  }

  Result<void> write_waiting() {
    if (waiting_.empty()) return {};
    TRY_ASSIGN(const auto aggregate, sql::Aggregate::open(aggregation_));
    TRY_ASSIGN(const codec::BatchPtr merged, gathering_.merge(*aggregate));
    const codec::BatchPtr states = merged->RemoveColumn(0).ValueOrDie();
    for (std::int64_t row = 0; row < states->num_rows(); ++row) TRY(states_.add(waiting_[row], *states, row));
    waiting_.clear();
    return {};
  }

  const StateFiles& from_;
  const Collapse& how_;
  const Aggregation& aggregation_;
  StateSegment segment_;
  StateWriter states_;
  KeyFileWriter panes_;
  Gathering gathering_;
  std::vector<StateEntry> waiting_;  // For their states, which are in `gathering_`.
};

class Evaluation {
 public:
  Evaluation(const StateFiles& from, std::span<const GroupQuery> queries, HashRange range, Histories* histories,
             bool replaces)
      : from_(from),
        queries_(queries),
        range_(range),
        histories_(replaces ? nullptr : histories),
        replaces_(replaces),
        gathering_(from),
        is_live_(queries.size()),
        gone_(queries.size()) {}

  Result<void> run(sql::Aggregate& aggregate, const OnStates& consume) {
    // How much a group holds is not known beforehand, so each step goes by the last.
    for (std::size_t first = 0, step = 64; first < queries_.size();) {
      const std::size_t end = std::min(first + step, queries_.size());
      TRY_ASSIGN(const Bytes read, gather(first, end));
      step = std::clamp<std::size_t>((end - first) * kMergedAtOnce / (read + 1), 1, 8 * (end - first));
      first = end;
      if (gathering_.size() == 0 || (gathering_.size() < kMergedAtOnce && first < queries_.size())) continue;
      TRY_ASSIGN(const codec::BatchPtr states, gathering_.merge(aggregate));
      if (histories_ != nullptr) remember(*states, aggregate.definition().window.has_value());
      TRY(consume(states, gone_));
    }
    return {};
  }

 private:
  // The queries of one key.
  struct Stretch {
    std::size_t begin;
    std::size_t end;
  };

  // Of states that replace each other.
  struct Latest {
    std::size_t file = 0;
    std::int64_t slice = kBeforeAll;
    bool is_gone = false;
    std::string state;
  };

  // Returns the bytes that it held for that.
  Result<Bytes> gather(std::size_t first, std::size_t last) {
    const Bytes before = gathering_.size();
    std::vector<HashedKey> keys;
    std::vector<Stretch> stretches;
    for (Stretch own{first, first}; own.begin < last; own.begin = own.end) {
      const HashedKey& key = queries_[own.begin].key;
      while (own.end < last && queries_[own.end].key == key) ++own.end;
      const auto* known = histories_ != nullptr ? histories_->find(key.key, queries_[own.begin].slice) : nullptr;
      if (known == nullptr) {
        keys.push_back(key);
        stretches.push_back(own);
        continue;
      }
      for (auto entry = known->rbegin(); entry != known->rend() && entry->slice <= queries_[own.end - 1].slice; ++entry)
        TRY(take(own, entry->file, {.pane = entry->pane, .slice = entry->slice, .state = entry->state}));
    }
    TRY_ASSIGN(const Bytes offered, read(keys, stretches));
    for (const auto& [place, latest] : std::exchange(latest_, {}))
      TRY(add(place.first, latest.file, place.second, latest.is_gone, latest.state));
    for (const auto& [query, state] : std::exchange(expired_, {})) {
      gone_[query] = !is_live_[query];
      if (gone_[query]) TRY(gathering_.add(state.first, static_cast<std::int64_t>(query), state.second));
    }
    return gathering_.size() - before + offered;
  }

  Result<Bytes> read(const std::vector<HashedKey>& keys, const std::vector<Stretch>& stretches) {
    std::vector<std::vector<Histories::Entry>> all(histories_ != nullptr ? keys.size() : 0);
    Bytes size = 0;
    for (std::size_t file = 0; file < from_.files().size(); ++file) {
      TRY(from_.files()[file].entries.find(keys, range_, [&](std::size_t key, const KeyEntry& found) {
        const StateEntry entry = StateEntry::of(found);
        if (!all.empty())
          size += Bytes{sizeof entry} +
                  std::ssize(all[key].emplace_back(file, entry.pane, entry.slice, std::string(entry.state)).state);
        return take(stretches[key], file, entry);
      }));
    }
    for (std::size_t key = 0; key < all.size(); ++key) histories_->offer(keys[key].key, std::move(all[key]));
    return size;
  }

  Result<void> take(Stretch own, std::size_t file, const StateEntry& entry) {
    for (std::size_t end = own.end; end > own.begin && entry.slice <= queries_[end - 1].slice; --end) {
      const std::size_t query = end - 1;
      if (!replaces_) {
        TRY(add(query, file, entry.pane, /*is_gone=*/false, entry.state));
      } else if (Latest& latest = latest_[{query, entry.pane}];
                 std::tie(file, entry.slice) >= std::tie(latest.file, latest.slice)) {
        latest = {file, entry.slice, entry.rows == 0, std::string(entry.state)};
      }
    }
    return {};
  }

  Result<void> add(std::size_t query, std::size_t file, std::int64_t pane, bool is_gone, std::string_view state) {
    if (pane > queries_[query].cutoff && !is_gone) {
      is_live_[query] = true;
      return gathering_.add(file, static_cast<std::int64_t>(query), state);
    }
    if (!is_live_[query]) expired_.try_emplace(query, file, state);
    return {};
  }

  void remember(const arrow::RecordBatch& merged, bool has_window) {
    const auto* ids = merged.column_data(0)->GetValues<std::int64_t>(1);
    const codec::BatchPtr states = merged.RemoveColumn(0).ValueOrDie();
    for (std::int64_t row = 0; row < merged.num_rows(); ++row) {
      const GroupQuery& query = queries_[ids[row]];
      if (histories_->find(query.key.key, query.slice) == nullptr) continue;
      if (has_window) {
        histories_->expire(query.key.key, query.slice, query.cutoff);
      } else {
        codec::avro::Writer state;
        codec::encode_row(*states, row, state);
        histories_->replace(query.key.key, {from_.files().size(), 0, query.slice, state.written()});
      }
    }
  }

  const StateFiles& from_;
  std::span<const GroupQuery> queries_;
  HashRange range_;
  Histories* histories_;
  bool replaces_;
  std::map<std::pair<std::size_t, std::int64_t>, Latest> latest_;  // By query and pane.
  Gathering gathering_;
  std::vector<bool> is_live_;
  std::vector<bool> gone_;
  std::map<std::size_t, std::pair<std::size_t, std::string>> expired_;  // One state of each query that has only such.
};

}  // namespace

std::int64_t cutoff_at(const Aggregation& aggregation, std::optional<std::int64_t> frontier) {
  if (!frontier || (!aggregation.window && !aggregation.finalize)) return kBeforeAll;
  return *frontier - to_micros(Time(aggregation.window ? *aggregation.window : aggregation.finalize->after));
}

std::int64_t cutoff_after(const Aggregation& aggregation, const Frontiers& frontiers, std::int64_t slice) {
  if (aggregation.window && !aggregation.time)
    return cutoff_at(aggregation, to_micros(std::chrono::floor<std::chrono::minutes>(from_micros(slice))));
  const auto later = frontiers.upper_bound(slice);
  return later == frontiers.begin() ? kBeforeAll : cutoff_at(aggregation, std::prev(later)->second);
}

Result<Frontiers> read_frontiers(SegmentFiles& files, std::span<const StateSegment> segments) {
  Frontiers frontiers;
  const HashedKey wanted = hashed(kNoGroup);
  for (const StateSegment& segment : segments) {
    if (segment.panes.empty()) continue;
    TRY_ASSIGN(const KeyFile panes, files.open(segment.panes));
    TRY(panes.find({&wanted, 1}, {}, [&](std::size_t /*wanted*/, const KeyEntry& entry) {
      frontiers[codec::avro::Reader(entry.order).integer()] = entry.number;
      return Result<void>();
    }));
  }
  return frontiers;
}

std::string pane_key(std::int64_t pane) { return table::sort_key_of(from_micros(pane)); }

Result<std::optional<StateSegment>> collapse(const StateFiles& from, const Collapse& how, const AggregateJob& job,
                                             storage::Store& store) {
  return Collapser(from, how, job, store).run();
}

Result<void> evaluate(const StateFiles& from, sql::Aggregate& aggregate, std::span<const GroupQuery> queries,
                      HashRange range, const OnStates& consume, Histories* histories) {
  return Evaluation(from, queries, range, histories, aggregate.definition().replaces_states).run(aggregate, consume);
}

codec::BatchPtr with_ids(const arrow::RecordBatch& states, std::vector<std::int64_t> ids) {
  const auto column = std::make_shared<arrow::Int64Array>(states.num_rows(), arrow::Buffer::FromVector(std::move(ids)));
  return states.AddColumn(0, "__id", column).ValueOrDie();
}

}  // namespace freshet::worker
