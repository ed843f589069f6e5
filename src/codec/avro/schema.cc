#include "codec/avro/schema.h"

#include <nlohmann/json.hpp>

#include <climits>
#include <cmath>
#include <map>

#include "base/calendar.h"
#include "base/decimal.h"

namespace freshet::codec::avro {
namespace {

using nlohmann::json;

// Reads a size, precision, scale or id. Gives -1 if the number is negative, has a fraction or is too large.
int count_of(const json& number) {
  const auto value = number.get<double>();
  return value >= 0 && value <= INT_MAX && value == std::trunc(value) ? static_cast<int>(value) : -1;
}

class Parser {
 public:
  Result<Node> parse(const json& schema, const std::string& space, int depth) {
    if (depth > 2 * kMaxNesting) return invalid("the schema is nested more than {} levels deep", kMaxNesting);
    if (++nodes_ > kMostNodes) return too_large();
    if (schema.is_string()) return by_name(schema.get<std::string>(), space);
    if (schema.is_array()) {
      Node node{.type = Type::choice};
      for (const json& branch : schema) {
        TRY_ASSIGN(node.children.emplace_back(), parse(branch, space, depth + 1));
      }
      return node;
    }
    const json& type = schema.at("type");
    Node node;
    if (type == "record" || type == "error" || type == "enum" || type == "fixed") return define(schema, space, depth);
    if (type == "array" || type == "map") {
      node.type = type == "array" ? Type::array : Type::map;
      TRY_ASSIGN(node.children.emplace_back(),
                 parse(schema.at(type == "array" ? "items" : "values"), space, depth + 1));
    } else {
      TRY_ASSIGN(node, parse(type, space, depth + 1));
    }
    annotate(node, schema);
    return node;
  }

 private:
  // Named types are copied where they are used, which a small schema could make explode.
  static constexpr int kMostNodes = 200'000;

  struct Definition {
    Node node;
    int nodes = 0;
  };

  static std::unexpected<Error> too_large() { return invalid("the schema has more than {} fields", kMostNodes); }

  static std::string full_name(const std::string& name, const std::string& space) {
    return name.contains('.') ? name : child_path(space, name);
  }

  static void annotate(Node& node, const json& schema) {
    node.logical_type = schema.value("logicalType", node.logical_type);
    node.connect_name = schema.value("connect.name", node.connect_name);
    node.precision = count_of(schema.value("precision", json(node.precision)));
    node.scale = count_of(schema.value("scale", json(node.scale)));
  }

  Result<Node> by_name(const std::string& name, const std::string& space) {
    static const std::map<std::string, Type> kPrimitives{
        {"null", Type::null},     {"boolean", Type::boolean}, {"int", Type::int32},   {"long", Type::int64},
        {"float", Type::float32}, {"double", Type::float64},  {"bytes", Type::bytes}, {"string", Type::string}};
    if (const auto primitive = kPrimitives.find(name); primitive != kPrimitives.end()) {
      return Node{.type = primitive->second};
    }
    auto known = defined_.find(full_name(name, space));
    if (known == defined_.end()) known = defined_.find(name);
    if (known == defined_.end()) return invalid("the type '{}' is not defined, or contains itself", name);
    nodes_ += known->second.nodes;
    if (nodes_ > kMostNodes) return too_large();
    return known->second.node;
  }

  Result<Node> define(const json& schema, const std::string& outer_space, int depth) {
    const bool has_space = schema.contains("namespace") && schema.at("namespace").is_string();
    const std::string name = full_name(schema.at("name").get<std::string>(),
                                       has_space ? schema.at("namespace").get<std::string>() : outer_space);
    const std::string space = name.contains('.') ? name.substr(0, name.rfind('.')) : "";
    const int nodes_before = nodes_;
    Node node{.type = Type::record};
    if (schema.at("type") == "enum") {
      node = {.type = Type::enumeration, .symbols = schema.at("symbols").get<std::vector<std::string>>()};
    } else if (schema.at("type") == "fixed") {
      node = {.type = Type::fixed, .size = count_of(schema.at("size"))};
      if (node.size < 0) return invalid("the type '{}' cannot have the size {}", name, schema.at("size").dump());
    } else {
      for (const json& field : schema.at("fields")) {
        TRY_ASSIGN(Node child, parse(field.at("type"), space, depth + 1));
        child.name = field.at("name").get<std::string>();
        child.field_id = count_of(field.value("field-id", json(-1)));
        node.children.push_back(std::move(child));
      }
    }
    annotate(node, schema);
    defined_[name] = {node, nodes_ - nodes_before};
    return node;
  }

  std::map<std::string, Definition> defined_;
  int nodes_ = 0;
};

Field scalar_column(const Node& node) {
  const std::string& logical = node.logical_type;
  if (node.type == Type::int32 && logical == "date") return {.kind = Kind::date, .tick_micros = kMicrosPerDay};
  if (node.type == Type::int64 && (logical.ends_with("timestamp-millis") || logical.ends_with("timestamp-micros"))) {
    return {.kind = logical.starts_with("local") ? Kind::timestamp : Kind::timestamptz,
            .tick_micros = logical.ends_with("millis") ? 1000 : 1};
  }
  // Spark has no type for a time of day or a UUID.
  if (logical == "time-millis" || logical == "time-micros" || (logical == "uuid" && node.size == 16)) {
    if (node.type == Type::int32 || node.type == Type::int64 || node.type == Type::fixed) return {.kind = Kind::string};
  }
  switch (node.type) {
    case Type::boolean: return {.kind = Kind::boolean};
    case Type::int32: return {.kind = Kind::int32};
    case Type::int64: return {.kind = Kind::int64};
    case Type::float32: return {.kind = Kind::float32};
    case Type::float64: return {.kind = Kind::float64};
    case Type::bytes:
    case Type::fixed:
      if (logical == "decimal" && node.precision > 0 && node.precision <= kMaxDecimalDigits && node.scale >= 0 &&
          node.scale <= node.precision) {
        return {.kind = Kind::decimal, .precision = node.precision, .scale = node.scale};
      }
      return {.kind = Kind::binary};
    case Type::null:
    case Type::string:
    case Type::record:
    case Type::enumeration:
    case Type::array:
    case Type::map:
    case Type::choice: return {.kind = Kind::string};
  }
  std::unreachable();
}

Field column_of(const Node& node, std::string name, const ValuePath& path, DeclaredSchema& declared) {
  Field field;
  bool nullable = node.type == Type::null;
  if (node.type == Type::choice) {
    std::vector<const Node*> branches;
    for (const Node& branch : node.children) {
      if (branch.type != Type::null) branches.push_back(&branch);
    }
    field = branches.size() == 1 ? column_of(*branches[0], "", path, declared) : Field{.kind = Kind::json};
    nullable = branches.size() < node.children.size();
  } else if (node.type == Type::record) {
    field.kind = node.children.empty() ? Kind::json : Kind::structure;
    for (const Node& child : node.children)
      field.children.push_back(column_of(child, child.name, path.member(child.name), declared));
  } else if (node.type == Type::array) {
    field = {.kind = Kind::list, .children = {column_of(node.children[0], "element", path.item(Kind::list), declared)}};
  } else if (node.type == Type::map) {
    field = {.kind = Kind::map,
             .children = {{.name = "key", .required = true},
                          column_of(node.children[0], "value", path.item(Kind::map), declared)}};
  } else {
    field = scalar_column(node);
    if (node.type == Type::enumeration) declared.constraints.push_back(path.one_of(node.symbols));
  }
  field.name = std::move(name);
  field.required = !nullable;
  return field;
}

}  // namespace

Result<Node> parse_schema(std::string_view written, const std::vector<std::string>& references) try {
  Parser parser;
  for (const std::string& reference : references) TRY(parser.parse(json::parse(reference), "", 0));
  return parser.parse(json::parse(written), "", 0);
} catch (const json::exception& error) {
  return invalid("it is not an Avro schema: {}", error.what());
}

Result<DeclaredSchema> declare(const Node& record) {
  if (record.type != Type::record || record.children.empty())
    return invalid("the Avro schema must be a record with fields");
  DeclaredSchema declared;
  declared.columns = column_of(record, "", {}, declared).children;
  return declared;
}

}  // namespace freshet::codec::avro
