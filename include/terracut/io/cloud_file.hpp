#pragma once

#include <memory>
#include <span>

#include "terracut/base/progress.hpp"
#include "terracut/cloud/cloud.hpp"
#include "terracut/io/crs.hpp"
#include "terracut/io/files.hpp"

namespace terracut {

inline constexpr std::string_view kCloudFormats = "LAS, LAZ, PLY, PCD, XYZ, CSV, PTS or KITTI .bin";

/// By its name, and for .txt and .csv, which hold all sorts of things, by its first lines too.
bool is_cloud_file(const Path& path);

/// Where a KITTI sweep of that name has its labels: beside it, or in labels/ if it is in velodyne/.
/// Empty for other formats, which hold their own.
Path label_file_of(const Path& cloud);

/// What to read, beside positions.
struct CloudQuery {
  /// Those that the file lacks are passed over.
  std::vector<std::string> attributes = {kAttributeNames.begin(), kAttributeNames.end()};
  /// The exact name of a field to read as codes, or empty. Negative values and NaN become kNoCode.
  std::string label_field;
  /// Positions are multiplied by these.
  Units units;
  /// Whether LAS points are left out for their class, such as noise. Withheld points always are.
  bool codes_leave_out = true;
};

/// A field of floats, such as each point's height above the ground.
struct NumberField {
  /// It is added if it is not there, and otherwise replaced.
  std::string name;
  /// For each point, it is asked after the code. NaN keeps the old value, which is 0 in a new field.
  std::function<float(std::size_t point)> value;
};

/// What a copy of a cloud's file gets.
struct LabelUpdate {
  /// It is added if it is not there.
  std::string field;
  Code highest = 0;
  /// A point's code, from the one that it has. kNoCode keeps that.
  std::function<Code(std::size_t point, Code before)> code;
  /// Empty, or for a field of that name. For each point, it is asked after `code`.
  std::function<float(std::size_t point)> confidence;
  std::vector<NumberField> numbers;
};

/// A cloud's file, which is read in parts, and can be written again with nothing changed but its labels.
/// Errors that its contents cause are InputErrors, and name it. One object serves one thread.
class CloudFile {
 public:
  explicit CloudFile(const Path& path);
  CloudFile(CloudFile&&) noexcept;
  ~CloudFile();

  std::size_t size() const;
  /// Such as "LAZ 1.4, point format 6".
  std::string format() const;
  std::vector<std::string> fields() const;
  /// Signs that it is misread, such as an up that is not z. This reads all points, unless that has been done.
  std::vector<std::string> doubts() const;
  /// Those, and what a user should know of a written copy. `caveat` joins them.
  std::vector<std::string> caveats() const;
  std::string caveat() const;
  Crs crs() const;
  /// What the header says, if it does, in the file's units.
  std::optional<Bounds> stated_bounds() const;
  /// Those `stated`, or else the file's own, or else metres. Throws if its coordinates are degrees or
  /// earth-centred, or if its unit is unknown.
  Units units(const std::optional<Units>& stated) const;

  /// Gives all points in order, in parts that have no triangles.
  void for_each_part(const CloudQuery& query, const std::function<void(const LabelledCloud&)>& visit) const;
  LabelledCloud read(const CloudQuery& query = {}, const Progress& progress = {}) const;
  std::vector<Triangle> triangles() const;

  /// The field called `wanted`, in any letter case. An empty name, or any usual name for labels, also finds the others.
  /// Empty if there is none.
  std::string find_label_field(std::string_view wanted) const;
  /// Throws unless `write` can put codes up to `highest` in that field.
  void check_room(const std::string& field, Code highest) const;
  /// Throws unless `write` can put floats in that field.
  void check_number_field(const std::string& field) const;

  /// Writes a copy, atomically. A KITTI sweep's labels go to `label_path`. Returns the name of the label field in the
  /// copy, which for text with no header is that of its column, such as "column4".
  std::string write(const Path& path, const LabelUpdate& update, const Path& label_path = {},
                    const Progress& progress = {}) const;

 private:
  struct Source;
  std::unique_ptr<Source> source_;
};

}  // namespace terracut
