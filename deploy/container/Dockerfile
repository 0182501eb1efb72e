# The policy server. From the repository's root:
#
#     docker build --file deploy/container/Dockerfile --tag robopg .
#     docker build --file deploy/container/Dockerfile --target gpu --tag robopg:gpu .
# Its Python is 3.11, which the tests run on.
ARG BASE=debian:12-slim

FROM ${BASE} AS base
# Debian withdraws a version when it fixes it, so a pinned one would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m venv /opt/robopg \
    && useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin robopg \
    && install --directory --mode 1777 /cache
# The control code is compiled into the cache at the first start. It is for one processor, so it cannot be in the image.
# Any user may write there, so that the server can run as the owner of the keys and policies.
ENV PATH=/opt/robopg/bin:$PATH XDG_CACHE_HOME=/cache
WORKDIR /usr/src/robopg
COPY . .
EXPOSE 50051 9464
HEALTHCHECK --interval=10s --start-period=120s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 9464); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["robopg"]

# CUDA and cuDNN come as the packages that ONNX Runtime asks for, so their versions fit. The host supplies the driver.
FROM base AS gpu
# hadolint ignore=DL3013
RUN pip install --no-cache-dir '.[gpu]' 'onnxruntime-gpu[cuda,cudnn]' \
    && find /opt/robopg -type d -path '*/nvidia/*/lib' > /etc/ld.so.conf.d/robopg-cuda.conf \
    && ldconfig
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001:10001
WORKDIR /
CMD ["serve", "/policies", "--listen", "0.0.0.0:50051", "--tls", "/certs", "--metrics", "0.0.0.0:9464", "--log-format", "json", "--device", "cuda"]

FROM base AS cpu
# hadolint ignore=DL3013
RUN pip install --no-cache-dir '.[cpu]'
USER 10001:10001
WORKDIR /
CMD ["serve", "/policies", "--listen", "0.0.0.0:50051", "--tls", "/certs", "--metrics", "0.0.0.0:9464", "--log-format", "json"]
