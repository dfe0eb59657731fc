import itertools
import pickle

import numpy as np
import pytest
import terracut


def cheapest(source, sink, edges, forward, backward):
    """By trying every cut. Of equal ones, that with the fewest nodes on the source side."""

    def cost(sides):
        first, second = sides[edges.T]
        return source[~sides].sum() + sink[sides].sum() + forward[first & ~second].sum() + backward[
            second & ~first
        ].sum(), sides.sum()

    return min(map(np.array, itertools.product([False, True], repeat=len(source))), key=cost)


@pytest.mark.parametrize("kind", ["f8", "f4", "i8", "u1"])
def test_cuts_equal_enumeration(kind):
    rng = np.random.default_rng(0)
    for trial in range(40):
        height, width = rng.integers(1, 4, 2)
        source, sink, right, down, left, up = rng.uniform(0, 9, (6, width, height)).astype(kind).transpose(0, 2, 1)
        if kind[0] == "f" and trial % 2:
            source[0, 0] = 1e12
        edges = terracut.grid_edges(height, width)
        forward, backward = (
            np.r_[across[:, :-1].ravel(), along[:-1].ravel()] for across, along in ((right, down), (left, up))
        )
        expected = cheapest(
            source.ravel().astype("f8"), sink.ravel().astype("f8"), edges, forward.astype("f8"), backward.astype("f8")
        )
        assert np.array_equal(terracut.grid_cut(source, sink, right, down[:-1], left[:, :-1], up).ravel(), expected)
        assert np.array_equal(terracut.minimum_cut(source.ravel(), sink.ravel(), edges, forward, backward), expected)
    assert terracut.grid_cut([[1e-9, 0]], [[0, 1e-9]], 0).tolist() == [[True, False]]


def test_labels_are_near_the_best_on_a_grid_and_on_its_edges():
    rng = np.random.default_rng(1)
    edges = terracut.grid_edges(2, 3)
    every = np.array(list(itertools.product(range(3), repeat=6)))
    gaps = []
    for _ in range(20):
        scores, rewards = rng.normal(size=(2, 3, 3)), rng.uniform(0, 0.7, (len(edges), 3))
        ends = every[:, edges]
        totals = scores.reshape(6, 3)[range(6), every].sum(1) + (
            rewards[range(len(edges)), ends[..., 0]] * (ends[..., 0] == ends[..., 1])
        ).sum(1)
        labels = terracut.best_labels(scores, rewards)
        assert np.array_equal(labels.ravel(), terracut.best_labels(scores.reshape(6, 3), rewards, edges))
        for found in (labels, terracut.best_labels(scores, rewards, method="lp")):
            gaps.append(totals.max() - totals[np.ravel_multi_index(found.ravel(), [3] * 6)])
    assert np.mean(np.array(gaps) < 1e-5) > 0.9


@pytest.mark.parametrize("hidden", [(), (16,)])
def test_training_learns_what_edges_add(hidden):
    rng = np.random.default_rng(2)
    truths = [np.kron(rng.integers(0, 3, (3, 3)), np.ones((8, 8), int)) for _ in range(8)]
    scenes = [terracut.Scene(50 * (np.eye(3)[truth] + rng.normal(0, 0.7, (24, 24, 3))) + 900) for truth in truths]
    truths[0][:3] = -1
    network = pickle.loads(pickle.dumps(terracut.MarkovNetwork(hidden=hidden).fit(scenes[:5], truths[:5])))
    assert np.mean(network.potentials(scenes[5])[0].argmax(2) == truths[5]) < 0.8
    assert network.score(scenes[5:], truths[5:]) > 0.95


@pytest.mark.parametrize(
    "mistake",
    [
        lambda ones: terracut.grid_cut(ones * np.nan, ones, 1),
        lambda ones: terracut.grid_cut(ones, ones, np.inf),
        lambda ones: terracut.grid_cut(ones, ones, -1),
        lambda ones: terracut.grid_cut(ones, ones[1:], 1),
        lambda ones: terracut.minimum_cut(ones[0], ones[0], [[0, 3]], 1),
        lambda ones: terracut.best_labels(ones, -1, [[0, 1]]),
        lambda ones: terracut.best_labels(ones * 1e35, 1, [[0, 1]]),
        lambda ones: terracut.best_labels(ones, [1, 2], [[0, 1]]),
        lambda ones: terracut.MarkovNetwork().fit([terracut.Scene(ones, [[0, 1]], -1)], [[0, 1, 1]]),
        lambda ones: terracut.MarkovNetwork().fit([terracut.Scene(ones, [[0, 1]])], [[0, 1]]),
    ],
)
def test_bad_weights_and_shapes_raise(mistake):
    with pytest.raises(terracut.ArgumentError):
        mistake(np.ones((3, 3)))


@pytest.mark.parametrize("huge", [1e6, 1e9, 1e25])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_hard_constraint_leaves_the_other_labels_alone(huge: float, classes: int) -> None:
    truth = np.kron(np.random.default_rng(3).integers(0, classes, (5, 5)), np.ones((8, 8), int))
    scores = np.random.default_rng(4).normal(0, 1, (40, 40, classes)) + np.eye(classes)[truth]

    def labels(score: float = 0, reward: float = 0.5, noise: float = 1) -> np.ndarray:
        changed, rewards = noise * scores, np.full(len(terracut.grid_edges(40, 40)), 0.5)
        changed[:2, :, 1] -= score
        changed[-1, :, 0] -= score
        rewards[::50] = reward
        return terracut.best_labels(changed, rewards)

    # Expansion moves from another start may end in another local best.
    agreement = 1 if classes == 2 else 0.95
    assert np.mean(labels(score=huge) == labels(score=30)) >= agreement
    assert np.mean(labels(reward=huge) == labels(reward=30)) >= agreement
    assert np.mean(labels(score=huge, reward=huge) == labels(score=30, reward=30)) >= agreement
    if classes == 2:
        assert np.array_equal(labels(score=huge, noise=0), labels(score=30, noise=0))


@pytest.mark.parametrize("huge", [1e7, 1e12, 1e200])
def test_a_huge_edge_leaves_the_rest_of_a_cut_alone(huge: float) -> None:
    source, sink, right, down = np.random.default_rng(5).uniform(0, 1, (4, 50, 50)) * [[[2]], [[2]], [[1]], [[1]]]
    right[7, 7] = 100
    expected = terracut.grid_cut(source, sink, right, down)
    assert 0.1 < expected.mean() < 0.9
    right[7, 7] = huge
    assert np.array_equal(terracut.grid_cut(source, sink, right, down), expected)
    arcs = np.r_[right[:, :-1].ravel(), down[:-1].ravel()]
    sides = terracut.minimum_cut(source.ravel(), sink.ravel(), terracut.grid_edges(50, 50), arcs)
    assert np.array_equal(sides, expected.ravel())
