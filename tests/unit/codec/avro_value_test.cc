#include <gtest/gtest.h>

#include "codec/avro/value.h"

namespace freshet::codec::avro {
namespace {

TEST(AvroValue, AFewBytesCannotStandForMillionsOfItems) {
  const Node nulls = parse_schema(R"({"type": "array", "items": "null"})").value();
  for (const int blocks : {1, 1000}) {
    Writer out;
    for (int block = 0; block < blocks; ++block) out.integer(5000);
    out.integer(0);
    Reader in(out.written());
    EXPECT_LE(read_value(nulls, in).items.size(), 10'000U);
    EXPECT_EQ(in.failed(), blocks > 1);
  }
}

}  // namespace
}  // namespace freshet::codec::avro
