"""Shows a run live in Rerun, which is an optional extra."""

import numpy as np

from terracut import _core
from terracut.errors import MissingLibraryError

# By label and by whether it was measured, as in the overlays.
COLOURS = np.array([[[0, 0, 0]] * 2, [[40, 200, 230], [0, 220, 0]], [[255, 170, 0], [255, 0, 0]]], np.uint8)


class Viewer:
    def __init__(self) -> None:
        try:
            import rerun
        except ImportError:
            raise MissingLibraryError("--view needs Rerun: install it with pip install 'terracut[view]'") from None
        self.rerun, self.frames = rerun, 0
        self.stream = rerun.RecordingStream("terracut")
        self.stream.spawn()

    def add(self, name: str, result: _core.Segmentation) -> None:
        self.stream.set_time("frame", sequence=self.frames)
        self.frames += 1
        self.stream.log("image", self.rerun.Image(result.overlay()))
        if result.has_metres:
            points = result.points()
            colours = COLOURS[points["label"], points["measured"].astype(int)]
            self.stream.log("map", self.rerun.Image(np.rot90(result.map()[0])))
            self.stream.log("cloud", self.rerun.Points3D(points["positions"], colors=colours))

    def finish(self) -> None:
        self.stream.flush()

    def close(self) -> None:
        self.stream.disconnect()
