#include "table/parquet/encoder/page.h"

#include <isa-l/crc.h>
#include <parquet/exception.h>

#include <initializer_list>

#include "codec/avro/binary.h"

namespace freshet::table::encoder {
namespace {

// The header is the struct PageHeader of parquet.thrift, in Thrift's compact protocol. There a field starts with a byte
// that has the step from the last field's id and the type, and integers are written as Avro writes them.
constexpr std::string_view kNextIsInteger = "\x15";
constexpr std::string_view kEndOfTwoStructs{"\0\0", 2};

struct PageKind {
  std::int64_t type;
  std::string_view details_field;  // The struct that follows field 4.
};
constexpr PageKind kDataPage{0, "\x1c"};     // Field 5.
constexpr PageKind kDictionaryPage{2, "<"};  // Field 7, which is the byte 0x3c.

void append_integer_fields(codec::avro::Writer& header, std::initializer_list<std::int64_t> values) {
  for (const std::int64_t value : values) {
    if (value > INT32_MAX) throw parquet::ParquetException("a page is larger than Parquet allows");
    header.raw(kNextIsInteger);
    header.integer(value);
  }
}

// The CRC-32 of gzip, which Parquet prescribes.
std::uint32_t page_crc(std::string_view bytes) {
  return crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

StoredPage store_page(Compressor* compressor, std::string_view body, const PageKind& kind,
                      std::initializer_list<std::int64_t> details) {
  std::string room;
  const std::string_view compressed = compressor != nullptr ? compressor->compress(body, room) : body;
  const std::int64_t size = std::ssize(compressed);

  codec::avro::Writer header;
  append_integer_fields(header, {kind.type, std::ssize(body), size, static_cast<std::int32_t>(page_crc(compressed))});
  header.raw(kind.details_field);
  append_integer_fields(header, details);
  header.raw(kEndOfTwoStructs);

  StoredPage page{.uncompressed_size = std::ssize(header.written()) + std::ssize(body)};
  page.bytes.reserve(header.written().size() + compressed.size());
  page.bytes.append(header.written()).append(compressed);
  return page;
}

}  // namespace

StoredPage data_page(Compressor* compressor, std::string_view body, std::int64_t values,
                     parquet::Encoding::type encoding) {
  // The last two are the encodings of the definition and repetition levels.
  return store_page(compressor, body, kDataPage, {values, encoding, parquet::Encoding::RLE, parquet::Encoding::RLE});
}

StoredPage dictionary_page(Compressor* compressor, std::string_view body, std::int64_t values) {
  return store_page(compressor, body, kDictionaryPage, {values, parquet::Encoding::PLAIN});
}

}  // namespace freshet::table::encoder
