"""The largest inputs that are accepted, each set well above real use. See docs/limits.md."""

MB = 1024 * 1024

TASK_FILE = 1 * MB  # a .py task, or a description
BENCHMARK_FILE = 256 * MB  # HumanEval or MBPP, once unpacked
JSON_LINE = 32 * MB  # one line of a samples, benchmark or transcript file
SOURCE_FILE = 2 * MB  # a file to measure or revise; Python's parser takes up to 900 bytes a character
TEST_FILES = 64 * MB  # the tests and data of an exercise, --tests or --hidden
PROJECT = 200 * MB  # without what is ignored
PROJECT_FILES = 20_000
SUBMISSION_FILE = 1 * MB
SUBMISSION_FILES = 1000  # in one student's folder
TRANSCRIPT = 256 * MB
RESULT_FILE = 64 * MB
BACKLOG_FILE = 16 * MB
STORIES = 20_000
ENV_FILE = 1 * MB
RUNS = 200_000  # in one experiment
REPLY = 1 * MB  # characters from a model
PLUS_MEMORY = 4096 * MB  # for HumanEval+ and MBPP+, as in EvalPlus; one answer of MBPP+ takes a gigabyte
RESPONSE = 128 * MB  # With its framing and log-probabilities, a token takes about 400 bytes.
