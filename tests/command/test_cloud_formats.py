import csv
import io

import laspy
import numpy as np
import pytest
from clouds import assert_same_but_labels, classify, rows_of, write_las
from pypcd4 import Encoding, PointCloud
from support import SHARED, call, columns_of, needs_shared, refusal, terracut, vertices, write_ply

SAMPLES = SHARED / "samples" / "cloud-formats"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "x,y,z\n1,5,2,5,3,5\n", "line 2 has 6 values"),
        ("a.csv", "x;y;z\n1,234;2;3\n1.5;2;3\n", "ambiguous"),
        ("a.csv", "x,y,z\n1,2,3\n1,two,3\n", "line 3"),
        ("a.csv", "id,a,b,c\n1,2,3,4\n", "which columns"),
        ("a.csv", "x,y,z\n1,2,3\n".encode("utf-16").decode("latin-1"), "UTF-8"),
        ("a.xyz", "1 2 3\n4 5\n", "line 2"),
        ("a.csv", "c,a,b\n1,2,3\n", "which columns"),
        ("a.xyz", "1.0 2.0 3.O\n4 5 6\n", "no row of numbers"),
        ("a.csv", "x,y,z\n1,2,3\n#DIV/0!,2,3\n", "line 3"),
        ("a.csv", "1,5000.1,2000.2,101.5,GND\n2,5001.3,2000.9,101.6,GND\n", "number the points"),
        ("a.csv", "0,1,2\n0.5,1.5,2.5\n", "number the columns"),
        ("a.csv", "Name,Easting,Northing,H,Height\n1,2,3,4,1.8\n", "'Height' and 'H'"),
        ("a.csv", "x,y,z\n5,2,3,1\n7,5,6,1\n", "line 2 has 4 values"),
        ("a.csv", "id,x,y,z\n1,2,3,1,9\n2,5,6,1,9\n", "line 2 has 5 values"),
        ("a.csv", "x,y,z\n1,0,3,9\n2,0,6,9\n", "line 2 has 4 values"),
        ("a.e57", "ASTM-E57", "pdal translate scan.e57"),
        ("a.txt", "2\n1\n" + "0 0 0\n" * 4 + "1 0 0 0\n" * 4 + "1 2 3 .5\n" * 2, "pdal translate scan.ptx"),
        ("a.pts", "3\n1 2 3\n4 5 6\n", "claims 3 points"),
        ("a.bin", "x" * 17, "16 each"),
        ("a.pcd", "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS 99999999999\nDATA binary\n", "claims"),
        (
            "a.pcd",
            "FIELDS x\nSIZE 4\nTYPE F\nPOINTS 1073741823\nDATA binary_compressed\n\1\0\0\0\xfc\xff\xff\xff\0",
            "claims",
        ),
    ],
)
def test_bad_or_ambiguous_contents_are_named(tmp_path, name, text, cause):
    (tmp_path / name).write_bytes(text.encode("latin-1"))
    message = refusal("info", tmp_path / name)
    assert name in message
    assert cause in message


@pytest.mark.parametrize("encoding", [Encoding.ASCII, Encoding.BINARY, Encoding.BINARY_COMPRESSED])
def test_pcd_keeps_all_but_its_labels(scans, corner, tmp_path, encoding):
    points, labels = corner
    table = [*points.values(), np.full(len(labels), 0x102030, "u4")]
    PointCloud.from_points(table, ("x", "y", "z", "rgb"), ("f8", "f8", "f8", "u4")).save(tmp_path / "a.pcd", encoding)
    assert terracut("info", tmp_path / "a.pcd")["attributes"] == ["blue", "green", "red"]
    classify(scans, tmp_path / "a.pcd", tmp_path / "out", "--confidence")
    before, after = (PointCloud.from_path(folder / "a.pcd") for folder in (tmp_path, tmp_path / "out"))
    assert after.metadata.data == before.metadata.data
    assert np.array_equal(after.numpy(before.fields), before.numpy())
    assert np.array_equal(after.pc_data["label"], labels)


@pytest.mark.parametrize("encoding", ["binary", "ascii", "ascii, unpadded", "binary_compressed"])
def test_pcd_padding_of_any_count_is_passed_over(scans, corner, tmp_path, encoding):
    points, labels = corner
    table = np.stack(list(points.values()), 1)
    header = "FIELDS _ x y _ z _\nSIZE 1 8 8 1 8 1\nTYPE U F F U F U\nCOUNT 0 1 1 0 1 8\n"
    header += f"WIDTH {len(table)}\nHEIGHT 1\nPOINTS {len(table)}\nDATA {encoding.split(',')[0]}\n"
    # LZF that repeats nothing: runs of 8 bytes, each after its length less one.
    runs = np.insert(table.T.copy().view("u1").reshape(-1, 8), 0, 7, axis=1).tobytes()
    body = {
        "binary": np.c_[table, 0 * labels].tobytes(),
        "ascii": "".join(f"{row}{' 0' * 8}\n" for row in rows_of(points, " ")).encode(),
        "ascii, unpadded": "\n".join(rows_of(points, " ")).encode(),
        "binary_compressed": np.array([len(runs), table.nbytes], "<u4").tobytes() + runs,
    }[encoding]
    (tmp_path / "a.pcd").write_bytes(header.encode() + body)
    classify(scans, tmp_path / "a.pcd", tmp_path / "out")
    info = terracut("info", tmp_path / "out" / "a.pcd")
    assert info["max"] == list(table.max(0))
    assert list(info["labels"].values()) == list(np.unique(labels, return_counts=True)[1])


def test_kitti_labels_keep_their_instances(scans, corner, tmp_path):
    points, labels = corner
    for folder in ("velodyne", "labels"):
        (tmp_path / "in" / folder).mkdir(parents=True)
    np.stack([*points.values(), 0 * labels], 1).astype("f4").tofile(tmp_path / "in" / "velodyne" / "0.bin")
    np.full(len(labels), 7 << 16 | 99, "u4").tofile(tmp_path / "in" / "labels" / "0.label")
    (tmp_path / "in" / "times.txt").write_text("0.0\n0.1\n")
    classify(scans, tmp_path / "in", tmp_path / "out", "--colours")
    written = np.fromfile(tmp_path / "out" / "labels" / "0.label", "u4")
    assert set(written >> 16) == {7}
    assert np.mean(written & 0xFFFF == labels) > 0.99
    assert (tmp_path / "out" / "velodyne" / "0.bin").read_bytes() == (
        tmp_path / "in" / "velodyne" / "0.bin"
    ).read_bytes()
    assert len(vertices(tmp_path / "out" / "colours" / "velodyne" / "0.ply")) == len(labels)


def test_colour_depth_and_zero_returns_make_no_difference(corner, tmp_path):
    points, _ = corner
    painted = points["x"] % 2 < 1
    red, returns = 50 + 150 * painted, 1 + (points["y"] % 2 < 0.3)
    write_ply(
        tmp_path / "a.ply",
        {**points, "red": red.astype("u1"), "return_number": returns.astype("u1"), "label": painted.astype("u1") + 1},
    )
    assert terracut("train", tmp_path / "a.ply", "--out", tmp_path / "m")["features"] == [
        "shape",
        "red",
        "return_number",
    ]
    write_ply(
        tmp_path / "b.ply", {**points, "red": (257 * red).astype("u2"), "return_number": (2 * returns - 2).astype("u1")}
    )
    terracut("classify", tmp_path / "a.ply", tmp_path / "b.ply", "--model", tmp_path / "m", "--out", tmp_path / "out")
    assert np.array_equal(*(vertices(tmp_path / "out" / name)["label"] for name in ("a.ply", "b.ply")))


@pytest.mark.parametrize("blank", [b"\x00", b"\xff"])
def test_laz_with_a_blank_stretch_is_refused(scans, tmp_path, blank):
    write_las(tmp_path / "a.laz", columns_of(scans / "truth.ply", 20_000), 3)
    data = bytearray((tmp_path / "a.laz").read_bytes())
    data[10_000:15_000] = blank * 5000
    (tmp_path / "a.laz").write_bytes(data)
    assert "blank" in refusal("info", tmp_path / "a.laz")


@pytest.mark.parametrize("point_format", [3, 8])
@pytest.mark.parametrize("fill", [b"\x00", b"\xff"])
def test_damage_where_a_laz_chunk_or_its_table_starts_never_crashes(scans, tmp_path, point_format, fill):
    whole = write_las(tmp_path / "a.laz", columns_of(scans / "truth.ply", 500), point_format).read_bytes()
    header = laspy.open(tmp_path / "a.laz").header
    chunk = header.offset_to_point_data + 8
    table = int.from_bytes(whole[chunk - 8 : chunk], "little")
    coded = chunk + header.point_format.size
    for at in (*range(coded, coded + 72, 4), table, table + 8):
        (tmp_path / "b.laz").write_bytes(whole[:at] + fill * 8 + whole[at + 8 :])
        status = call("info", tmp_path / "b.laz").returncode
        assert status == 1 or (status == 0 and (point_format == 8 or at >= table)), at


def test_a_short_run_of_ones_in_a_laz_is_refused(scans, tmp_path):
    whole = write_las(tmp_path / "a.laz", columns_of(scans / "truth.ply", 2000), 1).read_bytes()
    coded = laspy.open(tmp_path / "a.laz").header.offset_to_point_data + 48
    for at in range(coded, coded + 40):
        (tmp_path / "b.laz").write_bytes(whole[:at] + b"\xff" * 2048 + whole[at + 2048 :])
        assert "damaged" in refusal("info", tmp_path / "b.laz")


@pytest.mark.parametrize("share", [0.3, 0.9])
def test_one_wrong_byte_in_any_chunk_of_an_older_laz_is_refused(tmp_path, share):
    columns = dict(zip("xyz", np.random.default_rng(0).uniform(0, 99, (3, 70_000)), strict=True))
    data = bytearray(write_las(tmp_path / "a.laz", {**columns, "label": np.ones(70_000, "u1")}, 3).read_bytes())
    data[int(share * len(data))] ^= 0x55
    (tmp_path / "a.laz").write_bytes(data)
    assert "damaged" in refusal("info", tmp_path / "a.laz")


def test_points_that_a_las_header_does_not_count_are_named(scans, tmp_path):
    whole = write_las(tmp_path / "a.las", columns_of(scans / "truth.ply", 500), 1).read_bytes()
    for name, count in (("some.las", 300), ("none.las", 0)):
        (tmp_path / name).write_bytes(whole[:107] + count.to_bytes(4, "little") + whole[111:])
    assert "200 more points" in classify(scans, tmp_path / "some.las", tmp_path / "out")["files"][0]["warnings"][0]
    assert "holds 500" in refusal("info", tmp_path / "none.las")


def test_a_nuscenes_sweep_is_not_taken_for_kitti(tmp_path):
    np.ones((4, 5), "f4").tofile(tmp_path / "a.pcd.bin")
    assert "nuScenes" in refusal("info", tmp_path / "a.pcd.bin")


def test_an_empty_tile_is_copied_with_a_message(scans, tmp_path):
    source = write_ply(tmp_path / "a.ply", columns_of(scans / "truth.ply", 0))
    assert "empty" in classify(scans, source, tmp_path / "out")["files"][0]["warnings"][0]
    assert (tmp_path / "out" / "a.ply").read_bytes() == source.read_bytes()


def sample_rows():
    lines = (SAMPLES / "EXPECTED.tsv").read_text().splitlines() if SAMPLES.is_dir() else []
    return [pytest.param(row, id=row["file"]) for row in csv.DictReader(lines, delimiter="\t") if row["finite_points"]]


@needs_shared
@pytest.mark.parametrize("row", sample_rows())
def test_files_from_real_tools(scans, tmp_path, row):
    source = SAMPLES / row["file"]
    result = tmp_path / source.name
    info = terracut("info", source)
    assert (info["points"], info["finite_points"]) == (int(row["points"]), int(row["finite_points"]))
    if info["points"] > 0:
        bounds = [float(row[f"{side}_{axis}"]) for side in ("min", "max") for axis in "xyz"]
        assert info["min"] + info["max"] == pytest.approx(bounds, rel=1e-6, abs=1e-6)
    done = call("classify", source, "--model", scans / "town.model", "--out", tmp_path)
    if "in degrees" in row["notes"]:
        assert "reproject" in done.stderr
        return
    assert done.returncode == 0, done.stderr
    assert "COPC" not in done.stderr
    if source.suffix in (".las", ".laz"):
        assert_same_but_labels(source, result)
    elif source.suffix == ".ply":
        before, after = vertices(source), vertices(result)
        assert all(np.array_equal(before[name], after[name]) for name in before.dtype.names)
        assert set(after["label"]) <= {1, 2, 3, 4}
    elif source.suffix == ".pcd":
        files = (io.BytesIO(path.read_bytes().replace(b"VERSION .5", b"VERSION .7")) for path in (source, result))
        before, after = (PointCloud.from_fileobj(file).pc_data for file in files)
        assert all(
            before[name].tobytes() == after[name].tobytes() for name in before.dtype.names if name != "Classification"
        )
    else:
        again = terracut("info", result)
        assert all(again[key] == info[key] for key in ("points", "min", "max"))


@pytest.mark.parametrize("command", ["train"])
def test_files_that_a_folder_search_passes_over_are_named(scans, tmp_path, command):
    folder = write_ply(tmp_path / "in" / "a.ply", columns_of(scans / "truth.ply", 6000)).parent
    for name, text in (
        ("index.csv", "tile,a,b,c\nn1,1,2,3\nn2,4,5,6\n"),
        ("b.obj", "v 1 2 3"),
        ("README.txt", "Notes"),
    ):
        (folder / name).write_text(text)
    arguments = {"train": (folder, "--preset", "baseline")}[command]
    done = call(command, *arguments, "--out", tmp_path / "out", "--quiet")
    assert done.returncode == 0, done.stderr
    assert "b.obj, index.csv." in done.stderr
    assert "README" not in done.stderr
