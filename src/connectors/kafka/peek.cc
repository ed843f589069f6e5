#include "connectors/kafka/peek.h"

#include <algorithm>
#include <deque>

#include "connectors/kafka/cursor.h"

namespace freshet::connectors {

Result<std::vector<std::optional<PeekedRecord>>> first_records(const KafkaClient& client,
                                                               const std::vector<KafkaRange>& ranges) {
  std::deque<PartitionCursor> cursors;
  for (const KafkaRange& range : ranges) TRY(cursors.emplace_back(client).seek(range));
  std::vector<std::optional<PeekedRecord>> records;
  for (; !cursors.empty(); cursors.pop_front()) {
    TRY_ASSIGN(const auto message, cursors.front().next());
    std::optional<PeekedRecord>& record = records.emplace_back();
    if (!message) continue;
    record = {message->offset, rd_kafka_message_leader_epoch(message.get()),
              Time(Duration(rd_kafka_message_timestamp(message.get(), nullptr)))};
  }
  return records;
}

// Epochs never fall along a log. The search starts at the end, where one record usually settles it.
Result<std::optional<std::int64_t>> first_after_epoch(const KafkaClient& client, KafkaRange range, int epoch) {
  std::optional<std::int64_t> first;
  for (std::int64_t step = 1; range.begin < range.end; step = std::min(2 * step, (range.length() + 1) / 2)) {
    const KafkaRange tail{range.partition, range.end - step, range.end, range.topic};
    TRY_ASSIGN(const auto found, first_records(client, {tail}));
    const std::optional<PeekedRecord>& record = found.front();
    if (record && record->epoch <= epoch) {
      range.begin = record->offset + 1;
      continue;
    }
    if (record) first = record->offset;
    range.end = tail.begin;
  }
  return first;
}

}  // namespace freshet::connectors
