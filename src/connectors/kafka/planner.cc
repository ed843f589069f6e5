#include "connectors/kafka/planner.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ranges>
#include <set>

#include "base/damage.h"
#include "connectors/kafka/client.h"
#include "connectors/kafka/peek.h"
#include "connectors/position.h"

namespace freshet::connectors {
namespace {

using Offsets = KafkaClient::Offsets;

// Few partitions are split between shards if one of the two numbers divides the other. Returns such a number of
// shards, if that means giving up at most a quarter of `shards`.
int near_divisor(int shards, int partitions) {
  for (int count = shards; 4 * count >= 3 * shards; --count) {
    if (partitions % count == 0 || count % partitions == 0) return count;
  }
  return shards;
}

class TopicSource final : public Source {
 public:
  TopicSource(KafkaOptions options, const KafkaConnection& connection)
      : options_(std::move(options)), consumer_(SharedConsumer::of(connection)) {}

  Result<void> look(const Position& from, const std::string& /*side_folder*/, const std::stop_token& stop) override {
    TRY_ASSIGN(const auto stored, read_position<KafkaPosition>(from));
    if (!from.empty() && (!stored || stored->topic != options_.topic)) {
      return source_changed(from, text("the topic '{}'", options_.topic));
    }
    notices_.clear();
    restarted_.clear();
    TRY_ASSIGN(const KafkaClient client, open_client());
    auto looked = look_at_topic(client, stored, stop);
    if (!looked && is_missing(looked.error()) && options_.may_be_absent) {
      next_ = ends_ = mirrored_ = {};
      must_store_ = false;
      notices_.push_back({Fault::transient, text("there is no topic '{}'", options_.topic)});
      return {};
    }
    firsts_ = stored ? stored->firsts : Offsets{};
    while (firsts_.size() < next_.size()) firsts_.push_back(next_[firsts_.size()]);
    if (!looked && !stop.stop_requested()) consumer_->renew(client);
    return looked;
  }

  [[nodiscard]] bool has_work() const override { return must_store_ || next_ != ends_; }
  [[nodiscard]] const std::vector<Error>& notices() const override { return notices_; }

  [[nodiscard]] Bytes backlog_size(Bytes record_size) const override {
    Bytes size = 0;
    for (const KafkaRange& range : ranges_for(1)) size += range.length() * record_size;
    return size;
  }

  Result<Pending> pending(Bytes record_size) override {
    Pending pending{.records = 0, .partitions = static_cast<int>(next_.size())};
    for (int partition = 0; partition < pending.partitions; ++partition) pending.lags[std::to_string(partition)] = 0;
    const std::vector<KafkaRange> ranges = ranges_for(1);
    TRY_ASSIGN(const KafkaClient client, open_client());
    TRY_ASSIGN(const auto firsts, first_records(client, ranges));
    for (const auto& [range, first] : std::views::zip(ranges, firsts)) {
      if (!first) continue;  // Only markers and aborted records.
      pending.oldest = std::min(pending.oldest.value_or(first->timestamp), first->timestamp);
      pending.records = pending.records.value_or(0) + range.length();
      pending.lags[std::to_string(range.partition)] = range.length();
    }
    if (record_size > 0 || pending.records == 0) pending.bytes = pending.records.value_or(0) * record_size;
    return pending;
  }

  Result<Plan> plan(const PlanLimits& limits) override {
    const Bytes backlog = backlog_size(limits.record_size);
    if (backlog == 0) return Plan{};
    // Every partition moves by the same share, so that none waits for the others to be drained.
    const std::vector<KafkaRange> ranges =
        ranges_for(std::min(1.0, static_cast<double>(limits.max_size) / static_cast<double>(backlog)));
    std::int64_t total = 0;
    for (const KafkaRange& range : ranges) total += range.length();

    Plan plan{.size = total * limits.record_size};
    const int count =
        limits.shards ? *limits.shards : near_divisor(limits.shards_for(plan.size), static_cast<int>(next_.size()));
    plan.shards = deal_to_shards(ranges, count);
    return plan;
  }

  Result<Progress> advance(const std::vector<Range>& ranges, const std::vector<RangeOutcome>& /*outcomes*/) override {
    TRY_ASSIGN(const KafkaClient client, open_client());
    TRY_ASSIGN(const auto topic, client.describe({}));
    if (topic.id != topic_id_) return client.failure("the topic was replaced while it was read");
    Offsets after = next_;
    for (const KafkaRange& range : ranges_as<KafkaRange>(ranges)) after.at(range.partition) = range.end;
    TRY(check_not_cut(client, after));
    Progress progress{.position = to_position(KafkaPosition{options_.topic, topic_id_, after, firsts_, {}, epochs_})};
    for (std::size_t partition = 0; partition < after.size(); ++partition) {
      const bool restarts = restarted_.erase(partition) > 0;
      if (after[partition] == next_[partition] && !restarts) continue;
      progress.spans.push_back({text("partition {}", partition), next_[partition], after[partition], restarts});
    }
    next_ = after;
    must_store_ = false;
    return progress;
  }

  Result<void> check_still_holds(const Position& read) override {
    TRY_ASSIGN(const auto own, read_position<KafkaPosition>(read));
    const KafkaPosition stored = own.value_or(KafkaPosition{});
    TRY_ASSIGN(const KafkaClient client, open_client());
    TRY_ASSIGN(const Offsets starts, client.offsets_at(RD_KAFKA_OFFSET_BEGINNING, stored.offsets.size()));
    if (!restarted_.empty()) return invalid("the topic '{}' has lost records", options_.topic);
    for (std::size_t partition = 0; partition < starts.size(); ++partition) {
      if (starts[partition] <= firsts_[partition] || stored.offsets[partition] == firsts_[partition]) continue;
      return invalid("topic '{}', partition {} no longer holds offsets {} to {}", options_.topic, partition,
                     firsts_[partition], starts[partition] - 1);
    }
    return {};
  }

  Result<Position> position_before(const Position& then, const std::vector<Span>& /*since*/) override {
    return then.empty() ? to_position(KafkaPosition{options_.topic, topic_id_, firsts_, firsts_}) : then;
  }

  void acknowledge() override {
    if (options_.group.empty() || next_.empty()) return;
    if (mirrored_ != next_ || (mirror_failure_ && SteadyClock::now() >= mirror_failure_->retry_at)) mirror_offsets();
    if (!mirror_failure_) return;
    notices_.push_back({Fault::transient, text("offsets were not mirrored to the group '{}': {}", options_.group,
                                               mirror_failure_->message)});
  }

 private:
  using SteadyClock = std::chrono::steady_clock;

  struct MirrorFailure {
    std::string message;
    std::chrono::seconds wait;
    SteadyClock::time_point retry_at;
  };

  // The wait after a failure doubles, so that an idle flow does not ask a broker that refuses at every sync.
  void mirror_offsets() {
    constexpr std::chrono::seconds kFirstWait{1};
    constexpr std::chrono::seconds kLongestWait{300};
    mirrored_ = next_;
    const auto set = open_client().and_then(
        [&](const KafkaClient& client) { return client.set_group_offsets(options_.group, next_); });
    if (set) {
      mirror_failure_.reset();
      return;
    }
    const auto wait = mirror_failure_ ? std::min(2 * mirror_failure_->wait, kLongestWait) : kFirstWait;
    mirror_failure_ = {set.error().message, wait, SteadyClock::now() + wait};
  }

  [[nodiscard]] Result<KafkaClient> open_client() const { return consumer_->client_for(options_.topic); }

  [[nodiscard]] std::vector<KafkaRange> ranges_for(double share) const {
    std::vector<KafkaRange> ranges;
    for (int partition = 0; partition < std::ssize(next_); ++partition) {
      const std::int64_t lag = ends_[partition] - next_[partition];
      const std::int64_t size = std::min<std::int64_t>(lag, std::llround(std::ceil(static_cast<double>(lag) * share)));
      if (size > 0) ranges.push_back({partition, next_[partition], next_[partition] + size, options_.topic});
    }
    return ranges;
  }

  Result<void> look_at_topic(const KafkaClient& client, const std::optional<KafkaPosition>& stored,
                             const std::stop_token& stop) {
    TRY_ASSIGN(const auto topic, client.describe(stop));
    TRY_ASSIGN(const Offsets starts, client.offsets_at(RD_KAFKA_OFFSET_BEGINNING, topic.partitions));
    TRY_ASSIGN(KafkaClient::Ends ends, client.ends(topic.partitions));
    ends_ = std::move(ends.offsets);
    epochs_ = std::move(ends.epochs);
    topic_id_ = topic.id;
    // Any other start would mean something else at the next sync, so it is stored even if nothing is read.
    must_store_ = !stored && options_.start.at != StreamStart::At::earliest;
    if (!stored) return start(client, starts);

    next_ = stored->offsets;
    const bool replaced = next_.size() > starts.size() ||
                          (!topic.id.empty() && !stored->topic_id.empty() && topic.id != stored->topic_id);
    if (replaced) {
      TRY(handle_replaced_topic());
      next_.clear();
    } else {
      TRY(check_epochs(client, *stored, starts));
    }
    for (std::size_t partition = 0; partition < starts.size(); ++partition) {
      if (replaced) restarted_.insert(partition);
      if (partition == next_.size()) next_.push_back(starts[partition]);
      TRY(check_retained(partition, starts[partition]));
    }
    return {};
  }

  // Finds the partitions whose log was cut back since the checkpoint. An idle flow makes no commit after a leader
  // election, so its stored epochs stay old. A check that passed is remembered, or every sync would repeat it.
  Result<void> check_epochs(const KafkaClient& client, const KafkaPosition& stored, const Offsets& starts) {
    auto checked = std::tuple(stored.offsets, stored.epochs, epochs_);
    if (checked == last_sound_check_) return {};
    for (int partition = 0; partition < std::min(std::ssize(stored.epochs), std::ssize(next_)); ++partition) {
      std::int64_t& next = next_[partition];
      if (stored.epochs[partition] < 0 || stored.epochs[partition] == epochs_[partition]) continue;
      TRY_ASSIGN(const auto cut,
                 first_after_epoch(client, {partition, starts[partition], std::min(next, ends_[partition])},
                                   stored.epochs[partition]));
      if (!cut) continue;
      TRY(handle_data_loss(
          text("topic '{}', partition {}: the log was cut back to offset {}, as by an unclean leader election, so "
               "offsets {} to {} are no longer the records that were read",
               options_.topic, partition, *cut, *cut, next - 1)));
      next = *cut;
      restarted_.insert(partition);
    }
    if (restarted_.empty()) last_sound_check_ = std::move(checked);
    return {};
  }

  // Fails if a partition's log was cut back between look() and the reading of the records up to `after`.
  [[nodiscard]] Result<void> check_not_cut(const KafkaClient& client, const Offsets& after) const {
    if (after == next_) return {};
    TRY_ASSIGN(const KafkaClient::Ends now, client.ends(after.size()));
    for (int partition = 0; partition < std::ssize(after); ++partition) {
      if (epochs_[partition] < 0 || now.epochs[partition] == epochs_[partition]) continue;
      TRY_ASSIGN(const auto cut,
                 first_after_epoch(client, {partition, next_[partition], after[partition]}, epochs_[partition]));
      if (cut) return client.failure(text("the log of partition {} was cut back while it was read", partition));
    }
    return {};
  }

  Result<void> start(const KafkaClient& client, const Offsets& starts) {
    const StreamStart& start = options_.start;
    next_ = start.at == StreamStart::At::latest ? ends_ : starts;
    if (start.at == StreamStart::At::time) {
      TRY_ASSIGN(next_, client.offsets_at(start.time.time_since_epoch().count(), starts.size()));
    } else if (start.at == StreamStart::At::offsets) {
      TRY(start_at(start.offsets));
    } else if (start.at == StreamStart::At::group) {
      TRY_ASSIGN(next_, client.group_offsets(start.group, starts.size()));
      if (std::ranges::max(next_) < 0) {
        return invalid("the group '{}' has no offsets for the topic '{}'; correct `start`", start.group,
                       options_.topic);
      }
    }
    for (std::size_t partition = 0; partition < starts.size(); ++partition) {
      if (next_[partition] < 0)
        next_[partition] = start.at == StreamStart::At::time ? ends_[partition] : starts[partition];
      next_[partition] = std::min(next_[partition], ends_[partition]);
      TRY(check_retained(partition, starts[partition]));
    }
    return {};
  }

  Result<void> start_at(const std::map<int, std::int64_t>& offsets) {
    for (const auto& [partition, offset] : offsets) {
      if (partition >= std::ssize(ends_))
        return invalid("the topic '{}' has no partition {}; correct `start`", options_.topic, partition);
      if (offset > ends_[partition])
        return invalid("topic '{}', partition {} ends at offset {}, before {}; correct `start`", options_.topic,
                       partition, ends_[partition], offset);
      next_[partition] = offset;
    }
    return {};
  }

  Result<void> check_retained(std::size_t partition, std::int64_t first) {
    std::int64_t& next = next_[partition];
    const std::string where = text("topic '{}', partition {}", options_.topic, partition);
    if (next < first) {
      TRY(handle_data_loss(text("{}: offsets {} to {} were deleted before they were read", where, next, first - 1)));
    } else if (next > ends_[partition]) {
      TRY(handle_data_loss(
          text("{}: the log now ends at offset {}, before the checkpoint at {}", where, ends_[partition], next)));
    } else {
      return {};
    }
    next = std::clamp(next, first, ends_[partition]);
    restarted_.insert(partition);
    return {};
  }

  // A move to another broker looks the same as a topic that was deleted and made again.
  Result<void> handle_replaced_topic() {
    const std::string what = text(
        "the topic '{}' is on another broker now, or was deleted and made again, so the checkpoint's offsets mean "
        "nothing in it",
        options_.topic);
    if (options_.on_data_loss == OnDataLoss::skip) {
      TRY(handle_data_loss(what));
      notices_.back().code = kOtherSourceCode;
      return {};
    }
    auto failure = invalid(
        "{}; if it has copies of records that were read, set `start` to the first new ones and run `freshet switch`. "
        "`on_data_loss: skip` reads all that is there",
        what);
    failure.error().code = kOtherSourceCode;
    return failure;
  }

  Result<void> handle_data_loss(const std::string& what) {
    if (options_.on_data_loss == OnDataLoss::fail) {
      return invalid("{}; set `on_data_loss: skip` to go on with what is there", what);
    }
    notices_.push_back({Fault::transient, what + " (`on_data_loss: skip`)"});
    notices_.back().code = kDataLossCode;
    must_store_ = true;
    return {};
  }

  KafkaOptions options_;
  std::shared_ptr<SharedConsumer> consumer_;
  std::string topic_id_;
  Offsets firsts_;           // Where the flow began.
  Offsets next_;             // Where the backlog begins.
  Offsets ends_;             // Where the backlog ends.
  std::vector<int> epochs_;  // Of the leaders, when `ends_` were asked for.
  std::tuple<Offsets, std::vector<int>, std::vector<int>> last_sound_check_;
  Offsets mirrored_;  // What was last sent to the consumer group.
  std::optional<MirrorFailure> mirror_failure_;
  bool must_store_ = false;          // The position needs a commit, even if no record is read.
  std::set<std::size_t> restarted_;  // The partitions that do not go on from the checkpoint, after a loss of data.
  std::vector<Error> notices_;
};

}  // namespace

std::vector<std::vector<Range>> deal_to_shards(const std::vector<KafkaRange>& ranges, int count) {
  std::int64_t total = 0;
  for (const KafkaRange& range : ranges) total += range.length();
  const std::int64_t share = (total + count - 1) / count;
  std::vector<std::vector<Range>> shards;
  std::int64_t dealt = 0;
  for (KafkaRange rest : ranges) {
    while (rest.begin < rest.end) {
      if (dealt % share == 0) shards.emplace_back();
      const std::int64_t size = std::min(rest.length(), share - (dealt % share));
      shards.back().emplace_back(
          ConnectorPart::of(KafkaRange{rest.partition, rest.begin, rest.begin + size, rest.topic}));
      rest.begin += size;
      dealt += size;
    }
  }
  return shards;
}

std::unique_ptr<Source> make_kafka_source(KafkaOptions options, const KafkaConnection& connection) {
  return std::make_unique<TopicSource>(std::move(options), connection);
}

}  // namespace freshet::connectors
