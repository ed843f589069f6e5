#pragma once

#include "connectors/kafka/types.h"
#include "connectors/source.h"

namespace freshet::connectors {

// Source order is by partition, then offset. With an empty `group`, offsets are not mirrored.
std::unique_ptr<Source> make_kafka_source(KafkaOptions options, const KafkaConnection& connection);

// Cuts the ranges into at most `count` shards of about the same size, and keeps their order.
std::vector<std::vector<Range>> deal_to_shards(const std::vector<KafkaRange>& ranges, int count);

}  // namespace freshet::connectors
