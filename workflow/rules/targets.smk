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
            CONDA
        threads: jobs.report_cores(target)
        params:
            command=report_command(target),
        shell:
            "{params.command:q} --cores={threads} 2>&1 | tee {log:q}"


onstart:
    limits = workflow.resource_settings  # a cluster limits jobs, and a machine cores
    at_once = min(filter(None, [limits.cores, limits.nodes]))
    or_exit(jobs.start, at_once, workflow.non_local_exec, forced_runs())


onsuccess:
    jobs.finish(failed=False)


onerror:
    jobs.finish(failed=True)
