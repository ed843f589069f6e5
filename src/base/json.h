// JSON without the library's heavy header.
#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"

namespace freshet {

// JSON text, built from the inside out.
class Json {
 public:
  struct Member;

  Json() = default;
  Json(std::string_view words);
  Json(const std::string& words) : Json(std::string_view(words)) {}
  Json(const char* words) : Json(std::string_view(words)) {}
  Json(bool truth) : text_(truth ? "true" : "false") {}
  Json(double number);
  Json(std::integral auto number) : text_(std::to_string(number)) {}
  // A duration is written in seconds.
  Json(Duration duration);
  Json(Time time);
  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}

  static Json raw(std::string json);
  // Null if it is empty.
  static Json or_null(const std::string& words) { return words.empty() ? Json() : Json(words); }
  static Json array(const std::vector<Json>& items);
  static Json object(const std::vector<Member>& members);
  static Json array_of(const auto& items, const auto& convert) {
    std::vector<Json> converted;
    converted.reserve(std::size(items));
    for (const auto& item : items) converted.emplace_back(convert(item));
    return array(converted);
  }
  static Json array_of(const auto& items) { return array({items.begin(), items.end()}); }
  template <class T>
  static Json object_of(const std::map<std::string, T>& values);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_ = "null";
};

struct Json::Member {
  std::string name;
  Json value;
};

template <class T>
Json Json::object_of(const std::map<std::string, T>& values) {
  std::vector<Member> members;
  members.reserve(values.size());
  for (const auto& [name, value] : values) members.push_back({name, value});
  return object(members);
}

// A part of a parsed document. What is absent, or of another type, reads as null, empty or zero.
class JsonView {
 public:
  // Null if it is not JSON, or is nested too deeply.
  static JsonView parse(std::string_view json);

  JsonView operator[](std::string_view name) const;
  [[nodiscard]] std::vector<JsonView> items() const;
  [[nodiscard]] std::vector<std::pair<std::string, JsonView>> members() const;

  [[nodiscard]] bool is_null() const;
  [[nodiscard]] bool is_true() const;
  [[nodiscard]] std::string words() const;
  [[nodiscard]] std::vector<std::string> texts() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] std::optional<std::int64_t> integer_if_any() const;
  [[nodiscard]] std::map<std::string, std::int64_t> integers() const;
  [[nodiscard]] Duration seconds() const;
  [[nodiscard]] std::optional<Time> time() const;
  [[nodiscard]] Json json() const;

 private:
  [[nodiscard]] JsonView part(const nlohmann::ordered_json& value) const;

  std::shared_ptr<const nlohmann::ordered_json> value_;
};

// The text at that JSON pointer, or empty if there is none.
std::string text_at(const nlohmann::json& holder, const char* pointer);

}  // namespace freshet
