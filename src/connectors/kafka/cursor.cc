#include "connectors/kafka/cursor.h"

#include <algorithm>
#include <array>
#include <span>

#include "connectors/kafka/instance.h"

namespace freshet::connectors {
namespace {

constexpr int kPatienceMillis = 20'000;
constexpr std::size_t kMostAtOnce = 256;
constexpr std::size_t kPrefetchedAhead = 4;

// The library's own thread has received the message, so its bytes are not in this core's cache.
void prefetch(const rd_kafka_message_t& message) {
  constexpr std::size_t kCacheLine = 64;
  constexpr std::size_t kMostBytes = 2048;  // The processor follows a longer value by itself.
  const auto* value = static_cast<const char*>(message.payload);
  for (std::size_t at = 0; at < std::min(message.len, kMostBytes); at += kCacheLine) __builtin_prefetch(value + at);
  __builtin_prefetch(value + message.len);  // Its headers.
}

}  // namespace

PartitionCursor::PartitionCursor(KafkaClient client)
    : client_(std::move(client)), topic_(rd_kafka_topic_new(client_.handle(), client_.topic().c_str(), nullptr)) {}

Result<void> PartitionCursor::seek(const KafkaRange& range) {
  stop();
  if (!topic_) return client_.failure(rd_kafka_err2str(rd_kafka_last_error()));
  const KafkaConsumer::Partition partition{client_.topic(), range.partition};
  if (!client_.consumer().claim(partition, Duration(kPatienceMillis)))
    return client_.failure(
        text("other flows have waited for partition {} for {}s", range.partition, kPatienceMillis / 1000));
  if (rd_kafka_consume_start(topic_.get(), range.partition, range.begin) != 0) {
    client_.consumer().release(partition);
    return client_.failure(rd_kafka_err2str(rd_kafka_last_error()));
  }
  range_ = range;
  return {};
}

Result<PartitionCursor::Message> PartitionCursor::next() {
  if (!range_) return nullptr;
  const KafkaRange& range = *range_;
  Message message = take_fetched();
  if (!message)
    return client_.failure(text("partition {} sent nothing for {}s", range.partition, kPatienceMillis / 1000));
  const bool at_log_end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
  if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR && !at_log_end) {
    return client_.failure(text("partition {}: {}", range.partition,
                                describe_kafka_error(message->err, rd_kafka_message_errstr(message.get()), "Read")));
  }
  if (at_log_end && message->offset < range.end) {
    return client_.failure(
        text("partition {} ends at offset {}, before {}", range.partition, message->offset, range.end));
  }
  // Markers, aborted records and compaction leave gaps, so the range's last offset may never be seen.
  if (message->offset >= range.end) message.reset();
  if (!message || message->offset == range.end - 1) stop();
  return message;
}

// Each call to the library reads the clock several times, so one call takes all that has come, up to a limit.
PartitionCursor::Message PartitionCursor::take_fetched() {
  const int partition = range_.value().partition;
  if (fetched_.empty()) {
    std::array<rd_kafka_message_t*, kMostAtOnce> ready{};
    const ssize_t count = rd_kafka_consume_batch(topic_.get(), partition, /*timeout_ms=*/0, ready.data(), ready.size());
    if (count <= 0) return Message(rd_kafka_consume(topic_.get(), partition, kPatienceMillis));
    for (rd_kafka_message_t* message : std::span(ready).first(count)) fetched_.emplace_back(message);
  }
  Message first = std::move(fetched_.front());
  fetched_.pop_front();
  if (fetched_.size() > kPrefetchedAhead) prefetch(*fetched_[kPrefetchedAhead]);
  return first;
}

void PartitionCursor::stop() {
  if (!range_) return;
  fetched_.clear();
  rd_kafka_consume_stop(topic_.get(), range_->partition);
  client_.consumer().release({client_.topic(), range_->partition});
  range_.reset();
}

}  // namespace freshet::connectors
