#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "table/deletes/row_set.h"

namespace freshet::table::delta {

constexpr std::string_view kVectorFolder = "_dv";

// The protocol's "Deletion Vector Descriptor", of storage type `u`.
struct DeletionVector {
  std::string file;  // The folder, and the file's UUID in Z85.
  std::int64_t offset = 0;
  std::int64_t size = 0;
  std::int64_t cardinality = 0;
};

// From the table's root.
std::string vector_path(const std::string& file);

// The vectors of one commit.
class VectorFile {
 public:
  VectorFile();
  DeletionVector add(const RowSet& rows);
  [[nodiscard]] bool empty() const { return bytes_.size() == 1; }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  [[nodiscard]] std::string path() const { return vector_path(file_); }

 private:
  std::string file_;
  std::string bytes_ = "\x01";  // The format's version.
};

}  // namespace freshet::table::delta
