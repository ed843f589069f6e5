// A schema on the first line and a datum on each further one, or else a container file.
#include "codec/avro/container.h"
#include "codec/avro/rows.h"

#include "target.h"

namespace freshet {

void exercise(std::string_view input) {
  if (codec::avro::read_container(input)) return;
  const Format format{.kind = Format::Kind::avro, .writer_schema = take_line(input)};
  decode_all(format, frame_all(*codec::make_line_framer(), input));
}

}  // namespace freshet
