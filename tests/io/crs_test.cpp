#include "terracut/io/crs.hpp"

#include <gmock/gmock.h>

namespace terracut {
namespace {

using testing::ElementsAre;

std::string transverse_mercator(int meridian) {
  return R"(PROJCS["a",GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563]],PRIMEM["Greenwich",0],)"
         R"(UNIT["degree",0.0174532925199433]],PROJECTION["Transverse_Mercator"],PARAMETER["latitude_of_origin",0],)"
         R"(PARAMETER["scale_factor",0.9996],PARAMETER["false_easting",500000],PARAMETER["false_northing",0],)"
         R"(PARAMETER["central_meridian",)" +
         std::to_string(meridian) + R"(],UNIT["metre",1]])";
}

TEST(Crs, GivesARasterTheCodeThatTextAmountsTo) {
  EXPECT_THAT(Crs::from_wkt(transverse_mercator(9)).geo_keys().directory,
              ElementsAre(1, 1, 0, 4, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32632, 3076, 0, 1, 9001));
}

TEST(Crs, SpellsOutASystemThatHasNoCode) {
  const std::string citation = Crs::from_wkt(transverse_mercator(-44)).geo_keys().ascii;
  EXPECT_THAT(citation, testing::StartsWith("ESRI PE String = PROJCS["));
  EXPECT_THAT(citation, testing::HasSubstr(R"("Central_Meridian",-44)"));
}

TEST(Crs, KeepsAFilesOwnKeysButMakesPixelsAreas) {
  const std::uint16_t keys[] = {1, 1, 0, 4, 1025, 0, 1, 2, 3072, 0, 1, 2994, 3073, 34737, 3, 0, 0, 0, 0, 0};
  const Crs crs = Crs::from_geo_keys({reinterpret_cast<const char*>(keys), sizeof keys}, "", {"ab\0", 3});
  EXPECT_EQ(crs.horizontal_m, kFootM);
  EXPECT_THAT(crs.geo_keys().directory,
              ElementsAre(1, 1, 0, 4, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 2994, 3073, 34737, 3, 0));
  EXPECT_EQ(crs.geo_keys().ascii, "ab|");
  EXPECT_TRUE(Crs().geo_keys().directory.empty());
}

}  // namespace
}  // namespace terracut
