// Messages are MessagePack, whose strings can hold any bytes, as bounds and file names do.
#include "model/messages/messages.h"

#include <map>
#include <tuple>
#include "base/overloaded.h"
#include "model/messages/message_forms.h"
#include "model/messages/task.h"

// {"aws": {...}}, by the connection's type. A flow's digest is made from this form.
template <>
struct nlohmann::adl_serializer<freshet::Connection> {
  static void to_json(json& out, const freshet::Connection& value);
  static void from_json(const json& in, freshet::Connection& value);
};

namespace freshet {

using nlohmann::json;

inline void to_json(json& out, const ConnectorPart& part) { out = part.message(); }
inline void from_json(const json& in, ConnectorPart& part) { part = ConnectorPart::from_bytes(in.get<std::string>()); }

MESSAGE_FORM(Place, line, column, file)
MESSAGE_FORM(Error, fault, message, place, code)

MESSAGE_FORM(Transform, function, width)
MESSAGE_FORM(PartitionRule, column, transform)
MESSAGE_FORM(PartitionField, source_id, field_id, name, transform)
MESSAGE_FORM(PartitionSpec, id, fields)

// A file's statistics have an entry for each column. As a map each would be an array of its own, which costs a wide
// table as much as writing its pages does. So they travel as one flat array of ids and values.
template <class T>
json flat_statistics(const std::map<int, T>& by_id) {
  json::array_t flat;
  flat.reserve(2 * by_id.size());
  for (const auto& [id, value] : by_id) {
    flat.emplace_back(id);
    flat.emplace_back(value);
  }
  return flat;
}

template <class T>
void read_flat_statistics(const json& flat, std::map<int, T>& by_id) {
  for (std::size_t at = 0; at < flat.size(); at += 2)
    by_id.emplace_hint(by_id.end(), flat.at(at).get<int>(), flat.at(at + 1).get<T>());
}

inline auto plain_members(auto& file) {
  return std::tie(file.path, file.records, file.size, file.content, file.format, file.spec_id, file.partition,
                  file.split_offsets, file.equality_ids, file.sort_order_id, file.name_mapping);
}

inline auto statistics_members(auto& file) {
  return std::tie(file.column_sizes, file.value_counts, file.null_counts, file.nan_counts, file.lower_bounds,
                  file.upper_bounds);
}

inline void to_json(json& out, const DataFile& file) {
  std::apply([&](const auto&... member) { (out.emplace_back(member), ...); }, plain_members(file));
  std::apply([&](const auto&... member) { (out.push_back(flat_statistics(member)), ...); }, statistics_members(file));
}

inline void from_json(const json& in, DataFile& file) {
  std::size_t next = 0;
  std::apply([&](auto&... member) { (in.at(next++).get_to(member), ...); }, plain_members(file));
  std::apply([&](auto&... member) { (read_flat_statistics(in.at(next++), member), ...); }, statistics_members(file));
}

MESSAGE_FORM(LiveFile, data, deletes)

MESSAGE_FORM(Located, text, place)
MESSAGE_FORM(Condition, sql, complaint)
MESSAGE_FORM(Mask, method, secret, length)
MESSAGE_FORM(Named<Located>, name, value)
MESSAGE_FORM(Targeted<std::string>, path, value)
MESSAGE_FORM(Targeted<Mask>, path, value)
MESSAGE_FORM(Targeted<std::optional<Field>>, path, value)
MESSAGE_FORM(FilterStep, condition)
MESSAGE_FORM(DeriveStep, columns)
MESSAGE_FORM(RenameStep, columns)
MESSAGE_FORM(DropStep, patterns)
MESSAGE_FORM(MaskStep, columns)
MESSAGE_FORM(FlattenStep, columns, separator)
MESSAGE_FORM(ExplodeStep, column, as, position, keep_empty)
MESSAGE_FORM(ParseJsonStep, columns)
MESSAGE_FORM(ParseRegexStep, column, pattern, groups, nulls)
MESSAGE_FORM(SqlStep, query)
MESSAGE_FORM(DeduplicateStep, key, within)
MESSAGE_FORM(Merging, rule, key, order_by, delete_when, mode, remember, has_events, tombstones_delete, cache_folder,
             from_database, keeps_stored)
MESSAGE_FORM(TimestampCheck, column, format, not_in_future, tolerance, within)
MESSAGE_FORM(Validation, check, schema, timestamp, on_invalid, place)
MESSAGE_FORM(Named<Validation>, name, value)

inline void to_json(json& out, const NoConnection& /*value*/) { out = json::object(); }
inline void from_json(const json& /*in*/, NoConnection& /*value*/) {}
MESSAGE_FORM(GcsConnection, endpoint, credentials, anonymous)
MESSAGE_FORM(AzureConnection, account, account_key, endpoint, sas_token)
MESSAGE_FORM(RegistryConnection, url, username, password, token, ca_file, client_id, client_secret, scope, token_url,
             headers, context, is_glue, aws)
MESSAGE_FORM(RestConnection, url, warehouse, token, client_id, client_secret, scope, token_url, sigv4, aws, ca_file,
             vended_credentials, headers, google_credentials)
MESSAGE_FORM(GlueConnection, aws, catalog_id)
MESSAGE_FORM(HiveConnection, host, port)
MESSAGE_FORM(PostgresConnection, url, catalog_name)
MESSAGE_FORM(LakeDefinition, path, connection, catalog, catalog_places_tables, tables, side_files)
MESSAGE_FORM(CsvOptions, delimiter, quote, escape, header, skip, columns, decimal, date_order, nulls, pad_rows,
             trim_rows)
MESSAGE_FORM(Format, container, kind, csv, encoding, records, registry, writer_schema, descriptor, message,
             max_decompressed_size, path_columns, root, changes)
MESSAGE_FORM(ReadSettings, connector, connection, format, options, is_log)
MESSAGE_FORM(Finalize, by, after)
MESSAGE_FORM(Aggregation, query, window, time, finalize, appends, is_lookup, key, cache_folder, replaces_states)
MESSAGE_FORM(LookupView, aggregation, side_folder, state, columns)
MESSAGE_FORM(ViewedJoin, name, lookup, table, columns, wait, is_inner, place, view, kind, as_of, key, copy_id)
MESSAGE_FORM(View, query, memory)
MESSAGE_FORM(Following, takes_back, rematches, keeps_history, records)
MESSAGE_FORM(LedgerFiles, side_folder, cache_folder, runs)
MESSAGE_FORM(OutsideTarget, connector, name, connection, is_on_this_machine, options)
MESSAGE_FORM(Decoding, declared, constraints, extra_fields, hints, max_columns, max_record_size, rescues, committed)
MESSAGE_FORM(Named<std::string>, name, value)
MESSAGE_FORM(MemberRules, family, placeholder, table, tables_by_pattern, max_members, taken_names, taken_tables)
MESSAGE_FORM(IngestJob, flow, source, decoding, transform, joins, validate, on_invalid, payload_limit, merging,
             aggregation, view, following, ledger, route, member_rules, fills_log, erased)

MESSAGE_FORM(QuarantineRange, path)
MESSAGE_FORM(RowLimit, commit, time)
MESSAGE_FORM(TableRange::Piece, file, begin, end)
MESSAGE_FORM(TableRange, table, columns, united, pieces, from, to, flow, has_change_sets, change_column, identity)
MESSAGE_FORM(RangeOutcome, found, defect)
MESSAGE_FORM(TableLayout, location, schema, spec, instant, side_folder, stored_names, key, is_short_lived)
MESSAGE_FORM(KindTally, booleans, numbers, local_times, zoned_times, texts)
MESSAGE_FORM(NewColumns, source, parsed)
MESSAGE_FORM(IngestRequest, job, ranges, schemas, table, quarantine, commit, stream_time, sample, shard, batch_records,
             careful_from, changed_at, replaced_files, new_columns)
MESSAGE_FORM(Cutoff, field_id, time)
MESSAGE_FORM(RowStamp, commit, time)
MESSAGE_FORM(SequencedFile, file, sequence_number)
MESSAGE_FORM(AdoptRequest, table, data, equality_deletes)
MESSAGE_FORM(EraseRequest, erased, table, is_quarantine, files, deleted)
MESSAGE_FORM(TakenCommits, after, spared)
MESSAGE_FORM(RewriteRequest, stage, files, table, file_size, sort_by, sort_order_id, cutoff, former_columns, stamp,
             taken)
MESSAGE_FORM(ShardChanges, log, files, partitions, truncated_at, log_content)
MESSAGE_FORM(RemovedRows, file, positions)
MESSAGE_FORM(MergeRequest, merging, table, stored, shards, state, stream_time, file_size, lists_removed,
             target_may_have_more, change_set, most_files_unfolded, step, share, shares, found)
MESSAGE_FORM(ShardStates, path, newest)
MESSAGE_FORM(AggregateJob, aggregation, side_folder, state)
MESSAGE_FORM(RollUpRequest, job, shards, stream_time, ledger)
MESSAGE_FORM(ProcessRequest, job, merged, table, commit)
MESSAGE_FORM(CompactStatesRequest, job, first, horizon)
MESSAGE_FORM(DeliverRequest, flow_id, target, rows, key, removed, changes)
MESSAGE_FORM(ChangeSetRequest, table, cache_folder, stamp, before, after, to_unite)
MESSAGE_FORM(CopyRequest, join, ledger, ranges, horizon)

MESSAGE_FORM(IngestResult, schemas, output, wrote, counts, files, quarantine_files, outcomes, changes, states, warnings,
             ledger, new_columns, blank_columns, reading_advice)
MESSAGE_FORM(RewriteResult, files, removed_rows, stamped_rows)
MESSAGE_FORM(MergeResult, counts, files, removed, state, removed_keys, warnings, rows, change_set)
MESSAGE_FORM(RollUpResult, state, merged, late_rows, states_read, ledger)
MESSAGE_FORM(ProcessResult, output, wrote, files, changes, key, state, groups, rows)
MESSAGE_FORM(CompactStatesResult, state, states_written)
MESSAGE_FORM(DeliverResult, rows, warnings)
MESSAGE_FORM(ChangeSetResult, set, deleted_rows)
MESSAGE_FORM(CopyResult, runs, outcomes, rows, has_rematches)
MESSAGE_FORM(AdoptResult, files, rows)
MESSAGE_FORM(EraseResult, files, replaced, removed_rows, deleted)
MESSAGE_FORM(TaskResult, answer, worker, cpu_time, peak_memory, requests)

inline void to_json(json& out, const Result<TaskResult>& result) {
  out = result ? json{{"result", *result}} : json{{"error", result.error()}};
}

inline void from_json(const json& in, Result<TaskResult>& result) {
  if (in.contains("result")) {
    result = in.at("result").get<TaskResult>();
  } else {
    result = std::unexpected(in.at("error").get<Error>());
  }
}

MESSAGE_TYPE(LakeDefinition)
MESSAGE_TYPE(TableRange)
MESSAGE_TYPE(TaskRequest)
MESSAGE_TYPE(Result<TaskResult>)

namespace {

// Returns false if no built-in connection has that type, which is then a connector's own.
template <class... BuiltIn>
bool read_built_in(const std::string& type, const json& settings,
                   std::variant<NoConnection, ConnectorConnection, BuiltIn...>& value) {
  const auto read_as = [&]<class T>() { return type == T::kTag && (value = settings.get<T>(), true); };
  return read_as.template operator()<NoConnection>() || (read_as.template operator()<BuiltIn>() || ...);
}

}  // namespace
}  // namespace freshet

void nlohmann::adl_serializer<freshet::Connection>::to_json(json& out, const freshet::Connection& value) {
  out[freshet::type_of(value)] = std::visit(
      freshet::Overloaded{[](const freshet::ConnectorConnection& own) { return json::from_msgpack(own.settings); },
                          [](const auto& built_in) { return json(built_in); }},
      value);
}

void nlohmann::adl_serializer<freshet::Connection>::from_json(const json& in, freshet::Connection& value) {
  const auto only = in.begin();
  if (freshet::read_built_in(only.key(), only.value(), value)) return;
  freshet::ConnectorConnection own{only.key()};
  json::to_msgpack(only.value(), own.settings);
  value = std::move(own);
}
