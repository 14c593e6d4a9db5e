"""`compare`, with two more strategies: the team without its architect, and without its tester.

    python -m tests.benchmarks.roles --task ... --strategy team --strategy no-architect --strategy no-tester

Without the tester, the examples are still run and their failures still go back to the engineer.
"""

import sys

import agents
import main

if __name__ == "__main__":
    team = agents.STRATEGIES["team"]
    agents.STRATEGIES.update({"no-architect": team._replace(plans=False), "no-tester": team._replace(tests=False)})
    sys.exit(main.main(["compare", *sys.argv[1:]]))
