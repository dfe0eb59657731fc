"""What LAS, LAZ and COPC specify, as laspy and lazrs see it."""

import io
import struct
from pathlib import Path
from typing import Any

import laspy
import lazrs
import numpy as np
import pytest
from clouds import assert_same_but_labels, classify, las_labels, write_las
from support import columns_of, terracut

HEADER_BYTES, RECORD_BYTES, EXTENDED_RECORD_BYTES = 375, 54, 60


def record(user: bytes, number: int, payload: bytes, extended: bool = False) -> bytes:
    return struct.pack("<H16sHQ32s" if extended else "<H16sHH32s", 0, user, number, len(payload), b"") + payload


def bare_las(count: int) -> tuple[bytearray, np.ndarray[Any, Any]]:
    """The header and the rows of point format 6, with no records."""
    las = laspy.create(point_format=6, file_version="1.4")
    las.x, las.y, las.z = np.random.default_rng(0).uniform(0, [30, 30, 1], (count, 3)).T
    las.gps_time = np.arange(count)
    out = io.BytesIO()
    las.write(out)
    return bytearray(out.getvalue()[:HEADER_BYTES]), np.frombuffer(out.getvalue()[HEADER_BYTES:], "u1").reshape(
        count, -1
    )


def write_copc(path: Path, sizes: list[int], chunk_size: int = 2**32 - 1) -> Path:
    """A root node, and a page of its own with its descendants. Each has one chunk."""
    header, rows = bare_las(sum(sizes))
    codec = lazrs.LazVlr.new_for_compression(6, 0, True)
    stated = bytearray(codec.record_data())
    struct.pack_into("<I", stated, 12, chunk_size)
    start = HEADER_BYTES + 2 * RECORD_BYTES + 160 + len(stated)
    out = io.BytesIO(bytes(start))
    out.seek(start)
    compressor = lazrs.LasZipCompressor(out, codec)
    for index, part in enumerate(np.split(rows, np.cumsum(sizes)[:-1])):
        if index > 0:
            compressor.finish_current_chunk()
        compressor.compress_many(part.tobytes())
    compressor.done()
    end = out.seek(0, io.SEEK_END)
    out.seek(start)
    table = lazrs.read_chunk_table(out, codec)
    places = start + 8 + np.cumsum([0, *(size for _, size in table)])
    # The root has one child, and each node after it has eight.
    keys = [(0, 0, 0, 0)]
    for node in range(1, len(table)):
        level, *cell = keys[0 if node == 1 else 1 + (node - 2) // 8]
        keys.append((level + 1, *(2 * at + ((node - 2) >> axis & 1) * (node > 1) for axis, at in enumerate(cell))))
    entries = [struct.pack("<4iQii", *keys[at], places[at], size, count) for at, (count, size) in enumerate(table)]
    root = end + EXTENDED_RECORD_BYTES
    pages = entries[0] + struct.pack("<4iQii", *keys[1], root + 64, 32 * len(entries[1:]), -1) + b"".join(entries[1:])
    info = struct.pack("<5dQQ104x", 0, 0, 0, 500, 1, root, 64)
    header[104] |= 128
    struct.pack_into("<II", header, 96, start, 2)
    struct.pack_into("<QI", header, 235, end, 1)
    front = header + record(b"copc", 1, info) + record(b"laszip encoded", 22204, stated)
    path.write_bytes(front + out.getvalue()[start:] + record(b"copc", 1000, pages, extended=True))
    return path


def points_by_index(path: Path, level: int | None = None) -> Any:
    with laspy.CopcReader.open(path) as reader:
        points = reader.query(level=level)
    return points[np.argsort(points.gps_time)]


@pytest.mark.parametrize("sizes", [[60_000, 1, 2, 2, 3, 9000], [*range(1, 60), *[7] * 300, 500]], ids=["few", "many"])
def test_copc_stays_copc(scans: Path, tmp_path: Path, sizes: list[int]) -> None:
    source = write_copc(tmp_path / "a.copc.laz", sizes)
    summary = classify(scans, source, tmp_path / "out", "--confidence")
    assert not any("COPC" in warning for warning in summary["files"][0]["warnings"])
    result = tmp_path / "out" / source.name
    indexed, in_order = points_by_index(result), laspy.read(result)
    assert np.array_equal(indexed.X, laspy.read(source).X)
    assert np.array_equal(indexed.array, in_order.points.array)
    assert indexed.classification.min() > 0
    assert len(points_by_index(result, level=0)) == sizes[0]
    assert terracut("info", result)["points"] == sum(sizes)


def test_a_chunk_size_of_zero_means_that_they_vary(scans: Path, tmp_path: Path) -> None:
    for name, size in (("zero.laz", 0), ("usual.laz", 2**32 - 1)):
        classify(scans, write_copc(tmp_path / name, [900, 40, 2000], size), tmp_path / "out")
    assert (tmp_path / "out" / "zero.laz").read_bytes() == (tmp_path / "out" / "usual.laz").read_bytes()


def test_a_copc_index_that_fits_nothing_is_named(scans: Path, tmp_path: Path) -> None:
    source = write_copc(tmp_path / "a.laz", [900, 40, 2000])
    source.write_bytes(source.read_bytes()[:-16] + struct.pack("<Qii", 999, 1, 2000))
    assert "COPC index" in classify(scans, source, tmp_path / "out")["files"][0]["warnings"][0]
    assert np.array_equal(laspy.read(tmp_path / "out" / "a.laz").X, laspy.read(source).X)


def test_laz_of_many_chunks_is_read_in_parallel_by_others(scans: Path, tmp_path: Path) -> None:
    columns = {name: np.resize(values, 500_001) for name, values in columns_of(scans / "truth.ply").items()}
    source = write_las(tmp_path / "a.laz", columns, 1)
    classify(scans, source, tmp_path / "out")
    assert_same_but_labels(source, tmp_path / "out" / "a.laz")


def descriptor(kind: int, name: bytes, no_data: int | None = None) -> bytes:
    return struct.pack("<2xBB32s4xq144x", kind, no_data is not None, name, no_data or 0)


def write_extra_bytes(path: Path, records: list[bytes], extra: np.ndarray[Any, Any]) -> Path:
    header, rows = bare_las(len(extra))
    front = b"".join(record(b"LASF_Spec", 4, payload) for payload in records)
    struct.pack_into("<IIBH", header, 96, HEADER_BYTES + len(front), len(records), 6, 30 + extra.shape[1])
    path.write_bytes(header + front + np.c_[rows, extra.astype("u1")].tobytes())
    return path


DEVIATION, ECHO = descriptor(3, b"Deviation"), descriptor(1, b"Echo")


@pytest.mark.parametrize("records", [[DEVIATION, ECHO], [DEVIATION, DEVIATION + ECHO]], ids=["split", "repeated"])
def test_several_records_of_extra_bytes_become_one(scans: Path, tmp_path: Path, records: list[bytes]) -> None:
    source = write_extra_bytes(tmp_path / "a.las", records, np.tile([1, 1, 9], (3000, 1)))
    assert terracut("info", source)["fields"][-2:] == ["Deviation", "Echo"]
    classify(scans, source, tmp_path / "out", "--confidence")
    result = laspy.read(tmp_path / "out" / "a.las")
    assert list(result.point_format.extra_dimension_names) == ["Deviation", "Echo", "confidence"]
    assert (set(result.Deviation), set(result.Echo)) == ({257}, {9})
    plain = write_extra_bytes(tmp_path / "plain.las", [], np.zeros((3000, 0)))
    classify(scans, plain, tmp_path / "out", "--confidence")
    assert np.array_equal(result.confidence, laspy.read(tmp_path / "out" / "plain.las").confidence)
    assert 0 < np.min(result.confidence) < np.max(result.confidence) <= 1


def test_no_data_in_extra_bytes_is_no_label(scans: Path, tmp_path: Path) -> None:
    labels = np.resize([5, 6, 255], (3000, 1))
    source = write_extra_bytes(tmp_path / "a.las", [descriptor(1, b"label", no_data=255)], labels)
    assert terracut("info", source)["labels"] == {"none": 1000, "5": 1000, "6": 1000}
    source = write_extra_bytes(tmp_path / "b.las", [descriptor(1, b"label", no_data=1)], labels)
    assert "no data" in classify(scans, source, tmp_path / "out", status=1)["failures"][0]


@pytest.mark.parametrize("point_format", [1, 6])
def test_class_12_marks_overlap_in_the_older_formats(scans: Path, tmp_path: Path, point_format: int) -> None:
    columns = columns_of(scans / "truth.ply", 6000)
    columns["label"][::3] = 12
    source = write_las(tmp_path / "a.las", columns, point_format)
    classify(scans, source, tmp_path / "out")
    assert set(las_labels(tmp_path / "out" / "a.las")[::3] == 12) == {point_format == 1}
    learned = terracut("train", source, "--out", tmp_path / "m", "--preset", "baseline")["classes"]
    assert (12 in learned) == (point_format == 6)
