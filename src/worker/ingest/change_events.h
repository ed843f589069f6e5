#pragma once

#include <string>
#include <vector>

#include "codec/cdc/envelope.h"
#include "codec/cdc/messages.h"
#include "connectors/reader.h"
#include "worker/ingest/equal_rows.h"
#include "worker/ingest/keying.h"

namespace freshet::worker {

// Decodes a batch into rows. A record that is more than a row also gets an Event: a tombstone, or a change from
// Debezium, from DMS or straight from a database.
class ChangeEvents {
 public:
  // `key` names the key columns that the events of earlier commits had.
  ChangeEvents(const IngestJob& job, std::vector<std::string> key, Provenance provenance);

  // Unless this is called, the equal rows of a table without a key all get the same `_row`.
  void name_rows_with(EqualRows& names) { names_ = &names; }

  // Leaves `events` empty if all records are plain rows.
  Result<codec::Decoded> decode(const connectors::RawBatch& raw, codec::RecordDecoder& decoder,
                                std::vector<Event>& events);

  // The fields of the events' keys, under the names that the steps give them.
  [[nodiscard]] const std::vector<std::string>& key() const { return key_; }
  [[nodiscard]] const std::string& truncated_at() const { return truncated_at_; }
  // Whether some file's `key=value` folders were left out only because the table is older than path columns.
  [[nodiscard]] bool has_passed_over_folders() const { return has_passed_over_folders_; }

 private:
  Result<codec::Decoded> decode_rows(const connectors::RawBatch& raw, codec::RecordDecoder& decoder);
  Result<void> take_table_events(const connectors::RawBatch& raw, codec::Decoded& decoded, std::vector<Event>& events);
  Result<void> name_rows(const connectors::RawBatch& raw, std::vector<Event>& events);
  Result<codec::cdc::Message> key_of(std::int32_t record);
  Result<void> add_tombstones(const std::vector<std::int32_t>& records, const Schema& schema, codec::Decoded& decoded);
  Result<std::string> key_as_record(std::int32_t record);
  // Fills in `event` and adds the record's row to `rows`. A failure rejects only this record, and not the task.
  Result<void> open(std::int32_t record, codec::cdc::Message key, std::optional<codec::cdc::Message> value,
                    Event& event, codec::cdc::RowCollector& rows);
  Result<void> check_key(const codec::cdc::Datum& key);

  const IngestJob& job_;
  Provenance provenance_;
  codec::cdc::MessageReader reader_;
  std::vector<std::string> key_;
  std::string truncated_at_;
  bool has_passed_over_folders_ = false;
  EqualRows* names_ = nullptr;
};

}  // namespace freshet::worker
