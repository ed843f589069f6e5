#include "connectors/files/scan.h"

namespace freshet::connectors {

std::unexpected<Error> cannot_grow() {
  return invalid("it has grown since it was read; give the new rows a file of their own");
}

Result<std::unique_ptr<FileScan>> open_scan(OpenFile file, std::string_view content_name, std::vector<char>& buffer) {
  const Bytes size = file.range.is_cut ? file.object->size() : file.range.end;
  TRY_ASSIGN(file.content, identify(*file.object, size, content_name, file.format));
  const Format::Kind kind = file.content.kind;
  const bool is_typed = kind == Format::Kind::parquet || kind == Format::Kind::orc || kind == Format::Kind::avro;
  return is_typed ? open_typed_scan(std::move(file)) : open_text_scan(std::move(file), buffer);
}

}  // namespace freshet::connectors
