// The world's partitions, as a source.
#pragma once

#include <memory>

#include "connectors/connector.h"
#include "world.h"

namespace freshet::simulation {

// Adds a few records. Now and then one is unreadable, has a new field, or widens a column.
void produce(World& world);
bool has_readable_record(const World& world);

// It takes the place of Kafka's connector, and has its options, ranges and positions. It reaches no broker.
std::unique_ptr<connectors::SourceConnector> make_topic_connector(World& world);

}  // namespace freshet::simulation
