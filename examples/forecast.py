"""A new safety representation: how often has a cost followed readings like these?"""

import numpy as np

import srpl


class Forecast(srpl.FeatureSource):
    """Tallies each level of each input, and reports the most alarming input's record."""

    def __init__(self, observation_size, rng, horizons, levels):
        self.size, self.horizons = len(horizons), horizons
        self.edges = np.linspace(-5, 5, levels - 1)  # normalised observations lie within ±5
        self.offsets = levels * np.arange(observation_size)
        self.visits = np.full((levels * observation_size, 1), 10.0)  # as if seen safe ten times
        self.alarms = np.zeros((levels * observation_size, self.size))

    def __call__(self, inputs):
        cells = np.digitize(inputs, self.edges) + self.offsets
        return (self.alarms[cells] / self.visits[cells]).max(axis=1)

    def add_episode(self, inputs, features, costs):
        cells = np.digitize(inputs, self.edges) + self.offsets
        np.add.at(self.visits[:, 0], cells, 1.0)
        for alarms, horizon in zip(self.alarms.T, self.horizons, strict=True):
            np.add.at(alarms, cells[srpl.steps_to_cost(costs, horizon + 1) <= horizon], 1.0)

    def weights(self):
        return {"visits": self.visits, "alarms": self.alarms}


options = {
    "horizons": srpl.Option([1, 10, 40], "Steps ahead; one feature for each", ge=1),
    "levels": srpl.Option(40, "Levels of each input", ge=3),
}
srpl.register_features("forecast", Forecast, options)
