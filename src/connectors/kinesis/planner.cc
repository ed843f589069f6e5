#include "connectors/kinesis/planner.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/calendar.h"
#include "base/together.h"
#include "connectors/kinesis/client.h"
#include "connectors/position.h"

namespace freshet::connectors {
namespace {

// Arrival times are approximate, and a signed request is refused if the clocks are further apart than this.
constexpr std::chrono::minutes kClockMargin{15};

class StreamSource final : public Source {
 public:
  StreamSource(KinesisOptions options, const Connection& connection, Clock& clock)
      : options_(std::move(options)), clock_(clock), client_(options_.stream, connection) {}

  Result<void> look(const Position& from, const std::string& /*side_folder*/, const std::stop_token& stop) override {
    TRY_ASSIGN(const auto stored, read_position<KinesisPosition>(from));
    if (!from.empty() && (!stored || stored->stream != options_.stream)) {
      return source_changed(from, text("the stream '{}'", options_.stream));
    }
    stop_ = stop;
    until_ = looked_at_ = clock_.now();
    notices_.clear();
    next_.clear();
    peeked_.clear();
    TRY_ASSIGN(const auto summary, client_.describe(stop));
    TRY_ASSIGN(shards_, client_.shards(stop));
    TRY(resume(stored, summary));
    TRY(peek());
    // Our clock may be behind the stream's.
    for (const auto& [shard, record] : next_) until_ = std::max(until_, record.arrived);
    return {};
  }

  [[nodiscard]] bool has_work() const override { return must_store_ || !ranges(1).empty(); }
  [[nodiscard]] const std::vector<Error>& notices() const override { return notices_; }

  // Kinesis does not tell how many bytes are unread.
  [[nodiscard]] Bytes backlog_size(Bytes /*record_size*/) const override { return 0; }

  Result<Pending> pending(Bytes /*record_size*/) override {
    const auto open = static_cast<int>(std::ranges::count(shards_, false, &KinesisClient::Shard::closed));
    if (next_.empty()) return Pending{.records = 0, .bytes = 0, .partitions = open};
    Time oldest = Time::max();
    for (const auto& [shard, record] : next_) oldest = std::min(oldest, record.arrived);
    return Pending{.oldest = oldest, .partitions = open};
  }

  Result<Plan> plan(const PlanLimits& limits) override {
    const std::vector<KinesisRange> all = ranges(limits.max_size);
    Plan plan;
    plan.shards.resize(std::min<std::size_t>(all.size(), limits.shards.value_or(limits.units)));
    for (std::size_t index = 0; index < all.size(); ++index)
      plan.shards[index * plan.shards.size() / all.size()].emplace_back(ConnectorPart::of(all[index]));
    return plan;
  }

  Result<Progress> advance(const std::vector<Range>& ranges, const std::vector<RangeOutcome>& outcomes) override {
    Progress progress;
    for (std::size_t index = 0; index < ranges.size(); ++index) {
      const std::string id = range_as<KinesisRange>(ranges[index]).shard;
      const auto read = outcomes.at(index).found.as<ShardOutcome>();
      ShardPosition& shard = position_.shards[id];
      progress.spans.push_back({id, shard.records, shard.records + read.records, shard.records == 0});
      shard = {read.last.sequence, read.last.arrived, shard.records + read.records, {}, read.finished};
      note_next(id, read.next);
      if (!read.next && is_closed(id)) peeked_.erase(id);
    }
    TRY(peek());
    progress.position = to_position(position_);
    must_store_ = false;
    return progress;
  }

 private:
  [[nodiscard]] const KinesisClient::Shard* find_shard(const std::string& id) const {
    const auto found = std::ranges::find(shards_, id, &KinesisClient::Shard::id);
    return found == shards_.end() ? nullptr : &*found;
  }

  [[nodiscard]] bool is_closed(const std::string& id) const { return find_shard(id)->closed; }

  // A closed shard is read to its end, so that its children need not wait for the next sync.
  [[nodiscard]] std::vector<KinesisRange> ranges(Bytes max_size) const {
    std::vector<KinesisRange> ranges;
    for (const auto& [id, record] : next_) {
      const Time until = is_closed(id) ? Time::max() : until_;
      if (record.arrived <= until) ranges.push_back({id, record.sequence, until, record.size});
    }
    for (KinesisRange& range : ranges) range.max_size = max_size / std::ssize(ranges);
    return ranges;
  }

  Result<void> resume(const std::optional<KinesisPosition>& stored, const KinesisClient::Summary& summary) {
    const KinesisPosition known = std::exchange(position_, {options_.stream, summary.created_at});
    must_store_ = !stored && options_.start.at != StreamStart::At::earliest;
    if (must_store_) position_.start = options_.start.at == StreamStart::At::time ? options_.start.time : looked_at_;
    if (!stored) return {};
    if (stored->created_at != summary.created_at)
      return report_data_loss("it was deleted and made again, so the checkpoint means nothing in it");

    position_.start = stored->start;
    for (auto [id, shard] : stored->shards) {
      // An idle shard makes no commit, but how long it is known to have been idle must outlast a restart.
      must_store_ |= !shard.finished && shard.read_until && shard.read_until < looked_at_ - (summary.retention / 4);
      // What earlier looks found, which no commit has stored.
      const auto since = known.shards.find(id);
      if (since != known.shards.end() && known.created_at == stored->created_at &&
          since->second.sequence == shard.sequence)
        shard = since->second;
      const bool is_gone = find_shard(id) == nullptr;
      if (!shard.finished && (is_gone || (shard.read_until && shard.read_until < looked_at_ - summary.retention))) {
        TRY(report_data_loss(
            text("retention has passed the checkpoint: any records that {} got from {} to {} were deleted before "
                 "they were read",
                 id, format_time(shard.read_until.value_or(summary.created_at)),
                 format_time(looked_at_ - summary.retention))));
      }
      if (!is_gone) position_.shards[id] = shard;
    }
    return {};
  }

  Result<void> report_data_loss(const std::string& what) {
    const std::string report = text("the stream '{}': {}", options_.stream, what);
    if (options_.on_data_loss == OnDataLoss::fail)
      return invalid("{}; set `on_data_loss: skip` to go on with what is there", report);
    notices_.push_back({Fault::transient, report + " (`on_data_loss: skip`)"});
    notices_.back().code = kDataLossCode;
    must_store_ = true;
    return {};
  }

  // Finds the next record of each shard whose parents are finished. A parent that is not listed has expired.
  Result<void> peek() {
    const auto is_done = [&](const std::string& id) {
      return find_shard(id) == nullptr || position_.shards[id].finished;
    };
    for (bool finished_any = true; std::exchange(finished_any, false);) {
      std::vector<const KinesisClient::Shard*> ready;
      std::vector<ShardCursor> cursors;
      for (const KinesisClient::Shard& shard : shards_) {
        if (is_done(shard.id) || !std::ranges::all_of(shard.parents, is_done) || !peeked_.insert(shard.id).second)
          continue;
        ready.push_back(&shard);
        cursors.emplace_back(client_, shard.id, start_of(position_.shards[shard.id]), 1);
      }
      std::vector<std::optional<ShardCursor::Record>> records(ready.size());
      TRY(run_together(ready.size(), [&](std::size_t index) -> Result<void> {
        TRY_ASSIGN(records[index], cursors[index].next(stop_));
        if (records[index] || !ready[index]->closed) return {};
        // Kinesis may take one more call to say that a closed shard has ended.
        TRY_ASSIGN(records[index], cursors[index].next(stop_));
        return {};
      }));
      for (const auto& [shard, cursor, record] : std::views::zip(ready, cursors, records)) {
        note_next(shard->id, record.transform([](const ShardCursor::Record& found) { return found.id; }));
        finished_any |= position_.shards[shard->id].finished = !record && cursor.finished();
      }
    }
    return {};
  }

  // Crossing a long stretch without records takes many calls, so one that is known is jumped over.
  [[nodiscard]] ShardCursor::From start_of(const ShardPosition& shard) const {
    const Time read = shard.sequence.empty() ? position_.start.value_or(position_.created_at) : shard.arrived;
    if (shard.read_until && *shard.read_until - read > 2 * kClockMargin)
      return {.time = *shard.read_until - kClockMargin};
    return {shard.sequence, /*after=*/true, position_.start};
  }

  void note_next(const std::string& id, const std::optional<KinesisRecordId>& record) {
    position_.shards[id].read_until = record ? record->arrived : looked_at_;
    next_.erase(id);
    if (record) next_[id] = *record;
  }

  KinesisOptions options_;
  Clock& clock_;
  KinesisClient client_;
  std::stop_token stop_;
  Time looked_at_;
  Time until_;
  std::vector<KinesisClient::Shard> shards_;
  KinesisPosition position_;
  std::set<std::string> peeked_;
  std::map<std::string, KinesisRecordId> next_;
  bool must_store_ = false;
  std::vector<Error> notices_;
};

}  // namespace

std::unique_ptr<Source> make_kinesis_source(KinesisOptions options, const Connection& connection, Clock& clock) {
  return std::make_unique<StreamSource>(std::move(options), connection, clock);
}

}  // namespace freshet::connectors
