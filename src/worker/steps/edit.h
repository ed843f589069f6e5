// Changing a batch's columns by path, at any depth.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "codec/arrow/columns.h"
#include "model/definition/steps.h"

namespace freshet::worker {

using NamedColumns = std::vector<Named<codec::ArrayPtr>>;

// Returns the columns that take this one's place, or nothing to keep it and be shown what is inside it.
// Inside a list, `column` has a value for each element, not for each row.
using Edit =
    std::function<Result<std::optional<NamedColumns>>(const std::string& path, const Named<codec::ArrayPtr>& column)>;

// A struct that is left with no fields goes too. Fails if two columns end up with one name.
Result<codec::BatchPtr> edit_columns(const arrow::RecordBatch& batch, const Edit& edit);

// Replaces the top-level column of that name, or adds it at the end. Null `values` remove it.
Result<codec::BatchPtr> set_column(const arrow::RecordBatch& batch, const std::string& name,
                                   const codec::ArrayPtr& values);

}  // namespace freshet::worker
