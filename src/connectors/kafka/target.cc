#include "connectors/kafka/target.h"

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>

#include "base/damage.h"
#include "codec/arrow/arrow_schema.h"
#include "codec/json/text.h"
#include "connectors/kafka/client.h"
#include "connectors/kafka/instance.h"

namespace freshet::connectors {
namespace {

constexpr int kDeliveryTimeoutMillis = 30'000;

// Event Hubs takes gzip only in some tiers, and no other compression.
KafkaProperties producer_defaults(const KafkaConnection& connection) {
  return {{"compression.codec", connection.servers.contains(".servicebus.") ? "none" : "lz4"},
          {"partitioner", "murmur2_random"},  // As Java's producers choose.
          {"queue.buffering.max.kbytes", "65536"},
          {"transaction.timeout.ms", "600000"},
          {"message.timeout.ms", "60000"}};
}

class Delivery {
 public:
  Delivery(const KafkaTarget& target, const Changes& changes)
      : target_(target), changes_(changes), id_("freshet-" + changes.flow_id) {}

  Result<void> run() {
    TRY(open_producer());
    TRY_ASSIGN(const auto consumer,
               open_kafka(RD_KAFKA_CONSUMER, target_.connection, {},
                          {{"isolation.level", "read_committed"}, {"enable.auto.commit", "false"}, {"group.id", id_}}));
    const net::KafkaPartitions mark(rd_kafka_topic_partition_list_new(1));
    rd_kafka_topic_partition_t& last = *rd_kafka_topic_partition_list_add(mark.get(), target_.topic.c_str(), 0);
    TRY(checked(rd_kafka_committed(consumer->handle(), mark.get(), kDeliveryTimeoutMillis)));
    TRY(checked(last.err));
    if (last.offset >= changes_.commit) return {};
    last.offset = changes_.commit;
    TRY(checked(rd_kafka_begin_transaction(producer_->handle())));
    const auto sent = send_all(*mark);
    // Readers of committed records wait for as long as a transaction is open.
    if (!sent) std::ignore = checked(rd_kafka_abort_transaction(producer_->handle(), kDeliveryTimeoutMillis));
    return sent;
  }

  Result<void> open_producer() {
    TRY_ASSIGN(producer_, open_kafka(RD_KAFKA_PRODUCER, target_.connection, producer_defaults(target_.connection),
                                     {{"transactional.id", id_}}));
    TRY(find_topic());
    // This ends an earlier delivery's transaction one way or the other, and fences its producer.
    return checked(rd_kafka_init_transactions(producer_->handle(), kDeliveryTimeoutMillis));
  }

 private:
  [[nodiscard]] std::unexpected<Error> failure(std::string_view reason) const {
    return fail(Fault::transient, "Kafka at {}, topic '{}': {}", target_.connection.servers, target_.topic,
                producer_->explain(reason));
  }
  [[nodiscard]] std::unexpected<Error> failure(rd_kafka_resp_err_t code, std::string_view words) const {
    return failure(describe_kafka_error(code, words, "Write and Read"));
  }
  [[nodiscard]] Result<void> checked(rd_kafka_resp_err_t code) const {
    return code == RD_KAFKA_RESP_ERR_NO_ERROR ? Result<void>() : failure(code, rd_kafka_err2str(code));
  }
  Result<void> checked(rd_kafka_error_t* raw) const {
    const Handle<rd_kafka_error_t, rd_kafka_error_destroy> error(raw);
    return error ? failure(rd_kafka_error_code(raw), rd_kafka_error_string(raw)) : Result<void>();
  }

  // A broker that creates topics on demand does so when it is asked for the topic's metadata, so this asks repeatedly.
  Result<void> find_topic() {
    topic_.reset(rd_kafka_topic_new(producer_->handle(), target_.topic.c_str(), nullptr));
    if (!topic_) return checked(rd_kafka_last_error());
    for (int attempt = 0;; ++attempt) {
      Handle<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> found;
      TRY(checked(
          rd_kafka_metadata(producer_->handle(), 0, topic_.get(), std::out_ptr(found), kDeliveryTimeoutMillis)));
      const rd_kafka_resp_err_t code =
          found->topic_cnt > 0 ? found->topics->err : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
      if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return {};
      if (attempt == 10)
        return code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ? failure("there is no such topic; create it")
                                                               : checked(code);
      rd_kafka_poll(producer_->handle(), 100);
    }
  }

  Result<void> send_all(const rd_kafka_topic_partition_list_t& mark) {
    TRY(changes_.read(std::bind_front(&Delivery::send, this)));
    const Handle<rd_kafka_consumer_group_metadata_t, rd_kafka_consumer_group_metadata_destroy> group(
        rd_kafka_consumer_group_metadata_new(id_.c_str()));
    TRY(checked(rd_kafka_send_offsets_to_transaction(producer_->handle(), &mark, group.get(), kDeliveryTimeoutMillis)));
    return checked(rd_kafka_commit_transaction(producer_->handle(), 3 * kDeliveryTimeoutMillis));
  }

  Result<void> send(const codec::BatchPtr& rows, bool are_deleted) {
    TRY_ASSIGN(const codec::BatchPtr key_columns, codec::conform(*rows, codec::to_arrow(changes_.key)));
    TRY_ASSIGN(const auto keys, codec::to_json_objects(*key_columns));
    TRY_ASSIGN(const auto values, codec::to_json_objects(*rows));
    for (std::int64_t row = 0; row < rows->num_rows(); ++row) {
      const std::string_view key = changes_.is_keyed ? keys->GetView(row) : std::string_view();
      const std::string_view value = are_deleted ? std::string_view() : values->GetView(row);
      while (rd_kafka_produce(topic_.get(), RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY, const_cast<char*>(value.data()),
                              value.size(), key.data(), key.size(), nullptr) != 0) {
        const rd_kafka_resp_err_t code = rd_kafka_last_error();
        if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
          return invalid(
              "a row of {} is too large for Kafka; raise `message.max.bytes` in the connection's `properties`, and the "
              "topic's own limit",
              format_size(std::ssize(value)));
        }
        if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL) return checked(code);
        rd_kafka_poll(producer_->handle(), 20);
      }
    }
    return {};
  }

  const KafkaTarget& target_;
  const Changes& changes_;
  std::string id_;
  std::unique_ptr<net::KafkaInstance> producer_;
  Handle<rd_kafka_topic_t, rd_kafka_topic_destroy> topic_;
};

}  // namespace

Result<void> deliver_to_kafka(const KafkaTarget& target, const Changes& changes) {
  return Delivery(target, changes).run();
}

// The group and the transactional id belong to no flow, so no delivery is fenced. Even an aborted record would reach
// some consumers, so the broker is only asked whether a record may be written.
Result<void> try_kafka_target_rights(const KafkaTarget& target) {
  TRY_ASSIGN(const KafkaClient client, SharedConsumer::of(target.connection)->client_for(target.topic));
  const auto topic = client.describe({}, /*with_rights=*/true);
  // A broker may make the topic when the first delivery asks for it.
  if (!topic && is_missing(topic.error())) return {};
  TRY(topic);
  if (!topic->may_be_written) return client.failure("it needs the right Write on the topic");
  const Changes none{.flow_id = "check"};
  TRY(client.try_group("freshet-check"));
  return Delivery(target, none).open_producer();
}

}  // namespace freshet::connectors
