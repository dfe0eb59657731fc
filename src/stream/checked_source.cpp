#include "checked_source.hpp"

#include "terracut/camera/sensor/range.hpp"

namespace terracut {
namespace {

class CheckedSource : public FrameSource {
 public:
  CheckedSource(std::unique_ptr<FrameSource> source, const Path& name)
      : source_(std::move(source)), first_(source_->next()) {
    Pairing pairing = Pairing::kAsStated;
    try {
      Frame frame;
      if (first_) first_->load(frame);
      pairing = find_pairing(frame);
    } catch (const InputError&) {
      return;  // It is reported in its turn.
    }
    if (pairing == Pairing::kSwapped) {
      throw InputError("{}: the left and right images are swapped, since they match only the other way round",
                       name.string());
    }
    rectified_ = pairing == Pairing::kRectifiedAlready;
  }

  std::optional<PendingFrame> next() override {
    std::optional<PendingFrame> pending = first_ ? std::exchange(first_, std::nullopt) : source_->next();
    if (!pending || !rectified_) return pending;
    return PendingFrame{pending->name, [load = pending->load](Frame& frame) {
                          load(frame);
                          if (frame.rig) frame.rig->left = frame.rig->right = std::nullopt;
                        }};
  }

  std::size_t size() const override { return source_->size(); }
  bool may_name(const std::string& frame) const override { return source_->may_name(frame); }
  std::size_t dropped() const override { return source_->dropped(); }
  std::vector<Path> inputs() const override { return source_->inputs(); }
  bool has_metres() const override { return source_->has_metres(); }

  std::string caveat() const override {
    return rectified_
               ? "the images match best as they are, so they are taken to be rectified already. --rectified says so"
               : source_->caveat();
  }

 private:
  std::unique_ptr<FrameSource> source_;
  std::optional<PendingFrame> first_;
  bool rectified_ = false;
};

}  // namespace

std::unique_ptr<FrameSource> checked(std::unique_ptr<FrameSource> source, const Path& name) {
  return std::make_unique<CheckedSource>(std::move(source), name);
}

}  // namespace terracut
