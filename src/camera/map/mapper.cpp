#include "terracut/camera/map/mapper.hpp"

#include "map/fan_of_frame.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

/// Odometry that drifts by 2% has moved a cell by 0.3 m after this distance, which is about a small robot's radius.
constexpr float kMemoryM = 15;
constexpr double kTravelStepM = 0.2;
/// A camera this high belongs to a large vehicle, which needs to see further more than it needs fine cells.
constexpr double kHighCameraM = 1.2;
/// Ground counts as measured only where a kerb of this height would have shown, or the robot's step if that is higher.
constexpr float kLowestKerbM = 0.08F;
/// Floats place a point to a millimetre within this distance of the memory's origin.
constexpr double kFarthestFromOriginM = 5000;

TerrainPoint moved(const cv::Affine3f& transform, const TerrainPoint& point) {
  const cv::Vec3f result = transform * cv::Vec3f(point.x, point.y, point.z);
  return {result[0], result[1], result[2]};
}

/// The turn about z and the shift of a transform, as seen from above.
cv::Affine3d from_above(const cv::Affine3d& transform) {
  const double heading = std::atan2(transform.matrix(1, 0), transform.matrix(0, 0));
  return {cv::Vec3d(0, 0, heading), transform.translation()};
}

float highest_rise(const RayFan& fan) {
  const TerrainPoint top = fan.ray(0, 0);
  return top.z / std::hypot(top.x, top.y);
}

}  // namespace

Mapper::Mapper(Robot robot, const MapOptions& options) : robot_(std::move(robot)), options_(options) {
  options.validate();
}

void Mapper::reconfigure(Robot robot, const MapOptions& options) {
  options.validate();
  if (options.resolution_m != options_.resolution_m) memory_.reset();
  // Ground that the robot could reach before may be beyond its new limits.
  if (memory_ && (robot.step_m < robot_.step_m || robot.slope_degrees < robot_.slope_degrees ||
                  robot.clearance_m > robot_.clearance_m))
    memory_->forget_ground();
  robot_ = std::move(robot);
  options_ = options;
}

void Mapper::add(const Segmentation& frame) {
  require_metres(frame);
  if (!frame.verdict.footing) {
    memory_from_world_.reset();
    memory_.reset();
    return;
  }
  const Footing& footing = *frame.verdict.footing;
  const cv::Affine3d camera_from_ground = frame.camera_from_ground();
  const auto resolution_m =
      static_cast<float>(options_.resolution_m.value_or(footing.plane.camera_height() > kHighCameraM ? 0.1 : 0.05));
  const PoseCheck::Verdict pose_verdict = pose_check_.judge(frame);
  memory_from_ground_ = place(frame, camera_from_ground, pose_verdict);
  if (!memory_) memory_.emplace(resolution_m);

  RayFan fan = fan_of(frame, footing, options_.least_confidence);
  // Parallax is only as right as the poses.
  if (pose_verdict.kind != PoseCheck::kSound) fan.triangulated.clear();
  const float side_m = GroundMap::kCells * memory_->resolution_m();
  fan.farthest_m = std::hypot(side_m, side_m / 2);
  const DrivingLimits limits{static_cast<float>(robot_.step_m),
                             static_cast<float>(std::tan(robot_.slope_degrees * CV_PI / 180)),
                             static_cast<float>(robot_.clearance_m)};
  std::vector<Sighting> sightings = survey_fan(fan, limits);
  const cv::Affine3f to_memory = memory_from_ground_;
  for (Sighting& sighting : sightings) {
    sighting.from = moved(to_memory, sighting.from);
    sighting.to = moved(to_memory, sighting.to);
  }
  const TerrainPoint camera = moved(to_memory, {0, 0, fan.height_m});
  // The fitted ground trembles, which must not age the memory of a robot that is parked.
  const double step_m = cv::norm(memory_from_ground_.translation() - counted_place_);
  const double travelled_m = step_m > kTravelStepM ? step_m : 0;
  if (travelled_m > 0) counted_place_ = memory_from_ground_.translation();
  memory_->travel(static_cast<float>(travelled_m), camera, kMemoryM, 1.2F * fan.farthest_m);
  memory_->fuse(sightings, {camera, highest_rise(fan), std::max(kLowestKerbM, limits.step_m)});
  if (site_ && memory_from_world_ && level_from_world_)
    site_->add(*memory_, from_above(*level_from_world_ * memory_from_world_->inv()));
}

cv::Affine3d Mapper::place(const Segmentation& frame, const cv::Affine3d& camera_from_ground,
                           const PoseCheck::Verdict& verdict) {
  if (!frame.pose || verdict.kind == PoseCheck::kUnusable) {
    memory_from_world_.reset();
    memory_.reset();
    return cv::Affine3d::Identity();
  }
  const cv::Affine3d world_from_ground = frame.pose->world_from_camera * camera_from_ground;
  if (!level_from_world_) level_from_world_ = frame.pose->z_is_up ? cv::Affine3d::Identity() : world_from_ground.inv();
  const cv::Affine3d level_from_ground = *level_from_world_ * world_from_ground;

  if (memory_ && memory_from_world_ && verdict.kind == PoseCheck::kJumped) {
    // The robot has most likely gone on as before, so the memory follows it to its new coordinates.
    memory_from_world_ = from_above(memory_from_ground_ * verdict.likely_motion) * from_above(level_from_ground).inv() *
                         *level_from_world_;
    memory_->forget_ground();
  }
  if (!memory_from_world_ || cv::norm((*memory_from_world_ * world_from_ground).translation()) > kFarthestFromOriginM) {
    // Only whole metres are taken off, so that cells stay where the world's own would be.
    const cv::Vec3d start = level_from_ground.translation();
    memory_from_world_ =
        cv::Affine3d(cv::Matx33d::eye(), -cv::Vec3d(std::round(start[0]), std::round(start[1]), start[2])) *
        *level_from_world_;
    memory_.reset();
  }
  return *memory_from_world_ * world_from_ground;
}

GroundMap Mapper::ahead() const {
  GroundMap map = GroundMap::unknown(memory_ ? memory_->resolution_m() : options_.resolution_m.value_or(0.05));
  render(memory_from_ground_.inv(), map);
  return map;
}

std::optional<GroundMap> Mapper::around() const {
  if (!memory_ || !memory_from_world_ || !level_from_world_) return std::nullopt;
  GroundMap map = GroundMap::unknown(memory_->resolution_m());
  const cv::Affine3d level_from_memory = from_above(*level_from_world_ * memory_from_world_->inv());
  const cv::Vec3d middle = level_from_memory * memory_from_ground_.translation();
  const auto corner = [&](double metres) {
    return (std::round(metres / map.resolution_m) - GroundMap::kCells / 2.0) * map.resolution_m;
  };
  map.origin_m = {corner(middle[0]), corner(middle[1])};
  render(level_from_memory, map);
  return map;
}

void Mapper::render(const cv::Affine3d& grid_from_memory, GroundMap& map) const {
  if (!memory_) return;
  // A turned cell covers the middles of none, one or two of the map's. It goes to those, and a mark also to the one
  // under its own middle, so that no mark is lost.
  const double size = memory_->resolution_m();
  const cv::Matx44d& turn = grid_from_memory.matrix;
  const double ground_z = memory_from_ground_.translation()[2];
  memory_->for_each_cell([&](ElevationMap::Index index, CellState state, const ElevationMap::Cell& cell) {
    const cv::Vec3d middle = grid_from_memory * cv::Vec3d((index[0] + 0.5) * size, (index[1] + 0.5) * size,
                                                          std::isnan(cell.height_m) ? ground_z : cell.height_m);
    const double x = (middle[0] - map.origin_m.x) / size - 0.5;
    const double y = (middle[1] - map.origin_m.y) / size - 0.5;
    if (!(x > -1 && y > -1 && x < map.cells.cols && y < map.cells.rows)) return;
    const bool mark = state == CellState::kObstacle || state == CellState::kInferredObstacle;
    // A little over half a cell, since heights shift cells against each other on a slope.
    const double reach = mark ? 0.5 : 0.6;
    for (int row = std::max(cvFloor(y), 0); row <= std::min(cvFloor(y) + 1, map.cells.rows - 1); ++row) {
      for (int column = std::max(cvFloor(x), 0); column <= std::min(cvFloor(x) + 1, map.cells.cols - 1); ++column) {
        const double dx = column - x;
        const double dy = row - y;
        const bool covered = std::abs(turn(0, 0) * dx + turn(1, 0) * dy) <= reach &&
                             std::abs(turn(0, 1) * dx + turn(1, 1) * dy) <= reach;
        if (covered || (mark && std::max(std::abs(dx), std::abs(dy)) <= 0.5))
          map.put({column, map.cells.rows - 1 - row}, state,
                  std::isnan(cell.height_m) ? NAN : static_cast<float>(middle[2]));
      }
    }
  });
}

GroundMap make_map(const Segmentation& segmentation, const Robot& robot, const MapOptions& options) {
  Mapper mapper(robot, options);
  mapper.add(segmentation);
  return mapper.ahead();
}

}  // namespace terracut
