"""What a request is said to cost, and how its camera runs meet the GPUs that are there."""

import os
import re
import sys
import warnings
from datetime import timedelta
from types import SimpleNamespace

import pytest
from conftest import jobs_of
from invented_runs import write_run

from srpl.core.errors import UserError
from srpl.paper.request import Request
from srpl.pipeline import estimates, gpus, machine
from srpl.pipeline.plan import Hardware, Plan
from srpl.pipeline.preflight import check_machine
from srpl.pipeline.progress import progress_of
from srpl.runs.resolve import resolve
from srpl.runs.stored import RUNS, StoredRun
from srpl.training.device import Card, memory_needed_mb, usable_cards

pytestmark = pytest.mark.usefixtures("in_empty_folder")
CAMERAS = {"algos": "SR-CPO", "envs": "PointGoal1", "sensor": "rgb"}  # five runs of table1


def plan(target, hardware, **config):
    request = Request(config.items())
    return str(Plan(progress_of(request.needed([target]).values(), request.store), hardware))


def hours(pattern, text):
    clock = re.search(pattern + r" (\d+):(\d+):(\d+)", text).groups()
    return (
        timedelta(hours=int(clock[0]), minutes=int(clock[1]), seconds=int(clock[2])).seconds / 3600
    )


@pytest.fixture
def cards(monkeypatch):
    """Sets what PyTorch finds on a machine that has a driver."""
    monkeypatch.setattr(gpus, "has_driver", lambda: True)
    return lambda *found, reason="": monkeypatch.setattr(gpus, "probe", lambda: (found, reason))


@pytest.fixture
def rates(monkeypatch):
    """A run of 10M steps takes 2 hours alone on the slow card, and 1 hour of it when shared."""
    rows = [
        {"card": card, "method": "SR-CPO", "sensor": "rgb"}
        | {"alone_steps_per_second": speed / 2, "shared_steps_per_second": speed}
        for card, speed in (("slow", 10**7 / 3600), ("quick", 10**8 / 3600))
    ]
    shipped = estimates._rows
    monkeypatch.setattr(estimates, "_rows", lambda name: rows if "gpu" in name else shipped(name))


@pytest.mark.parametrize(
    ("name", "count", "room", "cores", "at_once", "expected"),
    [
        ("slow", 1, 1, 8, 1, 10),  # one after another
        ("slow", 1, 2, 8, 2, 6),  # three rounds
        ("slow", 1, 9, 8, 5, 5),  # the card's total rate is the limit
        ("slow", 1, 9, 1, 1, 10),
        ("slow", 2, 9, 8, 5, 2.5),
        ("quick", 1, 9, 8, 5, 0.5),
    ],
)
def test_times_are_those_of_the_cards_in_use(rates, name, count, room, cores, at_once, expected):
    [run, *_] = Request(CAMERAS.items()).needed(["table1"]).values()
    found = [Card(index, "", name, room * memory_needed_mb(run) + 500) for index in range(count)]
    text = plan("table1", Hardware(cores, True, found), **CAMERAS)
    assert f"{at_once} at a time on {count} × {name}, at rates measured on {name}" in text
    assert hours("take", text) == hours("or", text) == pytest.approx(expected, abs=0.01)


def seconds_with(srpl=True, **changes):
    return estimates.Speeds().on_cpu(resolve("PointGoal1", "CPO", srpl, 0, changes)).seconds


def test_a_runs_time_follows_the_training_of_its_own_s2c():
    baseline, usual = seconds_with(srpl=False), seconds_with()
    assert seconds_with(**{"s2c.learn": False}) == pytest.approx(baseline, rel=0.05)
    doubled = seconds_with(**{"s2c.update_every": 50})
    assert doubled - usual == pytest.approx(usual - baseline, rel=0.05)
    # docs/performance.md gives 10,099 steps/s against 3,268.
    assert seconds_with(recipe="authors") / usual == pytest.approx(10_099 / 3268, rel=0.2)


def test_own_runs_time_those_with_another_s2c_in_proportion():
    shipped = seconds_with(recipe="authors") / seconds_with()
    folder = RUNS / (run := resolve("PointGoal1", "CPO", True, 0, {"recipe": "authors"})).name
    write_run(run, 0, 0)
    taken = StoredRun.open(folder).record["seconds"]
    assert seconds_with(recipe="authors") == pytest.approx(taken)
    assert seconds_with() == pytest.approx(taken / shipped)


def test_without_a_gpu_the_cameras_cost_and_the_way_round_them_are_named(dry_run):
    whole = dry_run("all", "--quiet=rules", "--config", "device=cpu")
    assert re.search(r"the 20 camera run\(s\) take [\d,]+ .*--config cameras=false", whole)
    rest = Request([("cameras", "false")]).needed(["all"]).values()
    assert len(rest) == jobs_of("train_run", whole) - 20
    assert not any(run.has_camera for run in rest)


def test_cards_that_are_found_are_shared_by_the_camera_runs_alone(dry_run, cards):
    cards(Card(0, "", "card", 80_000))
    planned = dry_run("table2", "-p")
    assert (jobs_of("train_on_gpu", planned), jobs_of("train_run", planned)) == (20, 10)
    assert planned.count("gpu_mb=") == planned.count("--device cuda") == 20
    assert jobs_of("train_run", dry_run("table2", "--config", "device=cpu")) == 30


def test_a_driver_without_a_usable_card_is_never_passed_over_in_silence(dry_run, cards):
    cards(reason="PyTorch finds no GPU here")
    assert "warning: camera runs will use the CPU: PyTorch finds no GPU" in dry_run("table2")


@pytest.mark.parametrize(
    ("found", "message"),
    [([], "no GPU. Give device=cpu"), ([Card(0, "", "tiny", 900)], "tiny has")],
)
def test_a_gpu_that_cannot_serve_is_named_before_any_job(cards, found, message):
    cards(*found, reason="no GPU")
    request = Request([("device", "cuda")])
    with pytest.raises(UserError, match=message):
        check_machine(request, request.needed(["table2"]).values(), cluster=False)


@pytest.mark.parametrize(
    ("capabilities", "message"),
    [
        ([], r"\(The driver is too old\); CUDA 13 needs driver 580"),
        ([(7, 0)], "card has capability 7.0; .* capability 7.5 or more"),
        ([(7, 0), (7, 5), (9, 0)], None),
    ],
)
def test_an_old_driver_or_card_is_named(monkeypatch, capabilities, message):
    def is_available():
        if not capabilities:
            warnings.warn("The driver is too old. Please update it", stacklevel=1)
        return bool(capabilities)

    def properties(index):
        major, minor = capabilities[index]
        return SimpleNamespace(name="card", uuid=index, total_memory=0, major=major, minor=minor)

    cuda = SimpleNamespace(
        is_available=is_available,
        device_count=lambda: len(capabilities),
        get_device_properties=properties,
    )
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=cuda, __version__="2"))
    if message:
        with pytest.raises(UserError, match=message):
            usable_cards()
    else:
        assert [card.index for card in usable_cards()] == [1, 2]


def test_a_limit_on_threads_is_no_limit_on_jobs(dry_run, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(7))
    monkeypatch.setattr(machine, "_groups", lambda process, controller: [])
    assert "on 7 core(s)" in dry_run("figure3")


def test_shipped_runs_count_as_done_beside_the_users_own(dry_run):
    write_run(resolve("Island", "DQN", seed=5), 0, 0)
    planned = dry_run("figure9", "--config", "source=both", "seeds=0-5")
    assert jobs_of("train_run", planned) == 2 and "16 done, 2 to go" in planned
    assert "1 done, 17 to go" in plan("figure9", Hardware(1), seeds="0-5")
