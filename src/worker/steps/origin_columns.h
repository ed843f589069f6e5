// The columns through which SQL can name a record's origin.
#pragma once

#include "worker/steps/scope.h"

namespace freshet::worker {

const Schema& origin_columns();

// Each record's stream time, in microseconds.
Result<std::vector<std::int64_t>> stream_times(const std::vector<std::int32_t>& records, const Provenance& provenance);

// The values of `field`, which is one of origin_columns(), for these records.
Result<codec::ArrayPtr> origin_column(const Field& field, const std::vector<std::int32_t>& records,
                                      const Provenance& provenance);

}  // namespace freshet::worker
