#include "worker/ingest/dms_events.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "codec/cdc/dms.h"
#include "worker/steps/edit.h"
#include "worker/steps/row_selection.h"

namespace freshet::worker {

Result<void> take_dms_events(const Provenance& provenance, codec::Decoded& decoded, std::vector<Event>& events) {
  TRY_ASSIGN(const codec::BatchPtr column,
             codec::conform(*decoded.rows.batch, arrow::schema({arrow::field(kDmsOperationField, arrow::utf8())})));
  const auto operations = std::static_pointer_cast<arrow::StringArray>(column->column(0));
  std::vector<std::int32_t> kept;
  for (std::int32_t row = 0; row < std::ssize(decoded.rows.records); ++row) {
    const std::int32_t record = decoded.rows.records[row];
    TRY_ASSIGN(const Origin origin, provenance.origin(record));
    const std::string_view file = origin.file.value_or("");
    // A full load has no operation unless IncludeOpForFullLoad is set, and nor has a change with CdcInsertsOnly.
    const std::string_view operation = operations->IsNull(row) ? "I" : operations->GetView(row);
    if (operation != "I" && (codec::cdc::is_full_load(file) || (operation != "U" && operation != "D"))) {
      decoded.rejections.push_back(
          {record, "cdc",
           text(
               "its `{}` is '{}', which DMS does not write there; if that is a column of the table, have DMS rename it",
               kDmsOperationField, excerpt(operation))});
      continue;
    }
    events[record].kind = operation == "D" ? ChangeKind::removal : ChangeKind::upsert;
    events[record].position = codec::cdc::dms_position(file, origin.line.value_or(0));
    kept.push_back(row);
  }
  TRY_ASSIGN(decoded.rows, select_rows(decoded.rows, kept));
  TRY_ASSIGN(decoded.rows.batch, set_column(*decoded.rows.batch, kDmsOperationField, nullptr));
  return {};
}

}  // namespace freshet::worker
