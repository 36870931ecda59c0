#include "connectors/shared/extract/ties.hpp"

#include <gmock/gmock.h>

namespace culvert::extract {
namespace {

/// Users' state holds these. With any other bytes, an upgrade would append tied rows again.
constexpr const char* stored_ties =
    R"({"columns":{"id":"integer bigint","name":"text text"},"rows":{"list":"XZK6I5rkRM+53iiMzEM6Vw=="}})";

Ties no_rows() {
  return Ties::none({.columns = {{"id", "bigint", ValueType::integer}, {"name", "text"}}}, {});
}

TEST(Ties, KeepTheirStoredFingerprints) {
  Ties ties = no_rows();
  ties.add(R"({"id":1,"name":"Ann"})", 0);
  ties.add(R"({"id":2,"name":"Zoë \"Z\""})", 0);
  EXPECT_EQ(ties.to_json().dump(), stored_ties);
}

TEST(TieFilter, PassesOnlyTheRowsThatWereNotSent) {
  TieFilter filter(Ties::from_json(Json::parse(stored_ties)), no_rows(), [](const auto&) {});
  EXPECT_FALSE(filter.is_new(R"({"id":1,"name":"Ann"})", 0));
  EXPECT_TRUE(filter.is_new(R"({"id":1,"name":"Ann"})", 0));
  EXPECT_TRUE(filter.is_new(R"({"id":3,"name":"Ann"})", 0));
}

}  // namespace
}  // namespace culvert::extract
