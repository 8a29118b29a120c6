# From the repository's root:
#   docker build -f deploy/Dockerfile -t moodwire:0.2.0 .
#   docker build -f deploy/Dockerfile -t moodwire:0.2.0-cuda --build-arg FLAVOUR=cuda .
#   docker build -f deploy/Dockerfile -t moodwire:0.2.0-small --build-arg MODEL=small .
FROM python:3.11-slim-bookworm AS build
ARG FLAVOUR=cpu
ENV PATH=/opt/moodwire/bin:$PATH
WORKDIR /source
RUN python -m venv /opt/moodwire
COPY constraints.txt ./
# PyPI's torch for Linux carries the CUDA libraries, so no CUDA base image is needed, only the host's driver.
RUN case "$FLAVOUR" in \
      cpu) pip install --no-cache-dir --no-deps --constraint constraints.txt \
             --index-url https://download.pytorch.org/whl/cpu torch ;; \
      cuda) pip install --no-cache-dir --constraint constraints.txt torch ;; \
      *) echo "FLAVOUR must be cpu or cuda" >&2; exit 1 ;; \
    esac
COPY pyproject.toml README.md ./
COPY agent agent
COPY models models
COPY training training
RUN pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home moodwire && install -d -o moodwire -g moodwire -m 700 /data
COPY --from=build /opt/moodwire /opt/moodwire
ENV PATH=/opt/moodwire/bin:$PATH MOODWIRE_DATA_DIR=/data
# Where GKE mounts the host's NVIDIA driver.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
USER 10001
WORKDIR /home/moodwire
ARG MODEL=default
ENV MOODWIRE_MODEL=$MODEL
# Puts the base encoder and its compiled kernels into the image, so that a container starts with no download.
RUN moodwire replay --sample --json --no-cache --device cpu > /dev/null
EXPOSE 8484 8485
ENTRYPOINT ["moodwire"]
CMD ["worker"]
