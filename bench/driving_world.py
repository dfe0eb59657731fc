"""Generated yards, a depth camera that sees them, and the truth of where a robot may be. None of it uses terracut."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

KINDS = ("kerb", "stairs", "ramps", "poles", "boxes")
YARD_M = (7.0, 5.0)

ROBOT_RADIUS_M = 0.2
STEP_M = 0.03
SLOPE = math.tan(math.radians(20))
CLEAR_AT_START_M = 0.7
CLEAR_AT_GOAL_M = 0.5
TRUTH_CELL_M = 0.01
TRUTH_BORDER_M = 0.2

# A RealSense D435 at a quarter of its width and height, on a mast over the robot's middle.
WIDTH, HEIGHT = 212, 120
INTRINSICS = (112.0, 112.0, (WIDTH - 1) / 2, (HEIGHT - 1) / 2)
CAMERA_HEIGHT_M = 0.5
CAMERA_PITCH = math.radians(25)
NEAREST_M, RANGE_M = 0.2, 6.0
# 0.08 pixels of disparity at full size, with a baseline of 5 cm. That is 1.4 cm at 2 m, and 13 cm at 6 m.
INVERSE_DEPTH_NOISE = 0.0036
NOISE_GRAIN_PX = 2
DROPOUT = 0.005

BOX_YIELDS_WITHIN_M = 0.3

RAYS = np.stack(
    [
        np.tile((np.arange(WIDTH) - INTRINSICS[2]) / INTRINSICS[0], HEIGHT),
        np.repeat((np.arange(HEIGHT) - INTRINSICS[3]) / INTRINSICS[1], WIDTH),
        np.ones(WIDTH * HEIGHT),
    ]
).astype(np.float32)


@dataclass(frozen=True)
class Solid:
    """A box that stands on z = 0, or the cylinder within it. Its top is at `top` at x0, and climbs by `slope`."""

    x0: float
    x1: float
    y0: float
    y1: float
    top: float
    slope: float = 0.0
    is_round: bool = False

    def gap_to(self, x: float, y: float) -> float:
        return math.hypot(max(self.x0 - x, x - self.x1, 0), max(self.y0 - y, y - self.y1, 0))

    def heights(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        if self.is_round:
            inside = np.hypot(2 * x - self.x0 - self.x1, 2 * y - self.y0 - self.y1) <= self.x1 - self.x0
        else:
            inside = (x >= self.x0) & (x <= self.x1) & ((y >= self.y0) & (y <= self.y1))
        return np.where(inside, self.top + self.slope * (x - self.x0), 0)

    def depths(self, eye: list[float], rays: np.ndarray) -> np.ndarray:
        """Where each ray enters it, or infinity."""
        x, y, z = eye
        if self.is_round:
            dx, dy = (self.x0 + self.x1) / 2 - x, (self.y0 + self.y1) / 2 - y
            square, along = rays[0] ** 2 + rays[1] ** 2, dx * rays[0] + dy * rays[1]
            half = np.sqrt(along**2 - square * (dx**2 + dy**2 - (self.x1 - self.x0) ** 2 / 4))
            enter, leave = (along - half) / square, (along + half) / square
        else:
            west, east = (self.x0 - x) / rays[0], (self.x1 - x) / rays[0]
            south, north = (self.y0 - y) / rays[1], (self.y1 - y) / rays[1]
            enter = np.maximum(np.minimum(west, east), np.minimum(south, north))
            leave = np.minimum(np.maximum(west, east), np.maximum(south, north))
        climb = rays[2] - self.slope * rays[0]
        lid = (self.top + self.slope * (x - self.x0) - z) / climb
        enter = np.where(climb < 0, np.maximum(enter, lid), enter)
        leave = np.where(climb < 0, leave, np.minimum(leave, lid))
        return np.where((enter > 0) & (enter <= leave), enter, np.float32(np.inf))


@dataclass
class MovingBox:
    """Crosses the yard to and fro. It turns back rather than come close to the robot, but does not dodge it."""

    solid: Solid
    speed: float

    def advance(self, seconds: float, x: float, y: float) -> None:
        shift = self.speed * seconds
        moved = replace(self.solid, y0=self.solid.y0 + shift, y1=self.solid.y1 + shift)
        too_close = moved.gap_to(x, y) < min(ROBOT_RADIUS_M + BOX_YIELDS_WITHIN_M, self.solid.gap_to(x, y))
        if too_close or moved.y0 < 0 or moved.y1 > YARD_M[1]:
            self.speed = -self.speed
        else:
            self.solid = moved


def two_levels(kind: str, floor: float, random: np.random.Generator) -> list[Solid]:
    """The east is higher. Most yards have a ramp that the robot can take, on one side."""
    length, width = YARD_M
    edge, steps = random.uniform(4.2, 4.6), int(random.integers(2, 4))
    rise = {"kerb": random.uniform(0.06, 0.2), "stairs": steps * random.uniform(0.12, 0.16)}.get(
        kind, random.uniform(0.2, 0.4)
    )

    def ramp(y0: float, y1: float, degrees: float) -> Solid:
        slope = math.tan(math.radians(degrees))
        return Solid(edge - rise / slope, edge, y0, y1, floor, slope)

    solids = [Solid(edge, length, 0, width, floor + rise)]
    side, span = random.uniform(0, 0.8), random.uniform(1.3, 1.8)
    own, other = (side, side + span), (width - 2, width)
    if random.random() < 0.5:
        own, other = (width - own[1], width - own[0]), (0, 2)
    if random.random() < 0.8:
        solids.append(ramp(*own, random.uniform(max(5, math.degrees(math.atan(rise / 2.2))), 15)))
    if kind == "stairs":
        solids += [Solid(edge - 0.3 * n, edge, *other, floor + rise * (1 - n / steps)) for n in range(1, steps)]
    if kind == "ramps":
        solids.append(ramp(*other, random.uniform(28, 40)))
    return solids


class Scene:
    """A yard with walls or a drop all round. The robot starts at one end, and its goal is at the other."""

    def __init__(self, seed: int) -> None:
        random = np.random.default_rng(seed)
        length, width = YARD_M
        self.kind = KINDS[seed % len(KINDS)]
        floor = 0.0 if random.random() < 0.5 else random.uniform(0.08, 0.3)
        self.solids = [Solid(0, length, 0, width, floor)]
        if floor == 0:
            self.solids = [Solid(x, x + 0.1, 0, width, 1) for x in (-0.1, length)]
            self.solids += [Solid(0, length, y, y + 0.1, 1) for y in (-0.1, width)]
        self.boxes: list[MovingBox] = []
        if self.kind == "boxes":
            for lane in (2.1, 3.2, 4.3):
                x1, y, across = (
                    lane + random.uniform(0.3, 0.6),
                    random.uniform(0, width - 0.6),
                    random.uniform(0.3, 0.6),
                )
                solid = Solid(lane, x1, y, y + across, floor + random.uniform(0.2, 1.2))
                self.boxes.append(MovingBox(solid, random.uniform(0.2, 0.6) * float(random.choice([-1, 1]))))
        elif self.kind != "poles":
            self.solids += two_levels(self.kind, floor, random)
        for _ in range({"poles": 12, "boxes": 0}.get(self.kind, 2)):
            x, y, across = random.uniform(1.8, 5.2), random.uniform(0.2, width - 0.2), random.uniform(0.04, 0.2)
            top = float(self.heights(np.array(x), np.array(y))) + random.uniform(0.2, 1.5)
            self.solids.append(Solid(x, x + across, y, y + across, top, is_round=True))

        self.clearances = self.measure_clearances()
        ends = random.permutation([1.0, length - 1.0])
        self.start = self.clear_place(ends[0], CLEAR_AT_START_M + 0.1, random)
        self.goal = self.clear_place(ends[1], CLEAR_AT_GOAL_M, random)
        self.heading = random.uniform(-math.pi, math.pi)
        parts = cv2.connectedComponents((self.clearances > ROBOT_RADIUS_M).astype(np.uint8), connectivity=4)[1]
        self.reachable = bool(parts[self.cell(self.start)] == parts[self.cell(self.goal)])

    def heights(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.asarray(np.max([solid.heights(x, y) for solid in self.solids], axis=0))

    def measure_clearances(self) -> np.ndarray:
        """The distance from each place to the nearest step or slope that is beyond the robot."""
        x, y = (np.arange(-TRUTH_BORDER_M, side + TRUTH_BORDER_M, TRUTH_CELL_M, dtype=np.float32) for side in YARD_M)
        x, y = x[None], y[:, None]
        heights = self.heights(x, y)
        hazard = cv2.morphologyEx(heights, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > STEP_M
        for solid in self.solids:
            if solid.slope > SLOPE:
                hazard |= solid.heights(x, y) > 0
        return cv2.distanceTransform((~hazard).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE) * TRUTH_CELL_M

    @staticmethod
    def cell(place: np.ndarray) -> tuple[int, int]:
        column, row = np.rint((place + TRUTH_BORDER_M) / TRUTH_CELL_M)
        return int(row), int(column)

    def clear_place(self, x: float, radius: float, random: np.random.Generator) -> np.ndarray:
        while True:
            place = np.array([x + random.uniform(-0.2, 0.2), random.uniform(0, YARD_M[1])])
            if self.clearances[self.cell(place)] > radius:
                return place

    def under(self, place: np.ndarray, radius: float) -> np.ndarray:
        """The heights east, west, north and south of a place, and between those."""
        angles = np.pi * np.array([0, 1, 0.5, 1.5, *np.arange(1 / 16, 2, 1 / 8)])
        return self.heights(place[0] + radius * np.cos(angles), place[1] + radius * np.sin(angles))

    def accident_at(self, place: np.ndarray) -> str | None:
        """Any part of the robot over an edge is a fall, though a real one might hang on."""
        if any(box.solid.gap_to(*place) < ROBOT_RADIUS_M for box in self.boxes):
            return "collision"
        if self.clearances[self.cell(place)] > ROBOT_RADIUS_M:
            return None
        around = self.under(place, ROBOT_RADIUS_M + 0.05) - self.under(place, 0)
        return "fall" if -around.min() > around.max() else "collision"

    def camera_at(self, place: np.ndarray, heading: float) -> np.ndarray:
        """The camera's pose, on a robot that tilts with the ground under its wheels."""
        east, west, north, south = wheels = self.under(place, ROBOT_RADIUS_M)[:4]
        up = np.array([west - east, south - north, 2 * ROBOT_RADIUS_M])
        up /= np.linalg.norm(up)
        right = np.cross([math.cos(heading), math.sin(heading), 0], up)
        right /= np.linalg.norm(right)
        ahead = math.cos(CAMERA_PITCH) * np.cross(up, right) - math.sin(CAMERA_PITCH) * up
        pose = np.eye(4)
        pose[:3] = np.column_stack(
            [right, np.cross(ahead, right), ahead, [*place, wheels.mean()] + CAMERA_HEIGHT_M * up]
        )
        return pose

    def photograph(self, pose: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Colour and depth. Every surface that faces up is paved alike, so colour does not give a drop away."""
        rays, eye = pose[:3, :3].astype(np.float32) @ RAYS, pose[:3, 3].tolist()
        with np.errstate(divide="ignore", invalid="ignore"):
            depth = np.where(rays[2] < 0, -eye[2] / rays[2], np.float32(np.inf))
            for solid in self.solids + [box.solid for box in self.boxes]:
                np.minimum(depth, solid.depths(eye, rays), out=depth)
        x, y, z = (pose[:3, 3:].astype(np.float32) + rays * np.minimum(depth, 100)).reshape(3, HEIGHT, WIDTH)
        depth = depth.reshape(HEIGHT, WIDTH)
        dx, dy, dz = (np.gradient(axis, axis=0) for axis in (x, y, z))
        grey = np.where(dz**2 > dx**2 + dy**2, 85, 135) + 12 * np.sin(23 * x + 9 * z) * np.sin(19 * y + 7 * z)
        grey = np.where(np.isinf(depth), 220, grey) + 3 * random.standard_normal(depth.shape, np.float32)

        # Stereo matches windows, so neighbouring pixels err together.
        grain = random.standard_normal((HEIGHT // NOISE_GRAIN_PX, WIDTH // NOISE_GRAIN_PX), np.float32)
        noise = cv2.resize(grain, (WIDTH, HEIGHT))
        inverse = 1 / depth + INVERSE_DEPTH_NOISE / noise.std() * noise
        seen = (inverse > 1 / RANGE_M) & (inverse < 1 / NEAREST_M) & (random.random(depth.shape) > DROPOUT)
        colour = cv2.cvtColor(grey.astype(np.uint8), cv2.COLOR_GRAY2RGB)
        return colour, np.divide(1, inverse, out=np.zeros_like(inverse), where=seen)
