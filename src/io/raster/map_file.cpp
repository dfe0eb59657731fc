#include "terracut/io/map_file.hpp"

#include <yaml-cpp/emitter.h>

#include "terracut/io/new_ply.hpp"

namespace terracut {

std::string encode_map_image(const GroundMap& map) {
  return fmt::format("P5\n{} {}\n255\n", map.cells.cols, map.cells.rows) +
         std::string(map.cells.datastart, map.cells.dataend);
}

std::string encode_map_yaml(const GroundMap& map, const std::string& image_name) {
  YAML::Emitter image;
  image << YAML::DoubleQuoted << image_name;
  // The unknown shade is an occupancy of 0.1961, so Nav2's usual free threshold of 0.25 would call it free.
  return fmt::format(
      "image: {}\nmode: trinary\nresolution: {}\norigin: [{:.4f}, {:.4f}, 0.0]\nnegate: 0\n"
      "occupied_thresh: 0.65\nfree_thresh: 0.1\n",
      image.c_str(), map.resolution_m, map.origin_m.x, map.origin_m.y);
}

std::string encode_points(const std::vector<GroundPoint>& points) {
  std::vector<PlyColumn> columns = {{"x", "float"},     {"y", "float"},        {"z", "float"},
                                    {"label", "uchar"}, {"measured", "uchar"}, {"confidence", "uchar"}};
  for (const GroundPoint& point : points) {
    for (int axis = 0; axis < 3; ++axis) columns[axis].values.push_back(point.position[axis]);
    columns[3].values.push_back(point.code);
    columns[4].values.push_back(point.measured);
    columns[5].values.push_back(point.confidence);
  }
  return encode_ply(columns);
}

}  // namespace terracut
