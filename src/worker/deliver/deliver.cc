// The `writing` stage: gives one commit's changes to an outside target.
#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "codec/arrow/arrow_schema.h"
#include "connectors/flow/change_column.h"
#include "connectors/flow/reader.h"
#include "connectors/target.h"
#include "model/definition/following.h"
#include "table/rows/file_scan.h"
#include "table/rows/sort_keys.h"
#include "worker/keyfile/key_file.h"
#include "worker/task.h"

namespace freshet::worker {
namespace {

Result<void> read_removed(const KeyFile& removed, const std::vector<const Field*>& key,
                          const connectors::Changes::Visit& visit) {
  std::vector<std::string> keys;
  const auto flush = [&] {
    return table::rows_of_keys(std::exchange(keys, {}), key).and_then([&](const codec::BatchPtr& rows) {
      return visit(rows, true);
    });
  };
  TRY(removed.scan({}, [&](const KeyEntry& entry) {
    keys.emplace_back(entry.key);
    return keys.size() < connectors::kBatchRecords ? Result<void>() : flush();
  }));
  return keys.empty() ? Result<void>() : flush();
}

// Visits either the deletes of the request's change set or its other rows, with those columns.
Result<void> read_change_set(const DeliverRequest& request, storage::Store& store, const Schema& columns, bool deletes,
                             const connectors::Changes::Visit& visit) {
  table::FileScan scan{store, columns, /*falls_back_to_names=*/true};
  scan.columns.push_back(connectors::stored_change_column());
  return scan.all({request.changes}, [&](const codec::BatchPtr& rows, std::int64_t /*first*/) -> Result<void> {
    const auto kinds = std::static_pointer_cast<arrow::StringArray>(rows->columns().back());
    std::vector<std::int32_t> wanted;
    for (std::int32_t row = 0; row < rows->num_rows(); ++row) {
      if ((kinds->GetView(row) == kDelete) == deletes) wanted.push_back(row);
    }
    if (wanted.empty()) return {};
    TRY_ASSIGN(codec::BatchPtr chosen, codec::take_rows(rows, wanted));
    TRY_ASSIGN(chosen, codec::conform(*chosen, codec::to_arrow(columns)));
    return visit(chosen, deletes);
  });
}

Result<void> read_changes(const DeliverRequest& request, storage::Store& store, const std::vector<const Field*>& key,
                          const connectors::Changes::Visit& visit) {
  if (!request.changes.empty()) {
    TRY(read_change_set(request, store, table::columns_holding(request.rows.united, request.key), /*deletes=*/true,
                        visit));
    return read_change_set(request, store, request.rows.united, /*deletes=*/false, visit);
  }
  if (!request.removed.empty()) {
    TRY_ASSIGN(const KeyFile removed, KeyFile::open(store, request.removed));
    TRY(read_removed(removed, key, visit));
  }
  const auto reader = connectors::open_table_reader({request.rows}, store);
  for (;;) {
    TRY_ASSIGN(const connectors::RawBatch* batch, reader->next());
    if (batch == nullptr) return {};
    TRY(visit(batch->form.rows, false));
  }
}

}  // namespace

Result<DeliverResult> run_delivery(const DeliverRequest& request, storage::Store& store,
                                   const std::function<bool()>& goes_on) {
  DeliverResult result;
  connectors::Changes changes{request.flow_id, request.rows.to.commit, request.rows.united, !request.key.empty()};
  std::vector<const Field*> key;
  for (const std::string& name : request.key) {
    // A key column that the table lacks has only ever been null.
    if (key.emplace_back(find_field(request.rows.united, name)) != nullptr) {
      changes.key.push_back(*key.back());
    } else if (!find_path(request.rows.united, name).empty()) {
      return invalid("the key of an outside target is made of whole columns; `derive` one from '{}'", name);
    }
  }
  changes.read = [&](const connectors::Changes::Visit& visit) {
    return read_changes(request, store, key, [&](const codec::BatchPtr& rows, bool are_deleted) {
      result.rows += rows->num_rows();
      return goes_on() ? visit(rows, are_deleted) : cancelled();
    });
  };
  TRY(connectors::deliver(request.target, changes, result.warnings));
  return result;
}

}  // namespace freshet::worker
