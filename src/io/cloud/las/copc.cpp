#include "cloud/las/copc.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace terracut {
namespace {

/// In the info record: the root page's place, and then its size.
constexpr std::size_t kRootPlaceAt = 40;
constexpr std::size_t kInfoBytes = 160;
constexpr std::uint16_t kPagesId = 1000;

/// An entry of a page is a node's key, and the place, size and number of points of its chunk.
constexpr std::size_t kEntryBytes = 32;
constexpr std::size_t kPlaceAt = 16;
constexpr std::size_t kSizeAt = 24;
constexpr std::size_t kPointsAt = 28;
/// In place of a number of points: the entry leads to another page.
constexpr std::int32_t kAnotherPage = -1;

/// A place that the index holds.
struct Link {
  std::size_t record;  ///< The one that holds it.
  std::size_t at;      ///< In that record's bytes.
  bool to_page;
  std::size_t target;  ///< The record that holds the page, or the chunk.
};

class IndexWalk {
 public:
  explicit IndexWalk(const LasContainer& file) : file_(file) {
    for (std::size_t index = 0; index < file.records.size(); ++index) {
      const LasRecord& record = file.records[index];
      if (record.user() == las::kCopcUser && record.id() == kPagesId)
        page_records_[record.at + record.header_size()] = index;
    }
  }

  /// Nothing if any of them leads astray.
  std::optional<std::vector<Link>> links() {
    const LasRecord* info = file_.record(las::kCopcUser, las::kCopcInfoId);
    if (info == nullptr || info->payload().size() < kInfoBytes) return std::nullopt;
    const std::size_t root = info->header_size() + kRootPlaceAt;
    pages_ = {
        {static_cast<std::size_t>(info - file_.records.data()), root, load<std::uint64_t>(info->bytes, root + 8)}};
    while (!pages_.empty()) {
      const Page page = pages_.back();
      pages_.pop_back();
      if (!follow(page)) return std::nullopt;
    }
    return links_;
  }

 private:
  /// Where its link is, and its size.
  struct Page {
    std::size_t record, at, bytes;
  };

  bool follow(const Page& page) {
    const auto place = load<std::uint64_t>(file_.records[page.record].bytes, page.at);
    const auto after = page_records_.upper_bound(place);
    if (after == page_records_.begin()) return false;
    const std::size_t holder = std::prev(after)->second;
    const std::size_t start = place - file_.records[holder].at;
    const std::size_t room = file_.records[holder].bytes.size();
    if (start > room || page.bytes > room - start) return false;
    links_.push_back({page.record, page.at, true, holder});
    for (std::size_t entry = start; entry + kEntryBytes <= start + page.bytes; entry += kEntryBytes) {
      if (!seen_.emplace(holder, entry).second || !take_entry(holder, entry)) return false;
    }
    return true;
  }

  bool take_entry(std::size_t record, std::size_t entry) {
    const std::string& bytes = file_.records[record].bytes;
    const auto points = load<std::int32_t>(bytes, entry + kPointsAt);
    if (points == kAnotherPage)
      pages_.push_back({record, entry + kPlaceAt, load<std::uint32_t>(bytes, entry + kSizeAt)});
    if (points <= 0) return true;
    const auto place = load<std::uint64_t>(bytes, entry + kPlaceAt);
    const auto chunk = std::ranges::lower_bound(file_.copc_chunks, place, {}, &LazChunk::at);
    links_.push_back({record, entry + kPlaceAt, false, static_cast<std::size_t>(chunk - file_.copc_chunks.begin())});
    return chunk != file_.copc_chunks.end() && chunk->at == place && std::cmp_equal(chunk->points, points);
  }

  const LasContainer& file_;
  std::map<std::size_t, std::size_t> page_records_;  ///< By the place of their payloads.
  std::vector<Page> pages_;
  std::set<std::pair<std::size_t, std::size_t>> seen_;
  std::vector<Link> links_;
};

}  // namespace

bool copc_index_fits(const LasContainer& file) { return IndexWalk(file).links().has_value(); }

void move_copc_index(LasContainer& file, std::span<const LazChunk> chunks, std::span<const std::size_t> record_places) {
  const std::vector<Link> links = IndexWalk(file).links().value_or(std::vector<Link>());
  for (const Link& link : links) {
    std::string& bytes = file.records[link.record].bytes;
    if (link.to_page) {
      const std::uint64_t within = load<std::uint64_t>(bytes, link.at) - file.records[link.target].at;
      store(bytes, link.at, std::uint64_t{record_places[link.target] + within});
    } else {
      store(bytes, link.at, std::uint64_t{chunks[link.target].at});
      store(bytes, link.at + kSizeAt - kPlaceAt, static_cast<std::uint32_t>(chunks[link.target].bytes));
    }
  }
}

}  // namespace terracut
