#include "terracut/jobs/demo.hpp"

#include "outputs/output_folder.hpp"
#include "terracut/io/calibration_file.hpp"
#include "terracut/io/image_file.hpp"
#include "terracut/io/new_ply.hpp"
#include "terracut/jobs/classify.hpp"
#include "terracut/jobs/evaluate.hpp"
#include "terracut/jobs/ground.hpp"
#include "terracut/jobs/landscape.hpp"
#include "terracut/jobs/run.hpp"
#include "terracut/jobs/train.hpp"
#include "terracut/jobs/world.hpp"

namespace terracut {
namespace {

constexpr int kFrames = 16;
constexpr double kRangeM = 12;
constexpr double kKerbM = 0.15;

const Origin kGenerated{"demo"};

void write_drive(const Path& parent, std::uint64_t seed, const Progress& progress) {
  OutputFolder out(parent, progress);
  const Path folder = parent / "recording";
  const Path truth = parent / "truth";
  World world = World::street(seed);
  world.blocks.push_back({{-10, 2.5, 0}, {300, 5.2, kKerbM}, {150, 160, 165}, true});
  const Rig rig{420, 420, 319.5, 179.5, 0.3, {640, 360}};
  out.write(folder / "calib.txt", encode_calibration(rig), kGenerated);
  for (int frame = 0; frame < kFrames; ++frame) {
    const std::string name = fmt::format("{:06}.png", frame);
    const Rendering left = render(world, rig, {{0.8 * frame, 0, 1.3}, 5});
    const Rendering right = render(world, rig, {{0.8 * frame, -rig.baseline_m, 1.3}, 5});
    out.write(folder / "left" / name, encode_png(left.image), kGenerated);
    out.write(folder / "right" / name, encode_png(right.image), kGenerated);
    out.write(truth / name, encode_png(left.truth), kGenerated);
    progress.advance("renderings", frame + 1, kFrames);
  }
}

void write_scan(const Path& path, const LabelledCloud& scan, bool with_labels, const Progress& progress) {
  std::vector<PlyColumn> columns = position_columns(scan.cloud.positions, "float");
  if (with_labels) columns.push_back({"label", "uchar", {scan.codes.begin(), scan.codes.end()}});
  OutputFolder(path.parent_path(), progress).write(path, encode_ply(columns), kGenerated);
}

Json demo_camera(const Path& folder, const DemoOptions& options, const Progress& progress) {
  write_drive(folder, options.seed, progress);
  run({.recording = folder / "recording",
       .out = folder,
       .write = {"mask", "overlay", "map"},
       .camera = {.preset = options.preset, .seed = options.seed, .segmenter = {.max_range_m = kRangeM}}},
      progress);
  return evaluate({.truth = folder / "truth", .result = folder, .images = folder / "recording" / "left"}).data;
}

Json demo_scans(const Path& folder, const DemoOptions& options, const Progress& progress) {
  const LabelledCloud unseen = generate_town(48, options.seed + 1);
  write_scan(folder / "labelled.ply", generate_town(48, options.seed), true, progress);
  write_scan(folder / "unlabelled.ply", unseen, false, progress);
  write_scan(folder / "truth.ply", unseen, true, progress);
  train({.inputs = {folder / "labelled.ply"},
         .out = folder / "town.model",
         .training = {.preset = options.preset, .seed = options.seed}},
        progress);
  classify({.inputs = {folder / "unlabelled.ply"},
            .model = folder / "town.model",
            .out = folder / "result",
            .colours = true},
           progress);
  return evaluate({.truth = folder / "truth.ply", .result = folder / "result" / "unlabelled.ply", .out = folder}).data;
}

Json demo_terrain(const Path& folder, const DemoOptions& options, const Progress& progress) {
  const LandscapeStyle valley{.side_m = 150,
                              .pulses_per_m2 = 6,

                              .tilt = 0.1F,
                              .hills = 0.2F,
                              .roughness = 0.03F,
                              .earthworks = 2,
                              .built_share = 0.55F};
  const LabelledCloud survey = generate_landscape(valley, options.seed).scan;
  write_scan(folder / "survey.ply", survey, false, progress);
  write_scan(folder / "truth.ply", survey, true, progress);
  ground({.inputs = {folder / "survey.ply"}, .out = folder / "result", .write = {"cloud", "dtm", "chm"}}, progress);
  return evaluate({.truth = folder / "truth.ply",
                   .result = folder / "result" / "survey.ply",
                   .out = folder,
                   .terrain = true})
      .data["terrain"];
}

}  // namespace

Summary demo(const DemoOptions& options, const Progress& progress) {
  const Path camera = options.out / "demo-camera";
  const Path scans = options.out / "demo-scans";
  Summary summary;
  summary.data["camera"] = demo_camera(camera, options, progress);
  summary.data["scans"] = demo_scans(scans, options, progress);
  summary.text = fmt::format(
      "Camera: taught itself from {} m of stereo range, and got {:.1f}% of all pixels right.\n"
      "  pictures  {}\n  report    {}\n"
      "Scans: learned four classes from one town, and got {:.1f}% of another right.\n"
      "  report    {}\n",
      kRangeM, 100 * summary.data["camera"]["accuracy"].get<double>(), (camera / "overlay").string(),
      (camera / "report.html").string(), 100 * summary.data["scans"]["accuracy"].get<double>(),
      (scans / "eval.html").string());
  const Path terrain = options.out / "demo-terrain";
  summary.data["terrain"] = demo_terrain(terrain, options, progress);
  summary.text += fmt::format(
      "Terrain: found the ground under a wooded village with no labels, with an error of {:.2f} m.\n"
      "  model     {}\n  report    {}\n",
      summary.data["terrain"]["rmse_m"].get<double>(), (terrain / "result" / "dtm" / "survey.tif").string(),
      (terrain / "result" / "report" / "survey.ply.html").string());
  return summary;
}

}  // namespace terracut
