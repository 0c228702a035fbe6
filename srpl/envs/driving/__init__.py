"""The SafeMetaDrive task. MetaDrive loads here, before any of the modules that use it."""

import sys
from importlib import import_module

import scipy.stats  # noqa: F401  MetaDrive needs it, and it cannot load while PyTorch is hidden

from srpl.envs.metadrive_setup import require_metadrive

require_metadrive()

# MetaDrive loads these if it can, for features that we do not use. PyTorch takes a second and
# 250 MB, and OpenGL would settle on a platform on which the renderer's check cannot draw.
_hidden = [name for name in ("torch", "OpenGL") if name not in sys.modules]
sys.modules.update(dict.fromkeys(_hidden, None))  # type: ignore[arg-type]
try:
    import_module("metadrive.envs.safe_metadrive_env")
finally:
    for _name in _hidden:
        del sys.modules[_name]
