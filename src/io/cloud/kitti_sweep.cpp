#include "cloud/records.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

/// Four floats for each point. Beside them, SemanticKITTI has a file with a 16-bit class and instance for each.
class KittiSweep : public PointTable {
 public:
  KittiSweep(std::string_view points, std::string_view labels) : points_(points), labels_(labels) {
    for (const char* name : {"x", "y", "z", "intensity"}) point_layout_.add(name, ValueType::kFloat);
    for (const char* name : {"label", "instance"}) label_layout_.add(name, ValueType::kUint16);
    if (points.size() % point_layout_.row_size != 0) {
      throw InputError("this is no KITTI sweep, or it is cut short: {} bytes are not points of 16 each", points.size());
    }
    if (!labels.empty() && labels.size() != count() * label_layout_.row_size) {
      throw InputError("it has {} points, but its .label file has {} bytes, not 4 for each", count(), labels.size());
    }
  }

  std::size_t size() const override { return count(); }
  std::string format() const override { return "KITTI"; }

  std::vector<Field> fields() const override {
    std::vector<Field> fields = point_layout_.fields();
    if (!labels_.empty()) fields.insert(fields.end(), {label_layout_.fields()[0], {"instance", -1}});
    return fields;
  }

  void read(std::span<const std::string> fields, const BatchVisitor& visit) const override {
    for (std::size_t first = 0; first < size(); first += kBatchRows) {
      Batch batch{first, std::min(kBatchRows, size() - first)};
      for (const std::string& field : fields) {
        const bool of_labels = !labels_.empty() && label_layout_.find(field) != nullptr;
        const RecordLayout& layout = of_labels ? label_layout_ : point_layout_;
        const std::string_view rows =
            (of_labels ? labels_ : points_).substr(first * layout.row_size, batch.rows * layout.row_size);
        batch.columns.push_back(std::move(layout.read(rows, first, {&field, 1}).columns[0]));
      }
      if (!visit(batch)) return;
    }
  }

  void write(std::ostream& out, std::span<const FieldUpdate> updates) const override {
    for (const FieldUpdate& update : updates) {
      if (update.name != "label") throw InputError("a KITTI sweep has no room for a field '{}'", update.name);
      if (size_of(update.type_if_new) > 2) throw InputError("a KITTI label cannot hold a code over 65535");
    }
    const std::string blank(labels_.empty() ? size() * label_layout_.row_size : 0, '\0');
    label_layout_.update_all(labels_.empty() ? blank : labels_, updates, out);
  }

 private:
  std::size_t count() const { return points_.size() / point_layout_.row_size; }

  std::string_view points_, labels_;
  RecordLayout point_layout_, label_layout_;
};

}  // namespace

std::unique_ptr<PointTable> parse_kitti_sweep(std::string_view points, std::string_view labels) {
  return std::make_unique<KittiSweep>(points, labels);
}

}  // namespace terracut
