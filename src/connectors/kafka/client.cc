#include "connectors/kafka/client.h"

#include <algorithm>
#include <limits>
#include <span>

#include "base/damage.h"
#include "connectors/kafka/instance.h"
#include "connectors/shared.h"

namespace freshet::connectors {
namespace {

constexpr int kTimeoutMillis = 8'000;
constexpr int kPollMillis = 100;
// Hundreds of flows can fail at once, and must not each open a consumer.
constexpr std::chrono::seconds kLeastConsumerAge{2};

}  // namespace

std::shared_ptr<SharedConsumer> SharedConsumer::of(const KafkaConnection& connection) {
  static SharedByKey<KafkaConnection, SharedConsumer> consumers;
  return consumers.get(connection, [&] { return std::make_shared<SharedConsumer>(connection); });
}

Result<KafkaClient> SharedConsumer::client_for(std::string topic) {
  const std::scoped_lock lock(mutex_);
  if (!current_) {
    TRY_ASSIGN(current_, KafkaConsumer::open(connection_, KafkaConsumer::Use::peeking));
    opened_at_ = std::chrono::steady_clock::now();
  }
  return KafkaClient(current_, std::move(topic));
}

// `failed` still holds the consumer, so the consumer's threads are not waited for under the lock.
void SharedConsumer::renew(const KafkaClient& failed) {
  const std::scoped_lock lock(mutex_);
  if (current_.get() == &failed.consumer() && std::chrono::steady_clock::now() - opened_at_ >= kLeastConsumerAge)
    current_.reset();
}

std::unexpected<Error> KafkaClient::failure(std::string_view reason) const {
  return fail(Fault::transient, "Kafka at {}{}: {}", consumer_->servers(),
              topic_.empty() ? "" : text(", topic '{}'", topic_), consumer_->explain(reason));
}

Result<KafkaClient::Event> KafkaClient::call(rd_kafka_admin_op_t operation, const std::stop_token& stop,
                                             const auto& send) const {
  const Handle<rd_kafka_queue_t, rd_kafka_queue_destroy> replies(rd_kafka_queue_new(handle()));
  const Handle<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options(
      rd_kafka_AdminOptions_new(handle(), operation));
  rd_kafka_AdminOptions_set_request_timeout(options.get(), kTimeoutMillis, nullptr, 0);
  send(options.get(), replies.get());
  for (int waited = 0; waited < 2 * kTimeoutMillis && !stop.stop_requested(); waited += kPollMillis) {
    Event reply(rd_kafka_queue_poll(replies.get(), kPollMillis));
    if (!reply) continue;
    if (rd_kafka_event_error(reply.get()) != RD_KAFKA_RESP_ERR_NO_ERROR)
      return failure(
          describe_kafka_error(rd_kafka_event_error(reply.get()), rd_kafka_event_error_string(reply.get()), "Read"));
    return reply;
  }
  return failure("no answer");
}

Result<void> KafkaClient::ping() const {
  TRY(call(RD_KAFKA_ADMIN_OP_DESCRIBECLUSTER, {},
           [&](auto* options, auto* replies) { rd_kafka_DescribeCluster(handle(), options, replies); }));
  return {};
}

Result<std::vector<std::string>> KafkaClient::list_topics() const {
  const rd_kafka_metadata_t* answer = nullptr;
  const rd_kafka_resp_err_t error = rd_kafka_metadata(handle(), /*all_topics=*/1, nullptr, &answer, kTimeoutMillis);
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) return failure(rd_kafka_err2str(error));
  const Handle<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> owned(answer);
  std::vector<std::string> names;
  for (const rd_kafka_metadata_topic_t& each : std::span(answer->topics, answer->topic_cnt)) {
    if (each.err != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) names.emplace_back(each.topic);
  }
  return names;
}

Result<KafkaClient::Topic> KafkaClient::describe(const std::stop_token& stop, bool with_rights) const {
  const char* name = topic_.c_str();
  const Handle<rd_kafka_TopicCollection_t, rd_kafka_TopicCollection_destroy> names(
      rd_kafka_TopicCollection_of_topic_names(&name, 1));
  TRY_ASSIGN(const Event reply, call(RD_KAFKA_ADMIN_OP_DESCRIBETOPICS, stop, [&](auto* options, auto* replies) {
               if (with_rights)
                 rd_kafka_error_destroy(rd_kafka_AdminOptions_set_include_authorized_operations(options, 1));
               rd_kafka_DescribeTopics(handle(), names.get(), options, replies);
             }));
  std::size_t count = 0;
  const auto** described =
      rd_kafka_DescribeTopics_result_topics(rd_kafka_event_DescribeTopics_result(reply.get()), &count);
  if (count == 0) return failure("the broker did not describe the topic");
  if (const rd_kafka_error_t* error = rd_kafka_TopicDescription_error(*described)) {
    const bool absent = rd_kafka_error_code(error) == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    return absent ? missing(failure("there is no such topic").error().message)
                  : failure(describe_kafka_error(rd_kafka_error_code(error), rd_kafka_error_string(error), "Read") +
                            " (to describe it)");
  }
  Topic topic;
  rd_kafka_TopicDescription_partitions(*described, &topic.partitions);
  const rd_kafka_Uuid_t* id = rd_kafka_TopicDescription_topic_id(*described);
  if (rd_kafka_Uuid_most_significant_bits(id) != 0) topic.id = rd_kafka_Uuid_base64str(id);
  if (const rd_kafka_AclOperation_t* allowed = rd_kafka_TopicDescription_authorized_operations(*described, &count))
    topic.may_be_written = count == 0 || std::ranges::contains(std::span(allowed, count), RD_KAFKA_ACL_OPERATION_WRITE);
  return topic;
}

// For the latest offset, ListOffsets answers with the leader's present epoch (KIP-320).
Result<KafkaClient::Ends> KafkaClient::ends(std::size_t partitions) const {
  TRY_ASSIGN(const net::KafkaPartitions list, list_offsets(RD_KAFKA_OFFSET_END, partitions));
  Ends ends{.epochs = std::vector<int>(partitions)};
  TRY_ASSIGN(ends.offsets, offsets_in(list.get()));
  for (const rd_kafka_topic_partition_t& entry : std::span(list->elems, list->cnt))
    ends.epochs.at(entry.partition) = rd_kafka_topic_partition_get_leader_epoch(&entry);
  return ends;
}

Result<KafkaClient::Offsets> KafkaClient::offsets_at(std::int64_t when, std::size_t partitions) const {
  TRY_ASSIGN(const net::KafkaPartitions list, list_offsets(when, partitions));
  return offsets_in(list.get());
}

Result<net::KafkaPartitions> KafkaClient::list_offsets(std::int64_t when, std::size_t partitions) const {
  net::KafkaPartitions list = list_of(Offsets(partitions, when));
  const rd_kafka_resp_err_t error = rd_kafka_offsets_for_times(handle(), list.get(), kTimeoutMillis);
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) return failure(rd_kafka_err2str(error));
  return list;
}

Result<KafkaClient::Offsets> KafkaClient::group_offsets(const std::string& group, std::size_t partitions) const {
  const Handle<rd_kafka_ListConsumerGroupOffsets_t, rd_kafka_ListConsumerGroupOffsets_destroy> request(
      rd_kafka_ListConsumerGroupOffsets_new(group.c_str(), list_of(Offsets(partitions)).get()));
  TRY_ASSIGN(const Event reply, call(RD_KAFKA_ADMIN_OP_LISTCONSUMERGROUPOFFSETS, {}, [&](auto* options, auto* replies) {
               auto* only = request.get();
               rd_kafka_ListConsumerGroupOffsets(handle(), &only, 1, options, replies);
             }));
  std::size_t count = 0;
  return offsets_in(rd_kafka_ListConsumerGroupOffsets_result_groups(
      rd_kafka_event_ListConsumerGroupOffsets_result(reply.get()), &count));
}

Result<KafkaClient::Event> KafkaClient::alter_group(const std::string& group,
                                                    const net::KafkaPartitions& offsets) const {
  const Handle<rd_kafka_AlterConsumerGroupOffsets_t, rd_kafka_AlterConsumerGroupOffsets_destroy> request(
      rd_kafka_AlterConsumerGroupOffsets_new(group.c_str(), offsets.get()));
  return call(RD_KAFKA_ADMIN_OP_ALTERCONSUMERGROUPOFFSETS, {}, [&](auto* options, auto* replies) {
    auto* only = request.get();
    rd_kafka_AlterConsumerGroupOffsets(handle(), &only, 1, options, replies);
  });
}

Result<void> KafkaClient::set_group_offsets(const std::string& group, const Offsets& offsets) const {
  TRY_ASSIGN(const Event reply, alter_group(group, list_of(offsets)));
  std::size_t count = 0;
  TRY(offsets_in(rd_kafka_AlterConsumerGroupOffsets_result_groups(
      rd_kafka_event_AlterConsumerGroupOffsets_result(reply.get()), &count)));
  return {};
}

// A broker checks the rights on the group and the topic before it finds that there is no such partition.
Result<void> KafkaClient::try_group(const std::string& group) const {
  const net::KafkaPartitions nowhere = list_of({0});
  nowhere->elems->partition = std::numeric_limits<std::int32_t>::max();
  TRY_ASSIGN(const Event reply, alter_group(group, nowhere));
  std::size_t count = 0;
  const rd_kafka_group_result_t** groups = rd_kafka_AlterConsumerGroupOffsets_result_groups(
      rd_kafka_event_AlterConsumerGroupOffsets_result(reply.get()), &count);
  const rd_kafka_topic_partition_list_t* answers = rd_kafka_group_result_partitions(*groups);
  rd_kafka_resp_err_t code = rd_kafka_error_code(rd_kafka_group_result_error(*groups));
  if (answers != nullptr && answers->cnt > 0) code = answers->elems->err;
  if (code != RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED && code != RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
    return {};
  return failure(describe_kafka_error(code, rd_kafka_err2str(code), "Read"));
}

net::KafkaPartitions KafkaClient::list_of(const Offsets& offsets) const {
  net::KafkaPartitions list(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size())));
  for (const std::int64_t offset : offsets) {
    rd_kafka_topic_partition_list_add(list.get(), topic_.c_str(), list->cnt)->offset = offset;
  }
  return list;
}

Result<KafkaClient::Offsets> KafkaClient::offsets_in(const rd_kafka_topic_partition_list_t* list) const {
  Offsets offsets(list->cnt);
  for (const rd_kafka_topic_partition_t& entry : std::span(list->elems, list->cnt)) {
    if (entry.err != RD_KAFKA_RESP_ERR_NO_ERROR)
      return failure(text("partition {}: {}", entry.partition,
                          describe_kafka_error(entry.err, rd_kafka_err2str(entry.err), "Read")));
    offsets.at(entry.partition) = entry.offset;
  }
  return offsets;
}

Result<KafkaClient::Offsets> KafkaClient::offsets_in(const rd_kafka_group_result_t** groups) const {
  if (const rd_kafka_error_t* error = rd_kafka_group_result_error(*groups))
    return failure(describe_kafka_error(rd_kafka_error_code(error), rd_kafka_error_string(error), "Read"));
  return offsets_in(rd_kafka_group_result_partitions(*groups));
}

}  // namespace freshet::connectors
