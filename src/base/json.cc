#include "base/json.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/calendar.h"
#include "base/text.h"

namespace freshet {

using Document = nlohmann::ordered_json;

Json::Json(std::string_view words) : text_(Document(as_utf8(words)).dump()) {}
Json::Json(double number) : text_(std::isfinite(number) ? freshet::text("{}", number) : "null") {}
Json::Json(Duration duration) : Json(in_seconds(duration)) {}
Json::Json(Time time) : text_('"' + format_time(time) + '"') {}

Json Json::raw(std::string json) {
  Json value;
  value.text_ = std::move(json);
  return value;
}

Json Json::array(const std::vector<Json>& items) {
  std::string all = "[";
  for (const Json& item : items) all.append(all.size() > 1 ? "," : "").append(item.text());
  return raw(std::move(all) + "]");
}

Json Json::object(const std::vector<Member>& members) {
  std::string all = "{";
  for (const auto& [name, value] : members)
    all.append(all.size() > 1 ? "," : "").append(Json(name).text()).append(":").append(value.text());
  return raw(std::move(all) + "}");
}

JsonView JsonView::parse(std::string_view json) {
  constexpr int kDeepest = 64;
  bool is_too_deep = false;
  const auto watch_depth = [&](int depth, Document::parse_event_t /*event*/, Document& /*value*/) {
    is_too_deep |= depth > kDeepest;
    return !is_too_deep;
  };
  Document document = Document::parse(json, watch_depth, /*allow_exceptions=*/false);
  JsonView view;
  if (!is_too_deep && !document.is_discarded()) view.value_ = std::make_shared<Document>(std::move(document));
  return view;
}

JsonView JsonView::part(const Document& value) const {
  JsonView view;
  view.value_ = {value_, &value};
  return view;
}

JsonView JsonView::operator[](std::string_view name) const {
  return value_ && value_->contains(name) ? part(value_->at(name)) : JsonView();
}

std::vector<JsonView> JsonView::items() const {
  std::vector<JsonView> all;
  if (!value_ || !value_->is_array()) return all;
  all.reserve(value_->size());
  for (const Document& item : *value_) all.push_back(part(item));
  return all;
}

std::vector<std::pair<std::string, JsonView>> JsonView::members() const {
  std::vector<std::pair<std::string, JsonView>> all;
  if (!value_ || !value_->is_object()) return all;
  for (const auto& [name, value] : value_->items()) all.emplace_back(name, part(value));
  return all;
}

bool JsonView::is_null() const { return !value_ || value_->is_null(); }
bool JsonView::is_true() const { return value_ && value_->is_boolean() && value_->get<bool>(); }
std::string JsonView::words() const { return value_ && value_->is_string() ? value_->get<std::string>() : ""; }
double JsonView::number() const { return value_ && value_->is_number() ? value_->get<double>() : 0; }
std::int64_t JsonView::integer() const { return integer_if_any().value_or(0); }
Duration JsonView::seconds() const { return Duration(std::llround(number() * 1000)); }
Json JsonView::json() const { return value_ ? Json::raw(value_->dump()) : Json(); }

std::vector<std::string> JsonView::texts() const {
  const std::vector<JsonView> all = items();
  std::vector<std::string> texts(all.size());
  std::ranges::transform(all, texts.begin(), &JsonView::words);
  return texts;
}

std::optional<std::int64_t> JsonView::integer_if_any() const {
  return value_ && value_->is_number_integer() ? std::optional(value_->get<std::int64_t>()) : std::nullopt;
}

std::map<std::string, std::int64_t> JsonView::integers() const {
  std::map<std::string, std::int64_t> all;
  for (const auto& [name, value] : members()) all[name] = value.integer();
  return all;
}

std::optional<Time> JsonView::time() const {
  return parse_timestamp(words()).transform([](const Timestamp& stamp) { return from_micros(stamp.micros); });
}

std::string text_at(const nlohmann::json& holder, const char* pointer) {
  const nlohmann::json::json_pointer path(pointer);
  return holder.contains(path) && holder.at(path).is_string() ? holder.at(path).get<std::string>() : "";
}

}  // namespace freshet
