#include "server/editing/routes.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "base/text.h"
#include "config/edit/edit.h"
#include "config/edit/file.h"
#include "config/edit/outline.h"
#include "config/edit/secrets.h"
#include "server/editing/draft.h"
#include "server/editing/entries.h"
#include "server/routes/requests.h"

namespace freshet::server {
namespace {

using config::EditedFile;
using Edit = std::function<Result<std::string>(const std::string& source)>;

// The request's JSON object, which is YAML too.
Result<config::Outline> object_in(const Request& request, bool may_have_variables = false) {
  const std::string json = JsonView::parse(request.body).json().text();
  if (!json.starts_with('{')) return invalid("the body must be a JSON object");
  if (const auto checked = config::check_variables(json, ""); !checked && !may_have_variables)
    return invalid("{}", checked.error().message);
  return config::outline(json);
}

Result<std::string> with_settings(std::string source, const config::KeyPath& owner, const Request& request,
                                  const std::vector<std::string>& keys) {
  TRY_ASSIGN(const config::Outline settings, object_in(request));
  for (const config::Outline& setting : settings.items) {
    if (!std::ranges::contains(keys, setting.key) || !setting.items.empty())
      return invalid("this route sets {}, each to one value; not '{}'", join(keys, ", "), excerpt(setting.key));
    config::KeyPath path = owner;
    path.push_back(setting.key);
    TRY_ASSIGN(source, setting.form == config::Node::Form::null
                           ? config::without(source, path)
                           : config::with_value(source, path, config::bracket_style(setting)));
  }
  return source;
}

class Editor {
 public:
  explicit Editor(project::ProjectService& service) : service_(service) {}

  // The file that defines the flow, or else the main file.
  [[nodiscard]] Result<EditedFile> open(const std::string& flow) const {
    const auto definition = service_.definition();
    if (const Flow* own = definition->find(flow); own != nullptr && !own->member_of.empty())
      return invalid("'{}' is a member of the family '{}'; edit that, under `members` for this one alone", flow,
                     own->member_of);
    TRY_ASSIGN(const config::ProjectTexts texts, read_texts());
    for (const auto& [name, source] : texts.by_name) {
      const config::Outline root = config::outline(source).value_or(config::Outline{});
      if (root.find("flows") != nullptr && root.find("flows")->find(flow) != nullptr)
        return EditedFile::open(definition->project.folder, name);
    }
    return EditedFile::open(definition->project.folder, texts.main);
  }

  Result<Reply> change(const Request& request, const Edit& edit, const std::string& flow = "") {
    const std::scoped_lock lock(editing_);
    TRY_ASSIGN(const EditedFile file, open(flow));
    TRY_ASSIGN(const std::string edited, edit(file.text()));
    TRY(require_sound(file, edited));
    TRY(apply(request, file, edited, flow));
    return Json::object({{"ok", true}});
  }

  // A draft that is wrong is answered with findings, not refused.
  Result<Reply> take_draft(const Request& request, bool applies) {
    std::unique_lock lock(editing_, std::defer_lock);
    if (applies) lock.lock();
    const std::string name = name_in(request);
    TRY_ASSIGN(const EditedFile file, open(name));
    const JsonView body = JsonView::parse(request.body);
    const auto edited = with_draft(file.text(), name, body);
    if (!edited && edited.error().fault == Fault::invalid) return to_json(Verdict{.errors = {edited.error()}});
    TRY(edited);
    const DraftEdit edit{file.name(), name, file.text(), *edited};
    Verdict verdict;
    TRY_ASSIGN(const JsonView findings, check(file, *edited));
    add_findings(verdict, edit, findings);
    if (!verdict.errors.empty()) return to_json(verdict);
    if (!applies || !body["confirmed"].is_true()) TRY(plan(file, edit, verdict));
    if (applies && !verdict.needs_confirming) TRY(apply(request, file, *edited, name));
    if (applies && verdict.needs_confirming && verdict.errors.empty())
      verdict.errors.push_back({.message = "this rewrites a table, so its plan must be confirmed"});
    return to_json(verdict);
  }

  // Runs a command that reads on the project with the request's draft. `subject` is its parameter for the flow's name.
  Result<Reply> run_on_draft(const Request& request, const std::string& command, const std::string& subject,
                             std::vector<Json::Member> options = {}) {
    const std::string name = name_in(request);
    TRY_ASSIGN(const EditedFile file, open(name));
    TRY_ASSIGN(const std::string edited, with_draft(file.text(), name, JsonView::parse(request.body)));
    TRY_ASSIGN(const config::ProjectTexts draft, texts_with(file, edited));
    options.push_back({subject, name});
    return reply_of(service_.run_command(command, std::move(options), draft));
  }

 private:
  std::string name_in(const Request& request) { return service_.find_flow(request["flow"]).value_or(request["flow"]); }

  [[nodiscard]] Result<config::ProjectTexts> read_texts() const {
    const auto definition = service_.definition();
    return config::read_texts(definition->project.folder, definition->project.file);
  }

  [[nodiscard]] Result<config::ProjectTexts> texts_with(const EditedFile& file, const std::string& edited) const {
    TRY_ASSIGN(config::ProjectTexts texts, read_texts());
    texts.by_name[file.name()] = edited;
    return texts;
  }

  Result<JsonView> check(const EditedFile& file, const std::string& edited) {
    TRY_ASSIGN(const config::ProjectTexts draft, texts_with(file, edited));
    TRY_ASSIGN(const Reply reply, reply_of(service_.run_command("check", {}, draft)));
    JsonView findings = JsonView::parse(reply.body);
    if (findings["errors"].is_null()) return invalid("{}", findings["error"].words());
    return findings;
  }

  // A draft whose plan cannot be made, as when its source hangs, can still be confirmed.
  Result<void> plan(const EditedFile& file, const DraftEdit& edit, Verdict& verdict) {
    TRY_ASSIGN(const config::ProjectTexts draft, texts_with(file, edit.after));
    const auto reply =
        reply_of(service_.run_command("plan", {{"flows", Json::array({edit.name})}, {"sample", true}}, draft));
    const JsonView planned = reply ? JsonView::parse(reply->body) : JsonView();
    if (planned["flows"].is_null()) {
      verdict.errors.push_back(
          {.message = "there is no plan: " + (reply ? planned["error"].words() : reply.error().message)});
      verdict.needs_confirming = true;
    } else {
      add_plan(verdict, edit, planned);
    }
    return {};
  }

  Result<void> require_sound(const EditedFile& file, const std::string& edited) {
    TRY_ASSIGN(const JsonView findings, check(file, edited));
    const std::vector<JsonView> errors = findings["errors"].items();
    if (errors.empty()) return {};
    return invalid("{}", errors.front()["message"].words());
  }

  Result<void> apply(const Request& request, const EditedFile& file, const std::string& edited,
                     const std::string& flow) {
    TRY(file.replace(edited));
    const auto applied = service_.apply(/*dry_run=*/false);
    if (!applied) TRY(within(text("{}; and undoing the edit failed", applied.error().message), file.restore()));
    if (applied) service_.record({.who = request.caller(), .command = "apply", .subject = flow});
    return applied.transform([](const auto&) {});
  }

  project::ProjectService& service_;
  std::mutex editing_;  // Held from reading a file until its edit has been applied.
};

void add_flow_editing(Router& router, project::ProjectService& service, const std::shared_ptr<Editor>& editor) {
  const std::string flow = "/api/v1/flows/:flow";
  const std::string definition = flow + "/definition";
  const auto show = [editor](const Request&, const std::string& name) -> Result<Reply> {
    TRY_ASSIGN(const EditedFile file, editor->open(name));
    return flow_text(file.text(), name);
  };
  const auto remove = [editor](const Request& request, const std::string& name) {
    return editor->change(
        request, [&](const std::string& source) { return config::without(source, {"flows", name}); }, name);
  };
  const auto set = [editor](const Request& request, const std::string& name) {
    return editor->change(
        request,
        [&](const std::string& source) {
          return with_settings(source, {"flows", name}, request, {"every", "shards", "delay_threshold"});
        },
        name);
  };
  router.add("PATCH", flow, Role::admin, for_flow(service, set));
  router.add("GET", definition, Role::admin, for_flow(service, show));
  router.add("DELETE", definition, Role::admin, for_flow(service, remove));
  router.add("PUT", definition, Role::admin,
             [editor](const Request& asked) { return editor->take_draft(asked, /*applies=*/true); });
  router.add("POST", definition + "/check", Role::admin,
             [editor](const Request& asked) { return editor->take_draft(asked, /*applies=*/false); });
  router.add("POST", definition + "/preview", Role::admin,
             [editor](const Request& asked) { return editor->run_on_draft(asked, "preview", "flow"); });
  router.add("POST", definition + "/inspect", Role::admin, [editor](const Request& asked) {
    return editor->run_on_draft(asked, "inspect", "source", {{"records", 1000}});
  });
  router.add("POST", definition + "/members", Role::admin, [editor](const Request& asked) {
    return editor->run_on_draft(asked, "inspect", "source", {{"members", true}});
  });
}

void add_list_editing(Router& router, const std::shared_ptr<Editor>& editor, const std::string& path,
                      const std::string& list, const std::function<std::size_t()>& count) {
  router.add("POST", path, Role::admin, [editor, list](const Request& request) -> Result<Reply> {
    TRY_ASSIGN(const config::Outline item, object_in(request));
    return editor->change(request, [&](const std::string& source) { return with_new_entry(source, list, item); });
  });
  const auto change = [editor, list, count](const Request& request) -> Result<Reply> {
    ListPlace place{.list = list, .count = count()};
    TRY_ASSIGN(place.index, index_in(request, place.count));
    std::optional<config::Outline> item;
    if (request.method == "PUT") {
      TRY_ASSIGN(item, object_in(request));
    }
    return editor->change(request, [&](const std::string& source) { return with_entry(source, place, item); });
  };
  for (const char* method : {"PUT", "DELETE"}) router.add(method, path + "/:index", Role::admin, change);
}

}  // namespace

void add_editing_routes(Router& router, project::ProjectService& service) {
  const auto editor = std::make_shared<Editor>(service);
  add_flow_editing(router, service, editor);
  add_list_editing(router, editor, "/api/v1/notifications", "notify",
                   [&service] { return service.definition()->project.notify.size(); });
  add_list_editing(router, editor, "/api/v1/reports", "reports",
                   [&service] { return service.definition()->project.reports.size(); });
  router.add("PUT", "/api/v1/connections/:connection", Role::admin, [editor](const Request& request) -> Result<Reply> {
    TRY_ASSIGN(const config::Outline settings, object_in(request, /*may_have_variables=*/true));
    return editor->change(
        request, [&](const std::string& source) { return with_connection(source, request["connection"], settings); });
  });
  const auto set_cluster = [editor, &service](const Request& request) -> Result<Reply> {
    TRY_ASSIGN(const std::string name, cluster_in(request, service.definition()->project));
    return editor->change(request, [&](const std::string& source) {
      return with_settings(source, {"clusters", name}, request, {"min_units", "max_units", "scaling", "locked"});
    });
  };
  router.add("PATCH", "/api/v1/clusters/:cluster", Role::admin, set_cluster);
}

}  // namespace freshet::server
