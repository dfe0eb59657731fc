#include "crs/proj.hpp"

#include <dlfcn.h>
#include <proj.h>

#include <map>
#include <memory>
#include <mutex>

#include "files/text.hpp"
#include "terracut/base/error.hpp"
#include "terracut/io/crs.hpp"

namespace terracut {
namespace {

/// PROJ gives 70 to a system that is equivalent but has another name.
constexpr int kEquivalentConfidence = 70;
/// The tiles of a survey share a few definitions, and each takes milliseconds to read.
constexpr std::size_t kMostRemembered = 64;

struct Installation {
  std::string library = TERRACUT_PROJ_LIBRARY;
  std::string database;
};

std::mutex mutex;
Installation installation;

void* load_library() {
  void* library = ::dlopen(installation.library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) {
    throw MissingLibrary("coordinate systems need PROJ: install libproj-dev, or pyproj for the Python package ({})",
                         ::dlerror());
  }
  return library;
}

/// The function of that name, from the loaded library.
#define PROJ(name) reinterpret_cast<decltype(&proj_##name)>(symbol("proj_" #name))

class Proj {
 public:
  Proj() : library_(load_library()), context_(PROJ(context_create)()) {
    PROJ(log_func)(context_, nullptr, [](void* /*user*/, int /*level*/, const char* /*message*/) {});
    if (!installation.database.empty())
      PROJ(context_set_database_path)(context_, installation.database.c_str(), nullptr, nullptr);
    if (PROJ(context_get_database_path)(context_) == nullptr)
      throw MissingLibrary("PROJ cannot open its database, proj.db: install proj-data, or correct PROJ_DATA");
  }

  CrsParts of_code(int epsg) const {
    const std::string code = std::to_string(epsg);
    return parts_of(own(PROJ(create_from_database)(context_, "EPSG", code.c_str(), PJ_CATEGORY_CRS, 0, nullptr)),
                    false);
  }

  CrsParts of_wkt(const std::string& wkt, bool identify) {
    if (remembered_.size() > kMostRemembered) remembered_.clear();
    const auto [found, fresh] = remembered_.try_emplace({wkt, identify});
    const char* const options[] = {"STRICT=NO", nullptr};
    if (fresh)
      found->second = parts_of(own(PROJ(create_from_wkt)(context_, wkt.c_str(), options, nullptr, nullptr)), identify);
    return found->second;
  }

  std::optional<double> metres_in_unit(int epsg) const {
    double metres = 0;
    const char* category = "";
    PROJ(uom_get_info_from_database)(context_, "EPSG", std::to_string(epsg).c_str(), nullptr, &metres, &category);
    return std::string_view(category) == "linear" ? std::optional(metres) : std::nullopt;
  }

 private:
  using Object = std::unique_ptr<PJ, decltype(&proj_destroy)>;

  void* symbol(const char* name) const {
    void* found = ::dlsym(library_, name);
    if (found == nullptr) throw MissingLibrary("this PROJ is too old: it lacks {}", name);
    return found;
  }

  Object own(PJ* object) const { return {object, PROJ(destroy)}; }

  CrsParts parts_of(const Object& crs, bool identify) const {
    CrsParts parts;
    add_parts(crs, identify, parts);
    return parts;
  }

  void add_parts(const Object& crs, bool identify, CrsParts& parts) const {
    if (!crs) return;
    switch (PROJ(get_type)(crs.get())) {
      case PJ_TYPE_BOUND_CRS:  // It comes with a transformation to another datum.
        return add_parts(own(PROJ(get_source_crs)(context_, crs.get())), identify, parts);
      case PJ_TYPE_COMPOUND_CRS:
        for (const int index : {0, 1})
          add_parts(own(PROJ(crs_get_sub_crs)(context_, crs.get(), index)), identify, parts);
        return;
      case PJ_TYPE_VERTICAL_CRS:
        parts.vertical = part_of(crs, CrsPart::kVertical, 0, identify);
        return;
      case PJ_TYPE_ENGINEERING_CRS:
        parts.horizontal = part_of(crs, CrsPart::kLocal, 0, false);
        return;
      case PJ_TYPE_GEOCENTRIC_CRS:
        parts.horizontal = part_of(crs, CrsPart::kGeocentric, 0, false);
        return;
      case PJ_TYPE_GEOGRAPHIC_2D_CRS:
      case PJ_TYPE_GEOGRAPHIC_3D_CRS:
        parts.horizontal = part_of(crs, CrsPart::kGeographic, 0, identify);
        return;
      case PJ_TYPE_PROJECTED_CRS:
        parts.horizontal = part_of(crs, CrsPart::kProjected, 0, identify);
        // It may have a third axis, for heights above the ellipsoid.
        parts.vertical = part_of(crs, CrsPart::kVertical, 2, false);
        return;
      default:
        return;
    }
  }

  /// Nothing if it has no such axis.
  std::optional<CrsPart> part_of(const Object& crs, CrsPart::Kind kind, int axis, bool identify) const {
    CrsPart part{kind};
    const Object axes = own(PROJ(crs_get_coordinate_system)(context_, crs.get()));
    const char* unit = nullptr;
    if (!axes || PROJ(cs_get_axis_info)(context_, axes.get(), axis, nullptr, nullptr, nullptr, &part.unit_m, &unit,
                                        nullptr, nullptr) == 0)
      return std::nullopt;
    part.unit = unit;
    if (const char* code = PROJ(get_id_code)(crs.get(), 0))
      part.id = fmt::format("{}:{}", PROJ(get_id_auth_name)(crs.get(), 0), code);
    if (!identify) return part;
    part.epsg = epsg_code_of(crs);
    if (const char* wkt = PROJ(as_wkt)(context_, crs.get(), PJ_WKT1_ESRI, nullptr)) part.esri_wkt = wkt;
    return part;
  }

  int epsg_code_of(const Object& crs) const {
    int* confidences = nullptr;
    PJ_OBJ_LIST* matches = PROJ(identify)(context_, crs.get(), "EPSG", nullptr, &confidences);
    if (matches == nullptr) return 0;
    const bool found = PROJ(list_get_count)(matches) > 0 && confidences[0] >= kEquivalentConfidence;
    const Object best = own(found ? PROJ(list_get)(context_, matches, 0) : nullptr);
    PROJ(int_list_destroy)(confidences);
    PROJ(list_destroy)(matches);
    const char* code = best ? PROJ(get_id_code)(best.get(), 0) : nullptr;
    return code != nullptr ? parse<int>(code).value_or(0) : 0;
  }

  void* library_;
  PJ_CONTEXT* context_;
  std::map<std::pair<std::string, bool>, CrsParts> remembered_;
};

/// The caller holds the mutex.
Proj& proj() {
  static Proj loaded;
  return loaded;
}

}  // namespace

void use_proj_at(const std::string& library, const std::string& database) {
  const std::lock_guard lock(mutex);
  installation = {library, database};
}

CrsParts crs_of_code(int epsg) {
  const std::lock_guard lock(mutex);
  return proj().of_code(epsg);
}

CrsParts crs_of_wkt(const std::string& wkt, bool identify) {
  const std::lock_guard lock(mutex);
  return proj().of_wkt(wkt, identify);
}

std::optional<double> metres_in_epsg_unit(int epsg) {
  const std::lock_guard lock(mutex);
  return proj().metres_in_unit(epsg);
}

}  // namespace terracut
