import laspy
import numpy as np
import pytest
from clouds import assert_same_but_labels, classify, write_las
from plyfile import PlyData, PlyElement
from support import call, columns_of, refusal, terracut, vertices, write_ply


@pytest.mark.parametrize("extension", ["las", "laz"])
@pytest.mark.parametrize("point_format", range(11))
def test_las_keeps_all_but_its_labels(scans, tmp_path, point_format, extension):
    columns = columns_of(scans / "truth.ply", 12_000)
    truth = columns["label"].copy()
    columns["label"][:] = 0
    columns["label"][:4] = [7, 9, 18, 9]
    source = write_las(tmp_path / f"a.{extension}", columns, point_format)
    assert classify(scans, source, tmp_path / "out")["replaced"] == 1
    assert_same_but_labels(source, tmp_path / "out" / source.name)
    labels = np.array(laspy.read(tmp_path / "out" / source.name).classification)
    assert list(labels[:3]) == [7, 9, 18]
    assert np.mean(labels == truth) > 0.95

    classify(scans, source, tmp_path / "more", "--confidence", "--label-field", "mine")
    more = laspy.read(tmp_path / "more" / source.name)
    assert np.array_equal(more["mine"][3:], labels[3:])
    assert np.array_equal(more["height"], laspy.read(source)["height"])
    assert np.array_equal(more.classification, columns["label"])
    assert 0.8 < np.mean(more["confidence"]) <= 1


@pytest.mark.parametrize("options", [{"text": True}, {"byte_order": "<"}, {"byte_order": ">"}])
@pytest.mark.parametrize(
    ("field", "kind"), [("label", "u1"), ("Class", "i4"), ("scalar_Classification", "f4"), ("other", "i2")]
)
def test_ply_keeps_all_but_its_labels(scans, tmp_path, options, field, kind):
    columns = columns_of(scans / "truth.ply", 8000)
    truth = columns.pop("label")
    columns["x"][5] = np.nan
    columns = {field: np.full(8000, 9, kind), **columns, "confidence": np.linspace(0, 1, 8000)}
    source = write_ply(tmp_path / "a.ply", columns, comments=["mine"], **options)
    classify(scans, source, tmp_path / "out", "--confidence")
    result = PlyData.read(tmp_path / "out" / "a.ply")
    labels = result["vertex"]["label" if field == "other" else field]
    assert np.mean(labels == truth) > 0.95
    assert labels[5] == (0 if field == "other" else 9)
    assert (result.comments, result.text) == (["mine"], "text" in options)
    assert result["vertex"]["label_confidence"].mean() > 0.8
    for name in ("x", "y", "z", "confidence"):
        assert np.array_equal(result["vertex"][name], vertices(source)[name], equal_nan=True)


def test_existing_labels_matter_only_under_keep_and_only(scans, tmp_path):
    columns = columns_of(scans / "truth.ply")
    before = columns["label"] = (np.arange(len(columns["x"])) % 3 + 20).astype("u1")
    source = write_ply(tmp_path / "a.ply", columns)
    clean = vertices(scans / "result" / "unlabelled.ply")["label"]
    for options, kept in (((), []), (("--keep", "20,22"), [20, 22]), (("--only", "20"), [21, 22])):
        assert classify(scans, source, tmp_path / "out", *options)["replaced"] == np.sum(~np.isin(before, kept))
        assert np.array_equal(
            vertices(tmp_path / "out" / "a.ply")["label"], np.where(np.isin(before, kept), before, clean)
        )


def test_training_reads_codes_as_told_and_says_so(scans, tmp_path):
    columns = columns_of(scans / "labelled.ply")
    codes = columns["kind"] = np.array([np.nan, 0, 1000, 30, 40], "f4")[columns.pop("label")]
    codes[::7], codes[1::7], codes[2::7] = np.nan, -1, 99
    source = write_ply(tmp_path / "a.ply", columns)
    assert "--label-field" in refusal("train", source, "--out", tmp_path / "m")
    options = ("--label-field", "kind", "--unlabelled", 99, "--merge", "40:30", "--preset", "baseline")
    text = call("train", source, "--out", tmp_path / "m", *options).stdout
    assert all(part in text for part in ("merged into 30", "unlabelled", str(np.sum(codes == 1000)), "spatial blocks"))
    terracut("classify", scans / "unlabelled.ply", "--model", tmp_path / "m", "--out", tmp_path / "out")
    assert set(vertices(tmp_path / "out" / "unlabelled.ply")["kind"]) == {0, 30, 1000}
    narrow = (
        "classify",
        scans / "truth.ply",
        "--model",
        tmp_path / "m",
        "--out",
        tmp_path / "out",
        "--label-field",
        "label",
    )
    assert "cannot hold class 1000" in terracut(*narrow)["files"][0]["warnings"][0]
    assert set(vertices(tmp_path / "out" / "truth.ply")["label"]) == {0, 30}
    assert not terracut(*narrow, "--remap", "1000:7")["files"][0]["warnings"]
    assert set(vertices(tmp_path / "out" / "truth.ply")["label"]) == {0, 7, 30}


def test_attributes_are_used_and_serve_any_sensor(tmp_path):
    rng = np.random.default_rng(0)
    x, y = rng.uniform(0, 10, (2, 3000))
    painted = x % 2 < 1
    flat = {"x": x, "y": y, "z": 0 * x, "red": 0 * x, "label": painted.astype("u1") + 1}
    intensity = 100 + 200 * painted + rng.normal(0, 20, 3000)
    source = write_ply(tmp_path / "a.ply", {**flat, "intensity": intensity})
    result = terracut("train", source, "--out", tmp_path / "m")
    assert result["features"] == ["shape", "intensity"]
    assert result["held_out"]["accuracy"] > 0.95

    def on(values, status):
        other = write_ply(tmp_path / "b.ply", {**flat, "intensity": values})
        return terracut("classify", other, "--model", tmp_path / "m", "--out", tmp_path / "out", status=status)

    assert "no intensity" in on(0 * intensity, 0)["files"][0]["warnings"][0]
    for scale in (256, 1 / 256):
        assert not on(scale * intensity, 0)["files"][0]["warnings"]
        assert np.mean(vertices(tmp_path / "out" / "b.ply")["label"] == flat["label"]) > 0.95


def write_dumbbell(path, seed):
    """A closed mesh with a large end (1), a bar (2) and a small end (3), in any pose and units."""
    rng = np.random.default_rng(seed)
    along, angle = np.meshgrid(np.linspace(0, 4, 60), np.arange(24) * np.pi / 12, indexing="ij")
    balls = np.maximum(0.64 - (along - 0.8) ** 2, 0.2025 - (along - 3.55) ** 2)
    radius = np.sqrt(np.maximum(balls, 0.04 * (abs(along - 2) < 1.8)).clip(0))
    points = np.stack([along, radius * np.cos(angle), radius * np.sin(angle)], -1).reshape(-1, 3)
    points = points @ np.linalg.qr(rng.normal(size=(3, 3)))[0] * 10.0 ** rng.integers(-2, 3)
    labels = np.digitize(along.ravel(), [1.58, 3.15]).astype("u1") + 1
    quads = [
        ([24 * i + j, 24 * i + (j + 1) % 24, 24 * i + 24 + (j + 1) % 24, 24 * i + 24 + j],)
        for i in range(59)
        for j in range(24)
    ]
    table = np.rec.fromarrays([*points.T, labels], names="x,y,z,label")
    faces = np.array(quads, [("vertex_indices", "i4", 4)])
    PlyData([PlyElement.describe(table, "vertex"), PlyElement.describe(faces, "face")]).write(path)
    return path


def test_closed_meshes_may_have_any_pose_and_units(scans, tmp_path):
    terracut("train", write_dumbbell(tmp_path / "a.ply", 1), "--out", tmp_path / "m")
    other = write_dumbbell(tmp_path / "b.ply", 2)
    terracut("classify", other, "--model", tmp_path / "m", "--out", tmp_path / "out")
    assert terracut("eval", "--truth", other, "--result", tmp_path / "out")["miou"] > 0.85
    assert (tmp_path / "out" / "b.ply").read_bytes()[-20_000:] == other.read_bytes()[-20_000:]
    result = terracut("classify", scans / "truth.ply", "--model", tmp_path / "m", "--out", tmp_path / "out", status=1)
    assert "no faces" in result["failures"][0]


def test_library_solvers_take_small_scenes_and_refuse_large_ones(scans, tmp_path):
    columns = columns_of(scans / "labelled.ply", 6000)
    small = write_ply(tmp_path / "small.ply", {name: values[::12] for name, values in columns.items()})
    classic = ("--out", tmp_path / "m", "--preset", "classic", "--solver", "qp")
    assert "--solver subgradient" in refusal("train", scans / "labelled.ply", *classic)
    assert (
        "--inference cut"
        in classify(scans, scans / "truth.ply", tmp_path / "out", "--inference", "lp", status=1)["failures"][0]
    )
    terracut("train", small, *classic, "--kernel", "quadratic")
    result = terracut("classify", small, "--model", tmp_path / "m", "--out", tmp_path / "out", "--inference", "lp")
    proof = result["files"][0]["lp"]
    assert proof["bound"] + 1e-3 >= proof["score"] > 0.99 * proof["bound"]
    assert terracut("eval", "--truth", small, "--result", tmp_path / "out")["accuracy"] > 0.9


def test_bad_files_are_named_and_the_rest_go_on(scans, tmp_path):
    columns = columns_of(scans / "truth.ply", 500)
    good = write_ply(tmp_path / "in" / "deep" / "good.ply", columns)
    text = write_ply(tmp_path / "text.ply", columns, text=True).read_bytes()
    bad = {
        "short.ply": (good.read_bytes()[:-9], "cut short"),
        "claims.ply": (good.read_bytes().replace(b"vertex 500", b"vertex 99999999999999"), "cut short"),
        "empty.ply": (b"", "empty"),
        "ragged.ply": (text.replace(b"end_header\n", b"end_header\n1 2 3\n"), "does not have the values"),
        "extra.ply": (text + b"1 2 3 4\n", "more rows"),
        "short.las": (write_las(tmp_path / "a.las", columns, 1).read_bytes()[:-9], "cut short"),
        "short.laz": (write_las(tmp_path / "a.laz", columns, 1).read_bytes()[:-900], "cut short"),
    }
    for name, (data, _) in bad.items():
        (tmp_path / "in" / name).write_bytes(data)
    failures = classify(scans, tmp_path / "in", tmp_path / "out", status=1)["failures"]
    for name, (_, cause) in bad.items():
        assert any(name in failure and cause in failure.split(name)[1] for failure in failures), name
    assert [path.name for path in (tmp_path / "out").rglob("*.[pl]*")] == ["good.ply"]


def test_training_reports_a_bad_file_and_goes_on(scans, tmp_path):
    (tmp_path / "bad.ply").write_text("ply")
    inputs = (tmp_path / "bad.ply", scans / "labelled.ply")
    result = terracut("train", *inputs, "--out", tmp_path / "m", "--preset", "baseline", status=1)
    assert "bad.ply" in result["failures"][0]
    assert terracut("info", tmp_path / "m")["classes"] == [1, 2, 3, 4]


def test_training_warns_of_a_file_in_other_units(scans, tmp_path):
    columns = columns_of(scans / "labelled.ply", 3000)
    for name, scale in (("a", 1), ("b", 1), ("feet", 10)):
        write_ply(tmp_path / f"{name}.ply", {**columns, **{axis: scale * columns[axis] for axis in "xyz"}})
    warnings = call("train", tmp_path, "--out", tmp_path / "m", "--preset", "baseline", "--quiet").stderr.splitlines()
    assert ["feet.ply" in line and "units" in line for line in warnings] == [True]


def test_eval_takes_another_field_and_only_the_same_points(scans, tmp_path):
    columns = columns_of(scans / "truth.ply")
    guessed = write_ply(tmp_path / "a.ply", {**columns, "guess": 0 * columns["label"] + 1})
    truth = ("eval", "--truth", scans / "truth.ply", "--result")
    assert terracut(*truth, guessed, "--result-field", "guess")["accuracy"] == np.mean(columns["label"] == 1)
    backwards = write_ply(tmp_path / "b.ply", {name: values[::-1] for name, values in columns.items()})
    assert "same order" in call(*truth, backwards).stderr


@pytest.mark.parametrize("field", ["gps_time", "Intensity", "z"])
def test_labels_never_replace_a_measurement(scans, tmp_path, field):
    source = write_las(tmp_path / "a.las", columns_of(scans / "truth.ply", 99), 1)
    assert "measurement" in classify(scans, source, tmp_path / "out", "--label-field", field, status=1)["failures"][0]


def test_no_input_or_result_is_overwritten(scans, tmp_path):
    one, two = (write_ply(tmp_path / name / "a.ply", columns_of(scans / "truth.ply", 99)) for name in "12")
    (tmp_path / "link").symlink_to(one.parent)
    model = ("--model", scans / "town.model")
    assert "overwrite an input" in refusal("classify", one, *model, "--out", tmp_path / "link")
    assert "both be written" in refusal("classify", one, two, *model, "--out", tmp_path / "out")
    assert "not a terracut model" in refusal("train", one, "--out", one)
    assert one.read_bytes() == two.read_bytes()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data[:-1], "cut short"),
        (lambda data: data[:900] + bytes([data[900] ^ 1]) + data[901:], "altered"),
        (lambda data: data[:8] + b"\x63" + data[9:], "version 99"),
    ],
)
def test_damaged_models_are_refused_by_name(scans, tmp_path, change, cause):
    (tmp_path / "bad.model").write_bytes(change((scans / "town.model").read_bytes()))
    message = refusal("classify", scans / "truth.ply", "--model", tmp_path / "bad.model", "--out", tmp_path)
    assert "bad.model" in message
    assert cause in message
