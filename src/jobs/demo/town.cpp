#include <opencv2/core.hpp>

#include "terracut/base/random.hpp"
#include "terracut/jobs/world.hpp"

namespace terracut {
namespace {

constexpr double kPointsPerSquareMetre = 14;
constexpr double kPlotM = 12;
enum TownCode : Code { kTerrain = 1, kBuilding, kTree, kVehicle };

class Town {
 public:
  explicit Town(std::uint64_t seed) : random_(seed) {}

  /// Each plot holds one building, or a few trees, or a few vehicles.
  void add_plot(double x, double y, int kind) {
    const cv::Vec3d middle(x + kPlotM / 2, y + kPlotM / 2, 0);
    const cv::Vec3d house(random_.uniform(6, 9), random_.uniform(6, 9), random_.uniform(3.5, 7));
    scatter(kPlotM * kPlotM, [&] {
      const cv::Vec3d offset(kPlotM * centred(), kPlotM * centred(), 0);
      const bool covered = kind == 0 && std::abs(offset[0]) < house[0] / 2 && std::abs(offset[1]) < house[1] / 2;
      if (!covered) add(middle + offset, kTerrain);
    });
    if (kind == 0) return add_box(middle, house, 0, kBuilding);
    for (const double side : {-3.0, 3.0}) {
      const cv::Vec3d place = middle + cv::Vec3d(2 * centred(), side, 0);
      kind == 1 ? add_tree(place) : add_box(place + cv::Vec3d(0, 0, 0.25), {4.2, 1.8, 1.3}, centred(), kVehicle);
    }
  }

  LabelledCloud take() { return std::move(scan_); }

 private:
  double centred() { return random_.uniform(-0.5, 0.5); }

  template <class AddPoint>
  void scatter(double area, AddPoint add_point) {
    for (int left = static_cast<int>(area * kPointsPerSquareMetre); left > 0; --left) add_point();
  }

  void add(const cv::Vec3d& point, Code code) {
    const double ground = 0.8 * std::sin(point[0] / 11) + 0.6 * std::cos(point[1] / 8);
    scan_.cloud.positions.push_back({point[0], point[1], ground + point[2] + 0.02 * random_.normal()});
    scan_.codes.push_back(code);
  }

  void add_box(const cv::Vec3d& foot, const cv::Vec3d& size, double angle, Code code) {
    const cv::Matx33d turn(std::cos(angle), -std::sin(angle), 0, std::sin(angle), std::cos(angle), 0, 0, 0, 1);
    for (int face = 0; face < 5; ++face) {
      const int axis = face / 2;
      scatter(size[(axis + 1) % 3] * size[(axis + 2) % 3], [&] {
        cv::Vec3d unit{centred(), centred(), centred()};
        unit[axis] = face % 2 == 0 ? 0.5 : -0.5;
        add(foot + turn * (unit + cv::Vec3d(0, 0, 0.5)).mul(size), code);
      });
    }
  }

  void add_tree(const cv::Vec3d& foot) {
    const double radius = random_.uniform(1.5, 2.6F);
    add_box(foot, {0.35, 0.35, 2.5}, 0, kTree);
    scatter(14 * radius * radius, [&] {
      const cv::Vec3d direction = cv::normalize(cv::Vec3d{random_.normal(), random_.normal(), random_.normal()});
      add(foot + cv::Vec3d(0, 0, 2 + radius) + direction * radius * random_.uniform(0.55F, 1), kTree);
    });
  }

  Random random_;
  LabelledCloud scan_;
};

}  // namespace

LabelledCloud generate_town(double side_m, std::uint64_t seed) {
  const int plots = std::max(2, static_cast<int>(side_m / kPlotM));
  const std::vector<std::size_t> kinds = Random(seed).permutation(static_cast<std::size_t>(plots) * plots);
  Town town(seed);
  for (int column = 0; column < plots; ++column) {
    for (int row = 0; row < plots; ++row)
      town.add_plot(column * kPlotM, row * kPlotM, static_cast<int>(kinds[column * plots + row] % 3));
  }
  return town.take();
}

}  // namespace terracut
