#include "clouds.hpp"

#include "keywords.hpp"
#include "terracut/cloud/excerpts.hpp"
#include "terracut/io/cloud_file.hpp"
#include "terracut/jobs/model_output.hpp"

namespace terracut::python {

LabelledCloud cloud_of(const CloudParts& parts, const std::optional<Units>& stated) {
  const Matrix& positions = std::get<0>(parts);
  const Packed<int>& faces = std::get<3>(parts);
  require(positions.shape(1) == 3, "positions have three columns");
  LabelledCloud labelled{{std::vector<Position>(positions.shape(0)),
                          std::vector<Triangle>(faces.size() / 3),
                          {},
                          vector_of(std::get<4>(parts))},
                         vector_of(std::get<2>(parts))};
  Cloud& cloud = labelled.cloud;
  const Units units = stated.value_or(Units());
  with_values(positions, [&](const auto* values) {
    const std::int64_t step = positions.stride(1);
    for (Position& position : cloud.positions) {
      position = {values[0] * units.horizontal_m, values[step] * units.horizontal_m,
                  values[2 * step] * units.vertical_m};
      values += positions.stride(0);
    }
  });
  for (std::size_t at = 0; at < 3 * cloud.triangles.size(); ++at) cloud.triangles[at / 3][at % 3] = faces.data()[at];
  for (const auto& named : std::get<1>(parts)) {
    std::vector<float>& column =
        cloud.attributes.emplace_back(Attribute{named.first, std::vector<float>(named.second.shape(0))}).values;
    with_values(named.second, [&](const auto* values) {
      for (float& value : column) value = static_cast<float>(*std::exchange(values, values + named.second.stride(0)));
    });
  }
  cloud.validate();
  return labelled;
}

namespace {

nb::tuple read_cloud(const Path& path, const nb::dict& keywords) {
  const TrainOptions options = CloudSettings::of(keywords).training;
  LabelledCloud labelled;
  CloudQuery query;
  run_interruptibly(0, nb::none(), nb::none(), [&](const Progress& progress) {
    const CloudFile file(path);
    query.label_field = file.find_label_field(options.codes.label_field);
    if (query.label_field.empty() && !options.codes.label_field.empty())
      throw InputError("{}: it has no field {}", path.string(), options.codes.label_field);
    query.units = file.units(options.units);
    for (const std::string& name : options.features) {
      if (std::ranges::count(query.attributes, name) == 0) query.attributes.push_back(name);
    }
    labelled = file.read(query, progress);
  });
  Cloud& cloud = labelled.cloud;
  nb::dict attributes;
  for (Attribute& attribute : cloud.attributes)
    attributes[attribute.name.c_str()] = array_of<float>(std::move(attribute.values));
  const auto unless_empty = [](const nb::object& array) { return nb::len(array) == 0 ? nb::none() : array; };
  return nb::make_tuple(
      array_of<double>(std::move(cloud.positions)), attributes, unless_empty(array_of<Code>(std::move(labelled.codes))),
      unless_empty(array_of<int>(std::move(cloud.triangles))), unless_empty(array_of<bool>(std::move(cloud.left_out))),
      query.label_field.empty() ? "label" : query.label_field);
}

nb::tuple fit_clouds(const std::vector<CloudParts>& all, const std::string& label_field, const nb::dict& keywords,
                     const nb::object& warn) {
  const CloudSettings settings = CloudSettings::of(keywords);
  const TrainOptions& options = settings.training;
  TrainedCloudModel trained;
  run_interruptibly(settings.threads, warn, nb::none(), [&](const Progress& progress) {
    std::vector<LabelledCloud> clouds;
    for (const CloudParts& parts : all) {
      clouds.push_back(cloud_of(parts, options.units));
      for (Code& code : clouds.back().codes) code = options.codes.apply(code);
    }
    trained =
        train_cloud_model(Excerpts::where_needed(std::move(clouds), options.training.seed), options.training, progress);
    for (const std::string& warning : trained.warnings) {
      if (!warning.empty()) progress.warn("one cloud is unlike the others: " + warning);
    }
  });
  trained.model.label_field = label_field;
  return nb::make_tuple(std::move(trained.model), trained.held_out.accuracy());
}

nb::tuple classify_cloud(const CloudModel& model, const CloudParts& parts, bool probabilities, const nb::dict& keywords,
                         const nb::object& warn) {
  CloudSettings settings = CloudSettings::of(keywords);
  settings.classifier.probabilities = probabilities;
  const Classifier classifier(model, settings.classifier);
  Classification result;
  run_interruptibly(settings.threads, warn, nb::none(), [&](const Progress& progress) {
    result = classifier.classify(cloud_of(parts, settings.training.units).cloud, progress);
    for (const std::string& warning : result.warnings) progress.warn(warning);
  });
  return nb::make_tuple(array_of<Code>(std::move(result.codes)), array_of<float>(std::move(result.confidence)),
                        array_of<float>(std::move(result.probabilities)));
}

}  // namespace

void bind_clouds(nb::module_& module) {
  module.def("use_proj_at", use_proj_at);
  bind_terrain(module);
  module.def("read_cloud", read_cloud);
  module.def("fit_clouds", fit_clouds);
  module.def("classify_cloud", classify_cloud);
  module.def("apply_code_rules", [](const Packed<Code>& given, const nb::dict& keywords) {
    const CodeRules rules = CloudSettings::of(keywords).training.codes;
    std::vector<Code> codes = vector_of(given);
    for (Code& code : codes) code = rules.apply(code);
    return array_of<Code>(std::move(codes));
  });
  nb::class_<CloudModel>(module, "CloudModel")
      .def_static("load",
                  [](const Path& path) {
                    Model model = read_model(path).model;
                    if (!std::holds_alternative<CloudModel>(model))
                      throw InputError("{}: this model is for images, so it is for a Segmenter", path.string());
                    return std::get<CloudModel>(std::move(model));
                  })
      .def("save",
           [](const CloudModel& model, const Path& path, const nb::object& warn) {
             ModelOutput().save(path, model, {.on_warning = [&](std::string_view text) { warn(message_of(text)); }});
           })
      .def_ro("codes", &CloudModel::codes)
      .def_prop_ro("preset", [](const CloudModel& model) { return std::string(name_of(model.preset)); })
      .def_prop_ro("attributes",
                   [](const CloudModel& model) {
                     std::vector<std::string> names(model.attributes.size());
                     std::ranges::transform(model.attributes, names.begin(), &AttributeRange::name);
                     return names;
                   })
      .def("__getstate__", [](const CloudModel& model) { return bytes_of(encode_model(model)); })
      .def("__setstate__", [](CloudModel* self, const nb::bytes& bytes) {
        new (self) CloudModel(std::get<CloudModel>(decode_model(view_of(bytes)).model));
      });
}

}  // namespace terracut::python
