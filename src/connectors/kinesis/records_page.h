#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "connectors/kinesis/types.h"

namespace freshet::connectors {

struct KinesisRecord {
  KinesisRecordId id;
  std::string key;
  std::string data;
};

struct RecordsPage {
  std::vector<KinesisRecord> records;
  std::string next_iterator;  // Empty at the end of a closed shard.
  bool is_behind = false;
};

// Parses an answer to GetRecords. Every byte of a stream passes through here, so it must be fast.
Result<RecordsPage> parse_records_page(const std::string& answer);

}  // namespace freshet::connectors
