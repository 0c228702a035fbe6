# snakemake --cores N TARGET. docs/targets.md lists the targets and the --config keys.

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/targets.smk"
include: "workflow/rules/runs.smk"


# Snakemake takes no default from an included file.
workflow.default_target = DEFAULT_TARGET
