#include "table/parquet/encoder/compressor.h"

#include <parquet/exception.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <array>

#include "base/handle.h"
#include "base/units.h"
#include "table/parquet/compression.h"

namespace freshet::table::encoder {
namespace {

// Zero leaves a setting as the compression level has it.
struct Search {
  int shortest_repeat;
  int table_bits;
  int step;
};
// Each is quicker than the one before. A table of 12 bits stays in the processor's first cache.
constexpr std::array<Search, 3> kSearches{{{0, 0, 0}, {7, 12, 0}, {7, 12, 8}}};
constexpr double kNearlyAsGood = 1.03;
constexpr std::size_t kLargePage = 64 * kKiB;
constexpr std::int64_t kPagesBetweenTrials = 64;

// Making a context costs as much as compressing a small page, so each thread keeps one.
ZSTD_CCtx* compression_context() {
  thread_local Handle<ZSTD_CCtx, ZSTD_freeCCtx> context;
  if (!context) {
    context.reset(ZSTD_createCCtx());
    if (!context) throw parquet::ParquetException("there is no memory to compress a page");
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, kPageCompressionLevel);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    // Otherwise a search with a `step` would turn off the Huffman coding of literals.
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_literalCompressionMode, ZSTD_ps_enable);
  }
  return context.get();
}

std::string_view compress_with(const Search& search, std::string_view body, std::string& room) {
  ZSTD_CCtx* const context = compression_context();
  ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, search.shortest_repeat);
  ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, search.table_bits);
  ZSTD_CCtx_setParameter(context, ZSTD_c_targetLength, search.step);
  room.resize_and_overwrite(ZSTD_compressBound(body.size()),
                            [](char* /*not_zeroed*/, std::size_t size) { return size; });
  const std::size_t size = ZSTD_compress2(context, room.data(), room.size(), body.data(), body.size());
  if (ZSTD_isError(size) != 0) throw parquet::ParquetException(ZSTD_getErrorName(size));
  return std::string_view(room).substr(0, size);
}

}  // namespace

// The first trial is at the second large page, so that a small file pays for none.
std::string_view Compressor::compress(std::string_view body, std::string& room) {
  if (body.size() < kLargePage) return compress_with(kSearches.front(), body, room);
  if (large_pages_++ % kPagesBetweenTrials != 1) return compress_with(kSearches[search_], body, room);
  const std::string_view usual = compress_with(kSearches.front(), body, room);
  std::string other_room;
  for (search_ = kSearches.size() - 1; search_ > 0; --search_) {
    const std::size_t size = compress_with(kSearches[search_], body, other_room).size();
    if (static_cast<double>(size) <= kNearlyAsGood * static_cast<double>(usual.size())) break;
  }
  return usual;
}

}  // namespace freshet::table::encoder
