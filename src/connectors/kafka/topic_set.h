// Several topics, by globs or by a list.
#pragma once

#include <memory>

#include "connectors/kafka/types.h"
#include "connectors/member_listing.h"

namespace freshet::connectors {

bool is_topic_glob(std::string_view written);
// Whether `options` mean that topic.
bool is_among_topics(const KafkaOptions& options, const std::string& topic);

// Lists the broker's topics that `options` mean, in the order of their names.
ListMembers topic_lister(KafkaOptions options, const KafkaConnection& connection);

// Reads all topics that `options` mean into one table.
std::unique_ptr<Source> make_topic_set_source(KafkaOptions options, const KafkaConnection& connection);

}  // namespace freshet::connectors
