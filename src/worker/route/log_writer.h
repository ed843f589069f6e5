#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "codec/arrow/column_builder.h"
#include "model/messages/ingest_task.h"
#include "model/schema/quarantine.h"
#include "table/rows/table_writer.h"

namespace freshet::worker {

// Writes one task's records to a family's log, with each member's in files of its own and in their order.
class LogWriter {
 public:
  // `request` must outlive it.
  LogWriter(storage::Store& store, const IngestRequest& request);

  // For the records that follow. See codec::store_form.
  void set_form(std::string form);
  // A tombstone has no payload.
  Result<void> add(int route, std::optional<std::string_view> payload, const Origin& origin);
  Result<std::vector<DataFile>> finish();

 private:
  // Some rows of one route. A file begins with a whole chunk, and a chunk with its form.
  struct Chunk {
    explicit Chunk(const Field& type) : rows(type, "") {}
    codec::ColumnBuilder rows;
    int form = -1;  // The form_number_ of its last row.
    Bytes size = 0;
  };

  Result<void> write(int route);
  Result<void> write_all();

  const IngestRequest& request_;
  Field row_type_;
  table::TableWriter files_;
  std::map<int, Chunk> chunks_;
  std::string form_;
  int form_number_ = 0;
  Bytes held_ = 0;
  std::int64_t chunks_written_ = 0;
};

}  // namespace freshet::worker
