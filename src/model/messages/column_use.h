// What a flow's steps do with one of the source's top-level columns.
#pragma once

#include <string>

#include "model/messages/ingest_job.h"

namespace freshet {

// The column's name after every `rename`.
std::string final_name(const IngestJob& job, std::string column);

// Whether the column's value may affect anything besides the column itself. SQL that has its name as a word counts.
bool is_computed_on(const IngestJob& job, std::string column);

// Whether a step may leave a record without a row.
bool may_lose_rows(const IngestJob& job);

// Whether a `drop` step takes the column away before any step has used it.
bool is_only_dropped(const std::vector<Step>& steps, const std::string& column);

// Whether a `drop` or `mask` step names the value at that path, a struct around it, or a part of it.
bool is_hidden(const IngestJob& job, const std::string& path);

// Whether a step's name or glob means that path. A wildcard stops at a dot, so `*_id` means top-level columns only.
bool matches_path(std::string pattern, std::string path);

// Whether a `derive` or a `sql` step names the source's column.
bool is_derived_from(const IngestJob& job, std::string column);

}  // namespace freshet
