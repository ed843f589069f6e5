// S3 through AWS's own SDK, because Arrow's file system hides ETags.
#include <aws/core/client/RetryStrategy.h>
#include <aws/core/http/HttpRequest.h>
#include <aws/core/utils/HashingUtils.h>
#include <aws/s3/S3Client.h>
#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/DeleteObjectsRequest.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/s3/model/UploadPartRequest.h>
#include <xxhash.h>

#include <map>
#include <ranges>
#include <spanstream>
#include <thread>

#include "base/damage.h"
#include "base/text.h"
#include "model/definition/location.h"
#include "net/aws.h"
#include "net/http.h"
#include "storage/remote.h"
#include "storage/request_gate.h"

namespace freshet::storage {
namespace {

namespace s3 = Aws::S3::Model;
using Aws::Http::HttpResponseCode;
using Aws::S3::S3Client;

// S3 takes 10,000 parts, each but the last of at least 5 MiB.
constexpr Bytes kPartSize = 8 * kMiB;
// An object of up to this size goes in one request, and a larger one two parts at a time.
constexpr Bytes kMostUnsent = 2 * kPartSize;
constexpr std::size_t kMostKeysInADelete = 1000;

std::string_view s3_right_to(std::string_view action) {
  if (action == "list") return "s3:ListBucket";
  if (action == "abort") return "s3:AbortMultipartUpload";
  return action == "write" ? "s3:PutObject" : action == "delete" ? "s3:DeleteObject" : "s3:GetObject";
}

// Why S3 refuses this request, though it knows the credentials. Empty if that is not what it says.
std::string s3_denial(std::string_view action, const Aws::S3::S3Error& error) {
  const std::string& name = error.GetExceptionName();
  const std::string& said = error.GetMessage();
  if (name == "InvalidObjectState") return "it is archived, as in Glacier; restore it, or leave it out with `pattern`";
  if (error.GetResponseCode() >= HttpResponseCode::INTERNAL_SERVER_ERROR) return "";
  if ((name.starts_with("KMS.") && !name.contains("Throttling")) || (name == "AccessDenied" && said.contains("kms:"))) {
    return text("its KMS key cannot be used; that needs an enabled key and the right {} ({} {})",
                action == "read" ? "kms:Decrypt" : "kms:GenerateDataKey", name, said);
  }
  // The answer to a HEAD has no body, and so no name.
  if (name == "AccessDenied" || (name.empty() && error.GetResponseCode() == HttpResponseCode::FORBIDDEN))
    return text("access is denied; check the credentials, and that they have the right {} ({})", s3_right_to(action),
                trim(text("{} {}", name, said)));
  return "";
}

std::unexpected<Error> s3_failure(std::string_view action, std::string_view path, const Aws::S3::S3Error& error) {
  if (const std::string denial = s3_denial(action, error); !denial.empty())
    return denied(text("cannot {} {}: {}", action, path, denial));
  const HttpResponseCode status = error.GetResponseCode();
  std::string reason = text("{} {}", error.GetExceptionName(), error.GetMessage());
  if (status == HttpResponseCode::PRECONDITION_FAILED) reason = "it was written again meanwhile";
  if (status == HttpResponseCode::MOVED_PERMANENTLY)
    reason = "the bucket is in another region; set the connection's `region`";
  if (status == HttpResponseCode::FORBIDDEN)
    reason = text("access is denied; check the credentials and their permissions ({})", trim(reason));
  std::string message = text("cannot {} {}: {}", action, path, trim(reason));
  if (error.GetErrorType() == Aws::S3::S3Errors::NO_SUCH_KEY) return missing(std::move(message));
  const bool is_throttled = status == HttpResponseCode::SERVICE_UNAVAILABLE;
  return std::unexpected(
      Error{.fault = Fault::transient, .message = message, .code = std::string(is_throttled ? kSlowDownCode : "")});
}

// The result of a call, or its failure.
template <class Outcome>
auto result_of(std::string_view action, std::string_view path, Outcome outcome)
    -> Result<std::remove_cvref_t<decltype(outcome.GetResult())>> {
  if (!outcome.IsSuccess()) return s3_failure(action, path, outcome.GetError());
  return outcome.GetResultWithOwnership();
}

// Leaves a 503 to the gate, which then also sends fewer requests at once.
class RetryUnlessThrottled final : public Aws::Client::StandardRetryStrategy {
 public:
  using StandardRetryStrategy::StandardRetryStrategy;

  [[nodiscard]] bool ShouldRetry(const Aws::Client::AWSError<Aws::Client::CoreErrors>& error,
                                 long retries) const override {
    return error.GetResponseCode() != HttpResponseCode::SERVICE_UNAVAILABLE &&
           StandardRetryStrategy::ShouldRetry(error, retries);
  }
};

template <class Request>
Request request_for(const std::string& path) {
  const Location location = Location::parse(path);
  Request request;
  request.SetBucket(location.bucket);
  request.SetKey(location.key);
  return request;
}

std::string md5_of(Aws::IOStream& body) {
  return Aws::Utils::HashingUtils::Base64Encode(Aws::Utils::HashingUtils::CalculateMD5(body));
}

// S3's reference says of Content-MD5: "This functionality is not supported for directory buckets."
bool takes_md5(const std::string& path) { return !Location::parse(path).bucket.ends_with("--x-s3"); }

// The SDK's type of stream could be written to, but the SDK only reads it.
std::shared_ptr<Aws::IOStream> stream_over(std::string_view bytes) {
  return std::make_shared<std::spanstream>(std::span(const_cast<char*>(bytes.data()), bytes.size()), std::ios::in);
}

template <class Request>
Request with_body(const std::string& path, std::string_view body) {
  auto request = request_for<Request>(path);
  request.SetBody(stream_over(body));
  request.SetContentLength(std::ssize(body));
  if (takes_md5(path)) request.SetContentMD5(md5_of(*stream_over(body)));
  return request;
}

// A stamp is a hash of the ETag, because times come to the second in some answers and to the millisecond in others.
std::int64_t stamp_of(std::string etag) {
  std::erase(etag, '"');
  return static_cast<std::int64_t>(XXH64(etag.data(), etag.size(), 0));
}

ObjectInfo info_of(std::string path, Bytes size, const auto& object) {
  return {std::move(path), size, object.GetLastModified().Millis() * 1'000'000, false, stamp_of(object.GetETag())};
}

Result<std::string> body_of(const std::string& path, const s3::GetObjectResult& result) {
  std::string body(result.GetContentLength(), '\0');
  if (!result.GetBody().read(body.data(), std::ssize(body))) return stopped_short(path);
  return body;
}

// A client, and the gate that its calls go through.
struct S3Access {
  std::shared_ptr<const S3Client> client;
  RequestGate gate;

  Result<void> put(const std::string& path, std::string bytes) {
    const Bytes size = std::ssize(bytes);
    const auto send = [client = client, path,
                       body = std::make_shared<const std::string>(std::move(bytes))]() -> Result<void> {
      TRY(result_of("write", path, client->PutObject(with_body<s3::PutObjectRequest>(path, *body))));
      return {};
    };
    return never_changes(path) ? gate.send_repeatable(RequestKind::put, size, send) : gate.send(RequestKind::put, send);
  }

  // For a call that must not be sent twice at once. `call` returns the SDK's outcome.
  auto write(const std::string& path, const auto& call) {
    return gate.send(RequestKind::put, [&] { return result_of("write", path, call()); });
  }
};

class S3Writer final : public ObjectWriter {
 public:
  S3Writer(S3Access& access, std::string path) : access_(access), client_(*access.client), path_(std::move(path)) {}

  ~S3Writer() override {
    if (upload_.empty()) return;
    const auto request = request_for<s3::AbortMultipartUploadRequest>(path_).WithUploadId(upload_);
    std::ignore = access_.write(path_, [&] { return client_.AbortMultipartUpload(request); });
  }

  Result<void> write(std::string_view bytes) override {
    while (!bytes.empty()) {
      if (std::ssize(unsent_) == kMostUnsent) TRY(send_parts());
      const std::string_view fitting = bytes.substr(0, kMostUnsent - unsent_.size());
      unsent_ += fitting;
      bytes.remove_prefix(fitting.size());
    }
    return {};
  }

  Result<void> finish() override {
    if (upload_.empty()) return access_.put(path_, std::move(unsent_));
    TRY(send_parts());
    const auto request =
        request_for<s3::CompleteMultipartUploadRequest>(path_).WithUploadId(upload_).WithMultipartUpload(parts_);
    TRY(access_.write(path_, [&] { return client_.CompleteMultipartUpload(request); }));
    upload_.clear();
    return {};
  }

 private:
  Result<void> send_parts() {
    if (upload_.empty()) {
      const auto request = request_for<s3::CreateMultipartUploadRequest>(path_);
      TRY_ASSIGN(const auto begun, access_.write(path_, [&] { return client_.CreateMultipartUpload(request); }));
      upload_ = begun.GetUploadId();
    }
    std::vector<s3::CompletedPart> sent((unsent_.size() + kPartSize - 1) / kPartSize);
    TRY(run_together(sent.size(), [&](std::size_t index) -> Result<void> {
      const int number = static_cast<int>(parts_.GetParts().size() + index) + 1;
      const std::string_view body = std::string_view(unsent_).substr(index * kPartSize, kPartSize);
      const auto upload = [&] {
        return client_.UploadPart(
            with_body<s3::UploadPartRequest>(path_, body).WithUploadId(upload_).WithPartNumber(number));
      };
      TRY_ASSIGN(const auto part, access_.write(path_, upload));
      sent[index].WithPartNumber(number).WithETag(part.GetETag());
      return {};
    }));
    for (s3::CompletedPart& part : sent) parts_.AddParts(std::move(part));
    unsent_.clear();
    return {};
  }

  S3Access& access_;
  const S3Client& client_;
  std::string path_;
  std::string unsent_;
  std::string upload_;
  s3::CompletedMultipartUpload parts_;
};

class LeasedCredentials final : public Aws::Auth::AWSCredentialsProvider {
 public:
  LeasedCredentials(Lease<AwsConnection> first, Renew<AwsConnection> renew)
      : keys_(std::move(first), std::move(renew)) {}

  Aws::Auth::AWSCredentials GetAWSCredentials() override {
    const AwsConnection keys = keys_.current();
    return {keys.access_key, keys.secret_key, keys.session_token};
  }

 private:
  Leased<AwsConnection> keys_;
};

// Adds the headers that a connection's options stand for.
class ConnectionClient final : public S3Client {
 public:
  // A compatible store seldom has a host name for each bucket.
  ConnectionClient(const AwsConnection& connection, const net::AwsSettings& settings)
      : S3Client(settings.credentials, settings.client, Aws::Client::AWSAuthV4Signer::PayloadSigningPolicy::Never,
                 /*useVirtualAddressing=*/settings.client.endpointOverride.empty()),
        requester_pays_(connection.requester_pays),
        kms_key_(connection.kms_key) {}

 private:
  void BuildHttpRequest(const Aws::AmazonWebServiceRequest& request,
                        const std::shared_ptr<Aws::Http::HttpRequest>& http) const override {
    S3Client::BuildHttpRequest(request, http);
    if (requester_pays_) http->SetHeaderValue("x-amz-request-payer", "requester");
    // The parts of an upload must not repeat these.
    const std::string_view call = request.GetServiceRequestName();
    if (kms_key_.empty() || (call != "PutObject" && call != "CreateMultipartUpload")) return;
    http->SetHeaderValue("x-amz-server-side-encryption", "aws:kms");
    http->SetHeaderValue("x-amz-server-side-encryption-aws-kms-key-id", kms_key_);
  }

  bool requester_pays_;
  std::string kms_key_;
};

std::shared_ptr<const S3Client> make_s3_client(const AwsConnection& connection, net::AwsSettings settings) {
  settings.client.maxConnections = 2 * RequestGate::kMostOpen;
  settings.client.retryStrategy =
      std::make_shared<RetryUnlessThrottled>(settings.client.retryStrategy->GetMaxAttempts());
  return std::make_shared<ConnectionClient>(connection, settings);
}

class S3Store final : public Store {
 public:
  S3Store(const AwsConnection& connection, const net::AwsSettings& settings)
      : access_{make_s3_client(connection, settings)} {}

  bool is_slow(const std::string& /*path*/) override { return true; }

  Result<std::optional<ObjectInfo>> stat(const std::string& path) override {
    if (Location::parse(path).key.empty()) return ObjectInfo{.path = path, .is_folder = true};
    auto answer = access_.gate.send_repeatable(
        RequestKind::head, 0, [client = access_.client, path]() -> Result<std::optional<ObjectInfo>> {
          const auto outcome = client->HeadObject(request_for<s3::HeadObjectRequest>(path));
          if (outcome.IsSuccess()) return info_of(path, outcome.GetResult().GetContentLength(), outcome.GetResult());
          if (outcome.GetError().GetResponseCode() == HttpResponseCode::NOT_FOUND) return std::nullopt;
          return s3_failure("read", path, outcome.GetError());
        });
    return or_by_listing(std::move(answer), path, std::bind_front(&S3Store::list_first, this));
  }

  Result<std::vector<ObjectInfo>> list(const std::string& folder, const Filter& wanted) override {
    const std::string root = Location::parse(folder).root;
    std::vector<ObjectInfo> objects;
    const auto take = [&](const s3::ListObjectsV2Result& page) {
      for (const s3::Object& object : page.GetContents()) {
        std::string path = root + "/" + key_in(page, object.GetKey());
        if (is_listed(folder, path, wanted)) objects.push_back(info_of(std::move(path), object.GetSize(), object));
      }
    };
    TRY(list_pages(folder, {}, take));
    return objects;
  }

  Result<std::set<std::string>> list_folders(const std::string& folder) override {
    std::set<std::string> names;
    const auto take = [&](const s3::ListObjectsV2Result& page) {
      for (const s3::CommonPrefix& prefix : page.GetCommonPrefixes()) {
        const std::string key = key_in(page, prefix.GetPrefix());
        names.insert(file_name(key.substr(0, key.size() - 1)));
      }
    };
    TRY(list_pages(folder, s3::ListObjectsV2Request().WithDelimiter("/"), take));
    return names;
  }

  // The first read tells the size too, so a small object costs one request. Later ones must find the same ETag.
  Result<std::unique_ptr<ObjectReader>> open(const std::string& path) override {
    TRY_ASSIGN(Stretch first, fetch(path, ranged(path, 0, kFirstRead), kFirstRead));
    const auto fetch_more = [this, path, etag = first.etag](Bytes offset, Bytes count) -> Result<std::string> {
      TRY_ASSIGN(Stretch more, fetch(path, ranged(path, offset, count).WithIfMatch(etag), count));
      return std::move(more.bytes);
    };
    return make_remote_reader(first.object, fetch_more, std::move(first.bytes));
  }

  Result<std::string> get(const std::string& path) override {
    TRY_ASSIGN(Stretch whole, fetch(path, request_for<s3::GetObjectRequest>(path), kMiB));
    return std::move(whole.bytes);
  }

  Result<std::unique_ptr<ObjectWriter>> create(const std::string& path) override {
    return std::make_unique<S3Writer>(access_, path);
  }

  // S3's reference on If-None-Match: "If a conflicting operation occurs during the upload S3 returns a 409
  // ConditionalRequestConflict response. On a 409 failure you should retry the upload." Only 412 says that it exists.
  Result<void> put_new(const std::string& path, std::string_view bytes) override {
    constexpr int kAttempts = 5;
    return access_.gate.send(RequestKind::put, [&]() -> Result<void> {
      for (int attempt = 1;; ++attempt) {
        const auto outcome =
            access_.client->PutObject(with_body<s3::PutObjectRequest>(path, bytes).WithIfNoneMatch("*"));
        if (outcome.IsSuccess()) return {};
        const HttpResponseCode status = outcome.GetError().GetResponseCode();
        if (status == HttpResponseCode::PRECONDITION_FAILED) return already_there(path);
        if (status != HttpResponseCode::CONFLICT || attempt == kAttempts)
          return s3_failure("write", path, outcome.GetError());
        std::this_thread::sleep_for(Duration(25 << attempt));
      }
    });
  }

  Result<void> try_writing(const std::string& path) override {
    const S3Client& client = *access_.client;
    const auto begin = request_for<s3::CreateMultipartUploadRequest>(path);
    TRY_ASSIGN(const auto begun, access_.write(path, [&] { return client.CreateMultipartUpload(begin); }));
    const auto end = request_for<s3::AbortMultipartUploadRequest>(path).WithUploadId(begun.GetUploadId());
    TRY(access_.gate.send(RequestKind::remove,
                          [&] { return result_of("abort", path, client.AbortMultipartUpload(end)); }));
    return {};
  }

  void discard(const std::string& path) override {
    std::ignore = access_.gate.send(RequestKind::remove, [&] {
      return result_of("delete", path, access_.client->DeleteObject(request_for<s3::DeleteObjectRequest>(path)));
    });
  }

  void discard_all(std::span<const std::string> paths) override {
    std::map<std::string, std::vector<std::string>> by_bucket;
    for (const std::string& path : paths) by_bucket[Location::parse(path).bucket].push_back(path);
    std::vector<std::span<const std::string>> batches;
    for (const auto& [bucket, own] : by_bucket) {
      for (const auto batch : own | std::views::chunk(kMostKeysInADelete)) batches.emplace_back(batch);
    }
    std::ignore = run_together(batches.size(), [&](std::size_t index) {
      // Some compatible stores, such as GCS, have no DeleteObjects.
      if (batches[index].size() == 1 || !delete_objects(batches[index])) Store::discard_all(batches[index]);
      return Result<void>();
    });
  }

 private:
  static std::string key_in(const s3::ListObjectsV2Result& page, const std::string& written) {
    return page.GetEncodingType() == s3::EncodingType::url ? net::form_unescape(written) : written;
  }

  Result<void> list_pages(const std::string& folder, s3::ListObjectsV2Request request,
                          const std::function<void(const s3::ListObjectsV2Result&)>& take) {
    const Location location = Location::parse(folder);
    // Escaped, because XML cannot hold every character that a key can.
    request.WithBucket(location.bucket).WithEncodingType(s3::EncodingType::url);
    if (!location.key.empty()) request.SetPrefix(location.key + "/");
    for (;;) {
      const auto ask = [client = access_.client, folder, request] {
        return result_of("list", folder, client->ListObjectsV2(request));
      };
      TRY_ASSIGN(const s3::ListObjectsV2Result page, access_.gate.send_repeatable(RequestKind::list, 0, ask));
      take(page);
      if (!page.GetIsTruncated()) return {};
      if (page.GetNextContinuationToken().empty())
        return fail(Fault::transient, "cannot list {}: the listing stops short", folder);
      request.SetContinuationToken(page.GetNextContinuationToken());
    }
  }

  Result<std::optional<ObjectInfo>> list_first(const std::string& prefix) {
    const Location location = Location::parse(prefix);
    s3::ListObjectsV2Request request;
    request.WithBucket(location.bucket).WithEncodingType(s3::EncodingType::url).WithPrefix(location.key).WithMaxKeys(1);
    TRY_ASSIGN(const s3::ListObjectsV2Result page, access_.gate.send(RequestKind::list, [&] {
      return result_of("list", prefix, access_.client->ListObjectsV2(request));
    }));
    if (page.GetContents().empty()) return std::nullopt;
    const s3::Object& first = page.GetContents().front();
    return info_of(location.root + "/" + key_in(page, first.GetKey()), first.GetSize(), first);
  }

  struct Stretch {
    ObjectInfo object;
    std::string etag;
    std::string bytes;
  };

  static s3::GetObjectRequest ranged(const std::string& path, Bytes offset, Bytes size) {
    return request_for<s3::GetObjectRequest>(path).WithRange(byte_range(offset, size));
  }

  Result<Stretch> fetch(const std::string& path, const s3::GetObjectRequest& request, Bytes expected) {
    auto fetched = access_.gate.send_repeatable(
        RequestKind::get, expected, [client = access_.client, path, request]() -> Result<Stretch> {
          const auto outcome = client->GetObject(request);
          if (!outcome.IsSuccess()) {
            const bool is_empty =
                outcome.GetError().GetResponseCode() == HttpResponseCode::REQUESTED_RANGE_NOT_SATISFIABLE;
            return is_empty ? Result<Stretch>(Stretch{{path}}) : s3_failure("read", path, outcome.GetError());
          }
          const s3::GetObjectResult& answer = outcome.GetResult();
          const std::string_view range = answer.GetContentRange();
          const Bytes size = parse_number<Bytes>(range.substr(range.find('/') + 1)).value_or(answer.GetContentLength());
          TRY_ASSIGN(std::string bytes, body_of(path, answer));
          return Stretch{info_of(path, size, answer), answer.GetETag(), std::move(bytes)};
        });
    if (fetched || !is_denied(fetched.error())) return fetched;
    // S3 says that a key is missing only to those who may list the whole bucket.
    const auto first = list_first(path);
    if (first && (!*first || (*first)->path != path)) return no_such_object(path);
    return fetched;
  }

  // The paths are in one bucket.
  Result<void> delete_objects(std::span<const std::string> paths) {
    s3::Delete objects;
    objects.SetQuiet(true);
    for (const std::string& path : paths) objects.AddObjects(s3::ObjectIdentifier().WithKey(Location::parse(path).key));
    s3::DeleteObjectsRequest request;
    request.WithBucket(Location::parse(paths.front()).bucket).WithDelete(std::move(objects));
    // S3 takes any checksum here, and most compatible stores only this one.
    if (takes_md5(paths.front()))
      request.SetAdditionalCustomHeaderValue("content-md5", md5_of(*stream_over(request.SerializePayload())));
    TRY(access_.gate.send(RequestKind::remove,
                          [&] { return result_of("delete", paths.front(), access_.client->DeleteObjects(request)); }));
    return {};
  }

  S3Access access_;
};

}  // namespace

std::unique_ptr<Store> make_s3_store(const AwsConnection& connection) {
  return std::make_unique<S3Store>(connection, net::aws_settings(connection, "S3"));
}

std::unique_ptr<Store> make_s3_store(const Lease<AwsConnection>& first, Renew<AwsConnection> renew) {
  net::AwsSettings settings = net::aws_settings(first.value, "S3");
  settings.credentials = std::make_shared<LeasedCredentials>(first, std::move(renew));
  return std::make_unique<S3Store>(first.value, settings);
}

}  // namespace freshet::storage
