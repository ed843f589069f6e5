// Finds the first records that another engine's table lacks.
#pragma once

#include <optional>

#include "connectors/former_writer.h"
#include "connectors/kafka/client.h"
#include "connectors/stream_options.h"

namespace freshet::connectors {

// Where to start in the client's topic. Nothing if the writer is neither Spark nor Iceberg's Kafka Connect sink.
Result<std::optional<StreamStart>> start_after_writer(const KafkaClient& client, const FormerWriter& writer);

}  // namespace freshet::connectors
