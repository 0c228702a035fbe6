"""Where training time goes, for `srpl bench`."""

from collections import defaultdict
from time import perf_counter


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._last = perf_counter()

    def lap(self, part: str) -> None:
        """Charge the time since the last lap to `part`."""
        now = perf_counter()
        self.seconds[part] += now - self._last
        self._last = now
