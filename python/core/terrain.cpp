#include "clouds.hpp"
#include "keywords.hpp"

namespace terracut::python {
namespace {

/// With north up, as in a GeoTIFF.
nb::object north_up(const Raster& raster, const Window& window) {
  Grid<float> values = raster.read(window);
  cv::Mat1f image(values.height, values.width);
  for (int row = 0; row < values.height; ++row)
    std::copy_n(&values.at(0, row), values.width, image[values.height - 1 - row]);
  return array_of(image);
}

nb::tuple find_ground(const CloudParts& parts, bool heights, bool rasters, const nb::dict& keywords) {
  constexpr double kMostCells = 1e9;
  TerrainOptions terrain_options;
  std::optional<Units> units;
  int threads = 0;
  Options options = options_of(terrain_options);
  options.insert(options.end(), {{"units", &units}, threads_option(threads)});
  set_keywords(options, keywords);

  Terrain terrain;
  Window window;
  run_interruptibly(threads, nb::none(), nb::none(), [&](const Progress& progress) {
    const Cloud cloud = cloud_of(parts, units).cloud;
    terrain = find_terrain(cloud, {heights, rasters, rasters}, terrain_options, progress);
    if (!rasters) return;
    const auto [low, high] = bounds_of(cloud);
    window = Window::over(low[0], low[1], high[0], high[1], terrain.terrain.cell_m());
    require(static_cast<double>(window.width) * static_cast<double>(window.height) < kMostCells,
            "the rasters would be {} by {} cells: give a coarser resolution", window.width, window.height);
  });
  const double cell = terrain.terrain.cell_m();
  const nb::object grids = rasters
                               ? nb::make_tuple(north_up(terrain.terrain, window), north_up(terrain.surface, window),
                                                static_cast<double>(window.column) * cell,
                                                static_cast<double>(window.row + window.height) * cell, cell)
                               : nb::object(nb::none());
  return nb::make_tuple(array_of<std::uint8_t>(std::move(terrain.kinds)), array_of<float>(std::move(terrain.heights_m)),
                        grids);
}

}  // namespace

void bind_terrain(nb::module_& module) { module.def("find_ground", find_ground); }

}  // namespace terracut::python
