#include "connectors/files/content.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "codec/bytes/checksum.h"
#include "codec/bytes/zip.h"
#include "codec/csv/header.h"
#include "codec/csv/sniffer.h"
#include "codec/json/framer.h"

namespace freshet::connectors {
namespace {

using Kinds = Format::Kind;

// A file's format and layout are decided by this much of its start.
constexpr Bytes kHeadSize = 64 * kKiB;

constexpr std::array<std::pair<std::string_view, Kinds>, 6> kEndings{{{".csv", Kinds::csv},
                                                                      {".tsv", Kinds::tsv},
                                                                      {".tab", Kinds::tsv},
                                                                      {".parquet", Kinds::parquet},
                                                                      {".orc", Kinds::orc},
                                                                      {".avro", Kinds::avro}}};

bool is_text(Kinds kind) {
  return kind == Kinds::json || kind == Kinds::csv || kind == Kinds::tsv || kind == Kinds::lines;
}

Kinds kind_of(const Format& format, std::string_view name, std::string_view head) {
  const Kinds named = kind_by_name(format, name);
  if (format.kind != Kinds::automatic || named != Kinds::json) return named;
  if (head.starts_with("PAR1")) return Kinds::parquet;
  if (codec::csv::starts_with_directives(codec::without_byte_order_mark(head))) return Kinds::csv;
  if (head.starts_with("ORC")) return Kinds::orc;
  return head.starts_with("Obj\x01") ? Kinds::avro : named;
}

Result<void> check_is_text(std::string_view head) {
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff"))
    return invalid("it is UTF-16; set `encoding: utf-16`");
  if (codec::is_zip(head)) return invalid("it is a zip archive within other packing; unpack it");
  if (head.substr(0, 64).contains('\0') && !trim(head).starts_with('{')) {
    return invalid("it is not UTF-8 text; set `format` or `encoding`, or leave it out with `pattern`");
  }
  return {};
}

bool can_be_cut(const FileContent& content, const Format& format) {
  if (!content.is_plain() || !is_text(content.kind) || !format.records.empty()) return false;
  return content.kind != Kinds::json ||
         codec::detect_layout(codec::without_byte_order_mark(content.head)) == codec::JsonLayout::lines;
}

}  // namespace

Result<Bytes> ObjectStream::read(std::span<char> into) {
  TRY_ASSIGN(const Bytes count, object_.read(at_, into.first(std::min(std::ssize(into), end_ - at_))));
  at_ += count;
  crc_ = codec::checksum({into.data(), static_cast<std::size_t>(count)}, crc_);
  return count;
}

Result<std::uint32_t> ObjectStream::finish_checksum() {
  std::string room(std::min(kMiB, end_ - at_), '\0');
  while (at_ < end_) {
    TRY_ASSIGN(const Bytes count, read(room));
    if (count == 0) return fail(Fault::transient, "a file got shorter while it was read");
  }
  return crc_;
}

Result<std::uint32_t> checksum(storage::ObjectReader& file, Bytes begin, Bytes end) {
  return ObjectStream(file, begin, end).finish_checksum();
}

char FileContent::line_end() const {
  return kind == Kinds::csv || kind == Kinds::tsv ? codec::csv::line_end_in(head) : '\n';
}

Kinds kind_by_name(const Format& format, std::string_view name) {
  if (format.kind != Kinds::automatic) return format.kind;
  const std::string folded = fold_case(codec::without_compression_ending(name));
  const auto* known = std::ranges::find_if(kEndings, [&](const auto& each) { return folded.ends_with(each.first); });
  return known == kEndings.end() ? Kinds::json : known->second;
}

Result<FileContent> identify(storage::ObjectReader& file, Bytes size, std::string_view name, const Format& format) {
  TRY_ASSIGN(const std::string start, file.read_text(0, codec::kMarkSize));
  FileContent content{.compression = codec::detect_compression(start, name)};
  const auto stored = [&] {
    return codec::decompress_layers(content.compression, std::make_unique<ObjectStream>(file, 0, size),
                                    format.max_decompressed_size);
  };
  TRY_ASSIGN(content.stored_head, stored()->read_text(kHeadSize));
  content.kind = kind_of(format, name, content.stored_head);
  if (!is_text(content.kind)) return content;

  // A file that says it is UTF-8 is taken at its word.
  if (codec::without_byte_order_mark(content.stored_head).size() == content.stored_head.size())
    content.encoding = format.encoding;
  content.head = content.stored_head;
  if (!content.encoding.empty()) {
    TRY_ASSIGN(content.head, codec::to_utf8(stored(), content.encoding)->read_text(kHeadSize));
  }
  TRY(check_is_text(content.head));
  return content;
}

Result<Bytes> find_cut(storage::ObjectReader& file, std::string_view name, const Format& format, Bytes from,
                       Bytes end) {
  const auto content = identify(file, end, name, format);
  if (!content && content.error().fault != Fault::invalid) return std::unexpected(content.error());
  if (!content || !can_be_cut(*content, format)) return end;
  for (Bytes at = from - 1; at < end; at += kHeadSize) {
    TRY_ASSIGN(const std::string bytes, file.read_text(at, kHeadSize));
    if (const std::size_t newline = bytes.find('\n'); newline != std::string::npos)
      return std::min(end, at + static_cast<Bytes>(newline) + 1);
  }
  return end;
}

Result<double> text_per_byte(storage::ObjectReader& file, std::string_view name, const Format& format) {
  constexpr Bytes kMostText = 64 * kMiB;
  const auto content = identify(file, file.size(), name, format);
  if (!content && content.error().fault != Fault::invalid) return std::unexpected(content.error());
  if (!content || content->compression == codec::Compression::none || !is_text(content->kind)) return 0;
  const Bytes stored = std::min(kMiB, file.size());
  const codec::StreamPtr text = codec::to_utf8(
      codec::decompress_layers(content->compression, std::make_unique<ObjectStream>(file, 0, stored), kMostText),
      content->encoding);
  // The text ends in a failure, where the start of the file is cut short.
  Bytes size = 0;
  for (std::string piece(kHeadSize, '\0'); text->read(piece) == kHeadSize;) size += kHeadSize;
  return static_cast<double>(size) / static_cast<double>(stored);
}

}  // namespace freshet::connectors
