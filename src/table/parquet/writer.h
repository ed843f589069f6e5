#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <vector>

#include "model/schema/data_file.h"
#include "model/schema/schema.h"
#include "storage/store.h"

namespace freshet::table {

// One Parquet file with Zstandard, page checksums and a page index. Unless it is finished, nothing of it stays.
class ParquetWriter {
 public:
  // `schema` must outlive the writer. A row group, which is held in memory, ends after about `row_group_size` of rows.
  // The columns whose field ids are in `key_ids` get Bloom filters. A short-lived file is not compressed.
  static Result<std::unique_ptr<ParquetWriter>> create(storage::Store& store, const std::string& path,
                                                       const Schema& schema, Bytes row_group_size,
                                                       std::vector<int> key_ids = {}, bool is_short_lived = false);
  virtual ~ParquetWriter() = default;

  // `rows` have the schema as Arrow.
  virtual Result<void> append(const arrow::RecordBatch& rows) = 0;
  // The bytes written so far, which leave out the open row group.
  [[nodiscard]] virtual Bytes size() const = 0;
  virtual Result<DataFile> finish() = 0;
};

// The keys and values that every data file has in its footer.
std::shared_ptr<const arrow::KeyValueMetadata> footer_keys();

}  // namespace freshet::table
