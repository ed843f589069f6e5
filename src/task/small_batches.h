#pragma once

#include "source/reader.h"
#include "task/task.h"

namespace freshet {

// The same records, in batches as the request's `batch_records` and `careful_from` ask. `on_reached` is told before
// each.
std::unique_ptr<Reader> in_small_batches(std::unique_ptr<Reader> reader, const IngestRequest& request,
                                         OnReached on_reached);

}  // namespace freshet
