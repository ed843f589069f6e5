#include "topic.h"

#include "codec/records/decoder.h"
#include "connectors/kafka/connector.h"
#include "connectors/kafka/types.h"
#include "connectors/position.h"

namespace freshet::simulation {
namespace {

using connectors::KafkaPosition;
using connectors::KafkaRange;

constexpr const char* kTopic = "events";

const std::vector<std::vector<Record>>& partitions_of(const World& world, const std::string& topic) {
  return topic == kTopic ? world.partitions : world.other_topic;
}

class TopicSource final : public connectors::Source {
 public:
  TopicSource(Caller& caller, std::string topic) : caller_(caller), topic_(std::move(topic)) {}

  Result<void> look(const Position& from, const std::string& /*location*/, const std::stop_token& /*stop*/) override {
    TRY(caller_.read("look at", topic_));
    ends_.clear();
    for (const auto& partition : partitions_of(caller_.world, topic_)) ends_.push_back(std::ssize(partition));
    TRY_ASSIGN(const auto stored, connectors::read_position<KafkaPosition>(from));
    if (stored && stored->topic != topic_) return connectors::source_changed(from, topic_);
    next_ = stored ? stored->offsets : std::vector<std::int64_t>(ends_.size());
    return {};
  }

  [[nodiscard]] bool has_work() const override { return next_ != ends_; }
  [[nodiscard]] Bytes backlog_size(Bytes record_size) const override { return record_size; }
  Result<Pending> pending(Bytes /*record_size*/) override { return Pending{}; }
  [[nodiscard]] const std::vector<Error>& notices() const override { return notices_; }

  // The topic never drops a record.
  Result<void> check_still_holds(const Position& /*read*/) override { return {}; }

  // A shard for each partition.
  Result<connectors::Plan> plan(const connectors::PlanLimits& /*limits*/) override {
    connectors::Plan plan{.size = 1};
    for (int partition = 0; partition < std::ssize(ends_); ++partition) {
      const std::int64_t end = std::min(ends_[partition], next_[partition] + 2 + caller_.world.chance.below(6));
      if (end > next_[partition])
        plan.shards.push_back({ConnectorPart::of(KafkaRange{partition, next_[partition], end, topic_})});
    }
    return plan;
  }

  Result<connectors::Progress> advance(const std::vector<Range>& ranges,
                                       const std::vector<RangeOutcome>& /*outcomes*/) override {
    std::vector<Span> spans;
    spans.reserve(ranges.size());
    for (const Range& range : ranges) {
      const auto [partition, begin, end, topic] = range_as<KafkaRange>(range);
      next_[partition] = end;
      spans.push_back({std::to_string(partition), begin, end});
    }
    KafkaPosition position{.topic = topic_, .offsets = next_};
    if (caller_.world.settings.bug == Bug::checkpoint_is_one_short && next_[0] > 0) --position.offsets[0];
    return connectors::Progress{connectors::to_position(position), spans};
  }

 private:
  Caller& caller_;
  std::string topic_;
  std::vector<std::int64_t> next_;
  std::vector<std::int64_t> ends_;
  std::vector<Error> notices_;
};

// A batch for each range.
class TopicReader final : public connectors::Reader {
 public:
  TopicReader(Caller& caller, const std::vector<Range>& ranges) : caller_(caller), ranges_(ranges) {}

  Result<const connectors::RawBatch*> next() override {
    if (ranges_.empty()) return nullptr;
    TRY(caller_.read("fetch from", kTopic));
    range_ = range_as<KafkaRange>(ranges_.front());
    ranges_ = ranges_.subspan(1);
    padded_.clear();
    batch_ = {};
    for (std::int64_t offset = range_.begin; offset < range_.end; ++offset)
      padded_.push_back(partitions_of(caller_.world, range_.topic)[range_.partition][offset].value +
                        std::string(codec::kRecordPadding, '\0'));
    for (const std::string& value : padded_)
      batch_.records.emplace_back(value.data(), value.size() - codec::kRecordPadding);
    return &batch_;
  }

  Result<Origin> origin(std::size_t record) override {
    return Origin{.topic = range_.topic, .partition = range_.partition, .offset = range_.begin + record};
  }

 private:
  Caller& caller_;
  std::span<const Range> ranges_;
  KafkaRange range_;
  std::vector<std::string> padded_;
  connectors::RawBatch batch_;
};

class TopicConnector final : public connectors::SourceConnector {
 public:
  explicit TopicConnector(World& world) : world_(world) {}

  [[nodiscard]] std::string_view name() const override { return kafka_.name(); }
  [[nodiscard]] std::string_view placeholder() const override { return kafka_.placeholder(); }
  [[nodiscard]] config::Reader<SourceDefinition> options(const config::Context& context) const override {
    return kafka_.options(context);
  }
  [[nodiscard]] Result<connectors::PositionSummary> summarize(const Position& position) const override {
    return kafka_.summarize(position);
  }

  [[nodiscard]] std::unique_ptr<connectors::Source> make_source(const connectors::SourceSetup& setup) const override {
    return std::make_unique<TopicSource>(*world_.running, setup.definition.name);
  }
  [[nodiscard]] Result<std::unique_ptr<connectors::Reader>> open_reader(const connectors::ReadJob& job) const override {
    return std::make_unique<TopicReader>(*world_.running, job.ranges);
  }

 private:
  World& world_;
  const connectors::SourceConnector& kafka_ = connectors::kafka_source_connector();
};

}  // namespace

void produce(World& world) {
  Chance& chance = world.chance;
  const int partitions = static_cast<int>(world.partitions.size());
  for (int left = 1 + chance.below(5); left > 0; --left) {
    Record record{.id = 1, .key = chance.below(2 * partitions)};
    for (const auto& partition : world.partitions) record.id += std::ssize(partition);
    if (chance.one_in(3)) record.kind = Record::Kind::deletion;
    if (chance.one_in(5)) record.kind = Record::Kind::unreadable;
    const std::string more = chance.one_in(25) ? text(R"(, "f{}": 1)", record.id) : "";
    record.value =
        text(R"({{"id": {}, "k": {}, "n": {}{})", record.id, record.key, chance.one_in(40) ? "0.5" : "1", more);
    record.value += text(R"(, "gone": {})", record.kind == Record::Kind::deletion);
    if (record.kind != Record::Kind::unreadable) record.value += "}";
    world.partitions[record.key % partitions].push_back(std::move(record));
  }
}

bool has_readable_record(const World& world) {
  return std::ranges::any_of(world.partitions | std::views::join,
                             [](const Record& record) { return record.kind != Record::Kind::unreadable; });
}

std::unique_ptr<connectors::SourceConnector> make_topic_connector(World& world) {
  return std::make_unique<TopicConnector>(world);
}

}  // namespace freshet::simulation
