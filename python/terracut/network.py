"""The network by itself: minimum cuts, inference and max-margin training on your own graph or grid."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from terracut import _core
from terracut.arrays import broadcast, numbers, packed, rows, whole
from terracut.errors import ArgumentError
from terracut.options import Estimator

WEIGHTS = (np.float64, np.float32, np.int32, np.int64)


def weights(values: ArrayLike, name: str, shape: tuple[int, ...]) -> NDArray[Any]:
    array = numbers(values, name, *WEIGHTS)
    # An array with a value for every node has some for edges that would leave the grid.
    if array.ndim == 2 and name in ("right", "left") and array.shape[1] == shape[1] + 1:
        array = array[:, :-1]
    if array.ndim == 2 and name in ("down", "up") and array.shape[0] == shape[0] + 1:
        array = array[:-1]
    return broadcast(array, name, shape)


def grid_cut(
    source: ArrayLike,
    sink: ArrayLike,
    right: ArrayLike,
    down: ArrayLike | None = None,
    left: ArrayLike | None = None,
    up: ArrayLike | None = None,
) -> NDArray[np.bool_]:
    """The minimum cut of a 4-connected grid, as True for each node on the source side.

    `source` and `sink` are (H, W) terminal capacities. `right[y, x]` is the arc from (y, x) to (y, x + 1), and
    `left[y, x]` the arc back. `down[y, x]` leads to (y + 1, x), and `up[y, x]` back. Each is an array or one number.
    Arcs back default to those forth, and `down` to `right`. Of equal cuts, it gives the smallest source side.
    """
    shape = np.shape(source) or np.shape(sink)
    if len(shape) != 2 or 0 in shape:
        raise ArgumentError(f"a grid's terminal capacities must have the shape (H, W), not {shape}")
    across, along = (shape[0], shape[1] - 1), (shape[0] - 1, shape[1])
    rights, downs = weights(right, "right", across), weights(right if down is None else down, "down", along)
    lefts = rights if left is None else weights(left, "left", across)
    ups = downs if up is None else weights(up, "up", along)
    return (
        _core.grid_cut(weights(source, "source", shape), weights(sink, "sink", shape), rights, lefts, downs, ups)
        .view(bool)
        .reshape(shape)
    )


def minimum_cut(
    source: ArrayLike, sink: ArrayLike, edges: ArrayLike, forward: ArrayLike, backward: ArrayLike | None = None
) -> NDArray[np.bool_]:
    """The same for any graph: (n,) terminal capacities, (m, 2) edges, and their (m,) capacities in each direction."""
    shape, pairs = np.shape(source) or np.shape(sink), rows(whole(edges, "edges"), "edges", 2)
    if len(shape) != 1:
        raise ArgumentError(f"terminal capacities must have the shape (n,), not {shape}")
    arcs = [
        weights(values, "capacities", (len(pairs),))[None]
        for values in (forward, forward if backward is None else backward)
    ]
    return _core.graph_cut(
        weights(source, "source", shape)[None], weights(sink, "sink", shape)[None], pairs, arcs[0], arcs[1]
    ).view(bool)


def grid_edges(height: int, width: int) -> NDArray[np.int32]:
    """A grid's (m, 2) edges, in the order that its rewards and edge features take: all to the right, then all down."""
    return _core.grid_edges(height, width).reshape(-1, 2)


def graph_of(nodes: NDArray[Any], edges: ArrayLike | None, name: str) -> tuple[_core.GraphParts, int]:
    """With the number of its edges."""
    if nodes.ndim != (3 if edges is None else 2) or 0 in nodes.shape:
        raise ArgumentError(f"{name} must have the shape (n, k) with edges, or (H, W, k) without, not {nodes.shape}")
    if edges is None:
        height, width = nodes.shape[:2]
        return (height * width, width, np.empty((0, 2), np.int32)), 2 * height * width - height - width
    pairs = rows(whole(edges, "edges"), "edges", 2)
    return (len(nodes), 0, pairs), len(pairs)


def for_each_edge(values: ArrayLike, name: str, count: int, width: int | None = None) -> NDArray[np.float32]:
    array = numbers(values, name, np.float32)
    array = array if array.ndim > 1 else array.reshape(-1, 1)
    return np.ascontiguousarray(broadcast(array, name, (count, width or array.shape[1])))


def best_labels(
    scores: ArrayLike,
    rewards: ArrayLike,
    edges: ArrayLike | None = None,
    *,
    method: Literal["cut", "lp"] = "cut",
    seed: int = 0,
) -> NDArray[np.uint8]:
    """The labelling with the highest sum of node scores, and of rewards on edges whose ends agree.

    `scores` is (n, K) with (m, 2) `edges`, or (H, W, K) for a grid. `rewards` is one number, (m,) or (m, K), and not
    negative. Negate costs to get scores; a Potts penalty is a reward. It is exact for two classes. With more, "cut"
    makes expansion moves, and "lp" rounds the linear program, which suits small graphs only.
    """
    if method not in ("cut", "lp"):
        raise ArgumentError(f"there is no method '{method}': use cut or lp")
    values = packed(scores, "scores", np.float32)
    graph, count = graph_of(values, edges, "scores")
    classes = values.shape[-1]
    labels = _core.best_labels(
        graph, values.reshape(-1, classes), for_each_edge(rewards, "rewards", count, classes), method == "lp", seed
    )
    return labels.reshape(values.shape[:-1])


@dataclass
class Scene:
    nodes: ArrayLike
    """Features: (n, d) with `edges`, or (H, W, d) for a grid."""
    edges: ArrayLike | None = None
    """(m, 2) indices of nodes."""
    edge_features: ArrayLike = 1
    """(m, e), and not negative. For a grid they follow `grid_edges`."""


def parts_of(scene: Scene) -> _core.SceneParts:
    nodes = packed(scene.nodes, "node features", np.float32)
    graph, count = graph_of(nodes, scene.edges, "node features")
    return graph, nodes.reshape(-1, nodes.shape[-1]), for_each_edge(scene.edge_features, "edge features", count)


class MarkovNetwork(Estimator):
    """Learns node scores and edge rewards together, by maximising the margin.

    `hidden` gives the widths of hidden layers for the node scores. With none they are linear. A larger `slack_penalty`
    fits the examples more closely. Labels are 0 to K - 1, and -1 for a node that has none.
    """

    def __init__(
        self, *, hidden: Sequence[int] = (), slack_penalty: float | None = None, steps: int | None = None, seed: int = 0
    ) -> None:
        self.hidden, self.slack_penalty, self.steps, self.seed = hidden, slack_penalty, steps, seed

    def fit(self, X: Sequence[Scene], y: Sequence[ArrayLike]) -> MarkovNetwork:
        truths = [whole(labels, "labels").ravel() for labels in y]
        self.model_ = _core.fit_network(
            [parts_of(scene) for scene in X], truths, list(self.hidden), self.slack_penalty, self.steps, self.seed
        )
        return self

    def potentials(self, scene: Scene) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The scene's scores and rewards, as `best_labels` takes them."""
        if not hasattr(self, "model_"):
            raise ArgumentError("the network is not fitted yet")
        scores, rewards = _core.potentials(self.model_, parts_of(scene))
        scores = scores.reshape(*np.shape(scene.nodes)[:-1], -1)
        return scores, rewards.reshape(-1, scores.shape[-1])

    def predict(self, X: Sequence[Scene]) -> list[NDArray[np.uint8]]:
        return [best_labels(*self.potentials(scene), scene.edges) for scene in X]

    def score(self, X: Sequence[Scene], y: Sequence[ArrayLike]) -> float:
        """The share of labelled nodes that it gets right."""
        found, truth = (np.concatenate([np.ravel(labels) for labels in each]) for each in (self.predict(X), y))
        return float(np.mean((found == truth)[truth >= 0]))
