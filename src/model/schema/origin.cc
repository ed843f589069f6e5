#include "model/schema/origin.h"

#include <utility>

namespace freshet {

std::string Origin::position() const {
  if (file) return text("{}:{}", *file, line.value_or(0));
  if (sequence)
    return text("stream {}, shard {}, sequence number {}", topic.value_or(""), partition.value_or(0), *sequence);
  return text("topic {}, partition {}, offset {}", topic.value_or(""), partition.value_or(0), offset.value_or(0));
}

Field headers_field(std::string name) {
  return {.name = std::move(name), .kind = Kind::map, .children = {{.name = "key", .required = true}, {"value"}}};
}

const Schema& stored_origin_columns() {
  static const Schema kColumns{
      {"file", Kind::string},           {"line", Kind::int64},      {"topic", Kind::string},
      {"partition", Kind::int64},       {"offset", Kind::int64},    {"key", Kind::binary},
      {"timestamp", Kind::timestamptz}, {"sequence", Kind::string}, headers_field("headers"),
  };
  return kColumns;
}

}  // namespace freshet
