#include "connectors/kafka/connector.h"

#include "base/damage.h"
#include "base/text.h"
#include "connectors/connection.h"
#include "connectors/kafka/client.h"
#include "connectors/kafka/handover.h"
#include "connectors/kafka/peek.h"
#include "connectors/kafka/planner.h"
#include "connectors/kafka/reader.h"
#include "connectors/kafka/target.h"
#include "connectors/kafka/topic_set.h"
#include "connectors/kafka/types.h"
#include "connectors/options.h"
#include "connectors/position.h"

namespace freshet::connectors {
namespace {

Result<std::map<int, std::int64_t>> parse_offsets(const std::vector<Named<std::string>>& written) {
  std::map<int, std::int64_t> offsets;
  for (const auto& [name, value] : written) {
    const int partition = parse_number<int>(name).value_or(-1);
    const std::int64_t offset = parse_number<std::int64_t>(value).value_or(-1);
    if (partition < 0 || offset < 0)
      return invalid("write each partition's number with its first offset, as in {{0: 120, 1: 87}}");
    offsets[partition] = offset;
  }
  return offsets;
}

config::Reader<StreamStart> kafka_start_reader() {
  using namespace config;
  using T = StreamStart;
  const auto settle = [](T start) -> Result<T> {
    if (start.group.empty() == start.offsets.empty()) return invalid("write either `group` or `offsets`");
    start.at = start.group.empty() ? T::At::offsets : T::At::group;
    return start;
  };
  std::vector<Key<T>> keys{
      key<T>("group", words(), &T::group, "A consumer group whose committed offsets the flow takes over."),
      key<T>("offsets", then<std::map<int, std::int64_t>>(map_of<Named>(words("offset")), parse_offsets), &T::offsets,
             "The first offset to read in each partition. A partition that is left out is read from its beginning."),
  };
  return short_or_long(start_reader(), then<T>(object<T>("Start at offsets", std::move(keys)), settle));
}

Result<SourceDefinition> define_topic(const config::Context& context, SourceWith<KafkaOptions> source) {
  TRY_ASSIGN(source.connection, named_or_only(context, source.connection, KafkaConnection::kTag));
  const Format::Kind kind = source.format.kind;
  if (source.debezium && kind != Format::Kind::automatic && kind != Format::Kind::json &&
      (kind != Format::Kind::avro || !source.format.registry.is_set()))
    return invalid("change events are read as JSON, or as Avro with a `registry`");
  if (std::holds_alternative<NoConnection>(source.connection) ||
      settings_of<KafkaConnection>(source.connection).servers.empty())
    return invalid("say which broker with `connection: NAME`, one of `connections:`");
  if (source.patterns.empty()) return invalid("name at least one topic");
  if (source.patterns.size() == 1 && !is_topic_glob(source.patterns.front()) && source.excluded.empty())
    source.topic = source.patterns.front();
  if (source.topic.empty() && !source.start.offsets.empty()) return invalid("`offsets` are for a flow of one topic");
  return define_source(source, join(source.patterns, ", "),
                       {.counts_records = true,
                        .is_costly_to_measure = true,
                        .carries_changes = source.debezium,
                        .has_own_service = true});
}

std::string group_of(const KafkaOptions& options, const std::string& flow) {
  return options.group.empty() ? "freshet-" + flow : options.group;
}

// A fetch at the end of a partition brings nothing, but needs the right to read.
Result<void> try_topic_rights(const KafkaClient& client, const std::string& group, std::vector<std::string>& warnings) {
  const auto topic = client.describe({});
  if (!topic && is_missing(topic.error())) return {};
  TRY_ASSIGN(const KafkaClient::Ends ends, client.ends(1));
  TRY(first_records(client, {{0, ends.offsets[0], ends.offsets[0]}}));
  if (const auto tried = client.try_group(group); !tried)
    warnings.push_back(text("offsets cannot be mirrored to the group '{}': {}", group, tried.error().message));
  return {};
}

class KafkaSourceConnector final : public SourceConnector {
 public:
  [[nodiscard]] std::string_view name() const override { return KafkaPosition::kConnector; }
  [[nodiscard]] std::string_view placeholder() const override { return "TOPIC"; }

  [[nodiscard]] config::Reader<SourceDefinition> options(const config::Context& context) const override {
    using namespace config;
    using T = SourceWith<KafkaOptions>;
    std::vector<Key<T>> keys{
        key<T>("kafka", list_of(words("topic")), &T::patterns,
               "A topic, a glob such as `app.*`, or a list of those. Only committed records are read.")
            .required(),
        key<T>("exclude", list_of(words("topic")), &T::excluded, "Topics or globs to leave out."),
        connection_key<T>(context, KafkaConnection::kTag,
                          "The broker's connection. It can be left out when there is only one."),
        start_key<T>(kafka_start_reader()),
        key<T>("group", words(), &T::group,
               "The consumer group that committed offsets are mirrored to, for lag tools. Default: `freshet-` and "
               "the flow's name."),
        key<T>(
            "cdc", one_of({"debezium"}), [](T& source, std::size_t) { source.debezium = true; },
            "The messages are change events, which give the key, the order and the deletes."),
        on_data_loss_key<T>(),
    };
    return source_object<KafkaOptions>(context, "Kafka source", Format::Container::message, std::move(keys),
                                       [&context](T source) { return define_topic(context, std::move(source)); });
  }

  [[nodiscard]] Result<std::optional<std::string>> parse_ad_hoc(const std::string& argument,
                                                                config::Context& context) const override {
    constexpr std::string_view kScheme = "kafka://";
    if (!argument.starts_with(kScheme)) return std::nullopt;
    const std::size_t slash = argument.find('/', kScheme.size());
    if (slash == std::string::npos || slash == kScheme.size())
      return invalid("write a topic as kafka://host:port/topic");
    context.connections = {
        {"broker", to_connection(KafkaConnection{argument.substr(kScheme.size(), slash - kScheme.size())})}};
    return argument.substr(slash + 1);
  }

  [[nodiscard]] std::unique_ptr<Source> make_source(const SourceSetup& setup) const override {
    auto own = setup.definition.options.as<KafkaOptions>();
    own.group = setup.use == SourceUse::sync ? group_of(own, setup.flow) : "";
    own.may_be_absent = setup.is_member;
    const auto connection = settings_of<KafkaConnection>(setup.definition.connection);
    if (setup.lists_members) return make_listing_source(topic_lister(std::move(own), connection));
    if (own.topic.empty()) return make_topic_set_source(std::move(own), connection);
    return make_kafka_source(std::move(own), connection);
  }

  [[nodiscard]] Result<void> try_rights(const SourceSetup& setup, std::vector<std::string>& warnings) const override {
    const auto own = setup.definition.options.as<KafkaOptions>();
    const auto connection = settings_of<KafkaConnection>(setup.definition.connection);
    std::vector<Error> unlisted;
    TRY_ASSIGN(const auto topics, own.topic.empty() ? topic_lister(own, connection)(unlisted) : std::vector{own.topic});
    for (const Error& notice : unlisted)
      warnings.push_back(notice.message + "; one without the right Describe is not listed");
    TRY_ASSIGN(const KafkaClient client, SharedConsumer::of(connection)->client_for(""));
    for (const std::string& topic : topics)
      TRY(try_topic_rights(client.for_topic(topic), group_of(own, setup.flow), warnings));
    return {};
  }

  [[nodiscard]] std::string subject_name(const ReadSettings& source) const override {
    return source.options.as<KafkaOptions>().topic;
  }

  [[nodiscard]] std::string_view member_placeholder() const override { return "{topic}"; }

  [[nodiscard]] bool has_member(const SourceDefinition& whole, const std::string& value) const override {
    return is_among_topics(whole.options.as<KafkaOptions>(), value);
  }

  [[nodiscard]] Result<void> narrow_to_member(config::Node& from, const KnownMember& member) const override {
    from.erase("kafka");
    from.erase("exclude");
    if (member.is_late) from.erase("start");
    from.items.push_back(config::Node::scalar("kafka", member.value));
    return {};
  }

  [[nodiscard]] Result<std::unique_ptr<Reader>> open_reader(const ReadJob& job) const override {
    return open_kafka_reader(job);
  }

  [[nodiscard]] Result<PositionSummary> summarize(const Position& position) const override {
    TRY_ASSIGN(const auto own, read_position<KafkaPosition>(position));
    if (own.value().topic.empty()) return PositionSummary{"several topics"};
    return PositionSummary{text("the topic '{}'", own.value().topic), static_cast<int>(own.value().offsets.size())};
  }

  [[nodiscard]] bool can_continue(const SourceDefinition& definition, const Position& position) const override {
    const std::string topic = definition.options.as<KafkaOptions>().topic;
    const auto own = read_position<KafkaPosition>(position).value_or(std::nullopt);
    return !own || topic.empty() || own->topic == topic;
  }

  Result<std::string> start_after(SourceDefinition& definition, const FormerWriter& writer) const override {
    auto own = definition.options.as<KafkaOptions>();
    if (own.topic.empty() || (own.start.at != StreamStart::At::earliest && own.start.at != StreamStart::At::group))
      return "";
    const auto consumer = SharedConsumer::of(settings_of<KafkaConnection>(definition.connection));
    TRY_ASSIGN(const KafkaClient client, consumer->client_for(own.topic));
    TRY_ASSIGN(const auto start, start_after_writer(client, writer));
    if (!start) return "";
    own.start = *start;
    definition.options = ConnectorPart::of(std::move(own));
    std::vector<std::string> offsets;
    for (const auto& [partition, offset] : start->offsets) offsets.push_back(text("{}: {}", partition, offset));
    return text("the offsets {{{}}}", join(offsets, ", "));
  }

  void rewind(SourceDefinition& definition, Rewind how_far) const override {
    rewind_start<KafkaOptions>(definition, how_far);
  }
};

// The target has no options besides the topic, which is its name.
class KafkaTargetConnector final : public TargetConnector {
 public:
  [[nodiscard]] std::string_view name() const override { return "kafka"; }

  [[nodiscard]] config::Reader<OutsideTarget> options(const config::Context& context) const override {
    using namespace config;
    using T = OutsideTarget;
    std::vector<Key<T>> keys{
        key<T>("kafka", words("topic"), &T::name, "Delivers to this topic, as JSON."),
        connection_key<T>(context, KafkaConnection::kTag),
    };
    return then<T>(object<T>("Kafka target", std::move(keys)), [&context](T target) -> Result<T> {
      TRY_ASSIGN(target.connection, required_connection(context, target.connection, KafkaConnection::kTag));
      return target;
    });
  }

  Result<void> deliver(const OutsideTarget& target, const Changes& changes,
                       std::set<std::string>& /*warnings*/) const override {
    return deliver_to_kafka({target.name, settings_of<KafkaConnection>(target.connection)}, changes);
  }

  [[nodiscard]] Result<void> try_rights(const OutsideTarget& target, bool /*is_keyed*/) const override {
    return try_kafka_target_rights({target.name, settings_of<KafkaConnection>(target.connection)});
  }
};

class KafkaConnectionType final : public ConnectionType {
 public:
  [[nodiscard]] std::string_view name() const override { return KafkaConnection::kTag; }

  [[nodiscard]] config::Reader<Connection> options() const override {
    using namespace config;
    using T = KafkaConnection;
    const auto set_servers = [](T& connection, const std::vector<std::string>& servers) {
      connection.servers = join(servers, ",");
    };
    const auto set_properties = [](T& connection, const std::vector<Named<std::string>>& properties) {
      for (const auto& [property, value] : properties) connection.properties[property] = value;
    };
    std::vector<Key<T>> keys{
        key<T>("servers", list_of(words("host:port")), set_servers, "The brokers to ask first.").required(),
        key<T>("properties", map_of<Named>(words()), set_properties,
               "librdkafka's properties, for TLS and SASL. Write secrets as `${NAME}`."),
        key<T>(
            "auth", one_of({"aws_iam"}), [](T& connection, std::size_t) { connection.uses_iam = true; },
            "Signs in to Amazon MSK with IAM, over TLS."),
        key<T>(
            "connection", words("name"), [](T&, const std::string&) {},
            "For `aws_iam`: an AWS connection. Default: the standard chain."),
    };
    return then<Connection>(connection_object<T>("Kafka", std::move(keys)), to_connection<T>);
  }

  [[nodiscard]] Result<Connection> with_aws(const Connection& own, const AwsConnection& aws) const override {
    auto settings = settings_of<KafkaConnection>(own);
    if (!settings.uses_iam) return invalid("`connection` is for `auth: aws_iam`");
    settings.aws = aws;
    return to_connection(settings);
  }

  [[nodiscard]] Result<void> check(const Connection& connection, bool reach) const override {
    const auto settings = settings_of<KafkaConnection>(connection);
    // Without servers, librdkafka checks the properties and connects to nothing.
    if (!reach)
      return KafkaConsumer::open({.properties = settings.properties}, KafkaConsumer::Use::peeking)
          .transform([](const auto& /*consumer*/) {});
    const auto shared = SharedConsumer::of(settings);
    TRY_ASSIGN(const KafkaClient client, shared->client_for(""));
    auto answer = client.ping();
    if (!answer) shared->renew(client);
    return answer;
  }

  [[nodiscard]] std::string address(const Connection& connection) const override {
    return settings_of<KafkaConnection>(connection).servers;
  }
};

}  // namespace

const SourceConnector& kafka_source_connector() {
  static const KafkaSourceConnector kConnector;
  return kConnector;
}

const TargetConnector& kafka_target_connector() {
  static const KafkaTargetConnector kConnector;
  return kConnector;
}

const ConnectionType& kafka_connection_type() {
  static const KafkaConnectionType kType;
  return kType;
}

}  // namespace freshet::connectors
