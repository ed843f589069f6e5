#pragma once

#include <librdkafka/rdkafka.h>

#include <chrono>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "base/handle.h"
#include "connectors/kafka/consumer.h"
#include "net/kafka.h"

namespace freshet::connectors {

// Asks the brokers about one topic, through a consumer that other flows use too. Each call waits for its own answer, so
// a slow one holds up no other. Offsets are by partition.
class KafkaClient {
 public:
  using Offsets = std::vector<std::int64_t>;

  struct Topic {
    std::string id;  // Empty from a broker older than Kafka 2.8.
    std::size_t partitions = 0;
    bool may_be_written = true;  // False only if the broker was asked, and has said so.
  };

  struct Ends {
    Offsets offsets;          // The last stable offsets, before which no transaction is open.
    std::vector<int> epochs;  // Of the partitions' leaders. Negative from a broker that has none.
  };

  KafkaClient(std::shared_ptr<KafkaConsumer> consumer, std::string topic)
      : consumer_(std::move(consumer)), topic_(std::move(topic)) {}

  [[nodiscard]] Result<void> ping() const;
  // All topics that the connection may see.
  [[nodiscard]] Result<std::vector<std::string>> list_topics() const;
  // If there is no such topic, the failure is_missing().
  [[nodiscard]] Result<Topic> describe(const std::stop_token& stop, bool with_rights = false) const;
  [[nodiscard]] Result<Ends> ends(std::size_t partitions) const;
  // `when` is milliseconds since 1970, or RD_KAFKA_OFFSET_BEGINNING. Negative where no record is that late.
  [[nodiscard]] Result<Offsets> offsets_at(std::int64_t when, std::size_t partitions) const;
  // Negative where the group has none.
  [[nodiscard]] Result<Offsets> group_offsets(const std::string& group, std::size_t partitions) const;
  [[nodiscard]] Result<void> set_group_offsets(const std::string& group, const Offsets& offsets) const;
  // Whether setting the group's offsets would be allowed. It sets none.
  [[nodiscard]] Result<void> try_group(const std::string& group) const;

  [[nodiscard]] KafkaClient for_topic(std::string topic) const { return {consumer_, std::move(topic)}; }
  [[nodiscard]] rd_kafka_t* handle() const { return consumer_->handle(); }
  [[nodiscard]] KafkaConsumer& consumer() const { return *consumer_; }
  [[nodiscard]] const std::string& topic() const { return topic_; }
  // A transient failure that includes librdkafka's last logged error, which is where TLS and SASL failures show.
  [[nodiscard]] std::unexpected<Error> failure(std::string_view reason) const;

 private:
  using Event = Handle<rd_kafka_event_t, rd_kafka_event_destroy>;

  [[nodiscard]] Result<Event> call(rd_kafka_admin_op_t operation, const std::stop_token& stop, const auto& send) const;
  [[nodiscard]] Result<Event> alter_group(const std::string& group, const net::KafkaPartitions& offsets) const;
  [[nodiscard]] Result<net::KafkaPartitions> list_offsets(std::int64_t when, std::size_t partitions) const;
  [[nodiscard]] net::KafkaPartitions list_of(const Offsets& offsets) const;
  [[nodiscard]] Result<Offsets> offsets_in(const rd_kafka_topic_partition_list_t* list) const;
  [[nodiscard]] Result<Offsets> offsets_in(const rd_kafka_group_result_t** groups) const;

  std::shared_ptr<KafkaConsumer> consumer_;
  std::string topic_;
};

// The consumer that all flows of one connection share. Keep this object between syncs, and a client only for one
// operation, so that a consumer which has been replaced can end. Safe to share between threads.
class SharedConsumer {
 public:
  // Returns the same object for equal connections, for as long as anyone holds it.
  static std::shared_ptr<SharedConsumer> of(const KafkaConnection& connection);

  explicit SharedConsumer(KafkaConnection connection) : connection_(std::move(connection)) {}

  // Opens the consumer if there is none, which does not wait for a broker.
  Result<KafkaClient> client_for(std::string topic);

  // Call this after a failure, whose cause may be what the consumer remembers of the cluster, or its wait before it
  // connects again. Later clients then get a new consumer, unless this one is new itself.
  void renew(const KafkaClient& failed);

 private:
  KafkaConnection connection_;
  std::mutex mutex_;  // Guards the members below.
  std::shared_ptr<KafkaConsumer> current_;
  std::chrono::steady_clock::time_point opened_at_;
};

}  // namespace freshet::connectors
