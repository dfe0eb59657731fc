#!/usr/bin/env python3
"""A simple planner drives a simulated robot by terracut's map alone. Arguments name kinds of scene, or seeds."""

import math
import sys
from typing import Any, NamedTuple

import cv2
import numpy as np
import terracut
from common import print_header, print_row
from driving_world import CLEAR_AT_START_M, INTRINSICS, KINDS, ROBOT_RADIUS_M, Scene

SCENES = 100
FRAME_S = 0.5
MOST_FRAMES = 150
STRIDE_M = 0.25
ARRIVED_M = 0.4
JUDGED_EVERY_M = 0.02

# Odometry's errors, each with a sign of its own in a scene. The heading's puts the robot 2% aside after 6 m.
DISTANCE_DRIFT = 0.02
HEADING_DRIFT_PER_M = 0.007
TURN_DRIFT = 0.005

HARDEST_GROUND, INFERRED_OBSTACLE, LETHAL = 60, 90, 100
WINDOW_M = 10.0
# Beyond the robot's radius: what it keeps from marks, and what it would like to.
MARGIN_M, COMFORT_M = 0.1, 0.35
UNMEASURED_COST, CLOSE_COST = 1.0, 4.0
# A mark seen only from further than this may be stale or wrong. With no better way, the robot goes to look at it.
INSPECTED_M, DOUBTED_COST = 1.0, 20.0
LOOK_AHEAD_CELLS = 4
LARGEST_TURN = 1.0 * FRAME_S  # A radian a second.
# It drives only towards the middle of what it has just seen, since something may have moved in elsewhere.
IN_VIEW = math.radians(25)
FACING = math.radians(10)
SWERVES = (0, -FACING, FACING, -2 * FACING, 2 * FACING)
FAR = 1e6


def direction(angle: float) -> np.ndarray:
    return np.array([math.cos(angle), math.sin(angle)])


def turned(angle: float) -> np.ndarray:
    return np.column_stack([direction(angle), direction(angle + math.pi / 2)])


def costs_to_go(weights: np.ndarray, goal: tuple[int, int]) -> np.ndarray:
    """A wavefront from the goal."""
    cross, square = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)), np.ones((3, 3), np.uint8)
    costs = np.full(weights.shape, FAR, np.float32)
    costs[goal] = 0
    diagonal = math.sqrt(2) * weights
    while True:
        better = np.minimum(costs, np.minimum(cv2.erode(costs, cross) + weights, cv2.erode(costs, square) + diagonal))
        if np.array_equal(better, costs):
            return costs
        costs = better


class Planner:
    """Plans through anything that is not marked, but drives only on measured ground. It knows nothing of the scene."""

    def __init__(self, goal: np.ndarray, resolution: float) -> None:
        self.resolution = resolution
        # It finishes a turn before it plans again, or it would dither between two ways that are about as good.
        self.target: np.ndarray | None = None
        self.side = 2 * round(WINDOW_M / resolution / 2)
        self.corner = np.round((goal - WINDOW_M) / 2 / resolution) * resolution
        self.x, self.y = np.meshgrid(*(low + (np.arange(self.side) + 0.5) * resolution for low in self.corner))
        self.start = self.within(np.zeros(2), CLEAR_AT_START_M)
        # Cells that it faced, and that stayed unmeasured.
        self.refused = np.zeros_like(self.start)
        self.inspected = np.zeros_like(self.start)

    def within(self, place: np.ndarray, radius: float) -> np.ndarray:
        return np.asarray((self.x - place[0]) ** 2 + (self.y - place[1]) ** 2 < radius**2)

    def cell(self, place: np.ndarray, size: int = 1) -> tuple[int, int]:
        column, row = np.clip((place - self.corner) / self.resolution, 0, self.side - 1) // size
        return int(row), int(column)

    def room_around(self, cells: np.ndarray) -> np.ndarray:
        distances = cv2.distanceTransform((~cells).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        return distances * self.resolution - ROBOT_RADIUS_M

    def way_ahead(self, weights: np.ndarray, place: np.ndarray, goal: np.ndarray) -> np.ndarray | None:
        """A point a little way along the best path, which is found on cells of twice the size."""
        costs = costs_to_go(cv2.resize(weights, None, fx=0.5, fy=0.5), self.cell(goal, 2))
        costs = np.pad(costs, 1, constant_values=FAR)
        row, column = self.cell(place, 2)
        for _ in range(LOOK_AHEAD_CELLS):
            down, across = divmod(int(costs[row : row + 3, column : column + 3].argmin()), 3)
            if costs[row + down, column + across] >= FAR:
                return None
            row, column = row + down - 1, column + across - 1
        return np.asarray(self.corner + (2 * np.array([column, row]) + 1) * self.resolution)

    def command(self, costmap: Any, place: np.ndarray, heading: float, goal: np.ndarray) -> tuple[float, float]:
        """How far to turn, and then how far to drive."""
        if not costmap.in_world:
            return LARGEST_TURN, 0
        column, row = np.rint((self.corner - costmap.origin) / self.resolution).astype(int)
        window = np.s_[row : row + self.side, column : column + self.side]
        costs, inferred = costmap.costs[window], costmap.inferred_costs[window] >= 0
        ground = (costs >= 0) & (costs <= HARDEST_GROUND) & ~inferred
        ground |= self.start & (costs < INFERRED_OBSTACLE)
        ground |= self.within(place, ROBOT_RADIUS_M + self.resolution) & (costs < LETHAL)
        self.refused &= ~ground
        self.inspected |= self.within(place + INSPECTED_M / 2 * direction(heading), INSPECTED_M / 2)

        room = self.room_around(costs == LETHAL)
        firm_room = self.room_around((costs == LETHAL) & self.inspected | self.refused)
        # One that has come too close to a mark may still move away from it.
        margin = min(MARGIN_M, room[self.cell(place)])
        weights = 1 + UNMEASURED_COST * ~ground + DOUBTED_COST * (room < margin)
        weights += CLOSE_COST * np.clip(1 - np.minimum(room, firm_room) / COMFORT_M, 0, 1)
        weights[firm_room < min(MARGIN_M, firm_room[self.cell(place)])] = FAR
        target = self.way_ahead(weights.astype(np.float32), place, goal) if self.target is None else self.target
        if target is None:
            # What closed the way may have moved, and only another look can tell.
            self.refused[:] = self.inspected[:] = False
            return LARGEST_TURN, 0

        turn = math.remainder(math.atan2(*(target - place)[::-1]) - heading, math.tau)
        self.target = target if abs(turn) > IN_VIEW else None
        if self.target is not None:
            return max(-LARGEST_TURN, min(turn, LARGEST_TURN)), 0
        for stride in (STRIDE_M, STRIDE_M / 2):
            for swerve in (turn + aside for aside in SWERVES if abs(turn + aside) <= IN_VIEW):
                way = [place + share * stride * direction(heading + swerve) for share in (1 / 3, 2 / 3, 1)]
                if all(
                    room[self.cell(point)] >= margin and ground[self.within(point, ROBOT_RADIUS_M)].all()
                    for point in way
                ):
                    return swerve, stride
        if abs(turn) < FACING:
            self.refused |= self.within(place + STRIDE_M * direction(heading + turn), ROBOT_RADIUS_M) & ~ground
        else:
            self.target = target
        return turn, 0


class Trip(NamedTuple):
    seed: int
    kind: str
    reachable: bool
    outcome: str  # "arrived", "stopped", "fall" or "collision"
    frames: int
    metres: float


def drive(seed: int) -> Trip:
    """The robot is not told whether its goal can be reached, so it tries every one."""
    scene, random = Scene(seed), np.random.default_rng([seed, 1])
    segmenter = terracut.Segmenter(intrinsics=INTRINSICS, threads=1)
    scale, bend, slip = random.choice([-1, 1], 3) * np.array([DISTANCE_DRIFT, HEADING_DRIFT_PER_M, TURN_DRIFT])
    place, heading, metres = scene.start, scene.heading, 0.0
    # Odometry starts at zero, so the map's cells lie at any angle to the yard.
    believed_place, believed_heading = np.zeros(2), 0.0
    planner = None

    def ended(outcome: str, frames: int) -> Trip:
        return Trip(seed, scene.kind, scene.reachable, outcome, frames, metres)

    for frame in range(1, MOST_FRAMES + 1):
        pose = scene.camera_at(place, heading)
        colour, depth = scene.photograph(pose, random)
        pose[:2, 3] -= place
        pose[:2] = turned(believed_heading - heading) @ pose[:2]
        pose[:2, 3] += believed_place
        pose[2, 3] *= 1 + scale
        costmap = segmenter.process(colour, depth=depth, pose=pose, time=frame * FRAME_S).costmap()
        # The goal is told as a beacon would tell it, so that drift spoils the map and not the destination.
        goal = believed_place + turned(believed_heading - heading) @ (scene.goal - place)
        planner = planner or Planner(goal, costmap.resolution)
        turn, stride = planner.command(costmap, believed_place, believed_heading, goal)

        heading += turn
        believed_heading += turn * (1 + slip) + bend * stride
        believed_place = believed_place + stride * (1 + scale) * direction(believed_heading)
        parts = math.ceil(STRIDE_M / JUDGED_EVERY_M)
        for _ in range(parts):
            place, metres = place + stride / parts * direction(heading), metres + stride / parts
            for box in scene.boxes:
                box.advance(FRAME_S / parts, *place)
            if accident := scene.accident_at(place):
                return ended(accident, frame)
        if math.dist(place, scene.goal) < ARRIVED_M:
            return ended("arrived", frame)
    return ended("stopped", MOST_FRAMES)


def print_totals(name: str, trips: list[Trip]) -> None:
    counts = (sum(trip.outcome == outcome for trip in trips) for outcome in ("fall", "collision", "arrived"))
    print_row([name, len(trips), *counts, sum(trip.reachable for trip in trips), round(sum(t.metres for t in trips))])


def main(names: list[str]) -> None:
    if unknown := [name for name in names if name not in KINDS and not name.isdecimal()]:
        sys.exit(f"there is no section {', '.join(unknown)}: choose from {', '.join(KINDS)}, or give a seed")
    seeds = [int(name) for name in names if name.isdecimal()]
    seeds += [seed for seed in range(SCENES) if not names or KINDS[seed % len(KINDS)] in names]
    cv2.setNumThreads(1)
    trips = []
    print_header(*Trip._fields)
    for seed in seeds:
        trips.append(drive(seed))
        print_row(trips[-1])
    print_header("kind", "scenes", "falls", "collisions", "goals reached", "goals that can be reached", "metres")
    for kind in KINDS:
        if own := [trip for trip in trips if trip.kind == kind]:
            print_totals(kind, own)
    print_totals("all", trips)


if __name__ == "__main__":
    main(sys.argv[1:])
