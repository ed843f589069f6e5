#include "net/http.h"

#include <arpa/inet.h>
#include <curl/curl.h>

#include <algorithm>
#include <mutex>
#include <thread>

#include "base/handle.h"
#include "base/text.h"
#include "base/units.h"

namespace freshet::net {
namespace {

constexpr Bytes kLargestBody = 64 * kMiB;
constexpr int kAttempts = 4;

std::size_t collect(char* bytes, std::size_t /*one*/, std::size_t size, void* into) {
  auto& body = *static_cast<std::string*>(into);
  return std::ssize(body.append(bytes, size)) > kLargestBody ? 0 : size;
}

using Curl = Handle<CURL, curl_easy_cleanup>;

// A handle keeps its connections, and libcurl drops those that have been idle for long.
class IdleHandles {
 public:
  Curl take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return Curl(curl_easy_init());
    Curl newest = std::move(idle_.back());
    idle_.pop_back();
    return newest;
  }

  void put_back(Curl curl) {
    curl_easy_reset(curl.get());
    const std::scoped_lock lock(mutex_);
    if (idle_.size() < kMostIdle) idle_.push_back(std::move(curl));
  }

 private:
  static constexpr std::size_t kMostIdle = 64;
  std::mutex mutex_;
  std::vector<Curl> idle_;
};

Result<HttpResponse> perform(const Curl& curl, const HttpRequest& request) {
  Handle<curl_slist, curl_slist_free_all> headers;
  for (const std::string& header : request.headers) headers.reset(curl_slist_append(headers.release(), header.c_str()));
  HttpResponse response;
  curl_easy_setopt(curl.get(), CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl.get(), CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl.get(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_CONNECTTIMEOUT, 5L);
  curl_easy_setopt(curl.get(), CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout.count()));
  if (request.is_direct) curl_easy_setopt(curl.get(), CURLOPT_NOPROXY, "*");
  if (request.is_to_store) {
    curl_easy_setopt(curl.get(), CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl.get(), CURLOPT_LOW_SPEED_TIME, 30L);
    curl_easy_setopt(curl.get(), CURLOPT_PATH_AS_IS, 1L);
  }
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, collect);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &response.body);
  curl_easy_setopt(curl.get(), CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (request.method == "HEAD") curl_easy_setopt(curl.get(), CURLOPT_NOBODY, 1L);
  if (request.method == "POST" || request.method == "PUT") {
    curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDS, request.body.c_str());
  }
  if (!request.aws_scope.empty())
    curl_easy_setopt(curl.get(), CURLOPT_AWS_SIGV4, ("aws:amz:" + request.aws_scope).c_str());
  if (!request.ca_file.empty()) curl_easy_setopt(curl.get(), CURLOPT_CAINFO, request.ca_file.c_str());
  if (!request.username.empty()) {
    curl_easy_setopt(curl.get(), CURLOPT_USERNAME, request.username.c_str());
    curl_easy_setopt(curl.get(), CURLOPT_PASSWORD, request.password.c_str());
  }
  if (const CURLcode code = curl_easy_perform(curl.get()); code != CURLE_OK) {
    const bool unsent = code == CURLE_COULDNT_CONNECT || code == CURLE_COULDNT_RESOLVE_HOST;
    return fail(unsent ? Fault::transient : Fault::outcome_unknown, "{}", curl_easy_strerror(code));
  }
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &response.status);
  for (curl_header* header = nullptr; (header = curl_easy_nextheader(curl.get(), CURLH_HEADER, -1, header)) != nullptr;)
    response.headers[fold_case(header->name)] = header->value;
  return response;
}

}  // namespace

Result<HttpResponse> http_send(const HttpRequest& request) {
  if (!request.is_to_store) return perform(Curl(curl_easy_init()), request);
  static auto& handles = *new IdleHandles;  // Never destroyed: a request may outlive main().
  Curl curl = handles.take();
  auto response = perform(curl, request);
  if (response) handles.put_back(std::move(curl));
  return response;
}

Result<HttpResponse> http_send_repeatable(const HttpRequest& request) {
  for (int attempt = 1;; ++attempt) {
    auto response = http_send(request);
    if (!response) response.error().fault = Fault::transient;
    if (attempt == kAttempts || (response && response->status != 429 && response->status < 500)) return response;
    std::this_thread::sleep_for(Duration(50 << attempt));
  }
}

std::optional<Time> parse_http_date(const std::string& written) {
  const std::time_t seconds = curl_getdate(written.c_str(), nullptr);
  return seconds < 0 ? std::nullopt : std::optional(Time(std::chrono::seconds(seconds)));
}

std::string url_escape(std::string_view part) {
  return Handle<char, curl_free>(curl_easy_escape(nullptr, part.data(), static_cast<int>(part.size()))).get();
}

std::string url_unescape(const std::string& part) {
  int size = 0;
  const Handle<char, curl_free> plain(curl_easy_unescape(nullptr, part.data(), static_cast<int>(part.size()), &size));
  return {plain.get(), static_cast<std::size_t>(size)};
}

std::string form_unescape(std::string part) {
  std::ranges::replace(part, '+', ' ');
  return url_unescape(part);
}

std::string host_in(const std::string& address) {
  return address.starts_with('[') ? address.substr(1, address.find(']') - 1) : address.substr(0, address.find(':'));
}

std::string origin_of(const std::string& url) {
  const std::size_t start = url.contains("://") ? url.find("://") + 3 : 0;
  const std::string authority = url.substr(start, url.find_first_of("/?#", start) - start);
  return url.substr(0, start) + authority.substr(authority.rfind('@') + 1);
}

bool is_loopback(const std::string& host) {
  in_addr address{};
  return host == "localhost" || host == "::1" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 &&
          ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);
}

}  // namespace freshet::net
