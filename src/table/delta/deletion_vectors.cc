#include "table/delta/deletion_vectors.h"

#include <roaring/roaring64.h>
#include <bit>
#include "base/crc32.h"
#include "base/handle.h"
#include "base/ids.h"
#include "base/result.h"
#include "table/iceberg/literal.h"

namespace freshet::table::delta {
namespace {

constexpr std::uint32_t kMagic = 1681511377;
constexpr std::string_view kZ85 =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
// Five digits of Z85 stand for four bytes.
constexpr std::size_t kWordDigits = 5;
constexpr std::size_t kUuidDigits = 4 * kWordDigits;

std::string big_endian(std::uint64_t word) {
  return iceberg::fixed_literal(std::byteswap(static_cast<std::uint32_t>(word)));
}

}  // namespace

std::string vector_path(const std::string& file) {
  std::string uuid;
  const std::string digits = file.substr(file.size() - std::min(file.size(), kUuidDigits));
  for (std::size_t start = 0; start < digits.size(); start += kWordDigits) {
    std::uint64_t word = 0;
    for (const char digit : digits.substr(start, kWordDigits)) word = (word * kZ85.size()) + kZ85.find(digit);
    uuid += big_endian(word);
  }
  return text("{}/deletion_vector_{}.bin", kVectorFolder, format_uuid(uuid));
}

VectorFile::VectorFile() : file_(kVectorFolder) {
  while (file_.size() < kVectorFolder.size() + kUuidDigits) {
    std::string digits;
    for (std::uint64_t word = static_cast<std::uint32_t>(random_id()); digits.size() < kWordDigits;
         word /= kZ85.size()) {
      digits.insert(digits.begin(), kZ85[word % kZ85.size()]);
    }
    file_ += digits;
  }
}

DeletionVector VectorFile::add(const RowSet& rows) {
  const Handle<roaring64_bitmap_t, roaring64_bitmap_free> bitmap(roaring64_bitmap_create());
  roaring64_bulk_context_t context{};
  rows.for_each([&](std::int64_t row) { roaring64_bitmap_add_bulk(bitmap.get(), &context, row); });
  roaring64_bitmap_run_optimize(bitmap.get());
  std::string data = iceberg::fixed_literal(kMagic);
  data.resize(sizeof kMagic + roaring64_bitmap_portable_size_in_bytes(bitmap.get()));
  roaring64_bitmap_portable_serialize(bitmap.get(), &data[sizeof kMagic]);
  DeletionVector vector{file_, std::ssize(bytes_), std::ssize(data), rows.size()};
  bytes_ += big_endian(data.size()) + data + big_endian(crc32_of(data));
  return vector;
}

}  // namespace freshet::table::delta
