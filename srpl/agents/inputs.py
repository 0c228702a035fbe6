"""The encoder that a run's settings ask for."""

from srpl.agents.registry import ALGORITHMS
from srpl.config.settings import Settings
from srpl.envs.base import BatchedTask
from srpl.nets.architecture import PERCEPTRON, Architecture
from srpl.nets.normaliser import NORMALISERS
from srpl.s2c.encoder import Encoder
from srpl.s2c.features import FEATURES, FeatureSource, GroundTruth
from srpl.s2c.model import S2C
from srpl.s2c.user_parts import UserSource


def build_encoder(task: BatchedTask, settings: Settings) -> Encoder:
    size, architecture = task.observation_size, _architecture(task, settings)
    sources: dict[str, FeatureSource] = {}
    if settings.s2c:
        sources["s2c"] = S2C.for_run(size, settings, ALGORITHMS[settings.algo].relu, architecture)
    if task.privileged_size:
        sources["ground_truth"] = GroundTruth(task.privileged_size)
    if (name := settings.features) != "none":
        rng, options = settings.rng("initial features"), settings.options_of("features", name)
        sources["features"] = UserSource(name, FEATURES[name](size, rng, **options), size)
    normaliser = NORMALISERS[settings.loop.normaliser](size)
    return Encoder(
        size, normaliser if settings.normalise_observations else None, sources, architecture
    )


def s2c_of(encoder: Encoder) -> S2C | None:
    source = encoder.sources.get("s2c")
    return source if isinstance(source, S2C) else None


def _architecture(task: BatchedTask, settings: Settings) -> Architecture:
    if not task.image_shape:
        return PERCEPTRON
    epoch = settings.steps_per_epoch
    replayed = min(settings.s2c.replay_capacity(epoch), settings.steps) if settings.s2c else 0
    # Whole epochs, since the replay takes an epoch's states in the order that their episodes end.
    kept = (-(-replayed // epoch) + 1) * epoch
    return Architecture.with_images(
        task.observation_size, task.image_shape, kept, epoch + task.count
    )
