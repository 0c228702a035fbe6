"""Planning and launching jobs, and archiving their runs."""
