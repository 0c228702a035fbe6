# docs/running.md describes the image. Any Debian 12 base will do: PyTorch's wheels bring CUDA.
ARG BASE_IMAGE=debian:12.11-slim
# The lock files are for x86-64, so other hosts emulate it.
ARG PLATFORM=linux/amd64

FROM --platform=${PLATFORM} ${BASE_IMAGE} AS base
ARG DEBIAN_FRONTEND=noninteractive
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates dumb-init \
    && rm -r /var/lib/apt/lists/*
WORKDIR /opt/srpl

# Debian's own Python only fetches ours from conda-forge, and stays out of the image.
FROM base AS pythons
RUN apt-get update && apt-get install --yes --no-install-recommends python3-venv
ARG PIP_CERT=/etc/ssl/certs/ca-certificates.crt
COPY .python-version workflow/image/install-python.py ./
RUN python3 -m venv installer \
    && installer/bin/pip install --quiet py-rattler==0.30.0 \
    && installer/bin/python install-python.py 3.10.13 pythons/reference \
    && installer/bin/python install-python.py "$(cat .python-version)" pythons/main

FROM base AS environments
ARG PIP_CERT=/etc/ssl/certs/ca-certificates.crt
ARG PIP_NO_CACHE_DIR=1
ARG PIP_DISABLE_PIP_VERSION_CHECK=1
COPY --from=pythons /opt/srpl/pythons pythons
COPY workflow/create-environment workflow/reference.lock ./
RUN sh create-environment pythons/reference/bin/python 3.10 reference reference.lock
COPY .python-version requirements.lock workflow/cuda.lock ./
# Snakemake needs `immutables`, which has no wheel for this Python.
RUN apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev \
    && PIP_CONSTRAINT=/opt/srpl/cuda.lock \
        sh create-environment pythons/main/bin/python "$(cat .python-version)" main requirements.lock \
    && apt-get purge --yes --auto-remove gcc libc6-dev \
    && rm -r /var/lib/apt/lists/*
COPY workflow/metadrive.lock ./
COPY workflow/metadrive metadrive
RUN main/bin/pip install --quiet ./metadrive

# Installed apart, so that the image knows its commit but holds neither git nor the history.
FROM environments AS package
RUN apt-get update && apt-get install --yes --no-install-recommends git
COPY . /source
RUN main/bin/pip install --quiet --no-deps --no-build-isolation --root /installed /source

FROM environments
# MuJoCo's renderer needs OSMesa. The reference environment's OpenCV needs the other two.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libosmesa6 libgl1 libglib2.0-0 \
    && rm -r /var/lib/apt/lists/* \
    && useradd --uid 1000 --no-create-home --home-dir /data/.home srpl \
    && install --directory --mode 1777 /data
COPY --from=package /installed/opt/srpl/main main
COPY workflow/image/entrypoint ./
# Snakemake needs USER and a writable HOME under a uid that has no account.
ENV PATH=/opt/srpl/main/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    SRPL_REFERENCE_PYTHON=/opt/srpl/reference/bin/python \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    HOME=/data/.home USER=srpl LANG=C.UTF-8
USER 1000
# With no folder mounted, results go to a volume that outlives the container.
VOLUME /data
WORKDIR /data
# On SIGTERM Snakemake would wait for its jobs, so every process gets SIGINT, as on Ctrl-C.
ENTRYPOINT ["dumb-init", "--rewrite", "15:2", "--", "sh", "/opt/srpl/entrypoint"]
