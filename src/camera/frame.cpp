#include "terracut/camera/frame.hpp"

#include <cmath>

#include "terracut/base/error.hpp"

namespace terracut {

void Rig::validate() const {
  if (!(fx > 0 && fy > 0 && std::isfinite(fx + fy + cx + cy + baseline_m))) {
    throw InputError("the calibration's focal length must be a positive number, not {} by {}", fx, fy);
  }
  if (baseline_m < 0) {
    throw InputError("the calibration's baseline is {:.4g} m: the left and right cameras are swapped", baseline_m);
  }
}

void Rig::check_fits(cv::Size image) const {
  validate();
  if (!size.empty() && size != image) {
    throw InputError("the calibration is for {}x{}, but the image is {}x{}", size.width, size.height, image.width,
                     image.height);
  }
  // Without a stated size, a principal point far from the middle gives another resolution away.
  if (size.empty() && (std::abs(cx / image.width - 0.5) > 0.22 || cy < 0 || cy > image.height)) {
    throw InputError(
        "the calibration is for another resolution: its centre is at ({:.0f}, {:.0f}), in an image of {}x{}", cx, cy,
        image.width, image.height);
  }
}

}  // namespace terracut
