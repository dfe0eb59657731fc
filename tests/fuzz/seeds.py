"""seeds.py FOLDER writes small valid files for each fuzz target to start from."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "command"))

import numpy as np
import test_calibrations as rigs
from clouds import UTM, geo_keys, wkt, write_las
from plyfile import PlyData, PlyElement
from pypcd4 import Encoding, PointCloud
from support import ROOT
from test_cloud_formats import METRIC, OREGON, TEXTS
from test_las import DEVIATION, ECHO, descriptor, write_copc, write_extra_bytes


def main(out):
    for target in ("ply", "las", "pcd", "text", "crs", "calibration", "poses", "model"):
        (out / target).mkdir(parents=True, exist_ok=True)
    points = dict(zip("xyz", np.random.default_rng(0).uniform(0, 9, (3, 12)), strict=True))
    labelled = {**points, "label": np.arange(12, dtype="u1")}
    faces = PlyElement.describe(np.array([([0, 1, 2, 3],)], [("vertex_indices", "i4", 4)]), "face")
    table = PlyElement.describe(np.rec.fromarrays(list(labelled.values()), names=list(labelled)), "vertex")
    for index, options in enumerate(({"text": True}, {"byte_order": "<"}, {"byte_order": ">"})):
        PlyData([table, faces], **options).write(out / "ply" / str(index))
    for point_format in (0, 3, 6, 8, 10):
        for extension in ("las", "laz"):
            write_las(out / "las" / f"{point_format}.{extension}", labelled, point_format, UTM + wkt(METRIC))
    write_copc(out / "las" / "copc", [3, 1, 5])
    write_extra_bytes(out / "las" / "extra", [DEVIATION, ECHO + descriptor(1, b"label", 9)], np.ones((5, 4)))
    (out / "pcd" / "padded").write_text(
        "FIELDS x y z _ _\nSIZE 4 4 4 1 1\nTYPE F F F U U\nCOUNT 1 1 1 0 2\nPOINTS 1\nDATA ascii\n1 2 3\n"
    )
    (out / "crs" / "keys").write_bytes(
        b"".join(record.record_data for record in geo_keys({3072: 2994, 3077: 0.3, 4096: 6360}))
    )
    (out / "crs" / "exif").write_bytes(b"\xff\xd8\xff\xe1\0\x1eExif\0\0II*\0\x08\0\0\0\1\0\x12\1\3\0\1\0\0\0\6\0\0\0")
    for encoding in Encoding:
        cloud = PointCloud.from_points(list(labelled.values()), ("x", "y", "z", "rgb"), ("f4", "f4", "f8", "u4"))
        cloud.save(out / "pcd" / encoding.name, encoding)

    texts = [*(text(points) for text in TEXTS.values()), "2\n1 2 3 4\n5 6 7 8\n"]
    layouts = (rigs.ros, rigs.kalibr, rigs.euroc, rigs.opencv, rigs.orb_slam, rigs.boofcv)
    calibrations = [
        *("\f".join(layout(False).values()) for layout in layouts),
        "P2: 9 0 5 0 0 9 5 0 0 0 1 0\nP3: 9 0 5 -3 0 9 5 0 0 0 1 0\nS_rect_02: 10 10\n",
        "P2: 9 0 5 1 0 9 5 0 0 0 1 0\nR0_rect: 1 0 0 0 1 0 0 0 1\nTr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 2\n",
        "[LEFT_CAM_HD]\nfx=9\ncx=5\ncy=5\nk1=1\nk4=1\n[RIGHT_CAM_HD]\nfx=9\ncx=5\ncy=5\n[RIGHT_DISTO]\nk1=1\nk6=1\n[STEREO]\nBaseline=0\n",
        "cam0=[9 0 5; 0 9 5; 0 0 1]\ncam1=[9 0 6; 0 9 5; 0 0 1]\nbaseline=90\n",
        "[LEFT_CAM_HD]\nfx=9\ncx=5\ncy=5\n[RIGHT_CAM_HD]\nfx=9\ncx=5\ncy=5\n[STEREO]\nBaseline=120\n",
    ]
    for target, seeds in (("text", texts), ("crs", [METRIC, OREGON, "K" * 40]), ("calibration", calibrations)):
        for index, text in enumerate(seeds):
            (out / target / str(index)).write_bytes(text.encode())
    (out / "poses" / "tum").write_text("# stamp x y z qx qy qz qw\n1.5 0 0 1 0 0 0 1\n2.5 1 0 1 0 0 0 1\n")
    (out / "poses" / "kitti").write_text("1 0 0 0 0 1 0 0 0 0 1 0\n1 0 0 0 0 1 0 0 0 0 1 2\n")
    for model in (ROOT / "tests" / "models").glob("*/*.model"):
        (out / "model" / model.name).write_bytes(model.read_bytes()[16:])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
