import laspy
import numpy as np
from laspy.vlrs.vlrlist import VLRList
from support import terracut

FOOT = 0.3048


def rows_of(points, separator=","):
    return [separator.join(f"{value:.3f}" for value in row) for row in zip(*points.values(), strict=True)]


def classify(scans, source, out, *options, status=0):
    return terracut("classify", source, "--model", scans / "town.model", "--out", out, *options, status=status)


def assert_same_but_labels(before, after):
    """As laspy sees two LAS or LAZ files."""
    old, new = laspy.read(before), laspy.read(after)
    for name in old.point_format.dimension_names:
        assert name == "classification" or np.array(old[name]).tobytes() == np.array(new[name]).tobytes(), name

    def records(las):
        every = [*las.header.vlrs, *(las.header.evlrs or [])]
        return [(r.user_id, r.record_id, r.description, r.user_id == "copc" or r.record_data_bytes()) for r in every]

    assert records(old) == records(new)
    old_bytes, new_bytes = before.read_bytes(), after.read_bytes()
    assert (old_bytes[:96], old_bytes[104:227]) == (new_bytes[:96], new_bytes[104:227])
    assert before.suffix == ".laz" or len(old_bytes) == len(new_bytes)


def write_las(path, columns, point_format, records=()):
    rng = np.random.default_rng(point_format)
    las = laspy.create(point_format=point_format, file_version="1.4" if point_format > 3 else "1.2")
    las.header.scales, las.header.offsets = [0.001] * 3, [500_000, 6_500_000, 0]
    las.add_extra_dim(laspy.ExtraBytesParams("height", "f4"))
    las.x, las.y, las.z = columns["x"].astype("f8") + 500_000, columns["y"].astype("f8") + 6_500_000, columns["z"]
    for name in ("intensity", "user_data", "synthetic", "key_point", "height", "red", "nir", "gps_time"):
        if name in las.point_format.dimension_names:
            las[name] = rng.integers(0, 2, len(las.x))
    las.classification = columns["label"]
    las.withheld = np.arange(len(las.x)) == 1
    las.header.vlrs.append(laspy.VLR("mine", 1, "plain", b"kept"))
    las.header.vlrs.extend(records)
    path.parent.mkdir(parents=True, exist_ok=True)
    if point_format > 3:
        las.evlrs = VLRList([laspy.VLR("mine", 2, "extended", b"kept too")])
    las.write(path)
    return path


def geo_keys(keys):
    doubles = [value for value in keys.values() if isinstance(value, float)]
    entries = [[1, 1, 0, len(keys)]]
    entries += [
        [key, 34736, 1, doubles.index(value)] if value in doubles else [key, 0, 1, value] for key, value in keys.items()
    ]
    payloads = {34735: np.array(entries, "<u2"), 34736: np.array(doubles, "<f8")}
    return [laspy.VLR("LASF_Projection", tag, "", values.tobytes()) for tag, values in payloads.items() if values.size]


def wkt(text):
    return [laspy.VLR("LASF_Projection", 2112, "", text.encode() + b"\0")]


def las_labels(path):
    return np.array(laspy.read(path).classification)


UTM = geo_keys({1024: 1, 3072: 32631})
