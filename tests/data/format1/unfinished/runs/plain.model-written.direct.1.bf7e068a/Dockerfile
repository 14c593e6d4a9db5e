# Runs the tests (podman takes the same words):
#   docker build -t solution . && docker run --rm --network none solution
ARG BASE=python:3.11-slim
FROM ${BASE}
COPY requirements.txt /app/
RUN ["python3", "-m", "pip", "install", "--no-cache-dir", "-r", "/app/requirements.txt"]
COPY --chown=65534:65534 solution.py test_solution.py /app/
USER 65534:65534
WORKDIR /tmp
CMD ["python3", "-m", "unittest", "discover", "-v", "-s", "/app"]
