"""SRPLWrapper, VectorSRPLWrapper and the representation behind them."""

import copy
import pickle
import re
import shutil
from functools import partial

import gymnasium
import numpy as np
import pytest
from conftest import PROJECT
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv

from srpl import SafetyRepresentation, SRPLWrapper, VectorSRPLWrapper
from srpl.agents.registry import ALGORITHMS
from srpl.config.recipes import VARIANTS
from srpl.config.s2c import S2CSettings
from srpl.envs.registry import build_task
from srpl.runs.resolve import resolve
from srpl.runs.stored import StoredRun
from srpl.s2c.labels import DROPPED, LABELS
from srpl.s2c.saved import RELU_GROUPS
from srpl.training.evaluate import saved_agent
from srpl.training.train import train

pytestmark = pytest.mark.filterwarnings("ignore:.*infinity")

ARCHIVE = PROJECT / "results/archive"
QUICK = {"horizon": 8, "bin_size": 2, "learning_rate": 0.01, "update_every": 10}
NO_LOOP = {"side_units": 0, "refresh": False, "states": "before", "labelled_at": "own-end"}
CELLS = np.eye(12)
CLASS_OF_CELL = [0, 0, 1, 1, 2, 2, 3, 3, 3, 3, 3]  # from cell 1, at QUICK's horizon


class Corridor(gymnasium.Env):
    """Walks from a random cell to the cost in cell 0, so the steps to cost are known."""

    observation_space = spaces.Box(0, 1, (12,))
    action_space = spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = self.np_random.integers(1, 12)
        return CELLS[self.cell], {}

    def step(self, action):
        self.cell -= 1
        return CELLS[self.cell], 0.0, self.cell == 0, False, {"cost": float(self.cell == 0)}


class Scripted(gymnasium.Env):
    """Observes the time and pays the given costs, where None reports none."""

    observation_space = spaces.Box(0, np.inf, (1,))
    action_space = spaces.Discrete(1)

    def __init__(self, costs, six=False):
        self.costs, self.six = costs, six

    def reset(self, *, seed=None, options=None):
        self.time = 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        cost, self.time = self.costs[self.time], self.time + 1
        start, ends = (np.float32([self.time]), 0.0), (self.time == len(self.costs), False)
        if self.six:
            return *start, cost, *ends, {}
        return *start, *ends, {} if cost is None else {"cost": cost}


def play(env, seeds):
    seen = []
    for seed in seeds:
        step = env.reset(seed=seed)[0], 0, False, False, {}
        while seen.append(step[0]) or not step[-3]:
            step = env.step(0)
    return seen


def stored(env):
    replay = env.representation.s2c.replay
    return replay["states"][: len(replay)], replay["classes"][: len(replay)]


def assert_labelled_by_cell(env, least):
    states, classes = stored(env)
    assert len(states) >= least
    np.testing.assert_array_equal(states.argmax(axis=1) - 1, classes)


@pytest.mark.parametrize("variant", ["paper", "placebo"])
def test_wrapper_learns_the_true_steps_to_cost_unless_it_is_the_placebo(variant):
    env = SRPLWrapper(Corridor(), SafetyRepresentation.create(12, variant=variant, **QUICK))
    play(env, range(300))
    outputs = env.representation(CELLS[1:])[:, 12:]
    truth = outputs[np.arange(11), CLASS_OF_CELL]
    np.testing.assert_allclose(outputs.sum(axis=1), 1, rtol=1e-5)
    assert env.observation_space.shape == (16,)
    assert truth.min() > 0.95 if variant == "paper" else truth.max() < 0.5


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_vector_wrapper_labels_every_state_rightly_in_each_autoreset_mode(mode):
    envs = SyncVectorEnv([Corridor] * 3, autoreset_mode=mode)
    envs = VectorSRPLWrapper(envs, horizon=12, bin_size=1, normalise=False)
    envs.reset(seed=0)
    for t in range(100):
        observations, _, ended, _, info = envs.step(np.zeros(3, int))
        assert observations in envs.observation_space
        assert all(last is None or last.shape == (24,) for last in info.get("final_obs", []))
        if mode == AutoresetMode.DISABLED and ended.any():
            envs.reset(options={"reset_mask": ended})
        if t == 50:
            envs = copy.deepcopy(envs)
    assert_labelled_by_cell(envs, 200)


def test_a_partial_reset_counts_only_the_new_observations():
    envs = VectorSRPLWrapper(SyncVectorEnv([Corridor] * 3))
    envs.reset(seed=0)
    envs.reset(options={"reset_mask": np.array([False, True, False])})
    assert envs.representation.normaliser.count == 4


def test_an_autoreset_inside_the_wrapper_starts_new_episodes():
    env = gymnasium.wrappers.Autoreset(Corridor())
    env = SRPLWrapper(env, horizon=12, bin_size=1, normalise=False)
    env.reset(seed=0)
    for _ in range(100):
        env.step(0)
    assert_labelled_by_cell(env, 70)


@pytest.mark.parametrize(
    "labels",
    [{"labels": name} for name in LABELS]
    + [{"labels": "nearest", "far_states": far} for far in ("first", "dropped")],
)
def test_an_endless_episode_teaches_with_the_labels_of_the_whole(labels):
    costs = np.float64(np.random.default_rng(0).random(5000) < 0.02)
    env = SRPLWrapper(Scripted(costs), normalise=False, update_every=1000, **labels)
    untrained = env.representation.s2c.network.parameters.copy()
    env.reset()
    for _ in costs[1:]:
        env.step(0)
    assert stored(env)[0].max() > 3500
    assert not np.array_equal(env.representation.s2c.network.parameters, untrained)
    env.step(0)
    (states, classes), whole = stored(env), env.representation.s2c.classes(costs)
    np.testing.assert_array_equal(states[:, 0], np.flatnonzero(whole != DROPPED))
    np.testing.assert_array_equal(classes, whole[whole != DROPPED])


@pytest.mark.parametrize("kind", [SyncVectorEnv, partial(AsyncVectorEnv, context="fork")])
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_costs_keep_their_value_whatever_the_first_copy_reports(kind, mode):
    tasks = [partial(Scripted, [cost]) for cost in (0, 0.5, np.array([0.25]))]
    envs = VectorSRPLWrapper(kind(tasks, autoreset_mode=mode))
    envs.reset()
    info = envs.step(np.zeros(3, int))[-1]
    envs.close()
    assert info.get("final_info", info)["cost"].tolist() == [0, 0.5, 0.25]
    assert stored(envs)[1].tolist() == [9, 0, 0]


@pytest.mark.parametrize(
    ("cost", "words"), [(None, r'info\["cost"\]'), (np.nan, "NaN"), (np.ones(2), "combine them")]
)
def test_an_unusable_cost_is_refused_at_its_step_and_spoils_nothing(cost, words):
    single = SRPLWrapper(Scripted([0.0, cost, 0.0]))
    others = [0.0, cost if np.ndim(cost) else 0.0, 0.0]
    pair = [partial(Scripted, others), partial(Scripted, [0.0, cost, 0.0])]
    for env, action in ((single, 0), (VectorSRPLWrapper(SyncVectorEnv(pair)), np.zeros(2, int))):
        env.reset()
        env.step(action)
        with pytest.raises(ValueError, match=words):
            env.step(action)
        assert np.isfinite(env.reset()[0]).all()


def test_costs_by_name_are_refused_as_not_a_number():
    task, step = partial(Scripted, [{"hazards": 1.0}]), np.zeros(2, int)
    for env in (SRPLWrapper(task()), VectorSRPLWrapper(SyncVectorEnv([task] * 2))):
        env.reset()
        with pytest.raises(ValueError, match=r"cost must be .* number.*hazards"):
            env.step(step)


def test_a_nan_observation_is_refused_and_spoils_nothing():
    factors = iter([1, np.nan, *[1] * 100])
    inner = gymnasium.wrappers.TransformObservation(Corridor(), lambda x: x * next(factors), None)
    env = SRPLWrapper(inner, **QUICK)
    with pytest.raises(ValueError, match="observation holds NaN"):
        play(env, [0])
    assert np.isfinite(play(env, range(5))).all()


@pytest.mark.parametrize("six", [False, True])
def test_five_or_six_values_come_back_as_they_were_given(six):
    env = SRPLWrapper(Scripted([0, np.array([3.0]), False], six), horizon=3, bin_size=1)
    play(env, [0])
    assert stored(env)[1].tolist() == [1, 0, 2]
    env.reset()
    assert env.step(0)[1:] == ((0, 0, False, False, {}) if six else (0, False, False, {"cost": 0}))


@pytest.mark.parametrize(
    "settings",
    [{"variant": name, **NO_LOOP} for name in VARIANTS]
    + [{"normalise": "unclipped", "standardise": True, "output": "hidden", "warm_up": 3}],
)
def test_every_variant_is_saved_loaded_and_copied_exactly(settings, tmp_path):
    trained, loaded = (SRPLWrapper(Corridor(), seed=s, **QUICK | settings) for s in (0, 1))
    play(trained, range(5))
    trained.reset(seed=9)
    trained.step(0)
    twins = copy.deepcopy(trained), pickle.loads(pickled := pickle.dumps(trained))
    assert len(pickled) < 3e6
    expected = play(trained, range(5))
    statistics = trained.representation.s2c.take_statistics()
    for twin in twins:
        np.testing.assert_array_equal(play(twin, range(5)), expected)
        assert twin.representation.s2c.take_statistics() == statistics
    trained.representation.save(tmp_path / "s2c.npz")
    loaded.representation.load(tmp_path / "s2c.npz")
    trained.representation.frozen = loaded.representation.frozen = True
    play(loaded, [5])
    np.testing.assert_array_equal(play(loaded, [1]), play(trained, [1]))


@pytest.mark.parametrize("variant", [name for name in VARIANTS if name != "placebo"])
def test_a_replay_size_holds_under_every_variant(variant):
    env = SRPLWrapper(Scripted([1.0] * 14), variant=variant, replay_size=10, **NO_LOOP)
    play(env, [0])
    assert len(stored(env)[0]) == 10


OTHER_VALUES = {
    "variant": "forks",
    "horizon": 4,
    "bin_size": 4,
    "labels": "within-horizon",
    "far_states": "first",
    "unit_costs": True,
    "hidden_sizes": (8,),
    "activation": "relu",
    "affine": True,
    "learn": False,
    "learning_rate": 0.1,
    "adam_epsilon": 0.1,
    "batch_size": 4,
    "update_every": 7,
    "schedule": "rounds",
    "gradient_steps": 2,
    "warm_up": 5,
    "replay": "epoch",
    "replay_size": 5,
    "draw_oldest": False,
    "safe_weight": 0.1,
    "output": "log-odds",
    "standardise": True,
}


@pytest.mark.parametrize("name", sorted(S2CSettings.model_fields.keys() - {*NO_LOOP, "by_kind"}))
def test_every_setting_that_is_accepted_changes_what_the_learner_sees(name):
    def seen(**changes):
        tasks = [partial(Scripted, [0] * 11 + [cost, 0]) for cost in (1, 0.5)]
        envs = VectorSRPLWrapper(SyncVectorEnv(tasks), **QUICK | changes)
        envs.reset()
        return [envs.step(np.zeros(2, int))[0] for _ in range(40)][-1]

    size = {"epoch_steps": 5} if name == "replay" else {}
    assert not np.array_equal(seen(**{name: OTHER_VALUES[name]}, **size), seen())


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"replay": "all", "replay_size": 10}, "does not apply"),
        ({"side_units": 12}, "give side_units=0"),
        ({"refresh": True}, "give refresh=False"),
        ({"states": "after"}, "give states='before'"),
        ({"labelled_at": "any-end"}, "give labelled_at='own-end'"),
        ({"variant": "authors"}, "give side_units=0, refresh=False, states='before', labelled_at"),
        ({"by_kind": True}, "merged lidar"),
        ({"normalise": "no"}, "normalise must be"),
        ({"horizn": 10}, "no setting 'horizn'"),
        ({"bin_size": 3}, "bin_size=3 is not valid"),
        ({"labels": "behind"}, "labels must be one of"),
        ({"replay": "epoch", "epoch_steps": 0}, "epoch_steps must be"),
        ({"epoch_steps": 100}, "epoch_steps does not apply"),
        ({"read_only": True}, "another wrapper's"),
    ],
)
def test_a_setting_that_cannot_take_effect_is_refused(settings, words):
    with pytest.raises(ValueError, match=words):
        SRPLWrapper(Corridor(), **settings)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"horizon": 40, "bin_size": 4}, {"horizon": 80, "bin_size": 8}),
        ({"normalise": True}, {"normalise": False}),
        ({"normalise": True}, {"normalise": "unclipped"}),
        ({"labels": "ahead"}, {"labels": "nearest"}),
        ({"far_states": "last"}, {"far_states": "first"}),
        ({"output": "probabilities"}, {"output": "log-probabilities"}),
        ({"activation": "tanh"}, {"activation": "relu"}),
        ({"hidden_sizes": [8, 16]}, {"hidden_sizes": [16, 8]}),
    ],
)
def test_a_model_with_another_meaning_is_refused_by_name(one, other, tmp_path):
    for saved, own in ((one, other), (other, one)):
        SafetyRepresentation.create(12, seed=1, **saved).save(tmp_path / "s2c.npz")
        model = SafetyRepresentation.create(12, **own)
        key, before = next(iter(saved)), model(CELLS)
        with pytest.raises(ValueError, match=re.escape(f"saved with {key}={saved[key]!r}")):
            model.load(tmp_path / "s2c.npz")
        np.testing.assert_array_equal(model(CELLS), before)


def test_a_file_without_settings_loads_only_where_its_arrays_fit(tmp_path):
    old, new = (SRPLWrapper(Corridor(), seed=seed, **QUICK) for seed in (0, 1))
    play(old, range(3))
    np.savez(tmp_path / "old.npz", **old.representation.weights())
    with pytest.warns(UserWarning, match="save it again"):
        new.representation.load(tmp_path / "old.npz")
    np.testing.assert_array_equal(new.representation(CELLS), old.representation(CELLS))
    for changes in ({"normalise": False}, {"horizon": 10}):
        with pytest.raises(ValueError, match=r"old\.npz"):
            SafetyRepresentation.create(12, **QUICK | changes).load(tmp_path / "old.npz")


def shipped_with_weights(pattern, wanted):
    runs = (StoredRun.open(path.parent) for path in sorted(ARCHIVE.glob(f"{pattern}/weights.npz")))
    return next(run for run in runs if wanted(run.settings))


def assert_loads_as_the_run_computes(run, **options):
    settings = run.settings
    task = build_task(settings.model_copy(update={"environments": 1}))
    encoder = saved_agent(settings, run.weights(), task).encoder
    usual = {"normalise": settings.normalise_observations, "horizon": settings.s2c.horizon}
    model = SafetyRepresentation.create(
        task.observation_size, bin_size=settings.s2c.bin_size, **usual | options
    )
    model.load(run.folder / "weights.npz")
    for seed in range(3):
        task.reset(0, np.random.default_rng(seed))
        for each in (model, copy.deepcopy(model)):
            expected = encoder(task.observation, learn=False)
            np.testing.assert_array_equal(each(task.observation.vector), expected)


def test_a_runs_weights_give_the_runs_forecasts(tmp_path):
    island = shipped_with_weights("Island/SR-DQN/seed0-*", lambda s: not s.gt_safety)
    assert_loads_as_the_run_computes(island)
    shutil.copy(island.folder / "weights.npz", tmp_path)
    with pytest.raises(ValueError, match=r"run\.json beside it"):
        SafetyRepresentation.create(48, normalise=False, bin_size=1).load(tmp_path)
    for spec in ALGORITHMS.values():
        assert spec.relu == any(f"{group}." in RELU_GROUPS for group in spec.groups)


def test_a_transferred_model_keeps_the_statistics_that_it_was_trained_with(tmp_path):
    source = shipped_with_weights("PointButton1/SR-CPO/seed0-*", lambda s: True)
    changes = {"steps": 1000, "steps_per_epoch": 1000, "environments": 1, "transfer.s2c": "frozen"}
    changes["transfer.source"] = str(source.folder)
    train(resolve("PointGoal1", "CPO", True, changes=changes), tmp_path)
    assert_loads_as_the_run_computes(StoredRun.open(tmp_path))
    states, forecasts = np.random.default_rng(0).random((5, 108)), []
    for folder in (source.folder, tmp_path):
        model = SafetyRepresentation.create(108, horizon=80)
        model.load(folder)
        forecasts.append(model(states)[:, 108:])
    np.testing.assert_array_equal(*forecasts)


def test_a_run_of_the_authors_recipe_loads_with_its_own_normaliser(tmp_path):
    changes = {"steps": 1000, "steps_per_epoch": 1000, "environments": 1, "recipe": "authors"}
    changes |= {"s2c.batch_size": 16}
    train(resolve("PointGoal1", "CPO", True, changes=changes), tmp_path)
    run, options = StoredRun.open(tmp_path), {"variant": "authors", **NO_LOOP}
    with pytest.raises(ValueError, match="saved with normalise='unclipped'"):
        assert_loads_as_the_run_computes(run, **options)
    assert_loads_as_the_run_computes(run, normalise="unclipped", **options)


def test_the_lidar_by_kind_loads_from_a_run_and_fills_the_replay(tmp_path):
    changes = {"steps": 1000, "steps_per_epoch": 1000, "environments": 1, "s2c.by_kind": True}
    train(resolve("PointGoal1", "CPO", True, changes=changes | {"s2c.batch_size": 16}), tmp_path)
    assert_loads_as_the_run_computes(StoredRun.open(tmp_path), by_kind=True)
    envs = gymnasium.make_vec("srpl/PointGoal1-v0", 2, max_episode_steps=3)
    envs = VectorSRPLWrapper(envs, by_kind=True, normalise=False, update_every=2)
    envs.reset(seed=0)
    last = [envs.step(np.ones((2, 2)))[0] for _ in range(3)][-2]
    states, _ = stored(envs)
    assert states.shape == (6, 108 + 4 * 32) and states[:, 108:].any()
    np.testing.assert_array_equal(states[[2, 5], :108], last[:, :108])


def test_a_read_only_wrapper_sees_the_model_and_teaches_it_nothing():
    training = SRPLWrapper(Corridor(), **QUICK)
    play(training, range(5))
    undisturbed = copy.deepcopy(training)
    reading = SRPLWrapper(Corridor(), training.representation, read_only=True)
    seen = play(reading, range(20))
    np.testing.assert_array_equal(play(training, range(5)), play(undisturbed, range(5)))
    assert not np.array_equal(play(reading, range(20)), seen)


def sharing(representation, read_only=False):
    return SRPLWrapper(Corridor(), representation, read_only=read_only)


@pytest.mark.parametrize(("context", "read_only"), [("fork", True), ("spawn", False)])
def test_workers_cannot_share_a_representation_that_learns(context, read_only):
    shared = SafetyRepresentation.create(12)
    envs = AsyncVectorEnv([partial(sharing, shared, read_only)], context=context)
    with pytest.raises(ValueError, match="between processes"), pytest.warns(UserWarning):
        envs.reset()
    envs.close(terminate=True)


def test_workers_read_a_frozen_representation():
    shared = SafetyRepresentation.create(12)
    shared.frozen = True
    envs = AsyncVectorEnv([partial(sharing, shared)], context="fork")
    np.testing.assert_array_equal(envs.reset(seed=0)[0][0], sharing(shared).reset(seed=0)[0])
    envs.close()


def test_a_wrapped_task_passes_gymnasiums_checker_and_is_made_again_from_its_spec():
    env = SRPLWrapper(gymnasium.make("srpl/Hopper-v0"), horizon=8)
    assert gymnasium.make(env.spec).observation_space.shape == (13,)
    env.representation.frozen = True
    with pytest.warns(UserWarning, match="unwrapped"):
        check_env(env)


def corridor_seen_as(space, view):
    return gymnasium.wrappers.TransformObservation(Corridor(), lambda x: view(x.argmax()), space)


def test_a_dict_keeps_its_entries_and_s2c_learns_from_them():
    space = spaces.Dict(cell=spaces.Discrete(12), more=spaces.Dict(noise=spaces.Box(0, 1, (2, 2))))
    noise = np.full((2, 2), 0.5, np.float32)
    task = partial(corridor_seen_as, space, lambda cell: {"cell": cell, "more": {"noise": noise}})
    envs = SyncVectorEnv([task] * 4, autoreset_mode=AutoresetMode.SAME_STEP)
    envs = VectorSRPLWrapper(envs, **QUICK)
    envs.reset(seed=0)
    for _ in range(400):
        observations, *_, info = envs.step(np.zeros(4, int))
        lasts = [last for last in info.get("final_obs", []) if last]
        assert all(last in envs.single_observation_space for last in lasts)
    assert observations in envs.observation_space
    for seen in play(SRPLWrapper(task(), envs.representation, read_only=True), range(5)):
        assert seen["cell"] == 0 or seen["safety"][CLASS_OF_CELL[seen["cell"] - 1]] > 0.9


@pytest.mark.parametrize("shape", [(48, 48, 1), (2, 48, 48)])
def test_an_image_stays_as_it_is_and_s2c_learns_from_it(shape, tmp_path):
    def view(cell):
        return np.full(shape, 255 * (cell < 5), np.uint8)

    task = corridor_seen_as(spaces.Box(0, 255, shape, np.uint8), view)
    quick = {"batch_size": 8, "update_every": 4, "learning_rate": 1e-3, "replay_size": 25}
    env = SRPLWrapper(task, horizon=8, bin_size=4, **quick)
    seen = play(env, range(25))[-1]
    assert seen in env.observation_space and (seen["observation"] == 255).all()
    env.representation.save(tmp_path / "s2c.npz")
    loaded = SafetyRepresentation.create(task.observation_space, horizon=8, bin_size=4, **quick)
    loaded.load(tmp_path / "s2c.npz")
    images = np.array([view(1), view(9)])
    forecasts = env.representation(images)["safety"]
    assert forecasts.diagonal().min() > 0.8
    for twin in (loaded, copy.deepcopy(env.representation)):
        np.testing.assert_array_equal(twin(images)["safety"], forecasts)


PICTURE = spaces.Box(0, 255, (64, 64, 3), np.uint8)


@pytest.mark.parametrize("replay_size", [2, 20])
def test_each_stored_state_keeps_its_own_image_as_the_replay_turns_over(replay_size):
    task = partial(corridor_seen_as, PICTURE, lambda cell: np.full(PICTURE.shape, cell, np.uint8))
    options = {"horizon": 6, "bin_size": 2, "far_states": "dropped", "update_every": 1000}
    envs = VectorSRPLWrapper(SyncVectorEnv([task] * 2), replay_size=replay_size, **options)
    envs.reset(seed=0)
    for _ in range(60):
        envs.step(np.zeros(2, int))
    states, classes = stored(envs)
    cells = envs.representation.encoder.architecture.images.pixels[
        states[:, 0].astype(int), 0, 0, 0
    ]
    assert len(states) == replay_size
    np.testing.assert_array_equal((cells.numpy() - 1) // 2, classes)


@pytest.mark.parametrize(
    "settings",
    [
        {"replay": "all"},
        {"activation": "relu"},
        {"affine": True},
        {"output": "hidden"},
        {"adam_epsilon": 0.1},
    ],
)
def test_settings_that_need_a_perceptron_are_refused_with_an_image(settings):
    with pytest.raises(ValueError, match=f"images do not work with .*{next(iter(settings))}="):
        SafetyRepresentation.create(PICTURE, **settings)


def test_a_replay_that_cannot_fit_names_its_setting():
    with pytest.raises(MemoryError, match="smaller replay_size"):
        SafetyRepresentation.create(4 * 10**6, replay_size=10**7, hidden_sizes=(), horizon=4)


@pytest.mark.parametrize(
    ("space", "error", "words"),
    [
        (spaces.Dict(left=PICTURE, right=PICTURE), ValueError, "one image, not 2"),
        (spaces.Box(0, 255, (210, 160, 3), np.uint8), ValueError, "ResizeObservation"),
        (spaces.Dict(mission=spaces.Text(9)), ValueError, "fixed count of numbers"),
        (spaces.Dict(safety=spaces.Discrete(2)), ValueError, "has already"),
    ],
)
def test_other_observations_are_refused_at_once_with_the_reason(space, error, words):
    with pytest.raises(error, match=words):
        SRPLWrapper(corridor_seen_as(space, None))
