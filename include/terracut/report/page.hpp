#pragma once

#include <opencv2/core/mat.hpp>
#include <span>
#include <string_view>

#include "terracut/report/table.hpp"

namespace terracut {

struct Curve {
  std::string name;
  std::vector<cv::Point2d> points;
};

/// An HTML page that needs no other file. All text is escaped.
class Page {
 public:
  explicit Page(std::string_view title);

  void heading(std::string_view text);
  void paragraph(std::string_view text);
  void table(const Table& table);
  /// Large pictures are shrunk.
  void picture(const cv::Mat3b& picture, std::string_view caption);
  void legend(std::span<const std::pair<std::string, cv::Vec3b>> entries);
  /// For values from 0 to `top`.
  void chart(std::span<const Curve> curves, std::string_view x_label, double top = 1);

  std::string html() const { return html_ + "</body></html>\n"; }

 private:
  std::string html_;
};

}  // namespace terracut
