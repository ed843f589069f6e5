// Where in its source a record was.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/schema/schema.h"

namespace freshet {

struct Header {
  std::string_view name;
  std::optional<std::string_view> value;
};

// The text belongs to the reader, and lasts until its next batch.
struct Origin {
  std::optional<std::string_view> file;
  std::optional<std::int64_t> line;       // Or the row, in a file that is not text.
  std::optional<std::string_view> topic;  // Or the stream.
  std::optional<std::int64_t> partition;
  std::optional<std::int64_t> offset;
  std::optional<std::string_view> key;
  std::optional<std::int64_t> timestamp_micros;
  // Kinesis's sequence number. `partition` is then the shard's number, and `offset` the place in an aggregated record.
  std::optional<std::string_view> sequence;
  std::optional<std::int64_t> stream_micros;  // Of a row from another flow, which keeps its stream time.
  std::span<const Header> headers;            // Of a Kafka record. A name may come several times.

  // "inbox/a.jsonl:12", or "topic events, partition 3, offset 17".
  [[nodiscard]] std::string position() const;
};

// A record's headers as a column: a map of text.
Field headers_field(std::string name);
// An Origin as the quarantine and a family's log keep it, without ids.
const Schema& stored_origin_columns();

}  // namespace freshet
