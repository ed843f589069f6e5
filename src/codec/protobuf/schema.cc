#include "codec/protobuf/schema.h"

#include <google/protobuf/compiler/importer.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>

#include "base/text.h"
#include "codec/protobuf/known_imports.h"

namespace freshet::codec::protobuf {
namespace {

namespace pb = google::protobuf;

constexpr const char* kMainFile = "(schema).proto";

// Confluent's Java serializer writes a map as the compiler sees it: a nested message with `option map_entry = true`.
// The parser refuses that option, so it passes through under this name, and MapEntries gives it its own again.
constexpr std::string_view kMapEntry = "map_entry";
constexpr std::string_view kMapEntryInTransit = "map_entry_in_transit";

std::string with_map_entries_renamed(std::string source) {
  for (std::size_t at = 0; (at = source.find(kMapEntry, at)) != std::string::npos; at += kMapEntry.size()) {
    const std::string_view whole = source;
    if (trim(whole.substr(0, at)).ends_with("option") && trim(whole.substr(at + kMapEntry.size())).starts_with('='))
      source.replace(at, kMapEntry.size(), kMapEntryInTransit);
  }
  return source;
}

class MapEntries final : public pb::DescriptorDatabase {
 public:
  explicit MapEntries(pb::DescriptorDatabase& parsed) : parsed_(parsed) {}

  bool FindFileByName(absl::string_view name, pb::FileDescriptorProto* file) override {
    if (!parsed_.FindFileByName(name, file)) return false;
    for (pb::DescriptorProto& message : *file->mutable_message_type()) restore(message);
    return true;
  }
  bool FindFileContainingSymbol(absl::string_view /*symbol*/, pb::FileDescriptorProto* /*file*/) override {
    return false;
  }
  bool FindFileContainingExtension(absl::string_view /*type*/, int /*number*/,
                                   pb::FileDescriptorProto* /*file*/) override {
    return false;
  }

 private:
  static void restore(pb::DescriptorProto& message) {
    for (pb::DescriptorProto& nested : *message.mutable_nested_type()) restore(nested);
    if (!message.has_options()) return;
    auto& options = *message.mutable_options()->mutable_uninterpreted_option();
    const auto marked = std::ranges::find_if(options, [](const pb::UninterpretedOption& option) {
      return option.name_size() == 1 && option.name(0).name_part() == kMapEntryInTransit;
    });
    if (marked == options.end()) return;
    message.mutable_options()->set_map_entry(marked->identifier_value() == "true");
    options.erase(marked);
  }

  pb::DescriptorDatabase& parsed_;
};

class Sources final : public pb::compiler::SourceTree {
 public:
  explicit Sources(std::map<std::string, std::string> texts) : texts_(std::move(texts)) {
    for (auto& [name, source] : texts_) source = with_map_entries_renamed(std::move(source));
    texts_.merge(known_imports());
  }

  pb::io::ZeroCopyInputStream* Open(absl::string_view name) override {
    const auto found = texts_.find(std::string(name));
    if (found == texts_.end()) return nullptr;
    return new pb::io::ArrayInputStream(found->second.data(), static_cast<int>(found->second.size()));
  }

 private:
  std::map<std::string, std::string> texts_;
};

std::unexpected<Error> no_such_message() {
  return invalid("its header names a message type that its schema does not have");
}

struct Complaints final : pb::compiler::MultiFileErrorCollector {
  void RecordError(absl::string_view file, int /*line*/, int /*column*/, absl::string_view message) override {
    if (first.empty()) first = text("{}: {}", std::string_view(file), std::string_view(message));
  }
  std::string first;
};

}  // namespace

// A file is looked for among the descriptors, then the texts, then those that the library has built in.
struct Types::Pool {
  explicit Pool(std::map<std::string, std::string> texts) : sources(std::move(texts)) {
    parsed.RecordErrorsTo(&complaints);
  }

  Result<void> load(const std::string& name) {
    file = pool.FindFileByName(name);
    return file != nullptr ? Result<void>() : invalid("the Protobuf schema cannot be used: {}", complaints.first);
  }

  Sources sources;
  Complaints complaints;
  pb::SimpleDescriptorDatabase described;
  pb::DescriptorPoolDatabase built_in{*pb::DescriptorPool::generated_pool()};
  pb::compiler::SourceTreeDescriptorDatabase parsed{&sources, &built_in};
  MapEntries mended{parsed};
  pb::MergedDescriptorDatabase all{&described, &mended};
  pb::DescriptorPool pool{&all, parsed.GetValidationErrorCollector()};
  const pb::FileDescriptor* file = nullptr;
  const pb::Descriptor* message = nullptr;
};

Types::Types(std::map<std::string, std::string> sources) : pool_(std::make_unique<Pool>(std::move(sources))) {}

Types::~Types() = default;

Result<std::shared_ptr<Types>> Types::from_descriptor(const std::string& descriptor, const std::string& message) {
  pb::FileDescriptorSet files;
  if (!files.ParseFromString(descriptor) || files.file().empty()) {
    return invalid(
        "the `descriptor` is not a descriptor set; make one with `protoc --include_imports --descriptor_set_out=FILE`");
  }
  std::shared_ptr<Types> types(new Types({}));
  Pool& pool = *types->pool_;
  for (const pb::FileDescriptorProto& file : files.file()) pool.described.Add(file);
  std::vector<std::string> names;
  for (const pb::FileDescriptorProto& file : files.file()) {
    TRY(pool.load(file.name()));
    for (int index = 0; index < pool.file->message_type_count(); ++index) {
      const pb::Descriptor* type = pool.file->message_type(index);
      if (!type->full_name().starts_with("google.")) names.emplace_back(type->full_name());
      if (type->name() == message) pool.message = type;
    }
  }
  if (message.empty() && pool.file->message_type_count() == 1) pool.message = pool.file->message_type(0);
  if (const pb::Descriptor* named = pool.pool.FindMessageTypeByName(message)) pool.message = named;
  if (pool.message == nullptr) return invalid("`message` must be one of {}", excerpt(join(names, ", "), 300));
  return types;
}

Result<std::shared_ptr<Types>> Types::from_source(const std::string& source,
                                                  std::map<std::string, std::string> imports) {
  imports[kMainFile] = source;
  std::shared_ptr<Types> types(new Types(std::move(imports)));
  TRY(types->pool_->load(kMainFile));
  return types;
}

Result<const pb::Descriptor*> Types::find(const std::vector<int>& indexes) const {
  if (indexes.empty()) return pool_->message;
  const pb::Descriptor* type = nullptr;
  for (const int index : indexes) {
    if (index < 0 || index >= (type == nullptr ? pool_->file->message_type_count() : type->nested_type_count())) {
      return no_such_message();
    }
    type = type == nullptr ? pool_->file->message_type(index) : type->nested_type(index);
  }
  return type;
}

Result<const pb::Descriptor*> Types::find_in_name_order(int index) const {
  std::vector<const pb::Descriptor*> all;
  all.reserve(pool_->file->message_type_count());
  for (int top = 0; top < pool_->file->message_type_count(); ++top) all.push_back(pool_->file->message_type(top));
  for (std::size_t outer = 0; outer < all.size(); ++outer) {
    for (int inner = 0; inner < all[outer]->nested_type_count(); ++inner) all.push_back(all[outer]->nested_type(inner));
  }
  if (index < 0 || index >= std::ssize(all)) return no_such_message();
  std::ranges::sort(all, {}, &pb::Descriptor::full_name);
  return all[index];
}

}  // namespace freshet::codec::protobuf
