// Azure's Blob service, which accounts with a hierarchical namespace have too.
#include <array>
#include <functional>

#include "base/ids.h"
#include "base/text.h"
#include "storage/azure_service.h"
#include "storage/http_store.h"
#include "storage/remote.h"

namespace freshet::storage {
namespace {

constexpr long kNoSuchBlob = 404;

// The text of each element of that name. The service's listings do not nest an element within its own kind.
std::vector<std::string_view> xml_elements(std::string_view xml, std::string_view name) {
  const std::string opening = text("<{}>", name);
  const std::string closing = text("</{}>", name);
  std::vector<std::string_view> found;
  for (std::size_t at = 0; (at = xml.find(opening, at)) != std::string_view::npos;) {
    const std::size_t begin = at + opening.size();
    at = xml.find(closing, begin);
    found.push_back(xml.substr(begin, at - begin));
  }
  return found;
}

// Empty if there is no such element.
std::string xml_text(std::string_view xml, std::string_view name) {
  using Entity = std::pair<std::string_view, std::string_view>;
  constexpr std::array kEntities{Entity{"&lt;", "<"}, Entity{"&gt;", ">"}, Entity{"&quot;", "\""},
                                 Entity{"&apos;", "'"}, Entity{"&amp;", "&"}};
  const auto elements = xml_elements(xml, name);
  std::string value(elements.empty() ? "" : elements.front());
  for (const auto& [entity, character] : kEntities) {
    for (std::size_t at = 0; (at = value.find(entity, at)) != std::string::npos; ++at)
      value.replace(at, entity.size(), character);
  }
  return value;
}

// Checkpoints hold stamps, so a stamp stays the time of the last change.
ObjectInfo blob_info(std::string path, const std::string& size, const std::string& modified) {
  const std::int64_t nanos = net::parse_http_date(modified).value_or(Time()).time_since_epoch().count() * 1'000'000;
  return {std::move(path), parse_number<Bytes>(size).value_or(0), nanos, false, nanos};
}

ObjectInfo listed_blob(const std::string& root, std::string_view blob) {
  ObjectInfo info = blob_info(text("{}/{}", root, xml_text(blob, "Name")), xml_text(blob, "Content-Length"),
                              xml_text(blob, "Last-Modified"));
  // An account with a hierarchical namespace lists its folders too.
  info.is_folder = xml_text(blob, "ResourceType") == "directory";
  return info;
}

BlobService::Call whole_blob(std::string bytes) {
  return {.kind = RequestKind::put, .headers = {{"x-ms-blob-type", "BlockBlob"}}, .body = std::move(bytes)};
}

// No reader sees blocks until they are listed, and the service drops those that never are.
class BlobWriter final : public BlockWriter {
 public:
  BlobWriter(BlobService& service, std::string path) : service_(service), path_(std::move(path)) {}

  Result<void> stage(std::string bytes) {
    // Ids must be Base64 of one length, which any 24 digits are. Two writers of one blob must not share any.
    const std::string id = text("{:019}{:05}", writer_, blocks_++);
    listed_ += text("<Latest>{}</Latest>", id);
    TRY(service_.send(
        path_, {.kind = RequestKind::put, .query = {{"comp", "block"}, {"blockid", id}}, .body = std::move(bytes)}));
    return {};
  }

 private:
  Result<void> send_whole(std::string bytes) override {
    TRY(service_.send(path_, whole_blob(std::move(bytes))));
    return {};
  }

  Result<void> send_block(std::string bytes, bool is_last) override {
    TRY(stage(std::move(bytes)));
    if (!is_last) return {};
    TRY(service_.send(path_,
                      {.kind = RequestKind::put,
                       .query = {{"comp", "blocklist"}},
                       .body = text(R"(<?xml version="1.0" encoding="utf-8"?><BlockList>{}</BlockList>)", listed_)}));
    return {};
  }

  BlobService& service_;
  std::string path_;
  std::int64_t writer_ = random_id();
  std::string listed_;
  int blocks_ = 0;
};

class AzureStore final : public Store {
 public:
  explicit AzureStore(std::unique_ptr<BlobService> service) : service_(std::move(service)) {}

  bool is_slow(const std::string& /*path*/) override { return true; }

  Result<std::optional<ObjectInfo>> stat(const std::string& path) override {
    if (Location::parse(path).key.empty()) return ObjectInfo{.path = path, .is_folder = true};
    const auto described = [&](net::HttpResponse head) {
      return head.status == kNoSuchBlob ? std::nullopt : std::optional(described_by(path, head));
    };
    return or_by_listing(head_of(path).transform(described), path, [&](const std::string& prefix) {
      return list_page(prefix, {{"maxresults", "1"}}).transform([&](const std::string& page) {
        const auto blobs = xml_elements(page, "Blob");
        return blobs.empty() ? std::nullopt : std::optional(listed_blob(Location::parse(path).root, blobs.front()));
      });
    });
  }

  Result<std::vector<ObjectInfo>> list(const std::string& folder, const Filter& wanted) override {
    const std::string root = Location::parse(folder).root;
    std::vector<ObjectInfo> objects;
    TRY(list_pages(folder, {}, [&](std::string_view page) {
      for (const std::string_view blob : xml_elements(page, "Blob")) {
        ObjectInfo object = listed_blob(root, blob);
        if (!object.is_folder && is_listed(folder, object.path, wanted)) objects.push_back(std::move(object));
      }
    }));
    return objects;
  }

  Result<std::unique_ptr<ObjectReader>> open(const std::string& path) override {
    TRY_ASSIGN(net::HttpResponse head, head_of(path));
    if (head.status == kNoSuchBlob) return no_such_object(path);
    const auto fetch = [this, path, etag = head.headers["etag"]](Bytes offset, Bytes size) -> Result<std::string> {
      TRY_ASSIGN(net::HttpResponse answer, service_->send(path, {.headers = {range(offset, size), {"if-match", etag}},
                                                                 .also_taken = {412},
                                                                 .expected = size}));
      if (answer.status == 412) return rewritten_meanwhile(path);
      return std::move(answer.body);
    };
    return make_remote_reader(described_by(path, head), fetch);
  }

  Result<std::string> get(const std::string& path) override {
    constexpr long kEmpty = 416;
    TRY_ASSIGN(net::HttpResponse answer,
               service_->send(
                   path, {.headers = {range(0, kWholeRead)}, .also_taken = {kNoSuchBlob, kEmpty}, .expected = kMiB}));
    if (answer.status == kNoSuchBlob) return no_such_object(path);
    if (answer.status == kEmpty) return "";
    return std::ssize(answer.body) < kWholeRead ? std::move(answer.body) : Store::get(path);
  }

  Result<std::unique_ptr<ObjectWriter>> create(const std::string& path) override {
    return std::make_unique<BlobWriter>(*service_, path);
  }

  // The reference promises 412 for a blob that exists, and the service answers 409 BlobAlreadyExists.
  Result<void> put_new(const std::string& path, std::string_view bytes) override {
    BlobService::Call call = whole_blob(std::string(bytes));
    call.headers["if-none-match"] = "*";
    call.also_taken = {409, 412};
    TRY_ASSIGN(net::HttpResponse answer, service_->send(path, std::move(call)));
    const std::string& code = answer.headers["x-ms-error-code"];
    if (code == "BlobAlreadyExists" || code == "ConditionNotMet") return already_there(path);
    if (answer.status / 100 != 2)
      return fail(Fault::transient, "cannot write {}: Azure answered {} {}", path, answer.status, code);
    return {};
  }

  Result<void> try_writing(const std::string& path) override { return BlobWriter(*service_, path).stage("-"); }

  void discard(const std::string& path) override { std::ignore = service_->send(path, {.kind = RequestKind::remove}); }

 private:
  using Query = std::map<std::string, std::string>;

  static Query::value_type range(Bytes offset, Bytes size) { return {"x-ms-range", byte_range(offset, size)}; }

  static ObjectInfo described_by(const std::string& path, net::HttpResponse& head) {
    ObjectInfo info = blob_info(path, head.headers["content-length"], head.headers["last-modified"]);
    info.is_folder = head.headers["x-ms-meta-hdi_isfolder"] == "true";
    return info;
  }

  Result<net::HttpResponse> head_of(const std::string& path) {
    return service_->send(path, {.kind = RequestKind::head, .also_taken = {kNoSuchBlob}});
  }

  Result<std::string> list_page(const std::string& prefix, Query query) {
    query.insert({{"restype", "container"}, {"comp", "list"}});
    if (std::string key = Location::parse(prefix).key; !key.empty()) query["prefix"] = std::move(key);
    TRY_ASSIGN(net::HttpResponse page, service_->send(prefix, {.kind = RequestKind::list, .query = std::move(query)}));
    if (!page.body.contains("</EnumerationResults>"))
      return fail(Fault::transient, "cannot list {}: the answer is not Azure's; check `endpoint`", prefix);
    return std::move(page.body);
  }

  Result<void> list_pages(const std::string& folder, Query query, const std::function<void(std::string_view)>& take) {
    while (true) {
      TRY_ASSIGN(const std::string page, list_page(folder + "/", query));
      take(page);
      query["marker"] = xml_text(page, "NextMarker");
      if (query["marker"].empty()) return {};
    }
  }

  std::unique_ptr<BlobService> service_;
};

std::unique_ptr<Store> azure_store_over(std::unique_ptr<BlobService> service) {
  return std::make_unique<AzureStore>(std::move(service));
}

}  // namespace

Result<std::unique_ptr<Store>> make_azure_store(const AzureConnection& connection, const Location& location) {
  return BlobService::open(connection, location).transform(azure_store_over);
}

Result<std::unique_ptr<Store>> make_azure_store(const AzureConnection& connection, const Location& location,
                                                Lease<std::string> first, Renew<std::string> renew) {
  const auto signature = std::make_shared<Leased<std::string>>(std::move(first), std::move(renew));
  return BlobService::open(connection, location, [signature] { return signature->current(); })
      .transform(azure_store_over);
}

}  // namespace freshet::storage
