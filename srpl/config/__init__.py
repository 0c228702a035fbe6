"""Settings, named presets of them, and the names and seeds that they give a run."""
