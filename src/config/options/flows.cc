#include <algorithm>
#include "base/text.h"
#include "codec/bytes/checksum.h"
#include "config/options/families.h"
#include "config/options/options.h"
#include "model/definition/graph.h"
#include "model/messages/messages.h"

namespace freshet::config {
namespace {

constexpr int kMostShards = 4096;
constexpr int kMostColumns = 10'000;

Reader<std::optional<int>> shards_reader() {
  return then<std::optional<int>>(words("`auto` or a number"),
                                  [](const std::string& written) -> Result<std::optional<int>> {
                                    const auto count = parse_number<int>(written);
                                    if (written == "auto" || (count && *count >= 1 && *count <= kMostShards))
                                      return count;
                                    return invalid("`shards` is `auto` or a number from 1 to {}", kMostShards);
                                  });
}

// All keys and values as one text, to make a digest of.
std::string spell(const Node& node) {
  std::string spelled = text("{:?}:{:?}(", node.key.text, node.text);
  for (const Node& item : node.items) spelled += spell(item);
  return spelled + ")";
}

struct Quarantine {
  std::optional<Bytes> payload_limit;
  std::optional<Duration> retention;
};

Reader<std::optional<Bytes>> payload_reader() {
  using T = std::optional<Bytes>;
  return then<T>(words("`all`, `none` or a size"), [](const std::string& written) -> Result<T> {
    if (written == "all" || written == "true") return std::nullopt;
    if (written == "none" || written == "false") return 0;
    if (const auto limit = parse_size(written)) return *limit;
    return invalid("`payload` is `all`, `none` or a size such as 4KiB");
  });
}

Reader<Quarantine> quarantine_reader() {
  using T = Quarantine;
  return object<T>("Quarantine", {
                                     key<T>("payload", payload_reader(), &T::payload_limit,
                                            "How much of a record is kept. Payloads are not masked. A record that is "
                                            "not kept whole cannot be retried.")
                                         .otherwise("all"),
                                     key<T>("retention", positive_duration(), &T::retention,
                                            "How long a record is kept. Default: until a retry takes it."),
                                 });
}

Reader<Duration> interval_reader() {
  return then<Duration>(duration(), [](Duration every) -> Result<Duration> {
    if (every < Duration(10)) return invalid("`every` must be at least 10ms");
    return every;
  });
}

Reader<double> threshold_reader() {
  return then<double>(words("number"), [](const std::string& written) -> Result<double> {
    const double times = parse_number<double>(written).value_or(0);
    if (times >= 1 && times <= 1e6) return times;
    return invalid("`delay_threshold` is a number of times `every`, from 1 up, such as 3");
  });
}

Reader<Alert> alert_reader() {
  using T = Alert;
  auto share = then<double>(words("percentage"), [](const std::string& written) -> Result<double> {
    const double percent =
        parse_number<double>(trim(std::string_view(written).substr(0, written.size() - 1))).value_or(-1);
    if (written.ends_with('%') && percent >= 0 && percent <= 100) return percent / 100;
    return invalid("write a percentage, such as 1% or 0.5%");
  });
  return object<T>(
      "Alert",
      {
          key<T>("delay", positive_duration(), &T::delay, "The oldest pending record is older than this."),
          key<T>("silent_for", positive_duration(), &T::silent_for, "The source has had no record for this long."),
          key<T>("quarantined", std::move(share), &T::quarantined,
                 "More than this share of recent records is quarantined."),
          key<T>("retained_wal", size(1), &T::retained_wal, "PostgreSQL keeps more than this for the family's slot."),
      });
}

// See Flow::definition.
std::string definition_of(const Node& node, const Flow& flow, const Context& context) {
  std::string all = digest_of(node);
  for (const std::string& name : connections_of(flow, context.connections))
    all += to_message(LakeDefinition{.connection = context.connections.at(name)});
  return text("{:016x}", std::hash<std::string>()(all));
}

void set_schema(Flow& flow, codec::DeclaredSchema declared) {
  flow.decoding.declared = std::move(declared.columns);
  flow.decoding.constraints = std::move(declared.constraints);
  if (declared.forbids_extra_fields) flow.decoding.extra_fields = ExtraFields::invalid;
}

void set_hints(Flow& flow, const Schema& columns) {
  for (const Field& column : columns) flow.decoding.hints[column.name] = column;
}

void set_target(Flow& flow, Target target) {
  flow.table = std::move(target.table);
  flow.partition_by = std::move(target.partition_by);
  flow.sort_by = std::move(target.sort_by);
  flow.merging = std::move(target.merging);
  flow.retention = std::move(target.retention);
  flow.mirrors = std::move(target.mirrors);
  flow.publish_to = std::move(target.publish_to);
  flow.target = std::move(target.outside);
}

Result<void> settle_misfits(const Node& node, Flow& flow) {
  const Node* given = node.find("on_misfit");
  if (given == nullptr) flow.decoding.rescues = flow.source.abilities.is_database;
  const bool makes_rows_anew = flow.aggregation || std::ranges::contains(flow.joins, JoinKind::flow, &Join::kind);
  if (given == nullptr || !flow.decoding.rescues || !makes_rows_anew) return {};
  return invalid_at(
      given->place,
      "`rescue` keeps a value beside its record's row, so it does not go with an `aggregate` or a join to "
      "a `flow`; rescue in one flow, and do those in another that reads it");
}

Result<void> settle(const Node& node, const Context& context, Target target, Flow& flow) {
  set_target(flow, std::move(target));
  TRY(settle_merging(node, context, flow));
  TRY(settle_pipeline(node, flow));
  TRY(settle_changes(node, flow));
  TRY(settle_misfits(node, flow));
  std::optional<Schema>& declared = flow.decoding.declared;
  const bool is_from_dms = flow.source.format.changes == Format::Changes::dms;
  if (declared && is_from_dms && find_field(*declared, kDmsOperationField) == nullptr)
    declared->push_back({.name = kDmsOperationField, .typing = Typing::declared});
  // A flow that reads other flows needs no low limit on columns, because each input has its own.
  if (flow.source.format.container == Format::Container::table && node.find("max_columns") == nullptr)
    flow.decoding.max_columns = kMostColumns;
  return {};
}

void set_quarantine(Flow& flow, const Quarantine& quarantine) {
  flow.payload_limit = quarantine.payload_limit;
  flow.quarantine_retention = quarantine.retention;
}

template <auto Member>
constexpr auto kInDecoding = [](Flow& flow, auto value) { flow.decoding.*Member = value; };

// See Flow::steps. Tables store this digest, so it must be the same in every build.
std::string steps_of(const Node& node) {
  std::string all;
  for (const char* option :
       {"columns", "schema", "extra_fields", "transform", "join", "validate", "on_invalid", "view"}) {
    if (const Node* given = node.find(option)) all += spell(*given);
  }
  for (const char* option : {"partition_by", "order_by", "delete_when"}) {
    if (const Node* given = node.find("to")->find(option)) all += spell(*given);
  }
  return text("{:08x}", codec::checksum(codec::digest(all)));
}

}  // namespace

std::string digest_of(const Node& node) { return text("{:016x}", std::hash<std::string>()(spell(node))); }

Reader<Flow> flow_reader(const Context& context) {
  using T = Flow;
  // `to` is settled once the flow's name is known, so it is read twice.
  const auto to = target_reader(context);
  std::vector<Key<T>> keys{
      key<T>("from", source_reader(context), &T::source,
             "Where records come from. Once the table exists, another source needs `freshet switch`.")
          .required(),
      key<T>(
          "to", to, [](T&, const Target&) {}, "A table, a lookup or an outside system. Each table has one flow.")
          .required(),
      key<T>("every", interval_reader(), &T::every, "The least time from one trigger to the next.").otherwise("1m"),
      key<T>("max_commit_size", size(1), &T::max_commit_size,
             "Of source data. A larger sync makes several commits. For Kafka it goes by the average record.")
          .otherwise("1GiB"),
      key<T>("shards", shards_reader(), &T::shards,
             "How many tasks share a commit. `auto` follows its size, up to the units.")
          .otherwise("auto"),
      key<T>("cluster", words("name"), &T::cluster, "The workers that run it.").otherwise("default"),
      key<T>("delay_threshold", threshold_reader(), &T::delay_threshold,
             "The flow is `delayed` once a sync outlasts this many times `every`. Default: off."),
      key<T>("alert", alert_reader(), &T::alert, "What `notify` is told of besides changes of status."),
      key<T>("columns", columns_reader(Typing::hinted), set_hints,
             "Types for some fields of an inferred schema, by dotted path."),
      key<T>("schema", declared_schema_reader(context), set_schema,
             "Declares the source's schema: inline, or an Avro or JSON Schema file."),
      key<T>("extra_fields", choice<ExtraFields>({"ignore", "invalid", "add"}), kInDecoding<&Decoding::extra_fields>,
             "What a field outside a declared schema causes. Default: `ignore`, with a warning; `invalid` for a "
             "JSON Schema with `additionalProperties: false`."),
      key<T>("max_columns", integer(1, kMostColumns), kInDecoding<&Decoding::max_columns>,
             "The flow stops rather than infer more columns, nested ones included.")
          .otherwise("1000"),
      key<T>("max_record_size", size(kKiB, 512 * kMiB), kInDecoding<&Decoding::max_record_size>,
             "A larger record is invalid.")
          .otherwise("16MiB"),
      key<T>("widen_limit", size(0), &T::widen_limit,
             "The largest table that is rewritten to give a column a wider type.")
          .otherwise("10GiB"),
      key<T>("transform", list_of(step_reader()), &T::transform, "Steps, in order. A change applies to new records."),
      key<T>("validate", map_of<Named>(validation_reader()), &T::validate,
             "Checks of the transformed rows, each counted by its name."),
      key<T>("on_invalid", choice<OnInvalid>({"quarantine", "fail"}), &T::on_invalid,
             "What an invalid record causes. Default: `quarantine`, but `fail` for a file that breaks a declared "
             "`schema`, for `cdc` and for a database."),
      key<T>(
          "on_misfit", one_of({"invalid", "rescue"}),
          [](T& flow, std::size_t choice) { flow.decoding.rescues = choice == 1; },
          "What a value that does not fit its column causes. With `rescue` it is null there, and its text is kept in "
          "the map `_rescued`. Default: `invalid`, but `rescue` for a database."),
      key<T>("quarantine", quarantine_reader(), set_quarantine, "What the quarantine keeps."),
      key<T>("maintenance", maintenance_reader(), &T::maintenance,
             "The services that keep the table and its quarantine healthy.")
          .otherwise("{}"),
  };
  keys.append_range(pipeline_keys());
  keys.append_range(family_keys());
  auto reader = object<T>("Flow", std::move(keys));
  reader.read = [read = std::move(reader.read), read_to = to.read, kinds = target_kinds(context),
                 &context](const Node& node) -> Result<Flow> {
    const std::string& name = node.key.text;
    if (name.empty() ||
        fold_case(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-.") != std::string::npos) {
      return invalid_at(node.key.place, "a flow's name has only letters, digits, '_', '-' and '.'");
    }
    TRY_ASSIGN(Flow flow, within(text("flow '{}'", name), read(node)));
    flow.name = name;
    const auto settle_target = [&](Target target) -> Result<void> {
      TRY(settle_outside(kinds, *node.find("to"), name, target));
      return settle(node, context, std::move(target), flow);
    };
    TRY(within(text("flow '{}'", name), read_to(*node.find("to")).and_then(settle_target)));
    if (const Node* hints = node.find("columns"); hints != nullptr && flow.decoding.declared) {
      return invalid_at(hints->key.place, "flow '{}': `columns` is for an inferred schema; move these into `schema`",
                        name);
    }
    flow.definition = definition_of(node, flow, context);
    if (!context.is_ad_hoc) flow.steps = steps_of(node);
    return flow;
  };
  return reader;
}

}  // namespace freshet::config
