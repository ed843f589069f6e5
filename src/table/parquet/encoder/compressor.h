#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace freshet::table::encoder {

// Compresses one column's pages. Zstandard spends most of its time looking for repeats, which gains next to nothing in
// values such as ids and hashes. So now and then a page is also compressed with a shorter search, and the pages after
// it get the shortest search that was nearly as good. Like the Parquet library, it throws.
class Compressor {
 public:
  // The result lies in `room`.
  std::string_view compress(std::string_view body, std::string& room);

 private:
  std::size_t search_ = 0;  // An index into kSearches, where 0 is Zstandard's usual search.
  std::int64_t large_pages_ = 0;
};

}  // namespace freshet::table::encoder
