# A target declares no output, so it is always rewritten from the runs that --config selects.
for target in TARGET_NAMES:

    rule:
        name:
            target
        input:
            inputs_of(target),
        log:
            f"results/logs/{target}.log",
        localrule: True
        conda:
            "../../environment.yml"
        params:
            command=[*SRPL, "report", target, *jobs.config_arguments()],
        shell:
            "{params.command:q} 2>&1 | tee {log:q}"


onstart:
    limits = workflow.resource_settings  # a cluster limits jobs, and a machine cores
    or_exit(jobs.start, min(filter(None, [limits.cores, limits.nodes])))


onerror:
    jobs.explain_failure()
