// `freshet inspect`.
#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "codec/json/text.h"
#include "commands/command.h"
#include "commands/output/output.h"
#include "commands/sampling/sample.h"
#include "commands/sampling/survey.h"
#include "config/edit/outline.h"
#include "connectors/source.h"
#include "worker/ingest/pipeline.h"

namespace freshet::commands {
namespace {

constexpr TextParameter kInspected{
    {.name = "source",
     .spelling = "SOURCE",
     .help = "A flow, a file, a folder, s3://, gs://, abfs:// or kafka://host:port/topic",
     .is_required = true}};
constexpr NumberParameter kRecords{{.name = "records",
                                    .spelling = "--records",
                                    .help = "How many to read",
                                    .preset = "10000",
                                    .least = 1,
                                    .most = 200'000}};
constexpr FlagParameter kAsYaml{
    {.name = "yaml", .spelling = "--yaml", .help = "Print a flow to start from", .is_local = true}};

constexpr FlagParameter kMembers{{.name = "members",
                                  .spelling = "--members",
                                  .help = "For a family, list the topics, folders or tables that it finds"}};

struct Inspection {
  std::int64_t records = 0;
  std::int64_t unreadable = 0;
  std::vector<FieldSurvey> fields;
};

// A JSON record is surveyed as it was written, so that a value which its column cannot hold is seen too.
Result<void> survey_batch(const connectors::RawBatch& raw, const codec::Decoded& decoded, bool are_rows,
                          Survey& survey) {
  TRY_ASSIGN(const auto rows, codec::to_json_objects(*decoded.rows.batch));
  std::size_t row = 0;
  for (std::int32_t record = 0; record < std::ssize(raw.records); ++record) {
    const bool is_decoded = row < decoded.rows.records.size() && decoded.rows.records[row] == record;
    JsonView fields = are_rows && !raw.form.csv ? JsonView::parse(raw.records[record]) : JsonView();
    if (fields.members().empty() && is_decoded) fields = JsonView::parse(rows->GetView(static_cast<std::int64_t>(row)));
    if (is_decoded || !fields.members().empty()) survey.add(fields);
    if (is_decoded) ++row;
  }
  return {};
}

Result<Inspection> inspect_source(const Workspace& workspace, const Flow& flow, std::int64_t most) {
  constexpr Bytes kLargeRecord = 4 * kKiB;
  IngestJob job = ingest_job_of(flow);
  job.merging.tombstones_delete = false;
  TRY_ASSIGN(const auto sample, Sample::open(workspace, flow, job, most * kLargeRecord));
  worker::Pipeline pipeline(job, {}, {[&](std::size_t record) { return sample->origin(record); }},
                            workspace.lake.store);
  Survey survey;
  std::int64_t read = 0;
  while (read < most) {
    TRY_ASSIGN(const connectors::RawBatch* batch, sample->next());
    if (batch == nullptr) break;
    connectors::RawBatch raw = *batch;
    raw.records.resize(std::min<std::size_t>(raw.records.size(), most - read));
    read += std::ssize(raw.records);
    TRY_ASSIGN(const codec::Decoded decoded, pipeline.decode(raw));
    const bool are_rows = !job.merging.has_events && job.source.format.kind != Format::Kind::lines;
    TRY(survey_batch(raw, decoded, are_rows, survey));
  }
  return Inspection{survey.records(), read - survey.records(), survey.fields(pipeline.source_schema())};
}

std::vector<std::string> paths_where(const Inspection& found, auto matches) {
  std::vector<std::string> paths;
  for (const FieldSurvey& field : found.fields) {
    if (std::invoke(matches, field)) paths.push_back(field.path);
  }
  return paths;
}

// The type that holds all of a clashing field's values.
std::string type_for_all(const FieldSurvey& field) {
  return field.kinds.contains("object") || field.kinds.contains("list") ? "json" : "string";
}

Json inspection_json(const Inspection& found) {
  const auto field_json = [&](const FieldSurvey& field) {
    return Json::object({{"name", field.path},
                         {"type", Json::or_null(field.type)},
                         {"present", static_cast<double>(field.records) / static_cast<double>(found.records)},
                         {"kinds", Json::object_of(field.kinds)},
                         {"examples", Json::array_of(field.examples, Json::raw)}});
  };
  return Json::object({{"records", found.records},
                       {"unreadable", found.unreadable},
                       {"fields", Json::array_of(found.fields, field_json)},
                       {"clashes", Json::array_of(paths_where(found, &FieldSurvey::clashes))},
                       {"likely_keys", Json::array_of(paths_where(found, &FieldSurvey::is_likely_key))},
                       {"likely_times", Json::array_of(paths_where(found, &FieldSurvey::is_likely_time))}});
}

void print_inspection(const Inspection& found) {
  constexpr std::size_t kLongestExample = 24;
  std::vector<std::vector<std::string>> rows{{"FIELD", "TYPE", "PRESENT", "EXAMPLES"}};
  std::vector<std::string> notes;
  for (const FieldSurvey& field : found.fields) {
    std::vector<std::string> examples;
    for (const std::string& example : field.examples) {
      if (field.type != "struct" || field.clashes()) examples.push_back(excerpt(example, kLongestExample));
    }
    const std::int64_t percent = 100 * field.records / found.records;
    rows.push_back({field.path, field.type.empty() ? "-" : excerpt(field.type, 40),
                    percent > 0 ? text("{}%", percent) : "<1%", join(examples, ", ")});
    std::vector<std::string> kinds;
    kinds.reserve(field.kinds.size());
    for (const auto& [kind, count] : field.kinds) kinds.push_back(text("{} in {}", kind, with_commas(count)));
    if (field.clashes()) {
      notes.push_back(text("clashing types: '{0}' is {1}; `columns: {{{0}: {2}}}` holds them all", excerpt(field.path),
                           join(kinds, ", and "), type_for_all(field)));
    }
  }
  for (const auto& [what, paths] : {std::pair("keys", paths_where(found, &FieldSurvey::is_likely_key)),
                                    std::pair("times", paths_where(found, &FieldSurvey::is_likely_time))}) {
    if (!paths.empty()) notes.push_back(text("likely {}: {}", what, excerpt(join(paths, ", "), 200)));
  }
  print_table(rows);
  print_line(text("\n{} read{}", counted(found.records + found.unreadable, "record"),
                  found.unreadable > 0 ? text(", of which {} cannot be decoded", with_commas(found.unreadable)) : ""));
  for (const std::string& note : notes) print_line(note);
}

// `written` is the source as the user named it.
void print_starting_flow(const Inspection& found, const Flow& flow, const std::string& written) {
  const auto quoted = [](const std::string& value) {
    // `${` becomes `$${`, or freshet.yaml would read it as a variable.
    std::string escaped;
    for (std::size_t at = 0; at < value.size(); ++at)
      escaped.append(value.compare(at, 2, "${") == 0 ? 2 : 1, value[at]);
    return config::yaml_scalar(escaped);
  };
  const std::string last_part = storage::file_name(flow.source.name);
  const std::string stem = flow.source.connector == "files" ? last_part.substr(0, last_part.find('.', 1)) : last_part;
  const std::string name = with_placeholder("{}", "{}", stem.empty() ? "events" : stem.substr(0, 100));
  const bool names_broker = written.starts_with("kafka://");
  if (names_broker)
    print_line(text("connections:\n  broker:\n    type: kafka\n    servers: {}\n", quoted(split(written, '/').at(2))));
  print_line(text("flows:\n  {}:\n    from:\n      {}: {}", quoted(name), flow.source.connector,
                  quoted(names_broker || written == flow.name ? flow.source.name : written)));
  if (std::ranges::any_of(found.fields, &FieldSurvey::clashes))
    print_line("    columns:  # These have values of several types.");
  std::string whole;  // The last field that is kept as one value, whose parts then need no type.
  for (const FieldSurvey& field : found.fields) {
    if (!field.clashes() || (!whole.empty() && field.path.starts_with(whole + "."))) continue;
    whole = field.path;
    print_line(text("      {}: {}", quoted(field.path), type_for_all(field)));
  }
  print_line(text("    to:\n      table: main.{}", name));
  const auto keys = paths_where(found, &FieldSurvey::is_likely_key);
  if (!keys.empty()) print_line(text("      # key: [{}]  # Keeps only the last record of each.", quoted(keys.front())));
  const auto time = std::ranges::find_if(
      found.fields, [](const FieldSurvey& field) { return field.is_likely_time && field.kinds.contains("text"); });
  if (time != found.fields.end()) print_line(text("      # partition_by: [{}]", quoted(text("day({})", time->path))));
}

Result<Flow> flow_to_inspect(const Workspace& workspace, const Invocation& invocation) {
  const std::string& written = invocation.arguments[kInspected];
  if (const auto flow = config::find_flow(workspace.project, written))
    return flow_to_sample(workspace.project, **flow).transform([](const Flow* own) { return *own; });
  // A relative path starts at the working directory, where the shell completed it, or else at the project's folder.
  const bool is_here = !invocation.access.is_served && std::filesystem::exists(written);
  return config::ad_hoc_flow(workspace.project, is_here ? std::filesystem::absolute(written).string() : written,
                             "inspected");
}

Result<Ending> print_members(const Workspace& workspace, const Arguments& arguments) {
  const auto flow = config::find_flow(workspace.project, arguments[kInspected]);
  if (!flow) return report(flow.error(), Exit::usage);
  if (!(*flow)->family || (*flow)->family.value().route)
    return report({Fault::invalid, "--members is for a family of topics, folders or a database's tables"}, Exit::usage);
  const auto source = connectors::make_source(workspace.lake, **flow);
  TRY(source->look({}, "", {}));
  std::vector<std::string> members = source->members_found();
  std::ranges::sort(members);
  if (arguments[kJson]) {
    print_line(Json::object({{"members", Json::array_of(members)}}).text());
  } else {
    for (const std::string& member : members) print_line(excerpt(member, 1000));
  }
  return Ending(Exit::done);
}

Ending run_inspect(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  return in_workspace(invocation.access, Needs::tables, [&](Workspace& workspace) -> Result<Ending> {
    if (arguments[kMembers]) return print_members(workspace, arguments);
    const auto flow = flow_to_inspect(workspace, invocation);
    if (!flow) return report(flow.error(), Exit::usage);
    TRY_ASSIGN(const Inspection found, inspect_source(workspace, *flow, arguments[kRecords]));
    if (arguments[kJson]) {
      print_line(inspection_json(found).text());
    } else if (arguments[kAsYaml]) {
      print_starting_flow(found, *flow, arguments[kInspected]);
    } else {
      print_inspection(found);
    }
    return Exit::done;
  });
}

}  // namespace

Command inspect_command() {
  return {.name = "inspect",
          .summary = "Show the fields of a source, with their types and examples",
          .example = "inspect ./logs",
          .parameters = {kInspected, kRecords, kAsYaml, kMembers},
          .routes = {{"GET", "/api/v1/inspect"}},
          .role = Role::admin,  // It shows records before they are masked.
          .how = Reads{run_inspect}};
}

}  // namespace freshet::commands
