#include "simulated_lake.h"

#include "base/text.h"
#include "catalog/catalogs.h"
#include "storage/caching_store.h"

namespace freshet::simulation {
namespace {

storage::ObjectInfo info_of(const std::string& path, const Object& object) {
  const std::int64_t nanos = std::chrono::nanoseconds(object.modified.time_since_epoch()).count();
  return {path, std::ssize(*object.bytes), nanos, false, nanos};
}

std::string without_removals(const std::string& actions) {
  std::vector<std::string> lines = split(actions, '\n');
  std::erase_if(lines, [](const std::string& line) { return line.starts_with(R"({"remove")"); });
  return join(lines, "\n");
}

Result<void> put_object(Caller& caller, const std::string& path, std::string bytes, bool replaces) {
  if (caller.world.settings.bug == Bug::delta_forgets_removals && path.contains("_delta_log") && !replaces)
    bytes = without_removals(bytes);
  const auto content = std::make_shared<const std::string>(std::move(bytes));
  return caller.write(Caller::Write::object, path, [=, &world = caller.world] -> Result<void> {
    if (!replaces && world.objects.contains(path)) return storage::already_there(path);
    world.objects[path] = {content, world.now};
    world.on_object(path, false);
    return {};
  });
}

class MemoryWriter final : public storage::ObjectWriter {
 public:
  MemoryWriter(Caller& caller, std::string path) : caller_(caller), path_(std::move(path)) {}
  Result<void> write(std::string_view bytes) override {
    bytes_ += bytes;
    return {};
  }
  Result<void> finish() override { return put_object(caller_, path_, std::move(bytes_), true); }

 private:
  Caller& caller_;
  std::string path_;
  std::string bytes_;
};

class MemoryStore final : public storage::Store {
 public:
  explicit MemoryStore(Caller& caller) : caller_(caller), world_(caller.world) {}

  bool is_slow(const std::string& path) override {
    return world_.has_slow_lake && caller_.role == Caller::Role::freshet && path.starts_with("/lake/");
  }

  Result<std::optional<storage::ObjectInfo>> stat(const std::string& path) override {
    TRY(caller_.read("stat", path));
    if (!world_.objects.contains(path)) return std::nullopt;
    return info_of(path, world_.objects.at(path));
  }

  Result<std::vector<storage::ObjectInfo>> list(const std::string& folder, const Filter& wanted) override {
    TRY(caller_.read("list", folder));
    std::vector<storage::ObjectInfo> found;
    for (const auto& [path, object] : objects_under(world_, folder)) {
      if (wanted(path)) found.push_back(info_of(path, object));
    }
    return found;
  }

  Result<std::unique_ptr<storage::ObjectReader>> open(const std::string& path) override {
    ++caller_.objects_read;
    TRY(caller_.read("read", path));
    if (!world_.objects.contains(path)) return fail(Fault::transient, "the file {} is missing", path);
    return storage::read_from_memory(world_.objects.at(path).bytes);
  }

  Result<std::unique_ptr<storage::ObjectWriter>> create(const std::string& path) override {
    return std::make_unique<MemoryWriter>(caller_, path);
  }

  Result<void> put_new(const std::string& path, std::string_view bytes) override {
    return put_object(caller_, path, std::string(bytes), false);
  }

  void discard(const std::string& path) override {
    std::ignore = caller_.write(Caller::Write::removal, path, [path, &world = world_, role = caller_.role] {
      if (world.objects.erase(path) > 0) world.on_object(path, role == Caller::Role::outsider);
      return Result<void>();
    });
  }

 private:
  Caller& caller_;
  World& world_;
};

class MemoryDirectory final : public table::Directory {
 public:
  explicit MemoryDirectory(Caller& caller) : caller_(caller) {}

  Result<std::vector<TableName>> list() override {
    std::vector<TableName> names;
    for (const auto& [name, location] : caller_.world.pointers) {
      if (!location.empty()) names.push_back(must(TableName::parse(name)));
    }
    return names;
  }

  Result<std::string> find(const TableName& name) override {
    TRY(caller_.read("find", name.full()));
    return caller_.world.pointers[name.full()];
  }

  Result<void> move(const TableName& name, const std::string& from, const iceberg::TableMetadata& table) override {
    const std::string& to = table.metadata_location;
    return caller_.write(Caller::Write::pointer, "pointer to " + to, [=, &world = caller_.world] -> Result<void> {
      std::string& pointer = world.pointers[name.full()];
      if (pointer != from && world.settings.bug != Bug::stale_writer_wins) return table::came_second(name);
      pointer = to;
      world.on_pointer(name.full());
      return {};
    });
  }

  Result<void> remove(const TableName& name) override {
    return caller_.write(Caller::Write::pointer, "no pointer for " + name.full(), [name, &world = caller_.world] {
      world.pointers[name.full()].clear();
      world.on_pointer(name.full());
      return Result<void>();
    });
  }

 private:
  Caller& caller_;
};

}  // namespace

std::unique_ptr<storage::Store> make_store(Caller& caller) {
  return storage::make_caching_store(std::make_shared<MemoryStore>(caller));
}

std::unique_ptr<table::Catalog> make_catalog(Caller& caller, storage::Store& store) {
  return catalog::make_pointer_catalog(std::make_unique<MemoryDirectory>(caller), store);
}

}  // namespace freshet::simulation
