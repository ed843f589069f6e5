#include "worker/ingest/change_events.h"

#include <algorithm>

#include "base/hindrance.h"
#include "base/text.h"
#include "codec/cdc/position.h"
#include "codec/json/text.h"
#include "connectors/schema_registry.h"
#include "model/messages/column_use.h"
#include "worker/ingest/dms_events.h"
#include "worker/steps/file_runs.h"
#include "worker/steps/row_selection.h"

namespace freshet::worker {
namespace {

using codec::cdc::Datum;
using Operation = codec::cdc::Envelope::Operation;

ChangeKind change_kind_of(connectors::RowEvent::Kind kind) {
  switch (kind) {
    case connectors::RowEvent::Kind::copied: return ChangeKind::snapshot;
    case connectors::RowEvent::Kind::written: return ChangeKind::upsert;
    case connectors::RowEvent::Kind::removed: return ChangeKind::removal;
  }
  std::unreachable();
}

void make_lenient(Field& field) {
  field.required = false;
  field.typing = Typing::hinted;
  for (Field& child : field.children) make_lenient(child);
}

}  // namespace

ChangeEvents::ChangeEvents(const IngestJob& job, std::vector<std::string> key, Provenance provenance)
    : job_(job),
      provenance_(std::move(provenance)),
      reader_(connectors::schemas_in(job.source.format.registry)),
      key_(std::move(key)) {}

Result<codec::Decoded> ChangeEvents::decode(const connectors::RawBatch& raw, codec::RecordDecoder& decoder,
                                            std::vector<Event>& events) {
  if (raw.events) {
    TRY_ASSIGN(codec::Decoded decoded, decode_rows(raw, decoder));
    TRY(take_table_events(raw, decoded, events));
    return decoded;
  }
  if (job_.merging.has_events || !raw.tombstones.empty()) events.resize(raw.records.size());
  for (const std::int32_t record : raw.tombstones)
    events[record] = {job_.merging.has_events ? ChangeKind::tombstone : ChangeKind::removal, /*may_be_skipped=*/true};
  if (job_.source.format.changes == Format::Changes::dms) {
    TRY_ASSIGN(codec::Decoded decoded, decode_rows(raw, decoder));
    TRY(take_dms_events(provenance_, decoded, events));
    return decoded;
  }
  if (!job_.merging.has_events) {
    TRY_ASSIGN(codec::Decoded decoded, decode_rows(raw, decoder));
    if (!raw.tombstones.empty()) TRY(add_tombstones(raw.tombstones, decoder.schema(), decoded));
    return decoded;
  }

  const bool is_from_files = job_.source.format.container == Format::Container::file;
  codec::cdc::RowCollector rows(job_.decoding);
  std::vector<codec::Rejection> rejections;
  for (std::int32_t record = 0; record < std::ssize(raw.records); ++record) {
    // Kafka Connect's file sinks write a tombstone as the text `null`.
    if (is_from_files && raw.records[record] == "null")
      events[record] = {ChangeKind::tombstone, /*may_be_skipped=*/true};
    TRY_ASSIGN(auto key, key_of(record));
    std::optional<codec::cdc::Message> value;
    if (events[record].kind != ChangeKind::tombstone) {
      // A row of Parquet or Avro has no bytes of its own.
      TRY_ASSIGN(const std::string json, raw.form.rows ? decoder.payload("", record, raw.form) : "");
      TRY_ASSIGN(value, reader_.read(raw.form.rows ? json : raw.records[record]));
    }
    if (const auto opened = open(record, std::move(key), std::move(value), events[record], rows); !opened)
      rejections.push_back({record, "cdc", opened.error().message});
  }
  TRY_ASSIGN(codec::Decoded decoded, rows.decode(decoder));
  decoded.rejections.append_range(rejections);
  return decoded;
}

Result<codec::Decoded> ChangeEvents::decode_rows(const connectors::RawBatch& raw, codec::RecordDecoder& decoder) {
  TRY_ASSIGN(auto files, file_runs(raw, job_.source.format, provenance_));
  if (!has_path_columns(job_.source.format)) {
    has_passed_over_folders_ |= !files.empty();
    files.clear();
  }
  TRY_ASSIGN(codec::Decoded decoded, decoder.decode(raw.records, raw.form, files));
  for (const codec::Rescue& rescue : raw.rescued) {
    if (rescue.record >= std::ssize(raw.records)) continue;  // A sample is only the front of a batch.
    if (job_.decoding.rescues) {
      decoded.rescued.push_back(rescue);
    } else {
      decoded.rejections.push_back({rescue.record, codec::kSchemaRule,
                                    text("'{}' cannot hold {}; `on_misfit: rescue` would keep that beside the row",
                                         rescue.path, excerpt(rescue.value))});
    }
  }
  return decoded;
}

Result<void> ChangeEvents::take_table_events(const connectors::RawBatch& raw, codec::Decoded& decoded,
                                             std::vector<Event>& events) {
  const connectors::TableEvents& table = raw.events.value();
  for (const codec::Rescue& rescue : decoded.rescued) {
    if (!std::ranges::contains(table.key, rescue.path)) continue;
    return must_reset(
        "the key column '{}' has the value {}, which its type in the lake cannot hold; correct the row in the database "
        "and run `freshet reset {} --yes`, or leave the table out with `exclude`",
        rescue.path, excerpt(rescue.value), job_.flow);
  }
  key_.clear();
  for (const std::string& column : table.key) key_.push_back(final_name(job_, column));
  if (table.cleared && !job_.following) truncated_at_ = std::max(truncated_at_, table.cleared->position());
  events.reserve(raw.records.size());
  for (const connectors::RowEvent& row : std::span(table.rows).first(raw.records.size())) {
    Event& event = events.emplace_back(change_kind_of(row.kind));
    event.position = row.order.position();
    event.committed_micros = row.order.micros;
    for (const std::string& column : row.unchanged) event.unchanged.push_back(final_name(job_, column));
  }
  return table.key.empty() ? name_rows(raw, events) : Result<void>();
}

Result<void> ChangeEvents::name_rows(const connectors::RawBatch& raw, std::vector<Event>& events) {
  if (job_.following) return invalid("`mode: history` needs a key, and the table has none; give it a primary key");
  key_ = {std::string(kRowColumn)};
  if (names_ != nullptr && raw.events->cleared) TRY(names_->clear());
  auto rescue = raw.rescued.begin();
  for (std::int32_t record = 0; record < std::ssize(events); ++record) {
    const auto first = rescue;
    while (rescue != raw.rescued.end() && rescue->record == record) ++rescue;
    std::string& name = events[record].row_name = digest_of_row(*raw.form.rows, record, {first, rescue});
    if (names_ == nullptr) continue;
    TRY_ASSIGN(name, removes(events[record].kind) ? names_->take(name) : names_->add(name));
  }
  return {};
}

Result<codec::cdc::Message> ChangeEvents::key_of(std::int32_t record) {
  TRY_ASSIGN(const Origin origin, provenance_.origin(record));
  return origin.key ? reader_.read(*origin.key) : codec::cdc::Message{};
}

Result<void> ChangeEvents::open(std::int32_t record, codec::cdc::Message key, std::optional<codec::cdc::Message> value,
                                Event& event, codec::cdc::RowCollector& rows) {
  if (!value) {
    if (key.datum.type != Datum::Type::object) return invalid("it has no key");
    event.may_be_skipped = false;
    TRY(check_key(key.datum));
    event.may_be_skipped = true;
    rows.add(record, std::move(key.datum), key.type);
    return {};
  }
  if (!value->problem.empty()) return invalid("{}", value->problem);
  TRY_ASSIGN(auto envelope, codec::cdc::open_envelope(std::move(value->datum)));
  if (envelope.operation == Operation::truncate)
    truncated_at_ = std::max(truncated_at_, envelope.position, codec::cdc::precedes);
  event.may_be_skipped = envelope.operation == Operation::truncate || envelope.operation == Operation::message;
  if (event.may_be_skipped) return invalid("it has no row");
  if (job_.merging.key.empty() && !key.problem.empty()) return invalid("its key: {}", key.problem);
  TRY(check_key(key.datum));

  for (const std::string& column : envelope.unchanged) {
    if (is_computed_on(job_, column)) {
      return invalid(
          "the database left out '{}' as unchanged, but a step or the history needs it; set REPLICA IDENTITY FULL on "
          "the table",
          column);
    }
    event.unchanged.push_back(final_name(job_, column));
  }
  event.position = std::move(envelope.position);
  event.kind = envelope.operation == Operation::write  ? ChangeKind::upsert
               : envelope.operation == Operation::read ? ChangeKind::snapshot
                                                       : ChangeKind::removal;
  if (envelope.row.is_null()) {
    rows.add(record, std::move(key.datum), key.type);
  } else {
    rows.add(record, std::move(envelope.row), value->type != nullptr ? value->type->member("after") : nullptr);
  }
  return {};
}

Result<void> ChangeEvents::check_key(const Datum& key) {
  if (!job_.merging.key.empty()) return {};
  if (key.type != Datum::Type::object || key.items.empty())
    return invalid("it has no key, as its table has no primary key; set `key` under `to`");
  std::vector<std::string> names;
  names.reserve(key.items.size());
  for (const Datum& field : key.items) names.push_back(final_name(job_, field.name));
  if (key_.empty()) key_ = names;
  if (std::ranges::is_permutation(names, key_, same_name)) return {};
  return must_reset("its key is [{}], but the table's is [{}]; read the source again with `freshet reset`",
                    join(names, ", "), join(key_, ", "));
}

// Gives each of these records, which have no value, a row with what its Kafka key says.
Result<void> ChangeEvents::add_tombstones(const std::vector<std::int32_t>& records, const Schema& schema,
                                          codec::Decoded& decoded) {
  const auto is_tombstone = [&](std::int32_t record) { return std::ranges::binary_search(records, record); };
  std::erase_if(decoded.rejections, [&](const codec::Rejection& rejection) { return is_tombstone(rejection.record); });
  TRY_ASSIGN(decoded.rows,
             rows_where(decoded.rows, [&](std::int32_t row) { return !is_tombstone(decoded.rows.records[row]); }));

  std::vector<std::string> keys;
  for (const std::int32_t record : records) {
    TRY_ASSIGN(keys.emplace_back(), key_as_record(record));
    keys.back().reserve(keys.back().size() + codec::kRecordPadding);
  }
  Decoding lenient{.declared = schema, .max_columns = job_.decoding.max_columns};
  for (Field& field : *lenient.declared) make_lenient(field);
  TRY_ASSIGN(codec::Decoded parsed,
             codec::make_json_decoder(lenient, {})->decode(std::vector<std::string_view>(keys.begin(), keys.end())));
  for (std::int32_t& record : parsed.rows.records) record = records[record];
  for (const codec::Rejection& rejection : parsed.rejections) decoded.rejections.push_back({records[rejection.record]});
  TRY_ASSIGN(decoded.rows, interleave(decoded.rows, parsed.rows));
  return {};
}

// A Kafka key is an object of fields, or else the value of the table's one key column.
Result<std::string> ChangeEvents::key_as_record(std::int32_t record) {
  TRY_ASSIGN(const codec::cdc::Message key, key_of(record));
  if (key.datum.type == Datum::Type::object) return to_json(key.datum);
  if (job_.merging.key.size() != 1) return "{}";
  TRY_ASSIGN(const Origin origin, provenance_.origin(record));
  const std::string written = key.type != nullptr ? to_json(key.datum) : as_utf8(origin.key.value_or(""));
  return text("{{{}:{}}}", codec::json_string(job_.merging.key[0]),
              written.starts_with('"') && codec::is_json(written) ? written : codec::json_string(written));
}

}  // namespace freshet::worker
