#include "config/reading/node.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <set>
#include <span>
#include <utility>

#include "base/text.h"

namespace freshet::config {
namespace {

constexpr int kMostNodes = 1'000'000;  // Aliases can make a short file very long.
constexpr int kDeepest = 100;

// Whether the value ends inside brackets or inside a SQL string. An apostrophe within a word opens no string.
bool ends_midway(std::string_view value) {
  int depth = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < value.size(); ++at) {
    if (value[at] == '\'' && (quoted || at == 0 || std::isalnum(static_cast<unsigned char>(value[at - 1])) == 0))
      quoted = !quoted;
    if (!quoted && value[at] == '(') ++depth;
    if (!quoted && value[at] == ')') --depth;
  }
  const bool in_type = value.starts_with("struct<") || value.starts_with("map<") || value.starts_with("list<");
  return quoted || depth > 0 || (in_type && !value.contains('>'));
}

class Converter {
 public:
  Converter(std::string_view source, std::string file, Variables* variables)
      : source_(source), file_(std::move(file)), variables_(variables) {}

  Result<Node> convert(const YAML::Node& yaml, int depth) {
    Node node{.place = place_of(yaml)};
    if (++nodes_ > kMostNodes || depth > kDeepest)
      return invalid_at(node.place, "the file is too large or too deeply nested");
    if (yaml.IsScalar()) return scalar(yaml, std::move(node));
    if (yaml.IsNull()) return node;
    node.form = yaml.IsMap() ? Node::Form::map : Node::Form::list;
    std::set<std::string> keys;
    for (const auto& entry : yaml) {
      TRY_ASSIGN(Node item, convert(yaml.IsMap() ? entry.second : static_cast<const YAML::Node&>(entry), depth + 1));
      if (yaml.IsMap()) {
        item.key = {entry.first.IsNull() ? "null" : entry.first.Scalar(), place_of(entry.first)};
        if (item.form == Node::Form::null) item.place = item.key.place;
        if (!keys.insert(item.key.text).second)
          return invalid_at(item.key.place, "the key '{}' is given twice", item.key.text);
      }
      node.has_unknown |= item.has_unknown;
      node.items.push_back(std::move(item));
    }
    if (keys.contains("<<")) TRY(follow_merge_key(node));
    return node;
  }

 private:
  [[nodiscard]] Place place_of(const YAML::Node& yaml) const {
    return {yaml.Mark().line + 1, yaml.Mark().column + 1, file_};
  }

  // The map's own keys win, and then those of the earlier maps.
  static Result<void> follow_merge_key(Node& node) {
    const Node merge = *node.find("<<");
    node.erase("<<");
    for (const Node& other : merge.form == Node::Form::list ? merge.items : std::vector{merge}) {
      if (other.form != Node::Form::map)
        return invalid_at(merge.key.place,
                          "`<<` takes an alias of keys with values, such as *base, or a list of those");
      for (const Node& item : other.items) {
        if (node.find(item.key.text) == nullptr) node.items.push_back(item);
      }
    }
    return {};
  }

  Result<Node> scalar(const YAML::Node& yaml, Node node) {
    const std::string& written = yaml.Scalar();
    const std::string_view here = source_.substr(std::min<std::size_t>(yaml.Mark().pos, source_.size()));
    if (here.starts_with('|') || here.starts_with('>')) {
      const std::string_view header = here.substr(0, here.find_first_not_of(" \r\n", here.find('\n')));
      node.place.line += static_cast<int>(std::ranges::count(header, '\n'));
      node.place.column = static_cast<int>(header.size() - header.rfind('\n'));
    } else if (here.starts_with('"') || here.starts_with('\'')) {
      ++node.place.column;
    } else if (here.starts_with(written) && ends_midway(written)) {
      TRY(check_cut(trim(here.substr(written.size())), Located{written, node.place}.place_of(written.size())));
    }
    node.form = Node::Form::scalar;
    node.is_plain = yaml.Tag() == "?";
    TRY_ASSIGN(Variables::Filled filled,
               variables_ != nullptr ? at(node.place, variables_->fill(written)) : Variables::Filled{written});
    node.text = std::move(filled.text);
    node.has_unknown = filled.has_unknown;
    node.is_unknown = filled.is_unknown;
    return node;
  }

  static Result<void> check_cut(std::string_view after, const Place& place) {
    if (after.starts_with(',')) {
      return invalid_at(
          place,
          "YAML ends this value at the comma, because it is inside {{ }} or [ ]; put the value in quotes, "
          "or write it in block style, on a line of its own");
    }
    if (after.starts_with('#')) {
      return invalid_at(place,
                        "YAML ends this value at ' #', which starts a comment; put the value in quotes, or write it as "
                        "a block, after `|`");
    }
    return {};
  }

  std::string_view source_;
  std::string file_;
  Variables* variables_;
  int nodes_ = 0;
};

// Of the last line. The keys that it stands under count too, as with a role under `tokens`.
bool may_hold_secret(std::span<const std::string> lines) {
  constexpr std::array kSigns{"password",    "secret", "token",         "sasl",    "ssl.",  "_key",
                              "credentials", "@",      "authorization", "headers", "http:", "https:"};
  std::size_t inner_indent = std::string::npos;
  for (const std::string& line : lines | std::views::reverse) {
    const std::size_t indent = line.find_first_not_of(" \r");
    if (indent >= inner_indent || (line[indent] == '#' && &line != &lines.back())) continue;
    const std::string folded = fold_case(line);
    if (std::ranges::any_of(kSigns, [&](const char* sign) { return folded.contains(sign); })) return true;
    inner_indent = indent + (line[indent] == '-' ? 1 : 0);  // A list may stand right below its key.
  }
  return false;
}

}  // namespace

Node Node::scalar(std::string key, std::string value) {
  return {.form = Form::scalar, .text = std::move(value), .key = {std::move(key)}};
}

Node Node::map(std::string key, std::vector<Node> items) {
  return {.form = Form::map, .key = {std::move(key)}, .items = std::move(items)};
}

Node* Node::find(std::string_view name) { return const_cast<Node*>(std::as_const(*this).find(name)); }

void Node::erase(std::string_view name) {
  std::erase_if(items, [&](const Node& item) { return item.key.text == name; });
}

const Node* Node::find(std::string_view name) const {
  const auto found = std::ranges::find_if(items, [&](const Node& item) { return item.key.text == name; });
  return found == items.end() ? nullptr : &*found;
}

Result<Node> parse_yaml(const std::string& source, const std::string& file, Variables* variables) {
  TRY_ASSIGN(std::vector<Node> documents, parse_yaml_documents(source, file, variables));
  return documents.empty() ? Node{} : std::move(documents.front());
}

Result<std::vector<Node>> parse_yaml_documents(const std::string& source, const std::string& file,
                                               Variables* variables) try {
  // Marks do not count a byte-order mark.
  Converter converter(std::string_view(source).substr(source.starts_with("\xef\xbb\xbf") ? 3 : 0), file, variables);
  std::vector<Node> documents;
  for (const YAML::Node& document : YAML::LoadAll(source)) {
    TRY_ASSIGN(documents.emplace_back(), converter.convert(document, 0));
  }
  return documents;
} catch (const YAML::Exception& error) {
  return invalid_at(
      {error.mark.line + 1, error.mark.column + 1, file},
      "not valid YAML: {}. Indent with spaces; SQL that starts with a quote or holds ': ' must be written as a "
      "block, after `|`",
      error.msg);
}

std::string render_error(const Error& error, std::string_view source) {
  const std::vector<std::string> lines = split(source, '\n');
  if (error.place.line < 1 || error.place.line > std::ssize(lines)) return describe(error);
  std::string line = lines[error.place.line - 1];
  if (line.ends_with('\r')) line.pop_back();
  if (may_hold_secret(std::span(lines).first(error.place.line))) return describe(error);
  const std::size_t column = error.place.column;
  if (column == 0 || column > line.size() + 1) return text("{}\n{}", describe(error), line);

  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; };
  const std::string_view rest = std::string_view(line).substr(column - 1);
  const auto width = std::max<std::ptrdiff_t>(1, std::ranges::find_if_not(rest, is_word) - rest.begin());
  // A suggestion reads best beside the mark.
  Error headline = error;
  const std::size_t hint = error.message.rfind("; did you mean");
  headline.message = error.message.substr(0, hint);
  return text("{}\n{}\n{}{}{}", describe(headline), line, std::string(column - 1, ' '), std::string(width, '^'),
              hint == std::string::npos ? "" : error.message.substr(hint + 1));
}

}  // namespace freshet::config
