#include "connectors/kafka/handover.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "codec/avro/value.h"
#include "connectors/kafka/cursor.h"

namespace freshet::connectors {
namespace {

using OffsetMap = std::map<int, std::int64_t>;

// Spark and the Kafka Connect sink both write {"0": 120, "1": 87}.
OffsetMap offsets_in(const nlohmann::json& written) {
  OffsetMap offsets;
  for (const auto& [partition, offset] : written.items()) {
    const auto number = parse_number<int>(partition);
    if (number && offset.is_number_integer()) offsets[*number] = offset.get<std::int64_t>();
  }
  return offsets;
}

// Spark's OffsetSeqLog has a version, the batch's settings, and then a line for each source.
Result<OffsetMap> spark_offsets_of(const std::string& topic, const std::string& file) {
  for (const std::string& line : split(file, '\n') | std::views::drop(2)) {
    const auto source = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (source.is_object() && source.contains(topic)) return offsets_in(source.at(topic));
  }
  return invalid("Spark's checkpoint has no offsets for the topic '{}'; correct `from`", topic);
}

const codec::avro::Value& member_of(const codec::avro::Value& record, std::string_view name) {
  static const codec::avro::Value kNone;
  if (record.is_null() || record.node->type != codec::avro::Type::record) return kNone;
  const auto found = std::ranges::find(record.node->children, name, &codec::avro::Node::name);
  return found == record.node->children.end() ? kNone : record.items.at(found - record.node->children.begin());
}

// Reads the control topic of Iceberg's Kafka Connect sink.
//
// The sink's workers announce their files on that topic, and then the source's offsets that the files reach. In the
// same transaction they commit the offsets to their group. A snapshot says how far the control topic had been read, so
// files announced after that are not in the table, though the group has passed their records. See Worker.java and
// Coordinator.java in Iceberg's kafka-connect.
class ControlTopic {
 public:
  ControlTopic(std::string topic, std::string group) : topic_(std::move(topic)), group_(std::move(group)) {}

  // `stored` is the snapshot's offset in this partition.
  Result<void> read(const KafkaClient& control, const KafkaRange& range, std::int64_t stored) {
    PartitionCursor cursor(control);
    TRY(cursor.seek(range));
    for (;;) {
      TRY_ASSIGN(const PartitionCursor::Message message, cursor.next());
      if (!message) return {};
      const std::string worker(static_cast<const char*>(message->key), message->key_len);
      TRY(take({static_cast<const char*>(message->payload), message->len}, worker, message->offset >= stored));
    }
  }

  OffsetMap in_table;    // How far the files in the table reach, for the partitions that the events name.
  std::set<int> passed;  // The partitions in which the group is further than that.

 private:
  // AvroEncoderUtil: two bytes of magic, the schema after its length in two bytes, and the datum.
  Result<void> take(std::string_view bytes, const std::string& worker, bool is_after_commit) {
    constexpr std::size_t kHeaderSize = 4;
    const auto not_an_event = [] { return invalid("it has a record that is not one of the sink's events"); };
    if (!bytes.starts_with("\xc2\x01") || bytes.size() < kHeaderSize) return not_an_event();
    const std::size_t size =
        (256 * static_cast<std::size_t>(static_cast<unsigned char>(bytes[2]))) + static_cast<unsigned char>(bytes[3]);
    const auto [schema, is_new] = schemas_.try_emplace(std::string(bytes.substr(kHeaderSize, size)));
    if (is_new) schema->second = codec::avro::parse_schema(schema->first);
    if (!schema->second) return not_an_event();
    codec::avro::Reader in(bytes.substr(kHeaderSize + schema->first.size()));
    const codec::avro::Value event = codec::avro::read_value(*schema->second, in);
    if (in.failed()) return not_an_event();
    if (member_of(event, "group_id").bytes != group_) return {};

    constexpr std::int64_t kDataWritten = 1;
    constexpr std::int64_t kDataComplete = 2;
    const std::int64_t type = member_of(event, "type").integer;
    if (type == kDataWritten && is_after_commit) workers_ahead_.insert(worker);
    if (type != kDataComplete) return {};
    for (const codec::avro::Value& each : member_of(member_of(event, "payload"), "assignments").items) {
      const codec::avro::Value& offset = member_of(each, "offset");
      if (member_of(each, "topic").bytes != topic_ || offset.is_null()) continue;
      const auto partition = static_cast<int>(member_of(each, "partition").integer);
      if (workers_ahead_.contains(worker)) {
        passed.insert(partition);
      } else {
        in_table[partition] = std::max(in_table[partition], offset.integer);
      }
    }
    return {};
  }

  std::string topic_;
  std::string group_;
  std::map<std::string, Result<codec::avro::Node>> schemas_;
  std::set<std::string> workers_ahead_;  // A worker's events all have its id as their key, and so keep their order.
};

// A topic and a group may both have dots in their names, so the longest name of a topic that exists is taken.
Result<std::pair<std::string, std::string>> control_topic_and_group(const KafkaClient& client,
                                                                    const std::string& names) {
  TRY_ASSIGN(const std::vector<std::string> topics, client.list_topics());
  for (std::size_t dot = names.rfind('.'); dot != std::string::npos && dot > 0; dot = names.rfind('.', dot - 1)) {
    if (std::ranges::contains(topics, names.substr(0, dot)))
      return std::pair(names.substr(0, dot), names.substr(dot + 1));
  }
  return invalid("the broker does not show the control topic of '{}'", names);
}

Result<OffsetMap> connect_offsets_of(const KafkaClient& client, const std::string& names, OffsetMap stored) {
  TRY_ASSIGN(const auto found, control_topic_and_group(client, names));
  const auto& [control_name, group] = found;
  const KafkaClient control = client.for_topic(control_name);
  TRY_ASSIGN(const KafkaClient::Topic described, control.describe({}));
  TRY_ASSIGN(const auto begins, control.offsets_at(RD_KAFKA_OFFSET_BEGINNING, described.partitions));
  TRY_ASSIGN(const auto ends, control.offsets_at(RD_KAFKA_OFFSET_END, described.partitions));
  ControlTopic events(client.topic(), group);
  for (int partition = 0; partition < std::ssize(ends); ++partition) {
    if (stored.contains(partition) && begins[partition] > stored.at(partition))
      return invalid("the control topic '{}' no longer reaches back to the table's last commit", control_name);
    if (begins[partition] == ends[partition]) continue;
    TRY(within(text("the control topic '{}'", control_name),
               events.read(control, {partition, begins[partition], ends[partition], control_name}, stored[partition])));
  }

  TRY_ASSIGN(const KafkaClient::Topic source, client.describe({}));
  TRY_ASSIGN(const auto of_group, client.group_offsets(group, source.partitions));
  const bool is_whole = std::ranges::count(begins, 0) == std::ssize(begins);
  OffsetMap offsets = events.in_table;
  for (int partition = 0; partition < std::ssize(of_group); ++partition) {
    if (offsets.contains(partition)) continue;
    if (!events.passed.contains(partition) && of_group[partition] >= 0) offsets[partition] = of_group[partition];
    if (events.passed.contains(partition) && !is_whole)
      return invalid(
          "the group '{}' is ahead of the table in partition {}, and the control topic no longer says by how much",
          group, partition);
  }
  if (offsets.empty()) return invalid("the group '{}' has never read the topic '{}'", group, client.topic());
  return offsets;
}

}  // namespace

Result<std::optional<StreamStart>> start_after_writer(const KafkaClient& client, const FormerWriter& writer) {
  StreamStart start{.at = StreamStart::At::offsets};
  const auto signed_by_sink = writer.summary.lower_bound(kConnectOffsetsKey);
  if (!writer.spark_offsets.empty()) {
    TRY_ASSIGN(start.offsets, spark_offsets_of(client.topic(), writer.spark_offsets));
  } else if (signed_by_sink != writer.summary.end() && signed_by_sink->first.starts_with(kConnectOffsetsKey)) {
    const auto stored = nlohmann::json::parse(signed_by_sink->second, nullptr, /*allow_exceptions=*/false);
    auto offsets = connect_offsets_of(client, signed_by_sink->first.substr(std::string_view(kConnectOffsetsKey).size()),
                                      offsets_in(stored));
    if (!offsets && needs_a_change(offsets.error()))
      offsets.error().message += "; give the first records that the table lacks as `start: {offsets: ...}`";
    TRY_ASSIGN(start.offsets, std::move(offsets));
  } else {
    return std::nullopt;
  }
  return start;
}

}  // namespace freshet::connectors
