// What the libFuzzer targets share. Each defines `exercise`, and is built into a program of its own.
#pragma once

#include <arrow/record_batch.h>

#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "codec/bytes/framer.h"
#include "codec/records/record_decoder.h"

namespace freshet {

void exercise(std::string_view input);

inline void require(bool holds) {
  if (!holds) std::abort();
}

// Removes the first line from `input`, and returns it.
inline std::string take_line(std::string_view& input) {
  const std::string line(input.substr(0, input.find('\n')));
  input.remove_prefix(std::min(input.size(), line.size() + 1));
  return line;
}

inline std::vector<std::string> frame_all(codec::Framer& framer, std::string_view rest) {
  for (std::vector<std::string> records;;) {
    const auto frame = framer.next(rest);
    if (!frame) return records;
    require(frame->begin <= frame->end && frame->end <= rest.size() && (frame->end > 0 || !frame->finished));
    const std::string_view record = rest.substr(frame->begin, frame->end - frame->begin);
    if (frame->finished || framer.is_last_record(record, codec::Ending::complete).value_or(false))
      records.emplace_back(record);
    if (!frame->finished) return records;
    rest.remove_prefix(frame->end);
  }
}

inline const Decoding kDecoding{.max_columns = 50, .max_record_size = kMiB};
inline const Format kInFiles{.container = Format::Container::file};

// Every record must become a sound row or a rejection.
inline void decode_all(const Format& format, std::vector<std::string> texts, const codec::RecordForm& form = {},
                       codec::FindSchema find = {}) {
  std::vector<std::string_view> records;
  for (std::string& each : texts) {
    each.reserve(each.size() + codec::kRecordPadding);
    records.emplace_back(each);
  }
  codec::RecordDecoder decoder(format, kDecoding, {}, std::move(find));
  const auto decoded = decoder.decode(records, form);
  if (!decoded) return;
  require(decoded->rows.batch->Validate().ok());
  require(decoded->rows.batch->num_rows() + decoded->rejections.size() == records.size());
  for (std::size_t index = 0; index < records.size(); ++index)
    require(decoder.payload(records[index], index, form).has_value());
}

}  // namespace freshet
