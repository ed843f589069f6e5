#include "connectors/kafka/reader.h"

#include <deque>

#include "codec/records/decoder.h"
#include "connectors/connection.h"
#include "connectors/kafka/cursor.h"

namespace freshet::connectors {
namespace {

class KafkaReader final : public Reader {
 public:
  KafkaReader(KafkaClient client, const ReadJob& job)
      : client_(std::move(client)),
        keeps_tombstones_(job.keeps_tombstones),
        has_registry_(job.source.format.registry.is_set()),
        max_record_size_(job.decoding.max_record_size),
        ranges_(ranges_as<KafkaRange>(job.ranges)) {}

  Result<const RawBatch*> next() override {
    batch_ = {};
    bytes_.clear();
    entries_.clear();
    oversized_.clear();
    headers_.clear();
    header_texts_.clear();
    bool any = false;
    while (std::ssize(bytes_) < kBatchSize && entries_.size() < kBatchRecords) {
      TRY_ASSIGN(const auto message, cursor_ ? cursor_->next() : PartitionCursor::Message());
      if (message) {
        add(*message);
        any = true;
      } else if (next_range_ == ranges_.size()) {
        break;
      } else {
        TRY(begin_next_range());
      }
    }
    bytes_.append(codec::kRecordPadding, '\0');
    for (const Entry& entry : entries_) batch_.records.push_back(value_of(entry));
    for (const Entry& entry : oversized_)
      batch_.refused.push_back(too_large(origin_of(entry), value_of(entry), max_record_size_));
    return any ? &batch_ : nullptr;
  }

  Result<Origin> origin(std::size_t record) override { return origin_of(entries_[record]); }

 private:
  // The key follows the value in `bytes_`.
  struct Entry {
    std::size_t begin;
    std::size_t size;
    std::optional<std::size_t> key_size;
    int partition;
    std::int64_t offset;
    std::int64_t millis;  // Negative if the record has no timestamp.
    const std::string* topic;
    std::size_t first_header;
    std::size_t headers;
  };

  Result<void> begin_next_range() {
    const KafkaRange& range = ranges_[next_range_++];
    if (!cursor_ || range.topic != *topic_) cursor_ = std::make_unique<PartitionCursor>(client_.for_topic(range.topic));
    topic_ = &range.topic;
    return cursor_->seek(range);
  }

  // Copies the message's headers to `headers_`, and returns their number.
  std::size_t add_headers(const rd_kafka_message_t& message) {
    rd_kafka_headers_t* all = nullptr;
    if (rd_kafka_message_headers(&message, &all) != RD_KAFKA_RESP_ERR_NO_ERROR) return 0;
    const char* name = nullptr;
    const void* value = nullptr;
    std::size_t size = 0;
    std::size_t count = 0;
    for (; rd_kafka_header_get_all(all, count, &name, &value, &size) == RD_KAFKA_RESP_ERR_NO_ERROR; ++count) {
      Header& header = headers_.emplace_back(header_texts_.emplace_back(name));
      if (value != nullptr) header.value = header_texts_.emplace_back(static_cast<const char*>(value), size);
    }
    return count;
  }

  void add(const rd_kafka_message_t& message) {
    const bool keyed = message.key != nullptr;
    if (message.payload == nullptr && !(keyed && keeps_tombstones_)) {
      ++batch_.skipped;
      return;
    }
    if (message.payload == nullptr) batch_.tombstones.push_back(static_cast<std::int32_t>(entries_.size()));
    Entry entry{bytes_.size(),
                0,
                std::nullopt,
                message.partition,
                message.offset,
                rd_kafka_message_timestamp(&message, nullptr),
                topic_,
                headers_.size(),
                add_headers(message)};
    if (message.payload != nullptr) entry.size = append(entry, "__value_schema_id", message.payload, message.len);
    if (keyed) entry.key_size = append(entry, "__key_schema_id", message.key, message.key_len);
    (std::cmp_greater(message.len, max_record_size_) ? oversized_ : entries_).push_back(entry);
  }

  // Confluent's serializers may put a schema's id in a header, in the very form that it has before the data otherwise
  // (DualSchemaIdDeserializer). Put back there, it stays with the record in a quarantine or a family's log.
  std::size_t append(const Entry& entry, std::string_view id_header, const void* data, std::size_t size) {
    std::string_view id;
    for (const Header& header : std::span(headers_).subspan(entry.first_header, has_registry_ ? entry.headers : 0)) {
      if (header.name == id_header) id = header.value.value_or("");
    }
    bytes_.append(id).append(static_cast<const char*>(data), size);
    return id.size() + size;
  }

  [[nodiscard]] std::string_view value_of(const Entry& entry) const {
    return {bytes_.data() + entry.begin, entry.size};
  }

  [[nodiscard]] Origin origin_of(const Entry& entry) const {
    Origin origin{.topic = *entry.topic,
                  .partition = entry.partition,
                  .offset = entry.offset,
                  .headers = std::span(headers_).subspan(entry.first_header, entry.headers)};
    if (entry.key_size) origin.key = std::string_view(bytes_).substr(entry.begin + entry.size, *entry.key_size);
    if (entry.millis >= 0) origin.timestamp_micros = entry.millis * 1000;
    return origin;
  }

  KafkaClient client_;
  bool keeps_tombstones_;
  bool has_registry_;
  Bytes max_record_size_;
  std::vector<KafkaRange> ranges_;
  std::size_t next_range_ = 0;
  const std::string* topic_ = nullptr;  // Of the range that is being read.
  std::unique_ptr<PartitionCursor> cursor_;
  std::string bytes_;
  std::vector<Entry> entries_;
  std::vector<Entry> oversized_;
  std::vector<Header> headers_;
  std::deque<std::string> header_texts_;
  RawBatch batch_;
};

}  // namespace

Result<std::unique_ptr<Reader>> open_kafka_reader(const ReadJob& job) {
  // A task has a consumer to itself: it keeps its partitions claimed for a long time.
  TRY_ASSIGN(auto consumer,
             KafkaConsumer::open(settings_of<KafkaConnection>(job.source.connection), KafkaConsumer::Use::reading));
  return std::make_unique<KafkaReader>(KafkaClient(std::move(consumer), ""), job);
}

}  // namespace freshet::connectors
