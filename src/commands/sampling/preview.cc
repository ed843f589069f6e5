// `freshet preview`.
#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <map>

#include "base/log.h"
#include "base/text.h"
#include "codec/arrow/arrow_schema.h"
#include "codec/json/text.h"
#include "commands/command.h"
#include "commands/output/output.h"
#include "commands/sampling/sample.h"
#include "commands/workspace/workspace.h"
#include "connectors/flow/upstream.h"
#include "connectors/reader.h"
#include "lake/flow_table.h"
#include "lake/input_defaults.h"
#include "worker/aggregate/load.h"
#include "worker/ingest/pipeline.h"
#include "worker/route/router.h"

namespace freshet::commands {
namespace {

constexpr std::size_t kLongestValue = 40;

constexpr NumberParameter kRows{
    {.name = "rows", .spelling = "--rows", .help = "How many to show", .preset = "5", .least = 1, .most = 1000}};

struct PreviewOptions {
  int rows = 0;
  bool json = false;
};

// Prints the step's first rows, or returns them as JSON.
Result<Json> show_step(std::string_view step, const arrow::RecordBatch& all, const PreviewOptions& options) {
  const codec::BatchPtr rows = all.Slice(0, options.rows);
  std::vector<std::vector<std::string>> table(rows->num_rows() + 2);
  std::vector<Json::Member> types;
  const Schema columns = codec::from_arrow(*rows->schema()).value_or(Schema{});
  std::vector<std::vector<Json::Member>> objects(rows->num_rows());
  for (int column = 0; column < rows->num_columns(); ++column) {
    const Field* field = find_field(columns, rows->column_name(column));
    const std::string type = field != nullptr ? type_name(*field) : rows->column(column)->type()->ToString();
    table[0].push_back(rows->column_name(column));
    table[1].push_back(excerpt(type, kLongestValue));
    types.push_back({rows->column_name(column), type});
    TRY_ASSIGN(const codec::ArrayPtr values, options.json ? codec::to_json_text(*rows->column(column))
                                                          : codec::conform(rows->column(column), arrow::utf8()));
    for (std::int64_t row = 0; row < rows->num_rows(); ++row) {
      const std::string value =
          values->IsNull(row) ? "null" : dynamic_cast<const arrow::StringArray&>(*values).GetString(row);
      table[row + 2].push_back(excerpt(value, kLongestValue));
      objects[row].push_back({rows->column_name(column), Json::raw(value)});
    }
  }
  if (!options.json) {
    print_line(text("== {}: {}", step, counted(all.num_rows(), "row")));
    print_table(table);
    print_line("");
  }
  std::vector<Json> items(objects.size());
  std::ranges::transform(objects, items.begin(), Json::object);
  return Json::object(
      {{"step", step}, {"count", all.num_rows()}, {"types", Json::object(types)}, {"rows", Json::array(items)}});
}

Result<Json> show_rejections(const std::vector<codec::Rejection>& rejections, Sample& reader,
                             const PreviewOptions& options) {
  std::vector<std::vector<std::string>> table{{"POSITION", "RULE", "ERROR"}};
  std::vector<Json> items;
  for (const auto& [record, rule, error] :
       std::span(rejections).first(std::min<std::size_t>(rejections.size(), options.rows))) {
    TRY_ASSIGN(const Origin origin, reader.origin(record));
    table.push_back({origin.position(), rule, error});
    items.push_back(Json::object({{"position", origin.position()}, {"rule", rule}, {"error", error}}));
  }
  if (!options.json && !rejections.empty()) {
    print_line("== invalid: " + counted(std::ssize(rejections), "record"));
    print_table(table);
  }
  return Json::array(items);
}

// Shows how many of the first records each member would get.
Result<Exit> preview_routes(const Workspace& workspace, const IngestJob& job, Sample& sample,
                            const connectors::RawBatch& raw, PreviewOptions options) {
  TRY_ASSIGN(const auto router,
             worker::Router::open(
                 job, {}, {[&](std::size_t record) { return sample.origin(record); }, 1, workspace.lake.clock.now()}));
  TRY_ASSIGN(const worker::Router::Routes routes, router->route(raw));
  std::map<std::string_view, std::int64_t> counts;
  for (const std::optional<std::string_view>& value : routes.values) {
    if (value) ++counts[*value];
  }
  MemberRegister members(job.member_rules, {});
  std::vector<std::string> tables;
  std::vector<std::string_view> values;
  std::vector<std::int64_t> records;
  for (const auto& [value, count] : counts) {
    const auto place = members.admit(std::string(value));
    tables.push_back(place ? members.name_at(*place).table.full() : "none");
    values.push_back(value);
    records.push_back(count);
  }
  const auto rows = arrow::RecordBatch::Make(
      codec::to_arrow({{"route", Kind::string}, {"table", Kind::string}, {"records", Kind::int64}}), std::ssize(values),
      {codec::texts(values), codec::texts(std::vector<std::string_view>(tables.begin(), tables.end())),
       std::make_shared<arrow::Int64Array>(std::ssize(records), arrow::Buffer::Wrap(records))});
  TRY_ASSIGN(const Json step, show_step("route", *rows, {static_cast<int>(values.size()), options.json}));
  TRY_ASSIGN(const Json invalid_records, show_rejections(routes.rejections, sample, options));
  if (options.json) print_line(Json::object({{"steps", Json::array({step})}, {"invalid", invalid_records}}).text());
  for (const Error& warning : router->warnings()) log_warning(workspace.file.render(warning));
  return Exit::done;
}

Result<Exit> preview_flow(const Workspace& workspace, const Flow& flow, const PreviewOptions& options) {
  TRY_ASSIGN(const lake::FlowTable table, lake::load_flow_table(workspace.lake, flow.table));
  // With its ledger, a view would give only the rows that have changed.
  TRY_ASSIGN(IngestJob job, connectors::current_ingest_job(workspace.lake, flow, table.side_folder,
                                                           flow.view ? LedgerState{} : table.checkpoint.ledger));
  TRY_ASSIGN(const InputSchemas known, lake::load_input_schemas(workspace.lake, table));
  job.decoding.committed = known.source;
  lake::settle_path_columns(table, job.source.format);
  TRY_ASSIGN(const auto reader, Sample::open(workspace, flow, job, connectors::kBatchSize));
  TRY_ASSIGN(const connectors::RawBatch* raw, reader->next());
  if (flow.has_log()) return preview_routes(workspace, job, *reader, *raw, options);

  worker::Pipeline pipeline(job, known,
                            {[&](std::size_t record) { return reader->origin(record); }, table.last_commit + 1,
                             workspace.lake.clock.now(), job.passes_time_on()},
                            workspace.lake.store);
  const connectors::RawBatch first = records_to_try(*raw);
  TRY_ASSIGN(codec::Decoded decoded, pipeline.decode(first));
  std::vector<Result<Json>> shown;
  TRY_ASSIGN(const auto shaped, pipeline.shape(std::move(decoded), [&](std::string_view step, const codec::Rows& rows) {
    shown.push_back(show_step(step, *rows.batch, options));
  }));
  if (flow.aggregation) {
    TRY_ASSIGN(const auto aggregate, sql::Aggregate::open(*flow.aggregation));
    TRY_ASSIGN(const codec::BatchPtr groups, worker::try_aggregate(*aggregate, *shaped.rows.batch));
    shown.push_back(show_step("aggregate", *groups, options));
  }
  std::vector<Json> steps;
  for (Result<Json>& step : shown) {
    TRY_ASSIGN(steps.emplace_back(), std::move(step));
  }
  TRY_ASSIGN(const Json invalid_records, show_rejections(shaped.rejections, *reader, options));
  if (options.json) print_line(Json::object({{"steps", Json::array(steps)}, {"invalid", invalid_records}}).text());
  for (const Error& warning : pipeline.warnings()) log_warning(workspace.file.render(warning));
  return Exit::done;
}

Ending run_preview(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  return in_workspace(invocation.access, Needs::flows, [&](Workspace& workspace) -> Result<Ending> {
    const auto flow = config::find_flow(workspace.project, arguments[kFlow]);
    if (!flow) return report(flow.error(), Exit::usage);
    TRY_ASSIGN(const Flow* sampled, flow_to_sample(workspace.project, **flow));
    return preview_flow(workspace, *sampled, {.rows = arguments[kRows], .json = arguments[kJson]});
  });
}

}  // namespace

Command preview_command() {
  return {.name = "preview",
          .summary = "Show sample rows after each step, writing nothing",
          .example = "preview events",
          .parameters = {kFlow, kRows},
          .routes = {{"GET", "/api/v1/flows/:flow/preview"}},
          .role = Role::admin,  // It shows records before they are masked.
          .how = Reads{run_preview}};
}

}  // namespace freshet::commands
