#include "worker/ingest/quarantine_writer.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/text.h"
#include "codec/arrow/arrow_schema.h"
#include "connectors/stored_origins.h"

namespace freshet::worker {

QuarantineWriter::QuarantineWriter(storage::Store& store, const IngestRequest& request)
    : request_(request),
      row_type_{.kind = Kind::structure, .children = quarantine_columns()},
      rows_(row_type_, ""),
      files_(store, request.quarantine) {}

Result<void> QuarantineWriter::add(const QuarantinedRecord& record) {
  constexpr Bytes kMostHeld = 4 * kMiB;
  Origin origin = record.origin;
  const auto limit = static_cast<std::size_t>(request_.job.payload_limit.value_or(std::numeric_limits<Bytes>::max()));
  const auto payload = limit == 0
                           ? std::nullopt
                           : record.payload.transform([&](std::string_view whole) { return whole.substr(0, limit); });
  if (limit == 0) {
    origin.key.reset();
    origin.headers = {};
  }

  // In the order of quarantine_columns().
  auto column = rows_.children().begin();
  (column++)->add_bytes(request_.job.flow);
  (column++)->add_bytes(IngestRequest::kTag);
  (column++)->add_bytes(record.rule);
  (column++)->add_bytes(record.error);
  (column++)->add_bytes(origin.position());
  (column++)->add_optional(payload);
  (column++)->add(record.payload_is_whole && payload && payload == record.payload);
  connectors::add_origin(origin, {column, stored_origin_columns().size()});
  column += std::ssize(stored_origin_columns());
  (column++)->add(request_.commit);
  column->add(to_micros(request_.stream_time));
  rows_.end_struct();

  held_ += std::ssize(payload.value_or("")) + std::ssize(record.error) + std::ssize(origin.key.value_or(""));
  return held_ >= kMostHeld ? flush() : Result<void>();
}

Result<std::vector<DataFile>> QuarantineWriter::finish() {
  TRY(flush());
  return files_.finish();
}

Result<void> QuarantineWriter::flush() {
  held_ = 0;
  return files_.append(*rows_.finish_rows());
}

std::unexpected<Error> fails_the_flow(const Origin& origin, const std::string& rule, const std::string& error) {
  return invalid("{}: {} (rule '{}'; with `on_invalid: quarantine` the flow would go on)", origin.position(), error,
                 rule);
}

}  // namespace freshet::worker
