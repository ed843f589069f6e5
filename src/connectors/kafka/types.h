// The connection, options, position and ranges of the Kafka connector.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/stream_options.h"
#include "model/definition/connection.h"

namespace freshet::connectors {

struct KafkaConnection {
  static constexpr std::string_view kTag = "kafka";
  std::string servers;
  std::map<std::string, std::string> properties;
  bool uses_iam = false;  // It signs in to Amazon MSK with `aws`.
  AwsConnection aws;
  auto operator<=>(const KafkaConnection&) const = default;
};

struct KafkaOptions {
  std::vector<std::string> patterns;  // Topics and globs, as `kafka` gives them.
  std::vector<std::string> excluded;
  std::string topic;           // Set if `patterns` name exactly one topic.
  bool may_be_absent = false;  // Whether a missing `topic` is only a warning.
  StreamStart start;
  std::string group;  // Committed offsets are mirrored to it.
  OnDataLoss on_data_loss = OnDataLoss::fail;
  bool debezium = false;
};

struct KafkaPosition {
  static constexpr std::string_view kConnector = "kafka";
  static constexpr int kVersion = 1;
  std::string topic;
  std::string topic_id;
  std::vector<std::int64_t> offsets;  // The next to read, by partition.
  std::vector<std::int64_t> firsts;   // Where the flow began, by partition.
  std::vector<KafkaPosition> topics;  // For a flow that reads several, in place of all other members.
  // By partition: no record before its offset has a later leader epoch. Negative or absent if that is unknown.
  std::vector<int> epochs;
};

// The offsets of one partition from `begin` up to, but without, `end`. It is always read whole, so it has no outcome.
struct KafkaRange {
  int partition = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::string topic;

  // In offsets. Transaction markers and compaction can make the records fewer.
  [[nodiscard]] std::int64_t length() const { return end - begin; }
};

}  // namespace freshet::connectors
