PYTHON ?= python3
BIN := .venv/bin
export ORT_DISABLE_TELEMETRY := 1

.PHONY: demo test test-real-time test-lockstep test-computing test-image test-install lint protos bytecode

demo: .venv/installed
	$(BIN)/robopg demo

# Tests in real time mostly wait, so all the others run beside them, at a priority that never delays them.
REAL_TIME := $(addprefix tests/,bus cli deploy docs/test_real_time.py drive emulate end_to_end serve wire)
# Those among them that keep a clock of their own, and the manual's.
LOCKSTEP := $(addprefix tests/, \
	bus/every_bus bus/registers bus/native/test_host.py bus/native/test_quiet_host.py \
	bus/test_damiao_connect.py bus/test_damiao_ticks.py drive/test_arm_faults.py drive/test_driver.py \
	emulate/registers/test_traps.py emulate/test_faults.py emulate/test_firmware.py emulate/test_judge.py \
	emulate/test_physics.py emulate/test_so101.py docs/test_pages.py)
BESIDE := nice -n 19 $(BIN)/pytest -p no:cacheprovider

test: bytecode
	$(MAKE) --jobs=3 --output-sync=target test-real-time test-computing test-lockstep

test-real-time: .venv/installed
	MAKEFLAGS= $(BIN)/pytest $(REAL_TIME) $(addprefix --ignore=,$(LOCKSTEP))

test-lockstep: lint
	$(BESIDE) $(LOCKSTEP)

test-computing: .venv/installed
	$(BESIDE) $(addprefix --ignore=,$(REAL_TIME) $(LOCKSTEP))

test-image: .venv/installed
	ROBOPG_REQUIRE_TOOLS=1 $(BIN)/pytest -s tests/deploy/image.py

test-install: .venv/installed
	$(BIN)/pytest -s tests/install/clean.py

lint: .venv/installed
	nice -n 19 $(BIN)/ruff check .
	nice -n 19 $(BIN)/ruff format --check .
	nice -n 19 $(BIN)/mypy
	nice -n 19 $(BIN)/lint-imports

protos: .venv/installed
	$(BIN)/python protos/generate.py

# Under PYTHONDONTWRITEBYTECODE, each of the tests' many processes would compile the source again.
bytecode: .venv/installed
	$(BIN)/python -m compileall -q robopg

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info < (3, 15) else "This needs Python 3.11 to 3.14: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
