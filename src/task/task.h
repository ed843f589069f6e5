// What a worker does. It decides nothing: a request comes in, and files and a result go out.
#pragma once

#include <functional>

#include "model/task.h"
#include "source/reader.h"
#include "storage/store.h"

namespace freshet {

// Is told of each batch, with its bytes of source. If it returns false the task ends, and leaves no files.
using Heartbeat = std::function<bool(Bytes done)>;

// Is told, in a task that runs in small batches, how many records are done; and while they go one by one, the position
// of the next.
using OnReached = std::function<void(std::int64_t records, std::string position)>;

Result<TaskResult> run_task(const TaskRequest& request, Store& store, const Heartbeat& heartbeat,
                            const OnReached& on_reached);

Result<TaskResult> run_ingest(const IngestRequest& request, Store& store, Reader& reader, const Heartbeat& heartbeat);
Result<TaskResult> run_delivery(const DeliverRequest& request, Store& store, const std::function<bool()>& goes_on);
Result<TaskResult> run_rewrite(const RewriteRequest& request, Store& store, const Heartbeat& heartbeat);

}  // namespace freshet
