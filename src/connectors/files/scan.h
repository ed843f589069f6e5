#pragma once

#include <memory>
#include <vector>

#include "connectors/files/content.h"
#include "connectors/files/types.h"
#include "connectors/reader.h"

namespace freshet::connectors {

// What the quarantine keeps of a record that is too large to hold.
constexpr Bytes kKeptOfOversized = 64 * kKiB;

struct OpenFile {
  const FileRange& range;
  const Format& format;
  const Decoding& decoding;
  std::string name;  // In UTF-8. For a file in an archive, it is the archive's.
  std::shared_ptr<storage::ObjectReader> object;
  FileContent content;
};

// One range of one file. A failure with Fault::invalid or Fault::conflict is the file's defect.
class FileScan {
 public:
  virtual ~FileScan() = default;
  // Fills an empty batch. Returns the range's outcome with the last batch.
  virtual Result<std::optional<FileOutcome>> read(RawBatch& batch) = 0;
  virtual Result<Origin> origin(std::size_t record) = 0;
};

// The defect of a file that has grown, in a format that can only be read whole.
std::unexpected<Error> cannot_grow();

// JSON, CSV, lines and Protobuf. `buffer` is lent, so that it serves many files.
Result<std::unique_ptr<FileScan>> open_text_scan(OpenFile file, std::vector<char>& buffer);

// Parquet, ORC and Avro.
Result<std::unique_ptr<FileScan>> open_typed_scan(OpenFile file);

// Each file in the archive in turn. Their lines are counted on from one to the next.
Result<std::unique_ptr<FileScan>> open_zip_scan(OpenFile file, std::vector<char>& buffer);

// The text or the typed scan, as `content_name` and the first bytes say. Fills `file.content`.
Result<std::unique_ptr<FileScan>> open_scan(OpenFile file, std::string_view content_name, std::vector<char>& buffer);

}  // namespace freshet::connectors
