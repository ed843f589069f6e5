#include "server/editing/draft.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "base/text.h"
#include "codec/bytes/checksum.h"
#include "config/edit/edit.h"
#include "config/edit/outline.h"
#include "config/edit/secrets.h"
#include "server/findings.h"

namespace freshet::server {
namespace {

// `shown` is the text with its secrets hidden, because a checksum over them could give them away.
std::string version_of(const std::string& shown) { return text("{:08x}", codec::checksum(shown)); }

// The text from which a draft began, or empty for a new flow. It is a conflict unless that text still has `version`.
Result<std::string> original_of(const std::string& source, const std::string& name, const JsonView& version) {
  const auto root = config::outline(source);
  if (!root) return invalid("line {} of the project's file: {}", root.error().place.line, root.error().message);
  const config::Outline* flows = root->find("flows");
  if (flows == nullptr || flows->find(name) == nullptr) {
    if (version.is_null()) return "";
    return fail(Fault::conflict, "the flow '{}' was removed since this draft began", excerpt(name));
  }
  if (version.is_null()) return fail(Fault::conflict, "there is already a flow '{}'; choose another name", name);
  TRY_ASSIGN(const config::Excerpt original, config::excerpt_at(source, {"flows", name}));
  TRY_ASSIGN(const std::string shown, config::hide_secrets(original.text));
  if (version_of(shown) == version.words()) return original.text;
  return fail(Fault::conflict, "the flow '{}' was changed since this draft began; copy your changes, and start again",
              name);
}

// The first line whose value differs, in the map that `after` is. 0 if keys have only been taken away.
int first_changed_line(const std::string& source, const config::Outline& before, const config::Outline& after) {
  for (const config::Outline& item : after.items) {
    const config::Outline* former = before.find(item.key);
    if (former != nullptr && former->means_the_same(item)) continue;
    const bool is_map = former != nullptr && item.form == config::Node::Form::map;
    const int inner = is_map ? first_changed_line(source, *former, item) : 0;
    return inner > 0 ? inner : 1 + static_cast<int>(std::ranges::count(source.substr(0, item.entry), '\n'));
  }
  return 0;
}

// For an error that has no place of its own. The keys that decide whether a flow can go on are looked at first.
int first_changed_line(const DraftEdit& edit) {
  const auto text_in = [&](const std::string& source) {
    return config::excerpt_at(source, {"flows", edit.name}).value_or(config::Excerpt{}).text;
  };
  const std::string draft = text_in(edit.after);
  config::Outline after = config::outline(draft).value_or(config::Outline{});
  constexpr std::array<std::string_view, 6> kDeciding{"from", "to", "aggregate", "view", "columns", "schema"};
  std::ranges::stable_sort(after.items, {}, [&](const config::Outline& item) {
    return std::ranges::find(kDeciding, item.key) - kDeciding.begin();
  });
  return first_changed_line(draft, config::outline(text_in(edit.before)).value_or(config::Outline{}), after);
}

}  // namespace

Result<Json> flow_text(const std::string& source, const std::string& name) {
  TRY_ASSIGN(const config::Excerpt flow, config::excerpt_at(source, {"flows", name}));
  TRY_ASSIGN(const std::string shown, config::hide_secrets(flow.text));
  return Json::object({{"text", shown}, {"version", version_of(shown)}});
}

Result<std::string> with_draft(const std::string& source, const std::string& name, const JsonView& draft) {
  std::string written = draft["text"].words();
  std::erase(written, '\r');
  if (trim(written).empty()) return invalid("the draft's `text` is empty; a flow needs `from` and `to`");
  TRY_ASSIGN(const std::string original, original_of(source, name, draft["version"]));
  TRY_ASSIGN(const std::string restored, config::restore_secrets(written, original));
  TRY(config::check_variables(restored, source));
  return config::with_value(source, {"flows", name}, restored);
}

void add_findings(Verdict& verdict, const DraftEdit& edit, const JsonView& found) {
  const config::Excerpt flow = config::excerpt_at(edit.after, {"flows", edit.name}).value_or(config::Excerpt{});
  const auto placed = [&](const JsonView& each) {
    const std::int64_t line = each["line"].integer() - flow.first_line + 1;
    if (each["file"].words() != edit.file || line < 1 || line > std::ranges::count(flow.text, '\n')) return Place{};
    return Place{static_cast<int>(line), static_cast<int>(each["column"].integer()) - flow.indent};
  };
  for (const JsonView& each : found["errors"].items()) {
    // The flow's name stands on the line before its text.
    const bool is_elsewhere = placed(each).line == 0 && !each["line"].is_null() &&
                              (each["file"].words() != edit.file || each["line"].integer() != flow.first_line - 1);
    const std::string where = is_elsewhere ? text("elsewhere in {}: ", each["file"].words()) : "";
    verdict.errors.push_back({.message = where + each["message"].words(), .place = placed(each)});
  }
  for (const JsonView& each : found["warnings"].items()) {
    const std::string message = each["message"].words();
    if (std::ranges::contains(verdict.warnings, message, &Error::message)) continue;
    if (placed(each).line > 0 || message.contains(text("'{}'", edit.name)))
      verdict.warnings.push_back({.message = message, .place = placed(each)});
  }
}

void add_plan(Verdict& verdict, const DraftEdit& edit, const JsonView& planned) {
  verdict.plan = planned["flows"].json();
  bool stops = false;
  for (const JsonView& each : planned["flows"].items()) {
    const std::string effect = each["effect"].words();
    const std::string message = text("flow '{}': {}", each["name"].words(), each["reason"].words());
    std::erase_if(verdict.warnings, [&](const Error& warning) { return warning.message == message; });
    verdict.needs_confirming |= effect == "rewrite";
    if (effect != "reset" && effect != "refused") continue;
    // The flows downstream stop for the same reason, and the plan lists them.
    if (!std::exchange(stops, true)) verdict.errors.push_back({.message = message});
  }
  add_findings(verdict, edit, planned["sample"]);
  for (Error& error : verdict.errors) {
    if (error.place.line == 0) error.place.line = first_changed_line(edit);
  }
  verdict.needs_confirming |= !verdict.errors.empty();
}

Json to_json(const Verdict& verdict) {
  return findings_json(verdict.errors, verdict.warnings,
                       {{"plan", verdict.plan}, {"needs_confirming", verdict.needs_confirming}});
}

}  // namespace freshet::server
