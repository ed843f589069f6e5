#include <algorithm>
#include <deque>

#include "codec/bytes/compression.h"
#include "codec/json/framer.h"
#include "connectors/reader.h"

namespace freshet::connectors {
namespace {

using Kinds = Format::Kind;

// A binary message may start with any bytes, so only Glue's header marks one as compressed.
bool is_binary(const Format& format) { return format.kind == Kinds::avro || format.kind == Kinds::protobuf; }

class Unpacker final : public Reader {
 public:
  Unpacker(std::unique_ptr<Reader> messages, const ReadJob& job)
      : messages_(std::move(messages)), format_(job.source.format), max_size_(job.decoding.max_record_size) {}

  Result<const RawBatch*> next() override {
    batch_ = {};
    contents_.clear();
    owners_.clear();
    if (packed_ == nullptr || next_ == packed_->records.size()) {
      next_ = 0;
      TRY_ASSIGN(packed_, messages_->next());
      if (packed_ == nullptr || !is_packed(*packed_)) return std::exchange(packed_, nullptr);
      batch_ = *packed_;
      batch_.records.clear();
      batch_.tombstones.clear();
      // A refused message must not be retried: the retry would take it for one record, and not unpack it.
      for (QuarantinedRecord& refused : batch_.refused) refused.payload_is_whole = false;
    }
    for (Bytes size = 0; next_ < packed_->records.size() && size < kBatchSize; ++next_) {
      if (std::ranges::binary_search(packed_->tombstones, static_cast<std::int32_t>(next_))) {
        batch_.tombstones.push_back(static_cast<std::int32_t>(batch_.records.size()));
        batch_.records.push_back(packed_->records[next_]);
        owners_.push_back(next_);
        continue;
      }
      if (const auto unpacked = unpack(packed_->records[next_]); !unpacked) {
        TRY_ASSIGN(const Origin origin, messages_->origin(next_));
        batch_.refused.push_back({origin, kPackingRule, unpacked.error().message, packed_->records[next_]});
      }
      size += std::ssize(contents_.back());
    }
    return &batch_;
  }

  Result<Origin> origin(std::size_t record) override {
    return messages_->origin(packed_ != nullptr ? owners_[record] : record);
  }

  [[nodiscard]] std::vector<RangeOutcome> outcomes() const override { return messages_->outcomes(); }

 private:
  [[nodiscard]] bool is_packed(const RawBatch& batch) const {
    const auto is_compressed = [&](std::string_view message) {
      if (format_.registry.is_glue && codec::is_compressed_by_glue(message)) return true;
      return !is_binary(format_) && !message.starts_with('{') &&
             codec::detect_compression(message) != codec::Compression::none;
    };
    return !format_.records.empty() || !format_.encoding.empty() || std::ranges::any_of(batch.records, is_compressed);
  }

  [[nodiscard]] Result<std::string> content_of(std::string_view message) const {
    if (format_.registry.is_glue && codec::is_compressed_by_glue(message))
      return codec::without_glue_compression(message, max_size_ + 1);
    if (is_binary(format_)) return std::string(message);
    const codec::StreamPtr stream =
        codec::to_utf8(codec::decompress_layers(codec::detect_compression(message), codec::stream_of(message),
                                                max_size_ + codec::kLargestBlock),
                       format_.encoding);
    return stream->read_text(max_size_ + 1);
  }

  Result<void> unpack(std::string_view message) {
    std::string& content = contents_.emplace_back();
    TRY_ASSIGN(content, content_of(message));
    const std::size_t size = content.size();
    if (std::cmp_greater(size, max_size_))
      return invalid("it unpacks to more than {}; see `max_record_size`", format_size(max_size_));
    content.append(codec::kRecordPadding, '\0');
    TRY_ASSIGN(const auto records, records_in(std::string_view(content).substr(0, size)));
    batch_.records.append_range(records);
    owners_.resize(batch_.records.size(), next_);
    if (records.empty()) ++batch_.skipped;
    return {};
  }

  [[nodiscard]] Result<std::vector<std::string_view>> records_in(std::string_view rest) const {
    if (format_.records.empty()) return std::vector{rest};
    const auto framer = codec::make_envelope_framer(format_.records);
    for (std::vector<std::string_view> records;;) {
      TRY_ASSIGN(const codec::Frame frame, framer->next(rest));
      if (!frame.finished)
        return framer->is_last_record(rest.substr(frame.begin), codec::Ending::complete).transform([&](bool) {
          return records;
        });
      records.push_back(rest.substr(frame.begin, frame.end - frame.begin));
      rest.remove_prefix(frame.end);
    }
  }

  std::unique_ptr<Reader> messages_;
  const Format& format_;
  Bytes max_size_;
  const RawBatch* packed_ = nullptr;  // Null while batches pass through as they are.
  std::size_t next_ = 0;
  std::deque<std::string> contents_;
  std::vector<std::size_t> owners_;  // The message of each record.
  RawBatch batch_;
};

}  // namespace

std::unique_ptr<Reader> unpack_messages(std::unique_ptr<Reader> messages, const ReadJob& job) {
  const Format& format = job.source.format;
  return is_binary(format) && !format.registry.is_glue ? std::move(messages)
                                                       : std::make_unique<Unpacker>(std::move(messages), job);
}

}  // namespace freshet::connectors
