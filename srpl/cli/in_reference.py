"""Run `srpl` under another Python without putting the package's neighbours on its path."""

import os
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

if __name__ == "__main__":
    os.environ.update(
        WANDB_MODE="disabled",
        WANDB_ERROR_REPORTING="false",
        PYGAME_HIDE_SUPPORT_PROMPT="1",
        OPENBLAS_NUM_THREADS="1",
    )
    spec = spec_from_file_location("srpl", Path(__file__).parents[1] / "__init__.py")
    assert spec and spec.loader
    sys.modules["srpl"] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules["srpl"])

    from srpl.cli.main import main

    main()
