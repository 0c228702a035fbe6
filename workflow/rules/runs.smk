wildcard_constraints:
    run=r"[^/]+/[^/]+/seed\d+-[0-9a-f]+",


rule train_run:
    input:
        ancient(lambda wildcards: or_exit(jobs.sources, wildcards.run)),
    output:
        touch(RUNS / "{run}" / DONE),
    log:
        "results/logs/{run}.train.log",
    benchmark:
        "results/benchmarks/{run}.tsv"
    conda:
        "../../environment.yml"
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: jobs.memory_mb(wildcards.run, attempt),
        runtime=lambda wildcards, attempt: jobs.minutes(wildcards.run, attempt),
        gpu=lambda wildcards: jobs.gpus(wildcards.run),
    params:
        command=lambda wildcards: [*SRPL, "train", *or_exit(jobs.train_arguments, wildcards.run)],
    shell:
        "{params.command:q} >{log:q} 2>&1"


rule evaluate_policy:
    input:
        ancient(RUNS / "{run}" / DONE),
    output:
        RUNS / "{run}" / EVALUATION,
    log:
        "results/logs/{run}.evaluate.log",
    conda:
        "../../environment.yml"
    resources:
        mem_mb=lambda wildcards, attempt: jobs.memory_mb(wildcards.run, attempt),
        runtime=lambda wildcards, attempt: 15 * attempt,
    params:
        command=[*SRPL, "evaluate"],
        folder=subpath(output[0], parent=True),
    shell:
        "{params.command:q} {params.folder:q} --out {output:q} >{log:q} 2>&1"
