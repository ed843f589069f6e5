// Rows that come with types of their own: Parquet, ORC, Avro and Protobuf.
#pragma once

#include <set>
#include <string>

#include "codec/records/decoder.h"

namespace freshet::codec {

// What `stated` columns add to an inferred schema, under the flow's hints.
Schema learned_from(const Schema& stated, const Decoding& decoding);

// Fails, with the reason, if no table can take records with these columns.
Result<void> check_stated(const Schema& stated, const Decoding& decoding);

// Rows of the `stated` columns, under `schema`. A column whose every value surely fits is cast. The others go by way
// of JSON, so that each row is judged alone and by the same rules as any record.
Result<Decoded> fit_rows(const Rows& rows, const Schema& stated, const Schema& schema, const Decoding& decoding,
                         std::set<std::string>& ignored);

// Each row as a JSON object, in a string column.
Result<std::shared_ptr<arrow::Array>> rows_as_json(const arrow::RecordBatch& rows);

}  // namespace freshet::codec
