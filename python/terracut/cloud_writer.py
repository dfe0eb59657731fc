"""New cloud files from arrays."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from terracut.arrays import numbers, rows, whole
from terracut.errors import ArgumentError, OutputError
from terracut.options import PathLike

Columns = dict[str, NDArray[Any]]

LAS_STEP = 0.001
LAS_HEADER_BYTES = 375
LAS_FLOAT = 9
"""The code of a 32-bit float among extra bytes."""


def packed_rows(columns: Columns) -> bytes:
    return np.rec.fromarrays(list(columns.values())).tobytes()


def as_ply(positions: NDArray[Any], labels: NDArray[Any], fields: Columns) -> bytes:
    columns = {axis: positions[:, at].astype("<f8") for at, axis in enumerate("xyz")}
    columns |= {"label": labels.astype("<i4"), **fields}
    types = {"<f8": "double", "<f4": "float", "<i4": "int"}
    properties = "".join(f"property {types[values.dtype.str]} {name}\n" for name, values in columns.items())
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(positions)}\n{properties}end_header\n"
    return header.encode() + packed_rows(columns)


def las_record(user: bytes, number: int, payload: bytes) -> bytes:
    return struct.pack("<2x16sHH32x", user, number, len(payload)) + payload


def as_las(positions: NDArray[Any], labels: NDArray[Any], fields: Columns, wkt: str | None) -> bytes:
    """LAS 1.4, with points of format 6."""
    count = len(positions)
    if count == 0 or not np.isfinite(positions).all() or not 0 <= labels.min() <= labels.max() <= 255:
        raise ArgumentError("LAS needs at least one point, finite positions, and labels from 0 to 255")
    origin = np.floor(positions.min(0).astype(np.float64))
    steps = np.rint((positions - origin) / LAS_STEP)
    if steps.max() > np.iinfo(np.int32).max:
        raise ArgumentError("the points lie too far apart for LAS")
    columns: Columns = {axis: steps[:, at].astype("<i4") for at, axis in enumerate("xyz")}
    only_return = np.full(count, 0x11 << 16, "<u4")  # After an intensity of 0, and before the flags.
    columns |= {"returns": only_return, "class": labels.astype("u1"), "unused": np.zeros(count, "S13")}
    columns |= {f"extra {name}": values for name, values in fields.items()}

    descriptions = b"".join(struct.pack("<2xBx32s156x", LAS_FLOAT, name.encode()) for name in fields)
    records = [las_record(b"LASF_Spec", 4, descriptions)] if fields else []
    records += [las_record(b"LASF_Projection", 2112, wkt.encode() + b"\0")] if wkt else []
    start = LAS_HEADER_BYTES + sum(map(len, records))
    extremes = origin[:, None] + LAS_STEP * np.c_[steps.max(0), steps.min(0)]
    uses_wkt = 1 << 4
    header = struct.pack("<4s2xH16xBB32x32s4x", b"LASF", uses_wkt, 1, 4, b"terracut")
    header += struct.pack("<HIIBH24x", LAS_HEADER_BYTES, start, len(records), 6, 30 + 4 * len(fields))
    header += struct.pack("<12d20xQQ112x", *[LAS_STEP] * 3, *origin, *extremes.ravel(), count, count)
    return header + b"".join(records) + packed_rows(columns)


def write_cloud(
    path: PathLike,
    positions: ArrayLike,
    labels: ArrayLike | None = None,
    fields: Mapping[str, ArrayLike] | None = None,
    *,
    wkt: str | None = None,
    overwrite: bool = False,
) -> None:
    """Writes a new .las or .ply file. `fields` become floats, and `wkt` is a LAS file's coordinate system."""
    target = Path(path)
    places = rows(numbers(positions, "positions", np.float64, np.float32), "positions", 3)
    codes = whole(np.zeros(len(places), int) if labels is None else labels, "labels")
    extras = {
        name: numbers(values, name, np.float32, np.float64).astype("<f4") for name, values in (fields or {}).items()
    }
    for name, values in [("labels", codes), *extras.items()]:
        if values.shape != (len(places),):
            raise ArgumentError(f"{name} must have the shape ({len(places)},), not {values.shape}")
    for name in extras:
        if not (name.isascii() and name.isidentifier() and len(name) <= 32) or name in ("x", "y", "z", "label"):
            raise ArgumentError(
                f"{name!r} cannot name a field: use a word of up to 32 letters, other than x, y, z or label"
            )
    if target.suffix.lower() == ".las":
        data = as_las(places, codes, extras, wkt)
    elif target.suffix.lower() == ".ply" and wkt is None:
        data = as_ply(places, codes, extras)
    else:
        raise ArgumentError(f"{target}: write_cloud writes .las, and .ply with no wkt")
    try:
        with target.open("wb" if overwrite else "xb") as file:
            file.write(data)
    except FileExistsError:
        raise OutputError(f"{target}: it exists: give overwrite=True to replace it") from None
    except OSError as error:
        raise OutputError(f"{target}: cannot write it: {error.strerror}") from None
