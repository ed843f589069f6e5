#include "net/smtp.h"

#include <curl/curl.h>
#include <algorithm>
#include <chrono>
#include <string_view>

#include "base/handle.h"
#include "base/ids.h"
#include "base/text.h"
#include "net/signing.h"

namespace freshet::net {
namespace {

using List = Handle<curl_slist, curl_slist_free_all>;

List list_of(const std::vector<std::string>& lines) {
  List list;
  for (const std::string& line : lines) list.reset(curl_slist_append(list.release(), line.c_str()));
  return list;
}

// Text that is not plain ASCII goes in RFC 2047's encoded words, which hold whole characters and at most 75 bytes.
std::string header_text(const std::string& words) {
  std::string line = excerpt(words, 200);
  if (std::ranges::all_of(line, [](char c) { return c >= ' ' && c <= '~'; }) && !line.contains("=?")) return line;
  std::vector<std::string> encoded;
  for (std::string_view rest = line; !rest.empty();) {
    const std::string_view part = first_characters(rest, 10);
    encoded.push_back(text("=?utf-8?B?{}?=", base64(part)));
    rest.remove_prefix(part.size());
  }
  return join(encoded, "\r\n ");
}

std::string date_text(Time time) {
  return text("{:%a, %d %b %Y %T} +0000", std::chrono::floor<std::chrono::seconds>(time));
}

}  // namespace

Result<void> send_mail(const Mail& mail) {
  const Handle<CURL, curl_easy_cleanup> curl(curl_easy_init());
  const List recipients = list_of(mail.to);
  const List headers = list_of({"Date: " + date_text(mail.date), "From: " + mail.from, "To: " + join(mail.to, ", "),
                                text("Message-ID: <{}{}>", random_uuid(), mail.from.substr(mail.from.rfind('@'))),
                                "Subject: " + header_text(mail.subject)});
  const Handle<curl_mime, curl_mime_free> message(curl_mime_init(curl.get()));
  curl_mimepart* part = curl_mime_addpart(message.get());
  const std::string body = join(split(as_utf8(mail.body), '\n'), "\r\n");
  curl_mime_data(part, body.data(), body.size());
  curl_mime_type(part, "text/plain; charset=utf-8");
  curl_mime_encoder(part, "quoted-printable");

  curl_easy_setopt(curl.get(), CURLOPT_URL, mail.server.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_PROTOCOLS_STR, "smtp,smtps");
  curl_easy_setopt(curl.get(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_TIMEOUT, 20L);
  curl_easy_setopt(curl.get(), CURLOPT_USE_SSL,
                   static_cast<long>(mail.username.empty() ? CURLUSESSL_TRY : CURLUSESSL_ALL));
  curl_easy_setopt(curl.get(), CURLOPT_MAIL_FROM, mail.from.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_MAIL_RCPT, recipients.get());
  curl_easy_setopt(curl.get(), CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl.get(), CURLOPT_MIMEPOST, message.get());
  if (!mail.ca_file.empty()) curl_easy_setopt(curl.get(), CURLOPT_CAINFO, mail.ca_file.c_str());
  if (!mail.username.empty()) {
    curl_easy_setopt(curl.get(), CURLOPT_USERNAME, mail.username.c_str());
    curl_easy_setopt(curl.get(), CURLOPT_PASSWORD, mail.password.c_str());
  }
  const CURLcode code = curl_easy_perform(curl.get());
  if (code == CURLE_OK) return {};
  return fail(Fault::transient, "{}", curl_easy_strerror(code));
}

}  // namespace freshet::net
