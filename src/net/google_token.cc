#include "net/google_token.h"

#include <openssl/evp.h>
#include <openssl/pem.h>
#include <nlohmann/json.hpp>

#include "base/handle.h"
#include "net/signing.h"

namespace freshet::net {
namespace {

Result<std::string> rs256_signature(const std::string& pem, std::string_view content) {
  const Handle<BIO, BIO_free> source(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
  std::string no_passphrase;  // Without one, OpenSSL would ask at the terminal for that of an encrypted key.
  const Handle<EVP_PKEY, EVP_PKEY_free> key(
      PEM_read_bio_PrivateKey(source.get(), nullptr, nullptr, no_passphrase.data()));
  const Handle<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
  std::size_t size = key ? EVP_PKEY_get_size(key.get()) : 0;
  std::string signature(size, '\0');
  if (!key || EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) != 1 ||
      EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                     reinterpret_cast<const unsigned char*>(content.data()), content.size()) != 1) {
    return invalid("the `private_key` of the service account cannot sign; download its key again");
  }
  signature.resize(size);
  return signature;
}

}  // namespace

Result<HttpRequest> google_token_request(const std::string& key, Time now) {
  const auto fields = nlohmann::json::parse(key, nullptr, /*allow_exceptions=*/false);
  for (const char* name : {"client_email", "private_key", "token_uri"}) {
    if (!fields.contains(name) || !fields.at(name).is_string())
      return invalid("the service account's key lacks `{}`; give the whole JSON file that Google made", name);
  }
  constexpr std::int64_t kLongestLifeSeconds = 3600;
  const auto url = fields.at("token_uri").get<std::string>();
  const std::int64_t seconds = std::chrono::floor<std::chrono::seconds>(now).time_since_epoch().count();
  const nlohmann::json claims{{"iss", fields.at("client_email")},
                              {"scope", kGoogleScope},
                              {"aud", url},
                              {"iat", seconds},
                              {"exp", seconds + kLongestLifeSeconds}};
  const std::string content =
      text("{}.{}", base64_for_urls(R"({"alg":"RS256","typ":"JWT"})"), base64_for_urls(claims.dump()));
  TRY_ASSIGN(const std::string signature, rs256_signature(fields.at("private_key").get<std::string>(), content));
  return HttpRequest{
      .url = url,
      .method = "POST",
      .body = text("grant_type={}&assertion={}.{}", url_escape("urn:ietf:params:oauth:grant-type:jwt-bearer"), content,
                   base64_for_urls(signature))};
}

}  // namespace freshet::net
