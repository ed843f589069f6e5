#include "net/signing.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <algorithm>

#include "base/result.h"
#include "base/text.h"

namespace freshet::net {
namespace {

const unsigned char* unsigned_bytes(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
unsigned char* room_in(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

std::string sha256_in_hex(std::string_view content) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(unsigned_bytes(content), content.size(), room_in(digest));
  return in_hex(digest);
}

}  // namespace

std::string base64(std::string_view bytes) {
  std::string encoded((4 * (bytes.size() / 3 + 1)) + 1, '\0');
  encoded.resize(EVP_EncodeBlock(room_in(encoded), unsigned_bytes(bytes), static_cast<int>(bytes.size())));
  return encoded;
}

std::string base64_for_urls(std::string_view bytes) {
  std::string encoded = base64(bytes);
  std::ranges::replace(encoded, '+', '-');
  std::ranges::replace(encoded, '/', '_');
  std::erase(encoded, '=');
  return encoded;
}

std::string hmac_sha256(std::string_view key, std::string_view content) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), unsigned_bytes(content), content.size(), room_in(digest),
       nullptr);
  return digest;
}

SigV4::SigV4(AwsKeys keys, std::string_view region, std::string_view service, Time now)
    : keys_(std::move(keys)),
      date_(text("{:%Y%m%dT%H%M%SZ}", std::chrono::floor<std::chrono::seconds>(now))),
      scope_(text("{}/{}/{}/aws4_request", date_.substr(0, date_.find('T')), region, service)) {}

std::string SigV4::signature(std::string_view method, std::string_view query, std::string_view headers,
                             std::string_view names) const {
  const std::string request = text("{}\n/\n{}\n{}\n{}\n{}", method, query, headers, names, sha256_in_hex(""));
  std::string key = "AWS4" + keys_.secret_key;
  for (const std::string& part : split(scope_, '/')) key = hmac_sha256(key, part);
  return in_hex(hmac_sha256(key, text("AWS4-HMAC-SHA256\n{}\n{}\n{}", date_, scope_, sha256_in_hex(request))));
}

}  // namespace freshet::net
