#pragma once

#include <deque>
#include <optional>

#include "connectors/kafka/client.h"

namespace freshet::connectors {

// Fetches the records of one range of one partition at a time.
class PartitionCursor {
 public:
  using Message = Handle<rd_kafka_message_t, rd_kafka_message_destroy>;

  explicit PartitionCursor(KafkaClient client);
  ~PartitionCursor() { stop(); }

  Result<void> seek(const KafkaRange& range);
  // Null at the end of the range.
  Result<Message> next();

 private:
  // Null if no message comes in time.
  Message take_fetched();
  void stop();

  KafkaClient client_;
  Handle<rd_kafka_topic_t, rd_kafka_topic_destroy> topic_;
  std::optional<KafkaRange> range_;  // Its partition is claimed from the consumer.
  std::deque<Message> fetched_;
};

}  // namespace freshet::connectors
