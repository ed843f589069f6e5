#include "codec/bytes/short_number.h"

#include <gtest/gtest.h>

#include <random>
#include <regex>
#include <string>

namespace freshet::codec {
namespace {

TEST(ShortNumber, AgreesWithTheGrammarAndWithStrtod) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
  constexpr std::string_view kCharacters = "00012345678901234567899...-e/: \xb0\xff";
  const std::regex grammar(R"(-?(?=.{1,8}$)(0|[1-9]\d*)(\.\d+)?)");
  int numbers = 0;
  for (int round = 0; round < 50'000; ++round) {
    std::string token = random() % 4 == 0 ? "-" : "";
    for (auto size = 1 + (random() % 10); size > 0; --size) token += kCharacters[random() % kCharacters.size()];
    const std::string padded = token + "1234567890";
    const ShortNumber number(std::string_view(padded).substr(0, token.size()));
    ASSERT_EQ(number.is_number(), std::regex_match(token, grammar)) << token;
    if (!number.is_number()) continue;
    ++numbers;
    ASSERT_EQ(std::bit_cast<std::uint64_t>(number.real()), std::bit_cast<std::uint64_t>(std::stod(token))) << token;
    ASSERT_EQ(number.is_integer(), !token.contains('.')) << token;
    if (number.is_integer()) {
      ASSERT_EQ(number.integer(), std::stoll(token)) << token;
    }
  }
  EXPECT_GT(numbers, 5000);
}

}  // namespace
}  // namespace freshet::codec
