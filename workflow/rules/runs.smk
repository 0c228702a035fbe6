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
    priority: lambda wildcards: jobs.priority(wildcards.run)
    conda:
        CONDA
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: jobs.memory_mb(wildcards.run, attempt),
        runtime=lambda wildcards, attempt: jobs.minutes(wildcards.run, attempt),
        gpu=0,
    params:
        command=lambda wildcards: srpl("train", *or_exit(jobs.train_arguments, wildcards.run)),
    shell:
        "{params.command:q} >{log:q} 2>&1"


# A rule of its own, so that a cluster can send these jobs to another partition.
use rule train_run as train_on_gpu with:
    output:
        touch(RUNS / "{run}" / DONE_ON_GPU),
    resources:
        mem_mb=lambda wildcards, attempt: jobs.memory_mb(wildcards.run, attempt),
        runtime=lambda wildcards, attempt: jobs.minutes(wildcards.run, attempt),
        gpu=1,
        gpu_mb=lambda wildcards: jobs.gpu_memory_mb(wildcards.run),


rule evaluate_policy:
    input:
        ancient(lambda wildcards: or_exit(jobs.trained, wildcards.run)),
    output:
        touch(RUNS / "{run}" / EVALUATED),
    log:
        "results/logs/{run}.evaluate.log",
    conda:
        CONDA
    resources:
        mem_mb=lambda wildcards, attempt: jobs.memory_mb(wildcards.run, attempt),
        runtime=lambda wildcards, attempt: 15 * attempt,
    params:
        command=lambda wildcards: srpl("evaluate"),
        folder=subpath(output[0], parent=True),
        diverged=DIVERGED,
        result=EVALUATION,
    shell:
        "{{ test -e {params.folder:q}/{params.diverged} || {params.command:q} {params.folder:q}"
        " --out {params.folder:q}/{params.result}; }} >{log:q} 2>&1"
