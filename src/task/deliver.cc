// The `writing` stage.
#include <arrow/record_batch.h>

#include "base/text.h"
#include "state/key_file.h"
#include "table/sort_keys.h"
#include "target/target.h"
#include "task/task.h"

namespace freshet {
namespace {

Result<void> read_removed(const KeyFile& removed, const std::vector<const Field*>& key, const Changes::Visit& visit) {
  std::vector<std::string> keys;
  const auto flush = [&] {
    return rows_of_keys(std::exchange(keys, {}), key).and_then([&](const BatchPtr& rows) { return visit(rows, true); });
  };
  TRY(removed.scan({}, [&](const KeyEntry& entry) {
    keys.emplace_back(entry.key);
    return keys.size() < kBatchRecords ? Result<void>() : flush();
  }));
  return keys.empty() ? Result<void>() : flush();
}

Result<void> read_changes(const DeliverRequest& request, Store& store, const std::vector<const Field*>& key,
                          const Changes::Visit& visit) {
  if (!request.removed.empty()) {
    TRY_ASSIGN(const KeyFile removed, KeyFile::open(store, request.removed));
    TRY(read_removed(removed, key, visit));
  }
  const std::vector<Range> ranges{request.rows};
  const auto reader = open_table_reader(ranges, store);
  for (;;) {
    TRY_ASSIGN(const RawBatch* batch, reader->next());
    if (batch == nullptr) return {};
    TRY(visit(batch->form.rows, false));
  }
}

}  // namespace

Result<TaskResult> run_delivery(const DeliverRequest& request, Store& store, const std::function<bool()>& goes_on) {
  TaskResult result{.flow = request.flow};
  Changes changes{request.flow_id, request.rows.to.commit, request.rows.united, !request.key.empty()};
  std::vector<const Field*> key;
  for (const std::string& name : request.key) {
    // One that the table lacks has only ever been null.
    if (key.emplace_back(find_field(request.rows.united, name)) != nullptr) {
      changes.key.push_back(*key.back());
    } else if (!find_path(request.rows.united, name).empty()) {
      return invalid("the key of an outside target is made of whole columns; `derive` one from '{}'", name);
    }
  }
  changes.read = [&](const Changes::Visit& visit) {
    return read_changes(request, store, key, [&](const BatchPtr& rows, bool are_deleted) {
      result.handled += rows->num_rows();
      return goes_on() ? visit(rows, are_deleted) : fail(Fault::transient, "stopped");
    });
  };
  TRY(std::visit([&](const auto& target) { return deliver(target, changes, result.warnings); }, request.target));
  return result;
}

}  // namespace freshet
