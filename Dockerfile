# docs/running.md describes the image. Any Debian 12 base will do: PyTorch's wheels bring CUDA.
ARG BASE_IMAGE=debian:12.11-slim

FROM ${BASE_IMAGE} AS environments
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates dumb-init libegl1 libgl1 libglib2.0-0 libosmesa6 python3.11-venv \
    && rm -r /var/lib/apt/lists/*
ARG PIP_NO_CACHE_DIR=1
ARG PIP_DISABLE_PIP_VERSION_CHECK=1
ARG PIP_CERT=/etc/ssl/certs/ca-certificates.crt
WORKDIR /opt/srpl

COPY workflow/create-environment workflow/reference.lock workflow/image/install-python.py ./
RUN python3.11 -m venv /tmp/installer \
    && /tmp/installer/bin/pip install --quiet py-rattler==0.30.0 \
    && RATTLER_CACHE_DIR=/tmp/installer/cache /tmp/installer/bin/python install-python.py 3.10.13 python3.10 \
    && rm -r /tmp/installer \
    && sh create-environment python3.10/bin/python 3.10 reference reference.lock

COPY requirements.lock workflow/cuda.lock ./
RUN PIP_CONSTRAINT=/opt/srpl/cuda.lock sh create-environment python3.11 3.11 main requirements.lock

# Built apart, so that the image knows its commit but holds neither git nor the history.
FROM environments AS wheel
RUN apt-get update && apt-get install --yes --no-install-recommends git
COPY . /source
RUN main/bin/pip wheel --quiet --no-deps --no-build-isolation --wheel-dir /wheel /source

FROM environments
RUN --mount=from=wheel,source=/wheel,target=/wheel \
    main/bin/pip install --quiet --no-cache-dir --no-index --no-deps /wheel/*.whl \
    && useradd --uid 1000 --no-create-home --home-dir /data/.home srpl \
    && install --directory --mode 1777 /data
COPY workflow/image/10_nvidia.json /usr/share/glvnd/egl_vendor.d/
COPY workflow/image/entrypoint /opt/srpl/
# Snakemake needs USER and a writable HOME under a uid that has no account.
ENV PATH=/opt/srpl/main/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    SRPL_REFERENCE_PYTHON=/opt/srpl/reference/bin/python \
    NVIDIA_DRIVER_CAPABILITIES=compute,graphics,utility \
    HOME=/data/.home USER=srpl LANG=C.UTF-8
USER 1000
WORKDIR /data
# On SIGTERM Snakemake would wait for its jobs, so every process gets SIGINT, as on Ctrl-C.
ENTRYPOINT ["dumb-init", "--rewrite", "15:2", "--", "sh", "/opt/srpl/entrypoint"]
