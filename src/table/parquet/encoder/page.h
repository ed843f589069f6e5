// A page as it is stored: a header with a CRC, and then the compressed body.
#pragma once

#include <parquet/types.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "base/units.h"
#include "table/parquet/encoder/compressor.h"

namespace freshet::table::encoder {

struct StoredPage {
  std::string bytes;
  Bytes uncompressed_size = 0;  // With the header, as the footer counts it.
};

// Both throw, as the Parquet library does. `values` counts nulls too. Without a compressor, the body stays as it is.
StoredPage data_page(Compressor* compressor, std::string_view body, std::int64_t values,
                     parquet::Encoding::type encoding);
StoredPage dictionary_page(Compressor* compressor, std::string_view body, std::int64_t values);

}  // namespace freshet::table::encoder
