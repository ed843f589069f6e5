#include "iceberg_reader.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "table/parquet/reader.h"

namespace freshet::simulation {
namespace {

template <class T>
const T& remembered(std::map<std::string, T>& known, const std::string& path, const auto& read) {
  const auto found = known.find(path);
  return found != known.end() ? found->second : known.emplace(path, read()).first->second;
}

void for_each_row(storage::Store& store, const std::string& path, const std::set<std::string>& columns,
                  const auto& visit) {
  const auto reader = must(
      table::ParquetReader::open(store, path, [&](const std::string& name, int) { return columns.contains(name); }));
  while (const codec::BatchPtr batch = must(reader->next())) {
    for (std::int64_t row = 0; row < batch->num_rows(); ++row) visit(*batch, row);
  }
}

// A join's column is missing from the files that were written before the lookup had any row.
std::int64_t joined_sum(const arrow::RecordBatch& batch, std::int64_t row) {
  const auto found = std::dynamic_pointer_cast<arrow::StructArray>(batch.GetColumnByName("found"));
  if (!found || found->IsNull(row)) return 0;
  const auto sums = std::dynamic_pointer_cast<arrow::Int64Array>(found->GetFieldByName("id"));
  if (!sums || sums->IsNull(row)) throw std::runtime_error("a row's match lacks its sum");
  return sums->Value(row);
}

}  // namespace

std::int64_t number_in(const arrow::RecordBatch& batch, const std::string& column, std::int64_t row) {
  const auto values = batch.GetColumnByName(column);
  if (!values || values->IsNull(row)) throw std::runtime_error("a row lacks its " + column);
  return values->data()->GetValues<std::int64_t>(1)[row];
}

const Rows& IcebergReader::rows_in(const std::string& path) {
  return remembered(rows_, path, [&] {
    const std::string key = path.contains("_quarantine/") ? "partition" : "k";
    const std::string id = path.contains("_quarantine/") ? "offset" : "id";
    Rows rows;
    for_each_row(store_, path, {key, id, "_commit", "_time", "found"},
                 [&](const arrow::RecordBatch& batch, std::int64_t row) {
                   Row& read = rows.emplace_back(number_in(batch, key, row), number_in(batch, id, row));
                   if (path.contains(kAdoptedFolder)) return;
                   read = {read.key, read.id, number_in(batch, "_commit", row), number_in(batch, "_time", row),
                           joined_sum(batch, row)};
                 });
    return rows;
  });
}

Rows IcebergReader::rows_of(const iceberg::Snapshot* snapshot) {
  const std::vector<const DataFile*> files = files_of(snapshot);
  std::set<std::pair<std::string, std::int64_t>> deleted;
  for (const DataFile* file : files) {
    if (file->content == DataFile::Content::data) continue;
    deleted.insert_range(remembered(deletes_, file->path, [&] {
      decltype(deleted) named;
      for_each_row(store_, file->path, {"file_path", "pos"}, [&](const arrow::RecordBatch& batch, std::int64_t row) {
        named.emplace(dynamic_cast<const arrow::StringArray&>(*batch.column(0)).GetView(row),
                      number_in(batch, "pos", row));
      });
      return named;
    }));
  }
  Rows rows;
  for (const DataFile* file : files) {
    if (file->content != DataFile::Content::data) continue;
    for (std::int64_t position = 0; const Row& row : rows_in(file->path)) {
      if (!deleted.contains({file->path, position++})) rows.push_back(row);
    }
  }
  return rows;
}

const std::vector<iceberg::ManifestFile>& IcebergReader::manifests_of(const iceberg::Snapshot& snapshot) {
  return remembered(lists_, snapshot.manifest_list,
                    [&] { return must(iceberg::read_manifest_list(store_, snapshot)); });
}

std::vector<const DataFile*> IcebergReader::files_of(const iceberg::Snapshot* snapshot) {
  std::vector<const DataFile*> files;
  if (snapshot == nullptr) return files;
  for (const iceberg::ManifestFile& manifest : manifests_of(*snapshot)) {
    const auto read = [&] { return must(iceberg::read_manifest(store_, manifest)); };
    for (const iceberg::ManifestEntry& entry : remembered(manifests_, manifest.path, read)) {
      if (entry.status != iceberg::ManifestEntry::Status::deleted) files.push_back(&entry.file);
    }
  }
  return files;
}

std::set<std::string> IcebergReader::named_by(const iceberg::TableMetadata& table) {
  std::set<std::string> paths;
  for (const auto& [id, snapshot] : table.snapshots) {
    paths.insert(snapshot.manifest_list);
    for (const iceberg::ManifestFile& manifest : manifests_of(snapshot)) paths.insert(manifest.path);
    for (const DataFile* file : files_of(&snapshot)) paths.insert(file->path);
  }
  return paths;
}

}  // namespace freshet::simulation
