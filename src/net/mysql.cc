#include "net/mysql.h"

#include <curl/curl.h>
#include <mariadb/mysql.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "base/handle.h"
#include "base/text.h"
#include "net/http.h"

namespace freshet::net {
namespace {

constexpr std::array<std::string_view, 5> kTlsModes{"disabled", "preferred", "required", "verify_ca",
                                                    "verify_identity"};

std::string part_of(CURLU* url, CURLUPart part, unsigned flags = CURLU_URLDECODE) {
  char* found = nullptr;
  curl_url_get(url, part, &found, flags);
  const Handle<char, curl_free> owned(found);
  return owned ? owned.get() : "";
}

Result<void> take_parameter(const std::string& parameter, MysqlAddress& address) {
  const std::string name = parameter.substr(0, parameter.find('='));
  const std::string value = url_unescape(parameter.substr(std::min(name.size() + 1, parameter.size())));
  const auto* mode = std::ranges::find(kTlsModes, fold_case(value));
  if (name == "ssl-mode" && mode != kTlsModes.end()) {
    address.tls = static_cast<MysqlAddress::Tls>(mode - kTlsModes.begin());
  } else if (name == "ssl-ca") {
    address.ca_file = value;
  } else if (name == "ssl-cert") {
    address.certificate_file = value;
  } else if (name == "ssl-key") {
    address.key_file = value;
  } else if (!parameter.empty()) {
    return invalid(
        "its parameters are `ssl-mode` (DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY), `ssl-ca`, "
        "`ssl-cert` and `ssl-key`");
  }
  return {};
}

class OpenSession final : public MysqlSession {
 public:
  OpenSession() {
    [[maybe_unused]] static const int kStarted = mysql_library_init(0, nullptr, nullptr);
    connection_.reset(mysql_init(nullptr));
  }
  OpenSession(const OpenSession&) = delete;

  // Freeing a result would first read all its rows.
  ~OpenSession() override {
    if (result_) shutdown(mysql_get_socket(connection_.get()), SHUT_RDWR);
  }

  Result<void> connect(const MysqlAddress& address, Duration patience) {
    using Tls = MysqlAddress::Tls;
    const auto seconds = static_cast<unsigned>(std::chrono::ceil<std::chrono::seconds>(patience).count());
    set(MYSQL_OPT_CONNECT_TIMEOUT, 10U);
    set(MYSQL_OPT_READ_TIMEOUT, seconds);
    set(MYSQL_OPT_WRITE_TIMEOUT, seconds);
    set(MYSQL_OPT_PROTOCOL, static_cast<unsigned>(MYSQL_PROTOCOL_TCP));
    set(MYSQL_OPT_LOCAL_INFILE, 0U);
    set(MYSQL_OPT_SSL_ENFORCE, static_cast<my_bool>(address.tls != Tls::disabled));
    set(MYSQL_OPT_SSL_VERIFY_SERVER_CERT, static_cast<my_bool>(address.tls >= Tls::verify_ca));
    set_text(MYSQL_SET_CHARSET_NAME, "utf8mb4");
    set_text(MYSQL_OPT_SSL_CA, address.ca_file);
    set_text(MYSQL_OPT_SSL_CERT, address.certificate_file);
    set_text(MYSQL_OPT_SSL_KEY, address.key_file);
    if (mysql_real_connect(connection_.get(), address.host.c_str(), address.user.c_str(), address.password.c_str(),
                           address.database.empty() ? nullptr : address.database.c_str(), address.port, nullptr,
                           0) == nullptr)
      return failure();
    if (address.tls >= Tls::required && mysql_get_ssl_cipher(connection_.get()) == nullptr)
      return invalid("MySQL: the server does not offer TLS, which `ssl-mode` asks for");
    return {};
  }

  Result<MysqlRows> run(const std::string& sql) override {
    TRY(begin_query(sql));
    for (MysqlRows rows;;) {
      TRY_ASSIGN(const Row row, next_row());
      if (row.empty()) return rows;
      rows.emplace_back();
      for (const std::optional<std::string_view>& value : row) rows.back().emplace_back(value.value_or(""));
    }
  }

  Result<void> begin_query(const std::string& sql) override {
    result_.reset();
    if (mysql_real_query(connection_.get(), sql.data(), sql.size()) != 0) return failure();
    result_.reset(mysql_use_result(connection_.get()));
    return {};
  }

  Result<Row> next_row() override {
    MYSQL_ROW values = result_ ? mysql_fetch_row(result_.get()) : nullptr;
    if (values == nullptr) {
      if (mysql_errno(connection_.get()) != 0) return failure();
      result_.reset();
      return Row{};
    }
    const unsigned long* sizes = mysql_fetch_lengths(result_.get());
    row_.resize(mysql_num_fields(result_.get()));
    for (std::size_t index = 0; index < row_.size(); ++index)
      row_[index] =
          values[index] == nullptr ? std::nullopt : std::optional(std::string_view(values[index], sizes[index]));
    return row_;
  }

  // The library's own replication calls know only MariaDB's GTIDs, so it serves as a pipe.
  Result<void> begin_dump(std::string_view request) override {
    constexpr int kDumpByGtid = 30;
    const int failed =
        connection_->methods->db_command(connection_.get(), static_cast<enum_server_command>(kDumpByGtid),
                                         request.data(), request.size(), /*skip_check=*/1, nullptr);
    return failed != 0 ? failure() : Result<void>();
  }

  Result<std::string_view> next_event() override {
    const unsigned long size = mysql_net_read_packet(connection_.get());
    if (size == packet_error || size == 0) return failure();
    const std::string_view packet(reinterpret_cast<const char*>(connection_->net.read_pos), size);
    if (packet.front() != '\0') return fail(Fault::transient, "MySQL has ended the binlog's stream");
    return packet.substr(1);
  }

 private:
  void set(mysql_option option, const auto& value) { mysql_options(connection_.get(), option, &value); }
  void set_text(mysql_option option, const std::string& value) {
    if (!value.empty()) mysql_options(connection_.get(), option, value.c_str());
  }

  [[nodiscard]] std::unexpected<Error> failure() const {
    auto failed = fail(Fault::transient, "MySQL: {}", mysql_error(connection_.get()));
    failed.error().code = std::to_string(mysql_errno(connection_.get()));
    return failed;
  }

  Handle<MYSQL, mysql_close> connection_;
  Handle<MYSQL_RES, mysql_free_result> result_;
  std::vector<std::optional<std::string_view>> row_;
};

}  // namespace

Result<MysqlAddress> MysqlAddress::parse(const std::string& url) {
  const Handle<CURLU, curl_url_cleanup> parsed(curl_url());
  if (!url.starts_with("mysql://") || std::ranges::count(url, '@') > 1 ||
      curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), CURLU_NON_SUPPORT_SCHEME) != CURLUE_OK ||
      part_of(parsed.get(), CURLUPART_PATH).contains('@'))
    return invalid("write it as mysql://user:password@host:port/database, with any @, / or % in the password escaped");
  MysqlAddress address{part_of(parsed.get(), CURLUPART_USER), part_of(parsed.get(), CURLUPART_PASSWORD),
                       part_of(parsed.get(), CURLUPART_HOST),
                       parse_number<int>(part_of(parsed.get(), CURLUPART_PORT)).value_or(3306),
                       part_of(parsed.get(), CURLUPART_PATH).substr(1)};
  if (address.host.starts_with('[')) address.host = address.host.substr(1, address.host.size() - 2);
  for (const std::string& parameter : split(part_of(parsed.get(), CURLUPART_QUERY, 0), '&'))
    TRY(take_parameter(parameter, address));
  if (!address.ca_file.empty() && address.tls == Tls::preferred) address.tls = Tls::verify_ca;
  return address;
}

Result<std::unique_ptr<MysqlSession>> MysqlSession::open(const std::string& url, Duration patience) {
  TRY_ASSIGN(const MysqlAddress address, MysqlAddress::parse(url));
  auto session = std::make_unique<OpenSession>();
  TRY(session->connect(address, patience));
  return session;
}

std::string mysql_name(std::string_view name) { return text("`{}`", join(split(name, '`'), "``")); }

std::string mysql_string(std::string_view bytes, std::string_view character_set) {
  return text("_{} x'{}'", character_set, in_hex(bytes));
}

}  // namespace freshet::net
