#include "base/ids.h"
#include "catalog/catalogs.h"
#include "table/layout.h"

namespace freshet::catalog {

namespace {

using iceberg::TableMetadata;

class PointerCatalog final : public table::Catalog {
 public:
  PointerCatalog(std::unique_ptr<table::Directory> directory, storage::Store& store)
      : directory_(std::move(directory)), store_(store) {}

  Result<std::vector<TableName>> list() override { return directory_->list(); }

  Result<std::optional<TableMetadata>> load(const TableName& name) override {
    TRY_ASSIGN(const std::string location, directory_->find(name));
    if (location.empty()) return std::nullopt;
    TRY_ASSIGN(std::string document, store_.get(location));
    return within(location, iceberg::parse_metadata(std::move(document), location));
  }

  Result<bool> is_current(const TableName& name, const std::string& metadata_location) override {
    TRY_ASSIGN(const std::string location, directory_->find(name));
    return location == metadata_location;
  }

  [[nodiscard]] Duration idle_check_period() const override { return {}; }

  Result<TableMetadata> commit(const TableName& name, const TableMetadata& base,
                               const iceberg::TableChange& change) override {
    const std::string location =
        text("{}/metadata/{:05}-{}{}", base.location, table::metadata_version(base.metadata_location).value_or(-1) + 1,
             random_uuid(), table::kMetadataEnding);
    auto [document, forgotten] = iceberg::apply_change(base, change);
    TRY_ASSIGN(TableMetadata table, iceberg::parse_metadata(std::move(document), location));
    TRY(store_.put(location, table.document));
    if (const auto moved = directory_->move(name, base.metadata_location, table); !moved)
      TRY(resolve_failed_move(name, location, moved.error()));
    // The commit has landed. What is left is two independent jobs, and neither can fail it.
    std::ignore = store_.together(location, forgotten.empty() ? 1 : 2, [&](std::size_t job) {
      if (job == 0) {
        table::write_version_hint(store_, table);
      } else {
        store_.discard_all(forgotten);
      }
      return Result<void>();
    });
    return table;
  }

  Result<void> drop(const TableName& name) override { return directory_->remove(name); }

  Result<void> adopt(const TableName& name, const TableMetadata& table) override {
    return directory_->move(name, "", table);
  }

 private:
  // Succeeds if the commit has landed after all: a client's own retry can collide with its first attempt.
  // Otherwise it deletes the metadata file at `location`, unless the catalog may have pointed at it.
  Result<void> resolve_failed_move(const TableName& name, const std::string& location, const Error& error) {
    if (error.fault != Fault::conflict) {
      if (error.fault != Fault::outcome_unknown) store_.discard(location);
      return std::unexpected(error);
    }
    const auto now = load(name);
    if (!now) return fail(Fault::outcome_unknown, "{}", now.error().message);
    if (*now && (*now)->metadata_location == location) return {};
    if (!*now || !(*now)->document.contains(storage::file_name(location))) store_.discard(location);
    return std::unexpected(error);
  }

  std::unique_ptr<table::Directory> directory_;
  storage::Store& store_;
};

}  // namespace

std::unique_ptr<table::Catalog> make_pointer_catalog(std::unique_ptr<table::Directory> directory,
                                                     storage::Store& store) {
  return std::make_unique<PointerCatalog>(std::move(directory), store);
}

}  // namespace freshet::catalog
