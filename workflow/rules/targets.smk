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
    if jobs.training:
        remember(jobs.training, jobs.study, workflow.cores)
        print(plan(progress_of(jobs.study, jobs.training), workflow.cores), file=sys.stderr)
