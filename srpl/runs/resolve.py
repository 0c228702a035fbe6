"""From a cell and a user's changes to complete, checked settings."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple, get_args

from pydantic import ValidationError

from srpl.agents.registry import ALGORITHMS, find_algorithm
from srpl.config.origins import Origin
from srpl.config.settings import Group, Settings, flatten
from srpl.config.values import show
from srpl.core.errors import UserError
from srpl.core.names import lookup
from srpl.envs.registry import TASKS, find_task

# An image takes up to 16 kB, so a million of them would not fit beside other runs.
CAMERA_REPLAY_SIZE, MAX_CAMERA_REPLAY_SIZE = 100_000, 500_000

FIXED_IN_REFERENCE = (
    "physics",
    "sensor",
    "episode_window",
    "trust_region.search_steps",
    "trust_region.search_decay",
    "cpo.dual_step",
    "cvpo.weights",
    "transfer.source",
)


class Declaration(NamedTuple):
    default: Any
    origin: Origin
    meaning: str


@cache
def declarations(group: type[Group] = Settings) -> dict[str, Declaration]:
    """Every key that a user can set."""
    found = {}
    for name, field in group.model_fields.items():
        extra = field.json_schema_extra
        if isinstance(extra, dict):
            found[name] = Declaration(
                field.default, Origin(extra["origin"]), field.description or ""
            )
        elif not field.is_required():
            kinds: tuple[Any, ...] = (*get_args(field.annotation), field.annotation)
            members = declarations(kinds[0])
            found.update({f"{name}.{key}": member for key, member in members.items()})
    return found


@cache
def defaults(env: str, algo: str, srpl: bool) -> dict[str, Declaration]:
    """The keys that apply to a cell, with the paper's value for each."""
    task, algorithm = TASKS[env], ALGORITHMS[algo]
    groups = {"", *algorithm.groups, *(["s2c"] if srpl else [])}
    foreign = _foreign_options(env)
    presets = {**task.presets, **algorithm.presets}
    return {
        key: Declaration(*presets[key], declared.meaning) if key in presets else declared
        for key, declared in declarations().items()
        if key.rpartition(".")[0] in groups and key not in foreign
    }


def _foreign_options(env: str) -> set[str]:
    own = TASKS[env].options if env in TASKS else ()  # a stored run may be a plugin's
    return {option for task in TASKS.values() for option in task.options} - set(own)


def adjustable(env: str, algo: str, srpl: bool) -> list[str]:
    fixed = (*ALGORITHMS[algo].fixed, "task_code", "algorithm_code")
    return [key for key in defaults(env, algo, srpl) if key not in fixed]


def canonical_changes(changes: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    canonical: dict[str, Any] = {}
    for typed, value in changes:
        key = lookup("setting", typed, {key: key for key in declarations()})
        if canonical.setdefault(key, value) != value:
            raise UserError(f"{key} is given twice, as {canonical[key]} and as {value}")
    return canonical


def resolve(
    env: str, algo: str, srpl: bool = False, seed: Any = 0, changes: Mapping[str, Any] | None = None
) -> Settings:
    """The paper's settings for a cell, with `changes` by dotted key. Raises UserError."""
    env, algo = find_task(env).name, find_algorithm(algo).name
    if ALGORITHMS[algo].discrete != TASKS[env].discrete:
        suitable = [
            name for name, spec in ALGORITHMS.items() if spec.discrete == TASKS[env].discrete
        ]
        raise UserError(f"{algo} cannot act in {env}; choose from {', '.join(suitable)}")
    values = {key: declared.default for key, declared in defaults(env, algo, srpl).items()}
    changed = canonical_changes((changes or {}).items())
    for key, value in changed.items():
        if key not in adjustable(env, algo, srpl):
            hint = " without --srpl" if key.startswith("s2c.") else ""
            raise UserError(f"{key} does not apply to {algo} on {env}{hint}")
        if value is None:
            raise UserError(f"{key} needs a value")
        values[key] = value
    settings = from_flat({"env": env, "algo": algo, "srpl": srpl, "seed": seed, **values})
    if settings.has_camera and settings.s2c and "s2c.replay_size" not in changed:
        s2c = settings.s2c.model_copy(update={"replay_size": CAMERA_REPLAY_SIZE})
        settings = settings.model_copy(update={"s2c": s2c})
    _check_together(settings)
    return settings.model_copy(update={"steps": settings.epochs * settings.steps_per_epoch})


def from_flat(values: Mapping[str, Any]) -> Settings:
    """The inverse of `flatten`. It applies no presets, so a stored run reads back as it was."""
    nested: dict[str, Any] = dict.fromkeys(_foreign_options(values["env"]))
    for key, value in values.items():
        group, _, name = key.rpartition(".")
        (nested.setdefault(group, {}) if group else nested)[name] = value
    try:
        return Settings.model_validate(nested)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(part for part in first["loc"] if isinstance(part, str))
        reason = first["msg"].removeprefix("Value error, ")
        given = values.get(key, first["input"])
        raise UserError(f"{key}={given} is not valid: {reason[0].lower()}{reason[1:]}") from None


def origins(settings: Settings) -> dict[str, Origin]:
    changed = changes_from_paper(settings)
    cell = settings.env, settings.algo, settings.srpl
    declared = dict(defaults(*cell))
    if settings.has_camera and changed.get("s2c.replay_size") == CAMERA_REPLAY_SIZE:
        declared["s2c.replay_size"] = Declaration(changed.pop("s2c.replay_size"), Origin.OURS, "")
    return {
        key: Origin.USER if key in changed else declared[key].origin for key in adjustable(*cell)
    }


def changes_from_paper(settings: Settings) -> dict[str, Any]:
    """The `changes` that make `resolve` return these settings."""
    paper = _paper_values(settings.env, settings.algo, settings.srpl)
    values = flatten(settings)
    changes = {
        key: value for key, value in values.items() if key != "seed" and value != paper.get(key)
    }
    if "steps_per_epoch" in changes:
        changes["steps"] = settings.steps
    return changes


def train_arguments(settings: Settings) -> list[str]:
    """The options of `srpl train` that give these settings."""
    arguments = ["--env", settings.env, "--algo", settings.algo, *["--srpl"] * settings.srpl]
    for key, value in changes_from_paper(settings).items():
        arguments += ["--set", f"{key}={show(value)}"]
    return [*arguments, "--seed", str(settings.seed)]


@cache
def _paper_values(env: str, algo: str, srpl: bool) -> dict[str, Any]:
    return flatten(resolve(env, algo, srpl))


def _check_together(settings: Settings) -> None:
    task, s2c, transfer = TASKS[settings.env], settings.s2c, settings.transfer
    epoch, environments = settings.steps_per_epoch, settings.environments
    if task.max_environments and environments > task.max_environments:
        raise UserError(f"{task.name} runs at most {task.max_environments} environment a process")
    if epoch % environments:
        raise UserError(f"environments={environments} does not divide steps_per_epoch={epoch}")
    if epoch // environments < task.episode_steps:
        raise UserError(
            f"steps_per_epoch={epoch} over {environments} environment(s) is too few to finish an "
            f"episode of {task.episode_steps} steps, since every epoch starts new episodes"
        )
    if settings.steps < epoch:
        raise UserError(
            f"steps={settings.steps} is too few: {task.name} finishes its episodes in epochs of "
            f"{epoch} steps, so train for at least that many"
        )
    if settings.csc and settings.gamma == 1:
        raise UserError("CSC needs gamma below 1: it divides by 1 − gamma")
    if settings.saute and settings.cost_limit == 0:
        raise UserError("SauteRL needs cost_limit above 0: it divides each cost by the budget")
    if settings.saute and settings.normalise_costs:
        raise UserError("SauteRL spends its budget on raw costs, so normalise_costs must be false")
    takes_something = transfer.policy or transfer.s2c != "none"
    if takes_something != (transfer.source is not None):
        raise UserError("transfer needs both transfer.source and transfer.policy or transfer.s2c")
    if transfer.s2c != "none" and not s2c:
        raise UserError("transfer.s2c needs --srpl")
    if s2c and s2c.variant == "forks" and "transfer" not in ALGORITHMS[settings.algo].groups:
        raise UserError(
            f"s2c.variant=forks changes on-policy networks, which {settings.algo} lacks"
        )
    if settings.has_camera and (settings.replay or (s2c and s2c.variant == "forks")):
        raise UserError(
            "cameras work with the on-policy algorithms, and not with s2c.variant=forks"
        )
    if settings.has_camera and s2c and s2c.replay_size > MAX_CAMERA_REPLAY_SIZE:
        raise UserError(f"with a camera, s2c.replay_size is at most {MAX_CAMERA_REPLAY_SIZE:,}")
    if settings.engine == "reference":
        _check_reference(settings)


def _check_reference(settings: Settings) -> None:
    if not ALGORITHMS[settings.algo].reference_name:
        raise UserError(f"the reference engine has no {settings.algo}")
    if settings.task_code:
        raise UserError("the reference engine runs only the paper's tasks")
    if settings.s2c and settings.s2c.variant == "forks":
        raise UserError("the reference engine cannot run s2c.variant=forks")
    values = flatten(settings)
    for key, declared in defaults(settings.env, settings.algo, settings.srpl).items():
        if key in FIXED_IN_REFERENCE and values.get(key) != declared.default:
            raise UserError(f"the reference engine cannot change {key}")
