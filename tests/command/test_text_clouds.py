import csv
import re

import numpy as np
import pytest
from clouds import FOOT, classify, rows_of
from support import columns_of, terracut

TEXTS = {
    "plain": lambda p: "\n".join(["x,y,z", *rows_of(p), ""]),
    "no header": lambda p: "\n".join(rows_of(p, " ")),
    "tabs and CR": lambda p: "\r".join(["X\tY\tZ", *rows_of(p, "\t")]),
    "European": lambda p: (
        "\ufeff" + "\r\n".join(["Survey 2, north", "", "X;Y;Z;", *rows_of(p, ";"), ";;"]).replace(".", ",")
    ),
    "decimal commas between blanks": lambda p: "\n".join(rows_of(p, "  ")).replace(".", ","),
    "quoted": lambda p: "\n".join(f'"{row}"'.replace(";", '","') for row in ["x;y;z", *rows_of(p, ";")]).replace(
        ".", ","
    ),
    "ParaView": lambda p: "\n".join(['"Points:0","Points:1","Points:2"', *rows_of(p)]),
    "R": lambda p: "\n".join(['"x" "y" "z"', *(f'"{at + 7}" {row}' for at, row in enumerate(rows_of(p, " ")))]),
    "R, unquoted": lambda p: "\n".join(["x\ty\tz", *(f"{at + 1}\t{row}" for at, row in enumerate(rows_of(p, "\t")))]),
    "named points": lambda p: "\n".join(f"{'CP' * (at % 9 < 5)}{at + 10},{row}" for at, row in enumerate(rows_of(p))),
    "line breaks": lambda p: "\r\n".join(
        ['note,x,y,"Z\n(m)",more', *(f'"kerb,\ntop",{row},"a ""b""\n\nc"' for row in rows_of(p))]
    ),
    "inch marks": lambda p: "\n".join(["d,x,y,z,e", *(f'12" pipe,{row},oak 14"' for row in rows_of(p))]),
    "stray quotes": lambda p: "\n".join(
        ["x,y,z,d", *(row + (',"oak 14""', ',elm 9"')[at % 2] for at, row in enumerate(rows_of(p)))]
    ),
    "CloudCompare": lambda p: "\n\n".join(["//X Y Z", *rows_of(p, " ")]),
    "surveyor": lambda p: "\n".join(
        [
            "Name, Northing (m), Easting (m), Elevation",
            *(f'"a, b", {row}' for row in rows_of({k: p[k] for k in "yxz"}, ", ")),
        ]
    ),
}


@pytest.mark.parametrize("kind", TEXTS)
def test_text_as_people_save_it_gains_only_a_column(scans, corner, tmp_path, kind):
    points, labels = corner
    text = TEXTS[kind](points)
    (tmp_path / "a.csv").write_bytes(text.encode())
    classify(scans, tmp_path / "a.csv", tmp_path / "out")
    written = (tmp_path / "out" / "a.csv").read_bytes().decode()
    added = r'(?<=[\d"])[,;\t ]([1-4])(?=[\r\n]|$)'
    assert np.array_equal(np.array(re.findall(added, written), int), labels)
    assert re.sub(r'[,;\t ]("?)label\1', "", re.sub(added, "", written)) == text
    assert ('"label"' in written) == (kind in ("quoted", "ParaView", "R"))
    before, after = (terracut("info", folder / "a.csv") for folder in (tmp_path, tmp_path / "out"))
    assert [before[key] for key in ("points", "min", "max")] == [after[key] for key in ("points", "min", "max")]


@pytest.mark.parametrize(
    "text",
    [
        "Elev_ft,Easting_ft,Northing_ft\n3,1,2",
        "# id x_ft y_ft z_ft\n#9 1 2 3",
        "x,y,z\nft,ft,ft\n1,2,3",
        "//X (ft),Y,Z [ft]\n1\n1,2,3",
    ],
)
def test_headers_name_columns_and_units(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    info = terracut("info", tmp_path / "a.csv")
    assert (info["points"], info["min"], info["horizontal_unit_m"], info["vertical_unit_m"]) == (
        1,
        [1, 2, 3],
        FOOT,
        FOOT,
    )


@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_each_header_of_joined_files_gains_the_column(scans, corner, tmp_path, start):
    points, labels = corner
    rows, header = list(rows_of(points, ",")), f"{start}x,y,z"
    (tmp_path / "a.csv").write_text("\n".join([header, *rows[:9], header, *rows[9:], header]))
    classify(scans, tmp_path / "a.csv", tmp_path / "out")
    lines = (tmp_path / "out" / "a.csv").read_text().splitlines()
    assert lines[0] == lines[10] == lines[-1] == f"{header},label"
    assert terracut("info", tmp_path / "out" / "a.csv")["points"] == len(labels)


@pytest.mark.parametrize(("header", "row", "extra"), [("x y z", "{}", 0), ("name x y z", "#7 {}", 1)])
def test_comments_and_named_points_stay_so_in_a_result(scans, corner, tmp_path, header, row, extra):
    points, labels = corner
    rows = [row.format(text) for text in rows_of(points, " ")]
    (tmp_path / "a.txt").write_text("\n".join([header, *rows, "#origin 1 2 3", "#scan of 3 May 2020"]))
    classify(scans, tmp_path / "a.txt", tmp_path / "out")
    for folder in (tmp_path, tmp_path / "out"):
        assert terracut("info", folder / "a.txt")["points"] == len(labels) + extra


def test_text_labels_are_replaced_in_place_and_can_teach(scans, corner, tmp_path):
    points, labels = corner
    (tmp_path / "a.txt").write_text("\n".join(["Class;x;y;z;note", *(f";{row};=1+1" for row in rows_of(points, ";"))]))
    classify(scans, tmp_path / "a.txt", tmp_path / "out", "--confidence")
    rows = list(csv.DictReader((tmp_path / "out" / "a.txt").read_text().splitlines(), delimiter=";"))
    assert [int(row["Class"]) for row in rows] == list(labels)
    assert {row["note"] for row in rows} == {"=1+1"}
    assert 0.8 < np.mean([float(row["confidence"]) for row in rows]) <= 1
    assert terracut("train", tmp_path / "out", "--out", tmp_path / "m", "--preset", "baseline")["classes"] == sorted(
        set(labels)
    )


@pytest.mark.parametrize(
    ("more", "filled"), [("", "0 0 0 0"), (" -9", "-9 0 0 0"), (" 10 20 30", "0 10 20 30"), (" -9 1 2 3", "-9 1 2 3")]
)
def test_a_label_follows_all_seven_columns_of_pts(scans, corner, tmp_path, more, filled):
    points, labels = corner
    rows = rows_of(points, " ")
    (tmp_path / "a.pts").write_text("\n".join([str(len(rows)), *(row + more for row in rows)]))
    assert "PTS" in classify(scans, tmp_path / "a.pts", tmp_path / "out")["files"][0]["warnings"][0]
    expected = [f"{row} {filled} {label}" for row, label in zip(rows, labels, strict=True)]
    assert (tmp_path / "out" / "a.pts").read_text().splitlines()[1:] == expected
    before, after = (terracut("info", folder / "a.pts") for folder in (tmp_path, tmp_path / "out"))
    assert before["attributes"] == after["attributes"]


@pytest.mark.parametrize(
    "text",
    [
        "North quarry final survey\n1.5 2 3\n4 5 7\n",
        "Origin 10 20 30\nScale 1 1 1\n1.5 2 3\n4 5 7\n",
        "1 5.5 2.5\n2 6.5 2.5\n3 4.5 2.5\n",
    ],
)
def test_a_result_with_no_header_is_read_as_its_input_was(scans, tmp_path, text):
    (tmp_path / "a.xyz").write_text(text)
    classify(scans, tmp_path / "a.xyz", tmp_path / "out")
    assert terracut("info", tmp_path / "out" / "a.xyz")["max"] == terracut("info", tmp_path / "a.xyz")["max"]


ORDERS = {
    "time first": (lambda x, y, z, at: [3e5 + at * 1e-5, x, y, z], "a time or a number"),
    "scan first": (lambda x, y, z, at: [1 + 0 * at, x, y, z], "a time or a number"),
    "shuffled number first": (lambda x, y, z, at: [at * 7919 % 6007, x, y, z], "a time or a number"),
    "before a northing": (lambda x, y, z, at: [np.sin(at), x + 5e5, y + 41e5, z.round()], "a time or a number"),
    "y up": (lambda x, y, z, at: [x, z, -y], "along y"),
    "x up": (lambda x, y, z, at: [z, x, y], "along x"),
    "sorted by x": (lambda x, y, z, at: np.array([x, y, z, np.sin(at)])[:, x.argsort()], None),
}


@pytest.mark.parametrize("kind", ORDERS)
def test_axes_that_seem_to_be_others_are_warned_of(scans, tmp_path, kind):
    arrange, warning = ORDERS[kind]
    x, y, z = (columns_of(scans / "truth.ply")[axis][::10].astype("f8") for axis in "xyz")
    np.savetxt(tmp_path / "a.txt", np.transpose(arrange(x, y, z, np.arange(len(x)))), "%.5f")
    said = classify(scans, tmp_path / "a.txt", tmp_path / "out")["files"][0]["warnings"]
    assert (
        any(warning in each for each in said)
        if warning
        else not any("taken as" in each or "up" in each.split() for each in said)
    )


def test_info_describes_a_cloud_whose_labels_are_words(tmp_path):
    (tmp_path / "a.csv").write_text("x,y,z,class\n1,2,3,road\n4,5,7,tree\n")
    info = terracut("info", tmp_path / "a.csv")
    assert info["max"] == [4, 5, 7]
    assert "road" in info["warning"]


def test_a_title_with_as_many_words_as_columns_is_no_header(tmp_path):
    (tmp_path / "a.xyz").write_text("North quarry survey 2024\n1.5 2 3 1\n4 5 7 2\n")
    assert terracut("info", tmp_path / "a.xyz")["max"] == [4, 5, 7]
