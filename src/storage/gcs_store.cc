// Google Cloud Storage, through its JSON API.
#include <nlohmann/json.hpp>

#include "base/calendar.h"
#include "base/text.h"
#include "net/google_credentials.h"
#include "storage/http_store.h"
#include "storage/remote.h"

namespace freshet::storage {
namespace {

using nlohmann::json;

// Google's page on transcoding: without this header, an object with `Content-Encoding: gzip` is served decompressed,
// and Range is ignored. Sizes and offsets here are all of the stored bytes.
constexpr const char* kStoredBytes = "Accept-Encoding: gzip";

std::string range_header(Bytes offset, Bytes size) { return "Range: " + byte_range(offset, size); }

std::string gcs_field(const json& object, const char* name) {
  return object.contains(name) && object.at(name).is_string() ? object.at(name).get<std::string>() : "";
}

// Checkpoints hold stamps, so a stamp stays the time of the last change.
ObjectInfo gcs_info(const std::string& root, const json& object) {
  const std::int64_t nanos = parse_timestamp(gcs_field(object, "updated")).value_or(Timestamp{}).micros * 1000;
  return {text("{}/{}", root, gcs_field(object, "name")), parse_number<Bytes>(gcs_field(object, "size")).value_or(0),
          nanos, false, nanos};
}

std::unexpected<Error> gcs_refusal(RequestKind kind, const std::string& path, const net::HttpResponse& answer) {
  const json body = json::parse(answer.body, nullptr, /*allow_exceptions=*/false);
  const std::string said = body.contains("error") ? gcs_field(body.at("error"), "message") : "";
  const std::string message =
      describe_failure(kind, path, trim(text("GCS answered {} {}", answer.status, excerpt(said, 300))));
  if (answer.status != 403) return fail(Fault::transient, "{}", message);
  const char* right = kind == RequestKind::list ? "list" : kind == RequestKind::put ? "create" : "get";
  return denied(text("{}; it needs the right storage.objects.{}", message, right));
}

class GcsService {
 public:
  // Without `tokens`, no credentials are sent.
  GcsService(std::string endpoint, net::TokenSource tokens)
      : endpoint_(std::move(endpoint)), tokens_(std::move(tokens)) {}

  [[nodiscard]] std::string objects_url(const std::string& path, std::string_view api = "") const {
    return text("{}{}/storage/v1/b/{}/o", endpoint_, api, net::url_escape(Location::parse(path).bucket));
  }
  [[nodiscard]] std::string object_url(const std::string& path) const {
    return text("{}/{}", objects_url(path), net::url_escape(Location::parse(path).key));
  }

  // An answer that is neither a success nor of the status `also_taken` is a failure.
  Result<net::HttpResponse> send(RequestKind kind, const std::string& path, net::HttpRequest request,
                                 long also_taken = 0, Bytes expected = 0) {
    if (tokens_) {
      const auto token = tokens_();
      if (!token) return fail(Fault::transient, "{}", describe_failure(kind, path, token.error().message));
      request.headers.push_back("Authorization: Bearer " + token->value);
    }
    TRY_ASSIGN(net::HttpResponse answer, send_to_store(gate_, kind, path, std::move(request), expected));
    if (answer.status / 100 != 2 && answer.status != also_taken) return gcs_refusal(kind, path, answer);
    return answer;
  }

  // `type` is the upload's, with any further parameters.
  Result<net::HttpResponse> upload(const std::string& path, std::string_view type, std::string bytes,
                                   long also_taken = 0) {
    return send(
        RequestKind::put, path,
        {.url = text("{}?name={}&uploadType={}", objects_url(path, "/upload"),
                     net::url_escape(Location::parse(path).key), type),
         .headers = {type == "resumable" ? "Content-Type: application/json" : "Content-Type: application/octet-stream"},
         .method = "POST",
         .body = std::move(bytes)},
        also_taken);
  }

  // A session's URL is its own credential.
  void cancel_upload(const std::string& path, const std::string& session) {
    std::ignore = send_to_store(gate_, RequestKind::remove, path,
                                {.url = session, .headers = {"Content-Length: 0"}, .method = "DELETE"});
  }

 private:
  RequestGate gate_;
  std::string endpoint_;
  net::TokenSource tokens_;
};

// A resumable upload makes its object only when a request states the total size.
class GcsWriter final : public BlockWriter {
 public:
  GcsWriter(GcsService& service, std::string path) : service_(service), path_(std::move(path)) {}

  ~GcsWriter() override {
    if (!session_.empty()) service_.cancel_upload(path_, session_);
  }

  Result<void> begin() {
    TRY_ASSIGN(net::HttpResponse begun, service_.upload(path_, "resumable", "{}"));
    session_ = begun.headers["location"];
    return {};
  }

 private:
  static constexpr long kIncomplete = 308;

  Result<void> send_whole(std::string bytes) override {
    TRY(service_.upload(path_, "media", std::move(bytes)));
    return {};
  }

  // The service may keep less than it was sent, and then says in `Range` how much it has.
  Result<void> send_block(std::string bytes, bool is_last) override {
    if (session_.empty()) TRY(begin());
    const Bytes end = stored_ + std::ssize(bytes);
    while (true) {
      const std::string range =
          text("Content-Range: bytes {}-{}/{}", stored_, end - 1, is_last ? std::to_string(end) : "*");
      TRY_ASSIGN(net::HttpResponse answer, service_.send(RequestKind::put, path_,
                                                         {.url = session_,
                                                          .headers = {range, "Content-Type: application/octet-stream"},
                                                          .method = "PUT",
                                                          .body = bytes},
                                                         kIncomplete));
      if (is_last && answer.status != kIncomplete) break;
      const std::string& kept = answer.headers["range"];
      const Bytes now = parse_number<Bytes>(kept.substr(kept.find('-') + 1)).value_or(-1) + 1;
      if (now <= stored_ || now > end || (is_last && now == end))
        return fail(Fault::transient, "cannot write {}: the upload makes no progress", path_);
      bytes.erase(0, now - std::exchange(stored_, now));
      if (bytes.empty()) return {};
    }
    session_.clear();
    return {};
  }

  GcsService& service_;
  std::string path_;
  std::string session_;
  Bytes stored_ = 0;
};

class GcsStore final : public Store {
 public:
  GcsStore(std::string endpoint, net::TokenSource tokens) : service_(std::move(endpoint), std::move(tokens)) {}

  bool is_slow(const std::string& /*path*/) override { return true; }

  Result<std::optional<ObjectInfo>> stat(const std::string& path) override {
    const Location location = Location::parse(path);
    if (location.key.empty()) return ObjectInfo{.path = path, .is_folder = true};
    const auto info = [&](const json& object) {
      return object.is_null() ? std::nullopt : std::optional(gcs_info(location.root, object));
    };
    return or_by_listing(describe(path).transform(info), path, [&](const std::string& prefix) {
      return list_page(prefix, "&maxResults=1").transform([&](const json& page) {
        const json items = page.value("items", json::array());
        return info(items.empty() ? json() : items.front());
      });
    });
  }

  Result<std::vector<ObjectInfo>> list(const std::string& folder, const Filter& wanted) override {
    const std::string root = Location::parse(folder).root;
    std::vector<ObjectInfo> objects;
    TRY(list_pages(folder, "", [&](const json& page) {
      for (const json& item : page.value("items", json::array())) {
        if (ObjectInfo object = gcs_info(root, item); is_listed(folder, object.path, wanted))
          objects.push_back(std::move(object));
      }
    }));
    return objects;
  }

  Result<std::set<std::string>> list_folders(const std::string& folder) override {
    std::set<std::string> names;
    TRY(list_pages(folder, "&delimiter=%2F", [&](const json& page) {
      for (const std::string& prefix : page.value("prefixes", std::vector<std::string>()))
        names.insert(file_name(prefix.substr(0, prefix.size() - 1)));
    }));
    return names;
  }

  Result<std::unique_ptr<ObjectReader>> open(const std::string& path) override {
    TRY_ASSIGN(const json object, describe(path));
    if (object.is_null()) return no_such_object(path);
    const ObjectInfo info = gcs_info(Location::parse(path).root, object);
    const std::string url =
        text("{}?alt=media&generation={}", service_.object_url(path), gcs_field(object, "generation"));
    return make_remote_reader(info, [this, info, url](Bytes offset, Bytes size) -> Result<std::string> {
      TRY_ASSIGN(net::HttpResponse answer,
                 service_.send(RequestKind::get, info.path,
                               {.url = url, .headers = {kStoredBytes, range_header(offset, size)}}, 404, size));
      if (answer.status == 404) return rewritten_meanwhile(info.path);
      if (answer.status == 206) return std::move(answer.body);
      if (std::ssize(answer.body) == info.size) return answer.body.substr(offset, size);
      return fail(Fault::transient,
                  "cannot read {}: GCS did not send its stored bytes; a proxy may have dropped Accept-Encoding",
                  info.path);
    });
  }

  Result<std::string> get(const std::string& path) override {
    auto answer = service_.send(
        RequestKind::get, path,
        {.url = service_.object_url(path) + "?alt=media", .headers = {kStoredBytes, range_header(0, kWholeRead)}}, 404,
        kMiB);
    if (answer && answer->status == 404) return no_such_object(path);
    // An empty object has no such range.
    return answer && std::ssize(answer->body) < kWholeRead ? std::move(answer->body) : Store::get(path);
  }

  Result<std::unique_ptr<ObjectWriter>> create(const std::string& path) override {
    return std::make_unique<GcsWriter>(service_, path);
  }

  Result<void> put_new(const std::string& path, std::string_view bytes) override {
    constexpr long kExists = 412;
    TRY_ASSIGN(const net::HttpResponse answer,
               service_.upload(path, "media&ifGenerationMatch=0", std::string(bytes), kExists));
    return answer.status == kExists ? already_there(path) : Result<void>();
  }

  Result<void> try_writing(const std::string& path) override { return GcsWriter(service_, path).begin(); }

  void discard(const std::string& path) override {
    std::ignore = service_.send(RequestKind::remove, path, {.url = service_.object_url(path), .method = "DELETE"});
  }

 private:
  static Result<json> document_in(const std::string& path, const net::HttpResponse& answer) {
    json document = json::parse(answer.body, nullptr, /*allow_exceptions=*/false);
    if (document.is_object()) return document;
    return fail(Fault::transient, "the answer about {} is not GCS's; check `endpoint`", path);
  }

  // Null if there is no such object.
  Result<json> describe(const std::string& path) {
    TRY_ASSIGN(const net::HttpResponse answer,
               service_.send(RequestKind::head, path, {.url = service_.object_url(path)}, 404));
    return answer.status == 404 ? json() : document_in(path, answer);
  }

  Result<json> list_page(const std::string& prefix, std::string_view parameters) {
    const std::string url =
        text("{}?prefix={}&fields=nextPageToken,prefixes,items(name,size,updated){}", service_.objects_url(prefix),
             net::url_escape(Location::parse(prefix).key), parameters);
    return service_.send(RequestKind::list, prefix, {.url = url}).and_then(std::bind_front(document_in, prefix));
  }

  Result<void> list_pages(const std::string& folder, const std::string& parameters,
                          const std::function<void(const json&)>& take) {
    for (std::string next;;) {
      TRY_ASSIGN(const json page, list_page(folder + "/", parameters + next));
      take(page);
      if (gcs_field(page, "nextPageToken").empty()) return {};
      next = "&pageToken=" + net::url_escape(gcs_field(page, "nextPageToken"));
    }
  }

  GcsService service_;
};

std::string gcs_endpoint(const GcsConnection& connection) {
  const std::string stated = or_environment(connection.endpoint, "STORAGE_EMULATOR_HOST");
  if (stated.empty()) return "https://storage.googleapis.com";
  return net::origin_of(stated.contains("://") ? stated : "http://" + stated);
}

}  // namespace

Result<std::unique_ptr<Store>> make_gcs_store(const GcsConnection& connection) {
  const std::string endpoint = gcs_endpoint(connection);
  // Credentials are never sent in the clear.
  if (connection.anonymous || !endpoint.starts_with("https://")) return std::make_unique<GcsStore>(endpoint, nullptr);
  const auto token =
      std::make_shared<net::Renewed<net::Token>>(std::bind_front(net::fetch_google_token, connection.credentials));
  return std::make_unique<GcsStore>(endpoint, [token] { return token->current(); });
}

Result<std::unique_ptr<Store>> make_gcs_store(const GcsConnection& connection, const Lease<std::string>& first,
                                              Renew<std::string> renew) {
  const std::string endpoint = gcs_endpoint(connection);
  if (is_exposed(endpoint)) return invalid("a token for GCS is not sent to {} in the clear; use https://", endpoint);
  const auto token = std::make_shared<Leased<std::string>>(first, std::move(renew));
  return std::make_unique<GcsStore>(endpoint, [token] { return Result<net::Token>(net::Token{token->current()}); });
}

}  // namespace freshet::storage
