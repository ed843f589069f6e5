#include "worker/steps/edit.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <unordered_set>

#include "base/text.h"

namespace freshet::worker {
namespace {

struct Members {
  arrow::FieldVector fields;
  arrow::ArrayDataVector values;
};

Result<Members> edit_members(const Members& members, const std::string& parent, const Edit& edit);

// Edits the fields within a struct or a list. Returns null if the edit removes all of them.
Result<std::shared_ptr<arrow::ArrayData>> edit_inside(const arrow::ArrayData& column, const std::string& path,
                                                      const Edit& edit) {
  auto edited = column.Copy();
  if (column.type->id() == arrow::Type::STRUCT) {
    TRY_ASSIGN(Members members, edit_members({column.type->fields(), column.child_data}, path, edit));
    if (members.fields.empty()) return nullptr;
    edited->type = arrow::struct_(members.fields);
    edited->child_data = std::move(members.values);
  } else if (column.type->id() == arrow::Type::LIST) {
    TRY_ASSIGN(edited->child_data[0], edit_inside(*column.child_data[0], path, edit));
    if (!edited->child_data[0]) return nullptr;
    edited->type = arrow::list(column.type->field(0)->WithType(edited->child_data[0]->type));
  }
  return edited;
}

Result<Members> edit_members(const Members& members, const std::string& parent, const Edit& edit) {
  Members edited;
  std::unordered_set<std::string> names;
  for (std::size_t index = 0; index < members.fields.size(); ++index) {
    const std::string& name = members.fields[index]->name();
    const std::string path = child_path(parent, name);
    TRY_ASSIGN(auto columns, edit(path, {name, arrow::MakeArray(members.values[index])}));
    if (!columns) {
      TRY_ASSIGN(const auto inside, edit_inside(*members.values[index], path, edit));
      columns = inside ? NamedColumns{{name, arrow::MakeArray(inside)}} : NamedColumns{};
    }
    for (const auto& [new_name, values] : *columns) {
      if (!names.insert(fold_case(new_name)).second) {
        return invalid("two columns would be named '{}'; `drop` or `rename` one of them first",
                       child_path(parent, new_name));
      }
      edited.fields.push_back(arrow::field(new_name, values->type()));
      edited.values.push_back(values->data());
    }
  }
  return edited;
}

}  // namespace

Result<codec::BatchPtr> edit_columns(const arrow::RecordBatch& batch, const Edit& edit) {
  TRY_ASSIGN(Members members, edit_members({batch.schema()->fields(), batch.column_data()}, "", edit));
  return arrow::RecordBatch::Make(arrow::schema(members.fields), batch.num_rows(), std::move(members.values));
}

Result<codec::BatchPtr> set_column(const arrow::RecordBatch& batch, const std::string& name,
                                   const codec::ArrayPtr& values) {
  arrow::FieldVector fields = batch.schema()->fields();
  arrow::ArrayVector columns = batch.columns();
  const auto index =
      std::ranges::find_if(fields, [&](const auto& field) { return same_name(field->name(), name); }) - fields.begin();
  if (index < std::ssize(fields)) {
    fields.erase(fields.begin() + index);
    columns.erase(columns.begin() + index);
  }
  if (values) {
    fields.insert(fields.begin() + index, arrow::field(name, values->type()));
    columns.insert(columns.begin() + index, values);
  }
  return arrow::RecordBatch::Make(arrow::schema(fields), batch.num_rows(), columns);
}

}  // namespace freshet::worker
