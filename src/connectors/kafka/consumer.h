#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "base/units.h"
#include "connectors/kafka/types.h"
#include "net/kafka.h"

namespace freshet::connectors {

// One librdkafka consumer, which has a few threads of its own and one for each broker. It joins no group and sees only
// committed records. Safe to share between threads.
class KafkaConsumer {
 public:
  using Partition = std::pair<std::string, int>;  // With its topic.

  // A consumer for peeking at single records fetches little at a time, and nothing ahead.
  enum class Use : std::uint8_t { reading, peeking };

  // Starts connecting in the background, unless there are no servers. Fails on a bad property.
  static Result<std::shared_ptr<KafkaConsumer>> open(const KafkaConnection& connection, Use use);

  [[nodiscard]] rd_kafka_t* handle() const { return instance_->handle(); }
  [[nodiscard]] const std::string& servers() const { return servers_; }
  [[nodiscard]] std::string explain(std::string_view reason) const { return instance_->explain(reason); }

  // A consumer has one fetch position in each partition, so whoever fetches must claim the partition first. Returns
  // false if another caller still has it after `patience`.
  bool claim(const Partition& partition, Duration patience);
  void release(const Partition& partition);

 private:
  explicit KafkaConsumer(std::string servers) : servers_(std::move(servers)) {}

  std::string servers_;
  std::mutex mutex_;  // Guards claimed_. It is never held during a call to a broker.
  std::condition_variable released_;
  std::set<Partition> claimed_;
  std::unique_ptr<net::KafkaInstance> instance_;
};

}  // namespace freshet::connectors
