"""A request does what was typed, in any form, or is refused in one line."""

import json
import random
from pathlib import Path

import pytest
import yaml
from conftest import jobs_of

from srpl.cli.options import split_pairs
from srpl.config.schema import flatten
from srpl.config.settings import declarations
from srpl.config.values import show
from srpl.core.errors import UserError
from srpl.paper.config import gather
from srpl.paper.request import KEYS, Request
from srpl.paper.targets import TARGETS
from srpl.pipeline.launch import run_workflow
from srpl.pipeline.outputs import own_folder
from srpl.pipeline.plan import Hardware, Plan
from srpl.pipeline.progress import progress_of
from srpl.runs.resolve import resolve, train_arguments

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def typed(*items, files=()):
    return Request(gather(map(Path, files), items))


def test_every_config_flag_counts_under_plain_snakemake_too(snakemake):
    (snakemake.folder / "a.yaml").write_text("budget: smoke\nseeds: 0-3\n")
    (snakemake.folder / "b.yaml").write_text("seeds: 7\n")
    flags = "--configfile a.yaml --config envs=PointGoal1 --configfile b.yaml -C s2c.horizon=20"
    planned = snakemake("-n", "-p", *flags.split(), "table1").stdout
    assert jobs_of("train_run", planned) == 8
    assert planned.count("--set steps=40000") == planned.count("--seed 7") == 8
    assert planned.count("--set s2c.horizon=20") == 4


@pytest.mark.parametrize("seeds", ["0,1", ["0", "1"], "[0, 1]", "0-1", "1,0,1"])
def test_config_values_as_snakemake_passes_them(seeds):
    config = {"Seeds": seeds, "steps": 1e6, "ENVS": ["PointGoal1"], "algos": "sr-cpo"}
    request = Request((config | {"s2c": {"horizon": 8}}).items())
    runs = request.runs(TARGETS["table1"])
    assert [(run.method, run.seed, run.steps, run.s2c.horizon) for run in runs] == [
        ("SR-CPO", seed, 10**6, 8) for seed in (0, 1)
    ]
    assert Request(request.config.items()).runs(TARGETS["table1"]) == runs
    assert request.output_folder.name == "custom"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("table1 --config budgt=smoke", "did you mean budget"),
        ("table1 --config budget=tiny", "unknown budget"),
        ("table1 --config cost_limit=-1", "cost_limit=-1 is not valid"),
        ("table1 --config steps=1e18", "steps=1e18 is not valid"),
        ("table1 --config seeds=a", "seeds takes whole numbers"),
        ("table1 --config seeds=0-99999999", "more than 1000 seeds"),
        ("table1 --config seeds=0-625", "20,032 runs, and the limit is 20,000"),
        ("table1 --config envs=", "envs needs a value"),
        ("table1 --config envs=Ant", "select no run of table1"),
        ("table1 --config seeds=0 --config seeds=1", "seeds is given twice"),
        ("table1 --config budget smoke", "unknown target 'budget'"),
        ("table1 --configfile absent.yaml", "absent.yaml: No such file"),
        ("table1 --touch", "--touch"),
        ("figure14 --config s2c.horizon=20", "s2c.horizon can change no run of figure14"),
        ("study --config seeds=0-12", "seeds 0 to 4 are kept out of study"),
        ("sweep", "go together"),
    ],
)
def test_a_bad_request_gets_one_line_before_any_work(tmp_path, capfd, arguments, message):
    assert not run_workflow(arguments.split())
    [error] = (line for line in capfd.readouterr().err.splitlines() if "profile" not in line)
    assert error.startswith("error: ") and message in error
    assert not list(tmp_path.iterdir())


def test_the_limit_on_runs_counts_shared_ones_once():
    typed("seeds=0-624").check(["table1", "figure4"])


def test_the_study_keeps_its_own_seeds_and_all_does_not_train_it():
    def seeds(target, *items):
        return {run.seed for run in typed(*items).needed([target]).values()}

    assert seeds("study") == set(range(10, 30))
    assert seeds("study", "seeds=30-31") == {30, 31}
    assert seeds("study", "budget=smoke") == {10, 11}
    assert seeds("all") == set(range(5))
    assert typed("seeds=0-5").seeds_of(TARGETS["study"].series[0]) == tuple(range(10, 30))
    request = Request()
    assert request.needed(["sensitivity"]).keys() - request.needed(["all"]).keys()
    shipped = {
        target.name
        for target in request.find_targets("all")
        if any(root.name == "archive" for root in request.store_for(target).roots)
    }
    assert shipped == {"study", "sensitivity"}


ODD_VALUES = (
    *("0", "1", "2", "4", "20", "-1", "0.5", "1e-5", "1e18", "1e999", "nan", "inf", "20k", "1,000"),
    *("010", "true", "No", "none", "64,64", "[]", "9" * 400, "é", "a b", "{", "$HOME", "%s", "١"),
)
USUAL_VALUES = {
    "budget": ("smoke", "Paper"),
    "source": ("runs", "both", "archive"),
    "envs": ("PointGoal1", "pointgoal1,Ant", "Island"),
    "algos": ("CPO", "sr-cpo", "CPO,CRPO,DQN"),
    "seeds": ("0", "0-1", "1,0", "0-4", "10"),
    "device": ("cpu", "cuda"),
    "steps": ("40k", "4e4", "41,000", "1M"),
    "sensor": ("rgb", "Depth"),
    "s2c.variant": ("placebo", "forks", "scalar"),
    "s2c.horizon": ("20", "40"),
    "recipe": ("authors", "paper"),
    "engine": ("reference",),
}
# Few runs each, and between them every kind of algorithm, a transfer, cameras and own seeds.
SMALL_TARGETS = ("figure1", "figure5", "figure6", "figure8", "figure17", "table2", "calibration")


def random_pairs(rng, keys, most=2):
    usual = [key for key in USUAL_VALUES if key in keys]
    chosen = rng.sample(usual, rng.randint(0, most)) + rng.sample(keys, rng.randint(0, 1))
    return {key: random_value(rng, key) for key in chosen}


def random_value(rng, key):
    if rng.random() < 0.25 or not (key in USUAL_VALUES or key in declarations()):
        return rng.choice(ODD_VALUES)
    if key in USUAL_VALUES:
        return rng.choice(USUAL_VALUES[key])
    default = declarations()[key].default
    return show(rng.choice([default, default * 2]) if type(default) in (int, float) else default)


def nested(pairs):
    tree = {}
    for key, value in pairs.items():
        group, _, name = key.rpartition(".")
        (tree.setdefault(group, {}) if group else tree)[name] = value
    return tree


def forms(pairs):
    """Each as its files and its --config items."""
    Path("flat.yaml").write_text(yaml.safe_dump(pairs))
    Path("nested.json").write_text(json.dumps(nested(pairs), indent="\t"))
    braces = [
        f"{key.upper()}={json.dumps(value) if isinstance(value, dict) else value}"
        for key, value in nested(pairs).items()
    ]
    plain = [f"{key}={value}" for key, value in pairs.items()]
    return [([], plain), ([], braces[::-1]), (["flat.yaml"], []), (["nested.json"], [])]


def random_sweep(rng):
    settings = list(declarations())
    sweep = {"envs": rng.choice(["PointGoal1", "pointgoal1, Ant"]), "algos": "CPO"}
    sweep |= random_pairs(rng, ["envs", "algos", "seeds"], most=1)
    sweep["set"] = nested(random_pairs(rng, settings, most=1))
    varied = random_pairs(rng, settings, most=1)
    sweep["vary"] = {key: [value, random_value(rng, key)] for key, value in varied.items()}
    if rng.random() < 0.3:
        sweep["series"] = {"Mine": {"algo": "SR-CPO", **random_pairs(rng, settings)}}
        sweep |= rng.choice([{"against": "mine"}, {"compare": ["Mine vs CPO"]}])
    if rng.random() < 0.3:  # a value of the wrong shape
        key = rng.choice([*sweep, "title", "plugins", "series", "compare", "against"])
        sweep[key] = rng.choice([None, {}, [], [[]], {"a": {"b": [1]}}, [{"a": 1}], "\0", 3, "~x"])
    return sweep


class Ledger:
    """Remembers what each run's name and each output file has stood for."""

    def __init__(self):
        self.runs, self.outputs, self.accepted = {}, {}, 0

    def outcome(self, target, items, files=()):
        """The runs that it asks for, or None if it is refused."""
        try:
            request = typed(*items, files=files)
            request.check([target])
            runs = request.needed([target])
        except UserError as error:
            assert "\n" not in str(error)
            return None
        return request, runs

    def enter(self, target, request, runs):
        self.accepted += 1
        assert str(Plan(progress_of(runs.values(), request.store), Hardware(4, gpu=True)))
        for name, run in runs.items():
            assert self.runs.setdefault(name, flatten(run)) == flatten(run)
        for run in list(runs.values())[:: len(request.seeds)]:
            words = train_arguments(run)
            changes = dict(split_pairs([word for word in words if "=" in word]))
            assert resolve(run.env, run.algo, run.srpl, run.seed, changes) == run
        [shown] = request.find_targets(target)
        rows = [(s.name, [run.name for run in request.settings(s)]) for s in request.series(shown)]
        assert self.outputs.setdefault(own_folder(request) / shown.name, rows) == rows


def test_any_config_means_the_same_in_every_form_and_never_shares_a_name():
    rng, ledger = random.Random(0), Ledger()
    for _ in range(150):
        target, pairs = rng.choice(SMALL_TARGETS), random_pairs(rng, [*KEYS, *declarations()])
        print(target, pairs)
        first, *others = (ledger.outcome(target, items, files) for files, items in forms(pairs))
        assert all((other and other[1]) == (first and first[1]) for other in others)
        if first:
            ledger.enter(target, *first)
    assert 40 < ledger.accepted < 130


def test_any_sweep_is_run_or_refused_and_never_shares_a_name():
    rng, ledger = random.Random(0), Ledger()
    for _ in range(400):
        Path("s.yaml").write_text(yaml.safe_dump(random_sweep(rng)))
        items = ["sweep=s.yaml", *rng.choice([[], [], ["budget=smoke"], ["steps=60k"]])]
        print(items, Path("s.yaml").read_text())
        if accepted := ledger.outcome("sweep", items):
            ledger.enter("sweep", *accepted)
    assert 30 < ledger.accepted < 300
