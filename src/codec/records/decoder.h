#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "codec/records/findings.h"
#include "model/definition/decoding.h"
#include "model/schema/kind_tally.h"

namespace freshet::codec {

// Every record given to a decoder must be followed by this many bytes that may be read.
constexpr std::size_t kRecordPadding = 64;

// The rules that Freshet itself checks, as the quarantine names them.
constexpr const char* kUnreadableRule = "unreadable";
constexpr const char* kSchemaRule = "schema";

// A record that cannot be written. Bad rows are data, not failures.
struct Rejection {
  std::int32_t record = 0;  // Its index in the batch.
  std::string rule;
  std::string error;
};

// A value that did not fit its column, and is null there. See Decoding::rescues.
struct Rescue {
  std::int32_t record = 0;
  std::string path;
  std::string value;
};

// Rows, with the record that each came from. `records` never descends.
struct Rows {
  std::shared_ptr<arrow::RecordBatch> batch;
  std::vector<std::int32_t> records;
};

struct Decoded {
  Rows rows;
  std::vector<Rejection> rejections;
  std::vector<Rescue> rescued;

  // For a part of a batch: gives each record the number that it has in the whole.
  void renumber(std::span<const std::int32_t> in_whole) {
    for (std::int32_t& record : rows.records) record = in_whole[record];
    for (Rejection& rejection : rejections) rejection.record = in_whole[rejection.record];
    for (Rescue& rescue : rescued) rescue.record = in_whole[rescue.record];
  }

  // Notes that a record has given a row, with these values rescued.
  void accept(std::int32_t record, std::span<const Rescue> own) {
    rows.records.push_back(record);
    for (const Rescue& rescue : own) rescued.emplace_back(rescue).record = record;
  }
};

// Turns records into typed rows, and grows its schema as they ask. A rejected record leaves no trace in the schema.
class Decoder {
 public:
  virtual ~Decoder() = default;
  // The rows all have the schema as it is after the last record.
  virtual Result<Decoded> decode(std::span<const std::string_view> records) = 0;
  [[nodiscard]] virtual const Schema& schema() const = 0;
  [[nodiscard]] virtual const Findings& findings() const = 0;
  // Counts the last batch's values by kind, for the columns that `tallies` already has. Returns whether any of those
  // values was of another kind than its column.
  virtual bool count_kinds(KindTallies& tallies) const = 0;
};

// `known` is what earlier records taught.
std::unique_ptr<Decoder> make_json_decoder(const Decoding& decoding, Schema known);

bool is_json(std::string_view written);

}  // namespace freshet::codec
