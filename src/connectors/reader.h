// The worker's side of a source: the bytes of each record in some ranges.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "codec/records/record_decoder.h"
#include "model/messages/ingest_job.h"
#include "model/messages/ranges.h"
#include "model/schema/quarantine.h"
#include "model/stored/counts.h"
#include "storage/store.h"

namespace freshet::connectors {

// Large enough that SQL's cost per call is lost in it, small enough that a thousand sparse columns fit in memory.
constexpr Bytes kBatchSize = 4 * kMiB;
constexpr std::size_t kBatchRecords = 8192;

// A place in a database's log.
struct LogOrder {
  std::int64_t number = 0;  // Rises with each change.
  std::int64_t micros = 0;  // Of the commit. It never falls, and rises with each transaction.

  // As text that sorts, and that is short enough to need no allocation.
  [[nodiscard]] std::string position() const;
};

// What has happened to a row of a database's table.
struct RowEvent {
  enum class Kind : std::uint8_t { copied, written, removed };

  Kind kind = Kind::copied;
  LogOrder order;
  std::vector<std::string> unchanged;  // The columns that keep their stored values.
};

// What a database says of a batch's rows.
struct TableEvents {
  std::vector<RowEvent> rows;
  std::vector<std::string> key;     // Empty if the table has none.
  std::optional<LogOrder> cleared;  // All rows from before this are gone. The batch's own come after it.
};

// The records of a batch that is on its way to a database family's log.
struct LogEntries {
  std::vector<std::string> members;           // All that the family has, as SCHEMA.TABLE.
  std::map<std::string, std::string> tables;  // See InputSchemas.
  std::vector<int> member_of_record;
};

struct RawBatch {
  std::vector<std::string_view> records;   // Each with the padding that decoders need.
  std::vector<QuarantinedRecord> refused;  // Not fit to be decoded.
  std::int64_t skipped = 0;
  std::vector<std::int32_t> tombstones;  // The records that have a key but no value. They are empty.
  codec::RecordForm form;
  Bytes size_of_rows = 0;  // The size of the typed rows in `form`.
  std::set<std::string> warnings;
  std::optional<std::string_view> file;  // If all records are of one file. Asking for their origins would count lines.
  // The identities of earlier records that are gone. A batch that has some has no records. The identity of a record
  // that can go is its origin's `key`.
  std::vector<std::string> removed;
  std::vector<codec::Rescue> rescued;  // The values that the reader could not put into the rows of `form`.
  std::optional<TableEvents> events;
  const LogEntries* entries = nullptr;

  // What was read and skipped.
  [[nodiscard]] Counts counts() const;
};

// Reading the same ranges again gives the same records, in the same order.
class Reader {
 public:
  virtual ~Reader() = default;
  // Null at the end. A batch, which may be empty, is valid until the next call.
  virtual Result<const RawBatch*> next() = 0;
  // Of a record in the current batch. The first call can be slow: lines are counted only when asked for.
  virtual Result<Origin> origin(std::size_t record) = 0;
  // For the ranges read so far.
  [[nodiscard]] virtual std::vector<RangeOutcome> outcomes() const { return {}; }
};

// For Reader::outcomes, from a connector's own type of outcome.
template <class T>
std::vector<RangeOutcome> outcomes_from(const std::vector<T>& own) {
  std::vector<RangeOutcome> all;
  all.reserve(own.size());
  for (const T& outcome : own) all.push_back({ConnectorPart::of(outcome)});
  return all;
}

// What a worker gives a connector to read. All that it refers to outlives the reader.
struct ReadJob {
  const ReadSettings& source;
  const Decoding& decoding;
  const std::vector<Range>& ranges;
  storage::Store& lake;
  bool keeps_tombstones = false;  // Otherwise a record with a key and no value is skipped.
  // Whether the flow needs a column's value even in a change that leaves it as it was.
  std::function<bool(const std::string& column)> needs_value = [](const std::string&) { return false; };
  bool keeps_history = false;
  bool fills_log = false;  // See IngestJob.
};

// The ranges are all the source's, or all the quarantine's. The arguments must outlive the reader.
Result<std::unique_ptr<Reader>> open_reader(const IngestJob& job, const std::vector<Range>& ranges,
                                            storage::Store& lake);

std::unique_ptr<Reader> open_quarantine_reader(const ReadJob& job);

// Gives the records within messages that are compressed, in another encoding, or envelopes.
std::unique_ptr<Reader> unpack_messages(std::unique_ptr<Reader> messages, const ReadJob& job);

// The quarantine rule for a message that cannot be unpacked. It is not one record, so it cannot be retried.
constexpr const char* kPackingRule = "packing";

QuarantinedRecord too_large(const Origin& origin, std::string_view payload, Bytes max_record_size);

}  // namespace freshet::connectors
