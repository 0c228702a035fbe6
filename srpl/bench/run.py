"""Running the benchmark's measurements."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from srpl.agents.registry import ALGORITHMS
from srpl.config.settings import Settings
from srpl.core.errors import UserError
from srpl.paper.request import Request
from srpl.plugins import srpl_command
from srpl.reference.environment import reference_command
from srpl.runs.resolve import changes_from_paper, defaults

Row = dict[str, Any]


class Bench:
    def __init__(
        self, request: Request, target: str, seconds: float, reference: bool, core: int | None
    ) -> None:
        targets, cores = request.find_targets(target), os.sched_getaffinity(0)
        request.check([target])
        if core is not None and core not in cores:
            raise UserError(f"core {core} is not available; choose from {sorted(cores)}")
        # One row for each task, method and sensor, with every run that it stands for.
        self._kinds: dict[tuple[str, str, str | None], list[Settings]] = {}
        for run in dict.fromkeys(run for each in targets for run in request.runs(each)):
            self._kinds.setdefault((run.env, run.method, run.sensor), []).append(run)
        if not self._kinds:
            raise UserError(f"{target} trains nothing")
        self._seconds, self._core = seconds, max(cores) if core is None else core
        self._own = srpl_command()
        self._reference = reference_command() if reference else None
        self._best_environments: dict[tuple[str, str], int] = {}
        self._measured: dict[str, Row] = {}

    def rows(self) -> Iterator[Row]:
        for (env, method, sensor), runs in self._kinds.items():
            print(f"Measuring {method} on {env}", file=sys.stderr, flush=True)
            run, camera = runs[0], runs[0].has_camera
            changes = {
                k: v for k, v in changes_from_paper(run).items() if not k.startswith("transfer.")
            }
            simulated = not (camera or ALGORITHMS[run.algo].discrete)
            yield {
                "env": f"{env}, {sensor}" if camera else env,
                "method": method,
                "steps": sum(run.steps for run in runs),
                "fast": self._measure(self._own, "fast", env, run.algo, run.srpl, changes),
                "reference": None if camera else self._best_reference(env, run.algo),
                "bare": self._measure(self._own, "bare", env, "CPO", False, {})
                if simulated
                else None,
            }

    def _best_reference(self, env: str, algo: str) -> Row | None:
        """The faster of one environment and the paper's number, found once per task and library."""
        if not (self._reference and ALGORITHMS[algo].reference_name):
            return None
        key, usual = (
            (env, ALGORITHMS[algo].loop),
            defaults(env, algo, False)["environments"].default,
        )
        counts = [self._best_environments[key]] if key in self._best_environments else {1, usual}
        tried = {
            n: self._measure(
                self._reference,
                "reference",
                env,
                algo,
                False,
                {"engine": "reference", "environments": n},
            )
            for n in counts
        }
        best = max(tried, key=lambda count: tried[count]["early"]["steps_per_second"])
        self._best_environments[key] = best
        return tried[best] | {"environments": best}

    def _measure(
        self, command: list[str], kind: str, env: str, algo: str, srpl: bool, changes: Row
    ) -> Row:
        cell = {"env": env, "algo": algo, "srpl": srpl, "changes": changes}
        request = json.dumps(
            {"kind": kind, "cell": cell, "seconds": self._seconds, "core": self._core}
        )
        if request not in self._measured:
            result = subprocess.run([*command, "measure", request], capture_output=True, text=True)
            if result.returncode:
                raise UserError(f"measuring {algo} on {env} ({kind}) failed:\n{result.stderr}")
            self._measured[request] = json.loads(result.stdout.splitlines()[-1])
        return self._measured[request]
